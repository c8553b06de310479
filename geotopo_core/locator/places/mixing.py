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
from ...utils.arrays import row_dots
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

    def take(self, mask: np.ndarray) -> "Posterior":
        """Return the rows of a mask, which may leave a photo without any."""
        return Posterior(
            np.concatenate([[0], np.cumsum(mask)])[self.starts], *(part[mask] for part in self[1:])
        )

    def with_rows(self, photo: np.ndarray, *parts: np.ndarray) -> "Posterior":
        """Add rows, given as for `of`."""
        photo, *joined = map(np.concatenate, zip((self.photo, *self[1:]), (photo, *parts), strict=True))
        return Posterior.of(photo, len(self.starts) - 1, *joined)

    def squared_distances(self, points: np.ndarray) -> np.ndarray:
        """Return each row's squared chord from its photo's point."""
        offsets = np.repeat(points, np.diff(self.starts), axis=0) - self.centre
        return row_dots(offsets, offsets)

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

    @property
    def photo(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def kernel_spreads(self, scales: np.ndarray) -> np.ndarray:
        """Return each candidate's spread at each scale. The globe's stays 1."""
        return np.where(self.spread[:, None] < 1, np.minimum(self.spread[:, None] * scales, 1), 1)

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
        starts, source = candidates.starts, candidates.source
        weights = self.probabilities(self.scores(candidates.features)[0], source, starts)
        if skip_empty:
            weights[starts[:-1][np.diff(starts) == 1]] = np.arange(N_COMPONENTS) == 0
        at, scale = np.nonzero(weights[:, 1:] > _MIN_WEIGHT)
        spread = candidates.kernel_spreads(self.scales)[at, scale]
        source = np.where((candidates.spread[at] < 1) & (spread > candidates.widest), BEYOND, source[at])
        kernels = candidates.centre[at], spread, spread, source, weights[at, scale + 1]
        posterior = posterior._replace(probability=_near_candidates(posterior, candidates, weights))
        return posterior.with_rows(candidates.photo[at], *kernels), weights[:, 1:].sum(axis=1)


@cache
def mixers(path: Path = MIXTURE_WEIGHTS) -> dict[str, Mixer]:
    """Load the mixers "names" and "own_photos", which `benchmarks.tuning.locator_weights` fits."""
    return {
        name: Mixer(*(np.array(parts[field], np.float32) for field in Mixer._fields[:4]))
        for name, parts in json.loads(path.read_text(encoding="utf-8")).items()
    }


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def closeness(squared: float, spread: float) -> float:
    """Return about 1 within a spread, then falling as distance ** -4. A spread of 1 is the globe."""
    return 1.0 if spread >= 1 else (4 * spread**2 / (4 * spread**2 + squared)) ** 2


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
def probabilities_near(
    posterior: Posterior, photos: np.ndarray, centres: np.ndarray, spreads: np.ndarray
) -> np.ndarray:
    """Return `probability_near` for each of the `centres`, given its photo."""
    masses = np.empty(len(photos))
    for at, photo in enumerate(photos):
        masses[at] = probability_near(posterior, photo, centres, at, spreads[at])
    return masses


@njit(cache=True, nogil=True, fastmath=True)
def _near_candidates(posterior: Posterior, candidates: Candidates, weights: np.ndarray) -> np.ndarray:
    """Share out each candidate's first weight among the rows near it, and return each row's sum."""
    centre, spread, before = posterior.centre, posterior.spread, posterior.probability
    probability = np.zeros(len(before))
    for photo in range(len(posterior.starts) - 1):
        for at in range(candidates.starts[photo], candidates.starts[photo + 1]):
            if weights[at, 0] > _MIN_WEIGHT:
                width = candidates.spread[at]
                factor = weights[at, 0] / probability_near(posterior, photo, candidates.centre, at, width)
                for row in range(posterior.starts[photo], posterior.starts[photo + 1]):
                    squared = squared_distance(candidates.centre, at, centre, row) + spread[row] ** 2
                    probability[row] += factor * before[row] * closeness(squared, width)
    return probability
