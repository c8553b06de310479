"""Derive centre lines (medial axes) of streets mapped as polygons. Input and output are in EPSG:4326."""

from collections import defaultdict

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Voronoi

from ..geodesy.plane import LocalPlane
from ..geodesy.sphere import EARTH_RADIUS_M
from ..progress import Progress
from .elements import widen

_DEGREE_M = np.radians(EARTH_RADIUS_M)
# Gaps and notches up to twice this wide are closed: a carriageway, a ramp, a row of planters.
_CLOSING_M = 6.0
# Smaller holes, such as kiosks and fountains, are filled.
_MIN_HOLE_M2 = 400.0
# The spacing of the outline's points, whose Voronoi diagram gives the medial axis.
_OUTLINE_STEP_M = 4.0
# What is shaped like a street.
_MIN_LENGTH_M, _MAX_WIDTH_M, _MIN_LENGTH_PER_WIDTH = 30.0, 40.0, 3.0
# A street that runs this near to the centre line is the area's line already.
_COVERED_M = 12.0
# A line's end is joined to a street this near, and at one of its vertices if that is this near.
_JOIN_M, _SNAP_M = 25.0, 8.0


def centre_lines(
    areas: np.ndarray, names: np.ndarray, streets: np.ndarray, progress: Progress
) -> tuple[list[shapely.LineString], list[np.ndarray]]:
    """Return the centre lines of long, narrow areas that no street runs along, and each line's areas.

    Adjoining areas of one name count as one. A line's ends are joined to the streets nearby, which get a
    vertex there: `streets` is changed in place.
    """
    lines, sources, tree = [], [], shapely.STRtree(streets.copy())
    for rows in progress.each(_group_adjoining(areas, names)):
        bounds = shapely.total_bounds(areas[rows])
        plane = LocalPlane(*bounds[:2])
        near = np.sort(tree.query(shapely.box(*widen(tuple(bounds), _JOIN_M / _DEGREE_M))))
        for area in _elongated_outlines(shapely.transform(areas[rows], plane.from_lonlat)):
            if (centre := _medial_axis(area)) is None:
                continue
            nearby = shapely.transform(streets[near], plane.from_lonlat)
            covered = shapely.buffer(nearby, _COVERED_M, quad_segs=3)
            free = shapely.get_parts(centre.difference(shapely.union_all(covered)))
            if shapely.length(free).sum() < centre.length / 3:
                continue
            for part in free[shapely.length(free) >= _MIN_LENGTH_M / 2]:
                xy = shapely.get_coordinates(part)
                head, tail = (_join_to_street(xy[end], streets, near, plane) for end in (0, -1))
                lines.append(shapely.LineString([*head, *plane.to_lonlat(xy).round(7), *tail]))
                sources.append(rows)
    return lines, sources


def _group_adjoining(areas: np.ndarray, names: np.ndarray) -> list[np.ndarray]:
    by_name = defaultdict(list)
    for row, name in enumerate(names):
        by_name[name].append(row)
    groups = []
    for rows in map(np.array, by_name.values()):
        grown = shapely.buffer(shapely.convex_hull(areas[rows]), 4 * _CLOSING_M / _DEGREE_M, quad_segs=1)
        patches = shapely.get_parts(shapely.union_all(grown))
        groups += [rows[shapely.intersects(grown, patch)] for patch in patches]
    return groups


def _elongated_outlines(areas: np.ndarray) -> list[shapely.Polygon]:
    """Merge areas by morphological closing, and keep the parts that may be streets. In metres."""
    grown = shapely.union_all(shapely.buffer(shapely.make_valid(areas), _CLOSING_M, quad_segs=3))
    parts = shapely.get_parts(grown.buffer(-_CLOSING_M, quad_segs=3))
    return [
        shapely.Polygon(part.exterior, [r for r in part.interiors if shapely.Polygon(r).area > _MIN_HOLE_M2])
        for part in parts
        # The outline of a shape that is three times as long as wide, less its rounded corners.
        if part.length > 2 * _MIN_LENGTH_M and part.length**2 > 20 * part.area
    ]


def _medial_axis(area: shapely.Polygon) -> shapely.LineString | None:
    """Return the longest path through the area's skeleton, or None if it is not shaped like a street."""
    outline = shapely.segmentize(area.simplify(0.5).boundary, _OUTLINE_STEP_M)
    skeleton = Voronoi(shapely.get_coordinates(outline))
    xy, edges = skeleton.vertices, np.array(skeleton.ridge_vertices)
    inside = shapely.contains_xy(area, *xy.T)
    a, b = edges[((edges >= 0) & inside[edges]).all(axis=1)].T
    graph = sparse.csr_matrix((np.linalg.norm(xy[a] - xy[b], axis=1) + 1e-9, (a, b)), (len(xy),) * 2)
    clearance = shapely.distance(shapely.points(xy), area.boundary) * inside
    path = [int(clearance.argmax())]
    for _ in range(2):
        distance, before = dijkstra(graph, directed=False, indices=path[0], return_predecessors=True)
        path = [int(np.where(np.isfinite(distance), distance, -1).argmax())]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    length = distance[path[0]]
    # A skeleton forks into the corners at each end.
    middle = np.flatnonzero(clearance[path] >= 0.8 * np.median(clearance[path]))
    widest = min(_MAX_WIDTH_M, length / _MIN_LENGTH_PER_WIDTH)
    if length < _MIN_LENGTH_M or area.area / length > widest or len(middle) < 2:
        return None
    return shapely.linestrings(xy[path[middle[0] : middle[-1] + 1]]).simplify(2.0)


def _join_to_street(
    end: np.ndarray, streets: np.ndarray, near: np.ndarray, plane: LocalPlane
) -> list[np.ndarray]:
    """Return the vertex of a street at which a line should end, adding it if need be. [] if none is near."""
    point, lines = shapely.Point(end), shapely.transform(streets[near], plane.from_lonlat)
    gaps = shapely.distance(lines, point)
    if not len(near) or gaps.min() > _JOIN_M:
        return []
    row, line = near[gaps.argmin()], lines[gaps.argmin()]
    lonlat, at = shapely.get_coordinates(streets[row]), line.project(point)
    along = np.append(0, np.linalg.norm(np.diff(line.coords, axis=0), axis=1).cumsum())
    if np.abs(along - at).min() <= _SNAP_M:
        return [lonlat[np.abs(along - at).argmin()]]
    vertex = plane.to_lonlat(np.array(line.interpolate(at).coords[0])).round(7)
    streets[row] = shapely.LineString(np.insert(lonlat, np.searchsorted(along, at), vertex, axis=0))
    return [vertex]
