"""Segments with each dual carriageway as one road, and how things spread along and around roads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from ..utils.arrays import unit_rows
from .segments import Segments

Spread = Callable[[np.ndarray], np.ndarray]

# A stub of a few metres with one shop on it is not the busiest street in town.
_SHORTEST_M = 20.0
# The direction in which a street leaves a junction is taken this far along it, past any flare.
_HEADING_M = 25.0
_STRAIGHT_ON_COSINE = np.cos(np.radians(35))
_PARALLEL_COSINE = np.cos(np.radians(15))
_MOST_ARMS = 12
# Solving copies its columns several times over.
_COLUMNS_AT_ONCE = 8
# No row of buildings fits between two lines this close. Further apart, the fields must say that they are one.
_NARROW_MEDIAN_M = 15.0
_WIDEST_MEDIAN_M = 30.0

_this_thread = threading.local()


@contextmanager
def reusing_spreads() -> Iterator[None]:
    """Within this, a second `density` of one reach is quick, for 200 bytes a road.

    What it keeps stays with the thread, since scipy never frees a factorisation that another thread lets go.
    """
    if hasattr(_this_thread, "spreads"):
        yield
        return
    _this_thread.spreads = {}
    try:
        yield
    finally:
        del _this_thread.spreads


@dataclass(frozen=True, eq=False)
class Roads:
    """`of_segment` numbers each segment's road from 0. Arrays of values have a row for each road."""

    segments: Segments
    of_segment: np.ndarray

    def __len__(self) -> int:
        return len(self.sides)

    @cached_property
    def sides(self) -> np.ndarray:
        return np.bincount(self.of_segment)

    def mean(self, per_segment: np.ndarray) -> np.ndarray:
        return ((self._members @ per_segment).T / self.sides).T

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.mean(self.segments.lengths)

    @cached_property
    def middles(self) -> np.ndarray:
        return self.mean(self.segments.middles)

    @cached_property
    def spans(self) -> np.ndarray:
        """The lengths that amounts are spread over."""
        return np.maximum(self.lengths, _SHORTEST_M)

    @cached_property
    def junctions(self) -> sparse.csr_matrix:
        """Roads x junctions: how many of its ends a road has there. A bridge meets nothing below it."""
        ends = self.segments.ends.ravel()
        return sparse.csr_matrix((np.ones(len(ends), np.float32), (np.repeat(self.of_segment, 2), ends)))

    @cached_property
    def straight_on(self) -> sparse.csr_matrix:
        """Roads x roads: 1 where one carries on as the other through a junction."""
        segments = self.segments
        reach = np.minimum(segments.lengths, _HEADING_M)
        leaving = [
            segments.along(reach) - segments.along(0),
            segments.along(segments.lengths - reach) - segments.along(segments.lengths),
        ]
        heading = unit_rows(np.vstack(leaving))
        node = segments.ends.T.ravel()
        road = np.tile(self.of_segment, 2)
        order = np.argsort(node, kind="stable")
        pairs = []
        for gap in range(1, _MOST_ARMS):
            meet = np.flatnonzero(node[order[gap:]] == node[order[:-gap]])
            pairs.append([order[meet], order[meet + gap]])
        a, b = np.concatenate(pairs, axis=1)
        straight = (_dot(heading[a], heading[b]) < -_STRAIGHT_ON_COSINE) & (road[a] != road[b])
        links = sparse.csr_matrix(
            (np.ones(straight.sum(), np.float32), (road[a[straight]], road[b[straight]])), (len(self),) * 2
        )
        return (links + links.T).sign()

    @cached_property
    def run_lengths(self) -> np.ndarray:
        """How far each road carries straight on, in both directions together."""
        run = connected_components(self.straight_on, directed=False)[1]
        return np.bincount(run, self.lengths)[run]

    @cached_property
    def dead_ends(self) -> np.ndarray:
        return self.junctions @ (self.junctions.T @ np.ones(len(self)) == 1) > 0

    @cached_property
    def branches(self) -> np.ndarray:
        """How many other roads leave its two junctions, beyond one that carries on at each."""
        return self._meets @ np.maximum(self._meets.T @ np.ones(len(self)) - 2, 0)

    def with_neighbours(self, values: np.ndarray, borrow: float, *, in_place: bool = False) -> np.ndarray:
        """Each road's row of `values`, plus `borrow` times those of the roads that it meets."""
        values = np.ascontiguousarray(values) if in_place else values.copy()
        table, meets = values.reshape(len(self), -1), self._meets
        pooled = np.zeros((meets.shape[1], table.shape[1]), table.dtype)
        _lend(meets.indptr, meets.indices, table, pooled, np.float32(borrow))
        return values

    def density(self, amounts: np.ndarray, reach_m: float, *, turning: bool) -> np.ndarray:
        """Amounts per metre, each spread so that it fades by e over `reach_m` of network distance.

        They spread straight on alone, or with `turning` into side streets too. This is the steady
        state of diffusion with decay, so it does not depend on how finely the streets are cut.
        """
        kept, key = getattr(_this_thread, "spreads", {}), (self, reach_m, turning)
        if key not in kept:
            kept[key] = (self._turning if turning else self._straight)(reach_m)
        table, spread = amounts.reshape(len(self), -1), np.empty(amounts.shape)
        for first in range(0, table.shape[1], _COLUMNS_AT_ONCE):
            some = np.s_[:, first : first + _COLUMNS_AT_ONCE]
            np.maximum(kept[key](table[some].astype(float)), 0, out=spread.reshape(table.shape)[some])
        return spread

    def average(self, values: np.ndarray, reach_m: float, *, turning: bool) -> np.ndarray:
        """The mean of `values` over the same reach, by length."""
        return self.density((values.T * self.spans).T, reach_m, turning=turning)

    @cached_property
    def _places(self) -> dict[bool, np.ndarray]:
        return {}

    @cached_property
    def _members(self) -> sparse.csr_matrix:
        road = self.of_segment
        return sparse.csr_matrix((np.ones(len(road), np.float32), (road, np.arange(len(road)))))

    @cached_property
    def _meets(self) -> sparse.csr_matrix:
        return self.junctions.sign()

    def _straight(self, reach_m: float) -> Spread:
        links = self.straight_on.tocoo()
        flow = 2 * reach_m**2 / (self.spans[links.row] + self.spans[links.col])
        flows = sparse.csr_matrix((flow, (links.row, links.col)), links.shape)
        return self._solver(sparse.diags(self.spans + flows @ np.ones(len(self))) - flows, False)

    def _turning(self, reach_m: float) -> Spread:
        """Solved for the junctions, without listing every pair of roads that meet at one."""
        flows = (sparse.diags(2 * reach_m**2 / self.spans) @ self._meets).tocsr()
        own = sparse.diags(1 / (self.spans + flows @ np.ones(flows.shape[1])))
        inward = (own @ flows).tocsr()
        solve = self._solver(sparse.diags(flows.T @ np.ones(len(self))) - flows.T @ inward, True)
        return lambda amounts: own @ amounts + inward @ solve(inward.T @ amounts)

    def _solver(self, matrix: sparse.spmatrix, turning: bool) -> Spread:
        """Finding a good order for the unknowns is half of the work, and one order serves every reach."""
        factors = partial(splu, diag_pivot_thresh=0, relax=1, panel_size=1, options={"SymmetricMode": True})
        matrix, places = sparse.csc_matrix(matrix), self._places.get(turning)
        if places is None:
            first = factors(matrix, "MMD_AT_PLUS_A")
            self._places[turning] = first.perm_c.copy()
            return first.solve
        order = np.argsort(places)
        solve = factors(matrix[order][:, order], "NATURAL").solve
        return lambda amounts: solve(amounts[order])[places]


@numba.njit(cache=True, nogil=True)
def _lend(
    starts: np.ndarray, junctions: np.ndarray, values: np.ndarray, pooled: np.ndarray, borrow: np.float32
) -> None:
    for road in range(len(values)):
        row = values[road]
        for end in range(starts[road], starts[road + 1]):
            pool = pooled[junctions[end]]
            for column in range(len(row)):
                pool[column] += row[column]
    for road in range(len(values)):
        row, own = values[road], np.float32(1) - borrow * np.float32(starts[road + 1] - starts[road])
        for column in range(len(row)):
            row[column] *= own
        for end in range(starts[road], starts[road + 1]):
            pool = pooled[junctions[end]]
            for column in range(len(row)):
                row[column] += borrow * pool[column]


def pair_carriageways(segments: Segments, names: np.ndarray, movement: np.ndarray) -> np.ndarray:
    """A number from 0 for each segment, which the two sides of a dual carriageway share."""
    from scipy.spatial import cKDTree

    rows = np.flatnonzero(segments.straightness > 0.7)
    leader = np.arange(len(segments))
    if len(rows) > 1:
        lengths = segments.lengths[rows]
        direction = unit_rows(segments.chords[rows])
        middles = segments.middles[rows]
        tree = cKDTree(middles, balanced_tree=False)
        near = tree.query(middles, k=5, distance_upper_bound=1.5 * _WIDEST_MEDIAN_M, workers=-1)[1]
        a, rank = np.nonzero((near < len(rows)) & (near != np.arange(len(rows))[:, None]))
        b = near[a, rank]
        parallel = np.abs(_dot(direction[a], direction[b])) > _PARALLEL_COSINE
        a, b = a[parallel], b[parallel]
        offset = middles[b] - middles[a]
        ahead = np.abs(_dot(offset, direction[a]))
        aside = np.sqrt(np.maximum(_dot(offset, offset) - ahead**2, 0))
        shorter, longer = np.minimum(lengths[a], lengths[b]), np.maximum(lengths[a], lengths[b])
        widest = _widest_median(names[rows[a]], names[rows[b]], movement[rows[a]], movement[rows[b]])
        side_by_side = (aside < np.minimum(widest, shorter)) & (ahead < longer / 4) & (shorter > longer / 2)
        twin = np.arange(len(rows))
        # Neighbours come nearest first, and each segment takes the nearest that fits.
        has_twin, nearest = np.unique(a[side_by_side], return_index=True)
        twin[has_twin] = b[side_by_side][nearest]
        mutual = twin[twin] == np.arange(len(rows))
        leader[rows[mutual]] = np.minimum(rows, rows[twin])[mutual]
    return np.unique(leader, return_inverse=True)[1]


def _widest_median(
    name: np.ndarray, other_name: np.ndarray, carries: np.ndarray, other_carries: np.ndarray
) -> np.ndarray:
    named = (name != "") & (other_name != "")
    unlike = (carries != other_carries) | (named & (name != other_name))
    one_road = named | (carries.astype(bool) & (carries != "local"))
    return np.select([unlike, one_road], [0, _WIDEST_MEDIAN_M], _NARROW_MEDIAN_M)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)
