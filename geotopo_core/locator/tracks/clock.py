"""Estimate how far a camera's clock is ahead of a track's, as a posterior distribution over offsets.

The prior favours whole time zones, give or take a few seconds. The evidence is where the camera's
located photos lie along the track and, if no zone is stated, how many photos fall within the track's time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import logsumexp, softmax

from ...defaults.locator import FASTEST_M_PER_S, MAX_GAP_S
from ...geodesy import sphere
from ..timeline import Fixes, Track

_HOUR_S = 3600
_ZONES_S = _HOUR_S * np.arange(-12.0, 15.0)
# Offsets are tried at this step, this far to either side of each zone and of each pass of a located photo.
_STEP_S, _WINDOW_S = 2, 120
# The Cauchy scale of the drift of a clock that was once set right: nine in ten are within 45 s.
_DRIFT_SCALE_S = 12
# Prior probabilities: a stated zone is wrong; the clock was never set; the photographer was elsewhere.
_P_WRONG_ZONE, _P_UNSET_CLOCK, _P_ELSEWHERE = 0.02, 0.05, 0.05
# An unset clock's error is log-uniform between a second and a year, either way.
_UNSET_LOG_RANGE = 2 * 17
# Of the zones that fit alike, these are chosen: the local time, then UTC. They do not narrow the radius.
_LOCAL_ODDS, _UTC_ODDS = 10, 3

# What a receiver errs by, and how near the track a located photo must be to have been taken on it.
_RECEIVER_M, _NEAR_TRACK_M = 15, 200
# At most so many located photos are used, each with at most so many passes of the track.
_MAX_PHOTOS, _MAX_PASSES = 24, 12
# Likelihood ratios of a located photo that is away from the track at its time: in reach, and out of reach.
_MISFIT_RATIO, _UNREACHABLE_RATIO = 0.03, 1e-4
# Within two hours nobody outruns a fast train, and a phone's position may be stale by this much.
_TRAIN_M_PER_S, _STALE_M = 80, 5_000
# The share of the photos from before or after a recording that are taken at its first or last point.
_AT_END_SHARE = 0.3
# Photos in one period count once. Each period within the track's time adds log-likelihood, up to a limit.
_PERIOD_S, _LOG_LIKELIHOOD_PER_PERIOD, _MAX_LOG_LIKELIHOOD = 600, 1.5, 16
# A track is given because some photo was taken on it, so a zone that puts none there is unlikely.
_LOG_LIKELIHOOD_OF_ANY = 6
# The radius covers the offsets between these quantiles of the posterior.
_QUANTILES = np.linspace(0.05, 0.95, 19)


class Clock(NamedTuple):
    """A camera's most probable offset from the track, in seconds, and the `alternatives` to be covered.

    `p_on_track` is the probability that the photographer was with the track at all, and `confirmed` tells
    whether located photos show it.
    """

    offset_s: float
    alternatives: Sequence[float] = ()
    p_on_track: float = 1.0
    confirmed: bool = False


def estimate_clock(track: Track, times: np.ndarray, lonlat: np.ndarray, local_s: Sequence[float]) -> Clock:
    """Estimate one camera's clock from its photos' `times`, and their locations (NaN where unknown).

    `local_s` holds the likely offsets, such as the local time's. It is empty if `times` are surely in UTC.
    """
    located_times, located, near = _informative_photos(track, times, lonlat)
    zones = np.union1d(_ZONES_S, local_s)
    points = sphere.to_vectors(track.lonlat)
    passes = [
        time - track.times[_nearest_passes(points, place)]
        for time, place in zip(located_times[near], sphere.to_vectors(located[near]), strict=True)
    ]
    centres = _STEP_S * np.round(np.concatenate([zones, *passes]) / _STEP_S)
    offsets = np.unique(centres[:, None] + np.arange(-_WINDOW_S, _WINDOW_S + 1, _STEP_S))

    zone_prior = np.ones(len(zones)) if local_s else np.where(zones == 0, 1, _P_WRONG_ZONE / len(zones))
    drift = _DRIFT_SCALE_S / np.pi / ((offsets[:, None] - zones) ** 2 + _DRIFT_SCALE_S**2)
    unset = _P_UNSET_CLOCK / _UNSET_LOG_RANGE / (np.abs(offsets) + _HOUR_S)
    prior = _STEP_S * (drift @ zone_prior / zone_prior.sum() + unset)
    evidence = _location_evidence(track, located_times, located, offsets)
    log_posterior = np.log(prior) + evidence
    on_track = (1 - _P_ELSEWHERE) * np.exp(logsumexp(log_posterior))

    nearest_zone = zones[drift.argmax(axis=1)]
    if local_s:
        overlap = overlap_evidence(track, times, zones)[drift.argmax(axis=1)]
        log_posterior += np.where(np.abs(offsets - nearest_zone) <= _HOUR_S, overlap, 0)
    odds = np.select([np.isin(nearest_zone, local_s), nearest_zone == 0], [_LOCAL_ODDS, _UTC_ODDS], 1)
    best = (log_posterior + np.log(odds)).argmax()
    alternatives = offsets[np.searchsorted(softmax(log_posterior).cumsum(), _QUANTILES)].tolist()
    confirmed = bool(evidence[best] > -np.log(_MISFIT_RATIO))
    # Photos from before or after the recording can make any zone fit, so only locations rule out local time.
    at_local = evidence[np.searchsorted(offsets, local_s)]
    alternatives += np.array(local_s)[at_local > evidence[best] + np.log(_MISFIT_RATIO)].tolist()
    # A zone that merely puts the located photos outside the recording does not explain why they miss it.
    if local_s and not confirmed and all(misses_m(track, located_times - s, located).any() for s in local_s):
        on_track = 0
    return Clock(offsets[best], alternatives, on_track / (on_track + _P_ELSEWHERE), confirmed)


def misses_m(track: Track, times: np.ndarray, lonlat: np.ndarray) -> np.ndarray:
    """Return each place's distance from the track at its time: 0 if it is near, or nothing was recorded."""
    fixes = track.around(times)
    apart_m = sphere.great_circle_m(fixes.lonlat, lonlat)
    return np.where((fixes.gap_s <= _PERIOD_S) & (apart_m > _NEAR_TRACK_M + 3 * fixes.radius_m), apart_m, 0)


def positions_on_track(track: Track, times: np.ndarray, lonlat: np.ndarray, clock: Clock) -> Fixes:
    """Return the track's position at each time, with a radius that covers the clock's alternatives.

    It also covers the distance by which the located photos before and after miss the track, since the
    photographer may have left it, or set the clock.
    """
    fixes = track.at(times - clock.offset_s)
    radius_m = np.maximum(fixes.radius_m, _RECEIVER_M)
    for offset_s in set(clock.alternatives):
        other = track.around(times - offset_s)
        apart_m = sphere.great_circle_m(other.lonlat, fixes.lonlat)
        margin_m = np.where(other.gap_s > _PERIOD_S, other.radius_m, _RECEIVER_M)
        radius_m = np.maximum(radius_m, apart_m + margin_m)
    located = np.flatnonzero(np.isfinite(lonlat[:, 0]))
    located = located[np.argsort(times[located])]
    missed_m = np.pad(misses_m(track, times[located] - clock.offset_s, lonlat[located]), 1)
    located_times = np.pad(times[located], 1, constant_values=np.inf)
    before = np.searchsorted(times[located], times)
    for side in before, before + 1:
        radius_m = np.maximum(radius_m, missed_m[side] * (np.abs(located_times[side] - times) <= MAX_GAP_S))
    return fixes._replace(radius_m=radius_m)


def _informative_photos(
    track: Track, times: np.ndarray, lonlat: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pick located photos near the track in space or in time, one for each 100 m or so.

    Returns their times and locations, and whether each is near in space.
    """
    rows = np.flatnonzero(np.isfinite(lonlat[:, 0]))
    gaps_s = track.around(times[rows]).gap_s
    order = np.argsort(gaps_s, kind="stable")
    order = order[np.sort(np.unique(lonlat[rows[order]].round(3), axis=0, return_index=True)[1])]
    rows, points = rows[order], sphere.to_vectors(track.lonlat)
    # A sparse track passes far from its own points.
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    limit = _NEAR_TRACK_M / sphere.EARTH_RADIUS_M + np.quantile(np.append(steps, 0), 0.9) / 2
    near = cKDTree(points).query(sphere.to_vectors(lonlat[rows]))[0] <= limit
    kept = np.flatnonzero(near | (gaps_s[order] <= 24 * _HOUR_S))[:_MAX_PHOTOS]
    return times[rows[kept]], lonlat[rows[kept]], near[kept]


def _nearest_passes(points: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Return the rows at which the track's distance to a place has a local minimum, nearest first."""
    distances = np.pad(np.linalg.norm(points - place, axis=1), 1, constant_values=np.inf)
    rows = np.flatnonzero((distances[1:-1] <= distances[:-2]) & (distances[1:-1] < distances[2:]))
    return rows[np.argsort(distances[rows + 1])[:_MAX_PASSES]]


def _location_evidence(
    track: Track, times: np.ndarray, lonlat: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Return each offset's log-likelihood ratio, against photos that lie anywhere along the track."""
    length_m = sphere.great_circle_m(track.lonlat[1:], track.lonlat[:-1]).sum()
    corridor_m2 = _NEAR_TRACK_M * (min(length_m, 50_000) + _NEAR_TRACK_M)
    evidence = np.zeros(len(offsets))
    for time, place in zip(times, lonlat, strict=True):
        fixes = track.around(time - offsets)
        error_m = sphere.great_circle_m(fixes.lonlat, place)
        recorded = (time - offsets >= track.times[0]) & (time - offsets <= track.times[-1])
        scale_m = np.where(recorded, np.maximum(fixes.radius_m, _RECEIVER_M), _RECEIVER_M)
        # A bivariate Student's t, whose heavy tail allows for a bad fix.
        ratio = corridor_m2 * scale_m**2 / np.pi / (error_m**2 + scale_m**2) ** 2
        ratio = np.where(recorded, ratio + _MISFIT_RATIO, _AT_END_SHARE * ratio + 1 - _AT_END_SHARE)
        speed = np.where(fixes.gap_s < 2 * _HOUR_S, _TRAIN_M_PER_S, FASTEST_M_PER_S)
        evidence += np.log(np.where(error_m > _STALE_M + speed * fixes.gap_s, _UNREACHABLE_RATIO, ratio))
    return evidence


def overlap_evidence(track: Track, times: np.ndarray, zones: np.ndarray) -> np.ndarray:
    """Return each zone's log-likelihood, from the share of the photos that it puts within the recording."""
    recorded = np.array([track.around(times - zone).gap_s <= _PERIOD_S / 10 for zone in zones])
    periods = recorded[:, np.unique(times // _PERIOD_S, return_index=True)[1]]
    weight = min(_LOG_LIKELIHOOD_PER_PERIOD, _MAX_LOG_LIKELIHOOD / max(int(periods.any(axis=0).sum()), 1))
    return weight * periods.sum(axis=1) + _LOG_LIKELIHOOD_OF_ANY * recorded.any(axis=1)
