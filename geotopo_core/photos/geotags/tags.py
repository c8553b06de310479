"""Read a photo's EXIF, IPTC and XMP tags, and decode their texts. The pixels are never decoded."""

import codecs
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree  # nosec B405 (a packet with a document type is passed over)

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import IFD, Base

from ..decode import RAW_SUFFIXES, Unreadable, as_unreadable, exif_of, opened, read_photo

# XMP's properties go by the last part of their namespace's address, which is steadier than its prefix.
_PREFIXES = {"elements/1.1": "dc", "exif/1.0": "exif", "drone-dji/1.0": "dji", "photoshop/1.0": "photoshop"}
_PREFIXES |= {"lightroom/1.0": "lr", "ns/1.0": "digikam", "photo/1.0": "windows", "xap/1.0": "xmp"}
# IPTC's fields by number: our name, and the bytes to which programs cut them, even within a letter.
_IPTC_FIELDS = {
    5: ("iptc:title", 64),
    25: ("iptc:keywords", 64),
    80: ("iptc:author", 32),
    105: ("iptc:headline", 256),
    120: ("iptc:caption", 2000),
}
# Cameras write a RAW file's tags before the pixels. A file that a program has rewritten is read whole.
_HEAD_BYTES = 1 << 20


@dataclass
class Tags:
    """The texts of XMP and IPTC by names such as "dc:title", and EXIF's IFD0, Exif and GPSInfo."""

    named: dict[str, list[str]]
    main: Mapping[int, Any] = field(default_factory=dict)
    details: Mapping[int, Any] = field(default_factory=dict)
    gps: Mapping[int, Any] = field(default_factory=dict)

    def texts(self, tag: str | Base) -> list[str]:
        if isinstance(tag, str):
            return self.named.get(tag, [])
        if (value := self.details.get(tag) or self.main.get(tag)) is None:
            return []
        if tag.name.startswith("XP") and isinstance(value, bytes | tuple):
            return [bytes(byte & 255 for byte in value).decode("utf-16-le", "ignore").partition("\0")[0]]
        return [_comment(value) if tag == Base.UserComment else decoded(value)]

    def text(self, tag: str | Base) -> str:
        return next(iter(self.texts(tag)), "").strip()


@contextmanager
def open_tags(path: str | Path) -> Iterator[Tags]:
    """Yield the tags inside a photo file. Any error in the block becomes `Unreadable`.

    Pillow parses a tag when it is asked for, and a TIFF file must still be open then.
    """
    if str(path).lower().endswith(RAW_SUFFIXES):
        with as_unreadable():
            main, details, gps = _raw_directories(path)
            yield Tags(parse_xmp(main.get(Base.XMLPacket, "")), main, details, gps)
        return
    with opened(path) as image:
        exif, packet = exif_of(image), image.info.get("xmp") or image.info.get("XML:com.adobe.xmp") or ""
        details, gps = _subdirectory(exif, IFD.Exif), _subdirectory(exif, IFD.GPSInfo)
        yield Tags(parse_xmp(packet) | _iptc(image), exif, details, gps)


def parse_xmp(packet: str | bytes) -> dict[str, list[str]]:
    """Return the texts of the photo's properties, whether they are attributes, elements or lists."""
    text = (packet if isinstance(packet, str) else bytes(packet).decode(errors="replace")).replace("\0", "")
    found: dict[str, list[str]] = {}
    # A document type could define entities that expand without end.
    if "<!DOCTYPE" in text:
        return found
    with suppress(ElementTree.ParseError):
        root = ElementTree.fromstring(text[text.find("<") : text.rfind(">") + 1])  # nosec B314 (as above)
        # Deeper descriptions are those of faces, or of other documents that went into this one.
        for description in (*root.iterfind("{*}Description"), *root.iterfind("{*}RDF/{*}Description")):
            found |= {_prefixed_name(name): [value] for name, value in description.items()}
            for child in description:
                found[_prefixed_name(child.tag)] = list(filter(str.strip, child.itertext())) or [""]
    return found


def _prefixed_name(tag: str) -> str:
    namespace, _, name = tag.lower().rpartition("}")
    return f"{_PREFIXES.get('/'.join(namespace.rstrip('/').split('/')[-2:]))}:{name}"


def _iptc(image: Image.Image) -> dict[str, list[str]]:
    found = {}
    with suppress(Exception):
        for (record, key), entry in (IptcImagePlugin.getiptcinfo(image) or {}).items():  # type: ignore[arg-type]
            if record == 2 and key in _IPTC_FIELDS:
                name, limit = _IPTC_FIELDS[key]
                texts = filter(None, entry if isinstance(entry, list) else [entry])
                found[name] = [decoded(text, is_cut=len(text) == limit) for text in texts]
    return found


def _raw_directories(path: str | Path) -> list[Mapping[int, Any]]:
    """Return a RAW file's EXIF directories: IFD0, Exif and GPSInfo."""
    for size in _HEAD_BYTES, -1:
        content = read_photo(path, size, allow_raw=True)
        if content[4:12] == b"ftypcrx ":
            # Canon's CR3 holds each directory as a TIFF file in a box of its own.
            main, details, gps = (_tiff(content.partition(box)[2]) for box in (b"CMT1", b"CMT2", b"CMT4"))
        else:
            # Fujifilm's RAF holds a JPEG with the tags. All others are TIFF files.
            main = _tiff(content.partition(b"Exif\0\0")[2] if content.startswith(b"FUJIFILM") else content)
            details, gps = _subdirectory(main, IFD.Exif), _subdirectory(main, IFD.GPSInfo)
        if details:
            break
    if not main:
        raise Unreadable("truncated or damaged")
    return [main, details, gps]


def _subdirectory(exif: Image.Exif, which: IFD) -> Any:
    """Return one of EXIF's subdirectories, or an empty one if it is broken."""
    with suppress(Exception):  # Pillow's parser raises many kinds
        return exif.get_ifd(which)
    return {}


def _tiff(content: bytes) -> Image.Exif:
    exif = Image.Exif()
    # Olympus and Panasonic put a number of their own in place of TIFF's 42.
    header = b"II*\0" if content.startswith(b"II") else b"MM\0*"
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        if content[:2] == header[:2]:
            exif.load(header + content[4:])
    return exif


def _comment(value: Any) -> str:
    """Decode EXIF's UserComment, whose first eight bytes name its encoding."""
    encoding, body = (value[:8], value[8:]) if isinstance(value, bytes) else (b"", b"")
    if encoding == b"UNICODE\0":
        is_big = body.startswith(codecs.BOM_UTF16_BE) or body[::2].count(0) > body[1::2].count(0)
        return body.decode("utf-16-be" if is_big else "utf-16-le", "ignore").strip("\ufeff\0 ")
    return decoded(body) if encoding.startswith(b"ASCII\0") else ""


def decoded(value: Any, is_cut: bool = False) -> str:
    """Decode by the Metadata Working Group's rule for EXIF and IPTC: UTF-8 if valid, else Windows-1252."""
    # Pillow has read EXIF's bytes as Latin-1.
    raw = value.encode("latin-1", "replace") if isinstance(value, str) else value
    raw = raw.partition(b"\0")[0] if isinstance(raw, bytes) else b""
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(raw, final=not is_cut).strip()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "ignore").strip()
