"""The QML styles, as QGIS draws them."""

import math

import pytest
from qgis.core import QgsMapRendererSequentialJob, QgsMapSettings, QgsRectangle
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtXml import QDomDocument

from geotopo_core.style.legend import MIXED_LABEL
from geotopo_core.style.palette import PLACE, UNTYPED, channels, paler, ramp_colours, type_colours
from geotopo_core.style.qml import categorised_qml, graduated_qml, places_qml, share_qml, types_qml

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


def assert_drawn(layer, colours):
    """Compares the colour at the middle of each feature."""
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setOutputDpi(400)
    settings.setOutputSize(QSize(100 * len(colours), 100))
    settings.setExtent(QgsRectangle(-0.5, -0.5, len(colours) - 0.5, 0.5))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    for index, colour in enumerate(colours):
        drawn = job.renderedImage().pixelColor(100 * index + 50, 50).name()
        assert channels(drawn) == pytest.approx(channels(colour), abs=1), index


def labels(layer):
    return [item.label() for item in layer.renderer().legendSymbolItems()]


def test_types(styled):
    rows = [(1, 0.9), (2, 0.5), (2, 0.49), (0, None), (None, None)]
    layer = styled(types_qml(["Shops", "住宅"]), "line", ["gt_type:int", "gt_share:double"], rows)
    first, second = type_colours(2)
    assert_drawn(layer, [first, second, paler(second), UNTYPED, UNTYPED])
    assert labels(layer) == ["1  Shops", "2  住宅", MIXED_LABEL, "No type"]


def test_names_stay_text(styled):
    layer = styled(
        types_qml(["\"/><a b='&amp;", "nul\x00l\ud800", "[% 1 + 1 %]"]), "line", ["gt_type:int"], [(1,)]
    )
    assert labels(layer)[:3] == ["1  \"/><a b='&amp;", "2  nul l ", "3  [ % 1 + 1 %]"]


def test_one_types_share(styled):
    rows = [(1, 0.0), (1, 0.3), (2, 1.0), (0, 0.0), (0, None)]
    layer = styled(share_qml(2, "Bars"), "line", ["gt_type:int", "gt_p2:double"], rows)
    ramp = ramp_colours(6)
    assert_drawn(layer, [ramp[0], ramp[2], ramp[5], UNTYPED, UNTYPED])
    assert labels(layer)[-2:] == ["80% to 100% Bars", "No type"]


@pytest.mark.parametrize("geometry", SHAPES)
def test_graduated(styled, geometry):
    field = "a \"b\" + 'c'"
    qml = graduated_qml(geometry, field, [-math.inf, 0, 1500, math.inf], missing="Unknown")
    layer = styled(qml, geometry, [f"{field}:double"], [(-1e9,), (3.0,), (1e9,), (None,)])
    assert_drawn(layer, [*ramp_colours(3), UNTYPED])
    assert labels(layer) == ["up to 0", "0 to 1,500", "over 1,500", "Unknown"]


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
