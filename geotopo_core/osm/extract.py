"""The elements of an OpenStreetMap file as one table, which gives their tags, points and lines."""

import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from ..errors import GeoTopoError
from ..geodesy.ground import WGS84
from ..io.layer import Layer, no_shapes
from ..progress import Progress
from ..utils.arrays import count_up, objects
from .elements import NO_COORDINATE, UNITS_PER_DEGREE, ElementReader, coordinates_of, find, members_of, widen
from .exports import CENTRE_KEY, Bounds, NotAnExtract
from .formats import open_source

NODE, WAY, RELATION = range(3)
_VERTICES_AT_ONCE = 500_000
# About 100 m, so that there is room for water beside the outermost shore.
_BOX_MARGIN_DEG = 0.001
# What damaged text raises, then pyosmium, then damaged archives.
_DAMAGE = (ValueError, LookupError, TypeError, SyntaxError, EOFError, OSError, RuntimeError, OverflowError)
_BROKEN_ARCHIVE = (zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# How pyosmium refuses what PBF allows: blocks of a program's own type, other compression, other features.
_UNSUPPORTED = re.compile("expected type|not supported|not implemented|unknown compression")
_UNSUPPORTED_CURE = "It uses a rare part of the PBF format, which pyosmium cannot read. Export it as XML."


class Extract:
    """A table whose rows are the tagged nodes, then the ways, then the relations. `kinds` says which.

    Elements that have none of `keys` may be left out. Tags are kept if they have one of `keys` or
    `other_keys`. `extent` is the part that the user wants, and `bounds` what the file says it covers.
    """

    def __init__(
        self,
        path: Path,
        keys: Sequence[str],
        other_keys: Sequence[str],
        extent: Bounds | None,
        progress: Progress,
    ) -> None:
        self.path, self.extent = path, extent
        all_nodes, ways, relations, self.bounds = _read_tables(path, keys, extent, progress)
        tables = [all_nodes.filter(all_nodes["tags"].is_valid()), ways, relations]
        self.kinds = np.repeat([NODE, WAY, RELATION], list(map(len, tables)))
        self._ids = np.concatenate([table["id"].to_numpy() for table in tables])
        self._node_xy = coordinates_of(tables[NODE])
        tags = pa.chunked_array([chunk for table in tables for chunk in table["tags"].chunks], pa.string())
        progress.check()
        self._tags, self._values = _index_tags(tags, [*keys, *other_keys, "name", "type", "area", CENTRE_KEY])
        progress.check()

        self._node_ids, node_counts = members_of(ways)
        way_ids, way_counts = members_of(relations)
        self._counts = np.concatenate([np.zeros(len(tables[NODE]), np.int32), node_counts, way_counts])
        # Where each way's nodes start among `_vertices`, and each relation's ways among `_member_rows`.
        self._starts = np.cumsum(self._counts) - self._counts - (self.kinds == RELATION) * len(self._node_ids)
        # A node that the file lacks is found at -1, the added row.
        xy = np.vstack([coordinates_of(all_nodes), np.full(2, NO_COORDINATE, "i4")])
        ids = all_nodes["id"].to_numpy()
        self._vertices = np.empty((len(self._node_ids), 2), np.int32)
        for block in progress.paused().slices(len(self._node_ids), _VERTICES_AT_ONCE):
            self._vertices[block] = xy.take(find(ids, self._node_ids[block]), axis=0)
        found = find(ways["id"].to_numpy(), way_ids)
        self._member_rows = np.where(found < 0, -1, found + len(tables[NODE]))
        self._is_inner = pc.list_flatten(relations["inner"]).to_numpy()

    @cached_property
    def clip_boxes(self) -> list[Bounds]:
        """The boxes to which the file may have been clipped, the likeliest first."""
        if self.bounds:
            return [self.bounds]
        # Most tools keep ways whole, so that they stick out. Venues do not.
        venues = self.rows_with("amenity", "shop")
        spans = map(_bounding_box, [self._vertices, self._node_xy[venues[self.kinds[venues] == NODE]]])
        return [box for box in (self.extent, *spans) if box]

    def rows_with(self, *keys: str) -> np.ndarray:
        """Return the rows that have any of the keys."""
        chosen = np.zeros(len(self.kinds), bool)
        for key in keys:
            chosen[self._tags[key][0]] = True
        return np.flatnonzero(chosen)

    def tag(self, rows: np.ndarray, key: str, missing: str | None = "") -> np.ndarray:
        """Return each row's value of the key."""
        positions, codes = self._find_tag(rows, key)
        column = np.full(len(rows), missing, object)
        column[positions] = self._values[codes]
        return column

    def map_tags(
        self, rows: np.ndarray, function: Callable[..., Any], *keys: str, dtype: Any = object
    ) -> np.ndarray:
        """Apply `function` to each row's values of the keys ("" for none), once per distinct combination."""
        groups, n_groups = np.zeros(len(rows), np.int64), 1
        for key in keys:
            positions, codes = self._find_tag(rows, key)
            pairs, pair_of = np.unique(groups[positions] * len(self._values) + codes, return_inverse=True)
            groups[positions] = n_groups + pair_of
            n_groups += len(pairs)
        examples = np.full(n_groups, -1)
        examples[groups] = rows
        used = examples >= 0
        results = list(map(function, *(self.tag(examples[used], key) for key in keys)))
        return objects(results).astype(dtype)[np.cumsum(used)[groups] - 1]

    def osm_ids(self, rows: np.ndarray) -> np.ndarray:
        """Return ids such as "way/42"."""
        prefixes = pa.array(["node/", "way/", "relation/"]).take(self.kinds[rows])
        joined = pc.binary_join_element_wise(prefixes, pa.array(self._ids[rows]).cast(pa.string()), "")
        return np.asarray(joined.to_numpy(zero_copy_only=False, writable=True))

    def points(self, rows: np.ndarray) -> np.ndarray:
        """Return the nodes, and the centres that Overpass may give in place of outlines, or else None."""
        xy, is_node = np.full((len(rows), 2), np.nan), self.kinds[rows] == NODE
        xy[is_node] = self._node_xy[rows[is_node]] / UNITS_PER_DEGREE
        centred, codes = self._find_tag(rows, CENTRE_KEY)
        xy[centred] = np.array([text.split() for text in self._values[codes]], float).reshape(-1, 2)
        return np.where((np.abs(xy) <= [180, 90]).all(axis=1), shapely.points(xy), np.array(None))

    def vertices(self, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the ways' integer coordinates, NO_COORDINATE if missing, and each one's place in `ways`."""
        at, way = self._member_positions(ways)
        return self._vertices.take(at, axis=0), way

    def lines(self, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a line for each run of nodes that the file has, and the position of its way in `ways`."""
        xy, way = self.vertices(ways)
        known = xy[:, 0] != NO_COORDINATE
        has_next = np.zeros(len(xy), bool)
        has_next[:-1] = known[:-1] & known[1:] & (way[:-1] == way[1:])
        has_previous = np.roll(has_next, 1)
        starts, kept = has_next & ~has_previous, has_next | has_previous
        if not kept.any():
            return np.empty(0, object), np.empty(0, int)
        lines = shapely.linestrings(xy[kept] / UNITS_PER_DEGREE, indices=np.cumsum(starts)[kept] - 1)
        return lines, way[starts]

    def has_members(self, rows: np.ndarray) -> np.ndarray:
        """Tell whether the file lists the nodes of a way, or the ways of a relation."""
        return np.asarray(self._counts[rows] > 0)

    def is_complete(self, ways: np.ndarray) -> np.ndarray:
        """Tell whether the file has every node of each way. Row -1 is a way that it lacks altogether."""
        complete = (ways >= 0) & self.has_members(ways)
        xy, way = self.vertices(ways[complete])
        complete[np.flatnonzero(complete)[way[xy[:, 0] == NO_COORDINATE]]] = False
        return complete

    def is_closed(self, ways: np.ndarray) -> np.ndarray:
        """Tell whether each way is a ring."""
        starts, counts = self._starts[ways], self._counts[ways]
        closed = counts >= 4
        closed[closed] = self._node_ids[starts[closed]] == self._node_ids[(starts + counts - 1)[closed]]
        return closed

    def members(self, relations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each member way's row (-1 if absent), whether it is a hole, and its place in `relations`."""
        at, owners = self._member_positions(relations)
        return self._member_rows[at], self._is_inner[at], owners

    def layer(
        self, name: str, dimension: int, rows: np.ndarray, shapes: np.ndarray, columns: dict[str, np.ndarray]
    ) -> Layer:
        """Make a layer of the rows that have a shape in the extent. `dimension` types an empty one."""
        kept = ~shapely.is_missing(shapes)
        if self.extent:
            box = shapely.box(*self.extent)
            shapely.prepare(box)
            kept &= shapely.intersects(box, shapes)
        rows, columns = rows[kept], {field: values[kept] for field, values in columns.items()}
        columns = {"name": self.tag(rows, "name", None), **columns, "osm_id": self.osm_ids(rows)}
        geometry = shapes[kept] if kept.any() else no_shapes(dimension)
        return Layer(name, geometry, WGS84, columns, self.path)

    def _member_positions(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where the rows' members are stored, and each one's position in `rows`."""
        owners, within = count_up(self._counts[rows])
        return self._starts[rows][owners] + within, owners

    def _find_tag(self, rows: np.ndarray, key: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions in `rows` that have the key, and their indices into `_values`."""
        tagged, codes = self._tags[key]
        found = find(tagged, rows)
        return np.flatnonzero(found >= 0), codes[found[found >= 0]]


def _read_tables(
    path: Path, keys: Sequence[str], extent: Bounds | None, progress: Progress
) -> tuple[pa.Table, pa.Table, pa.Table, Bounds | None]:
    try:
        with tempfile.TemporaryDirectory(prefix="geotopo-", ignore_cleanup_errors=True) as scratch:
            source = open_source(path, Path(scratch), progress.paused())
            reader = ElementReader(source, Path(scratch))
            if extent and not source.is_export:
                return *reader.read_around(extent, keys, progress), source.bounds
            return *reader.read_all(keys, progress), source.bounds
    except NotAnExtract as kind:
        raise GeoTopoError(
            f"'{path}' is {f'{kind}, ' if str(kind) else ''}not an OpenStreetMap extract. "
            "Choose an .osm.pbf or .osm file, or Overpass's raw data as XML or JSON."
        ) from None
    except _DAMAGE + _BROKEN_ARCHIVE as error:
        cause = f"an element lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        cure = _UNSUPPORTED_CURE if _UNSUPPORTED.search(cause) else "Check that the file is complete."
        raise GeoTopoError(f"Could not read '{path}': {cause}. {cure}") from error


def _index_tags(
    tags: pa.ChunkedArray, keys: Sequence[str]
) -> tuple[dict[str, tuple[np.ndarray, np.ndarray]], np.ndarray]:
    """Parse OPL's "key=value,key=value". Return each key's rows and value indices, and the values."""
    lists = pc.split_pattern(tags, ",")
    pairs = pc.list_flatten(lists)
    is_wanted = pc.match_substring_regex(pairs, f"^({'|'.join(keys)})=")
    rows = pc.list_parent_indices(lists).filter(is_wanted).to_numpy()
    encoded = pairs.filter(is_wanted).combine_chunks().dictionary_encode()
    codes, distinct = encoded.indices.to_numpy(), [pair.split("=") for pair in encoded.dictionary.to_pylist()]
    key_numbers = {key: number for number, key in enumerate(keys)}
    key_of = np.array([key_numbers[key] for key, _ in distinct], np.int16)[codes]
    index = {key: (rows[at], codes[at]) for key, number in key_numbers.items() for at in [key_of == number]}
    return index, objects([_unescape(value) if "%" in value else value for _, value in distinct])


def _unescape(text: str) -> str:
    return re.sub("%([0-9a-f]+)%", lambda match: chr(int(match[1], 16)), text)


def _bounding_box(xy: np.ndarray) -> Bounds | None:
    x, y = (values[values != NO_COORDINATE] for values in xy.T)
    if not len(x):
        return None
    west, south, east, north = np.array([x.min(), y.min(), x.max(), y.max()]) / UNITS_PER_DEGREE
    return widen((west, south, east, north), _BOX_MARGIN_DEG)
