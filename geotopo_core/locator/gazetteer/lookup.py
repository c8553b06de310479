"""Find place names among a photo's words: whole, across neighbouring words, or at either end of a compound.

Names are compared by a polynomial hash, so the hash of "new" + "york" follows from those of its words.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from ...geodesy import sphere
from .table import Gazetteer, key_of, packed, world

MAX_WORDS = 5
# The columns of a match.
NAME, FIRST_WORD, N_WORDS, IS_PART = range(4)

_BASE, _FIBONACCI = np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)
_END = ord("\n")
_YEAR = re.compile(r"(?<=[^\d])(19|20)\d\d$")
# Of a name inside a compound, and of the rest. In bytes, so that two Chinese characters are enough.
_MIN_PART, _MIN_REST = 5, 3


class Places(NamedTuple):
    """A `Gazetteer`'s places, as unit vectors and with spreads in Earth radii."""

    centre: np.ndarray
    spread: np.ndarray
    kind: np.ndarray
    population: np.ndarray
    region: np.ndarray
    country: np.ndarray
    n_names: np.ndarray


class Names(NamedTuple):
    """Name i stands for `place[starts[i]:starts[i + 1]]`. `slots` is a hash table of names, -1 where free."""

    hashes: np.ndarray
    slots: np.ndarray
    length: np.ndarray
    is_latin: np.ndarray
    frequency: np.ndarray
    usual_frequency: np.ndarray
    is_word: np.ndarray
    starts: np.ndarray
    place: np.ndarray
    is_main: np.ndarray


class Words(NamedTuple):
    """For each word: its hash, the hash's base to the power of its length, and the names at its two ends."""

    hashes: np.ndarray
    powers: np.ndarray
    ends: np.ndarray


class NameIndex(NamedTuple):
    places: Places
    names: Names

    @classmethod
    def of(cls, gazetteer: Gazetteer) -> "NameIndex":
        hashes, _, lengths = _hash_keys(gazetteer.keys)
        slots = np.full(2 ** (2 * len(hashes)).bit_length(), -1, np.int32)
        _fill(slots, hashes)
        starts = np.concatenate([[0], np.cumsum(gazetteer.n_places, dtype=np.int64)])
        is_latin = gazetteer.keys[np.cumsum(lengths + 1) - lengths - 1] < 128
        frequencies = gazetteer.frequency, gazetteer.usual_frequency, gazetteer.is_word
        return cls(
            Places(gazetteer.points, gazetteer.spread_m / sphere.EARTH_RADIUS_M, *gazetteer[2:7]),
            Names(hashes, slots, lengths, is_latin, *frequencies, starts, gazetteer.place, gazetteer.is_main),
        )

    def words(self, vocabulary: Sequence[str]) -> Words:
        keys = packed(_YEAR.sub("", key_of(word)) for word in vocabulary)
        hashes, powers, lengths = _hash_keys(keys)
        return Words(hashes, powers, _names_at_ends(self.names, keys, lengths))


def name_index(local: Gazetteer | None = None) -> NameIndex:
    """Return the index of the world's names and the user's `local` ones."""
    return _world_index() if local is None else NameIndex.of(world().extended(local))


@cache
def _world_index() -> NameIndex:
    return NameIndex.of(world())


@njit(cache=True, nogil=True)
def _hash_keys(keys: np.ndarray) -> tuple:
    count = np.count_nonzero(keys == _END)
    hashes, powers, lengths = np.zeros(count, np.uint64), np.ones(count, np.uint64), np.zeros(count, np.int32)
    row = 0
    for byte in keys:
        if byte == _END:
            row += 1
        elif row < count:
            hashes[row] = hashes[row] * _BASE + np.uint64(byte)
            powers[row] *= _BASE
            lengths[row] += 1
    return hashes, powers, lengths


@njit(cache=True, nogil=True, inline="always")
def _slot(value: np.uint64, size: int) -> int:
    return np.int64((value * _FIBONACCI) >> np.uint64(32)) & (size - 1)  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def _fill(slots: np.ndarray, hashes: np.ndarray) -> None:
    for name, value in enumerate(hashes):
        slot = _slot(value, len(slots))
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = name


@njit(cache=True, nogil=True, inline="always")
def _probe(slots: np.ndarray, hashes: np.ndarray, value: np.uint64, slot: int) -> int:
    """Linear probing: return the next slot that is free or holds the hash. A name may have two entries."""
    slot &= len(slots) - 1
    while slots[slot] >= 0 and hashes[slots[slot]] != value:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@njit(cache=True, nogil=True)
def _names_at_ends(names: Names, keys: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the hashes of the longest names that begin and end each compound, as in kyotostation."""
    slots, hashes = names.slots, names.hashes
    ends, begin = np.zeros((len(lengths), 2), np.uint64), 0
    for word, length in enumerate(lengths):
        head, tail, power = np.uint64(0), np.uint64(0), np.uint64(1)
        for size in range(1, length + 1):
            head = head * _BASE + np.uint64(keys[begin + size - 1])
            tail += power * np.uint64(keys[begin + length - size])
            power *= _BASE
            for side in range(2):
                value = tail if side else head
                if size == length or (size >= _MIN_PART and length - size >= _MIN_REST):
                    name = slots[_probe(slots, hashes, value, _slot(value, len(slots)))]
                    if name >= 0:
                        ends[word, side] = np.uint64(0) if size == length else value
        begin += length + 1
    return ends


@njit(cache=True, nogil=True)
def find_names(names: Names, words: Words, word_order: np.ndarray, matches: np.ndarray) -> int:
    """Fill rows of `matches` for a photo's words, in the order typed, and return how many."""
    slots, hashes, count = names.slots, names.hashes, 0
    for first, word in enumerate(word_order):
        joined = np.uint64(0)
        for n_words in range(-1, min(MAX_WORDS, len(word_order) - first) + 1):
            if n_words <= 0:
                value = words.ends[word, -n_words]
            else:
                last = word_order[first + n_words - 1]
                value = joined = joined * words.powers[last] + words.hashes[last]
            if value == 0:
                continue
            slot = _probe(slots, hashes, value, _slot(value, len(slots)))
            while slots[slot] >= 0 and count < len(matches):
                name = slots[slot]
                if names.starts[name + 1] > names.starts[name]:
                    matches[count, NAME], matches[count, FIRST_WORD] = name, first
                    matches[count, N_WORDS], matches[count, IS_PART] = max(n_words, 1), n_words <= 0
                    count += 1
                slot = _probe(slots, hashes, value, slot + 1)
    return count


@njit(cache=True, nogil=True)
def first_entry(names: Names, name: int) -> int:
    """Return the world's entry for a name that the user has too, since it holds the word frequencies."""
    value = names.hashes[name]
    return names.slots[_probe(names.slots, names.hashes, value, _slot(value, len(names.slots)))]
