"""What the report tells of each type: its typical streets, telling words and photos."""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy import sparse

from ...defaults import maps as defaults
from ...photos.decode import Unreadable
from ...progress import Progress
from ...render.report.named_streets import NamedStreets
from ...render.report.street_types import Card
from ...render.report.thumbnails import thumbnail
from ...render.style.legend import USE_LABELS
from ...utils.arrays import top_indices
from ..result import Result


def cards_of(result: Result, streets: NamedStreets, title: str, progress: Progress) -> list[Card]:
    lengths = np.bincount(result.types, result.graph.counted_lengths, len(result.names) + 1)[1:]
    words, photos = _telling_words(result, title), _typical_photos(result)
    return [
        Card(
            name,
            "" if result.uses[index] == "unknown" else USE_LABELS[result.uses[index]],
            result.descriptions[index],
            float(lengths[index]),
            float(result.length_shares[index]),
            {source: lists[index] for source, lists in words.items()},
            _thumbnails(photos[index], progress),
            _typical_streets(result, index + 1, streets),
        )
        for index, name in enumerate(progress.each(result.names))
    ]


def _typical_streets(result: Result, number: int, streets: NamedStreets) -> dict[int, str]:
    """A row of each street that has much of the type and little else, or plain rows if none has a name."""
    lengths, rows = result.graph.counted_lengths, np.flatnonzero(result.types == number)
    held = lengths[rows] * result.shares[rows, number - 1]
    rows, held = rows[order := np.argsort(-held, kind="stable")], held[order]
    street, first, member = np.unique(streets.street_of[rows], True, True)
    of_type = np.bincount(member, held)
    purity = of_type / np.maximum(np.bincount(streets.street_of, lengths)[street], 1e-9)
    row_of: dict[str, int] = {}
    for index in np.argsort(-of_type * purity**2, kind="stable"):
        # A street that the type only touches says nothing of it, however few others have a name.
        if street[index] and purity[index] >= defaults.TYPICAL_SHARE * purity[street > 0].max():
            row_of.setdefault(streets.names[street[index]], int(rows[first[index]]))
        if len(row_of) == defaults.EXAMPLE_STREETS:
            break
    examples = {row: name for name, row in row_of.items()}
    if not examples:
        return {row: f"row {row + 1:,}" for row in rows[: defaults.EXAMPLE_STREETS].tolist()}
    if street[0] == 0 and of_type[0] > of_type[1:].sum():
        return {int(rows[first[0]]): "roads without a name", **examples}
    return examples


def _telling_words(result: Result, title: str) -> dict[str, list[list[str]]]:
    """By source and type, a line's worth of the words that are far commoner in the type than elsewhere."""
    readable = {words.name: words for words in result.words if words.readable and words.kind != "field"}
    rows, telling = np.arange(len(result.types)), {}
    of_type = sparse.csr_matrix(
        (np.ones(len(rows)), (result.types, rows)), (len(result.names) + 1, len(rows))
    )[1:]
    enough = np.clip(of_type.getnnz(axis=1) / 4, 1, defaults.TELLING_STREETS)[:, None]
    for modality in result.model.modalities:
        if modality.name not in readable:
            continue
        shares, overall = result.model.word_profile(modality)
        # A type that holds nearly all the words is the city, so it is also set against the other types.
        others = (shares.sum(axis=0) - shares) / max(len(shares) - 1, 1)
        present = result.method.counted(readable[modality.name].in_vocabulary(modality.vocabulary)) > 0
        tells = (shares >= defaults.TELLING_LIFT * np.minimum(overall, others)) & (
            (of_type @ present).toarray() >= enough
        )
        if modality.kind == "text":
            # All over a city people write its name, and most of all where visitors go.
            common = [modality.vocabulary[index] for index in top_indices(overall, defaults.COMMONEST_WORDS)]
            tells &= (shares >= defaults.COMMON_LIFT * others) | ~_among(modality.vocabulary, common)
            tells &= ~_among(modality.vocabulary, title.removeprefix(defaults.TITLE).casefold().split())
        scores = result.model.distinctiveness(modality) * tells
        telling[modality.name] = [_line(row, modality.vocabulary) for row in scores]
    return telling


def _among(vocabulary: Sequence[str], words: Sequence[str]) -> np.ndarray:
    """Which are one of `words`, or two of them run together as in a hashtag."""
    known = {*words, *map("".join, permutations(words, 2))}
    return np.array([word in known for word in vocabulary], bool)


def _line(scores: np.ndarray, vocabulary: Sequence[str]) -> list[str]:
    top = [index for index in top_indices(scores, defaults.TELLING_WORDS) if scores[index] > 0]
    words = [vocabulary[index].replace("_", " ") for index in top]
    used = np.cumsum([len(word) + 3 for word in words])
    return words[: max(1, int(np.searchsorted(used, defaults.TELLING_CHARACTERS, "right")))]


def _typical_photos(result: Result) -> list[list[Path]]:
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
