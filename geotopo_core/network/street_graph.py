"""A street layer as a network, and the conversions between its rows, pieces, segments and roads.

docs/architecture.md has a picture of these four units.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from scipy import sparse

from ..defaults.spatial import MAX_EDGE_KM, MAX_LINE_KM
from ..errors import GeoTopoError
from ..geodesy.ground import from_lonlat, lonlat_of, to_ecef, vertices
from ..io.layer import CrsLike, Layer, name_field_in
from ..progress import Progress
from ..utils.arrays import group_argmax, row_dots
from .movement import movement_of, non_streets, paths_among, road_class_field
from .parallel_lines import merge_parallel_lines
from .roads import Roads
from .segments import EdgeParts, LinearReference, Segments, find_segments


@dataclass(frozen=True, eq=False)
class Pieces:
    """The parts of the rows that lie on one segment each, ordered by row and then along it.

    A piece begins `starts` metres along its row. A row without a line has one piece, on segment -1.
    """

    row: np.ndarray
    segment: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def of_cut_row(self) -> np.ndarray:
        """A mask of the pieces whose row has more than one."""
        return np.bincount(self.row)[self.row] > 1

    @cached_property
    def row_shares(self) -> np.ndarray:
        """Each piece's length divided by its row's."""
        return self.lengths / np.maximum(np.bincount(self.row, self.lengths)[self.row], 1e-12)

    def at(self, rows: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """Return the piece at a distance along each of these rows."""
        start_m = np.cumsum(self.lengths) - self.lengths
        first, last = np.searchsorted(self.row, rows), np.searchsorted(self.row, rows, side="right") - 1
        return np.clip(np.searchsorted(start_m, start_m[first] + metres, side="right") - 1, first, last)


@dataclass(frozen=True, eq=False)
class StreetGraph:
    """The network of a street layer. Each attribute is computed when it is first used.

    One of `fields` may hold the road class. `whole` is set by `of_pieces`.
    """

    streets: Layer
    fields: Sequence[str] = ()
    whole: "StreetGraph | None" = None

    def prepare(self, progress: Progress) -> None:
        """Compute the slow attributes one by one, so that the user can cancel between them."""
        for attribute in progress.each(["lengths", "segments", "pieces", "roads"]):
            getattr(self, attribute)
        progress(1)

    def without_stray_vertices(self, progress: Progress) -> "StreetGraph":
        """Remove misplaced vertices, such as those that a failed geocoder or edit leaves at 0, 0."""
        edges = self._edges
        rows = np.unique(edges.row[edges.reference.lengths > 1000 * MAX_EDGE_KM])
        if not len(rows):
            return self
        shapes, centre = self.streets.shapes().copy(), np.median(edges.reference.starts, axis=0)
        shapes[rows] = [_without_strays(shape, self.streets.crs, centre) for shape in shapes[rows]]
        progress.warn(
            f"Layer '{self.streets.name}': {len(rows):,} streets, such as feature {rows[0] + 1:,}, have a "
            f"vertex over {MAX_EDGE_KM} km from the next. Those vertices are left out."
        )
        return replace(self, streets=replace(self.streets, geometry=shapes))

    @cached_property
    def lengths(self) -> np.ndarray:
        """The drawn length of each row, in metres."""
        return np.bincount(self._edges.row, self._edges.reference.lengths, len(self.streets)).astype(float)

    @property
    def has_line(self) -> np.ndarray:
        return self.lengths > 0

    @cached_property
    def counted_lengths(self) -> np.ndarray:
        """The metres that each row adds to a total in which parallel and duplicate lines count once."""
        return self.road_shares @ self.roads.lengths

    @cached_property
    def road_class(self) -> str | None:
        """The name of the field that holds the road class."""
        return road_class_field(self.streets, self.fields)

    @cached_property
    def movement(self) -> np.ndarray:
        return movement_of(self.streets, self.road_class)

    @cached_property
    def is_path(self) -> np.ndarray:
        return paths_among(self.streets, self.road_class)

    @cached_property
    def left_out(self) -> np.ndarray:
        """Why each row is no street, such as "railway", or "". Such a row counts as having no line."""
        return non_streets(self.streets, self.road_class)

    @cached_property
    def street_shapes(self) -> np.ndarray:
        """The geometry of each row, with None for the rows that are left out."""
        return np.where(self.left_out == "", self.streets.shapes(), np.array(None))

    @cached_property
    def names(self) -> np.ndarray:
        """Each row's street name, or ""."""
        field = name_field_in(self.streets.columns)
        names = map(str.strip, self.streets.texts(field)) if field else [""] * len(self.streets)
        return np.fromiter(names, object, len(self.streets))

    @property
    def segments(self) -> Segments:
        return self.whole.segments if self.whole else self._noded[0]

    @cached_property
    def pieces(self) -> Pieces:
        if self.whole:
            pieces = self.whole.pieces
            return Pieces(np.arange(len(pieces)), pieces.segment, np.zeros(len(pieces)), pieces.lengths)
        parts, lineless = self._noded[1], np.flatnonzero(~self.has_line)
        first = np.flatnonzero(self._starts_piece)
        row = np.append(self._edges.row[parts.edge[first]], lineless)
        lengths = np.append(np.bincount(np.cumsum(self._starts_piece) - 1, parts.lengths), 0 * lineless)
        segment = np.append(parts.segment[first], np.full(len(lineless), -1))
        order = np.argsort(row, kind="stable")
        row, segment, lengths = row[order], segment[order], lengths[order]
        start_m = np.cumsum(lengths) - lengths
        return Pieces(row, segment, start_m - start_m[np.searchsorted(row, row)], lengths)

    @cached_property
    def piece_lines(self) -> Layer:
        """The geometry of each piece. A row of one piece keeps its own."""
        pieces, parts, edges = self.pieces, self._noded[1], self._edges
        shapes = self.street_shapes[pieces.row]
        if pieces.of_cut_row.any():
            kept = pieces.of_cut_row[pieces.segment >= 0][np.cumsum(self._starts_piece) - 1]
            edge, offset, starts_piece = parts.edge[kept], parts.offset[kept], self._starts_piece[kept]
            heads, mid_edge = edges.xy[edges.vertex[edge]], offset > 0
            cut_m = edges.reference.start_m[edge[mid_edge]] + offset[mid_edge]
            cuts = edges.reference.at(cut_m, edge[mid_edge])[0]
            heads[mid_edge] = from_lonlat(lonlat_of(cuts), self.streets.crs)
            tails = np.where(
                np.roll(mid_edge, -1)[:, None], np.roll(heads, -1, axis=0), edges.xy[edges.vertex[edge] + 1]
            )
            # A piece is drawn through the head of each of its parts, and the tail of its last.
            drawn = np.column_stack([np.ones(len(edge), bool), np.roll(starts_piece, -1)]).ravel()
            xy, piece = np.hstack([heads, tails]).reshape(-1, 2), np.repeat(np.cumsum(starts_piece) - 1, 2)
            shapes[pieces.of_cut_row] = shapely.linestrings(xy[drawn], indices=piece[drawn])
        return replace(self.streets, geometry=shapes, columns={})

    def with_layer(self, streets: Layer) -> "StreetGraph":
        """Return this network for a layer with the same rows and more fields, without computing it again."""
        graph = copy(self)
        object.__setattr__(graph, "streets", streets)
        return graph

    def of_pieces(self, columns: Mapping[str, np.ndarray]) -> "StreetGraph":
        """Return a graph whose rows are this one's pieces. It shares the segments and the roads."""
        rows = self.pieces.row
        shapes = np.where(self.left_out[rows] == "", self.piece_lines.shapes(), self.streets.shapes()[rows])
        return StreetGraph(replace(self.streets, geometry=shapes, columns=columns), self.fields, self)

    @cached_property
    def roads(self) -> Roads:
        if self.whole:
            return self.whole.roads
        rows = self.segment_rows
        merged = merge_parallel_lines(
            self.segments, self.names[rows], self.movement[rows], self.is_path[rows]
        )
        return Roads(self.segments, *merged)

    @cached_property
    def segment_rows(self) -> np.ndarray:
        """The row that covers most of each segment."""
        pieces = self.pieces
        longest = group_argmax(pieces.segment, np.round(pieces.lengths, 2))
        return pieces.row[longest[pieces.segment[longest] >= 0]]

    @cached_property
    def piece_roads(self) -> sparse.csr_matrix:
        """Shape (n_pieces, n_roads): 1 where a piece lies on a road."""
        lined = np.flatnonzero(self.pieces.segment >= 0)
        at = (lined, self.roads.of_segment[self.pieces.segment[lined]])
        return sparse.csr_matrix((np.ones(len(lined), np.float32), at), (len(self.pieces), len(self.roads)))

    @cached_property
    def road_metres(self) -> sparse.csr_matrix:
        """Shape (n_rows, n_roads): the drawn metres of each row on each road."""
        return self._sum_by_row_and_road(self.pieces.lengths)

    @cached_property
    def piece_shares(self) -> np.ndarray:
        """Each piece's fraction of its road's length."""
        roads, pieces = self.roads, self.pieces
        drawn_m = np.bincount(pieces.segment + 1, pieces.lengths)[1:]
        per_metre = roads.counted_m / roads.lengths[roads.of_segment] / drawn_m
        return pieces.lengths * np.append(per_metre, 0)[pieces.segment]

    @cached_property
    def road_shares(self) -> sparse.csr_matrix:
        """Shape (n_rows, n_roads): each row's fraction of each road's length. A column sums to 1."""
        return self._sum_by_row_and_road(self.piece_shares)

    @cached_property
    def main_road(self) -> np.ndarray:
        """The road of each row's longest piece, or 0 for a row without a line."""
        longest = group_argmax(self.pieces.row, self.pieces.lengths)
        return np.append(self.roads.of_segment, 0)[self.pieces.segment[longest]]

    def on_rows(self, per_road: np.ndarray) -> np.ndarray:
        """Average the roads' values along each row, by length. A row without a line gets 0."""
        means = sparse.diags(1 / np.maximum(self.lengths, 1e-12)) @ self.road_metres
        return means.astype(np.result_type(per_road, np.float32)) @ per_road

    def on_roads(self, per_row: np.ndarray) -> np.ndarray:
        """Average the rows' values along each road, by length."""
        return self.road_shares.T @ per_row

    def along(self, rows: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """Return the ECEF point at a distance along each of these rows, which must have a line."""
        reference, row = self._edges.reference, self._edges.row
        first, last = np.searchsorted(row, rows), np.searchsorted(row, rows, side="right") - 1
        target = reference.start_m[first] + metres
        return reference.at(target, np.clip(reference.edge_at(target), first, last))[0]

    def _sum_by_row_and_road(self, per_piece: np.ndarray) -> sparse.csr_matrix:
        pieces = self.pieces
        return sparse.csr_matrix((per_piece, (pieces.row, np.arange(len(pieces))))) @ self.piece_roads

    @cached_property
    def _edges(self) -> "_Edges":
        xy, row, joined = vertices(self.street_shapes)
        points = to_ecef(xy, self.streets.crs)
        vectors = np.diff(points, axis=0)
        lengths = np.sqrt(row_dots(vectors, vectors))
        joined = joined[:-1] & np.isfinite(lengths)
        vertex = np.flatnonzero(joined & (lengths > 1e-6))
        if (total_km := lengths[vertex].sum() / 1000) > MAX_LINE_KM:
            raise GeoTopoError(
                f"The lines of '{self.streets.name}' are {total_km:,.0f} km long in all, and the limit is "
                f"{MAX_LINE_KM:,} km. Check its coordinate system, look for stray vertices, or clip it."
            )
        starts_line = np.diff(np.cumsum(~joined)[vertex], prepend=-1) > 0
        reference = LinearReference(points[vertex], vectors[vertex], lengths[vertex])
        return _Edges(reference, row[vertex], starts_line, xy, vertex)

    @cached_property
    def _noded(self) -> tuple[Segments, EdgeParts]:
        edges = self._edges
        return find_segments(edges.reference, edges.starts_line, self.lengths[edges.row])

    @cached_property
    def _starts_piece(self) -> np.ndarray:
        """A mask of the edge parts with which a piece begins."""
        parts = self._noded[1]
        starts_line = self._edges.starts_line[parts.edge] & (np.diff(parts.edge, prepend=-1) > 0)
        return starts_line | (np.diff(parts.segment, prepend=-1) != 0)


def _without_strays(
    shape: shapely.Geometry, crs: CrsLike | None, centre: np.ndarray
) -> shapely.Geometry | None:
    """Keep the vertices of each line that lie near the one closest to `centre`."""
    lines = []
    for part in filter(shapely.length, shapely.get_parts(shape)):
        xy = shapely.get_coordinates(part)
        points = np.nan_to_num(to_ecef(xy, crs))
        anchor = points[np.linalg.norm(points - centre, axis=1).argmin()]
        kept = xy[np.linalg.norm(points - anchor, axis=1) <= 1000 * MAX_EDGE_KM]
        if len(kept) > 1:
            lines.append(shapely.LineString(kept))
    return shapely.MultiLineString(lines) if len(lines) > 1 else next(iter(lines), None)


@dataclass(frozen=True, eq=False)
class _Edges:
    """The straight edges of all rows. Edge i begins at `xy[vertex[i]]`, in the layer's own coordinates."""

    reference: LinearReference
    row: np.ndarray
    starts_line: np.ndarray
    xy: np.ndarray
    vertex: np.ndarray
