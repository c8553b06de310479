"""Interpret a photo's tags: its location, time, camera, author, keywords and caption."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

from PIL.ExifTags import GPS, Base

from .tags import Tags, decoded

LonLat = tuple[float, float]

NO_LOCATION = "no location"
NO_POSITION = (math.nan, math.nan)
# An exported guess has this as its GPSProcessingMethod, followed by its latitude and longitude.
GUESS_MARK = "GeoTopo guess of "

# Positions within so many degrees, about 2 m, are the same but for rounding.
_SAME_POSITION_DEG = 2e-5
_XMP_POSITIONS = (
    ("exif:gpslongitude", "exif:gpslatitude"),
    ("dji:gpslongitude", "dji:gpslatitude"),
    ("dji:gpslongtitude", "dji:gpslatitude"),  # as older drones spell it
)
# The time of the last edit, which EXIF also has, says nothing about the place.
_EXIF_TIMES = (
    (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
)
_XMP_TIMES = ("exif:datetimeoriginal", "photoshop:datecreated", "xmp:createdate")
_MOMENT = re.compile(r"((?:19|20)\d\d)\D([01]\d)\D([0-3]\d)(?:[ T](\d\d:\d\d.*))?")
# Hierarchical keywords, with the separator of their levels.
_XMP_KEYWORD_PATHS = {"lr:hierarchicalsubject": "|", "digikam:tagslist": "/", "windows:lastkeywordxmp": "/"}
# An IPTC keyword of more bytes may have been cut.
_LONG_KEYWORD_BYTES = 60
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
    """What the tags of a photo, or of its sidecar, hold.

    `positions` has the most trusted first, and `guesses` are those that GeoTopo once exported as guesses.
    `taken` is in ISO 8601. `unreadable` and `unlocated` say why the file cannot be read, or has no position.
    """

    positions: tuple[LonLat, ...] = ()
    guesses: tuple[LonLat, ...] = ()
    taken: str = ""
    captions: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    author: str = ""
    camera: str = ""
    unreadable: str = ""
    unlocated: str = NO_LOCATION

    @classmethod
    def of(cls, tags: Tags) -> "Metadata":
        positions, unlocated = _read_position(tags)
        captions = [
            *_best_copy(tags, "dc:title", "iptc:title", Base.XPTitle),
            *_best_copy(tags, "photoshop:headline", "iptc:headline"),
            *_best_copy(tags, "dc:description", "iptc:caption", Base.ImageDescription, Base.XPSubject),
            *_best_copy(tags, Base.XPComment),
            *filterfalse(_SETTINGS.search, _best_copy(tags, "exif:usercomment", Base.UserComment)),
        ]
        authors = _best_copy(tags, "dc:creator", "iptc:author", Base.Artist, Base.XPAuthor)
        return cls(
            positions=positions,
            guesses=_marked_guesses(tags),
            taken=_time_taken(tags),
            captions=tuple(_distinct(captions)),
            keywords=_keywords(tags),
            author=next(iter(authors), ""),
            camera=_camera_name(tags),
            unlocated=unlocated,
        )

    @property
    def lonlat(self) -> LonLat:
        """The most trusted position that is not an exported guess, or NaN."""
        for position in self.positions:
            if all(math.dist(position, guess) > _SAME_POSITION_DEG for guess in self.guesses):
                return position
        return NO_POSITION

    @property
    def caption(self) -> str:
        return " ".join(self.captions)

    def problem(self, is_placed: bool) -> str:
        """Return why the photo cannot be read or located, or ""."""
        return self.unreadable or ("" if is_placed else self.unlocated)

    def overruled_by(self, edit: "Metadata") -> "Metadata":
        """Return a copy with a sidecar's position, time and author, and its caption and keywords added."""
        added = tuple(text for text in edit.captions if text not in self.caption)
        return replace(
            self,
            positions=edit.positions + self.positions,
            guesses=edit.guesses + self.guesses,
            taken=_merge_times(edit.taken, self.taken),
            captions=self.captions + added,
            keywords=tuple(dict.fromkeys(self.keywords + edit.keywords)),
            author=edit.author or self.author,
        )


def typed_texts(texts: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct texts, without those that cameras and programs write by themselves."""
    return tuple(filterfalse(_STOCK_TEXT.fullmatch, _distinct(texts)))


def _best_copy(tags: Tags, *copies: str | Base) -> tuple[str, ...]:
    """Return the texts of the first tag that a person has filled.

    Programs copy a text into all three standards. XMP's is uncut and in Unicode, so it is named first.
    """
    for tag in copies:
        if typed := typed_texts(tags.texts(tag)):
            return typed
    return ()


def _keywords(tags: Tags) -> tuple[str, ...]:
    """Merge the keywords of the three standards, without IPTC's cut copies of long ones."""
    whole, from_iptc = [*tags.texts("dc:subject")], tags.texts("iptc:keywords")
    whole += [path.split(mark)[-1] for name, mark in _XMP_KEYWORD_PATHS.items() for path in tags.texts(name)]
    long = [word for word in from_iptc if len(word.encode()) > _LONG_KEYWORD_BYTES]
    cut = {word for word in long if any(other.startswith(word) for other in whole)}
    whole += [word for word in from_iptc if word not in cut]
    entries = _distinct([*whole, tags.text(Base.XPKeywords)])
    # Some programs put the whole list into one entry.
    marks = "[;,]" if len(entries) == 1 else ";"
    return tuple(_distinct(word for entry in entries for word in re.split(marks, entry)))


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))


def _camera_name(tags: Tags) -> str:
    """Return the make, model and serial number, as far as they are given."""
    make, model, serial = map(tags.text, (Base.Make, Base.Model, Base.BodySerialNumber))
    make = "" if make and model.casefold().startswith(make.split()[0].casefold()) else make
    return " ".join(filter(None, (make, model, serial)))


def _time_taken(tags: Tags) -> str:
    """Return the time in ISO 8601, with its zone if that is known, or ""."""
    written = []
    for moment, fraction, zone in (map(tags.text, parts) for parts in _EXIF_TIMES):
        seconds = f".{fraction}" if fraction.isdecimal() else ""
        written.append(moment + seconds + (zone if re.fullmatch(r"[-+]\d\d:\d\d", zone) else ""))
    taken = ""
    for match in filter(None, map(_MOMENT.fullmatch, [*written, *map(tags.text, _XMP_TIMES)])):
        year, month, day, clock = match.groups("")
        # A clock that was never set starts at midnight on 1 January 1970.
        if month != "00" and (year, month, day) != ("1970", "01", "01"):
            taken = _merge_times(taken, f"{year}-{month}-{day}" + (f"T{clock}" if clock else ""))
    return taken


def _merge_times(preferred: str, other: str) -> str:
    """Return `preferred`, unless `other` shows the same clock time more fully: with a zone, or seconds."""
    zoned = [bool(re.search(r"T.*[-+Z]", time)) for time in (preferred, other)]
    clock = re.sub(r"(T[\d:]*).*", r"\1", preferred)
    if other.startswith(clock) and (zoned[1], len(other)) > (zoned[0], len(preferred)):
        return other
    return preferred


def _marked_guesses(tags: Tags) -> tuple[LonLat, ...]:
    """Return the position that the tags mark as a guess. The mark outlives a move in another program."""
    # In EXIF, the text may follow the name of its encoding and some zeros.
    from_exif = tags.gps.get(GPS.GPSProcessingMethod, "")
    methods = f"{from_exif!r} {tags.text('exif:gpsprocessingmethod')}"
    if mark := re.search(rf"{GUESS_MARK}([\d,.]+[NS]) ([\d,.]+[EW])", methods):
        return _read_position(Tags({"exif:gpslatitude": [mark[1]], "exif:gpslongitude": [mark[2]]}))[0]
    return ()


def _read_position(tags: Tags) -> tuple[tuple[LonLat, ...], str]:
    """Return the first valid position in EXIF or else in XMP, if any, and the reason to give for none."""
    problem = NO_LOCATION
    from_exif: list[tuple[Any, str]] = [
        (tags.gps.get(GPS.GPSLongitude), decoded(tags.gps.get(GPS.GPSLongitudeRef))),
        (tags.gps.get(GPS.GPSLatitude), decoded(tags.gps.get(GPS.GPSLatitudeRef))),
    ]
    from_xmp = ([_xmp_angle(tags, x, "E"), _xmp_angle(tags, y, "N")] for x, y in _XMP_POSITIONS)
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
            return ((-abs(lon) if is_west else lon, -abs(lat) if is_south else lat),), NO_LOCATION
    return (), problem


def _xmp_angle(tags: Tags, name: str, positive: str) -> tuple[list[str], str]:
    """Return the parts and the hemisphere. The standard form is 48,53.3N; drones write a signed number."""
    text = tags.text(name)
    if text[-1:].isalpha():
        return text[:-1].split(","), text[-1]
    return text.split(","), tags.named.get(f"{name}ref", [positive])[0]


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
