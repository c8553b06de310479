"""Which streets lie within a distance of each item, in metres on the ground."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ..defaults.spatial import MAX_LIMIT_M, MAX_LINE_KM, MAX_PAIRS, TOLERANCE_M
from ..defaults.streets import MAX_DISTANCE_M
from ..errors import GeoTopoError
from ..parallel import map_tasks
from ..progress import QUIET, Progress
from . import grid
from .ground import to_space, vertices

_OUTLINE_PIECE_M = 30.0
_SMALLEST_CELL_M = 40.0
_FIRST_RADIUS_M = 60.0
_CANDIDATES_PER_TASK = 1 << 19


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of an item, a street and the metres between them, ordered by item and then by street."""

    item: np.ndarray
    street: np.ndarray
    distance: np.ndarray

    def __len__(self) -> int:
        return len(self.item)

    def take(self, rows: np.ndarray) -> "Pairs":
        return Pairs(self.item[rows], self.street[rows], self.distance[rows])

    @staticmethod
    def join(parts: Sequence["Pairs"]) -> "Pairs":
        """The rows of several sets, one after another."""
        return Pairs(
            np.concatenate([np.empty(0, np.intp), *(part.item for part in parts)]),
            np.concatenate([np.empty(0, np.intp), *(part.street for part in parts)]),
            np.concatenate([np.empty(0), *(part.distance for part in parts)]),
        )


@dataclass(frozen=True, eq=False)
class Placed:
    """A layer in space: points (n, 3) or pieces (n, 6), and the row that each belongs to."""

    parts: np.ndarray
    owner: np.ndarray
    size: int

    def take(self, rows: np.ndarray) -> "Placed":
        return Placed(self.parts[rows], self.owner[rows], self.size)

    def usable(self) -> np.ndarray:
        """Which rows of the layer have anything to measure from."""
        usable = np.zeros(self.size, bool)
        usable[self.owner[np.isfinite(self.parts[:, 0])]] = True
        return usable


def assign(
    items: Any,
    lines: Any,
    crs: Any,
    max_distance: float = MAX_DISTANCE_M,
    *,
    nearest: bool = False,
    item_crs: Any = None,
    progress: Progress = QUIET,
) -> Pairs:
    """Pair each item with every street within `max_distance` metres on the ground, the limit included.

    `items` is an (n, 2) array of coordinates or a sequence of shapely geometries, in `item_crs` if that
    differs from `crs`. Polygons are measured from their outline. Z is ignored. Missing, empty and NaN
    geometries and streets of no length match nothing. With `nearest`, an item keeps its nearest street
    alone; of streets that are equally near to a millimetre, the first in `lines`.
    """
    streets, probes = place(lines, crs, items, crs if item_crs is None else item_crs, progress)
    return find_pairs(streets, probes, max_distance, nearest, progress)


def place(lines: Any, crs: Any, items: Any, item_crs: Any, progress: Progress) -> tuple[Placed, Placed]:
    """Streets and items in space."""
    with ThreadPoolExecutor(1) as pool:
        probes = pool.submit(place_items, items, item_crs)
        streets = place_streets(lines, crs)
        progress(0)
        return streets, probes.result()


def place_streets(lines: Any, crs: Any) -> Placed:
    return _cut(_as_shapes(lines), crs, grid.PIECE_M, keep_dots=False)


def place_items(items: Any, crs: Any) -> Placed:
    array = np.asarray(items)
    if array.ndim == 2 and array.shape[1] in (2, 3):
        return Placed(to_space(array[:, :2], crs), np.arange(len(array)), len(array))
    return _cut(_as_shapes(array), crs, _OUTLINE_PIECE_M, keep_dots=True)


def find_pairs(
    streets: Placed, items: Placed, max_distance: float, nearest: bool, progress: Progress
) -> Pairs:
    if not 0 <= max_distance <= MAX_LIMIT_M:
        raise GeoTopoError(
            f"The distance must be from 0 to {MAX_LIMIT_M:,.0f} metres, not {max_distance!r}. "
            f"The usual one is {MAX_DISTANCE_M:g}."
        )
    if not nearest:
        return _Search(streets, items, max_distance).within_limit(progress)
    # Nearly all items find a street close by, so a wide limit is searched for the few that are left.
    radii = [float(max_distance)]
    while radii[0] > _FIRST_RADIUS_M:
        radii.insert(0, radii[0] / 3)
    found = []
    for step, radius in enumerate(radii):
        pairs = _Search(streets, items, radius).run(_nearest, progress.step(step, len(radii)))
        if radius == max_distance:
            found.append(pairs)
            break
        # At the rim of the search, a street that ties may lie just outside it.
        found.append(pairs.take(pairs.distance < radius - TOLERANCE_M))
        items = items.take(~np.isin(items.owner, found[-1].item, kind="table"))
        if not len(items.owner):
            break
    pairs = Pairs.join(found)
    return pairs.take(np.argsort(pairs.item, kind="stable")) if len(found) > 1 else pairs


def _as_shapes(geometries: Any) -> np.ndarray:
    shapes = np.atleast_1d(np.asarray(geometries))
    if shapes.size and (shapes.ndim != 1 or shapes.dtype != object):
        raise GeoTopoError(
            "Give streets as shapely lines, and items as shapely geometries or an (n, 2) array, "
            f"not as {shapes.dtype} values of shape {shapes.shape}."
        )
    return shapes.astype(object, copy=False).ravel()


def _cut(shapes: np.ndarray, crs: Any, piece_m: float, keep_dots: bool) -> Placed:
    xy, owner, joined = vertices(shapes)
    points = to_space(xy, crs)
    if keep_dots and not joined.any():
        return Placed(points, owner, len(shapes))
    counts = np.empty(len(points), np.intp)
    grid.count_pieces(points, joined, piece_m, keep_dots, counts)
    total = int(counts.sum())
    if (total - len(points)) * grid.PIECE_M > MAX_LINE_KM * 1000:
        raise GeoTopoError(
            f"The lines are over {MAX_LINE_KM * piece_m / grid.PIECE_M:,.0f} km long in all, which is the "
            "limit. Check the layer's coordinate system, or clip it to a region."
        )
    pieces = np.empty((total, 6))
    grid.cut_pieces(points, joined, counts, pieces)
    return Placed(pieces, np.repeat(owner, counts), len(shapes))


class _Search:
    """A grid over the streets for one distance, with each item's list of candidates in it."""

    def __init__(self, streets: Placed, items: Placed, limit: float) -> None:
        self.streets, self.items, self.limit = streets, items, float(limit)
        self.outlines = items.parts.shape[1] == 6
        # A piece of outline is looked up by its start.
        reach = self.limit + TOLERANCE_M + self.outlines * _OUTLINE_PIECE_M
        cell_m = max(1.5 * reach, _SMALLEST_CELL_M)
        bits = max((2 * len(streets.parts)).bit_length(), 16)
        starts = np.zeros((1 << bits) + 1, np.int32)
        grid.fill_cells(streets.parts, reach, cell_m, bits, starts, np.empty(0, np.int32))
        np.cumsum(starts, out=starts)
        self.members = np.empty(starts[-1], np.int32)
        grid.fill_cells(streets.parts, reach, cell_m, bits, starts, self.members)
        self.first, self.sizes = np.empty((2, len(items.parts)), np.int32)
        grid.find_cells(items.parts, cell_m, bits, starts, self.first, self.sizes)

    def within_limit(self, progress: Progress) -> Pairs:
        """All pairs, unless a sample of the items shows that there would be too many."""
        candidates = int(self.sizes.sum(dtype=np.int64))
        if candidates > MAX_PAIRS:
            stride = max(min(candidates // (8 * _CANDIDATES_PER_TASK), self.items.size // 50), 1)
            sample = self.run(lambda pairs: pairs, progress.part(0, 0), self.items.owner % stride == 0)
            if len(sample) * stride > 1.1 * MAX_PAIRS:
                raise self._too_many(f"about {len(sample) * stride:,}")
        return self.run(lambda pairs: pairs, progress)

    def run(
        self, keep: Callable[[Pairs], Pairs], progress: Progress, only: np.ndarray | None = None
    ) -> Pairs:
        sizes = self.sizes if only is None else self.sizes * only
        work = np.cumsum(sizes, dtype=np.int64)
        cuts = np.searchsorted(work, np.arange(0, work[-1] if len(work) else 0, _CANDIDATES_PER_TASK)[1:])
        spans = [slice(*span) for span in pairwise(np.unique([0, *cuts, len(work)]))]

        def task(_: None, span: slice, __: Progress) -> Pairs:
            return keep(self._search(span, sizes[span]))

        parts, total = {}, 0
        for index, part in map_tasks(task, None, spans, len(spans), progress=progress):
            parts[index] = part
            total += len(part)
            if total > MAX_PAIRS:
                raise self._too_many("more")
        pairs = Pairs.join([parts[index] for index in range(len(spans))])
        # The parts of one item may have gone to two tasks.
        split = any(self.items.owner[span.start] == self.items.owner[span.start - 1] for span in spans[1:])
        return keep(_once_each(pairs)) if split else pairs

    def _search(self, span: slice, sizes: np.ndarray) -> Pairs:
        room = int(sizes.sum()) + 1
        found = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
        owner, lists = self.items.owner[span], (self.first[span], sizes, self.members)
        streets = self.streets.parts, self.streets.owner
        n = grid.search(self.items.parts[span], owner, *lists, *streets, self.limit, *found)
        pairs = Pairs(*(column[:n].copy() for column in found))
        return _once_each(pairs) if (owner[1:] == owner[:-1]).any() else pairs

    def _too_many(self, count: str) -> GeoTopoError:
        return GeoTopoError(
            f"The limit is {MAX_PAIRS:,} pairs of an item and a street, and a distance of {self.limit:,g} m "
            f"gives {count}. The distance is in metres and the usual one is {MAX_DISTANCE_M:g}: lower it, or "
            "keep the nearest street only."
        )


def _run_starts(keys: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(keys, prepend=-1))


def _once_each(pairs: Pairs) -> Pairs:
    """The shortest distance of each pair that several parts of an item found."""
    keys = pairs.item * (pairs.street.max(initial=0) + 1) + pairs.street
    order = np.argsort(keys, kind="stable")
    starts = _run_starts(keys[order])
    firsts = order[starts]
    return Pairs(pairs.item[firsts], pairs.street[firsts], np.minimum.reduceat(pairs.distance[order], starts))


def _nearest(pairs: Pairs) -> Pairs:
    starts = _run_starts(pairs.item)
    shortest = np.repeat(np.minimum.reduceat(pairs.distance, starts), np.diff(starts, append=len(pairs)))
    tied = np.flatnonzero(pairs.distance <= shortest + TOLERANCE_M)
    return pairs.take(tied[_run_starts(pairs.item[tied])])
