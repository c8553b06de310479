"""The parameters that the dialogs on the walking network share, each with the code that reads it."""

from pathlib import Path

import geotopo_core as gt

from ..base import Algorithm
from ..job import Job
from ..parameters import LINES, RARE


def add_paths(algorithm: Algorithm) -> None:
    algorithm.add_file(
        "EXTRACT",
        "OpenStreetMap extract",
        "The file that the streets came from. Its footways, steps, underpasses and transit stops are used.",
        "OpenStreetMap data (*.pbf *.osm *.gz *.bz2);;All files (*)",
        optional=True,
    )
    algorithm.add_layer(
        "PATHS",
        "Paths",
        "In place of an extract: more lines to walk on, which meet the streets.",
        LINES,
        **RARE,
    )


def paths_of(job: Job) -> "gt.Layer | Path | None":
    return job.layer("PATHS") if job.has("PATHS") else job["EXTRACT"]
