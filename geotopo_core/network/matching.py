"""Assign a layer to the streets, and check layers for a missing CRS, swapped axes or no overlap."""

import numpy as np
import shapely

from ..defaults.streets import MAX_DISTANCE_M
from ..errors import GeoTopoError
from ..geodesy.ground import read_crs, to_lonlat
from ..io.layer import Layer, swapped_axes_error
from ..progress import QUIET, Progress
from .search import Geometries, Pairs, convert_both, convert_items, find_pairs

# The number of features that are looked at to explain an error.
_SAMPLE = 2000
# Layers overlap if any item is about this near to a street.
_OVERLAP_M = 5000.0


def match_layers(
    streets: Layer,
    items: Layer,
    max_distance: float = MAX_DISTANCE_M,
    *,
    nearest: bool = False,
    progress: Progress = QUIET,
) -> Pairs:
    """Run `assign` on two layers after checking them, and log how many items found a street."""
    check_streets(streets)
    check_crs(items)
    lines, queries = convert_both(streets.geometry, streets.crs, items.geometry, items.crs, progress)
    usable_items, usable_streets = queries.usable(), lines.usable()
    for layer, usable in (streets, usable_streets), (items, usable_items):
        if not usable.any():
            raise nothing_usable(layer)
    pairs = find_pairs(lines, queries, max_distance, nearest, progress)
    n_matched, n_usable = np.count_nonzero(np.bincount(pairs.item)), int(usable_items.sum())
    if not n_matched:
        _check_overlap(streets, lines, items, queries)
    if unusable := int((~usable_streets).sum()):
        progress.log(f"Layer '{streets.name}': {unusable:,} streets have no geometry or no length.")
    progress.log(
        f"Layer '{items.name}': {n_matched:,} of {len(items):,} items are within {max_distance:g} m of a "
        f"street ({len(pairs):,} pairs), {n_usable - n_matched:,} are further away and "
        f"{len(items) - n_usable:,} have no usable location."
    )
    return pairs


def check_crs(layer: Layer) -> None:
    """Raise an error unless the layer has features, geometry and a coordinate system."""
    layer.check_filled()
    if layer.geometry is None:
        layer.shapes()
    if not layer.crs:
        raise GeoTopoError(
            f"Layer '{layer.name}' has no coordinate system (CRS), so metres on the ground are unknown. "
            "Assign it one: in QGIS with 'Assign projection'; a shapefile needs its .prj file."
        )
    try:
        to_lonlat(np.empty((0, 2)), layer.crs)
    except GeoTopoError as error:
        raise GeoTopoError(f"Layer '{layer.name}': {error}") from None


def check_streets(streets: Layer) -> None:
    """Raise an error unless the layer has lines and a coordinate system."""
    check_crs(streets)
    for shapes in _sample(streets).shapes(), streets.shapes():
        dimensions = shapely.get_dimensions(shapes)
        if (dimensions == 1).any():
            return
    found = {0: "points", 2: "polygons"}.get(int(dimensions.max()), "no geometries")
    raise GeoTopoError(
        f"Layer '{streets.name}' holds {found}, and streets must be lines. Choose centre lines."
    )


def _sample(layer: Layer) -> Layer:
    return Layer(layer.name, layer.geometry, layer.crs).take(
        np.arange(0, len(layer), len(layer) // _SAMPLE + 1)
    )


def _sample_xy(layer: Layer) -> np.ndarray:
    xy = shapely.get_coordinates(_sample(layer).shapes())
    return xy[np.isfinite(xy).all(axis=1)]


def nothing_usable(layer: Layer) -> GeoTopoError:
    """Return the error that explains why none of a layer's features lies on the earth."""
    xy = _sample_xy(layer)
    if not len(xy) or np.isfinite(to_lonlat(xy, layer.crs)).any():
        return GeoTopoError(
            f"Layer '{layer.name}' has only missing or empty geometries. Check how it was made."
        )
    if np.isfinite(to_lonlat(xy[:, ::-1], layer.crs)).any():
        return swapped_axes_error(layer)
    return GeoTopoError(
        f"Layer '{layer.name}' has coordinates such as {xy[0, 0]:.10g}, {xy[0, 1]:.10g}, which do not fit "
        f"its coordinate system, {read_crs(layer.crs).name}. Assign it the one that they are in."
    )


def _overlap(a: Geometries, b: Geometries) -> bool:
    """Return whether any part of `a` lies within about `_OVERLAP_M` of a part of `b`."""

    def cubes(layer: Geometries, shift: float) -> np.ndarray:
        points = layer.parts[np.isfinite(layer.parts[:, 0]), :3]
        return np.floor(points / (2 * _OVERLAP_M) + shift).astype(np.int64) @ np.array([1, 1 << 12, 1 << 24])

    # Two nearby points share a cube in at least one of four shifted lattices.
    return any(np.isin(cubes(a, shift), cubes(b, shift)).any() for shift in (0, 0.25, 0.5, 0.75))


def check_overlap(streets: Layer, other: Layer) -> None:
    """Raise an error if the layers lie in different places."""
    lines, queries = convert_both(streets.geometry, streets.crs, other.centres(), other.crs, QUIET)
    if not queries.usable().any():
        raise nothing_usable(other)
    _check_overlap(streets, lines, other, queries)


def _check_overlap(streets: Layer, lines: Geometries, items: Layer, queries: Geometries) -> None:
    if _overlap(lines, queries):
        return
    swapped_streets = convert_items(_sample_xy(streets)[:, ::-1], streets.crs)
    if _overlap(lines, convert_items(_sample_xy(items)[:, ::-1], items.crs)):
        either = f" If it shows in the right place, layer '{streets.name}' is the swapped one."
        raise GeoTopoError(
            f"{swapped_axes_error(items)}{either if _overlap(swapped_streets, queries) else ''}"
        )
    if _overlap(swapped_streets, queries):
        raise swapped_axes_error(streets)
    raise GeoTopoError(
        f"Layers '{items.name}' ({_describe_location(items)}) and '{streets.name}' "
        f"({_describe_location(streets)}) do not overlap. Check that they cover the same place, and that "
        "each has the right coordinate system."
    )


def _describe_location(layer: Layer) -> str:
    lonlat = to_lonlat(_sample_xy(layer), layer.crs)
    lonlat = lonlat[np.isfinite(lonlat[:, 0])]
    if not len(lonlat):
        return "mostly without geometry"
    lon, lat = lonlat[np.argsort(lonlat[:, 0])[len(lonlat) // 2]]
    return f"around longitude {lon:.2f}, latitude {lat:.2f}"
