"""Columns to and from Arrow, in which GDAL hands over whole batches instead of single values."""

import datetime
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import nanoarrow as na
import numpy as np

from ..arrays import objects
from ..layer import field_text

_NUMBERS = dict(zip("cCsSiIlLfg", ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"), strict=True))
_WRITTEN = {"int32": na.int32(), "int64": na.int64(), "float32": na.float32(), "float64": na.float64()}
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}


def byte_runs(array: Any) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the bytes of an array of text or binary values."""
    view = array.view()
    offsets = np.frombuffer(view.buffer(1), np.int32 if array.schema.format.islower() else np.int64)
    data = np.frombuffer(view.buffer(2), np.uint8)
    return offsets[: len(array) + 1] if len(array) else np.zeros(1, int), data


def from_arrow(array: Any) -> np.ndarray:
    """A column with NULL as a Layer has it. A time zone is kept in the dtype's metadata."""
    view, code = array.view(), array.schema.format
    null = ~_bits(view.buffer(0), len(array)) if view.null_count else np.zeros(len(array), bool)
    values: np.ndarray
    if code in ("u", "U", "z", "Z"):
        values = objects(_split(*byte_runs(array), as_text=code in "uU"))
    elif code == "b":
        values = _bits(view.buffer(1), len(array))
    elif code in _NUMBERS:
        # A field with a list of allowed values arrives as its codes, which is what the file stores.
        values = np.frombuffer(view.buffer(1), _NUMBERS[code], len(array)).copy()
    elif code == "tdD":
        values = np.frombuffer(view.buffer(1), "i4", len(array)).astype("M8[D]")
    elif code.startswith("ts"):
        stamp = np.dtype(f"M8[{_UNITS[code[2]]}]", metadata={"zone": code[4:]})
        values = np.frombuffer(view.buffer(1), "i8", len(array)).copy().view(stamp)
    else:
        return objects(na.Array(array).to_pylist())
    if not null.any():
        return values
    if values.dtype.kind in "biu":
        return np.ma.array(values, mask=null)
    values[null] = None
    return values


def time_zone(times: np.ndarray) -> str | None:
    """The zone in which times were given. If there is one, the array holds them in UTC."""
    return (times.dtype.metadata["zone"] or None) if times.dtype.metadata else None


def join_batches(batches: Sequence[np.ndarray]) -> np.ndarray:
    if any(np.ma.isMaskedArray(batch) for batch in batches):
        return np.ma.concatenate(batches)
    return np.concatenate(batches, dtype=batches[0].dtype)


def to_table(names: Sequence[str], columns: Sequence[np.ndarray], length: int, ends_in_wkb: bool) -> Any:
    """A stream of one batch, for GDAL to write."""
    children = [to_arrow(column) for column in columns[: len(columns) - ends_in_wkb]]
    if ends_in_wkb:
        children.append(_from_objects(columns[-1].tolist(), binary=True))
    schema = na.struct({name: child.schema for name, child in zip(names, children, strict=True)}, False)
    return na.c_array_stream(na.c_array_from_buffers(schema, length, [None], children=children))


def to_arrow(column: np.ndarray) -> Any:
    null, values = np.ma.getmaskarray(column), np.ascontiguousarray(np.ma.getdata(column))
    kind = values.dtype.kind
    if kind == "b":
        return _array(na.bool_(), null, _packed(values))
    if kind in "iuf":
        if kind == "f":
            null = null | np.isnan(values)
            values = values.astype(np.float32 if values.itemsize <= 4 else float, copy=False)
        elif kind == "u" and values.max(initial=0) >= 2**63:
            return to_arrow(np.ma.array(values.astype(str), mask=null))
        else:
            values = values.astype(np.int32 if np.can_cast(values.dtype, np.int32) else np.int64, copy=False)
        return _array(_WRITTEN[values.dtype.name], null, values)
    if kind == "M":
        null = null | np.isnat(values)
        if np.datetime_data(values.dtype)[0] == "D":
            return _array(na.date32(), null, values.view("i8").astype("i4"))
        return _array(na.timestamp("ms", time_zone(values)), null, values.astype("M8[ms]").view("i8"))
    return _from_objects(column.tolist())


def _from_objects(values: list[Any], binary: bool = False) -> Any:
    kinds = set(map(type, values)) - {type(None)}
    if not kinds <= {str, bytes}:
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
        values = [None if isinstance(value, float) and value != value else value for value in values]
        kinds = set(map(type, values)) - {type(None)}
    null = np.array([value is None for value in values], bool)
    if kinds in ({bool}, {int}, {float}, {int, float}):
        numbers = np.array([False if value is None else value for value in values])
        if numbers.dtype != object:
            return to_arrow(np.ma.array(numbers, mask=null))
    if kinds == {datetime.date}:
        return to_arrow(np.array(values, "M8[D]"))
    binary = binary or kinds == {bytes}
    runs = [
        b"" if v is None else v if binary else (v if type(v) is str else field_text(v)).encode()
        for v in values
    ]
    offsets = np.zeros(len(runs) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, runs), np.int64, len(runs)), out=offsets[1:])
    return _array(na.large_binary() if binary else na.large_string(), null, offsets, b"".join(runs))


def _array(schema: Any, null: np.ndarray, *buffers: Any) -> Any:
    return na.c_array_from_buffers(schema, len(null), [_packed(~null) if null.any() else None, *buffers])


def _packed(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, bitorder="little")


def _bits(buffer: Any, length: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), count=length, bitorder="little").view(bool)


def _split(offsets: np.ndarray, data: np.ndarray, as_text: bool) -> list[Any]:
    data = data[: offsets[-1]]
    if as_text and data.all() and len(offsets) > 1:
        # One decode and one split are several times faster than a call for each value.
        return np.insert(data, offsets[1:-1], 0).tobytes().decode().split("\0")
    whole = data.tobytes()
    runs = [whole[start:stop] for start, stop in pairwise(offsets.tolist())]
    return [run.decode() for run in runs] if as_text else runs
