import copy
import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import shapely
from scipy.spatial.distance import jensenshannon

from geotopo_core.defaults import ghbdbn as defaults
from geotopo_core.errors import Cancelled, GeoTopoError
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.ghbdbn.flat import Flat
from geotopo_core.locator.ghbdbn.method import GHBDBN
from geotopo_core.locator.ghbdbn.region_search import RegionIndex, largest_shares, similar_in_regions
from geotopo_core.locator.method import pack, unpack
from geotopo_core.locator.neighbours import weighted_place
from geotopo_core.progress import QUIET, Progress
from geotopo_core.workflows.regions import region_layer

CITIES = np.array([[180, -17], [13.7, 51], [-122, 38], [15, 78]])
SPOTS = np.repeat(CITIES, 4, axis=0) + np.tile([[0, 0], [0.3, 0], [0, 0.2], [-0.3, -0.2]], (4, 1))
LOOKS = np.random.default_rng(0).normal(size=(16, 24))


def collection(n, seed, *, gaps=False):
    rng = np.random.default_rng(seed)
    spot = np.arange(n) % 16
    lonlat = SPOTS[spot] + rng.normal(0, 0.002, (n, 2))
    lonlat[:, 0] = (lonlat[:, 0] + 180) % 360 - 180
    tags = [[f"spot{one}", f"noise{rng.integers(30)}", "holiday"] for one in spot]
    visual = LOOKS[spot] + rng.normal(0, 0.4, (n, 24))
    if gaps:
        tags = [[] if rng.random() < 0.25 else words for words in tags]
        visual[rng.random(n) < 0.25] = np.nan
    return Collection.of(lonlat, tags, visual)


def share_placed(method, photos):
    return np.mean(great_circle_m(method.predict(photos, QUIET).lonlat, photos.lonlat) < 2000)


@pytest.fixture(scope="module", params=[GHBDBN, Flat])
def method(request):
    method = request.param()
    method.fit(collection(480, 1, gaps=True), QUIET)
    return method


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(defaults, "MIN_STEPS", 5)
    monkeypatch.setattr(defaults, "MIN_TUNING_STEPS", 1)


def test_either_modality_alone_places_new_photos(method):
    photos = collection(160, 2)
    for queries in photos, photos.without_tags(), photos.without_visual():
        assert share_placed(method, queries) > 0.85


def test_a_photo_with_nothing_usable_is_marked(method):
    photos = Collection.of(tags=[["spot3"], ["holiday", "unheard"], []])
    estimate = method.predict(photos, QUIET)
    assert estimate.informed.tolist() == [True, False, False]
    assert np.isfinite(estimate.lonlat).all() and np.isfinite(estimate.uncertainty).all()
    assert (estimate.neighbours[1:] == -1).all()
    assert method.top_words(photos).sum(axis=1).tolist() == [[defaults.N_DRAWS], [0], [0]]
    assert method.predict(photos.take(np.zeros(3, bool)), QUIET).lonlat.shape == (0, 2)


def test_m_can_change_after_fitting(method):
    single, photos = copy.copy(method), collection(32, 2)
    single.n_neighbours = 1
    estimate = single.predict(photos, QUIET)
    assert (estimate.neighbours == method.predict(photos, QUIET).neighbours[:, :1]).all()
    assert great_circle_m(estimate.lonlat, method.index_.lonlat[estimate.neighbours[:, 0]]).max() < 1e-3


def test_a_stored_model_predicts_the_same(method):
    meta, arrays = pack(method.state())
    restored, photos = type(method)(), collection(64, 3, gaps=True)
    restored.restore(unpack(json.loads(json.dumps(meta)), arrays))
    assert all(values.dtype.kind in "iuf" for values in arrays.values())
    np.testing.assert_array_equal(
        restored.predict(photos, QUIET).lonlat, method.predict(photos, QUIET).lonlat
    )


@pytest.mark.parametrize("array", ["index.columns", "index.shares", "layer1.weights", "codes"])
def test_parts_that_do_not_fit_together_are_refused(method, array):
    state = method.state()
    spoilt = state[array] + 5000 if array == "index.columns" else state[array][1:]
    with pytest.raises(ValueError):
        type(method)().restore(state | {array: spoilt})


def test_the_exported_file_gives_the_joint_code(method, tmp_path):
    method.export_onnx(tmp_path / "network.onnx")
    photos, flag = collection(8, 4).without_tags(), np.ones((8, 1), np.float32)
    tags = np.zeros((8, method.tag_codes_.codes.shape[1]), np.float32)
    feeds = {"visual": photos.visual, "has_visual": flag, "tags": tags, "has_tags": 0 * flag}
    (code,) = onnxruntime.InferenceSession(tmp_path / "network.onnx").run(["code"], feeds)
    np.testing.assert_allclose(code, method.belief_network_.run(feeds, {})[0], atol=1e-5)


def test_refitting_keeps_the_network_and_takes_in_all_photos(method, monkeypatch):
    monkeypatch.setattr(defaults, "REFIT_FULLY_UP_TO", 0)
    again = copy.copy(method)
    again.refit(collection(640, 1, gaps=True), QUIET)
    assert again.belief_network_ is method.belief_network_
    assert len(again.index_.lonlat) == 640
    assert share_placed(again, collection(160, 2)) > 0.85


@pytest.mark.parametrize("method", [GHBDBN], indirect=True)
def test_regions_are_the_cities_and_carry_their_spots_tags(method):
    layer = region_layer(method.regions_)
    assert layer.column("gt_photos")[0] == 480
    cities = layer.take(layer.column("gt_level") == 1)
    assert sorted(cities.column("gt_photos")) == [120] * 4
    for spot, (lon, lat) in enumerate(SPOTS):
        around = layer.take(shapely.intersects_xy(layer.geometry, (lon + 180) % 360 - 180, lat))
        leaves = around.take(around.column("gt_level") == 2)
        assert leaves.column("gt_tags")[leaves.column("gt_photos").argmax()].startswith(f"spot{spot},")


def test_the_same_seed_gives_the_same_model(brief):
    first, second, photos = GHBDBN(), GHBDBN(), collection(160, 1, gaps=True)
    fractions = []
    first.fit(photos, Progress(fractions.append))
    second.fit(photos, QUIET)
    for name, values in pack(first.state())[1].items():
        np.testing.assert_array_equal(values, pack(second.state())[1][name])
    assert (np.diff(fractions) > -1e-9).all() and 0.8 < fractions[-1] <= 1


@pytest.mark.parametrize("places", [[[5, 5]], [[0, 0], [180, 0]], [[0, 90], [0, -90]]])
def test_photos_on_one_spot_or_on_antipodes(places, brief):
    photos = collection(96, 1).without_tags()
    photos = replace(photos, lonlat=np.tile(np.array(places, float), (96 // len(places), 1)))
    method = GHBDBN()
    method.fit(photos, QUIET)
    leaves = method.regions_.lonlat[method.index_.regions]
    assert great_circle_m(leaves, photos.lonlat).max() < 1000
    assert np.isfinite(method.predict(photos, QUIET).lonlat).all()
    assert shapely.is_valid(region_layer(method.regions_).geometry).all()


def test_the_papers_sizes_are_a_preset(monkeypatch):
    monkeypatch.setattr(defaults, "MIN_STEPS", 1)
    method = GHBDBN(preset="paper")
    method.fit_belief_network(collection(64, 1))
    assert [len(layer.hidden_bias) for layer in method.belief_network_.layers()] == [
        1000,
        800,
        1000,
        1500,
        1000,
    ]


def test_cancel_stops_training():
    def cancel(fraction):
        if fraction > 0.05:
            raise Cancelled

    with pytest.raises(Cancelled):
        GHBDBN().fit(collection(160, 1), Progress(cancel))


@pytest.mark.parametrize(
    ("options", "n", "message"),
    [
        ({}, 40, "too small to learn from: of 40 training photos"),
        ({"preset": "huge"}, 80, "preset must be one of auto, paper"),
        ({"levels": 1}, 80, "levels must be a whole number from 2"),
    ],
)
def test_clear_refusals(options, n, message):
    with pytest.raises(GeoTopoError, match=message):
        GHBDBN(**options).fit(collection(n, 1), QUIET)


def test_eq_15_against_brute_force():
    rng = np.random.default_rng(0)
    shares, queries = (np.float32(rng.dirichlet(np.full(12, 0.3), size)) for size in (200, 20))
    lonlat, regions, chosen = rng.random((200, 2)) / 100, np.arange(200) % 3, np.arange(20) % 3
    members = np.argsort(regions)
    bounds = np.searchsorted(regions[members], chosen[:, None] + [0, 1])
    index = RegionIndex(lonlat, regions, *largest_shares(shares))
    neighbours, similarities = similar_in_regions(index, members, bounds, queries, 4)
    places = weighted_place(lonlat, neighbours, similarities)[0]
    for row, query in enumerate(queries):
        similarity = (1 - jensenshannon(shares, query[None], 2, axis=1) ** 2) * (regions == chosen[row])
        best = np.argsort(-similarity)[:4]
        assert neighbours[row].tolist() == best.tolist()
        np.testing.assert_allclose(places[row], np.average(lonlat[best], 0, similarity[best]), atol=1e-7)
