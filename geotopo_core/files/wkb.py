"""Geometry to and from WKB, keeping the curves and measures that shapely cannot hold."""

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from .arrow import byte_runs, from_arrow

_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])
_PLAIN_TYPES = [kind + z for kind in range(1, 7) for z in (0, 1000, 0x80000000)]
# What a file held for each geometry that had to be simplified, for as long as that geometry lives.
_originals: dict[int, bytes] = {}


def read_points(array: Any) -> np.ndarray | None:
    """(n, 2) coordinates, without making any geometry, if an Arrow array holds nothing but flat points."""
    offsets, data = byte_runs(array)
    sizes = np.diff(offsets)
    if not ((sizes == _POINT.itemsize) | (sizes == 0)).all():
        return None
    return _coordinates(data[offsets[0] : offsets[-1]].view(_POINT), sizes > 0)


def points_of(wkb: Sequence[bytes | None]) -> np.ndarray | None:
    """The same for a list of geometries."""
    if {len(each) for each in wkb if each} != {_POINT.itemsize}:
        return None
    points = np.frombuffer(b"".join(filter(None, wkb)), _POINT)
    return _coordinates(points, np.fromiter(map(bool, wkb), bool, len(wkb)))


def read_shapes(array: Any) -> np.ndarray:
    """Geometries, with None for broken ones, and still as bytes those that GDAL must simplify first."""
    offsets, data = byte_runs(array)
    shapes, rows = from_arrow(array), np.flatnonzero(np.diff(offsets) > 4)
    types = data[offsets[rows, None] + np.arange(1, 5)].view("<u4").ravel()
    plain = np.ones(len(shapes), bool)
    plain[rows] = np.isin(types, _PLAIN_TYPES)
    shapes[plain] = parse(shapes[plain])
    return shapes


def simplified(originals: np.ndarray, plain_wkb: np.ndarray) -> np.ndarray:
    """The geometries of `plain_wkb`, for which `to_wkb` will give `originals`."""
    shapes = parse(plain_wkb)
    for shape, original in zip(shapes, originals, strict=True):
        if shape is not None:
            _originals[id(shape)] = original
            weakref.finalize(shape, _originals.pop, id(shape))
    return shapes


def has_originals(shapes: np.ndarray) -> bool:
    return bool(_originals) and any(id(shape) in _originals for shape in shapes)


def to_wkb(geometry: np.ndarray) -> np.ndarray:
    """WKB of a Layer's geometry, with None where it is missing."""
    if geometry.ndim == 2:
        points = np.ones(len(geometry), _POINT)
        points["xy"] = geometry
        wkb = points.view(f"V{_POINT.itemsize}").astype(object)
        wkb[~np.isfinite(geometry).all(axis=1)] = None
        return wkb
    wkb = shapely.to_wkb(geometry, output_dimension=3)
    if has_originals(geometry):
        wkb[:] = [_originals.get(id(shape), plain) for shape, plain in zip(geometry, wkb, strict=True)]
    return wkb


def _coordinates(points: np.ndarray, present: np.ndarray) -> np.ndarray | None:
    if not ((points["order"] == 1) & (points["type"] == 1)).all():
        return None
    xy = np.full((len(present), 2), np.nan)
    xy[present] = points["xy"]
    return xy


def parse(wkb: np.ndarray) -> np.ndarray:
    """Geometries, with None for broken ones."""
    with np.errstate(invalid="ignore"):
        return shapely.from_wkb(wkb, on_invalid="ignore")
