"""What every source of words has in common."""

import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...defaults import streets as defaults
from ...errors import GeoTopoError
from ...io.guesses import GUESS_FIELDS, radii
from ...io.layer import CrsLike, Layer, LayerLike
from ...io.layers import read_layer, split_address
from ...io.tables import located
from ...progress import Progress
from ...utils.options import check_number

# From a vocabulary, streets x types and types x words to the files that show each type best.
Exemplars = Callable[[list[str], np.ndarray, np.ndarray], list[list[Path]]]
# The keys of `ItemWords.groups`, as the log words them.
AUTHOR, TEMPLATE = "one author", "one template"


class UsualField(str):
    """The name of a field that the user did not choose."""


@dataclass(frozen=True, eq=False)
class ItemWords:
    """The words of each item of a layer, before any street is involved.

    `groups` maps what repeated items have in common, such as "one author", to a code per item
    (-1 for none).
    `recipe` says how the words were made, and is stored in the model. It must suit JSON.
    `set_aside` maps a reason to the mask of the items that it rules out.
    Venues may have `details`, their finer categories such as "thai restaurant", and `names`.
    Texts have `phrases`: the counts and the vocabulary of pairs of words.
    """

    layer: Layer
    counts: sparse.csr_matrix
    vocabulary: list[str]
    groups: dict[str, np.ndarray] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)
    set_aside: dict[str, np.ndarray] = field(default_factory=dict)
    details: Sequence[Sequence[str]] = ()
    names: Sequence[str] = ()
    phrases: tuple[sparse.csr_matrix, list[str]] | None = None

    def exemplars(self, item_streets: sparse.csr_matrix) -> Exemplars | None:
        """Given streets x items, for items that are files worth showing."""
        return None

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
            path, layer = split_address(self.source)
            return self.name or layer or Path(path).name.partition(".")[0] or self.kind
        return self.name or (self.source.name if isinstance(self.source, Layer) else self.kind)

    @abstractmethod
    def read(self, progress: Progress, recipe: dict[str, Any] | None = None) -> ItemWords:
        """Turn each item into words. `recipe` is a saved model's, when one is being applied."""

    def meanings(self, items: ItemWords, recipe: dict[str, Any] | None) -> dict[str, Any]:
        """What the words are taken to mean, as further entries of the recipe."""
        return {}

    def unwanted(self, items: ItemWords, meanings: dict[str, Any]) -> np.ndarray:
        """The words that say nothing of a street, which the default method leaves out."""
        return np.zeros(len(items.vocabulary), bool)

    def large_sites(self, items: ItemWords) -> np.ndarray:
        """The items whose point may lie deep in a block, as a town hall's does."""
        return np.zeros(len(items.layer), bool)

    def read_like(self, recipe: dict[str, Any] | None, progress: Progress) -> ItemWords:
        """`read`, from a saved model's own field, unless another is named or the layer lacks it."""
        if recipe and isinstance(getattr(self, "field", None), UsualField) and recipe["field"] != self.field:  # type: ignore[attr-defined]
            with suppress(GeoTopoError):
                return replace(self, field=recipe["field"]).read(progress, recipe)  # type: ignore[call-arg]
        return self.read(progress, recipe)

    def unsure(self, layer: Layer) -> np.ndarray:
        return radii(layer) > self.max_radius

    def _stated(self) -> LayerLike:
        """The source, already read if there is an `encoding` or a `crs` to read it with."""
        is_stated = self.encoding or self.crs
        return read_layer(self.source, encoding=self.encoding, crs=self.crs) if is_stated else self.source

    def _items(self, progress: Progress, *fields: str | None) -> Layer:
        columns = [name for name in fields if name]
        return located(
            read_layer(self.source, columns=columns, encoding=self.encoding, crs=self.crs, progress=progress)
        )


def without_fields(layer: Layer, *kept: str) -> Layer:
    """The words keep their layer, and should not keep a gigabyte of texts or vectors with it."""
    columns = {name: values for name, values in layer.columns.items() if name in (*kept, *GUESS_FIELDS)}
    return replace(layer, columns=columns)


def numbering() -> defaultdict[str, int]:
    """A mapping that gives each new key the next number."""
    return defaultdict(count().__next__)


def codes_of(values: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """A number for each value, -1 for a blank one, and the distinct values in that numbering."""
    numbers = numbering()
    numbers[""]
    codes = np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))
    return codes - 1, list(numbers)[1:]


def spelling_key(word: str) -> str:
    """What the spellings of one word share. In a code of one or two letters, case may be meant."""
    return word if len(word) < 3 else unicodedata.normalize("NFKC", word).casefold()


def extended(vocabulary: list[str], words: Sequence[str]) -> list[str]:
    """The vocabulary, and after it those of `words` that it lacks in any spelling."""
    known = set(map(spelling_key, vocabulary))
    return vocabulary + sorted(word for word in words if spelling_key(word) not in known)


def renumbering(old: Sequence[str], new: Sequence[str]) -> sparse.csr_matrix:
    """The matrix that moves columns of words to another vocabulary, which may spell them otherwise."""
    place = {spelling_key(word): index for index, word in enumerate(new)}
    place |= {word: index for index, word in enumerate(new)}
    targets = np.array([place.get(word, place.get(spelling_key(word), -1)) for word in old], int)
    kept = np.flatnonzero(targets >= 0)
    return sparse.csr_matrix((np.ones(len(kept), np.int8), (kept, targets[kept])), (len(old), len(new)))


def count_matrix(
    columns: np.ndarray, row_lengths: Sequence[int] | np.ndarray, width: int
) -> sparse.csr_matrix:
    """Ones at `columns`, which lists the rows one after another. A repeated column adds up."""
    starts = np.concatenate([[0], np.cumsum(row_lengths, dtype=np.int64)])
    return sparse.csr_matrix((np.ones(len(columns), np.int32), columns, starts), (len(starts) - 1, width))
