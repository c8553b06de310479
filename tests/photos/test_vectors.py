from dataclasses import replace

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.photos.describe import photo_vectors
from geotopo_core.photos.embedder import Embedder
from tests.pictures import colour_network, plain, save

NAN = [np.nan] * 3


@pytest.fixture
def described(tmp_path, colours):
    save(tmp_path / "in/a.png", plain("red"), lonlat=(3, 4))
    save(tmp_path / "in/b.png", plain("blue"))
    (tmp_path / "in/c.jpg").write_text("text")
    return gt.describe_photos(tmp_path / "in", network=colours)


@pytest.mark.parametrize("suffix", ["gpkg", "csv", "geojson"])
def test_described_photos_keep_their_vectors_in_a_file(tmp_path, described, suffix):
    assert described.texts("gt_problem")[:2] == ["", "no location"]
    gt.write_layer(described, tmp_path / f"out.{suffix}")
    found = photo_vectors(gt.read_layer(tmp_path / f"out.{suffix}"))
    np.testing.assert_array_equal(found.values, [[1, 0, 0], [0, 0, 1], NAN])
    assert found.problems.tolist() == [None, None, "not a JPEG, PNG, WebP, TIFF or HEIC picture"]
    assert found.network["network"].startswith("colour.onnx@")


def test_describing_again_sees_changed_files_and_adds_no_fields(tmp_path, described, colours):
    save(tmp_path / "in/a.png", plain("lime"))
    again = gt.describe_photos(described, network=colours)
    assert set(again.columns) == set(described.columns)
    assert photo_vectors(again).values[0].tolist() == [0, 1, 0]


def test_vectors_that_were_cut_short_are_refused(described):
    described.columns["gt_vector"][0] = described.columns["gt_vector"][0][:12]
    with pytest.raises(gt.GeoTopoError, match="cut short"):
        photo_vectors(described)


def test_two_networks_are_never_mixed(tmp_path, described, colours):
    other = gt.describe_photos(
        described, network=replace(colours, file=colour_network(tmp_path / "b.onnx", 2))
    )
    with pytest.raises(gt.GeoTopoError, match="different kinds of vectors"):
        photo_vectors(other, like=photo_vectors(described).network)
    other.columns["gt_network"][0] = described.columns["gt_network"][0]
    with pytest.raises(gt.GeoTopoError, match="different kinds of vectors"):
        photo_vectors(other)


def test_a_saved_record_sets_how_new_photos_are_embedded(described, colours):
    record = photo_vectors(described).network
    files = gt.Layer("new", columns={"gt_path": described.columns["gt_path"][:1]})
    assert photo_vectors(files, embedder=Embedder(colours.file), like=record).values.tolist() == [[1, 0, 0]]
    with pytest.raises(gt.GeoTopoError, match=r"vectors from colour\.onnx"):
        photo_vectors(files, like=record)


def test_vectors_from_other_tools(tmp_path):
    columns = {
        "v10": np.array([3.0, np.nan]),
        "v1": np.array(["1", ""], object),
        "v2": np.array([2, 2]),
        "json": np.array(["[1, 2.0, 3e0]", None], object),
    }
    np.save(tmp_path / "v.npy", [[1, 2, 3], NAN])
    for options in (
        {"vector_fields": "V*"},
        {"vector_fields": ["v1", "v2", "v10"]},
        {"vector_fields": "json"},
        {"vectors": tmp_path / "v.npy"},
    ):
        found = photo_vectors(gt.Layer("photos", columns=columns), **options)
        np.testing.assert_array_equal(found.values, [[1, 2, 3], NAN])
        assert found.problems.tolist() == [None, "no vector"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vectors": np.ones((3, 4))}, "a row for each of the 2"),
        ({"vector_fields": "v"}, "all of one length"),
        ({"vector_fields": "w*"}, "no field"),
        ({}, "no field with the paths"),
    ],
)
def test_unusable_vectors(options, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        photo_vectors(gt.Layer("photos", columns={"v": np.array(["1 2", "1 2 3"], object)}), **options)


def test_wrong_paths_throughout_are_an_error(tmp_path, colours):
    (tmp_path / "photos.csv").write_text("file,lon,lat\na.jpg,1,2\n")
    with pytest.raises(gt.GeoTopoError, match="relative path starts"):
        gt.describe_photos(tmp_path / "photos.csv", network=colours)
