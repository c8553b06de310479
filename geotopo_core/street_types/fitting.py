"""Fit or apply a model of any method, with the user's corrections, and load a saved one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..defaults.streets import METHOD
from ..features.street_data import StreetData
from ..io.atomic import PathLike
from ..io.model_file import STREET_TYPES, checking_contents, read_model
from ..progress import Progress
from .corrections import example_corrections, hold_corrections, with_corrections
from .method import Fit, Options
from .model import Correction, StreetModel, by_type
from .use_model import method as default_method
from .use_model.migration import migrated


def fit_types(data: StreetData, options: Options, progress: Progress) -> Fit:
    """Find types. Corrections take no part in that, so that they leave the types as they were."""
    fit = (default_method if options.method == METHOD else _topic_models()).fit(data, options, progress)
    for figures in fit.validation:
        progress.log(str(figures))
    model = replace(fit.model, corrections=example_corrections(options.guides, data.graph.streets))
    fit = replace(fit, model=with_corrections(model, options.corrections))
    if fit.road_uses and any(correction.use for correction in fit.model.corrections):
        learned = apply_types(fit.model, data, options.n_jobs, False, progress.paused())
        return replace(learned, choice=fit.choice, validation=fit.validation, is_applied=False)
    return hold_corrections(fit, data.graph, progress.paused())


def apply_types(
    model: StreetModel,
    data: StreetData,
    n_jobs: int | None,
    match_density: bool,
    progress: Progress,
    corrections: Sequence[Correction] = (),
) -> Fit:
    """Type streets with a model, its stored corrections, and any new ones."""
    model = with_corrections(model, corrections)
    components = model.fitted_components()
    if model.method == METHOD:
        fit = default_method.apply(components, data, match_density, progress)
    else:
        fit = _topic_models().apply(components, data, n_jobs, progress)
    fit = merged(replace(fit, is_applied=True), model, model.type_of[: components.n_types])
    return hold_corrections(fit, data.graph, progress.paused())


def _topic_models() -> Any:
    """Import the paper's methods, whose kernels the default method need not wait for."""
    from .lda import method

    return method


def on_pieces(fit: Fit, pieces: StreetData, row: np.ndarray, progress: Progress) -> Fit:
    """The fit for the pieces of its streets, each of which is part of a `row`."""
    if fit.road_shares is None or fit.road_uses is None:
        fit = replace(fit, shares=fit.shares[row], street_uses=fit.uses_of_streets[row])
    else:
        cut = Fit.from_roads(fit.model, pieces, fit.road_shares, fit.road_uses)
        fit = replace(fit, shares=cut.shares, street_uses=cut.street_uses)
    return hold_corrections(replace(fit, corrected={}), pieces.graph, progress) if fit.model.method else fit


def merged(fit: Fit, model: StreetModel, type_of: np.ndarray) -> Fit:
    """Add up the columns of the shares into the types of `model`."""
    road_shares = None if fit.road_shares is None else by_type(fit.road_shares, type_of, model.n_types)
    return replace(
        fit, model=model, shares=by_type(fit.shares, type_of, model.n_types), road_shares=road_shares
    )


def restore_street_model(meta: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> StreetModel:
    """Rebuild a model from the contents of its file, migrated to the current format."""
    model = StreetModel.from_stored(meta, arrays)
    return replace(model, parameters=migrated(model.parameters)) if model.method == METHOD else model


def load_street_model(model: StreetModel | PathLike) -> StreetModel:
    """Return the model itself, or the one that is saved at this path."""
    if isinstance(model, StreetModel):
        return model
    _, meta, arrays = read_model(model, STREET_TYPES)
    with checking_contents(model):
        return restore_street_model(meta, arrays)
