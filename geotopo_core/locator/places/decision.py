"""From probabilities of places to one answer, its uncertainty and its alternatives."""

import numpy as np
from numba import njit

from ...defaults.locator import COVERAGE
from .mixing import ANYWHERE, BEYOND, GAP_WEIGHT, LEAST_SPREAD, Posterior, squared_gap

_CANDIDATES = 16
# Squared, in Earth radii: no answer is surer than about 20 m.
_FLOOR = 1e-11


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _is_place(centres: np.ndarray, row: int) -> bool:
    return centres[row, 0] != 0 or centres[row, 1] != 0 or centres[row, 2] != 0


@njit(cache=True, nogil=True, fastmath=True)
def decide(posterior: Posterior) -> tuple:
    """Each photo's answer as a vector, and the row of the place that it rests on.

    The likely place with the least expected distance keeps the mean error low. The answer then moves downhill
    on the expected square root of the distance, which draws it onto a likely spot nearby and not between two.
    """
    starts, centres, spreads, shares = posterior.starts, posterior.centre, posterior.spread, posterior.share
    answers, chosen = np.zeros((len(starts) - 1, 3)), starts[:-1].copy()
    for photo in range(len(chosen)):
        low, high, least = starts[photo], starts[photo + 1], 1e300
        for candidate in range(low, min(high, low + _CANDIDATES)):
            loss = 0.0
            for row in range(low, high):
                loss += shares[row] * np.sqrt(
                    squared_gap(centres, candidate, centres, row) + spreads[row] ** 2
                )
            if loss < least and _is_place(centres, candidate):
                least, chosen[photo] = loss, candidate
        x, y, z = centres[chosen[photo]]
        for _ in range(8):
            answers[photo, 0], answers[photo, 1], answers[photo, 2] = x, y, z
            x = y = z = strongest = 0.0
            for row in range(low, high):
                root = np.sqrt(squared_gap(answers, photo, centres, row) + spreads[row] ** 2 + _FLOOR)
                pull = shares[row] / (root * np.sqrt(root))
                x, y, z = x + pull * centres[row, 0], y + pull * centres[row, 1], z + pull * centres[row, 2]
                if pull > strongest:
                    strongest, chosen[photo] = pull, row
            length = max(np.sqrt(x * x + y * y + z * z), 1e-300)
            x, y, z = x / length, y / length, z / length
        answers[photo, 0], answers[photo, 1], answers[photo, 2] = x, y, z
    return answers, chosen


@njit(cache=True, nogil=True, fastmath=True)
def uncertainty(posterior: Posterior, answers: np.ndarray) -> np.ndarray:
    """Within the collection: the logs of three means of the error, the log error's deviation, the log gap.

    Shares are about photographed places. Where the gaps between those are wide, the truth is often between.
    """
    starts, centres, found = posterior.starts, posterior.centre, np.zeros((len(answers), 5))
    for photo in range(len(answers)):
        total = mean = mean_root = mean_log = mean_square = log_gap = 1e-30
        for row in range(starts[photo], starts[photo + 1]):
            if posterior.source[row] not in (BEYOND, ANYWHERE):
                share = posterior.share[row]
                distance = np.sqrt(
                    squared_gap(answers, photo, centres, row) + posterior.spread[row] ** 2 + _FLOOR
                )
                log = np.log(distance)
                total += share
                mean += share * distance
                mean_root += share * np.sqrt(distance)
                mean_log += share * log
                mean_square += share * log**2
                log_gap += share * np.log(posterior.gap[row])
        found[photo, 0], found[photo, 1] = np.log(mean / total), 2 * np.log(mean_root / total)
        found[photo, 2], found[photo, 4] = mean_log / total, log_gap / total
        found[photo, 3] = np.sqrt(max(mean_square / total - found[photo, 2] ** 2, 0.0))
    return found


@njit(cache=True, nogil=True, fastmath=True)
def credible_radius(posterior: Posterior, answers: np.ndarray) -> np.ndarray:
    """The chord around each answer that holds the promised share of its posterior, by bisection."""
    starts = posterior.starts
    radii = np.empty(len(answers))
    squares = np.empty((4, len(posterior.share)), np.float32)
    for photo in range(len(answers)):
        for row in range(starts[photo], starts[photo + 1]):
            squares[0, row] = squared_gap(answers, photo, posterior.centre, row)
            squares[1, row] = posterior.spread[row] ** 2 + LEAST_SPREAD**2
            squares[2, row] = max(posterior.gap[row] ** 2, squares[1, row])
            squares[3, row] = posterior.share[row]
        apart, narrow, wide, shares = [squares[part, starts[photo] : starts[photo + 1]] for part in range(4)]
        low, high = LEAST_SPREAD, 2.0
        for _ in range(9):
            middle, inside = np.sqrt(low * high), np.float32(0)
            for row in range(len(shares)):
                rest = max(np.float32(middle**2) - apart[row], np.float32(0))
                kernels = np.float32(1 - GAP_WEIGHT) / (rest + narrow[row]) + np.float32(GAP_WEIGHT) / (
                    rest + wide[row]
                )
                inside += shares[row] * rest * kernels
            low, high = (middle, high) if inside < COVERAGE else (low, middle)
        radii[photo] = high
    return radii


@njit(cache=True, nogil=True, fastmath=True)
def likeliest(posterior: Posterior, reach: float, count: int) -> tuple:
    """Up to `count` places a photo, two reaches apart: their rows, and the probability within a reach."""
    starts, centres, spreads, shares = posterior.starts, posterior.centre, posterior.spread, posterior.share
    rows, masses = np.full((len(starts) - 1, count), -1), np.zeros((len(starts) - 1, count))
    for photo in range(len(starts) - 1):
        low, high = starts[photo], starts[photo + 1]
        within = np.zeros(min(high - low, 2 * _CANDIDATES + 2 * count))
        for candidate in range(len(within)):
            for row in range(low, high if _is_place(centres, low + candidate) else low):
                if squared_gap(centres, low + candidate, centres, row) <= reach**2:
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
                if squared_gap(centres, low + best, centres, low + candidate) <= 4 * reach**2:
                    within[candidate] = 0
    return rows, masses
