"""Convert what pyosmium cannot read to its text format, OPL.

That is Overpass's JSON, Overpass's XML with `out geom` or `out center`, and XML with JOSM's unsaved edits.
"""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree  # nosec B405 (expat limits entities, and fetches nothing)

from ..errors import GeoTopoError
from ..progress import Progress

# West, south, east and north, in degrees.
Bounds = tuple[float, float, float, float]
# An element as Overpass writes it in JSON.
Element = dict[str, Any]

# The tag that carries "longitude latitude" of a way or relation that has no outline.
CENTRE_KEY = "geotopo:centre"
# The id of a vertex that has neither id nor location. It and those below it are beyond any editor's.
_NO_NODE = -(10**15)


class NotAnExtract(Exception):
    """The file is of another kind. The argument names that kind, if it is known."""


def convert_export(path: Path, is_json: bool, target: Path, progress: Progress) -> Bounds | None:
    """Write the file's elements to `target`, and return the box that it says it covers."""
    boxes, vertex_ids = [], dict[tuple[Any, Any], int]()
    with target.open("w", encoding="utf-8", newline="\n") as output:
        for count, element in enumerate(_json_elements(path) if is_json else _xml_elements(path)):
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
        raise NotAnExtract("GeoJSON" if "features" in document else "")
    yield {"type": "remark", "text": document.get("remark")}
    if "bounds" in document:
        yield {"type": "bounds", **document["bounds"]}
    yield from document["elements"]


def _xml_elements(path: Path) -> Iterator[Element]:
    with path.open("rb") as file:
        events = ElementTree.iterparse(file, ("start", "end"))  # nosec B314: expat limits entities
        (_, root), depth = next(events), 0
        if root.tag != "osm":
            raise NotAnExtract("a file of changes" if root.tag == "osmChange" else "")
        for event, xml in events:
            depth += 1 if event == "start" else -1
            if xml.tag == "action":
                raise NotAnExtract("a file of changes")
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
