"""Kernels for assignment: cut lines into short chords, index them in a hashed grid, and search it.

A chord is six numbers in ECEF metres: its start, and the vector to its end. A query is a point or a chord of
an item. The grid projects along whichever ECEF axis is nearest to the vertical, and its cells are hashed, so
its size follows the number of chords and not the layer's extent. A cell lists every chord that can be within
reach of any point in it.
"""

import math

import numba
import numpy as np

from ..defaults.spatial import TOLERANCE_M
from ..geodesy.ground import EQUATOR_RADIUS_M, POLE_RADIUS_M
from ..utils.prefetch import prefetch

# A chord of this length runs less than half a millimetre below the ground.
CHORD_M = 150.0
# The search pads its columns to a multiple of this, for SIMD instructions.
_SIMD_WIDTH = 4
# Memory that is reached at random is prefetched this many items ahead.
_AHEAD = 8

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


@_kernel
def count_chords(
    points: np.ndarray, joined: np.ndarray, chord_m: float, keep_points: bool, counts: np.ndarray
) -> None:
    """Count the chords that start at each vertex. With `keep_points`, a lone vertex is one of no length."""
    for v in range(len(points)):
        counts[v] = 0
        if joined[v]:
            x, y, z = _edge_vector(points, v)
            length = math.sqrt(x * x + y * y + z * z)
            if length > 0:
                counts[v] = math.ceil(length / chord_m)
        elif keep_points and math.isfinite(points[v, 0]):
            counts[v] = 1


@_kernel
def cut_chords(points: np.ndarray, joined: np.ndarray, counts: np.ndarray, chords: np.ndarray) -> None:
    """Cut each edge into its number of equal chords, with their ends lifted onto the ellipsoid."""
    row = 0
    for v in range(len(points)):
        if counts[v] == 0:
            continue
        dx, dy, dz = _edge_vector(points, v) if joined[v] else (0.0, 0.0, 0.0)
        x, y, z = points[v, 0], points[v, 1], points[v, 2]
        for part in range(1, counts[v] + 1):
            t = part / counts[v]
            ex, ey, ez = points[v, 0] + t * dx, points[v, 1] + t * dy, points[v, 2] + t * dz
            if part < counts[v]:
                lift = 1 / math.sqrt((ex * ex + ey * ey) / EQUATOR_RADIUS_M**2 + ez * ez / POLE_RADIUS_M**2)
                ex, ey, ez = ex * lift, ey * lift, ez * lift
            chords[row, 0], chords[row, 1], chords[row, 2] = x, y, z
            chords[row, 3], chords[row, 4], chords[row, 5] = ex - x, ey - y, ez - z
            x, y, z = ex, ey, ez
            row += 1


@_kernel
def _edge_vector(points: np.ndarray, v: int) -> tuple[float, float, float]:
    return points[v + 1, 0] - points[v, 0], points[v + 1, 1] - points[v, 1], points[v + 1, 2] - points[v, 2]


@_kernel
def _cell(row: int, column: int, bits: int) -> int:
    return (row * ((1 << (bits >> 1)) + 37) + column) & ((1 << bits) - 1)


@_kernel
def fill_cells(
    chords: np.ndarray,
    start: int,
    stop: int,
    reach: float,
    cell_m: float,
    bits: int,
    ends: np.ndarray,
    members: np.ndarray,
) -> None:
    """Count each cell's chords into `ends`, or if `members` is not empty, list them there."""
    scale, margin, listing = 1 / cell_m, reach / cell_m, len(members) > 0
    for p in range(stop - 1, start - 1, -1):
        highest = max(abs(chords[p, 0]), abs(chords[p, 1]), abs(chords[p, 2]))
        for axis in range(3):
            if abs(chords[p, axis]) < highest - 2 * (reach + CHORD_M):
                continue
            first, second = (axis + 1) % 3, (axis + 2) % 3
            u, v = chords[p, first] * scale, chords[p, second] * scale
            du, dv = chords[p, first + 3] * scale, chords[p, second + 3] * scale
            if du < 0:
                u, v, du, dv = u + du, v + dv, -du, -dv
            per_u = 1 / max(du, 1e-12)
            for row in range(math.floor(u - margin), math.floor(u + du + margin) + 1):
                enters = v + dv * max((row - margin - u) * per_u, 0.0)
                leaves = v + dv * min((row + 1 + margin - u) * per_u, 1.0)
                low, high = min(enters, leaves) - margin, max(enters, leaves) + margin
                for column in range(math.floor(low), math.floor(high) + 1):
                    cell = _cell(row, column, bits)
                    if listing:
                        ends[cell] -= 1
                        members[ends[cell]] = p
                    else:
                        ends[cell] += 1


@_kernel
def counts_to_ends(ends: np.ndarray) -> int:
    """Turn counts, shape (n_threads, n_cells), into the ends of lists in cell order. Return the total."""
    total = 0
    for cell in range(ends.shape[1]):
        for thread in range(len(ends)):
            total += ends[thread, cell]
            ends[thread, cell] = total
    return total


@_kernel
def find_cells(queries: np.ndarray, cell_m: float, bits: int) -> np.ndarray:
    """Return the cell of each point, or of each chord's start. NaN gets an extra, empty cell."""
    scale, cells = 1 / cell_m, np.empty(len(queries), np.uint32)
    for i in range(len(queries)):
        x, y, z = queries[i, 0], queries[i, 1], queries[i, 2]
        if abs(x) >= max(abs(y), abs(z)):
            u, v = y, z
        elif abs(y) >= abs(z):
            u, v = z, x
        else:
            u, v = x, y
        cells[i] = (
            _cell(math.floor(u * scale), math.floor(v * scale), bits) if math.isfinite(x) else 1 << bits
        )
    return cells


@_kernel
def sort_by_cell(
    cells: np.ndarray, bits: int, queries: np.ndarray, item_of: np.ndarray, out: tuple[np.ndarray, ...]
) -> None:
    """Write the cells, the queries and their items to `out`, ordered by cell (a counting sort)."""
    places = np.zeros((1, (1 << bits) + 1), np.int32)
    for cell in cells:
        places[0, cell] += 1
    counts_to_ends(places)
    for i in range(len(cells)):
        soon = places[0, cells[min(i + 2 * _AHEAD, len(cells) - 1)]] - 1
        prefetch(out[1], (soon, 0))
        prefetch(out[2], (soon,))
        places[0, cells[i]] -= 1
        place = np.uintp(places[0, cells[i]])
        out[0][place], out[2][place] = cells[i], item_of[i]
        for axis in range(queries.shape[1]):
            out[1][place, axis] = queries[i, axis]


@_kernel
def _inverse_square(dx: float, dy: float, dz: float) -> float:
    return 1 / (dx * dx + dy * dy + dz * dz + 1e-30)


@_kernel
def _to_chord(x: float, y: float, z: float, dx: float, dy: float, dz: float, inverse_square: float) -> float:
    """The squared distance from a point to a chord that starts at the origin."""
    t = min(max((x * dx + y * dy + z * dz) * inverse_square, 0.0), 1.0)
    x, y, z = x - t * dx, y - t * dy, z - t * dz
    return x * x + y * y + z * z


@_kernel
def _between_chords(
    x: float, y: float, z: float, ex: float, ey: float, ez: float, dx: float, dy: float, dz: float
) -> float:
    """The squared distance from the chord (x, y, z) + s e to the chord t d."""
    ee, ed, dd = ex * ex + ey * ey + ez * ez, ex * dx + ey * dy + ez * dz, dx * dx + dy * dy + dz * dz
    pe, pd = x * ex + y * ey + z * ez, x * dx + y * dy + z * dz
    s = min(max((ed * pd - dd * pe) / max(ee * dd - ed * ed, 1e-30), 0.0), 1.0)
    t = min(max((pd + s * ed) / (dd + 1e-30), 0.0), 1.0)
    return _to_chord(t * dx - x, t * dy - y, t * dz - z, ex, ey, ez, _inverse_square(ex, ey, ez))


def search_buffers(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Working space for `search`, which would compile more slowly if it allocated its own."""
    room = sizes.max() + _SIMD_WIDTH
    return np.zeros((8, room)), np.empty((2, room), np.intp)


@_kernel
def search(
    queries: np.ndarray,
    first: np.ndarray,
    sizes: np.ndarray,
    members: np.ndarray,
    chords: np.ndarray,
    street_of: np.ndarray,
    limit: float,
    counts: np.ndarray,
    street: np.ndarray,
    distance: np.ndarray,
    columns: np.ndarray,
    indices: np.ndarray,
) -> None:
    """List and count each query's streets within the limit, in order and once each.

    Candidates are copied into columns, which suit SIMD and serve the next query in the same cell too.
    Whether one is near is unpredictable, so the loops avoid branches: they write all and count the near.
    `columns` and `indices` come from `search_buffers`.
    """
    gaps, streets, near = columns[7], indices[0], indices[1]
    x, y, z, dx, dy, dz, inverse_square = (
        columns[0], columns[1], columns[2], columns[3], columns[4], columns[5], columns[6]
    )  # fmt: skip
    reach, loaded, written = (limit + TOLERANCE_M) ** 2, (-1, -1), 0
    for i in range(len(queries)):
        size = sizes[i]
        if loaded != (first[i], size):
            loaded = (first[i], size)
            for k in range(size):
                coming = members[np.uintp(min(first[i] + size + k, len(members) - 1))]
                prefetch(chords, (coming, 0))
                prefetch(chords, (coming, 5))
                prefetch(street_of, (coming,))
                p = np.uintp(members[np.uintp(first[i] + k)])
                x[k], y[k], z[k] = chords[p, 0], chords[p, 1], chords[p, 2]
                dx[k], dy[k], dz[k] = chords[p, 3], chords[p, 4], chords[p, 5]
                inverse_square[k], streets[k] = _inverse_square(dx[k], dy[k], dz[k]), street_of[p]

        px, py, pz = queries[i, 0], queries[i, 1], queries[i, 2]
        if queries.shape[1] == 3:
            for k in range((size + _SIMD_WIDTH - 1) & -_SIMD_WIDTH):
                gaps[k] = _to_chord(px - x[k], py - y[k], pz - z[k], dx[k], dy[k], dz[k], inverse_square[k])
        else:
            ex, ey, ez = queries[i, 3], queries[i, 4], queries[i, 5]
            for k in range((size + _SIMD_WIDTH - 1) & -_SIMD_WIDTH):
                gaps[k] = _between_chords(px - x[k], py - y[k], pz - z[k], ex, ey, ez, dx[k], dy[k], dz[k])
        n_near = np.uintp(0)
        for k in range(size):
            near[n_near] = k
            n_near += np.uintp(gaps[k] <= reach)

        count, previous, shortest = 0, -1, 0.0
        for hit in range(n_near):
            found = np.uintp(near[hit])
            is_new, previous = streets[found] != previous, streets[found]
            count += is_new
            shortest = min(gaps[found], shortest + is_new * 1e300)
            row = np.uintp(written + count - 1)
            street[row], distance[row] = previous, shortest
        counts[i] = count
        written += count
    for pair in range(written):
        metres = math.sqrt(distance[pair])
        distance[pair] = min(metres, limit) if metres >= TOLERANCE_M else 0.0


@_kernel
def move_lists(
    item_of: np.ndarray,
    counts: np.ndarray,
    street: np.ndarray,
    distance: np.ndarray,
    starts: np.ndarray,
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Copy the lists of `search` to their `starts` in the columns of item, street and distance."""
    source = np.uintp(0)
    for i in range(len(counts)):
        soon = min(i + _AHEAD, len(counts) - 1)
        for end in np.intp(starts[soon]), starts[soon] + counts[soon] - 1:
            prefetch(out[0], (end,))
            prefetch(out[1], (end,))
            prefetch(out[2], (end,))
        for row in range(starts[i], starts[i] + counts[i]):
            target = np.uintp(row)
            out[0][target], out[1][target], out[2][target] = item_of[i], street[source], distance[source]
            source += np.uintp(1)
