"""Search for the pairs of an item and a street within a distance, with the kernels of `grid`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..defaults.spatial import MAX_LIMIT_M, MAX_LINE_KM, MAX_PAIRS, TOLERANCE_M
from ..defaults.streets import MAX_DISTANCE_M
from ..errors import GeoTopoError
from ..geodesy.ground import to_ecef, vertices
from ..geodesy.plane import LocalPlane
from ..io.layer import CrsLike
from ..progress import QUIET, Progress
from ..utils.arrays import kd_tree
from ..utils.parallel import in_threads, thread_count
from . import grid

# The outlines of items are cut into chords of at most this length.
_OUTLINE_CHORD_M = 30.0
_SMALLEST_CELL_M = 55.0
# The nearest street is sought within each of these distances in turn, and beyond them with a k-d tree.
_GRID_RADII_M = (20.0, 60.0, 180.0, 540.0)
_FAR_ITEMS_PER_STEP = 20_000
# Each thread that fills the grid needs its own array of counts.
_MAX_GRID_THREADS = 4
_CANDIDATES_PER_TASK = 1 << 20
# About this many candidates are tested to estimate whether a job would pass the limit on pairs.
_SAMPLED_CANDIDATES = 1 << 22


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of an item, a street and the metres between them, ordered by item and then by street.

    Attributes
    ----------
    item, street : arrays of int
        Positions in the input, counted from 0. Each pair comes once.
    distance : array of float
        Metres on the ground.

    Examples
    --------
    >>> import shapely
    >>> street = shapely.LineString([(24.94, 60.17), (24.95, 60.17)])
    >>> pairs = gt.assign([(24.945, 60.1701), (24.945, 60.17005)], [street], "EPSG:4326")
    >>> len(pairs), pairs.take(pairs.distance < 10).item.tolist()
    (2, [1])
    """

    item: np.ndarray
    street: np.ndarray
    distance: np.ndarray

    def __len__(self) -> int:
        return len(self.item)

    def take(self, rows: np.ndarray) -> "Pairs":
        """The rows with these numbers, or under this mask."""
        return Pairs(self.item[rows], self.street[rows], self.distance[rows])

    @staticmethod
    def join(parts: Sequence["Pairs"]) -> "Pairs":
        """The rows of several sets, one after another."""
        columns = zip(_columns(0), *((part.item, part.street, part.distance) for part in parts), strict=True)
        return Pairs(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Geometries:
    """A layer of `size` rows in ECEF: `parts` are points (n, 3) or chords (n, 6), each of the row `owner`."""

    parts: np.ndarray
    owner: np.ndarray
    size: int

    def take(self, rows: np.ndarray | slice) -> "Geometries":
        return Geometries(self.parts[rows], self.owner[rows], self.size)

    def usable(self) -> np.ndarray:
        """Return a mask of the rows that have a geometry to measure from."""
        usable = np.zeros(self.size, bool)
        usable[self.owner[np.isfinite(self.parts[:, 0])]] = True
        return usable


def convert_both(
    lines: ArrayLike | None,
    crs: CrsLike | None,
    items: ArrayLike | None,
    item_crs: CrsLike | None,
    progress: Progress,
) -> tuple[Geometries, Geometries]:
    """Convert the streets and the items to ECEF, on two threads."""
    with ThreadPoolExecutor(1) as pool:
        queries = pool.submit(convert_items, items, item_crs)
        streets = _to_chords(_as_shapes(lines), crs, grid.CHORD_M, keep_points=False)
        progress(0)
        return streets, queries.result()


def convert_items(items: ArrayLike | None, crs: CrsLike | None) -> Geometries:
    """Convert coordinates or geometries to ECEF points, or to the chords of their outlines."""
    array = np.asarray(items)
    if array.ndim == 2 and array.shape[1] in (2, 3):
        return Geometries(to_ecef(array[:, :2], crs), np.arange(len(array)), len(array))
    return _to_chords(_as_shapes(array), crs, _OUTLINE_CHORD_M, keep_points=True)


def find_pairs(
    streets: Geometries, items: Geometries, max_distance: float, nearest: bool, progress: Progress
) -> Pairs:
    """Return each item's streets within `max_distance` metres, or only the nearest of them."""
    if not 0 <= max_distance <= MAX_LIMIT_M:
        raise GeoTopoError(
            f"The distance must be from 0 to {MAX_LIMIT_M:,.0f} metres, not {max_distance!r}. "
            f"The usual one is {MAX_DISTANCE_M:g}."
        )
    if not nearest:
        return _index_in_grid(streets, items, max_distance).within_limit(progress)
    # Nearly all items find a street close by, so ever wider limits are searched for the few that are left.
    found = []
    in_grid, in_tree = progress.muted().stages("Searching nearby", "Searching far away")
    for radius, step in in_grid.steps(_GRID_RADII_M):
        if radius >= max_distance:
            found.append(_index_in_grid(streets, items, max_distance).run(step, nearest=True))
            break
        pairs = _index_in_grid(streets, items, radius).run(step, nearest=True)
        # At the rim of the search, a street that ties may lie just outside it.
        found.append(pairs.take(pairs.distance < radius - TOLERANCE_M))
        left = ~np.isin(items.owner, found[-1].item, kind="table") & np.isfinite(items.parts[:, 0])
        items = items.take(left)
        if not len(items.owner):
            break
    else:
        found.append(_nearest_far_away(streets, items, max_distance, in_tree))
    pairs = Pairs.join(found)
    rows = np.full(items.size, -1)
    rows[pairs.item] = np.arange(len(pairs))
    return pairs.take(rows[rows >= 0])


def _as_shapes(geometries: ArrayLike | None) -> np.ndarray:
    shapes = np.atleast_1d(np.asarray(geometries))
    if shapes.size and (shapes.ndim != 1 or shapes.dtype != object):
        raise GeoTopoError(
            "Give streets as shapely lines, and items as shapely geometries or an (n, 2) array, "
            f"not as {shapes.dtype} values of shape {shapes.shape}."
        )
    return shapes.astype(object, copy=False).ravel()


def _to_chords(shapes: np.ndarray, crs: CrsLike | None, chord_m: float, keep_points: bool) -> Geometries:
    xy, owner, joined = vertices(shapes)
    points = to_ecef(xy, crs)
    if keep_points and not joined.any():
        return Geometries(points, owner, len(shapes))
    counts = np.empty(len(points), np.intp)
    grid.count_chords(points, joined, chord_m, keep_points, counts)
    total = int(counts.sum())
    if (total - len(points)) * grid.CHORD_M > MAX_LINE_KM * 1000:
        raise GeoTopoError(
            f"The lines are over {MAX_LINE_KM * chord_m / grid.CHORD_M:,.0f} km long in all, which is the "
            "limit. Check the layer's coordinate system, or clip it to a region."
        )
    chords = np.empty((total, 6))
    grid.cut_chords(points, joined, counts, chords)
    return Geometries(chords, np.repeat(owner, counts), len(shapes))


def _columns(rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.empty(rows, np.intp), np.empty(rows, np.intp), np.empty(rows)


def _fill_grid(chords: np.ndarray, reach: float, cell_m: float, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return where each cell's list of chords starts, and the lists. One pass counts, and a second lists."""
    n_threads = min(thread_count(), _MAX_GRID_THREADS)
    bounds = np.linspace(0, len(chords), n_threads + 1).astype(int).tolist()
    ends, members = np.zeros((n_threads, (1 << bits) + 2), np.int32), np.empty(0, np.int32)

    def fill(thread: int) -> None:
        grid.fill_cells(
            chords, bounds[thread], bounds[thread + 1], reach, cell_m, bits, ends[thread], members
        )

    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(fill, range(n_threads)))
        members = np.empty(grid.counts_to_ends(ends), np.int32)
        list(pool.map(fill, range(n_threads)))
    return ends[0], members


def _index_in_grid(streets: Geometries, items: Geometries, limit: float) -> "_Search":
    """Index the streets in a grid. Each item's candidates are the chords in its cell."""
    reach = limit + _margin_m(items)
    cell_m = max(1.5 * reach, _SMALLEST_CELL_M)
    bits = max((2 * len(streets.parts)).bit_length(), 16)
    single_part = bool((items.owner[1:] > items.owner[:-1]).all())

    def locate() -> tuple[Geometries, np.ndarray]:
        cells = grid.find_cells(items.parts, cell_m, bits)
        if not single_part:
            return items, cells
        # Sorted by cell, neighbouring items find their candidates in the processor's cache.
        ordered = np.empty_like(cells), np.empty_like(items.parts), np.empty_like(items.owner)
        grid.sort_by_cell(cells, bits, items.parts, items.owner, ordered)
        return Geometries(*ordered[1:], items.size), ordered[0]

    with ThreadPoolExecutor(1) as pool:
        located = pool.submit(locate)
        starts, members = _fill_grid(streets.parts, reach, cell_m, bits)
        queries, cells = located.result()
    first = starts.take(cells)
    return _Search(
        streets, queries, float(limit), first, starts[1:].take(cells) - first, members, single_part
    )


def _nearest_far_away(streets: Geometries, items: Geometries, limit: float, progress: Progress) -> Pairs:
    """Find the nearest streets with a k-d tree, since a cell as wide as the limit could hold a city."""
    if not len(streets.parts):
        return Pairs.join([])
    middles = streets.parts[:, :3] + streets.parts[:, 3:] / 2
    # Rotated so that two axes lie along the ground, where the tree's boxes fit a city far better.
    axes = LocalPlane.around(middles).axes.T
    tree, margin = kd_tree(middles @ axes), grid.CHORD_M / 2 + _margin_m(items)
    found = []
    for rows in progress.slices(len(items.parts), _FAR_ITEMS_PER_STEP):
        queries = items.parts[rows, :3] @ axes
        bound = tree.query(queries, distance_upper_bound=limit + margin, workers=thread_count())[0]
        reach = np.where(np.isfinite(bound), bound + margin, 0)
        lists = tree.query_ball_point(queries, reach, workers=thread_count(), return_sorted=True)
        sizes = np.fromiter(map(len, lists), np.int32)
        first = np.cumsum(sizes, dtype=np.int32) - sizes
        members = np.fromiter(chain.from_iterable(lists), np.int32)
        search = _Search(streets, items.take(rows), float(limit), first, sizes, members, single_part=False)
        found.append(search.run(QUIET, nearest=True))
    return _nearest(_deduplicate(Pairs.join(found)))


def _margin_m(items: Geometries) -> float:
    """Return the margin to add to a search, since a chord of an outline is looked up by its start."""
    return TOLERANCE_M + (items.parts.shape[1] == 6) * _OUTLINE_CHORD_M


@dataclass(frozen=True, eq=False)
class _Search:
    """The candidates of part i of the items are the chords `members[first[i] : first[i] + sizes[i]]`.

    With `single_part`, each item has one part, and the items may come in any order.
    """

    streets: Geometries
    items: Geometries
    limit: float
    first: np.ndarray
    sizes: np.ndarray
    members: np.ndarray
    single_part: bool

    def within_limit(self, progress: Progress) -> Pairs:
        """Return all pairs, or refuse early if a sample of the items shows that there would be too many."""
        candidates = int(self.sizes.sum(dtype=np.int64))
        if candidates > MAX_PAIRS:
            stride = max(min(candidates // _SAMPLED_CANDIDATES, self.items.size // 50), 1)
            sample = self.run(progress.paused(), only=self.items.owner % stride == 0)
            if len(sample) * stride > 1.1 * MAX_PAIRS:
                raise self._too_many(f"about {len(sample) * stride:,}")
        return self._by_item(progress) if self.single_part else self.run(progress)

    def run(self, progress: Progress, nearest: bool = False, only: np.ndarray | None = None) -> Pairs:
        """Return the pairs in the order of the items' parts, of all parts or of those in the mask `only`."""
        sizes = self.sizes if only is None else self.sizes * only
        counted: list[int] = []

        def search(span: slice, step: Progress) -> Pairs:
            counts, street, distance = self._search(span, sizes)
            found = reduced(
                Pairs(np.repeat(self.items.owner[span], counts), street.astype(np.intp), distance)
            )
            self._count(counted, 0 if nearest else len(found), step)
            return found

        def reduced(pairs: Pairs) -> Pairs:
            pairs = pairs if self.single_part else _deduplicate(pairs)
            return _nearest(pairs) if nearest else pairs

        pairs = Pairs.join(in_threads(search, _spans(sizes), progress))
        # The parts of one item may have gone to two tasks.
        return pairs if self.single_part else reduced(pairs)

    def _by_item(self, progress: Progress) -> Pairs:
        """Return the pairs of single-part items, back in the order of their layer."""
        owner, counts, counted = self.items.owner, np.zeros(self.items.size, np.int32), list[int]()

        def search(span: slice, step: Progress) -> tuple[np.ndarray, ...]:
            own, street, distance = self._search(span, self.sizes)
            counts[owner[span]] = own
            self._count(counted, len(street), step)
            return owner[span], own, street, distance

        def move(lists: tuple[np.ndarray, ...], _: Progress) -> None:
            items, own, street, distance = lists
            grid.move_lists(items, own, street, distance, starts.take(items), columns)

        searching, ordering = progress.muted().stages("Searching", "Ordering the pairs")
        found = in_threads(search, _spans(self.sizes), searching)
        starts, columns = np.cumsum(counts, dtype=np.int32) - counts, _columns(int(counts.sum()))
        in_threads(move, found, ordering)
        return Pairs(*columns)

    def _count(self, counted: list[int], n_pairs: int, progress: Progress) -> None:
        """Add a task's pairs to a list that the threads share, and stop them all at the limit."""
        counted.append(n_pairs)
        if sum(counted) > MAX_PAIRS:
            raise self._too_many("more")
        progress(1)

    def _search(self, span: slice, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the number of streets near each part in the span, and those streets and their distances."""
        counts, room = np.empty_like(sizes[span]), int(sizes[span].sum())
        street, distance = np.empty(room, np.int32), np.empty(room)
        grid.search(
            self.items.parts[span], self.first[span], sizes[span], self.members, self.streets.parts,
            self.streets.owner, self.limit, counts, street, distance, *grid.search_buffers(sizes[span]),
        )  # fmt: skip
        for column in street, distance:
            column.resize(counts.sum(), refcheck=False)
        return counts, street, distance

    def _too_many(self, count: str) -> GeoTopoError:
        return GeoTopoError(
            f"The limit is {MAX_PAIRS:,} pairs of an item and a street, and a distance of {self.limit:,g} m "
            f"gives {count}. The distance is in metres and the usual one is {MAX_DISTANCE_M:g}: lower it, or "
            "keep the nearest street only."
        )


def _spans(sizes: np.ndarray) -> list[slice]:
    """Split the parts into slices with about equal numbers of candidates."""
    work = np.cumsum(sizes, dtype=np.int64)
    cuts = np.searchsorted(work, np.arange(0, work[-1:].sum(), _CANDIDATES_PER_TASK)[1:])
    return [slice(*span) for span in pairwise(np.unique([0, *cuts, len(work)]))]


def _run_starts(keys: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(keys, prepend=-1))


def _deduplicate(pairs: Pairs) -> Pairs:
    """Keep the shortest distance of each pair that several parts of an item found."""
    keys = pairs.item * (pairs.street.max(initial=0) + 1) + pairs.street
    order = np.argsort(keys, kind="stable")
    starts = _run_starts(keys[order])
    firsts = order[starts]
    return Pairs(pairs.item[firsts], pairs.street[firsts], np.minimum.reduceat(pairs.distance[order], starts))


def _nearest(pairs: Pairs) -> Pairs:
    """Keep each item's nearest street, and the first of those that tie."""
    starts = _run_starts(pairs.item)
    shortest = np.repeat(np.minimum.reduceat(pairs.distance, starts), np.diff(starts, append=len(pairs)))
    tied = np.flatnonzero(pairs.distance <= shortest + TOLERANCE_M)
    return pairs.take(tied[_run_starts(pairs.item[tied])])
