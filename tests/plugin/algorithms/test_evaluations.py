import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

import geotopo_core as gt
from tests import planned_town as town


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    layers = {
        "streets": town.streets(),
        "typed": town.typed_streets(footfall=town.ASSAULTS),
        "posts": town.texts(),
        "venues": town.venues(),
        "crimes": town.crimes(),
        "zones": town.zones(),
    }
    for name, layer in layers.items():
        gt.write_layer(layer, folder / f"{name}.gpkg")
    rows = [f"{number},{use}" for number, use in enumerate(town.DISTRICTS[town.DISTRICT])]
    (folder / "plan.csv").write_text("\n".join(["id,use", *rows[:100]]))
    return {path.stem: path for path in folder.iterdir() if path.suffix in (".gpkg", ".csv")}


def column(layer, name):
    return [feature[name] for feature in layer.getFeatures()]


def test_compare_models_gives_the_librarys_scores(run, files, tmp_path):
    results = run(
        "comparemodels",
        STREETS=files["streets"],
        TEXT=files["posts"],
        VENUES=files["venues"],
        METHODS=["wmlda", "random"],
        TYPE_COUNTS="3; 2",
        N_SEEDS=2,
        N_ITER=20,
        REPORT=tmp_path / "report.html",
    )
    modalities = [gt.Text(files["posts"]), gt.Categories(files["venues"])]
    expected = gt.compare_models(
        files["streets"], modalities, methods=["wmlda", "random"], n_types=[2, 3], n_seeds=2, n_iter=20
    )
    assert results["FIT_COUNT"] == 8
    assert column(results["OUTPUT"], "mean") == pytest.approx([row.mean for row in expected.scores], abs=1e-6)
    assert "Agreement between seeds" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_compare_with_plan_in_its_three_ways(run, files):
    for plan, count in [
        ({"FIELD": "district"}, 144),
        ({"PLAN": files["zones"], "PLAN_FIELD": "use"}, 144),
        ({"PLAN": files["plan"], "PLAN_FIELD": "use", "STREET_ID": "id"}, 100),
    ]:
        results = run("comparewithplan", STREETS=files["typed"], **plan)
        assert (results["AMI"], results["COMPARED_COUNT"]) == pytest.approx((1, count))
        assert column(results["OUTPUT"], "closest") == ["harbour", "homes", "shops"]
        assert column(results["OUTPUT"], "homes") == [0, 48, 0]


def test_predict_outcome_from_events_writes_styled_residuals(run, files, tmp_path):
    results = run(
        "predictoutcome",
        STREETS=files["streets"],
        EVENTS=files["crimes"],
        EVENT_FIELD="category",
        EVENT_VALUES=" assault ;",
        VENUES=files["venues"],
        AREAS=files["zones"],
        AREA_FIELDS=["income"],
        TYPE_COUNTS="3",
        N_FOLDS=4,
        OUTPUT=tmp_path / "residuals.gpkg",
        SCORES="TEMPORARY_OUTPUT",
    )
    layer = QgsVectorLayer(str(tmp_path / "residuals.gpkg"))
    assert column(layer, "gt_actual") == town.ASSAULTS.tolist()
    assert np.sqrt(np.mean(np.square(column(layer, "gt_resid")))) == pytest.approx(results["RMSE_SPATIAL"])
    assert layer.renderer().ranges()[4].label().endswith("higher than predicted")
    assert "covariates + GeoTopo, 3 types" in column(results["SCORES"], "features")


def test_predict_outcome_uses_the_types_that_a_layer_has(run, files):
    results = run("predictoutcome", STREETS=files["typed"], OUTCOME_FIELD="footfall")
    assert "the layer's 3 types" in results["BEST"]
    assert results["RMSE_SPATIAL"] < 0.6 * town.ASSAULTS.std()


@pytest.mark.parametrize(
    ("algorithm", "parameters", "cause"),
    [
        ("comparemodels", {"STREET_FIELDS": ["district"], "TYPE_COUNTS": "2-5"}, "must be whole numbers"),
        ("comparemodels", {}, "nothing to find types in"),
        ("comparewithplan", {}, "either a field of the streets"),
        ("predictoutcome", {}, "Give one outcome"),
    ],
)
def test_an_incomplete_dialog_says_what_is_missing(run, files, algorithm, parameters, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run(algorithm, STREETS=files["typed"], **parameters)
