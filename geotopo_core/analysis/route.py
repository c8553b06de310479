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
from ..geodesy.ground import WGS84, to_ecef
from ..geodesy.plane import LocalPlane
from ..io.addresses import Address
from ..io.layer import Layer, LayerLike
from ..io.reading import read_file
from ..network.orienteering import RewardGraph, find_walks
from ..progress import QUIET, Progress
from ..render.style.answers import shortest_qml, walk_qml
from ..street_types.portraits import listing
from ..street_types.result import Result, TypedLike
from ..utils.options import check_number, listed
from .answer import Answer, kilometres, with_fields
from .typed import Kinds, finest, select_streets
from .walking_data import read_paths, take_or_null, walking_network
from .ways import Ways

# The first guess at the shortest walk is the straight line times this factor, plus this margin.
_CIRCUITY, _MARGIN_M = 1.35, 300.0

# West, south, east and north, in degrees.
Window = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Walk(Answer):
    """`along_m` is how much of `length_m` runs along what was preferred, or else along what was avoided."""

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
    preparing, searching = progress.stages("Building the walking network", "Searching for the walk")
    streets = finest(Result.read(typed), preparing)
    prefer = prefer if listed(prefer) or listed(avoid) else "shopping"
    liked, disliked = select_streets(streets, "prefer", prefer), select_streets(streets, "avoid", avoid)
    kinds = [str(kind) for kind in listed(prefer) or listed(avoid)]
    asked = listing([f"type {kind}" if kind.isdecimal() else kind for kind in kinds])
    counted = liked if listed(prefer) else disliked
    if (liked == disliked).all() and liked.any():
        raise GeoTopoError(f"The walk cannot both prefer and avoid {asked}. Take it out of one.")
    if not counted.any():
        progress.warn(f"No street of '{streets.layer().name}' has the use {asked}.")

    network = walking_network(streets.graph, paths or streets.data.paths, preparing)
    ways = Ways.between(network, ends)
    rows = network.street_rows[ways.segment]
    graph = RewardGraph(ways.ends, ways.stop - ways.start, np.append(1.0 * liked - disliked, 0)[rows])

    def as_walk(edges: np.ndarray) -> Walk:
        lengths = graph.lengths[edges]
        length_m, along_m = float(lengths.sum()), float(lengths @ np.append(counted, False)[rows[edges]])
        own = {name: take_or_null(values, rows[edges]) for name, values in streets.layer().columns.items()}
        own.pop(PATHS_FIELD, None)
        columns = with_fields(own, {"gt_step": np.arange(1, len(edges) + 1), "gt_length_m": lengths.round(1)})
        lines = ways.draw(edges, graph.junctions_along(edges, ways.first), network.lines)
        summary = f"{kilometres(length_m)} long, with {kilometres(along_m)} along {asked}."
        layer = Walk("walk", lines, streets.layer().crs, columns, summary=summary, sources=streets.sources)
        return replace(layer, length_m=length_m, along_m=along_m)

    shortest, best = map(as_walk, find_walks(graph, ways.first, ways.last, max_detour, searching))
    summary, qml = f"The shortest is {shortest}", shortest_qml(shortest.columns)
    shortest = replace(shortest, name="shortest walk", summary=summary, qml=qml)
    summary, qml = f"The walk is {best} {shortest}", walk_qml(best.columns)
    best = replace(best, summary=summary, qml=qml, shortest=shortest)
    progress.log(best.summary)
    return best


def _lonlat(option: str, place: Sequence[float]) -> np.ndarray:
    try:
        lonlat = np.array(place, float)
    except (TypeError, ValueError):
        lonlat = np.empty(0)
    if lonlat.shape != (2,) or not (np.abs(lonlat) <= [180, 90]).all():
        raise GeoTopoError(
            Option(option), f" must be a longitude and a latitude, such as (24.94, 60.17), not {place!r}."
        )
    return lonlat
