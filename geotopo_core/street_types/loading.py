"""From the layers that a user gives to all that is known of the streets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..defaults.maps import PLAIN_NAME
from ..errors import GeoTopoError
from ..features.polygons import Buildings, Land
from ..features.street_data import StreetData
from ..features.words.categories import Categories
from ..features.words.gather import Gatherer
from ..features.words.modality import Modality
from ..features.words.table import StreetWords
from ..io.layer import Layer, LayerLike, name_field_in
from ..io.layers import read_layer, split_address
from ..io.reading import EXTRACT_NAME
from ..network.matching import check_overlap, check_streets
from ..network.street_graph import StreetGraph
from ..osm.town import Town
from ..progress import Progress
from ..utils.arrays import objects
from ..utils.options import listed
from ..utils.parallel import Background

# What describes streets: a layer of items, its words or the table that holds them, buildings or land.
Source: TypeAlias = Modality | StreetWords | Buildings | Land | LayerLike
Weights: TypeAlias = Mapping[str, float] | Sequence[float] | None


def survey(
    streets: LayerLike | Town,
    modalities: Sequence[Source],
    street_fields: Sequence[str],
    weights: Weights,
    progress: Progress,
) -> tuple[StreetData, list[Any]]:
    """All that a fit needs, and the files that it came from."""
    given = listed(modalities)
    streets = with_extract_read(streets, not (given or street_fields), progress.part(0, 0.4))
    if isinstance(streets, Town):
        given, streets = with_layers_of(streets, given), streets.streets
        street_fields, progress = listed(street_fields) or ["road_class"], progress.part(0.4, 1)
    graph = graph_of(streets, street_fields, progress.part(0, 0.05))
    items = items_among(given)
    with Background(progress) as background:
        progress = background.progress
        # The largest file is read while memory holds least.
        order = sorted(range(len(items)), key=lambda index: -_size(items[index]))
        awaited = start_words(
            background, graph, [_as_is(items[index]) for index in order], progress.part(0.05, 0.4)
        )
        outlines = outlines_among(given, progress.part(0.4, 0.55))
        gathered = awaited(progress.part(0.55, 0.8))
    words = [gathered[place] for place in np.argsort(order)]
    words += map(Gatherer(graph).field, graph.fields)
    if not (words or given):
        raise GeoTopoError(
            "There is nothing to find types in. Give venues, buildings, land, texts, photos or street fields."
        )
    data = lined(graph, _weighted(_uniquely_named(words), weights), outlines, progress.part(0.8, 1))
    return data, files_of(graph.streets, given)


def start_words(
    background: Background,
    graph: StreetGraph,
    makers: Sequence[Callable[[Progress], Modality | StreetWords]],
    progress: Progress,
) -> Callable[[Progress], list[StreetWords]]:
    """Read each layer of items, while the `background` cuts the streets and gathers the last one's words.

    Gives the function that waits for the words. What a maker gives is let go before the next is called.
    """
    gatherer, prepared = Gatherer(graph), background.start(graph.prepare)

    def started(modality: Modality | StreetWords, step: Progress) -> Callable[[Progress], StreetWords]:
        if isinstance(modality, StreetWords):
            return background.start(partial(words_of, gatherer, modality))
        items = modality.read(step)
        named = replace(modality, source=items.layer, name=modality.known_as)
        return background.start(partial(gatherer.of_items, named, items))

    awaited = [started(make(step.part(0, 0.2)), step.part(0.2, 1)) for make, step in progress.steps(makers)]

    def words(progress: Progress) -> list[StreetWords]:
        prepared(progress.part(0, 0.2))
        return [outcome(step) for outcome, step in progress.part(0.2, 1).steps(awaited)]

    return words


def _size(modality: Modality | StreetWords) -> int:
    paths = _paths([modality.source] if isinstance(modality, Modality) else [])
    return sum(path.stat().st_size for path in paths if path.is_file())


def _as_is(modality: Modality | StreetWords) -> Callable[[Progress], Modality | StreetWords]:
    return lambda _: modality


def with_extract_read(streets: LayerLike | Town, alone: bool, progress: Progress) -> LayerLike | Town:
    """Overpass saves extracts as .xml or .json. Such a file is taken for one if it comes `alone`."""
    name = Path(streets).name.lower() if isinstance(streets, str | PathLike) else ""
    if name and (EXTRACT_NAME.search(name) or (alone and name.endswith((".xml", ".json", ".xz")))):
        from ..osm.from_osm import read_osm

        return read_osm(str(streets), progress=progress)
    return streets


def with_layers_of(town: Town, given: list[Source]) -> list[Source]:
    """The town's places, buildings and land, unless the user gave buildings or land of their own."""
    own: list[Any] = [
        Categories(town.places, name="places"),
        Buildings(town.buildings),
        Land(town.land),
    ]
    replaced = {type(one) for one in given} & {Buildings, Land}
    return [*(one for one in own if len(one.source) and type(one) not in replaced), *given]


def graph_of(
    streets: LayerLike | StreetGraph, street_fields: Sequence[str], progress: Progress
) -> StreetGraph:
    """A graph that is given is kept, so that steps which are taken one by one share it."""
    if isinstance(streets, StreetGraph):
        return streets
    layer = read_layer(streets, progress=progress)
    check_streets(layer)
    graph = StreetGraph(_plainly_named(layer), listed(street_fields))
    for name in graph.fields:
        layer.column(name)
    return graph


def _plainly_named(streets: Layer) -> Layer:
    """OSMnx gives some streets a list of names, and Overture each an object. A map needs one plain name."""
    field = name_field_in(streets.columns)
    if field and not any(text[:1] + text[-1:] in ("[]", "{}") for text in streets.texts(field)):
        return streets
    try:
        names = streets.labels(field or "names")
    except GeoTopoError:
        return streets
    plain = objects([own[0] if own else None for own in names])
    return replace(streets, columns={**streets.columns, PLAIN_NAME: plain})


def items_among(given: Sequence[Source]) -> list[Modality | StreetWords]:
    return [
        one if isinstance(one, Modality | StreetWords) else StreetWords.from_layer(read_layer(one))
        for one in given
        if not isinstance(one, Buildings | Land)
    ]


def words_of(
    gatherer: Gatherer, modality: Modality | StreetWords, progress: Progress, *known: Any
) -> StreetWords:
    """`known` is what `Gatherer.modality` takes of a saved model."""
    if isinstance(modality, Modality):
        return gatherer.modality(modality, progress, *known)
    if modality.streets_key != gatherer.key:
        raise GeoTopoError(
            f"The words of '{modality.name}' were made for other streets than '{gatherer.streets.name}', "
            "or for another selection or order of them. Make the words again from these streets."
        )
    return modality


def outlines_among(given: Sequence[Source], progress: Progress) -> list[Layer | None]:
    """The buildings and the land, each as it is read or None."""
    layers: list[Layer | None] = []
    for kind, step in progress.steps((Buildings, Land)):
        found = [one for one in given if isinstance(one, kind)]
        if len(found) > 1:
            raise GeoTopoError(
                f"Give one layer of {kind.__name__.lower()}, not {len(found)}. Merge them first."
            )
        layer = found[0].read(step) if found else None
        layers.append(layer if layer is not None and len(layer) else None)
    return layers


def lined(
    graph: StreetGraph, words: Sequence[StreetWords], outlines: Sequence[Layer | None], progress: Progress
) -> StreetData:
    """The streets with their words, and with what `outlines_among` gave."""
    buildings, land = outlines
    data = StreetData.measured(graph, words, buildings, land, progress)
    for name, layer in ("buildings", buildings), ("land", land):
        if layer is not None and not data.sources[name].any():
            check_overlap(graph.streets, layer)
            progress.warn(f"Nothing in '{layer.name}' lies beside a street.")
    return data


def files_of(streets: Layer, given: Sequence[Source]) -> list[Path]:
    """The input files, which no output may replace."""
    sources = [
        streets,
        *(one.source if isinstance(one, Modality | Buildings | Land) else one for one in given),
    ]
    sources += [one.groups for one in given if isinstance(one, Categories)]
    return _paths(sources)


def _paths(sources: Sequence[Any]) -> list[Path]:
    paths = [source.path if isinstance(source, Layer | StreetWords) else source for source in sources]
    return [Path(split_address(path)[0]) for path in paths if isinstance(path, str | PathLike)]


def _uniquely_named(words: list[StreetWords]) -> list[StreetWords]:
    named: dict[str, StreetWords] = {}
    for modality in words:
        name, number = modality.name, 1
        while name in named:
            number += 1
            name = f"{modality.name} {number}"
        named[name] = replace(modality, name=name)
    return list(named.values())


def _weighted(words: list[StreetWords], weights: Weights) -> list[StreetWords]:
    if weights is None or not len(weights):
        return words
    names = [modality.name for modality in words]
    by_name = dict(weights) if isinstance(weights, Mapping) else dict(zip(names, weights, strict=False))
    if (
        len(by_name) < len(weights)
        or by_name.keys() - names
        or not all(0 <= w < np.inf for w in by_name.values())
    ):
        raise GeoTopoError(f"weights must be numbers, 0 or more, for these modalities: {', '.join(names)}.")
    return [
        replace(modality, weight=float(by_name.get(modality.name, modality.weight))) for modality in words
    ]
