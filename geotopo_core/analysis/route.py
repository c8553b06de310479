"""Find the walk with the most of some uses or types, within a limit on its detour."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike

import numpy as np
import shapely

from ..defaults import walking as defaults
from ..defaults.osm import PATHS_FIELD
from ..errors import GeoTopoError, Option
from ..geodesy.ground import WGS84, from_lonlat, lonlat_of, to_ecef
from ..geodesy.plane import LocalPlane
from ..io.addresses import Address
from ..io.layer import Layer, LayerLike
from ..io.layers import read_file
from ..network.orienteering import RewardGraph, find_walks
from ..network.street_graph import StreetGraph
from ..network.walking import WalkingNetwork
from ..progress import QUIET, Progress
from ..render import wording
from ..render.style.palette import INK
from ..render.style.symbology import by_class, by_use
from ..street_types.result import Result, TypedLike
from ..utils.arrays import count_up
from ..utils.options import check_number, listed
from .answer import Answer, format_length
from .typed import Kinds, select_streets, split_long_streets
from .walking_data import read_paths, take_or_null, walking_network

# The first guess at the shortest walk is the straight line times this factor, plus this margin.
_CIRCUITY, _MARGIN_M = 1.35, 300.0
# An end this close to a junction is at it.
_AT_JUNCTION_M = 0.5
# No walk starts on a cut-off line that is shorter than this.
_STUB_M = 50.0

# West, south, east and north, in degrees.
Window = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Walk(Answer):
    """A walk's segments. `along_m` of its `length_m` run along the preferred streets, or else the avoided."""

    length_m: float = 0.0
    along_m: float = 0.0
    shortest: "Walk" = field(default=None)  # type: ignore[assignment]


def route(
    typed: TypedLike | Callable[[Window | None], Layer],
    start: Sequence[float],
    end: Sequence[float],
    prefer: Kinds | None = None,
    *,
    avoid: Kinds | None = None,
    max_detour: float = defaults.MAX_DETOUR,
    paths: LayerLike | None = None,
    progress: Progress = QUIET,
) -> Walk:
    """Find the walk with the most of some uses or types, or the least, on the walking network.

    Parameters
    ----------
    typed : Result or layer
        Typed streets, or a function that reads those within a window of degrees.
    start, end : (longitude, latitude)
        Each is moved to the nearest point of the walking network.
    prefer, avoid : str, int or a list of them
        Uses, and types by name or number. With neither, the walk prefers shopping.
    max_detour : float
        How much longer than the shortest walk it may be: 0.3 is 30%.
    paths : layer or OpenStreetMap extract, optional
        Footways, steps and tunnels. Streets that were made from an extract have their own.
    progress : Progress
        Receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer
        The walk's segments in order, each with its street's fields, `gt_step` and `gt_length_m`. It also has
        `length_m`, `along_m` for the metres along those uses, and `shortest`, which is a walk too.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> walk = gt.route(gt.discover(TOWN), (24.9385, 60.1680), (24.9520, 60.1690), prefer="green")
    >>> walk.along_m > walk.shortest.along_m and walk.length_m <= 1.3 * walk.shortest.length_m
    True
    >>> walk.to_file("walk.gpkg")
    """
    check_number("max_detour", max_detour, 0, defaults.LARGEST_DETOUR)
    ends = to_ecef(np.array([_lonlat("start", start), _lonlat("end", end)]), WGS84)
    find = partial(_find_walk, ends, prefer, avoid, max_detour, read_paths(paths, progress.paused())[0])
    if isinstance(typed, str | PathLike):
        typed = partial(_read_window, Address.of(typed), progress.paused())
    if not callable(typed):
        return find(typed, progress)

    # Read only the streets that the walk can reach. After any warning or error, try again with all of them.
    warnings = list[str]()
    reach_m = (1 + max_detour) * _CIRCUITY * float(np.linalg.norm(ends[1] - ends[0])) + _MARGIN_M
    with suppress(GeoTopoError):
        while not warnings and (window := _window(ends, reach_m)):
            if PATHS_FIELD in (nearby := typed(window)).columns:
                break  # a path through the window may be stored with a street outside it
            walk = find(nearby, replace(progress.muted(), warn=warnings.append))
            tips = to_ecef(shapely.get_coordinates(walk.shapes())[[0, -1]], walk.crs)
            snapped_m = np.linalg.norm(tips - ends, axis=1).sum() + defaults.SNAP_SLACK_M
            needed_m = (1 + max_detour) * walk.shortest.length_m + 2 * snapped_m
            if needed_m <= reach_m and not warnings:
                progress.log(walk.summary)
                return walk
            reach_m = 1.01 * needed_m
    return find(typed(None), progress)


def _read_window(address: Address, progress: Progress, window: Window | None) -> Layer:
    return read_file(replace(address, window=window), None, progress, row_numbers=True)[0]


def _window(ends: np.ndarray, reach_m: float) -> Window | None:
    """Return the box around the ellipse that a walk of `reach_m` can cover. None near a pole or 180°."""
    plane = LocalPlane.around(ends)
    half = np.sqrt(np.maximum(reach_m**2 - np.diff(plane.project(ends), axis=0)[0, ::-1] ** 2, 0)) / 2
    corners = plane.to_lonlat(half * np.mgrid[-1:2, -1:2].reshape(2, -1).T)
    (west, south), (east, north) = corners.min(axis=0), corners.max(axis=0)
    return (west, south, east, north) if east - west <= 1 else None


def _find_walk(
    ends: np.ndarray,
    prefer: Kinds,
    avoid: Kinds,
    max_detour: float,
    paths: Layer | None,
    typed: TypedLike,
    progress: Progress,
) -> Walk:
    """Solve the orienteering problem between two ECEF `ends`, with a reward for each preferred metre."""
    preparing, searching = progress.stages("Building the walking network", "Searching for the walk")
    streets = split_long_streets(Result.read(typed), preparing)
    prefer = prefer if listed(prefer) or listed(avoid) else "shopping"
    preferred, avoided = select_streets(streets, "prefer", prefer), select_streets(streets, "avoid", avoid)
    kinds = [str(kind) for kind in listed(prefer) or listed(avoid)]
    asked = wording.listed([f"type {kind}" if kind.isdecimal() else kind for kind in kinds])
    counted = preferred if listed(prefer) else avoided
    if (preferred == avoided).all() and preferred.any():
        raise GeoTopoError(f"The walk cannot both prefer and avoid {asked}. Take it out of one.")
    if not counted.any():
        progress.warn(f"No street of '{streets.layer().name}' has the use {asked}.")

    network = walking_network(streets.graph, paths or streets.data.paths, preparing)
    split = _SplitEdges.between(network, ends)
    rows = network.street_rows[split.segment]
    graph = RewardGraph(split.ends, split.stop - split.start, np.append(1.0 * preferred - avoided, 0)[rows])

    def as_walk(name: str, edges: np.ndarray) -> tuple[Walk, str]:
        lines = split.draw(edges, graph.junctions_along(edges, split.first), network.lines)
        lengths = graph.lengths[edges]
        length_m, along_m = float(lengths.sum()), float(lengths @ np.append(counted, False)[rows[edges]])
        own = {key: take_or_null(values, rows[edges]) for key, values in streets.layer().columns.items()}
        own.pop(PATHS_FIELD, None)
        added = {"gt_step": np.arange(1, len(edges) + 1), "gt_length_m": lengths.round(1)}
        walk = Walk.of(name, Layer(name, lines, streets.layer().crs, own), added, streets.sources)
        words = f"{format_length(length_m)} long, with {format_length(along_m)} along {asked}."
        return replace(walk, length_m=length_m, along_m=along_m), words

    found = find_walks(graph, split.first, split.last, max_detour, searching)
    (shortest, of_shortest), (best, of_best) = map(as_walk, ["shortest walk", "walk"], found)
    plain = by_class(np.ones(len(shortest)), ["The shortest way"], colours=[INK], widths=1.7, expression="1")
    shortest = shortest.described(f"The shortest is {of_shortest}", plain, progress.muted(), dotted=True)
    summary, symbology = f"The walk is {of_best} {shortest}", by_use(best.columns, width=4.6)
    return replace(best, shortest=shortest).described(summary, symbology, progress, outline=INK, named="TRUE")


def _lonlat(option: str, place: Sequence[float]) -> np.ndarray:
    """Check that `place` is a longitude and a latitude, and return it as an array."""
    try:
        lonlat = np.array(place, float)
    except (TypeError, ValueError):
        lonlat = np.empty(0)
    if lonlat.shape != (2,) or not (np.abs(lonlat) <= [180, 90]).all():
        raise GeoTopoError(
            Option(option), f" must be a longitude and a latitude, such as (24.94, 60.17), not {place!r}."
        )
    return lonlat


@dataclass(frozen=True, eq=False)
class _SplitEdges:
    """The network's edges, split at the junctions `first` and `last` where the walk starts and ends.

    Edge i covers `segment[i]` from `start[i]` to `stop[i]` on the linear reference, between `ends[i]`.
    """

    segment: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    ends: np.ndarray
    first: int
    last: int

    @classmethod
    def between(cls, network: WalkingNetwork, points: np.ndarray) -> "_SplitEdges":
        """Split the edges where the two ECEF `points` snap to the network."""
        segment, ends, segments = network.edge_segments, network.graph.ends.copy(), network.lines.segments
        start = segments.starts[segment]
        stop, junctions = start + segments.lengths[segment], []
        for edge, along_m in zip(*_connected_ends(network, points), strict=True):
            parts, metres = np.flatnonzero(segment == segment[edge]), start[edge] + along_m
            cut = parts[np.argmax(np.minimum(metres - start[parts], stop[parts] - metres))]
            margins = np.array([metres - start[cut], stop[cut] - metres])
            if margins.min() <= _AT_JUNCTION_M:
                junctions.append(int(ends[cut, margins.argmin()]))
                continue
            junctions.append(int(ends.max()) + 1)
            segment = np.append(segment, segment[edge])
            start = np.append(start, metres)
            stop = np.append(stop, stop[cut])
            ends = np.vstack([ends, [junctions[-1], ends[cut, 1]]])
            stop[cut], ends[cut, 1] = metres, junctions[-1]
        if junctions[0] == junctions[1]:
            raise GeoTopoError(
                "The start and the end lie at the same place on the streets. Move one of them."
            )
        return cls(segment, start, stop, ends, *junctions)

    def draw(self, edges: np.ndarray, junctions: np.ndarray, graph: StreetGraph) -> np.ndarray:
        """Return a line for each edge of a walk through `junctions`, starting where the one before ends."""
        reference, start, stop = graph.segments.reference, self.start[edges], self.stop[edges]
        # A leg is the straight part of a line between two vertices.
        first = reference.edge_at(start + 1e-4)
        last = np.maximum(first, reference.edge_at(stop - 1e-4))
        step, rank = count_up(last - first + 2)
        backwards = self.ends[edges, 0] != junctions[:-1]
        rank = np.where(backwards[step], (last - first + 1)[step] - rank, rank)
        leg = np.minimum(first[step] + rank, last[step])
        metres = np.where(
            first[step] + rank > leg, stop[step], np.maximum(reference.start_m[leg], start[step])
        )
        xy = from_lonlat(lonlat_of(reference.at(metres, leg)[0]), graph.streets.crs)
        last_vertices = np.flatnonzero(np.diff(step))
        xy[last_vertices + 1] = xy[last_vertices]
        return np.asarray(shapely.linestrings(xy, indices=step))


def _connected_ends(network: WalkingNetwork, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the edge of each end and the distance along it: the nearest two that are connected."""
    name, component = network.streets.streets.name, network.graph.components
    sizes = np.bincount(component, network.graph.lengths)
    edges, metres, gaps = network.locate(points, (sizes >= min(_STUB_M, sizes.max()))[component])
    if gaps.max() > defaults.MAX_SNAP_M:
        raise GeoTopoError(
            f"The {('start', 'end')[gaps.argmax()]} lies {format_length(gaps.max())} from the streets of "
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
        f"only {format_length(sizes[own].min())} of streets can be reached without a motorway. Move it, join "
        f"the lines of '{name}' where they meet, or give the footways and tunnels as ",
        Option("paths"),
        ".",
    )
