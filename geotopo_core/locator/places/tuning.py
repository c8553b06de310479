"""Fit a mixer's biases to one collection, by the likelihood of held-out photos' true locations."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numba import njit

from .mixing import (
    ANYWHERE,
    BEYOND,
    MIN_SPREAD,
    WIDE_KERNEL_WEIGHT,
    Candidates,
    Mixer,
    Posterior,
    closeness,
    kernel_spread,
)
from .tree import squared_distance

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
    def pooled(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass
class ExampleRecorder:
    """Wraps a mixer and records training examples. It must see the photos in the order of `truth`."""

    mixer: Mixer
    truth: np.ndarray
    weights: np.ndarray
    examples: list[Examples] = field(default_factory=list)

    def mix(
        self, posterior: Posterior, candidates: Candidates, skip_empty: bool = False
    ) -> tuple[Posterior, np.ndarray]:
        done, counts = sum(len(part.counts) for part in self.examples), np.diff(candidates.starts)
        rows = slice(done, done + len(counts))
        densities = _densities(posterior, candidates, self.mixer.scales, self.truth[rows])
        self.examples.append(
            Examples(
                self.weights[rows], counts, candidates.source.copy(), candidates.features.copy(), densities
            )
        )
        return self.mixer.mix(posterior, candidates, skip_empty)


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


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _kernel(squared: float, spread: float) -> float:
    """Return the density of a bivariate Student's t (2 degrees of freedom) with half in `spread`."""
    scale = spread**2 + MIN_SPREAD**2
    return _ANYWHERE_DENSITY / 4 if spread >= 1 else scale / (squared + scale) ** 2


@njit(cache=True, nogil=True, fastmath=True)
def _densities(
    posterior: Posterior, candidates: Candidates, scales: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    densities = np.zeros((len(candidates.spread), len(scales) + 1))
    centres = posterior.centre
    spreads = posterior.spread
    for photo in range(len(truth)):
        for at in range(candidates.starts[photo], candidates.starts[photo + 1]):
            width, total = candidates.spread[at], 1e-30
            for row in range(posterior.starts[photo], posterior.starts[photo + 1]):
                squared = squared_distance(candidates.centre, at, centres, row)
                error = squared_distance(truth, photo, centres, row)
                probability = posterior.probability[row] * closeness(squared + spreads[row] ** 2, width)
                wide = _kernel(error, max(posterior.wide_spread[row], spreads[row]))
                densities[at, 0] += probability * (
                    (1 - WIDE_KERNEL_WEIGHT) * _kernel(error, spreads[row]) + WIDE_KERNEL_WEIGHT * wide
                )
                total += probability
            densities[at, 0] /= total
            for scale in range(len(scales)):
                error = squared_distance(truth, photo, candidates.centre, at)
                densities[at, scale + 1] = _kernel(error, kernel_spread(width, scales[scale]))
    return densities
