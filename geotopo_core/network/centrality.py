"""Reach and betweenness centrality within a network distance, weighted by amounts at the junctions."""

from collections.abc import Sequence

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ..progress import Progress
from ..utils.parallel import in_threads, thread_count
from .shortest_paths import Graph

# Paths whose lengths differ by less than this are equally short, and share their trips. A drawn grid is never
# exactly regular, and with no tolerance a millimetre would send all its trips down one street.
TIE_M = 0.5
_SOURCES_PER_STEP = 64
# The queue is so many sorted lists, each for an equal range of distance. That is much faster than a heap.
_N_BUCKETS = 2048

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


def measure_centrality(
    graph: Graph, amounts: np.ndarray, radii_m: Sequence[float], progress: Progress, tie_m: float = TIE_M
) -> tuple[np.ndarray, np.ndarray]:
    """Compute reach and edge betweenness for each column of `amounts`, shape (n_junctions, n_amounts).

    Reach, shape (n_radii, n_junctions, n_amounts), is the total amount within each radius of a junction.
    Betweenness, shape (n_radii, n_edges, n_amounts), sums the product of the two amounts over all pairs of
    junctions within the radius whose shortest path uses the edge.
    """
    # Renumbered so that neighbours lie close together in memory.
    links = sparse.csr_matrix((np.ones(len(graph.ends), bool), graph.ends.T), (len(amounts),) * 2)
    order = reverse_cuthill_mckee(links)
    number = np.argsort(order)
    first_arm, edge_of, far_end = Graph(number[graph.ends], graph.lengths).arms
    # The last junctions may have no edges.
    first_arm = np.pad(first_arm, (0, len(order) + 1 - len(first_arm)), mode="edge")
    arms = first_arm.astype(np.uint32), far_end.astype(np.uint32), graph.lengths[edge_of]
    radii, amounts = np.array(radii_m, float), np.ascontiguousarray(amounts[order].T, float)
    reach = np.zeros((len(radii), *amounts.shape))

    def search(sources: np.ndarray, step: Progress) -> np.ndarray:
        trips = np.zeros((len(radii), len(amounts), len(edge_of)))
        for some in step.slices(len(sources), _SOURCES_PER_STEP):
            _brandes(*arms, amounts, radii, tie_m, sources[some], reach, trips)
        return trips

    # Dealt out in turn, so that each thread gets its share of the dense centre.
    shares = [np.arange(first, len(order), thread_count()) for first in range(thread_count())]
    on_arms = np.sum(in_threads(search, shares, progress), axis=0)
    on_edges = on_arms[..., np.argsort(edge_of, kind="stable").reshape(-1, 2)].mean(axis=-1)
    return reach[..., number].transpose(0, 2, 1), on_edges.transpose(0, 2, 1)


@_kernel
def _brandes(
    first_arm: np.ndarray,
    far_end: np.ndarray,
    arm_m: np.ndarray,
    amounts: np.ndarray,
    radii: np.ndarray,
    tie_m: float,
    sources: np.ndarray,
    reach: np.ndarray,
    trips: np.ndarray,
) -> None:
    """Brandes' algorithm, adding to `reach` and to each arm's `trips`. One search serves every radius.

    The search lists the junctions that it settles, and the links: the arms by which shortest paths reach
    them. A link's share is the fraction of the paths to its junction that use it.
    """
    n, n_arms, limit = amounts.shape[1], len(far_end), radii.max()
    unreached = np.nextafter(limit, np.inf)
    metres, n_paths, beyond, settled_m = np.full(n, unreached), np.zeros(n), np.empty(n), np.empty(n)
    settled, links_until = np.empty(n, np.uint32), np.empty(n, np.uint32)
    link_arm, link_to, link_share = np.empty(n_arms, np.uint32), np.empty(n_arms, np.uint32), np.empty(n_arms)
    # The first entries of the queue are the heads of its lists. Entry 0 ends every list.
    size = _N_BUCKETS + n_arms + 3
    following, entry_node = np.zeros(size, np.uint32), np.empty(size, np.uint32)
    entry_m = np.full(size, np.inf)
    per_metre = (_N_BUCKETS - 1) / limit
    for source in sources:
        n_settled, n_links, n_entries = np.uint32(0), np.uint32(0), np.uint32(_N_BUCKETS + 1)
        metres[source], following[1], following[n_entries] = 0, n_entries, 0
        entry_node[n_entries], entry_m[n_entries] = source, 0
        for bucket in range(1, _N_BUCKETS + 1):
            while following[bucket] > 0:
                entry = following[bucket]
                here, so_far, following[bucket] = entry_node[entry], entry_m[entry], following[entry]
                if so_far > metres[here]:
                    continue
                total, first_new = 1.0 * (here == source), np.uint32(n_entries + 1)
                # Branches here are unpredictable, so every arm is written down, and counted only if it holds.
                for arm in range(first_arm[here], first_arm[here + 1]):
                    there, further = far_end[arm], so_far + arm_m[arm]
                    is_link = (metres[there] < so_far) & (metres[there] + arm_m[arm] <= so_far + tie_m)
                    link_arm[n_links], link_to[n_links], link_share[n_links] = arm, here, n_paths[there]
                    total += n_paths[there] * is_link
                    n_links = np.uint32(n_links + is_link)
                    new = np.uint32(n_entries + 1)
                    entry_node[new], entry_m[new] = there, further
                    n_entries = np.uint32(n_entries + (further < metres[there]))
                    metres[there] = min(metres[there], further)
                for i in range(first_new, np.uint32(n_entries + 1)):
                    _insert(following, entry_m, np.uint32(entry_m[i] * per_metre + 1), np.uint32(i))
                n_paths[here], settled[n_settled], links_until[n_settled] = total, here, n_links
                settled_m[n_settled] = so_far
                n_settled = np.uint32(n_settled + 1)
        for i in range(n_links):
            link_share[i] /= n_paths[link_to[i]]

        for r in range(len(radii)):
            n_within = np.searchsorted(settled_m[:n_settled], radii[r], side="right")
            for k in range(len(amounts)):
                amount, through, total = amounts[k], trips[r, k], 0.0
                for node in settled[:n_within]:
                    beyond[node] = amount[node]
                    total += amount[node]
                reach[r, k, source] = total
                for backwards in range(links_until[n_within - 1]):
                    link = np.uint32(links_until[n_within - 1] - 1 - backwards)
                    flow = link_share[link] * beyond[link_to[link]]
                    beyond[far_end[link_arm[link]]] += flow
                    through[link_arm[link]] += flow * amount[source]
        for node in settled[:n_settled]:
            metres[node] = unreached


@_kernel
def _insert(following: np.ndarray, entry_m: np.ndarray, before: np.uint32, entry: np.uint32) -> None:
    """Insert an entry into the sorted linked list whose head is `before`."""
    while entry_m[following[before]] < entry_m[entry]:
        before = following[before]
    following[entry] = following[before]
    following[before] = entry
