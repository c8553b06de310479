"""Read a photo's position from its GPS tags in EXIF or XMP, and recognise GeoTopo's own guesses."""

import math
import re
from collections.abc import Mapping
from typing import Any

from PIL.ExifTags import GPS

from .capture import tag_text
from .xmp import Xmp

LonLat = tuple[float, float]

NO_LOCATION = "no location"
NO_POSITION = (math.nan, math.nan)
# An exported guess has this as its GPSProcessingMethod, followed by its latitude and longitude.
GUESS_MARK = "GeoTopo guess of "

_XMP_POSITIONS = (
    ("exif:gpslongitude", "exif:gpslatitude"),
    ("dji:gpslongitude", "dji:gpslatitude"),
    ("dji:gpslongtitude", "dji:gpslatitude"),  # as older drones spell it
)


def marked_guess(gps: Mapping[int, Any], xmp: Xmp) -> LonLat:
    """Return the position that the tags mark as a guess. The mark outlives a move in another program."""
    methods = " ".join([tag_text(gps.get(GPS.GPSProcessingMethod)), *xmp.get("exif:gpsprocessingmethod", [])])
    if mark := re.search(rf"{GUESS_MARK}(\S+) (\S+)", methods):
        return read_position({}, {"exif:gpslatitude": [mark[1]], "exif:gpslongitude": [mark[2]]})[0]
    return NO_POSITION


def read_position(gps: Mapping[int, Any], xmp: Xmp) -> tuple[LonLat, str | None]:
    """Return longitude and latitude from EXIF's `gps` directory or else from XMP, or the reason for none."""
    problem = NO_LOCATION
    from_exif: list[tuple[Any, str]] = [
        (gps.get(GPS.GPSLongitude), tag_text(gps.get(GPS.GPSLongitudeRef))),
        (gps.get(GPS.GPSLatitude), tag_text(gps.get(GPS.GPSLatitudeRef))),
    ]
    from_xmp = ([_xmp_angle(xmp, x, "E"), _xmp_angle(xmp, y, "N")] for x, y in _XMP_POSITIONS)
    for (east, east_mark), (north, north_mark) in [from_exif, *from_xmp]:
        lon, lat = _degrees(east), _degrees(north)
        # A receiver without a fix writes zeros.
        if math.isnan(lon + lat) or lon == lat == 0:
            continue
        is_west, is_south = lon < 0 or east_mark[:1].upper() == "W", lat < 0 or north_mark[:1].upper() == "S"
        if not ((is_west or east_mark[:1].upper() == "E") and (is_south or north_mark[:1].upper() == "N")):
            problem = f"{NO_LOCATION}: its GPS tags name no hemisphere"
        elif abs(lon) > 180 or abs(lat) > 90:
            problem = f"{NO_LOCATION}: its GPS tags are off the globe"
        else:
            return (-abs(lon) if is_west else lon, -abs(lat) if is_south else lat), None
    return NO_POSITION, problem


def _xmp_angle(xmp: Xmp, name: str, positive: str) -> tuple[list[str], str]:
    """Return the parts and the hemisphere. The standard form is 48,53.3N; drones write a signed number."""
    text = xmp.get(name, [""])[0].strip()
    if text[-1:].isalpha():
        return text[:-1].split(","), text[-1]
    return text.split(","), xmp.get(f"{name}ref", [positive])[0]


def _degrees(parts: Any) -> float:
    """Convert degrees, minutes and seconds to degrees. Minutes or seconds of 0/0 count as 0."""
    try:
        degrees, *rest = numbers = list(map(_number, parts if isinstance(parts, tuple | list) else [parts]))
    except (TypeError, ValueError):
        return math.nan
    fractions = (abs(part) / per for part, per in zip(rest, (60, 3600), strict=False) if not math.isnan(part))
    size = abs(degrees) + sum(fractions)
    return -size if any(number < 0 for number in numbers) else size


def _number(number: Any) -> float:
    # Pillow before 12.3 divides by the zero.
    return float(number) if getattr(number, "denominator", 1) else math.nan
