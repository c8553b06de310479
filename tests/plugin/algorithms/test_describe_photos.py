import numpy as np
import pytest
from qgis.core import QgsProcessingException

import geotopo_core as gt
from geotopo_core.photos.describe import photo_vectors
from tests.pictures import colour_network, plain, save


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GEOTOPO_CACHE", str(tmp_path / "cache"))
    save(tmp_path / "in/a.jpg", lonlat=(-3.7, 40.4))
    save(tmp_path / "in/b.png", plain("blue"))
    (tmp_path / "in/c.jpg").write_text("text")
    return tmp_path / "in"


def test_a_folder_becomes_points_with_the_librarys_vectors(run, folder, tmp_path):
    results = run("describephotos", FOLDER=folder, OUTPUT=tmp_path / "out.gpkg")
    assert [results[f"{name}_COUNT"] for name in ("PHOTO", "DESCRIBED", "LOCATED")] == [3, 2, 1]
    layer = gt.read_layer(results["OUTPUT"])
    assert layer.centres()[0] == pytest.approx([-3.7, 40.4])
    np.testing.assert_array_equal(photo_vectors(layer).values, gt.embed_photos(folder, cache=False))
    assert "c.jpg: not a JPEG" in run.log and "b.png: no location" in run.log


def test_a_csv_with_relative_paths_and_an_own_network(run, folder, tmp_path):
    (tmp_path / "photos.csv").write_text("file,lon,lat\nin/b.png,5,6\n")
    network = {"NETWORK": colour_network(tmp_path / "colour.onnx"), "MEAN": "0, 0, 0", "STD": "0.5 0.5 0.5"}
    layer = gt.read_layer(
        run("describephotos", PHOTOS=tmp_path / "photos.csv", OUTPUT=tmp_path / "out.gpkg", **network)[
            "OUTPUT"
        ]
    )
    assert layer.centres().tolist() == [[5, 6]]
    assert photo_vectors(layer).values.tolist() == [[0, 0, 2]]


def test_vectors_from_fields(run, memory_layer, tmp_path):
    photos = memory_layer(
        "Point?crs=EPSG:3067&field=v1:double&field=v2:double", [("POINT (385000 6672000)", 1, 2)]
    )
    results = run("describephotos", PHOTOS=photos, VECTOR_FIELDS="v*", OUTPUT=tmp_path / "out.gpkg")
    assert photo_vectors(gt.read_layer(results["OUTPUT"])).values.tolist() == [[1, 2]]


def test_mistakes_are_refused_before_any_work(run, folder, tmp_path):
    for parameters, message in [
        ({}, "either a folder"),
        ({"FOLDER": tmp_path / "gone"}, "no folder"),
        ({"FOLDER": folder, "OUTPUT": tmp_path / "out.shp"}, "cannot hold the vectors"),
        ({"FOLDER": folder, "MEAN": "grey"}, r"'Mean .* at 'grey'. Write it like this: 0\.485, "),
    ]:
        with pytest.raises(QgsProcessingException, match=message):
            run("describephotos", **parameters)
    assert not (tmp_path / "cache").exists()
