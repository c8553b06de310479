"""Read the nodes, ways and relations of a file as Arrow tables.

A Python object for each element would take several times as long as the rest of the job. So pyosmium decodes
and filters in C++, and writes batches in its line format, OPL, which Arrow parses a column at a time.

Each table has `id`, `version`, `deleted` and `tags` (OPL's text). Nodes add `x` and `y`. Ways and relations
add `members`, the ids of their nodes or ways, and relations `inner`, which says what members outline holes.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import osmium
import pyarrow as pa
import pyarrow.compute as pc
from osmium.osm import NODE, RELATION, WAY, osm_entity_bits
from pyarrow import csv

from ..progress import Progress
from .exports import Bounds
from .formats import Source, common_elements, osmium_file

# Coordinates are integers, in OpenStreetMap's own precision of about a centimetre.
UNITS_PER_DEGREE = 10_000_000
NO_COORDINATE = np.iinfo(np.int32).min
# A way or an area that reaches into the extent is found by a node this near to it: about a kilometre.
_MARGIN_DEG = 0.01
# A batch ends after this long, which bounds its memory and the wait for Cancel.
_BATCH_S = 0.15

Tables = tuple[pa.Table, pa.Table, pa.Table]
_Filter: TypeAlias = osmium.BaseFilter | None


@dataclass(frozen=True)
class ElementReader:
    """Reads `source` in several passes. It writes each batch to the folder `scratch`."""

    source: Source
    scratch: Path

    def read_all(self, keys: Sequence[str], progress: Progress) -> Tables:
        """Return all nodes, and the ways and relations that have one of `keys`, with the latter's ways."""
        stages = progress.stages("Relations", "Ways", "Outlines", "Nodes")
        by_key = None if self.source.has_versions else osmium.filter.KeyFilter(*keys)
        relations = _latest_versions(self._read(RELATION, stages[0], by_key))
        ways = self._read(WAY, stages[1], by_key)
        outlines = members_of(relations)[0]
        outlines = outlines[find(np.sort(ways["id"]), outlines) < 0]
        if by_key and len(outlines):
            ways = pa.concat_tables([ways, self._read_ids(WAY, outlines, stages[2])])
        return _latest_versions(self._read(NODE, stages[3])), _latest_versions(ways), relations

    def read_around(self, extent: Bounds, keys: Sequence[str], progress: Progress) -> Tables:
        """Return the whole of each way and area that has a node near `extent`.

        Nothing else is held, so the file may be of any size. What is found is read again by its id, since
        a later version may lie elsewhere.
        """
        stages = progress.stages("Near nodes", "Near ways", "Relations", "Ways", "Nodes")
        west, south, east, north = np.array(widen(extent, _MARGIN_DEG)) * UNITS_PER_DEGREE

        def is_near(nodes: pa.Table) -> np.ndarray:
            x, y = coordinates_of(nodes).T
            return np.asarray((x >= west) & (x <= east) & (y >= south) & (y <= north))

        node_ids = np.sort(self._read(NODE, stages[0], choose=is_near)["id"])
        way_ids = np.sort(self._read(WAY, stages[1], choose=lambda ways: _refer_to(ways, node_ids))["id"])
        relations = _latest_versions(self._read(RELATION, stages[2]))
        # Without the keys, a border or a bus route would bring half of the region with it.
        has_key = pc.match_substring_regex(relations["tags"], f"(^|,)({'|'.join(keys)})=").fill_null(False)
        relations = relations.filter(_refer_to(relations, way_ids) & has_key.to_numpy())
        ways = self._read_ids(WAY, np.append(way_ids, members_of(relations)[0]), stages[3])
        return self._read_ids(NODE, np.append(node_ids, members_of(ways)[0]), stages[4]), ways, relations

    def _read_ids(self, kind: osm_entity_bits, ids: np.ndarray, progress: Progress) -> pa.Table:
        ids = np.sort(ids)
        # pyosmium's filter has a bit for every possible id, which for nodes is gigabytes.
        by_id = osmium.filter.IdFilter(ids.tolist()) if kind == WAY and (ids > 0).all() else None
        table = self._read(kind, progress, by_id, lambda batch: find(ids, batch["id"].to_numpy()) >= 0)
        return _latest_versions(table)

    def _read(
        self,
        kind: osm_entity_bits,
        progress: Progress,
        only: _Filter = None,
        choose: Callable[[pa.Table], np.ndarray] | None = None,
    ) -> pa.Table:
        """Make one pass, and keep the elements of a kind that pass `only` and then `choose`."""
        progress(0)
        parse = {NODE: _parse_nodes, WAY: _parse_ways, RELATION: _parse_relations}[kind]
        passes = [map(parse, self._batches(kind, only, progress))]
        if kind == NODE and self.source.has_locations_on_ways:
            passes.append(map(_parse_way_locations, self._batches(WAY, None, progress, with_xy=True)))
        batches = (batch for one_pass in passes for batch in one_pass)
        table = pa.concat_tables(batch.filter(choose(batch)) if choose else batch for batch in batches)
        pa.default_memory_pool().release_unused()
        return table

    def _batches(
        self, kind: osm_entity_bits, only: _Filter, progress: Progress, with_xy: bool = False
    ) -> Iterator[pa.Table]:
        """Yield OPL's columns as text, without the letter that starts each. There is at least one batch."""
        path, is_done = self.scratch / "batch.opl", False
        output = osmium_file(path, f"opl,add_metadata=version,locations_on_ways={str(with_xy).lower()}")
        names = ["id", "version", "deleted", "tags", *(["x", "y"] if kind == NODE else ["members"])]
        with osmium.io.Reader(self.source.file, kind) as reader:
            common = osmium.OsmFileIterator(reader, common_elements())
            while not is_done:
                with osmium.SimpleWriter(output, overwrite=True) as writer:
                    # All but the common elements go to the writer in C++. InvertFilter only makes the chain.
                    common.set_filtered_handler(osmium.filter.InvertFilter(only, writer) if only else writer)
                    deadline = time.monotonic() + _BATCH_S
                    for element in common:
                        writer.add(element)
                        if time.monotonic() > deadline:
                            break
                    else:
                        is_done = True
                progress.check()
                yield _read_columns(path, names)


def members_of(table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of all rows' members, concatenated, and how many each row has."""
    counts = pc.list_value_length(table["members"]).fill_null(0)
    return pc.list_flatten(table["members"]).to_numpy(), counts.to_numpy()


def coordinates_of(nodes: pa.Table) -> np.ndarray:
    """Return x and y, shape (n, 2), with NO_COORDINATE where they are missing."""
    return np.column_stack([nodes[axis].fill_null(NO_COORDINATE).to_numpy() for axis in "xy"])


def find(ids: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the position of each wanted id among the sorted `ids`, or -1."""
    if not len(ids):
        return np.full(len(wanted), -1)
    rows = np.searchsorted(ids, wanted)
    rows[ids.take(rows, mode="clip") != wanted] = -1
    return rows


def widen(bounds: Bounds, degrees: float) -> Bounds:
    """Grow a box on each side by the length of so many degrees of latitude."""
    west, south, east, north = bounds
    across = degrees / max(np.cos(np.radians((south + north) / 2)), 0.1)
    return west - across, south - degrees, east + across, north + degrees


def _refer_to(table: pa.Table, ids: np.ndarray) -> np.ndarray:
    """Tell which rows have a member among the sorted `ids`."""
    members, counts = members_of(table)
    owners = np.repeat(np.arange(len(table)), counts)
    return np.bincount(owners[find(ids, members) >= 0], minlength=len(table)) > 0


def _latest_versions(table: pa.Table) -> pa.Table:
    """Sort by id, and keep each element's last version unless that deletes it.

    Copies of one version fill each other's gaps: Overpass may list a node with its tags, and again without.
    """
    if not (np.diff(table["id"]) > 0).all():
        table = table.sort_by([("id", "ascending"), ("version", "ascending")])
        ids, versions = table["id"].to_numpy(), table["version"].to_numpy()
        starts = np.flatnonzero(np.diff(ids, prepend=ids[0] - 1))
        latest = np.repeat(np.maximum.reduceat(versions, starts), np.diff(starts, append=len(ids)))
        rows = np.where((versions == latest) | (versions == 0), np.arange(len(ids)), -1)
        columns = {}
        for name in table.column_names:
            last = np.maximum.reduceat(np.where(table[name].is_valid(), rows, -1), starts)
            columns[name] = table[name].take(pa.array(last, mask=last < 0))
        table = pa.table(columns)
    return table.filter(pc.invert(table["deleted"])) if pc.any(table["deleted"]).as_py() else table


def _read_columns(path: Path, names: list[str]) -> pa.Table:
    """Read OPL, whose values have a letter in front. A letter alone is NULL."""
    schema = pa.schema([(name, pa.binary()) for name in names])
    if not (text := path.read_bytes()):
        return schema.empty_table()
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=names, block_size=1 << 23),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=schema, null_values=list("TxyNM"), strings_can_be_null=True),
    )
    return pa.table([pc.binary_replace_slice(column, 0, 1, b"") for column in table.columns], names)


def _parse_common(batch: pa.Table, **columns: pa.Array) -> pa.Table:
    ids, versions = batch["id"].cast(pa.int64()), batch["version"].cast(pa.int32())
    deleted, tags = pc.equal(batch["deleted"], b"D"), batch["tags"].cast(pa.string())
    return pa.table({"id": ids, "version": versions, "deleted": deleted, "tags": tags, **columns})


def _parse_nodes(batch: pa.Table) -> pa.Table:
    x, y = (pc.round(pc.multiply(batch[axis].cast(pa.float64()), UNITS_PER_DEGREE)) for axis in "xy")
    return _parse_common(batch, x=x.cast(pa.int32()), y=y.cast(pa.int32()))


def _parse_ways(batch: pa.Table) -> pa.Table:
    """Members are written "n1,n2"."""
    members = pc.split_pattern(pc.binary_replace_slice(batch["members"], 0, 1, b""), ",n")
    return _parse_common(batch, members=members.cast(pa.list_(pa.int64())))


def _parse_relations(batch: pa.Table) -> pa.Table:
    """Members are written "w1@outer,n2@label". Only the ways are kept."""
    members = pc.split_pattern(batch["members"].combine_chunks(), ",")
    parts = pc.extract_regex(members.flatten(), r"^w(?P<id>[-\d]+)@(?P<role>.*)")
    owners, ways = members.value_parent_indices().filter(parts.is_valid()), parts.drop_null()
    offsets = pa.array(np.searchsorted(owners, np.arange(len(batch) + 1)), pa.int32())
    ids, inner = (
        pa.ListArray.from_arrays(offsets, values, mask=members.is_null())
        for values in (ways.field("id").cast(pa.int64()), pc.equal(ways.field("role"), b"inner"))
    )
    return _parse_common(batch, members=ids, inner=inner)


def _parse_way_locations(batch: pa.Table) -> pa.Table:
    """Make nodes of members that are written "n1x24.9y60.1", as after `osmium add-locations-to-ways`."""
    members = pc.list_flatten(pc.split_pattern(batch["members"], ","))
    located = pc.extract_regex(members, "n(?P<id>.+)x(?P<x>.+)y(?P<y>.+)").drop_null()
    nodes = pa.Table.from_struct_array(located)
    for name, value in ("version", b"0"), ("deleted", b"V"), ("tags", None):
        nodes = nodes.append_column(name, pa.repeat(pa.scalar(value, pa.binary()), len(nodes)))
    return _parse_nodes(nodes)
