from functools import cache
from pathlib import Path

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.io.model_file import read_model, write_model
from geotopo_core.locator.neighbours import weighted_place
from tests.photo_album import CITY, NAMES, WORLD, album

TRAIN, NEW = album(), album(600, seed=1)
METHODS = ["geotopo", "lmss", "im2gps", "gvr", "mapping"]


@cache
def fitted(method="geotopo"):
    # By default these two span several spots, which suits the mean error of worldwide collections.
    settings = {"bandwidth": 0.02, "n_alike": 10} if method in ("im2gps", "gvr") else None
    return gt.PhotoLocator(method, settings=settings).fit(*TRAIN[:4])


def errors(guess, photos=NEW):
    return great_circle_m(guess.lonlat, photos.lonlat)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_spots_and_its_radius_holds(method):
    guess = fitted(method).predict(NEW.tags, NEW.visual)
    assert np.median(errors(guess)) < 100
    assert 0.65 < (errors(guess) <= guess.radius_m).mean() < 0.9


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_predicts_the_same(method, tmp_path):
    fitted(method).save(tmp_path / "photos.geotopo")
    before = fitted(method).predict(NEW.tags, NEW.visual)
    after = gt.load(tmp_path / "photos.geotopo").predict(NEW.tags, NEW.visual)
    np.testing.assert_equal(vars(after), vars(before))


@pytest.mark.parametrize("version", [1, 2])
def test_the_stored_models_still_work(version):
    guess = gt.load(Path(__file__).parents[1] / "stored" / f"locator-{version}.geotopo").predict(
        [[name] for name in NAMES]
    )
    assert great_circle_m(guess.lonlat, CITY).max() < 100
    assert guess.tags == [[name] for name in NAMES]


@pytest.mark.parametrize("method", ["ghbdbn", "flat", "lmss", "gvr", "mapping"])
def test_the_other_methods_of_format_1_still_work(method):
    # The photos that they learned from: twelve sights, each with its tag and its look.
    rng = np.random.default_rng(0)
    sights = rng.normal(0, 0.05, (12, 2)) + np.array([13, 51])
    rng.normal(size=(240, 2))
    locator = gt.load(Path(__file__).parents[1] / "stored" / f"locator-{method}-1.geotopo")
    guess = locator.predict([f"sight{n}" for n in range(12)], rng.normal(size=(12, 8)))
    assert np.median(great_circle_m(guess.lonlat, sights)) < 200


def test_a_baseline_that_lacks_an_array_is_refused(tmp_path):
    kind, meta, arrays = read_model(Path(__file__).parents[1] / "stored" / "locator-lmss-1.geotopo")
    del arrays["learned.log_prior_"]
    write_model(tmp_path / "bad.geotopo", kind, meta, arrays)
    with pytest.raises(gt.GeoTopoError, match="damaged"):
        gt.load(tmp_path / "bad.geotopo")


@pytest.mark.parametrize(
    "array", ["learned.terms.indices", "learned.authors", "learned.scorer_terms", "learned.embeddings"]
)
def test_a_damaged_model_is_refused(array, tmp_path):
    fitted().save(tmp_path / "good.geotopo")
    kind, meta, arrays = read_model(tmp_path / "good.geotopo")
    spoilt = arrays[array][..., 1:] if arrays[array].ndim > 1 else arrays[array] + 10_000
    write_model(tmp_path / "bad.geotopo", kind, meta, arrays | {array: spoilt})
    with pytest.raises(gt.GeoTopoError, match="damaged"):
        gt.load(tmp_path / "bad.geotopo")


def test_pixels_help_and_either_kind_alone_keeps_the_promise():
    both = fitted().predict(NEW.tags, NEW.visual)
    for alone in fitted().predict(tags=NEW.tags), fitted().predict(visual=NEW.visual):
        assert errors(both).mean() < errors(alone).mean() < 1500
        assert 0.7 < (errors(alone) <= alone.radius_m).mean() < 0.92


def test_the_radius_is_small_only_where_the_evidence_is_good():
    guess = fitted().predict([["harbour", "nikon"], ["harbour2019"], ["nikon"], ["qqq"], []])
    assert guess.informed.tolist() == [True, True, True, False, False]
    assert guess.radius_m[0] < 200 and guess.radius_m[2:].min() > 1500
    assert great_circle_m(guess.lonlat[:2], CITY[0]).max() < 100
    assert (guess.tags[0], guess.tags[1], guess.tags[3]) == (["harbour"], ["harbour2019"], [])
    assert TRAIN.spot[guess.similar[0]].tolist() == [0] * 4
    assert guess.similar[4].tolist() == [-1] * 4


def test_an_ambiguous_photo_has_both_places_as_alternatives():
    guess = fitted().predict([["harbour", "mill"]], n_alternatives=2)
    assert great_circle_m(guess.places[0][:, None], CITY[[0, 15]]).min(axis=0).max() < 100
    assert guess.probabilities[0, 0] >= guess.probabilities[0, 1] > 0.05
    assert guess.probabilities.sum() <= 1


def test_one_prolific_author_does_not_outvote_the_others():
    lonlat, tags = np.vstack([TRAIN.lonlat, [CITY[15]] * 300]), TRAIN.tags + [["harbour"]] * 300
    locator = gt.PhotoLocator().fit(lonlat, tags, authors=[*TRAIN.authors, *[-1] * 300])
    guess = locator.predict([["harbour", "nikon"], ["harbour"]])
    assert great_circle_m(guess.lonlat[0], CITY[0]) < 100
    # Tagged exactly as that author tags, a photo is in doubt, but the others' place still comes first.
    assert great_circle_m(guess.places[1, 0], CITY[0]) < 100 < guess.radius_m[1]


def test_the_same_defaults_serve_the_globe_and_180_degrees():
    locator = gt.PhotoLocator().fit(*album(spots=WORLD)[:2])
    assert great_circle_m(locator.predict([[name] for name in NAMES]).lonlat, WORLD).max() < 100
    mean, _ = weighted_place(np.array([(179.9, 0), (-179.9, 0)]), np.array([[0, 1, -1]]), np.ones((1, 3)))
    assert abs(mean[0, 0]) == pytest.approx(180)


def test_threads_do_not_change_the_answers():
    small = album(60)
    one, many = (gt.PhotoLocator(n_jobs=n).fit(*small[:4]).predict(NEW.tags, NEW.visual) for n in (1, 8))
    for name, values in vars(one).items():
        # In numpy 1, the last bit of an angle depends on where its array lies in memory.
        if name in ("lonlat", "places") and np.__version__.startswith("1."):
            np.testing.assert_allclose(values, getattr(many, name), rtol=1e-15)
        else:
            np.testing.assert_equal(values, getattr(many, name))


def test_similar_photos_are_rows_of_the_input_when_some_have_no_location():
    lonlat = np.where(np.arange(320)[:, None] % 2, TRAIN.lonlat, np.nan)
    (rows,) = gt.PhotoLocator("lmss").fit(lonlat, TRAIN.tags, authors=[7] * 320).predict([["castle"]]).similar
    assert rows[0] % 2 == 1 and "castle" in TRAIN.tags[rows[0]]


@pytest.mark.parametrize("method", METHODS)
def test_photos_all_alike_on_one_spot(method):
    locator = gt.PhotoLocator(method).fit([(5, 6)] * 30, [["a"]] * 30, np.ones((30, 3)))
    guess = locator.predict([["a"], []], [[1, 1, 1], None])
    np.testing.assert_allclose(guess.lonlat, [(5, 6)] * 2)
    assert guess.radius_m.tolist() == [10, 10]
    assert locator.predict([], np.empty((0, 3))).lonlat.shape == (0, 2)


def test_regions_are_nested_and_named():
    regions = fitted().regions_
    assert [regions.count[regions.at(level)].sum() for level in range(4)] == [320] * 4
    for node in [node for node in regions.at(3) if regions.count[node] > 5]:
        assert NAMES[great_circle_m(CITY, regions.lonlat[node]).argmin()] in regions.tags[node]


def test_cancelling_stops_the_fit():
    def cancel(fraction):
        if fraction > 0.5:
            raise gt.Cancelled

    with pytest.raises(gt.Cancelled):
        gt.PhotoLocator().fit(*TRAIN[:4], progress=gt.Progress(cancel))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gt.PhotoLocator("best").fit(*TRAIN[:2]), "one of geotopo, ghbdbn"),
        (lambda: gt.PhotoLocator(levels=3).fit(*TRAIN[:2]), "no option levels"),
        (lambda: gt.PhotoLocator(random_state=-1).fit(*TRAIN[:2]), "random_state"),
        (lambda: gt.PhotoLocator().fit(*album(29)[:2]), "too small to learn from.*there are 29"),
        (lambda: gt.PhotoLocator("im2gps").fit(*TRAIN[:2]), "visual vectors, and there are 0"),
        (lambda: gt.PhotoLocator().predict([["a"]]), "Call fit"),
        (lambda: fitted().predict(visual=np.ones((1, 5))), "5 values.*trained on 12"),
        (lambda: fitted().predict([["a"]], n_alternatives=0), "from 1 to 20"),
        (lambda: fitted("lmss").predict(visual=NEW.visual), "works from tags"),
        (lambda: fitted("lmss").regions_, "no regions"),
        (lambda: fitted().export_onnx("network.onnx"), "no deep belief network"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(gt.GeoTopoError, match=cause):
        call()
