"""Summarise a posterior: one answer, its uncertainty, its credible radius and the alternatives."""

import numpy as np
from numba import njit

from ...defaults.locator import COVERAGE
from ...geodesy import sphere
from .posterior import ANYWHERE, BEYOND, MIN_SPREAD, WIDE_KERNEL_WEIGHT, Posterior
from .tree import squared_distance

# The likeliest places that are tried as the answer.
_CANDIDATES = 16
# Added to squared distances in Earth radii, so that none is below about 20 m.
_FLOOR = 1e-11


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _is_place(centres: np.ndarray, row: int) -> bool:
    return centres[row, 0] != 0 or centres[row, 1] != 0 or centres[row, 2] != 0


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def decide(posterior: Posterior) -> tuple:
    """Return each photo's answer as a unit vector, and the row of the posterior that it rests on.

    Start at the likely place with the least expected distance, which keeps the mean error low. Then refine by
    Weiszfeld iterations on the expected square root of the distance, which end on a spot and not between two.
    """
    starts, centres, spreads, _, _, probabilities = posterior
    answers, chosen = np.zeros((len(starts) - 1, 3)), starts[:-1].copy()
    for photo in range(len(chosen)):
        low, high, best_loss = starts[photo], starts[photo + 1], 1e300
        for candidate in range(low, min(high, low + _CANDIDATES)):
            loss = 0.0
            for row in range(low, high):
                loss += probabilities[row] * np.sqrt(
                    squared_distance(centres, candidate, centres, row) + spreads[row] ** 2
                )
            if loss < best_loss and _is_place(centres, candidate):
                best_loss, chosen[photo] = loss, candidate
        x, y, z = centres[chosen[photo]]
        for _ in range(8):
            answers[photo, 0], answers[photo, 1], answers[photo, 2] = x, y, z
            x = y = z = strongest = 0.0
            for row in range(low, high):
                root = np.sqrt(squared_distance(answers, photo, centres, row) + spreads[row] ** 2 + _FLOOR)
                weight = probabilities[row] / (root * np.sqrt(root))
                x += weight * centres[row, 0]
                y += weight * centres[row, 1]
                z += weight * centres[row, 2]
                if weight > strongest:
                    strongest, chosen[photo] = weight, row
            length = max(np.sqrt(x * x + y * y + z * z), 1e-300)
            x, y, z = x / length, y / length, z / length
        answers[photo, 0], answers[photo, 1], answers[photo, 2] = x, y, z
    return answers, chosen


def uncertainty(posterior: Posterior, answers: np.ndarray) -> np.ndarray:
    """Return five features of the expected error within the collection, with shape (n, 5).

    They are the logs of its mean, its square-root mean and its geometric mean, the standard deviation of its
    log, and the mean log `wide_spread`, which is large where the training photos are sparse.
    """
    inside = (posterior.source != BEYOND) & (posterior.source != ANYWHERE)
    distance = np.sqrt(posterior.squared_distances(answers) + posterior.spread**2 + _FLOOR)
    log, total = np.log(distance), posterior.total(inside) + 1e-30
    mean, mean_root, mean_log, mean_square, log_wide = (
        (posterior.total(inside * values) + 1e-30) / total
        for values in (distance, np.sqrt(distance), log, log**2, np.log(posterior.wide_spread))
    )
    deviation = np.sqrt(np.maximum(mean_square - mean_log**2, 0))
    return np.column_stack([np.log(mean), 2 * np.log(mean_root), mean_log, deviation, log_wide])


def credible_radius(posterior: Posterior, answers: np.ndarray) -> np.ndarray:
    """Return the chord around each answer that holds `COVERAGE` of its posterior, by bisection."""
    narrow, counts = posterior.spread**2 + MIN_SPREAD**2, np.diff(posterior.starts)
    squares = posterior.squared_distances(answers), narrow, np.maximum(posterior.wide_spread**2, narrow)
    squared, narrow, wide = np.array(squares, np.float32)
    low, high = np.full(len(answers), MIN_SPREAD), np.full(len(answers), 2.0)
    for _ in range(9):
        middle = np.sqrt(low * high)
        slack = np.maximum(np.repeat((middle**2).astype(np.float32), counts) - squared, 0)
        inside = slack * ((1 - WIDE_KERNEL_WEIGHT) / (slack + narrow) + WIDE_KERNEL_WEIGHT / (slack + wide))
        low, high = np.where(posterior.total(inside) < COVERAGE, (middle, high), (low, middle))
    return high


def alternatives(posterior: Posterior, reach: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the likeliest places, best first and padded with NaN, and their probabilities."""
    rows, probabilities = _likeliest_rows(posterior, reach, count)
    rows = np.take_along_axis(rows, np.argsort(-probabilities, axis=1, kind="stable"), 1)
    lonlat = np.where(rows[..., None] >= 0, sphere.to_lonlat(posterior.centre[rows]), np.nan)
    return lonlat, np.minimum(-np.sort(-probabilities), 1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _likeliest_rows(posterior: Posterior, reach: float, count: int) -> tuple:
    """Return up to `count` rows for each photo, two reaches apart, and the probability within a reach."""
    starts, centres, spreads, _, _, probabilities = posterior
    rows, masses = np.full((len(starts) - 1, count), -1), np.zeros((len(starts) - 1, count))
    for photo in range(len(starts) - 1):
        low, high = starts[photo], starts[photo + 1]
        within = np.zeros(min(high - low, 2 * _CANDIDATES + 2 * count))
        for candidate in range(len(within)):
            for row in range(low, high if _is_place(centres, low + candidate) else low):
                if squared_distance(centres, low + candidate, centres, row) <= reach**2:
                    within[candidate] += probabilities[row] * reach**2 / max(reach**2, 2 * spreads[row] ** 2)
        for rank in range(count):
            best = 0
            for candidate in range(len(within)):
                # Among candidates with nearly the same probability around them, keep the likeliest.
                if within[candidate] > 1.05 * within[best]:
                    best = candidate
            if within[best] == 0:
                break
            rows[photo, rank], masses[photo, rank] = low + best, within[best]
            for candidate in range(len(within)):
                if squared_distance(centres, low + best, centres, low + candidate) <= 4 * reach**2:
                    within[candidate] = 0
    return rows, masses
