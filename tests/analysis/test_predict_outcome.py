from dataclasses import replace

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.analysis.events import Events, period_of
from geotopo_core.network.street_graph import StreetGraph
from tests import planned_town as town

FAST = {"methods": "wmlda", "n_types": 3, "n_iter": 30, "n_folds": 4}
MODALITIES = [gt.Text(town.texts()), gt.Categories(town.venues())]
ASSAULTS = Events(town.crimes(), "category", "assault")


@pytest.fixture(scope="module")
def prediction():
    return gt.predict_outcome(
        town.streets(), ASSAULTS, MODALITIES, areas=town.zones(), area_fields="income", **FAST
    )


def test_events_are_counted_by_value_and_distance():
    streets = town.streets()
    assert (ASSAULTS.count(streets) == town.ASSAULTS).all()
    assert (Events(town.crimes()).count(streets) == town.ASSAULTS + 1).all()
    assert (
        Events(town.crimes(), "category", ["Burglary", "ASSAULT"]).count(streets) == town.ASSAULTS + 1
    ).all()
    assert replace(ASSAULTS, max_distance=7.5).count(streets).sum() == pytest.approx(
        town.ASSAULTS.sum() / 2, rel=0.1
    )


def test_every_combination_is_scored_and_types_beat_the_mean(prediction):
    assert list(prediction.scores) == [
        "mean",
        "nearest streets",
        "covariates",
        "WM-LDA, 3 types",
        "covariates + WM-LDA, 3 types",
        "nearest streets + covariates",
        "nearest streets + covariates + WM-LDA, 3 types",
        "profile",
        "covariates + profile",
        "covariates + profile + WM-LDA, 3 types",
    ]
    errors = dict(
        zip(*(prediction.table().columns[name] for name in ("features", "rmse_spatial")), strict=True)
    )
    assert errors["WM-LDA, 3 types"] < 0.65 * errors["mean"]
    assert errors[prediction.best] == min(errors.values())
    assert prediction.distribution["max"] == town.ASSAULTS.max()


@pytest.mark.parametrize("scheme", ["random", "spatial"])
def test_no_outcome_of_a_test_fold_reaches_any_feature(scheme):
    def predict(outcome):
        return gt.predict_outcome(
            town.streets(footfall=outcome),
            "footfall",
            MODALITIES,
            covariates="district",
            areas=town.zones(),
            area_fields="income",
            **{**FAST, "methods": ["geotopo", "wmlda"]},
        )

    before = predict(town.ASSAULTS)
    fold = before.folds[scheme] == 1
    after = predict(np.where(fold, 500 - 7 * town.ASSAULTS, town.ASSAULTS))
    assert len(before.scores) == 14
    for features in before.scores:
        old, new = (each.scores[features][scheme].predicted for each in (before, after))
        assert (old[fold] == new[fold]).all(), features
        assert (old[~fold] != new[~fold]).any(), features


def test_the_outcome_cannot_be_an_input_too():
    streets, crimes = town.streets(price=town.ASSAULTS), gt.Categories(ASSAULTS.source, name="police")
    table = gt.street_words(streets, gt.Categories(town.crimes())).to_layer()
    for outcome, inputs in [
        ("price", {"covariates": "PRICE"}),
        ("price", {"street_fields": ["price"]}),
        (ASSAULTS, {"modalities": [crimes]}),
        (ASSAULTS, {"modalities": [table]}),
    ]:
        with pytest.raises(gt.GeoTopoError, match=r"predict itself|would hold the outcome"):
            gt.predict_outcome(streets, outcome, **inputs, **FAST)
    with pytest.raises(gt.GeoTopoError, match="would hold the outcome"):
        gt.predict_outcome(gt.discover(streets, [table], method="wmlda", n_types=2, n_iter=5), ASSAULTS)


def test_a_typed_layer_keeps_every_row_and_says_which_were_left_out(tmp_path):
    typed = town.typed_streets(price=np.where(np.arange(144) == 3, np.nan, town.ASSAULTS))
    typed.geometry[5] = None
    found = gt.predict_outcome(typed, "price", n_folds=3)
    assert found.notes == [
        "Left out with no line: 1 street segment.",
        "Left out with no outcome: 1 street segment.",
    ]
    found.to_file(tmp_path / "residuals.gpkg")
    written = gt.read_layer(tmp_path / "residuals.gpkg")
    for suffix, scheme in ("", "spatial"), ("_r", "random"):
        predicted, residual = written.numbers(f"gt_pred{suffix}"), written.numbers(f"gt_resid{suffix}")
        assert np.flatnonzero(np.isnan(written.numbers(f"gt_fold{suffix}"))).tolist() == [3, 5]
        assert (predicted + residual)[found.used] == pytest.approx(town.ASSAULTS[found.used])
        assert np.sqrt(np.nanmean(residual**2)) == pytest.approx(found.scores[found.best][scheme].rmse)
    assert 'attr="coalesce(&#34;gt_resid&#34;' in found.layer().qml


def test_a_second_prediction_keeps_the_fields_of_the_first(prediction):
    first = prediction.layer()
    second = gt.predict_outcome(first, "gt_resid", n_folds=3).layer()
    assert second.texts("gt_actual") == first.texts("gt_resid")
    for field in "gt_actual", "gt_pred", "gt_resid":
        assert second.texts(f"{field}_2") == first.texts(field)


def test_the_filter_on_words_picks_the_streets():
    venues = gt.Categories(town.venues().take(np.arange(4 * 100 + 2)))
    found = gt.predict_outcome(
        town.streets(), ASSAULTS, [venues], min_words=3, combine=False, profile=False, **FAST
    )
    assert found.used.tolist() == [True] * 100 + [False] * 44
    assert list(found.scores) == ["mean", "nearest streets", "WM-LDA, 3 types"]


def test_the_report_has_every_row(prediction, tmp_path):
    prediction.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(features in page for features in prediction.scores)
    assert f"{prediction.scores['covariates']['spatial'].rmse:.3f}" in page


@pytest.mark.parametrize(
    ("outcome", "options", "cause"),
    [
        (Events(town.crimes(), "category", "burglary"), {}, "is 1 on all 144 street segments"),
        (Events(town.crimes(), "category", "theft"), {}, "commonest values are: ASSAULT, BURGLARY"),
        ("few", {}, "need at least 30 streets"),
        ("district", {}, "must hold numbers"),
        (ASSAULTS, {"n_folds": 2}, "from 3 to 20"),
        (ASSAULTS, {"n_nearest": 0}, "nearest streets must be a whole number"),
        (ASSAULTS, {"area_fields": ["income"]}, "both the layer and its fields"),
        (ASSAULTS, {"min_words": 3}, "needs the words"),
    ],
)
def test_what_cannot_be_predicted_is_refused(outcome, options, cause):
    typed = town.typed_streets(few=np.where(np.arange(144) < 29, town.ASSAULTS, np.nan))
    with pytest.raises(gt.GeoTopoError, match=cause):
        gt.predict_outcome(typed, outcome, **options)


def test_a_filter_needs_a_field_and_values():
    with pytest.raises(gt.GeoTopoError, match="both a field and the values"):
        Events(town.crimes(), "category")


def test_the_types_with_more_are_named(tmp_path):
    types = np.where(town.ROW % 3 == 0, 3, 1 + town.COLUMN % 2)
    noise = np.random.default_rng(0).normal(size=144)
    found = gt.predict_outcome(town.typed_streets(types, rent=10 + 10 * (types == 3) + noise), "rent")
    assert (found.effects[0].name, found.effects[0].verdict) == ("Centre", "more")
    assert found.by_type().numbers("ratio") == pytest.approx([1.5, 0.75, 0.75], abs=0.03)
    found.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "is highest on “Centre” (1.5 times the mean)" in page
    assert "Map: More or less than predicted" in page


def test_the_profile_predicts_what_the_types_do_not():
    venues = np.random.default_rng(0).poisson(4, 144).astype(float)
    typed = town.typed_streets(gt_venues=venues, footfall=100 * venues)
    scores = gt.predict_outcome(typed, "footfall", n_folds=4).scores
    assert scores["profile"]["spatial"].rmse < 0.6 * scores["the layer's 3 types"]["spatial"].rmse
    assert "profile" not in gt.predict_outcome(typed, "gt_venues", n_folds=4).scores


def test_a_value_at_points_is_averaged_on_the_nearest_street():
    prices = {"price": np.array([10, 30, np.nan, 7])}
    sales = gt.Layer("sales", town.MIDDLES[[0, 0, 0, 1]] + [45, 3], town.CRS, prices)
    means = Events(sales, mean_of="price").count(town.streets())
    assert means[:2].tolist() == [20, 7]
    assert np.isnan(means[2:]).all()


@pytest.mark.parametrize(
    ("columns", "period"),
    [
        ({"Month": ["2024-01", "2024-03"]}, "in 2024, by the field “Month”"),
        ({"Time": ["1945", "2010"], "DATE OCC": ["03/01/2020", "1/2/2023"]}, "from 2020 to 2023, by"),
        ({"year_built": ["1900", "1990"], "sale_date": ["2021/05/06"] * 2}, "on 6 May 2021, by"),
        ({"timestamp": np.array(["2020-02-29T23:00", "NaT"], "datetime64[s]")}, "on 29 February 2020"),
    ],
)
def test_the_period_of_events(columns, period):
    columns = {
        name: np.array(values, object if isinstance(values, list) else None)
        for name, values in columns.items()
    }
    assert period_of(gt.Layer("events", columns=columns)).startswith(period)


def test_the_finding_says_whether_types_help_and_names_the_two_highest(prediction):
    effects = [
        prediction.effects[0]._replace(name=name, ratio=ratio, verdict=verdict)
        for name, ratio, verdict in [
            ("A", 6, "more"),
            ("B", 5, "unclear"),
            ("C", 4, "more"),
            ("D", 0.1, "less"),
        ]
    ]
    finding = replace(prediction, gain=0.04, effects=effects).finding
    assert finding.startswith("Types help a little: 4% less error. ")
    assert (
        "“A” (6.0 times the mean) and “B” (5.0 times the mean, which may be chance), and lowest on “D”"
        in finding
    )
    assert replace(prediction, gain=-0.1).finding.startswith(
        "Types do not help the prediction: no less error."
    )


def test_an_event_beside_a_railway_counts_for_the_street():
    kinds = np.where(np.arange(144) == 7, "rail", "residential").astype(object)
    typed = town.typed_streets(road_class=kinds)
    events = Events(gt.Layer("thefts", town.MIDDLES[[7, 7, 90]], town.CRS), max_distance=200)
    result = gt.Result.read(typed)
    found = gt.predict_outcome(
        replace(result, data=replace(result.data, graph=StreetGraph(typed))), events, n_folds=3
    )
    assert not found.used[7] and found.observed[found.used].sum() == pytest.approx(3)
