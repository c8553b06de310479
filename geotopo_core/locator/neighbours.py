"""Nearest-neighbour search among training photos, and averages of locations on the sphere."""

import numpy as np
from numba import njit

from ..geodesy import sphere
from ..utils.arrays import count_up

# The training photos that are compared at once.
_BLOCK = 2_048


def weighted_place(
    lonlat: np.ndarray, neighbours: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's weighted mean location (the paper's eq. 15) and mean distance from it in metres.

    `neighbours` holds rows of `lonlat`, padded with -1. Where no weight is positive, all count the same.
    """
    is_neighbour = neighbours >= 0
    weights = np.where(is_neighbour, np.maximum(weights, 0), 0) + np.where(is_neighbour, 1e-12, 1e-30)
    weights /= weights.sum(axis=1, keepdims=True)
    places = lonlat[neighbours]
    centres = sphere.to_lonlat(np.einsum("nm,nmd->nd", weights, sphere.to_vectors(places)))
    return centres, (weights * sphere.great_circle_m(places, centres[:, None])).sum(axis=1)


def most_similar(queries: np.ndarray, embeddings: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's nearest rows of `embeddings`, best first and padded with -1, and their cosines."""
    rows = np.full((len(queries), count), -1, np.int64)
    cosines = np.zeros((len(queries), count), np.float32)
    if queries.any():
        for begin in range(0, len(embeddings), _BLOCK):
            _keep_largest(queries @ embeddings[begin : begin + _BLOCK].T, begin, rows, cosines)
    return rows, cosines


def largest(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns of each row's highest scores, best first and padded with -1, and those scores."""
    columns = np.full((len(scores), count), -1, np.int64)
    best = np.full((len(scores), count), -np.inf, np.float32)
    _keep_largest(np.ascontiguousarray(scores, np.float32), 0, columns, best)
    return columns, best


@njit(cache=True, nogil=True)
def _keep_largest(scores: np.ndarray, offset: int, columns: np.ndarray, best: np.ndarray) -> None:
    """Merge a block of scores, whose first column is `offset`, into each row's sorted `best`."""
    for row in range(len(scores)):
        threshold = best[row, -1]
        for column in range(scores.shape[1]):
            if scores[row, column] > threshold:
                insert_sorted(columns[row], best[row], offset + column, scores[row, column])
                threshold = best[row, -1]


@njit(cache=True, nogil=True)
def insert_sorted(items: np.ndarray, best: np.ndarray, item: int, score: float) -> None:
    """Insert an item into a list that is sorted by the scores `best`. The last one drops out."""
    at = len(best) - 1
    while at > 0 and best[at - 1] < score:
        best[at], items[at] = best[at - 1], items[at - 1]
        at -= 1
    best[at], items[at] = score, item


def middle_and_extent(lonlat: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the geometric median of the locations, and their mean distance from it in Earth radii."""
    points = sphere.to_vectors(lonlat)
    distances = np.ones(len(points))
    for _ in range(20):
        middle = sphere.to_lonlat((1 / distances) @ points)
        distances = np.linalg.norm(points - sphere.to_vectors(middle), axis=1) + 1e-7
    return middle, float(distances.mean())


def pairs_in_groups(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return every pair of an index into `left` and one into the sorted `right` that hold the same group."""
    sizes = np.bincount(right, minlength=left.max(initial=0) + 1)
    rows, offsets = count_up(sizes[left])
    return rows, (np.cumsum(sizes) - sizes)[left][rows] + offsets


def rows_by_group(groups: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(groups, kind="stable")
    names, starts = np.unique(groups[order], return_index=True)
    return dict(zip(names.tolist(), np.split(order, starts[1:]), strict=False))
