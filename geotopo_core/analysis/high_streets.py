"""Describe each of a city's high streets and centres: its size, venues, footfall, catchment and change."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.special import entr

from ..defaults import answers as defaults
from ..defaults.uses import HIGH_STREETS
from ..defaults.venues import GROUPS, NOUNS, PARKS
from ..defaults.walking import WALKING_M_PER_MINUTE
from ..errors import GeoTopoError, Option
from ..features.street_data import StreetData
from ..io.addresses import input_files
from ..io.layer import LayerLike
from ..io.layers import read_layer
from ..network.overlay import lying_on
from ..network.walking import WalkingNetwork
from ..progress import QUIET, Progress
from ..render.report.basemap import Basemap, Map, Place
from ..render.report.page import render_finding
from ..render.style.answers import answer_qml
from ..render.style.symbology import Symbology, by_range
from ..street_types.loading import LazySource, Source
from ..street_types.result import Result, TypedLike
from ..utils.options import check_number
from .answer import ReportedAnswer
from .centres import centre_similarities, find_centres, name_centres
from .footfall import relative_footfall
from .profile import counts_on_roads, stored_profile
from .residents import residents_on_roads
from .stretches import Stretches
from .typed import Kinds, finest, has_uses, select_streets, select_types, theme_masks
from .walking_data import load_walking_data, venues_on_roads, walking_network

_ALIASES = {
    "gt_streets": "Its streets",
    "gt_mix": "Commonest venues",
    "gt_diversity": "Diversity: effective number of venue groups",
    "gt_vacancy_pct": "Vacant, %",
    "gt_chains_pct": "Chains among the named venues, %",
    "gt_footfall": "Footfall (1 is the median street, unless counts calibrated it)",
    "gt_residents": "Residents within 10 minutes' walk",
    "gt_similar": "Most similar centres",
    "gt_confidence": "Probability that it is a high street",
    "gt_venues_before": "Venues in the earlier year",
    "gt_venues_change": "Change in venues",
    "gt_length_before_m": "Length that was high street in the earlier year, m",
}
_CATCHMENT_M = 10 * WALKING_M_PER_MINUTE
# A centre has a theme if that covers this share of its length.
_THEME_SHARE = 0.25
# A source with fewer vacant sites than this in all centres together does not record them.
_LEAST_VACANCY = 0.01
_N_LISTED = 3
_SIZE_BREAKS = (20, 50, 150)


def high_streets(
    typed: TypedLike,
    layers: Sequence[Source | LazySource] = (),
    *,
    uses: Kinds = HIGH_STREETS,
    max_gap: float = defaults.CENTRE_GAP_M,
    before: TypedLike | None = None,
    population: LayerLike | None = None,
    population_field: str | None = None,
    paths: LayerLike | None = None,
    progress: Progress = QUIET,
) -> ReportedAnswer:
    """Find the centres: shopping and nightlife streets, joined across street names and short gaps.

    Parameters
    ----------
    typed : a `Result` or a typed layer.
    layers : for a saved layer, its `Categories` and `Buildings` again. Without them the mix is not known.
    uses : the uses, or types by name or number, that make up a centre.
    max_gap : the longest gap within a centre, in metres along the streets.
    before : the typed streets of an earlier year, to measure the change.
    population, population_field, paths : as for `walking_access`.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : a line for each centre with at least five venues, the largest first, with `name`, `gt_rank`,
        `gt_length_m`, `gt_venues`, `gt_mix`, `gt_diversity`, `gt_vacancy_pct`, `gt_chains_pct`, `gt_theme`,
        `gt_footfall`, `gt_residents`, `gt_similar` and `gt_confidence`. What the data does not show is NULL.
        `report(path)` writes a numbered map, a ranked table and a page for each centre.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> centres = gt.high_streets(gt.discover(TOWN))
    >>> any("Aleksanterinkatu" in streets for streets in centres.texts("gt_streets"))
    True
    >>> centres.report("high_streets.html")
    """
    check_number("max_gap", max_gap)
    reading, joining, measuring = progress.stages(
        "Reading the layers", "Finding the centres", "Measuring them"
    )
    result = Result.read(typed, progress=reading.paused())
    if not has_uses(result) and uses == HIGH_STREETS:
        raise GeoTopoError(
            f"'{result.streets.name}' has no uses. Name its high streets' types as ", Option("uses"), "."
        )
    data = load_walking_data(result, layers, paths, reading)
    graph, venues, fine = data.graph, venues_on_roads(data), finest(result, progress)
    if not venues.any():
        raise GeoTopoError(
            f"No venues are known along '{result.streets.name}'. Give the layer of venues too."
        )
    stretches, selected = Stretches(graph), fine.graph.on_roads(1.0 * select_streets(fine, "uses", uses))
    centre = find_centres(stretches, selected > 0.5, venues, max_gap)
    joining(1)

    roads = np.flatnonzero(centre >= 0)
    members = sparse.csr_matrix(
        (np.ones(len(roads)), (centre[roads], roads)), (centre.max() + 1, len(centre))
    )
    lengths = members @ graph.roads.lengths
    means = sparse.diags(1 / lengths) @ members @ sparse.diags(graph.roads.lengths)
    columns = name_centres(stretches, centre, venues) | {
        "gt_rank": np.arange(1, len(lengths) + 1),
        "gt_length_m": np.round(lengths),
        "gt_venues": np.round(members @ venues),
        "gt_activity": np.round(100 * (members @ venues) / lengths, 1),
    }
    mix, by_group = _venue_columns(data, members)
    themes = {name: means @ fine.graph.on_roads(1.0 * mask) for name, mask in theme_masks(fine).items()}
    main_theme = np.argmax([np.full(len(lengths), _THEME_SHARE), *themes.values()], axis=0)
    columns |= mix | {"gt_theme": np.array([None, *themes], object)[main_theme]}

    network = walking_network(graph, data.paths, measuring.paused())
    is_stored = "gt_footfall" in graph.streets.columns
    footfall = (
        graph.streets.numbers("gt_footfall") if is_stored else relative_footfall(data, network, measuring)
    )
    columns["gt_footfall"] = np.round(means @ graph.on_roads(np.nan_to_num(footfall)), 1)
    columns["gt_residents"] = np.full(len(lengths), np.nan)
    if population is not None:
        people = residents_on_roads(
            data, network, read_layer(population), population_field, measuring.paused()
        )
        columns["gt_residents"] = _catchments(network, centre, people, measuring.paused())
    alike = np.argsort(
        -centre_similarities(columns | by_group) + 9 * np.eye(len(lengths)), axis=1, kind="stable"
    )
    similar = ["; ".join(columns["name"][row[: min(_N_LISTED, len(row) - 1)]]) or None for row in alike]
    columns["gt_similar"] = np.array(similar, object)
    probability = np.where(
        np.char.startswith(fine.basis.astype(str), "correct")
        if "gt_basis" in fine.layer().columns
        else False,
        select_streets(fine, "uses", uses),
        fine.shares @ select_types(fine, "uses", uses)[1:],
    )
    columns["gt_confidence"] = np.round(means @ fine.graph.on_roads(probability), 2)
    if before is not None:
        columns |= _change_columns(
            Result.read(before), data, members, uses, columns["gt_venues"], measuring.paused()
        )
    columns |= by_group

    places = [
        Place(str(name), np.flatnonzero(rows))
        for name, rows in zip(columns["name"], (members @ graph.road_shares.T).toarray(), strict=True)
    ]
    on_map = np.append(columns["gt_venues"], np.nan)[centre[graph.main_road]]
    basemap = Basemap(graph.streets, data.land, lengths=graph.counted_lengths)
    map = Map(
        basemap,
        _symbology({"gt_venues": np.where(graph.has_line, on_map, np.nan)}),
        "High streets",
        places=places,
    )
    figures = {"centres": columns, "all_venues": venues.sum(), "nouns": NOUNS, "max_gap": max_gap}
    summary = render_finding("high_streets.html", **figures)
    (progress.log if len(lengths) else progress.warn)(summary)
    qml = answer_qml(_symbology(columns), columns, aliases=_ALIASES, outline="#ffffff", callouts=True)
    sources = [
        *data.files,
        *input_files([population, before.sources if isinstance(before, Result) else before]),
    ]
    return ReportedAnswer(
        "high streets",
        stretches.lines(centre),
        graph.streets.crs,
        columns,
        None,
        summary,
        qml,
        sources,
        figures,
        map,
    )


def _venue_columns(
    data: StreetData, members: sparse.csr_matrix
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Return the fields that sum up each centre's venues, and the fields with its venues by group."""
    counts, stored = data.venues()[:, :-1], stored_profile(data.graph.streets)
    if not counts.any() and defaults.VENUE_FIELDS.keys() <= stored.keys():
        counts = counts_on_roads(
            data.graph, np.column_stack([stored[field] for field in defaults.VENUE_FIELDS])
        )
    totals = members @ counts
    trading = totals * ~np.isin(GROUPS, [PARKS, "vacant"])
    vacant, (chains, named) = totals[:, GROUPS.index("vacant")], (members @ _chains_on_roads(data)).T
    with np.errstate(invalid="ignore"):
        shares = trading / trading.sum(axis=1, keepdims=True)
        records_vacancy = vacant.sum() >= _LEAST_VACANCY * trading.sum()
        vacancy = np.where(records_vacancy, vacant / (vacant + trading.sum(axis=1)), np.nan)
        chain_share = np.where(named >= defaults.MIN_CENTRE_VENUES, chains / named, np.nan)
    mix = [
        ", ".join(
            f"{GROUPS[group]} {row[group]:.0%}" for group in np.argsort(-row)[:_N_LISTED] if row[group] > 0
        )
        for row in shares
    ]
    summary = {
        "gt_mix": np.array([text or None for text in mix], object),
        "gt_diversity": np.round(np.exp(entr(shares).sum(axis=1)), 1),
        "gt_vacancy_pct": np.round(100 * vacancy, 1),
        "gt_chains_pct": np.round(100 * chain_share),
    }
    return summary, dict(
        zip(defaults.VENUE_FIELDS, np.round(totals.T, 1), strict=True)
    ) if counts.any() else {}


def _chains_on_roads(data: StreetData) -> np.ndarray:
    """Count each road's branches of chains and its named venues: shape (n_roads, 2)."""
    counts = np.zeros((len(data.graph.roads), 2))
    for words, meanings in zip(data.words, data.meanings, strict=True):
        for mentions in words.mentions[:1] if meanings.of_venues else ():
            if mentions.is_chain is not None:
                kinds = np.column_stack([mentions.is_chain == 1, mentions.is_chain >= 0])
                counts += mentions.located.road_shares(data.graph) @ (mentions.located.counts @ kinds)
    return counts


def _catchments(
    network: WalkingNetwork, centre: np.ndarray, people: np.ndarray, progress: Progress
) -> np.ndarray:
    """Count the residents within a walk of any part of each centre. Somebody may be near several."""
    walks = (
        network.metres_to_roads(centre == number, _CATCHMENT_M)
        for number in progress.each(range(centre.max() + 1))
    )
    return np.round([people[network.mean_on_roads(metres) <= _CATCHMENT_M].sum() for metres in walks])


def _change_columns(
    before: Result,
    data: StreetData,
    members: sparse.csr_matrix,
    uses: Kinds,
    venues: np.ndarray,
    progress: Progress,
) -> dict[str, np.ndarray]:
    """Measure the earlier year along today's centres. One that mostly lies on no earlier street gets NULL."""
    before, graph = finest(before, progress), data.graph
    in_centre = sparse.diags(1 / np.maximum(graph.lengths, 1e-9)) @ graph.road_metres @ members.T
    overlap = (lying_on(before.graph, graph, defaults.REDRAWN_M, progress) @ in_centre).T
    known = overlap @ before.graph.counted_lengths > members @ graph.roads.lengths / 2
    counted = before.graph.road_shares @ venues_on_roads(before.data)
    earlier = np.where(known & counted.any(), np.round(overlap @ counted), np.nan)
    metres = overlap @ (before.graph.counted_lengths * select_streets(before, "uses", uses))
    return {
        "gt_venues_before": earlier,
        "gt_venues_change": venues - earlier,
        "gt_length_before_m": np.where(known, np.round(metres), np.nan),
    }


def _symbology(columns: Mapping[str, np.ndarray]) -> Symbology:
    colours = ["#f2a04e", "#e8642c", "#c9181d", "#6d0a2e"]
    return by_range(
        columns,
        "gt_venues",
        _SIZE_BREAKS,
        unit=" venues",
        colours=colours,
        widths=[2.2, 2.5, 2.8, 3.1],
        missing="Other streets",
    )
