"""Summarise typed streets by district, or by city."""

import re
from collections.abc import Sequence

import numpy as np
import shapely
from scipy import sparse

from ..defaults.uses import USE_LABELS
from ..defaults.walking import ACCESS_MINUTES
from ..errors import GeoTopoError, Option
from ..geodesy.ground import WGS84, lonlat_of
from ..io.layer import Layer, LayerLike, name_field_in
from ..io.layers import read_layer
from ..network.matching import check_overlap
from ..network.overlay import polygon_shares
from ..network.street_graph import StreetGraph
from ..progress import QUIET, Progress
from ..render.report.basemap import Basemap, Map, Place
from ..render.report.captions import credit_field, town_name
from ..render.report.projection import find_areas
from ..render.style.symbology import by_range
from ..street_types.result import Result, TypedLike
from ..utils.arrays import membership
from ..utils.options import listed
from .access import walking_access
from .answer import ReportedAnswer
from .profile import counts_on_roads
from .residents import Residents
from .typed import Kinds, has_uses, split_long_streets, theme_masks
from .walking_data import venues_on_roads

_NEAR_MINUTES = ACCESS_MINUTES[1]
# A district lists the themes that have at least this many metres in it.
_MIN_THEME_M = 100.0
# More districts than this would vanish under their numbers on the map.
_MOST_NUMBERED = 60
# These amounts go to the district that people live in, and the others to that which the street lies in.
_BY_HOME = ("residents", "access")
_ALIASES = {
    "gt_length_km": "Streets, km",
    **{f"gt_{use}_km": f"{label}, km" for use, label in USE_LABELS.items()},
    **{f"gt_{use}_pct": f"{label}, % of the length" for use, label in USE_LABELS.items()},
    "gt_themes": "Themes, the longest first",
    "gt_venues": "Venues",
    "gt_activity": "Venues per 100 m",
    "gt_people": "Residents",
    "gt_minutes": "Mean walk, minutes",
    "gt_near_pct": f"Within {_NEAR_MINUTES} minutes, %",
}

# What can be added up, for each road or for each district, by its kind and name: ("use", "shopping").
Amounts = dict[tuple[str, str], np.ndarray]


def district_summary(
    typed: TypedLike | Sequence[TypedLike],
    districts: LayerLike | None = None,
    *,
    to: Kinds = "shopping",
    population: LayerLike | None = None,
    population_field: str | None = None,
    progress: Progress = QUIET,
) -> ReportedAnswer:
    """Sum up the uses, themes, activity and access of the streets in each polygon.

    A street on a border counts half for each side, so districts that do not overlap add up to the city.

    Parameters
    ----------
    typed : a `Result` or a typed layer, or a list of them.
    districts : polygons. Without them there is a row for each city.
    to, population, population_field : as for `walking_access`. A layer's own `gt_minutes` are kept.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : each polygon with its own fields, `gt_length_km`, the kilometres and the percentage of each use
        (such as `gt_shopping_km` and `gt_shopping_pct`), `gt_themes`, `gt_venues`, `gt_activity`, the mean
        `gt_minutes`, and `gt_near_pct`: the share within ten minutes, of the residents if they are known and
        otherwise of the length. `report(path)` writes a map and the table.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> summary = gt.district_summary(gt.discover(TOWN))
    >>> summary.texts("name"), bool(summary.numbers("gt_shopping_pct")[0] > 10)
    (['Helsinki'], True)
    """
    if not listed(typed):
        raise GeoTopoError("Give at least one layer of typed streets as ", Option("typed"), ".")
    zones = None if districts is None else read_layer(districts, progress=progress.paused())
    inputs, cities, parts, total_m = [population], [], [], 0.0
    for given, step in progress.steps(listed(typed)):
        walking, overlaying = step.stages("Measuring the walks", "Dividing the streets among the districts")
        result = split_long_streets(Result.read(given, progress=walking.paused()), walking)
        amounts, homes = _amounts_on_roads(result, to, population, population_field, walking)
        if zones is None:
            shares, own = _cities(result.graph)
            cities += own
        else:
            shares = polygon_shares(result.graph, zones, overlaying)
        by_home = homes.polygon_shares(zones, overlaying.paused()) if homes and zones else shares
        parts.append(
            {key: (by_home if key[0] in _BY_HOME else shares) @ values for key, values in amounts.items()}
        )
        inputs += result.sources
        total_m += result.graph.roads.lengths.sum()
    sums = {}
    for key in dict.fromkeys(key for part in parts for key in part):
        by_layer = [part.get(key, 0 * part["length", ""]) for part in parts]
        sums[key] = np.concatenate(by_layer) if zones is None else np.sum(by_layer, axis=0)
    if zones is None:
        towns, outlines = (np.array(values, object) for values in zip(*cities, strict=True))
        zones = Layer("cities", outlines, WGS84, {"name": towns})
    elif not sums["length", ""].any():
        check_overlap(result.streets, zones)
        raise GeoTopoError(f"No street lies in a polygon of '{zones.name}'. Choose districts of this city.")

    added = _summary_columns(sums) | credit_field(result.layer(), len(zones))
    answer, field = ReportedAnswer.of("districts", zones, added, inputs), _name_field(zones)
    names = zones.texts(field) if field else [""] * len(zones)
    figures = {
        "names": [name or f"Row {row}" for row, name in enumerate(names, 1)],
        "districts": added,
        "are_cities": districts is None,
        "by_home": population is not None,
        "total_km": total_m / 1000,
        "target": " or ".join(map(str, listed(to))),
    }
    symbology = by_range(added, "gt_activity", (0.5, 1, 2, 4), unit=" venues per 100 m", missing="No streets")
    places = [Place(name, np.array([row])) for row, name in enumerate(names) if len(names) <= _MOST_NUMBERED]
    activity = Map(Basemap(answer), symbology, "Activity", places=places)
    return answer.reported(activity, figures, progress, aliases=_ALIASES, geometry="polygon")


def _amounts_on_roads(
    result: Result, to: Kinds, population: LayerLike | None, population_field: str | None, progress: Progress
) -> tuple[Amounts, Residents | None]:
    """Return each road's amounts, with uses and themes in metres, and where the `population` lives."""
    graph, layer, lengths = result.graph, result.layer(), result.graph.roads.lengths
    amounts = {("length", ""): lengths, ("venues", ""): venues_on_roads(result.data)}
    uses = np.array([use or "unknown" for use in result.street_uses])
    masks = {("use", use): uses == use for use in USE_LABELS}
    masks |= {("theme", theme): mask for theme, mask in theme_masks(layer).items()}
    amounts |= {key: lengths * graph.on_roads(1.0 * mask) for key, mask in masks.items()}
    homes = None
    if population is not None or (has_uses(result) and "gt_minutes" not in layer.columns):
        layer = walking_access(
            result, to, population=population, population_field=population_field, progress=progress.muted()
        )
        homes = layer.figures["homes"]
    if "gt_minutes" in layer.columns:
        minutes = layer.numbers("gt_minutes")
        weights = lengths * graph.on_roads(1.0 * (graph.movement != "motorway"))
        if "gt_people" in layer.columns:
            weights = homes.on_roads if homes else counts_on_roads(graph, layer.numbers("gt_people"))
            amounts["residents", ""] = weights
        parts = {"reached": minutes >= 0, "near": minutes <= _NEAR_MINUTES, "minutes": np.nan_to_num(minutes)}
        amounts["access", "all"] = weights
        amounts |= {("access", name): weights * graph.on_roads(1.0 * part) for name, part in parts.items()}
    return amounts, homes


def _name_field(zones: Layer) -> str | None:
    """Choose the field that names the districts: a usual one, or else text that differs in every row."""
    fields = [name for name, values in zones.columns.items() if values.dtype.kind in "OU"]
    unique = [name for name in fields if len(set(zones.texts(name))) == len(zones)]
    # Names go before codes, which have digits.
    with_digits = {name: sum(bool(re.search(r"\d", text)) for text in zones.texts(name)) for name in unique}
    return name_field_in(zones.columns) or min(unique, key=with_digits.__getitem__, default=None)


def _cities(graph: StreetGraph) -> tuple[sparse.csr_matrix, list[tuple[str, shapely.Polygon]]]:
    """Group the roads that lie far apart. Return cities x roads, and each city's name and convex hull."""
    area = find_areas(graph.roads.middles)
    groups = [lonlat_of(graph.roads.middles[area == number]) for number in range(area.max() + 1)]
    cities = [(town_name(own)[1], shapely.multipoints(own).convex_hull.buffer(1e-3)) for own in groups]
    return membership(area, len(cities)), cities


def _summary_columns(sums: Amounts) -> dict[str, np.ndarray]:
    """Turn each district's sums into fields."""
    metres = sums["length", ""]

    def ratio(part: np.ndarray, whole: np.ndarray, scale: float = 100) -> np.ndarray:
        return np.round(scale * part / np.where(whole > 0, whole, np.nan), 2)

    fields = {"gt_length_km": np.round(metres / 1000, 3)}
    for use in USE_LABELS:
        fields[f"gt_{use}_km"] = np.round(sums["use", use] / 1000, 3)
        fields[f"gt_{use}_pct"] = ratio(sums["use", use], metres)
    themes = {name: values for (kind, name), values in sums.items() if kind == "theme"}
    fields["gt_themes"] = np.full(len(metres), None)
    for row in range(len(metres)):
        ranked = sorted(((lengths[row], name) for name, lengths in themes.items()), reverse=True)
        fields["gt_themes"][row] = (
            "; ".join(name for length, name in ranked if length >= _MIN_THEME_M) or None
        )
    venues = sums["venues", ""] if sums["venues", ""].any() else metres * np.nan
    fields |= {"gt_venues": np.round(venues, 1), "gt_activity": ratio(venues, metres)}
    if ("residents", "") in sums:
        fields["gt_people"] = np.round(sums["residents", ""])
    if ("access", "all") in sums:
        fields["gt_minutes"] = ratio(sums["access", "minutes"], sums["access", "reached"], 1)
        fields["gt_near_pct"] = ratio(sums["access", "near"], sums["access", "all"])
    return fields
