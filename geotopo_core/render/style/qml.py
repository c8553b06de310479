"""QGIS styles as QML text, in the form that QGIS 3.22 and later read.

`geometry` is "point", "line" or "polygon". A size is in millimetres: the diameter of a point, the
width of a line or of a polygon's outline. `opacity` spares a polygon's outline, so 0 gives outlines only.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element  # nosec B405 (only writes)

import numpy as np

from ...defaults import maps as defaults
from ...io.layer import name_field_in
from . import elements, palette
from .elements import literal, quoted
from .fields import about_fields
from .legend import LAND_LABELS, UNTYPED_LABEL, range_label
from .look import Look, Pen, by_type

Columns = Mapping[str, np.ndarray]

# What `look.unit_mm` computes.
_LEAST_MM, _MOST_MM = defaults.UNIT_RANGE_MM
_UNIT_MM = f"clamp({_LEAST_MM}, {defaults.UNIT_MM} * (1e4 / @map_scale) ^ {defaults.UNIT_GROWTH}, {_MOST_MM})"
_NAMED = {
    "all": "TRUE",
    "gt_activity": f"gt_activity >= {defaults.ACTIVITY_BREAKS[0]}",
    "gt_movement": "gt_movement = 'main'",
}
_LEGEND_UNIT_MM, _LEGEND_TYPE_MM = 0.4, 1.3


def types_qml(names: Sequence[str], uses: Sequence[str] = (), columns: Columns | None = None) -> str:
    """Streets by main type, as `look.by_type` draws them, with names, aliases and a map tip.

    `columns` are all the fields of the layer to be styled. The style leaves out what they cannot feed.
    """
    columns = columns or {"gt_type": np.arange(len(names) + 1)}
    look = by_type(names, uses or ["unknown"] * len(names), columns)
    # No street has a negative type: those are there for the legend. The empty value stands for 0 and NULL.
    key = [entry for entry in look.key() if entry.label != look.missing]
    numbers = range(1, len(names) + 1)
    renderer = elements.categorised(
        "gt_type",
        [*numbers, "", *range(-1, -1 - len(key), -1)],
        [*look.labels, look.missing, *(entry.label for entry in key)],
        [*(_street(look, number) for number in [*numbers, 0]), *(_sample(e.pen) for e in key)],
    )
    return _of_streets(renderer, names, look.colours, columns)


def share_qml(
    number: int, names: Sequence[str], uses: Sequence[str] = (), columns: Columns | None = None
) -> str:
    """Streets by their share of one type, the highest on top."""
    ranges, name = list(pairwise(defaults.SHARE_BREAKS)), names[number - 1] or f"type {number}"
    sizes = [defaults.STREET_WIDTH_MM * (0.6 + high) for _, high in ranges]
    symbols = elements.symbols("line", palette.ramp_colours(len(ranges)), sizes, 1.0)
    renderer = elements.graduated(
        f"if(gt_type > 0, gt_p{number}, -1)",
        [*ranges, (-1.0, -1.0)],
        [*(f"{low:.0%} to {high:.0%} {name}" for low, high in ranges), UNTYPED_LABEL],
        [*symbols, elements.symbol("line", palette.UNTYPED, defaults.UNTYPED_WIDTH_MM)],
    )
    return _of_streets(renderer, names, palette.use_colours(uses or ["unknown"] * len(names)), columns or {})


def land_qml() -> str:
    """Parks and water by the field `cover`, pale enough to lie under the streets."""
    cases = (
        f"WHEN cover = '{cover}' THEN '{name}'" for name, own in defaults.GROUNDS.items() for cover in own
    )
    return categorised_qml(
        "polygon",
        f"CASE {' '.join(cases)} END",
        list(palette.LAND),
        labels=[LAND_LABELS[cover] for cover in palette.LAND],
        colours=list(palette.LAND.values()),
    )


def places_qml() -> str:
    """Polygons down to specks, as a faint area with a dot. Grey, or they would read as street types."""
    area = elements.symbol("polygon", palette.UNTYPED, 0.15, opacity=0.25)
    dot = elements.symbol("point", palette.PLACE, 1.3)
    middle = elements.add_layer(area, "CentroidFill", 1, {"point_on_surface": 1, "point_on_all_parts": 0})
    dot.set("name", "@0@1")
    middle.append(dot)
    renderer = Element("renderer-v2", type="singleSymbol", symbollevels="1")
    return elements.document(elements.with_symbols(renderer, [area]))


def categorised_qml(
    geometry: str,
    field: str,
    values: Sequence[int | str],
    *,
    labels: Sequence[str] | None = None,
    colours: Sequence[str] | None = None,
    sizes: Sequence[float] | None = None,
    opacity: float = 1.0,
) -> str:
    """One colour per value, later values on top."""
    labels = labels or [str(value) for value in values]
    symbols = elements.symbols(geometry, colours or palette.type_colours(len(values)), sizes, opacity)
    return elements.document(elements.categorised(field, values, labels, symbols))


def graduated_qml(
    geometry: str,
    field: str,
    breaks: Sequence[float],
    *,
    labels: Sequence[str] | None = None,
    colours: Sequence[str] | None = None,
    sizes: Sequence[float] | None = None,
    opacity: float = 1.0,
    missing: str | None = None,
) -> str:
    """One colour between each two breaks, later classes on top. The outer breaks may be infinite.

    With a label in `missing`, NULL is drawn grey.
    """
    ranges = [(float(low), float(high)) for low, high in pairwise(breaks)]
    labels = labels or [range_label(low, high) for low, high in ranges]
    symbols = elements.symbols(geometry, colours or palette.ramp_colours(len(ranges)), sizes, opacity)
    # QGIS cannot read an infinite bound, nor give NULL a class of its own.
    ranges = [(max(low, -1e30), min(high, 1e30)) for low, high in ranges]
    if missing is None:
        return elements.document(elements.graduated(field, ranges, labels, symbols))
    grey = elements.symbol(
        geometry, palette.UNTYPED, defaults.UNTYPED_WIDTH_MM if geometry == "line" else None, opacity
    )
    renderer = elements.graduated(
        f"coalesce({quoted(field)}, -2e30)",
        [*ranges, (-3e30, -1.5e30)],
        [*labels, missing],
        [*symbols, grey],
    )
    return elements.document(renderer)


def _of_streets(renderer: Element, names: Sequence[str], colours: Sequence[str], columns: Columns) -> str:
    labelling = []
    if field := name_field_in(columns):
        scales = {key: scale for key, scale in defaults.NAMED_FROM_SCALE.items() if key in {"all", *columns}}
        shown = " OR ".join(f"@map_scale <= {scale} AND {_NAMED[key]}" for key, scale in scales.items())
        labelling.append(elements.line_labels(f"if({shown}, {quoted(field)}, NULL)", max(scales.values())))
    return elements.document(renderer, *labelling, *about_fields(names, colours, columns))


def _street(look: Look, number: int) -> Element:
    """A type's symbol. The legend has no street to go by, and shows the fixed values."""
    pen = look.class_pen(number)
    level, size = (look.levels[number - 1] + 1, _LEGEND_TYPE_MM) if number else (1, defaults.UNTYPED_WIDTH_MM)
    symbol = elements.symbol("line", pen.colour, size, level=level)
    # Reading a field keeps the legend from using this width.
    width = f"if(gt_type IS gt_type, {pen.width}, 0)"
    if number and look.activity is not None:
        steps = list(zip(defaults.ACTIVITY_BREAKS, defaults.ACTIVITY_WIDTHS, strict=True))[::-1]
        cases = " ".join(f"WHEN gt_activity >= {least} THEN {wide}" for least, wide in steps)
        width = f"CASE {cases} ELSE {pen.width} END"
    line = {"outlineWidth": f"{_UNIT_MM} * {width}"}
    if number and look.mixed is not None:
        pale, full = literal(palette.paler(pen.colour)), literal(pen.colour)
        line["outlineColor"] = f"if(gt_share < {defaults.MIXED_BELOW}, {pale}, {full})"
    elements.define(symbol[0], line)
    if look.movement is not None:
        symbol.insert(0, _casing(width))
    return symbol


def _casing(width: str) -> Element:
    def by_movement(values: Mapping[str, object]) -> str:
        cases = " ".join(f"WHEN gt_movement = '{kind}' THEN {value!r}" for kind, value in values.items())
        return f"CASE {cases} END"

    (casing,) = elements.symbol("line", palette.INK, 0.0, opacity=0)
    expressions = {
        "enabled": f"coalesce(gt_movement, '') IN {tuple(palette.CASINGS)}",
        "outlineColor": by_movement(palette.CASINGS),
        "outlineWidth": f"{_UNIT_MM} * ({width} + {by_movement(defaults.CASING_WIDTHS)})",
    }
    elements.define(casing, expressions)
    return casing


def _sample(pen: Pen) -> Element:
    symbol = elements.symbol("line", pen.colour, _LEGEND_UNIT_MM * pen.width)
    if pen.casing:
        symbol.insert(0, elements.symbol("line", pen.casing, _LEGEND_UNIT_MM * pen.casing_width)[0])
    return symbol
