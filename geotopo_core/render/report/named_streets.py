"""Group a layer's rows into whole streets by name, and place their names along straight runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...defaults.maps import STREET_GAP_M
from ..wording import street_name
from .projection import ProjectedLayer

# Douglas-Peucker tolerances. At a smaller scale, a more winding street looks straight.
_TOLERANCES_M = (6, 18, 54)
# A run must be this many times as long as its tolerance.
_MIN_RUN_RATIO = 5
_MAX_NAMES_TRIED = 2000


class NamedStreets(NamedTuple):
    """Row `i` of the layer is part of the street `names[street_of[i]]`. Street 0 stands for no name."""

    names: list[str]
    street_of: np.ndarray


class Runs(NamedTuple):
    """Straight lines that stay within `tolerance` metres of their `street`. `ends` has shape (n, 2, 2)."""

    ends: np.ndarray
    street: np.ndarray
    tolerance: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.hypot(*(self.ends[:, 1] - self.ends[:, 0]).T)

    def take(self, chosen: np.ndarray) -> "Runs":
        return Runs(*(part[chosen] for part in self))


def named_streets(lines: ProjectedLayer, names: Sequence[str]) -> NamedStreets:
    """Join the rows of one name that lie near each other, so that each village keeps its own High Street."""
    code_of: dict[str, int] = {"": 0}
    codes = np.array([code_of.setdefault(street_name(name), len(code_of)) for name in names])
    rows = lines.vertex_rows
    # A key packs a name and a cell of a grid of at most 4,096 x 4,096.
    cells = (lines.xy // max(STREET_GAP_M, lines.size.max() / 4000)).astype(np.int64) + 1
    keys = codes[rows] << 24 | cells[:, 0] << 12 | cells[:, 1]
    is_new = (codes[rows] > 0) & ((keys != np.roll(keys, 1)) | np.diff(rows, prepend=-1).astype(bool))
    rows, (keys, node) = rows[is_new], np.unique(keys[is_new], return_inverse=True)

    # Link the cells that one row passes through, and neighbouring cells of one name.
    same_row = rows[1:] == rows[:-1]
    pairs = [np.array([node[:-1][same_row], node[1:][same_row]])]
    for step in (1, 4095, 4096, 4097):
        pairs.append(np.array(np.intersect1d(keys + step, keys, True, return_indices=True)[1:]))
    links = np.hstack(pairs)
    graph = sparse.coo_matrix((np.ones(links.shape[1]), links), (len(keys), len(keys)))
    _, first, street = np.unique(connected_components(graph, directed=False)[1], True, True)
    street_of, texts = np.zeros(len(names), int), list(code_of)
    street_of[rows] = street[node] + 1
    return NamedStreets(["", *(texts[code] for code in keys[first] >> 24)], street_of)


def straight_runs(lines: ProjectedLayer, streets: NamedStreets) -> Runs:
    """Merge each named street's lines, simplify them at several tolerances, and keep the long edges."""
    street = streets.street_of[lines.row]
    named = np.flatnonzero(street)
    if not len(named):
        return Runs(np.empty((0, 2, 2)), named, named)
    named = named[np.argsort(street[named], kind="stable")]
    line_of = np.repeat(np.arange(len(lines.row)), np.diff(lines.offsets))
    shapes = shapely.linestrings(lines.xy, indices=line_of)[named]
    merged = shapely.line_merge(shapely.multilinestrings(shapes, indices=street[named] - 1))
    parts, owner = shapely.get_parts(merged, return_index=True)
    found = []
    for tolerance in _TOLERANCES_M:
        parts = shapely.simplify(parts, tolerance, preserve_topology=False)
        xy, part = shapely.get_coordinates(parts, return_index=True)
        is_long = np.hypot(*np.diff(xy, axis=0).T) >= _MIN_RUN_RATIO * tolerance
        starts = np.flatnonzero((part[1:] == part[:-1]) & is_long)
        found.append((xy[starts[:, None] + [0, 1]], owner[part[starts]] + 1, np.full(len(starts), tolerance)))
        is_bent = shapely.get_num_coordinates(parts) > 2
        parts, owner = parts[is_bent], owner[is_bent]
    return Runs(*map(np.concatenate, zip(*found, strict=True)))


def place_names(
    runs: Runs, names: Sequence[str], height: float, lift: float, clearance: float, taken: Sequence[Any] = ()
) -> list[tuple[str, np.ndarray, float]]:
    """Put each name once above a run that it fits along, clear of earlier names and of the shapes `taken`.

    Return each name with its middle and its angle in degrees. The text's `height`, its `lift` above the
    run and its `clearance` are in the runs' units.
    """
    streets, street_of = np.unique(runs.street, return_inverse=True)
    # Characters from U+2E80 on are as wide as they are high.
    ems = np.array([sum(0.58 if letter < "\u2e80" else 1 for letter in names[street]) for street in streets])
    widths, lengths, taken, placed = ems[street_of] * height, runs.lengths, list(taken), {}
    for run in np.flatnonzero((widths <= 1.2 * lengths) & (runs.tolerance <= 1.2 * height))[
        :_MAX_NAMES_TRIED
    ]:
        if (name := names[runs.street[run]]) in placed:
            continue
        along = (runs.ends[run, 1] - runs.ends[run, 0]) / lengths[run]
        along *= 1 if along[0] >= 0 else -1
        middle = runs.ends[run].mean(axis=0) + np.array([-along[1], along[0]]) * lift
        baseline = shapely.linestrings(middle + np.outer([-0.5, 0.5], along) * widths[run])
        if not shapely.intersects(baseline, taken).any():
            placed[name] = name, middle, np.degrees(np.arctan2(along[1], along[0]))
            taken.append(baseline.buffer(clearance, 2))
    return list(placed.values())
