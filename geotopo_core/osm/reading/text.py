"""XML and JSON, as OpenStreetMap's own server, Overpass, JOSM and osmium write them."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, zip_longest
from math import nan
from typing import IO, Any
from xml.parsers import expat

import numpy as np

from ...progress import Progress
from ...utils.arrays import objects
from .elements import PER_DEGREE, Batch, Bounds, Elements, Kind, Span, Wanted, whole_numbers

_KINDS = {kind.name.lower(): kind for kind in Kind}
_BATCH = 20_000
_CHUNK = 1 << 20
# Ids below those of any editor: for a vertex that is left out, and after it those known only by their place.
_NO_ID = -(1 << 63)
_NOWHERE = (nan, nan)

Fields = Mapping[str, Any]


class NotAnExtract(Exception):
    """The text is of another kind."""


class StoppedEarly(Exception):
    """The server gave up, and said so after what it had found until then."""


@dataclass
class _Rows:
    """`Elements` in the making. An element's members and tags are added after it."""

    heads: list[tuple[int, int, bool, int, int]] = field(default_factory=list)
    degrees: list[tuple[Any, Any]] = field(default_factory=list)
    members: list[int] = field(default_factory=list)
    inner: list[int] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)
    values: list[str] = field(default_factory=list)

    def add(self, number: int, place: tuple[Any, Any], version: int = 0, deleted: bool = False) -> None:
        self.heads.append((number, version, deleted, len(self.members), len(self.keys)))
        self.degrees.append(place)

    def packed(self) -> Elements:
        ids, versions, deleted, first_member, first_tag = np.array(self.heads, np.int64).reshape(-1, 5).T
        inner = np.zeros(len(self.members), bool)
        inner[self.inner] = True
        xy = whole_numbers(np.array(self.degrees, float).reshape(-1, 2))
        member_counts = np.diff(first_member, append=len(self.members)).astype(np.int32)
        tag_counts = np.diff(first_tag, append=len(self.keys)).astype(np.int32)
        members = member_counts, np.array(self.members, np.int64), inner
        tags = tag_counts, np.array(self.keys, np.int16), objects(self.values)
        return Elements(ids, versions.astype(np.int32), deleted > 0, xy, *members, *tags)


class TextFile:
    """Parsing is slow, so it is done once. The batches wait in `spool`, which keeps memory bounded."""

    def __init__(self, keys: Sequence[str], spool: IO[bytes]) -> None:
        self.bounds: Bounds | None = None
        self._keys, self._spool = {key: index for index, key in enumerate(keys)}, spool
        self._batches: list[tuple[Span, int]] = []
        self._rows = [_Rows() for _ in Kind]
        self._open: _Rows | None = None  # where the element that is being read goes
        self._member: int | None = None  # a relation's way, until its own vertices follow

    def scan(self, wanted: Wanted, pick: Callable[[Elements], Elements], progress: Progress) -> list[Batch]:
        picked = []
        for span, start in progress.each([batch for batch in self._batches if wanted.may_be_in(batch[0])]):
            self._spool.seek(start)
            *arrays, values = (np.lib.format.read_array(self._spool) for _ in Elements._fields)
            picked.append((span.kind, pick(Elements._make([*arrays, objects(json.loads(values.item()))]))))
        return picked

    def read_xml(self, stream: IO[bytes], report: Callable[[], object]) -> None:
        parser, said = expat.ParserCreate(), list[str]()

        def root(name: str, _: Fields) -> None:
            if name != "osm":
                raise NotAnExtract("a file of changes" if name == "osmChange" else "")
            parser.StartElementHandler = start

        def start(name: str, fields: Fields) -> None:
            if name == "nd":
                self._vertex(fields.get("ref"), fields)
            elif name == "tag":
                self._tag(fields["k"], fields["v"])
            elif name in _KINDS:
                self._element(_KINDS[name], fields)
            elif name == "member":
                self._relate(fields)
            elif name in ("center", "bounds"):
                self._locate(fields)
            elif name in ("remark", "error"):
                parser.CharacterDataHandler = said.append
            elif name == "action":
                raise NotAnExtract("a file of changes")
            elif "id" in fields:  # Overpass's areas and counts have tags too
                self._open = None

        parser.StartElementHandler = root
        try:
            while chunk := stream.read(_CHUNK):
                report()
                parser.Parse(chunk)
            parser.Parse(b"", True)
        finally:
            _check_remark("".join(said))
        self._flush()

    def read_json(self, stream: IO[bytes], report: Callable[[], object]) -> None:
        counted = count()

        def take(fields: dict[str, Any]) -> Fields | None:
            if "id" not in fields or fields.get("type") not in _KINDS:
                return fields
            if next(counted) % _BATCH == 0:
                report()
            self._element(_KINDS[fields["type"]], fields)
            if place := fields.get("center") or fields.get("bounds"):
                self._locate(place)
            for key, value in (fields.get("tags") or {}).items():
                self._tag(key, "" if value is None else str(value))
            for node, place in zip_longest(fields.get("nodes", ()), fields.get("geometry", ())):
                self._vertex(node, place or {})
            for member in fields.get("members", ()):
                self._relate(member)
                for place in member.get("geometry", ()):
                    self._vertex(None, place or {})
            return None

        document = json.load(stream, object_hook=take)
        if not isinstance(document, dict) or "elements" not in document:
            raise NotAnExtract("GeoJSON" if isinstance(document, dict) and "features" in document else "")
        _check_remark(document.get("remark", ""))
        self._open = None
        if "bounds" in document:
            self._locate(document["bounds"])
        self._flush()

    def _element(self, kind: Kind, fields: Fields) -> None:
        if len(self._rows[kind].heads) >= _BATCH:
            self._flush()
        get = fields.get
        deleted = get("action") == "delete" or get("visible") in ("false", False)
        self._open, self._member = self._rows[kind], None
        self._open.add(int(fields["id"]), (get("lon", nan), get("lat", nan)), int(get("version", 0)), deleted)

    def _tag(self, key: str, value: str) -> None:
        if key in self._keys and self._open:
            self._open.keys.append(self._keys[key])
            self._open.values.append(value)

    def _vertex(self, node: Any, place: Fields) -> None:
        nodes, ways, _ = self._rows
        if self._member is not None:
            ways.add(self._member, _NOWHERE)
            self._member = None
        if "lat" in place:
            lon, lat = float(place["lon"]), float(place["lat"])
            if node is None:
                node = _NO_ID + 1 + (round((lon + 180) * PER_DEGREE) << 31) + round((lat + 90) * PER_DEGREE)
            nodes.add(int(node), (lon, lat))
        ways.members.append(_NO_ID if node is None else int(node))

    def _relate(self, member: Fields) -> None:
        self._member = int(member["ref"]) if member["type"] == "way" else None
        if self._member is not None and self._open:
            if member.get("role") == "inner":
                self._open.inner.append(len(self._open.members))
            self._open.members.append(self._member)

    def _locate(self, place: Fields) -> None:
        """A centre or a box: of the element that is being read, or else of the file."""
        names = ("lon", "lat") * 2 if "lat" in place else ("minlon", "minlat", "maxlon", "maxlat")
        west, south, east, north = (float(place[name]) for name in names)
        if self._open:
            self._open.degrees[-1] = (west + east) / 2, (south + north) / 2
        else:
            # JOSM lists one box for each download.
            had = self.bounds or (west, south, east, north)
            self.bounds = min(west, had[0]), min(south, had[1]), max(east, had[2]), max(north, had[3])

    def _flush(self) -> None:
        for kind, rows in zip(Kind, self._rows, strict=True):
            if rows.heads:
                elements = rows.packed()
                self._batches.append((Span.of((kind, elements)), self._spool.tell()))
                for array in *elements[:-1], np.array(json.dumps(rows.values).encode()):
                    np.lib.format.write_array(self._spool, array)
        self._rows = [_Rows() for _ in Kind]


def _check_remark(remark: str) -> None:
    if re.search("error|timed out|out of memory", remark, re.IGNORECASE):
        raise StoppedEarly(" ".join(remark.split()).rstrip("."))
