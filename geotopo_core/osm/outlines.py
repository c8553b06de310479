"""Build valid polygons from closed ways and multipolygon relations."""

import numpy as np
import shapely

from ..progress import Progress
from .elements import UNITS_PER_DEGREE
from .extract import RELATION, WAY, Extract

_WAYS_AT_ONCE, _RELATIONS_AT_ONCE = 50_000, 500
_POLYGON = shapely.GeometryType.POLYGON


def is_area(extract: Extract, rows: np.ndarray) -> np.ndarray:
    """Tell which rows are closed ways or multipolygons, whether or not the file has all of their nodes."""
    is_way, is_relation = extract.kinds[rows] == WAY, extract.kinds[rows] == RELATION
    chosen = np.zeros(len(rows), bool)
    chosen[is_way] = extract.is_closed(rows[is_way]) & (extract.tag(rows[is_way], "area") != "no")
    chosen[is_relation] = np.isin(extract.tag(rows[is_relation], "type"), ["multipolygon", "boundary"])
    return chosen


def build_polygons(extract: Extract, areas: np.ndarray, progress: Progress) -> np.ndarray:
    """Return the polygon of each area, or None where the file lacks a part of its outline."""
    shapes = np.full(len(areas), None, object)
    ways, relations = (np.flatnonzero(extract.kinds[areas] == kind) for kind in (WAY, RELATION))
    for block in progress.slices(len(ways), _WAYS_AT_ONCE):
        shapes[ways[block]] = _way_polygons(extract, areas[ways[block]])
    for block in progress.paused().slices(len(relations), _RELATIONS_AT_ONCE):
        shapes[relations[block]] = _relation_polygons(extract, areas[relations[block]])
    return shapes


def note_on_broken(shapes: np.ndarray) -> str:
    """Return the log's sentence on the polygons that could not be built, or ""."""
    count = shapely.is_missing(shapes).sum()
    return f" Left out {count:,} with a broken outline." if count else ""


def outline(extract: Extract, area: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lines that the file has of an area's outline, and which of them outline holes."""
    ways, inner = np.array([area]), np.array([False])
    if extract.kinds[area] == RELATION:
        members, holes, _ = extract.members(ways)
        ways, first = np.unique(members[members >= 0], return_index=True)
        inner = holes[members >= 0][first]
    lines, way = extract.lines(ways)
    return lines, inner[way]


def dangling_ends(lines: np.ndarray) -> np.ndarray:
    """Return the coordinates at which a line ends and no other continues."""
    ends = shapely.get_coordinates([shapely.get_point(lines, 0), shapely.get_point(lines, -1)])
    places, counts = np.unique(ends, axis=0, return_counts=True)
    return places[counts % 2 == 1]


def polygonize(lines: np.ndarray) -> np.ndarray:
    """Return the faces into which lines cut the plane. The lines may cross."""
    return shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(lines))))


def crosses_odd_times(lines: np.ndarray, start: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Ray casting: tell whether a path from `start` to each face crosses the lines an odd number of times."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    is_edge = line[:-1] == line[1:]
    tails, heads = xy[:-1][is_edge].T.copy(), xy[1:][is_edge].T.copy()

    def count(axis: int, level: float, first: float, last: float) -> int:
        """Count the crossings of a ray along `axis`, at `level` on the other axis, from `first` to `last`."""
        cut = np.flatnonzero((tails[1 - axis] > level) != (heads[1 - axis] > level))
        tail, step = tails[:, cut], heads[:, cut] - tails[:, cut]
        at = tail[axis] + step[axis] * (level - tail[1 - axis]) / step[1 - axis]
        return int(np.count_nonzero((at > first) != (at > last)))

    (x0, y0), ends = start, shapely.get_coordinates(shapely.point_on_surface(faces))
    return np.array([(count(1, x0, y0, y) + count(0, y, x0, x)) % 2 for x, y in ends], bool)


def fill_rings(lines: np.ndarray) -> shapely.Geometry | None:
    """Return what rings enclose by the even-odd rule, however they touch, nest or cross."""
    faces = polygonize(lines)
    if len(faces):
        faces = faces[crosses_odd_times(lines, shapely.total_bounds(lines)[:2] - 1, faces)]
    return shapely.union_all(faces) if len(faces) else None


def _way_polygons(extract: Extract, ways: np.ndarray) -> np.ndarray:
    shapes, complete = np.full(len(ways), None, object), extract.is_complete(ways)
    if complete.any():
        xy, way = extract.vertices(ways[complete])
        offsets = np.flatnonzero(np.diff(way, prepend=-1, append=-1)), np.arange(complete.sum() + 1)
        shapes[complete] = shapely.from_ragged_array(_POLYGON, xy / UNITS_PER_DEGREE, offsets)
    for row in np.flatnonzero(complete & ~shapely.is_valid(shapes)):
        shapes[row] = fill_rings(np.array([shapes[row].exterior]))
    return shapes


def _relation_polygons(extract: Extract, relations: np.ndarray) -> np.ndarray:
    ways, _, relation = extract.members(relations)
    complete = np.bincount(relation[~extract.is_complete(ways)], minlength=len(relations)) == 0
    lines, member = extract.lines(ways[complete[relation]])
    outlines = np.full(len(relations), None, object)
    if len(lines):
        shapely.multilinestrings(lines, indices=relation[complete[relation]][member], out=outlines)
    shapes = shapely.build_area(outlines)
    # `build_area` is quick, and right where it has used each line once.
    right = np.isclose(shapely.length(shapes), shapely.length(outlines), 1e-9, 0) & shapely.is_valid(shapes)
    for row in np.flatnonzero(~right & ~shapely.is_missing(outlines)):
        lines = outline(extract, relations[row])[0]
        shapes[row] = None if len(dangling_ends(lines)) else fill_rings(lines)
    shapes[shapely.is_empty(shapes)] = None
    return shapes
