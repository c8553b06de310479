"""Join roads into stretches of one street, and name them by their cross streets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy import sparse

from ..defaults.answers import SAME_STREET_M
from ..features.words.categories import categories_of
from ..geodesy.ground import lonlat_of
from ..network.street_graph import StreetGraph
from ..render.wording import street_name
from ..utils.arrays import component_labels, group_argmax, kd_tree, membership

# A cross street further than this from the end of a stretch does not mark it.
_NEAR_END_M = 150.0


class Stretch(NamedTuple):
    """One stretch, as a row of a report's table. `roads` and `rows` are indices into the street graph."""

    place: str  # its name and cross streets
    label: int  # that its roads share
    length_m: float
    total: float  # the sum that it was ranked by
    roads: list[int]
    rows: np.ndarray

    @property
    def mean(self) -> float:
        """The total per metre, to two significant digits."""
        return float(f"{self.total / self.length_m:.2g}")


class Stretches:
    """Groups of roads, such as corridors or centres. `groups` has a label for each road, or -1 for none.

    `of_road` has those labels renumbered from 0. `members` is 0 or 1, shape (n_stretches, n_roads).
    """

    def __init__(self, graph: StreetGraph, groups: np.ndarray) -> None:
        self.graph, self.of_road = graph, np.unique(np.append(-1, groups), return_inverse=True)[1][1:] - 1
        self.members = membership(self.of_road, int(self.of_road.max(initial=-1)) + 1)
        self.lengths = self.members @ graph.roads.lengths
        self.first_roads = self.members.indices[self.members.indptr[:-1]]

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, numbers: np.ndarray) -> "Stretches":
        """Keep these stretches, in this order."""
        renumbered = np.full(len(self), -1)
        renumbered[numbers] = np.arange(len(numbers))
        return Stretches(self.graph, self.on_roads(renumbered, -1))

    def on_roads(self, per_stretch: np.ndarray, default: Any) -> np.ndarray:
        """Give each road the value of its stretch, or without one the `default`."""
        return np.append(per_stretch, default)[self.of_road]

    def mean(self, per_row: np.ndarray) -> np.ndarray:
        """Average the rows' values over each stretch, by length."""
        return self.members @ (self.graph.roads.lengths * self.graph.on_roads(per_row)) / self.lengths

    def rows(self) -> list[np.ndarray]:
        """Return the rows that lie along each stretch."""
        return list(map(np.array, (self.members @ self.graph.road_metres.T).tolil().rows))

    def lines(self) -> np.ndarray:
        """Merge the pieces of each stretch into one geometry."""
        graph = self.graph
        owner = np.append(self.of_road[graph.roads.of_segment], -1)[graph.pieces.segment]
        pieces = np.argsort(owner, kind="stable")[(owner < 0).sum() :]
        if not len(pieces):
            return np.empty(0, object)
        parts, piece = shapely.get_parts(graph.piece_lines.shapes()[pieces], return_index=True)
        return shapely.line_merge(shapely.multilinestrings(parts, indices=owner[pieces][piece]))


@dataclass(frozen=True, eq=False)
class StreetLinks:
    """A graph that links the roads of one street. Stretches are its connected components."""

    graph: StreetGraph

    @cached_property
    def road_names(self) -> tuple[np.ndarray, np.ndarray]:
        """Each road's name as a code, and the names. The code -1 picks None."""
        codes, names = categories_of(list(map(street_name, self.graph.names[self.graph.segment_rows])))
        of_road = np.full(len(self.graph.roads), -1)
        np.maximum.at(of_road, self.graph.roads.of_segment, codes)
        return of_road, np.array([*names, None], object)

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Both ends of every segment: its road, its junction and its ECEF point."""
        segments = self.graph.segments
        return np.tile(self.graph.roads.of_segment, 2), segments.ends.T.ravel(), segments.end_points

    @cached_property
    def pairs(self) -> np.ndarray:
        """The pairs of roads that are one street, shape (2, n): by name, or without one by going straight."""
        name, (road, _, places) = self.road_names[0], self._ends
        named = name[road] >= 0
        # The name is a fourth coordinate, which keeps different names out of reach.
        apart = np.column_stack([places, 2 * SAME_STREET_M * name[road]])[named]
        near = kd_tree(apart).query_pairs(SAME_STREET_M, output_type="ndarray")
        straight = np.array(self.graph.roads.straight_on.nonzero())
        return np.hstack([road[named][near.T], straight[:, (name[straight] < 0).all(axis=0)]])

    def majority_labels(self, per_row: np.ndarray) -> np.ndarray:
        """Return the label that the rows have along most of each road. The lowest above 0 wins a tie."""
        values, codes = np.unique(per_row, return_inverse=True)
        votes = sparse.csr_matrix((1 - 1e-6 * codes - 1e-2 * (per_row == 0), (np.arange(len(codes)), codes)))
        tally = (self.graph.road_shares.T @ votes).tocoo()
        return values[tally.col[group_argmax(tally.row, tally.data)]]

    def find_stretches(self, labels: np.ndarray) -> Stretches:
        """Return the stretches of linked roads that have the same label, other than 0."""
        a, b = self.pairs[:, labels[self.pairs[0]] == labels[self.pairs[1]]]
        found = np.where(labels != 0, component_labels(a, b, len(labels)), -1)
        return Stretches(self.graph, found)

    def rank_stretches(
        self, labels: np.ndarray, amounts: np.ndarray, limit: int | None = None
    ) -> list[Stretch]:
        """Return the `limit` stretches with the largest absolute sums of the roads' `amounts`."""
        if not labels.any():
            return []
        found = self.find_stretches(labels)
        found = found.take(np.argsort(-np.abs(found.members @ amounts), kind="stable")[:limit])
        places = map(describe_stretch, *self.street_names(found).values())
        numbers = map(np.ndarray.tolist, (labels[found.first_roads], found.lengths, found.members @ amounts))
        return list(map(Stretch, places, *numbers, found.members.tolil().rows, found.rows()))

    def bridge_gaps(self, inside: np.ndarray, free: np.ndarray, max_gap: float) -> np.ndarray:
        """Add to the mask `inside` the short runs of `free` roads that join two of its stretches."""
        stretches, gaps = self.find_stretches(inside), self.find_stretches(free & ~inside)
        a, b = self.pairs[:, inside[self.pairs[0]] != inside[self.pairs[1]]]
        linked = sparse.csr_matrix((np.ones(len(a)), (a, b)), (len(inside),) * 2)
        n_touched = (gaps.members @ (linked + linked.T) @ stretches.members.T).getnnz(axis=1)
        return inside | gaps.on_roads((n_touched > 1) & (gaps.lengths <= max_gap), False)

    def street_names(self, stretches: Stretches) -> dict[str, np.ndarray]:
        """Return each stretch's name, and the cross streets at its western and its eastern end."""
        (name, names), (road, junction, places) = self.road_names, self._ends
        stretch, own, named = stretches.of_road, name[stretches.first_roads], name[road] >= 0
        cells = (junction[named], name[road][named])
        meeting = sparse.csr_matrix((np.ones(named.sum(), bool), cells), (junction.max() + 1, len(names)))
        ends = np.flatnonzero(stretch[road] >= 0)
        owner, places = stretch[road[ends]], places[ends]
        end, crossing = meeting[junction[ends]].nonzero()
        other = crossing != own[owner[end]]
        end, crossing = end[other], crossing[other]

        # The point farthest from any point is one tip, and the point farthest from that is the other.
        tips = [places[group_argmax(owner, np.zeros(len(owner)))]]
        for _ in range(2):
            tips.append(places[group_argmax(owner, np.linalg.norm(places - tips[-1][owner], axis=1))])
        backwards = (lonlat_of(tips[1])[:, 0] > lonlat_of(tips[2])[:, 0])[:, None]
        found = {"name": names[own]}
        west, east = np.where(backwards, tips[:0:-1], tips[1:])
        for field, tip in ("gt_start", west), ("gt_end", east):
            metres = np.linalg.norm(places[end] - tip[owner[end]], axis=1)
            nearest = group_argmax(owner[end], -np.round(metres))
            nearest = nearest[metres[nearest] <= _NEAR_END_M]
            found[field] = np.full(len(own), None, object)
            found[field][owner[end[nearest]]] = names[crossing[nearest]]
        return found


def describe_stretch(name: str | None, start: str | None, end: str | None) -> str:
    """Describe a stretch, as in "College Avenue, from Alcatraz Avenue to Broadway"."""
    where = f", from {start} to {end}" if start and end and start != end else f", at {start or end}"
    return f"{name or 'An unnamed street'}{where if start or end else ''}"
