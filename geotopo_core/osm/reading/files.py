"""The nodes, ways and relations of a file in any of the formats, or those of one town in it."""

import bz2
import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.parsers.expat import ExpatError

import numpy as np

from ...errors import GeoTopoError
from ...progress import Progress
from .elements import PER_DEGREE, Bounds, Elements, Kind, Source, Wanted, find, owners_of
from .pbf import PbfFile
from .text import NotAnExtract, StoppedEarly, TextFile

# A way or an area that reaches into the extent is found by a node this near to it: about a kilometre.
_MARGIN_DEGREES = 0.01
_SPOOL_IN_MEMORY = 64 << 20
_DAMAGE = (ValueError, LookupError, TypeError, OverflowError, EOFError, ExpatError, OSError)
_BROKEN_ARCHIVE = (zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Content(NamedTuple):
    """Each kind is in the order of its ids. `bounds` is what the file says that it covers."""

    nodes: Elements
    ways: Elements
    relations: Elements
    bounds: Bounds | None


def read_file(path: Path, keys: Sequence[str], extent: Bounds | None, progress: Progress) -> Content:
    """The elements, with those of their tags that have one of `keys`."""
    try:
        with _opened(path, keys, progress) as (source, rest):
            nodes, ways, relations = (
                _around(source, keys, extent, rest) if extent else _everything(source, rest)
            )
            return Content(nodes, ways, relations, source.bounds)
    except NotAnExtract as kind:
        raise GeoTopoError(
            f"'{path}' is {f'{kind}, ' if str(kind) else ''}not an OpenStreetMap extract. "
            "Choose an .osm.pbf or .osm file, or Overpass's raw data as XML or JSON."
        ) from None
    except StoppedEarly as remark:
        raise GeoTopoError(
            f"The OpenStreetMap data is not complete, since the server stopped early: '{remark}'. "
            "Download a smaller area, or try again later."
        ) from None
    except NotImplementedError as form:
        raise GeoTopoError(
            f"Could not read '{path}': {form}. Convert it with: osmium cat {path.name} -o town.osm.pbf"
        ) from None
    except _DAMAGE + _BROKEN_ARCHIVE as error:
        cause = f"an element lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise GeoTopoError(f"Could not read '{path}': {cause}. Check that the file is complete.") from error


@contextmanager
def _opened(path: Path, keys: Sequence[str], progress: Progress) -> Iterator[tuple[Source, Progress]]:
    """The file, known by its first bytes since a download may have any name, and what is left of the bar."""
    with ExitStack() as stack:
        file, size = stack.enter_context(path.open("rb")), path.stat().st_size
        stream = stack.enter_context(_unpacked(file))
        start = stream.read(1024)
        stream.seek(0)
        if not start:
            raise EOFError("it is empty")
        if b"OSMHeader" in start[:20]:
            yield PbfFile(stream, keys, progress), progress
            return
        if start.startswith(b"\xff\xe0\x04o5"):
            raise NotImplementedError("it is in the format o5m")
        text = TextFile(keys, stack.enter_context(tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY)))
        first = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
        if first not in (b"<", b"{"):
            raise NotAnExtract
        (text.read_xml if first == b"<" else text.read_json)(
            stream, lambda: progress(0.9 * file.tell() / size)
        )
        yield text, progress.part(0.9, 1)


def _unpacked(file: IO[bytes]) -> Any:
    def largest_member(file: IO[bytes]) -> IO[bytes]:
        archive = zipfile.ZipFile(file)
        return archive.open(max(archive.infolist(), key=lambda member: member.file_size))

    openers: dict[bytes, Callable[[Any], Any]]
    openers = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open, b"PK": largest_member}
    opener = openers.get(file.read(2))
    file.seek(0)
    return opener(file) if opener else file


def _everything(source: Source, progress: Progress) -> list[Elements]:
    batches = source.scan(Wanted(), lambda elements: elements, progress.part(0, 0.8))
    return [
        Elements.joined([elements for its, elements in batches if its == kind]).current()
        for kind in progress.part(0.8, 1).each(Kind)
    ]


def _around(source: Source, keys: Sequence[str], extent: Bounds, progress: Progress) -> list[Elements]:
    """What has a node near the extent, whole. Only that is ever held, so the file may be of any size."""
    west, south, east, north = widened(extent, _MARGIN_DEGREES)

    def near(elements: Elements) -> np.ndarray:
        x, y = elements.xy.T / PER_DEGREE
        return np.asarray((x >= west) & (x <= east) & (y >= south) & (y <= north))

    def touching(ids: np.ndarray, elements: Elements) -> np.ndarray:
        chosen = near(elements)
        chosen[owners_of(elements.member_counts)[find(ids, elements.members) >= 0]] = True
        return chosen

    def touching_area(relations: Elements) -> np.ndarray:
        """A border or a bus route would bring half of the region with it."""
        telling = np.array([key not in ("name", "type") for key in keys], bool)[relations.keys]
        tags = np.bincount(owners_of(relations.tag_counts), telling, len(relations.ids))
        return np.asarray(touching(way_ids, relations) & (tags > 0))

    def collect(
        wanted: Wanted, choose: Callable[[Elements], np.ndarray], start: float, stop: float
    ) -> Elements:
        batches = source.scan(
            wanted, lambda part: part.take(np.flatnonzero(choose(part))), progress.part(start, stop)
        )
        return Elements.joined([elements for _, elements in batches])

    # By id, so that a later version is seen too, wherever it lies.
    def load(kind: Kind, ids: Sequence[np.ndarray], start: float, stop: float) -> Elements:
        wanted = np.sort(np.concatenate(ids))
        return collect(Wanted(kind, wanted), lambda part: find(wanted, part.ids) >= 0, start, stop).current()

    node_ids = np.sort(collect(Wanted(Kind.NODE), near, 0, 0.4).ids)
    way_ids = np.sort(collect(Wanted(Kind.WAY), partial(touching, node_ids), 0.4, 0.55).ids)
    relation_ids = collect(Wanted(Kind.RELATION), touching_area, 0.55, 0.57).ids
    relations = load(Kind.RELATION, [relation_ids], 0.57, 0.6)
    ways = load(Kind.WAY, [way_ids, relations.members], 0.6, 0.75)
    return [load(Kind.NODE, [node_ids, ways.members], 0.75, 1), ways, relations]


def widened(bounds: Bounds, degrees: float) -> Bounds:
    """A box that is larger on each side by the length of so many degrees of latitude."""
    west, south, east, north = bounds
    across = degrees / max(np.cos(np.radians((south + north) / 2)), 0.1)
    return west - across, south - degrees, east + across, north + degrees
