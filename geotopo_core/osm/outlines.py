"""Valid polygons from closed ways and from multipolygon relations."""

import numba
import numpy as np
import shapely

from ..progress import Progress
from .extract import Extract
from .reading.elements import NOWHERE, PER_DEGREE, Kind

_WAYS_AT_ONCE, _RELATIONS_AT_ONCE = 50_000, 500
# Up to these, every pair of edges is tried, in arithmetic that cannot overflow. GEOS checks the rest.
_FEW_VERTICES, _NEAR = 60, 1 << 28


def may_be_areas(extract: Extract, rows: np.ndarray) -> np.ndarray:
    """Closed ways and multipolygons, whether or not the file has all of them."""
    kinds = extract.kinds[rows]
    chosen = np.zeros(len(rows), bool)
    ways, relations = rows[kinds == Kind.WAY], rows[kinds == Kind.RELATION]
    chosen[kinds == Kind.WAY] = extract.closed(ways) & extract.each(ways, "no".__ne__, "area", dtype=bool)
    chosen[kinds == Kind.RELATION] = np.isin(extract.tag(relations, "type"), ["multipolygon", "boundary"])
    return chosen


def polygons(extract: Extract, areas: np.ndarray, progress: Progress) -> np.ndarray:
    """The polygon of each area, or None where the file lacks a part of its outline."""
    shapes = np.full(len(areas), None, object)
    ways, relations = (np.flatnonzero(extract.kinds[areas] == kind) for kind in (Kind.WAY, Kind.RELATION))
    for block in progress.part(0, 0.8).slices(len(ways), _WAYS_AT_ONCE):
        shapes[ways[block]] = _of_ways(extract, areas[ways[block]])
    for block in progress.part(0.8, 1).slices(len(relations), _RELATIONS_AT_ONCE):
        shapes[relations[block]] = _of_relations(extract, areas[relations[block]])
    return shapes


def outline(extract: Extract, area: int) -> tuple[np.ndarray, np.ndarray]:
    """The lines that the file has of an area's outline, and which of them go round holes."""
    ways, inner = np.array([area]), np.array([False])
    if extract.kinds[area] == Kind.RELATION:
        members, holes, _ = extract.members(ways)
        ways, first = np.unique(members[members >= 0], return_index=True)
        inner = holes[members >= 0][first]
    lines, way = extract.lines(ways)
    return lines, inner[way]


def loose_ends(lines: np.ndarray) -> np.ndarray:
    """The coordinates at which a line ends and no other goes on."""
    ends = shapely.get_coordinates([shapely.get_point(lines, 0), shapely.get_point(lines, -1)])
    places, counts = np.unique(ends, axis=0, return_counts=True)
    return places[counts % 2 == 1]


def faces_of(lines: np.ndarray) -> np.ndarray:
    """The pieces into which lines cut the plane."""
    return shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(lines))))


def across(lines: np.ndarray, start: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Whether the way from `start` to each face crosses the lines an odd number of times."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    joined = line[:-1] == line[1:]
    a, b = xy[:-1][joined].T.copy(), xy[1:][joined].T.copy()

    def crossings(axis: int, level: float, one: float, other: float) -> int:
        """On the stretch along an axis from one coordinate to the other."""
        cut = np.flatnonzero((a[1 - axis] > level) != (b[1 - axis] > level))
        first, step = a[:, cut], b[:, cut] - a[:, cut]
        at = first[axis] + step[axis] * (level - first[1 - axis]) / step[1 - axis]
        return int(np.count_nonzero((at > one) != (at > other)))

    (x0, y0), ends = start, shapely.get_coordinates(shapely.point_on_surface(faces))
    return np.array([(crossings(1, x0, y0, y) + crossings(0, y, x0, x)) % 2 for x, y in ends], bool)


def enclosed(lines: np.ndarray) -> shapely.Geometry | None:
    """What rings enclose, however they touch, nest or cross."""
    faces = faces_of(lines)
    inside = faces[across(lines, shapely.total_bounds(lines)[:2] - 1, faces)] if len(faces) else faces
    return shapely.union_all(inside) if len(inside) else None


def _of_ways(extract: Extract, ways: np.ndarray) -> np.ndarray:
    xy, counts = extract.vertices(ways)
    whole, plain = _check_rings(xy, counts)
    shapes = np.full(len(ways), None, object)
    if whole.any():
        xy = xy if whole.all() else xy[np.repeat(whole, counts)]
        offsets = np.append(0, np.cumsum(counts[whole])), np.arange(whole.sum() + 1)
        shapes[whole] = shapely.from_ragged_array(shapely.GeometryType.POLYGON, xy / PER_DEGREE, offsets)
    doubtful = np.flatnonzero(whole & ~plain)
    for row in doubtful[~shapely.is_valid(shapes[doubtful])]:
        shapes[row] = enclosed(np.array([shapes[row].exterior]))
    return shapes


def _of_relations(extract: Extract, relations: np.ndarray) -> np.ndarray:
    ways, _, relation = extract.members(relations)
    whole = np.bincount(relation[~extract.whole(ways)], minlength=len(relations)) == 0
    lines, member = extract.lines(ways[whole[relation]])
    outlines = np.full(len(relations), None, object)
    if len(lines):
        shapely.multilinestrings(lines, indices=relation[whole[relation]][member], out=outlines)
    shapes = shapely.build_area(outlines)
    # GEOS's quick way is right where it has used each line once.
    sound = np.isclose(shapely.length(shapes), shapely.length(outlines), 1e-9, 0) & shapely.is_valid(shapes)
    for row in np.flatnonzero(~sound & ~shapely.is_missing(outlines)):
        lines = outline(extract, relations[row])[0]
        shapes[row] = None if len(loose_ends(lines)) else enclosed(lines)
    shapes[shapely.is_empty(shapes)] = None
    return shapes


@numba.njit(cache=True, nogil=True)
def _check_rings(xy: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rings have all their vertices, and which surely do not touch themselves.

    GEOS would take longer to say so of a city's buildings than it takes to read them.
    """
    whole, plain = np.ones(len(counts), np.bool_), np.ones(len(counts), np.bool_)
    stop = 0
    for ring in range(len(counts)):
        start, stop = stop, stop + counts[ring]
        for i in range(start, stop):
            whole[ring] &= xy[i, 0] != NOWHERE
            plain[ring] &= abs(xy[i, 0] - xy[start, 0]) + abs(xy[i, 1] - xy[start, 1]) < _NEAR
        plain[ring] &= counts[ring] <= _FEW_VERTICES and (
            counts[ring] > 4 or _side(xy, start, start + 2) != 0
        )
        if plain[ring]:
            for i in range(start, stop - 3):
                for j in range(i + 2, stop - 1 - (i == start)):
                    plain[ring] &= _apart(xy, i, j) or _apart(xy, j, i)
    return whole, plain


@numba.njit(cache=True, nogil=True)
def _side(xy: np.ndarray, edge: int, vertex: int) -> int:
    x, y = xy[edge, 0], xy[edge, 1]
    return (xy[edge + 1, 0] - x) * (xy[vertex, 1] - y) - (xy[edge + 1, 1] - y) * (xy[vertex, 0] - x)


@numba.njit(cache=True, nogil=True)
def _apart(xy: np.ndarray, edge: int, other: int) -> bool:
    """Whether the other edge lies wholly to one side of this edge's line."""
    a, b = _side(xy, edge, other), _side(xy, edge, other + 1)
    return (a > 0 and b > 0) or (a < 0 and b < 0)
