"""What a user already knows about some of the types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..defaults.uses import USE_WORDS
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..features.words.categories import categories_of
from ..features.words.lexicon import Lexicon, plain_words
from ..io.layer import Layer
from ..progress import Progress
from ..utils.options import listed


@dataclass(frozen=True)
class Guide:
    """A type to look for, given by seed words, by example streets, or by both.

    Parameters
    ----------
    name : what the type is called.
    words : words or whole categories from your data, or groups of venues such as "nightlife".
    streets : rows of the streets, from 0. An example street always gets its type.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.discover(TOWN, guides=[gt.Guide("Going out", words=["bar", "pub"])]).names[0]
    'Going out'
    """

    name: str
    words: Sequence[str] = ()
    streets: Sequence[int] = ()

    @property
    def use(self) -> str | None:
        """The use that its name says, if any."""
        return Lexicon.of(USE_WORDS).meaning(self.name)

    def rows(self, n_streets: int) -> np.ndarray:
        rows = np.asarray(self.streets)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        if ((rows < 0) | (rows >= n_streets)).any():
            raise GeoTopoError(
                f"The example streets of type '{self.name}' must be rows 0 to {n_streets - 1}."
            )
        return rows


def guides_from(
    streets: Layer, example_field: str | None, seed_words: Mapping[str, Sequence[str]]
) -> list[Guide]:
    """Guides from seed words by type name, and from a field that names the type of some streets."""
    codes, names = categories_of(streets.texts(example_field) if example_field else [])
    examples = {name: np.flatnonzero(codes == code).tolist() for code, name in enumerate(names)}
    return [
        Guide(name, seed_words.get(name, ()), examples.get(name, ())) for name in {**seed_words, **examples}
    ]


def seed_columns(guides: Sequence[Guide], data: StreetData, progress: Progress) -> list[np.ndarray]:
    """For each modality, words x guides: whether a word, or its group, is among a guide's seeds."""
    columns = [np.zeros((len(modality.vocabulary), len(guides)), np.float32) for modality in data.words]
    spellings = [
        [
            {plain_words(word), plain_words(group)}
            for word, group in zip(modality.vocabulary, meanings.groups, strict=True)
        ]
        for modality, meanings in zip(data.words, data.meanings, strict=True)
    ]
    for index, guide in enumerate(guides):
        missing = []
        for seed in listed(guide.words):
            wanted = plain_words(seed) or None
            found = [[wanted in names for names in vocabulary] for vocabulary in spellings]
            missing += [] if any(map(any, found)) else [seed]
            for column, matches in zip(columns, found, strict=True):
                column[np.array(matches, bool), index] = 1
        lacking = f"No street has these seed words of type '{guide.name}': {', '.join(missing)}."
        if missing and len(missing) == len(listed(guide.words)) and not len(guide.streets):
            raise GeoTopoError(f"{lacking} Give words or whole categories as they stand in the data.")
        if missing:
            progress.warn(f"{lacking} They are skipped.")
    return columns
