"""Read a track, and place each camera's photos on it."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from zoneinfo import ZoneInfo

import numpy as np

from ...defaults import locator as defaults
from ...errors import GeoTopoError
from ...geodesy import sphere
from ...io.addresses import existing
from ...io.layer import Layer, LayerLike
from ...photos.geotags.times import Times
from ...progress import Progress
from ..gazetteer.table import time_zone_at
from ..guess import Guess
from ..neighbours import rows_by_group
from ..reading import PhotoReading, own_locations
from ..timeline import Fixes, Track
from .clock import Clock, estimate_clock, positions_on_track
from .formats import read_track_file

# After so long without a photo, a camera's clock may have been set anew.
_NEW_TRIP_S = 14 * 86_400
# So near a change of daylight saving time, a clock may show either time.
_CHANGEOVER_S = 2 * 3600
# The user is warned if a clock's possible offsets differ by more than this.
_DOUBTFUL_CLOCK_S = 600


@dataclass(frozen=True, eq=False)
class TimedPhotos:
    """Each photo's time, own location (or NaN), and integer codes for its owner and camera (0 if unknown)."""

    times: Times
    lonlat: np.ndarray
    owners: np.ndarray
    cameras: np.ndarray

    def by_camera(self) -> Iterator[np.ndarray]:
        """Yield the rows of each owner's camera, for the photos that have a time of day."""
        rows = np.flatnonzero(self.times.exact)
        pairs = np.unique(np.column_stack([self.owners, self.cameras])[rows], axis=0, return_inverse=True)[1]
        return (rows[group] for group in rows_by_group(pairs.ravel()).values())


def read_track(sources: LayerLike | Sequence[LayerLike], progress: Progress) -> Track:
    """Read track files, or any points with times, as one track in UTC."""
    reading, times, places = PhotoReading(), [], []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        layer = _read_track_points(source, progress)
        lonlat, recorded = own_locations(layer, progress), reading.times(layer, progress)
        usable = recorded.exact & np.isfinite(lonlat[:, 0])
        if not usable.any():
            raise GeoTopoError(
                f"The track '{layer.name}' has no point with a location and a time of day. Give a recorded "
                "track, not a planned route."
            )
        times.append(recorded.to_utc(np.zeros(len(layer)))[usable])
        places.append(lonlat[usable])
    distinct, first = np.unique(np.concatenate(times), return_index=True)
    return Track(distinct, np.concatenate(places)[first])


def _read_track_points(source: LayerLike, progress: Progress) -> Layer:
    layer = None
    if isinstance(source, str | PathLike):
        path, _, sublayer = str(source).partition("|")
        if sublayer in ("", "layername=track_points", "layername=tracks"):
            layer = read_track_file(existing(path), progress)
    return PhotoReading().layer(source, progress.paused()) if layer is None else layer


def place_on_track(
    guess: Guess,
    photos: TimedPhotos,
    guessed: np.ndarray,
    track: Track,
    clock_offset: float | None,
    progress: Progress,
) -> Guess:
    """Move each guess onto the track where that is the better evidence. `guessed` marks their photos."""
    fixes, in_doubt = _track_positions(track, photos, clock_offset, progress)
    # A track that may be somebody else's yields to any other evidence.
    fixes.radius_m[np.flatnonzero(guessed)[guess.informed & in_doubt[guessed]]] = np.inf
    return guess.with_fixes(Fixes(*(part[guessed] for part in fixes)), defaults.TRACK)


def _track_positions(
    track: Track, photos: TimedPhotos, clock_offset: float | None, progress: Progress
) -> tuple[Fixes, np.ndarray]:
    """Return each photo's position on the track, and whether the track may be somebody else's."""
    fixes = Fixes.none(len(photos.owners))
    confirmed, elsewhere = np.zeros((2, len(photos.owners)), bool)
    for camera_rows in progress.each(list(photos.by_camera())):
        for rows, seconds, local_s in _clock_periods(track, photos.times, camera_rows):
            if clock_offset is not None:
                seconds, local_s = photos.times.clock[rows] - clock_offset, ()
            clock = estimate_clock(track, seconds, photos.lonlat[rows], local_s)
            if clock.p_on_track < 0.5:
                progress.log(f"{len(rows):,} photos are left off the track: their camera was somewhere else.")
                elsewhere[rows] = True
                continue
            if clock_offset is not None:
                clock = clock._replace(offset_s=0, alternatives=())
            fixes.put(rows, positions_on_track(track, seconds, clock))
            confirmed[rows] = clock.confirmed
            if clock_offset is None and np.isfinite(fixes.radius_m[rows]).any():
                _log_clock(clock, len(rows), progress)

    placed = np.isfinite(fixes.radius_m)
    if not placed.any():
        first = datetime.datetime.fromtimestamp(track.times[0], datetime.UTC)
        progress.warn(f"No photo was taken along the track, which starts on {first:%Y-%m-%d %H:%M} UTC.")
    # Photos without an author's name are owned by their camera, and one person may carry two cameras.
    authors = np.unique(photos.owners[placed & (photos.owners != photos.cameras)])
    in_doubt = placed & ~np.isin(photos.owners, photos.owners[confirmed])
    in_doubt &= (len(authors) > 1) | np.isin(photos.owners, photos.owners[elsewhere])
    if in_doubt.any():
        progress.warn(
            f"The track may be somebody else's, so it gives {in_doubt.sum():,} photos only a wide radius. If "
            "you know whose it is, locate that person's photos by themselves, or confirm one of them."
        )
        fixes.radius_m[in_doubt] = np.maximum(fixes.radius_m[in_doubt], defaults.MIN_OUTSIDE_RADIUS_M)
    return fixes, in_doubt


def cover_clock_differences(guess: Guess, photos: TimedPhotos, guessed: np.ndarray) -> Guess:
    """Widen the radius of a photo that was placed by time between the photos of its owner's other cameras.

    `guessed` marks the photos for which `guess` answers. The two cameras' clocks need not agree.
    """
    located, by_time = np.isfinite(photos.lonlat[:, 0]) & photos.times.exact, guessed.copy()
    by_time[guessed] = guess.basis == defaults.TIME
    radius_m, answer = guess.radius_m.copy(), np.cumsum(guessed) - 1
    seconds = photos.times.to_utc(photos.owners)
    for rows in photos.by_camera():
        if located[rows].any() or not by_time[rows].any():
            continue
        others = np.flatnonzero(located & (photos.owners == photos.owners[rows[0]]))
        times, first = np.unique(seconds[others], return_index=True)
        if len(others):
            track, is_zoned = Track(times, photos.lonlat[others[first]]), np.isfinite(photos.times.offset)
            local_s = () if is_zoned[rows].any() and is_zoned[others].any() else (0.0,)
            clock = estimate_clock(track, seconds[rows], photos.lonlat[rows], local_s)
            rows = rows[by_time[rows]]
            fixes = positions_on_track(track, seconds[rows], clock)
            covering_m = fixes.radius_m + sphere.great_circle_m(fixes.lonlat, guess.lonlat[answer[rows]])
            radius_m[answer[rows]] = np.maximum(radius_m[answer[rows]], np.nan_to_num(covering_m, posinf=0))
    return replace(guess, radius_m=radius_m)


def _clock_periods(
    track: Track, times: Times, rows: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, tuple[float, ...]]]:
    """Split one camera's photos wherever its clock may have changed: between trips, and at daylight saving.

    Yields rows, their times, and the local offsets from UTC. With stated zones the times are in UTC, and
    there are no local offsets.
    """
    rows = rows[np.argsort(times.clock[rows], kind="stable")]
    for trip in np.split(rows, np.flatnonzero(np.diff(times.clock[rows]) > _NEW_TRIP_S) + 1):
        if np.isfinite(times.offset[trip]).any():
            yield trip, times.take(trip).to_utc(np.zeros(len(trip))), ()
            continue
        clock = times.clock[trip]
        zone = ZoneInfo(time_zone_at(track.around(np.median(clock, keepdims=True)).lonlat[0]))
        local_s = np.array(
            [[_utc_offset_s(zone, time + side * _CHANGEOVER_S) for side in (-1, 1)] for time in clock]
        )
        for offsets in np.unique(local_s, axis=0):
            period = (local_s == offsets).all(axis=1)
            yield trip[period], clock[period], tuple(offsets.tolist())


def _utc_offset_s(zone: ZoneInfo, clock_s: float) -> float:
    shown = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=clock_s)
    return (zone.utcoffset(shown) or datetime.timedelta()).total_seconds()


def _log_clock(clock: Clock, n_photos: int, progress: Progress) -> None:
    side = "behind" if clock.offset_s < 0 else "ahead of"
    ahead = f"{datetime.timedelta(seconds=round(abs(clock.offset_s)))} {side}"
    if np.ptp(clock.alternatives) > _DOUBTFUL_CLOCK_S:
        progress.warn(
            f"The clock of {n_photos:,} photos is taken to be {ahead} UTC. Other offsets fit too, so their "
            "radii are wide. For tight radii, give the clock offset, or confirm one photo and locate again."
        )
    else:
        progress.log(f"The clock of {n_photos:,} photos is {ahead} the track's.")
