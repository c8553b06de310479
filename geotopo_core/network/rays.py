"""Kernels that cast rays at polygons and test points against them, on a plane in metres.

Points come sorted by `keys`, the numbers of their cells in a square grid, row after row. Polygon `i` is the
vertices `xy[bounds[i] : bounds[i + 1]]`, and `boxes[i]` is its west, south, east and north. `joined[v]` says
whether an edge runs from vertex `v` to the next. The caller allocates the results, which halves compile time.
"""

import math

import numba
import numpy as np

CELL_M = 32.0
_COLUMNS = 1 << 32

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


def cell_keys(xy: np.ndarray) -> np.ndarray:
    """The key of each point's cell."""
    cells = np.floor(xy / CELL_M).astype(np.int64)
    return cells[:, 1] * _COLUMNS + cells[:, 0]


@_kernel
def _rows(keys: np.ndarray, south: float, north: float) -> range:
    """The rows of cells between two northings, within those that hold points."""
    first, last = (keys[0] + _COLUMNS // 2) // _COLUMNS, (keys[-1] + _COLUMNS // 2) // _COLUMNS
    return range(max(math.floor(south / CELL_M), first), min(math.floor(north / CELL_M), last) + 1)


@_kernel
def _points_in_row(keys: np.ndarray, row: int, west: float, east: float) -> range:
    """The points in one row of cells between two eastings. `np.searchsorted` is slow to compile."""
    low, high, key = 0, len(keys), row * _COLUMNS + math.floor(west / CELL_M)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    last_key = row * _COLUMNS + math.floor(east / CELL_M)
    while high < len(keys) and keys[high] <= last_key:
        high += 1
    return range(low, high)


@_kernel
def first_hits(
    keys: np.ndarray,
    stations: np.ndarray,
    headings: np.ndarray,
    xy: np.ndarray,
    joined: np.ndarray,
    bounds: np.ndarray,
    boxes: np.ndarray,
    ranks: np.ndarray,
    reach: float,
    hit: np.ndarray,
    distance: np.ndarray,
) -> None:
    """Find the nearest polygon at right angles to each station's heading, on its left and its right.

    Of polygons that are equally near, the one with the lowest of the `ranks` counts.
    `hit` and `distance`, shape (n_stations, 2), must start as -1 and `reach`.
    """
    for polygon in range(len(boxes)):
        first, stop = bounds[polygon], bounds[polygon + 1]
        west, south, east, north = boxes[polygon, 0], boxes[polygon, 1], boxes[polygon, 2], boxes[polygon, 3]
        if not west < east:
            continue
        x, y, half_x, half_y = (west + east) / 2, (south + north) / 2, (east - west) / 2, (north - south) / 2
        for row in _rows(keys, south - reach, north + reach):
            for s in _points_in_row(keys, row, west - reach, east + reach):
                sx, sy, hx, hy = stations[s, 0], stations[s, 1], headings[s, 0], headings[s, 1]
                if abs((x - sx) * hx + (y - sy) * hy) > half_x * abs(hx) + half_y * abs(hy):
                    continue
                ahead = (xy[first, 0] - sx) * hx + (xy[first, 1] - sy) * hy
                for v in range(first, stop - 1):
                    behind, ahead = ahead, (xy[v + 1, 0] - sx) * hx + (xy[v + 1, 1] - sy) * hy
                    if (behind > 0) == (ahead > 0) or not joined[v]:
                        continue
                    part = behind / (behind - ahead)
                    left = (xy[v, 1] + part * (xy[v + 1, 1] - xy[v, 1]) - sy) * hx
                    left -= (xy[v, 0] + part * (xy[v + 1, 0] - xy[v, 0]) - sx) * hy
                    side = int(left < 0)
                    wins_tie = abs(left) == distance[s, side] and ranks[polygon] < ranks[hit[s, side]]
                    if abs(left) < distance[s, side] or (wins_tie and hit[s, side] >= 0):
                        hit[s, side], distance[s, side] = polygon, abs(left)


@_kernel
def covering(
    keys: np.ndarray,
    points: np.ndarray,
    xy: np.ndarray,
    joined: np.ndarray,
    bounds: np.ndarray,
    boxes: np.ndarray,
    ranks: np.ndarray,
    inside: np.ndarray,
    best: np.ndarray,
) -> None:
    """Raise each point's `best` to the highest rank among the polygons that hold it (the even-odd rule).

    `inside` is working space, one False for each point.
    """
    for polygon in range(len(boxes)):
        west, south, east, north = boxes[polygon, 0], boxes[polygon, 1], boxes[polygon, 2], boxes[polygon, 3]
        if not (west < east and len(_rows(keys, south, north))):
            continue
        # Each edge flips the points to its west, so those inside end up flipped an odd number of times.
        for v in range(bounds[polygon], bounds[polygon + 1] - 1):
            x0, y0, x1, y1 = xy[v, 0], xy[v, 1], xy[v + 1, 0], xy[v + 1, 1]
            if not joined[v]:
                continue
            for row in _rows(keys, min(y0, y1), max(y0, y1)):
                for p in _points_in_row(keys, row, west, max(x0, x1)):
                    y = points[p, 1]
                    if (y0 > y) != (y1 > y) and points[p, 0] < x0 + (y - y0) / (y1 - y0) * (x1 - x0):
                        inside[p] = not inside[p]
        for row in _rows(keys, south, north):
            for p in _points_in_row(keys, row, west, east):
                if inside[p] and ranks[polygon] > best[p]:
                    best[p] = ranks[polygon]
                inside[p] = False
