"""An undirected graph of numbered junctions, and Dijkstra's algorithm on it."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np

from ..utils.arrays import component_labels


class PathTree(NamedTuple):
    """For each junction, the cheapest path from a root: its last junction and edge, length and summed value.

    A junction that was not reached has an infinite length. It and the root have the predecessor -1.
    """

    predecessor: np.ndarray
    edge: np.ndarray
    metres: np.ndarray
    value: np.ndarray

    def path_to_root(self, junction: int) -> list[int]:
        """Return the junctions from this one to the root, without the root."""
        path = []
        while self.predecessor[junction] >= 0:
            path.append(junction)
            junction = self.predecessor[junction]
        return path


@dataclass(frozen=True, eq=False)
class Graph:
    """Edge i joins the junctions `ends[i]`, and is `lengths[i]` metres long."""

    ends: np.ndarray
    lengths: np.ndarray

    @cached_property
    def n_junctions(self) -> int:
        return int(self.ends.max(initial=-1)) + 1

    @cached_property
    def arms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The adjacency lists: where each junction's arms begin, and each arm's edge and far junction."""
        ends = self.ends.ravel().astype(np.int64)
        order = np.argsort(ends, kind="stable")
        return np.append(0, np.cumsum(np.bincount(ends))), order // 2, ends[order ^ 1]

    @cached_property
    def components(self) -> np.ndarray:
        """The connected component of each edge."""
        return component_labels(self.ends[:, 0], self.ends[:, 1], self.n_junctions)[self.ends[:, 0]]

    def path_tree(
        self,
        roots: np.ndarray | int,
        start_m: np.ndarray | float = 0.0,
        *,
        costs: np.ndarray | None = None,
        values: np.ndarray | None = None,
        limit_m: np.ndarray | float = np.inf,
    ) -> PathTree:
        """Find the cheapest paths from any of `roots`, and sum the edges' `values` along them.

        A path has `start_m` metres at its root, and never arrives at a junction with more than its `limit_m`.
        Costs are the lengths by default.
        """
        costs, values = (self.lengths if given is None else given for given in (costs, values))
        n = self.n_junctions
        tree = PathTree(np.full(n, -1), np.full(n, -1), np.full(n, np.inf), np.zeros(n))
        np.minimum.at(tree.metres, roots, start_m)
        _dijkstra(*self.arms, costs, self.lengths, values, limit_m + np.zeros(n), tree.metres.copy(), *tree)
        return tree


@numba.njit(cache=True, nogil=True)
def _dijkstra(
    first_arm: np.ndarray,
    edge_of: np.ndarray,
    far_end: np.ndarray,
    costs: np.ndarray,
    lengths: np.ndarray,
    values: np.ndarray,
    limits: np.ndarray,
    cost: np.ndarray,
    predecessor: np.ndarray,
    edge: np.ndarray,
    metres: np.ndarray,
    value: np.ndarray,
) -> None:
    """scipy's cannot sum anything but the cost, nor take two edges between one pair of junctions."""
    queue = [(cost[root], root) for root in range(len(cost)) if cost[root] < np.inf]
    heapq.heapify(queue)
    while queue:
        so_far, here = heapq.heappop(queue)
        if so_far > cost[here]:
            continue
        for arm in range(first_arm[here], first_arm[here + 1]):
            by, there = edge_of[arm], far_end[arm]
            if so_far + costs[by] < cost[there] and metres[here] + lengths[by] <= limits[there]:
                cost[there], predecessor[there], edge[there] = so_far + costs[by], here, by
                metres[there], value[there] = metres[here] + lengths[by], value[here] + values[by]
                heapq.heappush(queue, (cost[there], there))
