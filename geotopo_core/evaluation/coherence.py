"""Coherence within a modality and association between two, from each type's top words.

Both are the street paper's (section 4.3) over a table of similarities between words: the cosine of
word vectors as in the paper, or NPMI on the streets themselves, which needs no file.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse


def last_word(term: str) -> str:
    """Return the word whose vector stands for a term: "restaurant" for "Thai Restaurant"."""
    words = re.findall(r"[^\s_/,;:()&#.\-]+", term)
    return words[-1].lower() if words else term


def unit_vectors(vocabulary: Sequence[str], vectors: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return a unit vector for each term, or NaN where its last word has none."""
    size = len(next(iter(vectors.values()), [0]))
    missing = np.zeros(size)
    rows = np.array([vectors.get(last_word(term), missing) for term in vocabulary], float).reshape(-1, size)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, np.nan)


def cosines(vectors_a: np.ndarray, top_a: np.ndarray, vectors_b: np.ndarray, top_b: np.ndarray) -> np.ndarray:
    """Return the cosines, shape (n_types, n_top_a, n_top_b), with NaN where a word has no vector."""
    return vectors_a[top_a] @ vectors_b[top_b].transpose(0, 2, 1)


class Occurrences:
    """On which streets the words of one modality occur."""

    def __init__(self, counts: sparse.spmatrix) -> None:
        self.by_word = sparse.csr_matrix(counts.T > 0, dtype=np.float32)
        self.has_words = np.bincount(self.by_word.indices, minlength=counts.shape[0]) > 0


def npmi(a: Occurrences, top_a: np.ndarray, b: Occurrences, top_b: np.ndarray) -> np.ndarray:
    """Return the normalised pointwise mutual information, shape (n_types, n_top_a, n_top_b), from -1 to 1.

    Only streets with words in both modalities count: otherwise any two words would seem related for
    both being where the data is. NaN for a word on none of those streets.
    """
    both = (a.has_words & b.has_words).astype(np.float32)
    total = max(float(both.sum()), 1)
    # Types share many top words, so one product over all of them is cheaper than one per type.
    words_a, rows = np.unique(top_a, return_inverse=True)
    words_b, columns = np.unique(top_b, return_inverse=True)
    rows, columns = rows.reshape(top_a.shape)[:, :, None], columns.reshape(top_b.shape)[:, None, :]
    streets_a, streets_b = a.by_word[words_a], b.by_word[words_b]
    joint = (streets_a @ streets_b.T).toarray()[rows, columns].astype(float) / total
    alone = (streets_a @ both).astype(float)[rows] * (streets_b @ both).astype(float)[columns] / total**2
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.log(joint / alone) / -np.log(joint)
    return np.select([alone == 0, joint == 0, joint == 1], [np.nan, -1.0, 0.0], values)


def coherence(similarities: np.ndarray) -> float:
    """Average over the types the mean similarity between two of a type's top words."""
    first, second = np.triu_indices(similarities.shape[1], 1)
    return _known_mean(map(_known_mean, similarities[:, first, second]))


def association(similarities: np.ndarray) -> float:
    """Average over types and top words a word's similarity to its best match in the other modality."""
    return _known_mean(map(_known_mean, np.fmax.reduce(similarities, axis=2)))


def _known_mean(values: Iterable[float]) -> float:
    known = [value for value in values if value == value]
    return float(sum(known) / len(known)) if known else np.nan
