"""The network with each dual carriageway as one road, and densities along it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from .street_graph import StreetGraph

# A stub of a few metres with one shop on it is not the busiest street in town.
_SHORTEST_M = 20.0


@dataclass(frozen=True, eq=False)
class Roads:
    graph: StreetGraph

    def __len__(self) -> int:
        return self.members.shape[0]

    @cached_property
    def members(self) -> sparse.csr_matrix:
        """Roads x streets."""
        road = self.graph.road
        return sparse.csr_matrix((np.ones(len(road), np.float32), (road, np.arange(len(road)))))

    @cached_property
    def sides(self) -> np.ndarray:
        return np.bincount(self.graph.road)

    def mean(self, per_street: np.ndarray) -> np.ndarray:
        return self.members @ per_street / self.sides

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.mean(self.graph.lengths)

    @cached_property
    def junctions(self) -> sparse.csr_matrix:
        return self.members @ self.graph.junctions

    @cached_property
    def straight_on(self) -> sparse.csr_matrix:
        links = self.members @ self.graph.straight_on @ self.members.T
        return (links - sparse.diags(links.diagonal())).sign().astype(np.float32).tocsr()

    @cached_property
    def run_lengths(self) -> np.ndarray:
        """How far each road carries straight on, in both directions together."""
        run = connected_components(self.straight_on, directed=False)[1]
        return np.bincount(run, self.lengths)[run]

    @cached_property
    def dead_ends(self) -> np.ndarray:
        return self.junctions @ (self.junctions.T @ np.ones(len(self)) == 1) > 0

    def connected_to(self, marked: np.ndarray) -> np.ndarray:
        """Which roads can be reached from the marked ones."""
        graph = sparse.bmat([[None, self.junctions], [self.junctions.T, None]])
        part = connected_components(graph, directed=False)[1][: len(self)]
        return np.bincount(part, marked)[part] > 0

    def with_neighbours(self, values: np.ndarray, borrow: float) -> np.ndarray:
        """Each road's row of `values`, plus `borrow` times those of the roads that it meets."""
        own = 1 - np.float32(borrow) * np.diff(self._meets.indptr).astype(np.float32)
        return (own * values.T).T + np.float32(borrow) * (self._meets @ (self._meets.T @ values))

    def density(self, amounts: np.ndarray, reach_m: float, *, turning: bool) -> np.ndarray:
        """Amounts per metre, each spread so that it fades by e over `reach_m` of network distance.

        They spread straight on alone, or with `turning` into side streets too. This is the steady
        state of diffusion with decay, so it does not depend on how finely the streets are cut.
        """
        links = self._turning_links if turning else self._straight_links
        diagonal = self._spans + reach_m**2 * (links @ np.ones(len(self)))
        spread = LinearOperator(links.shape, lambda x: diagonal * x - reach_m**2 * (links @ x), dtype=float)
        density = cg(spread, amounts.astype(float), atol=0, maxiter=500, M=sparse.diags(1 / diagonal))[0]
        return np.maximum(density, 0)

    def average(self, values: np.ndarray, reach_m: float, *, turning: bool) -> np.ndarray:
        """The mean of `values` over the same reach, by length."""
        return self.density(values * self._spans, reach_m, turning=turning)

    @cached_property
    def _meets(self) -> sparse.csr_matrix:
        return self.junctions.sign()

    @cached_property
    def _spans(self) -> np.ndarray:
        return np.maximum(self.lengths, _SHORTEST_M)

    @cached_property
    def _straight_links(self) -> sparse.csr_matrix:
        links = self.straight_on.tocoo()
        conductance = 2 / (self._spans[links.row] + self._spans[links.col])
        return sparse.csr_matrix((conductance, (links.row, links.col)), links.shape)

    @cached_property
    def _turning_links(self) -> LinearOperator:
        """Through the junctions, without listing every pair of roads that meet at one."""
        inward = (sparse.diags(2 / self._spans) @ self._meets).tocsr()
        outward = (sparse.diags(1 / np.maximum(inward.T @ np.ones(len(self)), 1e-12)) @ inward.T).tocsr()
        return LinearOperator((len(self), len(self)), lambda x: inward @ (outward @ x), dtype=float)
