"""Project a layer of any CRS to map coordinates: metres on the ground, north up, from (0, 0)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ...errors import GeoTopoError
from ...geodesy.ground import to_ecef, vertices
from ...geodesy.plane import LocalPlane
from ...io.layer import Layer

# Groups of streets about this far apart would be specks on one map, so they are set side by side.
_AREA_GAP_M = 50_000.0
# More groups than this are a survey of a region, whose true places the map should show.
_MAX_AREAS = 12
# The space between two areas, as a share of the largest one's size.
_GUTTER = 0.1


@dataclass(frozen=True, eq=False)
class Lines:
    """Line `i` has the vertices `xy[offsets[i]:offsets[i + 1]]`, and is part of the layer's row `row[i]`."""

    xy: np.ndarray
    offsets: np.ndarray
    row: np.ndarray

    @property
    def vertex_rows(self) -> np.ndarray:
        return np.repeat(self.row, np.diff(self.offsets))

    def take(self, chosen: np.ndarray) -> "Lines":
        sizes = self.offsets[chosen + 1] - self.offsets[chosen]
        offsets = np.append(0, np.cumsum(sizes))
        vertices = np.repeat(self.offsets[chosen] - offsets[:-1], sizes) + np.arange(offsets[-1])
        return Lines(self.xy[vertices], offsets, self.row[chosen])


class _Area(NamedTuple):
    """A group of streets: its own projection, the shift from that to the map, and its bounds on the map."""

    plane: LocalPlane
    shift: np.ndarray
    bounds: np.ndarray


@dataclass(frozen=True, eq=False)
class ProjectedLayer(Lines):
    """A layer's lines in map coordinates. If it is `filled`, they are the rings of polygons."""

    areas: Sequence[_Area]
    filled: bool

    @cached_property
    def size(self) -> np.ndarray:
        """The width and the height, in metres."""
        return np.maximum(self.xy.max(axis=0), 1.0)

    @property
    def note(self) -> str:
        return f"{len(self.areas)} distant areas are set side by side." if len(self.areas) > 1 else ""

    def project_polygons(self, polygons: Layer) -> Lines:
        """Return the rings of another layer's polygons on this map, clipped some way beyond the streets."""
        xy, owner = shapely.get_coordinates(polygons.shapes(), return_index=True)
        points = to_ecef(xy, polygons.crs)
        rows = np.flatnonzero(np.bincount(owner, np.isnan(points[:, 0]), len(polygons)) == 0)
        points = points[np.isin(owner, rows)]
        margin = self.size.max() * (1.0 if len(self.areas) == 1 else _GUTTER / 8) * np.array([-1, -1, 1, 1])
        clipped = []
        for plane, shift, bounds in self.areas:
            shapes = shapely.set_coordinates(polygons.shapes()[rows], plane.project(points) + shift)
            invalid = ~shapely.is_valid(shapes)
            shapes[invalid] = shapely.buffer(shapely.make_valid(shapes[invalid]), 0)
            clipped.append(shapely.clip_by_rect(shapes, *(bounds + margin)))
        xy, owner, joined = vertices(shapely.normalize(np.concatenate(clipped)))
        starts = np.flatnonzero(~np.roll(joined, 1))
        return Lines(xy, np.append(starts, len(xy)), np.tile(rows, len(clipped))[owner[starts]])


def project(layer: Layer) -> ProjectedLayer:
    """Project a layer of lines or polygons. Lines with a vertex that is not on the earth are left out."""
    shapes = layer.shapes()
    dimensions = shapely.get_dimensions(shapes)
    filled = 2 in dimensions and 1 not in dimensions
    # A hole is left unfilled only if it winds the other way than its polygon.
    xy, row, joined = vertices(shapely.normalize(shapes) if filled else shapes)
    points, is_first = to_ecef(xy, layer.crs), ~np.roll(joined, 1)
    line = np.cumsum(is_first) - 1
    sizes = np.bincount(line)
    drawn = (sizes > 1) & (np.bincount(line, np.isnan(points[:, 0])) == 0)
    if not drawn.any():
        raise GeoTopoError(f"Layer '{layer.name}' has no lines to draw. Choose a layer of streets.")
    points, offsets = points[drawn[line]], np.append(0, np.cumsum(sizes[drawn]))
    xy, areas = _set_side_by_side(points, np.repeat(find_areas(points[offsets[:-1]]), sizes[drawn]))
    return ProjectedLayer(xy, offsets, row[is_first][drawn], areas, filled)


def find_areas(points: np.ndarray) -> np.ndarray:
    """Number the groups of ECEF points that lie far apart, as connected cells of a coarse grid."""
    cells = np.floor(points * (2 / _AREA_GAP_M)).astype(np.int64)
    _, first, cell = np.unique(cells @ [1 << 24, 1 << 12, 1], return_index=True, return_inverse=True)
    tree = KDTree(cells[first])
    count, area = connected_components(tree.sparse_distance_matrix(tree, 2.0), directed=False)
    return area[cell] * (count <= _MAX_AREAS)


def _set_side_by_side(points: np.ndarray, area_of: np.ndarray) -> tuple[np.ndarray, list[_Area]]:
    """Project each area about its own centre, and arrange the areas from left to right."""
    groups = [points[area_of == index] for index in range(area_of.max() + 1)]
    planes = [LocalPlane.around(group) for group in groups]
    # numpy finds the extent of a tall array ten times faster in column order.
    flat = [np.asfortranarray(plane.project(group)) for plane, group in zip(planes, groups, strict=True)]
    sizes = np.array([np.ptp(own, axis=0) for own in flat])
    xy, left, areas = np.empty((len(points), 2), order="F"), 0.0, []
    for index, (own, size) in enumerate(zip(flat, sizes, strict=True)):
        corner = np.array([left, (sizes[:, 1].max() - size[1]) / 2])
        areas.append(_Area(planes[index], corner - own.min(axis=0), np.append(corner, corner + size)))
        xy[area_of == index] = own + areas[-1].shift
        left += size[0] + _GUTTER * sizes.max()
    return xy, areas
