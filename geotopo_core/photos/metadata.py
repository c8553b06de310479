"""What a photo says about itself in EXIF, IPTC and XMP: where it was taken, by whom, and of what."""

import codecs
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree  # nosec B405 (a packet with a document type is passed over)

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from .decode import Unreadable, exif_of, opened
from .geotags.capture import camera_name, time_taken

NO_LOCATION = "no location"

# XMP's properties go by the last part of their namespace's address, which is steadier than its prefix.
_PREFIXES = {"elements/1.1": "dc", "exif/1.0": "exif", "drone-dji/1.0": "dji", "photoshop/1.0": "photoshop"}
_PREFIXES |= {"lightroom/1.0": "lr", "ns/1.0": "digikam", "photo/1.0": "windows", "xap/1.0": "xmp"}
_XMP_POSITIONS = (
    ("exif:gpslongitude", "exif:gpslatitude"),
    ("dji:gpslongitude", "dji:gpslatitude"),
    ("dji:gpslongtitude", "dji:gpslatitude"),  # as older drones spell it
)
_XMP_KEYWORD_PATHS = {"lr:hierarchicalsubject": "|", "digikam:tagslist": "/", "windows:lastkeywordxmp": "/"}
_IPTC_TITLE, _IPTC_KEYWORDS, _IPTC_AUTHOR, _IPTC_HEADLINE, _IPTC_CAPTION = 5, 25, 80, 105, 120
# Programs cut IPTC's texts to these many bytes, even within a letter.
_IPTC_LIMITS = {
    _IPTC_TITLE: 64,
    _IPTC_KEYWORDS: 64,
    _IPTC_AUTHOR: 32,
    _IPTC_HEADLINE: 256,
    _IPTC_CAPTION: 2000,
}
# What cameras and programs write where a caption or an author belongs.
_NOBODYS_WORDS = re.compile(
    r"""\W*|.*digital\ ?(still\ )?camera.*|sony\ dsc|samsung(\ csc|\ camera\ pictures)?|<.*>|dcim[\\/].*
    |(_?dsc|img|pict|imag|pxl|dji|gopr)\w?[_\d]+(\.\w+)?|p\d{7}|exif_jpeg_\w+|my\ beautiful\ picture
    |default|unknown|untitled|picasa|screenshot|user\ comments?
    |cof|dav|mde|nor|oznor\w*|ptr|r?hdr(pl)?|sdr|smart
    |(created|processed)\ with\ .*|lead\ technologies.*|maker:.*""",
    re.IGNORECASE | re.VERBOSE,
)
# Phones keep their settings in the comment: "filter: 0; sceneMode: 8", "oplus_32", "JKJK'\x0e".
_SETTINGS = re.compile(r"[:=]\s*-?\d|[{\x00-\x08\x0e-\x1f]|^\S*[\d_]\S*$")

Xmp = dict[str, list[str]]


@dataclass(frozen=True)
class Metadata:
    """`problem` says why the file cannot be read or has no location."""

    lonlat: tuple[float, float] = (math.nan, math.nan)
    keywords: tuple[str, ...] = ()
    caption: str = ""
    author: str = ""
    problem: str | None = None
    readable: bool = True
    taken: str = ""
    camera: str = ""


def read_metadata(path: str | Path) -> Metadata:
    """Programs copy a text into all three standards. XMP's is whole and in Unicode, so it comes first."""
    try:
        with opened(path) as image:
            exif, iptc, xmp = exif_of(image), _iptc(image), _xmp(image)
            lonlat, problem = location_in(_directory(exif, IFD.GPSInfo), xmp)
            details = _directory(exif, IFD.Exif)
            comment = _comment(details.get(Base.UserComment))
            taken = time_taken(details, xmp)
            camera = camera_name(exif, details)

            def first(name: str, key: int, *tags: Base) -> list[str]:
                copies = [xmp.get(name, []), iptc.get(key, []), *([_exif_text(exif, tag)] for tag in tags)]
                said = (
                    [text for text in _distinct(copy) if not _NOBODYS_WORDS.fullmatch(text)]
                    for copy in copies
                )
                return next(filter(None, said), [])

            captions = [
                *first("dc:title", _IPTC_TITLE, Base.XPTitle),
                *first("photoshop:headline", _IPTC_HEADLINE),
                *first("dc:description", _IPTC_CAPTION, Base.ImageDescription, Base.XPSubject),
                *first("exif:usercomment", 0, Base.XPComment),
                comment,
            ]
            authors = first("dc:creator", _IPTC_AUTHOR, Base.Artist, Base.XPAuthor)
            keywords = keywords_in(xmp, iptc.get(_IPTC_KEYWORDS, []), _exif_text(exif, Base.XPKeywords))
    except Unreadable as reason:
        return Metadata(problem=str(reason), readable=False)
    return Metadata(
        lonlat, keywords, " ".join(_distinct(captions)), next(iter(authors), ""), problem, True, taken, camera
    )


def keywords_in(xmp: Xmp, from_iptc: list[str], from_windows: str) -> tuple[str, ...]:
    whole = [*xmp.get("dc:subject", [])]
    whole += [path.split(mark)[-1] for name, mark in _XMP_KEYWORD_PATHS.items() for path in xmp.get(name, [])]
    long = [word for word in from_iptc if len(word.encode()) > _IPTC_LIMITS[_IPTC_KEYWORDS] - 4]
    cut = {word for word in long if any(other.startswith(word) for other in whole)}
    entries = _distinct([*whole, *(word for word in from_iptc if word not in cut), from_windows])
    # Some programs put the whole list into one entry.
    marks = "[;,]" if len(entries) == 1 else ";"
    return tuple(_distinct(word for entry in entries for word in re.split(marks, entry)))


def location_in(gps: dict[int, Any], xmp: Xmp) -> tuple[tuple[float, float], str | None]:
    problem = NO_LOCATION
    from_exif: list[tuple[Any, str]] = [
        (gps.get(GPS.GPSLongitude), _decoded(gps.get(GPS.GPSLongitudeRef))),
        (gps.get(GPS.GPSLatitude), _decoded(gps.get(GPS.GPSLatitudeRef))),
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
    return (math.nan, math.nan), problem


def _xmp_angle(xmp: Xmp, name: str, positive: str) -> tuple[list[str], str]:
    """The standard is 48,53.3N. Drones and scripts write a number with a sign, or the letter apart."""
    text = xmp.get(name, [""])[0].strip()
    if text[-1:].isalpha():
        return text[:-1].split(","), text[-1]
    return text.split(","), xmp.get(f"{name}ref", [positive])[0]


def _degrees(parts: Any) -> float:
    """Degrees, minutes and seconds as one number. Minutes or seconds of 0/0 count as 0."""
    try:
        degrees, *rest = numbers = list(map(_number, parts if isinstance(parts, tuple | list) else [parts]))
    except (TypeError, ValueError):
        return math.nan
    size = abs(degrees) + sum(
        abs(part) / per for part, per in zip(rest, (60, 3600), strict=False) if part == part
    )
    return -size if any(number < 0 for number in numbers) else size


def _number(number: Any) -> float:
    # Pillow before 12.3 divides by the zero.
    return float(number) if getattr(number, "denominator", 1) else math.nan


def _directory(exif: Image.Exif, which: IFD) -> dict[int, Any]:
    with suppress(Exception):  # broken tags do not make a picture unreadable
        return exif.get_ifd(which)
    return {}


def _iptc(image: Image.Image) -> dict[int, list[str]]:
    found = {}
    with suppress(Exception):
        for (record, key), entry in (IptcImagePlugin.getiptcinfo(image) or {}).items():  # type: ignore[arg-type]
            if record == 2 and key in _IPTC_LIMITS:
                texts = filter(None, entry if isinstance(entry, list) else [entry])
                found[key] = [_decoded(text, is_cut=len(text) == _IPTC_LIMITS[key]) for text in texts]
    return found


def _xmp(image: Image.Image) -> Xmp:
    return parse_xmp(image.info.get("xmp") or image.info.get("XML:com.adobe.xmp") or "")


def parse_xmp(packet: str | bytes) -> Xmp:
    """The texts of the photo's own properties, be they attributes, elements or lists."""
    text = (packet if isinstance(packet, str) else bytes(packet).decode(errors="replace")).replace("\0", "")
    found: Xmp = {}
    # A document type could define entities that expand without end.
    if "<!DOCTYPE" in text:
        return found
    with suppress(ElementTree.ParseError):
        root = ElementTree.fromstring(text[text.find("<") : text.rfind(">") + 1])  # nosec B314 (as above)
        # Deeper descriptions are those of faces, or of other documents that went into this one.
        for description in (*root.iterfind("{*}Description"), *root.iterfind("{*}RDF/{*}Description")):
            found |= {_short(name): [value] for name, value in description.items()}
            found |= {
                _short(each.tag): list(filter(str.strip, each.itertext())) or [""] for each in description
            }
    return found


def _short(tag: str) -> str:
    namespace, _, name = tag.lower().rpartition("}")
    return f"{_PREFIXES.get('/'.join(namespace.rstrip('/').split('/')[-2:]))}:{name}"


def _exif_text(exif: Image.Exif, tag: Base) -> str:
    value = exif.get(tag)
    if tag.name.startswith("XP") and isinstance(value, bytes | tuple):
        return bytes(byte & 255 for byte in value).decode("utf-16-le", "ignore").partition("\0")[0]
    return _decoded(value)


def _comment(value: Any) -> str:
    """EXIF's comment begins with eight bytes that name its encoding."""
    if isinstance(value, bytes) and value.startswith(b"UNICODE\0"):
        body = value[8:]
        is_big = body.startswith(codecs.BOM_UTF16_BE) or body[::2].count(0) > body[1::2].count(0)
        text = body.decode("utf-16-be" if is_big else "utf-16-le", "ignore").strip("\ufeff\0 ")
    else:
        text = _decoded(value[8:]) if isinstance(value, bytes) and value.startswith(b"ASCII\0") else ""
    return "" if _SETTINGS.search(text) or _NOBODYS_WORDS.fullmatch(text) else text


def _decoded(value: Any, is_cut: bool = False) -> str:
    """By the Metadata Working Group's rule for EXIF and IPTC: UTF-8 if it is valid, else Windows' Latin."""
    # Pillow has read EXIF's bytes as Latin-1.
    raw = value.encode("latin-1", "replace") if isinstance(value, str) else value
    raw = raw.partition(b"\0")[0] if isinstance(raw, bytes) else b""
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(raw, final=not is_cut).strip()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "ignore").strip()


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))
