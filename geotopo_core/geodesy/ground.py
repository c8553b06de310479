"""Convert any coordinate system to ECEF (earth-centred, earth-fixed WGS 84), in which distances are metres.

ECEF has no seam at 180 degrees, no poles and no scale error, and a chord of 100 km is within 0.001% of the
geodesic.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numba
import numpy as np
import pyproj
import shapely

from ..defaults.spatial import TOLERANCE_M
from ..errors import GeoTopoError
from . import sphere

WGS84 = "EPSG:4326"
EQUATOR_RADIUS_M = 6_378_137.0
POLE_RADIUS_M = 6_356_752.314245

# From this many points on, `to_ecef` fits a polynomial of this degree, and evaluates it in such blocks.
_MIN_POINTS_TO_FIT, _DEGREE, _BLOCK = 20_000, 5, 256
_NETWORK_SETTING = threading.Lock()


def read_crs(crs: Any) -> pyproj.CRS:
    """Parse a code, a WKT or a PROJ definition, with a plain error if it is none."""
    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        raise GeoTopoError(f"{crs!r} is not a coordinate system. Give a code such as 'EPSG:4326'.") from None


def to_lonlat(xy: np.ndarray, crs: Any) -> np.ndarray:
    """Convert (n, 2) coordinates to WGS 84 longitude and latitude, or NaN if they are not on the earth."""
    lonlat = np.array(xy, dtype=float, order="F")
    with _offline():
        _transformer(crs).transform(lonlat[:, 0], lonlat[:, 1], inplace=True)
    lonlat[~((np.abs(lonlat[:, 0]) <= 360) & (np.abs(lonlat[:, 1]) <= 90))] = np.nan
    return np.ascontiguousarray(lonlat)


def lonlat_by_each_transformation(xy: np.ndarray, crs: Any) -> list[np.ndarray]:
    """Convert (n, 2) coordinates to WGS 84 by each published datum transformation that is installed."""
    with _offline(), warnings.catch_warnings(action="ignore"):  # PROJ warns of those that are not
        group = pyproj.transformer.TransformerGroup(read_crs(crs), WGS84, always_xy=True)
        results = [np.column_stack(transformer.transform(*xy.T)) for transformer in group.transformers]
    return [np.where(np.isfinite(lonlat), lonlat, np.nan) for lonlat in results]


def from_lonlat(lonlat: np.ndarray, crs: Any) -> np.ndarray:
    """Convert WGS 84 longitude and latitude to `crs`. A point that it cannot show becomes infinite."""
    with _offline():
        return np.column_stack(_transformer(crs).transform(lonlat[:, 0], lonlat[:, 1], direction="INVERSE"))


def reproject(geometry: np.ndarray, crs: Any, target_crs: Any) -> np.ndarray:
    """Convert shapes, or (n, 2) coordinates, from one coordinate system to another."""
    if crs == target_crs:
        return geometry
    if geometry.ndim == 1:
        return shapely.transform(geometry, lambda xy: reproject(xy, crs, target_crs))
    return from_lonlat(to_lonlat(geometry, crs), target_crs)


def window_in(window: tuple[float, ...] | None, crs: Any) -> tuple[float, ...] | None:
    """Return the bounding box in `crs` of a window of west, south, east and north, or None."""
    if not (window and crs):
        return None
    xy = from_lonlat(np.mgrid[window[0] : window[2] : 5j, window[1] : window[3] : 5j].reshape(2, -1).T, crs)
    return (*xy.min(axis=0).tolist(), *xy.max(axis=0).tolist()) if np.isfinite(xy).all() else None


def to_ecef(xy: np.ndarray, crs: Any) -> np.ndarray:
    """Convert (n, 2) coordinates to ECEF points, shape (n, 3), or NaN if they are not on the earth.

    Over a city the mapping is so smooth that a polynomial gives it to a hundredth of a millimetre, many
    times faster than PROJ. PROJ converts the outliers, and everything if the polynomial fails its check.
    """
    xy = np.ascontiguousarray(xy, dtype=float)
    fit = _fit_polynomial(xy, crs) if len(xy) >= _MIN_POINTS_TO_FIT else None
    if fit is None:
        return _to_ecef_with_proj(xy, crs)
    points, outside = np.empty((len(xy), 3)), np.empty(len(xy), bool)
    _evaluate_polynomial(xy, *fit, points, outside)
    outliers = np.flatnonzero(outside)
    points[outliers] = _to_ecef_with_proj(xy[outliers], crs)
    return points


def lonlat_of(points: np.ndarray) -> np.ndarray:
    """Convert ECEF points to WGS 84 longitude and latitude."""
    # Stretched so, a point of the ellipsoid lies in the direction of its geodetic latitude.
    return sphere.to_lonlat(points * [1, 1, (EQUATOR_RADIUS_M / POLE_RADIUS_M) ** 2])


@contextmanager
def _offline() -> Iterator[None]:
    """Stop PROJ from downloading datum grids: under conda it tries, and offline every point then fails."""
    with _NETWORK_SETTING:
        was_enabled = pyproj.network.is_network_enabled()
        pyproj.network.set_network_enabled(False)
        try:
            yield
        finally:
            pyproj.network.set_network_enabled(was_enabled)


def _transformer(crs: Any) -> pyproj.Transformer:
    return _cached_transformer(crs if isinstance(crs, str) else read_crs(crs).srs)


@lru_cache(maxsize=32)
def _cached_transformer(definition: str) -> pyproj.Transformer:
    crs = read_crs(definition)
    try:
        return pyproj.Transformer.from_crs(crs, WGS84, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise GeoTopoError(
            f"The coordinate system '{crs.name}' is not tied to the earth, so metres on the ground are "
            "unknown. Assign the layer its real one."
        ) from None


def _to_ecef_with_proj(xy: np.ndarray, crs: Any) -> np.ndarray:
    lon, lat = np.radians(to_lonlat(xy, crs)).T
    axis_ratio_squared = (POLE_RADIUS_M / EQUATOR_RADIUS_M) ** 2
    sin_lat = np.sin(lat)
    normal = EQUATOR_RADIUS_M / np.sqrt(1 - (1 - axis_ratio_squared) * sin_lat**2)
    from_axis = normal * np.cos(lat)
    return np.column_stack(
        [from_axis * np.cos(lon), from_axis * np.sin(lon), normal * axis_ratio_squared * sin_lat]
    )


def _fit_polynomial(xy: np.ndarray, crs: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Fit ECEF over a box around nearly all points. Return its centre, its half-size and the coefficients."""
    sample = xy[:: len(xy) // 1000]
    sample = sample[np.isfinite(sample).all(axis=1)]
    if not len(sample):
        return None
    ordered = np.sort(sample, axis=0)
    low, high = ordered[len(sample) // 50], ordered[-1 - len(sample) // 50]
    centre, half = (low + high) / 2, np.maximum(high - low, 1e-6)
    axis = np.cos(np.linspace(0, np.pi, 4 * _DEGREE))
    nodes = centre + half * np.column_stack([np.repeat(axis, len(axis)), np.tile(axis, len(axis))])
    checks = np.vstack([nodes, sample[(np.abs(sample - centre) <= half).all(axis=1)]])
    exact = _to_ecef_with_proj(checks, crs)
    if not np.isfinite(exact).all():
        return None
    # One axis at a time, since a larger solve wakes BLAS's threads, which then spin on our cores.
    solve = np.linalg.pinv(np.vander(axis, _DEGREE + 1, increasing=True))
    on_nodes = (exact[: len(nodes)] - exact[0]).reshape(len(axis), len(axis), 3)
    coefficients = np.einsum("ia,jb,abk->kij", solve, solve, on_nodes, order="C")
    coefficients[:, 0, 0] += exact[0]
    fitted = np.empty_like(exact)
    _evaluate_polynomial(checks, centre, half, coefficients, fitted, np.empty(len(checks), bool))
    return (centre, half, coefficients) if np.abs(fitted - exact).max() <= TOLERANCE_M / 100 else None


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _evaluate_polynomial(
    xy: np.ndarray,
    centre: np.ndarray,
    half: np.ndarray,
    coefficients: np.ndarray,
    points: np.ndarray,
    outside: np.ndarray,
) -> None:
    # In blocks, so that Horner's rule compiles to SIMD instructions.
    u, v, total = np.zeros(_BLOCK), np.zeros(_BLOCK), np.zeros(_BLOCK)
    per_x, per_y = 1 / half[0], 1 / half[1]
    for start in range(0, len(xy), _BLOCK):
        size = min(_BLOCK, len(xy) - start)
        for k in range(size):
            u[k], v[k] = (xy[start + k, 0] - centre[0]) * per_x, (xy[start + k, 1] - centre[1]) * per_y
            outside[start + k] = not (abs(u[k]) <= 1 and abs(v[k]) <= 1)
        for axis in range(3):
            for k in range(_BLOCK):
                outer = 0.0
                for i in range(_DEGREE, -1, -1):
                    inner = 0.0
                    for j in range(_DEGREE - i, -1, -1):
                        inner = inner * v[k] + coefficients[axis, i, j]
                    outer = outer * u[k] + inner
                total[k] = outer
            for k in range(size):
                points[start + k, axis] = total[k]


def ground_lengths(lines: np.ndarray, crs: Any) -> np.ndarray:
    """Return the length in metres of each line or outline, and 0 for anything else."""
    xy, owner, joined = vertices(lines)
    steps = np.linalg.norm(np.diff(to_ecef(xy, crs), axis=0), axis=1)
    return np.bincount(owner[:-1], np.where(joined[:-1], np.nan_to_num(steps), 0), len(lines)).astype(float)


def vertices(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return every vertex, the row of its shape, and whether an edge joins it to the next vertex."""
    xy, rows = shapely.get_coordinates(shapes, return_index=True)
    joined = np.zeros(len(xy), bool)
    joined[:-1] = rows[1:] == rows[:-1]
    # Each question is a pass over the shapes, so it goes only to the kinds that it concerns.
    kinds, kind = shapely.get_type_id(shapes), shapely.GeometryType
    has_holes, is_compound = kinds == kind.POLYGON, kinds >= kind.MULTIPOLYGON
    has_holes[has_holes] = shapely.get_num_interior_rings(shapes[has_holes]) > 0
    has_parts = (kinds == kind.MULTIPOINT) | (kinds == kind.MULTILINESTRING)
    has_parts[has_parts] = shapely.get_num_geometries(shapes[has_parts]) > 1
    if (is_compound := is_compound | has_holes | has_parts).any():
        # No edge leads from one part or ring to the next.
        compounds = shapes[is_compound]
        compounds[has_holes[is_compound]] = shapely.boundary(shapes[has_holes])
        joined[is_compound[rows]] = vertices(shapely.get_parts(compounds))[2]
    return xy, rows, joined
