from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests.grid_town import CORNER, CRS, PARKS, SHOPS, WORKS, Grid


def described(found):
    return list(zip(*map(found.texts, ["name", "gt_start", "gt_end", "gt_use", "gt_length_m"]), strict=True))


@pytest.fixture
def grid():
    grid = Grid()
    grid.paint(grid.street(2, 1, 7), SHOPS).paint(grid.street(2, 3, 4), WORKS)
    return (
        grid.paint(grid.avenue(4, 1, 4), SHOPS)
        .paint(grid.street(7, 0, 1), SHOPS)
        .paint(grid.street(8), PARKS)
    )


def test_corridors_bridge_a_block_and_do_not_turn_corners(grid):
    found = gt.corridors(grid.layer())
    assert [row[:1] + row[3:] for row in described(found)] == [
        ("Street 2", "shopping", "600"),
        ("Avenue 4", "shopping", "300"),
        ("Street 8", "green", "800"),
    ]
    assert described(found)[0][1:3] == ("Avenue 1", "Avenue 7")
    assert found.numbers("gt_venues").tolist() == [25, 15, 0]
    assert shapely.length(found.geometry).tolist() == [600, 300, 800]
    assert "Street 2, from Avenue 1 to Avenue 7: Shops, 600 m, 25 venues." in found.summary


def test_the_gap_the_length_and_the_uses_can_be_chosen(grid):
    found = gt.corridors(grid.layer(), "Shopping", max_gap=90, min_length=90)
    assert sorted(found.numbers("gt_length_m")) == [100, 200, 300, 300]
    assert set(gt.corridors(grid.layer(), ["Houses"]).texts("gt_use")) == {"residential"}


def test_the_drawing_of_the_rows_makes_no_difference(grid):
    layer = grid.layer()
    doubled = layer.take(np.random.default_rng(0).permutation(np.tile(np.arange(len(layer)), 2)))
    doubled = replace(doubled, geometry=shapely.reverse(doubled.geometry))
    assert described(gt.corridors(doubled)) == described(gt.corridors(layer))


def test_streets_without_names_carry_straight_on(grid):
    grid.names[:] = None
    assert gt.corridors(grid.layer()).texts("gt_length_m") == ["600", "300", "800"]


def test_a_layer_without_uses_gives_the_corridors_of_its_types(grid):
    found = gt.corridors(grid.layer(old=True))
    assert ("Street 2", "Shops") in zip(found.texts("name"), found.texts("gt_name"), strict=True)
    with pytest.raises(gt.GeoTopoError, match="It has no uses, and its types are 1 'Shops'"):
        gt.corridors(grid.layer(old=True), "shopping")


def test_none_is_an_empty_layer(tmp_path):
    found = gt.corridors(Grid().layer())
    found.to_file(tmp_path / "none.gpkg")
    assert len(gt.read_layer(tmp_path / "none.gpkg")) == 0
    assert "No street has" in found.summary


def test_a_result_and_its_saved_profile_agree(tmp_path):
    result = gt.discover(TOWN)
    gt.street_profile(result).to_file(tmp_path / "profile.shp")
    direct, saved = gt.corridors(result), gt.corridors(tmp_path / "profile.shp")
    assert described(saved) == described(direct)
    assert saved.texts("gt_everyday_shops") == direct.texts("gt_everyday_shops")
    assert direct.numbers("gt_restaurants").sum() > 50


def test_streets_that_are_drawn_whole_are_asked_piece_by_piece(caplog):
    lines = [[(0, at), (1200, at)] for at in range(0, 1300, 100)]
    lines = np.array([*lines, *np.flip(lines, axis=2)]) + CORNER
    names = np.array([f"Road {number}" for number in range(len(lines))], object)
    streets = gt.Layer("whole", shapely.segmentize(shapely.linestrings(lines), 100), CRS, {"name": names})
    xy = np.column_stack([np.arange(10.0, 400, 10), np.full(39, 605)]) + CORNER
    shops = gt.Layer("shops", xy, CRS, {"category": np.resize(["cafe", "bakery", "clothes"], 39)})
    result = gt.discover(streets, [gt.Categories(shops)], n_types=2)
    found = gt.corridors(result, "shopping")
    assert found.texts("name")[0] == "Road 6"
    assert 400 <= found.numbers("gt_length_m")[0] <= 700
    gt.corridors(result.layer())
    assert "piece by piece" in caplog.text
