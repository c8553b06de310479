"""Mix more evidence into a posterior: named places, or the same person's located photos.

Each photo has candidate locations, of which the first is the whole globe. A candidate has several mixture
components: the part of the current posterior near it, and a kernel around it at each of a few scales. A small
neural network weighs all of a photo's components. It was fitted by maximum likelihood.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from ...data import MIXTURE_WEIGHTS
from ...geodesy import sphere
from .scorer import softmax
from .tree import squared_distance

# Where a row of a posterior comes from. BEYOND is a named place that the collection does not cover.
N_SOURCES, N_COMPONENTS = 7, 5
COLLECTION, NAME, LOCAL_NAME, BEYOND, ANYWHERE, AUTHOR, SAME_DAY = range(N_SOURCES)
# A training photo that the pixels match. No mixer has such candidates.
MATCH = N_SOURCES
# A row of a posterior is a mixture of two kernels: one of its `spread`, and one of its `wide_spread`.
WIDE_KERNEL_WEIGHT = 0.35
MIN_SPREAD = 10 / sphere.EARTH_RADIUS_M
# Components with less weight are dropped.
_MIN_WEIGHT = 5e-4


class Posterior(NamedTuple):
    """A mixture of kernels for each photo. Photo i has the rows `starts[i]:starts[i + 1]`, likeliest first.

    `centre` is a unit vector, or zero for anywhere on the globe. The spreads are in Earth radii.
    """

    starts: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    wide_spread: np.ndarray
    source: np.ndarray
    probability: np.ndarray

    @classmethod
    def of(cls, photo: np.ndarray, n: int, *parts: np.ndarray) -> "Posterior":
        """Build from rows in any order, given each row's photo and the other fields."""
        order = np.argsort(2 * photo - parts[-1])
        return cls(np.searchsorted(photo[order], np.arange(n + 1)), *(part.take(order, 0) for part in parts))

    @classmethod
    def anywhere(cls, n: int) -> "Posterior":
        return cls(
            np.arange(n + 1), np.zeros((n, 3)), np.ones(n), np.ones(n), np.full(n, ANYWHERE), np.ones(n)
        )

    @property
    def photo(self) -> np.ndarray:
        """The photo of each row."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def where(self, mask: np.ndarray, other: "Posterior") -> "Posterior":
        """Return this posterior for the photos in `mask`, and `other` for the rest."""
        keep = np.concatenate([mask[self.photo], ~mask[other.photo]])
        pairs = (self.photo, other.photo), *zip(self[1:], other[1:], strict=True)
        photo, *parts = (np.concatenate(pair)[keep] for pair in pairs)
        return Posterior.of(photo, len(mask), *parts)

    def total(self, values: np.ndarray) -> np.ndarray:
        """Return each photo's expectation of a value that is given for each row."""
        return np.add.reduceat(self.probability * values, self.starts[:-1])


class Candidates(NamedTuple):
    """Photo i has the rows `starts[i]:starts[i + 1]`. A kernel wider than `widest` counts as BEYOND."""

    starts: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    source: np.ndarray
    features: np.ndarray
    widest: float = 1.0

    def take(self, mask: np.ndarray) -> "Candidates":
        starts = np.concatenate([[0], np.cumsum(mask)])[self.starts]
        centre, spread, source, features = (part[mask] for part in self[1:-1])
        return Candidates(starts, centre, spread, source, features, self.widest)


class Mixer(NamedTuple):
    """The network that weighs the components. `scales` multiply a candidate's spread.

    The three layers are built in. `bias`, for each source and component, is fitted to each collection.
    """

    scales: np.ndarray
    direct: np.ndarray
    hidden: np.ndarray
    output: np.ndarray
    bias: np.ndarray = np.zeros((N_SOURCES, N_COMPONENTS), np.float32)

    def scores(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the score of each candidate's components, and the hidden layer."""
        hidden = np.maximum(features @ self.hidden, 0)
        return features @ self.direct + hidden @ self.output, hidden

    def probabilities(self, scores: np.ndarray, source: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Return the components' weights, which sum to 1 for each photo."""
        return softmax((scores + self.bias[source]).ravel(), starts * N_COMPONENTS).reshape(scores.shape)

    def mix(
        self, posterior: Posterior, candidates: Candidates, skip_empty: bool = False
    ) -> tuple[Posterior, np.ndarray]:
        """Return the new posterior and each candidate's weight. `skip_empty` spares photos without any."""
        weights = self.probabilities(
            self.scores(candidates.features)[0], candidates.source, candidates.starts
        )
        if skip_empty:
            weights[candidates.starts[:-1][np.diff(candidates.starts) == 1]] = (
                np.arange(weights.shape[1]) == 0
            )
        photo, *parts = _mix(posterior, candidates, weights, self.scales)
        return Posterior.of(photo, len(posterior.starts) - 1, *parts), weights[:, 1:].sum(axis=1)


@cache
def mixers(path: Path = MIXTURE_WEIGHTS) -> dict[str, Mixer]:
    """Load the mixers "names" and "own_photos", which `benchmarks.tuning.locator_weights` fits."""
    return {
        name: Mixer(*(np.array(parts[field], np.float32) for field in Mixer._fields[:4]))
        for name, parts in json.loads(path.read_text(encoding="utf-8")).items()
    }


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def closeness(squared: float, spread: float) -> float:
    """Return about 1 within a spread, falling with the fourth power of the distance. A spread of 1 is the
    globe.
    """
    return 1.0 if spread >= 1 else (4 * spread**2 / (4 * spread**2 + squared)) ** 2


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def kernel_spread(spread: float, scale: float) -> float:
    return 1.0 if spread >= 1 else min(spread * scale, 1.0)


@njit(cache=True, nogil=True, fastmath=True)
def probability_near(posterior: Posterior, photo: int, centres: np.ndarray, at: int, spread: float) -> float:
    """Return how much of a photo's posterior lies near `centres[at]`."""
    centre, spreads, probability, mass = posterior.centre, posterior.spread, posterior.probability, 1e-30
    for row in range(posterior.starts[photo], posterior.starts[photo + 1]):
        mass += probability[row] * closeness(
            squared_distance(centres, at, centre, row) + spreads[row] ** 2, spread
        )
    return mass


@njit(cache=True, nogil=True, fastmath=True)
def log_dispersion(posterior: Posterior, photo: int) -> float:
    """Return the expected log distance of a photo from its likeliest place."""
    centre, spreads, first, total = posterior.centre, posterior.spread, posterior.starts[photo], 0.0
    for row in range(first, posterior.starts[photo + 1]):
        squared = squared_distance(centre, first, centre, row) + spreads[row] ** 2 + MIN_SPREAD**2
        total += posterior.probability[row] * np.log(squared) / 2
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _mix(posterior: Posterior, candidates: Candidates, weights: np.ndarray, scales: np.ndarray) -> tuple:
    old, capacity = len(posterior.probability), len(posterior.probability) + len(weights) * len(scales)
    photos, source, probability = (
        np.empty(capacity, np.int64),
        np.empty(capacity, np.int64),
        np.zeros(capacity),
    )
    centre, spread, wide_spread = np.empty((capacity, 3)), np.empty(capacity), np.empty(capacity)
    for row in range(old):
        spread[row], wide_spread[row], source[row] = (
            posterior.spread[row],
            posterior.wide_spread[row],
            posterior.source[row],
        )
        for axis in range(3):
            centre[row, axis] = posterior.centre[row, axis]
    size, before, around = old, posterior.probability, candidates.centre
    for photo in range(len(posterior.starts) - 1):
        low, high = posterior.starts[photo], posterior.starts[photo + 1]
        photos[low:high] = photo
        for at in range(candidates.starts[photo], candidates.starts[photo + 1]):
            width = candidates.spread[at]
            if weights[at, 0] > _MIN_WEIGHT:
                factor = weights[at, 0] / probability_near(posterior, photo, around, at, width)
                for row in range(low, high):
                    squared = squared_distance(around, at, centre, row) + spread[row] ** 2
                    probability[row] += factor * before[row] * closeness(squared, width)
            for scale in range(len(scales)):
                if weights[at, scale + 1] > _MIN_WEIGHT:
                    photos[size], probability[size] = photo, weights[at, scale + 1]
                    spread[size] = wide_spread[size] = kernel_spread(width, scales[scale])
                    source[size] = (
                        BEYOND if width < 1 and spread[size] > candidates.widest else candidates.source[at]
                    )
                    for axis in range(3):
                        centre[size, axis] = around[at, axis]
                    size += 1
    return photos[:size], centre[:size], spread[:size], wide_spread[:size], source[:size], probability[:size]
