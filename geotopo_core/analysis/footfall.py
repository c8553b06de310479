"""Estimate how many people walk along each street, today and after a scheme of new streets or venues."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ..defaults import walking as defaults
from ..errors import GeoTopoError, Option
from ..geodesy.ground import reproject
from ..io.layer import Layer, LayerLike, name_field_in
from ..io.layers import read_layer
from ..io.tables import located
from ..network.matching import check_streets, match_layers
from ..network.street_graph import StreetGraph
from ..network.walking import WalkingNetwork, road_overlaps
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..render.style.palette import INK, UNTYPED, ramp_colours
from ..render.style.symbology import Symbology, by_class, by_range
from ..street_types.loading import LazySource, Source
from ..street_types.result import Result
from ..utils.options import check_number, listed
from .answer import ReportedAnswer, street_map
from .footfall_model import AMOUNTS, FootfallModel, Measures, round_significant, weighted_quantiles
from .stretches import StreetLinks
from .walking_data import load_walking_network, nearest_roads, take_or_null

_INTERVAL = {"gt_low": "80% interval, from", "gt_high": "80% interval, to"}
# Each output measure: its field, its name among the model's measures, its unit, and its alias.
_OUTPUT_MEASURES = (
    ("gt_reach_km", "reach length", 1000, "Kilometres of street within {} m"),
    ("gt_reach_floor", "reach floor", 1, "Floor area within {} m, m²"),
    ("gt_reach_venues", "reach venues", 1, "Venues within {} m"),
    ("gt_reach_stops", "reach stops", 1, "Transit stops within {} m"),
    ("gt_between_length", "between length", 100**2, "Walks up to {} m between 100 m lengths of street"),
    ("gt_between_floor", "between floor", 1000**2, "Walks up to {} m between 1,000 m² units of floor"),
    ("gt_between_venues", "between venues", 1, "Walks up to {} m between venues"),
)
# The map's classes end at these quantiles of the streets' length.
_CLASS_QUANTILES = (0.5, 0.75, 0.9, 0.97)
_BUSIEST_QUANTILE = 0.9
# A change of fewer percent than this is drawn, and counted, as none.
_LEAST_CHANGE_PCT = 2
_CHANGE_BREAKS_PCT = (-10, -_LEAST_CHANGE_PCT, _LEAST_CHANGE_PCT, 10, 30)
# The label, colour and width of each range of change, and of a new street.
_CHANGE_CLASSES = (
    ("Over 10% fewer", "#1b4f9c", 2.3),
    ("2 to 10% fewer", "#62a0d1", 1.4),
    ("No change", UNTYPED, 0.6),
    ("2 to 10% more", "#f2b880", 1.4),
    ("10 to 30% more", "#e2692b", 2.3),
    ("Over 30% more", "#9c1c16", 3.2),
    ("New street", INK, 3.4),
)


def estimate_footfall(
    streets: LayerLike | Town | Result,
    layers: Sequence[Source | LazySource] = (),
    counts: LayerLike | None = None,
    *,
    count_field: str | None = None,
    radii: Sequence[float] | float = defaults.RADII_M,
    paths: LayerLike | None = None,
    progress: Progress = QUIET,
) -> ReportedAnswer:
    """Estimate the footfall of every street, from the network, the venues, the buildings and transit stops.

    Parameters
    ----------
    streets : layer, OpenStreetMap extract, Town or Result
        An extract or a result brings its own venues, buildings, paths and stops.
    layers : list of Categories and Buildings
        As in `discover`.
    counts : layer, optional
        Points with numbers of people, all for the same period. They calibrate the estimate to that unit.
    count_field : str, optional
        The field with those numbers, if it is not called "count" or the like.
    radii : list of float
        The walking distances, in metres, at which reach and betweenness are output.
    paths : layer or OpenStreetMap extract, optional
        Footways, steps and tunnels, for streets that do not come with their own.
    progress : Progress
        Receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer
        Every street, with `gt_footfall` and the measures. Without counts, 1 is the median street. With them,
        `gt_low` and `gt_high` bound the 80% interval. A street that cannot be walked has 0. The answer also
        has `report(path)`, and the report's `figures`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> footfall = gt.estimate_footfall(TOWN)
    >>> busiest = footfall.take(footfall.numbers("gt_footfall") > 2)
    >>> "Mannerheimintie" in busiest.texts("name")
    True
    >>> footfall.report("footfall.html")
    """
    for radius in listed(radii):
        check_number("radii", radius, *defaults.RADIUS_RANGE_M)
    radii_m = sorted({round(radius) for radius in listed(radii)})
    loading, fitting, predicting = progress.stages("Loading", "Measuring the streets", "Estimating footfall")
    data, network = load_walking_network(streets, layers, paths, loading)
    model = FootfallModel(data, network, counts, count_field, radii_m, fitting)
    graph, estimates = data.graph, model.predict(predicting)

    aliases = {"gt_footfall": f"Footfall, {model.unit}", **_INTERVAL}
    added = dict(zip(aliases, estimates, strict=False))
    for field, measure, unit, alias in _OUTPUT_MEASURES:
        for radius in radii_m:
            if (values := graph.on_rows(model.measures.values[f"{measure} {radius}"]) / unit).any():
                added[f"{field}_{radius}"] = round_significant(values, 4)
                aliases[f"{field}_{radius}"] = alias.format(radius)

    footfall, per_road = estimates[0], graph.on_roads(estimates[0])
    open_m, walked = graph.roads.lengths * (per_road > 0), per_road * graph.roads.lengths
    busiest = per_road > weighted_quantiles(per_road, open_m, [_BUSIEST_QUANTILE])
    figures = model.figures() | {
        "stretches": StreetLinks(graph).rank_stretches(busiest, walked, defaults.LISTED_STRETCHES),
        "busiest_m": graph.roads.lengths[busiest].sum(),
        "open_m": open_m.sum(),
        "busiest_share": walked[busiest].sum() / walked.sum(),
    }
    rounded = round_significant(footfall, 2)
    notes = [f"Footfall: {value:,g} ({model.unit})." if value else "" for value in rounded]
    symbology = _by_quantile(footfall, graph.counted_lengths)
    map = street_map(data, symbology, "Footfall", figures["stretches"], notes)
    answer = ReportedAnswer.of("footfall", graph.streets, added, [*data.files, counts])
    return answer.reported(map, figures, progress, aliases=aliases)


def _by_quantile(footfall: np.ndarray, lengths: np.ndarray) -> Symbology:
    """Style footfall in classes that end at quantiles of the walkable length."""
    quantiles = weighted_quantiles(footfall, lengths * (footfall > 0), _CLASS_QUANTILES)
    breaks = np.unique(round_significant(quantiles, 2)).tolist()
    columns = {"gt_footfall": footfall}
    labels = ["Cannot be walked", *by_range(columns, "gt_footfall", breaks).labels]
    colours, widths = [UNTYPED, *ramp_colours(len(breaks) + 1)], (0.6, 0.8, 1.1, 1.6, 2.3, 3.2)[: len(labels)]
    return by_range(columns, "gt_footfall", [0, *breaks], labels=labels, colours=colours, widths=widths)


def compare_footfall(
    streets: LayerLike | Town | Result,
    layers: Sequence[Source | LazySource] = (),
    counts: LayerLike | None = None,
    *,
    new_streets: LayerLike | None = None,
    new_venues: LayerLike | None = None,
    count_field: str | None = None,
    paths: LayerLike | None = None,
    progress: Progress = QUIET,
) -> ReportedAnswer:
    """Estimate how a scheme, such as a new bridge or 30 new shops, changes the footfall of every street.

    Parameters
    ----------
    streets, layers, counts, count_field, paths, progress
        The city as it is, as in `estimate_footfall`.
    new_streets : layer, optional
        Lines. Each end is joined to the nearest street within 30 m, and a line passes over what it crosses.
    new_venues : layer, optional
        A point or a polygon for each new venue.

    Returns
    -------
    Answer
        Every street and then the new ones, with `gt_before`, `gt_footfall` (after) and `gt_change` in %.
        It also has `report(path)`, and the report's `figures`.

    Examples
    --------
    >>> import numpy as np
    >>> from geotopo_core.data import TOWN
    >>> shops = gt.Layer("shops", np.tile([24.9506, 60.1720], (30, 1)), "EPSG:4326")
    >>> bool(np.nanmax(gt.compare_footfall(TOWN, new_venues=shops).numbers("gt_change")) > 10)
    True
    """
    if new_streets is None and new_venues is None:
        raise GeoTopoError(
            "Give the scheme as ", Option("new_streets"), ", ", Option("new_venues"), " or both."
        )
    lines, venues = (None if one is None else read_layer(one) for one in (new_streets, new_venues))
    loading, today, scheme = progress.stages("Loading", "Measuring the streets", "Measuring the scheme")
    data, network = load_walking_network(streets, layers, paths, loading)
    model, old = FootfallModel(data, network, counts, count_field, progress=today), data.graph
    graph = old if lines is None else _with_new_streets(network, lines, scheme.paused())
    amounts = _transfer_amounts(model.measures.amounts, old, graph)
    n_new_venues = 0 if venues is None else _add_venues(amounts, graph, venues, scheme.paused())
    measures = Measures(WalkingNetwork(graph, network.paths), amounts, [], scheme)

    after, before = model.predict(scheme.paused(), measures)[0], np.full(len(graph.streets), np.nan)
    before[: len(old.streets)] = model.predict(scheme.paused())[0]
    change = np.round(100 * (after - before) / np.maximum(before, 1e-12), 1)
    added = {"gt_before": before, "gt_footfall": after, "gt_change": change}
    aliases = {"gt_before": f"Footfall before, {model.unit}", "gt_footfall": f"Footfall after, {model.unit}"}
    per_road, lengths = graph.on_roads(np.nan_to_num(change)), graph.roads.lengths
    busier, quieter = per_road > _LEAST_CHANGE_PCT, per_road < -_LEAST_CHANGE_PCT
    links = StreetLinks(graph)
    changed = links.rank_stretches(busier + 2 * quieter, per_road * lengths, defaults.LISTED_STRETCHES)
    figures = model.figures() | {
        "stretches": changed,
        "busier_m": lengths[busier].sum(),
        "quieter_m": lengths[quieter].sum(),
        "new_m": graph.counted_lengths[len(old.streets) :].sum(),
        "n_new_venues": n_new_venues,
    }
    notes = [
        f"Footfall of {b:,g}." if np.isnan(a) else f"Footfall from {a:,g} to {b:,g}."
        for a, b in zip(before, after, strict=True)
    ]
    map = street_map(replace(data, graph=graph), _by_change(change), "Scheme", changed, notes)
    answer = ReportedAnswer.of("scheme", graph.streets, added, [*data.files, counts, lines, venues])
    return answer.reported(map, figures, progress, aliases=aliases | {"gt_change": "Change in footfall, %"})


def _transfer_amounts(amounts: np.ndarray, old: StreetGraph, new: StreetGraph) -> np.ndarray:
    """Move the `AMOUNTS` to the scheme's roads, which new junctions have cut at other points."""
    moved = road_overlaps(old, new).T @ (amounts / old.roads.lengths[:, None]) * new.roads.lengths[:, None]
    moved[:, AMOUNTS.index("length")] = new.roads.lengths
    return moved


def _add_venues(amounts: np.ndarray, graph: StreetGraph, venues: Layer, progress: Progress) -> int:
    """Add the venues to `amounts`, and return how many of them found a street."""
    if not amounts[:, AMOUNTS.index("destinations")].any():
        raise GeoTopoError(
            Option("new_venues"), " can only be compared with the venues of today. Give those too."
        )
    added = nearest_roads(graph, located(venues), progress) @ np.ones(len(venues))
    amounts[:, [AMOUNTS.index("venues"), AMOUNTS.index("destinations")]] += added[:, None]
    if missed := len(venues) - round(added.sum()):
        progress.warn(f"{missed:,} of the new venues are not near a street, and are left out.")
    return len(venues) - missed


def _by_change(change: np.ndarray) -> Symbology:
    """Style the change in percent, where NaN marks a new street."""
    labels, colours, widths = zip(*_CHANGE_CLASSES, strict=True)
    steps = " + ".join(f"if(gt_change > {limit}, 1, 0)" for limit in _CHANGE_BREAKS_PCT)
    return by_class(
        1 + np.where(np.isnan(change), len(_CHANGE_CLASSES) - 1, np.searchsorted(_CHANGE_BREAKS_PCT, change)),
        labels,
        colours=colours,
        widths=widths,
        expression=f"if(gt_change IS NULL, {len(_CHANGE_CLASSES)}, 1 + {steps})",
    )


def _with_new_streets(network: WalkingNetwork, lines: Layer, progress: Progress) -> StreetGraph:
    """Append the lines to the streets, extending each end to a new vertex on the nearest open street."""
    check_streets(lines)
    streets, open_rows = network.streets.streets, np.flatnonzero(network.open_rows)
    new, source = shapely.get_parts(reproject(lines.shapes(), lines.crs, streets.crs), return_index=True)
    drawn = (shapely.get_dimensions(new) == 1) & (shapely.length(new) > 0)
    new, source, shapes = new[drawn], source[drawn], streets.shapes().copy()
    tips = np.concatenate([shapely.get_point(new, 0), shapely.get_point(new, -1)])
    ends = Layer(lines.name, tips, streets.crs)
    pairs = match_layers(
        streets.take(open_rows), ends, defaults.JOIN_M, nearest=True, progress=progress.muted()
    )
    if not len(pairs):
        raise GeoTopoError(
            f"No line of '{lines.name}' ends within {defaults.JOIN_M:.0f} m of a street that can be walked."
        )
    if len(pairs) < len(tips):
        progress.log(f"{len(tips) - len(pairs):,} ends of the new streets meet no existing street.")
    for tip, row in zip(pairs.item, open_rows[pairs.street], strict=True):
        joint = shapely.get_point(shapely.shortest_line(shapes[row], tips[tip]), 0)
        shapes[row] = shapely.snap(shapes[row], joint, 1e-7)
        parts = [joint, new[tip]] if tip < len(new) else [new[tip - len(new)], joint]
        new[tip % len(new)] = shapely.LineString(shapely.get_coordinates(parts))
    rows = np.append(np.arange(len(streets)), np.full(len(new), -1))
    columns = {name: take_or_null(values, rows) for name, values in streets.columns.items()}
    if name := name_field_in(columns):
        names = [text or "New street" for text in StreetGraph(lines).names[source]]
        columns[name] = np.append(streets.columns[name].astype(object), names)
    return StreetGraph(
        replace(streets, geometry=np.append(shapes, new), columns=columns), network.streets.fields
    )
