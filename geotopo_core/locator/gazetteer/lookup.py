"""Find place names among a photo's words: whole, across neighbouring words, or at either end of a compound.

Names are compared by a polynomial hash, so the hash of "new" + "york" follows from those of its words.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from ...geodesy import sphere
from ...utils.arrays import count_up, rank_in_group
from .table import Gazetteer, key_of, packed, world

# The most words in a name, and the most names that are found in a photo.
_MAX_WORDS, _MAX_MATCHES = 5, 64
_BASE = np.uint64(0x100000001B3)
# The bits of a hash that index a Bloom filter, which spares the search for most runs of words.
_FILTER_MASK = np.uint64(2**23 - 1)
_YEAR = re.compile(r"(?<=[^\d])(19|20)\d\d$")
# Of a name inside a compound, and of the rest. In bytes, so that two Chinese characters are enough.
_MIN_PART, _MAX_PART, _MIN_REST = 5, 100, 3


class Words(NamedTuple):
    """For each word: its hash, and the hash's base to the power of its length.

    `ends` has the hashes of the longest names that end and that begin a compound such as kyotostation, or 0.
    """

    hashes: np.ndarray
    powers: np.ndarray
    ends: np.ndarray


class NameMatches(NamedTuple):
    """Each `name` that a `photo` has in its words `first:last`, which count through all photos' words.

    `is_part` marks a name at one end of a longer word.
    `world_name` is the world's entry for a name that the user has too, since it holds the word frequencies.
    """

    photo: np.ndarray
    first: np.ndarray
    last: np.ndarray
    is_part: np.ndarray
    name: np.ndarray
    world_name: np.ndarray

    def take(self, rows: np.ndarray) -> "NameMatches":
        return NameMatches(*(part[rows] for part in self))


class NameIndex:
    """A gazetteer, with its names sorted by hash. Name i has the entries from `first_entry[i]` on.

    Each place has its `centre` as a unit vector and its `spread` in Earth radii.
    """

    def __init__(self, gazetteer: Gazetteer) -> None:
        self.gazetteer = gazetteer
        self.centre, self.spread = gazetteer.points, gazetteer.spread_m / sphere.EARTH_RADIUS_M
        self.first_entry = np.cumsum(gazetteer.n_places, dtype=np.int64) - gazetteer.n_places
        starts, self.length = _spans(gazetteer.keys)
        self.is_latin = gazetteer.keys[starts] < 128
        hashes = _hashes(gazetteer.keys, starts, self.length)
        self._names = np.argsort(hashes)
        self._hashes, self._filter = hashes[self._names], np.zeros(int(_FILTER_MASK) + 1, bool)
        self._filter[hashes & _FILTER_MASK] = True

    def words(self, vocabulary: Sequence[str]) -> Words:
        """Hash each word, without a year at its end."""
        keys = packed(_YEAR.sub("", key_of(word)) for word in vocabulary)
        starts, lengths = _spans(keys)
        hashes, ends = _hashes(keys, starts, lengths), np.zeros((len(starts), 2), np.uint64)
        word, extra = count_up(np.clip(lengths - _MIN_REST - _MIN_PART + 1, 0, _MAX_PART))
        sizes = _MIN_PART + extra
        for side, offsets in enumerate([lengths[word] - sizes, 0]):
            parts = _hashes(keys, starts[word] + offsets, sizes)
            # Of a word's several parts, the last one assigned is the longest.
            found = self._look_up(parts)[0]
            ends[word[found], side] = parts[found]
        ends[self._look_up(hashes)[0]] = 0
        return Words(hashes, _BASE ** lengths.astype(np.uint64), ends)

    def find(self, words: Words, word_order: sparse.csr_matrix, rows: slice) -> NameMatches:
        """Return the names that have places, in the order typed. The photos `rows` are numbered from 0."""
        bounds = word_order.indptr[rows.start : rows.stop + 1].astype(np.int64)
        photo, position = count_up(np.diff(bounds))
        codes, n_left = word_order.data[bounds[0] : bounds[-1]] - 1, np.diff(bounds)[photo] - position
        # A row of `tried` has a word's two ends, and the runs of one word or more that start with it.
        tried, joined = list(words.ends[codes].T), np.uint64(0)
        for shift in range(_MAX_WORDS):
            following = np.roll(codes, -shift)
            joined = joined * words.powers[following] + words.hashes[following]
            tried.append(joined * (shift < n_left))
        cells, names, world_names = self._look_up(np.column_stack(tried).ravel())
        word, column = np.divmod(cells, len(tried))
        first = bounds[0] + word
        last, is_part = first + np.maximum(column - 1, 1), column < 2
        found = NameMatches(photo[word], first, last, is_part, names, world_names)
        found = found.take(self.gazetteer.n_places[names] > 0)
        return found.take(rank_in_group(found.photo) < _MAX_MATCHES)

    def _look_up(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each pair of an index into `hashes` and a name with that hash, and the first such name."""
        asked = np.flatnonzero(self._filter[hashes & _FILTER_MASK] & (hashes != 0))
        # Sorted values are found several times faster.
        distinct, codes = np.unique(hashes[asked], return_inverse=True)
        low, high = (np.searchsorted(self._hashes, distinct, side)[codes] for side in ("left", "right"))
        found, repeat = count_up(high - low)
        names = self._names[low[found] + repeat]
        names = names[np.lexsort((names, found))]
        return asked[found], names, names[np.arange(len(names)) - repeat]


def name_index(local: Gazetteer | None = None) -> NameIndex:
    """Return the index of the world's names and the user's `local` ones."""
    return _world_index() if local is None else NameIndex(world().extended(local))


@cache
def _world_index() -> NameIndex:
    return NameIndex(world())


def _spans(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and the length in bytes of each of the `packed` keys."""
    stops = np.flatnonzero(keys == ord("\n"))
    lengths = np.diff(stops, prepend=-1) - 1
    return stops - lengths, lengths


@njit(cache=True, nogil=True)
def _hashes(keys: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the polynomial hash of each span of bytes. That of two joined spans follows from theirs."""
    hashes = np.zeros(len(starts), np.uint64)
    for row, start in enumerate(starts):
        for byte in keys[start : start + lengths[row]]:
            hashes[row] = hashes[row] * _BASE + np.uint64(byte)
    return hashes
