"""Cross-validated prediction of a number per street, such as assaults (the street paper's section 5)."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr, t
from sklearn.cluster import KMeans

from ..defaults import evaluation as defaults
from ..defaults.evaluation import MAX_SVR_ROWS, N_FOLDS, NEAREST_STREETS
from ..errors import GeoTopoError
from ..geodesy.plane import LocalPlane
from ..geodesy.sphere import to_vectors
from ..progress import QUIET, Progress
from ..utils.arrays import cross_table, kd_tree
from ..utils.options import check_whole
from ..utils.parallel import in_threads
from .svr import svr_predict

# The spatial blocks are fitted to a sample of this many streets.
_MAX_CLUSTERED = 20_000


class FeatureSet(NamedTuple):
    """Blocks of feature columns with a row per street. `nearest` adds the nearest streets' mean outcome.

    With any block, the regressor is SVR. Without one, the prediction is that mean itself (the paper's kNN),
    or else the training streets' mean.
    """

    blocks: Sequence[np.ndarray] = ()
    nearest: bool = False


class Score(NamedTuple):
    """Out-of-fold predictions, and their measures over all streets at once."""

    predicted: np.ndarray
    rmse: float
    spearman: float


class CrossValidation:
    """One outcome with its random and spatial folds, against which any features can be scored."""

    def __init__(
        self,
        lonlat: np.ndarray,
        outcome: np.ndarray,
        n_folds: int = N_FOLDS,
        n_nearest: int = NEAREST_STREETS,
        random_state: int = 0,
        progress: Progress = QUIET,
    ) -> None:
        self.outcome = np.asarray(outcome, dtype=float)
        self.n_folds, self.seed = n_folds, random_state
        self.folds = make_folds(lonlat, n_folds, random_state)
        if np.ptp(self.outcome) == 0:
            raise GeoTopoError(
                f"The outcome is {self.outcome[0]:g} on all {len(self.outcome):,} street segments, so "
                "there is nothing to predict. Check its field, or the events' filter and distance."
            )
        self.nearest = {
            scheme: nearest_means(lonlat, self.outcome, folds, n_nearest, step)
            for (scheme, folds), step in progress.steps(self.folds.items())
        }

    def score(
        self, features: FeatureSet, *, n_jobs: int | None = None, progress: Progress = QUIET
    ) -> Mapping[str, Score]:
        """Return the score under "random" and under "spatial" folds."""
        tasks = [(scheme, fold) for scheme in self.folds for fold in range(self.n_folds)]
        predicted = {scheme: np.empty(len(self.outcome)) for scheme in self.folds}
        finished = in_threads(partial(self._predict, features), tasks, progress, n_jobs)
        for (scheme, fold), values in zip(tasks, finished, strict=True):
            predicted[scheme][self.folds[scheme] == fold] = values
        # The training mean is lowest for the fold whose outcomes are highest, which is no ranking at all.
        ranks = features.nearest or len(features.blocks) > 0
        return {
            scheme: Score(
                values, rmse(self.outcome, values), spearman(self.outcome, values) if ranks else np.nan
            )
            for scheme, values in predicted.items()
        }

    def _predict(self, features: FeatureSet, task: tuple[str, int], progress: Progress) -> np.ndarray:
        scheme, fold = task
        test, nearest = self.folds[scheme] == fold, self.nearest[scheme][fold]
        if not features.blocks:
            return nearest[test] if features.nearest else np.full(test.sum(), self.outcome[~test].mean())
        train = np.flatnonzero(~test)
        if len(train) > MAX_SVR_ROWS:
            train = np.random.default_rng([self.seed, fold]).choice(train, MAX_SVR_ROWS, replace=False)
        blocks = [*features.blocks, nearest] if features.nearest else features.blocks
        known, unknown = (np.column_stack([block[rows] for block in blocks]) for rows in (train, test))
        return svr_predict(known, self.outcome[train], unknown, random_state=self.seed, progress=progress)


class Effect(NamedTuple):
    """The outcome on one type. `ratio` is its mean over that of all. `verdict` is more, less or unclear."""

    type: int
    name: str
    streets: int
    mean: float
    ratio: float
    verdict: str
    total: float
    length_m: float


def type_effects(
    outcome: np.ndarray,
    types: np.ndarray,
    names: Sequence[str],
    folds: np.ndarray,
    lengths: np.ndarray,
    per_100_m: bool,
) -> list[Effect]:
    """Return each type's mean outcome, per street or `per_100_m`, the highest first.

    Neighbouring streets are alike, so a difference is tested with a jackknife over spatial `folds`, at 5% for
    all types together (Bonferroni).
    """
    n_folds = folds.max() + 1
    sizes = lengths / 100 if per_100_m else 1.0
    sums = [cross_table(folds, types, (n_folds, len(names) + 1), values) for values in (outcome, sizes)]
    # Row 0 is over all folds, and each further row leaves one out.
    totals, exposures = (own.sum(axis=0) - np.vstack([0 * own[0], own]) for own in sums)
    with np.errstate(invalid="ignore", divide="ignore"):
        means, overall = totals / exposures, (totals.sum(axis=1) / exposures.sum(axis=1))[:, None]
        # By ratio where there is one, or a hot spot that moves the mean of all would cloud every type.
        ratios = means / overall if outcome.min() >= 0 else np.nan * means
        gaps = np.log(np.maximum(ratios, 1e-3)) if outcome.min() >= 0 else means - overall
        margins = t.isf(0.025 / len(names), n_folds - 1) * np.sqrt((n_folds - 1) * gaps[1:].var(axis=0))
    verdicts = np.select([gaps[0] > margins, gaps[0] < -margins], ["more", "less"], "unclear")
    columns = np.bincount(types), means[0], ratios[0], verdicts, totals[0], np.bincount(types, lengths)
    effects = [
        Effect(n, names[n - 1] or f"Type {n}", *(column[n].item() for column in columns))
        for n in np.unique(types[types > 0]).tolist()
    ]
    return sorted(effects, key=lambda effect: -effect.mean)


def rmse(observed: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((observed - predicted) ** 2)))


def spearman(observed: np.ndarray, predicted: np.ndarray) -> float:
    """Return the rank correlation with ties at their mean rank; NaN where either side does not vary."""
    return float(spearmanr(observed, predicted)[0]) if np.ptp(observed) and np.ptp(predicted) else np.nan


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
