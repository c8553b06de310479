import html
import re
from dataclasses import replace

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.evaluation.scoring import split_words
from tests import planned_town as town

MODALITIES = [gt.Text(town.texts()), gt.Categories(town.venues())]
FAST = {"methods": "wmlda", "n_types": 3, "n_seeds": 2, "n_iter": 30, "mapped_types": None}


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    """The harbour's three words and two stores point one way, and the homes' three another."""
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"
    lines = [f"{word} 1 0" for word in [*town.WORDS[0], "store"]] + [f"{word} 0 1" for word in town.WORDS[1]]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def comparison(vectors):
    return gt.compare_models(
        town.streets(), MODALITIES, n_types=[6, 3], n_seeds=3, n_iter=60, word_vectors=vectors
    )


def test_every_method_beats_the_random_baseline(comparison):
    assert len(comparison.runs) == 5 * 2 * 3
    for method in ("geotopo", "wmlda", "clda", "3dlda"):
        assert comparison.score("seed_agreement", method, 3).mean > 0.5
        gain = [comparison.score("likelihood", each, 3, "posts").mean for each in (method, "random")]
        assert gain[0] > gain[1] + 0.5
    assert comparison.score("seed_agreement", "random", 3).mean == pytest.approx(0, abs=0.03)


def test_measures_of_a_vocabulary_that_is_all_top_words(comparison):
    # Of nine words, six have vectors: six of their fifteen pairs are alike, and three words match a store.
    for measure, modality, value in [
        ("coverage", "posts", 6 / 9),
        ("coverage", "venues", 2 / 6),
        ("coherence", "posts", 6 / 15),
        ("coherence", "venues", 1),
        ("association", "posts – venues", 3 / 6),
    ]:
        row = comparison.score(measure, "wmlda", 3, modality)
        assert (row.mean, row.spread, row.runs) == pytest.approx((value, 0, 3))


def test_the_table_and_the_report_hold_every_score(comparison, tmp_path):
    comparison.to_file(tmp_path / "scores.csv")
    table = gt.read_layer(tmp_path / "scores.csv")
    assert list(table.columns) == ["measure", "modality", "method", "n_types", "mean", "spread", "runs"]
    assert table.numbers("mean") == pytest.approx(
        [row.mean for row in (*comparison.scores, *comparison.theme_scores)], abs=1e-6
    )
    comparison.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    method, n_types, *_ = comparison.recommended
    assert method == "geotopo"
    assert f'class="finding">Use {n_types} types, found with GeoTopo.' in page
    assert re.findall("<h3.*?>(.*?)</h3>", page)[:3] == [
        f"GeoTopo, {n_types} types (recommended)",
        f"GeoTopo, {6 if n_types == 3 else 3} types",
        f"WM-LDA, {n_types} types",
    ]
    assert all(name in html.unescape(page) for name in comparison.runs["geotopo", 6, 0].names)
    assert 'alt=""' not in page
    assert f"{comparison.score('likelihood', 'clda', 6, 'venues').mean:.3f} ±" in page


def test_few_types_are_also_mapped_singly(tmp_path):
    comparison = gt.compare_models(town.streets(), MODALITIES, **FAST | {"mapped_types": 2})
    comparison.report(tmp_path / "report.html")
    section = (tmp_path / "report.html").read_text(encoding="utf-8").partition("The methods side by side")[2]
    whole, *alone = re.findall('alt="(Map.*?)"', html.unescape(section))
    assert whole.startswith("Map: WM-LDA, 2 types.")
    assert alone == [f"Map of {name} alone" for name in next(iter(comparison.maps.values())).names]


def test_no_method_is_asked_to_predict_street_furniture():
    venues = town.venues()
    categories = np.where(np.arange(len(venues)) % 3, venues.column("category"), "bench")
    modality = gt.Categories(replace(venues, columns={"category": categories}))
    comparison = gt.compare_models(
        town.streets(), [modality], methods=["geotopo", "random"], n_types=3, n_seeds=1
    )
    ours, random = (
        comparison.score("likelihood", method, 3, "venues").mean for method in ("geotopo", "random")
    )
    assert ours > random


def test_an_output_cannot_replace_the_vectors(comparison, vectors):
    with pytest.raises(gt.GeoTopoError, match="also an input"):
        comparison.report(vectors)


def test_threads_and_tables_of_words_give_the_same_scores():
    tables = [gt.street_words(town.streets(), modality).to_layer() for modality in MODALITIES]
    one = gt.compare_models(town.streets(), MODALITIES, n_jobs=1, **FAST)
    many = gt.compare_models(town.streets(), tables, n_jobs=8, **FAST)
    assert one.table().columns["mean"].tolist() == many.table().columns["mean"].tolist()
    assert one.measures == ["npmi", "npmi_association", "likelihood", "seed_agreement", "typed"]


def test_with_nothing_held_out_a_run_is_what_discover_gives():
    found = gt.compare_models(town.streets(), MODALITIES, held_out=0, random_state=4, **FAST)
    result = gt.discover(town.streets(), MODALITIES, method="wmlda", n_types=3, n_iter=30, random_state=5)
    assert (found.runs["wmlda", 3, 5].types == result.types).all()
    assert "likelihood" not in found.measures


def test_hidden_words_leave_the_evidence_too():
    words = gt.street_words(town.streets(), MODALITIES[1])
    (kept,), hidden = split_words([words], 0.4, 0)
    cells = words.counts.nonzero()
    left = kept.evidence.toarray()[cells] / words.evidence.toarray()[cells]
    assert left == pytest.approx(
        1 - hidden["venues"].toarray()[cells] / words.counts.toarray()[cells], abs=1e-6
    )
    assert kept.evidence.nnz == kept.counts.nnz < words.counts.nnz


def test_photo_words_get_npmi_and_words_without_vectors_a_warning(vectors):
    photos = replace(gt.street_words(town.streets(), MODALITIES[1]), name="photos", kind="photos")
    trees = gt.Categories(town.beside("trees", 3, "category", lambda district, _: f"Tilia {district}"))
    warnings = []
    found = gt.compare_models(
        town.streets(),
        [photos, trees],
        word_vectors=vectors,
        progress=gt.Progress(warn=warnings.append),
        **FAST,
    )
    assert found.score("npmi", "wmlda", 3, "trees").mean == -1
    assert -1 < found.score("npmi", "wmlda", 3, "photos").mean < 0
    assert found.score("coverage", "wmlda", 3, "trees").mean == 0
    assert "coherence" not in found.measures
    assert "Too few words of 'trees'" in warnings[0]


def test_what_does_not_suit_the_data_is_skipped_with_its_reason():
    options = {**FAST, "methods": ["wmlda", "3dlda"], "n_types": [3, 200]}
    found = gt.compare_models(town.streets(), MODALITIES[:1], **options)
    assert {run[:2] for run in found.runs} == {("wmlda", 3)}
    assert "WM-LDA with 200 types. Only 144 streets" in found.skipped[0]
    assert "3D-LDA with 3 types. 3D-LDA needs a primary modality" in found.skipped[1]


def test_the_filter_on_words_holds_for_every_method():
    venues = gt.Categories(town.venues().take(np.arange(4 * 100 + 2)))
    options = {**FAST, "methods": ["geotopo", "wmlda", "random"]}
    found = gt.compare_models(town.streets(), [venues], min_words=3, **options)
    assert all((fit.types > 0).tolist() == [True] * 100 + [False] * 44 for fit in found.runs.values())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": ["lda"]}, "methods must be one of"),
        ({"methods": "3dlda"}, "needs a primary modality"),
        ({"n_types": [1]}, "from 2 to"),
        ({"n_seeds": 0}, "at least one"),
        ({"n_seeds": 5000}, "over the limit of 2,000"),
        ({"held_out": 10}, "from 0 to 0.5"),
        ({"min_words": 99}, "No street has 99 words"),
        ({"word_vectors": "absent.txt"}, "absent.txt"),
    ],
)
def test_bad_requests_are_refused(options, cause):
    with pytest.raises(gt.GeoTopoError, match=cause):
        gt.compare_models(town.streets(), MODALITIES[:1], **{**FAST, **options})


def test_a_comparison_can_be_cancelled_in_the_middle_of_its_fits():
    def cancel(fraction):
        if fraction > 0.06:
            raise gt.Cancelled

    with pytest.raises(gt.Cancelled):
        gt.compare_models(
            town.streets(), MODALITIES, progress=gt.Progress(cancel), **{**FAST, "n_iter": 10**6}
        )
