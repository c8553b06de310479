import numpy as np
import pytest

from geotopo_core.errors import GeoTopoError
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.places.tag_parts import Lexicon, parts_of, photo_terms
from geotopo_core.progress import QUIET, Progress


@pytest.mark.parametrize(
    "typed",
    [
        ["café", "old", "town"],
        "Cafe\u0301, Old Town.",
        "#café;#OLD|town",
        "['café', 'old', 'town']",
        np.array(["Old town", "CAFÉ", "café"]),
    ],
)
def test_tags_are_the_same_however_they_were_typed(typed):
    photos = Collection.of(tags=[typed, None, float("nan"), []])
    assert photos.vocabulary == ["café", "old", "town"]
    assert photos.tags.toarray().tolist() == [[1, 1, 1], [0, 0, 0], [0, 0, 0], [0, 0, 0]]


def test_a_missing_vector_may_be_none_nan_or_zeros():
    photos = Collection.of(visual=[[1, 2], None, [np.nan, 1], [0, 0]])
    assert photos.has_visual.tolist() == [True, False, False, False]
    assert photos.visual.tolist() == [[1, 2], [0, 0], [0, 0], [0, 0]]


def test_unknown_authors_are_not_one_person():
    authors = Collection.of(tags=[[]] * 6, authors=["a", None, "a", "", np.nan, None]).authors
    assert authors.tolist() == [0, 1, 0, 2, 3, 4]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"lonlat": [[0, 0]]}, "Give one"),
        ({"tags": "harbour"}, "not a single text"),
        ({"tags": [[], []], "authors": [1]}, "tags has 2, authors has 1"),
        ({"lonlat": [[37, -122]], "tags": [[]]}, "swapped"),
        ({"lonlat": [1, 2], "tags": [[], []]}, "two columns"),
        ({"lonlat": [["east", "north"]], "tags": [[]]}, "numbers"),
        ({"visual": [[1, 2], [3]]}, "same count"),
    ],
)
def test_bad_input_is_named(given, cause):
    with pytest.raises(GeoTopoError, match=cause):
        Collection.of(**given)


def test_folds_keep_authors_whole_and_balance_the_photos():
    authors = np.repeat(np.arange(101), [100] + [4] * 100)
    folds = Collection.of(tags=[[]] * 500, authors=authors).folds(5, 0)
    assert all(len(set(folds[authors == author])) == 1 for author in range(101))
    assert np.ptp(np.bincount(folds)) <= 4


def test_a_part_of_a_collection_knows_only_its_own_words():
    photos = Collection.of(tags=["a b", "b c", "d"]).take(np.array([1]))
    assert photos.vocabulary == ["b", "c"]
    assert photos.tags_in(["c", "z", "b"]).toarray().tolist() == [[1, 0, 1]]


def test_compound_tags_give_their_known_words():
    assert {"bigbend", "nationalpark"} <= set(
        parts_of("bigbendnationalpark2019", {"bigbend", "nationalpark"})
    )
    assert "zurich" in parts_of("zürich", ())
    assert "東京" in parts_of("東京タワー", {"東京"})


def test_a_whole_tag_is_stronger_than_a_part():
    lexicon = Lexicon.fit(["paris"], QUIET)
    photos = Collection.of(tags=["paris paris2006", "paris2006", "rome"])
    terms = photo_terms(photos.tags, lexicon.read(photos.vocabulary, QUIET))
    assert terms[:, lexicon.terms.index("paris")].toarray().ravel().tolist() == [1, 0.5, 0]


def test_an_author_is_the_same_however_the_name_is_encoded():
    photos = Collection.of(
        tags=[[]] * 4, authors=["Zo\u00eb Li", "Zoe\u0308 Li", " ZO\u00cb\u00a0 li", "Zoe Li"]
    )
    assert photos.authors.tolist() == [0, 0, 0, 1]
    assert len(set(photos.owners[:3])) == 1 and photos.owners[3] != photos.owners[0]


def test_copying_many_vectors_can_be_cancelled_on_the_way():
    visual, reports = np.random.default_rng(0).random((5_000, 3), np.float32), []
    kept = visual[:, 0] < 0.9
    taken = Collection.of(visual=visual).take(kept, Progress(reports.append))
    assert len(reports) > 3 and (taken.visual == visual[kept]).all()
