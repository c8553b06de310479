"""The layers that are read from OpenStreetMap, and the field in which the streets keep the paths.

So that saving the streets loses no footway, each path is stored with the nearest street, as its road class
and its line in WGS 84: "steps:LINESTRING (7.42 43.73, 7.43 43.73)". Semicolons separate a street's paths.
"""

import re
from dataclasses import dataclass

import numpy as np
import shapely

from ..defaults.osm import PATHS_FIELD
from ..geodesy.ground import WGS84, to_ecef
from ..io.layer import Layer
from ..utils.arrays import kd_tree, objects

# OpenStreetMap's own precision, so that a path still shares its vertices with the streets.
_DECIMALS = 7
_ENTRY = re.compile(r"(\w+):(LINESTRING \([^()]+\))")


@dataclass(frozen=True, eq=False)
class Town:
    """The layers that `read_osm` makes, in WGS 84. `discover` takes it whole.

    Attributes
    ----------
    streets : Layer
        Lines from junction to junction, with `segment_id`, `name`, `road_class`, `foot` ("yes" or "no"),
        `osm_ids` and `osm_paths`, which holds the nearby `paths` as text, for walks on a saved layer.
    places : Layer
        Points and outlines, with `name`, `category`, `group`, `osm_tag`, `brand`, finer tags such as
        `cuisine` and `religion`, and `osm_id`.
    buildings : Layer
        Polygons, with `name`, `building` (the use), `height` (metres, NaN if unknown) and `osm_id`.
    land : Layer
        Polygons, with `name`, `landuse` and `osm_id`. They may overlap, and the larger come first.
    paths : Layer, optional
        The other ways that may be walked, not split at junctions, with `name`, `road_class` and `osm_id`.
    stops : Layer, optional
        Points, with `name`, `category` ("bus stop", "tram stop" or "station") and `osm_id`.
    artworks : Layer, optional
        The artworks and memorials that are not among the places, with the same fields.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> town = gt.read_osm(TOWN)
    >>> "Esplanadinpuisto" in town.land.texts("name"), "steps" in town.paths.texts("road_class")
    (True, True)
    """

    streets: Layer
    places: Layer
    buildings: Layer
    land: Layer
    paths: Layer | None = None
    stops: Layer | None = None
    artworks: Layer | None = None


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
