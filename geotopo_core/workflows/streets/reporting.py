"""A result as a picture and as a report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...defaults import maps as defaults
from ...files.atomic import PathLike, check_output
from ...layer import Layer, fold_name
from ...photos.decode import Unreadable
from ...progress import QUIET, Progress
from ...report.maps import type_map
from ...report.page import kilometres, percent
from ...report.pictures import save_png
from ...report.street_types import Card, TypedStreets, write_type_report
from ...report.thumbnails import thumbnail
from ...words.modality import codes_of
from .report_notes import notes_on
from .typology import Typology


def write_map(
    result: Typology,
    path: PathLike,
    *,
    title: str = defaults.TITLE,
    credit: str | None = None,
    progress: Progress = QUIET,
) -> None:
    """A PNG map. Streets from OpenStreetMap are credited unless another `credit` is given."""
    check_output(path, result.sources)
    figure = type_map(
        result.streets,
        result.types,
        result.names,
        share=result.shares.max(axis=1),
        title=title,
        credit=_credit(result.streets, credit),
        progress=progress.part(0, 0.5),
    )
    save_png(figure, path)
    progress(1)


def write_report(
    result: Typology,
    path: PathLike,
    *,
    title: str = defaults.TITLE,
    credit: str | None = None,
    name_field: str | None = None,
    data_note: str = "",
    progress: Progress = QUIET,
) -> None:
    """The HTML report.

    `name_field` holds the streets' names, if its heading is not a usual one. `data_note` is a paragraph on
    where the data came from.
    """
    check_output(path, result.sources)
    names = _street_names(result.streets, name_field)
    streets = TypedStreets(
        result.streets, result.types, result.shares.max(axis=1), names, result.basis.tolist()
    )
    write_type_report(
        path,
        streets,
        _cards(result, names, progress.part(0, 0.3)),
        notes_on(result, data_note),
        title=title,
        summary=_summary(result),
        credit=_credit(result.streets, credit),
        progress=progress.part(0.3, 1),
    )
    progress(1)


def _credit(streets: Layer, given: str | None) -> str:
    if given is not None:
        return given
    return (
        defaults.OSM_CREDIT if any(fold_name(name).startswith("osm_id") for name in streets.columns) else ""
    )


def _street_names(streets: Layer, field: str | None) -> list[str]:
    fields = {fold_name(name): name for name in streets.columns}
    field = field or next((fields[name] for name in defaults.NAME_FIELDS if name in fields), None)
    return [name.strip() for name in streets.texts(field)] if field else [""] * len(streets)


def _summary(result: Typology) -> str:
    lengths = result.graph.counted_lengths
    typed = lengths[result.types > 0].sum()
    sources = [words.name for words in result.words if words.weight]
    listed = " and ".join(filter(None, [", ".join(sources[:-1]), sources[-1]]))
    return (
        f"{len(result.names)} types on {kilometres(typed)} of street, from {listed}. "
        f"They cover {percent(typed / max(lengths.sum(), 1e-9))} of the network."
    )


def _cards(result: Typology, names: Sequence[str], progress: Progress) -> list[Card]:
    lengths = result.graph.counted_lengths
    readable = {words.name for words in result.words if words.readable}
    words = {name: lists for name, lists in result.model.distinctive_words().items() if name in readable}
    purest = _purest_first(result, names)
    densities, photos, cards = result.densities, _typical_photos(result), []
    for index, name in enumerate(progress.each(result.names)):
        rows = purest[result.types[purest] == index + 1]
        cards.append(
            Card(
                name,
                float(lengths[rows].sum()),
                float(result.length_shares[index]),
                len(rows),
                {modality: lists[index] for modality, lists in words.items()},
                {modality: float(values[index]) for modality, values in densities.items()},
                _thumbnails(photos[index], progress),
                _examples(rows, names),
            )
        )
    return cards


def _purest_first(result: Typology, names: Sequence[str]) -> np.ndarray:
    """Rows by entropy, with inferred types last.

    Many segments are as good as pure. Among those, the street with most length of the type comes first.
    """
    lengths = result.graph.counted_lengths
    _, street = np.unique(codes_of(names)[0] * (len(result.names) + 1.0) + result.types, return_inverse=True)
    inferred = np.array([not basis.startswith("own data") for basis in result.basis.tolist()])
    return np.lexsort(
        (-lengths, -np.bincount(street, lengths)[street], np.round(result.entropy, 1), inferred)
    )


def _typical_photos(result: Typology) -> list[list[Path]]:
    photos: list[list[Path]] = [[] for _ in result.names]
    for words in result.words:
        if words.exemplars:
            typical = words.exemplars(words.vocabulary, result.shares, result.model.word_shares[words.name])
            photos = [earlier + paths for earlier, paths in zip(photos, typical, strict=True)]
    return photos


def _thumbnails(paths: Sequence[Path], progress: Progress) -> list[bytes]:
    thumbnails = []
    for path in paths:
        try:
            thumbnails.append(thumbnail(path))
        except Unreadable as reason:
            progress.warn(f"The report lacks the typical photo '{path}': {reason}.")
    return thumbnails


def _examples(rows: np.ndarray, names: Sequence[str]) -> dict[int, str]:
    """The first rows with different names, or the first rows where the type has no named street."""
    row_of: dict[str, int] = {}
    for row in rows.tolist():
        if names[row]:
            row_of.setdefault(names[row], row)
        if len(row_of) == defaults.EXAMPLE_STREETS:
            break
    unnamed = {row: f"row {row + 1:,}" for row in rows[: defaults.EXAMPLE_STREETS].tolist()}
    return {row: name for name, row in row_of.items()} or unnamed
