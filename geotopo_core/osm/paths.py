"""Keep an extract's footways, steps and tunnels in a field of its streets, so that saving loses none.

Each path is stored with the nearest street, as its road class and its line in WGS 84:
"steps:LINESTRING (7.42 43.73, 7.43 43.73)". Semicolons separate the paths of one street.
"""

import re

import numpy as np
import shapely

from ..defaults.osm import PATHS_FIELD
from ..geodesy.ground import WGS84, to_ecef
from ..io.layer import Layer
from ..utils.arrays import kd_tree, objects

# OpenStreetMap's own precision, so that a path still shares its vertices with the streets.
_DECIMALS = 7
_ENTRY = re.compile(r"(\w+):(LINESTRING \([^()]+\))")


def encode_paths(paths: Layer, streets: np.ndarray) -> np.ndarray:
    """Return the field's value for each of the `streets`, which are lines in WGS 84."""
    entries: list[list[str]] = [[] for _ in streets]
    if len(paths):
        nearest = kd_tree(_first_vertices(streets)).query(_first_vertices(paths.shapes()))[1]
        lines = shapely.to_wkt(paths.shapes(), rounding_precision=_DECIMALS)
        for street, road_class, line in zip(nearest, paths.texts("road_class"), lines, strict=True):
            entries[street].append(f"{road_class}:{line}")
    return objects([";".join(own) or None for own in entries])


def stored_paths(streets: Layer) -> Layer | None:
    """Return the paths in the streets' field, or None. A row that was split repeats its value."""
    values = dict.fromkeys(streets.texts(PATHS_FIELD) if PATHS_FIELD in streets.columns else ())
    if not (entries := _ENTRY.findall(";".join(values))):
        return None
    classes, lines = np.array(entries, object).T
    return Layer("paths", shapely.from_wkt(lines, on_invalid="ignore"), WGS84, {"road_class": classes})


def _first_vertices(lines: np.ndarray) -> np.ndarray:
    return to_ecef(shapely.get_coordinates(shapely.get_point(lines, 0)), WGS84)
