"""Streets or zones laid out flat in ground metres, north up, whatever their CRS and wherever they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ...errors import GeoTopoError
from ...geodesy.ground import from_lonlat, to_lonlat, vertices
from ...geodesy.sphere import EARTH_RADIUS_M, to_vectors
from ...io.layer import Layer

# Groups of streets about this far apart would be specks on one map, so they are moved together.
_AREA_GAP_M = 50_000.0
_MAX_AREAS = 12
_GUTTER = 0.1
_LEAST_REACH_M = 10.0


@dataclass(frozen=True, eq=False)
class Lines:
    """Line `i` runs through `xy[offsets[i]:offsets[i + 1]]` and is part of row `row[i]` of its layer."""

    xy: np.ndarray
    offsets: np.ndarray
    row: np.ndarray


@dataclass(frozen=True, eq=False)
class _Area:
    """Where a group of streets lies: its middle on the globe, and its shift to and `box` on the sheet."""

    middle: np.ndarray
    shift: np.ndarray
    box: np.ndarray


@dataclass(frozen=True, eq=False)
class Sheet(Lines):
    """A layer's lines, from (0, 0) on. Those of a `filled` sheet are the rings of polygons."""

    areas: Sequence[_Area]
    filled: bool

    @cached_property
    def size(self) -> np.ndarray:
        return np.maximum(self.xy.max(axis=0), 1.0)

    @property
    def note(self) -> str:
        return f"{len(self.areas)} distant areas are set side by side." if len(self.areas) > 1 else ""

    def rings_of(self, polygons: Layer) -> Lines:
        """Another layer's polygons on this sheet, cut off at some distance from the streets."""
        xy, owner = shapely.get_coordinates(polygons.shapes(), return_index=True)
        lonlat = to_lonlat(xy, polygons.crs)
        rows = np.flatnonzero(np.bincount(owner, np.isnan(lonlat[:, 0]), len(polygons)) == 0)
        vectors = to_vectors(lonlat[np.isin(owner, rows)])
        margin = self.size.max() * (1.0 if len(self.areas) == 1 else _GUTTER / 8) * np.array([-1, -1, 1, 1])
        cut = []
        for area in self.areas:
            flat = shapely.set_coordinates(
                polygons.shapes()[rows], _flatten(vectors, area.middle) + area.shift
            )
            broken = ~shapely.is_valid(flat)
            flat[broken] = shapely.buffer(shapely.make_valid(flat[broken]), 0)
            cut.append(shapely.clip_by_rect(flat, *(area.box + margin)))
        xy, owner, joined = vertices(shapely.normalize(np.concatenate(cut)))
        starts = np.flatnonzero(~np.roll(joined, 1))
        return Lines(xy, np.append(starts, len(xy)), np.tile(rows, len(cut))[owner[starts]])


def lay_out(layer: Layer) -> Sheet:
    shapes = layer.shapes()
    dimensions = shapely.get_dimensions(shapes)
    filled = 2 in dimensions and 1 not in dimensions
    # A hole is left empty only if it runs the other way round.
    xy, row, joined = vertices(shapely.normalize(shapes) if filled else shapes)
    lonlat = to_lonlat(xy, layer.crs)
    first = ~np.roll(joined, 1)
    part = np.cumsum(first) - 1
    sizes = np.bincount(part)
    drawn = (sizes > 1) & (np.bincount(part, np.isnan(lonlat[:, 0])) == 0)
    if not drawn.any():
        raise GeoTopoError(f"Layer '{layer.name}' has no lines to draw. Choose a layer of streets.")

    vectors = to_vectors(lonlat[drawn[part]])
    offsets = np.concatenate([[0], np.cumsum(sizes[drawn])])
    xy, areas = _side_by_side(vectors, np.repeat(_areas(vectors[offsets[:-1]]), sizes[drawn]))
    return Sheet(xy, offsets, row[first][drawn], areas, filled)


def local_frame(shapes: np.ndarray, crs: Any, name: str) -> tuple[str, np.ndarray]:
    """A PROJ definition that is true about the middle of some shapes, and their bounds in it."""
    lonlat = to_lonlat(shapely.get_coordinates(shapes), crs)
    lonlat = lonlat[np.isfinite(lonlat[:, 0])]
    if not len(lonlat):
        raise GeoTopoError(f"Layer '{name}' has nothing to draw. Check its filter and the selection.")
    lon, lat = np.degrees(_lon_lat(to_vectors(lonlat).mean(axis=0)))
    definition = f"+proj=aeqd +lat_0={lat:.4f} +lon_0={lon:.4f} +datum=WGS84 +units=m +type=crs"
    xy = from_lonlat(lonlat, definition)
    return definition, np.append(xy.min(axis=0) - _LEAST_REACH_M, xy.max(axis=0) + _LEAST_REACH_M)


def _lon_lat(vector: np.ndarray) -> tuple[float, float]:
    x, y, z = vector
    return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))


def _side_by_side(vectors: np.ndarray, area_of: np.ndarray) -> tuple[np.ndarray, list[_Area]]:
    groups = [vectors[area_of == index] for index in range(area_of.max() + 1)]
    middles = [group.mean(axis=0) for group in groups]
    flat = [_flatten(group, middle) for group, middle in zip(groups, middles, strict=True)]
    extents = np.array([np.ptp(points, axis=0) for points in flat])
    # Column by column, since numpy finds the extent of a tall table ten times faster that way.
    xy, left, areas = np.empty((len(vectors), 2), order="F"), 0.0, []
    for index, (points, extent) in enumerate(zip(flat, extents, strict=True)):
        corner = np.array([left, (extents[:, 1].max() - extent[1]) / 2])
        areas.append(_Area(middles[index], corner - points.min(axis=0), np.append(corner, corner + extent)))
        xy[area_of == index] = points + areas[-1].shift
        left += extent[0] + _GUTTER * extents.max()
    return xy, areas


def _areas(vectors: np.ndarray) -> np.ndarray:
    """A number for each point, shared with all that it reaches without crossing a wide gap."""
    one_area = np.zeros(len(vectors), dtype=int)
    if np.ptp(vectors, axis=0).max() * EARTH_RADIUS_M < _AREA_GAP_M:
        return one_area
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    cells = np.floor(vectors * (2 * EARTH_RADIUS_M / _AREA_GAP_M)).astype(np.int64)
    _, first, cell = np.unique(cells @ [1 << 24, 1 << 12, 1], return_index=True, return_inverse=True)
    tree = KDTree(cells[first])
    count, area = connected_components(tree.sparse_distance_matrix(tree, 2.0), directed=False)
    # Very many groups are a survey of a region, and their places are what the map should show.
    return area[cell] if count <= _MAX_AREAS else one_area


def _flatten(vectors: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """The azimuthal equidistant projection."""
    lon, lat = _lon_lat(middle)
    east = np.array([-np.sin(lon), np.cos(lon), 0.0])
    up = to_vectors(np.degrees([lon, lat]))
    local = (np.stack([east, np.cross(up, east), up]) @ vectors.T).T
    angle = np.arctan2(np.hypot(local[:, 0], local[:, 1]), local[:, 2])
    return local[:, :2] * (EARTH_RADIUS_M / np.sinc(angle / np.pi))[:, None]
