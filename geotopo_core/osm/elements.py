"""Read the nodes, ways and relations of a file as Arrow tables.

A Python object for each element would take several times as long as the rest of the job. So pyosmium decodes
and filters in C++, and writes batches in its line format, OPL, which Arrow parses a column at a time.

Each table has `id`, `tags` (OPL's text), and `version` and `deleted` if the file may have several versions.
Nodes add `x` and `y`, in degrees. Ways and relations add `members`, the ids of their nodes or ways, and
relations `inner`, which says what members outline holes.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import osmium
import pyarrow as pa
import pyarrow.compute as pc
from osmium.filter import IdFilter, InvertFilter, KeyFilter
from osmium.osm import NODE, RELATION, WAY, osm_entity_bits
from pyarrow import csv

from ..progress import Progress
from .formats import Bounds, Source, common_elements, osmium_file

# A way or an area that reaches into the extent is found by a node this near to it: about a kilometre.
_MARGIN_DEG = 0.01
# A batch ends after this long, which bounds its memory and the wait for Cancel.
_BATCH_S = 0.15
# The columns whose text needs no more than a cast.
_TYPES = {"id": pa.int64(), "version": pa.int32(), "tags": pa.string(), "x": pa.float64(), "y": pa.float64()}

Tables = tuple[pa.Table, pa.Table, pa.Table]


def read_all(source: Source, keys: Sequence[str], progress: Progress) -> Tables:
    """Return all nodes, and the ways and relations that have one of `keys`, with the latter's ways."""
    stages = progress.stages("Relations", "Ways", "Nodes")
    by_key = None if source.has_versions else KeyFilter(*keys)
    relations = _read(source, RELATION, stages[0], by_key)
    by_id = _id_filter(members_of(relations)[0])
    # A chain of filters passes what all of them pass. This passes what either does.
    either = by_key and by_id and InvertFilter(InvertFilter(by_key), InvertFilter(by_id))
    ways = _read(source, WAY, stages[1], either)
    return _read(source, NODE, stages[2]), ways, relations


def read_around(source: Source, extent: Bounds, keys: Sequence[str], progress: Progress) -> Tables:
    """Return the whole of each way and area that has a node near `extent`.

    Nothing else is held, so the file may be of any size. What is found is read again by its id, since
    a later version may lie elsewhere.
    """
    stages = progress.stages("Near nodes", "Near ways", "Relations", "Ways", "Nodes")
    west, south, east, north = widen(extent, _MARGIN_DEG)

    def is_near(nodes: pa.Table) -> np.ndarray:
        x, y = coordinates_of(nodes).T
        return np.asarray((x >= west) & (x <= east) & (y >= south) & (y <= north))

    def read_ids(kind: osm_entity_bits, ids: np.ndarray, stage: Progress) -> pa.Table:
        # pyosmium's filter has a bit for every possible id, which for nodes is gigabytes.
        ids, by_id = np.sort(ids), _id_filter(ids) if kind == WAY else None
        return _read(source, kind, stage, by_id, lambda batch: find(ids, batch["id"].to_numpy()) >= 0)

    node_ids = _read(source, NODE, stages[0], choose=is_near)["id"].to_numpy()
    way_ids = _read(source, WAY, stages[1], choose=lambda ways: _refer_to(ways, node_ids))["id"].to_numpy()
    relations = _read(source, RELATION, stages[2])
    # Without the keys, a border or a bus route would bring half of the region with it.
    has_key = pc.match_substring_regex(relations["tags"], f"(^|,)({'|'.join(keys)})=").fill_null(False)
    relations = relations.filter(_refer_to(relations, way_ids) & has_key.to_numpy())
    ways = read_ids(WAY, np.append(way_ids, members_of(relations)[0]), stages[3])
    return read_ids(NODE, np.append(node_ids, members_of(ways)[0]), stages[4]), ways, relations


def members_of(table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of all rows' members, concatenated, and how many each row has."""
    counts = pc.list_value_length(table["members"]).fill_null(0)
    return pc.list_flatten(table["members"]).to_numpy(), counts.to_numpy()


def coordinates_of(nodes: pa.Table) -> np.ndarray:
    """Return x and y, shape (n, 2), with NaN where they are missing."""
    return np.column_stack([nodes["x"], nodes["y"]])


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


def _id_filter(ids: np.ndarray) -> IdFilter | None:
    """Make a filter, unless there are an editor's negative ids, which it does not take."""
    return IdFilter(ids.tolist()) if (ids > 0).all() else None


def _read(
    source: Source,
    kind: osm_entity_bits,
    progress: Progress,
    only: osmium.BaseFilter | None = None,
    choose: Callable[[pa.Table], np.ndarray] | None = None,
) -> pa.Table:
    """Make one pass. Return the elements of a kind that pass `only` and then `choose`, sorted by id."""

    def chosen(batches: Iterator[pa.Table]) -> pa.Table:
        return pa.concat_tables(batch.filter(choose(batch)) if choose else batch for batch in batches)

    progress(0)
    parse = {NODE: _cast, WAY: _parse_ways, RELATION: _parse_relations}[kind]
    table = chosen(map(parse, _batches(source, kind, only, progress)))
    if not (source.has_versions or _ids_ascend(table)):
        # Extracts of different dates may have been joined. Only the versions tell which copy is the newer.
        return _read(source._replace(has_versions=True), kind, progress, only, choose)
    if kind == NODE and source.has_locations_on_ways:
        on_ways = chosen(map(_parse_way_locations, _batches(source, WAY, None, progress, with_xy=True)))
        table = pa.concat_tables([table, on_ways], promote_options="default")
    pa.default_memory_pool().release_unused()
    return _latest_versions(table)


def _ids_ascend(table: pa.Table) -> bool:
    return bool((np.diff(table["id"]) > 0).all())


def _batches(
    source: Source,
    kind: osm_entity_bits,
    only: osmium.BaseFilter | None,
    progress: Progress,
    with_xy: bool = False,
) -> Iterator[pa.Table]:
    """Yield OPL's columns. There is at least one batch."""
    path, is_done = source.scratch / "batch.opl", False
    metadata = "version" if source.has_versions else "false"
    output = osmium_file(path, f"opl,add_metadata={metadata},locations_on_ways={str(with_xy).lower()}")
    names = ["id", "version", "deleted", "tags"] if source.has_versions else ["id", "tags"]
    with osmium.io.Reader(source.file, kind) as reader:
        common = osmium.OsmFileIterator(reader, common_elements())
        while not is_done:
            with osmium.SimpleWriter(output, overwrite=True) as writer:
                # All but the common elements go to the writer in C++. InvertFilter only makes the chain.
                common.set_filtered_handler(InvertFilter(only, writer) if only else writer)
                deadline = time.monotonic() + _BATCH_S
                for element in common:
                    writer.add(element)
                    if time.monotonic() > deadline:
                        break
                else:
                    is_done = True
            progress.check()
            yield _read_columns(path, names + (["x", "y"] if kind == NODE else ["members"]))


def _latest_versions(table: pa.Table) -> pa.Table:
    """Sort by id, and keep each element's last version unless that deletes it.

    Copies of one version fill each other's gaps: Overpass may list a node with its tags, and again without.
    """
    has_versions = "version" in table.column_names
    if not _ids_ascend(table):
        versions = table["version"].fill_null(0).to_numpy() if has_versions else np.zeros(len(table), int)
        order = np.lexsort((versions, table["id"]))
        ids, versions = table["id"].to_numpy()[order], versions[order]
        starts = np.flatnonzero(np.diff(ids, prepend=ids[0] - 1))
        latest = np.repeat(np.maximum.reduceat(versions, starts), np.diff(starts, append=len(ids)))
        rows = np.where((versions == latest) | (versions == 0), np.arange(len(ids)), -1)
        columns = {}
        for name in table.column_names:
            last = np.maximum.reduceat(np.where(table[name].is_valid().take(order), rows, -1), starts)
            columns[name] = table[name].take(pa.array(order[last], mask=last < 0))
        table = pa.table(columns)
    return table.filter(table["deleted"].is_null()) if has_versions else table


def _read_columns(path: Path, names: list[str]) -> pa.Table:
    """Read OPL, whose values have a letter in front. A letter alone is NULL, and so is "not deleted"."""
    types = dict.fromkeys(names, pa.binary())
    if not (text := path.read_bytes()):
        return pa.schema(types).empty_table()
    return csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=names, block_size=1 << 23),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=types, null_values=[*"TxyNM", "dV"], strings_can_be_null=True),
    )


def _cast(batch: pa.Table, **parsed: pa.Array) -> pa.Table:
    """Convert the plain columns, and put in those that are `parsed` already."""
    columns = {name: batch[name] for name in batch.column_names}
    for name in columns.keys() & _TYPES:
        columns[name] = pc.binary_replace_slice(columns[name], 0, 1, b"").cast(_TYPES[name])
    return pa.table(columns | parsed)


def _parse_ways(batch: pa.Table) -> pa.Table:
    """Members are written "Nn1,n2"."""
    members = pc.split_pattern(pc.binary_replace_slice(batch["members"], 0, 2, b""), ",n")
    return _cast(batch, members=members.cast(pa.list_(pa.int64())))


def _parse_relations(batch: pa.Table) -> pa.Table:
    """Members are written "Mw1@outer,n2@label". Only the ways are kept."""
    members = pc.split_pattern(batch["members"].combine_chunks(), ",")
    parts = pc.extract_regex(members.flatten(), r"^M?w(?P<id>[-\d]+)@(?P<role>.*)")
    owners, ways = members.value_parent_indices().filter(parts.is_valid()), parts.drop_null()
    offsets = pa.array(np.searchsorted(owners, np.arange(len(batch) + 1)), pa.int32())
    ids, inner = (
        pa.ListArray.from_arrays(offsets, values, mask=members.is_null())
        for values in (ways.field("id").cast(pa.int64()), pc.equal(ways.field("role"), b"inner"))
    )
    return _cast(batch, members=ids, inner=inner)


def _parse_way_locations(batch: pa.Table) -> pa.Table:
    """Make nodes of members that are written "n1x24.9y60.1", as after `osmium add-locations-to-ways`."""
    members = pc.list_flatten(pc.split_pattern(batch["members"], ","))
    located = pc.extract_regex(members, "(?P<id>n.+)(?P<x>x.+)(?P<y>y.+)").drop_null()
    return _cast(pa.Table.from_struct_array(located))
