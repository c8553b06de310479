"""The QGIS styles of typed streets and their themes, and of the land and buildings below them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...defaults import maps as defaults
from ...defaults.osm import GREEN_LAND, WATER
from ...io.layer import Layer
from ..wording import FADE_LABEL, LAND_LABELS, UNTYPED_LABEL
from . import palette
from .qml import SymbolLayer, answer_qml, categorised_qml, render_qml
from .symbology import Columns, Symbology, by_theme, by_type

# `symbology.unit_mm` as an expression.
_LEAST_MM, _MOST_MM = defaults.UNIT_RANGE_MM
_UNIT_MM = f"clamp({_LEAST_MM}, {defaults.UNIT_MM} * (1e4 / @map_scale) ^ {defaults.UNIT_GROWTH}, {_MOST_MM})"
_LEGEND_UNIT_MM, _LEGEND_TYPE_MM = 0.4, 1.3


def types_qml(names: Sequence[str], uses: Sequence[str] = (), columns: Columns | None = None) -> str:
    """Style streets by main type, as `by_type` draws them, with street names, aliases and a map tip.

    `columns` are all the fields of the layer to be styled. What needs another field is left out.
    """
    columns = columns or {"gt_type": np.arange(len(names) + 1)}
    symbology = by_type(names, uses or ["unknown"] * len(names), columns)
    classes: list[Any] = [
        (n, label, _type_symbol(symbology, n)) for n, label in enumerate(symbology.labels, 1)
    ]
    # The empty value stands for 0 and NULL. No street has a negative type: those are there for the legend.
    classes.append(("", UNTYPED_LABEL, _type_symbol(symbology, 0)))
    for index, (label, stroke) in enumerate(symbology.extra_legend(), 1):
        lines = (stroke.casing, stroke.casing_width), (stroke.colour, stroke.width)
        symbol = [SymbolLayer("line", colour, _LEGEND_UNIT_MM * width) for colour, width in lines if colour]
        classes += [(-index, label, symbol)] if label != UNTYPED_LABEL else []
    return _typed_qml("gt_type", classes, names, symbology.colours, columns)


def share_qml(
    number: int, names: Sequence[str], uses: Sequence[str] = (), columns: Columns | None = None
) -> str:
    """Style streets by their share of one type, the highest on top."""
    ranges, name, classes = list(pairwise(defaults.SHARE_BREAKS)), names[number - 1] or f"type {number}", []
    for level, ((low, high), colour) in enumerate(
        zip(ranges, palette.ramp_colours(len(ranges)), strict=True), 1
    ):
        line = SymbolLayer("line", colour, defaults.STREET_WIDTH_MM * (0.6 + high), level)
        classes.append(((low, high), f"{low:.0%} to {high:.0%} {name}", [line]))
    classes.append(
        ((-1, -1), UNTYPED_LABEL, [SymbolLayer("line", palette.UNTYPED, defaults.UNTYPED_WIDTH_MM)])
    )
    colours = palette.use_colours(uses or ["unknown"] * len(names))
    return _typed_qml(f"if(gt_type > 0, gt_p{number}, -1)", classes, names, colours, columns or {})


def _typed_qml(
    field: str, classes: Any, names: Sequence[str], colours: Sequence[str], columns: Columns
) -> str:
    names = [name or f"Type {number}" for number, name in enumerate(names, 1)]
    aliases = {f"gt_p{number}": f"Share of {number} {name}" for number, name in enumerate(names, 1)}
    rules = [rule for needed, rule in defaults.NAMED_FROM_SCALE.items() if needed in {"", *columns}]
    condition = " OR ".join(f"@map_scale <= {scale} AND {test}" for scale, test in rules)
    tip: dict[str, Any] = {"names": names, "colours": colours, "untyped": UNTYPED_LABEL}
    return render_qml(field, classes, columns, aliases, (condition, max(rules)[0], False), "typed.qml", **tip)


def _type_symbol(symbology: Symbology, number: int) -> list[SymbolLayer]:
    """Build a type's symbol. Its expressions need a feature, so the legend shows the fixed values."""
    colour, plain, *_ = symbology.class_stroke(number)
    # Reading a field keeps the legend from using this width.
    width = f"if(gt_type IS gt_type, {plain}, 0)"
    if number and symbology.activity is not None:
        steps = zip(defaults.ACTIVITY_BREAKS[::-1], defaults.ACTIVITY_WIDTHS[::-1], strict=True)
        width = _case("gt_activity >=", steps, plain)
    line = {"outlineWidth": f"{_UNIT_MM} * {width}"}
    if number and symbology.mixed is not None:
        line["outlineColor"] = f"if(gt_share < {defaults.MIXED_BELOW}, '{palette.paler(colour)}', '{colour}')"
    casing = {
        "enabled": f"coalesce(gt_movement, '') IN {tuple(palette.CASINGS)}",
        "outlineColor": _case("gt_movement =", palette.CASINGS.items()),
        "outlineWidth": f"{_UNIT_MM} * ({width} + {_case('gt_movement =', defaults.CASING_WIDTHS.items())})",
    }
    below = [] if symbology.movement is None else [SymbolLayer("line", palette.INK, 0, 0, 0, {}, casing)]
    size, level = (
        (_LEGEND_TYPE_MM, symbology.levels[number - 1] + 1) if number else (defaults.UNTYPED_WIDTH_MM, 1)
    )
    return [*below, SymbolLayer("line", colour, size, level, expressions=line)]


def _case(test: str, results: Iterable[tuple[Any, Any]], otherwise: Any = "NULL") -> str:
    cases = " ".join(f"WHEN {test} {key!r} THEN {value!r}" for key, value in results)
    return f"CASE {cases} ELSE {otherwise} END"


def themes_qml(layer: Layer, order: Sequence[str] = ()) -> str:
    """Return the QGIS style of the themes. Streets that have one are named at any scale."""
    drawn = by_theme(layer, order)
    return answer_qml(replace(drawn, labels=drawn.values), layer.columns, named="gt_theme IS NOT NULL")


def land_qml() -> str:
    """Style the polygons of `land_to_draw`, pale enough to lie under the streets."""
    classes = [
        (cover, LAND_LABELS[cover], [SymbolLayer("polygon", c, 0.3)]) for cover, c in palette.LAND.items()
    ]
    white = {"fillColor": "color_rgba(255, 255, 255, round(255 * opacity))"}
    fade = SymbolLayer("polygon", "#ffffff", 0, 0, 0, {"outline_style": "no"}, white)
    return render_qml("cover", [*classes, ("fade", FADE_LABEL, [fade])])


def places_qml() -> str:
    """Style venues' outlines as a faint area with a dot, in grey so that they do not look like types."""
    symbol = [
        SymbolLayer("polygon", palette.UNTYPED, 0.15, 0, 0.25),
        SymbolLayer("point", palette.PLACE, 1.3, 1),
    ]
    return render_qml("", [("", "", symbol)])


def buildings_qml() -> str:
    return render_qml("building", [("", "Building", [SymbolLayer("polygon", "#dedad5", 0.1)])])


def osm_land_qml() -> str:
    water, green = (", ".join(f"'{use}'" for use in uses) for uses in (WATER, GREEN_LAND))
    field = f"if(landuse IN ({water}), 'Water', if(landuse IN ({green}), 'Green', 'Other land'))"
    return categorised_qml(
        "polygon", field, ["Other land", "Green", "Water"], colours=["#f6f4f1", *palette.LAND.values()]
    )
