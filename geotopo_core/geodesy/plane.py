"""A local map projection in metres, for work that needs flat x and y coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from .ground import WGS84, lonlat_of, to_ecef
from .sphere import EARTH_RADIUS_M, to_vectors

_DIAMETER_M = 2 * EARTH_RADIUS_M


@dataclass(frozen=True, eq=False)
class LocalPlane:
    """The stereographic projection about one place: x is metres east of it, and y metres north.

    It keeps angles, works across the date line and the poles, and its scale is true to 0.1% within 400 km.
    """

    lon: float
    lat: float

    @classmethod
    def around(cls, points: np.ndarray) -> "LocalPlane":
        """Centre a plane on the mean of some ECEF points, shape (n, 3)."""
        return cls(*lonlat_of(points.mean(axis=0)).tolist())

    @property
    def crs(self) -> str:
        """A PROJ definition of nearly the same projection, for drawing a map in QGIS."""
        return f"+proj=stere +lat_0={self.lat:.6f} +lon_0={self.lon:.6f} +datum=WGS84 +units=m +type=crs"

    def project(self, points: np.ndarray) -> np.ndarray:
        """Convert ECEF points, shape (n, 3), to x and y, shape (n, 2)."""
        xy = np.empty((len(points), 2))
        _project(np.ascontiguousarray(points, float), self._origin, self.axes, xy)
        return xy

    def project_directions(self, directions: np.ndarray) -> np.ndarray:
        """Convert ECEF directions near the centre, shape (n, 3), to their east and north parts."""
        return np.einsum("ij,kj->ik", directions, self.axes[:2])

    def from_lonlat(self, lonlat: np.ndarray) -> np.ndarray:
        """Convert WGS 84 longitudes and latitudes, shape (n, 2), to x and y."""
        return self.project(to_ecef(lonlat, WGS84))

    def to_lonlat(self, xy: np.ndarray) -> np.ndarray:
        """Convert x and y, shape (n, 2), to WGS 84 longitudes and latitudes."""
        squared = (xy**2).sum(axis=-1, keepdims=True)
        local = np.concatenate([xy, -squared / _DIAMETER_M], axis=-1) / (1 + squared / _DIAMETER_M**2)
        return lonlat_of(self._origin + np.einsum("...i,ij->...j", local, self.axes))

    @cached_property
    def _origin(self) -> np.ndarray:
        return to_ecef(np.array([[self.lon, self.lat]]), WGS84)[0]

    @cached_property
    def axes(self) -> np.ndarray:
        """The unit vectors east, north and up, as rows."""
        east, up = to_vectors(np.array([[self.lon + 90, 0], [self.lon, self.lat]]))
        return np.array([east, np.cross(up, east), up])


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _project(points: np.ndarray, origin: np.ndarray, axes: np.ndarray, xy: np.ndarray) -> None:
    for i in range(len(points)):
        x, y, z = points[i, 0] - origin[0], points[i, 1] - origin[1], points[i, 2] - origin[2]
        up = x * axes[2, 0] + y * axes[2, 1] + z * axes[2, 2]
        scale = _DIAMETER_M / max(_DIAMETER_M + up, 1.0)
        for axis in range(2):
            xy[i, axis] = scale * (x * axes[axis, 0] + y * axes[axis, 1] + z * axes[axis, 2])
