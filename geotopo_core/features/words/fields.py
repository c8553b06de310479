"""Turn a field of the streets into words, and into a measure where it holds numbers."""

import re
from typing import Any

import numpy as np

from ...defaults import streets as defaults
from ...errors import GeoTopoError
from ...io.layer import Layer
from .categories import one_word_each
from .modality import ItemWords


def field_words(
    streets: Layer, field: str, recipe: dict[str, Any] | None
) -> tuple[ItemWords, np.ndarray | None]:
    """Return one word for each street, and the numbers if the field is a measure. Those become ranges."""
    values = streets.texts(field)
    if any(value[:1] in ("[", "{") for value in set(values)):
        # OSMnx lists the classes of the ways that it has joined.
        values = [";".join(sorted(set(labels))) for labels in streets.labels(field)]
    numbers = _measure(streets, field, set(values))
    if recipe is None:
        breaks = []
        if numbers is not None and len(set(values)) > 2 * defaults.FIELD_RANGES:
            fractions = np.arange(1, defaults.FIELD_RANGES) / defaults.FIELD_RANGES
            breaks = np.unique(np.nanquantile(numbers, fractions)).tolist()
        recipe = {"breaks": breaks, "measure": numbers is not None}
    elif recipe["breaks"] or recipe.get("measure"):
        numbers = streets.numbers(field)
    if numbers is not None and (breaks := recipe["breaks"]):
        ranges = [f"{field} below {breaks[0]:g}"] + [f"{field} from {low:g}" for low in breaks]
        values = np.where(np.isnan(numbers), "", np.array(ranges)[np.digitize(numbers, breaks)]).tolist()
    words = ItemWords(streets, *one_word_each(values), recipe=recipe)
    return words, numbers if recipe.get("measure") else None


def _measure(streets: Layer, field: str, values: set[str]) -> np.ndarray | None:
    """Return the field's numbers, or None. Digits with a leading zero are a code, such as a postcode."""
    if streets.column(field).dtype.kind == "b" or any(re.match(r"0\d", value) for value in values):
        return None
    try:
        numbers = streets.numbers(field)
    except GeoTopoError:
        return None
    return np.where(np.isfinite(numbers), numbers, np.nan) if np.isfinite(numbers).any() else None
