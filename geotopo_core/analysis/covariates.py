"""Turn street fields, polygon fields and the street profile into numeric columns for a regression."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..defaults import use_model
from ..defaults.answers import FRONTAGE_FIELDS, VENUE_FIELDS
from ..defaults.evaluation import MAX_COVARIATE_CLASSES, ZONE_DISTANCE_M
from ..defaults.venues import GROUPS
from ..errors import GeoTopoError
from ..features.words.categories import categories_of
from ..io.layer import Layer
from ..network.overlay import features_along
from ..network.street_graph import StreetGraph
from ..progress import Progress
from .profile import counts_on_roads, movement_rank


def covariate_columns(layer: Layer, fields: Sequence[str]) -> np.ndarray:
    """Return numeric fields as they are and text fields one-hot encoded, shape (n_rows, n_columns)."""
    return np.column_stack([np.empty((len(layer), 0)), *(_encode_field(layer, field) for field in fields)])


def area_covariates(
    graph: StreetGraph, areas: Layer, fields: Sequence[str], progress: Progress
) -> np.ndarray:
    """Return the mean over the polygons along each street, which is NaN outside them all."""
    columns = covariate_columns(areas, fields)
    rows = features_along(graph, areas, ZONE_DISTANCE_M, progress)
    if (rows < 0).all():
        raise GeoTopoError(
            f"No street of '{graph.streets.name}' runs through a polygon of '{areas.name}'. Choose "
            "polygons that cover the streets."
        )
    if outside := int(((rows < 0).all(axis=1) & graph.has_line).sum()):
        progress.log(f"{outside:,} segments lie outside '{areas.name}' and take the mean of its fields.")
    known = np.vstack([np.isfinite(columns), np.zeros(columns.shape[1])])
    values = np.vstack([np.nan_to_num(columns), np.zeros(columns.shape[1])])
    with np.errstate(invalid="ignore"):
        return np.divide(sum(values[sample] for sample in rows.T), sum(known[sample] for sample in rows.T))


def profile_covariates(graph: StreetGraph, profile: Mapping[str, np.ndarray]) -> np.ndarray:
    """Describe each street's place in the network, its frontage, and the venues on and around it.

    Venue groups come pooled into the model's families, since the regression weighs every column alike.
    """

    def per_100_m(counts: np.ndarray, bandwidth_m: float) -> np.ndarray:
        density = graph.roads.density(counts_on_roads(graph, counts), bandwidth_m, turning=True)
        return np.log1p(graph.on_rows(100 * density))

    columns = [np.log1p(graph.lengths), graph.on_rows(graph.roads.branches), movement_rank(graph)]
    columns += [
        profile[n] if n.endswith("_pct") else np.log1p(profile[n]) for n in FRONTAGE_FIELDS if n in profile
    ]
    if (venues := profile.get("gt_venues")) is not None:
        bandwidths = (
            use_model.BLOCK_BANDWIDTH_M,
            use_model.NEIGHBOURHOOD_BANDWIDTH_M,
            use_model.DISTRICT_BANDWIDTH_M,
        )
        columns += [np.log1p(venues), *(per_100_m(venues, bandwidth_m) for bandwidth_m in bandwidths)]
    if VENUE_FIELDS.keys() <= profile.keys():
        families = np.array([np.isin(GROUPS, family.groups) for family in use_model.FAMILIES.values()])
        counts = np.column_stack([profile[name] for name in VENUE_FIELDS]) @ families.T
        columns.append(per_100_m(counts, use_model.NEIGHBOURHOOD_BANDWIDTH_M))
    return np.column_stack(columns)


def _encode_field(layer: Layer, field: str) -> np.ndarray:
    """Return a field as numbers or, if it is text, one-hot encoded."""
    layer.column(field)  # a missing field must not be taken for text
    try:
        numbers = layer.numbers(field)
    except GeoTopoError:
        codes, values = categories_of(layer.texts(field))
        # Numbers with a stray "n/a" among them must not pass for categories.
        if sum(map(_is_number, values)) > len(values) / 2:
            raise
        if len(values) > MAX_COVARIATE_CLASSES:
            raise GeoTopoError(
                f"Field '{field}' of layer '{layer.name}' has {len(values):,} different texts, over the "
                f"limit of {MAX_COVARIATE_CLASSES} for a covariate. Leave out names and ids."
            ) from None
        return (codes[:, None] == np.arange(len(values))).astype(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _is_number(text: str) -> bool:
    return any(map(str.isdigit, text)) and not text.strip("0123456789+-.,%$€£ ")
