"""A Gaussian mixture on the sphere, for the geographical dictionary and for first guesses at regions."""

import numpy as np
from scipy.spatial import cKDTree

from ...defaults import ghbdbn as defaults
from ...geodesy import sphere
from ...progress import QUIET, Progress

_CANDIDATES = 4
_ITERATIONS = 8
_POINTS_PER_COMPONENT = 40
_POINTS_PER_STEP = 100_000


def mixture_components(
    points: np.ndarray, count: int, rng: np.random.Generator, progress: Progress = QUIET
) -> np.ndarray:
    """Each unit vector's most probable of at most `count` round Gaussians, numbered without gaps.

    A point is weighed against its few nearest components only, so thousands of them cost little.
    """
    floor = (defaults.MIN_REGION_SPREAD_M / sphere.EARTH_RADIUS_M) ** 2
    # One spot counts once, however many photos were pinned to it.
    spots = points[rng.permutation(len(points))[: 4 * count * _POINTS_PER_COMPONENT]]
    spots = spots[np.unique(np.round(spots / np.sqrt(floor)), axis=0, return_index=True)[1]]
    spots = rng.permutation(spots)[: count * _POINTS_PER_COMPONENT]
    means = _spread_out(spots, min(count, len(spots)), rng, progress.part(0, 0.5))
    variances: np.ndarray = np.full(len(means), floor)
    weights: np.ndarray = np.ones(len(means))
    for iteration in range(_ITERATIONS):
        near, squares, log_density = _weigh(spots, means, variances, weights)
        shares = np.exp(log_density - log_density.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        weights = np.bincount(near.ravel(), shares.ravel(), len(means)) + 1e-9
        variances = floor + np.bincount(near.ravel(), (shares * squares).ravel(), len(means)) / (2 * weights)
        means = means * 1e-9
        np.add.at(means, near, shares[:, :, None] * spots[:, None])
        means /= np.linalg.norm(means, axis=1, keepdims=True)
        progress(0.5 + 0.5 * iteration / _ITERATIONS)
    components = np.empty(len(points), np.int64)
    for start in range(0, len(points), _POINTS_PER_STEP):
        near, _, log_density = _weigh(points[start : start + _POINTS_PER_STEP], means, variances, weights)
        components[start : start + len(near)] = near[np.arange(len(near)), log_density.argmax(axis=1)]
        progress(1)
    return np.unique(components, return_inverse=True)[1]


def _spread_out(spots: np.ndarray, count: int, rng: np.random.Generator, progress: Progress) -> np.ndarray:
    """Seeds drawn by distance from the earlier ones. Its square, as in k-means++, would starve the cities."""
    chosen, squares = [0], np.full(len(spots), 4.0)
    for _ in range(count - 1):
        np.minimum(squares, np.maximum(2 - 2 * spots @ spots[chosen[-1]], 0), out=squares)
        reach = np.cumsum(np.sqrt(squares))
        chosen.append(int(np.searchsorted(reach, rng.random() * reach[-1])))
        progress(len(chosen) / count)
    return spots[chosen]


def _weigh(
    points: np.ndarray, means: np.ndarray, variances: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    distances, near = cKDTree(means).query(points, range(1, min(_CANDIDATES, len(means)) + 1))
    squares = distances**2
    return near, squares, np.log(weights / variances)[near] - squares / (2 * variances[near])
