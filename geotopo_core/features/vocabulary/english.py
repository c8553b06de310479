"""Find the group of an English category: an OpenStreetMap tag, a taxonomy's name or an official title."""

import re
from functools import cache, lru_cache

from ...data import read_table
from ...defaults.osm import FURNITURE, PLACE_GROUPS
from ...defaults.venues import GROUPS, SHOP_GROUPS
from ..words.lexicon import Lexicon, Words, plain_words

# Official titles go on to say what they do not cover.
_ASIDE = re.compile(r"\(.*?\)|\b(?:except|excluding|other than|without|n\.e\.c)\b.*", re.IGNORECASE)
_PREPOSITIONS = frozenset(["of", "for", "in", "via", "with", "by"])


@lru_cache(maxsize=1 << 14)
def english_group(category: str) -> str:
    """Return the group of a category, or "". A path such as "Retail > Bookstore" is read from its end."""
    key, _, value = category.partition("=")
    if tagged := value and (PLACE_GROUPS.get(category) or PLACE_GROUPS.get(f"{key}=*")):
        return tagged
    levels = reversed(category.partition(";")[0].split(">"))
    return next(filter(None, (exact_group(level) or _group_by_words(level) for level in levels)), "")


def exact_group(category: str) -> str:
    """Return the group of a category that is listed as a whole, or ""."""
    words = plain_words(category)
    return _lexicon("whole").meanings.get(words) or _lexicon("words").meanings.get(words, "")


def is_institution(category: str) -> bool:
    """Return whether a category is a university, a hospital, a ministry or the like."""
    words, institutions = _main_noun_last(category.rpartition(">")[2]), listed_phrases("institutions")
    words = words[:-1] if words[-1:] == ("activity",) else words
    return bool(institutions & {words[_lexicon("words").last_phrase(words)], words[-2:], words})


@cache
def listed_phrases(name: str) -> set[Words]:
    """Return the phrases of a list in english.toml."""
    return set(map(plain_words, read_table("english")[name].split()))


def _group_by_words(label: str) -> str:
    words = _main_noun_last(label)
    if {"retail", "retailer"} & {*words}:
        # The first goods decide, wherever they stand: "Retail sale of clothing in specialised stores".
        parts = map(plain_words, _ASIDE.sub("", label).split(","))
        sold = (_group_of_phrase(part, (*SHOP_GROUPS, "car services")) for part in parts)
        return next(filter(None, sold), "other shops")
    decisive = _lexicon("decisive").meaning(_ASIDE.sub("", label))
    return decisive or _group_of_phrase(words) or exact_group(_ASIDE.sub("", label))


def _main_noun_last(label: str) -> Words:
    """Turn "Repair of shoes" into (shoe, repair), but leave a known phrase such as "place of worship"."""
    words = plain_words(_ASIDE.sub("", label))
    at = next((index for index, word in enumerate(words) if word in _PREPOSITIONS), 0)
    is_known = _PREPOSITIONS & {*words[_lexicon("words").last_phrase(words)]}
    return words[at + 1 :] + words[:at] if at and not is_known else words


def _group_of_phrase(words: Words, only: tuple[str, ...] = ()) -> str:
    """Return the group of the last known phrase, or with `only` of the last specific one in these groups."""
    medical_endings = tuple(read_table("english")["medical_endings"].split())
    if words and (words[-1],) not in _lexicon("words").meanings and words[-1].endswith(medical_endings):
        return "" if only else "health"
    found = _lexicon("words").last_phrase(words)
    group = _lexicon("words").meanings.get(words[found], "")
    defers_to = _general_nouns().get(words[found])
    if only and group and (defers_to is not None or group not in only):
        return _group_of_phrase(words[: found.start], only)
    before = _group_of_phrase(words[: found.start]) if defers_to else ""
    return before if before in (defers_to or ()) else group


@cache
def _general_nouns() -> dict[Words, list[str]]:
    rules = read_table("english")["general"]
    return {plain_words(word): rule["defers_to"] for rule in rules for word in rule["words"].split()}


@cache
def _lexicon(name: str) -> Lexicon:
    table = read_table("english")
    phrases = dict(Lexicon.of(table[name]).meanings)
    if name == "whole":
        return Lexicon({plain_words(group): group for group in (*GROUPS, FURNITURE)} | phrases)
    if name == "words":
        tags = {plain_words(tag.partition("=")[2]): group for tag, group in PLACE_GROUPS.items()}
        # These say too little inside a longer label.
        for vague in ("", "general", "table", "common", "information", "apartment"):
            del tags[plain_words(vague)]
        general = {plain_words(w): rule["group"] for rule in table["general"] for w in rule["words"].split()}
        return Lexicon(tags | phrases | general | dict(_lexicon("decisive").meanings))
    return Lexicon(phrases)
