"""Assemble a layer's fields under unique names: from an input and new fields, or from rows of results."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from .layer import Layer

_SHARE = re.compile(r"gt_p\d+", re.IGNORECASE)


def unique_names(names: Iterable[str], taken: Iterable[str] = (), max_bytes: int | None = None) -> list[str]:
    """Add _2, _3... to names that repeat one another or `taken`. Case is ignored.

    A name that needs no change is never given to another field.
    """
    names = list(names)
    used = {name.casefold() for name in taken}
    unique: dict[int, str] = {}
    for index, name in enumerate(names):
        if name.casefold() not in used and _truncate(name, "", max_bytes) == name:
            unique[index] = name
            used.add(name.casefold())
    for index, name in enumerate(names):
        if index not in unique:
            options = (_truncate(name, f"_{n}" if n > 1 else "", max_bytes) for n in count(1))
            unique[index] = next(option for option in options if option.casefold() not in used)
            used.add(unique[index].casefold())
    return [unique[index] for index in range(len(names))]


def merged_columns(own: Mapping[str, np.ndarray], added: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return all of an input's fields, then the new ones.

    The new fields keep their names, because styles and later steps look for them: a clashing `gt_type`
    becomes `gt_type_2`. With new `gt_p*` fields all earlier ones are renamed, lest they pass for types.
    """
    taken = [*added, *filter(_SHARE.fullmatch, own if "gt_p1" in added else ())]
    return {**dict(zip(unique_names(own, taken), own.values(), strict=True)), **added}


def table_of(name: str, header: Iterable[str], rows: Sequence[Sequence[Any]]) -> Layer:
    """Make a layer without geometry, with floats rounded to six decimals."""
    columns = [
        np.array(values, object if isinstance(values[0], str) else None) for values in zip(*rows, strict=True)
    ]
    rounded = [column.round(6) if column.dtype.kind == "f" else column for column in columns]
    return Layer(name, columns=dict(zip(unique_names(header), rounded, strict=True)))


def _truncate(name: str, suffix: str, max_bytes: int | None) -> str:
    if max_bytes is None:
        return name + suffix
    return name.encode()[: max_bytes - len(suffix)].decode(errors="ignore") + suffix
