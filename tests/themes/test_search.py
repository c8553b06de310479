import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests import themed_town as town
from tests.themed_town import GRID, NORTH, SOUTH, STREETS, posts, shops

MIDDLE = GRID.street(8, 0, 4)


@pytest.fixture(scope="module")
def words():
    venues = town.venues(shops(SOUTH, "books"), shops(MIDDLE, "pub"), shops(town.EVERYWHERE, "antiques", 13))
    trees = gt.Categories(
        town.layer("trees", {"species": ["Tilia"] * 900}, [(NORTH, {"species": ["Ginkgo biloba"] * 300})]),
        "species",
    )
    texts = town.texts(posts(NORTH, "streetart"), posts(SOUTH, "books", 12, 40), posts(SOUTH, "kites", 1))
    return [gt.street_words(STREETS, layer) for layer in (venues, texts, trees)]


@pytest.mark.parametrize(
    ("phrase", "street"),
    [
        ("bookshops", "Street 2"),
        ("A Bookstore", "Street 2"),
        ("librairies", "Street 2"),
        ("going out", "Street 8"),
        ("Nightlife", "Street 8"),
        ("ginkgo", "Street 13"),
        ("street art", "Street 13"),
        ("leafy", "Street 13"),
    ],
)
def test_a_phrase_finds_its_streets_first(words, phrase, street):
    found = gt.find_streets(phrase, STREETS, words)
    assert found.texts("name")[:4] == [street] * 4
    assert found.numbers("gt_rank").tolist() == list(range(1, len(found) + 1))
    assert (np.diff(found.numbers("gt_score")) <= 0).all()
    assert len(found) < 40


def test_the_evidence_counts_venues_and_authors_and_the_summary_names_the_words(words):
    found = gt.find_streets("books", STREETS, words)
    assert "13 bookshops; 9 authors within 220 m" in found.texts("gt_why")
    assert "taken to mean: books" in found.summary


@pytest.mark.parametrize(
    ("phrase", "said"),
    [("antiques", "too little evidence"), ("kites", "No venue or word"), ("korean food", "No venue or word")],
)
def test_with_too_little_evidence_nothing_is_found_and_the_user_is_told(words, phrase, said, tmp_path):
    warnings = []
    found = gt.find_streets(phrase, STREETS, words, progress=gt.Progress(warn=warnings.append))
    assert len(found) == 0
    assert said in warnings[-1]
    found.to_file(tmp_path / "none.gpkg")


def test_a_finer_category_is_preferred_to_the_general_one():
    faiths = [(town.EVERYWHERE, ["christian"] * 60), (NORTH, ["christian"] * 18), (SOUTH, ["buddhist"] * 18)]
    venues = town.venues(*(shops(rows, "place of worship", len(own), religion=own) for rows, own in faiths))
    found = gt.find_streets("buddhist temples", STREETS, [venues])
    assert "Street 2" in found.texts("name")
    assert "Street 13" not in found.texts("name")


def test_a_layer_of_one_category_is_searched_by_its_density():
    pubs = gt.Categories(town.layer("venues", {"category": ["pub"] * 100}, [shops(MIDDLE, "pub")]))
    assert gt.find_streets("pubs", STREETS, [pubs]).texts("name")[:4] == ["Street 8"] * 4


def test_qualities_are_measured_and_combine():
    town_ = gt.read_osm(TOWN)
    busy, calm = (gt.find_streets(phrase, town_) for phrase in ("busy streets", "quiet and leafy"))
    assert "Aleksanterinkatu" in busy.texts("name")
    assert len(calm)
    assert "Aleksanterinkatu" not in calm.texts("name")
    assert all("green land" in why and "venues per 100 m" in why for why in calm.texts("gt_why"))


def test_a_quality_without_its_layer_and_a_blank_phrase_are_refused(words):
    with pytest.raises(gt.GeoTopoError, match="buildings"):
        gt.find_streets("narrow", STREETS, words)
    with pytest.raises(gt.GeoTopoError, match="must be some words"):
        gt.find_streets(" ? ", STREETS, words)


@pytest.mark.parametrize("phrase", ["Koreatown", "little Korea", "bibimbap"])
def test_a_quarter_or_a_dish_is_found_by_its_restaurants(phrase):
    venues = town.venues(shops(SOUTH, "restaurant", cuisine=["korean"] * 18))
    assert gt.find_streets(phrase, STREETS, [venues]).texts("name")[0] == "Street 2"


def test_a_centre_is_found_for_its_many_pubs_though_their_share_is_as_elsewhere():
    centre = MIDDLE, {"category": ["pub", "cafe", "bank"] * 30}
    venues = town.layer("venues", {"category": ["pub", "cafe", "bank"] * 200}, [centre])
    assert gt.find_streets("pubs", STREETS, [gt.Categories(venues)]).texts("name")[0] == "Street 8"


def test_a_smaller_clusters_best_street_comes_before_the_fringe_of_the_largest():
    district = np.flatnonzero(GRID.ends.max(axis=(1, 2)) <= 4)
    venues = town.venues(shops(district, "books", 8 * len(district)), shops(NORTH[:2], "books", 16))
    assert "Street 13" in gt.find_streets("books", STREETS, [venues]).texts("name")[:10]


def test_a_negation_is_refused_and_not_taken_for_its_opposite(words):
    with pytest.raises(gt.GeoTopoError, match="cannot say 'without'"):
        gt.find_streets("streets without pubs", STREETS, words)
