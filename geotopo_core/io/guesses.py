"""Tell which locations of a layer are guesses, and which of those the user has moved or confirmed."""

import re
from dataclasses import replace

import numpy as np

from ..geodesy import sphere
from ..geodesy.ground import WGS84, from_lonlat, lonlat_by_each_transformation, to_lonlat
from .layer import RADIUS, CrsLike, Layer

LON, LAT, CONFIRMED = "gt_lon", "gt_lat", "gt_confirmed"
# Where GeoTopo put the point. It is text, which spreadsheets neither round nor take for a formula.
WRITTEN = "gt_written"
# These fields are read whenever the location is.
GUESS_FIELDS = (RADIUS, LON, LAT, CONFIRMED, WRITTEN)
# A point this far from where it was written has been moved. Single precision shifts a point by less.
MOVED_M = 2.0

# How spreadsheets and databases write a ticked box.
_TICKED = {"true", "t", "yes", "y", "x", "1", "-1", "wahr", "vrai", "verdadero"}
# Degrees that are rounded to more decimals shift by less than MOVED_M.
_COARSE_DECIMALS = range(1, 6)
_WRITTEN = re.compile(r"at (-?\d+\.\d+) (-?\d+\.\d+)")


def radii(layer: Layer) -> np.ndarray:
    """Return each item's radius in metres: 0 unless it is a guess that the user has not reviewed."""
    if RADIUS not in layer.columns:
        return np.zeros(len(layer))
    return np.where(reviewed(layer), 0, np.nan_to_num(layer.numbers(RADIUS)))


def reviewed(layer: Layer) -> np.ndarray:
    """Return which features are ticked as confirmed, or have been moved from where they were written."""
    found = np.zeros(len(layer), bool)
    if CONFIRMED in layer.columns:
        found |= np.array([text.strip().casefold() in _TICKED for text in layer.texts(CONFIRMED)], bool)
    if _has_points(layer):
        found |= _moved(layer.centres(), layer.crs, _written(layer))
    return found


def written_texts(lonlat: np.ndarray) -> np.ndarray:
    """Return the values of the field `WRITTEN`."""
    texts = [f"at {lon:.7f} {lat:.7f}" for lon, lat in lonlat.tolist()]
    return np.where(np.isnan(lonlat[:, 0]), "nowhere", np.array(texts, object))


def with_typed_locations(layer: Layer) -> Layer:
    """Move each point whose gt_lon and gt_lat were typed over, unless it was dragged too."""
    if WRITTEN not in layer.columns or not _has_points(layer):
        return layer
    typed, written, xy = _lon_and_lat(layer), _written(layer), layer.centres()
    rows = _moved(typed, WGS84, written) & ~_moved(xy, layer.crs, written)
    if not rows.any():
        return layer
    return replace(layer, geometry=np.where(rows[:, None], from_lonlat(typed, layer.crs), xy))


def _has_points(layer: Layer) -> bool:
    return {LON, LAT} <= layer.columns.keys() and layer.geometry is not None and bool(layer.crs)


def _lon_and_lat(layer: Layer) -> np.ndarray:
    return np.column_stack([layer.numbers(LON), layer.numbers(LAT)])


def _written(layer: Layer) -> np.ndarray:
    """Return where GeoTopo put each point. Layers of earlier releases tell only by gt_lon and gt_lat."""
    lonlat = _lon_and_lat(layer)
    for row, text in enumerate(layer.texts(WRITTEN) if WRITTEN in layer.columns else ()):
        if text:
            lonlat[row] = match.groups() if (match := _WRITTEN.fullmatch(text)) else np.nan
    return lonlat


def _moved(xy: np.ndarray, crs: CrsLike | None, written: np.ndarray) -> np.ndarray:
    """Judge each point by itself: it was moved unless rounding or a change of datum gives its position."""
    lonlat = to_lonlat(xy, crs)
    moved = sphere.great_circle_m(lonlat, written) > MOVED_M
    for decimals in _COARSE_DECIMALS:
        moved &= ~(np.abs(lonlat - written.round(decimals)) < 1e-9).all(axis=1)
    if moved.any():
        for other in lonlat_by_each_transformation(xy, crs):
            moved &= ~(sphere.great_circle_m(other, written) <= MOVED_M)
    # A photo that had no point at all, and has been given one.
    return moved | (np.isnan(written[:, 0]) & np.isfinite(lonlat[:, 0]) & lonlat.any(axis=1))
