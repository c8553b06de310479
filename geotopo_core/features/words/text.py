"""Posts, reviews and listings as a modality."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import compress, islice
from typing import Any, ClassVar

import numpy as np

from ...defaults import streets as defaults
from ...defaults.themes import AUTHOR_FIELDS
from ...io.layer import Layer
from ...io.values import structure
from ...progress import Progress
from ...utils.options import listed
from .modality import AUTHOR, TEMPLATE, ItemWords, Modality, UsualField, codes_of, without_fields
from .tokens import count_phrases, count_words, languages_in, stop_words_of, words_of

# Stop words make up at least this share of sentences.
_PROSE_STOP_SHARE = 0.15
# A field that is found by its name must hold this many different authors.
_MIN_AUTHORS = 10


@dataclass(frozen=True, eq=False)
class Text(Modality):
    """Free text in `field`. With `author`, one prolific author makes no type and no theme.

    Parameters
    ----------
    source : points, or a table with coordinates.
    field : the field that holds the text. A saved model takes its own, unless you name one.
    author : the field that says who wrote each. One such as "author" or "user_id" is found by itself.
    languages : the two-letter codes whose stop words go; None finds them from the text.
    stop_words : your own further words to drop, such as the city's name.

    The other options are those of `Categories`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> "hotel" in gt.street_words(streets, gt.Text(places, "name", stop_words=["helsinki"])).vocabulary
    True
    """

    kind: ClassVar[str] = "text"

    field: str = UsualField("text")
    _: KW_ONLY
    author: str | None = None
    languages: Sequence[str] | None = None
    stop_words: Sequence[str] = ()
    min_streets: int = defaults.MIN_STREETS_PER_WORD

    def read(self, progress: Progress, recipe: dict[str, Any] | None = None) -> ItemWords:
        reading, counting = progress.stages("Reading the texts", "Counting the words")
        items = self._items(reading, self.field, self.author or AUTHOR_FIELDS)
        # A model that was fitted without authors is applied without them.
        author = self.author or (
            _find_author(items, progress) if not recipe or recipe.get("author") else None
        )
        groups = {AUTHOR: codes_of(items.texts(author))[0]} if author else {}
        counts, vocabulary, groups[TEMPLATE] = count_words(_texts(items, self.field), counting)

        totals = np.bincount(counts.indices, minlength=len(vocabulary))
        recipe = recipe or self._recipe(vocabulary, totals)
        progress.log(
            f"'{items.name}': stop words removed for {', '.join(recipe['languages']) or 'no language'}."
        )
        unwanted = set(recipe["stop_words"]).union(*map(stop_words_of, recipe["languages"]))
        kept = np.array([word not in unwanted for word in vocabulary], bool)
        # Tags have few stop words, and their order means nothing.
        is_prose = totals[~kept].sum() > _PROSE_STOP_SHARE * totals.sum()
        phrases = count_phrases(counts, vocabulary, kept & is_prose)
        counts = counts[:, kept]
        counts.sum_duplicates()
        return ItemWords(
            without_fields(items),
            counts,
            list(compress(vocabulary, kept)),
            groups,
            recipe=recipe | {"field": self.field, "author": author},
            phrases=phrases,
        )

    def _recipe(self, vocabulary: list[str], totals: np.ndarray) -> dict[str, Any]:
        languages = languages_in(vocabulary, totals) if self.languages is None else self.languages
        return {"languages": listed(languages), "stop_words": words_of(" ".join(listed(self.stop_words)))}


def _find_author(items: Layer, progress: Progress) -> str | None:
    """Return a field with a usual name for authors, unless it holds just a few values, such as a source's."""
    for name in items.columns:
        if AUTHOR_FIELDS.match(name.lower()) and len(set(items.texts(name))) >= _MIN_AUTHORS:
            progress.log(f"'{items.name}': the field '{name}' is taken for the author.")
            return name
    return None


def _texts(items: Layer, field: str) -> list[str]:
    """Return a field's texts. Of an object, such as Overture's `names`, only the main member counts."""
    texts = items.texts(field)
    if all(isinstance(structure(text), dict) for text in islice(filter(None, texts), 20)):
        return [" ".join(labels) for labels in items.labels(field)]
    return texts
