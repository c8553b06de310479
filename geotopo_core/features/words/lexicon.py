"""The meaning of a label, from the words in it: "Chinese Restaurant" is a restaurant."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

_LONGEST_PHRASE = 4


def plain_words(label: str) -> tuple[str, ...]:
    """Without case, accents, punctuation or the endings of plurals."""
    bare = re.sub(r"[\u0300-\u036f]|['’]", "", unicodedata.normalize("NFKD", label.casefold()))
    return tuple(map(_singular, re.findall(r"[^\W_]+", bare.replace("&", " and "))))


def _singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 6:
        return f"{word[:-3]}y"
    if word.endswith(("ches", "shes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")) else word


@dataclass(frozen=True)
class Lexicon:
    meanings: Mapping[tuple[str, ...], str]

    @classmethod
    def of(cls, words_by_meaning: Mapping[str, str]) -> "Lexicon":
        return cls(
            {
                plain_words(word): meaning
                for meaning, words in words_by_meaning.items()
                for word in words.split()
            }
        )

    def phrase_in(self, words: tuple[str, ...]) -> tuple[str, ...] | None:
        """The known phrase that ends last, as English puts the main noun last; of those, the longest."""
        for stop in range(len(words), 0, -1):
            for start in range(max(stop - _LONGEST_PHRASE, 0), stop):
                if words[start:stop] in self.meanings:
                    return words[start:stop]
        return None

    def meaning(self, label: str) -> str | None:
        phrase = self.phrase_in(plain_words(label))
        return self.meanings[phrase] if phrase else None
