"""Which way is the pleasant walk?"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike

import numpy as np
import shapely

from ..defaults import answers as defaults
from ..errors import GeoTopoError, Option
from ..geodesy.ground import WGS84, to_ecef
from ..io.addresses import Address
from ..io.layer import Layer
from ..io.reading import read_file
from ..network.walks import Network, find_walks
from ..progress import QUIET, Progress
from ..render.style.answers import shortest_qml, walk_qml
from ..street_types.portraits import listing
from ..street_types.result import Result, TypedLike
from ..utils.options import check_number, listed
from .answer import Answer, kilometres, with_fields
from .typed import Kinds, finest, select_types
from .ways import Ways

# A first guess at the length of the shortest walk, from the straight line.
_USUAL_WINDING, _USUAL_SLACK_M = 1.35, 300.0
_SHORTEST_DEGREE_M = 110_500.0

Window = tuple[float, float, float, float]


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
    if not isinstance(typed, str | PathLike):
        return _walk(Result.read(typed), _ends(start, end), prefer, avoid, max_detour, progress)
    address = Address.of(typed)

    def read(window: Window | None) -> Layer:
        return read_file(replace(address, window=window), None, progress.part(0, 0), row_numbers=True)[0]

    return route_in_windows(read, start, end, prefer, avoid, max_detour, progress)


def route_in_windows(
    read: Callable[[Window | None], Layer],
    start: Sequence[float],
    end: Sequence[float],
    prefer: Kinds,
    avoid: Kinds,
    max_detour: float,
    progress: Progress,
) -> Walk:
    """`route`, reading only what the walk can reach of a city. If anything is amiss, it reads all."""
    check_number("max_detour", max_detour, 0, defaults.LARGEST_DETOUR)
    ends, doubts = _ends(start, end), list[str]()
    places, trial = to_ecef(ends, WGS84), replace(progress.muted(), warn=doubts.append)
    reach = (1 + max_detour) * _USUAL_WINDING * float(np.linalg.norm(places[1] - places[0])) + _USUAL_SLACK_M
    with suppress(GeoTopoError):
        while not doubts and (window := _window(ends, reach)):
            walk = _walk(Result.read(read(window)), ends, prefer, avoid, max_detour, trial)
            tips = shapely.get_coordinates(walk.shapes())[[0, -1]]
            moved = np.linalg.norm(to_ecef(tips, walk.crs) - places, axis=1).sum() + defaults.END_SLACK_M
            needed = (1 + max_detour) * walk.shortest.length_m + 2 * moved
            if needed <= reach and not doubts:
                progress.log(walk.summary)
                return walk
            reach = 1.01 * needed
    return _walk(Result.read(read(None)), ends, prefer, avoid, max_detour, progress)


def _window(ends: np.ndarray, reach_m: float) -> Window | None:
    """Around the ellipse of all that a walk of that length can pass. None by a pole or the date line."""
    degree_m = _SHORTEST_DEGREE_M * np.cos(
        np.radians([np.abs(ends[:, 1]).max() + reach_m / _SHORTEST_DEGREE_M, 0])
    )
    half = np.sqrt(np.maximum(reach_m**2 - ((ends[1] - ends[0]) * degree_m)[::-1] ** 2, 0)) / 2 / degree_m
    (west, south), (east, north) = ends.mean(axis=0) - half, ends.mean(axis=0) + half
    return (west, south, east, north) if -180 <= west < east <= min(180, west + 1) else None


def _walk(
    streets: Result, ends: np.ndarray, prefer: Kinds, avoid: Kinds, max_detour: float, progress: Progress
) -> Walk:
    check_number("max_detour", max_detour, 0, defaults.LARGEST_DETOUR)
    prefer = prefer if listed(prefer) or listed(avoid) else "shopping"
    liked, disliked = select_types(streets, "prefer", prefer), select_types(streets, "avoid", avoid)
    kinds = [str(kind) for kind in listed(prefer) or listed(avoid)]
    asked = listing([f"type {kind}" if kind.isdecimal() else kind for kind in kinds])
    counted = liked if listed(prefer) else disliked
    if (liked == disliked).all() and liked.any():
        raise GeoTopoError(f"The walk cannot both prefer and avoid {asked}. Take it out of one.")
    if not counted.any():
        progress.warn(f"No street of '{streets.layer().name}' has the use {asked}.")
    streets = finest(streets, progress)
    progress(0.4)
    if not streets.graph.road_class:
        progress.warn(
            f"'{streets.layer().name}' has no road class, so a motorway cannot be told from a street."
        )

    ways = Ways.between(streets.graph, to_ecef(ends, WGS84))
    types = streets.types[streets.graph.segment_rows[ways.segment]]
    network = Network(ways.ends, ways.stop - ways.start, (liked.astype(float) - disliked)[types])
    walks: list[Walk] = []
    for edges in find_walks(network, ways.first, ways.last, max_detour, progress.part(0.5, 0.95)):
        lengths = network.lengths[edges]
        length, along = float(lengths.sum()), float(lengths @ counted[types[edges]])
        added = {"gt_step": np.arange(1, len(edges) + 1), "gt_length_m": np.round(lengths, 1)}
        own = streets.layer().take(streets.graph.segment_rows[ways.segment[edges]]).columns
        columns = with_fields(own, added)
        lines = ways.lines(edges, network.junctions(edges, ways.first), streets.graph)
        summary = f"{kilometres(length)} long, with {kilometres(along)} along {asked}."
        if walks:
            name, qml, summary = "walk", walk_qml(columns), f"The walk is {summary} {walks[0]}"
        else:
            name, qml, summary = "shortest walk", shortest_qml(columns), f"The shortest is {summary}"
        walk = Walk(
            name,
            lines,
            streets.layer().crs,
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


def _ends(start: Sequence[float], end: Sequence[float]) -> np.ndarray:
    return np.array([_lonlat("start", start), _lonlat("end", end)])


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
