"""How streets connect, which run on into each other, and which are two sides of one road."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import unit_rows
from ..layer import Layer
from ..progress import Progress
from .ground import to_space, vertices

_SNAP_M = 0.5
# The direction in which a street leaves a junction is taken this far along it, past any flare.
_HEADING_M = 25.0
_STRAIGHT_ON_COSINE = np.cos(np.radians(35))
_PARALLEL_COSINE = np.cos(np.radians(15))
_WIDEST_MEDIAN_M = 25.0
_MOST_ARMS = 12


@dataclass(frozen=True, eq=False)
class StreetGraph:
    """The streets as a graph. Each part is worked out when first needed."""

    streets: Layer

    def prepare(self, progress: Progress, *, connections: bool) -> None:
        """Work the parts out one by one, so that a large city can be cancelled between them."""
        parts = ["lengths", "road", *(["_nodes", "junctions", "straight_on"] if connections else [])]
        for part in progress.each(parts):
            getattr(self, part)
        progress(1)

    @cached_property
    def _trace(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each vertex in space, its street, whether it ends a line, and the metres run up to it."""
        xy, street, joined = vertices(self.streets.shapes())
        points = to_space(xy, self.streets.crs)
        on_earth = np.isfinite(points).all(axis=1)
        joined = joined & on_earth & np.roll(on_earth, -1)
        points[~on_earth] = 0
        steps = np.linalg.norm(np.diff(points, axis=0, append=points[-1:]), axis=1) * joined
        return points, street, joined != np.roll(joined, 1), np.cumsum(steps) - steps

    @cached_property
    def _spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and last vertex of each street."""
        street, rows = self._trace[1], np.arange(len(self.streets))
        first = np.minimum(np.searchsorted(street, rows), len(street) - 1)
        return first, np.maximum(np.searchsorted(street, rows, side="right") - 1, first)

    @cached_property
    def lengths(self) -> np.ndarray:
        first, last = self._spans
        return self._trace[3][last] - self._trace[3][first]

    @property
    def has_line(self) -> np.ndarray:
        return self.lengths > 1e-6

    @cached_property
    def straightness(self) -> np.ndarray:
        """The distance between a street's ends, as a share of its length."""
        return np.minimum(np.linalg.norm(self._chords, axis=1) / np.maximum(self.lengths, 1e-6), 1)

    @cached_property
    def junctions(self) -> sparse.csr_matrix:
        """Streets x junctions. A junction is where a line ends, so a bridge meets nothing below it."""
        _, street, is_end, _ = self._trace
        at_junction = np.bincount(self._nodes, is_end)[self._nodes] > 0
        at_junction &= self.has_line[street]
        junction = np.unique(self._nodes[at_junction], return_inverse=True)[1]
        arms = np.where(is_end, 1, 2)[at_junction].astype(np.float32)
        shape = (len(self.streets), junction.max(initial=0) + 1)
        return sparse.csr_matrix((arms, (street[at_junction], junction)), shape)

    @cached_property
    def straight_on(self) -> sparse.csr_matrix:
        """Streets x streets: 1 where one carries on as the other through a junction."""
        rows = np.flatnonzero(self.has_line)
        points, street = self._trace[0], np.tile(rows, 2)
        ends = np.concatenate([span[rows] for span in self._spans])
        reach = np.minimum(self.lengths[rows], _HEADING_M)
        heading = unit_rows(self.along(street, np.append(reach, self.lengths[rows] - reach)) - points[ends])
        node = self._nodes[ends]
        order = np.argsort(node, kind="stable")
        pairs = []
        for gap in range(1, _MOST_ARMS):
            meet = np.flatnonzero(node[order[gap:]] == node[order[:-gap]])
            pairs.append([order[meet], order[meet + gap]])
        a, b = np.concatenate(pairs, axis=1)
        straight = (_dot(heading[a], heading[b]) < -_STRAIGHT_ON_COSINE) & (street[a] != street[b])
        links = sparse.csr_matrix(
            (np.ones(straight.sum(), np.float32), (street[a[straight]], street[b[straight]])),
            (len(self.streets),) * 2,
        )
        return (links + links.T).sign()

    @cached_property
    def road(self) -> np.ndarray:
        """A number from 0 for each street, which the two sides of a dual carriageway share."""
        from scipy.spatial import cKDTree

        rows = np.flatnonzero(self.has_line & (self.straightness > 0.7))
        leader = np.arange(len(self.streets))
        if len(rows) > 1:
            lengths, direction = self.lengths[rows], unit_rows(self._chords[rows])
            middles = self.along(rows, lengths / 2)
            tree = cKDTree(middles, balanced_tree=False)
            near = tree.query(middles, k=5, distance_upper_bound=2 * _WIDEST_MEDIAN_M, workers=-1)[1]
            a, rank = np.nonzero((near < len(rows)) & (near != np.arange(len(rows))[:, None]))
            b = near[a, rank]
            offset = middles[b] - middles[a]
            ahead = np.abs(_dot(offset, direction[a]))
            aside = np.sqrt(np.maximum(_dot(offset, offset) - ahead**2, 0))
            shorter, longer = np.minimum(lengths[a], lengths[b]), np.maximum(lengths[a], lengths[b])
            side_by_side = (
                (np.abs(_dot(direction[a], direction[b])) > _PARALLEL_COSINE)
                & (aside < np.minimum(_WIDEST_MEDIAN_M, shorter))
                & (ahead < longer / 4)
                & (shorter > longer / 2)
            )
            twin = np.arange(len(rows))
            # Neighbours come nearest first, and each street takes the nearest that fits.
            has_twin, nearest = np.unique(a[side_by_side], return_index=True)
            twin[has_twin] = b[side_by_side][nearest]
            mutual = twin[twin] == np.arange(len(rows))
            leader[rows[mutual]] = np.minimum(rows, rows[twin])[mutual]
        return np.unique(leader, return_inverse=True)[1]

    @cached_property
    def counted_lengths(self) -> np.ndarray:
        """Lengths in which a dual carriageway counts once."""
        return self.lengths / np.bincount(self.road)[self.road]

    @cached_property
    def _nodes(self) -> np.ndarray:
        """A number for each vertex, shared by those in the same place."""
        cells = np.round(self._trace[0] / _SNAP_M).astype(np.int64)
        return np.unique(cells @ np.array([1, 67_108_879, 4_503_601_640_636_641]), return_inverse=True)[1]

    @cached_property
    def _chords(self) -> np.ndarray:
        first, last = self._spans
        return self._trace[0][last] - self._trace[0][first]

    def along(self, street: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """The points in space that lie so many metres along these streets."""
        points, _, _, run = self._trace
        first, last = (span[street] for span in self._spans)
        target = run[first] + metres
        after = np.clip(np.searchsorted(run, target), first + 1, last)
        fraction = (target - run[after - 1]) / np.maximum(run[after] - run[after - 1], 1e-9)
        return points[after - 1] + (points[after] - points[after - 1]) * fraction[:, None]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)
