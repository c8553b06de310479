"""Find the land cover or the building use that a label or a code means."""

import re
from collections.abc import Sequence
from functools import cache

from ...data import read_table
from ..words.lexicon import Lexicon

_IGNORED = re.compile(r"\(.*?\)|\bnon[- ]?\w+", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;/]|\b(?:and|or)\b(?! (?:ride|rail|no)\b)", re.IGNORECASE)


def land_covers(labels: Sequence[str]) -> list[str]:
    """Return the cover of each distinct label of a field: one of `COVERS`, "none", or "" if it is unknown."""
    codes = [_lexicon("codes").meanings.get((label.replace(".", ""),), "") for label in labels]
    # Any plan may have a zone 121, so nearly all of a field's values must be codes.
    if 5 * sum(map(bool, codes)) >= 4 * len(labels):
        return codes
    return [_first_meaning(label, "covers") for label in labels]


def building_uses(labels: Sequence[str]) -> list[str]:
    """Return one of `BUILDING_USES` for each label, or ""."""
    return [_first_meaning(label, "buildings") for label in labels]


def _first_meaning(label: str, table: str) -> str:
    """Read a mixed label such as "Industrial, commercial and public" by its first part that is known."""
    parts = _SEPARATOR.split(_IGNORED.sub("", label))
    return next(filter(None, map(_lexicon(table).meaning, parts)), "")


@cache
def _lexicon(table: str) -> Lexicon:
    return Lexicon.of({name: f"{name} {words}" for name, words in read_table("land")[table].items()})
