"""Set the two ends of a walk into the walking network, and draw the walk's edges as lines."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..defaults import walking as defaults
from ..errors import GeoTopoError, Option
from ..geodesy.ground import from_lonlat, lonlat_of
from ..network.street_graph import StreetGraph
from ..network.walking import WalkingNetwork
from ..utils.arrays import count_up
from .answer import kilometres

# An end this close to a junction is at it.
_AT_JUNCTION_M = 0.5
# No walk starts on a cut-off line that is shorter than this.
_STUB_M = 50.0


@dataclass(frozen=True, eq=False)
class Ways:
    """The network's edges, split at the junctions `first` and `last` where the walk starts and ends.

    Way i covers `segment[i]` from `start[i]` to `stop[i]` on the linear reference, between `ends[i]`.
    """

    segment: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    ends: np.ndarray
    first: int
    last: int

    @classmethod
    def between(cls, network: WalkingNetwork, points: np.ndarray) -> "Ways":
        segment, ends, segments = network.edge_segments, network.graph.ends.copy(), network.lines.segments
        start = segments.starts[segment]
        stop, junctions = start + segments.lengths[segment], []
        for edge, along_m in zip(*_connected_ends(network, points), strict=True):
            parts, metres = np.flatnonzero(segment == segment[edge]), start[edge] + along_m
            way = parts[np.argmax(np.minimum(metres - start[parts], stop[parts] - metres))]
            margins = np.array([metres - start[way], stop[way] - metres])
            if margins.min() <= _AT_JUNCTION_M:
                junctions.append(int(ends[way, margins.argmin()]))
                continue
            junctions.append(int(ends.max()) + 1)
            segment = np.append(segment, segment[edge])
            start = np.append(start, metres)
            stop = np.append(stop, stop[way])
            ends = np.vstack([ends, [junctions[-1], ends[way, 1]]])
            stop[way], ends[way, 1] = metres, junctions[-1]
        if junctions[0] == junctions[1]:
            raise GeoTopoError(
                "The start and the end lie at the same place on the streets. Move one of them."
            )
        return cls(segment, start, stop, ends, *junctions)

    def draw(self, ways: np.ndarray, junctions: np.ndarray, graph: StreetGraph) -> np.ndarray:
        """Return a line for each way of a walk through `junctions`, starting where the one before ends."""
        reference, start, stop = graph.segments.reference, self.start[ways], self.stop[ways]
        first = reference.edge_at(start + 1e-4)
        last = np.maximum(first, reference.edge_at(stop - 1e-4))
        way, rank = count_up(last - first + 2)
        backwards = self.ends[ways, 0] != junctions[:-1]
        rank = np.where(backwards[way], (last - first + 1)[way] - rank, rank)
        edge = np.minimum(first[way] + rank, last[way])
        metres = np.where(
            first[way] + rank > edge, stop[way], np.maximum(reference.start_m[edge], start[way])
        )
        xy = from_lonlat(lonlat_of(reference.at(metres, edge)[0]), graph.streets.crs)
        last_vertices = np.flatnonzero(np.diff(way))
        xy[last_vertices + 1] = xy[last_vertices]
        return np.asarray(shapely.linestrings(xy, indices=way))


def _connected_ends(network: WalkingNetwork, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the edge of each end and the distance along it: the nearest two that are connected."""
    name, component = network.streets.streets.name, network.graph.components
    sizes = np.bincount(component, network.graph.lengths)
    edges, metres, gaps = network.locate(points, (sizes >= min(_STUB_M, sizes.max()))[component])
    if gaps.max() > defaults.MAX_SNAP_M:
        raise GeoTopoError(
            f"The {('start', 'end')[gaps.argmax()]} lies {kilometres(gaps.max())} from the streets of "
            f"'{name}' that can be walked. Choose a point within {defaults.MAX_SNAP_M:.0f} m of one, and "
            "give the longitude before the latitude."
        )
    own = component[edges]
    if own[0] == own[1]:
        return edges, metres
    for candidate in sorted({*own, sizes.argmax()}, key=lambda one: -sizes[one]):
        edges, metres, further = network.locate(points, component == candidate)
        if (further <= gaps + defaults.SNAP_SLACK_M).all():
            return edges, metres
    raise GeoTopoError(
        f"The start and the end do not connect on foot: from the {('start', 'end')[sizes[own].argmin()]}, "
        f"only {kilometres(sizes[own].min())} of streets can be reached without a motorway. Move it, join "
        f"the lines of '{name}' where they meet, or give the footways and tunnels as ",
        Option("paths"),
        ".",
    )
