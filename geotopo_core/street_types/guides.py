"""What a user already knows about some of the types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import row_sums
from ..errors import GeoTopoError
from ..layer import Layer
from ..options import listed
from ..spatial.roads import Roads
from ..words.categories import categories_of
from ..words.table import StreetWords
from ..words.tokens import fold


@dataclass(frozen=True)
class Guide:
    """A type to look for, given by seed `words`, by example `streets` (rows, from 0), or by both."""

    name: str
    words: Sequence[str] = ()
    streets: Sequence[int] = ()


def guides_from(
    streets: Layer, example_field: str | None, seed_words: Mapping[str, Sequence[str]]
) -> list[Guide]:
    """Guides from seed words by type name, and from a field that names the type of some streets."""
    codes, names = categories_of(streets.texts(example_field) if example_field else [])
    examples = {name: np.flatnonzero(codes == code).tolist() for code, name in enumerate(names)}
    return [
        Guide(name, seed_words.get(name, ()), examples.get(name, ())) for name in {**seed_words, **examples}
    ]


def seed_columns(guides: Sequence[Guide], words: Sequence[StreetWords]) -> list[np.ndarray]:
    """For each modality, words x guides: whether a word is among a guide's seeds."""
    columns = [np.zeros((len(modality.vocabulary), len(guides))) for modality in words]
    vocabularies = [[_plain(word) for word in modality.vocabulary] if guides else [] for modality in words]
    for index, guide in enumerate(guides):
        wanted = {_plain(word) for word in listed(guide.words)}
        if unknown := wanted.difference(*vocabularies):
            raise GeoTopoError(
                f"No street has these seed words of type '{guide.name}': {', '.join(sorted(unknown))}. "
                "Give words or whole categories as they stand in the data."
            )
        for column, vocabulary in zip(columns, vocabularies, strict=True):
            column[:, index] = [word in wanted for word in vocabulary]
    return columns


def anchor_roads(
    guides: Sequence[Guide], words: Sequence[StreetWords], seeds: Sequence[np.ndarray], roads: Roads
) -> tuple[np.ndarray, np.ndarray]:
    """Guides x roads, twice: the roads that show what each type is, and the user's examples alone."""
    pinned = np.zeros((len(guides), len(roads)), bool)
    support = np.zeros(pinned.shape)
    for modality, columns in zip(words, seeds, strict=True) if guides else ():
        evidence = roads.members @ modality.evidence
        support += (evidence @ columns).T / (1 + row_sums(evidence))
    for index, guide in enumerate(guides):
        pinned[index, roads.graph.road[_examples(guide, len(roads.graph.streets))]] = True
        if not pinned[index].any() and not support[index].any():
            raise GeoTopoError(
                f"Type '{guide.name}' needs example streets, or seed words that lie on a street."
            )
    richest = [np.quantile(row[row > 0], 0.75) if row.any() else np.inf for row in support]
    return pinned | (support >= np.reshape(richest, (-1, 1))), pinned


def _examples(guide: Guide, n_streets: int) -> np.ndarray:
    rows = np.asarray(guide.streets)
    rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
    if ((rows < 0) | (rows >= n_streets)).any():
        raise GeoTopoError(f"The example streets of type '{guide.name}' must be rows 0 to {n_streets - 1}.")
    return rows


def _plain(word: str) -> str:
    return fold(word).replace("_", " ").strip().removeprefix("#")
