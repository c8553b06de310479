"""Measure the minutes on foot from every street to the nearest of some destinations."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..defaults import walking as defaults
from ..defaults.uses import USES
from ..defaults.venues import GROUPS
from ..errors import GeoTopoError, Option
from ..features.street_data import StreetData
from ..geodesy.ground import to_ecef, vertices
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..io.tables import located
from ..network.matching import check_crs, check_overlap
from ..network.walking import WalkingNetwork
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..render.style.symbology import by_range
from ..street_types.loading import LazySource, Source
from ..street_types.result import Result, TypedLike
from ..utils.options import listed
from .answer import ReportedAnswer, nullable_ints, street_map
from .residents import locate_residents
from .stretches import StreetLinks
from .typed import Kinds, select_streets, split_long_streets, theme_masks
from .walking_data import load_walking_network

# A venue at a corner is shared among the streets there. A road with at least this part of one has it.
_VENUE_SHARE = 0.25
_ALIASES = {"gt_at_edge": "A nearer one may lie outside", "gt_people": "Residents"}
_STYLE: dict[str, Any] = {
    "colours": ("#23908d", "#a9cf8b", "#ee9350", "#b3261e"),
    "widths": (1, 1, 1.4, 1.8),
    "unit": " minutes",
    "missing": "No way on foot",
}


def walking_access(
    typed: TypedLike | Town,
    to: Kinds | LayerLike = "shopping",
    layers: Sequence[Source | LazySource] = (),
    *,
    population: LayerLike | None = None,
    population_field: str | None = None,
    paths: LayerLike | None = None,
    progress: Progress = QUIET,
) -> ReportedAnswer:
    """Find the minutes on foot, at 80 m a minute, from every street to the nearest destination.

    Parameters
    ----------
    typed : Result or typed layer
        Unless `to` is a use, a type or a theme, any streets or an extract will do.
    to : str, list of str, or layer
        Uses, venue groups, themes, types or "transit stops"; or a layer of points or polygons.
    layers : list of Categories and Buildings
        For a saved layer, which has lost them: the venues that `to` names, and the buildings of the homes.
    population : layer, optional
        Polygons with their residents, who are spread over the floor area of the homes in each.
    population_field : str, optional
        The field with their number, if it is not called "population" or the like.
    paths : layer or OpenStreetMap extract, optional
        Footways, steps and tunnels, for streets that do not come with their own.
    progress : Progress
        Receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer
        Every street, with `gt_minutes` from its middle (NULL where there is no way), `gt_at_edge` (1 where a
        nearer destination may lie outside the data) and, with a population, `gt_people`. It also has
        `report(path)`, and the report's `figures`, such as `residents_beyond` 5, 10 and 15 minutes.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> access = gt.walking_access(gt.discover(TOWN), to="everyday shops")
    >>> bool((access.numbers("gt_minutes") <= 5).mean() > 0.8)
    True
    >>> access.report("access.html")
    """
    loading, measuring = progress.stages("Loading", "Measuring the walks")
    data, network = load_walking_network(typed, layers, paths, loading)
    graph, places = data.graph, _destination_layer(to, data)
    if places is not None:
        edge_m = _metres_to_places(network, places, measuring)
        target = "destinations" if "DataFrame" in places.name else places.name
    else:
        edge_m = network.metres_to_roads(_destination_roads(typed, data, listed(to), measuring))
        target = " or ".join(f"{kind} streets" if kind in USES else str(kind) for kind in listed(to))
    if not np.isfinite(edge_m).any():
        progress.warn(f"'{graph.streets.name}' has no {target} that can be reached on foot.")

    road_minutes = network.mean_on_roads(edge_m) / defaults.WALKING_M_PER_MINUTE
    reached = graph.on_rows(1.0 * np.isfinite(road_minutes))
    minutes = (graph.on_rows(np.nan_to_num(road_minutes)) / np.where(reached > 0.5, reached, np.nan)).round(1)
    measuring.check()
    at_edge = network.edge_shares @ (network.metres_to_boundary() < edge_m) > 0.5
    measuring.check()
    added = {
        "gt_minutes": minutes,
        "gt_at_edge": nullable_ints(graph.on_rows(1.0 * at_edge) > 0.5, network.open_rows),
    }
    homes = people = None
    if population is not None:
        homes = locate_residents(data, network, population, population_field, measuring.paused())
        people = homes.on_roads
        added["gt_people"] = np.round(graph.road_shares @ people, 1)

    figures: dict[str, Any] = _totals_beyond(network, minutes, at_edge, people) | {
        "target": target,
        "homes": homes,
        "no_way_m": graph.roads.lengths[network.is_open & np.isnan(road_minutes)].sum(),
        "has_buildings": data.frontage is not None,
    }
    symbology = by_range(added, "gt_minutes", defaults.ACCESS_MINUTES, **_STYLE)
    notes = [f"{value:g} minutes to {target}." if value >= 0 else "" for value in minutes]
    map = street_map(data, symbology, "Access", figures["stretches"], notes)
    answer = ReportedAnswer.of("access", graph.streets, added, [*data.files, places, population])
    aliases = {"gt_minutes": f"Minutes on foot to {target}", **_ALIASES}
    return answer.reported(map, figures, progress, aliases=aliases)


def _totals_beyond(
    network: WalkingNetwork, minutes: np.ndarray, at_edge: np.ndarray, people: np.ndarray | None
) -> dict[str, Any]:
    """Sum the length and the people beyond each walking time. `minutes` are the output's own, by row."""
    graph, lengths = network.streets, network.streets.roads.lengths * network.is_open
    amounts = lengths if people is None else people
    beyond = {limit: graph.on_roads(1.0 * ~(minutes <= limit)) for limit in defaults.ACCESS_MINUTES}
    limit = max([m for m in defaults.ACCESS_MINUTES[:2] if amounts @ beyond[m] > 0], default=10)
    far = (beyond[limit] > 0.5) & (amounts >= 0.5)
    return {
        "limit": limit,
        "stretches": StreetLinks(graph).rank_stretches(far, amounts, defaults.LISTED_STRETCHES),
        "length_m": lengths.sum(),
        "length_beyond": {m: lengths @ share for m, share in beyond.items()},
        "residents": None if people is None else people.sum(),
        "residents_beyond": None if people is None else {m: people @ share for m, share in beyond.items()},
        "beyond_at_edge": amounts @ (beyond[limit] * at_edge),
    }


def _destination_layer(to: Any, data: StreetData) -> Layer | None:
    """Return the layer that `to` names, if any. Text is taken for a path if it has a file extension."""
    is_path = isinstance(to, str) and re.search(r"\.\w+(\|.*)?$", to)
    if is_path or not isinstance(to, int | np.integer | Sequence | None):
        return located(read_layer(to))
    if [fold_name(str(kind)) for kind in listed(to)] != ["transit stops"]:
        return None
    if not data.stops:
        raise GeoTopoError(
            "No transit stops are known. Give an extract, or a layer of them as the destinations."
        )
    return replace(data.stops, name="transit stops")


def _destination_roads(
    typed: TypedLike | Town, data: StreetData, kinds: list, progress: Progress
) -> np.ndarray:
    """Return a mask of the roads that have one of these uses, venue groups, themes or types."""
    if not kinds:
        raise GeoTopoError(
            "Name a use, a venue group or a theme as ", Option("to"), ", or give a layer of points."
        )
    streets, roads = data.graph.streets, np.zeros(len(data.graph.roads), bool)
    for kind in kinds:
        name = fold_name(str(kind))
        if name in GROUPS and not (name in USES and "gt_use" in streets.columns):
            if not (venues := data.venues()).any():
                raise GeoTopoError(f"To find the nearest {name}, give the venues too: the streets lack them.")
            roads |= venues[:, GROUPS.index(name)] >= _VENUE_SHARE
        elif masks := [mask for theme, mask in theme_masks(streets).items() if fold_name(theme) == name]:
            roads |= data.graph.on_roads(1.0 * np.any(masks, axis=0)) > 0.5
        else:
            # Only a result that shares its roads with `data` can be read piece by piece.
            own = isinstance(typed, Result) and typed.graph.roads is data.graph.roads
            result = split_long_streets(typed, progress) if own else Result.read(streets)  # type: ignore[arg-type]
            graph = result.graph if own else data.graph
            try:
                roads |= graph.on_roads(1.0 * select_streets(result, "to", kind)) > 0.5
            except GeoTopoError as error:
                others = f"a theme, 'transit stops' alone, or a venue group: {', '.join(GROUPS)}"
                raise GeoTopoError(*error.args, f" It may also name {others}.") from None
    return roads


def _metres_to_places(network: WalkingNetwork, places: Layer, progress: Progress) -> np.ndarray:
    """Return the walk from each edge's middle to the nearest point, or to a polygon's nearest corner."""
    check_crs(places)
    check_overlap(network.streets.streets, places)
    xy, owner, _ = vertices(places.shapes())
    points, graph = to_ecef(xy, places.crs), network.graph
    owner, points = owner[np.isfinite(points[:, 0])], points[np.isfinite(points[:, 0])]
    edge, along_m, gap_m = network.locate(points, ~network.is_fragment)
    near = gap_m <= defaults.MAX_SNAP_M
    progress.log(
        f"Layer '{places.name}': {len(set(owner[near])):,} of {len(places):,} destinations lie within "
        f"{defaults.MAX_SNAP_M:.0f} m of the walking network."
    )
    edge, along_m, gap_m = edge[near], along_m[near], gap_m[near]
    to_ends = np.column_stack([along_m, graph.lengths[edge] - along_m]) + gap_m[:, None]
    metres = network.metres_from(graph.ends[edge], to_ends)
    np.minimum.at(metres, edge, np.abs(along_m - graph.lengths[edge] / 2) + gap_m)
    return metres
