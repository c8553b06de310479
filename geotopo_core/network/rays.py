"""The kernels of frontage, on a plane. Points come sorted by the cell of a grid, row after row.

A polygon is the vertices `xy[bounds[i] : bounds[i + 1]]` within `boxes[i]`, and `joined` says where an edge
runs on to the next.
"""

import numba
import numpy as np

CELL_M = 32.0
_COLUMNS = 1 << 32


def cell_keys(xy: np.ndarray) -> np.ndarray:
    cells = np.floor(xy / CELL_M).astype(np.int64)
    return cells[:, 1] * _COLUMNS + cells[:, 0]


@numba.njit(cache=True, nogil=True, inline="always")
def _cell(metres: float) -> int:
    return int(np.floor(metres / CELL_M))


@numba.njit(cache=True, nogil=True)
def flatten(
    points: np.ndarray,
    sizes: np.ndarray,
    centre: np.ndarray,
    axes: np.ndarray,
    xy: np.ndarray,
    boxes: np.ndarray,
) -> None:
    """Fill `xy` and `boxes`. A polygon with a vertex that is not on this side of the earth gets no width."""
    stop = 0
    for polygon in range(len(sizes)):
        first, stop = stop, stop + sizes[polygon]
        west, south, east, north, seen = np.inf, np.inf, -np.inf, -np.inf, True
        for v in range(first, stop):
            x = y = towards = 0.0
            for axis in range(3):
                x += (points[v, axis] - centre[axis]) * axes[axis, 0]
                y += (points[v, axis] - centre[axis]) * axes[axis, 1]
                towards += points[v, axis] * centre[axis]
            xy[v, 0], xy[v, 1], seen = x, y, seen and towards > 0
            west, south, east, north = min(west, x), min(south, y), max(east, x), max(north, y)
        boxes[polygon] = west, south, east if seen else west, north


@numba.njit(cache=True, nogil=True, inline="always")
def _in_row(keys: np.ndarray, row_starts: np.ndarray, row: int, west: float, east: float) -> tuple[int, int]:
    """The points of one row of cells between two eastings."""
    first, stop = row_starts[row - _first_row(keys)], row_starts[row - _first_row(keys) + 1]
    low = first + np.searchsorted(keys[first:stop], row * _COLUMNS + _cell(west))
    return low, low + np.searchsorted(keys[low:stop], row * _COLUMNS + _cell(east) + 1)


@numba.njit(cache=True, nogil=True, inline="always")
def _first_row(keys: np.ndarray) -> int:
    return (keys[0] + _COLUMNS // 2) // _COLUMNS


@numba.njit(cache=True, nogil=True)
def _row_starts(keys: np.ndarray) -> np.ndarray:
    rows = np.arange(_first_row(keys), (keys[-1] + _COLUMNS // 2) // _COLUMNS + 2)
    return np.searchsorted(keys, rows * _COLUMNS - _COLUMNS // 2)


@numba.njit(cache=True, nogil=True, inline="always")
def _rows(keys: np.ndarray, row_starts: np.ndarray, south: float, north: float) -> range:
    return range(
        max(_cell(south), _first_row(keys)), min(_cell(north) + 1, _first_row(keys) + len(row_starts) - 1)
    )


@numba.njit(cache=True, nogil=True, error_model="numpy")
def first_hits(
    keys: np.ndarray,
    stations: np.ndarray,
    headings: np.ndarray,
    xy: np.ndarray,
    joined: np.ndarray,
    bounds: np.ndarray,
    boxes: np.ndarray,
    reach: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Stations x (left, right): the first polygon at right angles to the street or -1, and its distance."""
    hit, distance = np.full((len(keys), 2), -1, np.int32), np.full((len(keys), 2), reach)
    row_starts = _row_starts(keys)
    for polygon in range(len(bounds) - 1):
        first, stop = bounds[polygon], bounds[polygon + 1]
        west, south, east, north = boxes[polygon]
        if not west < east:
            continue
        x, y, half_x, half_y = (west + east) / 2, (south + north) / 2, (east - west) / 2, (north - south) / 2
        for row in _rows(keys, row_starts, south - reach, north + reach):
            low, high = _in_row(keys, row_starts, row, west - reach, east + reach)
            for s in range(low, high):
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
                    if abs(left) < distance[s, side]:
                        hit[s, side], distance[s, side] = polygon, abs(left)
    return hit, distance


@numba.njit(cache=True, nogil=True, error_model="numpy")
def covering(
    keys: np.ndarray,
    points: np.ndarray,
    xy: np.ndarray,
    joined: np.ndarray,
    bounds: np.ndarray,
    boxes: np.ndarray,
    ranks: np.ndarray,
) -> np.ndarray:
    """For each point, the highest of the `ranks` of the polygons that hold it, or -1."""
    best, inside = np.full(len(keys), -1, np.int8), np.zeros(len(keys), np.bool_)
    row_starts = _row_starts(keys)
    for polygon in range(len(bounds) - 1):
        first, stop = bounds[polygon], bounds[polygon + 1]
        west, south, east, north = boxes[polygon]
        if not (west < east and len(_rows(keys, row_starts, south, north))):
            continue
        # Each edge flips the points to its west, so those inside end up flipped an odd number of times.
        for v in range(first, stop - 1):
            x0, y0, x1, y1 = xy[v, 0], xy[v, 1], xy[v + 1, 0], xy[v + 1, 1]
            if not joined[v]:
                continue
            for row in _rows(keys, row_starts, min(y0, y1), max(y0, y1)):
                low, high = _in_row(keys, row_starts, row, west, max(x0, x1))
                for p in range(low, high):
                    y = points[p, 1]
                    if (y0 > y) != (y1 > y) and points[p, 0] < x0 + (y - y0) / (y1 - y0) * (x1 - x0):
                        inside[p] = not inside[p]
        for row in _rows(keys, row_starts, south, north):
            low, high = _in_row(keys, row_starts, row, west, east)
            for p in range(low, high):
                if inside[p]:
                    inside[p], best[p] = False, max(best[p], ranks[polygon])
    return best


@numba.njit(cache=True, nogil=True)
def areas(xy: np.ndarray, joined: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """What the largest outline of each polygon encloses, courtyards and all."""
    largest = np.zeros(len(bounds) - 1)
    for polygon in range(len(largest)):
        first, twice = bounds[polygon], 0.0
        for v in range(first, bounds[polygon + 1]):
            if joined[v]:
                twice += (xy[v, 0] - xy[first, 0]) * (xy[v + 1, 1] - xy[first, 1])
                twice -= (xy[v, 1] - xy[first, 1]) * (xy[v + 1, 0] - xy[first, 0])
            else:
                largest[polygon], first, twice = max(largest[polygon], abs(twice) / 2), v + 1, 0.0
    return largest
