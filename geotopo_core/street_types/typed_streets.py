"""The gt_ fields of a typed layer: made from shares, read back, restyled and renamed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..defaults.streets import USES
from ..errors import GeoTopoError
from ..io.atomic import PathLike
from ..io.layer import Layer, LayerLike
from ..io.layers import read_layer
from ..render.style.qml import share_qml, types_qml
from .fitting import load_street_model
from .model import StreetModel, by_type, check_type, merged_uses, renaming

_DESCRIBED = ("gt_activity", "gt_venues", "gt_movement", "gt_why", "gt_basis")


def dominant_types(shares: np.ndarray) -> np.ndarray:
    return np.where(shares.any(axis=1), shares.argmax(axis=1) + 1, 0).astype(np.int32)


def entropy_of(shares: np.ndarray) -> np.ndarray:
    """In nats, and NaN for an untyped street."""
    logs = np.log(shares, out=np.zeros_like(shares), where=shares > 0)
    return np.where(shares.any(axis=1), 0 - np.einsum("sk,sk->s", shares, logs), np.nan)


def type_columns(
    shares: np.ndarray, names: Sequence[str], uses: Sequence[str], described: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """`described` are the fields that do not follow from the shares."""
    types = dominant_types(shares)
    # Further digits are noise, and would double the size of a text format.
    entropy, rounded = entropy_of(shares).astype(float), np.array(shares.T, float, order="C")
    rounded.round(6, out=rounded)
    rounded[:, types == 0] = np.nan
    return {
        "gt_type": types,
        "gt_name": np.array([None, *names], object)[types],
        "gt_use": np.array([None, *uses], object)[types],
        "gt_share": rounded.max(axis=0),
        "gt_entropy": np.round(entropy, 6),
        **described,
        **{f"gt_p{number}": column for number, column in enumerate(rounded, 1)},
    }


def read_types(layer: Layer) -> tuple[np.ndarray, list[str]]:
    """The shares and names in a typed layer. A type that leads on no street has a blank name."""
    count = 0
    while f"gt_p{count + 1}" in layer.columns:
        count += 1
    if not count or not {"gt_type", "gt_name"} <= layer.columns.keys():
        raise GeoTopoError(
            f"Layer '{layer.name}' has no street types. Choose an output of 'Discover street types'."
        )
    shares = np.nan_to_num(
        np.column_stack([layer.numbers(f"gt_p{number}") for number in range(1, count + 1)])
    )
    # Streets that were typed again with fewer types may still carry the last shares of the earlier run.
    if shares.sum(axis=1).max(initial=0) > 1.01:
        totals = shares[layer.numbers("gt_type") > 0].cumsum(axis=1)
        count = next(iter(np.flatnonzero((np.abs(totals - 1) < 1e-3).all(axis=0)).tolist()), count - 1) + 1
        shares = shares[:, :count]
    name_of = dict(zip(layer.numbers("gt_type").tolist(), layer.texts("gt_name"), strict=True))
    return shares, [name_of.get(number, "") for number in range(1, count + 1)]


def read_uses(layer: Layer, n_types: int) -> list[str]:
    """The use of each type in a typed layer: "unknown" where the layer does not say."""
    said = (
        zip(layer.numbers("gt_type").tolist(), layer.texts("gt_use"), strict=True)
        if "gt_use" in layer.columns
        else ()
    )
    use_of = dict(said)
    return [use if (use := use_of.get(number, "")) in USES else "unknown" for number in range(1, n_types + 1)]


def style_street_types(streets: LayerLike, share_of: int | None = None) -> str:
    """The QGIS style of a typed layer, with street names, field aliases and a map tip.

    Parameters
    ----------
    streets
        A layer that `discover` or `apply_street_types` typed.
    share_of
        The number of a type, to show its share of each street. By default, streets show their main type.

    Returns
    -------
    The text of a .qml file.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.discover(TOWN).to_file("types.gpkg")
    >>> qml = gt.style_street_types("types.gpkg", share_of=1)
    >>> gt.write_layer(gt.read_layer("types.gpkg"), "first_type.gpkg", qml=qml)
    """
    layer = read_layer(streets)
    _, names = read_types(layer)
    uses = read_uses(layer, len(names))
    if share_of is None:
        return types_qml(names, uses, layer.columns)
    check_type(share_of, len(names))
    return share_qml(share_of, names, uses, layer.columns)


@dataclass(frozen=True, eq=False)
class Renamed:
    """A typed layer, its style and its model after renaming."""

    layer: Layer
    style: str
    model: StreetModel | None


def rename_street_types(
    streets: LayerLike,
    names: Mapping[int, str] | None = None,
    merge: Iterable[Iterable[int]] = (),
    model: StreetModel | PathLike | None = None,
) -> Renamed:
    """Rename and merge the types of a typed layer.

    Parameters
    ----------
    streets : a typed layer.
    names : new names, by type number.
    merge : groups of type numbers. Each becomes one type, with the lowest number and its use.
    model : the model that typed the layer, to rename it alike.

    Returns
    -------
    Renamed : the `layer`, its `style`, and the `model` if one was given.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.discover(TOWN).to_file("types.gpkg")
    >>> renamed = gt.rename_street_types("types.gpkg", {1: "High streets"}, merge=[[1, 2]])
    >>> "High streets" in renamed.layer.texts("gt_name")
    True
    """
    layer, merge = read_layer(streets), [list(group) for group in merge]
    shares, old_names = read_types(layer)
    if model is not None:
        model = load_street_model(model)
        if model.n_types != len(old_names) or any(
            a and a != b for a, b in zip(old_names, model.names, strict=True)
        ):
            raise GeoTopoError(
                f"The model's types are not those of layer '{layer.name}'. Choose the model that typed it."
            )
        old_names, model = model.names, model.renamed(names, merge)
    new_names, new_type = renaming(old_names, names or {}, merge)
    uses = merged_uses(read_uses(layer, len(old_names)), new_type) if model is None else model.type_uses
    described = {name: layer.columns[name] for name in _DESCRIBED if name in layer.columns}
    columns = type_columns(by_type(shares, new_type), new_names, uses, described)
    gone = {name for name in layer.columns if re.fullmatch(r"gt_p\d+", name)} - columns.keys()
    kept = {name: values for name, values in layer.columns.items() if name not in gone}
    return Renamed(replace(layer, columns=kept | columns), types_qml(new_names, uses, kept | columns), model)
