"""A layer of streets as its rows, the pieces that they are cut into, and the roads that those make up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from scipy import sparse

from ..geodesy.ground import from_lonlat, lonlat_of, to_ecef, vertices
from ..io.layer import Layer, name_field_in
from ..progress import Progress
from .linear_reference import LinearReference
from .movement import movement_of, paths_among, road_class_field
from .roads import Roads, pair_carriageways
from .segments import Cuts, Segments, find_segments


@dataclass(frozen=True, eq=False)
class Pieces:
    """The part of a row that lies on one segment. They come in the order of the rows, and along each.

    Every row has at least one; that of a row without a line has the `segment` -1.
    `starts` are metres along the row.
    """

    row: np.ndarray
    segment: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def of_cut_row(self) -> np.ndarray:
        return np.bincount(self.row)[self.row] > 1

    @cached_property
    def row_shares(self) -> np.ndarray:
        """The share of its row's length that each piece has."""
        return self.lengths / np.maximum(np.bincount(self.row, self.lengths)[self.row], 1e-12)

    def at(self, rows: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """The piece that lies so far along each of these rows."""
        run = np.cumsum(self.lengths) - self.lengths
        first, last = np.searchsorted(self.row, rows), np.searchsorted(self.row, rows, side="right") - 1
        return np.clip(np.searchsorted(run, run[first] + metres, side="right") - 1, first, last)


@dataclass(frozen=True, eq=False)
class StreetGraph:
    """Each part is worked out when first needed. One of the street `fields` may hold the road class.

    If the streets are the pieces of a `whole` graph, they keep its roads.
    """

    streets: Layer
    fields: Sequence[str] = ()
    whole: "StreetGraph | None" = None

    def prepare(self, progress: Progress) -> None:
        """Work the parts out one by one, so that a large city can be cancelled between them."""
        for part in progress.each(["lengths", "segments", "pieces", "roads"]):
            getattr(self, part)
        progress(1)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.bincount(self._edges.row, self._edges.course.lengths, len(self.streets)).astype(float)

    @property
    def has_line(self) -> np.ndarray:
        return self.lengths > 0

    @cached_property
    def counted_lengths(self) -> np.ndarray:
        """Lengths in which a dual carriageway, or a street that is drawn twice, counts once."""
        return self.road_shares @ self.roads.lengths

    @cached_property
    def road_class(self) -> str | None:
        """The field that says what each street carries."""
        return road_class_field(self.streets, self.fields)

    @cached_property
    def movement(self) -> np.ndarray:
        return movement_of(self.streets, self.road_class)

    @cached_property
    def is_path(self) -> np.ndarray:
        return paths_among(self.streets, self.road_class)

    @cached_property
    def names(self) -> np.ndarray:
        """Each street's name, or ""."""
        field = name_field_in(self.streets.columns)
        names = map(str.strip, self.streets.texts(field)) if field else [""] * len(self.streets)
        return np.fromiter(names, object, len(self.streets))

    @property
    def segments(self) -> Segments:
        return self.whole.segments if self.whole else self._cut[0]

    @cached_property
    def pieces(self) -> Pieces:
        if self.whole:
            cut = self.whole.pieces
            return Pieces(np.arange(len(cut)), cut.segment, np.zeros(len(cut)), cut.lengths)
        cuts, lineless = self._cut[1], np.flatnonzero(~self.has_line)
        first = np.flatnonzero(self._opens_piece)
        row = np.append(self._edges.row[cuts.edge[first]], lineless)
        order = np.argsort(row, kind="stable")
        lengths = np.append(np.bincount(np.cumsum(self._opens_piece) - 1, cuts.lengths), 0 * lineless)[order]
        segment, row = np.append(cuts.segment[first], np.full(len(lineless), -1))[order], row[order]
        run = np.cumsum(lengths) - lengths
        return Pieces(row, segment, run - run[np.searchsorted(row, row)], lengths)

    @cached_property
    def piece_lines(self) -> Layer:
        """The pieces' geometry. A row that is not cut keeps its own."""
        pieces, cuts, edges = self.pieces, self._cut[1], self._edges
        shapes = self.streets.shapes()[pieces.row]
        if pieces.of_cut_row.any():
            kept = pieces.of_cut_row[pieces.segment >= 0][np.cumsum(self._opens_piece) - 1]
            edge, offset, opens = cuts.edge[kept], cuts.offset[kept], self._opens_piece[kept]
            heads, inside = edges.xy[edges.vertex[edge]], offset > 0
            points = edges.course.at(edges.course.run[edge[inside]] + offset[inside], edge[inside])[0]
            heads[inside] = from_lonlat(lonlat_of(points), self.streets.crs)
            tails = np.where(
                np.roll(inside, -1)[:, None], np.roll(heads, -1, axis=0), edges.xy[edges.vertex[edge] + 1]
            )
            drawn = np.column_stack([np.ones(len(edge), bool), np.roll(opens, -1)]).ravel()
            xy, piece = np.hstack([heads, tails]).reshape(-1, 2), np.repeat(np.cumsum(opens) - 1, 2)
            shapes[pieces.of_cut_row] = shapely.linestrings(xy[drawn], indices=piece[drawn])
        return replace(self.streets, geometry=shapes, columns={})

    def of_pieces(self, columns: Mapping[str, np.ndarray]) -> "StreetGraph":
        return StreetGraph(replace(self.piece_lines, columns=columns), self.fields, self)

    @cached_property
    def roads(self) -> Roads:
        if self.whole:
            return self.whole.roads
        rows = self.segment_rows
        return Roads(self.segments, pair_carriageways(self.segments, self.names[rows], self.movement[rows]))

    @cached_property
    def segment_rows(self) -> np.ndarray:
        """The row that has most of each segment."""
        pieces = self.pieces
        order = np.lexsort((-np.round(pieces.lengths, 2), pieces.segment))
        return pieces.row[order[np.searchsorted(pieces.segment[order], np.arange(len(self.segments)))]]

    @cached_property
    def piece_roads(self) -> sparse.csr_matrix:
        """Pieces x roads: 1 where a piece lies on a road."""
        lined = np.flatnonzero(self.pieces.segment >= 0)
        at = (lined, self.roads.of_segment[self.pieces.segment[lined]])
        return sparse.csr_matrix((np.ones(len(lined), np.float32), at), (len(self.pieces), len(self.roads)))

    @cached_property
    def road_metres(self) -> sparse.csr_matrix:
        """Rows x roads: how much of a row lies on a road."""
        pieces = self.pieces
        rows = sparse.csr_matrix((pieces.lengths, (pieces.row, np.arange(len(pieces)))))
        return rows @ self.piece_roads

    @cached_property
    def road_shares(self) -> sparse.csr_matrix:
        """Rows x roads: the share of all that is drawn of a road that each row is."""
        return self.road_metres @ sparse.diags(1 / (self.road_metres.T @ np.ones(len(self.streets))))

    @cached_property
    def main_road(self) -> np.ndarray:
        """The road that has most of each row; 0 for a row without a line."""
        pieces = self.pieces
        order = np.lexsort((-pieces.lengths, pieces.row))
        longest = order[np.searchsorted(pieces.row, np.arange(len(self.streets)))]
        return np.append(self.roads.of_segment, 0)[pieces.segment[longest]]

    def on_rows(self, per_road: np.ndarray) -> np.ndarray:
        """The mean along each row, by length; 0 for a row without a line."""
        means = sparse.diags(1 / np.maximum(self.lengths, 1e-12)) @ self.road_metres
        return means.astype(np.result_type(per_road, np.float32)) @ per_road

    def on_roads(self, per_row: np.ndarray) -> np.ndarray:
        """The mean along each road, by length."""
        return self.road_shares.T @ per_row

    def along(self, rows: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """The points in space that lie so many metres along these rows, which must have a line."""
        course, row = self._edges.course, self._edges.row
        first, last = np.searchsorted(row, rows), np.searchsorted(row, rows, side="right") - 1
        target = course.run[first] + metres
        return course.at(target, np.clip(course.edge_at(target), first, last))[0]

    @cached_property
    def _edges(self) -> "_Edges":
        xy, row, joined = vertices(self.streets.shapes())
        points = to_ecef(xy, self.streets.crs)
        steps = np.diff(points, axis=0)
        lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
        joined = joined[:-1] & np.isfinite(lengths)
        vertex = np.flatnonzero(joined & (lengths > 1e-6))
        opens = np.diff(np.cumsum(~joined)[vertex], prepend=-1) > 0
        return _Edges(
            LinearReference(points[vertex], steps[vertex], lengths[vertex]), row[vertex], opens, xy, vertex
        )

    @cached_property
    def _cut(self) -> tuple[Segments, Cuts]:
        edges = self._edges
        return find_segments(edges.course, edges.opens, self.lengths[edges.row])

    @cached_property
    def _opens_piece(self) -> np.ndarray:
        cuts = self._cut[1]
        opens_line = self._edges.opens[cuts.edge] & (np.diff(cuts.edge, prepend=-1) > 0)
        return opens_line | (np.diff(cuts.segment, prepend=-1) != 0)


@dataclass(frozen=True, eq=False)
class _Edges:
    """The rows' straight edges. Each starts at `xy[vertex]`, and `opens` marks the first of a line."""

    course: LinearReference
    row: np.ndarray
    opens: np.ndarray
    xy: np.ndarray
    vertex: np.ndarray
