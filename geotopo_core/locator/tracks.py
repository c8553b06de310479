"""From GPX files, or any points with times, to the places of photos."""

import datetime
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse  # nosec B405 (see its use)
from zoneinfo import ZoneInfo

import numpy as np

from ..errors import GeoTopoError
from ..geodesy.ground import WGS84
from ..io.addresses import existing, unreadable
from ..io.layer import Layer, LayerLike
from ..photos.geotags.times import Times
from ..progress import Progress
from .gazetteer.table import time_zone_at
from .neighbours import rows_by_group
from .reading import PhotoReading, own_locations
from .timeline import Fixes, Trail
from .track import Clock, estimate_clock, on_track

_POINTS_PER_REPORT = 4096


def read_track(sources: LayerLike | Sequence[LayerLike], progress: Progress) -> Trail:
    reading, times, places = PhotoReading(), [], []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        is_gpx = isinstance(source, str | PathLike) and str(source).lower().endswith(".gpx")
        layer = (
            _track_points(existing(str(source)), progress)
            if is_gpx
            else reading.layer(source, progress.part(0, 0))
        )
        lonlat, moments = own_locations(layer, progress), reading.times(layer, progress)
        seconds = moments.universal(np.zeros(len(layer)))
        usable = moments.exact & np.isfinite(lonlat[:, 0])
        if not usable.any():
            raise GeoTopoError(
                f"The track '{layer.name}' has no point with a location and a time of day. Give a recorded "
                "GPX track, not a planned route."
            )
        times.append(seconds[usable])
        places.append(lonlat[usable])
    distinct, first = np.unique(np.concatenate(times), return_index=True)
    return Trail(distinct, np.concatenate(places)[first])


def _track_points(path: Path, progress: Progress) -> Layer:
    """With their times as text, since a layer's dates do not keep the time zone that some loggers write."""
    lonlat, times = [], []
    try:
        for _, element in iterparse(path):  # nosec B314 (expat limits entities, and fetches nothing)
            if element.tag.rpartition("}")[2] == "trkpt":
                lonlat.append((float(element.get("lon", "nan")), float(element.get("lat", "nan"))))
                times.append(element.findtext("{*}time"))
                element.clear()
                if len(times) % _POINTS_PER_REPORT == 0:
                    progress(0)
    except (ParseError, ValueError, OSError) as error:
        raise unreadable(path, error) from error
    return Layer(path.stem, np.array(lonlat).reshape(-1, 2), WGS84, {"time": np.array(times, object)})


def track_fixes(
    track: Trail,
    times: Times,
    cameras: np.ndarray,
    own: np.ndarray,
    clock_offset: float | None,
    progress: Progress,
) -> Fixes:
    """Where the track was at each photo's time. `own` locations set each camera's clock."""
    fixes, seconds = Fixes.none(len(cameras)), times.universal(cameras)
    for rows in rows_by_group(cameras).values():
        rows = rows[times.exact[rows]]
        if not len(rows):
            continue
        if clock_offset is not None:
            fixes.put(rows, on_track(track, times.clock[rows], Clock(clock_offset, drift_s=0)))
            continue
        is_zoned, both = np.isfinite(times.offset[rows]).any(), rows[np.isfinite(own[rows, 0])]
        expected = 0 if is_zoned else _likely_zone(track, seconds[rows])
        clock = estimate_clock(track, seconds[both], own[both], expected)
        if clock:
            progress.log(
                f"By {clock.n_photos} located photos, a camera's clock is {_ahead(clock.ahead)} the track."
            )
        elif not is_zoned:
            progress.warn(
                f"{len(rows):,} photos name no time zone, and none of their camera has a location on the "
                f"track. Its clock is taken to be {_ahead(expected)} UTC. If it is not, "
                "give CLOCK_OFFSET (clock_offset in Python)."
            )
        fixes.put(rows, on_track(track, seconds[rows], clock or Clock(expected)))
    if not np.isfinite(fixes.radius_m).any():
        first = datetime.datetime.fromtimestamp(track.times[0], datetime.UTC)
        progress.warn(
            f"No photo has a time of day near those of the track, which starts on {first:%Y-%m-%d %H:%M} UTC."
        )
    return fixes


def _likely_zone(track: Trail, clock: np.ndarray) -> float:
    """The local time where the track was, unless UTC puts more of the photos on it."""
    at = min(int(np.searchsorted(track.times, np.median(clock))), len(track.times) - 1)
    local = datetime.datetime.fromtimestamp(
        track.times[at], ZoneInfo(time_zone_at(track.lonlat[at]))
    ).utcoffset()
    offsets = (local or datetime.timedelta()).total_seconds(), 0.0
    return max(
        offsets,
        key=lambda ahead: np.count_nonzero(
            (clock - ahead >= track.times[0]) & (clock - ahead <= track.times[-1])
        ),
    )


def _ahead(seconds: float) -> str:
    return f"{datetime.timedelta(seconds=round(abs(seconds)))} {'behind' if seconds < 0 else 'ahead of'}"
