"""The parameters that the dialogs on the walking network share, each with the code that reads it."""

from typing import Any

from geotopo_core.errors import GeoTopoError

from ..base import LINES, OSM_FILES, RARE, Group, Job, tr
from .streets import StreetAlgorithm, data_layers


class WalkingAlgorithm(StreetAlgorithm):
    GROUP = Group.ANSWERS

    def add_population(self) -> None:
        self.add_layer("POPULATION", "Population", "Polygons with their number of residents.", optional=True)
        self.add_field(
            "POPULATION_FIELD",
            "Field of the residents",
            "Blank finds 'population'.",
            "POPULATION",
            optional=True,
        )

    def add_paths(self) -> None:
        self.add_file(
            "EXTRACT",
            "OpenStreetMap extract",
            "For its transit stops, and for footways and underpasses if the streets lack them.",
            OSM_FILES,
            optional=True,
        )
        self.add_layer(
            "PATHS",
            "Paths",
            "In place of an extract: more lines to walk on, which meet the streets.",
            LINES,
            **RARE,
        )


class FootfallAlgorithm(WalkingAlgorithm):
    def add_city(self) -> None:
        self.add_layer("STREETS", "Streets", "Centrelines. Left blank, the extract's.", LINES, optional=True)
        self.suggest("STREETS", "road_class", "osm_ids")
        self.add_venues_and_buildings()
        self.add_paths()
        self.add_layer(
            "COUNTS", "Pedestrian counts", "Points, all counted for the same period.", optional=True
        )
        self.add_field("COUNT_FIELD", "Field of the counts", "Blank finds 'count'.", "COUNTS", optional=True)


def footfall_inputs(job: Job) -> dict[str, Any]:
    """What `add_city` declared, as the arguments of `estimate_footfall`."""
    if not (job.has("STREETS") or job["EXTRACT"]):
        raise GeoTopoError(tr("Choose a layer of streets, or an OpenStreetMap extract."))
    own = {"streets": job["STREETS" if job.has("STREETS") else "EXTRACT"], "layers": data_layers(job)}
    own |= paths_of(job) if job.has("STREETS") else job.options("PATHS")
    return own | job.options("COUNTS", "COUNT_FIELD") | {"progress": job.progress}


def paths_of(job: Job) -> dict[str, Any]:
    """What `add_paths` declared, as the library's argument."""
    return {"paths": job["PATHS" if job.has("PATHS") else "EXTRACT"]}
