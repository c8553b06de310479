"""The QGIS style of an answer, from the same symbology as its report's map."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from ...defaults.maps import UNIT_GROWTH
from ...defaults.uses import USE_LABELS
from . import palette
from .document import SymbolLayer, quoted, render_qml
from .legend import UNTYPED_LABEL
from .symbology import Columns, Symbology, by_category

_MM_PER_UNIT = 0.35
# Lines from this width on can have an outline, which adds so much to it.
_BOLD_MM, _OUTLINE_MM = 0.59, 0.9
# Outlined lines widen on zooming in, as do the typed streets below them.
_ZOOM_FACTOR = f"clamp(1, (1e4 / @map_scale) ^ {UNIT_GROWTH}, 2.7)"
_OWN_COLOUR = {"outlineColor": quoted("gt_colour")}
_ALL_NAMES_SCALE, _ANY_SCALE = 10_000, 10_000_000


def answer_qml(
    symbology: Symbology,
    columns: Columns,
    *,
    aliases: Mapping[str, str] | None = None,
    outline: str = "",
    named: str = "FALSE",
    geometry: str = "line",
    dotted: bool = False,
    callouts: bool = False,
) -> str:
    """Return the QML text for a layer with these `columns`.

    `aliases` are plain names for its new fields. Bold lines get an `outline` of that colour. Street names
    appear on zooming in, and at any scale where the expression `named` holds. With `callouts`, every feature
    is named, however crowded the map.
    """
    numbers = [*range(1, len(symbology.labels) + 1), *([0] if (symbology.numbers == 0).any() else [])]
    # The empty value stands for all others.
    field, values, classes = symbology.field, [*symbology.values, ""], []
    if symbology.breaks:
        # QGIS cannot read an infinite bound, nor give NULL a range of its own.
        values = [*pairwise(min(max(bound, -1e30), 1e30) for bound in symbology.breaks), (-3e30, -1.5e30)]
        field = f"coalesce({quoted(field)}, -2e30)" if 0 in numbers else field
    for number, value, label in zip(numbers, values, [*symbology.labels, symbology.missing], strict=False):
        stroke, level = symbology.class_stroke(number), 1 + (number and symbology.levels[number - 1])
        mm = {"line": round(_MM_PER_UNIT * stroke.width, 2), "point": 2.4, "polygon": 0.3}[geometry]
        symbol = [
            SymbolLayer(geometry, stroke.colour, mm, level, options={"line_style": "dot"} if dotted else {})
        ]
        if outline and mm >= _BOLD_MM:
            lines = SymbolLayer("line", outline, round(mm + _OUTLINE_MM, 2)), *symbol
            symbol = [
                own._replace(expressions={"outlineWidth": f"{own.size} * {_ZOOM_FACTOR}"}) for own in lines
            ]
        if symbology.own_colours is not None:
            symbol[-1] = symbol[-1]._replace(expressions={**symbol[-1].expressions, **_OWN_COLOUR})
        classes.append((value, label, symbol))
    names = ("TRUE" if callouts else f"@map_scale <= {_ALL_NAMES_SCALE} OR {named}", _ANY_SCALE, callouts)
    return render_qml(field, classes, columns, aliases, names if geometry == "line" else None)


def by_use(columns: Columns, widths: Mapping[str, float] | None = None, width: float = 3.4) -> Symbology:
    """Draw lines by `gt_use`, or by `gt_name` where no use is known. `widths` are for some of the uses."""
    labels = {use: label for use, label in USE_LABELS.items() if use in columns["gt_use"]}
    style: dict[str, Any] = {"missing": UNTYPED_LABEL, "widths": width}
    if labels.keys() <= {"unknown"}:
        return by_category(
            columns, "gt_name", {n: n for n in sorted(filter(None, {*columns["gt_name"]}))}, **style
        )
    style["widths"] = [(widths or {}).get(use, width) for use in labels]
    return by_category(columns, "gt_use", labels, colours=palette.use_colours(list(labels)), **style)
