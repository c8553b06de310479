"""Summarise typed streets by district, or by city."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy import sparse

from ..defaults.uses import USE_LABELS
from ..defaults.walking import ACCESS_MINUTES
from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, lonlat_of
from ..io.addresses import input_files
from ..io.layer import Layer, LayerLike, name_field_in
from ..io.layers import read_layer
from ..network.matching import check_overlap
from ..network.overlay import polygon_shares
from ..network.street_graph import StreetGraph
from ..progress import QUIET, Progress
from ..render.report.basemap import Basemap, Map
from ..render.report.captions import town_name
from ..render.report.page import render_finding
from ..render.report.projection import find_areas
from ..render.style.answers import answer_qml
from ..render.style.symbology import by_range
from ..street_types.result import Result, TypedLike
from ..utils.options import listed
from .access import walking_access
from .answer import ReportedAnswer, with_fields
from .profile import counts_on_roads
from .typed import Kinds, finest, has_uses, theme_masks
from .walking_data import venues_on_roads

_NEAR_MINUTES = ACCESS_MINUTES[1]
# A district lists the themes that have at least this many metres in it.
_MIN_THEME_M = 100.0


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
    zones = None if districts is None else read_layer(districts, progress=progress.paused())
    sources, cities, parts, total_km = input_files([zones, population]), [], [], 0.0
    for given, step in progress.steps(listed(typed)):
        walking, overlaying = step.stages("Measuring the walks", "Dividing the streets among the districts")
        result = finest(Result.read(given, progress=walking.paused()), progress)
        amounts = _amounts_on_roads(result, to, population, population_field, walking)
        if zones is None:
            shares, own = _cities(result.graph)
            cities += own
        else:
            shares = polygon_shares(result.graph, zones, overlaying)
        parts.append({key: shares @ values for key, values in amounts.items()})
        sources, total_km = (
            sources + input_files(result.sources),
            total_km + amounts["length", ""].sum() / 1000,
        )
    keys = dict.fromkeys(key for part in parts for key in part)
    by_layer = {key: [part.get(key, 0 * part["length", ""]) for part in parts] for key in keys}
    sums = {
        key: np.concatenate(own) if zones is None else np.sum(own, axis=0) for key, own in by_layer.items()
    }
    if zones is None:
        towns, outlines = (np.array(values, object) for values in zip(*cities, strict=True))
        zones = Layer("cities", outlines, WGS84, {"name": towns})
    elif not sums["length", ""].any():
        check_overlap(result.streets, zones)
        raise GeoTopoError(f"No street lies in a polygon of '{zones.name}'. Choose districts of this city.")

    added, aliases = _summary_columns(sums)
    columns, field = with_fields(zones.columns, added), name_field_in(zones.columns)
    names = zones.texts(field) if field else [""] * len(zones)
    figures = {
        "names": [name or f"Row {row}" for row, name in enumerate(names, 1)],
        "districts": added,
        "are_cities": districts is None,
        "total_km": total_km,
        "target": " or ".join(map(str, listed(to))),
    }
    symbology = by_range(
        columns, "gt_activity", (0.5, 1, 2, 4), unit=" venues per 100 m", missing="No streets"
    )
    qml = answer_qml(symbology, columns, aliases=aliases, geometry="polygon")
    summary, activity = (
        render_finding("districts.html", **figures),
        Map(Basemap(zones), symbology, "Activity"),
    )
    progress.log(summary)
    return ReportedAnswer(
        "districts", zones.geometry, zones.crs, columns, None, summary, qml, sources, figures, activity
    )


def _amounts_on_roads(
    result: Result, to: Kinds, population: LayerLike | None, population_field: str | None, progress: Progress
) -> dict[tuple[str, str], np.ndarray]:
    """Return what can be added up over roads, by its kind and name. Uses and themes are in metres."""
    graph, layer, lengths = result.graph, result.layer(), result.graph.roads.lengths
    amounts = {("length", ""): lengths, ("venues", ""): venues_on_roads(result.data)}
    uses = np.array([use or "unknown" for use in result.street_uses])
    masks = {("use", use): uses == use for use in USE_LABELS}
    masks |= {("theme", theme): mask for theme, mask in theme_masks(result).items()}
    amounts |= {key: lengths * graph.on_roads(1.0 * mask) for key, mask in masks.items()}
    if population is not None or (has_uses(result) and "gt_minutes" not in layer.columns):
        layer = walking_access(
            result, to, population=population, population_field=population_field, progress=progress.muted()
        )
    if "gt_minutes" in layer.columns:
        minutes, weights = layer.numbers("gt_minutes"), graph.counted_lengths * (graph.movement != "motorway")
        if "gt_people" in layer.columns:
            weights = np.nan_to_num(layer.numbers("gt_people"))
            amounts["residents", ""] = counts_on_roads(graph, weights)
        parts = {
            "all": 1,
            "reached": minutes >= 0,
            "near": minutes <= _NEAR_MINUTES,
            "minutes": np.nan_to_num(minutes),
        }
        amounts |= {("access", name): counts_on_roads(graph, weights * part) for name, part in parts.items()}
    return amounts


def _cities(graph: StreetGraph) -> tuple[sparse.csr_matrix, list[tuple[str, shapely.Polygon]]]:
    """Group the roads that lie far apart. Return cities x roads, and each city's name and convex hull."""
    area = find_areas(graph.roads.middles)
    groups = [lonlat_of(graph.roads.middles[area == number]) for number in range(area.max() + 1)]
    cities = [(town_name(own)[1], shapely.multipoints(own).convex_hull.buffer(1e-3)) for own in groups]
    return sparse.csr_matrix((np.ones(len(area)), (area, np.arange(len(area))))), cities


def _summary_columns(sums: dict[tuple[str, str], np.ndarray]) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Turn each district's sums into fields. Return them, and their aliases."""
    metres = sums["length", ""]

    def ratio(part: np.ndarray, whole: np.ndarray, scale: float = 100) -> np.ndarray:
        return np.round(scale * part / np.where(whole > 0, whole, np.nan), 2)

    fields = {"gt_length_km": ("Streets, km", np.round(metres / 1000, 3))}
    for use, label in USE_LABELS.items():
        fields[f"gt_{use}_km"] = f"{label}, km", np.round(sums["use", use] / 1000, 3)
        fields[f"gt_{use}_pct"] = f"{label}, % of the length", ratio(sums["use", use], metres)
    themes = {name: values for (kind, name), values in sums.items() if kind == "theme"}
    ranked = (
        sorted(((own[row], name) for name, own in themes.items()), reverse=True) for row in range(len(metres))
    )
    listed_themes = [
        "; ".join(name for length, name in own if length >= _MIN_THEME_M) or None for own in ranked
    ]
    fields["gt_themes"] = "Themes, the longest first", np.array(listed_themes, object)
    venues = sums["venues", ""] if sums["venues", ""].any() else metres * np.nan
    fields |= {
        "gt_venues": ("Venues", np.round(venues, 1)),
        "gt_activity": ("Venues per 100 m", ratio(venues, metres)),
    }
    if ("residents", "") in sums:
        fields["gt_people"] = "Residents", np.round(sums["residents", ""])
    if ("access", "all") in sums:
        fields["gt_minutes"] = (
            "Mean walk, minutes",
            ratio(sums["access", "minutes"], sums["access", "reached"], 1),
        )
        fields["gt_near_pct"] = (
            f"Within {_NEAR_MINUTES} minutes, %",
            ratio(sums["access", "near"], sums["access", "all"]),
        )
    return {name: values for name, (_, values) in fields.items()}, {
        name: alias for name, (alias, _) in fields.items()
    }
