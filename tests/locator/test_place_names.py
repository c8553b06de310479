from functools import cache

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.io.model_file import read_model, write_model
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.gazetteer.lookup import name_index
from geotopo_core.locator.gazetteer.table import world
from tests.photo_album import CITY, album

KYOTO, PARIS, PARIS_TEXAS, MUNICH = (135.754, 35.021), (2.349, 48.853), (-95.556, 33.661), (11.575, 48.137)


def tagged(*tags):
    return gt.Layer("photos", columns={"tags": np.array(tags, object)})


@cache
def city():
    return gt.PhotoLocator().fit(*album()[:2], authors=album().authors)


@pytest.mark.parametrize(
    ("tags", "place"),
    [
        ("temple; Kyoto", KYOTO),
        ("大阪 日本", (135.501, 34.694)),
        ("visitamsterdam netherlands", (4.89, 52.374)),
        ("Paris", PARIS),
        ("paris2008", PARIS),
        ("Paris, Texas", PARIS_TEXAS),
        ("München", MUNICH),
        ("Мюнхен", MUNICH),
        ("nice day reading in Munich", MUNICH),
        ("Nice, France", (7.266, 43.703)),
        ("New York City, night", (-74.006, 40.714)),
        ("São Paulo", (-46.636, -23.548)),
    ],
)
def test_a_name_places_a_photo_with_no_collection_or_outside_it(tags, place):
    for guess in gt.locate_photos(None, tagged(tags)).guess, city().predict([tags]):
        assert great_circle_m(guess.lonlat[0], np.array(place)) < min(15_000, guess.radius_m[0])
        assert guess.basis[0] == "place names" and guess.tags[0] and (guess.similar == -1).all()


def test_the_radius_follows_what_a_name_is_worth():
    found = gt.locate_photos(None, tagged("kyoto japan", "japan", "nice", "reading", "birthday party", None))
    town, country, *words = found.radius_m
    assert 1_000 < town < 50_000 < country < 2_000_000 < min(words)
    assert found.guess.informed[[0, 1, 4, 5]].tolist() == [True, True, False, False]
    assert np.isnan(gt.locate_photos(None, tagged("zzz")).lonlat).all()


def test_words_that_are_also_towns_do_not_draw_a_photo_out_of_its_collection():
    guess = city().predict([["nice", "harbour"], ["reading", "library"], ["kyoto", "japan"]])
    assert great_circle_m(guess.lonlat[:2], CITY[[0, 11]]).max() < 100
    assert guess.radius_m[:2].max() < 1_000 and guess.radius_m[2] > 5_000


def test_a_users_layers_add_names_and_are_saved(tmp_path):
    spot = np.array([24.96, 60.181])
    pieces = shapely.linestrings(
        [[spot - (0.002, 0), spot], [spot, spot + np.array([0.002, 0])], [(0, 1), (1, 1)]]
    )
    names = gt.Layer(
        "streets", pieces, "EPSG:4326", {"Name": np.array(["Vänrikki Stoolin katu"] * 2 + [None])}
    )
    photos, made = tagged("vanrikkistoolinkatu", "Vänrikki Stoolin katu"), album()
    known = gt.Layer("known", made.lonlat, "EPSG:4326", {"tags": np.array(list(map(" ".join, made.tags)))})
    gt.train_locator(known, names=[names]).save(tmp_path / "named.geotopo")
    for found in (
        gt.locate_photos(tmp_path / "named.geotopo", photos),
        gt.locate_photos(city(), photos, names=names),
    ):
        assert great_circle_m(found.lonlat, spot).max() < 100
    assert great_circle_m(gt.locate_photos(city(), photos).lonlat, spot).min() > 500

    kind, meta, arrays = read_model(tmp_path / "named.geotopo")
    write_model(
        tmp_path / "bad.geotopo", kind, meta, arrays | {"learned.names.place": np.array([9], np.int32)}
    )
    with pytest.raises(gt.GeoTopoError, match="damaged"):
        gt.load(tmp_path / "bad.geotopo")
    with pytest.raises(gt.GeoTopoError, match="no field called name"):
        gt.locate_photos(None, photos, names=[known])
    with pytest.raises(gt.GeoTopoError, match="Only the method 'geotopo'"):
        gt.train_locator(known, "lmss", names=[names])


def test_a_name_inside_an_everyday_phrase_is_no_evidence():
    phrases = ["brussels sprouts", "My Boston Terrier", "manhattan cocktail", "paris hilton", "kobe bryant"]
    phrases += ["florence nightingale", "jack london", "limabeans", "new york cheesecake"]
    phrases += ["moscow mule", "austin powers", "milan kundera", "george washington", "toyota corolla"]
    phrases += ["our old boston terrier asleep on the sofa"]
    assert gt.locate_photos(None, tagged(*phrases)).radius_m.min() > 100_000
    places = ["tokyo; sushi", "sydney beach", "Paris Hilton, France", "kobe japan", "brussels"]
    places += ["barcelona spain", "berlin hauptbahnhof", "sydney opera house"]
    assert gt.locate_photos(None, tagged(*places, "tokyo sushi")).radius_m[:-1].max() < 100_000


def test_names_are_found_across_words_and_in_compounds_but_not_across_photos():
    photos = Collection.of(tags=["kyoto", "qqq buenos", "aires qqq", "buenos aires kyotoqqq"])
    index = name_index()
    found = index.find(index.words(photos.vocabulary), photos.word_order, slice(1, 4))
    keys = np.array(world().keys.tobytes().decode().split("\n"), object)[found.name]
    spans = zip(keys, found.photo, found.first, found.last, found.is_part, strict=True)
    assert [span for span in spans if span[0] in ("buenosaires", "kyoto")] == [
        ("buenosaires", 2, 5, 7, False),
        ("kyoto", 2, 7, 8, True),
    ]
