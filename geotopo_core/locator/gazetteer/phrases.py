"""Find the phrases in which a place's name does not mean the place: "lima beans", "paris hilton"."""

import json
from functools import cache

import numpy as np

from ...data import GAZETTEER
from ..collection import Collection

# Written by scripts/build_phrases.py.
PHRASES = GAZETTEER.with_name("phrases.json")
# A longer run of words is more likely a list of tags with spaces between them than one phrase.
_MAX_WORDS = 4


@cache
def _table() -> dict[str, frozenset[str]]:
    table = {key: frozenset(words) for key, words in json.loads(PHRASES.read_text("utf-8")).items()}
    table["pairs"] |= {pair + plural for pair in table["pairs"] for plural in ("s", "es")}
    table["things"] |= {thing + plural for thing in table["things"] for plural in ("s", "es")}
    table["joined_pairs"] = frozenset(pair.replace(" ", "") for pair in table["pairs"])
    table["pair_starts"] = frozenset(pair.partition(" ")[0] for pair in table["pairs"])
    return table


def phrase_ends(photos: Collection) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each entry of `photos.word_order`, if it ends such a phrase, and if it starts one.

    A phrase is a dictionary's compound, or a first name and a surname within one tag. In a short tag it is
    also any word followed by a surname, a dish, a breed or a garment.
    """
    order, table, vocabulary = photos.word_order, _table(), photos.vocabulary
    first, second = order.data - 1, np.roll(order.data, -1) - 1

    def is_in(key: str) -> np.ndarray:
        return np.array([word in table[key] for word in vocabulary], bool)

    is_first_name, is_surname = is_in("first_names")[first], is_in("surnames")[second]
    # Surnames that are common words, as in "Sydney beach", are not listed.
    is_person = is_first_name & (is_surname | is_in("rare_word_surnames")[second])
    is_compound = np.zeros(len(first), bool)
    for at in np.flatnonzero(is_in("pair_starts")[first]):
        is_compound[at] = f"{vocabulary[first[at]]} {vocabulary[second[at]]}" in table["pairs"]
    # Positions skip one after each separator.
    in_same_tag = np.roll(order.indices, -1) == order.indices + 1
    last_words = order.indptr[1:][np.diff(order.indptr) > 0] - 1
    in_same_tag[last_words] = is_compound[last_words] = False
    tag = np.cumsum(~np.roll(in_same_tag, 1))
    is_named_thing = (is_surname | is_in("things")[second]) & (np.bincount(tag)[tag] <= _MAX_WORDS)
    is_phrase = is_compound | (in_same_tag & is_person)
    return np.roll(is_phrase, 1) | is_in("joined_pairs")[first], is_phrase | (in_same_tag & is_named_thing)
