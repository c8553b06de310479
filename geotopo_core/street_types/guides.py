"""Guides: types that the user asks for, by seed words or by example streets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..defaults.use_model import FRONTAGE_BANDWIDTH_M
from ..defaults.uses import USE_TABLE, USE_WORDS
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..features.words.categories import categories_of
from ..features.words.lexicon import Lexicon, plain_words
from ..io.layer import Layer
from ..progress import Progress
from ..themes.matching import match_phrases
from ..utils.options import listed


@dataclass(frozen=True)
class Guide:
    """A type to look for, given by seed words, by example streets, or by both.

    Parameters
    ----------
    name : what the type is called.
    words : phrases, as for `find_streets`. They give the type only the streets where they stand out.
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
        return use_called(self.name) or Lexicon.of(USE_WORDS).meaning(self.name)

    @property
    def seed_words(self) -> list[str]:
        return listed(self.words)

    def rows(self, n_streets: int) -> np.ndarray:
        rows = np.asarray(self.streets)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        if ((rows < 0) | (rows >= n_streets)).any():
            raise GeoTopoError(
                f"The example streets of type '{self.name}' must be rows 0 to {n_streets - 1}."
            )
        return rows


@dataclass(frozen=True)
class Validation:
    """How well a guide's examples are predicted by spatial cross-validation. NaN is "cannot be measured"."""

    name: str
    n_examples: int
    precision: float
    recall: float

    def __str__(self) -> str:
        opening = f"'{self.name}', from {self.n_examples:,} example blocks:"
        if np.isnan(self.recall):
            return f"{opening} they lie too close together to tell how well they extend."
        precision = "" if np.isnan(self.precision) else f"precision {self.precision:.0%} and "
        return f"{opening} {precision}recall {self.recall:.0%}, in areas that were left out."


def use_called(text: str) -> str | None:
    """The use whose name, label or noun this is, such as "office" or "Offices"."""
    words = plain_words(text)
    return next(
        (name for name, use in USE_TABLE.items() if words in map(plain_words, (name, use.label, use.noun))),
        None,
    )


def guides_from(
    streets: Layer, example_field: str | None, seed_words: Mapping[str, Sequence[str]]
) -> list[Guide]:
    """Guides from seed words by type name, and from a field that names the type of some streets."""
    codes, names = categories_of(streets.texts(example_field) if example_field else [])
    examples = {name: np.flatnonzero(codes == code).tolist() for code, name in enumerate(names)}
    return [
        Guide(name, seed_words.get(name, ()), examples.get(name, ())) for name in {**seed_words, **examples}
    ]


def seeded_roads(data: StreetData, words: Sequence[str]) -> np.ndarray:
    """How strongly these words stand out on each road; 0 where that could be chance."""
    match = match_phrases(data, words)
    # Evidence is pooled around corners, but a side street without any of it is not of the type.
    own = match.counts.counts[match.terms].T @ np.ones(len(match.terms))
    per_100_m = 100 * data.graph.roads.density(own, FRONTAGE_BANDWIDTH_M, turning=False)
    return np.asarray(match.scores * (per_100_m > 0.3))


def check_guides(guides: Sequence[Guide], data: StreetData, progress: Progress) -> None:
    """Refuse a guide that nothing supports, and warn of seed words that are of no use."""
    for guide in progress.paused().each(guides):
        has_examples = data.graph.has_line[guide.rows(len(data.graph.streets))].any()
        if not (has_examples or guide.seed_words):
            raise GeoTopoError(f"Type '{guide.name}' needs example streets or seed words.")
        missing = [word for word in guide.seed_words if not match_phrases(data, [word]).words]
        lacking = f"No street has these seed words of type '{guide.name}': {', '.join(missing)}."
        if len(missing) == len(guide.seed_words) and not has_examples:
            raise GeoTopoError(f"{lacking} Give words or whole categories as they stand in the data.")
        if missing:
            progress.warn(f"{lacking} They are skipped.")
        if not has_examples and not seeded_roads(data, guide.seed_words).any():
            progress.warn(f"The seed words of type '{guide.name}' stand out on no street, so it has none.")
