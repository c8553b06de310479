"""Render a QGIS style (QML) from classes of symbols, with the templates in templates/."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader

from ...defaults.answers import ALIASES
from ...io.layer import name_field_in
from .legend import inert, printable
from .palette import INK, channels


class SymbolLayer(NamedTuple):
    """One layer of a QGIS symbol. Higher levels are drawn on top. A point on a polygon marks its middle."""

    geometry: str  # "point", "line" or "polygon"
    colour: str
    size: float  # in mm: a point's diameter, or the width of a line or of a polygon's outline
    level: int = 0
    opacity: float = 1.0  # which spares a polygon's outline
    options: Mapping[str, Any] = {}
    expressions: Mapping[str, str] = {}  # data-defined properties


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
