"""Describe each of a city's high streets and centres: its size, venues, footfall, catchment and change."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr

from ..defaults import answers as defaults
from ..defaults.uses import HIGH_STREETS
from ..defaults.venues import GROUPS, NOUNS, PARKS
from ..defaults.walking import WALKING_M_PER_MINUTE
from ..errors import GeoTopoError, Option
from ..features.street_data import StreetData
from ..io.layer import Layer, LayerLike
from ..network.overlay import lying_on
from ..network.walking import WalkingNetwork
from ..progress import QUIET, Progress
from ..render.report import Basemap, Map, Place
from ..render.report.captions import credit_field
from ..render.style.palette import FAINT_INK, colours_apart
from ..render.style.symbology import Columns, Symbology, by_range
from ..street_types.loading import LazySource, Source
from ..street_types.result import Result, TypedLike
from ..utils.arrays import top_indices
from ..utils.options import check_number
from .answer import ReportedAnswer
from .centres import centre_distances, centre_similarities, find_centres, name_centres
from .footfall_model import FootfallModel
from .profile import counts_on_roads, stored_profile
from .residents import locate_residents
from .stretches import StreetLinks, Stretches
from .typed import (
    Kinds,
    has_uses,
    is_corrected,
    select_streets,
    select_types,
    split_long_streets,
    theme_masks,
)
from .walking_data import load_walking_network, venues_on_roads

_ALIASES = {
    "gt_colour": "Colour on the map, unlike its neighbours'",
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
# How many venue groups, and how many similar centres, a centre lists.
_N_LISTED = 3
_SIZE_BREAKS = (20, 50, 150)
_SIZE_STYLE: dict[str, Any] = {
    "colours": (FAINT_INK,) * 4,
    "widths": (1.7, 2.3, 3.1, 4.2),
    "unit": " venues",
    "missing": "Other streets",
}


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
    reading, measuring = progress.stages("Loading", "Measuring the centres")
    result = Result.read(typed, progress=reading.paused())
    if not has_uses(result) and uses == HIGH_STREETS:
        raise GeoTopoError(
            f"'{result.streets.name}' has no uses. Name its high streets' types as ", Option("uses"), "."
        )
    data, network = load_walking_network(result, layers, paths, reading)
    venues, paused = venues_on_roads(data), measuring.paused()
    pieces = split_long_streets(result, progress)
    if not venues.any():
        raise GeoTopoError(
            f"No venues are known along '{result.streets.name}'. Give the layer of venues too."
        )
    if not data.venue_counts.any():
        progress.log("Without the venues themselves, the mix is unknown and borders may differ by a block.")
    links = StreetLinks(data.graph)
    selected = pieces.graph.on_roads(1.0 * select_streets(pieces, "uses", uses)) > 0.5
    centres = find_centres(links, selected, venues, max_gap, paused)
    by_piece, totals = Stretches(pieces.graph, centres.of_road), centres.members @ venues

    mix, by_group = _venue_columns(data, centres.members)
    columns = name_centres(links, centres, venues) | {
        "gt_rank": np.arange(1, len(centres) + 1),
        "gt_length_m": np.round(centres.lengths),
        "gt_venues": np.round(totals),
        "gt_activity": np.round(100 * totals / centres.lengths, 1),
        **mix,
        "gt_theme": _main_themes(pieces.layer(), by_piece),
        "gt_footfall": centres.mean(_footfall(data, network, measuring)).round(1),
        "gt_residents": np.full(len(centres), np.nan),
    }
    if population is not None:
        people = locate_residents(data, network, population, population_field, paused).on_roads
        columns["gt_residents"] = _catchments(network, centres, people, paused)
    columns["gt_similar"] = _most_similar(columns | by_group)
    columns["gt_confidence"] = by_piece.mean(_probabilities(pieces, uses)).round(2)
    inputs = [*data.files, population]
    if before is not None:
        earlier = split_long_streets(Result.read(before), paused)
        columns |= _change_columns(earlier, centres, uses, columns["gt_venues"], paused)
        inputs += earlier.sources
    columns |= by_group | {"gt_colour": colours_apart(centre_distances(centres))}
    columns |= credit_field(result.layer(), len(centres))

    figures = {"centres": columns, "all_venues": venues.sum(), "nouns": NOUNS, "max_gap": max_gap}
    lines = Layer("centres", centres.lines(), data.graph.streets.crs)
    answer = ReportedAnswer.of("high streets", lines, columns, inputs)
    style = {"symbology": _symbology(columns), "aliases": _ALIASES, "outline": "#ffffff", "callouts": True}
    return answer.reported(_numbered_map(data, centres, columns), figures, progress, **style)


def _numbered_map(data: StreetData, centres: Stretches, columns: Columns) -> Map:
    """Return a map of all the streets, with each centre numbered."""
    graph, places = data.graph, list(map(Place, columns["name"], centres.rows()))
    own = np.where(graph.has_line, centres.of_road[graph.main_road], -1)
    sizes, colours = np.append(columns["gt_venues"], np.nan)[own], np.append(columns["gt_colour"], "")[own]
    basemap = Basemap(graph.streets, data.land, lengths=graph.counted_lengths)
    return Map(basemap, _symbology({"gt_venues": sizes, "gt_colour": colours}), "High streets", places=places)


def _main_themes(streets: Layer, centres: Stretches) -> np.ndarray:
    """Return the theme that covers most of each centre, or None if it covers too little."""
    themes = {name: centres.mean(1.0 * mask) for name, mask in theme_masks(streets).items()}
    best = np.argmax([np.full(len(centres), _THEME_SHARE), *themes.values()], axis=0)
    return np.array([None, *themes], object)[best]


def _footfall(data: StreetData, network: WalkingNetwork, progress: Progress) -> np.ndarray:
    """Return each row's footfall: the layer's own, which counts may have calibrated, or else an estimate."""
    if "gt_footfall" in data.graph.streets.columns:
        return np.nan_to_num(data.graph.streets.numbers("gt_footfall"))
    model = FootfallModel(data, network, progress=progress)
    return model.predict(progress.paused())[0]


def _most_similar(columns: Columns) -> np.ndarray:
    """Return the names of the centres that are most like each centre, as one text."""
    names, similarities = columns["name"], centre_similarities(columns)
    np.fill_diagonal(similarities, -1)
    nearest = top_indices(similarities, min(_N_LISTED, len(names) - 1))
    return np.array(["; ".join(names[row]) or None for row in nearest], object)


def _probabilities(typed: Result, uses: Kinds) -> np.ndarray:
    """Return the probability that each row has one of the `uses`. A user's correction is certain."""
    modelled = typed.shares @ select_types(typed, "uses", uses)
    return np.where(is_corrected(typed.layer()), select_streets(typed, "uses", uses), modelled)


def _symbology(columns: Columns) -> Symbology:
    """Style each centre with its own colour, and a width by its number of venues."""
    sizes = by_range(columns, "gt_venues", _SIZE_BREAKS, **_SIZE_STYLE)
    return replace(sizes, own_colours=columns["gt_colour"])


def _venue_columns(
    data: StreetData, members: sparse.csr_matrix
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Return the fields that sum up each centre's venues, and the fields with its venues by group."""
    counts, stored = data.venues()[:, :-1], stored_profile(data.graph.streets)
    if not counts.any() and defaults.VENUE_FIELDS.keys() <= stored.keys():
        by_row = np.column_stack([stored[field] for field in defaults.VENUE_FIELDS])
        counts = counts_on_roads(data.graph, by_row)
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
            f"{GROUPS[group]} {row[group]:.0%}" for group in top_indices(row, _N_LISTED) if row[group] > 0
        )
        for row in shares
    ]
    summary = {
        "gt_mix": np.array([text or None for text in mix], object),
        "gt_diversity": np.round(np.exp(entr(shares).sum(axis=1)), 1),
        "gt_vacancy_pct": np.round(100 * vacancy, 1),
        "gt_chains_pct": np.round(100 * chain_share),
    }
    by_group = dict(zip(defaults.VENUE_FIELDS, np.round(totals.T, 1), strict=True))
    return summary, by_group if counts.any() else {}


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
    network: WalkingNetwork, centres: Stretches, people: np.ndarray, progress: Progress
) -> np.ndarray:
    """Count the residents within a walk of any part of each centre. Somebody may be near several."""
    numbers = progress.each(range(len(centres)))
    walks = (network.metres_to_roads(centres.of_road == number, _CATCHMENT_M) for number in numbers)
    return np.round([people[network.mean_on_roads(metres) <= _CATCHMENT_M].sum() for metres in walks])


def _change_columns(
    before: Result, centres: Stretches, uses: Kinds, venues: np.ndarray, progress: Progress
) -> dict[str, np.ndarray]:
    """Measure the earlier year along today's centres. One that mostly lies on no earlier street gets NULL."""
    graph = centres.graph
    in_centre = sparse.diags(1 / np.maximum(graph.lengths, 1e-9)) @ graph.road_metres @ centres.members.T
    overlap = (lying_on(before.graph, graph, defaults.REDRAWN_M, progress) @ in_centre).T
    known = overlap @ before.graph.counted_lengths > centres.lengths / 2
    counted = before.graph.road_shares @ venues_on_roads(before.data)
    earlier = np.where(known & counted.any(), np.round(overlap @ counted), np.nan)
    metres = overlap @ (before.graph.counted_lengths * select_streets(before, "uses", uses))
    return {
        "gt_venues_before": earlier,
        "gt_venues_change": venues - earlier,
        "gt_length_before_m": np.where(known, np.round(metres), np.nan),
    }
