"""The .osm.pbf format. The field numbers are those of its fileformat.proto and osmformat.proto."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import IO

import numpy as np

from ...progress import Progress
from ...utils.arrays import objects
from ...utils.parallel import map_tasks
from .elements import PER_DEGREE, Batch, Bounds, Elements, Kind, Span, Wanted, owners_of, whole_numbers
from .protobuf import Messages

_LARGEST_HEADER, _LARGEST_BLOCK = 64 << 10, 32 << 20
_NANO = 1e9


class PbfFile:
    """Blocks are decoded on all cores, and only as many are held as are being worked on."""

    def __init__(self, stream: IO[bytes], keys: Sequence[str], progress: Progress) -> None:
        self._stream, self._keys = stream, {key.encode(): index for index, key in enumerate(keys)}
        self.bounds: Bounds | None = None
        # Where each block starts and its size, and what it turned out to hold.
        self._blocks: list[tuple[int, int]] = []
        self._spans: dict[tuple[int, int], list[Span]] = {}
        while lead := stream.read(4):
            progress(0)
            header = Messages.one(self._read(stream.tell(), int.from_bytes(lead), _LARGEST_HEADER))
            start, size = stream.tell(), int(header.integers(3)[0])
            if header.strings(1) == [b"OSMHeader"]:
                self.bounds = _bounds(_inflate(self._read(start, size)))
            else:
                self._blocks.append((start, size))
            self._read(start + size - 1, 1)

    def scan(self, wanted: Wanted, pick: Callable[[Elements], Elements], progress: Progress) -> list[Batch]:
        def decode(_: None, blob: bytes, __: Progress) -> tuple[list[Span], list[Batch]]:
            batches = list(_Block(_inflate(blob), self._keys).batches())
            spans = [Span.of(batch) for batch in batches]
            picked = [(kind, pick(part)) for kind, part in compress(batches, map(wanted.may_be_in, spans))]
            return spans, [(kind, part) for kind, part in picked if len(part.ids)]

        blocks = [
            block
            for block in self._blocks
            if block not in self._spans or any(map(wanted.may_be_in, self._spans[block]))
        ]
        blobs = (self._read(*block) for block in blocks)
        done = dict(map_tasks(decode, None, blobs, len(blocks), progress=progress))
        self._spans |= {blocks[index]: spans for index, (spans, _) in done.items()}
        return [batch for index in range(len(blocks)) for batch in done[index][1]]

    def _read(self, start: int, size: int, largest: int = _LARGEST_BLOCK) -> bytes:
        if not 0 < size <= largest:
            raise ValueError("a block has an impossible size")
        self._stream.seek(start)
        if len(data := self._stream.read(size)) < size:
            raise EOFError("it ends in the middle of a block")
        return data


def _inflate(data: bytes) -> Messages:
    blob = Messages.one(data)
    if raw := blob.strings(1):
        return Messages.one(raw[0])
    if not (packed := blob.strings(3)):
        raise NotImplementedError("it is packed with LZ4, Zstandard or LZMA")
    inflater = zlib.decompressobj()
    block = inflater.decompress(packed[0], _LARGEST_BLOCK)
    if not inflater.eof:
        raise ValueError("a block is cut short")
    return Messages.one(block)


def _bounds(header: Messages) -> Bounds | None:
    nano = np.concatenate([header.inside(1).integers(side, signed=True) for side in (1, 2, 3, 4)])
    west, east, north, south = (nano // 100 / PER_DEGREE).tolist()
    return (west, south, east, north) if west < east and south < north else None


class _Block:
    def __init__(self, block: Messages, keys: dict[bytes, int]) -> None:
        self._block, self._keys, self._strings = block, keys, block.inside(1)

    def batches(self) -> Iterator[Batch]:
        for group in map(Messages.one, self._block.strings(2)):
            if (nodes := group.each(1)).count:
                xy = self._place(nodes.integers(9, signed=True), nodes.integers(8, signed=True))
                yield Kind.NODE, self._plain(nodes, nodes.integers(1, signed=True))._replace(xy=xy)
            if (dense := group.each(2)).count:
                yield Kind.NODE, self._dense(dense)
            if (ways := group.each(3)).count:
                yield from self._ways(ways)
            if (relations := group.each(4)).count:
                yield Kind.RELATION, self._relations(relations)

    def _dense(self, dense: Messages) -> Elements:
        ids, lat, lon = (dense.lists(number, delta=True)[0] for number in (1, 8, 9))
        versions, visible = (dense.inside(5).lists(number)[0] for number in (1, 6))
        # Keys and values take turns, and a zero ends each node.
        mixed = dense.lists(10)[0]
        ends = np.flatnonzero(mixed == 0)
        if len(lat) != len(ids) or {len(versions), len(visible), len(ends)} - {0, len(ids)}:
            raise ValueError("the parts of its nodes do not match")
        nodes = Elements.bare(ids)._replace(xy=self._place(lon, lat))
        if len(versions):
            nodes = nodes._replace(versions=np.maximum(versions, 0).astype(np.int32))
        if len(visible):
            nodes = nodes._replace(deleted=visible == 0)
        keys, values = mixed[mixed != 0].reshape(-1, 2).T
        return self._tagged(nodes, np.diff(ends, prepend=-1) // 2, keys, values)

    def _plain(self, messages: Messages, ids: np.ndarray) -> Elements:
        about, (keys, counts) = messages.inside(4), messages.lists(2)
        versions = np.maximum(about.integers(1), 0).astype(np.int32)
        elements = Elements.bare(ids)._replace(versions=versions, deleted=about.integers(6, 1) == 0)
        return self._tagged(elements, counts, keys, messages.lists(3)[0])

    def _ways(self, ways: Messages) -> Iterator[Batch]:
        nodes, counts = ways.lists(8, delta=True)
        plain = self._plain(ways, ways.integers(1))
        yield Kind.WAY, plain._replace(member_counts=counts, members=nodes, inner=np.zeros(len(nodes), bool))
        # osmium's add-locations-to-ways moves the coordinates here.
        (lat, placed), (lon, _) = ways.lists(9, delta=True), ways.lists(10, delta=True)
        if len(lat):
            own = nodes[np.repeat(placed > 0, counts)]
            yield Kind.NODE, Elements.bare(own)._replace(xy=self._place(lon, lat).reshape(len(own), 2))

    def _relations(self, relations: Messages) -> Elements:
        members, counts = relations.lists(9, delta=True)
        is_way = relations.lists(10)[0] == Kind.WAY
        roles, role_of = self._distinct(relations.lists(8)[0][is_way])
        return self._plain(relations, relations.integers(1))._replace(
            member_counts=np.bincount(owners_of(counts)[is_way], minlength=len(counts)).astype(np.int32),
            members=members[is_way],
            inner=np.array([role == b"inner" for role in roles], bool)[role_of],
        )

    def _tagged(
        self, elements: Elements, counts: np.ndarray, keys: np.ndarray, values: np.ndarray
    ) -> Elements:
        if not len(keys):
            return elements
        names, name_of = self._distinct(keys)
        keys = np.array([self._keys.get(name, -1) for name in names], np.int16)[name_of]
        wanted = keys >= 0
        texts, text_of = self._distinct(values[wanted])
        return elements._replace(
            tag_counts=np.bincount(owners_of(counts)[wanted], minlength=len(counts)).astype(np.int32),
            keys=keys[wanted],
            values=objects([text.decode(errors="replace") for text in texts])[text_of],
        )

    def _distinct(self, indices: np.ndarray) -> tuple[list[bytes], np.ndarray]:
        """The strings of the block's table that are used, and which of those each index means."""
        used = np.zeros(len(self._strings.fields), bool)
        used[indices] = True
        return self._strings.strings(1, used), np.cumsum(used)[indices] - 1

    def _place(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        step = float(self._block.integers(17, 100)[0])
        east, north = self._block.integers(20)[0], self._block.integers(19)[0]
        return whole_numbers(np.array([lon * step + east, lat * step + north]).T / _NANO)
