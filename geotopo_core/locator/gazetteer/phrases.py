"""Find the phrases in which a place's name does not mean the place: "lima beans", "paris hilton"."""

import json
from bisect import bisect_left, bisect_right
from functools import cache

import numpy as np

from ...data import GAZETTEER
from ..collection import Collection

# Written by scripts/build_phrases.py.
PHRASES = GAZETTEER.with_name("phrases.json")
# A longer run of words is more likely a list of tags with spaces between them than one phrase.
_MAX_WORDS, _MAX_OTHER_WORDS = 4, 2


@cache
def _table() -> dict[str, frozenset[str]]:
    table = {key: frozenset(words) for key, words in json.loads(PHRASES.read_text("utf-8")).items()}
    table["pairs"] |= {pair + plural for pair in table["pairs"] for plural in ("s", "es")}
    for key in "things", "objects":
        table[key] |= {word + plural for word in table[key] for plural in ("s", "es")}
    table["joined_pairs"] = frozenset(pair.replace(" ", "") for pair in table["pairs"])
    table["pair_starts"] = frozenset(pair.partition(" ")[0] for pair in table["pairs"])
    return table


def phrase_ends(photos: Collection) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each entry of `photos.word_order`, if it ends such a phrase, and if it starts one.

    A phrase lies within a short tag. It is a dictionary's compound, a first name and a surname, or any word
    followed by a surname, a dish, a breed or a garment.
    """
    order, table, vocabulary = photos.word_order, _table(), photos.vocabulary
    first, second = order.data - 1, np.roll(order.data, -1) - 1

    def is_in(key: str) -> np.ndarray:
        return np.array([word in table[key] for word in vocabulary], bool)

    # Positions skip one after each separator.
    in_same_tag = np.roll(order.indices, -1) == order.indices + 1
    in_same_tag[order.indptr[1:][np.diff(order.indptr) > 0] - 1] = False
    tag = np.cumsum(~np.roll(in_same_tag, 1))
    is_short = np.bincount(tag)[tag] <= _MAX_WORDS
    is_surname = is_in("surnames")[second]
    # Surnames that are common words, as in "Sydney beach", are not listed.
    is_phrase = is_in("first_names")[first] & (is_surname | is_in("rare_word_surnames")[second])
    # Spain and France are surnames too.
    is_place = is_in("well_known_places")
    is_phrase &= ~(is_place[first] & is_place[second])
    for at in np.flatnonzero(is_in("pair_starts")[first]):
        is_phrase[at] |= f"{vocabulary[first[at]]} {vocabulary[second[at]]}" in table["pairs"]
    starts = (is_phrase | ((is_surname | is_in("things")[second]) & ~is_place[second])) & in_same_tag
    ends = np.roll(is_phrase & in_same_tag, 1) | is_in("joined_pairs")[first]
    return ends & is_short, starts & is_short


def is_doubtful(photos: Collection, photo: int, first: int, last: int, is_supported: bool) -> bool:
    """Return whether the name at `first:last` of `photos.word_order` may well not mean the place.

    So it is in "Manila envelope" and "Milan Kundera", and in a phrase within a longer text. Such a name still
    gives the answer, but no small radius. `is_supported` tells that the photo's other names agree with it.
    """
    order, table = photos.word_order, _table()
    low, high = order.indptr[photo : photo + 2]
    words = [photos.vocabulary[word - 1] for word in order.data[low:high].tolist()]
    first, last, tags = first - low, last - low, (order.indices[low:high] - np.arange(high - low)).tolist()
    before = words[bisect_left(tags, tags[first]) : first]
    after = words[last : bisect_right(tags, tags[first])]
    name, previous, following = " ".join(words[first:last]), "".join(before[-1:]), "".join(after[:1])
    if table["pairs"] & {f"{previous} {words[first]}", f"{words[last - 1]} {following}"}:
        return True
    if is_supported:
        return False
    if name in table["joined_pairs"] or (name in table["first_names"] and following in table["surnames"]):
        return True
    if len(before) + len(after) > _MAX_OTHER_WORDS:
        return False
    is_person = name in table["first_names"] and following.isalpha() and following not in table["words"]
    is_named = following in table["surnames"] or following in table["things"]
    is_named &= following not in table["well_known_places"]
    return is_person or is_named or not table["objects"].isdisjoint([*before, *after])
