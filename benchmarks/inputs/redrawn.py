"""The same streets, drawn in the ways that other tools and people draw them."""

from dataclasses import replace

import numpy as np
import shapely

import geotopo_core as gt
from geotopo_core.geodesy.ground import WGS84, from_lonlat, lonlat_of, to_ecef
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.utils.arrays import count_up


def reordered(streets: gt.Layer) -> gt.Layer:
    return streets.take(np.random.default_rng(0).permutation(len(streets)))


def with_ends_apart(streets: gt.Layer) -> gt.Layer:
    """Each end moves by about 5 cm."""
    xy, row = shapely.get_coordinates(streets.shapes(), return_index=True)
    ends = (np.diff(row, prepend=-1) > 0) | (np.diff(row, append=-1) != 0)
    moved = to_ecef(xy[ends], streets.crs) + np.random.default_rng(0).normal(0, 0.04, (ends.sum(), 3))
    xy[ends] = from_lonlat(lonlat_of(moved), streets.crs)
    return replace(streets, geometry=shapely.set_coordinates(streets.shapes().copy(), xy))


def once_per_direction(streets: gt.Layer) -> gt.Layer:
    """Two streets in three are two-way."""
    back = np.flatnonzero(np.random.default_rng(0).random(len(streets)) < 2 / 3)
    doubled = streets.take(np.append(np.arange(len(streets)), back))
    return replace(doubled, geometry=np.append(streets.shapes(), shapely.reverse(streets.shapes()[back])))


def in_pieces(streets: gt.Layer, metres: float = 10) -> gt.Layer:
    graph = StreetGraph(streets)
    counts = np.round(graph.lengths / metres).clip(1).astype(int) * graph.has_line
    row, rank = count_up(counts)
    ends = [graph.along(row, (rank + side) * (graph.lengths / counts.clip(1))[row]) for side in (0, 1)]
    lines = shapely.linestrings(np.stack([lonlat_of(points) for points in ends], axis=1))
    return replace(streets.take(row), geometry=lines, crs=WGS84)


def dissolved(streets: gt.Layer) -> gt.Layer:
    """One row for each name and road class."""
    graph = StreetGraph(streets)
    classes = streets.texts(graph.road_class) if graph.road_class else [""] * len(streets)
    keys = [
        f"{name or row}|{kind}" for row, (name, kind) in enumerate(zip(graph.names, classes, strict=True))
    ]
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    parts, row = shapely.get_parts(streets.shapes(), return_index=True)
    order = np.argsort(group[row], kind="stable")
    lines = shapely.line_merge(shapely.multilinestrings(parts[order], indices=group[row][order]))
    return replace(streets.take(first), geometry=lines)


REDRAWINGS = {
    "rows in another order": reordered,
    "ends that miss by centimetres": with_ends_apart,
    "each two-way street once per direction": once_per_direction,
    "10 m pieces": in_pieces,
    "whole streets, dissolved": dissolved,
}


def kept_types(before: gt.Result, after: gt.Result) -> float:
    """The share of the streets, by length, that have the same type number at their middle."""
    before, after = before.pieces, after.pieces
    rows = np.flatnonzero(before.graph.has_line)
    middles = lonlat_of(before.graph.along(rows, before.graph.lengths[rows] / 2))
    pairs = gt.assign(middles, after.streets.shapes(), after.streets.crs, 5, nearest=True, item_crs=WGS84)
    old, new = before.types[rows[pairs.item]], after.types[pairs.street]
    return float(before.graph.lengths[rows[pairs.item]] @ (old == new) / before.graph.lengths.sum())
