"""Score a fit's words: their coherence, their association and the likelihood of hidden ones.

Coherence within a modality and association between two are the street paper's (section 4.3), over a table of
similarities between each type's top words. That is the cosine of word vectors as in the paper, or NPMI on the
streets themselves, which needs no file.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import sparse

from ..defaults.evaluation import MIN_VECTOR_COVERAGE
from ..defaults.streets import TOP_WORDS
from ..features.words.table import StreetWords
from ..utils.arrays import top_indices

_CELLS_PER_STEP = 20_000
# Each is higher for a better model, but for the last two, which say what the others rest on.
MEASURES = {
    "coherence": "Coherence",
    "association": "Association",
    "npmi": "NPMI coherence",
    "npmi_association": "NPMI association",
    "likelihood": "Held-out log-likelihood",
    "seed_agreement": "Agreement between seeds",
    "coverage": "Top words with a vector",
    "typed": "Segments with a type",
}


def hold_out(
    counts: sparse.spmatrix, share: float, rng: np.random.Generator
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Split counts (n_streets, n_words) into kept and hidden, hiding each with probability `share`.

    Nothing is hidden from a street that would be left without words, nor of a word that would be left
    on no street, so a model of the kept words covers the same streets and vocabulary.
    """
    cells = sparse.coo_matrix(counts)
    hidden = rng.binomial(np.floor(cells.data).astype(np.int64), share).astype(cells.dtype)
    for index in (cells.row, cells.col):
        hidden[np.bincount(index, cells.data - hidden)[index] == 0] = 0
    hidden_counts = sparse.csr_matrix((hidden, (cells.row, cells.col)), shape=cells.shape)
    hidden_counts.eliminate_zeros()
    return cells.tocsr() - hidden_counts, hidden_counts


def log_likelihood(hidden: sparse.spmatrix, shares: np.ndarray, word_shares: np.ndarray) -> float:
    """Return the mean natural logarithm of a hidden word's probability on its street; higher is better.

    A street without a type predicts from the mean shares, so that no method gains by typing fewer streets.
    """
    cells = sparse.coo_matrix(hidden)
    typed = shares.sum(axis=1) > 0
    if not cells.data.any() or not typed.any():
        return np.nan
    shares = np.where(typed[:, None], shares, shares[typed].mean(axis=0))
    # Combined LDA spreads a type over all modalities, and it is known which one a hidden word is of.
    shares /= (shares @ word_shares.sum(axis=1))[:, None]
    by_word, total = np.ascontiguousarray(word_shares.T), 0.0
    for start in range(0, cells.nnz, _CELLS_PER_STEP):
        step = slice(start, start + _CELLS_PER_STEP)
        probabilities = np.einsum("ik,ik->i", shares[cells.row[step]], by_word[cells.col[step]], dtype=float)
        total += cells.data[step] @ np.log(probabilities)
    return float(total / cells.data.sum())


def split_words(
    words: Sequence[StreetWords], share: float, random_state: int
) -> tuple[list[StreetWords], dict[str, sparse.csr_matrix]]:
    """Return the words to fit to, and by modality the counts that are hidden from every fit."""
    rng = np.random.default_rng(random_state)
    kept, hidden = [], {}
    for modality in words:
        counts, hidden[modality.name] = hold_out(modality.counts, share, rng)
        # The default method loses the same part of each word on each street.
        lost = hidden[modality.name].multiply(modality.counts.astype(float).power(-1))
        evidence = modality.evidence - modality.evidence.multiply(lost)
        evidence.data[np.asarray(evidence.data < 1e-9)] = 0
        evidence.eliminate_zeros()
        kept.append(replace(modality, paper_counts=counts, default_counts=evidence.astype(np.float32)))
    return kept, hidden


class Scorer:
    """Score any number of fits against the same words, hidden words and word vectors."""

    def __init__(
        self,
        words: Sequence[StreetWords],
        hidden: Mapping[str, sparse.csr_matrix],
        vectors: Mapping[str, np.ndarray] | None,
    ) -> None:
        # Text comes first in a pair of modalities. A street field has one word a street, so no pairs at all.
        words = sorted(
            (w for w in words if w.kind != "field" and w.counts.nnz), key=lambda w: w.kind != "text"
        )
        self.occurrences = {w.name: sparse.csr_matrix(w.counts.T > 0, dtype=np.float32) for w in words}
        # The default method reads no street furniture, so no method is asked to predict it.
        self.scored_words = {modality.name: modality.evidence.getnnz(axis=0) > 0 for modality in words}
        self.hidden = {name: hidden[name][:, kept] for name, kept in self.scored_words.items()}
        readable = [w for w in words if w.readable and vectors is not None]
        self.vectors = {w.name: unit_vectors(w.vocabulary, vectors or {}) for w in readable}
        # A cosine between the odd few words that have a vector would say nothing about the rest.
        known = {w.name: (w.counts @ np.isfinite(self.vectors[w.name][:, 0])).sum() for w in readable}
        self.covered = [w.name for w in readable if known[w.name] >= MIN_VECTOR_COVERAGE * w.counts.sum()]

    def scores(
        self, shares: np.ndarray, word_shares: Mapping[str, np.ndarray]
    ) -> dict[tuple[str, str], float]:
        """Return the values by measure and modality. An association's modality reads "texts – venues"."""
        scores = {("typed", ""): float(shares.any(axis=1).mean()), **self.word_scores(word_shares)}
        for name, hidden in self.hidden.items():
            scored = word_shares[name][:, self.scored_words[name]]
            scores["likelihood", name] = log_likelihood(hidden, shares, scored)
        return scores

    def word_scores(self, word_shares: Mapping[str, np.ndarray]) -> dict[tuple[str, str], float]:
        """Return the measures that need only each topic's top words."""
        top, scores = {name: top_indices(word_shares[name], TOP_WORDS) for name in self.occurrences}, {}
        for a, b in [*((name, name) for name in top), *combinations(top, 2)]:
            name, summary = (a, coherence) if a == b else (f"{a} – {b}", association)
            together = npmi(self.occurrences[a], top[a], self.occurrences[b], top[b])
            scores["npmi" if a == b else "npmi_association", name] = summary(together)
            if a in self.covered and b in self.covered:
                alike = cosines(self.vectors[a], top[a], self.vectors[b], top[b])
                scores["coherence" if a == b else "association", name] = summary(alike)
        for name, vectors in self.vectors.items():
            scores["coverage", name] = float(np.isfinite(vectors[top[name], 0]).mean())
        return scores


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


def npmi(a: sparse.csr_matrix, top_a: np.ndarray, b: sparse.csr_matrix, top_b: np.ndarray) -> np.ndarray:
    """Return the normalised pointwise mutual information, shape (n_types, n_top_a, n_top_b), from -1 to 1.

    `a` and `b` have a 1 where a word (row) occurs on a street. Only streets with words in both count:
    otherwise any two words would seem related for both being where the data is. A word on none gives NaN.
    """
    both = (a.getnnz(axis=0) * b.getnnz(axis=0) > 0).astype(np.float32)
    total = max(float(both.sum()), 1)
    # Types share many top words, so one product over all of them is cheaper than one per type.
    words_a, rows = np.unique(top_a, return_inverse=True)
    words_b, columns = np.unique(top_b, return_inverse=True)
    rows, columns = rows.reshape(top_a.shape)[:, :, None], columns.reshape(top_b.shape)[:, None, :]
    streets_a, streets_b = a[words_a], b[words_b]
    joint = (streets_a @ streets_b.T).toarray()[rows, columns].astype(float) / total
    alone = (streets_a @ both).astype(float)[rows] * (streets_b @ both).astype(float)[columns] / total**2
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.log(joint / alone) / -np.log(joint)
    return np.select([alone == 0, joint == 0, joint == 1], [np.nan, -1.0, 0.0], values)


def coherence(similarities: np.ndarray) -> float:
    """Average over the types the mean similarity between two of a type's top words."""
    first, second = np.triu_indices(similarities.shape[1], 1)
    return _mean_of_rows(similarities[:, first, second])


def association(similarities: np.ndarray) -> float:
    """Average over types and top words a word's similarity to its best match in the other modality."""
    return _mean_of_rows(np.fmax.reduce(similarities, axis=2))


def _mean_of_rows(values: np.ndarray) -> float:
    """Return the mean of the rows' means, leaving out NaN."""
    return float(np.ma.filled(np.ma.masked_invalid(values).mean(axis=1).mean(), np.nan))
