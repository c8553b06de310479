"""Tell which locations of a layer are guesses, and which of those the user has moved or confirmed."""

import numpy as np

from ..geodesy import sphere
from ..geodesy.ground import lonlat_by_each_transformation, to_lonlat
from .layer import RADIUS, Layer

LON, LAT, CONFIRMED = "gt_lon", "gt_lat", "gt_confirmed"
# These fields are read whenever the location is.
GUESS_FIELDS = (RADIUS, LON, LAT, CONFIRMED)
# A point this far from its gt_lon and gt_lat has been moved. Single precision shifts a point by less.
MOVED_M = 2.0

# How spreadsheets and databases write a ticked box.
_TICKED = {"true", "t", "yes", "y", "x", "1", "-1", "wahr", "vrai", "verdadero"}
# Degrees that are rounded to more decimals shift by less than MOVED_M.
_COARSE_DECIMALS = range(1, 6)


def radii(layer: Layer) -> np.ndarray:
    """Return each item's radius in metres: 0 unless it is a guess that the user has not reviewed."""
    if RADIUS not in layer.columns:
        return np.zeros(len(layer))
    return np.where(reviewed(layer), 0, np.nan_to_num(layer.numbers(RADIUS)))


def reviewed(layer: Layer) -> np.ndarray:
    """Return which features are ticked as confirmed, or have been moved from their gt_lon and gt_lat."""
    found = np.zeros(len(layer), bool)
    if CONFIRMED in layer.columns:
        found |= np.array([text.strip().casefold() in _TICKED for text in layer.texts(CONFIRMED)], bool)
    if {LON, LAT} <= layer.columns.keys() and layer.geometry is not None and layer.crs:
        found |= _moved(layer)
    return found


def _moved(layer: Layer) -> np.ndarray:
    """Judge each point by itself: it was moved unless rounding or a change of datum gives its position."""
    written, xy = np.column_stack([layer.numbers(LON), layer.numbers(LAT)]), layer.centres()
    lonlat = to_lonlat(xy, layer.crs)
    moved = sphere.great_circle_m(lonlat, written) > MOVED_M
    for decimals in _COARSE_DECIMALS:
        moved &= ~(np.abs(lonlat - written.round(decimals)) < 1e-9).all(axis=1)
    if moved.any():
        for other in lonlat_by_each_transformation(xy, layer.crs):
            moved &= ~(sphere.great_circle_m(other, written) <= MOVED_M)
    # A photo that had no point at all, and has been given one.
    return moved | (np.isnan(written[:, 0]) & np.isfinite(lonlat[:, 0]) & lonlat.any(axis=1))
