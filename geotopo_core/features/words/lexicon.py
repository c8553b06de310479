"""Look up the meaning of an English label from the words in it: "Chinese Restaurant" is a restaurant."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ...io.values import plain_text

Words = tuple[str, ...]
_MAX_PHRASE_WORDS = 4


@lru_cache(maxsize=1 << 12)
def plain_words(label: str) -> Words:
    """Split a label into the words of `plain_text`, without English plural endings."""
    return tuple(map(_singular, plain_text(label).split()))


def _singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 6:
        return f"{word[:-3]}y"
    if word.endswith(("ches", "shes", "sses")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")) else word


@dataclass(frozen=True)
class Lexicon:
    """A table from phrases to their meanings."""

    meanings: Mapping[Words, str]

    @classmethod
    def of(cls, words_by_meaning: Mapping[str, str]) -> "Lexicon":
        """Build it from each meaning's phrases, separated by spaces and joined within by hyphens."""
        pairs = words_by_meaning.items()
        return cls({plain_words(word): meaning for meaning, words in pairs for word in words.split()})

    def last_phrase(self, words: Words) -> slice:
        """Return the position of the longest of the known phrases that end last. It is empty if none is."""
        for stop in range(len(words), 0, -1):
            for start in range(max(stop - _MAX_PHRASE_WORDS, 0), stop):
                if words[start:stop] in self.meanings:
                    return slice(start, stop)
        return slice(0, 0)

    def meaning(self, label: str | Words) -> str | None:
        """Return the meaning of the last known phrase, since English puts the main noun last."""
        words = plain_words(label) if isinstance(label, str) else label
        return self.meanings.get(words[self.last_phrase(words)])
