"""Which way is the pleasant walk?"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...arrays import count_up
from ...defaults import answers as defaults
from ...errors import GeoTopoError
from ...options import check_number, listed
from ...progress import QUIET, Progress
from ...spatial.ground import WGS84, from_lonlat, lonlat_of, to_space
from ...spatial.segments import Segments
from ...spatial.street_graph import StreetGraph
from ...spatial.walks import Network, find_walks
from ...street_types.portraits import listing
from ...style.answers import by_use_qml, shortest_qml
from .answer import Answer, kilometres, with_fields
from .stretches import best_of
from .typed import Kinds, Typed, TypedLike

# An end this close to a junction is at it.
_AT_JUNCTION_M = 0.5
_WALK_MM = 1.8


@dataclass(frozen=True, eq=False, repr=False)
class Walk(Answer):
    """`along_m` is how much of `length_m` runs along what was preferred, or else along what was avoided."""

    length_m: float = 0.0
    along_m: float = 0.0
    shortest: "Walk" = field(default=None)  # type: ignore[assignment]


def route(
    typed: TypedLike,
    start: Sequence[float],
    end: Sequence[float],
    prefer: Kinds = None,
    *,
    avoid: Kinds = None,
    max_detour: float = defaults.MAX_DETOUR,
    progress: Progress = QUIET,
) -> Walk:
    """The walk with the most of some uses or types, or the least. It never runs along a motorway.

    Parameters
    ----------
    typed : a `Result` or a typed layer.
    start, end : longitude and latitude. Each is moved to the nearest street.
    prefer, avoid : uses, or types by name or number. With neither, the walk prefers shopping.
    max_detour : how much longer than the shortest walk it may be: 0.3 is 30%.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : the walk's segments in order, each with its street's fields, `gt_step` and `gt_length_m`. It also
        has `length_m`, `along_m` for the metres along those uses, and `shortest`, which is a walk too.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> walk = gt.route(gt.discover(TOWN), (24.9385, 60.1680), (24.9520, 60.1690), prefer="green")
    >>> walk.along_m > walk.shortest.along_m and walk.length_m <= 1.3 * walk.shortest.length_m
    True
    >>> walk.to_file("walk.gpkg")
    """
    check_number("max_detour", max_detour, 0, defaults.LARGEST_DETOUR)
    places = to_space(np.array([_lonlat("start", start), _lonlat("end", end)]), WGS84)
    streets = Typed.of(typed)
    prefer = prefer if listed(prefer) or listed(avoid) else "shopping"
    liked, disliked = streets.chosen("prefer", prefer), streets.chosen("avoid", avoid)
    asked = listing([str(kind) for kind in listed(prefer) or listed(avoid)])
    counted = liked if listed(prefer) else disliked
    if (liked == disliked).all() and liked.any():
        raise GeoTopoError(f"The walk cannot both prefer and avoid {asked}. Take it out of one.")
    if not counted.any():
        progress.warn(f"No street of '{streets.layer.name}' has the use {asked}.")
    streets = streets.finest(progress)
    progress(0.4)
    if not streets.graph.road_class:
        progress.warn(
            f"'{streets.layer.name}' has no road class, so a motorway cannot be told from a street."
        )

    ways = _Ways.between(streets, places)
    types = streets.types[streets.graph.segment_rows[ways.segment]]
    network = Network(ways.ends, ways.stop - ways.start, (liked.astype(float) - disliked)[types])
    walks: list[Walk] = []
    for edges in find_walks(network, ways.first, ways.last, max_detour, progress.part(0.5, 0.95)):
        lengths = network.lengths[edges]
        length, along = float(lengths.sum()), float(lengths @ counted[types[edges]])
        added = {"gt_step": np.arange(1, len(edges) + 1), "gt_length_m": np.round(lengths, 1)}
        own = streets.layer.take(streets.graph.segment_rows[ways.segment[edges]]).columns
        columns = with_fields(own, streets.described(types[edges]) | added)
        lines = ways.lines(edges, network.junctions(edges, ways.first), streets.graph)
        summary = f"{kilometres(length)} long, with {kilometres(along)} along {asked}."
        if walks:
            name, qml, summary = "walk", by_use_qml(columns, _WALK_MM), f"The walk is {summary} {walks[0]}"
        else:
            name, qml, summary = "shortest walk", shortest_qml(columns), f"The shortest is {summary}"
        walk = Walk(
            name,
            lines,
            streets.layer.crs,
            columns,
            None,
            summary,
            qml,
            streets.sources,
            length,
            along,
            *walks,
        )
        walks.append(walk)
    progress.log(walk.summary)
    return walk


def _lonlat(option: str, place: Sequence[float]) -> np.ndarray:
    try:
        lonlat = np.array(place, float)
    except (TypeError, ValueError):
        lonlat = np.empty(0)
    if lonlat.shape != (2,) or not (np.abs(lonlat) <= [180, 90]).all():
        raise GeoTopoError(
            f"{option} must be a longitude and a latitude, such as (24.94, 60.17), not {place!r}."
        )
    return lonlat


@dataclass(frozen=True, eq=False)
class _Ways:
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
    def between(cls, streets: Typed, places: np.ndarray) -> "_Ways":
        graph, segments = streets.graph, streets.graph.segments
        walkable = np.ones(len(segments) + 1, bool)
        walkable[graph.pieces.segment[(graph.movement == "motorway")[graph.pieces.row]]] = False
        segment = np.flatnonzero(walkable[:-1])
        start, ends = segments.starts[segment], segments.ends[segment]
        stop, junctions = start + segments.lengths[segment], []
        for on, metres in _joined_ends(segments, walkable[:-1], places, streets.layer.name):
            parts = np.flatnonzero(segment == on)
            way = parts[np.argmax(np.minimum(metres - start[parts], stop[parts] - metres))]
            margins = np.array([metres - start[way], stop[way] - metres])
            if margins.min() <= _AT_JUNCTION_M:
                junctions.append(int(ends[way, margins.argmin()]))
                continue
            junctions.append(int(ends.max()) + 1)
            segment, start, stop = (
                np.append(segment, on),
                np.append(start, metres),
                np.append(stop, stop[way]),
            )
            ends = np.vstack([ends, [junctions[-1], ends[way, 1]]])
            stop[way], ends[way, 1] = metres, junctions[-1]
        if junctions[0] == junctions[1]:
            raise GeoTopoError(
                "The start and the end lie at the same place on the streets. Move one of them."
            )
        return cls(segment, start, stop, ends, *junctions)

    def lines(self, ways: np.ndarray, passed: np.ndarray, graph: StreetGraph) -> np.ndarray:
        """Drawn in the direction of the walk, each from where the one before ends."""
        course, start, stop = graph.segments.course, self.start[ways], self.stop[ways]
        first, last = course.edge_at(start + 1e-4), course.edge_at(stop - 1e-4)
        last = np.maximum(first, last)
        way, rank = count_up(last - first + 2)
        closing = np.flatnonzero(np.diff(way, append=-1))
        rank = np.where((self.ends[ways, 0] != passed[:-1])[way], (last - first + 1)[way] - rank, rank)
        edge = np.minimum(first[way] + rank, last[way])
        metres = np.where(first[way] + rank > edge, stop[way], np.maximum(course.run[edge], start[way]))
        xy = from_lonlat(lonlat_of(course.at(metres, edge)[0]), graph.streets.crs)
        xy[closing[:-1] + 1] = xy[closing[:-1]]
        return np.asarray(shapely.linestrings(xy, indices=way))


def _joined_ends(
    segments: Segments, walkable: np.ndarray, places: np.ndarray, name: str
) -> list[tuple[int, float]]:
    """For each place, a segment and the metres along the course: the nearest two that are connected."""
    course, (a, b) = segments.course, segments.ends[walkable].T
    links = sparse.coo_matrix((np.ones(len(a), bool), (a, b)), (segments.ends.max() + 1,) * 2)
    island = connected_components(links, directed=False)[1][segments.ends[:, 0]]
    options = []
    for which, place in zip(("start", "end"), places, strict=True):
        offsets = place - course.starts
        along = np.clip(np.einsum("ij,ij->i", offsets, course.steps) / course.lengths, 0, course.lengths)
        gaps = np.linalg.norm(offsets - course.steps * (along / course.lengths)[:, None], axis=1)
        inside = course.run + np.clip(along, 1e-3, course.lengths - 1e-3)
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
        options.append({island[segment[e]]: (gaps[e], segment[e], course.run[e] + along[e]) for e in near})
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
