"""Every kind of QGIS source becomes the same Layer."""

import datetime

import numpy as np
import pytest
import shapely
from geotopo.plugin.base import Algorithm, Group, form
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsField,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate

FIELDS = "field=word:string(0)&field=count:integer&field=size:double&field=open:boolean"
ROWS = [
    ("POINT (1 2)", "007", 7, 0.5, True),
    ("POINT (3 4)", "NULL", None, None, None),
    (None, None, 0, 2.0, False),
    ("POINT (5 6)", "é" * 300, -1, 1e9, True),
]


@pytest.fixture
def read(run):
    def read(source, fields=None):
        found = []

        class Read(Algorithm):
            TITLE, GROUP, HELP, COMPILES = "Read", Group.STEPS, "Reads.", False
            PARAMETERS = (form.Layer("INPUT", "Input"),)

            def execute(self, job):
                found.append(job.layer("INPUT", fields))

        run(Read(), INPUT=source)
        return found[0]

    return read


@pytest.fixture(params=["memory", "gpkg", "geojson"])
def stored(request, memory_layer, tmp_path):
    def store(uri, rows):
        layer = memory_layer(uri, rows)
        if request.param != "memory":
            path = str(tmp_path / f"layer.{request.param}")
            options = QgsVectorFileWriter.SaveVectorOptions()
            options.driverName = QgsVectorFileWriter.driverForExtension(request.param)
            QgsVectorFileWriter.writeAsVectorFormatV3(layer, path, QgsCoordinateTransformContext(), options)
            layer = QgsVectorLayer(path, "layer")
        return QgsProject.instance().addMapLayer(layer)

    return store


@pytest.fixture
def points(stored):
    return stored(f"Point?crs=EPSG:3067&{FIELDS}", ROWS)


def test_values_and_nulls_arrive_as_they_are(read, points):
    layer = read(points)
    assert (layer.name, layer.crs) == ("layer", "EPSG:3067")
    np.testing.assert_array_equal(layer.centres(), [[1, 2], [3, 4], [np.nan, np.nan], [5, 6]])
    assert layer.column("word").tolist() == ["007", "NULL", None, "é" * 300]
    assert layer.column("count").tolist() == [7, None, 0, -1]
    assert layer.column("open").tolist() == [True, None, False, True]
    np.testing.assert_array_equal(layer.column("size"), [0.5, np.nan, 2, 1e9])


def test_only_the_named_fields_are_read(read, points):
    assert list(read(points, ["WORD", None]).columns) == ["word"]


def test_a_selection_is_honoured(read, points):
    points.selectByExpression("count = 7")
    assert len(read(points)) == 4
    assert read(QgsProcessingFeatureSourceDefinition(points.id(), True)).texts("word") == ["007"]


def test_a_filter_and_a_limit_are_honoured(read, points):
    assert len(read(QgsProcessingFeatureSourceDefinition(points.id(), False, 3))) == 3
    points.setSubsetString('"count" = 7')
    assert read(points).texts("word") == ["007"]


def test_unsaved_edits_are_honoured(read, points):
    first, second, *_ = points.getFeatures()
    points.startEditing()
    points.deleteFeature(second.id())
    points.changeAttributeValue(first.id(), points.fields().indexOf("word"), "changed")
    assert read(points).texts("word") == ["changed", "", "é" * 300]
    points.rollBack()


def test_a_virtual_field_and_an_assigned_crs_are_honoured(read, points):
    points.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    assert read(points).crs == "EPSG:3857"
    twice = QgsField(points.fields().field("count"))
    twice.setName("twice")
    points.addExpressionField('2 * "count"', twice)
    assert read(points).column("twice").tolist() == [14, None, 0, -2]


def test_dates_arrive_as_dates(read, stored):
    layer = stored(
        "Point?crs=EPSG:4326&field=day:date", [("POINT (1 1)", QDate(2020, 2, 29)), ("POINT (1 1)", None)]
    )
    assert read(layer).column("day").tolist() == [datetime.date(2020, 2, 29), None]


def test_curves_become_lines(read, stored):
    (arc,) = read(
        stored("CircularString?crs=EPSG:3067", [("CircularString (0 0, 100 100, 200 0)",)])
    ).shapes()
    assert arc.length == pytest.approx(100 * np.pi, rel=1e-3)


def test_broken_lines_do_not_stop_the_run(read, stored):
    rows = [("LINESTRING ZM (0 0 1 1, 3 4 1 1)",), ("LINESTRING ZM (1 1 1 1)",), (None,)]
    lengths = shapely.length(read(stored("LineStringZM?crs=EPSG:3067", rows)).shapes())
    assert np.nan_to_num(lengths).tolist() == [5, 0, 0]


def test_an_empty_layer_is_empty(read, stored):
    assert len(read(stored(f"LineString?crs=EPSG:3067&{FIELDS}", []))) == 0


def test_an_empty_file_is_called_empty(read, tmp_path):
    (tmp_path / "nothing.csv").touch()
    with pytest.raises(QgsProcessingException, match="is empty"):
        read(tmp_path / "nothing.csv")
