"""Turn an OpenStreetMap file of any format into one that pyosmium can read quickly, several times over."""

import bz2
import ctypes
import gzip
import lzma
import os
import re
import sys
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import osmium

from ..progress import Progress
from .exports import Bounds, NotAnExtract, convert_export

_CHUNK_BYTES = 1 << 22
_PLAIN_ROOT = re.compile(rb"<osm\s[^>]*version=.0\.6")
# What Overpass and JOSM add to the XML format. pyosmium refuses or ignores it.
_EXTENSIONS = re.compile(
    rb"<(?:nd [^>]*lat=|(?:node|way|relation) [^>]*(?:action=|>\s*<bounds)"
    rb"|/member|center|remark|error|action)"
)


class Source(NamedTuple):
    """A file that is ready for pyosmium."""

    file: osmium.io.File
    # The box that the file says it covers.
    bounds: Bounds | None
    # An element may come in several versions, so none may be skipped for its tags.
    has_versions: bool = True
    has_locations_on_ways: bool = False
    # It was converted from JSON or extended XML, and a way may have a centre in place of nodes.
    is_export: bool = False


def open_source(path: Path, scratch: Path, progress: Progress) -> Source:
    """Recognise the format by the first bytes, since a download may have any name.

    A PBF file is used as it is. Text is converted once, to a file in the folder `scratch`.
    """
    path = _unpack(path, scratch / "unpacked", progress)
    with path.open("rb") as file:
        start = file.read(2048)
    if not start:
        raise EOFError("it is empty")
    if b"OSMHeader" in start[:20]:
        pbf = osmium_file(path, "pbf")
        with osmium.io.Reader(pbf, osmium.osm.NOTHING) as reader:
            header = reader.header()
        on_ways = any(header.get(f"pbf_optional_feature_{index}") == "LocationsOnWays" for index in range(8))
        return Source(pbf, _bounds(header), header.has_multiple_object_versions, on_ways)
    converted = scratch / "converted.opl"
    first = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if first not in (b"<", b"{"):
        raise NotAnExtract
    if _PLAIN_ROOT.search(start) and not _has_extensions(path, progress):
        return Source(osmium_file(converted, "opl"), _convert_xml(path, converted, progress))
    bounds = convert_export(path, first == b"{", converted, progress)
    return Source(osmium_file(converted, "opl"), bounds, is_export=True)


def osmium_file(path: Path, file_format: str) -> osmium.io.File:
    """Name a file for pyosmium. On Windows it takes only what the system's code page can spell."""
    name: Any = os.fsencode(path.absolute())
    if sys.platform == "win32":
        # The short name of a folder, if it has one, is in plain letters.
        folder = ctypes.create_unicode_buffer(str(path.absolute().parent), 1 << 15)
        ctypes.windll.kernel32.GetShortPathNameW(folder, folder, len(folder))
        name = str(Path(folder.value, path.name)).encode("mbcs")
    return osmium.io.File(name, file_format)


def common_elements() -> osmium.BaseFilter:
    """A filter that passes a small share of the elements, from all over any real file.

    pyosmium holds the interpreter until an element passes, so each is a chance to cancel.
    """
    return osmium.filter.KeyFilter("amenity", "landuse", "barrier", "ref", "wikidata")


def _unpack(path: Path, target: Path, progress: Progress) -> Path:
    """Decompress the file to `target`, or copy it if pyosmium cannot spell its path. Else return `path`."""
    openers: dict[bytes, Callable[[Path], Any]]
    openers = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open, b"PK": _open_largest_member}
    with path.open("rb") as file:
        opener = openers.get(file.read(2))
    with suppress(UnicodeEncodeError):
        if not opener and osmium_file(path, "pbf"):
            return path
    with opener(path) if opener else path.open("rb") as packed, target.open("wb") as unpacked:
        while unpacked.write(packed.read(_CHUNK_BYTES)):
            progress.check()
    return target


def _open_largest_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        return archive.open(max(archive.infolist(), key=lambda member: member.file_size))


def _has_extensions(path: Path, progress: Progress) -> bool:
    with path.open("rb") as file:
        chunk = file.read(_CHUNK_BYTES)
        # JOSM lists a box for each download, and pyosmium gives only the first.
        if chunk.count(b"<bounds") > 1:
            return True
        while not _EXTENSIONS.search(chunk):
            progress.check()
            if not (more := file.read(_CHUNK_BYTES)):
                return False
            chunk = chunk[-1000:] + more
    return True


def _convert_xml(path: Path, target: Path, progress: Progress) -> Bounds | None:
    output = osmium_file(target, "opl,add_metadata=version")
    with osmium.io.Reader(osmium_file(path, "osm")) as reader, osmium.SimpleWriter(output) as writer:
        bounds = _bounds(reader.header())
        for count, _ in enumerate(osmium.OsmFileIterator(reader, writer, common_elements())):
            if count % 100 == 0:
                progress.check()
    return bounds


def _bounds(header: osmium.io.Header) -> Bounds | None:
    box = header.box()
    if not box.valid() or not box.size():
        return None
    return box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat
