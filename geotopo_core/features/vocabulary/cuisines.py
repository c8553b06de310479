"""Tell a restaurant's cuisine from its name or its dish: "Kimchi House" is Korean, and ramen is Japanese."""

from collections.abc import Sequence
from functools import cache

import regex

from ...data import read_table
from ..words.lexicon import Lexicon

# A script says nothing of the cuisine where more than this share of the names are in it.
_LOCAL_SCRIPT_SHARE = 0.15


def cuisine_of(label: str) -> str:
    """Return the cuisine that the words of a name or a category show, or ""."""
    unspaced = not label.isascii() and _unspaced_words().search(label)
    return _lexicon().meaning(unspaced[0] if unspaced else label) or ""


def cuisines_of_names(names: Sequence[str]) -> list[str]:
    """Return the cuisine of each of a city's restaurants, or "", from the words or the script of its name."""
    found, local = {name: cuisine_of(name) for name in set(names)}, ""
    for script, cuisine in read_table("cuisines")["scripts"].items():
        written = list(filter(regex.compile(rf"\p{{{script}}}{{2}}").search, found))
        if len(written) > _LOCAL_SCRIPT_SHARE * len(found):
            local = local or cuisine
        else:
            found |= {name: cuisine for name in written if not found[name]}
    # No street of Tokyo is known for Japanese food.
    return ["" if found[name] == local else found[name] for name in names]


@cache
def _lexicon() -> Lexicon:
    return Lexicon.of(read_table("cuisines")["words"])


@cache
def _unspaced_words() -> regex.Pattern[str]:
    """Match the words of scripts without spaces, which may be anywhere in a name."""
    words = " ".join(read_table("cuisines")["words"].values()).split()
    return regex.compile("|".join(word for word in words if not word.isascii()))
