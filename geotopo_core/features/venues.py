"""What the categories of a layer mean as venues, and the table that shows it to the user."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults import venues as defaults
from ..defaults.osm import FURNITURE
from ..errors import GeoTopoError, Option
from ..io.layer import Layer
from ..io.layers import write_layer
from ..progress import QUIET, Progress
from .vocabulary.english import is_institution
from .vocabulary.schemes import UNCLEAR, UNREAD_VENUES, VENUES, classify_layer, interpret_all
from .words.categories import Categories
from .words.table import StreetWords

_FIELDS = ("layer", "category", "count", "group", "rule", "meaning")
_N_EXAMPLES = 5


@dataclass(frozen=True, eq=False)
class Meanings:
    """For each word of a layer: its group or "", and whether it is a large institution."""

    groups: np.ndarray
    institutions: np.ndarray
    of_venues: bool

    @classmethod
    def of(cls, words: StreetWords) -> "Meanings":
        count = len(words.vocabulary)
        if _recipe_of(words).get("holds") != VENUES:
            return cls(np.full(count, "", object), np.zeros(count, bool), False)
        meanings = interpret_all(words.vocabulary, words.recipe)
        groups = np.array([meaning.group for meaning in meanings], object)
        institutions = np.array([is_institution(meaning.english) for meaning in meanings], bool)
        return cls(groups, institutions & (groups != FURNITURE), True)

    def columns(self) -> np.ndarray:
        """Return shape (n_words, n_groups + 1), with institutions last. An unknown venue is an "other"."""
        groups = np.where((self.groups == "") & self.of_venues, "other", self.groups)
        in_group = groups[:, None] == np.array(defaults.GROUPS)
        return np.column_stack([in_group, self.institutions]).astype(np.float32)


def category_table(source: Any, *, progress: Progress = QUIET) -> Layer:
    """List every category of the venues with its count, its group, and the rule that gave the group.

    Parameters
    ----------
    source : a `Categories`, or the `Result` of a run.

    Returns
    -------
    Layer : a table with the fields layer, category, count, group, rule and meaning, the commonest first.
        The group is "unknown" for a category that is not understood, and "no venue" for one that is left
        out. Edit the groups, and give the table to `Categories` as `groups`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> places = gt.read_osm(TOWN).places
    >>> table = gt.category_table(gt.Categories(places))
    >>> table.texts("category")[0], table.texts("group")[0]
    ('restaurant', 'restaurants')
    >>> gt.write_layer(table, "categories.csv")
    >>> venues = gt.Categories(places, groups="categories.csv")
    """
    if isinstance(source, Categories):
        return _table({source.known_as: source.read(progress).recipe})
    return _table(_venue_recipes(source.words))


def unknown_categories(table: Layer, limit: int = _N_EXAMPLES) -> list[tuple[str, int]]:
    """Return the commonest categories of a `category_table` that were not understood, with their counts."""
    rows = table.take(table.columns["group"] == defaults.UNKNOWN)
    pairs = zip(rows.texts("category"), rows.columns["count"].tolist(), strict=True)
    return sorted(pairs, key=lambda pair: -pair[1])[:limit]


def check_categories(words: Sequence[StreetWords], has_polygons: bool, progress: Progress) -> None:
    """Log how each layer's categories were read, and refuse if too many venues are not understood.

    Without understood venues, buildings or land, the types claim no use, and a warning will do.
    """
    recipes = _venue_recipes([one for one in words if one.weight])
    for one in (one for one in words if one.kind == "categories" and one.weight and one.name not in recipes):
        progress.log(f"The categories of '{one.name}' are read as plain words, and not as venues.")
    table = _table(recipes)
    layers, counts, groups = (table.columns[field] for field in ("layer", "count", "group"))
    unknown, places = counts * (groups == defaults.UNKNOWN), counts * (groups != defaults.NO_VENUE)
    lines = []
    for name, recipe in recipes.items():
        own, schemes = layers == name, ", ".join(recipe.get("schemes", ["en"]))
        share = 1 - unknown[own].sum() / max(places[own].sum(), 1)
        line = f"'{name}': {share:.0%} of the venues have a category that is understood ({schemes})."
        examples = ", ".join(f"{word} ({n:,})" for word, n in unknown_categories(table.take(own)))
        lines.append(f"{line} Not understood: {examples}." if examples else line)
    is_too_many = unknown.sum() > defaults.MAX_UNKNOWN_SHARE * places.sum()
    if any(recipe["holds"] == VENUES for recipe in recipes.values()):
        would_mislead = is_too_many and unknown.sum() >= defaults.MIN_UNKNOWN_VENUES
    else:
        would_mislead = has_polygons and bool(recipes)
    if would_mislead:
        name = re.sub(r"\W+", "_", layers[np.argmax(unknown)])[:40]
        path = Path(tempfile.mkdtemp(prefix="geotopo_")) / f"{name}_categories.csv"
        write_layer(table, path)
        raise GeoTopoError(
            f"Too many venues are not understood for the map to be right. {' '.join(lines)} Choose another "
            f"field, or fill in the 'unknown' groups in the table of categories '{path}' and give it as ",
            Option("groups"),
            ". If the layer holds no venues, say so with ",
            Option("venues"),
            ".",
        )
    for line in lines:
        (progress.warn if is_too_many else progress.log)(line)


def _recipe_of(words: StreetWords) -> Mapping[str, Any]:
    """Return the recipe, with the counts and the decision that words of an earlier release lack."""
    if words.kind != "categories" or "counts" in words.recipe:
        return words.recipe
    totals = np.bincount(words.evidence.indices, words.evidence.data, len(words.vocabulary))
    counts = dict(zip(words.vocabulary, totals.tolist(), strict=True))
    return words.recipe | {"counts": counts, "holds": classify_layer(counts, words.recipe, words.name)}


def _venue_recipes(words: Sequence[StreetWords]) -> dict[str, Mapping[str, Any]]:
    """Return the recipes of the layers of venues. Without any, an unclear layer must be meant as one."""
    recipes = {one.name: _recipe_of(one) for one in words}
    holds = {name: recipe.get("holds") for name, recipe in recipes.items()}
    wanted = (VENUES, UNREAD_VENUES) if VENUES in holds.values() else (UNREAD_VENUES, UNCLEAR)
    return {name: recipe for name, recipe in recipes.items() if holds[name] in wanted}


def _table(recipes: Mapping[str, Mapping[str, Any]]) -> Layer:
    shown = {"": defaults.UNKNOWN, FURNITURE: defaults.NO_VENUE}
    rows = []
    for name, recipe in recipes.items():
        meanings = interpret_all(list(recipe["counts"]), recipe)
        for (category, count), (group, english, rule) in zip(recipe["counts"].items(), meanings, strict=True):
            translation = english if english != category else None
            rows.append((name, category, round(count), shown.get(group, group), rule, translation))
    columns = dict(zip(_FIELDS, np.array(rows, object).reshape(-1, len(_FIELDS)).T, strict=True))
    return Layer("categories", columns=columns | {"count": columns["count"].astype(np.int64)})
