"""Fit a mixer's biases to one collection, by the likelihood of held-out photos' true locations."""

from typing import NamedTuple

import numpy as np

from .mixing import (
    ANYWHERE,
    BEYOND,
    MIN_SPREAD,
    WIDE_KERNEL_WEIGHT,
    Candidates,
    Mixer,
    Posterior,
    probabilities_near,
)

_ROUNDS = 12
# The density of "anywhere" is this many times uniform, since photos cover little of the globe.
_ANYWHERE_DENSITY = 30
# Smoothing: pseudo-authors that pull each bias towards zero.
_PRIOR_AUTHORS = 2.0
# The lowest bias of places beyond the collection: no training photo lies there, but a new one may.
_MIN_BEYOND_BIAS = -0.5


class Examples(NamedTuple):
    """Each photo's weight and count of candidates; and each component's density at the true location."""

    weights: np.ndarray
    counts: np.ndarray
    source: np.ndarray
    features: np.ndarray
    densities: np.ndarray

    @classmethod
    def of(
        cls,
        mixer: Mixer,
        posterior: Posterior,
        candidates: Candidates,
        truth: np.ndarray,
        weights: np.ndarray,
    ) -> "Examples":
        """Make the examples of photos whose true locations are the unit vectors `truth`."""
        errors, wide = posterior.squared_distances(truth), np.maximum(posterior.wide_spread, posterior.spread)
        density = (1 - WIDE_KERNEL_WEIGHT) * _kernel(errors, posterior.spread)
        density += WIDE_KERNEL_WEIGHT * _kernel(errors, wide)
        weighed = posterior._replace(probability=posterior.probability * density)
        where = candidates.photo, candidates.centre, candidates.spread
        near = probabilities_near(weighed, *where) / probabilities_near(posterior, *where)
        errors = ((truth[candidates.photo] - candidates.centre) ** 2).sum(axis=1, keepdims=True)
        densities = np.column_stack([near, _kernel(errors, candidates.kernel_spreads(mixer.scales))])
        return cls(
            weights, np.diff(candidates.starts), candidates.source, candidates.features.copy(), densities
        )

    @classmethod
    def pooled(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def responsibilities(probabilities: np.ndarray, densities: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the posterior probability of each component, given the true location (the E step of EM)."""
    explained = probabilities * densities + 1e-200
    return (
        explained / np.repeat(np.add.reduceat(explained.sum(axis=1), starts[:-1]), np.diff(starts))[:, None]
    )


def fit_bias(mixer: Mixer, parts: list[Examples]) -> Mixer:
    """Return the mixer with biases fitted by iterative scaling."""
    if not parts:
        return mixer
    examples = Examples.pooled(parts)
    starts = np.concatenate([[0], np.cumsum(examples.counts)])
    by_source = (examples.source == np.arange(len(mixer.bias))[:, None]) * np.repeat(
        examples.weights, examples.counts
    )
    by_source[ANYWHERE] = 0
    scores, bias = mixer.scores(examples.features)[0], np.zeros(mixer.bias.shape, np.float32)
    for _ in range(_ROUNDS):
        probabilities = mixer._replace(bias=bias).probabilities(scores, examples.source, starts)
        observed, expected = (
            by_source @ responsibilities(probabilities, examples.densities, starts),
            by_source @ probabilities,
        )
        bias += np.log(
            (observed + _PRIOR_AUTHORS * np.exp(-bias / 2)) / (expected + _PRIOR_AUTHORS * np.exp(bias / 2))
        )
        bias[BEYOND] = np.maximum(bias[BEYOND], _MIN_BEYOND_BIAS)
    return mixer._replace(bias=bias)


def _kernel(squared: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Return the density of a bivariate Student's t (2 degrees of freedom) with half in `spread`."""
    scale = spread**2 + MIN_SPREAD**2
    return np.where(spread >= 1, _ANYWHERE_DENSITY / 4, scale / (squared + scale) ** 2)
