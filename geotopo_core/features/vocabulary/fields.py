"""Read venues' categories from the fields that publishers use: lists, tags, hierarchies and codes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...data import read_table
from ...defaults import venues as defaults
from ...defaults.osm import DETAIL_FIELDS, FURNITURE, PLACE_KEYS
from ...errors import GeoTopoError
from ...io.layer import Layer, fields_named, fold_name
from ...io.tags import PACKED_FIELDS, map_tags, tag_values
from ..words.lexicon import plain_words
from ..words.modality import codes_of
from .codes import recognise_codes, with_leading_zero
from .cuisines import cuisine_of
from .english import listed_phrases
from .schemes import Meaning, interpret, recognise_schemes

# Commas and slashes inside brackets separate nothing, and nor does the decimal comma of the code "47,11".
_SEPARATOR = re.compile(r"(?!(?<=^\d\d),\d\d?$)\s*(?:[,|、]| / )\s*(?![^(]*\))")
# An official title goes on in lower case after a comma, or has a conjunction or four words in a row.
_TITLE = re.compile(r"^[^a-z].*, (?:[a-zà-ÿа-яά-ώ]|& )| (?:und|y|et|e|en|i|og|och) |(?:\w+ ){3}\w|業$")
_SAMPLE = 300
# The values of a tag such as lgbtq that make its key the finer category, and those that add nothing.
_YES, _NO = ("yes", "primary", "only"), ("", "no", "welcome", "friendly", "coffee shop", "coffee")


def with_tag_categories(venues: Layer, field: str) -> tuple[Layer, str]:
    """Make an extract's `category` and `group` from OSM tags, if `field` is missing or packs them."""
    has_tags = fields_named(venues.columns, [*PLACE_KEYS, *PACKED_FIELDS])
    is_missing = field == "category" and not fields_named(venues.columns, [field])
    if not (has_tags and (is_missing or fold_name(field) in PACKED_FIELDS)):
        return venues, field
    from ...osm.places import PlaceGroups

    classes = map_tags(venues, PlaceGroups({}).classify, *PLACE_KEYS)
    made = np.array([found or ("", "", "") for found in classes], object).reshape(-1, 3).T
    columns = dict(zip(("category", "group", "osm_tag"), made, strict=True))
    return replace(venues, columns={**venues.columns, **columns}), "category"


def split_lists(labels: Sequence[list[str]]) -> list[list[str]]:
    """Split distinct values such as "Bars, Nightlife" into labels, unless the commas are those of titles."""
    # The labels of a true list, and paths, are whole already.
    listed = sorted(
        own[0] for own in labels if len(own) == 1 and _SEPARATOR.search(own[0]) and ">" not in own[0]
    )
    sample = listed[:: len(listed) // _SAMPLE + 1]
    n_titles = sum(bool(_TITLE.search(label)) for label in sample)
    parts = Counter(part for label in sample for part in _SEPARATOR.split(label) if part)
    if not parts or n_titles > defaults.MAX_TITLE_SHARE * len(sample):
        return list(labels)
    schemes = tuple(recognise_schemes(parts))
    if 2 * sum(count for part, count in parts.items() if interpret(part, schemes).group) < parts.total():
        return list(labels)
    split = {label: list(filter(None, _SEPARATOR.split(label))) for label in listed}
    return [_without_branches(split.get(own[0], own) if len(own) == 1 else own) for own in labels]


def _without_branches(labels: list[str]) -> list[str]:
    """Drop labels such as Yelp's "Food", which only name the branch that the others belong to."""
    return [label for label in labels if plain_words(label) not in listed_phrases("branches")] or labels


def find_hints(
    venues: Layer, field: str, categories: list[str], category_of_row: np.ndarray, schemes: tuple[str, ...]
) -> dict[str, Meaning]:
    """Return the meanings that the rest of a layer gives to categories. A row of several has the index -1.

    Overture's hierarchy and basic category serve where a category is not understood. A register's code is
    surer than its title, and an extract's `group` knows the key of a rare tag such as shop=kimono.
    """
    indices, first_rows = np.unique(category_of_row, return_index=True)
    rows, hints = venues.take(first_rows[indices >= 0]), {}
    own = {categories[index]: interpret(categories[index], schemes) for index in indices[indices >= 0]}
    for broader in ("basic_category", f"{field.partition('.')[0]}.hierarchy"):
        with suppress(GeoTopoError):
            for category, path in zip(own, rows.labels(broader), strict=True):
                if not own[category].group and (group := interpret(" > ".join(path)).group):
                    hints[category] = Meaning(group, category, "broader category")
    if schemes[0] in read_table("codes"):
        n_digits = Counter(map(len, categories)).most_common(1)[0][0]
        padded = {category: with_leading_zero(category, n_digits, schemes[0]) for category in categories}
        return {category: interpret(code, schemes) for category, code in padded.items() if code != category}
    for other in venues.columns:
        if other != field and re.search(defaults.CODE_FIELDS, fold_name(other)):
            codes = venues.texts(other)
            if scheme := recognise_codes(Counter(filter(None, codes)), other):
                for index, code in _commonest(codes, category_of_row).items():
                    if (meaning := interpret(code, (scheme,))).group:
                        hints[categories[index]] = meaning
    if field == "category" and {"osm_tag", "group"} <= venues.columns.keys():
        for index, group in _commonest(venues.texts("group"), category_of_row).items():
            if group in (*defaults.GROUPS, FURNITURE) and group != own[categories[index]].group:
                hints[categories[index]] = Meaning(group, categories[index], "OpenStreetMap tag")
    return hints


def _commonest(values: list[str], category_of_row: np.ndarray) -> dict[int, str]:
    """Return each category's commonest value that is not blank, whatever the order of the rows."""
    pairs = Counter(zip(category_of_row.tolist(), values, strict=True))
    ranked = sorted(pairs, key=lambda pair: (pairs[pair], pair))
    return {index: value for index, value in ranked if index >= 0 and value}


def find_details(venues: Layer, labels: Callable[[int], list[str]], field: str) -> list[tuple[str, ...]]:
    """Return each venue's finer categories, such as "thai restaurant", or [] if the layer has none.

    `labels` gives the categories of a row.
    """
    details: dict[int, tuple[str, ...]] = {}
    for key in DETAIL_FIELDS:
        codes, texts = codes_of(tag_values(venues, key))
        for row in np.flatnonzero(codes >= 0).tolist():
            finer = _finer_categories("".join(labels(row)[:1]), key, texts[codes[row]])
            details[row] = (*details.get(row, ()), *finer)
    for finest in ("taxonomy", "categories") if fold_name(field) == "basic_category" else ():
        with suppress(GeoTopoError):
            return list(map(tuple, venues.labels(finest)))
    return [details.get(row, ()) for row in range(len(venues))] if details else []


@lru_cache(maxsize=1 << 12)
def _finer_categories(category: str, key: str, tag: str) -> tuple[str, ...]:
    """Return the finer categories that one tag gives to a venue, such as "nail salon" for beauty=nails."""
    values = re.split(r"\s*[;,]\s*", tag.replace("_", " ").lower())
    values = [key if value in _YES else value for value in values if value not in _NO]
    if key == "cuisine":
        # A venue tagged "japanese;sushi" is one Japanese restaurant, not two.
        values = list({cuisine_of(value) or value: value for value in values}.values())
        category = "cafe" if category == "cafe" else "restaurant"
    elif key == "beauty":
        values, category = [" ".join(plain_words(value)) for value in values], "salon"
    return tuple(f"{value} {category}".replace("_", " ").lower() for value in values)
