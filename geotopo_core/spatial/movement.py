"""What each street carries, read from its road class: local traffic, or a motorway's."""

import re
from collections.abc import Sequence

import numpy as np

from ..defaults.streets import MOVEMENT_WORDS, ROAD_CLASS_FIELDS
from ..layer import Layer, fold_name

# "Non-Freeway" and "not a motorway" say what a street is not.
_DENIED = re.compile(r"\b(?:non|not|no|off|excl|excluding|except)\b(?: an?\b)? \w+")


def movement_of(streets: Layer, fields: Sequence[str] = ()) -> np.ndarray:
    """One of `MOVEMENTS` for each street, or None where no field tells.

    The first of `fields` that holds road classes is read, or else a field with a usual name for them.
    """
    by_name = {fold_name(name): name for name in streets.columns}
    for field in [*fields, *(by_name[name] for name in ROAD_CLASS_FIELDS if name in by_name)]:
        if streets.column(field).dtype.kind in "OUS":
            texts = streets.texts(field)
            meaning = {text: _movement(text) for text in set(texts)}
            movement = np.fromiter(map(meaning.__getitem__, texts), object, len(texts))
            # A few streets called "Main" do not make a field of names a road class.
            if 2 * movement.astype(bool).sum() > sum(map(bool, texts)):
                return movement
    return np.full(len(streets), None)


def _movement(road_class: str) -> str | None:
    words = " ".join(re.findall(r"\w+", road_class.casefold().replace("_", " ")))
    affirmed = f" {_DENIED.sub('', words)} "
    for movement, phrases in MOVEMENT_WORDS:
        if any(f" {phrase} " in affirmed for phrase in phrases.split(", ")):
            return movement
    return "local" if affirmed.strip() != words else None
