"""Correcting a map in QGIS."""

from importlib import import_module
from unittest.mock import Mock

import numpy as np
import pytest
from qgis.core import QgsVectorLayer

import geotopo_core as gt
from tests import lined_town as town


def values(layer, field):
    return np.array([feature[field] for feature in layer.getFeatures()], object)


@pytest.fixture
def files(tmp_path):
    layers = {
        "STREETS": town.STREETS,
        "VENUES": town.venues(),
        "BUILDINGS": town.buildings(),
        "LAND": town.land(),
    }
    for name, layer in layers.items():
        gt.write_layer(layer, tmp_path / f"{name}.gpkg")
    return {name: tmp_path / f"{name}.gpkg" for name in layers}


def choose(provider, layer, rows, label):
    """Select rows and click a use in the menu."""
    package = type(provider).__module__.rpartition(".")[0]
    menu = import_module(f"{package}.correct_menu").CorrectMenu(Mock(activeLayer=lambda: layer))
    layer.selectByIds([feature.id() for row, feature in enumerate(layer.getFeatures()) if row in rows])
    next(action for action in menu.menu.actions() if action.text() == label).trigger()
    layer.removeSelection()


def test_a_use_chosen_in_the_menu_recolours_the_streets_and_holds_in_later_runs(
    run, provider, files, tmp_path
):
    run("discoverstreettypes", **files, OUTPUT=tmp_path / "types.gpkg", MODEL=tmp_path / "first.geotopo")
    layer, rows = QgsVectorLayer(str(tmp_path / "types.gpkg")), np.flatnonzero(town.Y == 5)[7:9].tolist()
    choose(provider, layer, rows, "Green space")
    assert set(values(layer, "gt_name")[rows]) == {"Parks"}
    assert layer.commitChanges()
    run(
        "applystreettypes",
        **files,
        MODEL=tmp_path / "first.geotopo",
        CORRECTIONS=layer,
        CORRECTED_MODEL=tmp_path / "second.geotopo",
    )
    for again in (
        run("applystreettypes", **files, MODEL=tmp_path / "second.geotopo")["OUTPUT"],
        run("discoverstreettypes", **files, CORRECTIONS=layer)["OUTPUT"],
    ):
        assert np.flatnonzero(values(again, "gt_basis") == "corrected by hand: use").tolist() == rows
        assert set(values(again, "gt_use")[rows]) == {"green"}


def test_only_the_answered_streets_to_check_become_corrections(run, provider, files):
    typed = run("discoverstreettypes", **files)["OUTPUT"]
    asked = run("streetstocheck", STREETS=typed, N=5)["OUTPUT"]
    assert values(asked, "gt_rank").tolist() == [1, 2, 3, 4, 5]
    assert all(" or " in question for question in values(asked, "gt_question"))
    choose(provider, asked, [0, 1], "Residential")
    again = run("discoverstreettypes", **files, CORRECTIONS=asked)["OUTPUT"]
    assert np.sum(values(again, "gt_basis") == "corrected by hand: use") == 2


def test_the_menu_drops_the_evidence_for_the_use_that_it_replaces(run, provider, files, tmp_path):
    run("discoverstreettypes", **files, OUTPUT=tmp_path / "types.gpkg")
    layer = QgsVectorLayer(str(tmp_path / "types.gpkg"))
    row, why = next((row, why) for row, why in enumerate(values(layer, "gt_why")) if "decided by" in why)
    choose(provider, layer, [row], "Residential")
    assert values(layer, "gt_why")[row] == why.partition("; ")[2]
