"""The gt_ fields that hold street types: computed from the shares, and read back from a saved layer."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ..defaults.streets import MAX_TYPES
from ..defaults.uses import USES
from ..errors import GeoTopoError
from ..io.layer import Layer


def dominant_types(shares: np.ndarray) -> np.ndarray:
    """Each street's type with the largest share, from 1; 0 for a row of zeros."""
    return np.where(shares.any(axis=1), shares.argmax(axis=1) + 1, 0).astype(np.int32)


def entropy_of(shares: np.ndarray) -> np.ndarray:
    """The entropy of each street's shares in nats; NaN for an untyped street."""
    logs = np.log(shares, out=np.zeros_like(shares), where=shares > 0)
    return np.where(shares.any(axis=1), 0 - np.einsum("sk,sk->s", shares, logs), np.nan)


def per_street(per_type: Sequence[str], types: np.ndarray) -> np.ndarray:
    """The value of each street's type; None for an untyped street."""
    return np.array([None, *per_type], object)[types]


def type_columns(
    shares: np.ndarray, names: Sequence[str], street_uses: np.ndarray, others: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """The gt_ fields in their order. `others` are those that do not follow from the shares."""
    types = dominant_types(shares)
    written = np.array([None, *(f": {name}" for name in names)], object)[types]
    written[types > 0] = np.where(street_uses.astype(bool), street_uses, "")[types > 0] + written[types > 0]
    # The entropy comes first, as it needs room for a copy of the shares.
    entropy = np.round(entropy_of(shares).astype(float), 6)
    # Further digits are noise, and would double the size of a text format.
    rounded = np.array(shares.T, float, order="C")
    rounded.round(6, out=rounded)
    rounded[:, types == 0] = np.nan
    return {
        "gt_type": types,
        "gt_name": per_street(names, types),
        "gt_use": street_uses,
        "gt_share": rounded.max(axis=0),
        "gt_entropy": entropy,
        **others,
        "gt_written": written,
        **{f"gt_p{number}": column for number, column in enumerate(rounded, 1)},
    }


def with_types(
    columns: Mapping[str, np.ndarray], shares: np.ndarray, names: Sequence[str], street_uses: np.ndarray
) -> dict[str, np.ndarray]:
    """A typed layer's fields with other shares and names. Every other field stays as it is."""
    new = type_columns(shares, names, street_uses, {})
    surplus = {name for name in columns if re.fullmatch(r"gt_p\d+", name)} - new.keys()
    return {name: values for name, values in columns.items() if name not in surplus} | new


def read_types(layer: Layer) -> tuple[np.ndarray, list[str], list[str]]:
    """The shares in a typed layer, shape (n_streets, n_types), and each type's name and use.

    A type takes the name and use that most of its streets were written with: "" and "unknown" if none.
    """
    count = 0
    while f"gt_p{count + 1}" in layer.columns:
        count += 1
    if not count or not {"gt_type", "gt_name"} <= layer.columns.keys():
        raise GeoTopoError(
            f"Layer '{layer.name}' has no street types. Choose an output of 'Discover street types'."
        )
    types = layer.numbers("gt_type")
    shares = np.nan_to_num(np.column_stack([layer.numbers(f"gt_p{n}") for n in range(1, count + 1)]))
    # Streets that were typed again with fewer types may still carry the last shares of the earlier run.
    if shares.sum(axis=1).max(initial=0) > 1.01:
        sums_to_one = (np.abs(shares[types > 0].cumsum(axis=1) - 1) < 1e-3).all(axis=0)
        count = int(sums_to_one.argmax()) + 1 if sums_to_one.any() else count
    shares = shares[:, :count]
    # Rounding can tie the largest shares. Then gt_type tells which was larger.
    tied = (shares == shares.max(axis=1, keepdims=True)) & (shares > 0)
    shares[tied & (types[:, None] == np.arange(1, count + 1)) & (tied.sum(axis=1, keepdims=True) > 1)] += 1e-7
    uses, names = (_commonest(values, dominant_types(shares), count) for values in written_values(layer))
    return shares, names, [use if use in USES else "unknown" for use in uses]


def written_values(layer: Layer) -> tuple[list[str], list[str]]:
    """Each street's gt_use and gt_name as GeoTopo wrote them, before any edit by hand."""
    if "gt_written" in layer.columns:
        pairs = [text.partition(": ") for text in layer.texts("gt_written")]
        return [pair[0] for pair in pairs], [pair[2].strip() for pair in pairs]
    if "gt_theme" in layer.columns and "gt_use" in layer.columns:  # the user has deleted gt_written
        return layer.texts("gt_use"), layer.texts("gt_name")
    # In earlier releases, all streets of a type had the same values.
    types = np.nan_to_num(layer.numbers("gt_type")).astype(int).clip(0, MAX_TYPES)
    fields = (
        list(map(str.strip, layer.texts(name))) if name in layer.columns else [""] * len(layer)
        for name in ("gt_use", "gt_name")
    )
    uses, names = (
        np.array(["", *_commonest(values, types, MAX_TYPES)], object)[types].tolist() for values in fields
    )
    return uses, names


def _commonest(values: Sequence[str], types: np.ndarray, n_types: int) -> list[str]:
    """The commonest value among the streets of each type, or ""."""
    value_of = dict(
        pair for pair, _ in reversed(Counter(zip(types.tolist(), values, strict=True)).most_common())
    )
    return [value_of.get(number, "") for number in range(1, n_types + 1)]
