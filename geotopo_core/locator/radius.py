"""Predict the radius that holds the true location, from the errors for held-out authors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..geodesy import sphere
from .method import Estimate, HeldOut, RadiusGroup

# The values of `Collection.content`. One with too few held-out authors borrows from the others.
_CONTENTS, _MIN_AUTHORS = 4, 15
# Holding out an author removes the only references of most of their photos, so fewer are recognised than of
# new photos: in London 11% of the unverified ones against 47%. As for `MATCH_WEIGHTS`, both kinds weigh half.
_PIXELS, _RECOGNISED_M, _MIN_RECOGNISED_SHARE = 2, 100, 0.5
_FOLDS, _RIDGE = 5, 1.0
# A factor is shrunk towards 1 as if this many more authors had needed exactly 1.
_PRIOR_WEIGHT = 8
# For the factors, an author's n photos together weigh n ** (1 - _DAMPING).
_DAMPING = 0.75
# For each `RadiusGroup`: the factor that suited the benchmark collections, and the lowest that is allowed.
_PRIOR_FACTORS, _MIN_FACTORS = np.array([1, 0.7, 0.8, 0.55, 0.9, 1]), np.array([1, 0.5, 0.3, 0.1, 0.9, 0.8])
LONGEST_M = np.pi * sphere.EARTH_RADIUS_M


class RadiusModel(NamedTuple):
    """A linear model of the log radius for each kind of content, on features clipped to `low` and `high`.

    `blind_m` is the radius of photos without evidence. `factors` has an entry for each `RadiusGroup`.
    """

    slopes: np.ndarray
    offsets: np.ndarray
    low: np.ndarray
    high: np.ndarray
    blind_m: np.ndarray
    factors: np.ndarray = _PRIOR_FACTORS

    @classmethod
    def untrained(cls) -> "RadiusModel":
        none = np.zeros((_CONTENTS, 0))
        return cls(none, np.full(_CONTENTS, np.log(LONGEST_M)), none, none, np.array([LONGEST_M]))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "RadiusModel":
        """Older formats have the factors of fewer groups, or none."""
        factors = arrays.get("factors", np.empty(0))
        return cls(**arrays | {"factors": np.concatenate([factors, _PRIOR_FACTORS[len(factors) :]])})

    def __call__(self, estimate: Estimate, content: np.ndarray) -> np.ndarray:
        # A locator of format 1 was calibrated on the first features alone.
        features, group = estimate.uncertainty[:, : self.low.shape[1]], estimate.group
        features = np.clip(features, self.low[content], self.high[content])
        learned_m = np.exp((features * self.slopes[content]).sum(axis=1) + self.offsets[content])
        learned_m = np.where(estimate.informed, learned_m, self.blind_m)
        scaled_m = estimate.credible_m * np.where(estimate.informed, self.factors[group], 1)
        least_m = np.where(group == RadiusGroup.OUTSIDE, defaults.MIN_OUTSIDE_RADIUS_M, defaults.MIN_RADIUS_M)
        return np.clip(np.where(group == RadiusGroup.COLLECTION, learned_m, scaled_m), least_m, LONGEST_M)


def fit_radius_model(
    held_out: Sequence[HeldOut], blind_errors_m: np.ndarray, authors: np.ndarray, recognises: bool
) -> RadiusModel:
    """Fit a quantile regression in which every author weighs the same.

    `blind_errors_m` are the errors that the answer without evidence has for the photos of `authors`.
    """
    pooled = HeldOut(*map(np.concatenate, zip(*held_out, strict=True)))
    factors = _PRIOR_FACTORS.copy()
    for group in RadiusGroup.NAMES, RadiusGroup.AUTHOR, RadiusGroup.SAME_DAY, RadiusGroup.MATCH:
        members = pooled.take(pooled.group == group)
        ratios = members.error_m / (members.credible_m * factors[group])
        factors[group] *= calibrated_factor(ratios, equal_weights(members.authors) ** _DAMPING)
    pooled = pooled.take(pooled.group == RadiusGroup.COLLECTION)
    blind = weighted_quantile(blind_errors_m, equal_weights(authors), defaults.COVERAGE)
    slopes, low, high = np.zeros((3, _CONTENTS, pooled.uncertainty.shape[1]))
    offsets = np.full(_CONTENTS, np.log(blind + 1))
    for content in range(1, _CONTENTS):
        rows = pooled.content == content
        if len(np.unique(pooled.authors[rows])) < _MIN_AUTHORS:
            # Pool with the photos that have less content, which errs towards larger radii.
            rows = (pooled.content | content) == content
        if rows.any():
            members = pooled.take(rows)
            low[content], high[content] = members.uncertainty.min(axis=0), members.uncertainty.max(axis=0)
            weights = equal_weights(members.authors)
            if recognises and content == _PIXELS:
                weights = _with_min_share(weights, members.error_m <= _RECOGNISED_M, _MIN_RECOGNISED_SHARE)
            slopes[content], offsets[content] = _fit_radius(members, weights)
    return RadiusModel(slopes, offsets, low, high, np.array([blind]), np.maximum(factors, _MIN_FACTORS))


def calibrated_factor(ratios: np.ndarray, weights: np.ndarray) -> float:
    """Return the factor that gives radii their coverage, from ratios of error to radius."""
    if not len(ratios):
        return 1.0
    quantile = np.clip(weighted_quantile(ratios, weights, defaults.COVERAGE), 0.02, 50)
    return float(quantile ** (weights.sum() / (weights.sum() + _PRIOR_WEIGHT)))


def equal_weights(authors: np.ndarray) -> np.ndarray:
    """Return photo weights that sum to 1 for each author."""
    _, codes, counts = np.unique(authors, return_inverse=True, return_counts=True)
    return 1 / counts[codes]


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return float(values[order[min(np.searchsorted(running, share * running[-1]), len(values) - 1)]])


def _with_min_share(weights: np.ndarray, mask: np.ndarray, share: float) -> np.ndarray:
    """Move weight to `mask` until it has `share`, but raise none more than fourfold."""
    now = weights[mask].sum() / weights.sum()
    if not 0 < now < share:
        return weights
    share = min(share, 4 * now)
    return weights * np.where(mask, share / now, (1 - share) / (1 - now))


def _fit_radius(photos: HeldOut, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the slopes, and the offset at which cross-validated residuals have the wanted coverage."""
    uncertainty, log_errors = photos.uncertainty, np.log(photos.error_m + 1)
    folds = np.unique(photos.authors, return_inverse=True)[1] % _FOLDS
    mean, scale = uncertainty.mean(axis=0), uncertainty.std(axis=0) + 1e-6
    design = np.column_stack([(uncertainty - mean) / scale, np.ones(len(uncertainty))])
    coefficients = _quantile_regression(design, log_errors, weights)
    residuals = log_errors - design @ coefficients
    for fold in range(_FOLDS if folds.max() == _FOLDS - 1 else 0):
        out = folds == fold
        without_fold = _quantile_regression(design[~out], log_errors[~out], weights[~out])
        residuals[out] = log_errors[out] - design[out] @ without_fold
    slopes, count = coefficients[:-1] / scale, weights.sum()
    # As in conformal prediction: with few authors, the next one is likelier to fall outside their quantile.
    share = defaults.COVERAGE * (count + 1) / count
    return slopes, coefficients[-1] - slopes @ mean + weighted_quantile(residuals, weights, share)


def _quantile_regression(design: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Minimise the pinball loss with a ridge penalty, by iteratively reweighted least squares."""
    ridge = np.diag([*[_RIDGE] * (design.shape[1] - 1), 0])
    reweighted = weights
    for _ in range(30):
        normal_matrix = (design.T * reweighted) @ design + ridge
        coefficients = np.linalg.solve(normal_matrix, design.T @ (reweighted * targets))
        residuals = targets - design @ coefficients
        sides = np.where(residuals > 0, defaults.COVERAGE, 1 - defaults.COVERAGE)
        reweighted = weights * sides / np.maximum(np.abs(residuals), 0.05)
    return coefficients
