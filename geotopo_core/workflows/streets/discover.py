"""Streets and geotagged layers in, street types out: in one call, or step by step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...defaults import streets as defaults
from ...errors import GeoTopoError
from ...files.layers import read_layer, split_address
from ...layer import Layer, fold_name
from ...options import listed
from ...progress import QUIET, Progress
from ...spatial.matching import check_streets
from ...spatial.street_graph import StreetGraph
from ...street_types.fitting import apply_types, fit_types
from ...street_types.method import Options, method_named
from ...street_types.model import ModalityModel, StreetModel
from ...street_types.streetscape import Streetscape
from ...words.gather import Gatherer
from ...words.modality import Modality
from ...words.table import StreetWords
from ..load import load_street_model
from .result import Result


def discover(
    streets: Any,
    modalities: Sequence[Modality | StreetWords] = (),
    *,
    street_fields: Sequence[str] = (),
    weights: Mapping[str, float] | Sequence[float] | None = None,
    progress: Progress = QUIET,
    **options: Any,
) -> Result:
    """Find the types of `streets`, a path, GeoDataFrame or Layer.

    `modalities` are `Text`, `Categories` and `Photos`, or what `street_words` made of them. Each
    of `street_fields` is a modality too. `weights` overrides their weights, by name or in that order.
    `options` are n_types, method, random_state, min_words, guides, alpha, beta, n_iter and n_jobs.
    """
    settings = Options(**options)
    graph, words, sources = gather(streets, modalities, street_fields, weights, progress.part(0, 0.3))
    _log_tallies(words, settings.method, progress)
    scape = Streetscape(graph, words)
    fit = fit_types(scape, settings, progress.part(0.3, 1))
    fit = replace(fit, model=replace(fit.model, sources=sources))
    return _logged(Result(scape, fit, sources, settings.guides), progress)


def gather(
    streets: Any,
    modalities: Sequence[Modality | StreetWords | Any],
    street_fields: Sequence[str],
    weights: Mapping[str, float] | Sequence[float] | None,
    progress: Progress,
) -> tuple[StreetGraph, list[StreetWords], list[Any]]:
    """All that a fit needs: the network, every modality's words, and the files that they came from."""
    gatherer, given = _gatherer(streets, street_fields), _modalities(modalities)
    words = [_words(gatherer, modality, step) for modality, step in progress.steps(given)]
    words += [gatherer.field(name) for name in gatherer.street_fields]
    if not words:
        raise GeoTopoError("There is nothing to find types in. Give texts, venues, photos or street fields.")
    return (
        StreetGraph(gatherer.streets),
        _weighted(_uniquely_named(words), weights),
        _sources(gatherer.streets, modalities),
    )


def street_words(
    streets: Any,
    modality: Modality,
    *,
    street_fields: Sequence[str] = (),
    model: Any = None,
    progress: Progress = QUIET,
) -> StreetWords:
    """One layer's words per street.

    `street_fields` serve only to recognise freeways. Give the saved `model` (or its path) that
    the words are meant for, so that they are made as its own were.
    """
    known = None if model is None else _counterparts([modality], load_street_model(model))[0]
    words = _words(_gatherer(streets, street_fields), modality, progress, known)
    _log_tallies([words], defaults.METHOD, progress)
    return words


def fit_street_types(streets: Any, words: Sequence[StreetWords | Any], **options: Any) -> Result:
    """`discover` from the results of `street_words`, or from the tables that hold them."""
    return discover(streets, words, **options)


def apply_street_types(
    model: Any,
    streets: Any,
    modalities: Sequence[Modality | StreetWords | Any] = (),
    *,
    street_fields: Sequence[str] | None = None,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Result:
    """Type `streets` with a saved `model` (or its path), keeping its types' numbers and names.

    A layer stands for the model's modality of the same name, or else for the next one of its kind.
    `street_fields` are needed only where they are not called what the model's were.
    """
    model = load_street_model(model)
    known_fields = [modality for modality in model.modalities if modality.kind == "field"]
    layer = read_layer(streets)
    if not street_fields:
        present = {fold_name(name) for name in layer.columns}
        known_fields = [known for known in known_fields if fold_name(known.name) in present]
        street_fields = [known.name for known in known_fields]
    gatherer = _gatherer(layer, street_fields)
    if len(gatherer.street_fields) != len(known_fields):
        names = ", ".join(known.name for known in known_fields) or "none"
        raise GeoTopoError(f"Give one street field for each of the model's, in this order: {names}.")

    given = _modalities(modalities)
    words = [
        _words(gatherer, modality, step, known)
        for (modality, step), known in zip(
            progress.part(0, 0.5).steps(given), _counterparts(given, model), strict=True
        )
    ]
    for name, known in zip(gatherer.street_fields, known_fields, strict=True):
        words.append(_as(gatherer.field(name, known.recipe), known))
    if not words:
        raise GeoTopoError(f"Give the model some data. It knows: {_described(model)}.")
    for missing in (m.name for m in model.modalities if m.name not in {w.name for w in words}):
        progress.warn(f"The model also knows '{missing}', which was not given. The types rest on the rest.")
    _log_tallies(words, model.method, progress)
    scape = Streetscape(StreetGraph(gatherer.streets), words)
    fit = apply_types(model, scape, n_jobs, progress.part(0.5, 1))
    return _logged(Result(scape, fit, _sources(gatherer.streets, modalities)), progress)


def _gatherer(streets: Any, street_fields: Sequence[str]) -> Gatherer:
    layer = read_layer(streets)
    check_streets(layer)
    fields = listed(street_fields)
    for name in fields:
        layer.column(name)
    return Gatherer(layer, fields)


def _modalities(given: Any) -> list[Modality | StreetWords]:
    return [
        one if isinstance(one, Modality | StreetWords) else StreetWords.from_layer(read_layer(one))
        for one in listed(given)
    ]


def _words(
    gatherer: Gatherer,
    modality: Modality | StreetWords,
    progress: Progress,
    known: ModalityModel | None = None,
) -> StreetWords:
    if isinstance(modality, Modality):
        words = gatherer.modality(modality, progress, *((known.recipe, known.vocabulary) if known else ()))
    elif modality.streets_key != gatherer.key:
        raise GeoTopoError(
            f"The words of '{modality.name}' were made for other streets than '{gatherer.streets.name}', "
            "or for another selection or order of them. Make the words again from these streets."
        )
    else:
        words = modality
    return _as(words, known) if known else words


def _as(words: StreetWords, known: ModalityModel) -> StreetWords:
    if words.recipe.get("network") != known.recipe.get("network"):
        raise GeoTopoError(
            f"The photos of '{words.name}' were described by another network or precision than the model's. "
            "Make their words again, giving the model."
        )
    return replace(words.in_vocabulary(known.vocabulary), name=known.name, weight=known.weight)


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


def _uniquely_named(words: list[StreetWords]) -> list[StreetWords]:
    named: dict[str, StreetWords] = {}
    for modality in words:
        name, number = modality.name, 1
        while name in named:
            number += 1
            name = f"{modality.name} {number}"
        named[name] = replace(modality, name=name)
    return list(named.values())


def _weighted(
    words: list[StreetWords], weights: Mapping[str, float] | Sequence[float] | None
) -> list[StreetWords]:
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


def _sources(streets: Layer, modalities: Any) -> list[Path]:
    """The input files, which no output may replace."""
    sources = [streets, *(one.source if isinstance(one, Modality) else one for one in listed(modalities))]
    paths = [source.path if isinstance(source, Layer) else source for source in sources]
    return [Path(split_address(path)[0]) for path in paths if isinstance(path, str | PathLike)]


def _log_tallies(words: Sequence[StreetWords], method: str, progress: Progress) -> None:
    for modality in words:
        tally = method_named(method).tally(modality)
        say = progress.log if tally.used else progress.warn
        say(f"'{modality.name}' ({len(modality.vocabulary):,} words): {' '.join(tally.sentences())}")


def _logged(result: Result, progress: Progress) -> Result:
    typed = int((result.types > 0).sum())
    progress.log(f"Typed {typed:,} of {len(result.types):,} streets with {len(result.names)} types.")
    reasons, counts = np.unique(result.basis[result.types == 0].astype(str), return_counts=True)
    for reason, count in zip(reasons, counts, strict=True):
        progress.log(f"{count:,} streets have {reason}.")
    progress(1)
    return result
