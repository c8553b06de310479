"""Which group a venue's category belongs to."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

import numpy as np

from ...defaults import venues as defaults
from ...defaults.osm import FURNITURE, PLACE_GROUPS
from .lexicon import Lexicon, plain_words
from .modality import spelling_key

# The last words of "shoe store" and "auto repair shop" say less than those before them.
_SHOP_WORDS = ("shop", "store")
_SOLD_IN_SHOPS = (
    "restaurants",
    "cafes",
    "everyday shops",
    "fashion",
    "home goods",
    "personal services",
    "car services",
    "workshops and trade",
)


def venue_groups(categories: Sequence[str], totals: np.ndarray, own: Mapping[str, str]) -> np.ndarray | None:
    """The group of each category, or None if a layer with these `totals` of them is not one of venues.

    A layer of trees or crimes has a few words that sound like venues, and they mean nothing.
    """
    groups = np.array(groups_of(categories, own), object)
    places = totals[groups != FURNITURE].sum()
    known = totals[(groups != FURNITURE) & (groups != "")].sum()
    return groups if known and (own or known > defaults.KNOWN_SHARE_OF_VENUES * places) else None


def groups_of(categories: Sequence[str], own: Mapping[str, str]) -> list[str]:
    """The group of each, by the user's `own` table first; "" where it is not known."""
    table = {spelling_key(category): group or FURNITURE for category, group in own.items()}
    return [table.get(spelling_key(category)) or group_of(category) for category in categories]


@lru_cache(maxsize=1 << 14)
def group_of(category: str) -> str:
    key, _, value = category.partition("=")
    if tagged := value and (PLACE_GROUPS.get(category) or PLACE_GROUPS.get(f"{key}=*")):
        return tagged
    # Of several values the first counts, and of a path such as "Retail > Bookstore" the last that is known.
    for level in reversed(re.split(r"\s*>\s*", category.partition(";")[0])):
        if group := _group_of_words(plain_words(level)):
            return group
    return ""


def _group_of_words(words: tuple[str, ...]) -> str:
    whole, lexicon = _tables()
    if words in whole:
        return whole[words]
    phrase = lexicon.phrase_in(words)
    if phrase in [(word,) for word in (*_SHOP_WORDS, "office")]:
        # An "insurance office" is finance, and a "bar supply store" is no bar.
        before = _group_of_words(words[: words.index(phrase[0])])
        if before in (("finance", "government", "health") if phrase == ("office",) else _SOLD_IN_SHOPS):
            return before
    return lexicon.meanings[phrase] if phrase else ""


def is_institution(category: str) -> bool:
    words = plain_words(category.rpartition(">")[2])
    return (
        _tables()[1].phrase_in(words) in _institutions()
        or words[-2:] in _institutions()
        or words in _institutions()
    )


@cache
def _institutions() -> set[tuple[str, ...]]:
    return set(map(plain_words, defaults.INSTITUTIONS.split()))


@cache
def _tables() -> tuple[Mapping[tuple[str, ...], str], Lexicon]:
    tags = {
        plain_words(tag.partition("=")[2]): group for tag, group in PLACE_GROUPS.items() if "*" not in tag
    }
    # "Studio", "general" and "table" say too little inside a longer category.
    vague = {
        words: tags.pop(words)
        for words in map(plain_words, ("studio", "general", "table", "common", "information", "apartment"))
    }
    names = {plain_words(group): group for group in (*defaults.GROUPS, FURNITURE)}
    whole = vague | names | dict(Lexicon.of(defaults.WHOLE_CATEGORIES).meanings)
    return whole, Lexicon({**tags, ("shop",): "other shops", **Lexicon.of(defaults.GROUP_WORDS).meanings})
