"""The QML styles, as QGIS draws them."""

import math
from collections import Counter

import numpy as np
import pytest
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QTextDocument
from qgis.PyQt.QtXml import QDomDocument

from geotopo_core.render.style.palette import (
    CASINGS,
    LAND,
    PLACE,
    UNTYPED,
    channels,
    paler,
    ramp_colours,
    type_colours,
    use_colours,
)
from geotopo_core.render.style.qml import answer_qml, categorised_qml
from geotopo_core.render.style.streets import land_qml, places_qml, share_qml, types_qml
from geotopo_core.render.style.symbology import by_range, by_type, unit_mm
from geotopo_core.render.wording import MIXED_LABEL

USES = ["shopping", "residential"]
SHAPES = {
    "line": ("LineString", "LINESTRING ({x} -1, {x} 1)"),
    "point": ("Point", "POINT ({x} 0)"),
    "polygon": ("Polygon", "POLYGON (({left} -1, {right} -1, {right} 1, {left} 1, {left} -1))"),
}


@pytest.fixture
def styled(memory_layer):
    def build(qml, geometry, fields, rows):
        kind, wkt = SHAPES[geometry]
        uri = f"{kind}?crs=EPSG:3857" + "".join(f"&field={field}" for field in fields)
        layer = memory_layer(
            uri, [(wkt.format(x=x, left=x - 0.4, right=x + 0.4), *row) for x, row in enumerate(rows)]
        )
        document = QDomDocument()
        document.setContent(qml)
        assert layer.importNamedStyle(document)[0]
        return layer

    return build


def columns_of(fields, rows):
    columns = zip(fields, zip(*rows, strict=True), strict=True)
    return {field.partition(":")[0]: np.array(values, object) for field, values in columns}


@pytest.fixture
def typed(styled):
    return lambda names, fields, rows: styled(
        types_qml(names, USES, columns_of(fields, rows)), "line", fields, rows
    )


def rendered(layer, x, scale, *, dpi, size):
    """The one feature at `x`, at a map's scale."""
    layer.setSubsetString(f"$id = {x + 1}")
    half = size / dpi * 0.0254 * scale / 2
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setOutputDpi(dpi)
    settings.setOutputSize(QSize(size, size))
    settings.setExtent(QgsRectangle(x - half, -half, x + half, half))
    return image_of(settings)


def image_of(settings):
    context = QgsExpressionContext()
    context.appendScope(QgsExpressionContextUtils.mapSettingsScope(settings))
    settings.setExpressionContext(context)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return job.renderedImage()


def assert_drawn(layer, colours):
    """Compares the colour at the middle of each feature."""
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setOutputDpi(1200)
    settings.setOutputSize(QSize(100 * len(colours), 100))
    settings.setExtent(QgsRectangle(-0.5, -0.5, len(colours) - 0.5, 0.5))
    image = image_of(settings)
    for index, colour in enumerate(colours):
        drawn = image.pixelColor(100 * index + 50, 50).name()
        assert channels(drawn) == pytest.approx(channels(colour), abs=1), index


def labels(layer):
    return [item.label() for item in layer.renderer().legendSymbolItems()]


def test_types(typed):
    rows = [(1, 0.9), (2, 0.5), (2, 0.49), (0, None), (None, None)]
    layer = typed(["Shops", "住宅"], ["gt_type:int", "gt_share:double"], rows)
    first, second = use_colours(USES)
    assert_drawn(layer, [first, second, paler(second), UNTYPED, UNTYPED])
    assert labels(layer) == ["1  Shops", "2  住宅", "No type", MIXED_LABEL]


@pytest.mark.parametrize("scale", [3_000, 30_000])
def test_widths_and_casings_are_those_of_the_pictures(typed, scale):
    rows = [
        (2, 0.0, None),
        (1, None, "local"),
        (1, 3.0, "collector"),
        (2, 20.0, "main"),
        (0, 9.0, "motorway"),
    ]
    fields = ["gt_type:int", "gt_activity:double", "gt_movement:string"]
    layer = typed(["Shops", "Homes"], fields, rows)
    pens, pen_of = by_type(["a", "b"], USES, columns_of(fields, rows)).strokes
    for x, pen in enumerate(pens[index] for index in pen_of):
        image = rendered(layer, x, scale, dpi=2540, size=1000)
        across = Counter(image.pixelColor(column, 500).name() for column in range(1000))
        assert across[pen.colour] == pytest.approx(100 * unit_mm(scale) * pen.width, abs=2.5)
        cased = 100 * unit_mm(scale) * max(pen.casing_width - pen.width, 0)
        assert sum(across[colour] for colour in CASINGS.values()) == pytest.approx(cased, abs=4)
        assert across[pen.casing] == pytest.approx(cased, abs=4)


def test_streets_are_named_once_zoomed_in(typed, monkeypatch):
    monkeypatch.setitem(SHAPES, "line", ("LineString", "LINESTRING (-3000 0, 3000 0)"))
    layer = typed(["Shops", "Homes"], ["gt_type:int", "Name:string"], [(1, "Mill Lane")])
    for scale, named in (5_000, True), (40_000, False):
        image = rendered(layer, 0, scale, dpi=200, size=400)
        assert (
            any(image.pixelColor(x, y).lightness() < 90 for x in range(400) for y in range(160, 192)) == named
        )


def test_aliases_and_the_tip_say_what_the_fields_mean(typed):
    names = ["<b>Bars & 'clubs' %] [% 1 + 1 %] \\", "Homes"]
    fields = ["gt_type:int", "gt_p1:double", "gt_p2:double", "name:string", "gt_why:string"]
    why = "<img src=x> &lt; [% 2 + 2 %]"
    layer = typed(
        names,
        fields,
        [(2, 0.3, 0.7, "<i>Mill", why), (1, 0.95, 0.05, None, None), (0, None, None, "", "far")],
    )
    assert [field.alias() for field in layer.fields()][1:] == [
        f"Share of 1 {names[0]}",
        "Share of 2 Homes",
        "",
        "Why this type",
    ]
    context, page, tips = layer.createExpressionContext(), QTextDocument(), []
    for feature in layer.getFeatures():
        context.setFeature(feature)
        page.setHtml(QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context))
        tips.append(page.toPlainText().splitlines())
    assert tips == [
        ["<i>Mill", "■ Homes 70%", f"■ {names[0]} 30%", why],
        [f"■ {names[0]} 95%"],
        ["No type", "far"],
    ]


def test_restyling_keeps_the_users_own_aliases_and_labels(typed):
    from geotopo.plugin.io.project_layers import apply_style

    fields, rows = ["gt_type:int", "name:string"], [(1, "Mill Lane")]
    layer = typed(["a", "b"], fields, rows)
    layer.setFieldAlias(1, "Straße")
    apply_style(layer, types_qml(["c"], columns=columns_of(fields[:1], [(1,)])))
    assert [field.alias() for field in layer.fields()] == ["Type number", "Straße"]
    assert layer.labelsEnabled() and '"name"' in layer.labeling().settings().fieldName


def test_parks_and_water(styled):
    layer = styled(land_qml(), "polygon", ["cover:string"], [("water",), ("park",), ("campus",)])
    assert_drawn(layer, [LAND["water"], LAND["park"], "#ffffff"])


def test_names_stay_text(styled):
    layer = styled(
        types_qml(["\"/><a b='&amp;", "nul\x00l\ud800", "[% 1 + 1 %]"]), "line", ["gt_type:int"], [(1,)]
    )
    assert labels(layer)[:3] == ["1  \"/><a b='&amp;", "2  nul l ", "3  [ % 1 + 1 %]"]


def test_one_types_share(styled):
    rows = [(1, 0.0), (1, 0.3), (2, 1.0), (0, 0.0), (0, None)]
    layer = styled(share_qml(2, ["Shops", "Bars"]), "line", ["gt_type:int", "gt_p2:double"], rows)
    ramp = ramp_colours(6)
    assert_drawn(layer, [ramp[0], ramp[2], ramp[5], UNTYPED, UNTYPED])
    assert labels(layer)[-2:] == ["80% to 100% Bars", "No type"]


@pytest.mark.parametrize("geometry", SHAPES)
def test_graduated(styled, geometry):
    field = "a \"b\" + 'c'"
    columns = {field: np.array([math.nan])}
    qml = answer_qml(
        by_range(columns, field, [0, 1500], missing="Unknown", widths=3), columns, geometry=geometry
    )
    layer = styled(qml, geometry, [f"{field}:double"], [(-1e9,), (3.0,), (1e9,), (None,)])
    assert_drawn(layer, [*ramp_colours(3), UNTYPED])
    assert labels(layer) == ["Up to 0", "0 to 1,500", "Over 1,500", "Unknown"]


def test_an_answers_bold_class_lies_on_top(styled, monkeypatch):
    monkeypatch.setitem(SHAPES, "line", ("LineString", "LINESTRING (0 -1, 0 1)"))
    symbology = by_range({"n": np.array([1, 9])}, "n", [5], colours=["#ff0000", "#0000ff"], widths=[9, 6])
    layer = styled(answer_qml(symbology, {}), "line", ["n:int"], [(1,), (9,)])
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setOutputSize(QSize(21, 21))
    settings.setExtent(QgsRectangle(-1, -1, 1, 1))
    assert image_of(settings).pixelColor(10, 10).name() == "#ff0000"


@pytest.mark.parametrize("geometry", SHAPES)
def test_categorised(styled, geometry):
    qml = categorised_qml(geometry, "code", ["007", "it's"])
    layer = styled(qml, geometry, ["code:string"], [("007",), ("it's",), ("7",)])
    assert_drawn(layer, [*type_colours(2), "#ffffff"])


@pytest.mark.parametrize(("opacity", "inside"), [(1, "#123456"), (0, "#ffffff")])
def test_polygons_filled_or_outlined(styled, opacity, inside):
    qml = categorised_qml("polygon", "code", ["a"], colours=["#123456"], opacity=opacity)
    assert_drawn(styled(qml, "polygon", ["code:string"], [("a",)]), [inside])


def test_a_speck_of_a_place_shows_as_a_dot(styled, monkeypatch):
    monkeypatch.setitem(SHAPES, "speck", ("Polygon", "POLYGON (({x} 0, {x} 1e-7, {x}.0000001 0, {x} 0))"))
    assert_drawn(styled(places_qml(), "speck", [], [()]), [PLACE])
