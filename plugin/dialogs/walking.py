"""The parameters that the dialogs on the walking network share, each with the code that reads it."""

from pathlib import Path
from typing import Any

import geotopo_core as gt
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
    return {
        "streets": job.layer("STREETS") if job.has("STREETS") else job["EXTRACT"],
        "layers": data_layers(job),
        "counts": job.optional_layer("COUNTS"),
        "count_field": job["COUNT_FIELD"],
        "paths": paths_of(job) if job.has("STREETS") else job.optional_layer("PATHS"),
        "progress": job.progress,
    }


def population_of(job: Job) -> dict[str, Any]:
    return {"population": job.optional_layer("POPULATION"), "population_field": job["POPULATION_FIELD"]}


def paths_of(job: Job) -> "gt.Layer | Path | None":
    return job.layer("PATHS") if job.has("PATHS") else job["EXTRACT"]
