"""Points on the globe as unit vectors, which have no seam at 180 degrees and no poles.

Circles, great-circle arcs and rings are drawn from them as WGS 84 shapes, split at the antimeridian.
"""

import numpy as np
import shapely
from shapely.affinity import translate

EARTH_RADIUS_M = 6_371_008.8
# The number of straight edges in a circle, and in an arc.
_CORNERS, _STEPS = 48, 12
_WORLD = shapely.box(-180, -90, 180, 90)
# A shorter arc is drawn as one straight line.
_STRAIGHT_M = 100_000


def to_vectors(lonlat: np.ndarray) -> np.ndarray:
    """Convert longitudes and latitudes, shape (..., 2), to unit vectors, shape (..., 3)."""
    lon, lat = np.moveaxis(np.radians(lonlat), -1, 0)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def to_lonlat(vectors: np.ndarray) -> np.ndarray:
    """Convert vectors of any length to longitudes and latitudes. A sum of vectors gives their mean."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))], axis=-1))


def great_circle_m(lonlat_a: np.ndarray, lonlat_b: np.ndarray) -> np.ndarray:
    """Return the great-circle distance in metres."""
    chord = np.linalg.norm(to_vectors(lonlat_a) - to_vectors(lonlat_b), axis=-1)
    return 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(chord / 2, 1))


def circles(lonlat: np.ndarray, radius_m: np.ndarray) -> np.ndarray:
    """Return a multipolygon for each circle, which may contain one pole or both."""
    angles, centres = np.minimum(radius_m / EARTH_RADIUS_M, np.pi - 1e-3), to_vectors(lonlat)
    east = to_vectors(np.column_stack([lonlat[:, 0] + 90, np.zeros(len(lonlat))]))
    turns = np.linspace(0, 2 * np.pi, _CORNERS + 1)[:, None]
    around = np.cos(turns) * east[:, None] + np.sin(turns) * np.cross(centres, east)[:, None]
    rings = np.cos(angles)[:, None, None] * centres[:, None] + np.sin(angles)[:, None, None] * around
    rings[:, -1] = rings[:, 0]
    corners = to_lonlat(rings)
    shapes = shapely.multipolygons(shapely.polygons(corners)[:, None]) if len(rings) else np.empty(0, object)
    both_poles = np.degrees(angles) > 90 + np.abs(lonlat[:, 1])
    for row in np.flatnonzero(_crosses_antimeridian(corners) | both_poles):
        shape = merged(on_the_map(rings[row], north=lonlat[row, 1] > 0))
        shapes[row] = merged([_WORLD - shape]) if both_poles[row] else shape
    return shapes


def arcs(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return a multilinestring along the great circle between each start and end."""
    fractions = np.linspace(0, 1, _STEPS + 1)[:, None]
    points = to_lonlat((1 - fractions) * to_vectors(starts)[:, None] + fractions * to_vectors(ends)[:, None])
    short = great_circle_m(starts, ends) < _STRAIGHT_M
    lines = np.where(short, shapely.linestrings(points[:, ::_STEPS]), shapely.linestrings(points))
    shapes = shapely.multilinestrings(lines[:, None])
    for row in np.flatnonzero(_crosses_antimeridian(points)):
        line = shapely.linestrings(np.unwrap(points[row, :, 0], period=360), points[row, :, 1])
        parts = shapely.get_parts(_split_at_antimeridian(line))
        shapes[row] = shapely.MultiLineString(list(parts[shapely.length(parts) > 0]))
    return shapes


def on_the_map(outline: np.ndarray, *, north: bool) -> list[shapely.Geometry]:
    """Convert a ring of unit vectors to polygons within ±180°. `north` says which pole it may enclose."""
    lonlat = to_lonlat(outline)
    lonlat[:, 0] = np.unwrap(lonlat[:, 0], period=360)
    if abs(lonlat[-1, 0] - lonlat[0, 0]) > 180:
        pole = 90 if north else -90
        lonlat = np.vstack([lonlat, (lonlat[-1, 0], pole), (lonlat[0, 0], pole)])
    polygon = shapely.make_valid(shapely.Polygon(lonlat))
    if np.abs(lonlat[:, 0]).max() <= 180:
        return [polygon]
    return _split_at_antimeridian(polygon)


def merged(shapes: list[shapely.Geometry]) -> shapely.MultiPolygon:
    """Return the union of the shapes, without its lines and points."""
    parts = shapely.get_parts(shapely.union_all(shapes))
    return shapely.multipolygons(parts[shapely.area(parts) > 0])


def _split_at_antimeridian(shape: shapely.Geometry) -> list[shapely.Geometry]:
    return [translate(shape, shift) & _WORLD for shift in (-360, 0, 360)]


def _crosses_antimeridian(lonlat: np.ndarray) -> np.ndarray:
    return np.asarray((np.abs(np.diff(lonlat[..., 0], axis=1)) > 180).any(axis=1))
