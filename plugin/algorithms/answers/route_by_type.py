from dataclasses import replace
from functools import partial

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProcessingParameterPoint

import geotopo_core as gt
from geotopo_core.defaults import walking as defaults
from geotopo_core.defaults.streets import USES

from ...base import LINES, Job
from ...dialogs import typed_lists
from ...dialogs.walking import WalkingAlgorithm, paths_of


class RouteByType(WalkingAlgorithm):
    ID = "routebytype"
    TITLE = "Walk by type"
    HELP = """
        Finds the walk with the most of a use or type, or the least, and the shortest walk beside it.

        The walk keeps within the detour, passes no junction twice, and keeps off motorways and closed ways.
        Streets that GeoTopo made from OpenStreetMap bring their footways, steps and underpasses along.

        Each end is moved to the nearest street, which may be up to 500 m away.
        """

    def define(self) -> None:
        self.add_typed()
        place = "Click it on the map, or type: 24.94,60.17 [EPSG:4326]"
        self.add(QgsProcessingParameterPoint("START"), "Start", place)
        self.add(QgsProcessingParameterPoint("END"), "End", place)
        self.add_list(
            "PREFER",
            "Prefer, such as: green; visitor",
            f"Types by name or number, or uses: {', '.join(USES[:-1])}. With nothing to avoid, blank "
            "is shopping.",
            typed_lists.entries,
            optional=True,
        )
        self.add_list(
            "AVOID",
            "Avoid, such as: industrial",
            "Uses or types, likewise.",
            typed_lists.entries,
            optional=True,
        )
        self.add_number(
            "MAX_DETOUR",
            "Longest detour",
            "0.3 allows a walk 30% longer than the shortest.",
            defaults.MAX_DETOUR,
            maximum=defaults.LARGEST_DETOUR,
        )
        self.add_paths()
        self.add_output_layer("OUTPUT", "Walk", "Its segments in order, with their streets' fields.", LINES)
        self.add_output_layer("SHORTEST", "Shortest walk", "The same of the shortest.", LINES, optional=True)
        self.add_output_number("LENGTH", "Metres of the walk")
        self.add_output_number("ALONG", "Of those, along what was asked for")
        self.add_output_number("SHORTEST_LENGTH", "Metres of the shortest")
        self.add_output_number("SHORTEST_ALONG", "Of those, along what was asked for")

    def execute(self, job: Job) -> dict[str, float]:
        ends = self._lonlat(job, "START"), self._lonlat(job, "END")
        options = job.options("PREFER", "AVOID", "MAX_DETOUR") | paths_of(job)
        walk = gt.route(partial(_streets_within, job), *ends, **options, progress=job.progress)
        job.write("OUTPUT", walk)
        job.write("SHORTEST", walk.shortest)
        return {
            "LENGTH": round(walk.length_m, 1),
            "ALONG": round(walk.along_m, 1),
            "SHORTEST_LENGTH": round(walk.shortest.length_m, 1),
            "SHORTEST_ALONG": round(walk.shortest.along_m, 1),
        }

    def _lonlat(self, job: Job, name: str) -> list[float]:
        """A point that names no coordinate system is in the project's, or failing that in the streets'."""
        point = self.parameterAsPoint(job.parameters, name, job.context)
        crs = self.parameterAsPointCrs(job.parameters, name, job.context)
        if not crs.isValid():
            crs = QgsCoordinateReferenceSystem(str(_streets_within(job, (0, 0, 0, 0)).crs))
        degrees = QgsCoordinateReferenceSystem("EPSG:4326")
        point = QgsCoordinateTransform(crs, degrees, job.context.transformContext()).transform(point)
        return [point.x(), point.y()]


def _streets_within(job: Job, window: tuple[float, float, float, float] | None) -> "gt.Layer":
    source = job.source("STREETS")
    source.address = replace(source.address, window=window)
    return job.layer("STREETS")
