"""The radius that holds the truth, learned from how a method did for authors that it had not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..geodesy import sphere
from .method import Estimate, Group, HeldOut

_CONTENTS = 4
_FOLDS = 5
_FEW_AUTHORS = 15
_RIDGE = 1.0
_PRIOR_WEIGHT = 8
# Between every author and every photo weighing the same.
_OWN_DAMPING = 0.75
# What each `Group`'s own radius needs in most collections, and the least that it is ever given.
_USUAL_FACTORS, _LEAST_FACTORS = np.array([1, 0.7, 0.8, 0.55, 0.9]), np.array([1, 0.5, 0.3, 0.1, 0.9])
LONGEST_M = np.pi * sphere.EARTH_RADIUS_M


class Radii(NamedTuple):
    """For each kind of content, the log radius is linear in the uncertainty, held between `low` and `high`.

    `blind_m` serves the photos with no evidence. `factors` scale the method's own radius in each `Group` but
    the first.
    """

    slopes: np.ndarray
    offsets: np.ndarray
    low: np.ndarray
    high: np.ndarray
    blind_m: np.ndarray
    factors: np.ndarray = _USUAL_FACTORS

    @classmethod
    def untrained(cls) -> "Radii":
        none = np.zeros((_CONTENTS, 0))
        return cls(none, np.full(_CONTENTS, np.log(LONGEST_M)), none, none, np.array([LONGEST_M]))

    def __call__(self, estimate: Estimate, content: np.ndarray) -> np.ndarray:
        # A locator of format 1 was calibrated on the first signs alone.
        signs = np.clip(estimate.uncertainty[:, : self.low.shape[1]], self.low[content], self.high[content])
        radius = np.exp((signs * self.slopes[content]).sum(axis=1) + self.offsets[content])
        group, credible_m = estimate.own_radii()
        radius = np.where(estimate.informed, radius, self.blind_m)
        radius = np.where(
            group == Group.COLLECTION,
            radius,
            credible_m * np.where(estimate.informed, self.factors[group], 1),
        )
        least = np.where(group == Group.OUTSIDE, defaults.MIN_OUTSIDE_RADIUS_M, defaults.MIN_RADIUS_M)
        return np.clip(radius, least, LONGEST_M)


def learn_radii(trials: Sequence[HeldOut], blind_errors_m: np.ndarray, authors: np.ndarray) -> Radii:
    """Quantile regression in which every author weighs the same, set to its coverage out of sample.

    `blind_errors_m` are the distances from the answer without evidence to the photos of `authors`.
    """
    pooled = HeldOut(*map(np.concatenate, zip(*trials, strict=True)))
    factors = _USUAL_FACTORS.copy()
    for group in Group.NAMES, Group.AUTHOR, Group.SAME_DAY:
        own = HeldOut(*(part[pooled.group == group] for part in pooled))
        factors[group] *= calibrated_factor(
            own.error_m / (own.credible_m * factors[group]), equal_weights(own.authors) ** _OWN_DAMPING
        )
    pooled = HeldOut(*(part[pooled.group == Group.COLLECTION] for part in pooled))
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
    return Radii(slopes, offsets, low, high, np.array([blind]), np.maximum(factors, _LEAST_FACTORS))


def calibrated_factor(ratios: np.ndarray, weights: np.ndarray) -> float:
    """What makes radii hold, given errors over radii. With few of those, it stays near 1."""
    if not len(ratios):
        return 1.0
    quantile = np.clip(weighted_quantile(ratios, weights, defaults.COVERAGE), 0.02, 50)
    return float(quantile ** (weights.sum() / (weights.sum() + _PRIOR_WEIGHT)))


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
