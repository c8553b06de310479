"""Read when a photo was taken, and with which camera, from its EXIF and XMP tags."""

import re
from collections.abc import Mapping
from typing import Any

from PIL.ExifTags import Base

# The time of the last edit, which EXIF also has, says nothing about the place.
_EXIF_TIMES = (
    (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
)
_XMP_TIMES = ("exif:datetimeoriginal", "photoshop:datecreated", "xmp:createdate")
_MOMENT = re.compile(r"((?:19|20)\d\d)\D([01]\d)\D([0-3]\d)(?:[ T](\d\d:\d\d.*))?")


def time_taken(exif: Mapping[int, Any], xmp: Mapping[str, list[str]]) -> str:
    """Return the time in ISO 8601, with its zone if that is known, or "". `exif` is the Exif directory."""
    written = [text for name in _XMP_TIMES for text in xmp.get(name, [])]
    for moment, fraction, zone in _EXIF_TIMES[::-1]:
        seconds = "".join(f".{digits}" for digits in re.findall(r"^\d+$", tag_text(exif.get(fraction))))
        offset = "".join(re.findall(r"^[-+]\d\d:\d\d$", tag_text(exif.get(zone))))
        written.insert(0, tag_text(exif.get(moment)) + seconds + offset)
    taken = ""
    for match in filter(None, (_MOMENT.fullmatch(text.strip()) for text in written)):
        year, month, day, clock = match.groups("")
        # A clock that was never set starts at midnight on 1 January 1970.
        if month != "00" and (year, month, day) != ("1970", "01", "01"):
            taken = merge_times(taken, f"{year}-{month}-{day}" + (f"T{clock}" if clock else ""))
    return taken


def merge_times(preferred: str, other: str) -> str:
    """Return `preferred`, unless `other` shows the same clock time more fully: with a zone, or seconds."""
    zoned = [bool(re.search(r"T.*[-+Z]", time)) for time in (preferred, other)]
    clock = re.sub(r"(T[\d:]*).*", r"\1", preferred)
    if other.startswith(clock) and (zoned[1], len(other)) > (zoned[0], len(preferred)):
        return other
    return preferred


def camera_name(main: Mapping[int, Any], exif: Mapping[int, Any]) -> str:
    """Return the make, model and serial number, as far as they are given."""
    make, model = tag_text(main.get(Base.Make)), tag_text(main.get(Base.Model))
    make = "" if make and model.casefold().startswith(make.split()[0].casefold()) else make
    return " ".join(filter(None, (make, model, tag_text(exif.get(Base.BodySerialNumber)))))


def tag_text(value: Any) -> str:
    """Return the text of an ASCII tag, or "" if it holds something else."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return text.replace("\0", " ").strip() if isinstance(text, str) else ""
