"""Choose and group typed streets by their uses and types."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ..defaults.answers import MOST_PIECES_PER_ROW
from ..defaults.streets import USES
from ..defaults.uses import USE_LABELS
from ..errors import GeoTopoError, Option
from ..io.layer import fold_name
from ..progress import Progress
from ..street_types.result import Result
from ..utils.options import listed

# Uses, and types by name or number.
Kinds: TypeAlias = str | int | Sequence[str | int] | None


def finest(typed: Result, progress: Progress) -> Result:
    """The result piece by piece, if its streets were drawn whole. A saved layer has only each row's mean."""
    if len(typed.graph.pieces) <= MOST_PIECES_PER_ROW * len(typed.streets):
        return typed
    if typed.has_data:
        return typed.pieces
    progress.warn(
        f"The streets of '{typed.streets.name}' run through many junctions with one type each. For a finer "
        "answer, use the output 'Street types, piece by piece'."
    )
    return typed


def has_uses(typed: Result) -> bool:
    """Whether any use is known. None is in a layer of the first release, or from the paper's methods."""
    return set(typed.uses) != {"unknown"}


def kinds_of(typed: Result) -> tuple[np.ndarray, list[str]]:
    """A 0/1 matrix (n_types, n_kinds), and the kinds' names. Kinds are the uses, or without any the types."""
    if not has_uses(typed):
        return np.eye(len(typed.names)), typed.names
    present = {*typed.uses, *typed.street_uses}
    uses = [use for use in USES if use in present]
    return (np.array(typed.uses)[:, None] == np.array(uses)).astype(float), uses


def kind_labels(typed: Result) -> list[str]:
    """The kinds of `kinds_of`, as a reader sees them."""
    return [USE_LABELS[kind] if has_uses(typed) else kind for kind in kinds_of(typed)[1]]


def kind_numbers(typed: Result) -> np.ndarray:
    """The kind of each street, from 1 in the order of `kinds_of`; 0 for none."""
    if not has_uses(typed):
        return typed.types
    number_of = {use: number for number, use in enumerate(kinds_of(typed)[1], 1)}
    return np.array([number_of.get(use, 0) for use in typed.street_uses], int)


def select_streets(typed: Result, option: str, kinds: Kinds) -> np.ndarray:
    """Which streets have one of these uses or types. `option` is what an error calls `kinds`."""
    types, uses = _parse_kinds(typed, option, kinds)
    return np.isin(typed.types, types) | np.isin(typed.street_uses.astype(str), uses)


def select_types(typed: Result, option: str, kinds: Kinds) -> np.ndarray:
    """For 0 and each type, whether it or its use is among `kinds`."""
    types, uses = _parse_kinds(typed, option, kinds)
    return np.array([number in types or use in uses for number, use in enumerate([None, *typed.uses])])


def theme_masks(typed: Result) -> dict[str, np.ndarray]:
    """Return a mask of the streets of each theme, by its name."""
    layer = typed.layer()
    themes = np.array(layer.texts("gt_theme") if "gt_theme" in layer.columns else [], object)
    return {theme: themes == theme for theme in dict.fromkeys(themes) if theme}


def optional_numbers(typed: Result, field: str) -> np.ndarray | None:
    """A numeric gt_ field with 0 for NULL, or None if the layer lacks it."""
    return np.nan_to_num(typed.layer().numbers(field)) if field in typed.layer().columns else None


def _parse_kinds(typed: Result, option: str, kinds: Kinds) -> tuple[list[int], list[str]]:
    """The type numbers and the uses that `kinds` names."""
    types, uses = [], []
    for kind in listed(kinds):
        wanted = fold_name(str(kind))
        found = [n for n, name in enumerate(typed.names, 1) if wanted in (str(n), fold_name(name))]
        types += found
        if wanted in USES and has_uses(typed):
            uses.append(wanted)
        elif not found:
            its_uses = (
                f"Its uses are {', '.join(kinds_of(typed)[1])}" if has_uses(typed) else "It has no uses"
            )
            its_types = ", ".join(f"{number} '{name}'" for number, name in enumerate(typed.names, 1))
            raise GeoTopoError(
                Option(option),
                f" must name a use or a type of '{typed.streets.name}', not '{kind}'. "
                f"{its_uses}, and its types are {its_types}.",
            )
    return types, uses
