"""Streets from junction to junction, however their rows were cut, doubled or ordered."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..utils.arrays import count_up
from .linear_reference import LinearReference

_SAME_VERTEX_M = 0.02
_SNAP_M = 0.75
# Two rows this long that meet away from a junction were parted on purpose, and stay apart.
_MEANT_ROW_M = 25.0
# A longer stretch is cut into equal parts, since a street can change between two junctions.
_USUAL_SEGMENT_M = 150.0
_SLIVER_M = 0.01


@dataclass(frozen=True, eq=False)
class Segments:
    """Each lies on `course` from `starts` for `lengths` metres, between the two junctions in `ends`.

    Their order depends on where they are, and not on the order of the rows.
    """

    course: LinearReference
    starts: np.ndarray
    lengths: np.ndarray
    ends: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def along(self, metres: np.ndarray | float) -> np.ndarray:
        """The point that lies so far along each segment."""
        margin = np.minimum(self.lengths / 2, 1e-4)
        return self.course.at(self.starts + np.clip(metres, margin, self.lengths - margin))[0]

    @cached_property
    def middles(self) -> np.ndarray:
        return self.along(self.lengths / 2)

    @cached_property
    def chords(self) -> np.ndarray:
        return self.along(self.lengths) - self.along(0)

    @cached_property
    def straightness(self) -> np.ndarray:
        """The distance between a segment's ends, as a share of its length."""
        return np.minimum(np.linalg.norm(self.chords, axis=1) / self.lengths, 1)

    def stations(self, spacing_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Evenly spaced points: their segment, their place in space, and the street's direction there."""
        counts = np.maximum(np.round(self.lengths / spacing_m), 1).astype(int)
        segment, rank = count_up(counts)
        return segment, *self.course.at(
            self.starts[segment] + (rank + 0.5) * (self.lengths / counts)[segment]
        )


@dataclass(frozen=True, eq=False)
class Cuts:
    """The rows' edges, cut where one segment ends and the next begins.

    Each cut lies on `edge`, begins `offset` metres along it, and belongs to `segment`.
    """

    edge: np.ndarray
    offset: np.ndarray
    lengths: np.ndarray
    segment: np.ndarray


def find_segments(
    edges: LinearReference, opens: np.ndarray, row_lengths: np.ndarray
) -> tuple[Segments, Cuts]:
    """`opens` marks the edges with which a line begins, and `row_lengths` is each edge's row's length."""
    closes = np.roll(opens, -1)
    nodes = _nodes(edges, opens, closes)
    count = int(nodes.max(initial=-1)) + 1
    _, first, link_of = np.unique(
        nodes.min(axis=0) * count + nodes.max(axis=0), return_index=True, return_inverse=True
    )
    links = np.sort(nodes[:, first], axis=0)

    shortest_ending = np.full(count, np.inf)
    for side, ending in enumerate([opens, closes]):
        np.minimum.at(shortest_ending, nodes[side, ending], row_lengths[ending])
    degree = np.bincount(links[:, links[0] != links[1]].ravel(), minlength=count)
    passed = (degree == 2) & ~(np.isfinite(shortest_ending) & (shortest_ending >= _MEANT_ROW_M))
    order, entry, begins = _walk(links[0], links[1], passed)

    source = first[order]
    backwards = (nodes[0, source] != entry)[:, None]
    steps = edges.steps[source]
    course = LinearReference(
        edges.starts[source] + backwards * steps, np.where(backwards, -steps, steps), edges.lengths[source]
    )
    chain = np.cumsum(begins) - 1
    chain_lengths = np.bincount(chain, course.lengths)
    parts = np.maximum(np.round(chain_lengths / _USUAL_SEGMENT_M), 1).astype(int)
    owner, rank = count_up(parts)
    lengths = (chain_lengths / parts)[owner]
    inner = count + np.arange(len(owner))
    last_node = (links.sum(axis=0)[order] - entry)[np.roll(begins, -1)]
    ends = np.column_stack(
        [
            np.where(rank == 0, entry[begins][owner], inner - 1),
            np.where(rank == parts[owner] - 1, last_node[owner], inner),
        ]
    )
    ends = np.unique(ends, return_inverse=True)[1].reshape(-1, 2)
    segments = Segments(course, course.run[begins][owner] + rank * lengths, lengths, ends)

    place = np.empty(len(order), int)
    place[order] = np.arange(len(order))
    place = place[link_of]
    return segments, _cuts(segments, place, nodes[0] == entry[place], edges.lengths)


def _nodes(edges: LinearReference, opens: np.ndarray, closes: np.ndarray) -> np.ndarray:
    """2 x edges: a number for each end, shared by those in one place, and by line ends that nearly are."""
    points = np.vstack([edges.starts, (edges.starts + edges.steps)[closes]])
    cells = np.round(points / _SAME_VERTEX_M).astype(np.int64)
    _, first, node = np.unique(
        cells @ np.array([1, 1_073_741_827, 1_152_921_513_196_781_603]),
        return_index=True,
        return_inverse=True,
    )
    heads, tails = node[: len(opens)], np.roll(node[: len(opens)], -1)
    tails[closes] = node[len(opens) :]
    line_ends = np.unique(np.append(heads[opens], tails[closes]))
    if not len(line_ends):
        return np.array([heads, tails])

    from scipy.spatial import cKDTree

    places = points[first]
    tree = cKDTree(places, balanced_tree=False, compact_nodes=False)
    near = cKDTree(places[line_ends], balanced_tree=False).sparse_distance_matrix(
        tree, _SNAP_M, output_type="ndarray"
    )
    touching = sparse.csr_matrix(
        (np.ones(len(near), bool), (line_ends[near["i"]], near["j"])), (len(places),) * 2
    )
    return connected_components(touching, directed=False)[1].astype(np.int64)[np.array([heads, tails])]


@numba.njit(cache=True, nogil=True)
def _walk(a: np.ndarray, b: np.ndarray, passed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The links in the order of their chains, the node at which each is entered, and which begin a chain."""
    both = np.zeros(len(passed), np.int64)
    for link in range(len(a)):
        if a[link] != b[link]:
            both[a[link]] += link
            both[b[link]] += link
    order, entry = np.empty(len(a), np.int64), np.empty(len(a), np.int64)
    begins, seen, done = np.zeros(len(a), np.bool_), np.zeros(len(a), np.bool_), 0
    # What the first round leaves are rings without a junction.
    for rings in (False, True):
        for start in range(len(a)):
            if seen[start] or (passed[a[start]] and passed[b[start]] and not rings):
                continue
            link, node = start, b[start] if passed[a[start]] else a[start]
            begins[done] = True
            while not seen[link]:
                seen[link], order[done], entry[done] = True, link, node
                done += 1
                node = a[link] + b[link] - node
                if passed[node] and a[link] != b[link]:
                    link = both[node] - link
    return order, entry, begins


def _cuts(segments: Segments, place: np.ndarray, forwards: np.ndarray, edge_lengths: np.ndarray) -> Cuts:
    """`place` is where each of the rows' edges lies on the segments' course."""
    low, span = segments.course.run[place], segments.course.lengths[place]
    margin = np.minimum(span / 2, _SLIVER_M)
    first, last = (
        np.searchsorted(segments.starts, at, side="right") - 1 for at in (low + margin, low + span - margin)
    )
    last = np.maximum(last, first)
    edge, rank = count_up(last - first + 1)
    forwards, low, span = forwards[edge], low[edge], span[edge]
    segment = np.where(forwards, first[edge] + rank, last[edge] - rank)
    start = np.where(segment == first[edge], 0, (segments.starts[segment] - low) / span)
    stop = np.where(
        segment == last[edge], 1, (segments.starts[segment] + segments.lengths[segment] - low) / span
    )
    metres = edge_lengths[edge]
    return Cuts(edge, np.where(forwards, start, 1 - stop) * metres, (stop - start) * metres, segment)
