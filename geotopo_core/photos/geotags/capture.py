"""When a photo was taken, and with which camera."""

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
    """In ISO 8601, with the time zone if it is known; or "". `exif` is the Exif directory."""
    written = [text for name in _XMP_TIMES for text in xmp.get(name, [])]
    for moment, fraction, zone in _EXIF_TIMES[::-1]:
        seconds = "".join(f".{digits}" for digits in re.findall(r"^\d+$", _text(exif.get(fraction))))
        offset = "".join(re.findall(r"^[-+]\d\d:\d\d$", _text(exif.get(zone))))
        written.insert(0, _text(exif.get(moment)) + seconds + offset)
    for match in filter(None, (_MOMENT.fullmatch(text.strip()) for text in written)):
        year, month, day, clock = match.groups("")
        # A clock that was never set starts at midnight on 1 January 1970.
        if month != "00" and (year, month, day) != ("1970", "01", "01"):
            return f"{year}-{month}-{day}" + (f"T{clock}" if clock else "")
    return ""


def camera_name(main: Mapping[int, Any], exif: Mapping[int, Any]) -> str:
    """Its make, model and serial number, as far as the photo tells them."""
    make, model = _text(main.get(Base.Make)), _text(main.get(Base.Model))
    make = "" if make and model.casefold().startswith(make.split()[0].casefold()) else make
    return " ".join(filter(None, (make, model, _text(exif.get(Base.BodySerialNumber)))))


def _text(value: Any) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return text.replace("\0", " ").strip() if isinstance(text, str) else ""
