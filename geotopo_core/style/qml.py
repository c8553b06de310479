"""QGIS styles as QML text, in the form that QGIS 3.22 and later read.

`geometry` is "point", "line" or "polygon". A size is in millimetres: the diameter of a point, the
width of a line or of a polygon's outline. `opacity` spares a polygon's outline, so 0 gives outlines only.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..defaults.maps import MIXED_BELOW, MIXED_PALENESS, SHARE_BREAKS, STREET_WIDTH_MM, UNTYPED_WIDTH_MM
from .legend import MIXED_LABEL, UNTYPED_LABEL, printable, type_labels
from .palette import PLACE, UNTYPED, channels, paler, ramp_colours, type_colours

_DEFAULT_SIZE_MM = {"point": 2.4, "line": STREET_WIDTH_MM, "polygon": 0.3}


def types_qml(names: Sequence[str]) -> str:
    """Streets by dominant type: mixed ones paler, untyped ones grey and underneath."""
    numbers = range(1, len(names) + 1)
    symbols = [_symbol("line", colour, level=1) for colour in type_colours(len(names))]
    for symbol in symbols:
        _define_colour(
            symbol,
            f"if(gt_share < {MIXED_BELOW}, "
            f"color_mix_rgb(@symbol_color, '#ffffff', {MIXED_PALENESS}), @symbol_color)",
        )
    return _categorised(
        "gt_type",
        # No street has the type -1, which is there for the legend. The empty value stands for 0 and NULL.
        [*numbers, -1, ""],
        [*type_labels(names), MIXED_LABEL, UNTYPED_LABEL],
        [*symbols, _symbol("line", paler(type_colours(1)[0])), _symbol("line", UNTYPED, UNTYPED_WIDTH_MM)],
    )


def share_qml(number: int, name: str = "") -> str:
    """Streets by their share of one type, the highest on top."""
    ranges = list(pairwise(SHARE_BREAKS))
    symbols = [
        _symbol("line", colour, STREET_WIDTH_MM * (0.6 + high), level=level)
        for level, (colour, (_, high)) in enumerate(zip(ramp_colours(len(ranges)), ranges, strict=True), 1)
    ]
    return _graduated(
        f"if(gt_type > 0, gt_p{number}, -1)",
        [*ranges, (-1.0, -1.0)],
        [*(f"{low:.0%} to {high:.0%} {name or f'type {number}'}" for low, high in ranges), UNTYPED_LABEL],
        [*symbols, _symbol("line", UNTYPED, UNTYPED_WIDTH_MM)],
    )


def places_qml() -> str:
    """Polygons down to specks, as a faint area with a dot. Grey, or they would read as street types."""
    area, dot = _symbol("polygon", UNTYPED, 0.15, opacity=0.25), _symbol("point", PLACE, 1.3)
    middle = SubElement(area, "layer", {"class": "CentroidFill", "pass": "1", "enabled": "1"})
    _add_options(middle, {"point_on_surface": 1, "point_on_all_parts": 0})
    dot.set("name", "@0@1")
    middle.append(dot)
    return _document(Element("renderer-v2", type="singleSymbol", symbollevels="1"), [area])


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
    symbols = _symbols(geometry, colours or type_colours(len(values)), sizes, opacity)
    return _categorised(field, values, labels, symbols)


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
    labels = labels or [_range_label(low, high) for low, high in ranges]
    symbols = _symbols(geometry, colours or ramp_colours(len(ranges)), sizes, opacity)
    # QGIS cannot read an infinite bound, nor give NULL a class of its own.
    ranges = [(max(low, -1e30), min(high, 1e30)) for low, high in ranges]
    if missing is None:
        return _graduated(field, ranges, labels, symbols)
    grey = _symbol(geometry, UNTYPED, UNTYPED_WIDTH_MM if geometry == "line" else None, opacity)
    return _graduated(
        f"coalesce({_quoted(field)}, -2e30)",
        [*ranges, (-3e30, -1.5e30)],
        [*labels, missing],
        [*symbols, grey],
    )


def _range_label(low: float, high: float) -> str:
    if low == -float("inf"):
        return f"up to {high:,.7g}"
    return f"over {low:,.7g}" if high == float("inf") else f"{low:,.7g} to {high:,.7g}"


def _categorised(
    field: str, values: Sequence[int | str], labels: Sequence[str], symbols: Sequence[Element]
) -> str:
    renderer = Element("renderer-v2", type="categorizedSymbol", attr=field, symbollevels="1")
    categories = SubElement(renderer, "categories")
    for index, (value, label) in enumerate(zip(values, labels, strict=True)):
        SubElement(categories, "category", _entry(index, label), value=printable(str(value)))
    return _document(renderer, symbols)


def _graduated(
    expression: str, ranges: Sequence[tuple[float, float]], labels: Sequence[str], symbols: Sequence[Element]
) -> str:
    renderer = Element(
        "renderer-v2",
        type="graduatedSymbol",
        attr=expression,
        symbollevels="1",
        graduatedMethod="GraduatedColor",
    )
    parent = SubElement(renderer, "ranges")
    for index, ((low, high), label) in enumerate(zip(ranges, labels, strict=True)):
        SubElement(parent, "range", _entry(index, label), lower=repr(low), upper=repr(high))
    return _document(renderer, symbols)


def _entry(symbol: int, label: str) -> dict[str, str]:
    # A legend evaluates whatever follows "[%" as an expression.
    return {"symbol": str(symbol), "label": printable(label).replace("[%", "[ %"), "render": "true"}


def _document(renderer: Element, symbols: Sequence[Element]) -> str:
    parent = SubElement(renderer, "symbols")
    for index, symbol in enumerate(symbols):
        symbol.set("name", str(index))
        parent.append(symbol)
    root = Element("qgis", version="3.22.0", styleCategories="Symbology")
    root.append(renderer)
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def _symbols(
    geometry: str, colours: Sequence[str], sizes: Sequence[float] | None, opacity: float
) -> list[Element]:
    return [
        _symbol(geometry, colour, sizes[index] if sizes else None, opacity, level=index + 1)
        for index, colour in enumerate(colours)
    ]


def _symbol(
    geometry: str, colour: str, size: float | None = None, opacity: float = 1.0, *, level: int = 0
) -> Element:
    size = _DEFAULT_SIZE_MM[geometry] if size is None else size
    fill = _rgba(colour, opacity)
    kind, layer_class, options = {
        "point": (
            "marker",
            "SimpleMarker",
            {"name": "circle", "color": fill, "size": size, "outline_color": _rgba("#ffffff", opacity)},
        ),
        "line": ("line", "SimpleLine", {"line_color": fill, "line_width": size, "capstyle": "round"}),
        "polygon": (
            "fill",
            "SimpleFill",
            {"color": fill, "outline_color": _rgba(colour), "outline_width": size},
        ),
    }[geometry]
    symbol = Element("symbol", type=kind, alpha="1", clip_to_extent="1")
    layer = SubElement(symbol, "layer", {"class": layer_class, "pass": str(level), "enabled": "1"})
    _add_options(layer, {**options, "joinstyle": "round"})
    return symbol


def _define_colour(line_symbol: Element, expression: str) -> None:
    colour = {"active": True, "type": 3, "expression": expression}
    parent = SubElement(line_symbol[0], "data_defined_properties")
    _add_options(parent, {"name": "", "type": "collection", "properties": {"outlineColor": colour}})


def _add_options(parent: Element, options: Mapping[str, object], **attributes: str) -> None:
    group = SubElement(parent, "Option", attributes, type="Map")
    for name, value in options.items():
        if isinstance(value, Mapping):
            _add_options(group, value, name=name)
        elif isinstance(value, bool):
            SubElement(group, "Option", name=name, type="bool", value=str(value).lower())
        else:
            SubElement(group, "Option", name=name, type="QString", value=str(value))


def _rgba(colour: str, opacity: float = 1.0) -> str:
    return ",".join(map(str, [*channels(colour), round(255 * opacity)]))


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"'
