"""The radius that holds the truth, learned from how a method did for authors that it had not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..spatial import sphere
from .method import HeldOut

_CONTENTS = 4
_FOLDS = 5
_FEW_AUTHORS = 15
_RIDGE = 1.0
_LONGEST_M = np.pi * sphere.EARTH_RADIUS_M


class Radii(NamedTuple):
    """For each kind of content, the log radius is linear in the uncertainty, held between `low` and `high`.

    `blind_m` serves the photos with no evidence.
    """

    slopes: np.ndarray
    offsets: np.ndarray
    low: np.ndarray
    high: np.ndarray
    blind_m: np.ndarray

    def __call__(self, uncertainty: np.ndarray, content: np.ndarray, informed: np.ndarray) -> np.ndarray:
        uncertainty = np.clip(uncertainty, self.low[content], self.high[content])
        radius = np.exp((uncertainty * self.slopes[content]).sum(axis=1) + self.offsets[content])
        return np.clip(np.where(informed, radius, self.blind_m), defaults.MIN_RADIUS_M, _LONGEST_M)


def learn_radii(trials: Sequence[HeldOut], blind_errors_m: np.ndarray, authors: np.ndarray) -> Radii:
    """Quantile regression in which every author weighs the same, set to its coverage out of sample.

    `blind_errors_m` are the distances from the answer without evidence to the photos of `authors`.
    """
    pooled = HeldOut(*map(np.concatenate, zip(*trials, strict=True)))
    blind = weighted_quantile(blind_errors_m, equal_weights(authors), defaults.COVERAGE)
    slopes, low, high = np.zeros((3, _CONTENTS, pooled.uncertainty.shape[1]))
    offsets = np.full(_CONTENTS, np.log(blind + 1))
    for content in range(1, _CONTENTS):
        rows = pooled.content == content
        if len(np.unique(pooled.authors[rows])) < _FEW_AUTHORS:
            # Those with less to go on, which errs on the side of caution, or else the only ones there are.
            rows = (pooled.content | content) == content
        if rows.any():
            uncertainty = pooled.uncertainty[rows]
            low[content], high[content] = uncertainty.min(axis=0), uncertainty.max(axis=0)
            slopes[content], offsets[content] = _fit(
                uncertainty, np.log(pooled.error_m[rows] + 1), pooled.authors[rows]
            )
    return Radii(slopes, offsets, low, high, np.array([blind]))


def equal_weights(authors: np.ndarray) -> np.ndarray:
    """Weights of photos that sum to 1 for each author."""
    _, codes, counts = np.unique(authors, return_inverse=True, return_counts=True)
    return 1 / counts[codes]


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return float(values[order[min(np.searchsorted(running, share * running[-1]), len(values) - 1)]])


def _fit(uncertainty: np.ndarray, log_errors: np.ndarray, authors: np.ndarray) -> tuple[np.ndarray, float]:
    weights, folds = equal_weights(authors), np.unique(authors, return_inverse=True)[1] % _FOLDS
    mean, scale = uncertainty.mean(axis=0), uncertainty.std(axis=0) + 1e-6
    design = np.column_stack([(uncertainty - mean) / scale, np.ones(len(uncertainty))])
    coefficients = _regress(design, log_errors, weights)
    residuals = log_errors - design @ coefficients
    for fold in range(_FOLDS if folds.max() == _FOLDS - 1 else 0):
        out = folds == fold
        residuals[out] = log_errors[out] - design[out] @ _regress(
            design[~out], log_errors[~out], weights[~out]
        )
    slopes, count = coefficients[:-1] / scale, weights.sum()
    # As in conformal prediction: with few authors, the next one is likelier to fall outside their quantile.
    share = defaults.COVERAGE * (count + 1) / count
    return slopes, coefficients[-1] - slopes @ mean + weighted_quantile(residuals, weights, share)


def _regress(design: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The pinball loss with a ridge, by reweighted least squares."""
    ridge = np.diag([*[_RIDGE] * (design.shape[1] - 1), 0])
    pull = weights
    for _ in range(30):
        coefficients = np.linalg.solve((design.T * pull) @ design + ridge, design.T @ (pull * targets))
        residuals = targets - design @ coefficients
        sides = np.where(residuals > 0, defaults.COVERAGE, 1 - defaults.COVERAGE)
        pull = weights * sides / np.maximum(np.abs(residuals), 0.05)
    return coefficients
