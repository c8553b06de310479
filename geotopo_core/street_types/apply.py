"""Words made ahead of a fit, and a saved model's types on other streets or data."""

from collections.abc import Sequence
from dataclasses import replace

from ..defaults import streets as defaults
from ..errors import GeoTopoError
from ..features.words.gather import Gatherer
from ..features.words.modality import Modality, extended
from ..features.words.table import StreetWords
from ..features.words.venue_groups import groups_of
from ..io.atomic import PathLike
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..utils.options import listed
from .fitting import apply_types, load_street_model
from .loading import (
    Source,
    files_of,
    graph_of,
    items_among,
    lined,
    outlines_among,
    with_extract_read,
    with_layers_of,
    words_of,
)
from .method import method_named
from .model import ModalityModel, StreetModel
from .result import Result
from .typology import log_tallies, log_types


def street_words(
    streets: LayerLike,
    modality: Modality,
    *,
    street_fields: Sequence[str] = (),
    model: StreetModel | PathLike | None = None,
    progress: Progress = QUIET,
) -> StreetWords:
    """One layer's words per street.

    Parameters
    ----------
    streets : centrelines.
    modality : `Categories`, `Text` or `Photos`.
    street_fields : they serve only to find the road class, since nothing fronts a motorway.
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
    gatherer = Gatherer(graph_of(streets, street_fields, progress.part(0, 0.1)))
    if model is None:
        words = words_of(gatherer, modality, progress.part(0.1, 1))
    else:
        model = load_street_model(model)
        words = _words_for(
            model, _counterparts([modality], model)[0], gatherer, modality, progress.part(0.1, 1)
        )
    log_tallies([words], defaults.METHOD, progress)
    return words


def apply_street_types(
    model: StreetModel | PathLike,
    streets: LayerLike | Town,
    modalities: Sequence[Source] = (),
    *,
    street_fields: Sequence[str] | None = None,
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
    model, given = load_street_model(model), listed(modalities)
    streets = with_extract_read(streets, not (given or street_fields), progress.part(0, 0.2))
    if isinstance(streets, Town):
        if not any(modality.kind == "categories" for modality in model.modalities):
            streets = replace(streets, places=Layer("places"))
        given, streets, progress = with_layers_of(streets, given), streets.streets, progress.part(0.2, 1)
    known_fields = [modality for modality in model.modalities if modality.kind == "field"]
    layer = read_layer(streets)
    if not street_fields:
        present = {fold_name(name) for name in layer.columns}
        known_fields = [known for known in known_fields if fold_name(known.name) in present]
        street_fields = [known.name for known in known_fields]
    gatherer = Gatherer(graph_of(layer, street_fields, progress.part(0, 0.1)))
    if len(gatherer.graph.fields) != len(known_fields):
        names = ", ".join(known.name for known in known_fields) or "none"
        raise GeoTopoError(f"Give one street field for each of the model's, in this order: {names}.")

    items = items_among(given)
    words = [
        _words_for(model, known, gatherer, modality, step)
        for (modality, step), known in zip(
            progress.part(0.1, 0.5).steps(items), _counterparts(items, model), strict=True
        )
    ]
    for name, known in zip(gatherer.graph.fields, known_fields, strict=True):
        words.append(_as(gatherer.field(name, known.recipe), known, known.vocabulary))
    if not (words or given):
        raise GeoTopoError(f"Give the model some data. It knows: {_described(model)}.")
    for missing in (m.name for m in model.modalities if m.name not in {w.name for w in words}):
        progress.warn(f"The model also knows '{missing}', which was not given. The types rest on the rest.")
    log_tallies(words, model.method, progress)
    outlines = outlines_among(given, progress.part(0.5, 0.6))
    data = lined(gatherer.graph, words, outlines, progress.part(0.6, 0.7))
    fit = apply_types(model, data, n_jobs, match_density, progress.part(0.7, 1))
    result = Result(data, fit, files_of(layer, given))
    log_types(result, progress)
    return result


def _words_for(
    model: StreetModel,
    known: ModalityModel,
    gatherer: Gatherer,
    modality: Modality | StreetWords,
    progress: Progress,
) -> StreetWords:
    """A method that knows venues by their group also keeps the categories that the model has not met."""
    grouped = method_named(model.method).reads_frontage and "groups" in known.recipe
    words = words_of(gatherer, modality, progress, known.recipe, known.vocabulary, grouped)
    words = _as(words, known, extended(known.vocabulary, words.vocabulary) if grouped else known.vocabulary)
    unmet = groups_of(words.vocabulary[len(known.vocabulary) :], words.recipe.get("groups", {}))
    usable = [
        *range(len(known.vocabulary)),
        *(i for i, group in enumerate(unmet, len(known.vocabulary)) if group),
    ]
    if known.vocabulary and not (words.evidence[:, usable].nnz or words.counts[:, usable].nnz):
        field = f", made from the field '{known.recipe['field']}'" if "field" in known.recipe else ""
        raise GeoTopoError(
            f"No street has a word of '{_name(modality)}' that the model knows. Its words{field} are such as "
            f"{', '.join(known.vocabulary[:3])}. Give a layer and a field like those that it was fitted on."
        )
    return words


def _as(words: StreetWords, known: ModalityModel, vocabulary: list[str]) -> StreetWords:
    if words.recipe.get("network") != known.recipe.get("network"):
        raise GeoTopoError(
            f"The photos of '{words.name}' were described by another network or precision than the model's. "
            "Make their words again, giving the model."
        )
    return replace(words.in_vocabulary(vocabulary), name=known.name, weight=known.weight)


def _counterparts(given: Sequence[Modality | StreetWords], model: StreetModel) -> list[ModalityModel]:
    """The model's modality for each given layer: by name first, and then by kind."""
    free = list(model.modalities)
    found: dict[int, ModalityModel] = {}
    for by_name in (True, False):
        for index, modality in enumerate(given):
            fitting = [
                m for m in free if m.kind == modality.kind and (m.name == _name(modality) or not by_name)
            ]
            if fitting and index not in found:
                found[index] = fitting[0]
                free.remove(fitting[0])
                ambiguous = (
                    not by_name and any(m.kind == modality.kind for m in free) and index == len(given) - 1
                )
                if ambiguous:
                    raise GeoTopoError(
                        f"It is not clear what '{_name(modality)}' stands for. Give it one of the model's "
                        f"names: {_described(model)}."
                    )
    for index, modality in enumerate(given):
        if index not in found:
            raise GeoTopoError(
                f"The model has no place for '{_name(modality)}'. It knows: {_described(model)}."
            )
    return [found[index] for index in range(len(given))]


def _name(modality: Modality | StreetWords) -> str:
    return modality.known_as if isinstance(modality, Modality) else modality.name


def _described(model: StreetModel) -> str:
    return ", ".join(f"{modality.name} ({modality.kind})" for modality in model.modalities)
