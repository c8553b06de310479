"""From the layers that a user gives to all that is known of the streets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ...errors import GeoTopoError
from ...files.layers import read_layer, split_address
from ...files.reading import EXTRACT_NAME
from ...layer import Layer, LayerLike
from ...lining.polygons import Buildings, Land
from ...options import listed
from ...osm.town import Town
from ...progress import Progress
from ...spatial.matching import check_overlap, check_streets
from ...spatial.street_graph import StreetGraph
from ...street_types.streetscape import Streetscape
from ...words.categories import Categories
from ...words.gather import Gatherer
from ...words.modality import Modality
from ...words.table import StreetWords

# What describes streets: a layer of items, its words or the table that holds them, buildings or land.
Source: TypeAlias = Modality | StreetWords | Buildings | Land | LayerLike
Weights: TypeAlias = Mapping[str, float] | Sequence[float] | None


def survey(
    streets: LayerLike | Town,
    modalities: Sequence[Source],
    street_fields: Sequence[str],
    weights: Weights,
    progress: Progress,
) -> tuple[Streetscape, list[Any]]:
    """All that a fit needs, and the files that it came from."""
    given = listed(modalities)
    streets = with_extract_read(streets, not (given or street_fields), progress.part(0, 0.4))
    if isinstance(streets, Town):
        given, streets = with_layers_of(streets, given), streets.streets
        street_fields, progress = listed(street_fields) or ["road_class"], progress.part(0.4, 1)
    gatherer = Gatherer(graph_of(streets, street_fields, progress.part(0, 0.1)))
    words = [
        words_of(gatherer, modality, step)
        for modality, step in progress.part(0.1, 0.7).steps(items_among(given))
    ]
    words += [gatherer.field(name) for name in gatherer.graph.fields]
    if not (words or given):
        raise GeoTopoError(
            "There is nothing to find types in. Give venues, buildings, land, texts, photos or street fields."
        )
    scape = lined(gatherer.graph, _weighted(_uniquely_named(words), weights), given, progress.part(0.7, 1))
    return scape, files_of(gatherer.streets, given)


def with_extract_read(streets: LayerLike | Town, alone: bool, progress: Progress) -> LayerLike | Town:
    """Overpass saves extracts as .xml or .json. Such a file is taken for one if it comes `alone`."""
    name = Path(streets).name.lower() if isinstance(streets, str | PathLike) else ""
    if name and (EXTRACT_NAME.search(name) or (alone and name.endswith((".xml", ".json", ".xz")))):
        from .from_osm import read_osm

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
    layer = read_layer(streets)
    check_streets(layer)
    graph = StreetGraph(layer, listed(street_fields))
    for name in graph.fields:
        layer.column(name)
    graph.prepare(progress)
    return graph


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


def lined(
    graph: StreetGraph, words: Sequence[StreetWords], given: Sequence[Source], progress: Progress
) -> Streetscape:
    """The streets with their words, and with the buildings and land that are among `given`."""
    layers: list[Layer | None] = []
    for kind, step in progress.part(0, 0.5).steps((Buildings, Land)):
        found = [one for one in given if isinstance(one, kind)]
        if len(found) > 1:
            raise GeoTopoError(
                f"Give one layer of {kind.__name__.lower()}, not {len(found)}. Merge them first."
            )
        layer = found[0].read(step) if found else None
        layers.append(layer if layer is not None and len(layer) else None)
    buildings, land = layers
    scape = Streetscape.measured(graph, words, buildings, land, progress.part(0.5, 1))
    for name, layer in ("buildings", buildings), ("land", land):
        if layer is not None and not scape.sources[name].any():
            check_overlap(graph.streets, layer)
            progress.warn(f"Nothing in '{layer.name}' lies beside a street.")
    return scape


def files_of(streets: Layer, given: Sequence[Source]) -> list[Path]:
    """The input files, which no output may replace."""
    sources = [
        streets,
        *(one.source if isinstance(one, Modality | Buildings | Land) else one for one in given),
    ]
    sources += [one.groups for one in given if isinstance(one, Categories)]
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
