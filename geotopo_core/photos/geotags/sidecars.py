"""The files beside a photo: XMP sidecars, which GeoTopo also writes, and Google Takeout's JSON."""

import datetime
import json
import math
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..metadata import Metadata, keywords_in, location_in, parse_xmp
from .capture import time_taken

_LARGEST_BYTES = 16 << 20
# Takeout cuts a name to this many characters before ".json", and describes an edited copy by its original.
_TAKEOUT_LETTERS = 46
_COPY = re.compile(r"(.*?)(?:-(?:edited|bearbeitet|modifié|editado|modificato|bewerkt))?(\(\d+\))?", re.I)
_CONFIRMED, _GUESS = "MANUAL", "GeoTopo guess of "
_PACKET = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="GeoTopo">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:exif="http://ns.adobe.com/exif/1.0/"
   exif:GPSVersionID="2.3.0.0"
   exif:GPSMapDatum="WGS-84"
   exif:GPSLatitude="{latitude}"
   exif:GPSLongitude="{longitude}"
   exif:GPSProcessingMethod="{method}"{error}/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
"""


class Sidecars:
    """Finds the files beside photos, whatever their case. Each folder is listed once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, str]] = {}

    def xmp_of(self, photo: Path) -> list[Path]:
        """photo.jpg.xmp is the way of darktable, digiKam and Immich, and photo.xmp is Adobe's."""
        return self._found(photo, [f"{photo.name}.xmp", f"{photo.stem}.xmp"])

    def added_to(self, own: Metadata, photo: str) -> Metadata:
        """What a photo says of itself, with its sidecars' word over it: they hold later edits."""
        if photo:
            path = Path(photo)
            for sidecar in self._takeout_of(path)[:1]:
                own = _with_takeout(own, _read(sidecar))
            for sidecar in self.xmp_of(path)[::-1]:
                own = _with_xmp(own, _read(sidecar))
        return own

    def _takeout_of(self, photo: Path) -> list[Path]:
        match = _COPY.fullmatch(photo.stem)
        names = []
        for stem, number in (photo.stem, ""), match.groups("") if match else ("", ""):
            for name in f"{stem}{photo.suffix}.supplemental-metadata", stem + photo.suffix, stem:
                names += [f"{name}{number}.json", f"{name[:_TAKEOUT_LETTERS]}{number}.json"]
        return self._found(photo, names)

    def _found(self, photo: Path, names: list[str]) -> list[Path]:
        if photo.parent not in self._listings:
            self._listings[photo.parent] = {}
            with suppress(OSError, ValueError):
                self._listings[photo.parent] = {name.casefold(): name for name in os.listdir(photo.parent)}  # noqa: PTH208
        listing = self._listings[photo.parent]
        return [photo.parent / listing[name] for name in map(str.casefold, names) if name in listing]


def sidecar_for(lon: float, lat: float, radius_m: float) -> bytes:
    """An XMP packet. With a radius it is marked as a guess, which is never read back as a location."""
    latitude, longitude = _angle(lat, "NS"), _angle(lon, "EW")
    return _PACKET.format(
        latitude=latitude,
        longitude=longitude,
        method=f"{_GUESS}{latitude} {longitude}" if radius_m else _CONFIRMED,
        error=f'\n   exif:GPSHPositioningError="{math.ceil(radius_m)}/1"' if radius_m else "",
    ).encode()


def is_ours(sidecar: Path) -> bool:
    """Whether GeoTopo wrote all of it, and no other program has added to it since."""
    content = _read(sidecar)
    xmp = parse_xmp(content)
    lon, lat = location_in({}, xmp)[0]
    radius = xmp.get("exif:gpshpositioningerror", ["0"])[0].partition("/")[0]
    return radius.isdecimal() and not math.isnan(lon) and content == sidecar_for(lon, lat, int(radius))


def _angle(degrees: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60e6), 60_000_000)
    return f"{whole},{minutes / 1e6:.6f}{hemispheres[int(degrees < 0)]}"


def _read(sidecar: Path) -> bytes:
    with suppress(OSError):
        if sidecar.is_file() and sidecar.stat().st_size <= _LARGEST_BYTES:
            return sidecar.read_bytes()
    return b""


def _with_xmp(own: Metadata, packet: bytes) -> Metadata:
    xmp = parse_xmp(packet)
    lonlat, method = location_in({}, xmp)[0], xmp.get("exif:gpsprocessingmethod", [""])[0]
    if method.startswith(_GUESS):
        # Another program keeps the mark even where the user moves the photo.
        latitude, _, longitude = method.removeprefix(_GUESS).partition(" ")
        guessed = location_in({}, {"exif:gpslatitude": [latitude], "exif:gpslongitude": [longitude]})[0]
        lonlat = lonlat if math.dist(lonlat, guessed) > 2e-5 else (math.nan, math.nan)
    caption = " ".join(
        text for name in ("dc:title", "dc:description") for text in xmp.get(name, [])[:1]
    ).strip()
    own = replace(
        own,
        keywords=tuple(dict.fromkeys((*own.keywords, *keywords_in(xmp, [], "")))),
        author=xmp.get("dc:creator", [""])[0] or own.author,
    )
    taken = time_taken({}, xmp)
    # A sidecar often repeats the photo's time less exactly.
    return _with(own, lonlat, "" if own.taken.startswith(taken) else taken, caption)


def _with_takeout(own: Metadata, content: bytes) -> Metadata:
    try:
        record = json.loads(content)
        places = [record.get(name) or {} for name in ("geoData", "geoDataExif")]
        pairs = [(float(place.get("longitude", 0)), float(place.get("latitude", 0))) for place in places]
        seconds = int((record.get("photoTakenTime") or {}).get("timestamp", 0))
        taken = _in_local_time(seconds, own.taken) if seconds > 0 else ""
    except (ValueError, TypeError, AttributeError, OverflowError, OSError):
        return own
    # Takeout writes 0, 0 for no location.
    found = (pair for pair in pairs if any(pair) and abs(pair[0]) <= 180 and abs(pair[1]) <= 90)
    return _with(own, next(found, (math.nan, math.nan)), taken, str(record.get("description") or ""))


def _in_local_time(seconds: int, shown: str) -> str:
    """A Unix time, in the zone of the camera's clock if that showed the same moment."""
    moment = datetime.datetime.fromtimestamp(seconds, datetime.UTC)
    with suppress(ValueError):
        ahead = datetime.datetime.fromisoformat(shown[:19]).replace(tzinfo=datetime.UTC) - moment
        if ahead.total_seconds() % 900 == 0 and abs(ahead) <= datetime.timedelta(hours=14):
            moment = moment.astimezone(datetime.timezone(ahead))
    return moment.isoformat()


def _with(own: Metadata, lonlat: tuple[float, float], taken: str, caption: str) -> Metadata:
    if not math.isnan(lonlat[0]):
        own = replace(own, lonlat=lonlat, problem=None if own.readable else own.problem)
    caption = own.caption if caption in own.caption else f"{own.caption} {caption}".strip()
    return replace(own, taken=taken or own.taken, caption=caption)
