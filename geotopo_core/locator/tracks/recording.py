"""Join track files, or any points with times, into one person's track."""

import datetime
from collections.abc import Sequence
from itertools import combinations
from os import PathLike
from typing import NamedTuple

import numpy as np

from ...errors import GeoTopoError
from ...io.addresses import existing
from ...io.layer import Layer, LayerLike
from ...progress import Progress
from ..reading import PhotoReading, own_locations, times_of
from ..timeline import Track
from .clock import misses_m
from .formats import read_track_file

# A file holds another recording wherever its time runs back, unless that is so often that it is unsorted.
_MAX_RECORDINGS = 20
# Two recordings are of different people if this share, and number, of their simultaneous points are apart.
_APART_SHARE, _MIN_APART = 0.25, 5


class Recording(NamedTuple):
    """A track, and whether its times are known to be in UTC."""

    track: Track
    is_zoned: bool


def read_track(sources: LayerLike | Sequence[LayerLike], progress: Progress) -> Recording:
    """Read track files, or any points with times, as one track."""
    parts, is_zoned = [], True
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        file = _read_file(source, progress)
        layer = PhotoReading().layer(source, progress.paused()) if file is None else file
        lonlat, recorded = own_locations(layer, progress), times_of(layer, None, progress)
        usable = np.flatnonzero(recorded.exact & np.isfinite(lonlat[:, 0]))
        if not len(usable):
            raise GeoTopoError(
                f"The track '{layer.name}' has no point with a location and a time of day. Give a recorded "
                "track, not a planned route."
            )
        # The formats of track files prescribe UTC.
        is_zoned &= file is not None or bool(np.isfinite(recorded.offset).any())
        times = recorded.to_utc(np.zeros(len(layer)))
        starts = np.flatnonzero(np.diff(times[usable]) < 0) + 1
        runs = np.split(usable, starts) if file is not None and len(starts) < _MAX_RECORDINGS else [usable]
        parts += [_sorted_track(times[run], lonlat[run]) for run in runs]
    for first, second in progress.each(list(combinations(parts, 2)), 256):
        _check_same_person(first, second)
    return Recording(_sorted_track(*map(np.concatenate, zip(*parts, strict=True))), is_zoned)


def _read_file(source: LayerLike, progress: Progress) -> Layer | None:
    if isinstance(source, str | PathLike):
        path, _, sublayer = str(source).partition("|")
        if sublayer in ("", "layername=track_points", "layername=tracks"):
            return read_track_file(existing(path), progress)
    return None


def _sorted_track(times: np.ndarray, lonlat: np.ndarray) -> Track:
    distinct, first = np.unique(times, return_index=True)
    return Track(distinct, lonlat[first])


def _check_same_person(first: Track, second: Track) -> None:
    if first.times[0] > second.times[-1] or second.times[0] > first.times[-1]:
        return
    sparse, dense = sorted((first, second), key=lambda track: len(track.times))
    apart = sparse.times[misses_m(dense, *sparse) > 0]
    simultaneous = (sparse.times >= dense.times[0]) & (sparse.times <= dense.times[-1])
    if len(apart) >= max(_MIN_APART, _APART_SHARE * simultaneous.sum()):
        moment = datetime.datetime.fromtimestamp(apart[0], datetime.UTC)
        raise GeoTopoError(
            f"The track is in two places at once, as on {moment:%Y-%m-%d at %H:%M} UTC. Give one person's "
            "recordings at a time, with their time zones."
        )
