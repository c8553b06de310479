"""Split ways at their junctions, and merge them in between."""

from itertools import pairwise

import numpy as np
import shapely

from ..progress import Progress
from ..utils.arrays import count_up


def split_at_junctions(
    ways: np.ndarray, labels: np.ndarray, progress: Progress
) -> tuple[np.ndarray, list[list[int]], list[int]]:
    """Return the segments, each one's ways in order, and the way that it follows longest.

    Ways are in degrees, and meet only where they share a vertex, so a bridge cuts nothing. Where just two
    ends meet, ways with equal labels are merged.
    """
    xy, way = shapely.get_coordinates(ways, return_index=True)
    node = np.unique(np.round(xy * 1e7).astype(np.int64) @ np.array([1 << 31, 1]), return_inverse=True)[1]
    progress.check()
    is_new = (np.diff(node, prepend=-1) != 0) | (np.diff(way, prepend=-1) != 0)
    xy, way, node = xy[is_new], way[is_new], node[is_new]
    has_next, has_previous = np.diff(way, append=-1) == 0, np.diff(way, prepend=-1) == 0
    degree = np.bincount(node, has_next.astype(int) + has_previous)[node]
    # A piece is the part of a way from its `first` vertex to its `last`, with no junction between.
    first = np.flatnonzero(has_next & (~has_previous | (degree > 2)))
    last = np.flatnonzero(has_previous & (~has_next | (degree > 2)))

    # End 2p is the start of piece p, and 2p + 1 its finish.
    vertex = np.column_stack([first, last]).ravel()
    mergeable = np.flatnonzero(degree[vertex] == 2)
    a, b = mergeable[np.argsort(node[vertex[mergeable]], kind="stable")].reshape(-1, 2).T
    alike = labels[way[vertex[a]]] == labels[way[vertex[b]]]
    partner = np.full(len(vertex), -1)
    partner[a[alike]], partner[b[alike]] = b[alike], a[alike]
    entries, starts = _chains(partner.tolist())
    progress.check()

    # Each piece but a chain's first leaves out the vertex that it shares with the one before.
    follows = np.ones(len(entries), int)
    follows[starts[:-1]] = 0
    step = 1 - 2 * (entries & 1)
    counts = (last - first + 1)[entries >> 1] - follows
    piece, within = count_up(counts)
    path = vertex[entries][piece] + step[piece] * (within + follows[piece])
    chain = np.cumsum(1 - follows) - 1
    segments = shapely.linestrings(xy[path], indices=chain[piece])
    along = way[vertex[entries]]
    distance = np.cumsum(np.linalg.norm(np.diff(xy, axis=0, prepend=xy[:1]), axis=1))
    longest_first = np.lexsort(((distance[first] - distance[last])[entries >> 1], chain))
    listed = along.tolist()
    return segments, [listed[a:b] for a, b in pairwise(starts)], along[longest_first[starts[:-1]]].tolist()


def _chains(partner: list[int]) -> tuple[np.ndarray, list[int]]:
    """Chain pieces whose ends are partners. Return each piece's entry end, and where each chain starts."""
    entries: list[int] = []
    starts, seen = [0], [False] * (len(partner) // 2)
    # What is left after the chains with a free end are rings.
    for end in [*(end for end, other in enumerate(partner) if other < 0), *range(0, len(partner), 2)]:
        while end >= 0 and not seen[end >> 1]:
            seen[end >> 1] = True
            entries.append(end)
            end = partner[end ^ 1]
        if len(entries) > starts[-1]:
            starts.append(len(entries))
    return np.array(entries, int), starts
