"""Count tags by authors and places, and find the tags that characterise each region."""

import numpy as np
from scipy import sparse

from ...defaults import ghbdbn as defaults
from ...features.words.tokens import languages_in, stop_words_of
from ...progress import QUIET, Progress
from ...utils.arrays import membership, top_indices
from ..collection import Collection
from .tree import Regions


def characteristic_tags(
    tree: Regions, leaves: np.ndarray, photos: Collection, progress: Progress = QUIET
) -> list[list[str]]:
    """Return each region's best tags: by their authors there, times the share of their use there."""
    words = usable_words(photos, max_share=1)
    progress.check()
    tags, named = photos.tags[:, words], []
    for nodes in progress.each(tree.paths(leaves)):
        uses = authors_per_place(tags, photos.authors, nodes - nodes.min()).T.tocsr()
        totals = np.asarray(uses.sum(axis=0)).ravel()
        for start, stop in zip(uses.indptr[:-1], uses.indptr[1:], strict=True):
            used, count = uses.indices[start:stop], uses.data[start:stop]
            best = np.lexsort((used, -count * count / (totals[used] + 1)))[: defaults.REGION_TAGS]
            named.append([photos.vocabulary[word] for word in words[used[best]]])
    return named


def usable_words(photos: Collection, max_share: float) -> np.ndarray:
    """Return the columns of the commonest tags that are neither stop words nor on too many photos."""
    counts = np.bincount(photos.tags.indices, minlength=len(photos.vocabulary))
    stop = set().union(*map(stop_words_of, languages_in(photos.vocabulary, counts)))
    usable = (counts > 0) & (counts <= max_share * len(photos))
    usable &= np.array([word not in stop for word in photos.vocabulary], dtype=bool)
    words = np.flatnonzero(usable)
    return np.sort(words[top_indices(counts[words], defaults.MAX_TAGS)])


def authors_per_place(tags: sparse.csr_matrix, authors: np.ndarray, places: np.ndarray) -> sparse.csr_matrix:
    """Return a matrix of words by places, with the number of authors who used the word there."""
    n_places = places.max() + 1
    visits, visit_of = np.unique(authors * n_places + places, return_inverse=True)
    used = (membership(visit_of, len(visits)) @ tags).sign()
    return (membership(visits % n_places, n_places) @ used).T.tocsr().astype(np.float32)
