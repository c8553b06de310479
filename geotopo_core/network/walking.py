"""The walking network that routes, footfall and access share: the open streets, and the paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy import sparse

from ..errors import GeoTopoError
from ..geodesy.ground import reproject
from ..geodesy.plane import LocalPlane
from ..io.layer import Layer
from ..io.tags import map_tags
from ..progress import Progress
from ..utils.arrays import kd_tree, row_dots, row_sums
from .centrality import measure_centrality
from .movement import NOT_WALKABLE
from .shortest_paths import Graph
from .street_graph import StreetGraph

_STATION_SPACING_M = 10.0
# A cut-off part that is shorter than this, and than a twentieth of the largest, is usually a drawing error.
_FRAGMENT_M = 3000.0
# A junction this close to the hull of the network is on its boundary. The hull bridges gaps of about a mile.
_BOUNDARY_M, _HULL_EDGE_M = 50.0, 1500.0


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
        """The network of the streets' rows, tunnels included, followed by the paths' rows."""
        if not self.paths and not any(self.streets.left_out):
            return self.streets
        parts, crs = self._parts, self.streets.streets.crs
        columns = {
            "name": np.concatenate([part.names for part in parts]),
            "road_class": np.concatenate([np.where(p.is_path, np.array("path"), p.movement) for p in parts]),
        }
        shapes = np.concatenate([reproject(part.streets.shapes(), part.streets.crs, crs) for part in parts])
        shapes[np.concatenate([np.isin(part.left_out, NOT_WALKABLE) for part in parts])] = None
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
    def open_rows(self) -> np.ndarray:
        """A mask of the streets' rows that can mostly be walked."""
        return self.streets.on_rows(1.0 * self.is_open) > 0.5

    @cached_property
    def edge_shares(self) -> sparse.csr_matrix:
        """`edge_metres` with rows that sum to 1, or to 0 for a closed road."""
        return sparse.diags(self.is_open / np.maximum(row_sums(self.edge_metres), 1e-12)) @ self.edge_metres

    @cached_property
    def is_fragment(self) -> np.ndarray:
        """A mask of the edges in small parts of the network that are cut off from the rest."""
        sizes = np.bincount(self.graph.components, self.graph.lengths)
        return (sizes < min(_FRAGMENT_M, sizes.max() / 20))[self.graph.components]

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

    def metres_from(
        self, junctions: np.ndarray, start_m: np.ndarray | float = 0.0, limit_m: float = np.inf
    ) -> np.ndarray:
        """Return the walk from the nearest of `junctions` to each edge's middle, or infinity."""
        metres = self.graph.path_tree(junctions, start_m, limit_m=limit_m).metres
        return metres[self.graph.ends].min(axis=1) + self.graph.lengths / 2

    def metres_to_roads(self, roads: np.ndarray, limit_m: float = np.inf) -> np.ndarray:
        """Return the walk from each edge's middle to the nearest of the roads in a mask. On them it is 0."""
        on_them = self.edge_metres.T @ roads > self.graph.lengths / 2
        return np.where(on_them, 0, self.metres_from(self.graph.ends[on_them], limit_m=limit_m))

    def metres_to_boundary(self) -> np.ndarray:
        """Return the walk from each edge's middle to the boundary of the data: its concave hull."""
        segments = self.lines.segments
        xy = LocalPlane.around(segments.end_points).project(segments.end_points)
        thinned = xy[np.unique(np.floor(xy / _BOUNDARY_M) @ [1, 1e6], return_index=True)[1]]
        ratio = min(_HULL_EDGE_M / max(np.ptp(xy, axis=0).max(), 1), 1)
        interior = shapely.concave_hull(shapely.multipoints(thinned), ratio).buffer(-_BOUNDARY_M)
        shapely.prepare(interior)
        outer = segments.ends.T.ravel()[~shapely.contains_xy(interior, *xy.T)]
        return self.metres_from(outer[outer < self.graph.n_junctions])

    def mean_on_roads(self, per_edge: np.ndarray) -> np.ndarray:
        """Average the edges' finite values along each road. A road without any gets NaN."""
        finite = np.isfinite(per_edge)
        with np.errstate(invalid="ignore"):
            return self.edge_shares @ np.where(finite, per_edge, 0) / (self.edge_shares @ finite)

    def locate(self, points: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Find the nearest edge to each ECEF point, of those in the mask `among`.

        Return the edges, the distances along them, and the distances to them.
        """
        segments, edge_of = self.lines.segments, np.full(len(self.lines.segments), -1)
        edge_of[self.edge_segments[among]] = np.flatnonzero(among)
        segment, metres, _ = segments.divide(_STATION_SPACING_M)
        segment, metres = segment[edge_of[segment] >= 0], metres[edge_of[segment] >= 0]
        stations, headings = segments.reference.at(segments.starts[segment] + metres)
        nearest = kd_tree(stations).query(points)[1]
        segment, ahead = segment[nearest], row_dots(points - stations[nearest], headings[nearest])
        metres = metres[nearest] + np.clip(ahead, -_STATION_SPACING_M, _STATION_SPACING_M)
        metres = np.clip(metres, 0, segments.lengths[segment])
        return edge_of[segment], metres, np.linalg.norm(segments.along(metres, segment) - points, axis=1)

    @cached_property
    def _parts(self) -> list[StreetGraph]:
        return [self.streets, StreetGraph(self.paths)] if self.paths else [self.streets]


def open_to_walkers(graph: StreetGraph) -> np.ndarray:
    """Mark the rows that are no motorway, and that OpenStreetMap's tags do not close to walkers."""
    is_allowed = map_tags(graph.streets, _tags_allow_walking, "foot", "access", "motorroad").astype(bool)
    return is_allowed & (graph.movement != "motorway")


def _tags_allow_walking(foot: str, access: str, motorroad: str) -> bool:
    if foot in ("yes", "designated", "permissive", "destination"):
        return True
    return not ({foot, access} & {"no", "private", "use_sidepath"} or motorroad == "yes")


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
