"""Recognise transit stops among a layer's categories."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..defaults.walking import STOP_WEIGHTS
from ..io.layer import Layer, fold_name
from ..utils.arrays import objects
from .vocabulary.schemes import interpret_all
from .words.modality import ItemWords


def stop_weights(categories: Sequence[str]) -> np.ndarray:
    """Return the number of venues that a transit stop of each category counts as, and 0 for anything else."""
    return np.array([STOP_WEIGHTS.get(fold_name(text).replace("_", " "), 0) for text in categories], float)


def find_stops(items: ItemWords) -> Layer:
    """Return the items that are transit stops, with their `category` in English."""
    meanings = interpret_all(items.vocabulary, items.recipe)
    english = [meaning.english or word for meaning, word in zip(meanings, items.vocabulary, strict=True)]
    is_stop = stop_weights(english) > 0
    found = items.counts[:, is_stop].tocsr()
    rows = np.flatnonzero(found.getnnz(axis=1) * items.usable)
    categories = objects(english)[is_stop][found.indices[found.indptr[rows]]]
    return replace(items.layer.take(rows), columns={"category": categories})
