"""Protocol buffers read a column at a time: one field of thousands of messages in one call.

Libraries make a Python object of each message, which for an extract takes many times longer than the rest.
Damaged data raises ValueError or IndexError.
"""

from dataclasses import dataclass

import numba
import numpy as np

_OWNER, _NUMBER, _START, _STOP = range(4)
_VARINT, _FIXED64, _SIZED, _FIXED32 = 0, 1, 2, 5


@dataclass(frozen=True)
class Messages:
    """`count` messages of one type. Each row of `fields` says whose field it is, which, and where it lies."""

    data: bytes
    fields: np.ndarray
    count: int

    @classmethod
    def one(cls, data: bytes) -> "Messages":
        return cls(data, _fields(data, np.array([[0, 0, 0, len(data)]], np.int64)), 1)

    def each(self, number: int) -> "Messages":
        """The messages in a repeated field."""
        found = self._rows(number)
        found[:, _OWNER] = np.arange(len(found))
        return Messages(self.data, _fields(self.data, found), len(found))

    def inside(self, number: int) -> "Messages":
        """The message that each of these has in a field. It is empty where there is none."""
        return Messages(self.data, _fields(self.data, self._rows(number)), self.count)

    def lists(
        self, number: int, *, signed: bool = False, delta: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The integers in a repeated field, end to end, and how many each message has."""
        return _integers(self.data, self.fields, number, self.count, signed or delta, delta)

    def integers(self, number: int, default: int = 0, *, signed: bool = False) -> np.ndarray:
        """One integer for each message."""
        values, counts = self.lists(number, signed=signed)
        filled = np.full(self.count, default)
        filled[counts > 0] = values
        return filled

    def strings(self, number: int, chosen: np.ndarray | slice = slice(None)) -> list[bytes]:
        return [self.data[start:stop] for start, stop in self._rows(number)[chosen, _START:].tolist()]

    def _rows(self, number: int) -> np.ndarray:
        return self.fields.compress(self.fields[:, _NUMBER] == number, axis=0)


@numba.njit(cache=True, nogil=True)
def _varint(data: bytes, at: int, stop: int) -> tuple[int, int]:
    value = shift = 0
    while at < stop and shift < 64:
        byte = data[at]
        at += 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value, at
        shift += 7
    raise ValueError("a number is cut short")


@numba.njit(cache=True, nogil=True)
def _fields(data: bytes, messages: np.ndarray) -> np.ndarray:
    size = found = 0
    for row in range(len(messages)):
        size += messages[row, _STOP] - messages[row, _START]
    fields = np.empty((size // 2, 4), np.int64)
    for row in range(len(messages)):
        at, stop = messages[row, _START], messages[row, _STOP]
        while at < stop:
            key, start = _varint(data, at, stop)
            if key & 7 == _VARINT:
                length = _varint(data, start, stop)[1] - start
            elif key & 7 == _SIZED:
                length, start = _varint(data, start, stop)
            else:
                length = 8 if key & 7 == _FIXED64 else 4 if key & 7 == _FIXED32 else -1
            if not 0 <= length <= stop - start:
                raise ValueError("a field is cut short")
            at = start + length
            fields[found, _OWNER], fields[found, _NUMBER] = messages[row, _OWNER], key >> 3
            fields[found, _START], fields[found, _STOP] = start, at
            found += 1
    return fields[:found]


@numba.njit(cache=True, nogil=True)
def _integers(
    data: bytes, fields: np.ndarray, number: int, count: int, signed: bool, delta: bool
) -> tuple[np.ndarray, np.ndarray]:
    size = found = 0
    for row in range(len(fields)):
        if fields[row, _NUMBER] == number:
            size += fields[row, _STOP] - fields[row, _START]
    values, counts = np.empty(size, np.int64), np.zeros(count, np.int32)
    for row in range(len(fields)):
        if fields[row, _NUMBER] != number:
            continue
        owner, at, stop = fields[row, _OWNER], fields[row, _START], fields[row, _STOP]
        before, first = values[found - 1] if counts[owner] else 0, found
        while at < stop:
            value, at = _varint(data, at, stop)
            if signed:
                value = (value >> 1) ^ -(value & 1)
            before = before + value if delta else value
            values[found] = before
            found += 1
        counts[owner] += found - first
    return values[:found], counts
