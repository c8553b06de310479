"""The QGIS styles of typed streets, and of the land and buildings below them, as QML text."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element  # nosec B405 (only writes)

import numpy as np

from ...defaults import maps as defaults
from ...defaults.osm import GREEN_LAND, WATER
from ...io.layer import name_field_in
from . import elements, palette
from .elements import literal
from .fields import aliases_and_tip
from .legend import FADE_LABEL, LAND_LABELS, UNTYPED_LABEL
from .symbology import Columns, Stroke, Symbology, by_type

# `symbology.unit_mm` as an expression.
_LEAST_MM, _MOST_MM = defaults.UNIT_RANGE_MM
_UNIT_MM = f"clamp({_LEAST_MM}, {defaults.UNIT_MM} * (1e4 / @map_scale) ^ {defaults.UNIT_GROWTH}, {_MOST_MM})"
# Which streets are labelled from each scale of `NAMED_FROM_SCALE` on.
_NAMED = {
    "all": "TRUE",
    "gt_activity": f"gt_activity >= {defaults.ACTIVITY_BREAKS[0]}",
    "gt_movement": "gt_movement = 'main'",
}
_LEGEND_UNIT_MM, _LEGEND_TYPE_MM = 0.4, 1.3


def types_qml(names: Sequence[str], uses: Sequence[str] = (), columns: Columns | None = None) -> str:
    """Style streets by main type, as `by_type` draws them, with street names, aliases and a map tip.

    `columns` are all the fields of the layer to be styled. What needs another field is left out.
    """
    columns = columns or {"gt_type": np.arange(len(names) + 1)}
    symbology = by_type(names, uses or ["unknown"] * len(names), columns)
    # No street has a negative type: those are there for the legend. The empty value stands for 0 and NULL.
    extras = {label: stroke for label, stroke in symbology.extra_legend() if label != symbology.missing}
    numbers = range(1, len(names) + 1)
    renderer = elements.categorised(
        "gt_type",
        [*numbers, "", *range(-1, -1 - len(extras), -1)],
        [*symbology.labels, symbology.missing, *extras],
        [
            *(_type_symbol(symbology, number) for number in [*numbers, 0]),
            *map(_legend_symbol, extras.values()),
        ],
    )
    return _typed_document(renderer, names, symbology.colours, columns)


def share_qml(
    number: int, names: Sequence[str], uses: Sequence[str] = (), columns: Columns | None = None
) -> str:
    """Style streets by their share of one type, the highest on top."""
    ranges, name = list(pairwise(defaults.SHARE_BREAKS)), names[number - 1] or f"type {number}"
    sizes = [defaults.STREET_WIDTH_MM * (0.6 + high) for _, high in ranges]
    symbols = elements.symbols("line", palette.ramp_colours(len(ranges)), sizes, 1.0)
    renderer = elements.graduated(
        f"if(gt_type > 0, gt_p{number}, -1)",
        [*ranges, (-1.0, -1.0)],
        [*(f"{low:.0%} to {high:.0%} {name}" for low, high in ranges), UNTYPED_LABEL],
        [*symbols, elements.symbol("line", palette.UNTYPED, defaults.UNTYPED_WIDTH_MM)],
    )
    return _typed_document(
        renderer, names, palette.use_colours(uses or ["unknown"] * len(names)), columns or {}
    )


def land_qml() -> str:
    """Style the polygons of `land_to_draw`, pale enough to lie under the streets."""
    fade = elements.symbol("polygon", "#ffffff", opacity=palette.FADE_OPACITY, level=3)
    elements.set_option(fade, "outline_style", "no")
    symbols = [*elements.symbols("polygon", list(palette.LAND.values()), None, 1), fade]
    labels = [*LAND_LABELS.values(), FADE_LABEL]
    return elements.document(elements.categorised("cover", [*palette.LAND, "fade"], labels, symbols))


def places_qml() -> str:
    """Style venues' outlines as a faint area with a dot, in grey so that they do not look like types."""
    area = elements.symbol("polygon", palette.UNTYPED, 0.15, opacity=0.25)
    dot = elements.symbol("point", palette.PLACE, 1.3)
    middle = elements.add_layer(area, "CentroidFill", 1, {"point_on_surface": 1, "point_on_all_parts": 0})
    dot.set("name", "@0@1")
    middle.append(dot)
    renderer = Element("renderer-v2", type="singleSymbol", symbollevels="1")
    return elements.document(elements.with_symbols(renderer, [area]))


def buildings_qml() -> str:
    # The empty value stands for every other.
    return categorised_qml("polygon", "building", [""], labels=["Building"], colours=["#dedad5"], sizes=[0.1])


def osm_land_qml() -> str:
    water, green = (", ".join(f"'{use}'" for use in uses) for uses in (WATER, GREEN_LAND))
    return categorised_qml(
        "polygon",
        f"if(landuse IN ({water}), 'water', if(landuse IN ({green}), 'green', 'other'))",
        ["other", "green", "water"],
        labels=["Other land", "Green", "Water"],
        colours=["#f6f4f1", "#e2f0d9", "#d9eaf5"],
        sizes=[0.1] * 3,
    )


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
    """Style a layer with one colour for each value. Later values are drawn on top."""
    labels = labels or [str(value) for value in values]
    symbols = elements.symbols(geometry, colours or palette.type_colours(len(values)), sizes, opacity)
    return elements.document(elements.categorised(field, values, labels, symbols))


def _typed_document(renderer: Element, names: Sequence[str], colours: Sequence[str], columns: Columns) -> str:
    labelling = []
    if field := name_field_in(columns):
        scales = {key: scale for key, scale in defaults.NAMED_FROM_SCALE.items() if key in {"all", *columns}}
        shown = " OR ".join(f"@map_scale <= {scale} AND {_NAMED[key]}" for key, scale in scales.items())
        labelling.append(elements.line_labels(field, shown, max(scales.values())))
    return elements.document(renderer, *labelling, *aliases_and_tip(names, colours, columns))


def _type_symbol(symbology: Symbology, number: int) -> Element:
    """Build a type's symbol. Its expressions need a feature, so the legend shows the fixed values."""
    stroke = symbology.class_stroke(number)
    level, size = (
        (symbology.levels[number - 1] + 1, _LEGEND_TYPE_MM) if number else (1, defaults.UNTYPED_WIDTH_MM)
    )
    symbol = elements.symbol("line", stroke.colour, size, level=level)
    # Reading a field keeps the legend from using this width.
    width = f"if(gt_type IS gt_type, {stroke.width}, 0)"
    if number and symbology.activity is not None:
        steps = list(zip(defaults.ACTIVITY_BREAKS, defaults.ACTIVITY_WIDTHS, strict=True))[::-1]
        cases = " ".join(f"WHEN gt_activity >= {least} THEN {wide}" for least, wide in steps)
        width = f"CASE {cases} ELSE {stroke.width} END"
    line = {"outlineWidth": f"{_UNIT_MM} * {width}"}
    if number and symbology.mixed is not None:
        pale, full = literal(palette.paler(stroke.colour)), literal(stroke.colour)
        line["outlineColor"] = f"if(gt_share < {defaults.MIXED_BELOW}, {pale}, {full})"
    elements.define(symbol[0], line)
    if symbology.movement is not None:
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


def _legend_symbol(stroke: Stroke) -> Element:
    symbol = elements.symbol("line", stroke.colour, _LEGEND_UNIT_MM * stroke.width)
    if stroke.casing:
        symbol.insert(0, elements.symbol("line", stroke.casing, _LEGEND_UNIT_MM * stroke.casing_width)[0])
    return symbol
