"""Find corridors: continuous stretches of one use along one street."""

import numpy as np

from ..defaults import answers as defaults
from ..defaults.uses import BACKGROUND_USES, BUSINESS, USES
from ..io.layer import Layer
from ..progress import QUIET, Progress
from ..render.report.captions import credit_field
from ..render.style.symbology import Columns, by_use
from ..street_types.result import Result, TypedLike
from ..street_types.type_fields import per_street
from ..utils.arrays import cross_table
from ..utils.options import check_number, listed
from .answer import Answer, format_length
from .profile import counts_on_roads, profile_of
from .stretches import StreetLinks, describe_stretch
from .typed import Kinds, has_uses, select_streets, split_long_streets, street_kinds

_ALIASES = {"gt_start": "From the cross street", "gt_end": "To the cross street"}
_STYLE = {"aliases": _ALIASES, "outline": "#ffffff", "named": "TRUE"}
# More names than this would hide the map, so QGIS then writes only those that fit along their lines.
_MAX_CALLOUTS = 100
_N_IN_SUMMARY = 10
_THIN_LINES = {use: 1.7 for use in USES if use not in BUSINESS}


def corridors(
    typed: TypedLike,
    uses: Kinds | None = None,
    *,
    min_length: float = defaults.SHORTEST_CORRIDOR_M,
    max_gap: float = defaults.CORRIDOR_GAP_M,
    progress: Progress = QUIET,
) -> Answer:
    """Return the continuous stretches of one use along one street, such as high streets.

    Parameters
    ----------
    typed : a `Result` or a typed layer. If it has no uses, each type makes its own corridors.
    uses : the uses, or types by name or number, to look for. By default all but homes and through roads.
    min_length : of a corridor, in metres.
    max_gap : so many metres of something else do not end a corridor.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : a line for each corridor, the one with most venues first: `name`, the cross streets `gt_start`
        and `gt_end`, `gt_use`, `gt_name`, `gt_length_m`, `gt_venues` and `gt_activity`. A result or a
        street profile also gives the venues by group.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> found = gt.corridors(gt.discover(TOWN), "shopping")
    >>> set(found.texts("gt_use"))
    {'shopping'}
    """
    check_number("min_length", min_length)
    check_number("max_gap", max_gap)
    reading, joining = progress.stages("Reading the streets", "Joining them into corridors")
    streets = split_long_streets(Result.read(typed, progress=reading.paused()), reading)
    wanted = select_streets(streets, "uses", uses)
    if not listed(uses):
        wanted = ~np.isin(streets.street_uses.astype(str), BACKGROUND_USES if has_uses(streets) else [])
    graph, links, kinds = streets.graph, StreetLinks(streets.graph), street_kinds(streets)
    road_types = links.majority_labels(streets.types * wanted)
    road_kinds = links.majority_labels(kinds.of_streets * wanted)
    # The uses come busiest first, so a high street keeps the block of offices that it bridges.
    claimed = np.zeros(len(graph.roads), int)
    for kind in joining.each(np.unique(road_kinds[road_kinds > 0])):
        free = claimed == 0
        found = links.find_stretches(links.bridge_gaps((road_kinds == kind) & free, free, max_gap))
        claimed[found.on_roads(found.lengths >= min_length, False)] = kind
    found = links.find_stretches(claimed)

    progress.check()
    own_m, shape = graph.roads.lengths * (road_kinds == claimed), (len(found) + 1, len(streets.names) + 1)
    main_types = cross_table(found.of_road, road_types, shape, own_m)[:-1].argmax(axis=1)
    columns = links.street_names(found) | {
        "gt_use": per_street(kinds.names if has_uses(streets) else streets.uses, claimed[found.first_roads]),
        "gt_name": per_street(streets.names, main_types),
        "gt_length_m": np.round(found.lengths),
    }
    for field, counts in profile_of(streets).items():
        if field == "gt_venues" or field in defaults.VENUE_FIELDS:
            columns[field] = np.round(found.members @ counts_on_roads(graph, counts), 1)
        if field == "gt_venues":
            columns["gt_activity"] = np.round(100 * columns[field] / found.lengths, 2)
    order = np.lexsort((-found.lengths, -columns.get("gt_venues", found.lengths)))
    layer = Layer("corridors", found.lines(), graph.streets.crs, columns).take(order)
    answer = Answer.of("corridors", layer, credit_field(streets.layer(), len(layer)), streets.sources)
    summary, symbology = _summary(layer.columns, min_length), by_use(layer.columns, _THIN_LINES)
    return answer.described(summary, symbology, progress, callouts=len(layer) <= _MAX_CALLOUTS, **_STYLE)


def _summary(columns: Columns, min_length: float) -> str:
    lengths = columns["gt_length_m"]
    if not len(lengths):
        return f"No street has one of these uses for {min_length:,.0f} m on end."
    lines = [f"Corridors: {len(lengths):,}, with {format_length(lengths.sum())} in all."]
    for row in range(min(len(lengths), _N_IN_SUMMARY)):
        place = describe_stretch(*(columns[field][row] for field in ("name", "gt_start", "gt_end")))
        venues = f", {columns['gt_venues'][row]:,.0f} venues" if "gt_venues" in columns else ""
        lines.append(f"{place}: {columns['gt_name'][row]}, {format_length(lengths[row])}{venues}.")
    return "\n".join(lines)
