import subprocess
import sys

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.geodesy.ground import to_lonlat
from tests import planned_town as town
from tests.pictures import KINDS, picture, save

# Eight streets of each district.
CHOSEN = np.flatnonzero(town.ROW < 2)


def photos_at(xy, **columns):
    return gt.Layer("photos", np.array(xy, float), town.CRS, {k: np.array(v) for k, v in columns.items()})


def words_on(words, street):
    return {words.vocabulary[word] for word in words.counts[street].indices}


def test_values_beyond_the_threshold_are_words_within_ten_metres():
    layer = photos_at(town.MIDDLES[:2] + np.array([[0, 9], [0, 11]]))
    vectors = np.array([[0.5, 0.6, -0.6, -0.5], [9, 9, 9, 9]])
    words = gt.street_words(town.streets(), gt.Photos(layer, vectors=vectors, threshold=0.5))
    assert words_on(words, 0) == {"dim0001", "dim0002neg"}
    assert words.tally.dropped == {"no street within 10 m": 1}


@pytest.mark.parametrize("scale", [0.01, 100])
def test_the_default_threshold_suits_the_vectors(scale):
    vectors = np.random.default_rng(0).normal(0, scale, (len(town.MIDDLES), 100))
    words = gt.street_words(town.streets(), gt.Photos(photos_at(town.MIDDLES), vectors=vectors))
    assert words.counts.sum() / vectors.size == pytest.approx(0.05, abs=0.001)


def test_vectors_of_zeros_and_ones_keep_their_ones():
    words = gt.street_words(town.streets(), gt.Photos(photos_at(town.MIDDLES[:2]), vectors=np.eye(2)))
    assert [words_on(words, 0), words_on(words, 1)] == [{"dim0000"}, {"dim0001"}]


def test_a_threshold_that_leaves_nothing_is_an_error():
    with pytest.raises(gt.GeoTopoError, match="Lower the threshold"):
        gt.street_words(
            town.streets(), gt.Photos(photos_at(town.MIDDLES[:2]), vectors=np.eye(2), threshold=1)
        )


def test_a_located_photo_is_shared_within_its_radius_or_left_out():
    between = town.MIDDLES[0] + [-20, 50]
    layer = photos_at([between, between, town.MIDDLES[5]], gt_radius_m=[60, 101, np.nan])
    words = gt.street_words(town.streets(), gt.Photos(layer, vectors=np.eye(3)))
    np.testing.assert_allclose(words.evidence.sum(axis=1).A1[:6], [0.5, 0.5, 0, 0, 0, 1])
    assert words.tally.dropped == {"location less sure than 100 m": 1}


def test_typical_photos_have_the_highest_sums_on_the_types_own_streets():
    layer = photos_at(town.MIDDLES[:4], path=["/weak.jpg", "/strong.jpg", "/other.jpg", "/elsewhere.jpg"])
    vectors = np.array([[2, 2], [5, 0], [0, 2], [9, 9]])
    words = gt.street_words(town.streets(), gt.Photos(layer, vectors=vectors, threshold=1))
    streets = np.arange(len(town.MIDDLES))
    typical = [words.typical_photos(np.isin(streets, own), words.vocabulary) for own in ([0, 1], [2])]
    assert [[path.stem for path in paths] for paths in typical] == [["strong", "weak"], ["other"]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street photos")
    for street in CHOSEN:
        for number, lonlat in enumerate(
            to_lonlat(town.MIDDLES[street] + np.array([[-20, 3], [20, -3]]), town.CRS)
        ):
            kind = KINDS[town.DISTRICT[street]]
            save(folder / f"{kind}-{street}-{number}.jpg", picture(kind, 2 * street + number), lonlat)
    save(folder / "nowhere.jpg")
    (folder / "broken.jpg").write_text("text")
    return folder


@pytest.mark.parametrize("method", ["geotopo", "wmlda"])
def test_a_city_is_typed_from_its_photos_alone_by_the_real_network(folder, tmp_path, method):
    streets = town.streets().take(CHOSEN)
    result = gt.discover(streets, [gt.Photos(folder, device="cpu")], n_types=3, method=method)
    kind_of = dict(zip(result.types, town.DISTRICT[CHOSEN], strict=True))
    assert sorted(kind_of) == [1, 2, 3]
    assert [kind_of[number] for number in result.types] == town.DISTRICT[CHOSEN].tolist()
    (words,) = result.words
    for number, top_words in enumerate(result.model.top_words()[words.name], 1):
        paths = words.typical_photos(result.types == number, top_words)
        assert [path.name.split("-")[0] for path in paths] == [KINDS[kind_of[number]]] * 4
    assert words.tally.dropped == {"no location": 2}
    assert {key: words.recipe[key] for key in ("network", "precision", "dimensions", "threshold")} == {
        "network": "timm/inception_v3.tv_in1k@393d84cc85c4",
        "precision": "int8",
        "dimensions": 2048,
        "threshold": 1,
    }

    result.model.save(tmp_path / "city.geotopo")
    model = gt.load(tmp_path / "city.geotopo")
    again = gt.apply_street_types(model, streets, [gt.Photos(gt.describe_photos(folder, device="cpu"))])
    assert (again.words[0].counts != words.counts).nnz == 0
    np.testing.assert_array_equal(again.types, result.types)
    with pytest.raises(gt.GeoTopoError, match="different kinds of vectors"):
        gt.apply_street_types(model, streets, [gt.Photos(folder, vectors=np.ones((50, 5)))])


def test_stored_vectors_need_no_network():
    script = (
        "import sys, numpy, geotopo_core as gt; from tests import planned_town as town\n"
        "photos = gt.Photos(gt.Layer('photos', town.MIDDLES[:2], town.CRS), vectors=numpy.eye(2))\n"
        "from geotopo_core.street_types import discover; photos.read(gt.Progress())\n"
        "sys.exit(any(name in sys.modules for name in ('onnx', 'onnxruntime', 'huggingface_hub')))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
