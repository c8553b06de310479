"""Place recognition, on made-up patch codes and once on photo files with the real network."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw

import geotopo_core as gt
from geotopo_core.defaults.photos import N_HEADS, N_PATCHES
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.io.model_file import read_model, write_model
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.recognition.patches import match_patches
from geotopo_core.progress import QUIET
from tests.pictures import save

SPOTS = (24.9, 60.15) + np.array([(column, row) for row in range(6) for column in range(6)]) * (0.01, 0.005)


def view(scene, seed, shuffled=False):
    """The codes of a scene, moved sideways and with an eighth of the bits flipped."""
    rng = np.random.default_rng([scene, seed])
    codes = np.random.default_rng(scene).integers(256, size=(N_HEADS, N_PATCHES, 8), dtype=np.uint8)
    codes = codes[:, rng.permutation(N_PATCHES)] if shuffled else np.roll(codes, seed % 3, axis=1)
    noise = np.packbits(rng.random(codes.size * 8) < 1 / 8)
    return np.concatenate([codes.ravel() ^ noise, [24, 0, 0, 0, 0, 0, 0, 0]]).astype(np.uint8)


def photos(views, lonlat=None, tags=None, **more):
    return Collection.of(lonlat, tags or [None] * len(views), **more).with_patches(np.array(views), QUIET)


@cache
def locator():
    """Each spot has two photos. The last spot looks exactly like the first."""
    spot = np.arange(72) % 36
    views, tags = [view(at % 35, row) for row, at in enumerate(spot)], [f"v{at}" for at in spot]
    return gt.PhotoLocator().fit_collection(photos(views, SPOTS[spot], tags, authors=np.arange(72) // 6))


def test_a_match_is_tight_and_names_its_photo():
    guess = locator().predict_collection(photos([view(5, 100), view(20, 101)]))
    assert guess.basis.tolist() == ["matched photo"] * 2
    assert great_circle_m(guess.lonlat, SPOTS[[5, 20]]).max() < 5 and guess.radius_m.max() < 60
    assert (guess.similar[:, 0] % 36).tolist() == [5, 20]


def test_other_places_and_look_alikes_get_no_tight_radius():
    # Another scene, and the scene that two spots share.
    guess = locator().predict_collection(photos([view(99, 0), view(0, 100)]))
    assert guess.basis.tolist() == ["pixels"] * 2 and guess.radius_m.min() >= 250


def test_the_same_patches_in_another_arrangement_have_little_support():
    references = np.array([view(5, 1), view(5, 1, shuffled=True)])
    moved, shuffled = match_patches(view(5, 0).view(np.uint64), references.view(np.uint64))[1].mean(axis=1)
    assert moved > 0.9 and shuffled < 0.2


def scene(seed):
    rng, image = np.random.default_rng(seed), Image.new("RGB", (320, 240), "white")
    for centre in rng.random((40, 2)) * (320, 240):
        corners = (centre + rng.normal(0, 25, (4, 2))).ravel().tolist()
        ImageDraw.Draw(image).polygon(corners, tuple(rng.integers(256, size=3).tolist()))
    return image


def test_tags_choose_between_look_alikes_and_overrule_a_match():
    asked = photos([view(0, 100), view(0, 100), view(5, 100)], tags=["v0", "v35", "Kyoto, Japan"])
    guess = locator().predict_collection(asked)
    assert great_circle_m(guess.lonlat[:2], SPOTS[[0, 35]]).max() < 20
    assert guess.basis[2] != "matched photo" and guess.radius_m[2] > 1_000


def test_matched_photos_place_the_one_taken_between_them():
    times = ["2024-06-30 10:00:00", "2024-06-30 10:01:00", "2024-06-30 10:02:00"]
    asked = photos([view(7, 100), view(99, 0), view(8, 100)], authors=["Zoe"] * 3, times=times)
    guess = locator().predict_collection(asked)
    assert guess.basis.tolist() == ["matched photo", "time", "matched photo"]
    assert great_circle_m(guess.lonlat[1], SPOTS[7:9].mean(axis=0)) < 20 < guess.radius_m[1] < 500


def test_a_photo_that_could_not_be_read_has_no_evidence():
    assert locator().predict_collection(photos([0 * view(5, 0)])).basis[0] == "no evidence"


def test_a_saved_locator_matches_the_same_and_a_damaged_one_is_refused(tmp_path):
    asked = photos([view(5, 100), view(99, 0)])
    locator().save(tmp_path / "good.geotopo")
    after = gt.load(tmp_path / "good.geotopo").predict_collection(asked)
    np.testing.assert_equal(vars(after), vars(locator().predict_collection(asked)))
    kind, meta, arrays = read_model(tmp_path / "good.geotopo")
    name = "learned.references.patches"
    write_model(tmp_path / "bad.geotopo", kind, meta, arrays | {name: arrays[name][:, 8:]})
    with pytest.raises(gt.GeoTopoError, match="damaged"):
        gt.load(tmp_path / "bad.geotopo")


def test_photo_files_are_recognised_by_default(tmp_path, monkeypatch):
    monkeypatch.setenv("GEOTOPO_CACHE", str(tmp_path / "cache"))
    scenes = list(map(scene, range(30)))
    files = [save(tmp_path / "known" / f"{at}.jpg", scene, SPOTS[at]) for at, scene in enumerate(scenes)]
    save(tmp_path / "new" / "again.jpg", scenes[4].crop((12, 6, 312, 236)))
    gt.train_locator(tmp_path / "known").save(tmp_path / "town.geotopo")
    found = gt.locate_photos(tmp_path / "town.geotopo", tmp_path / "new")
    assert great_circle_m(found.lonlat[0], SPOTS[4]) < found.radius_m[0] < 100
    assert found.layer().texts("gt_match") == [str(files[4])]

    known = gt.describe_photos(tmp_path / "known", vectors=np.eye(30))
    assert gt.train_locator(known).n_dimensions_ == 30
    no_files = replace(known, columns={"tags": np.array(["quay"] * 30)})
    with pytest.raises(gt.GeoTopoError, match="needs photo files"):
        gt.train_locator(no_files, features="dinov2")
