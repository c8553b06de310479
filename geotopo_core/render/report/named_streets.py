"""Whole streets, as people know them by name, and the straight runs along which a name can be written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...defaults.maps import STREET_GAP_M
from .sheet import Sheet

# How far a run may stray from its street. From further away, a more winding street looks straight.
_BENDS_M = (6, 18, 54)
_SHORTEST_RUN_BENDS = 5


@dataclass(frozen=True, eq=False)
class NamedStreets:
    """Row `i` of the layer is part of the street `names[street_of[i]]`. Street 0 stands for no name."""

    names: list[str]
    street_of: np.ndarray


def named_streets(sheet: Sheet, names: Sequence[str]) -> NamedStreets:
    """Rows of one name are one street, but each village keeps its own High Street."""
    spelled: dict[str, int] = {"": 0}
    codes = np.array([spelled.setdefault(" ".join(name.split()), len(spelled)) for name in names])
    texts = list(spelled)
    rows = np.repeat(sheet.row, np.diff(sheet.offsets))
    cells = (sheet.xy // max(STREET_GAP_M, sheet.size.max() / 4000)).astype(np.int64) + 1
    keys = codes[rows] << 24 | cells[:, 0] << 12 | cells[:, 1]
    fresh = (codes[rows] > 0) & ((keys != np.roll(keys, 1)) | np.diff(rows, prepend=-1).astype(bool))
    rows, (keys, cell) = rows[fresh], np.unique(keys[fresh], return_inverse=True)

    # Cells of one name are joined to their neighbours, and to the other cells of the same row.
    same_row = rows[1:] == rows[:-1]
    pairs = [np.array([cell[:-1][same_row], cell[1:][same_row]])]
    for step in (1, 4095, 4096, 4097):
        pairs.append(np.array(np.intersect1d(keys + step, keys, True, return_indices=True)[1:]))
    links = np.hstack(pairs)
    graph = sparse.coo_matrix((np.ones(links.shape[1]), links), (len(keys), len(keys)))
    _, first, street = np.unique(connected_components(graph, directed=False)[1], True, True)
    street_of = np.zeros(len(names), int)
    street_of[rows] = street[cell] + 1
    return NamedStreets(["", *(texts[code] for code in keys[first] >> 24)], street_of)


class Runs(NamedTuple):
    """`ends` is runs x ends x coordinates. A run strays up to `bend` metres from its `street`."""

    ends: np.ndarray
    street: np.ndarray
    bend: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.hypot(*(self.ends[:, 1] - self.ends[:, 0]).T)

    def take(self, chosen: np.ndarray) -> "Runs":
        return Runs(*(part[chosen] for part in self))


def straight_runs(sheet: Sheet, streets: NamedStreets) -> Runs:
    street = streets.street_of[sheet.row]
    named = np.flatnonzero(street)
    if not len(named):
        return Runs(np.empty((0, 2, 2)), named, named)
    named = named[np.argsort(street[named], kind="stable")]
    line_of = np.repeat(np.arange(len(sheet.row)), np.diff(sheet.offsets))
    lines = shapely.linestrings(sheet.xy, indices=line_of)[named]
    merged = shapely.line_merge(shapely.multilinestrings(lines, indices=street[named] - 1))
    parts, owner = shapely.get_parts(merged, return_index=True)
    found = []
    for bend in _BENDS_M:
        parts = shapely.simplify(parts, bend, preserve_topology=False)
        xy, part = shapely.get_coordinates(parts, return_index=True)
        long = np.hypot(*np.diff(xy, axis=0).T) >= _SHORTEST_RUN_BENDS * bend
        starts = np.flatnonzero((part[1:] == part[:-1]) & long)
        found.append(Runs(xy[starts[:, None] + [0, 1]], owner[part[starts]] + 1, np.full(len(starts), bend)))
        winding = shapely.get_num_coordinates(parts) > 2
        parts, owner = parts[winding], owner[winding]
    return Runs(*map(np.concatenate, zip(*found, strict=True)))
