"""Convert geometry to and from WKB, keeping the curves and measures that shapely cannot hold."""

import weakref
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import shapely

from ..progress import Progress
from ..utils.arrays import objects
from .layer import no_shapes

_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])
_PLAIN_TYPES = [kind + z for kind in range(1, 7) for z in (0, 1000, 0x80000000)]
_MULTI = {0: (4, shapely.multipoints), 1: (5, shapely.multilinestrings), 3: (6, shapely.multipolygons)}
_PARSED_AT_ONCE = 50_000
# The original WKB of each curved or measured geometry, by the id of the plain one while that lives.
_originals: dict[int, bytes] = {}


def read(
    wkb: pa.ChunkedArray, straightened: Callable[[np.ndarray], Sequence[bytes | None]], progress: Progress
) -> np.ndarray:
    """Convert to a Layer's geometry. `straightened` returns the WKB of some rows without curves."""
    array = wkb.cast(pa.large_binary()).combine_chunks()
    offsets = np.frombuffer(array.buffers()[1], np.int64, len(array) + 1)
    data = np.frombuffer(array.buffers()[2] or b"", np.uint8)[: offsets[-1]]
    rows = np.flatnonzero(np.diff(offsets) > 4)
    types = data[offsets[rows, None] + np.arange(1, 5)].view("<u4").ravel()
    if (types == 1).all() and len(data) == _POINT.itemsize * len(rows):
        # Bare coordinates are ten times quicker than shapely's points.
        xy = np.full((len(array), 2), np.nan)
        xy[rows] = data.view(_POINT)["xy"]
        return xy
    shapes, unusual = array.to_numpy(zero_copy_only=False), rows[~np.isin(types, _PLAIN_TYPES)]
    originals = shapes[unusual]
    if len(unusual):
        shapes[unusual] = objects(straightened(unusual))
    for part in progress.slices(len(shapes), _PARSED_AT_ONCE):
        with np.errstate(invalid="ignore"):
            shapes[part] = shapely.from_wkb(shapes[part], on_invalid="ignore")
    for shape, original in zip(shapes[unusual], originals, strict=True):
        if shape is not None:
            _originals[id(shape)] = original
            weakref.finalize(shape, _originals.pop, id(shape))
    return shapes


def write(geometry: np.ndarray, keep_curves: bool = True) -> tuple[np.ndarray, set[int]]:
    """Return the WKB of a Layer's geometry, and the ISO codes of its types.

    Single parts among multipart shapes become multipart. Most formats refuse a coordinate that is no number,
    so such a shape becomes None.
    """
    if geometry.ndim == 2:
        points = np.ones(len(geometry), _POINT)
        points["xy"] = geometry
        wkb = points.view(f"V{_POINT.itemsize}").astype(object)
        wkb[~np.isfinite(geometry).all(axis=1)] = None
        return wkb, {1}
    if not len(geometry) and geometry.dtype.metadata:
        return geometry, {max(int(geometry.dtype.metadata["dimension"]), 0) + 1}
    shapes = finite(geometry)
    originals = [_originals.get(id(shape)) for shape in shapes] if _originals and keep_curves else []
    types = shapely.get_type_id(shapes)
    for single, (multi, make) in _MULTI.items():
        if set(np.unique(types)) - {-1} == {single, multi}:
            shapes[types == single] = make(shapes[types == single, None])
    wkb = shapely.to_wkb(shapes, output_dimension=3, byte_order=1, flavor="iso")
    if any(originals):
        wkb[:] = [original or plain for original, plain in zip(originals, wkb, strict=True)]
    heads = {each[:5] for each in wkb if each}
    return wkb, {int.from_bytes(head[1:], "little" if head[0] else "big") for head in heads}


def no_shapes_of(geometry_type: str) -> np.ndarray:
    """Make the geometry of an empty layer of a type such as "MultiLineString"."""
    return no_shapes(2 if "Polygon" in geometry_type else int("Line" in geometry_type))


def finite(shapes: np.ndarray) -> np.ndarray:
    """Replace shapes that have a NaN or infinite coordinate by None."""
    xy, rows = shapely.get_coordinates(shapes, return_index=True)
    shapes = shapes.copy()
    shapes[rows[~np.isfinite(xy.sum(axis=1))]] = None
    return shapes


def common_type(codes: set[int]) -> int:
    """Return the one type code for a layer of these types, or 0 if there is none. 2D fits among 3D."""
    return max(codes) if len({code % 1000 for code in codes}) == 1 else 0
