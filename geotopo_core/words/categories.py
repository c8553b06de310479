"""Whole values as words: the categories of venues, and the streets' own fields."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ..defaults import streets as defaults
from ..defaults.files import CLOSED_VENUES
from ..errors import GeoTopoError
from ..layer import Layer, fold_name
from ..progress import Progress
from .modality import ItemWords, Modality, codes_of, count_matrix, spelling_key

_CLOSED_REQUESTS = 0.7


@dataclass(frozen=True, eq=False)
class Categories(Modality):
    """Venues, trees or any other items, each described by the whole value of `field`."""

    kind: ClassVar[str] = "categories"

    field: str = "category"

    def read(self, progress: Progress, recipe: dict[str, Any] | None = None) -> ItemWords:
        items = self._items(progress, self.field)
        # A model from before values were taken apart knows "cafe;bar" as one word.
        whole = recipe is not None and "in_parts" not in recipe
        words = _one_word_each(items.texts(self.field)) if whole else _label_words(items, self.field)
        return ItemWords(
            items,
            *words,
            recipe={"field": self.field} | ({} if whole else {"in_parts": True}),
            set_aside={"closed for good": _closed(items)},
        )


def _label_words(items: Layer, field: str) -> tuple[sparse.csr_matrix, list[str]]:
    """Each distinct label of an item once."""
    labels = items.labels(field)
    codes, vocabulary = categories_of(list(chain.from_iterable(labels)))
    counts = count_matrix(codes, list(map(len, labels)), len(vocabulary))
    counts.sum_duplicates()
    return counts.sign(), vocabulary


def _closed(items: Layer) -> np.ndarray:
    closed = np.zeros(len(items), bool)
    for name in (name for name in items.columns if fold_name(name) in CLOSED_VENUES):
        codes, values = codes_of(items.texts(name))
        meant = CLOSED_VENUES[fold_name(name)]
        says = [any(map(str.isdigit, each)) if meant is None else fold_name(each) in meant for each in values]
        found = np.append(says, False).astype(bool)[codes]
        # Service requests have a closing date too, and unlike venues nearly all of them.
        if (
            meant
            or found.sum() < _CLOSED_REQUESTS * len(found)
            or any(other.startswith("fsq_") for other in items.columns)
        ):
            closed |= found
    return closed


def field_words(streets: Layer, field: str, recipe: dict[str, Any] | None = None) -> ItemWords:
    """One word per street. A measure such as a width becomes the range that it lies in."""
    values = streets.texts(field)
    if any(value[:1] in ("[", "{") for value in set(values)):
        # OSMnx lists the classes of the ways that it has joined.
        values = [";".join(sorted(set(labels))) for labels in streets.labels(field)]
    breaks = _breaks(streets, field, values) if recipe is None else recipe["breaks"]
    if breaks:
        numbers = streets.numbers(field)
        ranges = [f"{field} below {breaks[0]:g}"] + [f"{field} from {low:g}" for low in breaks]
        values = np.where(np.isnan(numbers), "", np.array(ranges)[np.digitize(numbers, breaks)]).tolist()
    return ItemWords(streets, *_one_word_each(values), recipe={"breaks": breaks})


def _breaks(streets: Layer, field: str, values: list[str]) -> list[float]:
    """Quantiles of a field of decimals. Whole numbers are as often codes, so they stay values."""
    if len(set(values)) <= 2 * defaults.FIELD_RANGES:
        return []
    try:
        numbers = streets.numbers(field)
    except GeoTopoError:
        return []
    numbers = numbers[np.isfinite(numbers)]
    if (numbers == np.round(numbers)).all():
        return []
    return np.unique(
        np.quantile(numbers, np.arange(1, defaults.FIELD_RANGES) / defaults.FIELD_RANGES)
    ).tolist()


def _one_word_each(values: list[str]) -> tuple[sparse.csr_matrix, list[str]]:
    codes, vocabulary = categories_of(values)
    return count_matrix(codes[codes >= 0], codes >= 0, len(vocabulary)), vocabulary


def categories_of(values: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Like `codes_of`, where "Cafe" and " cafe" are one category under its commonest spelling."""
    raw_codes, typed = codes_of(values)
    spellings = [unicodedata.normalize("NFC", " ".join(text.split())) for text in typed]
    uses: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(raw_codes + 1)[1:].tolist(), strict=True):
        uses[spelling] += count
    usual = {spelling_key(spelling): spelling for spelling in sorted(uses, key=lambda one: (uses[one], one))}
    codes, categories = codes_of([usual[spelling_key(spelling)] for spelling in spellings])
    return np.append(codes, -1)[raw_codes], categories
