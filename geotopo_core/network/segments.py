"""Node the lines of a street layer and cut them into segments, which run from junction to junction."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from ..utils.arrays import component_labels, count_up, kd_tree, unit_rows

# Vertices in the same cube of this size are one node.
_SAME_VERTEX_M = 0.02
# The end of a line is snapped to any vertex within this distance.
_SNAP_M = 0.75
# Two rows of at least this length that meet end to end were split on purpose, and stay two segments.
_DELIBERATE_ROW_M = 25.0
# A longer stretch between junctions is cut into equal parts, since a street can change along it.
_TYPICAL_SEGMENT_M = 150.0
# An edge is not cut for a part shorter than this.
_SLIVER_M = 0.01


@dataclass(frozen=True, eq=False)
class LinearReference:
    """Linear referencing: straight ECEF edges end to end, so that one distance identifies a point on any.

    `starts` and `vectors` have shape (n_edges, 3): each edge's first point, and the vector to its last.
    """

    starts: np.ndarray
    vectors: np.ndarray
    lengths: np.ndarray

    @cached_property
    def start_m(self) -> np.ndarray:
        """The distance at which each edge begins."""
        return np.cumsum(self.lengths) - self.lengths

    def at(self, metres: np.ndarray, edges: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the points at these distances, and the unit direction of the line at each.

        Pass `edges` to choose the edge where one ends and the next begins.
        """
        edges = self.edge_at(metres) if edges is None else edges
        points, directions = np.empty((len(edges), 3)), np.empty((len(edges), 3))
        offsets = metres - self.start_m[edges]
        _interpolate(self.starts, self.vectors, self.lengths, edges, offsets, points, directions)
        return points, directions

    def edge_at(self, metres: np.ndarray) -> np.ndarray:
        """Return the index of the edge at each distance."""
        return np.maximum(np.searchsorted(self.start_m, metres, side="right") - 1, 0)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _interpolate(
    starts: np.ndarray,
    vectors: np.ndarray,
    lengths: np.ndarray,
    edges: np.ndarray,
    offsets: np.ndarray,
    points: np.ndarray,
    directions: np.ndarray,
) -> None:
    for i in range(len(edges)):
        for axis in range(3):
            directions[i, axis] = vectors[edges[i], axis] / lengths[edges[i]]
            points[i, axis] = starts[edges[i], axis] + directions[i, axis] * offsets[i]


@dataclass(frozen=True, eq=False)
class Segments:
    """Segment i covers `lengths[i]` metres of `reference` from `starts[i]`, between the junctions `ends[i]`.

    The segments do not depend on how the layer's rows were cut, duplicated or ordered.
    """

    reference: LinearReference
    starts: np.ndarray
    lengths: np.ndarray
    ends: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def along(self, metres: np.ndarray | float, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the ECEF point at a distance along each segment, or along each of `which`."""
        lengths = self.lengths[which]
        margin = np.minimum(lengths / 2, 1e-4)
        return self.reference.at(self.starts[which] + np.clip(metres, margin, lengths - margin))[0]

    @cached_property
    def middles(self) -> np.ndarray:
        return self.along(self.lengths / 2)

    @cached_property
    def end_points(self) -> np.ndarray:
        """The first point of every segment, and then the last of every segment, as in `ends.T.ravel()`."""
        return np.vstack([self.along(0), self.along(self.lengths)])

    @cached_property
    def straightness(self) -> np.ndarray:
        """The distance between each segment's ends, divided by its length."""
        chords = self.along(self.lengths) - self.along(0)
        return np.minimum(np.linalg.norm(chords, axis=1) / self.lengths, 1)

    def divide(self, spacing_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Divide each segment into equal steps of about `spacing_m`.

        Return each step's segment, the distance along it to the step's middle, and the step's length.
        """
        counts = np.maximum(np.round(self.lengths / spacing_m), 1).astype(int)
        segment, rank = count_up(counts)
        step_m = (self.lengths / counts)[segment]
        return segment, (rank + 0.5) * step_m, step_m

    def stations(self, spacing_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sample evenly spaced points, at least one a segment. Return their segments, points and headings."""
        segment, metres, _ = self.divide(spacing_m)
        return segment, *self.reference.at(self.starts[segment] + metres)

    def both_sides(self, spacing_m: float, offset_m: float) -> tuple[np.ndarray, np.ndarray]:
        """Return each station's segment, and the points `offset_m` left of all stations and then right."""
        segment, points, headings = self.stations(spacing_m)
        sideways = offset_m * np.cross(unit_rows(points), headings)
        return segment, np.vstack([points + sideways, points - sideways])


@dataclass(frozen=True, eq=False)
class EdgeParts:
    """The layer's edges, split where one segment ends and the next begins.

    Part i begins `offset[i]` metres along `edge[i]`, and belongs to `segment[i]`.
    """

    edge: np.ndarray
    offset: np.ndarray
    lengths: np.ndarray
    segment: np.ndarray


def find_segments(
    edges: LinearReference, starts_line: np.ndarray, row_lengths: np.ndarray
) -> tuple[Segments, EdgeParts]:
    """Build the segments from a layer's straight edges.

    `starts_line` marks the first edge of each line, and `row_lengths` is the length of each edge's row.
    A link is an edge without its duplicates, and a chain is a run of links between two junctions.
    """
    ends_line = np.roll(starts_line, -1)
    nodes = _number_nodes(edges, starts_line, ends_line)
    n_nodes = int(nodes.max(initial=-1)) + 1
    _, first_edge, link_of_edge = np.unique(
        nodes.min(axis=0) * n_nodes + nodes.max(axis=0), return_index=True, return_inverse=True
    )
    links = np.sort(nodes[:, first_edge], axis=0)

    shortest_row_ending = np.full(n_nodes, np.inf)
    for side, ending in enumerate([starts_line, ends_line]):
        np.minimum.at(shortest_row_ending, nodes[side, ending], row_lengths[ending])
    deliberate_split = np.isfinite(shortest_row_ending) & (shortest_row_ending >= _DELIBERATE_ROW_M)
    degree = np.bincount(links[:, links[0] != links[1]].ravel(), minlength=n_nodes)
    order, entry, starts_chain = _trace_chains(links[0], links[1], (degree == 2) & ~deliberate_split)

    source = first_edge[order]
    backwards = (nodes[0, source] != entry)[:, None]
    vectors = edges.vectors[source]
    reference = LinearReference(
        edges.starts[source] + backwards * vectors,
        np.where(backwards, -vectors, vectors),
        edges.lengths[source],
    )
    last_nodes = (links.sum(axis=0)[order] - entry)[np.roll(starts_chain, -1)]
    segments = _divide_chains(reference, starts_chain, entry[starts_chain], last_nodes, n_nodes)

    position = np.argsort(order)[link_of_edge]
    return segments, _split_edges(segments, position, nodes[0] == entry[position], edges.lengths)


def _number_nodes(edges: LinearReference, starts_line: np.ndarray, ends_line: np.ndarray) -> np.ndarray:
    """Return the node at both ends of each edge, shape (2, n_edges), after snapping the ends of lines."""
    n_edges = len(starts_line)
    points = np.vstack([edges.starts, (edges.starts + edges.vectors)[ends_line]])
    cubes = np.round(points / _SAME_VERTEX_M).astype(np.int64)
    hashes = cubes @ np.array([1, 1_073_741_827, 1_152_921_513_196_781_603])
    _, first, node = np.unique(hashes, return_index=True, return_inverse=True)
    heads, tails = node[:n_edges], np.roll(node[:n_edges], -1)
    tails[ends_line] = node[n_edges:]
    line_ends = np.unique(np.append(heads[starts_line], tails[ends_line]))
    if not len(line_ends):
        return np.array([heads, tails])

    points = points[first]
    near = kd_tree(points[line_ends]).sparse_distance_matrix(kd_tree(points), _SNAP_M, output_type="ndarray")
    return component_labels(line_ends[near["i"]], near["j"], len(points))[np.array([heads, tails])]


@numba.njit(cache=True, nogil=True)
def _trace_chains(
    a: np.ndarray, b: np.ndarray, is_interior: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Follow the links from node `a` to node `b` through the interior nodes, which have two links each.

    Return the links chain by chain, the node by which each is entered, and a mask of each chain's first.
    """
    # At an interior node, subtracting one link's index from this sum gives the other's.
    link_sum = np.zeros(len(is_interior), np.int64)
    for link in range(len(a)):
        if a[link] != b[link]:
            link_sum[a[link]] += link
            link_sum[b[link]] += link
    order, entry = np.empty(len(a), np.int64), np.empty(len(a), np.int64)
    starts_chain, seen, done = np.zeros(len(a), np.bool_), np.zeros(len(a), np.bool_), 0
    # The second pass picks up rings that have no junction.
    for rings in (False, True):
        for start in range(len(a)):
            if seen[start] or (is_interior[a[start]] and is_interior[b[start]] and not rings):
                continue
            link, node = start, b[start] if is_interior[a[start]] else a[start]
            starts_chain[done] = True
            while not seen[link]:
                seen[link], order[done], entry[done] = True, link, node
                done += 1
                node = a[link] + b[link] - node
                if is_interior[node] and a[link] != b[link]:
                    link = link_sum[node] - link
    return order, entry, starts_chain


def _divide_chains(
    reference: LinearReference,
    starts_chain: np.ndarray,
    first_nodes: np.ndarray,
    last_nodes: np.ndarray,
    n_nodes: int,
) -> Segments:
    """Cut each chain into equal segments, with a new junction at every cut."""
    chain_lengths = np.bincount(np.cumsum(starts_chain) - 1, reference.lengths)
    n_parts = np.maximum(np.round(chain_lengths / _TYPICAL_SEGMENT_M), 1).astype(int)
    chain, rank = count_up(n_parts)
    lengths = (chain_lengths / n_parts)[chain]
    new_node = n_nodes + np.arange(len(chain))
    heads = np.where(rank == 0, first_nodes[chain], new_node - 1)
    tails = np.where(rank == n_parts[chain] - 1, last_nodes[chain], new_node)
    ends = np.unique(np.column_stack([heads, tails]), return_inverse=True)[1].reshape(-1, 2)
    return Segments(reference, reference.start_m[starts_chain][chain] + rank * lengths, lengths, ends)


def _split_edges(
    segments: Segments, position: np.ndarray, forwards: np.ndarray, edge_lengths: np.ndarray
) -> EdgeParts:
    """`position` is each edge's index in `segments.reference`, and `forwards` whether it runs that way."""
    low, span = segments.reference.start_m[position], segments.reference.lengths[position]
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
    return EdgeParts(edge, np.where(forwards, start, 1 - stop) * metres, (stop - start) * metres, segment)
