"""The mix of a road's words, as a few numbers."""

import numpy as np
from scipy import sparse

from ...defaults.profiles import HALF_TRUSTED_ITEMS
from ...features.words.damping import damped
from ...network.roads import Roads
from ...progress import Progress
from ...utils.arrays import row_sums, with_values

# How many items of the city's own mix each type's words start from.
_PRIOR_ITEMS = 5.0
_LEARNING_BORROW = 0.25
_ITERATIONS = 5


def variety(evidence: sparse.csr_matrix) -> sparse.csr_matrix:
    """One word again and again on a street, such as a row of one tree, says little more than once."""
    values, repeated = evidence.data.copy(), np.flatnonzero(evidence.data > 1)
    values[repeated] = damped(values[repeated])
    return with_values(evidence, values)


def learn_themes(evidence: sparse.csr_matrix, roads: Roads, count: int, progress: Progress) -> np.ndarray:
    """Words x themes: the directions in which roads' words differ most, as in correspondence analysis."""
    if not evidence.nnz:
        return np.zeros((evidence.shape[1], 0), np.float32)
    own = row_sums(evidence)
    overall = evidence.T @ np.ones(evidence.shape[0], np.float32) / own.sum()
    # The floor, a typical word's share, keeps a clique of rare words from becoming a theme.
    scale = (1 / np.sqrt(overall + overall @ overall))[:, None]
    items = roads.with_neighbours(own, _LEARNING_BORROW)
    weights = (1 / np.maximum(items * (items + HALF_TRUSTED_ITEMS), 1e-6))[:, None]

    # Subspace iteration from a fixed start, so that the themes are the same for every seed.
    image = np.random.default_rng(0).standard_normal((len(scale), min(count + 8, len(scale))), np.float32)
    for _ in progress.each(range(_ITERATIONS)):
        basis = np.linalg.qr(image)[0]
        themes = scale * basis - overall @ (scale * basis)
        sums = roads.with_neighbours(evidence @ themes, _LEARNING_BORROW, in_place=True)
        sums *= weights
        image = evidence.T @ roads.with_neighbours(sums, _LEARNING_BORROW, in_place=True)
        image = scale * (image - np.outer(overall, image.sum(axis=0)))
    return themes @ np.linalg.eigh(basis.T @ image)[1][:, ::-1][:, :count]


def learn_borrowing(evidence: sparse.csr_matrix, themes: np.ndarray, roads: Roads) -> float:
    """How much a neighbour's item says about a road, against one of its own: 0 where mixes fall at random."""
    mixes = evidence @ themes
    mixes /= (row_sums(evidence) + HALF_TRUSTED_ITEMS)[:, None]
    around = roads.with_neighbours(mixes, 1)
    around -= mixes
    correlation = np.vdot(mixes, around) / max(np.linalg.norm(mixes) * np.linalg.norm(around), 1e-12)
    return float(np.clip(correlation, 0, 1) ** 2)


def word_shares_of(evidence: sparse.csr_matrix, shares: np.ndarray) -> np.ndarray:
    """Types x words, from roads x words and roads x types."""
    totals = (variety(evidence).T @ np.ascontiguousarray(shares, np.float32)).T.astype(float)
    overall = totals.sum(axis=0) + 1e-9
    totals += _PRIOR_ITEMS * overall / overall.sum()
    return totals / totals.sum(axis=1, keepdims=True)
