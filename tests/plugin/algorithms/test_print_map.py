import time
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image
from qgis.core import (
    QgsLineSymbol,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
    qgsfunction,
)

import geotopo_core as gt
from geotopo_core.render.style.palette import LAND, channels
from geotopo_core.render.style.qml import categorised_qml
from geotopo_core.render.style.streets import themes_qml
from tests.five_streets import HOMES, SHOPS, words_in

TITLE = "<b>Old</b> Town [% 1 + 1 %]"


def streets_of(n_types=2):
    """Three streets of 1 km that run north, 400 m apart, where Mercator's metres are half of true ones."""
    lines = shapely.linestrings([[(800 * i, 8_399_738), (800 * i, 8_401_738)] for i in range(3)])
    types = np.array([1, 2, 2])
    columns = {
        "osm_id": np.arange(3),
        "name": np.array(["Mill Lane", None, None], object),
        "gt_type": types,
        "gt_name": np.array(["Shops", "Homes", "Homes"], object),
        "gt_use": np.array(["shopping", "residential", "residential"], object),
        **{f"gt_p{number}": 1.0 * (types == number) for number in range(1, n_types + 1)},
    }
    return gt.Layer("typed", lines, "EPSG:3857", columns)


@pytest.fixture
def typed(tmp_path):
    gt.write_layer(streets_of(), tmp_path / "typed.gpkg")
    return tmp_path / "typed.gpkg"


@pytest.fixture
def loaded(typed, run):
    return QgsProject.instance().addMapLayer(QgsVectorLayer(str(typed), "Street types"))


def columns_with(picture, colour):
    """Where a colour lies in the row of pixels a third of the way down."""
    pixels = np.asarray(Image.open(picture).convert("RGB"))
    return np.flatnonzero((pixels[len(pixels) // 3] == channels(colour)).all(axis=1))


def test_the_pdf_has_its_title_legend_scale_and_credit(run, typed, tmp_path):
    results = run("printmap", INPUT=typed, TITLE=TITLE, OUTPUT=tmp_path / "map.pdf")
    text = " ".join(word for word, _ in words_in((tmp_path / "map.pdf").read_bytes()))
    for part in (
        "&lt;b&gt;Old&lt;/b&gt; Town [ % 1 + 1 %]",
        "1 Shops",
        "2 Homes",
        "200 m",
        "© OpenStreetMap",
    ):
        assert part in text
    assert "No type" not in text
    assert not results["LAYOUT"] and not QgsProject.instance().mapLayers()


def test_the_layout_stays_in_the_project_and_its_scale_is_true(run, loaded, tmp_path):
    for name in ("Here", "Here 2"):
        assert (
            run("printmap", INPUT=loaded, TITLE="Here", DPI=254, OUTPUT=tmp_path / "map.png")["LAYOUT"]
            == name
        )
    layout = QgsProject.instance().layoutManager().layoutByName("Here")
    items = [layout.itemById(name) for name in ("title", "date", "map", "scale bar", "legend", "credit")]
    boxes = [item.mapRectToScene(item.rect()) for item in items]
    edges = [round(edge, 1) for box in boxes for edge in (box.top(), box.bottom())]
    assert edges == sorted(edges) and edges[-1] < 297
    assert Image.open(tmp_path / "map.png").size == (2100, 2970)
    shops, homes = (columns_with(tmp_path / "map.png", colour)[[0, -1]].mean() for colour in (SHOPS, HOMES))
    assert (homes - shops) / 10_000 * items[2].scale() == pytest.approx(600, rel=0.01)


@pytest.mark.parametrize(("width", "is_landscape"), [(1100, False), (1500, True)])
def test_only_a_clearly_wide_map_turns_the_page(run, typed, tmp_path, width, is_landscape):
    extent = f"0,{width},8400000,8401000 [EPSG:3857]"
    run("printmap", INPUT=typed, EXTENT=extent, DPI=50, OUTPUT=tmp_path / "map.png")
    picture = Image.open(tmp_path / "map.png")
    assert (picture.width > picture.height) == is_landscape


def test_a_layer_keeps_its_own_style_and_land_lies_below(run, tmp_path):
    qml = categorised_qml("line", "gt_type", [1, 2], colours=["#123456"] * 2)
    gt.write_layer(streets_of(), tmp_path / "own.gpkg", qml=qml)
    lake = shapely.box([-400], 8_399_000, 500, 8_402_000)
    gt.write_layer(
        gt.Layer("land", lake, "EPSG:3857", {"landuse": np.array(["water"], object)}), tmp_path / "land.gpkg"
    )
    run(
        "printmap",
        INPUT=tmp_path / "own.gpkg",
        LAND=tmp_path / "land.gpkg",
        DPI=150,
        OUTPUT=tmp_path / "map.png",
    )
    street, water = (columns_with(tmp_path / "map.png", colour) for colour in ("#123456", LAND["water"]))
    assert water[0] < street[0] < water[-1] < street[-1]


@pytest.mark.parametrize("suffix", ["csv", "shp", "geojson"])
def test_other_formats(run, tmp_path, suffix):
    gt.write_layer(streets_of(), tmp_path / f"typed.{suffix}")
    run("printmap", INPUT=tmp_path / f"typed.{suffix}", DPI=150, OUTPUT=tmp_path / "map.png")
    assert columns_with(tmp_path / "map.png", SHOPS).max() < columns_with(tmp_path / "map.png", HOMES).min()


@pytest.mark.parametrize("landuse", ["park", "industrial"])
def test_land_joins_the_project_below_the_streets(run, loaded, tmp_path, landuse):
    land = gt.Layer(
        "land", shapely.box([0], 8_399_000, 500, 8_402_000), "EPSG:3857", {"use": np.array([landuse], object)}
    )
    gt.write_layer(land, tmp_path / "land.gpkg")
    run("printmap", INPUT=loaded, LAND=tmp_path / "land.gpkg", DPI=60, OUTPUT=tmp_path / "map.png")
    assert [node.name() for node in QgsProject.instance().layerTreeRoot().children()] == [
        "Street types",
        "Parks and water",
    ]
    assert columns_with(tmp_path / "map.png", LAND["park"]).any() == (landuse == "park")


@pytest.mark.parametrize("way", ["extent", "selection"])
def test_part_of_the_town(run, loaded, tmp_path, way):
    loaded.selectByIds([1])
    part = {
        "extent": {"INPUT": loaded, "EXTENT": "-0.002,0.002,60.002,60.003 [EPSG:4326]"},
        "selection": {"INPUT": QgsProcessingFeatureSourceDefinition(loaded.id(), True)},
    }[way]
    results = run("printmap", **part, PAPER="Letter", DPI=100, OUTPUT=tmp_path / "map.png")
    assert Image.open(tmp_path / "map.png").size == {"extent": (1100, 850), "selection": (850, 1100)}[way]
    map = QgsProject.instance().layoutManager().layoutByName(results["LAYOUT"]).itemById("map")
    middle = 100 / 25.4 * map.mapRectToScene(map.rect()).center().x()
    assert columns_with(tmp_path / "map.png", SHOPS).mean() == pytest.approx(middle, abs=2)


def test_a_picture_below_is_drawn_and_never_replaced(run, typed, tmp_path):
    Image.new("RGB", (10, 10), "#abcdef").save(photo := tmp_path / "aerial.png")
    (tmp_path / "aerial.pgw").write_text("300\n0\n0\n-300\n-400\n8402000\n", encoding="utf-8")
    (tmp_path / "aerial.png.aux.xml").write_text(
        "<PAMDataset><SRS>EPSG:3857</SRS></PAMDataset>", encoding="utf-8"
    )
    run("printmap", INPUT=typed, BACKGROUND=[photo], DPI=60, OUTPUT=tmp_path / "map.png")
    assert len(columns_with(tmp_path / "map.png", "#abcdef")) > 100
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("printmap", INPUT=typed, BACKGROUND=[photo], OUTPUT=photo)


@pytest.mark.parametrize(
    ("n_types", "name", "options", "said"),
    [
        (2, "map.svg", {}, "must be a .pdf or a .png"),
        (2, "map.png", {"PAPER": "A0", "DPI": 600}, "at most 300 dots"),
        (2, "map.pdf", {"EXTENT": "5,6,5,6 [EPSG:4326]"}, "Nothing of 't' lies within"),
        (250, "map.pdf", {}, "legend is too long for A4"),
    ],
)
def test_what_cannot_be_printed(run, tmp_path, n_types, name, options, said):
    streets = streets_of(n_types)
    labels = [f"A type with a long name, number {number}" for number in range(n_types)]
    gt.write_layer(
        streets, tmp_path / "t.gpkg", qml=categorised_qml("line", "gt_type", range(n_types), labels=labels)
    )
    with pytest.raises(QgsProcessingException, match=said):
        run("printmap", INPUT=tmp_path / "t.gpkg", OUTPUT=tmp_path / name, **options)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize(("field", "title"), [("gt_start", "Corridors near"), ("height", "The area near")])
def test_the_title_is_no_file_name(run, tmp_path, field, title):
    streets = streets_of()
    gt.write_layer(replace(streets, columns={field: np.arange(3)}), tmp_path / "final_v2.gpkg")
    run("printmap", INPUT=tmp_path / "final_v2.gpkg", OUTPUT=tmp_path / "map.pdf")
    text = " ".join(word for word, _ in words_in((tmp_path / "map.pdf").read_bytes()))
    assert text.startswith(title) and "final_v2" not in text


def test_the_drawing_itself_can_be_cancelled(run, loaded, tmp_path):
    drawn = []

    @qgsfunction(args=0, group="tests", usesgeometry=True)
    def slow_filter(values, feature, parent, *_):  # QGIS 3.22 needs the three by name
        drawn.append(run.feedback.cancel())
        time.sleep(0.2)
        return 1

    renderer = QgsRuleBasedRenderer(QgsRuleBasedRenderer.Rule(None))
    renderer.rootRule().appendChild(
        QgsRuleBasedRenderer.Rule(QgsLineSymbol.createSimple({}), 0, 0, "slow_filter()")
    )
    loaded.setRenderer(renderer)
    with pytest.raises(QgsProcessingException, match="ancel"):
        run("printmap", INPUT=loaded, OUTPUT=tmp_path / "map.pdf")
    assert 0 < len(drawn) < 3 and not (tmp_path / "map.pdf").exists()


@pytest.mark.parametrize("below", ["LAND", "BACKGROUND"])
def test_themes_are_titled_as_such_and_a_layer_below_is_credited(run, tmp_path, below):
    streets, lake = streets_of(), shapely.box([-400], 8_399_000, 500, 8_402_000)
    columns = {"gt_type": streets.column("gt_type"), "gt_theme": np.full(len(streets), "Books", object)}
    themes = gt.Layer("themes", streets.geometry, streets.crs, columns)
    gt.write_layer(themes, tmp_path / "themes.gpkg", qml=themes_qml(themes))
    fields = {"landuse": np.array(["water"], object), "osm_id": np.array([7])}
    gt.write_layer(gt.Layer("land", lake, "EPSG:3857", fields), tmp_path / "land.gpkg")
    run(
        "printmap",
        INPUT=tmp_path / "themes.gpkg",
        OUTPUT=tmp_path / "map.pdf",
        **{below: tmp_path / "land.gpkg"},
    )
    text = " ".join(word for word, _ in words_in((tmp_path / "map.pdf").read_bytes()))
    assert text.startswith("Street themes") and "© OpenStreetMap" in text
