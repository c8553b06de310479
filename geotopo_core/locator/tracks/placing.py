"""Place each camera's photos on a track."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from ...defaults import locator as defaults
from ...geodesy import sphere
from ...photos.geotags.times import Times
from ...progress import Progress
from ..collection import NOBODY
from ..gazetteer.table import time_zones_at
from ..guess import Guess
from ..neighbours import rows_by_group
from ..timeline import Fixes, Track
from .clock import Clock, estimate_clock, overlap_evidence, positions_on_track
from .recording import Recording

# After so long without a photo, a camera's clock may have been set anew.
_NEW_TRIP_S = 14 * 86_400
# So near a change of daylight saving time, a clock may show either time.
_CHANGEOVER_S = 2 * 3600
# The user is warned if a clock's possible offsets differ by more than this.
_DOUBTFUL_CLOCK_S = 600
# A guess from tags or pixels contradicts the track if its circle is farther from it than this.
_CONTRADICTION_M = 100_000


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
        # Where no camera is named, the photos that state a zone need not share a clock with the others.
        is_unzoned = (self.cameras == NOBODY) & np.isnan(self.times.offset)
        keys = np.column_stack([self.owners, self.cameras, is_unzoned])
        codes = np.unique(keys[rows], axis=0, return_inverse=True)[1]
        return (rows[group] for group in rows_by_group(codes.ravel()).values())


def place_on_track(
    guess: Guess,
    photos: TimedPhotos,
    guessed: np.ndarray,
    recording: Recording,
    clock_offset: float | None,
    progress: Progress,
) -> Guess:
    """Move each guess onto the track where that is the better evidence. `guessed` marks their photos."""
    fixes, confirmed, elsewhere = _track_positions(recording, photos, clock_offset, progress)
    placed, owners = np.isfinite(fixes.radius_m), photos.owners
    if not placed.any():
        first = datetime.fromtimestamp(recording.track.times[0], UTC)
        progress.warn(f"No photo was taken along the track, which starts on {first:%Y-%m-%d %H:%M} UTC.")
    # Photos without an author's name are owned by their camera, and one person may carry two cameras.
    authors = np.unique(owners[placed & ((owners != photos.cameras) | (owners == NOBODY))])
    contradicted = np.zeros(len(owners), bool)
    apart_m = sphere.great_circle_m(guess.lonlat, fixes.lonlat[guessed])
    contradicted[guessed] = guess.informed & (apart_m > guess.radius_m + _CONTRADICTION_M)
    codes = np.unique(owners, return_inverse=True)[1]
    mostly_contradicted = (2 * np.bincount(codes, contradicted & placed) > np.bincount(codes, placed))[codes]
    in_doubt = placed & ~np.isin(owners, owners[confirmed])
    in_doubt &= (len(authors) > 1) | np.isin(owners, owners[elsewhere]) | mostly_contradicted
    if in_doubt.any():
        progress.warn(
            f"The track may be somebody else's, so it gives {in_doubt.sum():,} photos only a wide radius. If "
            "you know whose it is, locate that person's photos by themselves, or confirm one of them."
        )
        fixes.radius_m[in_doubt] = np.maximum(fixes.radius_m[in_doubt], defaults.MIN_OUTSIDE_RADIUS_M)
        # Such a track yields to any other evidence.
        fixes.radius_m[np.flatnonzero(guessed)[guess.informed & in_doubt[guessed]]] = np.inf
    return guess.with_fixes(Fixes(*(part[guessed] for part in fixes)), defaults.TRACK)


def _track_positions(
    recording: Recording, photos: TimedPhotos, clock_offset: float | None, progress: Progress
) -> tuple[Fixes, np.ndarray, np.ndarray]:
    """Return each photo's position on the track, and whether its camera was seen on it, or elsewhere."""
    track, times, fixes = recording.track, photos.times, Fixes.none(len(photos.owners))
    if has_offset := clock_offset is not None:
        times = times._replace(offset=np.full(len(times.clock), clock_offset, float))
    confirmed, elsewhere = np.zeros((2, len(photos.owners)), bool)
    for camera_rows in progress.each(list(photos.by_camera())):
        for rows, seconds, likely_s in _clock_periods(recording, times, camera_rows, has_offset):
            clock = estimate_clock(track, seconds, photos.lonlat[rows], likely_s)
            if clock.p_on_track < 0.5:
                progress.log(f"{len(rows):,} photos are left off the track: their camera was somewhere else.")
                elsewhere[rows] = True
                continue
            is_given = has_offset and not likely_s
            if is_given:
                clock = clock._replace(offset_s=0, alternatives=())
            fixes.put(rows, positions_on_track(track, seconds, photos.lonlat[rows], clock))
            confirmed[rows] = clock.confirmed
            if not is_given and np.isfinite(fixes.radius_m[rows]).any():
                _log_clock(clock, len(rows), progress)
    return fixes, confirmed, elsewhere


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
            fixes = positions_on_track(track, seconds[rows], photos.lonlat[rows], clock)
            covering_m = fixes.radius_m + sphere.great_circle_m(fixes.lonlat, guess.lonlat[answer[rows]])
            radius_m[answer[rows]] = np.maximum(radius_m[answer[rows]], np.nan_to_num(covering_m, posinf=0))
    return replace(guess, radius_m=radius_m)


def _clock_periods(
    recording: Recording, times: Times, rows: np.ndarray, is_given: bool
) -> Iterator[tuple[np.ndarray, np.ndarray, tuple[float, ...]]]:
    """Split one camera's photos wherever its clock may have changed: between trips, and with the local time.

    Yields rows, their times, and the offsets from the track's clock that must be covered. There are none if
    the stated zones can be trusted. `is_given` tells that the user has stated them.
    """
    track, rows = recording.track, rows[np.argsort(times.clock[rows], kind="stable")]
    for trip in np.split(rows, np.flatnonzero(np.diff(times.clock[rows]) > _NEW_TRIP_S) + 1):
        clock, seconds = times.clock[trip], times.take(trip).to_utc(np.zeros(len(trip)))
        zones = map(ZoneInfo, time_zones_at(track.around(seconds).lonlat))
        local_s = np.array(list(map(_utc_offsets_s, zones, clock)))
        is_zoned, trusted = np.isfinite(times.offset[trip]).any(), np.zeros(len(trip), bool)
        offsets = np.column_stack([local_s, clock - seconds])
        for *local, stated in np.unique(offsets, axis=0).tolist():
            period = (offsets == [*local, stated]).all(axis=1)
            # People set a clock to local time and leave its zone, and a track without zones may be local too.
            of_camera = [] if is_given or stated in local else [offset - stated for offset in local]
            of_track = [] if recording.is_zoned else [-offset for offset in local if offset]
            if is_zoned:
                rivals = np.array(of_camera + of_track)
                fits = overlap_evidence(track, seconds[period], np.append(0, rivals))
                ties = (fits[1:] == fits[0]) & (fits[0] > 0) & np.isin(rivals, of_track) & (not is_given)
                rivals = rivals[(fits[1:] > fits[0]) | ties]
                likely = [0.0, *rivals.tolist()] if len(rivals) else []
            else:
                likely = local if recording.is_zoned else [*local, 0.0]
            if likely:
                yield trip[period], seconds[period], tuple(likely)
            trusted[period] = not likely
        if trusted.any():
            yield trip[trusted], seconds[trusted], ()


def _utc_offsets_s(zone: ZoneInfo, clock_s: float) -> list[float]:
    """Return the zone's offsets shortly before and after the time shown, which differ around a changeover."""
    shown, margin = datetime(1970, 1, 1) + timedelta(seconds=clock_s), timedelta(seconds=_CHANGEOVER_S)
    offsets = zone.utcoffset(shown - margin), zone.utcoffset(shown + margin)
    return [(offset or timedelta()).total_seconds() for offset in offsets]


def _log_clock(clock: Clock, n_photos: int, progress: Progress) -> None:
    side = "behind" if clock.offset_s < 0 else "ahead of"
    ahead = f"{timedelta(seconds=round(abs(clock.offset_s)))} {side}"
    if np.ptp(clock.alternatives) > _DOUBTFUL_CLOCK_S:
        progress.warn(
            f"The clock of {n_photos:,} photos is taken to be {ahead} the track's. Other offsets fit too, "
            "so their radii are wide. To tighten them, give the clock offset, or confirm one photo and "
            "locate again."
        )
    else:
        progress.log(f"The clock of {n_photos:,} photos is {ahead} the track's.")
