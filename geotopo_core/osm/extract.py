"""The elements of an extract as one table: ask it for tags, points and lines."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..geodesy.ground import WGS84
from ..io.layer import Layer
from ..progress import Progress
from ..utils.arrays import objects
from .reading.elements import NOWHERE, PER_DEGREE, Bounds, Elements, Kind, find, owners_of, runs, starts_of
from .reading.files import read_file, widened

_KEYS = ("name", "type", "area", "highway")
_PREFIXES = [f"{kind.name.lower()}/" for kind in Kind]
_BLOCK = 500_000
# About 100 m, so that there is water beside the outermost shore.
_BEYOND_DEGREES = 0.001


class Extract:
    """Rows are the nodes that have one of the keys, then the ways, then the relations.

    `extent` is the part that the user wants, if not all. `bounds` is what the file says that it covers.
    """

    def __init__(self, path: Path, keys: Sequence[str], extent: Bounds | None, progress: Progress) -> None:
        self.path, self.extent, self._keys = path, extent, list(dict.fromkeys([*_KEYS, *keys]))
        nodes, ways, relations, self.bounds = read_file(path, self._keys, extent, progress.part(0, 0.85))
        parts = [nodes.take(np.flatnonzero(nodes.tag_counts)), ways, relations]
        self.kinds = owners_of(np.array([len(part.ids) for part in parts]))
        self._all = Elements.joined(parts)
        progress(0.85)
        self._first = starts_of(self._all.member_counts)
        self._tag_rows = owners_of(self._all.tag_counts)
        # The members of the ways come first, so that positions among members are positions among vertices.
        self._vertices = np.empty((len(ways.members), 2), np.int32)
        places = np.append(nodes.xy, np.full((1, 2), NOWHERE, np.int32), axis=0)
        for block in progress.part(0.85, 1).slices(len(ways.members), _BLOCK):
            self._vertices[block] = places.take(find(nodes.ids, ways.members[block]), axis=0)
        found = find(ways.ids, relations.members)
        self._member_rows = np.where(found < 0, -1, found + len(parts[0].ids))

    @cached_property
    def frames(self) -> list[Bounds]:
        """The boxes along which the file may have been cut, the likeliest first."""
        if self.bounds:
            return [self.bounds]
        # Most tools keep ways whole, so that they stick out. Venues do not.
        spans = _span(self._vertices), _span(self._all.xy[self.having("amenity", "shop")])
        return [box for box in (self.extent, *spans) if box]

    def having(self, *keys: str) -> np.ndarray:
        """The rows that have any of the keys."""
        chosen = np.zeros(len(self.kinds), bool)
        chosen[self._tag_rows[np.isin(self._all.keys, [self._keys.index(key) for key in keys])]] = True
        return np.flatnonzero(chosen)

    def tag(self, rows: np.ndarray, key: str, missing: str | None = "") -> np.ndarray:
        positions, values = self._tag(rows, key)
        column = np.full(len(rows), missing, object)
        column[positions] = values
        return column

    def each(
        self, rows: np.ndarray, function: Callable[..., Any], *keys: str, dtype: Any = object
    ) -> np.ndarray:
        """`function` of each row's values, with "" for none. It is called once for rows that are alike."""
        alike, combinations = np.zeros(len(rows), np.int64), [("",) * len(keys)]
        for index, key in enumerate(keys):
            positions, values = self._tag(rows, key)
            distinct = list(dict.fromkeys(values))
            code_of = {value: code for code, value in enumerate(distinct)}
            codes = np.fromiter(map(code_of.__getitem__, values), np.int64, len(values))
            pairs, pair_of = np.unique(alike[positions] * len(distinct) + codes, return_inverse=True)
            alike[positions] = len(combinations) + pair_of
            for before, code in (divmod(pair, len(distinct)) for pair in pairs.tolist()):
                combinations.append(
                    (*combinations[before][:index], distinct[code], *combinations[0][index + 1 :])
                )
        used = np.bincount(alike, minlength=len(combinations)) > 0
        outcomes = [function(*combinations[one]) for one in np.flatnonzero(used).tolist()]
        return objects(outcomes).astype(dtype)[np.cumsum(used)[alike] - 1]

    def osm_ids(self, rows: np.ndarray) -> np.ndarray:
        """Such as "way/42"."""
        named = zip(self.kinds[rows].tolist(), self._all.ids[rows].tolist(), strict=True)
        return objects([f"{_PREFIXES[kind]}{number}" for kind, number in named])

    def points(self, rows: np.ndarray) -> np.ndarray:
        """Nodes, and the centres that Overpass may give in place of outlines. None for the rest."""
        xy = self._all.xy[rows]
        return np.where(xy[:, 0] != NOWHERE, shapely.points(xy / PER_DEGREE), np.array(None))

    def vertices(self, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whole-number coordinates, with NOWHERE for nodes that the file lacks, and how many each way has."""
        counts = self._all.member_counts[ways]
        return self._vertices.take(runs(self._first[ways], counts), axis=0), counts

    def lines(self, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A line for each run of nodes that the file has, and the position of its way among `ways`."""
        xy, counts = self.vertices(ways)
        way, known = owners_of(counts), xy[:, 0] != NOWHERE
        leads_on = np.zeros(len(xy), bool)
        leads_on[:-1] = known[:-1] & known[1:] & (way[:-1] == way[1:])
        follows = np.roll(leads_on, 1)
        starts, kept = leads_on & ~follows, leads_on | follows
        if not kept.any():
            return np.empty(0, object), np.empty(0, int)
        return shapely.linestrings(xy[kept] / PER_DEGREE, indices=np.cumsum(starts)[kept] - 1), way[starts]

    def drawn(self, rows: np.ndarray) -> np.ndarray:
        """Whether the file lists the nodes of a way, or the ways of a relation."""
        return np.asarray(self._all.member_counts[rows] > 0)

    def whole(self, ways: np.ndarray) -> np.ndarray:
        """Whether the file has every node of each way. A way that it lacks altogether is row -1."""
        xy, counts = self.vertices(ways[ways >= 0])
        lacking = np.bincount(owners_of(counts)[xy[:, 0] == NOWHERE], minlength=len(counts))
        whole = ways >= 0
        whole[whole] = (lacking == 0) & (counts > 0)
        return whole

    def closed(self, ways: np.ndarray) -> np.ndarray:
        first, counts = self._first[ways], self._all.member_counts[ways]
        closed = counts >= 4
        closed[closed] = self._all.members[first[closed]] == self._all.members[(first + counts - 1)[closed]]
        return closed

    def members(self, relations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows of their ways, whether each outlines a hole, and the position of its relation."""
        counts = self._all.member_counts[relations]
        at = runs(self._first[relations], counts)
        return self._member_rows[at - len(self._vertices)], self._all.inner[at], owners_of(counts)

    def layer(self, name: str, rows: np.ndarray, shapes: np.ndarray, columns: dict[str, np.ndarray]) -> Layer:
        """The rows that have a shape in the extent, with their names and ids."""
        kept = ~shapely.is_missing(shapes)
        if self.extent:
            box = shapely.box(*self.extent)
            shapely.prepare(box)
            kept &= shapely.intersects(box, shapes)
        rows, columns = rows[kept], {field: values[kept] for field, values in columns.items()}
        columns = {"name": self.tag(rows, "name", None), **columns, "osm_id": self.osm_ids(rows)}
        return Layer(name, shapes[kept], WGS84, columns, self.path)

    def _tag(self, rows: np.ndarray, key: str) -> tuple[np.ndarray, list[str]]:
        """The positions among distinct `rows` that have the key, and their values."""
        tags = np.flatnonzero(self._all.keys == self._keys.index(key))
        if not len(tags):
            return tags, []
        position = np.full(len(self.kinds), -1, np.int32)
        position[rows] = np.arange(len(rows))
        positions = position[self._tag_rows[tags]]
        return positions[positions >= 0], self._all.values[tags[positions >= 0]].tolist()


def _span(xy: np.ndarray) -> Bounds | None:
    x, y = (values[values != NOWHERE] for values in xy.T)
    if not len(x):
        return None
    west, south, east, north = np.array([x.min(), y.min(), x.max(), y.max()]) / PER_DEGREE
    return widened((west, south, east, north), _BEYOND_DEGREES)
