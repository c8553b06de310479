"""Roads, in which parallel segments count as one, and the smoothing of values along and between roads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from ..utils.arrays import row_dots, row_sums, unit_rows
from .segments import Segments

Solver = Callable[[np.ndarray], np.ndarray]

# Densities divide by at least this length, so that a stub with one shop is not the busiest street in town.
_MIN_SPAN_M = 20.0
# The direction in which a street leaves a junction is taken this far along it, past any flare.
_HEADING_M = 25.0
# A street that turns by less than this at a junction carries straight on.
_STRAIGHT_ON_COSINE = np.cos(np.radians(35))
# Only this many arms of a junction are compared with each other.
_MAX_ARMS = 12
# The solver copies its right-hand side several times, so it gets this many columns at a time.
_COLUMNS_PER_SOLVE = 8

_this_thread = threading.local()


@contextmanager
def reusing_spreads() -> Iterator[None]:
    """Cache the factorisations of `Roads.density` within this block, at 200 bytes a road for each bandwidth.

    The cache belongs to the thread, since scipy leaks a factorisation that another thread releases.
    """
    if hasattr(_this_thread, "solvers"):
        yield
        return
    _this_thread.solvers = {}
    try:
        yield
    finally:
        del _this_thread.solvers


@dataclass(frozen=True, eq=False)
class Roads:
    """Groups of parallel segments. Arrays of values have one row for each road.

    `of_segment` is each segment's road, from 0. `counted_m` is the length that each segment counts for, which
    is half of its own on a dual carriageway.
    """

    segments: Segments
    of_segment: np.ndarray
    counted_m: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.bincount(self.of_segment, self.counted_m)

    @cached_property
    def sides(self) -> np.ndarray:
        """The number of carriageways of each road."""
        return np.round(1 / self.mean(self.counted_m / self.segments.lengths)).astype(int)

    def mean(self, per_segment: np.ndarray) -> np.ndarray:
        """Average the segments' values over each road, by counted length."""
        road = self.of_segment
        weights = sparse.csr_matrix((self.counted_m / self.lengths[road], (road, np.arange(len(road)))))
        return weights @ per_segment

    @cached_property
    def middles(self) -> np.ndarray:
        return self.mean(self.segments.middles)

    @cached_property
    def spans(self) -> np.ndarray:
        """The lengths by which densities are divided."""
        return np.maximum(self.lengths, _MIN_SPAN_M)

    @cached_property
    def junctions(self) -> sparse.csr_matrix:
        """Shape (n_roads, n_junctions): how many segment ends a road has at each junction."""
        ends = self.segments.ends.ravel()
        return sparse.csr_matrix((np.ones(len(ends), np.float32), (np.repeat(self.of_segment, 2), ends)))

    @cached_property
    def straight_on(self) -> sparse.csr_matrix:
        """Shape (n_roads, n_roads): 1 where one road continues as the other through a junction."""
        segments = self.segments
        offset_m = np.minimum(segments.lengths, _HEADING_M)
        inner = np.vstack([segments.along(offset_m), segments.along(segments.lengths - offset_m)])
        heading = unit_rows(inner - segments.end_points)
        node = segments.ends.T.ravel()
        road = np.tile(self.of_segment, 2)
        order = np.argsort(node, kind="stable")
        pairs = []
        for gap in range(1, _MAX_ARMS):
            meet = np.flatnonzero(node[order[gap:]] == node[order[:-gap]])
            pairs.append([order[meet], order[meet + gap]])
        a, b = np.concatenate(pairs, axis=1)
        straight = (row_dots(heading[a], heading[b]) < -_STRAIGHT_ON_COSINE) & (road[a] != road[b])
        links = sparse.csr_matrix(
            (np.ones(straight.sum(), np.float32), (road[a[straight]], road[b[straight]])), (len(self),) * 2
        )
        return (links + links.T).sign()

    @cached_property
    def run_lengths(self) -> np.ndarray:
        """The length of each road's stroke: all the roads that it reaches by going straight on."""
        stroke = connected_components(self.straight_on, directed=False)[1]
        return np.bincount(stroke, self.lengths)[stroke]

    @cached_property
    def dead_ends(self) -> np.ndarray:
        """A mask of the roads that have an end where nothing else meets them."""
        return self.junctions @ (self.junctions.T @ np.ones(len(self)) == 1) > 0

    @cached_property
    def branches(self) -> np.ndarray:
        """The number of side roads at each road's junctions, beyond one that continues it at each."""
        return self._incidence @ np.maximum(self._incidence.T @ np.ones(len(self)) - 2, 0)

    def with_neighbours(self, values: np.ndarray, weight: float) -> np.ndarray:
        """Return each road's values plus `weight` times those of the roads that it meets."""
        incidence, weight = self._incidence, np.float32(weight)  # type: ignore[assignment]
        sums = incidence @ (weight * (incidence.T @ values))
        sums += (values.T * (1 - weight * row_sums(incidence))).T
        return sums

    def density(self, amounts: np.ndarray, bandwidth_m: float, *, turning: bool) -> np.ndarray:
        """Estimate amounts per metre, with an exponential kernel of `bandwidth_m` along the network.

        The kernel goes straight on only, or with `turning` into side streets too. It is computed as the
        steady state of diffusion with decay, so it does not depend on how finely the streets are cut.
        """
        solvers, key = getattr(_this_thread, "solvers", {}), (self, bandwidth_m, turning)
        if key not in solvers:
            solvers[key] = (self._turning_solver if turning else self._straight_solver)(bandwidth_m)
        table, densities = amounts.reshape(len(self), -1), np.empty(amounts.shape)
        for first in range(0, table.shape[1], _COLUMNS_PER_SOLVE):
            some = np.s_[:, first : first + _COLUMNS_PER_SOLVE]
            np.maximum(solvers[key](table[some].astype(float)), 0, out=densities.reshape(table.shape)[some])
        return densities

    def average(self, values: np.ndarray, bandwidth_m: float, *, turning: bool) -> np.ndarray:
        """Average `values` by length, under the same kernel as `density`."""
        return self.density((values.T * self.spans).T, bandwidth_m, turning=turning)

    @cached_property
    def _incidence(self) -> sparse.csr_matrix:
        return self.junctions.sign()

    def _straight_solver(self, bandwidth_m: float) -> Solver:
        links = self.straight_on.tocoo()
        conductance = 2 * bandwidth_m**2 / (self.spans[links.row] + self.spans[links.col])
        flows = sparse.csr_matrix((conductance, (links.row, links.col)), links.shape)
        return _factorise(sparse.diags(self.spans + row_sums(flows)) - flows)

    def _turning_solver(self, bandwidth_m: float) -> Solver:
        """Solve for the junctions (a Schur complement), which avoids listing the pairs of roads at each."""
        flows = (sparse.diags(2 * bandwidth_m**2 / self.spans) @ self._incidence).tocsr()
        own = sparse.diags(1 / (self.spans + row_sums(flows)))
        inward = (own @ flows).tocsr()
        solve = _factorise(sparse.diags(row_sums(flows.T)) - flows.T @ inward)
        return lambda amounts: own @ amounts + inward @ solve(inward.T @ amounts)


def _factorise(matrix: sparse.spmatrix) -> Solver:
    """Factorise a symmetric, diagonally dominant matrix, which needs no pivoting."""
    settings = {"diag_pivot_thresh": 0, "relax": 1, "panel_size": 1, "options": {"SymmetricMode": True}}
    return splu(sparse.csc_matrix(matrix), "MMD_AT_PLUS_A", **settings).solve
