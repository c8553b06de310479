"""Outputs into a database, and appended to a layer. SpatiaLite stands for the databases."""

import sqlite3
from contextlib import closing, nullcontext

import pytest
from osgeo import ogr
from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsProperty,
    QgsRemappingSinkDefinition,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)

from tests.plugin.copying import Copy, values

NAMES = ["Hämeentie", None, "NULL"]


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "city.sqlite"
    ogr.GetDriverByName("SQLite").CreateDataSource(str(path), ["SPATIALITE=YES"])
    return path


def address(database):
    return f"spatialite://dbname='{database}' table=\"types\" (geom)"


def own_tables(database):
    with closing(sqlite3.connect(database)) as connection:
        names = connection.execute(
            "SELECT name FROM sqlite_master WHERE name LIKE '%geotopo%' OR name = 'types'"
        )
        return [name for (name,) in names]


def opened(run, text):
    return QgsProcessingUtils.mapLayerFromString(text, run.context)


def test_a_table_is_written_replaced_and_loaded(run, odd_streets, database):
    run(Copy(), INPUT=odd_streets, OUTPUT=address(database), COLUMNS=0)
    output = QgsProcessingOutputLayerDefinition(address(database), QgsProject.instance())
    written = run(Copy(), INPUT=odd_streets, OUTPUT=output)["OUTPUT"]
    table = opened(run, written)
    assert (values(table, "name"), values(table, "gt_long_name_1")) == (NAMES, [0.5] * 3)
    assert len(list(table.getFeatures(odd_streets.extent()))) == 2
    assert own_tables(database) == ["types"]
    assert table.dataProvider().addFeatures(
        [QgsVectorLayerUtils.createFeature(table, next(table.getFeatures()).geometry())]
    )[0]
    assert list(run.context.layersToLoadOnCompletion()) == [written]


@pytest.mark.parametrize("end", ["failing", "cancelled"])
def test_a_run_that_stops_leaves_the_earlier_table(run, odd_streets, database, end):
    run(Copy(), INPUT=odd_streets, OUTPUT=address(database), COLUMNS=0)
    with pytest.raises(QgsProcessingException):
        run(Copy(), INPUT=odd_streets, OUTPUT=address(database), END=end)
    table = opened(run, address(database))
    assert values(table, "name") == NAMES
    assert "gt_long_name_1" not in table.fields().names()
    assert own_tables(database) == ["types"]


def test_a_loaded_table_shows_the_output_that_replaced_it(run, odd_streets, database):
    written = run(Copy(), INPUT=odd_streets, OUTPUT=address(database), COLUMNS=0)["OUTPUT"]
    table = QgsProject.instance().addMapLayer(opened(run, written).clone())
    run(Copy(), INPUT=odd_streets, OUTPUT=address(database))
    assert values(table, "gt_long_name_1") == [0.5] * 3


def test_a_database_that_cannot_be_opened_is_named_before_the_work(run, odd_streets, tmp_path):
    with pytest.raises(QgsProcessingException, match="database for 'types' cannot be opened"):
        run(Copy(), INPUT=odd_streets, OUTPUT=address(tmp_path / "missing" / "city.sqlite"))


def test_a_table_never_replaces_an_input(run, odd_streets, database):
    run(Copy(), INPUT=odd_streets, OUTPUT=address(database))
    with pytest.raises(QgsProcessingException, match="also an input"):
        run(Copy(), INPUT=opened(run, address(database)), OUTPUT=address(database))


def test_a_name_that_is_no_file_and_no_table_is_refused(run, odd_streets):
    with pytest.raises(QgsProcessingException, match="neither a file nor a table"):
        run(Copy(), INPUT=odd_streets, OUTPUT="types:2024")


@pytest.mark.parametrize(("end", "added"), [("well", NAMES), ("failing", []), ("cancelled", [])])
def test_rows_are_appended_only_by_a_run_that_succeeds(run, odd_streets, memory_layer, tmp_path, end, added):
    earlier = memory_layer("LineString?crs=EPSG:4326&field=label:string", [("LINESTRING (1 1, 2 2)", "old")])
    path = run(Copy(), INPUT=earlier, OUTPUT=tmp_path / "all.gpkg")["OUTPUT"]
    mapping, output = QgsRemappingSinkDefinition(), QgsProcessingOutputLayerDefinition(path)
    mapping.addMappedField("label", QgsProperty.fromField("name"))
    mapping.addMappedField("gt_share", QgsProperty.fromExpression("gt_share * 2"))
    output.setRemappingDefinition(mapping)
    with nullcontext() if added else pytest.raises(QgsProcessingException):
        run(Copy(), INPUT=odd_streets, OUTPUT=output, END=end)
    assert values(path, "label") == ["old", *added]
    assert values(path, "gt_share") == [0.5] + [1.0] * len(added)
    # The streets' corner of EPSG:3067 lies at 22.5 degrees east.
    assert QgsVectorLayer(path).extent().xMaximum() == pytest.approx(22.5 if added else 2, abs=0.1)
