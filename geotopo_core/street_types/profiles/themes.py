"""The mix of a road's words, as a few numbers."""

import numpy as np
from scipy import sparse

from ...arrays import row_sums
from ...progress import Progress
from ...spatial.roads import Roads
from ...words.damping import damped

# A mix that rests on this many items is trusted by half.
HALF_TRUSTED_ITEMS = 3.0
_LEARNING_BORROW = 0.25
_ITERATIONS = 5


def variety(evidence: sparse.csr_matrix) -> sparse.csr_matrix:
    """One word again and again on a street, such as a row of one tree, says little more than once."""
    values, repeated = evidence.data.copy(), evidence.data > 1
    values[repeated] = damped(values[repeated])
    return sparse.csr_matrix((values, evidence.indices, evidence.indptr), evidence.shape)


def items_on(roads: Roads, evidence: sparse.csr_matrix) -> np.ndarray:
    return roads.members @ row_sums(evidence)


def learn_themes(evidence: sparse.csr_matrix, roads: Roads, count: int, progress: Progress) -> np.ndarray:
    """Words x themes: the directions in which roads' words differ most, as in correspondence analysis."""
    if not evidence.nnz:
        return np.zeros((evidence.shape[1], 0), np.float32)
    own = items_on(roads, evidence)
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
        sums = roads.with_neighbours(roads.members @ (evidence @ themes), _LEARNING_BORROW)
        image = evidence.T @ roads.with_neighbours(weights * sums, _LEARNING_BORROW)[roads.graph.road]
        image = scale * (image - np.outer(overall, image.sum(axis=0)))
    return themes @ np.linalg.eigh(basis.T @ image)[1][:, ::-1][:, :count]


def learn_borrowing(evidence: sparse.csr_matrix, themes: np.ndarray, roads: Roads) -> float:
    """How much a neighbour's item says about a road, against one of its own: 0 where mixes fall at random."""
    mixes = roads.members @ (evidence @ themes) / (items_on(roads, evidence) + HALF_TRUSTED_ITEMS)[:, None]
    around = roads.with_neighbours(mixes, 1) - mixes
    correlation = np.vdot(mixes, around) / max(np.linalg.norm(mixes) * np.linalg.norm(around), 1e-12)
    return float(np.clip(correlation, 0, 1) ** 2)
