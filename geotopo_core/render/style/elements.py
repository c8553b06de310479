"""Build the XML elements of a QGIS style (QML), in the form that QGIS 3.22 and later read.

`geometry` is "point", "line" or "polygon". A size is in millimetres: a point's diameter, or the width of a
line or of a polygon's outline. `opacity` spares a polygon's outline, so 0 gives outlines only.
"""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring  # nosec B405 (only writes)

from ...defaults.maps import STREET_WIDTH_MM
from .legend import printable
from .palette import INK, channels

_DEFAULT_SIZE_MM = {"point": 2.4, "line": STREET_WIDTH_MM, "polygon": 0.3}
_CATEGORIES = {"renderer-v2": "Symbology", "labeling": "Labeling", "aliases": "Fields", "mapTip": "MapTips"}
_CATEGORIES |= {"attributeactions": "Actions", "fieldConfiguration": "Forms"}


def document(*parts: Element) -> str:
    """Return the text of a style that changes no more of a layer than its `parts` describe."""
    categories = "|".join(_CATEGORIES[part.tag] for part in parts)
    root = Element("qgis", version="3.22.0", styleCategories=categories, labelsEnabled="1")
    root.extend(parts)
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def categorised(
    field: str, values: Sequence[int | str], labels: Sequence[str], symbols: Sequence[Element]
) -> Element:
    renderer = Element("renderer-v2", type="categorizedSymbol", attr=field, symbollevels="1")
    categories = SubElement(renderer, "categories")
    for index, (value, label) in enumerate(zip(values, labels, strict=True)):
        SubElement(categories, "category", _entry(index, label), value=printable(str(value)))
    return with_symbols(renderer, symbols)


def graduated(
    expression: str, ranges: Sequence[tuple[float, float]], labels: Sequence[str], symbols: Sequence[Element]
) -> Element:
    renderer = Element(
        "renderer-v2",
        type="graduatedSymbol",
        attr=expression,
        symbollevels="1",
        graduatedMethod="GraduatedColor",
    )
    parent = SubElement(renderer, "ranges")
    for index, ((low, high), label) in enumerate(zip(ranges, labels, strict=True)):
        SubElement(parent, "range", _entry(index, label), lower=str(low), upper=str(high))
    return with_symbols(renderer, symbols)


def _entry(symbol: int, label: str) -> dict[str, str]:
    return {"symbol": str(symbol), "label": inert(label), "render": "true"}


def with_symbols(renderer: Element, symbols: Sequence[Element]) -> Element:
    parent = SubElement(renderer, "symbols")
    for index, symbol in enumerate(symbols):
        symbol.set("name", str(index))
        parent.append(symbol)
    return renderer


def line_labels(field: str, condition: str, largest_scale: int) -> Element:
    """Label lines with a field where `condition` holds. Those of one name share a label."""
    # OpenStreetMap writes two names as "a;b".
    expression = f"if({condition}, replace({quoted(field)}, ';', ' / '), NULL)"
    labelling = Element("labeling", type="simple")
    settings = SubElement(labelling, "settings")
    font = {"fontSize": "7.5", "fontSizeUnit": "Point", "textColor": _rgba(INK), "fontWeight": "50"}
    text = SubElement(settings, "text-style", font, fieldName=expression, isExpression="1")
    halo = {"bufferSize": "0.6", "bufferSizeUnits": "MM", "bufferColor": _rgba("#ffffff")}
    SubElement(text, "text-buffer", halo, bufferDraw="1", bufferOpacity="0.85", bufferJoinStyle="128")
    SubElement(settings, "text-format")
    # 3 is "curved", and 10 is "above the line, as the map is held".
    curved = {"placement": "3", "placementFlags": "10", "dist": "0.9", "distUnits": "MM", "priority": "5"}
    repeats = {"repeatDistance": "120", "repeatDistanceUnits": "MM"}
    SubElement(
        settings, "placement", curved | repeats, maxCurvedCharAngleIn="20", maxCurvedCharAngleOut="-20"
    )
    scales = {"scaleVisibility": "1", "scaleMin": "0", "scaleMax": str(largest_scale)}
    SubElement(settings, "rendering", scales, drawLabels="1", mergeLines="1", obstacle="0")
    return labelling


def callout_labels(field: str) -> Element:
    """Label every feature with level text near its middle, and a leader line where that is some way off."""
    labelling = line_labels(field, "TRUE", 0)
    settings = labelling[0]
    text, _, placement, rendering = settings
    text.set("fontSize", "6.5")
    settings[1].attrib.update(autoWrapLength="20", useMaxLineLengthForAutoWrap="1", multilineAlign="1")
    # 0 is "around the point". Older versions of QGIS ignore the maximum distance.
    placement.attrib = {
        "placement": "0",
        "dist": "1",
        "distUnits": "MM",
        "priority": "10",
        "layerType": "PointGeometry",
    }
    placement.attrib.update(
        maximumDistance="30", maximumDistanceUnit="MM", overlapHandling="AllowOverlapIfRequired"
    )
    placement.attrib.update(geometryGeneratorEnabled="1", geometryGeneratorType="PointGeometry")
    placement.set("geometryGenerator", "closest_point($geometry, centroid($geometry))")
    rendering.attrib = {"drawLabels": "1", "displayAll": "1", "obstacle": "0"}
    options = SubElement(SubElement(settings, "callout", type="simple"), "Option", type="Map")
    for name, value in {"enabled": "1", "minLength": "1.5", "minLengthUnit": "MM"}.items():
        SubElement(options, "Option", name=name, value=value, type="QString")
    return labelling


def symbols(
    geometry: str, colours: Sequence[str], sizes: Sequence[float] | None, opacity: float
) -> list[Element]:
    return [
        symbol(geometry, colour, sizes[index] if sizes else None, opacity, level=index + 1)
        for index, colour in enumerate(colours)
    ]


def symbol(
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
    add_layer(symbol, layer_class, level, {**options, "joinstyle": "round"})
    return symbol


def add_layer(symbol: Element, kind: str, level: int, options: Mapping[str, object]) -> Element:
    layer = SubElement(symbol, "layer", {"class": kind, "enabled": "1"})
    layer.set("pass", str(level))
    add_options(layer, options)
    return layer


def set_option(symbol: Element, name: str, value: str) -> None:
    """Set an option of a symbol's first layer. QGIS reads the last option of a name."""
    SubElement(symbol[0][0], "Option", name=name, type="QString", value=value)


def define(symbol_layer: Element, expressions: Mapping[str, str]) -> None:
    """Set data-defined properties of a symbol layer."""
    properties = {name: {"active": True, "type": 3, "expression": text} for name, text in expressions.items()}
    parent = SubElement(symbol_layer, "data_defined_properties")
    add_options(parent, {"name": "", "type": "collection", "properties": properties})


def add_options(parent: Element, options: Mapping[str, object], **attributes: str) -> None:
    group = SubElement(parent, "Option", attributes, type="Map")
    for name, value in options.items():
        if isinstance(value, Mapping):
            add_options(group, value, name=name)
        elif isinstance(value, bool):
            SubElement(group, "Option", name=name, type="bool", value=str(value).lower())
        else:
            SubElement(group, "Option", name=name, type="QString", value=str(value))


def _rgba(colour: str, opacity: float = 1.0) -> str:
    return ",".join(map(str, [*channels(colour), round(255 * opacity)]))


def quoted(field: str) -> str:
    """Quote a field's name for an expression."""
    return '"' + field.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Quote text for an expression."""
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def inert(text: str) -> str:
    """Escape text for a legend or a layout's label, which would evaluate whatever follows "[%"."""
    return printable(text).replace("[%", "[ %")
