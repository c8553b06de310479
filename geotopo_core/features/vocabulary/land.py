"""Find the land cover or the building use that a label or a code means."""

import re
from collections.abc import Sequence
from functools import cache

from ...data import read_table
from ...io.values import plain_text
from ..words.lexicon import Lexicon

_IGNORED = re.compile(r"\(.*?\)|\bnon[- ]?\w+", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;/]|\b(?:and|or)\b(?! (?:ride|rail|no)\b)", re.IGNORECASE)


def land_covers(labels: Sequence[str]) -> list[str]:
    """Return the cover of each distinct label of a field: one of `COVERS`, "none", or "" if it is unknown."""
    digits = (re.sub(r"(?<=\d{3})\.0$|\.", "", label) for label in labels)
    codes = [_lexicon("codes").meanings.get((code,), "") for code in digits]
    # Any plan may have a zone 121, so nearly all of a field's values must be codes.
    if 5 * sum(map(bool, codes)) >= 4 * len(labels):
        return codes
    return _meanings(labels, "covers")


def building_uses(labels: Sequence[str]) -> list[str]:
    """Return one of `BUILDING_USES` for each label, or ""."""
    return _meanings(labels, "buildings")


def _meanings(labels: Sequence[str], table: str) -> list[str]:
    """Read a field as English, and also by the stems of other languages if they explain more labels."""
    english = [_first_meaning(label, table) for label in labels]
    foreign = [_first_stem(label, table) for label in labels]
    if english.count("") <= foreign.count(""):
        return english
    return [own or other for own, other in zip(english, foreign, strict=True)]


def _first_stem(label: str, table: str) -> str:
    """Return the meaning of the first known stem in a label, and of the longest of those that start there."""
    text = f" {plain_text(_IGNORED.sub('', label))} "
    found = [(text.index(stem), -len(stem), meaning) for stem, meaning in _stems(table) if stem in text]
    return min(found)[2] if found else ""


@cache
def _stems(table: str) -> list[tuple[str, str]]:
    listed = read_table("land")["stems"][table].items()
    return [(stem.replace("_", " "), meaning) for meaning, stems in listed for stem in stems.split()]


def _first_meaning(label: str, table: str) -> str:
    """Read a mixed label such as "Industrial, commercial and public" by its first part that is known."""
    parts = _SEPARATOR.split(_IGNORED.sub("", label))
    return next(filter(None, map(_lexicon(table).meaning, parts)), "")


@cache
def _lexicon(table: str) -> Lexicon:
    return Lexicon.of({name: f"{name} {words}" for name, words in read_table("land")[table].items()})
