"""Convert a Layer's columns and geometry to and from Arrow and WKB, which every reader and writer uses."""

import datetime
import weakref
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from ..progress import Progress
from ..utils.arrays import objects
from .layer import no_shapes
from .values import field_text, time_zone, zoned_times

# Cancel waits for a batch, and a row of photos holds 5 kB.
BATCH_ROWS = 8192
_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])
_PLAIN_TYPES = [kind + z for kind in range(1, 7) for z in (0, 1000, 0x80000000)]
_MULTI = {0: (4, shapely.multipoints), 1: (5, shapely.multilinestrings), 3: (6, shapely.multipolygons)}
_PARSED_AT_ONCE = 50_000
# The original WKB of each curved or measured geometry, by the id of the plain one while that lives.
_originals: dict[int, bytes] = {}


def collect_columns(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, names: Sequence[str], raw: str | None = None
) -> tuple[dict[str, np.ndarray], pa.ChunkedArray | None]:
    """Concatenate batches. Return the named columns as numpy arrays, and the column `raw` as Arrow."""
    parts: dict[str, list[np.ndarray]] = {name: [] for name in names}
    chunks = []
    # The empty batch gives the columns of an empty layer their types.
    for batch in chain([pa.RecordBatch.from_pylist([], schema)], batches):
        for name, part in parts.items():
            part.append(from_arrow(batch[name]))
        # A copy, since one column that GDAL made keeps its whole batch in memory.
        chunks += [pa.concat_arrays([_storage(batch[raw])])] if raw else []
    columns = {name: concatenate(part) for name, part in parts.items()}
    pa.default_memory_pool().release_unused()
    return columns, pa.chunked_array(chunks) if raw else None


def from_arrow(array: pa.Array) -> np.ndarray:
    """Convert to a Layer's column. The dtype's metadata keeps a time zone, or the labels of codes."""
    array = _storage(array)
    kind = array.type
    if pa.types.is_dictionary(kind):
        labels = dict(enumerate(array.dictionary.to_pylist()))
        return _with_metadata(from_arrow(array.indices), labels=labels)
    if pa.types.is_nested(kind):
        return objects(array.to_pylist(maps_as_pydicts="lossy"))
    if pa.types.is_decimal(kind):
        array = array.cast(pa.float64())
    if array.null_count and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        values = from_arrow(array.fill_null(pa.scalar(0).cast(kind)))
        return np.ma.array(values, mask=from_arrow(array.is_null()))
    values = array.to_numpy(zero_copy_only=False, writable=True)
    if pa.types.is_timestamp(kind):
        # Python's times have no nanoseconds, and most formats know a zone only by its offset.
        zone = kind.tz and (kind.tz if kind.tz[0] in "+-" else "+00:00")
        return _with_metadata(values.astype("M8[us]") if kind.unit == "ns" else values, zone=zone)
    return values


def from_values(values: list[Any] | pa.Array) -> np.ndarray:
    """Make a column of Python's values. It has the type that they share, or else is text."""
    if isinstance(values, pa.Array):
        return from_arrow(values)
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {datetime.datetime}:
        return from_datetimes(values)
    return objects(values) if kinds <= {str} else from_arrow(_from_objects(values))


def from_datetimes(times: list[datetime.datetime | None]) -> np.ndarray:
    """Make a column of times. With several offsets it is in UTC, and if only some have one it is text."""
    offsets = {time.utcoffset() for time in times if time}
    if None in offsets and len(offsets) > 1:
        return objects([time and time.isoformat() for time in times])
    zone = next((time.isoformat()[-6:] for time in times if time and time.tzinfo), None)
    return from_arrow(pa.array(times, pa.timestamp("ms", "+00:00" if len(offsets) > 1 else zone)))


def iso_times(times: np.ndarray) -> np.ndarray:
    """Convert times to ISO 8601 text, for formats that have no type for them."""
    if time_zone(times):
        return objects([time and time.isoformat() for time in zoned_times(times)])
    return np.ma.array(np.datetime_as_string(times), mask=np.isnat(times))


def to_arrow(column: np.ndarray) -> pa.Array:
    """Convert a Layer's column to one of the few Arrow types that every format has."""
    null, values = np.ma.getmaskarray(column), np.ma.getdata(column)
    kind = values.dtype.kind
    null = null | np.isnan(values) if kind in "fM" else null
    if kind == "u" and values.max(initial=0) >= 2**63:
        return pa.array(values.astype(str), mask=null)
    if kind in "iu":
        values = values.astype(np.int32 if np.can_cast(values.dtype, np.int32) else np.int64, copy=False)
    elif kind == "f":
        values = values.astype(np.promote_types(values.dtype, "f4"), copy=False)
    elif kind == "M" and np.datetime_data(values.dtype)[0] != "D":
        return pa.array(values.astype("M8[ms]"), pa.timestamp("ms", time_zone(values)), null)
    elif kind not in "bM":
        return _from_objects(column.tolist())
    return pa.array(values, mask=null)


def from_wkb(
    wkb: pa.ChunkedArray,
    type_name: str,
    straightened: Callable[[np.ndarray], Sequence[bytes | None]],
    progress: Progress,
) -> np.ndarray:
    """Convert to a Layer's geometry. Curves and measures, which shapely cannot hold, are kept for `to_wkb`.

    `straightened` returns the WKB of some rows without curves. `type_name`, such as "MultiLineString", types
    an empty layer.
    """
    if not len(wkb):
        return no_shapes(2 if "Polygon" in type_name else int("Line" in type_name))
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


def to_wkb(geometry: np.ndarray, keep_curves: bool = True) -> tuple[np.ndarray, set[int]]:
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


def finite(shapes: np.ndarray) -> np.ndarray:
    """Replace shapes that have a NaN or infinite coordinate by None."""
    xy, rows = shapely.get_coordinates(shapes, return_index=True)
    shapes = shapes.copy()
    shapes[rows[~np.isfinite(xy.sum(axis=1))]] = None
    return shapes


def _from_objects(values: list) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if not kinds <= {str}:
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
        values = [None if isinstance(value, float) and value != value else value for value in values]
        kinds = set(map(type, values)) - {type(None)}
        fits = int not in kinds or all(abs(value) < 2**63 for value in values if type(value) is int)
        if fits and kinds in ({bool}, {int}, {bytes}, {datetime.date}):
            return pa.array(values)
        if kinds in ({float}, {int, float}):
            return to_arrow(np.array(values, float))
        values = [value if value is None else field_text(value) for value in values]
    return pa.array(values, pa.large_string())


def _storage(array: pa.Array) -> pa.Array:
    return array.storage if isinstance(array, pa.ExtensionArray) else array


def _with_metadata(values: np.ndarray, **notes: object) -> np.ndarray:
    return values.view(np.dtype(values.dtype.str, metadata=notes))


def concatenate(parts: list[np.ndarray]) -> np.ndarray:
    """Join the parts of a column, keeping its NULLs and its time zone or labels."""
    joined = (np.ma if any(map(np.ma.isMaskedArray, parts)) else np).concatenate(parts)
    return _with_metadata(joined, **parts[-1].dtype.metadata) if parts[-1].dtype.metadata else joined
