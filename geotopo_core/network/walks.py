"""Walks between two junctions that gather the most of something within a limit on their length.

That is the orienteering problem, for which no exact method is fast. Candidates are the cheapest walks by way
of each edge, under costs that favour the gain more and more. Parts of the best are then laid anew.
"""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np

from ..progress import QUIET, Progress

# An edge with the full gain costs e to the minus this, per metre.
_PULLS = (0.0, 0.3, 0.7, 1.5, 4.0)
# A metre of detour must bring at least this much gain.
_PRICE = 0.1
_CANDIDATES = 40
# The walk is laid anew in so many parts, each overlapping the next by half.
_PARTS = (2, 3, 5, 8)
_TINY = 1e-6


class _Tree(NamedTuple):
    """For each junction, the cheapest walk from a root: its last junction and edge, its metres and worth."""

    before: np.ndarray
    edge: np.ndarray
    metres: np.ndarray
    worth: np.ndarray

    def back_from(self, junction: int) -> list[int]:
        """The junctions on the way to the root, without it."""
        passed = []
        while self.before[junction] >= 0:
            passed.append(junction)
            junction = self.before[junction]
        return passed


@dataclass(frozen=True, eq=False)
class Network:
    """Edges between the numbered junctions in `ends`. `gains` is per metre, from -1 to 1."""

    ends: np.ndarray
    lengths: np.ndarray
    gains: np.ndarray

    @cached_property
    def size(self) -> int:
        return int(self.ends.max()) + 1

    @cached_property
    def worths(self) -> np.ndarray:
        return self.lengths * (self.gains - _PRICE)

    def junctions(self, edges: np.ndarray, start: int) -> np.ndarray:
        """Those that a walk passes, with both its ends."""
        passed = [start]
        for both in self.ends[edges].sum(axis=1).tolist():
            passed.append(both - passed[-1])
        return np.array(passed)

    def part(self, edges: np.ndarray, start: int, end: int) -> tuple["Network", int, int]:
        """Some edges alone, with the new numbers of two of their junctions."""
        used = np.zeros(self.size, bool)
        used[self.ends[edges]] = True
        number = np.cumsum(used) - 1
        return (
            Network(number[self.ends[edges]], self.lengths[edges], self.gains[edges]),
            number[start],
            number[end],
        )

    def tree(self, root: int, pull: float = 0, room: np.ndarray | float = np.inf) -> _Tree:
        """No walk reaches a junction with more metres than its `room`."""
        costs = self.lengths * np.exp(-pull * self.gains) if pull else self.lengths
        return _Tree(*_grow(*self._arms, costs, self.lengths, self.worths, root, room + np.zeros(self.size)))

    def within(self, start: int, end: int, budget: float, closed: np.ndarray) -> np.ndarray:
        """The edges that a walk of `budget` metres can use, if it passes no `closed` junction."""
        room = np.full(self.size, budget + _TINY)
        room[closed] = -1
        outward = self.tree(start, room=room).metres
        homeward, (a, b) = self.tree(end, room=room - outward).metres, self.ends.T
        around = np.minimum(outward[a] + homeward[b], outward[b] + homeward[a])
        return np.flatnonzero(around + self.lengths <= budget + _TINY)

    @cached_property
    def _arms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each junction's arms begin, and each arm's edge and far junction."""
        order = np.argsort(self.ends.ravel(), kind="stable")
        first = np.append(0, np.cumsum(np.bincount(self.ends.ravel())))
        return first, order // 2, self.ends.ravel()[order ^ 1]


def find_walks(
    network: Network, start: int, end: int, max_detour: float, progress: Progress = QUIET
) -> tuple[np.ndarray, np.ndarray]:
    """The edges, in order, of the shortest walk and of the best. Neither passes a junction twice."""
    tree = network.tree(end)
    shortest, budget = tree.edge[tree.back_from(start)], (1 + max_detour) * tree.metres[start]
    near = network.within(start, end, budget, shortest[:0])
    network, start, end = network.part(near, start, end)
    best = _by_way_of_an_edge(network, start, end, budget, np.searchsorted(near, shortest), _PULLS)
    parts = [(half / count / 2, (half + 2) / count / 2) for count in _PARTS for half in range(2 * count - 1)]
    for low, high in progress.each(parts):
        best = _relaid(network, best, start, budget, round(low * len(best)), round(high * len(best)))
    return shortest, near[best]


def _relaid(
    network: Network, walk: np.ndarray, start: int, budget: float, first: int, last: int
) -> np.ndarray:
    """The walk with a better part in place of `walk[first:last]`, which keeps clear of the rest."""
    if first == last:
        return walk
    passed, old = network.junctions(walk, start), walk[first:last]
    spare = max(budget - network.lengths[walk].sum(), 0) + network.lengths[old].sum()
    near = network.within(passed[first], passed[last], spare, np.delete(passed, slice(first, last + 1)))
    part, start, end = network.part(near, passed[first], passed[last])
    new = _by_way_of_an_edge(part, start, end, spare, np.searchsorted(near, old), _PULLS[1::2])
    return np.concatenate([walk[:first], near[new], walk[last:]])


def _by_way_of_an_edge(
    network: Network, start: int, end: int, budget: float, best: np.ndarray, pulls: tuple[float, ...]
) -> np.ndarray:
    """A walk that is worth more than `best`, or else that one."""
    a, b, edge = network.ends.ravel(), network.ends[:, ::-1].ravel(), np.arange(network.ends.size) // 2
    for pull in pulls:
        outward, homeward = network.tree(start, pull), network.tree(end, pull)
        fits = outward.metres[a] + network.lengths[edge] + homeward.metres[b] <= budget + _TINY
        worth = outward.worth[a] + network.worths[edge] + homeward.worth[b]
        better = np.flatnonzero(fits & (worth > network.worths[best].sum() + _TINY))
        behind, ahead = outward.before[a[better]], homeward.before[b[better]]
        better = better[(behind != b[better]) & (ahead != a[better]) & ((behind != ahead) | (behind < 0))]
        # Every edge of one walk puts that walk forward.
        for via in better[np.unique(-np.round(worth[better], 6), return_index=True)[1][:_CANDIDATES]]:
            there, on = outward.back_from(a[via]), homeward.back_from(b[via])
            if {start, *there}.isdisjoint([*on, end]):
                best = np.concatenate([outward.edge[there[::-1]], edge[[via]], homeward.edge[on]])
                break
    return best


@numba.njit(cache=True, nogil=True)
def _grow(
    first_arm: np.ndarray,
    edge_of: np.ndarray,
    far_end: np.ndarray,
    costs: np.ndarray,
    lengths: np.ndarray,
    worths: np.ndarray,
    root: int,
    room: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Dijkstra's search. scipy's cannot sum anything but the cost, nor take two edges between one pair."""
    before, edge = np.full(len(room), -1), np.full(len(room), -1)
    cost, metres, worth = np.full(len(room), np.inf), np.full(len(room), np.inf), np.zeros(len(room))
    cost[root] = metres[root] = 0.0
    queue = [(0.0, np.int64(root))]
    while queue:
        so_far, here = heapq.heappop(queue)
        if so_far > cost[here]:
            continue
        for arm in range(first_arm[here], first_arm[here + 1]):
            by, there = edge_of[arm], np.int64(far_end[arm])
            if so_far + costs[by] < cost[there] and metres[here] + lengths[by] <= room[there]:
                cost[there], before[there], edge[there] = so_far + costs[by], here, by
                metres[there], worth[there] = metres[here] + lengths[by], worth[here] + worths[by]
                heapq.heappush(queue, (cost[there], there))
    return before, edge, metres, worth
