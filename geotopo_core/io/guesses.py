"""Which locations of a layer are guesses, and which of those the user has since moved or confirmed."""

import numpy as np

from ..geodesy import sphere
from ..geodesy.ground import to_lonlat
from .layer import RADIUS, Layer

LON, LAT, CONFIRMED = "gt_lon", "gt_lat", "gt_confirmed"
# They are read whenever the location is.
GUESS_FIELDS = (RADIUS, LON, LAT, CONFIRMED)
MOVED_M = 2.0

_YES = {"true", "t", "yes", "y", "x", "1", "-1", "wahr", "vrai", "verdadero"}
_ROUNDING_M, _MANY = 300, 10


def radii(layer: Layer) -> np.ndarray:
    """The metres within which each item probably lies: 0 unless it is a guess that is not reviewed."""
    if RADIUS not in layer.columns:
        return np.zeros(len(layer))
    return np.where(reviewed(layer), 0, np.nan_to_num(layer.numbers(RADIUS)))


def reviewed(layer: Layer) -> np.ndarray:
    """Which features are ticked as confirmed, or no longer lie where they were put."""
    found = np.zeros(len(layer), bool)
    if CONFIRMED in layer.columns:
        found |= np.array([text.strip().casefold() in _YES for text in layer.texts(CONFIRMED)], bool)
    if {LON, LAT} <= layer.columns.keys() and layer.geometry is not None and layer.crs:
        written = np.column_stack([layer.numbers(LON), layer.numbers(LAT)])
        now = to_lonlat(layer.centres(), layer.crs)
        shifts = sphere.great_circle_m(now, written)
        # Where most points have shifted a little, a program has rounded them or changed the datum.
        usual = np.nanmedian(shifts) if np.isfinite(shifts).sum() >= _MANY else 0
        found |= shifts > max(MOVED_M, 5 * usual if usual < _ROUNDING_M else 0)
        found |= np.isnan(written[:, 0]) & np.isfinite(now[:, 0]) & now.any(axis=1)
    return found
