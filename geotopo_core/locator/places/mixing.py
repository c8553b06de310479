"""Mixing more evidence into a posterior: named places, and the same person's located photos.

Each photo has candidates, of which the first is the whole globe. A candidate offers components: the posterior
so far, as much of it as lies near the candidate, and a kernel around the candidate at each of a few scales. A
small neural network weighs all of a photo's components, and was fitted by the likelihood of true locations.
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

# Where a row of a posterior comes from. BEYOND is a named place that the collection does not cover.
N_SOURCES, N_COMPONENTS = 7, 5
COLLECTION, NAME, LOCAL_NAME, BEYOND, ANYWHERE, AUTHOR, SAME_DAY = range(N_SOURCES)
# A row is two kernels: one of its own spread, and with this weight one as wide as the gaps between authors.
GAP_WEIGHT = 0.35
LEAST_SPREAD = 10 / sphere.EARTH_RADIUS_M
_LEAST_SHARE = 5e-4


class Posterior(NamedTuple):
    """Photo i is in one of the places `starts[i]:starts[i + 1]`, likeliest first, each with its `share`.

    `centre` is a unit vector, or zero for anywhere on the globe. `spread` and `gap` are in Earth radii.
    """

    starts: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    gap: np.ndarray
    source: np.ndarray
    share: np.ndarray

    @classmethod
    def of(cls, photo: np.ndarray, n: int, *parts: np.ndarray) -> "Posterior":
        """From rows in any order."""
        order = np.argsort(2 * photo - parts[-1])
        return cls(np.searchsorted(photo[order], np.arange(n + 1)), *(part.take(order, 0) for part in parts))

    @classmethod
    def anywhere(cls, n: int) -> "Posterior":
        return cls(
            np.arange(n + 1), np.zeros((n, 3)), np.ones(n), np.ones(n), np.full(n, ANYWHERE), np.ones(n)
        )

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each photo's expectation of a value that is given for each row."""
        return np.add.reduceat(self.share * values, self.starts[:-1])


class Candidates(NamedTuple):
    """Photo i has the rows `starts[i]:starts[i + 1]`. A kernel wider than `widest` counts as BEYOND."""

    starts: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    source: np.ndarray
    features: np.ndarray
    widest: float = 1.0


class Mixer(NamedTuple):
    """`scales` multiply a candidate's spread. Then come the layers of the neural network, which are the same
    for all collections, and one collection's own `bias` for each source and component.
    """

    scales: np.ndarray
    direct: np.ndarray
    hidden: np.ndarray
    output: np.ndarray
    bias: np.ndarray = np.zeros((N_SOURCES, N_COMPONENTS), np.float32)

    def scores(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each candidate's components; and the hidden layer."""
        hidden = np.maximum(features @ self.hidden, 0)
        return features @ self.direct + hidden @ self.output, hidden

    def shares(self, scores: np.ndarray, source: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """They sum to 1 for a photo."""
        return softmax((scores + self.bias[source]).ravel(), starts * N_COMPONENTS).reshape(scores.shape)

    def mix(
        self, posterior: Posterior, candidates: Candidates, unless_alone: bool = False
    ) -> tuple[Posterior, np.ndarray]:
        """The new posterior, and each candidate's weight. `unless_alone` spares photos without any."""
        weights = self.shares(self.scores(candidates.features)[0], candidates.source, candidates.starts)
        if unless_alone:
            weights[candidates.starts[:-1][np.diff(candidates.starts) == 1]] = (
                np.arange(weights.shape[1]) == 0
            )
        photo, *parts = _mix(posterior, candidates, weights, self.scales)
        return Posterior.of(photo, len(posterior.starts) - 1, *parts), weights[:, 1:].sum(axis=1)


@cache
def mixers(path: Path = MIXTURE_WEIGHTS) -> dict[str, Mixer]:
    """For "names" and "own_photos". `benchmarks.tuning.locator_weights` fits them."""
    return {
        name: Mixer(*(np.array(parts[field], np.float32) for field in Mixer._fields[:4]))
        for name, parts in json.loads(path.read_text(encoding="utf-8")).items()
    }


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def squared_gap(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    return (a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2 + (a[i, 2] - b[j, 2]) ** 2


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def closeness(squared: float, spread: float) -> float:
    """1 within a spread, and falling with the fourth power of the distance beyond it. The globe holds all."""
    return 1.0 if spread >= 1 else (4 * spread**2 / (4 * spread**2 + squared)) ** 2


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def kernel_spread(spread: float, scale: float) -> float:
    return 1.0 if spread >= 1 else min(spread * scale, 1.0)


@njit(cache=True, nogil=True, fastmath=True)
def mass_near(posterior: Posterior, photo: int, centres: np.ndarray, at: int, spread: float) -> float:
    """How much of a photo's posterior lies near `centres[at]`."""
    centre, spreads, share, mass = posterior.centre, posterior.spread, posterior.share, 1e-30
    for row in range(posterior.starts[photo], posterior.starts[photo + 1]):
        mass += share[row] * closeness(squared_gap(centres, at, centre, row) + spreads[row] ** 2, spread)
    return mass


@njit(cache=True, nogil=True, fastmath=True)
def log_dispersion(posterior: Posterior, photo: int) -> float:
    """The expected log distance of a photo from its likeliest place."""
    centre, spreads, first, total = posterior.centre, posterior.spread, posterior.starts[photo], 0.0
    for row in range(first, posterior.starts[photo + 1]):
        squared = squared_gap(centre, first, centre, row) + spreads[row] ** 2 + LEAST_SPREAD**2
        total += posterior.share[row] * np.log(squared) / 2
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _mix(posterior: Posterior, candidates: Candidates, weights: np.ndarray, scales: np.ndarray) -> tuple:
    old, room = len(posterior.share), len(posterior.share) + len(weights) * len(scales)
    photos, source, share = np.empty(room, np.int64), np.empty(room, np.int64), np.zeros(room)
    centre, spread, gap = np.empty((room, 3)), np.empty(room), np.empty(room)
    for row in range(old):
        spread[row], gap[row], source[row] = posterior.spread[row], posterior.gap[row], posterior.source[row]
        for axis in range(3):
            centre[row, axis] = posterior.centre[row, axis]
    size, before, around = old, posterior.share, candidates.centre
    for photo in range(len(posterior.starts) - 1):
        low, high = posterior.starts[photo], posterior.starts[photo + 1]
        photos[low:high] = photo
        for at in range(candidates.starts[photo], candidates.starts[photo + 1]):
            width = candidates.spread[at]
            if weights[at, 0] > _LEAST_SHARE:
                factor = weights[at, 0] / mass_near(posterior, photo, around, at, width)
                for row in range(low, high):
                    squared = squared_gap(around, at, centre, row) + spread[row] ** 2
                    share[row] += factor * before[row] * closeness(squared, width)
            for scale in range(len(scales)):
                if weights[at, scale + 1] > _LEAST_SHARE:
                    photos[size], share[size] = photo, weights[at, scale + 1]
                    spread[size] = gap[size] = kernel_spread(width, scales[scale])
                    source[size] = (
                        BEYOND if width < 1 and spread[size] > candidates.widest else candidates.source[at]
                    )
                    for axis in range(3):
                        centre[size, axis] = around[at, axis]
                    size += 1
    return photos[:size], centre[:size], spread[:size], gap[:size], source[:size], share[:size]
