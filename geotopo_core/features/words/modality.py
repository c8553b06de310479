"""The base class of layers of items, the words of their items, and helpers for vocabularies."""

import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import count
from os import PathLike
from pathlib import Path
from re import Pattern
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...defaults import streets as defaults
from ...errors import GeoTopoError
from ...io.addresses import Address
from ...io.guesses import GUESS_FIELDS, radii
from ...io.layer import CrsLike, Layer, LayerLike
from ...io.layers import read_layer
from ...io.tables import located
from ...progress import Progress
from ...utils.options import check_number

# The keys of `ItemWords.groups`, as the log words them.
AUTHOR, TEMPLATE = "one author", "one template"


class UsualField(str):
    """A field's default name, as opposed to one that the user gave. A saved model's field replaces it."""


@dataclass(frozen=True, eq=False)
class ItemWords:
    """The words of each item of a layer, before any street is involved. `counts` is items x words."""

    layer: Layer
    counts: sparse.csr_matrix
    vocabulary: list[str]
    groups: dict[str, np.ndarray] = field(default_factory=dict)  # each item's author or template; -1 for none
    recipe: dict[str, Any] = field(default_factory=dict)  # how the words were made; a model stores it as JSON
    set_aside: dict[str, np.ndarray] = field(default_factory=dict)  # the items left out, by reason
    details: Sequence[Sequence[str]] = ()  # each venue's finer categories, such as "thai restaurant"
    names: Sequence[str] = ()  # each venue's name
    phrases: tuple[sparse.csr_matrix, list[str]] | None = None  # of texts: word pairs' counts and vocabulary
    strengths: sparse.csr_matrix | None = None  # of photos: the size of each value that became a word

    @property
    def usable(self) -> np.ndarray:
        """Mark the items that are not set aside."""
        return ~np.any([np.zeros(len(self.layer), bool), *self.set_aside.values()], axis=0)

    def without(self, reason: str, items: np.ndarray) -> "ItemWords":
        """Return the words with these items (a mask) set aside."""
        return replace(self, set_aside={**self.set_aside, reason: items})

    def in_vocabulary(self, vocabulary: list[str]) -> "ItemWords":
        return replace(
            self, counts=self.counts @ renumbering(self.vocabulary, vocabulary), vocabulary=vocabulary
        )


@dataclass(frozen=True, eq=False)
class Modality(ABC):
    """A layer of items that describe the streets near them.

    `source` is a path, a GeoDataFrame or a Layer. An item counts for every street within
    `max_distance` metres, or with `nearest` for the nearest of them. In the default method an
    item with no such street goes to the nearest one within `fallback_distance`, or twice that for a
    large institution.
    An item with a `gt_radius_m` is shared among the streets inside it, and left out above `max_radius`.
    A word is dropped if it occurs on fewer than `min_streets` streets.
    `encoding` and `crs` state what the file does not, as in `read_layer`.
    """

    kind: ClassVar[str]
    # Whether the items lie beside the road and not on it. Nothing fronts a motorway.
    fronts_street: ClassVar[bool] = True

    source: LayerLike
    _: KW_ONLY
    name: str | None = None
    weight: float = 1.0
    max_distance: float = defaults.MAX_DISTANCE_M
    fallback_distance: float = defaults.FALLBACK_DISTANCE_M
    max_radius: float = defaults.MAX_RADIUS_M
    nearest: bool = False
    min_streets: int = 1
    encoding: str | None = None
    crs: CrsLike | None = None

    def __post_init__(self) -> None:
        for option in ("weight", "max_distance", "fallback_distance", "max_radius"):
            check_number(option, getattr(self, option))

    @property
    def known_as(self) -> str:
        """The modality's name: as given, or its file's or layer's, or else its kind."""
        if isinstance(self.source, str | PathLike):
            address = Address.of(self.source)
            return self.name or address.layername or Path(address.path).name.partition(".")[0] or self.kind
        return self.name or (self.source.name if isinstance(self.source, Layer) else self.kind)

    @abstractmethod
    def read(self, progress: Progress, recipe: dict[str, Any] | None = None) -> ItemWords:
        """Turn each item into words. `recipe` is a saved model's, when one is being applied."""

    def unwanted(self, items: ItemWords) -> np.ndarray:
        """Mark the words that the default method leaves out, such as those of street furniture."""
        return np.zeros(len(items.vocabulary), bool)

    def large_sites(self, items: ItemWords) -> np.ndarray:
        """Mark the items whose point may lie deep in a block, as a town hall's does."""
        return np.zeros(len(items.layer), bool)

    def read_like(self, recipe: dict[str, Any] | None, progress: Progress) -> ItemWords:
        """Read the field that a saved model was made from, unless another is named or the layer lacks it."""
        if recipe and isinstance(getattr(self, "field", None), UsualField) and recipe["field"] != self.field:  # type: ignore[attr-defined]
            with suppress(GeoTopoError):
                return replace(self, field=recipe["field"]).read(progress, recipe)  # type: ignore[call-arg]
        return self.read(progress, recipe)

    def unsure(self, layer: Layer) -> np.ndarray:
        """Mark the items whose location is too uncertain."""
        return radii(layer) > self.max_radius

    def _stated(self) -> LayerLike:
        """Return the source, already read if the user stated its `encoding` or `crs`."""
        is_stated = self.encoding or self.crs
        return read_layer(self.source, encoding=self.encoding, crs=self.crs) if is_stated else self.source

    def _items(self, progress: Progress, *fields: str | Pattern[str] | None) -> Layer:
        columns = [name for name in fields if name]
        return located(
            read_layer(self.source, columns=columns, encoding=self.encoding, crs=self.crs, progress=progress)
        )


def without_fields(layer: Layer, *kept: str) -> Layer:
    """Drop all but the `kept` fields, so that a gigabyte of texts or vectors does not stay in memory."""
    columns = {name: values for name, values in layer.columns.items() if name in (*kept, *GUESS_FIELDS)}
    return replace(layer, columns=columns)


def numbering() -> defaultdict[str, int]:
    """Return a mapping that gives each new key the next number."""
    return defaultdict(count().__next__)


def codes_of(values: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Return a code for each value, -1 for a blank one, and the distinct values in the order of the codes."""
    numbers = numbering()
    numbers[""]
    codes = np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))
    return codes - 1, list(numbers)[1:]


def spelling_key(word: str) -> str:
    """Normalise case and accents. A code of one or two letters keeps its case, which may matter."""
    return word if len(word) < 3 else unicodedata.normalize("NFKC", word).casefold()


def extended(vocabulary: list[str], words: Sequence[str]) -> list[str]:
    """Return the vocabulary, followed by those of `words` that it lacks in any spelling."""
    known = set(map(spelling_key, vocabulary))
    return vocabulary + sorted(word for word in words if spelling_key(word) not in known)


def renumbering(old: Sequence[str], new: Sequence[str]) -> sparse.csr_matrix:
    """Return the matrix that moves columns of words to another vocabulary, which may spell them otherwise."""
    place = {spelling_key(word): index for index, word in enumerate(new)}
    place |= {word: index for index, word in enumerate(new)}
    targets = np.array([place.get(word, place.get(spelling_key(word), -1)) for word in old], int)
    kept = np.flatnonzero(targets >= 0)
    return sparse.csr_matrix((np.ones(len(kept), np.int8), (kept, targets[kept])), (len(old), len(new)))


def count_matrix(
    columns: np.ndarray, row_lengths: Sequence[int] | np.ndarray, width: int
) -> sparse.csr_matrix:
    """Return a matrix with ones at `columns`, which lists the rows in turn. A repeated column adds up."""
    starts = np.concatenate([[0], np.cumsum(row_lengths, dtype=np.int64)])
    return sparse.csr_matrix((np.ones(len(columns), np.int32), columns, starts), (len(starts) - 1, width))
