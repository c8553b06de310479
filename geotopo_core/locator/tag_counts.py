"""Which tags are worth reading, and how many authors use each in a place."""

import numpy as np
from scipy import sparse

from ..defaults import ghbdbn as defaults
from ..features.words.tokens import languages_in, stop_words_of
from ..utils.arrays import top_indices
from .collection import Collection


def usable_words(photos: Collection, max_share: float) -> np.ndarray:
    """The columns of the commonest tags that are neither stop words nor on too many photos."""
    counts = np.bincount(photos.tags.indices, minlength=len(photos.vocabulary))
    stop = set().union(*map(stop_words_of, languages_in(photos.vocabulary, counts)))
    usable = (counts > 0) & (counts <= max_share * len(photos))
    usable &= np.array([word not in stop for word in photos.vocabulary], dtype=bool)
    words = np.flatnonzero(usable)
    return np.sort(words[top_indices(counts[words], defaults.MAX_TAGS)])


def authors_per_place(tags: sparse.csr_matrix, authors: np.ndarray, places: np.ndarray) -> sparse.csr_matrix:
    """Words by places: how many authors used the word there. One person's thousand photos count once."""
    n_places = places.max() + 1
    visits, visit_of = np.unique(authors * n_places + places, return_inverse=True)
    used = (_one_hot(visit_of).T @ tags).sign()
    return (used.T @ _one_hot(visits % n_places)).tocsr()


def _one_hot(labels: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)))
