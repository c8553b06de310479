"""Apply a saved model to other streets or data, and make one layer's words ahead of a fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..defaults import streets as defaults
from ..errors import GeoTopoError
from ..features.words.gather import Gatherer
from ..features.words.modality import Modality
from ..features.words.table import StreetWords
from ..io.addresses import input_files
from ..io.atomic import PathLike
from ..io.layer import LayerLike
from ..io.layers import read_layer
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..themes.discovery import apply_themes
from ..utils.options import listed
from .corrections import read_corrections
from .discover import check_layers, log_tally, log_types
from .fitting import apply_types, load_street_model
from .loading import Source, build_graph, load_street_data
from .model import StreetModel
from .model_words import gather_for_model, gather_words, list_modalities
from .result import Result


def street_words(
    streets: LayerLike,
    modality: Modality,
    *,
    street_fields: Sequence[str] = (),
    model: StreetModel | PathLike | None = None,
    progress: Progress = QUIET,
) -> StreetWords:
    """Count one layer's words on each street.

    Parameters
    ----------
    streets : centrelines.
    modality : `Categories`, `Text` or `Photos`.
    street_fields : used only to find the road class, since a motorway receives no venues.
    model : the saved model that the words are meant for, so that they are made as its own were.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    StreetWords : for `fit_street_types` or `apply_street_types`; `to_layer` makes a table of them.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> words = gt.street_words(streets, gt.Categories(places, "group"))
    >>> words.counts.shape == (len(streets), len(words.vocabulary))
    True
    """
    reading, assigning = progress.stages("Reading the streets", "Assigning the layer to the streets")
    gatherer = Gatherer(
        build_graph(read_layer(streets, progress=reading.paused()), listed(street_fields), reading)
    )
    if model is None:
        words = gather_words(gatherer, modality, assigning)
    else:
        model = load_street_model(model)
        of_layers = [one for one in model.modalities if one.kind != "field"]
        [words] = gather_for_model(gatherer, [modality], replace(model, modalities=of_layers), assigning)
    log_tally(words, defaults.METHOD, progress)
    return words


def apply_street_types(
    model: StreetModel | PathLike,
    streets: LayerLike | Town,
    modalities: Sequence[Source] = (),
    *,
    street_fields: Sequence[str] | None = None,
    corrections: LayerLike | None = None,
    match_density: bool = False,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Result:
    """Type streets with a saved model, keeping its types' numbers, names and uses.

    Parameters
    ----------
    model : the model, or its file.
    streets, modalities : as for `discover`. A layer stands for the model's of the same name, or else for
        the next of its kind. One that is left out is unknown, not empty.
    street_fields : needed only where they are not called what the model's were.
    corrections : as for `discover`. They are added to those that the model holds.
    match_density : scale each layer of items to the density that the model was fitted on. Use it for data
        that was collected less fully, and not to compare two years.
    n_jobs : threads for the paper's methods.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Result : as from `discover`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> result = gt.discover(TOWN)
    >>> gt.apply_street_types(result.model, TOWN).names == result.names
    True
    """
    model = load_street_model(model)
    loading, typing = progress.stages("Reading the layers", "Typing the streets")
    data = load_street_data(streets, modalities, street_fields=street_fields, model=model, progress=loading)
    data = replace(data, files=[*data.files, *input_files(corrections)])
    fixes = read_corrections(corrections, data.graph.streets, progress)
    if data.is_empty:
        raise GeoTopoError(f"Give the model some data. It knows: {list_modalities(model)}.")
    for missing in (m.name for m in model.modalities if m.name not in {w.name for w in data.words}):
        progress.warn(f"The model also knows '{missing}', which was not given. The types use the other data.")
    check_layers(data, model.method, progress)
    fit = apply_types(model, data, n_jobs, match_density, typing, fixes)
    if model.method == defaults.METHOD:
        fit = replace(fit, themes=apply_themes(model.themes, data, typing.paused()))
    return log_types(Result.from_fit(data, fit), progress)
