"""Themes and the search in the dialogs."""

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests import themed_town as town


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("themed")
    others = town.shops(town.EVERYWHERE, "restaurant", 180, cuisine=["pizza", "burger"] * 90)
    korean = town.shops(town.NORTH, "restaurant", cuisine=["korean"] * 18)
    layers = {
        "STREETS": town.STREETS,
        "VENUES": town.venues(town.shops(town.SOUTH, "books"), others, korean).source,
    }
    for name, layer in layers.items():
        gt.write_layer(layer, folder / f"{name}.gpkg")
    return {name: folder / f"{name}.gpkg" for name in layers}


def legend(path):
    layer = QgsVectorLayer(str(path))
    return {category.label() for category in layer.renderer().categories()}


def test_themes_open_styled_and_are_renamed_and_hidden_in_the_layer_and_the_model(run, files, tmp_path):
    typed, themes, model, new = (tmp_path / name for name in ("t.gpkg", "h.gpkg", "a.geotopo", "b.geotopo"))
    run("discoverstreettypes", **files, N_TYPES=3, OUTPUT=typed, THEMES=themes, MODEL=model)
    assert legend(themes) == {"Bookshops", "Korean restaurants", "No theme"}
    edits = "Bookshops = Book quarter; korean restaurants="
    run(
        "renamestreettypes",
        INPUT=typed,
        THEME_NAMES=edits,
        MODEL=model,
        OUTPUT_MODEL=new,
        OUTPUT=tmp_path / "r.gpkg",
    )
    assert legend(tmp_path / "r.gpkg") == {"Book quarter", "No theme"}
    run("applystreettypes", **files, MODEL=new, OUTPUT=tmp_path / "next.gpkg")
    run("stylestreettypes", INPUT=tmp_path / "next.gpkg", SHOW="themes", OUTPUT=tmp_path / "s.gpkg")
    assert legend(tmp_path / "s.gpkg") == {"Book quarter", "No theme"}


def test_the_search_ranks_streets_from_layers_or_an_extract(run, files):
    found = run("findstreets", **files, PHRASE="korean food")
    assert next(found["OUTPUT"].getFeatures())["name"] == "Street 13"
    assert "taken to mean: korean restaurant" in run.log
    assert run("findstreets", **files, PHRASE="guitars")["MATCH_COUNT"] == 0
    assert run("findstreets", EXTRACT=TOWN, PHRASE="clothes")["MATCH_COUNT"] > 0
    with pytest.raises(QgsProcessingException, match="Give the streets"):
        run("findstreets", PHRASE="clothes")


def test_a_method_without_themes_still_replaces_an_earlier_file_of_them(run, files, tmp_path):
    outputs = {"OUTPUT": tmp_path / "t.gpkg", "THEMES": tmp_path / "h.gpkg"}
    run("discoverstreettypes", **files, N_TYPES=3, **outputs)
    run("discoverstreettypes", **files, N_TYPES=3, METHOD="wmlda", N_ITER=5, **outputs)
    assert "gt_theme" not in gt.read_layer(outputs["THEMES"]).columns
