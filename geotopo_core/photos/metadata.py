"""What a photo says about itself in EXIF, IPTC and XMP: where it was taken, by whom, and of what."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from .decode import Unreadable, exif_of, opened

NO_LOCATION = "no location"

_DUBLIN_CORE, _XMP_EXIF = "{http://purl.org/dc/elements/1.1/}", "{http://ns.adobe.com/exif/1.0/}"
_IPTC_TITLE, _IPTC_KEYWORDS, _IPTC_AUTHOR, _IPTC_CAPTION = (2, 5), (2, 25), (2, 80), (2, 120)
# What cameras write where a caption belongs.
_CAMERA_CAPTION = re.compile(
    r".*digital (still )?camera.*|sony dsc|samsung( csc)?|default|dcim[\\/].*|(dsc|img|pict)\w?_?\d+(\.\w+)?",
    re.I,
)


@dataclass(frozen=True)
class Metadata:
    """`problem` says why the file cannot be read or has no location."""

    lonlat: tuple[float, float] = (math.nan, math.nan)
    keywords: tuple[str, ...] = ()
    caption: str = ""
    author: str = ""
    problem: str | None = None
    readable: bool = True


def read_metadata(path: str | Path) -> Metadata:
    try:
        with opened(path) as image:
            exif, iptc, xmp = exif_of(image), _iptc(image), _xmp(image)
            lonlat, problem = _location(_gps(exif), xmp)

            def texts(xmp_names: list[str], iptc_keys: list[tuple[int, int]], tags: list[Base]) -> list[str]:
                found = [text for name in xmp_names for text in xmp.get(_DUBLIN_CORE + name, [])]
                for key in iptc_keys:
                    entry = iptc.get(key) or []
                    found += map(_decoded, entry if isinstance(entry, list) else [entry])
                return _distinct(found + [_exif_text(exif, tag) for tag in tags])

            lists = texts(["subject"], [_IPTC_KEYWORDS], [Base.XPKeywords])
            captions = texts(
                ["title", "description"],
                [_IPTC_TITLE, _IPTC_CAPTION],
                [Base.ImageDescription, Base.XPTitle, Base.XPComment],
            )
            authors = texts(["creator"], [_IPTC_AUTHOR], [Base.Artist, Base.XPAuthor])
    except Unreadable as reason:
        return Metadata(problem=str(reason), readable=False)
    keywords = _distinct(word for words in lists for word in words.split(";"))
    caption = " ".join(text for text in captions if not _CAMERA_CAPTION.fullmatch(text))
    return Metadata(lonlat, tuple(keywords), caption, next(iter(authors), ""), problem)


def _location(gps: dict[int, Any], xmp: dict[str, list[str]]) -> tuple[tuple[float, float], str | None]:
    problem = NO_LOCATION
    from_exif = [
        (gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
        (gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
    ]
    # XMP writes 48,53.3N.
    written = [xmp.get(_XMP_EXIF + name, [""])[0].strip() for name in ("GPSLongitude", "GPSLatitude")]
    for east, north in (from_exif, [(text[:-1].split(","), text[-1:]) for text in written]):
        lon, lat = _degrees(east[0]), _degrees(north[0])
        # A receiver without a fix writes zeros.
        if math.isnan(lon + lat) or lon == lat == 0:
            continue
        hemispheres = _decoded(east[1])[:1].upper(), _decoded(north[1])[:1].upper()
        if hemispheres[0] not in ("E", "W") or hemispheres[1] not in ("N", "S"):
            problem = f"{NO_LOCATION}: its GPS tags name no hemisphere"
        elif lon > 180 or lat > 90:
            problem = f"{NO_LOCATION}: its GPS tags are off the globe"
        else:
            return (-lon if hemispheres[0] == "W" else lon, -lat if hemispheres[1] == "S" else lat), None
    return (math.nan, math.nan), problem


def _degrees(parts: Any) -> float:
    """Degrees, minutes and seconds as one number. Minutes or seconds of 0/0 count as 0."""
    try:
        degrees, *rest = map(_size, parts if isinstance(parts, tuple | list) else [parts])
    except (TypeError, ValueError):
        return math.nan
    return degrees + sum(part / size for part, size in zip(rest, (60, 3600), strict=False) if part > 0)


def _size(number: Any) -> float:
    # Pillow before 12.3 divides by the zero.
    return abs(float(number)) if getattr(number, "denominator", 1) else math.nan


def _gps(exif: Image.Exif) -> dict[int, Any]:
    with suppress(Exception):  # broken tags do not make a picture unreadable
        return exif.get_ifd(IFD.GPSInfo)
    return {}


def _iptc(image: Image.Image) -> dict[tuple[int, int], Any]:
    with suppress(Exception):
        return IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    return {}


def _xmp(image: Image.Image) -> dict[str, list[str]]:
    """The texts of every property, be it an attribute, an element or a list."""
    packet = image.info.get("xmp") or image.info.get("XML:com.adobe.xmp")
    found: dict[str, list[str]] = {}
    # A document type could define entities that expand without end.
    if not packet or "<!DOCTYPE" in (text := _decoded(packet)):
        return found
    with suppress(ElementTree.ParseError):
        for description in ElementTree.fromstring(text).iterfind(".//{*}Description"):
            found |= {name: [value] for name, value in description.items()}
            found |= {child.tag: list(filter(str.strip, child.itertext())) or [""] for child in description}
    return found


def _exif_text(exif: Image.Exif, tag: Base) -> str:
    value = exif.get(tag)
    if tag.name.startswith("XP") and isinstance(value, bytes):
        return value.decode("utf-16-le", "replace").strip("\0")
    # Pillow reads as Latin-1 what cameras and editors write as UTF-8.
    return _decoded(value.encode("latin-1", "replace") if isinstance(value, str) else value)


def _decoded(value: Any) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return text.replace("\0", " ").strip() if isinstance(text, str) else ""


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))
