"""What each street carries, read from its road class: local traffic, or a motorway's."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..defaults.streets import MOVEMENT_WORDS, PATH_WORDS, ROAD_CLASS_FIELDS
from ..io.layer import Layer, fields_named

_MOST_CLASSES = 60
# "Non-Freeway" and "not a motorway" say what a street is not.
_DENIED = re.compile(r"\b(?:non|not|no|off|excl|excluding|except)\b(?: an?\b)? \w+")


def road_class_field(streets: Layer, fields: Sequence[str] = ()) -> str | None:
    """The first of `fields` that holds road classes, or else a field with a usual name for them that does."""
    for field in [*fields, *fields_named(streets.columns, ROAD_CLASS_FIELDS)]:
        if streets.column(field).dtype.kind in "OUS":
            counts = Counter(filter(None, streets.texts(field)))
            known = sum(count for value, count in counts.items() if _movement(value))
            # Names such as "Main Street" sound like classes, but there are too many of them.
            telling = 2 * known > counts.total() or "motorway" in map(_movement, counts)
            if telling and len(counts) <= _MOST_CLASSES:
                return field
    return None


def movement_of(streets: Layer, field: str | None) -> np.ndarray:
    """One of `MOVEMENTS` for each street, or None where its road class does not tell."""
    texts = streets.texts(field) if field else [""] * len(streets)
    meaning = {text: _movement(text) for text in set(texts)}
    return np.fromiter(map(meaning.__getitem__, texts), object, len(texts))


def paths_among(streets: Layer, field: str | None) -> np.ndarray:
    """Which rows are footways, cycleways, railways and the like."""
    texts = streets.texts(field) if field else [""] * len(streets)
    paths = {text for text in set(texts) if _has_any(_words(text), PATH_WORDS)}
    return np.fromiter(map(paths.__contains__, texts), bool, len(texts))


def _words(road_class: str) -> str:
    return " ".join(re.findall(r"\w+", road_class.casefold().replace("_", " ")))


def _has_any(words: str, phrases: str) -> bool:
    return any(f" {phrase} " in f" {words} " for phrase in phrases.split(", "))


def _movement(road_class: str) -> str | None:
    words = _words(road_class)
    affirmed = _DENIED.sub("", words)
    for movement, phrases in MOVEMENT_WORDS:
        if _has_any(affirmed, phrases):
            return movement
    return "local" if affirmed.strip() != words else None
