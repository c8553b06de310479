"""The walking network that routes, footfall and access share: the open streets, and the paths."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy import sparse

from ..errors import GeoTopoError
from ..geodesy.ground import from_lonlat, to_lonlat
from ..io.layer import CrsLike, Layer, fields_named
from ..progress import Progress
from ..utils.arrays import row_sums
from .centrality import measure_centrality
from .shortest_paths import Graph
from .street_graph import StreetGraph

_STATION_SPACING_M = 10.0
# OpenStreetMap's values of `foot` and `access`.
_ALLOWED, _FORBIDDEN = ("yes", "designated", "permissive", "destination"), ("no", "private", "use_sidepath")


@dataclass(frozen=True, eq=False)
class WalkingNetwork:
    """`paths` are walkable lines that get no type, such as footways and tunnels.

    Its edges are the segments of `lines` that are open to walkers. Amounts and results are given for the
    roads of `streets`, and a pavement that is drawn beside a road counts as part of it.
    """

    streets: StreetGraph
    paths: Layer | None = None

    @cached_property
    def lines(self) -> StreetGraph:
        """The network of the streets' rows followed by the paths'."""
        if not self.paths:
            return self.streets
        parts, crs = self._parts, self.streets.streets.crs
        columns = {
            "name": np.concatenate([part.names for part in parts]),
            "road_class": np.concatenate([np.where(p.is_path, np.array("path"), p.movement) for p in parts]),
        }
        shapes = np.concatenate([shapes_in(part.streets, crs) for part in parts])
        return StreetGraph(Layer(self.streets.streets.name, shapes, crs, columns))

    @cached_property
    def edge_segments(self) -> np.ndarray:
        """The segment of `lines` that each edge is. A segment is closed if any part of it is."""
        pieces, is_open = self.lines.pieces, np.concatenate([open_to_walkers(part) for part in self._parts])
        closed = pieces.segment[~is_open[pieces.row]]
        segments = np.setdiff1d(np.arange(len(self.lines.segments)), closed)
        if not len(segments):
            raise GeoTopoError(
                f"No street of '{self.streets.streets.name}' can be walked: all are motorways or closed."
            )
        return segments

    @cached_property
    def graph(self) -> Graph:
        segments = self.lines.segments
        return Graph(segments.ends[self.edge_segments], segments.lengths[self.edge_segments])

    @cached_property
    def street_rows(self) -> np.ndarray:
        """For each segment of `lines`, the street's row that it is or runs beside, or -1 for a path alone."""
        lines, n_streets = self.lines, len(self.streets.streets)
        shares = lines.road_shares[:n_streets].tocoo()
        order, beside = np.argsort(shares.data), np.full(len(lines.roads), -1)
        beside[shares.col[order]] = shares.row[order]
        return np.where(lines.segment_rows < n_streets, lines.segment_rows, beside[lines.roads.of_segment])

    @cached_property
    def edge_metres(self) -> sparse.csr_matrix:
        """Shape (n_roads, n_edges): the metres of each edge that run along each road of the streets."""
        road = self.lines.roads.of_segment[self.edge_segments]
        at, shape = (road, np.arange(len(road))), (len(self.lines.roads), len(road))
        return road_overlaps(self.streets, self.lines) @ sparse.csr_matrix((self.graph.lengths, at), shape)

    @cached_property
    def is_open(self) -> np.ndarray:
        """A mask of the roads that can be walked."""
        return row_sums(self.edge_metres) > 0.01 * self.streets.roads.lengths

    @cached_property
    def edge_shares(self) -> sparse.csr_matrix:
        """`edge_metres` with rows that sum to 1, or to 0 for a closed road."""
        return sparse.diags(self.is_open / np.maximum(row_sums(self.edge_metres), 1e-12)) @ self.edge_metres

    def centrality(
        self, amounts: np.ndarray, radii_m: Sequence[float], progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the reach and the betweenness of `amounts`, which has shape (n_roads, n_amounts).

        Both have shape (n_radii, n_roads, n_amounts). Betweenness is summed across a road's parallel lines.
        """
        ends, at_junctions = self.graph.ends, np.zeros((self.graph.n_junctions, amounts.shape[1]))
        np.add.at(at_junctions, ends, (self.edge_shares.T @ amounts)[:, None] / 2)
        reach, trips = measure_centrality(self.graph, at_junctions, radii_m, progress)
        across = sparse.diags(1 / self.streets.roads.lengths) @ self.edge_metres
        return (
            np.array([self.edge_shares @ each[ends].mean(axis=1) for each in reach]),
            np.array([across @ each for each in trips]),
        )

    def locate(self, points: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Find the nearest edge to each ECEF point, of those in the mask `among`.

        Return the edges, the distances along them, and the distances to them.
        """
        from scipy.spatial import cKDTree

        segments, edge_of = self.lines.segments, np.full(len(self.lines.segments), -1)
        edge_of[self.edge_segments[among]] = np.flatnonzero(among)
        segment, metres, _ = segments.divide(_STATION_SPACING_M)
        segment, metres = segment[edge_of[segment] >= 0], metres[edge_of[segment] >= 0]
        stations, headings = segments.reference.at(segments.starts[segment] + metres)
        nearest = cKDTree(stations, balanced_tree=False, compact_nodes=False).query(points)[1]
        segment, ahead = segment[nearest], ((points - stations[nearest]) * headings[nearest]).sum(axis=1)
        metres = metres[nearest] + np.clip(ahead, -_STATION_SPACING_M, _STATION_SPACING_M)
        metres = np.clip(metres, 0, segments.lengths[segment])
        return edge_of[segment], metres, np.linalg.norm(segments.along(metres, segment) - points, axis=1)

    @cached_property
    def _parts(self) -> list[StreetGraph]:
        return [self.streets, StreetGraph(self.paths)] if self.paths else [self.streets]


def open_to_walkers(graph: StreetGraph) -> np.ndarray:
    """Mark the rows that are no motorway, and that `foot`, `access` and `motorroad` leave open."""
    foot, access, motorroad = (_tag(graph.streets, key) for key in ("foot", "access", "motorroad"))
    closed = np.isin(foot, _FORBIDDEN) | np.isin(access, _FORBIDDEN) | (motorroad == "yes")
    return (graph.movement != "motorway") & (np.isin(foot, _ALLOWED) | ~closed)


def _tag(layer: Layer, key: str) -> np.ndarray:
    """Read an OpenStreetMap tag from its own field, or from GDAL's `other_tags`."""
    if own := fields_named(layer.columns, [key]):
        return np.char.lower(layer.texts(own[0]))
    if "other_tags" in layer.columns:
        found = map(re.compile(f'"{key}"=>"(\\w+)"').search, layer.texts("other_tags"))
        return np.array([match[1] if match else "" for match in found])
    return np.full(len(layer), "")


def road_overlaps(base: StreetGraph, extended: StreetGraph) -> sparse.csr_matrix:
    """Shape (base roads, extended roads): the fraction of each extended road that lies on each base road.

    The first rows of `extended` must be the rows of `base`.
    """
    if extended is base:
        return sparse.identity(len(base.roads), format="csr")
    pieces = extended.pieces
    shared = np.flatnonzero((pieces.row < len(base.streets)) & (pieces.segment >= 0))
    shared = shared[base.has_line[pieces.row[shared]]]
    in_base = base.pieces.at(pieces.row[shared], (pieces.starts + pieces.lengths / 2)[shared])
    fractions = sparse.diags(extended.piece_shares[shared])
    return sparse.csr_matrix(base.piece_roads[in_base].T @ fractions @ extended.piece_roads[shared])


def shapes_in(layer: Layer, crs: CrsLike | None) -> np.ndarray:
    """Return a layer's geometries in another coordinate system."""
    if layer.crs == crs:
        return layer.shapes()
    return shapely.transform(layer.shapes(), lambda xy: from_lonlat(to_lonlat(xy, layer.crs), crs))
