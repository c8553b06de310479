"""Held-out likelihood: how well types predict words that were hidden from the fit."""

import numpy as np
from scipy import sparse

_CELLS_PER_STEP = 20_000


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
