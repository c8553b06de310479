"""Load the user's layers into `StreetData`: the one way in for fitting, applying and analysing.

For a saved model, the words of new layers are made as its own were.
"""

# So that help() shows the short names of the types.
from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..defaults.maps import PLAIN_NAME
from ..defaults.streets import METHOD
from ..defaults.venues import LISTED_TWICE
from ..errors import GeoTopoError, Option
from ..features.polygons import Buildings, Land
from ..features.street_data import StreetData
from ..features.venues import check_categories
from ..features.vocabulary.schemes import interpret_all
from ..features.words.categories import Categories
from ..features.words.gather import Gatherer
from ..features.words.modality import Modality, extended
from ..features.words.table import StreetWords
from ..io.addresses import input_files
from ..io.atomic import PathLike
from ..io.layer import Layer, LayerLike, fold_name, name_field_in
from ..io.layers import EXTRACT_NAME, read_layer
from ..io.model_file import STREET_TYPES, load_model
from ..network.matching import check_overlap, check_streets, nothing_usable
from ..network.street_graph import StreetGraph
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..utils.arrays import objects
from ..utils.options import listed
from .model import ModalityModel, StreetModel
from .use_model.migration import migrated

# What describes streets: a layer of items, its words or the table that holds them, buildings or land.
Source: TypeAlias = Modality | StreetWords | Buildings | Land | LayerLike
# A function that returns a source. It is called in its turn, so that one layer is in memory at a time.
LazySource: TypeAlias = Callable[[Progress], Source]
Weights: TypeAlias = Mapping[str, float] | Sequence[float]


def load_street_data(
    streets: LayerLike | Town,
    modalities: Sequence[Source | LazySource] = (),
    *,
    street_fields: Sequence[str] | None = (),
    weights: Weights | None = None,
    model: StreetModel | None = None,
    progress: Progress = QUIET,
) -> StreetData:
    """Read the streets, build their network, and assign every layer to them.

    The parameters are those of `discover`. With a `model`, words are made as the model's own were, and
    take its names and weights. Without any layer, the result has the network alone.
    """
    reading, assigning, measuring = progress.stages(
        "Reading the streets", "Assigning the layers to the streets", "Measuring the buildings and land"
    )
    given, fields = listed(modalities), listed(street_fields)
    if is_extract(streets, alone=not (given or fields)):
        from ..osm.from_osm import read_osm

        streets = read_osm(str(streets), progress=reading)
    town = streets if isinstance(streets, Town) else None
    layer = read_layer(streets.streets if isinstance(streets, Town) else streets, progress=reading)
    if town and len(town.places) and (not model or any(m.kind == "categories" for m in model.modalities)):
        given.insert(0, Categories(town.places, name="places"))
    if model:
        fields, model = _street_fields_of_model(model, layer, fields)
    elif town:
        fields = fields or ["road_class"]
    gatherer = Gatherer(build_graph(layer, fields, reading.paused()))

    files, items, polygons = _input_files(layer), [], []
    for source, step in assigning.steps(given):
        source = source(step.paused()) if callable(source) else source
        files += _input_files(source)
        if isinstance(source, Buildings | Land):
            polygons.append(source)
            continue
        if not isinstance(source, Modality | StreetWords):
            source = StreetWords.from_layer(read_layer(source))
        # With a model, all the layers' names must be known before any is matched to one of its modalities.
        items.append(source if model else _gather_words(gatherer, source, step))
    if model:
        words = _gather_for_model(gatherer, items, model, assigning.paused())
    else:
        words = _with_weights(_with_unique_names([*items, *map(gatherer.field, fields)]), weights)

    if town:
        own = Buildings(town.buildings), Land(town.land)
        polygons += [one for one in own if type(one) not in map(type, polygons)]
    data = replace(_with_polygons(gatherer.graph, words, polygons, measuring), files=files)
    if town and town.artworks is not None and any(town.artworks.texts("artwork_type")):
        artworks = Categories(town.artworks, "artwork_type", name="artworks", venues=False)
        data = replace(data, theme_words=[gatherer.modality(artworks, measuring.paused().muted())])
    stops = (town.stops if town else None) or max(gatherer.stops, key=len, default=None)
    return replace(data, paths=town.paths if town else None, stops=stops)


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
        words = _gather_words(gatherer, modality, assigning)
    else:
        model = load_street_model(model)
        of_layers = [one for one in model.modalities if one.kind != "field"]
        [words] = _gather_for_model(gatherer, [modality], replace(model, modalities=of_layers), assigning)
    _log_tally(words, METHOD, progress)
    return words


def load_street_model(model: StreetModel | PathLike) -> StreetModel:
    """Return the model itself, or the one that is saved at this path."""
    return model if isinstance(model, StreetModel) else load_model(model, STREET_TYPES)


def restore_street_model(meta: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> StreetModel:
    """Rebuild a model from the contents of its file, migrated to the current format."""
    model = StreetModel.from_stored(meta, arrays)
    return replace(model, parameters=migrated(model.parameters)) if model.method == METHOD else model


def check_layers(data: StreetData, method: str, progress: Progress) -> None:
    """Log how many of each layer's items were used, and check that the venues' categories are understood."""
    for words in data.words:
        _log_tally(words, method, progress)
    if method == METHOD:
        check_categories(data.words, data.frontage is not None or data.land is not None, progress)


def _log_tally(words: StreetWords, method: str, progress: Progress) -> None:
    tally = words.tally_for(method)
    # So many duplicates suggest that a file was appended to itself, or joined to another table.
    is_doubled = tally.dropped.get(LISTED_TWICE, 0) > tally.read / 4
    log = progress.warn if is_doubled or not tally.used else progress.log
    log(f"'{words.name}' ({len(words.vocabulary):,} words): {' '.join(tally.sentences())}")


def is_extract(streets: LayerLike | Town, alone: bool) -> bool:
    """Whether this is the path of an OpenStreetMap file. A .xml or .json is one if no other data is given."""
    name = Path(streets).name.lower() if isinstance(streets, str | os.PathLike) else ""
    return bool(EXTRACT_NAME.search(name)) or (alone and name.endswith((".xml", ".json", ".xz")))


def build_graph(streets: Layer, street_fields: Sequence[str], progress: Progress) -> StreetGraph:
    """Check the streets and their fields, and build their network."""
    check_streets(streets)
    for name in street_fields:
        streets.column(name)
    graph = StreetGraph(_with_plain_names(streets), street_fields).without_stray_vertices(progress)
    if not graph.has_line.any():
        raise nothing_usable(streets)
    graph.prepare(progress)
    return graph


def _with_plain_names(streets: Layer) -> Layer:
    """Add one plain name for each street, where the names are lists (OSMnx) or objects (Overture)."""
    field = name_field_in(streets.columns)
    if field and not any(text[:1] + text[-1:] in ("[]", "{}") for text in streets.texts(field)):
        return streets
    try:
        names = streets.labels(field or "names")
    except GeoTopoError:
        return streets
    plain = objects([own[0] if own else None for own in names])
    return replace(streets, columns={**streets.columns, PLAIN_NAME: plain})


def _with_polygons(
    graph: StreetGraph, words: list[StreetWords], polygons: list[Buildings | Land], progress: Progress
) -> StreetData:
    """Read the buildings and the land, and measure them along the streets."""
    layers: dict[str, Layer] = {}
    for source in polygons:
        kind = type(source).__name__.lower()
        if (count := sum(type(other) is type(source) for other in polygons)) > 1:
            raise GeoTopoError(f"Give one layer of {kind}, not {count}. Merge them first.")
        is_empty = isinstance(source.source, Layer) and not len(source.source)
        if not is_empty and len(layer := source.read(progress.paused())):
            layers[kind] = layer
    data = StreetData.measured(graph, words, layers.get("buildings"), layers.get("land"), progress)
    for kind, layer in layers.items():
        if not data.sources[kind].any():
            check_overlap(graph.streets, layer)
            progress.warn(f"Nothing in '{layer.name}' lies beside a street.")
    return data


def _input_files(source: Any) -> list[Path]:
    """The files that a source is read from."""
    if isinstance(source, Modality | Buildings | Land):
        return _input_files(source.source) + _input_files(getattr(source, "groups", None))
    return input_files(source.path if isinstance(source, StreetWords) else source)


def _with_unique_names(words: list[StreetWords]) -> list[StreetWords]:
    named: dict[str, StreetWords] = {}
    for modality in words:
        name, number = modality.name, 1
        while name in named:
            number += 1
            name = f"{modality.name} {number}"
        named[name] = replace(modality, name=name)
    return list(named.values())


def _with_weights(words: list[StreetWords], weights: Weights | None) -> list[StreetWords]:
    if weights is None or not len(weights):
        return words
    names = [modality.name for modality in words]
    by_name = dict(weights) if isinstance(weights, Mapping) else dict(zip(names, weights, strict=False))
    is_valid = all(name in names and 0 <= weight < np.inf for name, weight in by_name.items())
    if len(by_name) < len(weights) or not is_valid:
        raise GeoTopoError(
            Option("weights"), f" must be numbers, 0 or more, for these modalities: {', '.join(names)}."
        )
    return [replace(one, weight=float(by_name.get(one.name, one.weight))) for one in words]


def _gather_words(
    gatherer: Gatherer, source: Modality | StreetWords, progress: Progress, *of_model: Any
) -> StreetWords:
    """Make a layer's words, or check ready ones. `of_model` is passed on to `Gatherer.modality`."""
    if isinstance(source, Modality):
        return gatherer.modality(source, progress, *of_model)
    if source.streets_key != gatherer.key:
        raise GeoTopoError(
            f"The words of '{source.name}' were made for other streets than '{gatherer.streets.name}', "
            "or for another selection or order of them. Make the words again from these streets."
        )
    return source


def _street_fields_of_model(
    model: StreetModel, streets: Layer, fields: list[str]
) -> tuple[list[str], StreetModel]:
    """The street fields to read, and the model without the fields that the streets lack."""
    expected = [one.name for one in model.modalities if one.kind == "field"]
    if fields and len(fields) != len(expected):
        names = ", ".join(expected) or "none"
        raise GeoTopoError(f"Give one street field for each of the model's, in this order: {names}.")
    present = {fold_name(name) for name in streets.columns}
    found = [name for name in expected if fields or fold_name(name) in present]
    kept = [one for one in model.modalities if one.kind != "field" or one.name in found]
    return fields or found, replace(model, modalities=kept)


def _gather_for_model(
    gatherer: Gatherer, sources: Sequence[Modality | StreetWords], model: StreetModel, progress: Progress
) -> list[StreetWords]:
    """The words of the layers and then of the street fields, in the model's names and vocabularies."""
    words = [
        _gather_like(known, model, gatherer, source, step)
        for (source, step), known in zip(progress.steps(sources), _match(sources, model), strict=True)
    ]
    known_fields = [one for one in model.modalities if one.kind == "field"]
    for name, known in zip(gatherer.graph.fields, known_fields, strict=False):
        words.append(_renumbered(gatherer.field(name, known.recipe), known, known.vocabulary))
    return words


def _gather_like(
    known: ModalityModel,
    model: StreetModel,
    gatherer: Gatherer,
    source: Modality | StreetWords,
    progress: Progress,
) -> StreetWords:
    """One layer's words. The default method knows venues by their group, so it also keeps new categories."""
    grouped = model.method == METHOD and "groups" in known.recipe
    words = _gather_words(gatherer, source, progress, known.recipe, known.vocabulary, grouped)
    vocabulary = extended(known.vocabulary, words.vocabulary) if grouped else known.vocabulary
    words, n_known = _renumbered(words, known, vocabulary), len(known.vocabulary)
    new_groups = [meaning.group for meaning in interpret_all(vocabulary[n_known:], words.recipe)]
    usable = [*range(n_known), *(index for index, group in enumerate(new_groups, n_known) if group)]
    if n_known and not (words.evidence[:, usable].nnz or words.counts[:, usable].nnz):
        field = f", made from the field '{known.recipe['field']}'" if "field" in known.recipe else ""
        raise GeoTopoError(
            f"No street has a word of '{_name(source)}' that the model knows. Its words{field} are such as "
            f"{', '.join(known.vocabulary[:3])}. Give a layer and a field like those that it was fitted on."
        )
    return words


def _renumbered(words: StreetWords, known: ModalityModel, vocabulary: list[str]) -> StreetWords:
    """The words in this vocabulary, with the name and weight of the model's modality."""
    if words.recipe.get("network") != known.recipe.get("network"):
        raise GeoTopoError(
            f"The photos of '{words.name}' were described by another network or precision than the model's. "
            "Make their words again, giving the model."
        )
    return replace(words.in_vocabulary(vocabulary), name=known.name, weight=known.weight)


def _match(sources: Sequence[Modality | StreetWords], model: StreetModel) -> list[ModalityModel]:
    """The model's modality for each layer: the one of its name, or else the next free one of its kind."""
    free = {(one.kind, one.name): one for one in model.modalities}
    by_name = [free.pop((source.kind, _name(source)), None) for source in sources]
    matched = []
    for source, known in zip(sources, by_name, strict=True):
        keys = [key for key in free if key[0] == source.kind]
        if not (known or keys):
            raise GeoTopoError(
                f"The model has no place for '{_name(source)}'. It knows: {model.list_modalities()}."
            )
        if not known and len(keys) > 1 and source is sources[-1]:
            raise GeoTopoError(
                f"It is not clear what '{_name(source)}' stands for. Give it one of the model's names: "
                f"{model.list_modalities()}."
            )
        matched.append(known or free.pop(keys[0]))
    return matched


def _name(source: Modality | StreetWords) -> str:
    return source.known_as if isinstance(source, Modality) else source.name
