"""A theme as a model stores it, and the user's changes to a list of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from ..errors import GeoTopoError
from ..utils.arrays import objects
from .excess import SIGNIFICANT, Term


@dataclass(frozen=True)
class Theme:
    """What some streets are known for. Themes that share a `name` are shown as one.

    `words` describe it, the best first. A street has the theme where the `core` terms reach a
    log-likelihood ratio of `threshold`. The streets of a `hidden` theme show none.
    """

    name: str
    words: Sequence[Term]
    core: Sequence[Term] = ()
    threshold: float = SIGNIFICANT
    hidden: bool = False

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Theme":
        """Rebuild a theme from the JSON form of its fields."""
        terms: dict[str, Any] = {key: [Term(*term) for term in stored[key]] for key in ("words", "core")}
        return cls(**{**stored, **terms})

    @classmethod
    def from_fields(cls, name: str, words: str) -> "Theme":
        """Return what a layer's gt_theme and gt_theme_words tell of a theme."""
        return cls(name, [Term("", "text", word) for word in words.split(", ") if word])


def theme_fields(themes: Sequence[Theme], names: Sequence[str | None]) -> dict[str, np.ndarray]:
    """Return gt_theme and gt_theme_words for streets with these themes' names, or None."""
    words = {name: list_words(terms) for name, terms in words_by_name(themes).items()}
    return {"gt_theme": objects(names), "gt_theme_words": objects([words.get(name or "") for name in names])}


def words_by_name(themes: Sequence[Theme]) -> dict[str, list[Term]]:
    """Return the words of each theme that is shown. Those of merged themes take turns."""
    lists: dict[str, list[Sequence[Term]]] = {}
    for theme in themes:
        if not theme.hidden:
            lists.setdefault(theme.name, []).append(theme.words)
    return {name: [*dict.fromkeys(filter(None, chain(*zip_longest(*own))))] for name, own in lists.items()}


def list_words(terms: Iterable[Term]) -> str:
    """Return the distinct words as plain text, with commas."""
    return ", ".join(dict.fromkeys(term.word.replace("_", " ").replace(",", "").lower() for term in terms))


def edit_themes(
    themes: Sequence[Theme], names: Mapping[str, str], merge: Iterable[Iterable[str]], hide: Iterable[str]
) -> list[Theme]:
    """Return the themes renamed, merged and hidden. Each is addressed by its present name, in any case."""
    known = {theme.name.casefold(): theme.name for theme in themes}

    def find(name: str) -> str:
        if (key := str(name).strip().casefold()) not in known:
            listed = ", ".join(known.values()) or "none"
            raise GeoTopoError(f"There is no theme called '{name}'. The themes are: {listed}.")
        return known[key]

    renamed = {find(old): new.strip() for old, new in names.items()}
    if blank := [old for old, new in renamed.items() if not new]:
        raise GeoTopoError(
            f"The new name of the theme '{blank[0]}' is blank. Give a name, or hide the theme."
        )
    new_names = {name: renamed.get(name, name) for name in known.values()}
    for group in filter(None, ([find(name) for name in group] for group in merge)):
        leader = next((name for name in group if name in renamed), group[0])
        joined, name = {new_names[member] for member in group}, new_names[leader]
        new_names = {old: name if new in joined else new for old, new in new_names.items()}
    hidden = {find(name) for name in hide}
    return [replace(one, name=new_names[one.name], hidden=one.hidden or one.name in hidden) for one in themes]
