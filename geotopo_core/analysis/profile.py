"""Measure each street: its length, venues, frontage and the land beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..defaults.answers import FRONTAGE_FIELDS, LAND_FIELDS, PROFILE_FIELDS, VENUE_FIELDS
from ..defaults.maps import ACTIVITY_BREAKS
from ..defaults.streets import MOVEMENTS
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..io.layer import Layer, LayerLike
from ..network.street_graph import StreetGraph
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..render.style.palette import UNTYPED, ramp_colours
from ..render.style.symbology import Columns, Symbology, by_range
from ..street_types.loading import Source, load_street_data
from ..street_types.portraits import Portraits
from ..street_types.result import Result
from .answer import Answer, format_length


def street_profile(
    streets: LayerLike | Town | Result,
    modalities: Sequence[Source] = (),
    *,
    street_fields: Sequence[str] = (),
    progress: Progress = QUIET,
) -> Answer:
    """Return the measures of each street, in plain units: the same that the model reads.

    Parameters
    ----------
    streets : centrelines, typed or not. An OpenStreetMap extract, a `Town` and a `Result` bring their own
        venues, buildings and land.
    modalities : any of `Categories`, `Buildings` and `Land`.
    street_fields : they serve only to find the road class, since nothing fronts a motorway.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : every street with its own fields, its length, its venues by group, its frontage and the land
        beside it. The measures of a layer that was not given are left out.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> profile = gt.street_profile(TOWN)
    >>> bool(profile.numbers("gt_restaurants").sum() > 100)
    True
    >>> profile.to_file("profile.gpkg")
    """
    if isinstance(streets, Result):
        layer, data, sources = streets.layer(), streets.data, streets.sources
        if modalities:
            data = load_street_data(layer, modalities, street_fields=streets.graph.fields, progress=progress)
    else:
        data = load_street_data(streets, modalities, street_fields=street_fields, progress=progress)
        layer, sources = data.graph.streets, ()
    measures, lengths = profile_columns(data), data.graph.counted_lengths
    if len(measures) == 1:
        raise GeoTopoError(
            f"There is nothing to measure along '{layer.name}'. Give venues, buildings or land."
        )
    added = measures | {"gt_counted_m": np.round(lengths, 1)}
    answer = Answer.of("street profile", layer, added, [*sources, *data.files])
    summary = (
        f"{len(measures)} measures of {format_length(lengths.sum())} of street, in {len(layer):,} segments."
    )
    aliases = {"gt_counted_m": "Length with parallel lines once, m"}
    return answer.described(summary, _symbology(answer.columns), progress, aliases=aliases)


def _symbology(columns: Columns) -> Symbology:
    """Style the streets by the first of venues, frontage and green land that was measured."""
    units = {"gt_activity": " venues per 100 m", "gt_built_pct": "% built up", "gt_park_pct": "% park"}
    field = next((name for name in units if name in columns), "gt_length_m")
    breaks = (0, *ACTIVITY_BREAKS) if field == "gt_activity" else (0, 25, 50, 75)
    colours, widths = [UNTYPED, *ramp_colours(5)[1:]], (0.6, 1, 1.6, 2.3, 3.1)
    symbology = by_range(columns, field, breaks, unit=units.get(field, " m"), colours=colours, widths=widths)
    return replace(symbology, labels=["None", *symbology.labels[1:]])


def profile_columns(data: StreetData) -> dict[str, np.ndarray]:
    """Return the measures as gt_ fields. Venues add up: each side of a dual carriageway has half."""
    graph = data.graph
    portraits, columns = Portraits(data, graph.road_shares), {"gt_length_m": np.round(graph.lengths, 1)}
    if data.venue_counts.any():
        columns["gt_activity"] = np.round(graph.on_rows(data.activity), 2)
        columns["gt_venues"] = np.round(graph.road_shares @ data.venue_counts, 2)
    if any(meanings.of_venues for meanings in data.meanings):
        columns |= zip(VENUE_FIELDS, np.round(portraits.venues.T.astype(float), 2), strict=True)
    if data.frontage:
        front = portraits.frontage
        measures = [100 * front.built, 100 * front.close, front.width, front.footprint, front.height]
        columns |= zip(FRONTAGE_FIELDS, np.round(measures, 1), strict=True)
    if data.land_shares is not None:
        columns |= zip(LAND_FIELDS, np.round(100 * portraits.land.T, 1), strict=True)
    return columns


def stored_profile(layer: Layer) -> dict[str, np.ndarray]:
    """Return the measures that a layer has among its fields."""
    names = ("gt_activity", "gt_venues", *PROFILE_FIELDS)
    return {name: layer.numbers(name) for name in names if name in layer.columns}


def profile_of(typed: Result) -> dict[str, np.ndarray]:
    """Return all the measures that are known of typed streets."""
    return profile_columns(typed.data) if typed.has_data else stored_profile(typed.layer())


def movement_rank(graph: StreetGraph) -> np.ndarray:
    """Return each street's traffic role, from 0 for a local street to 3 for a motorway."""
    return np.select([graph.movement == kind for kind in MOVEMENTS], range(len(MOVEMENTS)))


def counts_on_roads(graph: StreetGraph, counts: np.ndarray) -> np.ndarray:
    """Share each row's counts among its roads by length."""
    return graph.road_metres.T @ (np.nan_to_num(counts).T / np.maximum(graph.lengths, 1e-9)).T
