"""Points on the globe as unit vectors, which have no seam at 180 degrees and no poles."""

import numpy as np

EARTH_RADIUS_M = 6_371_008.8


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
