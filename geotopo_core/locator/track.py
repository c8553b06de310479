"""Photos on a GPS track, by a camera clock that may be hours or years off."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..geodesy import sphere
from .timeline import Fixes, Trail

# A located photo further from the track than this was not taken on it.
_ON_TRACK_M = 200
_PHOTOS, _PASSES = 24, 12
# What a clock that nothing checks may be off by, and the least that a track and a photo differ by.
_DRIFT_S, _RECEIVER_M = 45, 15


class Clock(NamedTuple):
    """A camera's seconds `ahead` of the track's. `error_m` is what remains on the `n_photos` that tell."""

    ahead: float
    n_photos: int = 0
    error_m: float = _RECEIVER_M
    drift_s: float = _DRIFT_S


def estimate_clock(track: Trail, times: np.ndarray, lonlat: np.ndarray, expected: float) -> Clock | None:
    """From photos with a time and a location. Among offsets that fit alike, the nearest to `expected`."""
    if not len(times):
        return None
    points = sphere.to_vectors(track.lonlat)
    distances, _ = cKDTree(points).query(sphere.to_vectors(lonlat))
    # A sparse track passes far from its own points.
    step = np.linalg.norm(np.diff(points, axis=0), axis=1)
    near = np.flatnonzero(
        distances <= _ON_TRACK_M / sphere.EARTH_RADIUS_M + np.quantile(np.append(step, 0), 0.9) / 2
    )
    if not len(near):
        return None
    near = near[np.unique(np.linspace(0, len(near) - 1, _PHOTOS).astype(int))]
    times, lonlat = times[near], lonlat[near]

    def errors(offsets: np.ndarray) -> np.ndarray:
        moments = (times - offsets[:, None]).ravel()
        found = track.around(moments)
        apart = sphere.great_circle_m(found.lonlat.reshape(len(offsets), -1, 2), lonlat)
        return np.where(
            ((moments >= track.times[0]) & (moments <= track.times[-1])).reshape(apart.shape), apart, np.inf
        )

    def best(offsets: np.ndarray) -> float:
        cost = np.log(np.minimum(errors(offsets), _ON_TRACK_M) + _RECEIVER_M).mean(axis=1)
        return float(offsets[(cost + 0.01 * np.log1p(np.abs(offsets - expected))).argmin()])

    passes = [
        time - track.times[_passes(points, place)]
        for time, place in zip(times, sphere.to_vectors(lonlat), strict=True)
    ]
    ahead = best(np.concatenate([[expected], *passes]))
    for width in 600, 30:
        ahead = best(ahead + np.linspace(-width, width, 61))
    left = errors(np.array([ahead]))[0]
    left = left[left <= _ON_TRACK_M]
    # One photo fits any track that passes it, even on another day.
    if not len(left) or (len(left) < min(3, len(times)) and abs(ahead - expected) > 26 * 3600):
        return None
    return Clock(ahead, len(left), max(float(np.quantile(left, 0.8)), _RECEIVER_M), 0)


def on_track(track: Trail, times: np.ndarray, clock: Clock) -> Fixes:
    moments = times - clock.ahead
    fixes = track.at(moments)
    drift = [
        sphere.great_circle_m(track.around(moments + side * clock.drift_s).lonlat, fixes.lonlat)
        for side in (-1, 1)
    ]
    return fixes._replace(radius_m=np.hypot(np.maximum(fixes.radius_m, clock.error_m), np.max(drift, axis=0)))


def _passes(points: np.ndarray, place: np.ndarray) -> np.ndarray:
    """The rows at which a track comes nearest to a place, each time that it goes by."""
    distances = np.pad(np.linalg.norm(points - place, axis=1), 1, constant_values=np.inf)
    rows = np.flatnonzero((distances[1:-1] <= distances[:-2]) & (distances[1:-1] < distances[2:]))
    return rows[np.argsort(distances[rows + 1])[:_PASSES]]
