"""Recognise the scheme of a whole field of categories, then look each category up in it."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...data import read_table
from ...defaults import venues as defaults
from ...defaults.osm import FURNITURE
from ..words.lexicon import plain_words
from ..words.modality import spelling_key
from .codes import recognise_codes, translate_code
from .english import english_group, exact_group, listed_phrases
from .languages import recognise_language, translate_name, translate_words

ENGLISH = "en"
# What a layer holds: venues that are understood, venues that are not, other items, or either of the last two.
VENUES, UNREAD_VENUES, WORDS, UNCLEAR = "venues", "unread venues", "words", "unclear"


class Meaning(NamedTuple):
    """A category's group ("" if it is not understood), its English name, and the rule that gave them."""

    group: str
    english: str
    rule: str


def recognise_schemes(counts: Mapping[str, float], field: str = "") -> list[str]:
    """Return the code schemes and languages of a field, the main one first, from each category's rows."""
    if codes := recognise_codes(counts, field):
        return [codes, ENGLISH]
    schemes, total = [ENGLISH], sum(counts.values())
    # A bilingual city has two languages besides English. The names are not loaded for an English field.
    for _ in range(2):
        unknown = {name: n for name, n in counts.items() if not interpret(name, tuple(schemes)).group}
        if sum(unknown.values()) <= defaults.MAX_STRAY_SHARE * total:
            break
        language = recognise_language(unknown)
        if language is None or language in schemes:
            break
        # Many words are English too, and then the main language decides: a German Gymnasium is a school.
        is_main = len(schemes) == 1 and sum(unknown.values()) > defaults.MAIN_LANGUAGE_SHARE * total
        schemes.insert(0 if is_main else len(schemes), language)
    return schemes


@lru_cache(maxsize=1 << 15)
def interpret(category: str, schemes: Sequence[str] = (ENGLISH,)) -> Meaning:
    """Look a category up as a whole in each of a tuple of schemes, and failing that guess from its words."""
    for scheme in schemes:
        if scheme == ENGLISH:
            if group := english_group(category) if "=" in category else exact_group(category):
                return Meaning(group, category, "English name")
        elif scheme in read_table("codes"):
            if english := translate_code(category, scheme):
                return Meaning(english_group(english), english, f"{scheme} code")
        elif entry := translate_name(category, scheme):
            return Meaning(entry.group, entry.category, f"name ({scheme})")
    for scheme in schemes:
        if scheme == ENGLISH:
            if group := english_group(category):
                return Meaning(group, category, "English words")
        elif scheme not in read_table("codes") and (entry := translate_words(category, scheme)):
            return Meaning(entry.group, entry.category, f"words ({scheme})")
    return Meaning("", category, "not understood")


def interpret_all(categories: Sequence[str], recipe: Mapping[str, Any]) -> list[Meaning]:
    """Interpret a layer's categories by its recipe: the user's `groups`, then its `hints` and `schemes`."""
    own = {_table_key(category): group for category, group in recipe.get("groups", {}).items()}
    schemes, hints = tuple(recipe.get("schemes", [ENGLISH])), recipe.get("hints", {})
    meanings = []
    for category in categories:
        meaning = Meaning(*hints[category]) if category in hints else interpret(category, schemes)
        if (group := own.get(_table_key(category))) is not None:
            meaning = Meaning(group or FURNITURE, meaning.english, "your table")
        meanings.append(meaning)
    return meanings


def _table_key(category: str) -> str:
    """Return a key that survives a spreadsheet, which turns the codes 0111 and 56.10 into 111 and 56.1."""
    return str(float(category)) if re.fullmatch(r"\d{1,12}(\.\d+)?", category) else spelling_key(category)


def classify_layer(counts: Mapping[str, float], recipe: Mapping[str, Any], name: str) -> str:
    """Return `VENUES`, `UNREAD_VENUES`, `WORDS` or `UNCLEAR`, from a layer's name and counts of categories.

    A layer of trees or service requests has a few words that sound like venues, and they mean nothing.
    """
    if recipe.get("venues") is not None:
        return VENUES if recipe["venues"] else WORDS
    is_named = bool(re.search(defaults.VENUE_NAMES, name.casefold()))
    if re.search(defaults.NOT_VENUE_NAMES, name.casefold()) and not (is_named or recipe.get("groups")):
        return WORDS
    places = known = trade = 0.0
    for count, meaning in zip(counts.values(), interpret_all(list(counts), recipe), strict=True):
        if meaning.group != FURNITURE:
            # "Street cleaning" and "Abandoned vehicle" end in words for trades, but are no venues.
            is_loose = not is_named and "words" in meaning.rule and meaning.group in defaults.LOOSE_GROUPS
            places += count
            known += count * bool(meaning.group) * (defaults.LOOSE_WEIGHT if is_loose else 1)
            trade += count * (meaning.group in defaults.TRADE_GROUPS)
    if known and (recipe.get("groups") or known > defaults.KNOWN_SHARE_OF_VENUES * places):
        return VENUES
    other_items = listed_phrases("other_items")
    n_others = sum(n for category, n in counts.items() if other_items & {*zip(plain_words(category))})
    if not places or n_others > defaults.OTHER_ITEM_SHARE * places:
        return WORDS
    return UNREAD_VENUES if is_named or trade > defaults.MIN_TRADE_SHARE * places else UNCLEAR
