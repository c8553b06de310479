"""The elements of an OpenStreetMap file as one table, which gives their tags, points and lines."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from ..geodesy.ground import WGS84
from ..io.layer import Layer, no_shapes
from ..progress import Progress
from ..utils.arrays import count_up, objects
from .elements import coordinates_of, find, members_of, read_all, read_around, widen
from .formats import CENTRE_KEY, Bounds, open_source

NODE, WAY, RELATION = range(3)
_VERTICES_AT_ONCE = 500_000
# About 100 m, so that there is room for water beside the outermost shore.
_BOX_MARGIN_DEG = 0.001


class Extract:
    """A table whose rows are the tagged nodes, then the ways, then the relations. `kinds` says which.

    Elements that have none of `keys` may be left out. `extent` is the part that the user wants, and `bounds`
    what the file says it covers. These masks have a value for each row:

    - `has_members`: the file lists the nodes of the way, or the ways of the relation;
    - `is_complete`: the file has every node of the way;
    - `is_area`: it is a closed way or a multipolygon, complete or not.
    """

    def __init__(self, path: Path, keys: Sequence[str], extent: Bounds | None, progress: Progress) -> None:
        with open_source(path, progress.paused()) as source:
            if extent and not source.is_export:
                all_nodes, ways, relations = read_around(source, extent, keys, progress)
            else:
                all_nodes, ways, relations = read_all(source, keys, progress)
        self.path, self.extent, self.bounds = path, extent, source.bounds
        tables = [all_nodes.filter(all_nodes["tags"].is_valid()), ways, relations]
        self.kinds = np.repeat([NODE, WAY, RELATION], list(map(len, tables)))
        self._ids = np.concatenate([table["id"].to_numpy() for table in tables])
        self._node_xy = coordinates_of(tables[NODE])

        node_ids, node_counts = members_of(ways)
        way_ids, way_counts = members_of(relations)
        self._counts = np.concatenate([np.zeros(len(tables[NODE]), np.int32), node_counts, way_counts])
        ends = np.cumsum(self._counts)
        # Where each way's nodes start among `_vertices`, and each relation's ways among `_member_rows`.
        self._starts = ends - self._counts - (self.kinds == RELATION) * len(node_ids)
        self._vertices = _locate(node_ids, all_nodes, progress.paused())
        found = find(ways["id"].to_numpy(), way_ids)
        self._member_rows = np.where(found < 0, -1, found + len(tables[NODE]))
        self._is_inner = pc.list_flatten(relations["inner"]).to_numpy()
        del all_nodes  # by far the largest table
        self._tags = _Tags(pa.concat_tables(table.select(["tags"]) for table in tables)["tags"])
        progress.check()

        self.has_members = self._counts > 0
        self.is_complete = self.has_members.copy()
        missing = np.flatnonzero(np.isnan(self._vertices[:, 0]))
        self.is_complete[np.searchsorted(ends, missing, "right")] = False
        self.is_area = np.zeros(len(self.kinds), bool)
        rows = np.flatnonzero((self.kinds == WAY) & (self._counts >= 4))
        is_closed = node_ids[self._starts[rows]] == node_ids[ends[rows] - 1]
        self.is_area[rows] = is_closed & (self.tag(rows, "area") != "no")
        rows = np.flatnonzero(self.kinds == RELATION)
        self.is_area[rows] = np.isin(self.tag(rows, "type"), ["multipolygon", "boundary"])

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
            chosen[self._tags[key].rows] = True
        return np.flatnonzero(chosen)

    def tag(self, rows: np.ndarray, key: str, missing: str | None = "") -> np.ndarray:
        """Return each row's value of the key."""
        positions, codes = self._tags[key].find(rows)
        column = np.full(len(rows), missing, object)
        column[positions] = self._tags[key].values[codes]
        return column

    def map_tags(
        self, rows: np.ndarray, function: Callable[..., Any], *keys: str, dtype: Any = object
    ) -> np.ndarray:
        """Apply `function` to each row's values of the keys ("" for none), once per distinct combination."""
        groups, n_groups = np.zeros(len(rows), np.int64), 1
        for key in keys:
            positions, codes = self._tags[key].find(rows)
            pairs, pair_of = np.unique(
                groups[positions] + n_groups * codes.astype(np.int64), return_inverse=True
            )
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
        xy[is_node] = self._node_xy[rows[is_node]]
        centres = self.tag(rows, CENTRE_KEY)
        xy[centres != ""] = np.array([text.split() for text in centres if text], float).reshape(-1, 2)
        return np.where((np.abs(xy) <= [180, 90]).all(axis=1), shapely.points(xy), np.array(None))

    def vertices(self, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the ways' coordinates, with NaN where a node is missing, and each one's place in `ways`."""
        at, way = self._member_positions(ways)
        return self._vertices.take(at, axis=0), way

    def lines(self, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a line for each run of nodes that the file has, and the position of its way in `ways`."""
        xy, way = self.vertices(ways)
        known = ~np.isnan(xy[:, 0])
        has_next = np.zeros(len(xy), bool)
        has_next[:-1] = known[:-1] & known[1:] & (way[:-1] == way[1:])
        has_previous = np.roll(has_next, 1)
        starts, kept = has_next & ~has_previous, has_next | has_previous
        if not kept.any():
            return np.empty(0, object), np.empty(0, int)
        lines = shapely.linestrings(xy[kept], indices=np.cumsum(starts)[kept] - 1)
        return lines, way[starts]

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


class _Tag(NamedTuple):
    """The rows that have one key, and each one's index into the distinct values."""

    rows: np.ndarray
    codes: np.ndarray
    values: np.ndarray

    def find(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions in `rows` that have the key, and their codes."""
        found = find(self.rows, rows)
        return np.flatnonzero(found >= 0), self.codes[found[found >= 0]]


class _Tags(dict[str, _Tag]):
    """Each key's `_Tag`, parsed from OPL's "key=value,key=value" when it is first asked for."""

    def __init__(self, tags: pa.ChunkedArray) -> None:
        pairs = pc.split_pattern(tags, ",")
        halves = pc.split_pattern(pc.list_flatten(pairs), "=")
        self._rows = pc.list_parent_indices(pairs)
        self._keys = pc.list_element(halves, 0).combine_chunks().dictionary_encode()
        self._values = pc.list_element(halves, 1)

    def __missing__(self, key: str) -> _Tag:
        has_key = pc.equal(self._keys.indices, self._keys.dictionary.index(key).as_py())
        encoded = self._values.filter(has_key).combine_chunks().dictionary_encode()
        values = [_unescape(text) if "%" in text else text for text in encoded.dictionary.to_pylist()]
        self[key] = _Tag(self._rows.filter(has_key).to_numpy(), encoded.indices.to_numpy(), objects(values))
        return self[key]


def _locate(ids: np.ndarray, nodes: pa.Table, progress: Progress) -> np.ndarray:
    """Return the coordinates of the nodes with these ids, with NaN for those that the table lacks."""
    known_ids, xy = nodes["id"].to_numpy(), np.empty((len(ids), 2))
    # Such a node is found at -1, the added row.
    x, y = (np.concatenate([*nodes[axis].chunks, [np.nan]]) for axis in "xy")
    for block in progress.slices(len(ids), _VERTICES_AT_ONCE):
        rows = find(known_ids, ids[block])
        xy[block, 0], xy[block, 1] = x[rows], y[rows]
    return xy


def _unescape(text: str) -> str:
    return re.sub("%([0-9a-f]+)%", lambda match: chr(int(match[1], 16)), text)


def _bounding_box(xy: np.ndarray) -> Bounds | None:
    if np.isnan(xy).all():
        return None
    x, y = xy.T
    return widen((np.nanmin(x), np.nanmin(y), np.nanmax(x), np.nanmax(y)), _BOX_MARGIN_DEG)
