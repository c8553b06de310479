"""Fitting a mixer to photos whose true locations are known."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numba import njit

from .mixing import (
    ANYWHERE,
    BEYOND,
    GAP_WEIGHT,
    LEAST_SPREAD,
    Candidates,
    Mixer,
    Posterior,
    closeness,
    kernel_spread,
    squared_gap,
)

_ROUNDS = 12
# Photos crowd onto a small part of the globe. Unless "anywhere" does too, any town beats having none.
_CROWDING = 30
# A bias moves only as far as it has many more authors than this behind it.
_PRIOR_AUTHORS = 2.0
# None of a city's photos lies beyond it, and yet the next one may.
_LEAST_BEYOND = -0.5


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
class Recorder:
    """Stands in for a mixer, and notes examples. It must see the photos of `truth` in their order."""

    mixer: Mixer
    truth: np.ndarray
    weights: np.ndarray
    examples: list[Examples] = field(default_factory=list)

    def mix(
        self, posterior: Posterior, candidates: Candidates, unless_alone: bool = False
    ) -> tuple[Posterior, np.ndarray]:
        done, counts = sum(len(part.counts) for part in self.examples), np.diff(candidates.starts)
        rows = slice(done, done + len(counts))
        densities = _densities(posterior, candidates, self.mixer.scales, self.truth[rows])
        self.examples.append(
            Examples(
                self.weights[rows], counts, candidates.source.copy(), candidates.features.copy(), densities
            )
        )
        return self.mixer.mix(posterior, candidates, unless_alone)


def responsibilities(shares: np.ndarray, densities: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """How much of each photo's true location each of its components explains."""
    explained = shares * densities + 1e-200
    return (
        explained / np.repeat(np.add.reduceat(explained.sum(axis=1), starts[:-1]), np.diff(starts))[:, None]
    )


def tuned(mixer: Mixer, parts: list[Examples]) -> Mixer:
    """With biases for one collection, by iterative scaling."""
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
        shares = mixer._replace(bias=bias).shares(scores, examples.source, starts)
        earned, given = by_source @ responsibilities(shares, examples.densities, starts), by_source @ shares
        bias += np.log(
            (earned + _PRIOR_AUTHORS * np.exp(-bias / 2)) / (given + _PRIOR_AUTHORS * np.exp(bias / 2))
        )
        bias[BEYOND] = np.maximum(bias[BEYOND], _LEAST_BEYOND)
    return mixer._replace(bias=bias)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _kernel(squared: float, spread: float) -> float:
    """Student's t with two degrees of freedom in the plane, of which `spread` holds half."""
    scale = spread**2 + LEAST_SPREAD**2
    return _CROWDING / 4 if spread >= 1 else scale / (squared + scale) ** 2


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
                apart = squared_gap(candidates.centre, at, centres, row)
                error = squared_gap(truth, photo, centres, row)
                share = posterior.share[row] * closeness(apart + spreads[row] ** 2, width)
                wide = _kernel(error, max(posterior.gap[row], spreads[row]))
                densities[at, 0] += share * (
                    (1 - GAP_WEIGHT) * _kernel(error, spreads[row]) + GAP_WEIGHT * wide
                )
                total += share
            densities[at, 0] /= total
            for scale in range(len(scales)):
                error = squared_gap(truth, photo, candidates.centre, at)
                densities[at, scale + 1] = _kernel(error, kernel_spread(width, scales[scale]))
    return densities
