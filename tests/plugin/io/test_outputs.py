"""The base class keeps every algorithm's outputs safe."""

import json
import os
import sqlite3
from contextlib import closing
from itertools import product
from unittest.mock import Mock

import numpy as np
import pyogrio
import pytest
import shapely
from qgis.core import (
    QgsFeatureRequest,
    QgsNullSymbolRenderer,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate

import geotopo_core as gt
from tests.plugin.copying import Copy, values


def tables(path):
    with closing(sqlite3.connect(path)) as package:
        return {name for (name,) in package.execute("SELECT table_name FROM gpkg_contents")} - {
            "layer_styles"
        }


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "csv"])
def test_every_format_gets_every_row_even_with_repeated_fids(run, odd_streets, tmp_path, suffix):
    path = tmp_path / "två ord" / f"out.{suffix}"
    assert run(Copy(), INPUT=odd_streets, OUTPUT=path)["OUTPUT"] == str(path)
    assert [name or None for name in values(path, "name")] == ["Hämeentie", None, "NULL"]
    assert [f.geometry().isEmpty() for f in QgsVectorLayer(str(path)).getFeatures()] == [False, False, True]
    assert [file.name for file in path.parent.iterdir() if file.name.startswith(".")] == []


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_a_written_file_opens_styled(run, odd_streets, tmp_path, suffix):
    layer = QgsVectorLayer(run(Copy(), INPUT=odd_streets, OUTPUT=tmp_path / f"out.{suffix}")["OUTPUT"])
    assert any("Shops" in item.label() for item in layer.renderer().legendSymbolItems())


@pytest.mark.parametrize("address", ["TEMPORARY_OUTPUT", "out.geojson"])
def test_a_layer_that_qgis_loads_is_styled(run, odd_streets, tmp_path, address):
    address = address if address.isupper() else str(tmp_path / address)
    output = run(
        Copy(), INPUT=odd_streets, OUTPUT=QgsProcessingOutputLayerDefinition(address, QgsProject.instance())
    )
    (details,) = run.context.layersToLoadOnCompletion().values()
    assert details.name == "Extended"
    layer = output["OUTPUT"] if address.isupper() else odd_streets
    details.postProcessor().postProcessLayer(layer, run.context, run.feedback)
    assert any("Shops" in item.label() for item in layer.renderer().legendSymbolItems())


@pytest.mark.parametrize("name", ["a.gpkg", "a.gpkg|layername=b", "a.shp", "a.geojson", "a.fgb", "a.csv"])
@pytest.mark.parametrize("as_on_windows", [False, True])
def test_a_loaded_layer_shows_the_output_that_replaced_it(
    run, memory_layer, tmp_path, monkeypatch, name, as_on_windows
):
    first = memory_layer("LineString?crs=EPSG:3067&field=old:string", [("LINESTRING (0 0, 1 1)", "a")])
    second = memory_layer("LineString?crs=EPSG:4326&field=new:string", [("LINESTRING (5 5, 6 6)", "b")] * 2)
    run(Copy(), INPUT=first, OUTPUT=tmp_path / "a.gpkg|layername=other")
    layer = QgsProject.instance().addMapLayer(
        QgsVectorLayer(run(Copy(), INPUT=first, OUTPUT=tmp_path / name)["OUTPUT"])
    )
    assert values(layer, "old") == ["a"]
    layer.setRenderer(QgsNullSymbolRenderer())
    if as_on_windows:
        monkeypatch.setattr(os, "replace", Mock(side_effect=PermissionError(13, "in use")))
    run(Copy(), INPUT=second, OUTPUT=tmp_path / name)
    assert values(layer, "new") == ["b", "b"]
    assert layer.extent() == QgsRectangle(5, 5, 6, 6)
    assert layer.crs().authid() in ("EPSG:4326", "OGC:CRS84") or name == "a.csv"
    assert layer.renderer().type() == "categorizedSymbol"


def test_a_layer_that_is_being_edited_is_not_replaced(run, odd_streets, tmp_path):
    path = run(Copy(), INPUT=odd_streets, OUTPUT=tmp_path / "a.gpkg")["OUTPUT"]
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(path, "mine"))
    layer.startEditing()
    with pytest.raises(QgsProcessingException, match="'mine', which is being edited"):
        run(Copy(), INPUT=odd_streets, OUTPUT=path)
    assert run(Copy(), INPUT=odd_streets, OUTPUT=f"{path}|layername=beside")["OUTPUT"]
    layer.rollBack()


def test_a_csv_that_qgis_loads_is_put_in_its_place(run, odd_streets, tmp_path):
    output = QgsProcessingOutputLayerDefinition(str(tmp_path / "out.csv"), QgsProject.instance())
    layer = QgsVectorLayer(run(Copy(), INPUT=odd_streets, OUTPUT=output)["OUTPUT"])
    (details,) = run.context.layersToLoadOnCompletion().values()
    details.postProcessor().postProcessLayer(layer, run.context, run.feedback)
    assert layer.crs().authid() == "EPSG:4326"


def test_a_shapefile_gets_unique_field_names(run, odd_streets, tmp_path):
    layer = QgsVectorLayer(run(Copy(), INPUT=odd_streets, COLUMNS=120, OUTPUT=tmp_path / "out.shp")["OUTPUT"])
    assert next(layer.getFeatures()).attributes()[4:] == [n / 2 for n in range(120)]


def test_earlier_gt_fields_are_kept_under_another_name(run, memory_layer):
    typed = memory_layer("Point?crs=EPSG:4326&field=gt_type:string", [("POINT (1 1)", "mine")])
    output = run(Copy(), INPUT=typed)["OUTPUT"]
    assert (values(output, "gt_type_2"), values(output, "gt_type")) == (["mine"], [1])


@pytest.mark.parametrize(
    "wkt",
    [
        "CircularString (0 0, 1 1, 2 0)",
        "LineString ZM (0 0 1 2, 1 1 3 4)",
        "MultiLineString ((0 0, 1 1),(2 2, 3 3))",
    ],
)
def test_the_original_geometry_is_written(run, memory_layer, tmp_path, wkt):
    layer = memory_layer(wkt.partition(" (")[0].replace(" ", "") + "?crs=EPSG:3067", [(wkt,)])
    output = QgsVectorLayer(run(Copy(), INPUT=layer, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"])
    assert next(output.getFeatures()).geometry().asWkt() == next(layer.getFeatures()).geometry().asWkt()


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "csv"])
@pytest.mark.parametrize(
    "broken", [[(np.nan, 1), (np.nan, 2)], [(1, 1), (np.inf, 2)], [(np.nan, 1)]], ids=str
)
def test_coordinates_that_are_no_numbers_cost_no_row(run, tmp_path, suffix, broken):
    make = shapely.linestrings if len(broken) > 1 else lambda xy: shapely.points(xy[0])
    with np.errstate(invalid="ignore"):
        shapes = np.array([make(broken), make([(3, 3), (4, 4)])])
    gt.write_layer(
        gt.Layer("odd", shapes, "EPSG:3067", {"id": np.array([1, 2])}), tmp_path / f"python.{suffix}"
    )
    given = tmp_path / "in.gpkg"
    kind = {"geometry_type": shapes[1].geom_type, "crs": "EPSG:3067"}
    pyogrio.raw.write(given, shapely.to_wkb(shapes), [np.array([1, 2])], ["id"], **kind)
    run(Copy(), INPUT=given, OUTPUT=tmp_path / f"file.{suffix}", PLAIN=tmp_path / f"plain.{suffix}")
    in_memory = QgsVectorLayer(str(given)).materialize(QgsFeatureRequest())
    run(Copy(), INPUT=in_memory, OUTPUT=tmp_path / f"memory.{suffix}")
    for name in "python", "file", "plain", "memory":
        written = gt.read_layer(tmp_path / f"{name}.{suffix}")
        assert (written.texts("id"), written.placed().tolist()) == (["1", "2"], [False, True]), name


def test_a_layer_survives_the_trip_through_the_library(run, odd_streets):
    output = run(Copy(), INPUT=odd_streets, PLAIN="TEMPORARY_OUTPUT")["PLAIN"]
    assert (values(output, "fid"), values(output, "name")) == ([7, 7, None], ["Hämeentie", None, "NULL"])
    assert output.crs() == odd_streets.crs()
    assert [f.geometry().asWkt() for f in output.getFeatures()] == [
        f.geometry().asWkt() for f in odd_streets.getFeatures()
    ]


@pytest.mark.parametrize(("end", "message"), [("failing", "It failed"), ("cancelled", "Cancelled")])
@pytest.mark.parametrize("shared", [False, True])
def test_a_run_that_stops_changes_nothing(run, odd_streets, tmp_path, end, message, shared):
    outputs = {
        "OUTPUT": tmp_path / "out.gpkg",
        "PLAIN": tmp_path / "new.shp",
        "REPORT": tmp_path / "out.html",
    }
    run(Copy(), INPUT=odd_streets, OUTPUT=outputs["OUTPUT"], COLUMNS=0)
    if shared:
        run(Copy(), INPUT=odd_streets, OUTPUT=f"{outputs['OUTPUT']}|layername=other")
    outputs["REPORT"].write_text("old")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(QgsProcessingException, match=message):
        run(Copy(), INPUT=odd_streets, END=end, **outputs)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "name", ["out.gpkg", "out.gpkg|layername=b", "out.shp", "out.geojson", "out.csv", "out.fgb"]
)
def test_a_full_disk_changes_nothing(run, odd_streets, memory_layer, tmp_path, name):
    resource = pytest.importorskip("resource")
    file = tmp_path / name.partition("|")[0]
    run(Copy(), INPUT=odd_streets, OUTPUT=file)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    large = memory_layer("Point?crs=EPSG:4326&field=a:string", [("POINT (1 1)", "x" * 200)] * 1000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (180_000, limits[1]))
    try:
        with pytest.raises(QgsProcessingException, match="Could not write"):
            run(Copy(), INPUT=large, OUTPUT=tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_other_layers_of_a_geopackage_stay_and_may_be_inputs(run, odd_streets, tmp_path):
    path = tmp_path / "city.gpkg"
    source = run(Copy(), INPUT=odd_streets, OUTPUT=f"ogr:dbname='{path}' table=\"streets\" (geom)")["OUTPUT"]
    for columns in (1, 3):
        results = run(
            Copy(), INPUT=source, COLUMNS=columns, OUTPUT=path, PLAIN=f"{path}|layername=it's plain"
        )
    assert tables(path) == {"streets", "city", "it's plain"}
    assert values(source, "name") == values(results["PLAIN"], "name") == ["Hämeentie", None, "NULL"]
    assert values(results["OUTPUT"], "gt_long_name_2") == [1, 1, 1]
    for address in (source, results["OUTPUT"]):
        layer = QgsVectorLayer(address)
        assert any("Shops" in item.label() for item in layer.renderer().legendSymbolItems())


def test_two_outputs_can_share_a_new_geopackage(run, odd_streets, tmp_path):
    path = tmp_path / "city.gpkg"
    results = run(Copy(), INPUT=odd_streets, OUTPUT=path, PLAIN=f"{path}|layername=plain")
    assert tables(path) == {"city", "plain"}
    assert values(results["OUTPUT"], "gt_type") == [1, 1, 1]


@pytest.mark.parametrize("name", ["in.gpkg", "in.shp", "in.csv"])
def test_an_output_never_replaces_an_input(run, odd_streets, tmp_path, name):
    path = run(Copy(), INPUT=odd_streets, OUTPUT=tmp_path / name)["OUTPUT"]
    (tmp_path / "link").symlink_to(tmp_path)
    for outputs in ({"OUTPUT": tmp_path / "link" / name}, {"REPORT": path}):
        with pytest.raises(QgsProcessingException, match="also an input"):
            run(Copy(), INPUT=path, **outputs)


@pytest.mark.parametrize("name", ["a.docx", "a.dxf", "a.gdb"])
def test_a_format_that_cannot_hold_an_output_is_refused_before_the_work(run, odd_streets, tmp_path, name):
    with pytest.raises(QgsProcessingException, match=r"cannot write.*\.gpkg"):
        run(Copy(), INPUT=odd_streets, OUTPUT=tmp_path / name)


def test_two_outputs_cannot_be_one_file(run, odd_streets, tmp_path):
    with pytest.raises(QgsProcessingException, match="Give each its own name"):
        run(Copy(), INPUT=odd_streets, OUTPUT=tmp_path / "a.gpkg", PLAIN=tmp_path / "a.gpkg")


def test_a_missing_library_names_itself_and_the_cure(run, odd_streets):
    with pytest.raises(QgsProcessingException, match=r"'no_such_library'.*installdependencies"):
        run(Copy(), INPUT=odd_streets, END="lacking")


def test_a_mistyped_optional_number_is_refused(run, odd_streets):
    with pytest.raises(QgsProcessingException, match="'Columns' must be a whole number"):
        run(Copy(), INPUT=odd_streets, COLUMNS="ten")


def test_a_csv_holds_degrees_and_no_formulas(run, memory_layer, tmp_path):
    rows = [("POINT (500000 0)", "=1+1")]
    run(Copy(), INPUT=memory_layer("Point?crs=EPSG:32635&field=@a:string", rows), OUTPUT=tmp_path / "out.csv")
    header, row = (tmp_path / "out.csv").read_text().splitlines()
    assert header.startswith("WKT,'@a,") and "POINT (27" in row and ",'=1+1," in row
    assert values(run(Copy(), INPUT=tmp_path / "out.csv")["OUTPUT"], "@a") == ["=1+1"]


def test_a_shapefile_that_would_cut_text_is_refused(run, memory_layer, tmp_path):
    layer = memory_layer("Point?crs=EPSG:4326&field=a:string", [("POINT (1 1)", "é" * 200)])
    with pytest.raises(QgsProcessingException, match="would cut the field 'a'"):
        run(Copy(), INPUT=layer, OUTPUT=tmp_path / "out.shp")
    assert list(tmp_path.iterdir()) == []


def test_the_style_file_of_an_input_stays(run, odd_streets, tmp_path):
    run(Copy(), INPUT=odd_streets, OUTPUT=tmp_path / "city.shp")
    (tmp_path / "city.qml").write_text("mine")
    run(Copy(), INPUT=tmp_path / "city.shp", OUTPUT=tmp_path / "city.geojson")
    assert (tmp_path / "city.qml").read_text() == "mine"


def test_a_bare_path_to_several_layers_is_refused(run, odd_streets, tmp_path):
    path = tmp_path / "city.gpkg"
    run(Copy(), INPUT=odd_streets, OUTPUT=path, PLAIN=f"{path}|layername=plain")
    with pytest.raises(QgsProcessingException, match="holds several layers"):
        run(Copy(), INPUT=path)


@pytest.mark.parametrize("address", ["TEMPORARY_OUTPUT", "b.gpkg"])
def test_a_geopackage_read_by_column_is_written_as_it_was(run, memory_layer, tmp_path, address):
    fields = "field=a:string(9)&field=b:integer&field=c:double&field=d:boolean"
    rows = [
        ("CompoundCurveM (CircularStringM (0 0 1, 1 1 2, 2 0 3))", "é", 1, 0.5, True),
        ("CompoundCurveM ((5 5 0, 6 6 1))", None, None, None, None),
    ]
    first = run(
        Copy(), INPUT=memory_layer(f"CompoundCurveM?crs=EPSG:3067&{fields}", rows), OUTPUT=tmp_path / "a.gpkg"
    )
    second = run(Copy(), INPUT=first["OUTPUT"], OUTPUT=address if address.isupper() else tmp_path / address)[
        "OUTPUT"
    ]
    before, after = QgsVectorLayer(first["OUTPUT"]), second if address.isupper() else QgsVectorLayer(second)
    for old, new in zip(before.getFeatures(), after.getFeatures(), strict=True):
        assert new.geometry().asWkt() == old.geometry().asWkt()
        assert new.attributes()[:9] == old.attributes()
    assert after.extent() == before.extent()
    assert len(list(after.getFeatures(QgsRectangle(4, 4, 7, 7)))) == 1
    assert address.isupper() or after.hasSpatialIndex() == before.hasSpatialIndex()


@pytest.mark.parametrize("once_read", [True, False])
def test_an_input_may_be_removed_from_the_project_during_a_run(run, odd_streets, once_read):
    class Interrupted(Copy):
        def execute(self, job):
            if once_read:
                layer = job.layer("INPUT")
            QgsProject.instance().clear()
            if not once_read:
                layer = job.layer("INPUT")
            job.write("OUTPUT", layer)

    layer_id = QgsProject.instance().addMapLayer(odd_streets).id()
    if once_read:
        assert values(run(Interrupted(), INPUT=layer_id)["OUTPUT"], "name") == ["Hämeentie", None, "NULL"]
    else:
        with pytest.raises(QgsProcessingException, match="'streets' was removed"):
            run(Interrupted(), INPUT=layer_id)


@pytest.mark.parametrize("suffix", [None, "gpkg", "shp", "geojson", "fgb", "csv"])
def test_lists_and_objects_are_kept_as_json(run, tmp_path, suffix):
    """As in streets from OSMnx or Overture."""
    rows = [
        {"ids": [1, 2], "kinds": ["a, b", "ä"], "names": {"fi": "Tie"}},
        dict.fromkeys(["ids", "kinds", "names"]),
    ]
    line = {"type": "LineString", "coordinates": [[0, 0], [1, 1]]}
    features = [{"type": "Feature", "geometry": line, "properties": row} for row in rows]
    (tmp_path / "in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    address = tmp_path / f"out.{suffix}" if suffix else "TEMPORARY_OUTPUT"
    results = run(Copy(), INPUT=tmp_path / "in.geojson", OUTPUT=address, PLAIN="TEMPORARY_OUTPUT")
    outputs = [results["OUTPUT"], results["PLAIN"]]
    if suffix:
        outputs.append(tmp_path / f"library.{suffix}")
        gt.write_layer(gt.read_layer(tmp_path / "in.geojson"), outputs[-1])
    for output, (field, expected) in product(outputs, rows[0].items()):
        found, blank = values(output, field)
        assert (json.loads(found) if isinstance(found, str) else found) == expected, output
        assert not blank


def test_an_output_that_is_locked_is_kept_beside_and_costs_no_other(run, odd_streets, tmp_path, monkeypatch):
    monkeypatch.setattr("geotopo_core.io.geopackage._LOCK_TIMEOUT_S", 0.01)
    path = run(Copy(), INPUT=odd_streets, OUTPUT=tmp_path / "out.gpkg", COLUMNS=0)["OUTPUT"]
    with (
        closing(sqlite3.connect(path)) as other,
        pytest.raises(QgsProcessingException, match="new result is in"),
    ):
        other.execute("BEGIN IMMEDIATE")
        run(Copy(), INPUT=odd_streets, OUTPUT=path, REPORT=tmp_path / "out.html")
    (kept,) = tmp_path.glob("out-*.gpkg")
    assert (values(kept, "gt_long_name_1"), (tmp_path / "out.html").read_bytes()) == ([0.5] * 3, b"new")


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize("address", ["TEMPORARY_OUTPUT", "out.gpkg", "out.shp"])
def test_dates_and_long_numbers_are_written_as_they_were(run, memory_layer, tmp_path, address, in_memory):
    rows = [("POINT (1 1)", QDate(2020, 2, 29), 1_500_000_000_000_000_001), ("POINT (1 1)", None, None)]
    layer = memory_layer("Point?crs=EPSG:4326&field=day:date&field=tweet:int8", rows)
    source = layer if in_memory else run(Copy(), INPUT=layer, OUTPUT=tmp_path / "in.gpkg")["OUTPUT"]
    output = run(Copy(), INPUT=source, OUTPUT=address if address.isupper() else tmp_path / address)["OUTPUT"]
    assert values(output, "day") == [QDate(2020, 2, 29), None]
    assert [tweet and int(tweet) for tweet in values(output, "tweet")] == [rows[0][2], None]
