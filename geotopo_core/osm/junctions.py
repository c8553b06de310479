"""From ways as they were drawn to segments that run from junction to junction."""

from itertools import pairwise

import numpy as np
import shapely

from ..progress import Progress


def split_at_junctions(
    ways: np.ndarray, names: np.ndarray, progress: Progress
) -> tuple[np.ndarray, list[list[int]], list[int]]:
    """Segments, and for each the ways that it runs along, in order, and the one that it follows longest.

    Ways are in degrees, and meet only where they share a vertex, so a bridge cuts nothing. Where just two
    ends meet, ways of one name are joined.
    """
    xy, way = shapely.get_coordinates(ways, return_index=True)
    node = np.unique(np.round(xy * 1e7).astype(np.int64) @ np.array([1 << 31, 1]), return_inverse=True)[1]
    progress(0.3)
    moved = (np.diff(node, prepend=-1) != 0) | (np.diff(way, prepend=-1) != 0)
    xy, way, node = xy[moved], way[moved], node[moved]
    leaves, arrives = np.diff(way, append=-1) == 0, np.diff(way, prepend=-1) == 0
    arms = np.bincount(node, leaves.astype(int) + arrives)[node]
    first = np.flatnonzero(leaves & (~arrives | (arms > 2)))
    last = np.flatnonzero(arrives & (~leaves | (arms > 2)))

    # End 2p is the start of piece p, and 2p + 1 its finish.
    vertex = np.column_stack([first, last]).ravel()
    loose = np.flatnonzero(arms[vertex] == 2)
    a, b = loose[np.argsort(node[vertex[loose]], kind="stable")].reshape(-1, 2).T
    alike = names[way[vertex[a]]] == names[way[vertex[b]]]
    partner = np.full(len(vertex), -1)
    partner[a[alike]], partner[b[alike]] = b[alike], a[alike]
    entries, starts = _chains(partner.tolist())
    progress(0.6)

    # Each piece but a chain's first leaves out the vertex that it shares with the one before.
    follows = np.ones(len(entries), int)
    follows[starts[:-1]] = 0
    step = 1 - 2 * (entries & 1)
    counts = (last - first + 1)[entries >> 1] - follows
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - follows, counts)
    path = np.repeat(vertex[entries], counts) + np.repeat(step, counts) * within
    chain = np.cumsum(1 - follows) - 1
    segments = shapely.linestrings(xy[path], indices=np.repeat(chain, counts))
    along = way[vertex[entries]]
    run = np.cumsum(np.linalg.norm(np.diff(xy, axis=0, prepend=xy[:1]), axis=1))
    longest_first = np.lexsort(((run[first] - run[last])[entries >> 1], chain))
    listed = along.tolist()
    return segments, [listed[a:b] for a, b in pairwise(starts)], along[longest_first[starts[:-1]]].tolist()


def _chains(partner: list[int]) -> tuple[np.ndarray, list[int]]:
    """The ends by which pieces are entered, chain after chain, and where each chain starts in that list."""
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
