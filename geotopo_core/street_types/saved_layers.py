"""Restyle and rename the types and themes of a saved typed layer."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..errors import GeoTopoError
from ..io.atomic import PathLike
from ..themes.theme import Theme, edit_themes, theme_fields
from ..utils.options import listed
from .corrections import corrections_in, with_corrections
from .loading import load_street_model
from .model import StreetModel
from .result import Result, TypedLike


def style_street_types(streets: TypedLike, share_of: int | None = None, *, show: str = "types") -> str:
    """The QGIS style of a typed layer, as the text of a .qml file.

    Parameters
    ----------
    streets : a layer that `discover` or `apply_street_types` typed.
    share_of : the number of a type, to show its share of each street. By default the main type is shown.
    show : "types", or "themes" for what the streets are known for.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.discover(TOWN).to_file("types.gpkg")
    >>> qml = gt.style_street_types("types.gpkg", share_of=1)
    >>> gt.write_layer(gt.read_layer("types.gpkg"), "first_type.gpkg", qml=qml)
    """
    return Result.read(streets).style(share_of, show=show)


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
    return _with_model(Result.read(streets), model).renamed(names, merge)


def rename_themes(
    streets: TypedLike,
    names: Mapping[str, str] | None = None,
    merge: Iterable[Iterable[str]] = (),
    hide: Iterable[str] = (),
    model: StreetModel | PathLike | None = None,
) -> Result:
    """Rename, merge and hide the themes of a result or a typed layer.

    Parameters
    ----------
    streets : a result, or a typed layer.
    names : new names, by present name. Themes that get the same name become one.
    merge : groups of present names. Each group becomes one theme, with the name of its first.
    hide : the themes whose streets should show none.
    model : the model that typed the layer, to change it alike. A result has its own.

    Returns
    -------
    Result : with new gt_theme and gt_theme_words, and with the changed `model` if there is one.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> result = gt.discover(TOWN)
    >>> gt.rename_themes(result, {result.themes[0].name: "Our best"}).themes[0].name
    'Our best'
    """
    result = _with_model(Result.read(streets), model)
    if "gt_theme" not in result.table.columns:
        raise GeoTopoError(f"Layer '{result.table.name}' has no themes. Find them with the default method.")
    old, fit = result.table.texts("gt_theme"), result.fit
    # A layer may have themes that the model lacks: the user may have typed them in.
    field = next((name for name in result.table.columns if name.startswith("gt_theme_w")), "gt_theme")
    in_layer = dict(zip(old, result.table.texts(field), strict=True))
    extra = in_layer.keys() - {"", *(theme.name for theme in fit.model.themes)}
    before = [*fit.model.themes, *(Theme.from_fields(name, in_layer[name]) for name in sorted(extra))]
    after = edit_themes(before, names or {}, merge, listed(hide))
    stored = after[: len(fit.model.themes)]
    themes = fit.themes and replace(fit.themes, themes=stored)
    fit = replace(fit, model=replace(fit.model, themes=stored), themes=themes)
    new = {was.name: now.name for was, now in zip(before, after, strict=True) if not now.hidden}
    return replace(result, fit=fit).with_fields(theme_fields(after, list(map(new.get, old))))


def _with_model(result: Result, model: StreetModel | PathLike | None) -> Result:
    """Return the result with the model that typed it, if one is given."""
    if model is not None:
        model, stored = load_street_model(model), result.fit.model.names
        if model.n_types > len(stored) or any(
            a and a != b for a, b in zip(stored, model.names, strict=False)
        ):
            raise GeoTopoError(
                f"The model's types are not those of layer '{result.streets.name}'. "
                "Choose the model that typed it."
            )
        # What was corrected by hand in the layer goes into the model, with any type that it added.
        for name, use in list(zip(stored, result.uses, strict=True))[model.n_types :]:
            model = model.with_type(name, use)
        model = with_corrections(model, corrections_in(result.table))
        result = replace(result, fit=replace(result.fit, model=model))
    return result
