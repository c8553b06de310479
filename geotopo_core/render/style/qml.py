"""Render a QGIS style (QML) from a symbology or from classes of symbols, with the templates in templates/."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader

from ...defaults.answers import ALIASES
from ...defaults.maps import UNIT_GROWTH
from ...io.layer import name_field_in
from ..wording import inert, printable
from .palette import INK, channels, type_colours
from .symbology import Columns, Symbology

_MM_PER_UNIT = 0.35
# Lines from this width on can have an outline, which adds so much to it.
_BOLD_MM, _OUTLINE_MM = 0.59, 0.9
# Outlined lines widen on zooming in, as do the typed streets below them.
_ZOOM_FACTOR = f"clamp(1, (1e4 / @map_scale) ^ {UNIT_GROWTH}, 2.7)"
_OWN_COLOUR = {"outlineColor": '"gt_colour"'}
# A point's diameter, and the width of a line and of a polygon's outline.
_SIZES_MM = {"point": 2.4, "line": 0.7, "polygon": 0.3}
_ALL_NAMES_SCALE, _ANY_SCALE = 10_000, 10_000_000


class SymbolLayer(NamedTuple):
    """One layer of a QGIS symbol. Higher levels are drawn on top. A point on a polygon marks its middle."""

    geometry: str  # "point", "line" or "polygon"
    colour: str
    size: float  # in mm: a point's diameter, or the width of a line or of a polygon's outline
    level: int = 0
    opacity: float = 1.0  # which spares a polygon's outline
    options: Mapping[str, Any] = {}
    expressions: Mapping[str, str] = {}  # data-defined properties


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
        mm = round(_MM_PER_UNIT * stroke.width, 2) if geometry == "line" else _SIZES_MM[geometry]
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


def categorised_qml(
    geometry: str,
    field: str,
    values: Sequence[int | str],
    *,
    labels: Sequence[str] = (),
    colours: Sequence[str] = (),
    opacity: float = 1.0,
) -> str:
    """Style a layer with one colour for each value. Later values are drawn on top."""
    pairs = enumerate(colours or type_colours(len(values)), 1)
    symbols = [
        [SymbolLayer(geometry, colour, _SIZES_MM[geometry], level, opacity)] for level, colour in pairs
    ]
    return render_qml(field, list(zip(values, labels or map(str, values), symbols, strict=True)))


def render_qml(
    field: str,
    classes: Sequence[tuple[Any, str, Sequence[SymbolLayer]]],
    columns: Mapping[str, Any] | None = None,
    aliases: Mapping[str, str] | None = None,
    street_names: tuple[str, int, bool] | None = None,
    template: str = "layer.qml",
    **values: Any,
) -> str:
    """Classify by `field`, which may be an expression. A class is a value or a range, a label and a symbol.

    `street_names` are labelled where a condition holds, up to a scale, and with callouts or along the lines.
    """
    columns = columns or {}
    known = {name: alias for name, alias in {**ALIASES, **(aliases or {})}.items() if name in columns}
    values |= {"field": field, "classes": classes, "columns": columns, "aliases": known, "INK": INK}
    name = name_field_in(columns)
    return (
        _environment()
        .get_template(template)
        .render(values, name_field=name, street_names=name and street_names)
    )


def quoted(field: str) -> str:
    """Quote a field's name for an expression."""
    return '"' + field.replace('"', '""') + '"'


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        printable=printable,
        inert=inert,
        quoted=quoted,
        rgba=lambda colour, opacity=1: ",".join(map(str, [*channels(colour), round(255 * opacity)])),
        # Text in a map tip must close neither an HTML tag nor the expression around it.
        as_entities=lambda text: re.sub(r"[^\w ]", lambda mark: f"&#{ord(mark[0])};", printable(text)),
        as_html=lambda field: f"replace(replace(to_string({quoted(field)}), '&', '&amp;'), '<', '&lt;')",
    )
    return environment
