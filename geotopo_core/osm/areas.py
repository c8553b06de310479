"""Build valid polygons from closed ways and multipolygons, and close those that the extract's edge clips."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..progress import Progress
from .extract import RELATION, WAY, Extract
from .formats import Bounds

_WAYS_AT_ONCE, _RELATIONS_AT_ONCE = 50_000, 500
_POLYGON = shapely.GeometryType.POLYGON
_METRE_DEG = 1 / 111_195
# An outline that stops this near to the edge is taken to stop because its next node lay beyond it.
MAX_LAND_GAP_DEG, MAX_BUILDING_GAP_DEG = 250 * _METRE_DEG, 40 * _METRE_DEG
# The width of sea along an unfinished coastline. It is more than the distance at which land is measured.
_SEA_BAND_DEG = 150 * _METRE_DEG
# About a millimetre: enough to step over a line.
_EPSILON_DEG = 1e-8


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


def candidate_polygons(
    extract: Extract, area: int, boxes: Sequence[Bounds], max_gap_deg: float
) -> list[shapely.Geometry]:
    """Close a clipped area along the first of `boxes` that its outline reaches.

    The outline parts the box in two, and does not say which is its inside. Return the candidate polygons,
    smallest first, or [] if it cannot be closed.
    """
    lines, inner = outline(extract, area)
    if not len(_dangling_ends(lines[~inner])):
        # Only holes or whole rings are missing.
        outer, holes = _fill_rings(lines[~inner]), shapely.union_all(_polygonize(lines[inner]))
        return [] if outer is None else [shapely.difference(outer, holes)]
    for box in (shapely.box(*bounds) for bounds in boxes):
        extensions, gaps = _extend_to_edge(_dangling_ends(lines), box)
        if (gaps > max_gap_deg).any():
            continue
        edges = np.append(lines, extensions)
        faces = _faces_within(box, edges)
        opposite = _crosses_odd_times(edges, shapely.get_coordinates(faces[0].point_on_surface())[0], faces)
        if opposite.any():
            return sorted(map(shapely.union_all, (faces[opposite], faces[~opposite])), key=shapely.area)
    return []


def sea_polygons(coastlines: np.ndarray, bounds: Bounds) -> np.ndarray:
    """Return the water within `bounds`, which in OpenStreetMap lies to the right of a coastline.

    Where a coastline stops short of the edge, as at a country's border, the water is a band along it.
    """
    box = shapely.box(*bounds)
    shores = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(coastlines), directed=True))
    extensions, gaps = _extend_to_edge(_dangling_ends(shores), box)
    faces = _faces_within(box, np.append(shores, extensions[gaps <= MAX_LAND_GAP_DEG]))
    water, ambiguous = _water_faces(faces, shores)
    if len(ambiguous):
        near = shapely.clip_by_rect(shapely.multilinestrings(shores), *shapely.total_bounds(ambiguous))
        band = near.simplify(_SEA_BAND_DEG / 5).buffer(_SEA_BAND_DEG, quad_segs=4)
        # Cutting out the dangling ends separates the band's sea side from its land side.
        ends = shapely.multipoints(_dangling_ends(shores)).buffer(1.5 * _SEA_BAND_DEG, quad_segs=4)
        strip = shapely.intersection(band.difference(ends), shapely.union_all(ambiguous))
        water = np.append(water, _water_faces(_faces_within(strip, shores), shores)[0])
    return water


def _dangling_ends(lines: np.ndarray) -> np.ndarray:
    """Return the coordinates at which a line ends and no other continues."""
    ends = shapely.get_coordinates([shapely.get_point(lines, 0), shapely.get_point(lines, -1)])
    places, counts = np.unique(ends, axis=0, return_counts=True)
    return places[counts % 2 == 1]


def _polygonize(lines: np.ndarray) -> np.ndarray:
    """Return the faces into which lines cut the plane. The lines may cross."""
    return shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(lines))))


def _crosses_odd_times(lines: np.ndarray, start: np.ndarray, faces: np.ndarray) -> np.ndarray:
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


def _fill_rings(lines: np.ndarray) -> shapely.Geometry | None:
    """Return what rings enclose by the even-odd rule, however they touch, nest or cross."""
    faces = _polygonize(lines)
    if len(faces):
        faces = faces[_crosses_odd_times(lines, shapely.total_bounds(lines)[:2] - 1, faces)]
    return shapely.union_all(faces) if len(faces) else None


def _way_polygons(extract: Extract, ways: np.ndarray) -> np.ndarray:
    shapes, complete = np.full(len(ways), None, object), extract.is_complete[ways]
    if complete.any():
        xy, way = extract.vertices(ways[complete])
        offsets = np.flatnonzero(np.diff(way, prepend=-1, append=-1)), np.arange(complete.sum() + 1)
        shapes[complete] = shapely.from_ragged_array(_POLYGON, xy, offsets)
    for row in np.flatnonzero(complete & ~shapely.is_valid(shapes)):
        shapes[row] = _fill_rings(np.array([shapes[row].exterior]))
    return shapes


def _relation_polygons(extract: Extract, relations: np.ndarray) -> np.ndarray:
    ways, _, relation = extract.members(relations)
    complete = np.bincount(relation[(ways < 0) | ~extract.is_complete[ways]], minlength=len(relations)) == 0
    lines, member = extract.lines(ways[complete[relation]])
    outlines = np.full(len(relations), None, object)
    if len(lines):
        shapely.multilinestrings(lines, indices=relation[complete[relation]][member], out=outlines)
    shapes = shapely.build_area(outlines)
    # `build_area` is quick, and right where it has used each line once.
    right = np.isclose(shapely.length(shapes), shapely.length(outlines), 1e-9, 0) & shapely.is_valid(shapes)
    for row in np.flatnonzero(~right & ~shapely.is_missing(outlines)):
        lines = outline(extract, relations[row])[0]
        shapes[row] = None if len(_dangling_ends(lines)) else _fill_rings(lines)
    shapes[shapely.is_empty(shapes)] = None
    return shapes


def _extend_to_edge(ends: np.ndarray, box: shapely.Polygon) -> tuple[np.ndarray, np.ndarray]:
    """Return lines from the ends inside a box to just beyond its nearest side, and their lengths."""
    west, south, east, north = box.bounds
    ends = ends[shapely.contains_xy(box, *ends.T)]
    x, y = ends.T
    to_sides = np.array([x - west, y - south, east - x, north - y]).T
    lengths = to_sides * ([np.cos(np.radians(south)), 1] * 2)
    side = lengths.argmin(axis=1)
    directions = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]])[side]
    steps = directions * (to_sides[np.arange(len(ends)), side, None] + _EPSILON_DEG)
    return shapely.linestrings(np.stack([ends, ends + steps], axis=1)), lengths.min(axis=1)


def _faces_within(polygon: shapely.Geometry, lines: np.ndarray) -> np.ndarray:
    faces = _polygonize(np.append(lines, polygon.boundary))
    shapely.prepare(polygon)
    return faces[shapely.contains(polygon, shapely.point_on_surface(faces))]


def _water_faces(faces: np.ndarray, shores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the faces that lie only to the right of shores, and those that lie on both sides."""
    xy, shore = shapely.get_coordinates(shores, return_index=True)
    steps = np.diff(xy, axis=0)
    is_edge = (np.diff(shore) == 0) & steps.any(axis=1)
    middles, steps = xy[:-1][is_edge] + steps[is_edge] / 2, steps[is_edge]
    to_right = _EPSILON_DEG * steps[:, ::-1] * [1, -1] / np.hypot(*steps.T)[:, None]
    right, left = (
        np.bincount(shapely.STRtree(shapely.points(xy)).query(faces, "contains")[0], minlength=len(faces)) > 0
        for xy in (middles + to_right, middles - to_right)
    )
    return faces[right & ~left], faces[right & left]
