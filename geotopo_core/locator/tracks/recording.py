"""Join track files, or any points with times, into one person's track.

GPX, KML, KMZ, TCX, FIT, NMEA and Google's Timeline are read here. GDAL is not used for them, since it drops
the times of a KML track's vertices and reads neither TCX nor FIT.
"""

import datetime
import gzip
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, combinations
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree  # nosec B405 (expat limits entities, and fetches nothing)

import fitdecode
import numpy as np
import pynmea2

from ...errors import GeoTopoError
from ...geodesy.ground import WGS84
from ...io.addresses import existing, unreadable
from ...io.layer import Layer, LayerLike
from ...progress import Progress
from ..reading import PhotoReading, own_locations, times_of
from ..timeline import Track
from .clock import misses_m

# Longitude, latitude and time, as the file writes them.
Points = Iterator[tuple[Any, Any, Any]]

_POINTS_PER_CHECK = 4096
_DEGREES_PER_SEMICIRCLE = 180 / 2**31  # FIT's unit of angle
# A phone's position that is less accurate than this comes from a mast, not from satellites.
_MAX_INACCURACY_M = 100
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


def _read_file(source: LayerLike, progress: Progress) -> Layer | None:
    """Return the points with a field `time`, or None if the source is no file in one of these formats."""
    if not isinstance(source, str | PathLike):
        return None
    file, _, sublayer = str(source).partition("|")
    suffix = Path(file.lower().removesuffix(".gz")).suffix
    if suffix not in _READERS or sublayer not in ("", "layername=track_points", "layername=tracks"):
        return None
    path, rows = existing(file), []
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
        for point in _READERS[suffix](content):
            rows.append(point)
            if len(rows) % _POINTS_PER_CHECK == 0:
                progress.check()
        table = np.array(rows, object).reshape(-1, 3)
        lonlat = table[:, :2].astype(float)
    except (SyntaxError, ValueError, OSError, EOFError, zipfile.BadZipFile, fitdecode.FitError) as error:
        raise unreadable(path, error) from error
    # These may be GeoJSON, or a table.
    if suffix in (".json", ".txt") and not rows:
        return None
    return Layer(path.stem, lonlat, WGS84, {"time": table[:, 2]})


def _parse_xml(content: bytes) -> ElementTree.Element:
    # Strava's files begin with spaces, which XML forbids.
    return ElementTree.fromstring(content.lstrip())  # nosec B314 (as above)


def _read_gpx(content: bytes) -> Points:
    root = _parse_xml(content)
    # A waypoint's time is often that of planning, so waypoints count only where nothing was recorded.
    for point in root.findall(".//{*}trkpt") or root.findall(".//{*}wpt"):
        yield point.get("lon"), point.get("lat"), point.findtext("{*}time")


def _read_tcx(content: bytes) -> Points:
    for point in _parse_xml(content).iterfind(".//{*}Trackpoint"):
        lon, lat = point.findtext(".//{*}LongitudeDegrees"), point.findtext(".//{*}LatitudeDegrees")
        yield lon, lat, point.findtext("{*}Time")


def _read_kml(content: bytes) -> Points:
    root = _parse_xml(content)
    vertices = chain.from_iterable(
        zip(track.iterfind("{*}coord"), track.iterfind("{*}when"), strict=False)
        for track in root.iterfind(".//{*}Track")
    )
    placemarks = (
        (mark.find("{*}Point/{*}coordinates"), when)
        for mark in root.iterfind(".//{*}Placemark")
        for when in mark.findall("{*}TimeStamp/*") or mark.findall("{*}TimeSpan/*")
    )
    for position, when in chain(vertices, placemarks):
        if position is not None and (position.text or "").strip():
            lon, lat, *_ = (position.text or "").replace(",", " ").split()
            yield lon, lat, when.text


def _read_kmz(content: bytes) -> Points:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if name.lower().endswith(".kml"):
                yield from _read_kml(archive.read(name))


def _read_fit(content: bytes) -> Points:
    for frame in fitdecode.FitReader(io.BytesIO(content)):
        if isinstance(frame, fitdecode.FitDataMessage) and frame.name == "record":
            names = "position_long", "position_lat", "timestamp"
            lon, lat, time = (frame.get_value(name, fallback=None) for name in names)
            if lon is not None and lat is not None:
                yield lon * _DEGREES_PER_SEMICIRCLE, lat * _DEGREES_PER_SEMICIRCLE, time


def _read_nmea(content: bytes) -> Points:
    # Only the RMC sentence has the date. A logger's damaged lines are passed over.
    for line in re.findall(r"\$G.RMC,[\d.]+,A,.*", content.decode("ascii", "replace")):
        try:
            sentence = pynmea2.parse(line.strip())
            yield sentence.longitude, sentence.latitude, sentence.datetime.replace(tzinfo=datetime.UTC)
        except (ValueError, TypeError):
            continue


def _read_timeline(content: bytes) -> Points:
    """Read the exports of Android and of iOS, and Takeout's Records.json and monthly files."""
    document = json.loads(content)
    parts = document if isinstance(document, dict) else {"semanticSegments": document}
    try:
        for item in parts.get("timelineObjects", ()):
            for point in item.get("activitySegment", {}).get("simplifiedRawPath", {}).get("points", ()):
                if point.get("accuracyMeters", 0) <= _MAX_INACCURACY_M:
                    time = point.get("timestamp") or point["timestampMs"]
                    yield point["lngE7"] / 1e7, point["latE7"] / 1e7, time
        for record in parts.get("locations", ()):
            if "latitudeE7" in record and record.get("accuracy", 0) <= _MAX_INACCURACY_M:
                time = record.get("timestamp") or record["timestampMs"]
                yield record["longitudeE7"] / 1e7, record["latitudeE7"] / 1e7, time
        for signal in parts.get("rawSignals", ()):
            position = signal.get("position")
            if position and position.get("accuracyMeters", 0) <= _MAX_INACCURACY_M:
                yield *_parse_lat_lon(position["LatLng"]), position["timestamp"]
        for segment in parts.get("semanticSegments", ()):
            for step in segment.get("timelinePath", ()):
                minutes = datetime.timedelta(minutes=float(step.get("durationMinutesOffsetFromStartTime", 0)))
                time = step.get("time") or datetime.datetime.fromisoformat(segment["startTime"]) + minutes
                yield *_parse_lat_lon(step["point"]), time
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("it is not laid out like Google's Timeline") from error


def _parse_lat_lon(text: str) -> tuple[str, str]:
    """Return longitude and latitude from "60.17°, 24.94°" or "geo:60.17,24.94"."""
    lat, lon = re.findall(r"-?[\d.]+", text)
    return lon, lat


_READERS: dict[str, Callable[[bytes], Points]] = {
    ".gpx": _read_gpx,
    ".tcx": _read_tcx,
    ".kml": _read_kml,
    ".kmz": _read_kmz,
    ".fit": _read_fit,
    ".nmea": _read_nmea,
    ".log": _read_nmea,
    ".txt": _read_nmea,
    ".json": _read_timeline,
}
