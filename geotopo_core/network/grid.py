"""The kernels of assignment: short pieces of line in space, a grid over them, and the search.

A piece is a row of six numbers, its start and its step. The grid looks at the earth along whichever of
the three axes is nearest to the vertical, and wraps around, so its size follows the number of pieces and
not the extent of the layer. A cell lists every piece that can be within reach of any point in it.
"""

import math

import numba
import numpy as np

from ..defaults.spatial import TOLERANCE_M
from ..geodesy.ground import EQUATOR_RADIUS_M, POLE_RADIUS_M

# A chord of this length runs less than half a millimetre below the ground.
PIECE_M = 150.0
_VECTOR = 4

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


@_kernel
def count_pieces(
    points: np.ndarray, joined: np.ndarray, piece_m: float, keep_dots: bool, counts: np.ndarray
) -> None:
    """How many pieces start at each vertex. A dot is a piece of no length, such as a point."""
    for v in range(len(points)):
        counts[v] = 0
        if joined[v]:
            x, y, z = _step(points, v)
            length = math.sqrt(x * x + y * y + z * z)
            if length > 0:
                counts[v] = math.ceil(length / piece_m)
        elif keep_dots and math.isfinite(points[v, 0]):
            counts[v] = 1


@_kernel
def cut_pieces(points: np.ndarray, joined: np.ndarray, counts: np.ndarray, pieces: np.ndarray) -> None:
    row = 0
    for v in range(len(points)):
        if counts[v] == 0:
            continue
        dx, dy, dz = _step(points, v) if joined[v] else (0.0, 0.0, 0.0)
        x, y, z = points[v, 0], points[v, 1], points[v, 2]
        for part in range(1, counts[v] + 1):
            t = part / counts[v]
            ex, ey, ez = points[v, 0] + t * dx, points[v, 1] + t * dy, points[v, 2] + t * dz
            if part < counts[v]:
                lift = 1 / math.sqrt((ex * ex + ey * ey) / EQUATOR_RADIUS_M**2 + ez * ez / POLE_RADIUS_M**2)
                ex, ey, ez = ex * lift, ey * lift, ez * lift
            pieces[row, 0], pieces[row, 1], pieces[row, 2] = x, y, z
            pieces[row, 3], pieces[row, 4], pieces[row, 5] = ex - x, ey - y, ez - z
            x, y, z = ex, ey, ez
            row += 1


@_kernel
def _step(points: np.ndarray, v: int) -> tuple[float, float, float]:
    return points[v + 1, 0] - points[v, 0], points[v + 1, 1] - points[v, 1], points[v + 1, 2] - points[v, 2]


@_kernel
def _cell(row: int, column: int, bits: int) -> int:
    return (row * ((1 << (bits >> 1)) + 37) + column) & ((1 << bits) - 1)


@_kernel
def fill_cells(
    pieces: np.ndarray,
    start: int,
    stop: int,
    reach: float,
    cell_m: float,
    bits: int,
    ends: np.ndarray,
    members: np.ndarray,
) -> None:
    """Count each cell's pieces into `ends`, or list them in `members` and move each end to its start."""
    scale, margin, listing = 1 / cell_m, reach / cell_m, len(members) > 0
    for p in range(stop - 1, start - 1, -1):
        highest = max(abs(pieces[p, 0]), abs(pieces[p, 1]), abs(pieces[p, 2]))
        for axis in range(3):
            if abs(pieces[p, axis]) < highest - 2 * (reach + PIECE_M):
                continue
            first, second = (axis + 1) % 3, (axis + 2) % 3
            u, v = pieces[p, first] * scale, pieces[p, second] * scale
            du, dv = pieces[p, first + 3] * scale, pieces[p, second + 3] * scale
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
    """Lay out the lists cell by cell, and within a cell thread by thread. Returns their total length."""
    total = 0
    for cell in range(ends.shape[1]):
        for share in range(len(ends)):
            total += ends[share, cell]
            ends[share, cell] = total
    return total


@_kernel
def find_cells(probes: np.ndarray, cell_m: float, bits: int) -> np.ndarray:
    """The cell of each point, or of each piece's start. What is nowhere gets the one after the last."""
    scale, cells = 1 / cell_m, np.empty(len(probes), np.uint32)
    for i in range(len(probes)):
        x, y, z = probes[i, 0], probes[i, 1], probes[i, 2]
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
    cells: np.ndarray, bits: int, probes: np.ndarray, item_of: np.ndarray, out: tuple[np.ndarray, ...]
) -> None:
    """Write the cells, the probes and their items to `out`, cell by cell."""
    places = np.zeros((1, (1 << bits) + 1), np.int32)
    for cell in cells:
        places[0, cell] += 1
    counts_to_ends(places)
    for i in range(len(cells)):
        places[0, cells[i]] -= 1
        place = np.uintp(places[0, cells[i]])
        out[0][place], out[2][place] = cells[i], item_of[i]
        for axis in range(probes.shape[1]):
            out[1][place, axis] = probes[i, axis]


@_kernel
def _per_square(dx: float, dy: float, dz: float) -> float:
    return 1 / (dx * dx + dy * dy + dz * dz + 1e-30)


@_kernel
def _to_piece(x: float, y: float, z: float, dx: float, dy: float, dz: float, per_square: float) -> float:
    """The squared distance from a point to a piece that starts at the origin."""
    t = min(max((x * dx + y * dy + z * dz) * per_square, 0.0), 1.0)
    x, y, z = x - t * dx, y - t * dy, z - t * dz
    return x * x + y * y + z * z


@_kernel
def _between_pieces(
    x: float, y: float, z: float, ex: float, ey: float, ez: float, dx: float, dy: float, dz: float
) -> float:
    """The squared distance from the piece (x, y, z) + s e to the piece t d."""
    ee, ed, dd = ex * ex + ey * ey + ez * ez, ex * dx + ey * dy + ez * dz, dx * dx + dy * dy + dz * dz
    pe, pd = x * ex + y * ey + z * ez, x * dx + y * dy + z * dz
    s = min(max((ed * pd - dd * pe) / max(ee * dd - ed * ed, 1e-30), 0.0), 1.0)
    t = min(max((pd + s * ed) / (dd + 1e-30), 0.0), 1.0)
    return _to_piece(t * dx - x, t * dy - y, t * dz - z, ex, ey, ez, _per_square(ex, ey, ez))


def search_buffers(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Working space for `search`, which would compile more slowly if it allocated its own."""
    room = sizes.max() + _VECTOR
    return np.zeros((8, room)), np.empty((2, room), np.intp)


@_kernel
def search(
    probes: np.ndarray,
    first: np.ndarray,
    sizes: np.ndarray,
    members: np.ndarray,
    pieces: np.ndarray,
    street_of: np.ndarray,
    limit: float,
    counts: np.ndarray,
    street: np.ndarray,
    distance: np.ndarray,
    columns: np.ndarray,
    indices: np.ndarray,
) -> None:
    """List and count each probe's streets within the limit, in order and once each.

    Candidates are copied into columns, which vectors can read and the next probe of the cell can use again.
    Which of them are near is anyone's guess, so each is written and only the near ones are counted.
    `columns` and `indices` come from `search_buffers`.
    """
    gaps, streets, near = columns[7], indices[0], indices[1]
    x, y, z, dx, dy, dz, per_square = (
        columns[0], columns[1], columns[2], columns[3], columns[4], columns[5], columns[6]
    )  # fmt: skip
    reach, loaded, written = (limit + TOLERANCE_M) ** 2, (-1, -1), 0
    for i in range(len(probes)):
        size = sizes[i]
        if loaded != (first[i], size):
            loaded = (first[i], size)
            for k in range(size):
                p = np.uintp(members[np.uintp(first[i] + k)])
                x[k], y[k], z[k] = pieces[p, 0], pieces[p, 1], pieces[p, 2]
                dx[k], dy[k], dz[k] = pieces[p, 3], pieces[p, 4], pieces[p, 5]
                per_square[k], streets[k] = _per_square(dx[k], dy[k], dz[k]), street_of[p]

        px, py, pz = probes[i, 0], probes[i, 1], probes[i, 2]
        if probes.shape[1] == 3:
            for k in range((size + _VECTOR - 1) & -_VECTOR):
                gaps[k] = _to_piece(px - x[k], py - y[k], pz - z[k], dx[k], dy[k], dz[k], per_square[k])
        else:
            ex, ey, ez = probes[i, 3], probes[i, 4], probes[i, 5]
            for k in range((size + _VECTOR - 1) & -_VECTOR):
                gaps[k] = _between_pieces(px - x[k], py - y[k], pz - z[k], ex, ey, ez, dx[k], dy[k], dz[k])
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
        for row in range(starts[i], starts[i] + counts[i]):
            target = np.uintp(row)
            out[0][target], out[1][target], out[2][target] = item_of[i], street[source], distance[source]
            source += np.uintp(1)
