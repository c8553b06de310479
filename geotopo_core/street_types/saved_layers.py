"""Restyle and rename the types of a saved typed layer."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..errors import GeoTopoError
from ..io.atomic import PathLike
from .fitting import load_street_model
from .model import StreetModel
from .result import Result, TypedLike


def style_street_types(streets: TypedLike, share_of: int | None = None) -> str:
    """The QGIS style of a typed layer, as the text of a .qml file.

    Parameters
    ----------
    streets : a layer that `discover` or `apply_street_types` typed.
    share_of : the number of a type, to show its share of each street. By default the main type is shown.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.discover(TOWN).to_file("types.gpkg")
    >>> qml = gt.style_street_types("types.gpkg", share_of=1)
    >>> gt.write_layer(gt.read_layer("types.gpkg"), "first_type.gpkg", qml=qml)
    """
    return Result.read(streets).style(share_of)


def rename_street_types(
    streets: TypedLike,
    names: Mapping[int, str] | None = None,
    merge: Iterable[Iterable[int]] = (),
    model: StreetModel | PathLike | None = None,
) -> Result:
    """Rename and merge the types of a typed layer.

    Parameters
    ----------
    streets : a typed layer.
    names : new names, by type number.
    merge : groups of type numbers. Each group becomes one type, with the lowest number.
    model : the model that typed the layer, to rename it alike.

    Returns
    -------
    Result : with all of the layer's fields, and with the renamed `model` if one was given.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.discover(TOWN).to_file("types.gpkg")
    >>> renamed = gt.rename_street_types("types.gpkg", {1: "High streets"}, merge=[[1, 2]])
    >>> renamed.names[0]
    'High streets'
    >>> renamed.to_file("renamed.gpkg")
    """
    result = Result.read(streets)
    if model is not None:
        model, stored = load_street_model(model), result.fit.model.names
        if model.n_types != len(stored) or any(
            a and a != b for a, b in zip(stored, model.names, strict=True)
        ):
            raise GeoTopoError(
                f"The model's types are not those of layer '{result.streets.name}'. "
                "Choose the model that typed it."
            )
        result = replace(result, fit=replace(result.fit, model=model))
    return result.renamed(names, merge)
