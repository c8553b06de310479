"""Every algorithm through qgis_process --json and in a model on a selection, and a report in a batch."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import qgis.core
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterFeatureSource,
    QgsProject,
    QgsVectorLayer,
)

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.io.tables import located
from tests import planned_town as town
from tests.photo_album import album, write_album, write_folder

ROOT = Path(__file__).parents[2]
STREETS = {"STREETS": "streets.gpkg"}
DATA = {**STREETS, "VENUES": "venues.gpkg"}
# An algorithm's first parameter is the layer to select from, if it has one.
JOBS = {
    "applystreettypes": {**DATA, "MODEL": "streets.geotopo"},
    "assigntostreets": {"ITEMS": "venues.gpkg", **STREETS},
    "comparefootfall": {**DATA, "NEW_VENUES": "venues.gpkg"},
    "comparemodels": {**DATA, "METHODS": "wmlda", "TYPE_COUNTS": "3", "N_SEEDS": 1, "N_ITER": 20},
    "comparetypes": {"AFTER": "typed.gpkg", "BEFORE": "typed.gpkg"},
    "comparewithplan": {"STREETS": "typed.gpkg", "FIELD": "district"},
    "describephotos": {"PHOTOS": "photos.gpkg", "VECTOR_FIELDS": "v*"},
    "discoverstreettypes": {**DATA, "N_TYPES": 3},
    "estimatefootfall": DATA,
    "evaluatelocator": {"PHOTOS": "photos.gpkg", "METHODS": "lmss", "N_FOLDS": 2},
    "exportlocations": {"PHOTOS": "located.gpkg"},
    "findstreets": {**DATA, "PHRASE": "busy"},
    "fitstreettypes": {**STREETS, "STREET_FIELDS": "district", "N_TYPES": 3},
    "installdependencies": {"CHECK_ONLY": True, "PHOTOS": "none"},
    "locatephotos": {"PHOTOS": "photos.gpkg", "MODEL": "photos.geotopo", "RELOCATE": True},
    "predictoutcome": {"STREETS": "typed.gpkg", "OUTCOME_FIELD": "assaults", "N_FOLDS": 3},
    "printmap": {"INPUT": "typed.gpkg"},
    "renamestreettypes": {"INPUT": "typed.gpkg", "NAMES": "1=Quay"},
    "routebytype": {
        "STREETS": "typed.gpkg",
        "START": "385020,6672000",
        "END": "385080,6672000",
        "PREFER": "Port",
    },
    "similarstreets": {"STREETS": "typed.gpkg", "EXPRESSION": "id = 0"},
    "highstreets": {"STREETS": "typed.gpkg", "VENUES": "venues.gpkg", "USES": "1; 2; 3"},
    "districtsummary": {"STREETS": "typed.gpkg"},
    "streetcorridors": {"STREETS": "typed.gpkg", "MIN_LENGTH": 50},
    "streetprofile": DATA,
    "streetsfromosm": {"SAMPLE": True},
    "streettypesfromosm": {"SAMPLE": True, "N_TYPES": 3},
    "streetstocheck": {"STREETS": "helsinki.gpkg"},
    "streetwords": {"ITEMS": "venues.gpkg", **STREETS, "NAME": "venues"},
    "stylestreettypes": {"INPUT": "typed.gpkg", "TYPE": 2},
    "trainlocator": {"PHOTOS": "photos.gpkg"},
    "walkingaccess": {"STREETS": "typed.gpkg", "TO": "Port"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("två ord")
    photos = located(gt.read_layer(write_album(folder / "photos.csv", album(160), vectors=True)))
    layers = {
        "streets": town.streets(),
        "typed": town.typed_streets(assaults=town.ASSAULTS),
        "venues": town.venues(),
        "helsinki": gt.discover(TOWN).layer(),
        "photos": photos,
    }
    for name, layer in layers.items():
        gt.write_layer(layer, folder / f"{name}.gpkg")
    gt.discover(town.streets(), [gt.Categories(town.venues())], n_types=3).model.save(
        folder / "streets.geotopo"
    )
    gt.train_locator(photos, "lmss").save(folder / "photos.geotopo")
    gt.locate_photos(None, write_folder(folder / "photos")).to_file(folder / "located.gpkg")
    return folder


def layer_output(name):
    return {
        "trainlocator": "REGIONS",
        "installdependencies": None,
        "printmap": None,
        "exportlocations": None,
    }.get(name, "OUTPUT")


def rows(layer):
    return [(feature.attributes(), feature.geometry().asWkt(6)) for feature in layer.getFeatures()]


def test_no_algorithm_is_left_out(provider):
    assert sorted(algorithm.name() for algorithm in provider.algorithms()) == sorted(JOBS)


@pytest.mark.parametrize("name", JOBS)
def test_qgis_process_prints_only_json_with_every_result(provider, folder, name):
    algorithm = provider.algorithm(name)
    outputs = {
        each.name(): f"{name}-{each.name()}.{each.defaultFileExtension()}"
        for each in algorithm.destinationParameterDefinitions()
        if each.name() not in ("ONNX", "OUTPUT_MODEL")
    }
    arguments = [f"--{key}={value}" for key, value in (JOBS[name] | outputs).items()]
    done = subprocess.run(
        [ROOT / "scripts" / "qgis_process", "run", f"geotopo:{name}", "--json", *arguments],
        cwd=folder,
        env=os.environ | {"GEOTOPO_PROFILE": str(folder / "profile")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)["results"]
    assert results.keys() == {each.name() for each in algorithm.outputDefinitions()} - {
        "ONNX",
        "OUTPUT_MODEL",
    }
    assert all(Path(results[output]).stat().st_size for output in outputs)


def in_a_model(name, parameters, first):
    """A model of one step, whose input INPUT is that step's parameter `first`."""
    model, step = QgsProcessingModelAlgorithm("one step"), QgsProcessingModelChildAlgorithm(f"geotopo:{name}")
    step.setChildId("step")
    for key, value in parameters.items():
        step.addParameterSources(key, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    if first:
        model.addModelParameter(
            QgsProcessingParameterFeatureSource("INPUT"), QgsProcessingModelParameter("INPUT")
        )
        step.addParameterSources(first, [QgsProcessingModelChildParameterSource.fromModelParameter("INPUT")])
    output = QgsProcessingModelOutput("result")
    output.setChildId("step")
    output.setChildOutputName(layer_output(name))
    step.setModelOutputs({"result": output})
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    return model


@pytest.mark.parametrize("name", filter(layer_output, JOBS))
def test_a_model_on_a_selection_gives_the_result_of_those_features_alone(run, folder, monkeypatch, name):
    monkeypatch.chdir(folder)
    parameters, first, given = dict(JOBS[name]), None, {}
    if "SAMPLE" not in parameters:
        first, path = next(iter(parameters.items()))
        whole = QgsProject.instance().addMapLayer(QgsVectorLayer(path).materialize(QgsFeatureRequest()))
        whole.selectByExpression("$id <= (maximum($id) * 0.8)")
        parameters[first] = whole.materialize(QgsFeatureRequest().setLimit(whole.selectedFeatureCount()))
        assert 0 < parameters[first].featureCount() < whole.featureCount()
        given = {"INPUT": QgsProcessingFeatureSourceDefinition(whole.id(), selectedFeaturesOnly=True)}
    expected = rows(run(name, **parameters, **{layer_output(name): "TEMPORARY_OUTPUT"})[layer_output(name)])
    model = in_a_model(name, JOBS[name], first)
    (output,) = (each.name() for each in model.destinationParameterDefinitions())
    assert rows(run(model, **given, **{output: "TEMPORARY_OUTPUT"})[output]) == expected != []


def test_the_batch_dialog_ends_well_and_says_where_the_report_is(run, provider, folder):
    from processing.gui import BatchAlgorithmDialog as batch

    kind = getattr(qgis.core, "QgsProcessingBatchFeedback", None) or batch.BatchFeedback  # before QGIS 3.26
    log, report = run.feedback, folder / "batch.html"
    run.feedback = kind(1, log)
    results = run("comparewithplan", STREETS=folder / "typed.gpkg", FIELD="district", REPORT=report)
    methods = {name.lower(): method for name, method in vars(batch.BatchAlgorithmDialog).items()}
    methods["loadhtmlresults"](
        SimpleNamespace(algorithm=lambda: provider.algorithm("comparewithplan")), results, 0
    )
    assert report.exists() and str(report) in log.lines[-1]
