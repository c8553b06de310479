"""Make the words of new layers as a saved model's own were made."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..defaults.streets import METHOD
from ..errors import GeoTopoError
from ..features.vocabulary.schemes import interpret_all
from ..features.words.gather import Gatherer
from ..features.words.modality import Modality, extended
from ..features.words.table import StreetWords
from ..io.layer import Layer, fold_name
from ..progress import Progress
from .model import ModalityModel, StreetModel


def gather_words(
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


def street_fields_of_model(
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


def gather_for_model(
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


def list_modalities(model: StreetModel) -> str:
    """The model's modalities and their kinds, for a message."""
    return ", ".join(f"{modality.name} ({modality.kind})" for modality in model.modalities)


def _gather_like(
    known: ModalityModel,
    model: StreetModel,
    gatherer: Gatherer,
    source: Modality | StreetWords,
    progress: Progress,
) -> StreetWords:
    """One layer's words. The default method knows venues by their group, so it also keeps new categories."""
    grouped = model.method == METHOD and "groups" in known.recipe
    words = gather_words(gatherer, source, progress, known.recipe, known.vocabulary, grouped)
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
                f"The model has no place for '{_name(source)}'. It knows: {list_modalities(model)}."
            )
        if not known and len(keys) > 1 and source is sources[-1]:
            raise GeoTopoError(
                f"It is not clear what '{_name(source)}' stands for. Give it one of the model's names: "
                f"{list_modalities(model)}."
            )
        matched.append(known or free.pop(keys[0]))
    return matched


def _name(source: Modality | StreetWords) -> str:
    return source.known_as if isinstance(source, Modality) else source.name
