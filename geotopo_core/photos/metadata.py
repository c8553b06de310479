"""Read a photo's location, time, camera, author, keywords and caption from its EXIF, IPTC and XMP tags."""

import codecs
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import IFD, Base

from .decode import RAW_SUFFIXES, Unreadable, exif_of, opened
from .geotags.capture import camera_name, time_taken
from .geotags.position import NO_LOCATION, NO_POSITION, LonLat, marked_guess, read_position
from .geotags.raw import exif_directory, read_raw_tags
from .geotags.xmp import Xmp, parse_xmp

# Positions within so many degrees, about 2 m, are the same but for rounding.
_SAME_POSITION_DEG = 2e-5
# Hierarchical keywords, with the separator of their levels.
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
_STOCK_TEXT = re.compile(
    r"""\W*|.*digital\ ?(still\ )?camera.*|sony\ dsc|samsung(\ csc|\ camera\ pictures)?|<.*>|dcim[\\/].*
    |(_?dsc|img|pict|imag|pxl|dji|gopr)\w?[_\d]+(\.\w+)?|p\d{7}|exif_jpeg_\w+|my\ beautiful\ picture
    |default|unknown|untitled|picasa|screenshot|user\ comments?
    |cof|dav|mde|nor|oznor\w*|ptr|r?hdr(pl)?|sdr|smart
    |(created|processed)\ with\ .*|lead\ technologies.*|maker:.*""",
    re.IGNORECASE | re.VERBOSE,
)
# Phones keep their settings in the comment: "filter: 0; sceneMode: 8", "oplus_32", "JKJK'\x0e".
_SETTINGS = re.compile(r"[:=]\s*-?\d|[{\x00-\x08\x0e-\x1f]|^\S*[\d_]\S*$")


@dataclass(frozen=True)
class Metadata:
    """What a photo's tags hold.

    `problem` says why the file cannot be read or has no location. `taken` is in ISO 8601. `guesses` are the
    positions that GeoTopo once exported for it as guesses.
    """

    lonlat: LonLat = NO_POSITION
    keywords: tuple[str, ...] = ()
    caption: str = ""
    author: str = ""
    problem: str | None = None
    readable: bool = True
    taken: str = ""
    camera: str = ""
    guesses: tuple[LonLat, ...] = ()

    def with_position(self, lonlat: LonLat, guess: LonLat = NO_POSITION) -> "Metadata":
        """Return a copy with the position `lonlat`, unless that is missing or only an exported guess."""
        guesses = self.guesses if math.isnan(guess[0]) else (*self.guesses, guess)
        for position in lonlat, self.lonlat:
            is_guess = any(math.dist(position, each) <= _SAME_POSITION_DEG for each in guesses)
            if not (math.isnan(position[0]) or is_guess):
                problem = None if self.readable else self.problem
                return replace(self, lonlat=position, guesses=guesses, problem=problem)
        return replace(self, lonlat=NO_POSITION, guesses=guesses, problem=self.problem or NO_LOCATION)


def read_metadata(path: str | Path) -> Metadata:
    """Read the tags inside a photo file. An unreadable file gives its reason as `problem`."""
    try:
        if str(path).lower().endswith(RAW_SUFFIXES):
            main, details, gps = read_raw_tags(path)
            return _interpret_tags(main, details, gps, {}, parse_xmp(main.get(Base.XMLPacket, "")))
        with opened(path) as image:
            exif = exif_of(image)
            details, gps = exif_directory(exif, IFD.Exif), exif_directory(exif, IFD.GPSInfo)
            xmp = parse_xmp(image.info.get("xmp") or image.info.get("XML:com.adobe.xmp") or "")
            return _interpret_tags(exif, details, gps, _iptc(image), xmp)
    except Unreadable as reason:
        return Metadata(problem=str(reason), readable=False)


def _interpret_tags(
    main: Mapping[int, Any],
    details: Mapping[int, Any],
    gps: Mapping[int, Any],
    iptc: dict[int, list[str]],
    xmp: Xmp,
) -> Metadata:
    """`main`, `details` and `gps` are EXIF's directories IFD0, Exif and GPSInfo."""

    def best_copy(xmp_name: str, iptc_key: int, *exif_tags: Base) -> list[str]:
        # Programs copy a text into all three standards. XMP's is uncut and in Unicode, so it comes first.
        from_exif = ([_exif_text(main, tag)] for tag in exif_tags)
        copies = [xmp.get(xmp_name, []), iptc.get(iptc_key, []), *from_exif]
        typed = ([text for text in _distinct(copy) if not _STOCK_TEXT.fullmatch(text)] for copy in copies)
        return next(filter(None, typed), [])

    captions = [
        *best_copy("dc:title", _IPTC_TITLE, Base.XPTitle),
        *best_copy("photoshop:headline", _IPTC_HEADLINE),
        *best_copy("dc:description", _IPTC_CAPTION, Base.ImageDescription, Base.XPSubject),
        *best_copy("exif:usercomment", 0, Base.XPComment),
        _comment(details.get(Base.UserComment)),
    ]
    authors = best_copy("dc:creator", _IPTC_AUTHOR, Base.Artist, Base.XPAuthor)
    lonlat, problem = read_position(gps, xmp)
    return Metadata(
        keywords=keywords_in(xmp, iptc.get(_IPTC_KEYWORDS, []), _exif_text(main, Base.XPKeywords)),
        caption=" ".join(_distinct(captions)),
        author=next(iter(authors), ""),
        problem=problem,
        taken=time_taken(details, xmp),
        camera=camera_name(main, details),
    ).with_position(lonlat, marked_guess(gps, xmp))


def keywords_in(xmp: Xmp, from_iptc: list[str], from_windows: str) -> tuple[str, ...]:
    """Merge the keywords of the three standards, without IPTC's cut copies of long ones."""
    whole = [*xmp.get("dc:subject", [])]
    whole += [path.split(mark)[-1] for name, mark in _XMP_KEYWORD_PATHS.items() for path in xmp.get(name, [])]
    long = [word for word in from_iptc if len(word.encode()) > _IPTC_LIMITS[_IPTC_KEYWORDS] - 4]
    cut = {word for word in long if any(other.startswith(word) for other in whole)}
    entries = _distinct([*whole, *(word for word in from_iptc if word not in cut), from_windows])
    # Some programs put the whole list into one entry.
    marks = "[;,]" if len(entries) == 1 else ";"
    return tuple(_distinct(word for entry in entries for word in re.split(marks, entry)))


def _iptc(image: Image.Image) -> dict[int, list[str]]:
    found = {}
    with suppress(Exception):
        for (record, key), entry in (IptcImagePlugin.getiptcinfo(image) or {}).items():  # type: ignore[arg-type]
            if record == 2 and key in _IPTC_LIMITS:
                texts = filter(None, entry if isinstance(entry, list) else [entry])
                found[key] = [_decoded(text, is_cut=len(text) == _IPTC_LIMITS[key]) for text in texts]
    return found


def _exif_text(exif: Mapping[int, Any], tag: Base) -> str:
    value = exif.get(tag)
    if tag.name.startswith("XP") and isinstance(value, bytes | tuple):
        return bytes(byte & 255 for byte in value).decode("utf-16-le", "ignore").partition("\0")[0]
    return _decoded(value)


def _comment(value: Any) -> str:
    """Decode EXIF's UserComment, whose first eight bytes name its encoding. Camera settings are dropped."""
    if isinstance(value, bytes) and value.startswith(b"UNICODE\0"):
        body = value[8:]
        is_big = body.startswith(codecs.BOM_UTF16_BE) or body[::2].count(0) > body[1::2].count(0)
        text = body.decode("utf-16-be" if is_big else "utf-16-le", "ignore").strip("\ufeff\0 ")
    else:
        text = _decoded(value[8:]) if isinstance(value, bytes) and value.startswith(b"ASCII\0") else ""
    return "" if _SETTINGS.search(text) or _STOCK_TEXT.fullmatch(text) else text


def _decoded(value: Any, is_cut: bool = False) -> str:
    """Decode by the Metadata Working Group's rule for EXIF and IPTC: UTF-8 if valid, else Windows-1252."""
    # Pillow has read EXIF's bytes as Latin-1.
    raw = value.encode("latin-1", "replace") if isinstance(value, str) else value
    raw = raw.partition(b"\0")[0] if isinstance(raw, bytes) else b""
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(raw, final=not is_cut).strip()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "ignore").strip()


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))
