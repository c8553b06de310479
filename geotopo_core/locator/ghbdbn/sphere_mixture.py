"""A Gaussian mixture on the sphere, for the geographical dictionary and the initial regions."""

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
    """Fit at most `count` isotropic Gaussians by EM, and return each unit vector's component.

    A point is compared with its few nearest components only, so thousands of them cost little.
    """
    floor = (defaults.MIN_REGION_SPREAD_M / sphere.EARTH_RADIUS_M) ** 2
    # One spot counts once, however many photos were pinned to it.
    spots = points[rng.permutation(len(points))[: 4 * count * _POINTS_PER_COMPONENT]]
    spots = spots[np.unique(np.round(spots / np.sqrt(floor)), axis=0, return_index=True)[1]]
    spots = rng.permutation(spots)[: count * _POINTS_PER_COMPONENT]
    means = _seeds(spots, min(count, len(spots)), rng, progress.paused())
    variances: np.ndarray = np.full(len(means), floor)
    weights: np.ndarray = np.ones(len(means))
    for _ in progress.each(range(_ITERATIONS)):
        near, squares, log_density = _nearest_components(spots, means, variances, weights)
        shares = np.exp(log_density - log_density.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        weights = np.bincount(near.ravel(), shares.ravel(), len(means)) + 1e-9
        variances = floor + np.bincount(near.ravel(), (shares * squares).ravel(), len(means)) / (2 * weights)
        means = means * 1e-9
        np.add.at(means, near, shares[:, :, None] * spots[:, None])
        means /= np.linalg.norm(means, axis=1, keepdims=True)
    components = np.empty(len(points), np.int64)
    for rows in progress.paused().slices(len(points), _POINTS_PER_STEP):
        near, _, log_density = _nearest_components(points[rows], means, variances, weights)
        components[rows] = near[np.arange(len(near)), log_density.argmax(axis=1)]
    return np.unique(components, return_inverse=True)[1]


def _seeds(spots: np.ndarray, count: int, rng: np.random.Generator, progress: Progress) -> np.ndarray:
    """Draw seeds as in k-means++, but by distance and not its square, so that dense cities get more."""
    chosen, squares = [0], np.full(len(spots), 4.0)
    for _ in range(count - 1):
        np.minimum(squares, np.maximum(2 - 2 * spots @ spots[chosen[-1]], 0), out=squares)
        cumulative = np.cumsum(np.sqrt(squares))
        chosen.append(int(np.searchsorted(cumulative, rng.random() * cumulative[-1])))
        progress(len(chosen) / count)
    return spots[chosen]


def _nearest_components(
    points: np.ndarray, means: np.ndarray, variances: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    distances, near = cKDTree(means).query(points, range(1, min(_CANDIDATES, len(means)) + 1))
    squares = distances**2
    return near, squares, np.log(weights / variances)[near] - squares / (2 * variances[near])
