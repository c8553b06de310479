"""Explain an answer: the tags that point at it, and the most similar training photos near it."""

import numpy as np
from numba import njit
from scipy import sparse

from ...defaults import locator as defaults
from ..neighbours import largest
from .features import Queries
from .index import PlaceIndex
from .term_counts import MASS, TermCounts, bisect
from .tree import PlaceTree

# The training photos around an answer that are compared with the photo.
_MIN_POOL, _MAX_POOL = 12, 200
# A tag is listed if it has this share of the support of the photo's best tag.
_MIN_SUPPORT = 0.3


def explain(
    index: PlaceIndex,
    queries: Queries,
    places: np.ndarray,
    reaches: np.ndarray,
    tags: sparse.csr_matrix,
    terms: sparse.csr_matrix,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the similar training rows within `reaches` of `places`, and the supporting columns of `tags`.

    Both are best first and padded with -1. `terms` is a matrix of tags by their terms.
    """
    known, tag_lists = index.photos, (tags.indptr, tags.indices, terms.indptr, terms.indices)
    tag_support = np.zeros((len(places), max(np.diff(tags.indptr).max(), 1)), np.float32)
    training = index.tree, index.term_counts, (known.terms.indptr, known.terms.indices), known.embeddings
    rows, similarity = _score(*training, queries, places, reaches, tag_lists, tag_support)
    slots, best = largest(similarity, defaults.N_NEIGHBOURS)
    similar = np.where(best > 0, np.take_along_axis(rows, slots, 1), -1)
    slots, best = largest(tag_support, defaults.N_REASONS)
    columns = np.append(tags.indices, 0).take(tags.indptr[:-1, None] + slots, mode="clip")
    return similar, np.where(best > _MIN_SUPPORT * best[:, :1], columns, -1)


@njit(cache=True, nogil=True, fastmath=True)
def _term_support(tree: PlaceTree, counts: TermCounts, term: int, place: int) -> float:
    """Return how strongly a term points at a place or at one of its ancestors, in nats."""
    root, end, support = counts.starts[term], counts.starts[term + 1], 0.0
    while place > 0:
        entry = bisect(counts.place, root, end, place)
        if entry < end and counts.place[entry] == place:
            share = counts.counts[entry, MASS] / (counts.counts[root, MASS] + 1)
            support = max(support, share * np.log(share * tree.mass[0] / tree.mass[place]))
        place = tree.parent[place]
    return support


@njit(cache=True, nogil=True, fastmath=True)
def _score(
    tree: PlaceTree,
    counts: TermCounts,
    term_lists: tuple,
    embeddings: np.ndarray,
    queries: Queries,
    places: np.ndarray,
    reaches: np.ndarray,
    tag_lists: tuple,
    tag_support: np.ndarray,
) -> tuple:
    """Fill `tag_support` for each photo's tags. Return training rows near its place, and their similarity."""
    (starts, terms), (tag_starts, tags, part_starts, parts) = term_lists, tag_lists
    rows, scores = np.full((len(places), _MAX_POOL), -1), np.zeros((len(places), _MAX_POOL), np.float32)
    support = np.zeros(len(counts.locality), np.float32)
    for photo, place in enumerate(places):
        own_terms = queries.terms[queries.starts[photo] : queries.starts[photo + 1]]
        for term in own_terms:
            support[term] = _term_support(tree, counts, term, place)
        for slot, tag in enumerate(tags[tag_starts[photo] : tag_starts[photo + 1]]):
            for term in parts[part_starts[tag] : part_starts[tag + 1]]:
                tag_support[photo, slot] = max(tag_support[photo, slot], support[term])
        while place > 0 and tree.stop[place] - tree.start[place] < _MIN_POOL:
            if tree.spread[tree.parent[place]] > reaches[photo]:
                break
            place = tree.parent[place]
        size = tree.stop[place] - tree.start[place]
        for slot in range(min(size, _MAX_POOL)):
            row = tree.order[tree.start[place] + slot * size // min(size, _MAX_POOL)]
            score = np.float32(0)
            for use in range(starts[row], starts[row + 1]):
                score += support[terms[use]]
            score /= np.sqrt(np.float32(starts[row + 1] - starts[row] + 1))
            for axis in range(embeddings.shape[1]):
                score += queries.embeddings[photo, axis] * embeddings[row, axis]
            rows[photo, slot], scores[photo, slot] = row, score
        for term in own_terms:
            support[term] = 0
    return rows, scores
