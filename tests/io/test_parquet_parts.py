import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.geodesy.ground import from_lonlat

LONLAT = np.array([[24.94, 60.17], [24.95, 60.18]])


@pytest.mark.parametrize("make", [shapely.points, lambda xy: shapely.linestrings([xy])])
def test_parts_may_differ_in_crs_and_fields(tmp_path, make):
    first, second = make(LONLAT), make(from_lonlat(LONLAT, "EPSG:3067"))
    ones = np.ones(len(first), int)
    gt.write_layer(gt.Layer("a", first, "EPSG:4326", {"n": ones}), tmp_path / "a.parquet")
    gt.write_layer(gt.Layer("b", second, "EPSG:3067", {"more": ones, "n": ones / 2}), tmp_path / "b.parquet")
    layer = gt.read_layer(tmp_path)
    np.testing.assert_allclose(shapely.get_coordinates(layer.shapes()), [*LONLAT, *LONLAT], atol=1e-8)
    assert layer.texts("n")[:: len(first)] == ["1", "0.5"] and layer.texts("more")[:: len(first)] == ["", "1"]
    with pytest.raises(gt.GeoTopoError, match="also an input"):
        gt.write_layer(layer, tmp_path / "a.parquet")
    gt.write_layer(gt.Layer("c", second), tmp_path / "c.parquet")
    with pytest.raises(gt.GeoTopoError, match="Only some files"):
        gt.read_layer(tmp_path)


@pytest.mark.parametrize("crs", [None, "srid:0", "EPSG:0", "a local grid"])
def test_a_missing_or_unknown_crs_can_be_stated(tmp_path, crs):
    geo = {"primary_column": "geometry", "columns": {"geometry": {"encoding": "WKB", "crs": crs}}}
    table = pa.table({"geometry": [shapely.Point(385000, 6672000).wkb]}, metadata={"geo": json.dumps(geo)})
    with (tmp_path / "a.parquet").open("wb") as file:
        pq.write_table(table, file)
    assert gt.read_layer(tmp_path / "a.parquet", crs="EPSG:3067").centres().tolist() == [[385000, 6672000]]
    if crs != "a local grid":
        assert gt.read_layer(tmp_path / "a.parquet").crs is None


def test_parts_may_store_geometry_differently_or_be_empty(tmp_path):
    (tmp_path / "kind=cafe").mkdir()
    points = gt.Layer("a", LONLAT, "EPSG:4326", {"n": np.arange(2)})
    gt.write_layer(points.take(np.arange(0)), tmp_path / "a.parquet")
    gt.write_layer(points, tmp_path / "b.parquet")
    geo = {"primary_column": "shape", "columns": {"shape": {"encoding": "WKT"}}}
    table = pa.table({"shape": ["LINESTRING (24 60, 26 60)"]}, metadata={"geo": json.dumps(geo)})
    with (tmp_path / "kind=cafe" / "c.parquet").open("wb") as file:
        pq.write_table(table, file)
    layer = gt.read_layer(tmp_path)
    assert layer.centres().tolist() == [*LONLAT.tolist(), [25, 60]]
    assert (layer.texts("n"), layer.texts("kind")) == (["0", "1", ""], ["", "", "cafe"])


def test_a_part_that_lacks_a_wanted_field_brings_no_others(tmp_path):
    texts = np.array(["a", "b"], object)
    gt.write_layer(gt.Layer("a", LONLAT, "EPSG:4326", {"kind": texts}), tmp_path / "a.parquet")
    gt.write_layer(gt.Layer("b", LONLAT, "EPSG:4326", {"review": texts}), tmp_path / "b.parquet")
    layer = gt.read_layer(tmp_path, columns=["kind"])
    assert list(layer.columns) == ["kind"] and layer.texts("kind") == ["a", "b", "", ""]


def test_the_fields_of_a_large_file_are_never_whole_in_arrow(tmp_path):
    texts, held = np.array([f"{row:0100}" for row in range(200_000)], object), []
    gt.write_layer(gt.Layer("a", columns={"text": texts}), tmp_path / "a.parquet")
    before = pa.total_allocated_bytes()
    gt.read_layer(tmp_path, progress=gt.Progress(lambda _: held.append(pa.total_allocated_bytes() - before)))
    assert max(held) < 10e6
