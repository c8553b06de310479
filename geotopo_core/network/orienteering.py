"""Find the walk between two junctions that collects the most reward within a limit on its length.

This is the orienteering problem, for which no exact method is fast. The candidates are via-edge paths: the
cheapest walk through each edge, under costs that favour the reward more and more. The best candidate is then
improved section by section.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..progress import QUIET, Progress
from .shortest_paths import Graph

# A metre of an edge costs exp(-bias * reward). Each of these biases is tried.
_BIASES = (0.0, 0.3, 0.7, 1.5, 4.0)
# Each metre of detour must add at least this much reward.
_DETOUR_PENALTY = 0.1
_MAX_CANDIDATES = 40
# The walk is improved in so many sections, each overlapping the next by half.
_SECTION_COUNTS = (2, 3, 5, 8)
_EPSILON = 1e-6


@dataclass(frozen=True, eq=False)
class RewardGraph(Graph):
    """A graph whose edges have `rewards` per metre, from -1 to 1."""

    rewards: np.ndarray

    @cached_property
    def scores(self) -> np.ndarray:
        """What each edge adds to the score of a walk."""
        return self.lengths * (self.rewards - _DETOUR_PENALTY)

    def junctions_along(self, edges: np.ndarray, start: int) -> np.ndarray:
        """Return the junctions that a walk passes, with both its ends."""
        junctions = [start]
        for both_ends in self.ends[edges].sum(axis=1).tolist():
            junctions.append(both_ends - junctions[-1])
        return np.array(junctions)

    def within(
        self, start: int, end: int, budget_m: float, closed: np.ndarray
    ) -> tuple[np.ndarray, "RewardGraph", int, int]:
        """Find the edges that a walk of `budget_m` can use without passing a `closed` junction.

        Return them, their subgraph, and the numbers that `start` and `end` have in it.
        """
        limit_m = np.full(self.n_junctions, budget_m + _EPSILON)
        limit_m[closed] = -1
        from_start = self.path_tree(start, limit_m=limit_m).metres
        to_end, (a, b) = self.path_tree(end, limit_m=limit_m - from_start).metres, self.ends.T
        through = np.minimum(from_start[a] + to_end[b], from_start[b] + to_end[a]) + self.lengths
        edges = np.flatnonzero(through <= budget_m + _EPSILON)
        number = np.cumsum(np.bincount(self.ends[edges].ravel()) > 0) - 1
        subgraph = RewardGraph(number[self.ends[edges]], self.lengths[edges], self.rewards[edges])
        return edges, subgraph, number[start], number[end]


def find_walks(
    graph: RewardGraph, start: int, end: int, max_detour: float, progress: Progress = QUIET
) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges, in order, of the shortest walk and of the best. Neither passes a junction twice."""
    tree = graph.path_tree(end)
    shortest, budget_m = tree.edge[tree.path_to_root(start)], (1 + max_detour) * tree.metres[start]
    near, graph, start, end = graph.within(start, end, budget_m, closed=shortest[:0])
    best = _best_via_edge(graph, start, end, budget_m, np.searchsorted(near, shortest), _BIASES)
    sections = [(i / n / 2, (i + 2) / n / 2) for n in _SECTION_COUNTS for i in range(2 * n - 1)]
    for low, high in progress.each(sections):
        best = _improve_section(graph, best, start, budget_m, round(low * len(best)), round(high * len(best)))
    return shortest, near[best]


def _improve_section(
    graph: RewardGraph, walk: np.ndarray, start: int, budget_m: float, first: int, last: int
) -> np.ndarray:
    """Replace `walk[first:last]` with a better section that does not touch the rest of the walk."""
    if first == last:
        return walk
    junctions, old = graph.junctions_along(walk, start), walk[first:last]
    section_m = max(budget_m - graph.lengths[walk].sum(), 0) + graph.lengths[old].sum()
    closed = np.delete(junctions, slice(first, last + 1))
    near, subgraph, start, end = graph.within(junctions[first], junctions[last], section_m, closed)
    new = _best_via_edge(subgraph, start, end, section_m, np.searchsorted(near, old), _BIASES[1::2])
    return np.concatenate([walk[:first], near[new], walk[last:]])


def _best_via_edge(
    graph: RewardGraph, start: int, end: int, budget_m: float, best: np.ndarray, biases: tuple[float, ...]
) -> np.ndarray:
    """Return a via-edge path that scores higher than `best`, or else `best`."""
    a, b, edge = graph.ends.ravel(), graph.ends[:, ::-1].ravel(), np.arange(graph.ends.size) // 2
    for bias in biases:
        costs = graph.lengths * np.exp(-bias * graph.rewards)
        out, back = (graph.path_tree(root, costs=costs, values=graph.scores) for root in (start, end))
        fits = out.metres[a] + graph.lengths[edge] + back.metres[b] <= budget_m + _EPSILON
        score = out.value[a] + graph.scores[edge] + back.value[b]
        better = np.flatnonzero(fits & (score > graph.scores[best].sum() + _EPSILON))
        # Drop the paths that turn back next to their via edge.
        behind, ahead = out.predecessor[a[better]], back.predecessor[b[better]]
        better = better[(behind != b[better]) & (ahead != a[better]) & ((behind != ahead) | (behind < 0))]
        # Many edges give the same path, so one edge of each score is tried.
        for via in better[np.unique(-np.round(score[better], 6), return_index=True)[1][:_MAX_CANDIDATES]]:
            before, after = out.path_to_root(a[via]), back.path_to_root(b[via])
            if {start, *before}.isdisjoint([*after, end]):
                best = np.concatenate([out.edge[before[::-1]], edge[[via]], back.edge[after]])
                break
    return best
