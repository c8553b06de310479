"""Lines for streets that are mapped only as areas. Everything comes and goes in degrees."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Voronoi

from ..geodesy.sphere import EARTH_RADIUS_M
from ..progress import Progress

_DEGREE_M = np.radians(EARTH_RADIUS_M)
# Gaps and notches up to twice this wide are closed: a carriageway, a ramp, a row of planters.
_CLOSING_M = 6.0
_SMALLEST_HOLE_M2 = 400.0
_OUTLINE_STEP_M = 4.0
_SHORTEST_M = 30.0
_WIDEST_M = 40.0
_LENGTH_PER_WIDTH = 3.0
# A street that runs this near to the centre line is the area's line already.
_TAKEN_M = 12.0
_LINK_M = 25.0
_SNAP_M = 8.0


@dataclass(frozen=True)
class _Plane:
    """Metres east and north of a place, which is exact enough over one street."""

    origin: np.ndarray

    @property
    def scale(self) -> np.ndarray:
        return _DEGREE_M * np.array([np.cos(np.radians(self.origin[1])), 1])

    def metres(self, shapes: np.ndarray) -> np.ndarray:
        return shapely.transform(shapes, lambda xy: (xy - self.origin) * self.scale)

    def degrees(self, xy: np.ndarray) -> np.ndarray:
        return np.round(xy / self.scale + self.origin, 7)


def lines_for_areas(
    areas: np.ndarray, names: np.ndarray, streets: np.ndarray, progress: Progress
) -> tuple[list[shapely.LineString], list[np.ndarray]]:
    """Centre lines of the long, narrow areas that no street runs along, and the areas behind each.

    Adjoining areas of one name count as one. A line's ends are tied to the streets nearby, which get a
    vertex there: `streets` is changed in place.
    """
    lines, sources = [], []
    tree, groups = shapely.STRtree(streets.copy()), _adjoining(areas, names)
    for rows in progress.each(groups):
        bounds = shapely.total_bounds(areas[rows]).reshape(2, 2)
        plane = _Plane(bounds[0])
        near = np.sort(tree.query(shapely.box(*(bounds + np.outer([-1, 1], _LINK_M / plane.scale)).ravel())))
        for area in _outlines(plane.metres(areas[rows])):
            centre = _centre_line(area)
            if centre is None:
                continue
            taken = shapely.union_all(shapely.buffer(plane.metres(streets[near]), _TAKEN_M, quad_segs=3))
            free = shapely.get_parts(centre.difference(taken))
            if shapely.length(free).sum() < centre.length / 3:
                continue
            for part in free[shapely.length(free) >= _SHORTEST_M / 2]:
                xy = shapely.get_coordinates(part)
                head, tail = (_link(xy[end], streets, near, plane) for end in (0, -1))
                lines.append(shapely.LineString([*head, *plane.degrees(xy), *tail]))
                sources.append(rows)
    return lines, sources


def _adjoining(areas: np.ndarray, names: np.ndarray) -> list[np.ndarray]:
    by_name = defaultdict(list)
    for row, name in enumerate(names):
        by_name[name].append(row)
    groups = []
    for rows in map(np.array, by_name.values()):
        reach = shapely.buffer(shapely.convex_hull(areas[rows]), 4 * _CLOSING_M / _DEGREE_M, quad_segs=1)
        groups += [
            rows[shapely.intersects(reach, patch)] for patch in shapely.get_parts(shapely.union_all(reach))
        ]
    return groups


def _outlines(areas: np.ndarray) -> list[shapely.Polygon]:
    grown = shapely.union_all(shapely.buffer(shapely.make_valid(areas), _CLOSING_M, quad_segs=3))
    parts = shapely.get_parts(grown.buffer(-_CLOSING_M, quad_segs=3))
    return [
        shapely.Polygon(
            part.exterior, [r for r in part.interiors if shapely.Polygon(r).area > _SMALLEST_HOLE_M2]
        )
        for part in parts
        # The outline of a shape that is three times as long as wide, less its rounded corners.
        if part.length > 2 * _SHORTEST_M and part.length**2 > 20 * part.area
    ]


def _centre_line(area: shapely.Polygon) -> shapely.LineString | None:
    """The longest path through the area's skeleton, if the area is shaped like a street."""
    outline = shapely.segmentize(area.simplify(0.5).boundary, _OUTLINE_STEP_M)
    skeleton = Voronoi(shapely.get_coordinates(outline))
    xy, edges = skeleton.vertices, np.array(skeleton.ridge_vertices)
    inside = shapely.contains_xy(area, *xy.T)
    a, b = edges[((edges >= 0) & inside[edges]).all(axis=1)].T
    graph = sparse.csr_matrix((np.linalg.norm(xy[a] - xy[b], axis=1) + 1e-9, (a, b)), (len(xy),) * 2)
    clearance = shapely.distance(shapely.points(xy), area.boundary) * inside
    path = [int(clearance.argmax())]
    for _ in range(2):
        reach, before = dijkstra(graph, directed=False, indices=path[0], return_predecessors=True)
        path = [int(np.where(np.isfinite(reach), reach, -1).argmax())]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    length = reach[path[0]]
    # A skeleton forks into the corners at each end.
    middle = np.flatnonzero(clearance[path] >= 0.8 * np.median(clearance[path]))
    widest = min(_WIDEST_M, length / _LENGTH_PER_WIDTH)
    if length < _SHORTEST_M or area.area / length > widest or len(middle) < 2:
        return None
    return shapely.linestrings(xy[path[middle[0] : middle[-1] + 1]]).simplify(2.0)


def _link(end: np.ndarray, streets: np.ndarray, near: np.ndarray, plane: _Plane) -> list[np.ndarray]:
    """The vertex of a street at which a line ends, or nothing if no street is near."""
    point, lines = shapely.Point(end), plane.metres(streets[near])
    gaps = shapely.distance(lines, point)
    if not len(near) or gaps.min() > _LINK_M:
        return []
    row, line = near[gaps.argmin()], lines[gaps.argmin()]
    lonlat, at = shapely.get_coordinates(streets[row]), line.project(point)
    run = np.append(0, np.linalg.norm(np.diff(line.coords, axis=0), axis=1).cumsum())
    if np.abs(run - at).min() <= _SNAP_M:
        return [lonlat[np.abs(run - at).argmin()]]
    vertex = plane.degrees(np.array(line.interpolate(at).coords[0]))
    streets[row] = shapely.LineString(np.insert(lonlat, np.searchsorted(run, at), vertex, axis=0))
    return [vertex]
