"""Whole values as words: the categories of venues, trees or other items."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...defaults import venues as defaults
from ...defaults.osm import FURNITURE
from ...io.layer import Layer, LayerLike
from ...io.layers import read_layer
from ...progress import Progress
from ...utils.options import check_choice
from ..venue_rows import find_closed, find_duplicates, find_names
from ..vocabulary.english import is_institution
from ..vocabulary.fields import find_details, find_hints, split_lists, with_tag_categories
from ..vocabulary.schemes import UNCLEAR, VENUES, WORDS, classify_layer, interpret_all, recognise_schemes
from .modality import ItemWords, Modality, UsualField, codes_of, count_matrix, spelling_key


@dataclass(frozen=True, eq=False)
class Categories(Modality):
    """Venues, trees or any other items, each described by the value of `field`, or by the labels in it.

    Venues are put into groups by OpenStreetMap's tags, by the categories of Overture, Foursquare and Yelp,
    by the codes and titles of NAICS, NACE, ISIC and SIC, or by everyday names in some 50 languages.
    Closed venues and duplicates are left out. `category_table` shows what each category was taken for.

    Parameters
    ----------
    source : points, polygons, or a table with coordinates.
    field : the field that holds the category. A saved model takes its own, unless you name one.
    groups : the groups of your own categories, such as {"Späti": "everyday shops"}, or a table with the
        fields `category` and `group`, such as an edited `category_table`. A blank group means no venue.
    venues : whether the items are venues. By default the categories and the layer's name decide.

    The other options are those of every layer of items: `name`, `weight`, `max_distance`, `nearest`,
    `fallback_distance`, `max_radius`, `min_streets`, and `encoding` and `crs` as in `read_layer`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> "cafe" in gt.street_words(streets, gt.Categories(places, "category")).vocabulary
    True
    """

    kind: ClassVar[str] = "categories"

    field: str = UsualField("category")
    _: KW_ONLY
    groups: Mapping[str, str] | LayerLike | None = None
    venues: bool | None = None

    def read(self, progress: Progress, recipe: dict[str, Any] | None = None) -> ItemWords:
        layer, field = with_tag_categories(
            self._items(progress, self.field, defaults.VENUE_FIELDS), self.field
        )
        # A model from before values were taken apart knows "cafe;bar" as one word.
        is_whole = recipe is not None and "in_parts" not in recipe
        value_of_row, labels = _distinct_labels(layer, field, is_whole, recipe is None or "schemes" in recipe)
        counts, vocabulary = _count_labels(labels, value_of_row)
        progress.check()
        own = {"field": self.field} | ({} if is_whole else {"in_parts": True})
        # A model of format 1 has no groups, and was fitted with the street furniture in.
        if recipe is None or "groups" in recipe:
            own |= self._interpret(layer, field, counts, vocabulary, recipe or {})
        progress.check()
        if own.get("holds") in (WORDS, UNCLEAR):
            return ItemWords(layer, counts, vocabulary, recipe=own)
        names, closed = find_names(layer, field), find_closed(layer)
        groups = [meaning.group or meaning.english for meaning in interpret_all(vocabulary, own)]
        kinds = counts @ (np.unique(groups, return_inverse=True)[1].astype(int) + 1)
        duplicates = find_duplicates(layer, names, kinds, ~closed & (counts.getnnz(axis=1) > 0))
        return ItemWords(
            layer,
            counts,
            vocabulary,
            recipe=own,
            set_aside={"closed for good": closed, defaults.LISTED_TWICE: duplicates},
            details=find_details(layer, lambda row: labels[value_of_row[row]], field),
            names=names,
        )

    def unwanted(self, items: ItemWords) -> np.ndarray:
        is_furniture = [one.group == FURNITURE for one in interpret_all(items.vocabulary, items.recipe)]
        return np.array(is_furniture, bool) & (items.recipe.get("holds") == VENUES)

    def large_sites(self, items: ItemWords) -> np.ndarray:
        meanings = interpret_all(items.vocabulary, items.recipe)
        return items.counts @ np.array([is_institution(one.english) for one in meanings], bool) > 0

    def _interpret(
        self,
        layer: Layer,
        field: str,
        counts: sparse.csr_matrix,
        vocabulary: list[str],
        saved: dict[str, Any],
    ) -> dict[str, Any]:
        """Return the entries of the recipe that say what the categories mean. `saved` is a model's recipe."""
        n_rows = np.bincount(counts.indices, minlength=len(vocabulary)).tolist()
        totals = dict(sorted(zip(vocabulary, n_rows, strict=True), key=lambda pair: (-pair[1], pair[0])))
        totals = dict(list(totals.items())[: defaults.MAX_LISTED_CATEGORIES])
        schemes = recognise_schemes(totals, field)
        # Only a row with one label shows what that label means.
        is_alone, category_of_row = counts.getnnz(axis=1) == 1, np.full(len(layer), -1)
        category_of_row[is_alone] = counts.indices[counts.indptr[:-1][is_alone]]
        hints = find_hints(layer, field, vocabulary, category_of_row, tuple(schemes))
        recipe = {
            "groups": saved.get("groups", {}) | self._own_groups(),
            "schemes": schemes,
            "hints": {category: list(hints[category]) for category in sorted(hints)},
            "counts": totals,
            "venues": saved.get("venues") if self.venues is None else self.venues,
        }
        return recipe | {"holds": classify_layer(totals, recipe, f"{self.known_as} {field}")}

    def _own_groups(self) -> dict[str, str]:
        given = {} if self.groups is None else self.groups
        if not isinstance(given, Mapping):
            table = read_layer(given, columns=["category", "group"])
            given = dict(zip(table.texts("category"), table.texts("group"), strict=True))
        groups = {str(name).strip(): (group or "").strip().casefold() for name, group in given.items()}
        for name, group in groups.items():
            if group not in ("", FURNITURE, defaults.UNKNOWN):
                check_choice(f"The group of '{name}'", group, (*defaults.GROUPS, defaults.NO_VENUE))
        known = {name: group for name, group in groups.items() if group != defaults.UNKNOWN}
        return {name: "" if group == defaults.NO_VENUE else group for name, group in known.items()}


def _distinct_labels(
    layer: Layer, field: str, is_whole: bool, has_lists: bool
) -> tuple[np.ndarray, list[list[str]]]:
    """Return the number of each row's value, and the labels of each value. The last value is the blank."""
    codes, values = codes_of(layer.texts(field))
    codes[codes < 0] = len(values)
    if is_whole:
        return codes, [*([value] if value.strip() else [] for value in values), []]
    labels = Layer(layer.name, columns={field: np.array([*values, ""], object)}).labels(field)
    return codes, split_lists(labels) if has_lists else labels


def _count_labels(labels: list[list[str]], value_of_row: np.ndarray) -> tuple[sparse.csr_matrix, list[str]]:
    """Return counts of shape (n_rows, n_categories), with each label of a row once, and the categories."""
    lengths = list(map(len, labels))
    n_rows = np.repeat(np.bincount(value_of_row, minlength=len(labels)), lengths)
    codes, vocabulary = categories_of(list(chain.from_iterable(labels)), n_rows)
    counts = count_matrix(codes, lengths, len(vocabulary))
    counts.sum_duplicates()
    return counts.sign()[value_of_row], vocabulary


def one_word_each(values: list[str]) -> tuple[sparse.csr_matrix, list[str]]:
    """Return counts of shape (n_values, n_categories), with each whole value as one word, and the words."""
    codes, vocabulary = categories_of(values)
    return count_matrix(codes[codes >= 0], codes >= 0, len(vocabulary)), vocabulary


def categories_of(values: Sequence[str], weights: np.ndarray | None = None) -> tuple[np.ndarray, list[str]]:
    """Like `codes_of`, where "Cafe" and " cafe" are one category under its commonest spelling."""
    raw_codes, typed = codes_of(values)
    spellings = [unicodedata.normalize("NFC", " ".join(text.split())) for text in typed]
    uses: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(raw_codes + 1, weights)[1:].tolist(), strict=True):
        uses[spelling] += count
    usual = {spelling_key(spelling): spelling for spelling in sorted(uses, key=lambda one: (uses[one], one))}
    codes, categories = codes_of([usual[spelling_key(spelling)] for spelling in spellings])
    return np.append(codes, -1)[raw_codes], categories
