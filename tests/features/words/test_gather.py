from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from benchmarks.inputs.planted import CORNER, CRS
from geotopo_core.features.words.gather import Gatherer
from geotopo_core.network.street_graph import StreetGraph
from tests import themed_town

# Four streets that run east, 200 m apart. The last is a motorway, 30 m from the third.
STREETS = gt.Layer(
    "streets",
    shapely.linestrings([CORNER + np.array([[0, y], [500, y]]) for y in (0, 200, 400, 430)]),
    CRS,
    {"kind": np.array(["lane", "lane", None, "Motorway"], object)},
)


def items(*rows, **columns):
    xy = CORNER + np.array([row[1:] for row in rows], float)
    values = np.array([row[0] for row in rows], object)
    return gt.Layer("items", xy, CRS, {"text": values, "category": values, **columns})


def table(matrix, words):
    found = matrix.tocoo()
    return {(s, words.vocabulary[w]): n for s, w, n in zip(found.row, found.col, found.data, strict=True)}


def test_categories_are_whole_values_kept_as_typed():
    values = ["007", "7", "NULL", "NA", "nan", "Sushi Bar", " Sushi  Bar ", None, ""]
    words = gt.street_words(STREETS, gt.Categories(items(*((v, 10 * i, 0) for i, v in enumerate(values)))))
    assert words.vocabulary == ["007", "7", "NA", "NULL", "Sushi Bar", "nan"]
    assert words.counts[0].toarray().tolist() == [[1, 1, 1, 1, 2, 1]]
    assert words.tally.dropped == {"no usable word": 2}


def test_one_category_in_two_cases_is_one_word_and_a_model_knows_both():
    rows = [(value, 10 * i, 0) for i, value in enumerate(["Café", "CAFÉ", "Café ", "café", "a", "A"])]
    words = gt.street_words(STREETS, gt.Categories(items(*rows)))
    assert (words.vocabulary, words.counts[0].toarray().tolist()) == (["A", "Café", "a"], [[1, 4, 1]])
    assert words.in_vocabulary(["bar", "café"]).counts[0].toarray().tolist() == [[0, 4]]


def test_stop_words_and_rare_words_go():
    rows = [
        (f"The noodles of Springfield {rare}", 50, y) for rare, y in (("aa", 0), ("bb", 200), ("cc", 400))
    ]
    assert gt.street_words(STREETS, gt.Text(items(*rows))).vocabulary == ["noodles", "springfield"]
    assert gt.street_words(STREETS, gt.Text(items(*rows), stop_words=["Springfield"])).vocabulary == [
        "noodles"
    ]
    with pytest.raises(gt.GeoTopoError, match="no stop words for the language 'elvish'"):
        gt.street_words(STREETS, gt.Text(items(*rows), languages=["elvish"]))


def test_only_the_default_method_reaches_further_and_keeps_off_freeways():
    venues = items(("school", 50, 40), ("farm", 50, 100), ("cafe", 50, 425), ("bar", np.nan, np.nan))
    words = gt.street_words(STREETS, gt.Categories(venues), street_fields=["kind"])
    assert table(words.counts, words) == {(3, "cafe"): 1}
    assert table(words.evidence, words) == {(0, "school"): 1, (2, "cafe"): 1}
    assert words.tally.dropped == {"no location": 1, "no street within 20 m": 2}
    assert words.evidence_tally.dropped == {"no location": 1, "no street within 50 m": 1}
    assert words.evidence_tally.lost == {"farm": 1}


def test_an_item_between_two_streets_counts_for_both_but_weighs_one():
    between = gt.Categories(items(("cafe", 50, 413)))
    words = gt.street_words(STREETS, between)
    assert table(words.counts, words) == {(2, "cafe"): 1, (3, "cafe"): 1}
    assert words.evidence.toarray().ravel() == pytest.approx([0, 0, 2 / 3, 1 / 3], abs=1e-3)
    assert gt.street_words(STREETS, replace(between, nearest=True)).counts.nnz == 1


def test_a_guessed_place_is_shared_within_its_radius_or_left_out():
    rows = ("sure", 50, 0), ("shared", 50, 370), ("vague", 50, 200)
    words = gt.street_words(STREETS, gt.Categories(items(*rows, gt_radius_m=np.array([0, 80, 5000.0]))))
    assert table(words.evidence, words) == {(0, "sure"): 1, (2, "shared"): 0.5, (3, "shared"): 0.5}
    assert words.counts.sum() == 2
    assert words.tally.dropped == {"location less sure than 100 m": 1}


def test_a_pile_and_a_prolific_author_are_damped_and_the_log_says_so():
    pile = [("pile", 50, 0)] * 1000
    bot = [("bot", x, 200) for x in range(400)]
    people = [("people", x, 400) for x in range(400)]
    authors = np.array([None] * 1000 + ["bot"] * 400 + [f"user {n}" for n in range(400)], object)
    log = []
    modality = gt.Text(items(*pile, *bot, *people, author=authors), author="author", min_streets=1)
    words = gt.street_words(STREETS, modality, progress=gt.Progress(log=log.append))
    expected = [1 + np.log(1000), 10 + 10 * np.log(40), 400, 0]
    assert words.evidence.toarray().sum(axis=1) == pytest.approx(expected, rel=1e-4)
    assert words.counts.toarray().sum(axis=1).tolist() == [1000, 400, 400, 0]
    assert "one spot with many others: the largest group, of 1,000, counts as 8" in log[-1]
    assert "one author with many others: the largest group, of 400, counts as 47" in log[-1]


def test_a_street_field_is_one_word_a_street_and_decimals_become_ranges():
    words = Gatherer(StreetGraph(STREETS)).field("kind")
    assert table(words.counts, words) == {(0, "lane"): 1, (1, "lane"): 1, (3, "Motorway"): 1}
    many = replace(STREETS.take(np.zeros(101, int)), columns={"width": np.arange(101) / 4})
    ranges = Gatherer(StreetGraph(many)).field("width")
    assert ranges.vocabulary == ["width below 5", *(f"width from {low}" for low in (10, 15, 20, 5))]
    assert ranges.counts.toarray().sum(axis=0).tolist() == [20, 20, 20, 21, 20]


@pytest.mark.parametrize("suffix", ["gpkg", "csv"])
def test_words_survive_a_table_on_disk(tmp_path, suffix):
    values = ["007", "7", "NA", "=1+1", "-", 'say "hi", ok', "東京"]
    venues = items(*((value, 10 * i, 5 + 400 * (i % 2)) for i, value in enumerate(values)), ("far", 9, 40))
    words = gt.street_words(STREETS, gt.Categories(venues, weight=2))
    gt.write_layer(words.to_layer(), tmp_path / f"words.{suffix}")
    back = gt.StreetWords.from_layer(gt.read_layer(tmp_path / f"words.{suffix}"))
    assert table(back.counts, back) == table(words.counts, words)
    assert table(back.evidence, back) == table(words.evidence, words)
    assert (back.vocabulary, back.weight, back.tally) == (words.vocabulary, 2, words.tally)


def test_a_cut_table_is_refused():
    whole = gt.street_words(STREETS, gt.Categories(items(("bar", 5, 0), ("pub", 5, 200)))).to_layer()
    for broken in whole.take(np.array([0, 1])), whole.take(np.array([1, 2])), STREETS:
        with pytest.raises(gt.GeoTopoError, match="not a whole table of street words"):
            gt.StreetWords.from_layer(broken)


def test_whole_numbers_are_a_measure_unless_they_are_written_as_codes():
    columns = {"traffic": np.arange(100) * 37, "postcode": np.array([f"0{n}" for n in range(100)], object)}
    gatherer = Gatherer(StreetGraph(replace(STREETS.take(np.zeros(100, int)), columns=columns)))
    assert gatherer.field("traffic").values.tolist() == columns["traffic"].tolist()
    assert len(gatherer.field("traffic").vocabulary) == 5
    assert gatherer.field("postcode").values is None


def test_exactly_located_items_count_once_each_beside_a_shared_one():
    rows = [("a", 50, 415), *((word, 50, 400) for word in "bcde")]
    words = gt.street_words(STREETS, gt.Categories(items(*rows, gt_radius_m=np.array([80.0, 0, 0, 0, 0]))))
    assert words.counts[2].toarray()[0, 1:].tolist() == [1, 1, 1, 1]
    assert words.counts[:, 0].sum() == 1


def test_street_furniture_is_no_venue_but_the_papers_count_it():
    rows = [(value, 10 * i, 0) for i, value in enumerate(["bench", "Parking", "garden", "cafe", "Sushi Bar"])]
    words = gt.street_words(STREETS, gt.Categories(items(*rows)))
    assert table(words.evidence, words) == {(0, "cafe"): 1, (0, "Sushi Bar"): 1}
    assert words.evidence_tally.dropped == {"street furniture or a private garden": 3}
    assert words.counts.sum() == 5


def test_a_table_remembers_where_along_a_long_street_its_items_lie(tmp_path):
    words = gt.street_words(STREETS, gt.Categories(items(("bar", 20, 5), ("bar", 30, 5), ("pub", 480, 5))))
    gt.write_layer(words.to_layer(), tmp_path / "words.csv")
    back, graph = gt.StreetWords.from_layer(gt.read_layer(tmp_path / "words.csv")), StreetGraph(STREETS)
    assert back.on_pieces(graph).evidence[:3].toarray().tolist() == [[2, 0], [0, 0], [0, 1]]
    without = gt.StreetWords.from_layer(
        replace(words.to_layer(), columns={k: v for k, v in words.to_layer().columns.items() if k != "along"})
    )
    assert without.on_pieces(graph).evidence[:3, 0].toarray().ravel() == pytest.approx([2 / 3] * 3)


def test_a_town_hall_deep_in_its_block_still_counts_for_a_street():
    venues = items(("townhall", 50, 80), ("cafe", 100, 80), ("cafe", 150, 45), ("hospital", 200, -110))
    words = gt.street_words(STREETS, gt.Categories(venues))
    assert table(words.evidence, words) == {(0, "townhall"): 1, (0, "cafe"): 1}
    assert not gt.street_words(STREETS, gt.Categories(venues, fallback_distance=0)).evidence.nnz


def test_labels_that_say_nothing_take_no_share_of_their_venue():
    venues = items(("cafe;point_of_interest;establishment", 50, 0), ("bar;bench", 50, 200))
    words = gt.street_words(STREETS, gt.Categories(venues))
    assert table(words.evidence, words) == {(0, "cafe"): 1, (1, "bar"): 1}


def test_a_pavement_leaves_the_shops_to_its_street_but_a_path_of_its_own_has_them():
    lines = shapely.linestrings([CORNER + np.array([[0, y], [500, y]]) for y in (0, 15, 200)])
    streets = gt.Layer("streets", lines, CRS, {"class": np.array(["primary", "footway", "footway"], object)})
    venues = items(("cafe", 50, 18), ("bar", 100, 25), ("kiosk", 50, 205), ("pub", 100, 240))
    words = gt.street_words(streets, gt.Categories(venues))
    found = {pair for pair, claim in table(words.evidence, words).items() if claim > 0.9}
    assert found == {(0, "cafe"), (0, "bar"), (2, "kiosk"), (2, "pub")}


def test_a_default_run_keeps_no_matrix_of_streets_by_words_that_it_does_not_need():
    result = gt.discover(themed_town.STREETS, [themed_town.texts(), themed_town.venues()], n_types=3)
    result.layer()
    assert not any({"counts", "evidence"} & vars(words).keys() for words in result.words)
    assert not {"counts", "windows"} & vars(result.fit.themes.counts).keys()
