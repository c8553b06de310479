"""Reach and betweenness centrality within a network distance, weighted by amounts at the junctions."""

import heapq
from collections.abc import Sequence

import numba
import numpy as np

from ..progress import Progress
from ..utils.parallel import in_threads, thread_count
from .shortest_paths import Graph

# Paths whose lengths differ by less than this are equally short, and share their trips. A drawn grid is never
# exactly regular, and with no tolerance a millimetre would send all its trips down one street.
TIE_M = 0.5
_SOURCES_PER_STEP = 128


def measure_centrality(
    graph: Graph, amounts: np.ndarray, radii_m: Sequence[float], progress: Progress, tie_m: float = TIE_M
) -> tuple[np.ndarray, np.ndarray]:
    """Compute reach and edge betweenness for each column of `amounts`, shape (n_junctions, n_amounts).

    Reach, shape (n_radii, n_junctions, n_amounts), is the total amount within each radius of a junction.
    Betweenness, shape (n_radii, n_edges, n_amounts), sums the product of the two amounts over all pairs of
    junctions within the radius whose shortest path uses the edge.
    """
    radii, amounts = np.array(radii_m, float), np.ascontiguousarray(amounts, float)
    reach = np.zeros((len(radii), *amounts.shape))

    def search(sources: np.ndarray, step: Progress) -> np.ndarray:
        trips = np.zeros((len(radii), len(graph.lengths), amounts.shape[1]))
        metres = np.full(len(amounts), np.inf)
        for some in step.slices(len(sources), _SOURCES_PER_STEP):
            _brandes(*graph.arms, graph.lengths, amounts, radii, tie_m, sources[some], metres, reach, trips)
        return trips

    # Dealt out in turn, so that each thread gets its share of the dense centre.
    shares = [np.arange(first, len(amounts), thread_count()) for first in range(thread_count())]
    return reach, np.sum(in_threads(search, shares, progress), axis=0) / 2


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _brandes(
    first_arm: np.ndarray,
    edge_of: np.ndarray,
    far_end: np.ndarray,
    lengths: np.ndarray,
    amounts: np.ndarray,
    radii: np.ndarray,
    tie_m: float,
    sources: np.ndarray,
    metres: np.ndarray,
    reach: np.ndarray,
    trips: np.ndarray,
) -> None:
    """Brandes' algorithm, adding to `reach` and `trips`. One search from a source serves every radius.

    The junction `settled[i]` is reached by the arms `inward[first_inward[i] : first_inward[i + 1]]`.
    """
    n, n_amounts = amounts.shape
    settled, first_inward, inward = np.empty(n, np.int64), np.zeros(n + 1, np.int64), np.empty_like(edge_of)
    n_paths, beyond, limit = np.empty(n), np.empty((n, n_amounts)), radii.max()
    for source in sources:
        queue, metres[source], n_settled, n_inward = [(0.0, source)], 0.0, 0, 0
        while queue:
            so_far, here = heapq.heappop(queue)
            if so_far > metres[here]:
                continue
            n_paths[here] = here == source
            for arm in range(first_arm[here], first_arm[here + 1]):
                there, length = far_end[arm], lengths[edge_of[arm]]
                if metres[there] < so_far and metres[there] + length <= so_far + tie_m:
                    n_paths[here] += n_paths[there]
                    inward[n_inward] = arm
                    n_inward += 1
                elif so_far + length < metres[there] and so_far + length <= limit:
                    metres[there] = so_far + length
                    heapq.heappush(queue, (so_far + length, there))
            settled[n_settled] = here
            n_settled += 1
            first_inward[n_settled] = n_inward

        for r in range(len(radii)):
            n_within = 0
            while n_within < n_settled and metres[settled[n_within]] <= radii[r]:
                for k in range(n_amounts):
                    beyond[settled[n_within], k] = amounts[settled[n_within], k]
                    reach[r, source, k] += amounts[settled[n_within], k]
                n_within += 1
            for i in range(n_within - 1, 0, -1):
                here = settled[i]
                for j in range(first_inward[i], first_inward[i + 1]):
                    there, edge = far_end[inward[j]], edge_of[inward[j]]
                    share = n_paths[there] / n_paths[here]
                    for k in range(n_amounts):
                        beyond[there, k] += share * beyond[here, k]
                        trips[r, edge, k] += share * beyond[here, k] * amounts[source, k]
        for i in range(n_settled):
            metres[settled[i]] = np.inf
