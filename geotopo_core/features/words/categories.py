"""Whole values as words: the categories of venues."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...defaults.files import CLOSED_VENUES, GROUP_FIELDS
from ...defaults.osm import FURNITURE
from ...defaults.venues import GROUPS
from ...io.layer import Layer, LayerLike, fold_name
from ...io.layers import read_layer
from ...progress import Progress
from ...utils.options import check_choice
from .modality import ItemWords, Modality, UsualField, codes_of, count_matrix, spelling_key
from .venue_groups import group_of, is_institution, venue_groups

_CLOSED_REQUESTS = 0.7


@dataclass(frozen=True, eq=False)
class Categories(Modality):
    """Venues, trees or any other items, each described by the value of `field`, or the labels in it.

    The categories of OpenStreetMap, Geofabrik, Overture and Foursquare are understood as they are.

    Parameters
    ----------
    source : points, polygons, or a table with coordinates.
    field : the field that holds the category. A saved model takes its own, unless you name one.
    groups : the group of each of your own categories, such as {"Kneipe": "nightlife"}, or a table with the
        fields `category` and `group`. A blank group means that it is no venue.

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

    def meanings(self, items: ItemWords, recipe: dict[str, Any] | None) -> dict[str, Any]:
        given = self.groups
        if given is not None and not isinstance(given, Mapping):
            table = read_layer(given, columns=["category", "group"])
            given = dict(zip(table.texts("category"), table.texts("group"), strict=True))
        groups = {
            str(name).strip(): (group or "").strip().casefold() for name, group in (given or {}).items()
        }
        for name, group in groups.items():
            check_choice(f"The group of '{name}'", group or FURNITURE, (*GROUPS, FURNITURE))
        # A model of format 1 has no groups, and was fitted with the street furniture in.
        return (
            {}
            if recipe and "groups" not in recipe
            else {"groups": (recipe or {}).get("groups", {}) | _tagged(items) | groups}
        )

    def unwanted(self, items: ItemWords, meanings: dict[str, Any]) -> np.ndarray:
        totals = np.bincount(items.counts.indices, minlength=len(items.vocabulary))
        groups = venue_groups(items.vocabulary, totals, meanings["groups"]) if meanings else None
        return super().unwanted(items, meanings) if groups is None else np.asarray(groups == FURNITURE)

    def large_sites(self, items: ItemWords) -> np.ndarray:
        return items.counts @ np.fromiter(map(is_institution, items.vocabulary), bool) > 0

    def read(self, progress: Progress, recipe: dict[str, Any] | None = None) -> ItemWords:
        items = self._items(progress, self.field)
        # A model from before values were taken apart knows "cafe;bar" as one word.
        whole = recipe is not None and "in_parts" not in recipe
        words = one_word_each(items.texts(self.field)) if whole else _label_words(items, self.field)
        return ItemWords(
            items,
            *words,
            recipe={"field": self.field} | ({} if whole else {"in_parts": True}),
            set_aside={"closed for good": _closed(items)},
        )


def _label_words(items: Layer, field: str) -> tuple[sparse.csr_matrix, list[str]]:
    """Each distinct label of an item once."""
    labels = items.labels(field)
    codes, vocabulary = categories_of(list(chain.from_iterable(labels)))
    counts = count_matrix(codes, list(map(len, labels)), len(vocabulary))
    counts.sum_duplicates()
    return counts.sign(), vocabulary


def _tagged(items: ItemWords) -> dict[str, str]:
    """A rare tag such as shop=kimono says its group by its key, which the category does not hold."""
    if not {*GROUP_FIELDS} <= items.layer.columns.keys() or items.recipe["field"] != "category":
        return {}
    pairs = Counter(zip(items.layer.texts("category"), items.layer.texts("group"), strict=True))
    usual = dict(sorted(pairs, key=lambda pair: (pairs[pair], pair)))
    return {
        name: group
        for name, group in usual.items()
        if group in (*GROUPS, FURNITURE) and group != group_of(name)
    }


def _closed(items: Layer) -> np.ndarray:
    closed = np.zeros(len(items), bool)
    for name in (name for name in items.columns if fold_name(name) in CLOSED_VENUES):
        codes, values = codes_of(items.texts(name))
        meant = CLOSED_VENUES[fold_name(name)]
        says = [any(map(str.isdigit, each)) if meant is None else fold_name(each) in meant for each in values]
        found = np.append(says, False).astype(bool)[codes]
        # Service requests have a closing date too, and unlike venues nearly all of them.
        if (
            meant
            or found.sum() < _CLOSED_REQUESTS * len(found)
            or any(other.startswith("fsq_") for other in items.columns)
        ):
            closed |= found
    return closed


def one_word_each(values: list[str]) -> tuple[sparse.csr_matrix, list[str]]:
    codes, vocabulary = categories_of(values)
    return count_matrix(codes[codes >= 0], codes >= 0, len(vocabulary)), vocabulary


def categories_of(values: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Like `codes_of`, where "Cafe" and " cafe" are one category under its commonest spelling."""
    raw_codes, typed = codes_of(values)
    spellings = [unicodedata.normalize("NFC", " ".join(text.split())) for text in typed]
    uses: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(raw_codes + 1)[1:].tolist(), strict=True):
        uses[spelling] += count
    usual = {spelling_key(spelling): spelling for spelling in sorted(uses, key=lambda one: (uses[one], one))}
    codes, categories = codes_of([usual[spelling_key(spelling)] for spelling in spellings])
    return np.append(codes, -1)[raw_codes], categories
