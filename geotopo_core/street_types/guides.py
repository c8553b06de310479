"""What a user already knows about some of the types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import GeoTopoError
from ..layer import Layer
from ..words.modality import codes_of
from ..words.table import StreetWords
from ..words.tokens import fold


@dataclass(frozen=True)
class Guide:
    """A type to look for, given by seed `words`, by example `streets` (rows, from 0), or by both."""

    name: str
    words: Sequence[str] = ()
    streets: Sequence[int] = ()

    def support(self, modalities: Sequence[StreetWords]) -> np.ndarray:
        """How much of each street's evidence is seed words."""
        wanted = {_plain(word) for word in ([self.words] if isinstance(self.words, str) else self.words)}
        support, found = np.zeros(modalities[0].evidence.shape[0]), set()
        for modality in modalities if wanted else ():
            vocabulary = [_plain(word) for word in modality.vocabulary]
            found |= wanted.intersection(vocabulary)
            hits = modality.evidence @ np.array([word in wanted for word in vocabulary], float)
            support += hits / (1 + modality.evidence @ np.ones(len(vocabulary)))
        if wanted - found:
            raise GeoTopoError(
                f"No street has these seed words of type '{self.name}': {', '.join(sorted(wanted - found))}. "
                "Give words or whole categories as they stand in the data."
            )
        return support

    def examples(self, n_streets: int) -> np.ndarray:
        rows = np.asarray(self.streets)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        if ((rows < 0) | (rows >= n_streets)).any():
            raise GeoTopoError(
                f"The example streets of type '{self.name}' must be rows 0 to {n_streets - 1}."
            )
        if not len(rows) and not len(self.words):
            raise GeoTopoError(f"Type '{self.name}' needs seed words or example streets.")
        return rows


def guides_from(
    streets: Layer, example_field: str | None, seed_words: Mapping[str, Sequence[str]]
) -> list[Guide]:
    """Guides from seed words by type name, and from a field that names the type of some streets."""
    codes, names = codes_of([text.strip() for text in streets.texts(example_field)] if example_field else [])
    examples = {name: np.flatnonzero(codes == code).tolist() for code, name in enumerate(names)}
    return [
        Guide(name, seed_words.get(name, ()), examples.get(name, ())) for name in {**seed_words, **examples}
    ]


def _plain(word: str) -> str:
    return fold(word).replace("_", " ").strip().removeprefix("#")
