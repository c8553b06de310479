"""Summarise a posterior: one answer, its uncertainty, its credible radius and the alternatives."""

import numpy as np
from numba import njit

from ...defaults.locator import COVERAGE
from .mixing import ANYWHERE, BEYOND, MIN_SPREAD, WIDE_KERNEL_WEIGHT, Posterior
from .tree import squared_distance

# The likeliest places that are tried as the answer.
_CANDIDATES = 16
# Added to squared distances in Earth radii, so that none is below about 20 m.
_FLOOR = 1e-11


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _is_place(centres: np.ndarray, row: int) -> bool:
    return centres[row, 0] != 0 or centres[row, 1] != 0 or centres[row, 2] != 0


@njit(cache=True, nogil=True, fastmath=True)
def decide(posterior: Posterior) -> tuple:
    """Return each photo's answer as a unit vector, and the row of the posterior that it rests on.

    Start at the likely place with the least expected distance, which keeps the mean error low. Then refine by
    Weiszfeld iterations on the expected square root of the distance, which end on a spot and not between two.
    """
    starts, centres, spreads, probabilities = (
        posterior.starts,
        posterior.centre,
        posterior.spread,
        posterior.probability,
    )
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
                x, y, z = (
                    x + weight * centres[row, 0],
                    y + weight * centres[row, 1],
                    z + weight * centres[row, 2],
                )
                if weight > strongest:
                    strongest, chosen[photo] = weight, row
            length = max(np.sqrt(x * x + y * y + z * z), 1e-300)
            x, y, z = x / length, y / length, z / length
        answers[photo, 0], answers[photo, 1], answers[photo, 2] = x, y, z
    return answers, chosen


@njit(cache=True, nogil=True, fastmath=True)
def uncertainty(posterior: Posterior, answers: np.ndarray) -> np.ndarray:
    """Return five features of the expected error within the collection, with shape (n, 5).

    They are the logs of its mean, its square-root mean and its geometric mean, the standard deviation of its
    log, and the mean log `wide_spread`, which is large where the training photos are sparse.
    """
    starts, centres, found = posterior.starts, posterior.centre, np.zeros((len(answers), 5))
    for photo in range(len(answers)):
        total = mean = mean_root = mean_log = mean_square = log_wide = 1e-30
        for row in range(starts[photo], starts[photo + 1]):
            if posterior.source[row] not in (BEYOND, ANYWHERE):
                probability = posterior.probability[row]
                distance = np.sqrt(
                    squared_distance(answers, photo, centres, row) + posterior.spread[row] ** 2 + _FLOOR
                )
                log = np.log(distance)
                total += probability
                mean += probability * distance
                mean_root += probability * np.sqrt(distance)
                mean_log += probability * log
                mean_square += probability * log**2
                log_wide += probability * np.log(posterior.wide_spread[row])
        found[photo, 0], found[photo, 1] = np.log(mean / total), 2 * np.log(mean_root / total)
        found[photo, 2], found[photo, 4] = mean_log / total, log_wide / total
        found[photo, 3] = np.sqrt(max(mean_square / total - found[photo, 2] ** 2, 0.0))
    return found


@njit(cache=True, nogil=True, fastmath=True)
def credible_radius(posterior: Posterior, answers: np.ndarray) -> np.ndarray:
    """Return the chord around each answer that holds `COVERAGE` of its posterior, by bisection."""
    starts = posterior.starts
    radii = np.empty(len(answers))
    squares = np.empty((4, len(posterior.probability)), np.float32)
    for photo in range(len(answers)):
        for row in range(starts[photo], starts[photo + 1]):
            squares[0, row] = squared_distance(answers, photo, posterior.centre, row)
            squares[1, row] = posterior.spread[row] ** 2 + MIN_SPREAD**2
            squares[2, row] = max(posterior.wide_spread[row] ** 2, squares[1, row])
            squares[3, row] = posterior.probability[row]
        squared, narrow, wide, probabilities = [
            squares[part, starts[photo] : starts[photo + 1]] for part in range(4)
        ]
        low, high = MIN_SPREAD, 2.0
        for _ in range(9):
            middle, inside = np.sqrt(low * high), np.float32(0)
            for row in range(len(probabilities)):
                slack = max(np.float32(middle**2) - squared[row], np.float32(0))
                kernels = np.float32(1 - WIDE_KERNEL_WEIGHT) / (slack + narrow[row]) + np.float32(
                    WIDE_KERNEL_WEIGHT
                ) / (slack + wide[row])
                inside += probabilities[row] * slack * kernels
            low, high = (middle, high) if inside < COVERAGE else (low, middle)
        radii[photo] = high
    return radii


@njit(cache=True, nogil=True, fastmath=True)
def likeliest_places(posterior: Posterior, reach: float, count: int) -> tuple:
    """Return up to `count` rows for each photo, two reaches apart, and the probability within a reach."""
    starts, centres, spreads, probabilities = (
        posterior.starts,
        posterior.centre,
        posterior.spread,
        posterior.probability,
    )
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
