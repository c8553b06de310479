"""A posterior: the mixture of kernels that says where each photo may have been taken."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ...geodesy import sphere
from ...utils.arrays import row_dots
from .tree import squared_distance

# Where a row of a posterior comes from. BEYOND is a named place that the collection does not cover, and MATCH
# is a training photo that the pixels match.
COLLECTION, NAME, LOCAL_NAME, BEYOND, ANYWHERE, AUTHOR, SAME_DAY, MATCH = range(8)
# A row of a posterior is a mixture of two kernels: one of its `spread`, and one of its `wide_spread`.
WIDE_KERNEL_WEIGHT = 0.35
MIN_SPREAD = 10 / sphere.EARTH_RADIUS_M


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
        ones = np.ones(n)
        return cls(np.arange(n + 1), np.zeros((n, 3)), ones, ones, np.full(n, ANYWHERE), ones)

    @property
    def photo(self) -> np.ndarray:
        """The photo of each row."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def take(self, mask: np.ndarray) -> "Posterior":
        """Return the rows of a mask, which may leave a photo without any."""
        starts = np.concatenate([[0], np.cumsum(mask)])[self.starts]
        return Posterior(starts, *(part[mask] for part in self[1:]))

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

    def log_dispersion(self) -> np.ndarray:
        """Return the expected log distance of each photo from its likeliest place."""
        squared = self.squared_distances(self.centre[self.starts[:-1]]) + self.spread**2 + MIN_SPREAD**2
        return self.total(np.log(squared)) / 2

    def near(self, photos: np.ndarray, centres: np.ndarray, spreads: np.ndarray | float) -> np.ndarray:
        """Return, for each of the `centres`, how much of its photo's posterior lies within about a spread."""
        return _near(self, photos, centres, np.full(len(photos), spreads))

    def drawn_to(
        self, photos: np.ndarray, centres: np.ndarray, spreads: np.ndarray, weights: np.ndarray
    ) -> "Posterior":
        """Replace the probabilities, by sharing out each centre's weight among its photo's rows near it."""
        factors = weights / self.near(photos, centres, spreads)
        return self._replace(probability=self.probability * _pull(self, photos, centres, spreads, factors))


@register_jitable(inline="always")
def closeness(squared: Any, spread: Any) -> Any:
    """Return about 1 within a spread, then falling as distance ** -4. A spread of 1 is the globe."""
    return (4 * spread**2 / (4 * spread**2 + squared * (spread < 1))) ** 2


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _near(posterior: Posterior, photos: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    starts, centre, spread, _, _, probability = posterior
    masses = np.empty(len(photos))
    for at, photo in enumerate(photos):
        mass = 1e-30
        for row in range(starts[photo], starts[photo + 1]):
            squared = squared_distance(centres, at, centre, row) + spread[row] ** 2
            mass += probability[row] * closeness(squared, spreads[at])
        masses[at] = mass
    return masses


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _pull(
    posterior: Posterior, photos: np.ndarray, centres: np.ndarray, spreads: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """Return, for each row, the sum of the centres' factors times their closeness to it."""
    starts, centre, spread, _, _, _ = posterior
    sums = np.zeros(len(spread))
    for at, photo in enumerate(photos):
        for row in range(starts[photo], starts[photo + 1]):
            squared = squared_distance(centres, at, centre, row) + spread[row] ** 2
            sums[row] += factors[at] * closeness(squared, spreads[at])
    return sums
