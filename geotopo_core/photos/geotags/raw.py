"""Find the EXIF directories in a camera's RAW file. Pillow parses them; the pixels are never decoded."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD

from ..decode import Unreadable, read_photo_head

# Cameras write their tags before the pixels. A file that a program has rewritten is read whole.
_HEAD_BYTES = 1 << 20


def read_raw_tags(path: str | Path) -> tuple[dict[int, Any], dict[int, Any], dict[int, Any]]:
    """Return the directories IFD0, Exif and GPSInfo."""
    for size in _HEAD_BYTES, -1:
        content = read_photo_head(path, size)
        if content[4:12] == b"ftypcrx ":
            # Canon's CR3 holds each directory as a TIFF file in a box of its own.
            main, details, gps = (
                dict(_load_tiff(content.partition(box)[2])) for box in (b"CMT1", b"CMT2", b"CMT4")
            )
        else:
            # Fujifilm's RAF holds a JPEG with the tags. All others are TIFF files.
            exif = _load_tiff(
                content.partition(b"Exif\0\0")[2] if content.startswith(b"FUJIFILM") else content
            )
            main, details, gps = dict(exif), exif_directory(exif, IFD.Exif), exif_directory(exif, IFD.GPSInfo)
        if details:
            break
    if not main:
        raise Unreadable("truncated or damaged")
    return main, details, gps


def exif_directory(exif: Image.Exif, which: IFD) -> dict[int, Any]:
    """Return one of EXIF's subdirectories, or an empty one if it is broken."""
    with suppress(Exception):  # Pillow's parser raises many kinds
        return exif.get_ifd(which)
    return {}


def _load_tiff(content: bytes) -> Image.Exif:
    exif = Image.Exif()
    # Olympus and Panasonic put a number of their own in place of TIFF's 42.
    header = b"II*\0" if content.startswith(b"II") else b"MM\0*"
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        if content[:2] == header[:2]:
            exif.load(header + content[4:])
    return exif
