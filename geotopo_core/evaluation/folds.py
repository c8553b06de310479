"""Split streets into cross-validation folds, and average the outcome of neighbours in other folds."""

from itertools import combinations_with_replacement

import numpy as np
from sklearn.cluster import KMeans

from ..defaults import evaluation as defaults
from ..errors import GeoTopoError
from ..geodesy.plane import LocalPlane
from ..geodesy.sphere import to_vectors
from ..progress import QUIET, Progress
from ..utils.arrays import kd_tree
from ..utils.options import check_whole

# The spatial blocks are fitted to a sample of this many streets.
_MAX_CLUSTERED = 20_000


def make_folds(lonlat: np.ndarray, n_folds: int, random_state: int = 0) -> dict[str, np.ndarray]:
    """Return each street's fold, from 0, under "random" and under "spatial" folds.

    A spatial fold is a few whole k-means blocks of streets, dealt out so that the folds are of like size.
    """
    check_whole("The number of folds", n_folds, defaults.MIN_FOLDS, defaults.MAX_FOLDS)
    positions, n_blocks = to_vectors(lonlat), defaults.BLOCKS_PER_FOLD * n_folds
    rng = np.random.default_rng(random_state)
    order = rng.permutation(len(positions))
    sample = positions[order[:_MAX_CLUSTERED]]
    if (places := len(np.unique(sample, axis=0))) < n_blocks:
        raise GeoTopoError(
            f"{n_folds} folds need at least {n_blocks} streets in different places with an outcome, and "
            f"there are {places}. Use more streets or fewer folds."
        )
    blocks = KMeans(n_blocks, n_init=1, random_state=int(rng.integers(2**31))).fit(sample).predict(positions)
    sizes, fold_of_block, filled = np.bincount(blocks), np.zeros(n_blocks, int), np.zeros(n_folds)
    for block in np.argsort(-sizes, kind="stable"):
        fold_of_block[block] = filled.argmin()
        filled[fold_of_block[block]] += sizes[block]
    return {"random": order % n_folds, "spatial": fold_of_block[blocks]}


def nearest_means(
    lonlat: np.ndarray, outcome: np.ndarray, folds: np.ndarray, k: int, progress: Progress = QUIET
) -> np.ndarray:
    """Return the mean outcome of each street's `k` nearest in other folds, shape (n_folds, n_streets).

    Row f is the feature for the round that tests fold f, and holds none of that fold's outcomes. Training
    streets skip their own fold too. Otherwise, under spatial folds, a model would learn to trust
    next-door neighbours and then be given distant ones.
    """
    check_whole("The number of nearest streets", k, 1, defaults.MAX_NEAREST_STREETS)
    positions = to_vectors(lonlat)
    positions = positions @ LocalPlane.around(positions).axes.T
    means = np.empty((folds.max() + 1, len(folds)))
    for first, second in progress.each(list(combinations_with_replacement(range(len(means)), 2))):
        known = np.flatnonzero((folds != first) & (folds != second))
        tree, ranks = kd_tree(positions[known]), range(1, min(k, len(known)) + 1)
        for tested, own in {(first, second), (second, first)}:
            nearest = known[tree.query(positions[folds == own], ranks)[1]]
            means[tested, folds == own] = outcome[nearest].mean(axis=1)
    return means
