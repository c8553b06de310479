"""Count each term's use in each place of the tree, by authors and not by photos."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from ...progress import Progress
from .tree import PlaceTree

AUTHORS, MASS, COVER = 0, 1, 2


class TermCounts(NamedTuple):
    """Term t has the entries `starts[t]:starts[t + 1]`, in the order of their places.

    An entry's `counts` are its AUTHORS; its MASS, in which each author has one vote, spread over their photos
    with the term; and its COVER, the mean share of an author's photos of that place that bear the term.
    A term has `n_authors` in all. Its `locality` is how much two different ones agree on, in nats.
    """

    starts: np.ndarray
    place: np.ndarray
    counts: np.ndarray
    n_authors: np.ndarray
    locality: np.ndarray


def count_terms(
    tree: PlaceTree, terms: sparse.csr_matrix, authors: np.ndarray, progress: Progress
) -> TermCounts:
    # By author, then by position in the tree, so that an author's photos of a place are one run.
    ranked = tree.order[np.argsort(authors[tree.order], kind="stable")]
    positions = tree.position[ranked]
    author_starts = np.concatenate([[0], np.cumsum(np.bincount(authors))])
    uses = terms[ranked].tocsc()
    progress.check()
    depth, deepest = 1, len(tree.parent) - 1
    while deepest > 0:
        depth, deepest = depth + 1, tree.parent[deepest]
    rows, starts = ranked[uses.indices], uses.indptr.astype(np.int64)
    capacity = int(np.minimum(np.diff(starts) * depth, len(tree.parent)).sum())
    starts, places, counts, *totals = _count(
        tree, starts, tree.leaf[rows], authors[rows], author_starts, positions, capacity
    )
    progress.check()
    # Converting to CSC and back sorts each term's places in linear time.
    table = sparse.csr_matrix((np.arange(len(places)), places, starts), (terms.shape[1], len(tree.parent)))
    table = table.tocsc().tocsr()
    return TermCounts(starts, table.indices.astype(np.int32), counts.take(table.data, axis=0), *totals)


@njit(cache=True, nogil=True, inline="always")
def bisect(values: np.ndarray, low: int, high: int, value: int) -> int:
    """Return the first index from `low` to `high` whose value is not less than `value`."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@njit(cache=True, nogil=True)
def _count(
    tree: PlaceTree,
    starts: np.ndarray,
    leaves: np.ndarray,
    authors: np.ndarray,
    author_starts: np.ndarray,
    positions: np.ndarray,
    capacity: int,
) -> tuple:
    """Return the fields of `TermCounts`, with places unsorted. A term's uses come sorted by author."""
    size = len(tree.parent)
    place, counts = np.empty(capacity, np.int32), np.empty((capacity, 3), np.float32)
    ends, (totals, locality) = np.zeros(len(starts), np.int64), np.zeros((2, len(starts) - 1), np.float32)
    n_users, votes, cover, own, pairs = [np.zeros(size) for _ in range(5)]
    seen, visited = np.empty(size, np.int32), np.empty(size, np.int32)
    for term in range(len(starts) - 1):
        n_seen, use = 0, starts[term]
        while use < starts[term + 1]:
            end, n_visited = use, 0
            while end < starts[term + 1] and authors[end] == authors[use]:
                at = leaves[end]
                while at >= 0:
                    if own[at] == 0:
                        visited[n_visited] = at
                        n_visited += 1
                    own[at] += 1
                    at = tree.parent[at]
                end += 1
            low, high = author_starts[authors[use]], author_starts[authors[use] + 1]
            for at in visited[:n_visited]:
                if n_users[at] == 0:
                    seen[n_seen] = at
                    n_seen += 1
                first = bisect(positions, low, high, tree.start[at])
                cover[at] += own[at] / (bisect(positions, first, high, tree.stop[at]) - first)
                pairs[at] += own[at] / (end - use) * votes[at]
                votes[at] += own[at] / (end - use)
                n_users[at] += 1
                own[at] = 0
            use = end
        entry, agreement, n_authors = ends[term], 0.0, n_users[0]
        for at in seen[:n_seen]:
            if at > 0 and pairs[at] > 0:
                agreement += pairs[at] * np.log(tree.mass[tree.parent[at]] / tree.mass[at])
            place[entry], counts[entry, AUTHORS], counts[entry, MASS] = at, n_users[at], votes[at]
            counts[entry, COVER] = cover[at] / n_users[at]
            n_users[at] = votes[at] = cover[at] = pairs[at] = 0
            entry += 1
        ends[term + 1], totals[term] = entry, n_authors
        locality[term] = agreement / (n_authors * (n_authors - 1) / 2 + 0.5)
    return ends, place[: ends[-1]], counts[: ends[-1]], totals, locality
