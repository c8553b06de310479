"""Score a fit's words: their coherence, their association and the likelihood of hidden ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import sparse

from ..defaults.evaluation import MIN_VECTOR_COVERAGE
from ..defaults.streets import TOP_WORDS
from ..features.words.table import StreetWords
from ..utils.arrays import top_indices
from . import coherence as measures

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
        kept.append(
            replace(modality, paper_counts=counts, default_counts=evidence.astype(np.float32), along=None)
        )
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
        self.occurrences = {modality.name: measures.Occurrences(modality.counts) for modality in words}
        # The default method reads no street furniture, so no method is asked to predict it.
        self.read = {modality.name: modality.evidence.getnnz(axis=0) > 0 for modality in words}
        self.hidden = {name: hidden[name][:, read] for name, read in self.read.items()}
        self.vectors = {
            modality.name: measures.unit_vectors(modality.vocabulary, vectors)
            for modality in words
            if vectors is not None and modality.readable
        }
        # A cosine between the odd few words that have a vector would say nothing about the rest.
        self.covered = [
            modality.name
            for modality in words
            if modality.name in self.vectors
            and (modality.counts @ np.isfinite(self.vectors[modality.name][:, 0])).sum()
            >= MIN_VECTOR_COVERAGE * modality.counts.sum()
        ]

    def scores(
        self, shares: np.ndarray, word_shares: Mapping[str, np.ndarray]
    ) -> dict[tuple[str, str], float]:
        """Return the values by measure and modality. An association's modality reads "texts – venues"."""
        scores = {("typed", ""): float(shares.any(axis=1).mean()), **self.word_scores(word_shares)}
        for name, hidden in self.hidden.items():
            scores["likelihood", name] = log_likelihood(hidden, shares, word_shares[name][:, self.read[name]])
        return scores

    def word_scores(self, word_shares: Mapping[str, np.ndarray]) -> dict[tuple[str, str], float]:
        """Return the measures that need only each topic's top words."""
        top, scores = {name: top_indices(word_shares[name], TOP_WORDS) for name in self.occurrences}, {}
        for a, b in [*((name, name) for name in top), *combinations(top, 2)]:
            name, summary = (a, measures.coherence) if a == b else (f"{a} – {b}", measures.association)
            together = measures.npmi(self.occurrences[a], top[a], self.occurrences[b], top[b])
            scores["npmi" if a == b else "npmi_association", name] = summary(together)
            if a in self.covered and b in self.covered:
                alike = measures.cosines(self.vectors[a], top[a], self.vectors[b], top[b])
                scores["coherence" if a == b else "association", name] = summary(alike)
        for name, vectors in self.vectors.items():
            scores["coverage", name] = float(np.isfinite(vectors[top[name], 0]).mean())
        return scores
