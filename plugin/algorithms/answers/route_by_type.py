from dataclasses import replace
from functools import partial

from qgis.core import QgsProcessingParameterPoint

import geotopo_core as gt
from geotopo_core.defaults import answers as defaults
from geotopo_core.defaults.streets import USES

from ...dialogs import typed_lists
from ...dialogs.answers import Question
from ...io.sources import crs_text
from ...job import Job
from ...parameters import LINES


class RouteByType(Question):
    ID = "routebytype"
    TITLE = "Walk by type"
    HELP = """
        Finds the walk with the most of a use or type, or the least, and the shortest walk beside it.

        The walk keeps within the detour, passes no junction twice, and never runs along a motorway. It
        follows the layer's streets alone, so it knows no footpath that they lack.

        Each end is moved to the nearest street, which may be up to 500 m away.
        """

    def define(self) -> None:
        self.add_typed()
        place = "Click it on the map, or type: 24.94,60.17 [EPSG:4326]"
        self.add(QgsProcessingParameterPoint("START"), "Start", place)
        self.add(QgsProcessingParameterPoint("END"), "End", place)
        self.add_text(
            "PREFER",
            "Prefer, such as: green; visitor",
            f"Types by name or number, or uses: {', '.join(USES[:-1])}. With nothing to avoid, blank "
            "is shopping.",
            optional=True,
        )
        self.add_text("AVOID", "Avoid, such as: industrial", "Uses or types, likewise.", optional=True)
        self.add_number(
            "MAX_DETOUR",
            "Longest detour",
            "0.3 allows a walk 30% longer than the shortest.",
            defaults.MAX_DETOUR,
            maximum=defaults.LARGEST_DETOUR,
            decimals=2,
        )
        self.add_output_layer("OUTPUT", "Walk", "Its segments in order, with their streets' fields.", LINES)
        self.add_output_layer("SHORTEST", "Shortest walk", "The same of the shortest.", LINES, optional=True)
        self.add_output_number("LENGTH", "Metres of the walk")
        self.add_output_number("ALONG", "Of those, along what was asked for")
        self.add_output_number("SHORTEST_LENGTH", "Metres of the shortest")
        self.add_output_number("SHORTEST_ALONG", "Of those, along what was asked for")

    def execute(self, job: Job) -> dict[str, float]:
        from geotopo_core.analysis.route import route_in_windows

        walk = route_in_windows(
            partial(_streets_within, job),
            self._lonlat(job, "START"),
            self._lonlat(job, "END"),
            typed_lists.entries(job["PREFER"]),
            typed_lists.entries(job["AVOID"]),
            job["MAX_DETOUR"],
            job.progress,
        )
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
        import numpy as np

        from geotopo_core.geodesy.ground import WGS84, to_lonlat

        point = self.parameterAsPoint(job.parameters, name, job.context)
        crs = crs_text(self.parameterAsPointCrs(job.parameters, name, job.context))
        crs = crs or _streets_within(job, (0, 0, 0, 0)).crs or WGS84
        return to_lonlat(np.array([[point.x(), point.y()]]), crs)[0].tolist()


def _streets_within(job: Job, window: tuple[float, float, float, float] | None) -> "gt.Layer":
    source = job.source("STREETS")
    source.address = replace(source.address, window=window)
    return job.layer("STREETS")
