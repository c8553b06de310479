"""The tree of places: hierarchical k-means of the photos' locations, down to single spots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ...geodesy import sphere

BRANCHES = 6
# A place this small is not divided: few geotags are more exact. In Earth radii.
_MIN_SPREAD = 15 / sphere.EARTH_RADIUS_M


class PlaceTree(NamedTuple):
    """Place 0 is the whole. The children of place p are `first[p]:first[p + 1]`.

    `order[start[p]:stop[p]]` are its photos. Each photo has its `position` in that order, and its smallest
    place in `leaf`. `centre` is a unit vector and `spread` the photos' root mean square distance from it, in
    Earth radii. `mass` sums their weights.
    """

    first: np.ndarray
    parent: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    mass: np.ndarray
    order: np.ndarray
    position: np.ndarray
    leaf: np.ndarray

    def has_children(self, places: np.ndarray) -> np.ndarray:
        return self.first[places + 1] > self.first[places]

    def smallest_around(self, among: np.ndarray) -> np.ndarray:
        """Return, for each place, the smallest one of the mask `among` that holds it, or else the whole."""
        places = np.arange(len(self.parent))
        while (climbing := ~among[places] & (places > 0)).any():
            places[climbing] = self.parent[places[climbing]]
        return places

    def top_levels(self, count: int) -> list[np.ndarray]:
        """Return each photo's place on `count` levels. An undivided place stands for itself below its own."""
        # Places are numbered level by level.
        places, n_above, levels = np.arange(len(self.parent)), 1, []
        for _ in range(count):
            n_above = self.first[n_above]
            levels.append(self.smallest_around(places < n_above)[self.leaf])
        return levels


def grow_tree(lonlat: np.ndarray, weights: np.ndarray, seed: Sequence[int]) -> PlaceTree:
    """Split the photos recursively by weighted k-means on the sphere."""
    draws = np.random.default_rng(seed).random(4093)
    *places, order, leaf = _grow(sphere.to_vectors(lonlat), weights, draws)
    return PlaceTree._make([*places, order, order.argsort(), leaf])


@njit(cache=True, nogil=True, inline="always")
def squared_distance(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    return (a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2 + (a[i, 2] - b[j, 2]) ** 2


@njit(cache=True, nogil=True)
def _kmeans(
    points: np.ndarray, weights: np.ndarray, rows: np.ndarray, draws: np.ndarray, seed: int
) -> np.ndarray:
    """Return each row's cluster, after k-means++ seeding and a few of Lloyd's iterations."""
    centres = np.zeros((BRANCHES, 3))
    labels = np.zeros(len(rows), np.int64)
    nearest = np.full(len(rows), 8.0)
    count = 0
    while count < BRANCHES:
        total = 0.0
        for i, row in enumerate(rows):
            total += weights[row] * nearest[i]
        if total < 1e-18:
            break
        left = total * draws[(seed * BRANCHES + count) % len(draws)]
        for i, row in enumerate(rows):
            if nearest[i] > 0 and left >= 0:
                left -= weights[row] * nearest[i]
                for axis in range(3):
                    centres[count, axis] = points[row, axis]
        for i, row in enumerate(rows):
            distance = squared_distance(points, row, centres, count)
            if distance < nearest[i]:
                nearest[i], labels[i] = distance, count
        count += 1
    for _ in range(6):
        sums = np.zeros((count, 4))
        for i, row in enumerate(rows):
            sums[labels[i], 3] += weights[row]
            for axis in range(3):
                sums[labels[i], axis] += weights[row] * points[row, axis]
        for cluster in range(count):
            for axis in range(3):
                centres[cluster, axis] = sums[cluster, axis] / sums[cluster, 3] if sums[cluster, 3] else 9.0
        for i, row in enumerate(rows):
            best = np.inf
            for cluster in range(count):
                distance = squared_distance(points, row, centres, cluster)
                if distance < best:
                    best, labels[i] = distance, cluster
    return labels


@njit(cache=True, nogil=True)
def _grow(points: np.ndarray, weights: np.ndarray, draws: np.ndarray) -> tuple:
    """Grow the tree breadth first. Return the fields of `PlaceTree`, except `position`."""
    n = len(points)
    first, parent = np.zeros(2 * n + 1, np.int32), np.full(2 * n, -1, np.int32)
    start, stop = np.zeros(2 * n, np.int32), np.full(2 * n, n, np.int32)
    centre, spread, mass = np.zeros((2 * n, 3)), np.zeros(2 * n), np.zeros(2 * n)
    order, leaf = np.arange(n), np.zeros(n, np.int32)
    place, size = 0, 1
    while place < size:
        rows = order[start[place] : stop[place]].copy()
        for row in rows:
            leaf[row] = place
            mass[place] += weights[row]
            for axis in range(3):
                centre[place, axis] += weights[row] * points[row, axis]
        length = np.sqrt(centre[place, 0] ** 2 + centre[place, 1] ** 2 + centre[place, 2] ** 2)
        for axis in range(3):
            centre[place, axis] /= max(length, 1e-300)
        for row in rows:
            spread[place] += weights[row] * squared_distance(points, row, centre, place)
        spread[place] = np.sqrt(spread[place] / mass[place])
        first[place] = size
        if spread[place] > _MIN_SPREAD:
            labels = _kmeans(points, weights, rows, draws, place)
            at = start[place]
            for cluster in range(BRANCHES):
                begin = at
                for i, row in enumerate(rows):
                    if labels[i] == cluster:
                        order[at] = row
                        at += 1
                if 0 < at - begin < len(rows):
                    parent[size], start[size], stop[size] = place, begin, at
                    size += 1
        place += 1
    first[size] = size
    columns = parent[:size], start[:size], stop[:size], centre[:size], spread[:size], mass[:size]
    return first[: size + 1], *columns, order, leaf


@njit(cache=True, nogil=True)
def nearest_child(tree: PlaceTree, points: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return, for each point, the child of its place that has the nearest centre."""
    children = np.zeros(len(places), np.int64)
    for i, place in enumerate(places):
        best = np.inf
        for child in range(tree.first[place], tree.first[place + 1]):
            distance = squared_distance(points, i, tree.centre, child)
            if distance < best:
                best, children[i] = distance, child
    return children
