"""Buildings, land and pieces in the street dialogs."""

from dataclasses import replace

import numpy as np
import pytest
from qgis.core import QgsProject, QgsVectorLayer

import geotopo_core as gt
from benchmarks.inputs.redrawn import dissolved
from tests import lined_town as town


def values(layer, field):
    return [feature[field] for feature in layer.getFeatures()]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lined")
    layers = {
        "STREETS": town.STREETS,
        "VENUES": town.venues(),
        "BUILDINGS": town.buildings(),
        "LAND": town.land(),
    }
    for name, layer in layers.items():
        gt.write_layer(layer, folder / f"{name}.gpkg")
    return {name: folder / f"{name}.gpkg" for name in layers}


def test_the_dialog_gives_pythons_uses_and_its_model_gives_them_again(run, files, tmp_path):
    typed = run("discoverstreettypes", **files, N_TYPES=7, MODEL=tmp_path / "town.geotopo")["OUTPUT"]
    expected = town.uses_of(gt.discover(town.STREETS, town.layers(), n_types=7)).tolist()
    assert values(typed, "gt_use") == expected
    assert (
        values(run("applystreettypes", **files, MODEL=tmp_path / "town.geotopo")["OUTPUT"], "gt_use")
        == expected
    )


def test_a_table_of_groups_gives_meaning_to_own_categories(run, files, tmp_path):
    (tmp_path / "groups.csv").write_text("Category;Group\nXq;nightlife\n", encoding="utf-8")
    gt.write_layer(town.venues({"nightlife": ["Xq"]}), tmp_path / "pubs.gpkg")
    typed = run(
        "discoverstreettypes",
        **files | {"VENUES": tmp_path / "pubs.gpkg"},
        GROUPS=tmp_path / "groups.csv",
        CATEGORIES="TEMPORARY_OUTPUT",
    )
    assert values(typed["CATEGORIES"], "rule") == ["your table"]
    assert set(np.array(values(typed["OUTPUT"], "gt_use"))[town.USES == "nightlife"]) == {"nightlife"}


def test_whole_streets_come_out_piece_by_piece_too(run, files, tmp_path):
    names = np.where(town.EAST_WEST, town.Y, -1 - town.X).astype(str).astype(object)
    gt.write_layer(dissolved(replace(town.STREETS, columns={"name": names})), tmp_path / "whole.gpkg")
    outputs = run(
        "discoverstreettypes", **files | {"STREETS": tmp_path / "whole.gpkg"}, PIECES="TEMPORARY_OUTPUT"
    )
    assert outputs["OUTPUT"].featureCount() == 36
    assert outputs["PIECES"].featureCount() == len(town.STREETS)
    assert values(outputs["PIECES"], "gt_use").count("nightlife") >= 5


def test_the_dialog_opens_on_the_layers_of_an_extract(run, provider, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("OUTPUT", "PLACES", "BUILDINGS", "LAND")}
    run("streetsfromosm", SAMPLE=True, **outputs)
    layers = [
        QgsProject.instance().addMapLayer(QgsVectorLayer(str(path), name)) for name, path in outputs.items()
    ]
    dialog = provider.algorithm("discoverstreettypes").create()
    parameters = [dialog.parameterDefinition(name) for name in ("STREETS", "VENUES", "BUILDINGS", "LAND")]
    assert [parameter.defaultValueForGui() for parameter in parameters] == [layer.id() for layer in layers]
    assert not any(parameter.defaultValue() for parameter in parameters)
