"""The QGIS style of an answer, from the same symbology as its report's map."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from ...defaults.maps import UNIT_GROWTH
from ...defaults.uses import USE_LABELS
from ...io.layer import name_field_in
from . import elements, palette
from .fields import alias_element
from .legend import UNTYPED_LABEL
from .symbology import Columns, Symbology, by_category, by_class

_MM_PER_UNIT = 0.35
# Lines from this width on can have an outline, which adds so much to it.
_BOLD_MM, _OUTLINE_MM = 0.59, 0.9
# Outlined lines widen on zooming in, as do the typed streets below them.
_ZOOM_FACTOR = f"clamp(1, (1e4 / @map_scale) ^ {UNIT_GROWTH}, 2.7)"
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
    has_missing = (symbology.numbers == 0).any()
    numbers = [*range(1, len(symbology.labels) + 1), *([0] if has_missing else [])]
    labels, symbols = [[symbology.missing, *symbology.labels][number] for number in numbers], []
    for number in numbers:
        stroke, level = symbology.class_stroke(number), 1 + (number and symbology.levels[number - 1])
        width = round(_MM_PER_UNIT * stroke.width, 2)
        symbol = elements.symbol(geometry, stroke.colour, width if geometry == "line" else None, level=level)
        if dotted:
            elements.set_option(symbol, "line_style", "dot")
        if outline and width >= _BOLD_MM:
            symbol.insert(0, elements.symbol("line", outline, width + _OUTLINE_MM)[0])
            for line, mm in zip(symbol, (width + _OUTLINE_MM, width), strict=True):
                elements.define(line, {"outlineWidth": f"{mm:.2f} * {_ZOOM_FACTOR}"})
        symbols.append(symbol)
    if symbology.breaks:
        # QGIS cannot read an infinite bound, nor give NULL a range of its own.
        ranges = [*pairwise(min(max(bound, -1e30), 1e30) for bound in symbology.breaks), (-3e30, -1.5e30)]
        field = f"coalesce({elements.quoted(symbology.field)}, -2e30)" if has_missing else symbology.field
        renderer = elements.graduated(field, ranges[: len(numbers)], labels, symbols)
    else:
        # The empty value stands for all others.
        values = [*symbology.values, ""][: len(numbers)]
        renderer = elements.categorised(symbology.field, values, labels, symbols)
    parts = [renderer, alias_element(columns, aliases or {})]
    if geometry == "line" and (name := name_field_in(columns)):
        along = elements.line_labels(name, f"@map_scale <= {_ALL_NAMES_SCALE} OR {named}", _ANY_SCALE)
        parts.append(elements.callout_labels(name) if callouts else along)
    return elements.document(*parts)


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


def walk_qml(columns: Columns) -> str:
    return answer_qml(by_use(columns, width=4.6), columns, outline=palette.INK, named="TRUE")


def shortest_qml(columns: Columns) -> str:
    ones = 0 * columns["gt_step"] + 1
    plain = by_class(ones, ["The shortest way"], colours=[palette.INK], widths=1.7, expression="1")
    return answer_qml(plain, columns, dotted=True)
