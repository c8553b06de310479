"""Turn an OpenStreetMap file of any format into one that pyosmium can read quickly, several times over.

Text becomes OPL, pyosmium's format of one element a line. pyosmium converts plain XML itself. What it cannot
read is converted here: Overpass's JSON, its XML with `out geom` or `out center`, and JOSM's unsaved edits.
"""

import ctypes
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree  # nosec B405 (expat limits entities, and fetches nothing)

import osmium

from ..errors import GeoTopoError
from ..io.addresses import FILE_ERRORS, decompressed
from ..progress import Progress

# West, south, east and north, in degrees.
Bounds = tuple[float, float, float, float]
# An element as Overpass writes it in JSON.
Element = dict[str, Any]

_CHUNK_BYTES = 1 << 22
_PLAIN_ROOT = re.compile(rb"<osm\s[^>]*version=.0\.6")
# What Overpass and JOSM add to the XML format. pyosmium refuses or ignores it.
_EXTENSIONS = re.compile(
    rb"<(?:nd [^>]*lat=|(?:node|way|relation) [^>]*(?:action=|>\s*<bounds)"
    rb"|/member|center|remark|error|action)"
)
# The tag that carries "longitude latitude" of a way or relation that has no outline.
CENTRE_KEY = "geotopo:centre"
# The id of a vertex that has neither id nor location. It and those below it are beyond any editor's.
_NO_NODE = -(10**15)
# What damaged text raises, then pyosmium.
_DAMAGE = (*FILE_ERRORS, ValueError, LookupError, TypeError, SyntaxError, RuntimeError, OverflowError)
# How pyosmium refuses what PBF allows: blocks of a program's own type, other compression, other features.
_UNSUPPORTED = re.compile("expected type|not supported|not implemented|unknown compression")
_UNSUPPORTED_CURE = "It uses a rare part of the PBF format, which pyosmium cannot read. Export it as XML."


class Source(NamedTuple):
    """A file that is ready for pyosmium."""

    file: osmium.io.File
    # A folder for temporary files.
    scratch: Path
    # The box that the file says it covers.
    bounds: Bounds | None
    # An element may come in several versions, so none may be skipped for its tags.
    has_versions: bool = True
    has_locations_on_ways: bool = False
    # It was converted from JSON or extended XML, and a way may have a centre in place of nodes.
    is_export: bool = False


class _NotAnExtract(Exception):
    """The file is of another kind. The argument names that kind, if it is known."""


@contextmanager
def open_source(path: Path, progress: Progress) -> Iterator[Source]:
    """Yield the file, converted if need be. Damage that the block meets is reported with the file's name."""
    try:
        with tempfile.TemporaryDirectory(prefix="geotopo-", ignore_cleanup_errors=True) as scratch:
            yield _prepare(_unpack(path, Path(scratch, "unpacked"), progress), Path(scratch), progress)
    except _NotAnExtract as kind:
        raise GeoTopoError(
            f"'{path}' is {f'{kind}, ' if str(kind) else ''}not an OpenStreetMap extract. "
            "Choose an .osm.pbf or .osm file, or Overpass's raw data as XML or JSON."
        ) from None
    except _DAMAGE as error:
        cause = f"an element lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        cure = _UNSUPPORTED_CURE if _UNSUPPORTED.search(cause) else "Check that the file is complete."
        raise GeoTopoError(f"Could not read '{path}': {cause}. {cure}") from error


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
    with path.open("rb") as file:
        content = decompressed(file)
        with suppress(UnicodeEncodeError):
            if content is file and osmium_file(path, "pbf"):
                return path
        with target.open("wb") as unpacked:
            while unpacked.write(content.read(_CHUNK_BYTES)):
                progress.check()
    return target


def _prepare(path: Path, scratch: Path, progress: Progress) -> Source:
    """Recognise the format by the first bytes, since a download may have any name."""
    with path.open("rb") as file:
        start = file.read(2048)
    if not start:
        raise EOFError("it is empty")
    if b"OSMHeader" in start[:20]:
        pbf = osmium_file(path, "pbf")
        with osmium.io.Reader(pbf, osmium.osm.NOTHING) as reader:
            header = reader.header()
        on_ways = any(header.get(f"pbf_optional_feature_{index}") == "LocationsOnWays" for index in range(8))
        return Source(pbf, scratch, _header_bounds(header), header.has_multiple_object_versions, on_ways)
    converted = scratch / "converted.opl"
    first = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if first not in (b"<", b"{"):
        raise _NotAnExtract
    if _PLAIN_ROOT.search(start) and not _has_extensions(path, progress):
        return Source(osmium_file(converted, "opl"), scratch, _convert_xml(path, converted, progress))
    bounds = _convert_export(
        _json_elements(path) if first == b"{" else _xml_elements(path), converted, progress
    )
    return Source(osmium_file(converted, "opl"), scratch, bounds, is_export=True)


def _header_bounds(header: osmium.io.Header) -> Bounds | None:
    box = header.box()
    if not box.valid() or not box.size():
        return None
    return box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat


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
        bounds = _header_bounds(reader.header())
        for count, _ in enumerate(osmium.OsmFileIterator(reader, writer, common_elements())):
            if count % 100 == 0:
                progress.check()
    return bounds


def _convert_export(elements: Iterator[Element], target: Path, progress: Progress) -> Bounds | None:
    """Write the elements to `target`, and return the box that their file says it covers."""
    boxes, vertex_ids = [], dict[tuple[Any, Any], int]()
    with target.open("w", encoding="utf-8", newline="\n") as output:
        for count, element in enumerate(elements):
            if count % 1000 == 0:
                progress.check()
            if element["type"] in ("node", "way", "relation"):
                output.writelines(_opl_lines(element, vertex_ids))
            elif element["type"] == "bounds":
                boxes.append(_box(element))
            elif re.search("error|timed out|out of memory", element.get("text") or "", re.IGNORECASE):
                remark = " ".join(element["text"].split()).rstrip(".")
                raise GeoTopoError(
                    f"The OpenStreetMap data is not complete, since the server stopped early: '{remark}'. "
                    "Download a smaller area, or try again later."
                )
    if not boxes:
        return None
    west, south, east, north = zip(*boxes, strict=True)
    return min(west), min(south), max(east), max(north)


def _json_elements(path: Path) -> Iterator[Element]:
    document = json.loads(path.read_bytes())
    if "elements" not in document:
        raise _NotAnExtract("GeoJSON" if "features" in document else "")
    yield {"type": "remark", "text": document.get("remark")}
    if "bounds" in document:
        yield {"type": "bounds", **document["bounds"]}
    yield from document["elements"]


def _xml_elements(path: Path) -> Iterator[Element]:
    with path.open("rb") as file:
        events = ElementTree.iterparse(file, ("start", "end"))  # nosec B314: expat limits entities
        (_, root), depth = next(events), 0
        if root.tag != "osm":
            raise _NotAnExtract("a file of changes" if root.tag == "osmChange" else "")
        for event, xml in events:
            depth += 1 if event == "start" else -1
            if xml.tag == "action":
                raise _NotAnExtract("a file of changes")
            if depth == 0:
                yield _as_element(xml) | {"type": xml.tag, "text": xml.text if xml.tag != "note" else ""}
                root.clear()


def _as_element(xml: ElementTree.Element) -> Element:
    vertices = [vertex.attrib for vertex in xml.findall("nd")]
    return {
        **xml.attrib,
        **{child.tag: child.attrib for child in xml if child.tag in ("center", "bounds")},
        "tags": {tag.attrib["k"]: tag.attrib["v"] for tag in xml.findall("tag")},
        "nodes": [vertex.get("ref") for vertex in vertices],
        "geometry": vertices,
        "members": [_as_element(member) for member in xml.findall("member")],
    }


def _opl_lines(element: Element, vertex_ids: dict[tuple[Any, Any], int]) -> Iterator[str]:
    """Yield the element's line, and one for each node or way that is given only as geometry within it."""
    tags = dict(element.get("tags") or {})
    if place := element.get("center") or element.get("bounds"):
        west, south, east, north = _box(place)
        tags[CENTRE_KEY] = f"{(west + east) / 2} {(south + north) / 2}"
    is_deleted = element.get("action") == "delete" or element.get("visible") in ("false", False)
    pairs = ",".join(f"{_escape(key)}={_escape(value)}" for key, value in tags.items() if value is not None)
    head = f"{int(element['id'])} v{int(element.get('version', 0))} d{'D' if is_deleted else 'V'} T{pairs}"
    if element["type"] == "node":
        yield f"n{head} {_location(element)}\n"
    elif element["type"] == "way":
        nodes = []
        for node, place in zip_longest(element.get("nodes", ()), element.get("geometry", ())):
            if place and "lat" in place:
                lonlat = place["lon"], place["lat"]
                node = node or vertex_ids.setdefault(lonlat, _NO_NODE - 1 - len(vertex_ids))
                yield f"n{int(node)} {_location(place)}\n"
            nodes.append(f"n{int(node or _NO_NODE)}")
        yield f"w{head} N{','.join(nodes)}\n"
    else:
        ways = [member for member in element.get("members", ()) if member["type"] == "way"]
        for way in ways:
            if way.get("geometry"):
                yield from _opl_lines(way | {"id": way["ref"]}, vertex_ids)
        members = (f"w{int(way['ref'])}@{_escape(way.get('role', ''))}" for way in ways)
        yield f"r{head} M{','.join(members)}\n"


def _location(place: Element) -> str:
    return f"x{float(place['lon']):.7f} y{float(place['lat']):.7f}" if "lat" in place else "x y"


def _box(place: Element) -> Bounds:
    """Return the box of a `bounds` or a `center`."""
    names = ("lon", "lat") * 2 if "lat" in place else ("minlon", "minlat", "maxlon", "maxlat")
    west, south, east, north = (float(place[name]) for name in names)
    return west, south, east, north


def _escape(text: object) -> str:
    return re.sub(r"[^\w:]", lambda match: f"%{ord(match[0]):x}%", str(text))
