"""The part of a street network that can be walked, with the two ends of a walk set into it."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..defaults import answers as defaults
from ..errors import GeoTopoError
from ..geodesy.ground import from_lonlat, lonlat_of
from ..network.segments import Segments
from ..network.street_graph import StreetGraph
from ..utils.arrays import count_up
from .answer import kilometres
from .stretches import best_of

# An end this close to a junction is at it.
_AT_JUNCTION_M = 0.5


@dataclass(frozen=True, eq=False)
class Ways:
    """The segments that can be walked, cut at the junctions `first` and `last` where the walk ends.

    Each lies on the segments' course from `start` to `stop`, between the junctions in `ends`.
    """

    segment: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    ends: np.ndarray
    first: int
    last: int

    @classmethod
    def between(cls, graph: StreetGraph, places: np.ndarray) -> "Ways":
        segments = graph.segments
        walkable = np.ones(len(segments) + 1, bool)
        walkable[graph.pieces.segment[(graph.movement == "motorway")[graph.pieces.row]]] = False
        segment = np.flatnonzero(walkable[:-1])
        start, ends = segments.starts[segment], segments.ends[segment]
        stop, junctions = start + segments.lengths[segment], []
        for on, metres in _joined_ends(segments, walkable[:-1], places, graph.streets.name):
            parts = np.flatnonzero(segment == on)
            way = parts[np.argmax(np.minimum(metres - start[parts], stop[parts] - metres))]
            margins = np.array([metres - start[way], stop[way] - metres])
            if margins.min() <= _AT_JUNCTION_M:
                junctions.append(int(ends[way, margins.argmin()]))
                continue
            junctions.append(int(ends.max()) + 1)
            segment = np.append(segment, on)
            start = np.append(start, metres)
            stop = np.append(stop, stop[way])
            ends = np.vstack([ends, [junctions[-1], ends[way, 1]]])
            stop[way], ends[way, 1] = metres, junctions[-1]
        if junctions[0] == junctions[1]:
            raise GeoTopoError(
                "The start and the end lie at the same place on the streets. Move one of them."
            )
        return cls(segment, start, stop, ends, *junctions)

    def lines(self, ways: np.ndarray, passed: np.ndarray, graph: StreetGraph) -> np.ndarray:
        """Drawn in the direction of the walk, each from where the one before ends."""
        course, start, stop = graph.segments.reference, self.start[ways], self.stop[ways]
        first, last = course.edge_at(start + 1e-4), course.edge_at(stop - 1e-4)
        last = np.maximum(first, last)
        way, rank = count_up(last - first + 2)
        closing = np.flatnonzero(np.diff(way, append=-1))
        rank = np.where((self.ends[ways, 0] != passed[:-1])[way], (last - first + 1)[way] - rank, rank)
        edge = np.minimum(first[way] + rank, last[way])
        metres = np.where(first[way] + rank > edge, stop[way], np.maximum(course.start_m[edge], start[way]))
        xy = from_lonlat(lonlat_of(course.at(metres, edge)[0]), graph.streets.crs)
        xy[closing[:-1] + 1] = xy[closing[:-1]]
        return np.asarray(shapely.linestrings(xy, indices=way))


def _joined_ends(
    segments: Segments, walkable: np.ndarray, places: np.ndarray, name: str
) -> list[tuple[int, float]]:
    """For each place, a segment and the metres along the course: the nearest two that are connected."""
    course, (a, b) = segments.reference, segments.ends[walkable].T
    links = sparse.coo_matrix((np.ones(len(a), bool), (a, b)), (segments.ends.max() + 1,) * 2)
    island = connected_components(links, directed=False)[1][segments.ends[:, 0]]
    options = []
    for which, place in zip(("start", "end"), places, strict=True):
        offsets = place - course.starts
        along = np.clip(np.einsum("ij,ij->i", offsets, course.vectors) / course.lengths, 0, course.lengths)
        gaps = np.linalg.norm(offsets - course.vectors * (along / course.lengths)[:, None], axis=1)
        inside = course.start_m + np.clip(along, 1e-3, course.lengths - 1e-3)
        segment = np.maximum(np.searchsorted(segments.starts, inside, side="right") - 1, 0)
        gaps[~walkable[segment]] = np.inf
        if (least := gaps.min()) > defaults.FURTHEST_END_M:
            far = f"lies {kilometres(least)} from" if np.isfinite(least) else "is not near"
            raise GeoTopoError(
                f"The {which} {far} the streets of '{name}' that can be walked. Choose a point within "
                f"{defaults.FURTHEST_END_M:.0f} m of one, and give the longitude before the latitude."
            )
        near = np.flatnonzero(gaps <= least + defaults.END_SLACK_M)
        near = near[best_of(island[segment[near]], -gaps[near])]
        options.append(
            {island[segment[e]]: (gaps[e], segment[e], course.start_m[e] + along[e]) for e in near}
        )
    shared = options[0].keys() & options[1].keys()
    if not shared:
        reach = [
            segments.lengths[walkable & (island == min(each, key=each.__getitem__))].sum() for each in options
        ]
        raise GeoTopoError(
            "The start and the end do not connect on foot: from the "
            f"{('start', 'end')[np.argmin(reach)]}, only {kilometres(min(reach))} of streets can be reached "
            f"without a motorway. Move it, or join the lines of '{name}' where they meet."
        )
    best = min(shared, key=lambda one: options[0][one][0] + options[1][one][0])
    return [each[best][1:] for each in options]
