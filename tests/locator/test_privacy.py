"""What a saved locator must not tell."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.io.model_file import read_model
from geotopo_core.locator.provenance import Provenance
from tests.photo_album import album

MADE = album(120)
AUTHORS = [f"user{row % 12}x" for row in range(120)]
TIMES = np.datetime64("2024-06-01T10:00:00") + np.arange(120) * np.timedelta64(3, "h")


@pytest.mark.parametrize("method", ["geotopo", "lmss", "mapping"])
def test_no_address_handle_or_user_name_is_saved(method, tmp_path):
    private = "anna.smith@example.com,@bobhandle;ＫＡＩ＠ＥＸＡＭＰＬＥ.ORG @田中太郎 https://flickr.com/people/carol"
    columns = {
        "tags": [f"{' '.join(tags)} {private} {user}" for tags, user in zip(MADE.tags, AUTHORS, strict=True)],
        "author": AUTHORS,
        "id": [f"dora@example.com_{row}" for row in range(120)],
    }
    layer = gt.Layer("photos", MADE.lonlat, "EPSG:4326", {k: np.array(v, object) for k, v in columns.items()})
    gt.train_locator(layer, method).save(tmp_path / "photos.geotopo")
    with zipfile.ZipFile(tmp_path / "photos.geotopo") as archive:
        text = archive.read("model.json").decode("unicode_escape")
    assert "harbour" in text
    for word in "anna", "smith", "exampl", "bobha", "kai", "田中", "carol", "dora", "user3":
        assert word not in text


def test_a_name_and_a_time_give_a_place_only_if_the_timeline_is_kept(tmp_path):
    locator = gt.PhotoLocator().fit(MADE.lonlat, MADE.tags, authors=AUTHORS, times=TIMES)
    for keep in False, True:
        locator.save(tmp_path / "photos.geotopo", **({"keep_timeline": True} if keep else {}))
        guess = gt.load(tmp_path / "photos.geotopo").predict([[]], authors=AUTHORS[:1], times=TIMES[:1])
        assert guess.informed[0] == keep == (great_circle_m(guess.lonlat[0], MADE.lonlat[0]) < 20)
        assert keep == any(
            "times" in name or "owners" in name for name in read_model(tmp_path / "photos.geotopo")[2]
        )


def test_an_older_locator_opens_with_its_timeline():
    path = Path(__file__).parents[1] / "stored" / "locator-2.geotopo"
    np.testing.assert_array_equal(gt.load(path).model_.owners_, read_model(path)[2]["learned.owners"])


def test_saving_an_older_locator_again_drops_its_addresses(tmp_path, monkeypatch):
    # Earlier releases learned them as words.
    monkeypatch.setattr("geotopo_core.locator.collection.without_addresses", str)
    tags = [
        [*tags, "anna.smith@example.com", "@harbour"][: None if row < 9 else -2]
        for row, tags in enumerate(MADE.tags)
    ]
    for method in "geotopo", "lmss":
        locator = gt.PhotoLocator(method).fit(MADE.lonlat, tags, authors=AUTHORS)
        locator.save(tmp_path / "photos.geotopo")
        text = str(read_model(tmp_path / "photos.geotopo")[1])
        assert not any(word in text for word in ("anna", "smith", "examp", "@"))
        guesses = [
            each.predict(["harbour"]).lonlat for each in (locator, gt.load(tmp_path / "photos.geotopo"))
        ]
        np.testing.assert_allclose(*guesses)


@pytest.mark.parametrize("name", ["IMG_20240630_1405{}.jpg", "2024-06-30 14.05.{}.jpg", "17197563{}000.jpg"])
def test_the_time_in_a_files_name_is_not_saved_and_the_file_is_still_found(tmp_path, name):
    paths = [tmp_path / name.format(second) for second in (17, 39)]
    for size, path in enumerate(paths):
        path.write_bytes(bytes(size))
    names = [path.name for path in paths]
    provenance = Provenance({}, dict(enumerate(names)), dict(enumerate(map(str, paths))))
    stored = provenance.to_stored(keep_timeline=False)
    assert not any(map(str.isdigit, "".join(stored["names"])))
    restored = Provenance.from_stored(stored, np.arange(2))
    assert [restored.file_of(row) for row in range(2)] == list(map(str, paths))
    assert provenance.to_stored(keep_timeline=True)["names"] == names
