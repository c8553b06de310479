"""Choose and group typed streets by their uses and types."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..defaults.answers import MOST_PIECES_PER_ROW
from ..defaults.streets import USES
from ..defaults.uses import USE_LABELS
from ..errors import GeoTopoError, Option
from ..features.words.modality import codes_of
from ..io.layer import Layer, fold_name
from ..progress import Progress
from ..street_types.result import Result
from ..utils.options import listed

# Uses, and types by name or number.
Kinds: TypeAlias = str | int | Sequence[str | int] | None


class StreetKinds(NamedTuple):
    """The classes that the analyses group streets by."""

    names: list[str]
    labels: list[str]  # for display
    of_types: np.ndarray  # each type's kind, one-hot, shape (n_types, n_kinds)
    of_streets: np.ndarray  # each street's kind from 1, or 0 for none


def split_long_streets(typed: Result, progress: Progress) -> Result:
    """Return the result piece by piece if its rows span many junctions. A saved layer only gets a warning."""
    typed.graph.prepare(progress.paused())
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


def street_kinds(typed: Result) -> StreetKinds:
    """Return the uses that occur in a result, or its types if it has no uses."""
    if not has_uses(typed):
        return StreetKinds(typed.names, typed.names, np.eye(len(typed.names)), typed.types)
    present = {*typed.uses, *typed.street_uses}
    uses = [use for use in USES if use in present]
    of_types = 1.0 * (np.array(typed.uses)[:, None] == np.array(uses))
    labels = [USE_LABELS[use] for use in uses]
    return StreetKinds(uses, labels, of_types, encode_labels(uses, typed.street_uses))


def encode_labels(names: Sequence[str], values: Iterable[str]) -> np.ndarray:
    """Return each value's position among the `names` from 1, or 0 if it is none of them."""
    number_of = {name: number for number, name in enumerate(names, 1)}
    return np.array([number_of.get(value, 0) for value in values], int)


def select_streets(typed: Result, option: str, kinds: Kinds) -> np.ndarray:
    """Return a mask of the streets with one of these uses or types. Errors call `kinds` by `option`."""
    types, uses = _parse_kinds(typed, option, kinds)
    return np.isin(typed.types, types) | np.isin(typed.street_uses.astype(str), uses)


def select_types(typed: Result, option: str, kinds: Kinds) -> np.ndarray:
    """Return a mask of the types that `kinds` names, directly or by their use, shape (n_types,)."""
    types, uses = _parse_kinds(typed, option, kinds)
    return np.array([number in types or use in uses for number, use in enumerate(typed.uses, 1)])


def is_corrected(streets: Layer) -> np.ndarray:
    """Return a mask of the streets whose use or type was corrected by hand."""
    basis = streets.texts("gt_basis") if "gt_basis" in streets.columns else [""] * len(streets)
    return np.char.startswith(np.array(basis, str), "corrected")


def theme_masks(streets: Layer) -> dict[str, np.ndarray]:
    """Return a mask of the streets of each theme, by its name."""
    codes, names = codes_of(streets.texts("gt_theme") if "gt_theme" in streets.columns else [])
    return {name: codes == code for code, name in enumerate(names)}


def _parse_kinds(typed: Result, option: str, kinds: Kinds) -> tuple[list[int], list[str]]:
    """Return the type numbers and the uses that `kinds` names."""
    types, uses = [], []
    for kind in listed(kinds):
        wanted = fold_name(str(kind))
        found = [n for n, name in enumerate(typed.names, 1) if wanted in (str(n), fold_name(name))]
        types += found
        if wanted in USES and has_uses(typed):
            uses.append(wanted)
        elif not found:
            names = ", ".join(street_kinds(typed).names)
            its_uses = f"Its uses are {names}" if has_uses(typed) else "It has no uses"
            its_types = ", ".join(f"{number} '{name}'" for number, name in enumerate(typed.names, 1))
            raise GeoTopoError(
                Option(option),
                f" must name a use or a type of '{typed.streets.name}', not '{kind}'. "
                f"{its_uses}, and its types are {its_types}.",
            )
    return types, uses
