"""What earlier releases saved opens whole.

The files of Helsinki are from format 1, and © OpenStreetMap contributors.
"""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests import lined_town as town

STORED = Path(__file__).parents[1] / "stored"
MODEL, TYPES = STORED / "helsinki-1.geotopo", STORED / "helsinki-types-1.gpkg"


@pytest.fixture(scope="module")
def helsinki():
    return gt.streets_from_osm(TOWN)


def test_a_model_of_format_1_gives_the_types_that_it_gave_then(helsinki, tmp_path):
    gt.load(MODEL).save(tmp_path / "again.geotopo")
    then = gt.read_layer(TYPES)
    for model in MODEL, tmp_path / "again.geotopo":
        result = gt.apply_street_types(model, helsinki[0], gt.Categories(helsinki[1]))
        assert np.mean(np.array(["", *result.names])[result.types] == then.texts("gt_name")) > 0.95
        assert set(result.uses) == {"unknown"}


def test_its_typed_layer_is_renamed_and_styled_with_it():
    renamed = gt.rename_street_types(TYPES, {1: "Centre"}, [[1, 2]], MODEL)
    assert renamed.model.names[0] == "Centre"
    assert renamed.layer().texts("gt_basis") == gt.read_layer(TYPES).texts("gt_basis")
    assert "Main roads (primary)" in gt.style_street_types(TYPES)


def test_its_typed_layer_is_drawn_and_a_report_asks_for_the_model(tmp_path):
    result = gt.Result.read(TYPES)
    result.to_png(tmp_path / "map.png")
    assert (tmp_path / "map.png").stat().st_size > 10_000
    with pytest.raises(gt.GeoTopoError, match="does not hold the model"):
        result.report(tmp_path / "report.html")


def test_a_street_keeps_its_type_where_rounding_has_tied_its_shares():
    shares = {"gt_p1": np.array([1, 0.5, 0.5]), "gt_p2": np.array([0, 0.5, 0.5])}
    types = {"gt_type": np.array([1, 2, 1]), "gt_name": np.array(["Quays", "Lanes", "Quays"], object)}
    result = gt.Result.read(replace(town.STREETS.take([0, 1, 2]), columns=types | shares))
    assert (result.types.tolist(), result.names) == ([1, 2, 1], ["Quays", "Lanes"])
    assert result.renamed({2: "Alleys"}).layer().texts("gt_name") == ["Quays", "Alleys", "Quays"]


def test_its_table_of_words_still_gives_types(helsinki):
    result = gt.fit_street_types(helsinki[0], [STORED / "helsinki-words-1.csv"], n_types=4)
    assert "shopping" in result.uses


def test_a_model_of_format_2_keeps_its_own_weights():
    result = gt.apply_street_types(STORED / "geotopo-2.geotopo", town.STREETS, town.layers())
    assert np.mean(town.uses_of(result) == town.USES) > 0.85


@pytest.mark.parametrize(
    ("model", "field"), [("helsinki-2", "gt_type"), ("helsinki-guided-2", "guided_type")]
)
def test_a_model_of_format_2_gives_nine_streets_in_ten_the_same_type(model, field, tmp_path):
    then, town_now = gt.read_layer(STORED / "helsinki-types-2.gpkg"), gt.read_osm(TOWN)
    gt.load(STORED / f"{model}.geotopo").save(tmp_path / "again.geotopo")
    result = gt.apply_street_types(tmp_path / "again.geotopo", town_now)
    pairs = gt.assign(
        shapely.line_interpolate_point(then.shapes(), 0.5, normalized=True),
        town_now.streets.shapes(),
        then.crs,
        1,
        nearest=True,
    )
    assert np.mean(result.types[pairs.street] == then.numbers(field)[pairs.item]) >= 0.9
    if field == "gt_type":
        stored = gt.Result.read(then)
        assert (result.names, result.uses) == (stored.names, stored.uses)


WITH_A_NEW_USE = """
import sys
from geotopo_core.defaults import uses

uses.USE_TABLE = {"market": uses.Use("Markets", "markets", ("#00ffcc",)), **uses.USE_TABLE}
uses.USES = tuple(uses.USE_TABLE)

import geotopo_core as gt
from geotopo_core.data import TOWN

print(*gt.apply_street_types(sys.argv[1], TOWN).types)
"""


def test_a_new_use_changes_no_type_of_a_stored_model():
    model = STORED / "helsinki-guided-2.geotopo"
    printed = subprocess.check_output([sys.executable, "-c", WITH_A_NEW_USE, model], cwd=STORED.parents[1])
    assert np.mean(np.array(printed.split(), int) == gt.apply_street_types(model, TOWN).types) > 0.99
