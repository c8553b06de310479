"""Streets laid out flat in ground metres, north up, whatever their CRS and wherever they are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import GeoTopoError
from ..layer import Layer
from ..spatial.ground import to_lonlat, vertices
from ..spatial.sphere import EARTH_RADIUS_M, to_vectors

# Groups of streets about this far apart would be specks on one map, so they are moved together.
_AREA_GAP_M = 50_000.0
_MAX_AREAS = 12


@dataclass(frozen=True, eq=False)
class Sheet:
    """Line `i` runs through `xy[offsets[i]:offsets[i + 1]]` and is part of row `street[i]` of the layer.

    `xy` starts at (0, 0). `areas` counts the distant groups of streets that were set side by side.
    """

    xy: np.ndarray
    offsets: np.ndarray
    street: np.ndarray
    areas: int

    @cached_property
    def size(self) -> np.ndarray:
        return np.maximum(self.xy.max(axis=0), 1.0)

    @cached_property
    def typical_length(self) -> float:
        """The median distance between a line's ends, from which maps take their line width."""
        return float(np.median(np.hypot(*(self.xy[self.offsets[1:] - 1] - self.xy[self.offsets[:-1]]).T)))

    @property
    def note(self) -> str:
        return f"{self.areas} distant areas are set side by side." if self.areas > 1 else ""


def lay_out(streets: Layer) -> Sheet:
    xy, street, joined = vertices(streets.shapes())
    lonlat = to_lonlat(xy, streets.crs)
    first = ~np.roll(joined, 1)
    part = np.cumsum(first) - 1
    sizes = np.bincount(part)
    drawn = (sizes > 1) & (np.bincount(part, np.isnan(lonlat[:, 0])) == 0)
    if not drawn.any():
        raise GeoTopoError(f"Layer '{streets.name}' has no lines to draw. Choose a layer of streets.")

    vectors = to_vectors(lonlat[drawn[part]])
    offsets = np.concatenate([[0], np.cumsum(sizes[drawn])])
    area = np.repeat(_areas(vectors[offsets[:-1]]), sizes[drawn])
    flat = [_flatten(vectors[area == index]) for index in range(area.max() + 1)]
    extents = np.array([points.max(axis=0) for points in flat])
    # Column by column, since numpy finds the extent of a tall table ten times faster that way.
    xy, left = np.empty((len(vectors), 2), order="F"), 0.0
    for index, (points, (width, height)) in enumerate(zip(flat, extents, strict=True)):
        xy[area == index] = points + np.array([left, (extents[:, 1].max() - height) / 2])
        left += width + 0.1 * extents.max()
    return Sheet(xy, offsets, street[first][drawn], len(flat))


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


def _flatten(vectors: np.ndarray) -> np.ndarray:
    """The azimuthal equidistant projection about the points' own middle."""
    x, y, z = vectors.mean(axis=0)
    lon, lat = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.array([-np.sin(lon), np.cos(lon), 0.0])
    up = to_vectors(np.degrees([lon, lat]))
    local = (np.stack([east, np.cross(up, east), up]) @ vectors.T).T
    angle = np.arctan2(np.hypot(local[:, 0], local[:, 1]), local[:, 2])
    xy = local[:, :2] * (EARTH_RADIUS_M / np.sinc(angle / np.pi))[:, None]
    return xy - xy.min(axis=0)
