"""A file gives the same result in QGIS as in Python, as a path, as a loaded layer or with a selection."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

import geotopo_core as gt
from geotopo_core.io.tables import located
from tests.venue_files import GARBLED, KINDS, SAVED, STREETS, saved, words_by_street

RIGHT = list(enumerate(KINDS, 1))


@pytest.fixture
def words(run, tmp_path):
    gt.write_layer(STREETS, tmp_path / "streets.fgb")

    def words(items, field="category"):
        output = tmp_path / "words.csv"
        run("streetwords", STREETS=tmp_path / "streets.fgb", ITEMS=items, FIELD=field, OUTPUT=output)
        return words_by_street(gt.read_layer(output))

    return words


def loaded(address):
    """With what the address states set as a user sets it, in the layer's properties."""
    path, _, option = address.partition("|")
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(path, "venues"))
    if not layer or not layer.isValid():
        pytest.skip("this QGIS cannot open the format")
    key, _, value = option.partition("=")
    if key == "crs":
        layer.setCrs(QgsCoordinateReferenceSystem(value))
    if key == "encoding":
        layer.setProviderEncoding(value.replace("cp", "windows-").replace("utf", "UTF"))
    return layer


def selected(layer):
    layer.selectAll()
    return QgsProcessingFeatureSourceDefinition(layer.id(), True)


@pytest.mark.parametrize("form", SAVED)
def test_a_path(words, tmp_path, form):
    assert words(*saved(tmp_path, form)) == RIGHT


@pytest.mark.parametrize(
    "form",
    [
        form
        for form in SAVED
        if form.startswith(("overture", "excel", "metres", "address", "latin.shp", "yelp", "four"))
    ],
)
def test_a_loaded_layer_and_its_selection(words, tmp_path, form):
    address, field = saved(tmp_path, form)
    layer = loaded(address)
    assert words(layer, field) == words(selected(layer), field) == RIGHT


@pytest.mark.parametrize("form", GARBLED)
def test_garbled_text_stops_the_run(words, tmp_path, form):
    path = saved(tmp_path, form)[0].partition("|")[0]
    with pytest.raises(QgsProcessingException, match=GARBLED[form]):
        words(path)
    layer = loaded(path)
    if "café" not in [feature["category"] for feature in layer.getFeatures()]:  # Windows' own is cp1252
        for items in layer, selected(layer):
            with pytest.raises(QgsProcessingException, match=GARBLED[form]):
                words(items)


@pytest.mark.parametrize("form", ["overture.parquet taxonomy.primary", "excel.csv|encoding=cp1252"])
def test_qgis_process(tmp_path, tmp_path_factory, form):
    gt.write_layer(STREETS, tmp_path / "streets.parquet")
    address, field = saved(tmp_path, form)
    given = [
        "--STREETS=streets.parquet",
        f"--ITEMS={Path(address).name}",
        f"--FIELD={field}",
        "--OUTPUT=words.parquet",
    ]
    subprocess.run(
        [Path(__file__).parents[3] / "scripts" / "qgis_process", "run", "geotopo:streetwords", *given],
        cwd=tmp_path,
        env=os.environ | {"GEOTOPO_PROFILE": str(tmp_path_factory.getbasetemp() / "profile")},
        check=True,
    )
    assert words_by_street(gt.read_layer(tmp_path / "words.parquet")) == RIGHT


def test_json_records(words, tmp_path):
    venues = located(gt.read_layer(saved(tmp_path, next(iter(SAVED)))[0]))
    rows = zip(venues.texts("category"), venues.centres().tolist(), strict=True)
    lines = [json.dumps({"category": kind, "longitude": x, "latitude": y}) for kind, (x, y) in rows]
    for name in "business.json", "business.jsonl", "business.csv":
        (tmp_path / name).write_text("\n".join(lines))
        assert words(str(tmp_path / name)) == RIGHT


@pytest.mark.parametrize("option", ["layername=venues", "layerid=0"])
def test_a_geopackage_whose_writer_was_killed(words, tmp_path, option):
    live, killed = tmp_path / "live.gpkg", tmp_path / "killed.gpkg"
    gt.write_layer(located(gt.read_layer(saved(tmp_path, next(iter(SAVED)))[0])), f"{live}|layername=venues")
    with closing(sqlite3.connect(live, isolation_level=None)) as writer:
        writer.executescript(
            "PRAGMA cache_size = 1; BEGIN; DELETE FROM venues; CREATE TABLE a AS SELECT zeroblob(1000000)"
        )
        for suffix in "", "-journal":
            shutil.copy(f"{live}{suffix}", f"{killed}{suffix}")
    assert words(f"{killed}|{option}") == RIGHT
