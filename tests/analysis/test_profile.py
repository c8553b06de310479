import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests.grid_town import CORNER, CRS

STREETS = gt.Layer(
    "streets",
    np.array([shapely.LineString(CORNER + np.array([[0, y], [100, y]])) for y in (0, 500)] + [None]),
    CRS,
    {"gt_venues": np.zeros(3)},
)
VENUES = gt.Layer(
    "venues",
    CORNER + np.array([[20.0, 8], [50, 8], [80, -8]]),
    CRS,
    {"category": np.array(["cafe", "pub", "bar"], object)},
)


def box(name, south, north, **columns):
    shapes = np.array([shapely.box(*np.tile(CORNER, 2) + np.array([-5, south, 105, north]))])
    return gt.Layer(name, shapes, CRS, {key: np.array([value]) for key, value in columns.items()})


def test_the_measures_are_in_plain_units():
    layers = [
        gt.Categories(VENUES),
        gt.Buildings(box("buildings", 10, 20, height=12.0)),
        gt.Land(box("land", -60, -5, landuse="park")),
    ]
    profile = gt.street_profile(STREETS, layers)
    expected = {"gt_length_m": 100, "gt_venues": 3, "gt_activity": 3, "gt_cafes": 1, "gt_nightlife": 2}
    expected |= {"gt_built_pct": 50, "gt_width_m": 10 + 45, "gt_height_m": 12, "gt_footprint_m2": 1100}
    expected |= {"gt_park_pct": 50, "gt_water_pct": 0}
    assert {name: profile.numbers(name)[0] for name in expected} == pytest.approx(expected, rel=0.01)
    assert profile.numbers("gt_venues")[1:].tolist() == [0, 0]
    assert np.isnan(profile.numbers("gt_height_m")[1:]).all()
    assert "gt_venues_2" not in profile.columns


def test_what_was_not_given_is_not_measured():
    assert "gt_built_pct" not in gt.street_profile(STREETS, [gt.Categories(VENUES)]).columns
    with pytest.raises(gt.GeoTopoError, match="nothing to measure"):
        gt.street_profile(STREETS)


def test_an_answer_that_is_made_from_an_answer_cannot_replace_the_first_input(tmp_path):
    gt.discover(TOWN).to_file(path := tmp_path / "typed.gpkg")
    with pytest.raises(gt.GeoTopoError, match="also an input"):
        gt.estimate_footfall(gt.walking_access(path)).to_file(path)
