"""The tags and the training photos behind an answer."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from ...defaults import locator as defaults
from ..neighbours import largest
from .evidence import Queries
from .index import PlaceIndex
from .tree import PlaceTree
from .usage import MASS, Usage, find

_LEAST_POOL, _MOST_POOL = 12, 200
# A tag is named if it says this much, beside the photo's best one.
_LEAST_SUPPORT = 0.3


class Reasons(NamedTuple):
    """Some photos' `tags` over their `vocabulary`, and the `terms` that each of its words holds."""

    tags: sparse.csr_matrix
    vocabulary: list[str]
    terms: sparse.csr_matrix

    def behind(
        self, index: PlaceIndex, queries: Queries, places: np.ndarray, reaches: np.ndarray
    ) -> tuple[np.ndarray, list[list[str]]]:
        """The most similar training photos within `reaches` of `places`, and the tags that point there."""
        tags, terms, known = self.tags, self.terms, index.photos
        support = _term_support(index.tree, index.usage, queries, places)
        scratch = np.zeros(terms.shape[1], np.float32)
        photos = known.terms.indptr, known.terms.indices, known.embeddings
        rows, likeness = _nearby_likeness(index.tree, *photos, queries, support, places, reaches, scratch)
        slots, best = largest(likeness, defaults.N_NEIGHBOURS)
        neighbours = np.where(best > 0, np.take_along_axis(rows, slots, 1), -1)

        by_tag = _tag_support(
            tags.indptr, tags.indices, terms.indptr, terms.indices, queries, support, scratch
        )
        slots, best = largest(by_tag, defaults.N_REASONS)
        counts = (best > _LEAST_SUPPORT * best[:, :1]).sum(axis=1).tolist()
        words = np.append(tags.indices, 0).take(tags.indptr[:-1, None] + slots, mode="clip").tolist()
        return neighbours, [
            [self.vocabulary[word] for word in row[:count]] for row, count in zip(words, counts, strict=True)
        ]


@njit(cache=True, nogil=True, fastmath=True)
def _term_support(tree: PlaceTree, usage: Usage, queries: Queries, places: np.ndarray) -> np.ndarray:
    """How strongly each term of each photo points at its place or at one around it, in nats."""
    support = np.zeros(len(queries.terms), np.float32)
    for photo, place in enumerate(places):
        for use in range(queries.starts[photo], queries.starts[photo + 1]):
            whole, end = usage.starts[queries.terms[use]], usage.starts[queries.terms[use] + 1]
            at = place
            while at > 0:
                entry = find(usage.place, whole, end, at)
                if entry < end and usage.place[entry] == at:
                    share = usage.counts[entry, MASS] / (usage.counts[whole, MASS] + 1)
                    support[use] = max(support[use], share * np.log(share * tree.mass[0] / tree.mass[at]))
                at = tree.parent[at]
    return support


@njit(cache=True, nogil=True, fastmath=True)
def _nearby_likeness(
    tree: PlaceTree,
    starts: np.ndarray,
    terms: np.ndarray,
    embeddings: np.ndarray,
    queries: Queries,
    support: np.ndarray,
    places: np.ndarray,
    reaches: np.ndarray,
    weights: np.ndarray,
) -> tuple:
    """Training photos around each photo's place, and how like it they are. `weights` is zeroed scratch."""
    rows, scores = np.full((len(places), _MOST_POOL), -1), np.zeros((len(places), _MOST_POOL), np.float32)
    for photo, place in enumerate(places):
        while place > 0 and tree.stop[place] - tree.start[place] < _LEAST_POOL:
            if tree.spread[tree.parent[place]] > reaches[photo]:
                break
            place = tree.parent[place]
        for use in range(queries.starts[photo], queries.starts[photo + 1]):
            weights[queries.terms[use]] = support[use]
        size = tree.stop[place] - tree.start[place]
        for slot in range(min(size, _MOST_POOL)):
            row = tree.order[tree.start[place] + slot * size // min(size, _MOST_POOL)]
            score = np.float32(0)
            for use in range(starts[row], starts[row + 1]):
                score += weights[terms[use]]
            score /= np.sqrt(np.float32(starts[row + 1] - starts[row] + 1))
            for axis in range(embeddings.shape[1]):
                score += queries.embeddings[photo, axis] * embeddings[row, axis]
            rows[photo, slot], scores[photo, slot] = row, score
        for use in range(queries.starts[photo], queries.starts[photo + 1]):
            weights[queries.terms[use]] = 0
    return rows, scores


@njit(cache=True, nogil=True)
def _tag_support(
    tag_starts: np.ndarray,
    tags: np.ndarray,
    term_starts: np.ndarray,
    terms: np.ndarray,
    queries: Queries,
    support: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """The best support among each tag's terms, as a matrix of photos by their first, second... tag."""
    widest = 1
    for photo in range(len(tag_starts) - 1):
        widest = max(widest, tag_starts[photo + 1] - tag_starts[photo])
    best = np.zeros((len(tag_starts) - 1, widest), np.float32)
    for photo in range(len(best)):
        for use in range(queries.starts[photo], queries.starts[photo + 1]):
            weights[queries.terms[use]] = support[use]
        for slot, tag in enumerate(tags[tag_starts[photo] : tag_starts[photo + 1]]):
            for term in terms[term_starts[tag] : term_starts[tag + 1]]:
                best[photo, slot] = max(best[photo, slot], weights[term])
    return best
