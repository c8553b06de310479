"""From probabilities of places to one answer, its uncertainty and its alternatives."""

import numpy as np
from numba import njit

N_UNCERTAINTIES = 4
_CANDIDATES = 16
# Squared, in Earth radii: no answer is surer than about 20 m.
_FLOOR = 1e-11


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _gap(point: np.ndarray, centres: np.ndarray, row: int) -> float:
    return (
        (point[0] - centres[row, 0]) ** 2
        + (point[1] - centres[row, 1]) ** 2
        + (point[2] - centres[row, 2]) ** 2
    )


@njit(cache=True, nogil=True, fastmath=True)
def decide(starts: np.ndarray, centres: np.ndarray, spreads: np.ndarray, shares: np.ndarray) -> tuple:
    """Each photo's answer, the row of the place that it rests on, and the logs of four expected errors.

    The places of photo i are the rows `starts[i]:starts[i + 1]`, likeliest first. The one with the least
    expected distance keeps the mean error low. The answer then moves downhill on the expected square root of
    the distance, which draws it onto a likely spot nearby and not between two.
    """
    n = len(starts) - 1
    answers, chosen, uncertainty = np.zeros((n, 3)), np.zeros(n, np.int64), np.zeros((n, N_UNCERTAINTIES))
    for photo in range(n):
        low, high, point, least = starts[photo], starts[photo + 1], answers[photo], np.inf
        for candidate in range(low, min(high, low + _CANDIDATES)):
            loss, centre = 0.0, centres[candidate]
            for row in range(low, high):
                loss += shares[row] * np.sqrt(_gap(centre, centres, row) + spreads[row] ** 2)
            if loss < least:
                least = loss
                point[0], point[1], point[2] = centre[0], centre[1], centre[2]
        for _ in range(8):
            x = y = z = strongest = 0.0
            for row in range(low, high):
                root = np.sqrt(_gap(point, centres, row) + spreads[row] ** 2 + _FLOOR)
                pull = shares[row] / (root * np.sqrt(root))
                x, y, z = x + pull * centres[row, 0], y + pull * centres[row, 1], z + pull * centres[row, 2]
                if pull > strongest:
                    strongest, chosen[photo] = pull, row
            length = max(np.sqrt(x * x + y * y + z * z), 1e-300)
            point[0], point[1], point[2] = x / length, y / length, z / length
        mean = mean_root = mean_log = mean_square = 0.0
        for row in range(low, high):
            distance = np.sqrt(_gap(point, centres, row) + spreads[row] ** 2 + _FLOOR)
            mean += shares[row] * distance
            mean_root += shares[row] * np.sqrt(distance)
            mean_log += shares[row] * np.log(distance)
            mean_square += shares[row] * np.log(distance) ** 2
        uncertainty[photo, 0], uncertainty[photo, 1], uncertainty[photo, 2] = (
            np.log(mean),
            2 * np.log(mean_root),
            mean_log,
        )
        uncertainty[photo, 3] = np.sqrt(max(mean_square - mean_log**2, 0.0))
    return answers, chosen, uncertainty


@njit(cache=True, nogil=True, fastmath=True)
def likeliest(
    starts: np.ndarray, centres: np.ndarray, spreads: np.ndarray, shares: np.ndarray, reach: float, count: int
) -> tuple:
    """Up to `count` places a photo, two reaches apart: their rows, and the probability within a reach."""
    rows, masses = np.full((len(starts) - 1, count), -1), np.zeros((len(starts) - 1, count))
    for photo in range(len(starts) - 1):
        low, high = starts[photo], starts[photo + 1]
        within = np.zeros(min(high - low, 2 * _CANDIDATES + 2 * count))
        for candidate in range(len(within)):
            centre = centres[low + candidate]
            for row in range(low, high):
                if _gap(centre, centres, row) <= reach**2:
                    within[candidate] += shares[row] * reach**2 / max(reach**2, 2 * spreads[row] ** 2)
        for rank in range(count):
            best = 0
            for candidate in range(len(within)):
                # Of the candidates that gather the same places, the likeliest itself.
                if within[candidate] > 1.05 * within[best]:
                    best = candidate
            if within[best] == 0:
                break
            rows[photo, rank], masses[photo, rank] = low + best, within[best]
            for candidate in range(len(within)):
                if _gap(centres[low + best], centres, low + candidate) <= 4 * reach**2:
                    within[candidate] = 0
    return rows, masses
