"""Load the user's layers into `StreetData`: the one way in for fitting, applying and analysing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..defaults.maps import PLAIN_NAME
from ..errors import GeoTopoError, Option
from ..features.polygons import Buildings, Land
from ..features.street_data import StreetData
from ..features.words.categories import Categories
from ..features.words.gather import Gatherer
from ..features.words.modality import Modality
from ..features.words.table import StreetWords
from ..io.addresses import input_files
from ..io.layer import Layer, LayerLike, name_field_in
from ..io.layers import read_layer
from ..io.reading import EXTRACT_NAME
from ..network.matching import check_overlap, check_streets
from ..network.street_graph import StreetGraph
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..utils.arrays import objects
from ..utils.options import listed
from .model import StreetModel
from .model_words import gather_for_model, gather_words, street_fields_of_model

# What describes streets: a layer of items, its words or the table that holds them, buildings or land.
Source: TypeAlias = Modality | StreetWords | Buildings | Land | LayerLike
# A function that returns a source. It is called in its turn, so that one layer is in memory at a time.
LazySource: TypeAlias = Callable[[Progress], Source]
Weights: TypeAlias = Mapping[str, float] | Sequence[float] | None


def load_street_data(
    streets: LayerLike | Town,
    modalities: Sequence[Source | LazySource] = (),
    *,
    street_fields: Sequence[str] | None = (),
    weights: Weights = None,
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
        fields, model = street_fields_of_model(model, layer, fields)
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
        items.append(source if model else gather_words(gatherer, source, step))
    if model:
        words = gather_for_model(gatherer, items, model, assigning.paused())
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


def is_extract(streets: LayerLike | Town, alone: bool) -> bool:
    """Whether this is the path of an OpenStreetMap file. A .xml or .json is one if no other data is given."""
    name = Path(streets).name.lower() if isinstance(streets, str | PathLike) else ""
    return bool(EXTRACT_NAME.search(name)) or (alone and name.endswith((".xml", ".json", ".xz")))


def build_graph(streets: Layer, street_fields: Sequence[str], progress: Progress) -> StreetGraph:
    """Check the streets and their fields, and build their network."""
    check_streets(streets)
    for name in street_fields:
        streets.column(name)
    graph = StreetGraph(_with_plain_names(streets), street_fields).without_stray_vertices(progress)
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


def _with_weights(words: list[StreetWords], weights: Weights) -> list[StreetWords]:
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
