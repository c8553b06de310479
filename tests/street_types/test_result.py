"""A saved typed layer opens as the result that was written."""

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.analysis.typed import select_streets
from geotopo_core.data import TOWN


@pytest.fixture(scope="module")
def result():
    return gt.discover(TOWN, n_types=6)


def test_a_saved_layer_opens_as_the_same_result(result, tmp_path):
    result.to_file(tmp_path / "types.gpkg")
    opened = gt.Result.read(tmp_path / "types.gpkg")
    assert (opened.names, opened.uses) == (result.names, result.uses)
    for name in ("types", "street_uses", "activity", "movement", "why", "basis"):
        np.testing.assert_array_equal(getattr(opened, name), getattr(result, name))
    np.testing.assert_allclose(opened.length_shares, result.length_shares)
    assert result.has_data and not opened.has_data
    with pytest.raises(gt.GeoTopoError, match="does not hold the model"):
        opened.model.save(tmp_path / "model.geotopo")
    with pytest.raises(gt.GeoTopoError, match="input"):
        opened.to_file(tmp_path / "types.gpkg")


def test_added_fields_survive_renaming_and_reach_the_pieces(result):
    numbers = np.arange(len(result.streets))
    changed = result.with_fields({"gt_number": numbers}).renamed({1: "Centre"}, merge=[[1, 2]])
    pieces = changed.pieces.layer()
    np.testing.assert_array_equal(changed.layer().column("gt_number"), numbers)
    np.testing.assert_array_equal(pieces.column("gt_number"), pieces.column("gt_row") - 1)
    assert "gt_p6" not in changed.layer().columns and "Centre" in pieces.texts("gt_name")


def test_a_street_keeps_a_use_that_is_not_its_types(result):
    row = np.flatnonzero(result.street_uses == "shopping")[0]
    uses = result.street_uses.copy()
    uses[row] = "residential"
    edited = gt.rename_street_types(result.with_fields({"gt_use": uses}).layer(), {1: "Centre"})
    assert edited.street_uses[row] == "residential"
    assert select_streets(edited, "uses", "residential")[row]
    assert not select_streets(edited, "uses", "shopping")[row]


def test_a_saved_type_has_the_use_of_most_of_its_streets(result):
    rows = np.flatnonzero(result.types == 1)
    uses = result.street_uses.copy()
    uses[rows[[0, -1]]] = "industrial"
    assert (
        gt.Result.read(result.with_fields({"gt_use": uses}).layer()).uses[: len(result.uses)] == result.uses
    )
