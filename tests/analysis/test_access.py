from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from tests.grid_town import CORNER, CRS, SHOPS, WORKS, Grid


@pytest.fixture
def grid():
    """The shops are on the first block of Street 0, in the south-west corner."""
    grid = Grid(11)
    return grid.paint(grid.street(0, 0, 1), SHOPS)


def layer_of(shapes, **columns):
    shapes = shapely.transform(np.array(shapes), lambda xy: xy + CORNER)
    return gt.Layer("places", shapes, CRS, {name: np.array(values) for name, values in columns.items()})


def test_minutes_run_from_each_streets_middle_to_the_nearest_of_the_use(grid):
    found = gt.walking_access(grid.layer(), "shopping")
    minutes = found.numbers("gt_minutes")
    assert minutes[grid.street(0)[[0, 1, 9]]] == pytest.approx([0, 50 / 80, 850 / 80], abs=0.06)
    assert minutes[grid.street(10)[9]] == pytest.approx(1850 / 80, abs=0.06)
    assert found.texts("gt_use")[0] == "shopping"
    assert found.figures["length_beyond"][10] == pytest.approx(100 * (minutes > 10).sum(), rel=1e-3)


def test_a_walk_goes_round_a_motorway_and_is_null_where_there_is_no_way(grid):
    grid.road_class[[grid.street(0)[4], *(grid.street(number)[8] for number in range(11))]] = "motorway"
    minutes = gt.walking_access(grid.layer(), "Shops").numbers("gt_minutes")
    assert minutes[grid.street(0)[5]] == pytest.approx(650 / 80, abs=0.06)
    assert np.isnan(minutes[[*grid.avenue(9), grid.street(0)[4]]]).all()


def test_points_are_reached_where_they_stand_from_a_layer_or_a_file(grid, tmp_path):
    gt.write_layer(layer_of([shapely.Point(510, 530), None]), tmp_path / "schools.gpkg")
    minutes = gt.walking_access(grid.layer(), str(tmp_path / "schools.gpkg")).numbers("gt_minutes")
    assert minutes[grid.avenue(5)[[5, 6, 4]]] == pytest.approx([30 / 80, 130 / 80, 90 / 80], abs=0.06)


def test_a_venue_group_and_a_theme_are_destinations(grid):
    venues = layer_of(shapely.points([(550, 505), (950, 905)]), category=["cafe", "school"])
    layer, themes = grid.layer(), np.full(len(grid.ends), None)
    themes[grid.street(5)[5]] = "Antiques"
    layer = replace(layer, columns={**layer.columns, "gt_theme": themes})
    for found in (
        gt.walking_access(layer, "cafes", [gt.Categories(venues)]),
        gt.walking_access(layer, "antiques"),
    ):
        assert found.numbers("gt_minutes")[grid.street(5)[[5, 8]]] == pytest.approx([0, 250 / 80], abs=0.06)
    with pytest.raises(gt.GeoTopoError, match="give the venues too"):
        gt.walking_access(layer, "cafes")
    with pytest.raises(gt.GeoTopoError, match=r"not 'shoping'.* venue group: restaurants, cafes"):
        gt.walking_access(layer, "shoping")
    with pytest.raises(gt.GeoTopoError, match="No transit stops are known"):
        gt.walking_access(layer, "Transit stops")


def test_a_street_is_marked_if_the_edge_of_the_data_is_nearer_than_the_destination():
    grid = Grid(21)
    marks = gt.walking_access(grid.paint(grid.street(10, 9, 11), SHOPS).layer()).numbers("gt_at_edge")
    assert marks[grid.street(10)][[0, 3, 5, 14, 16]].tolist() == [1, 1, 0, 0, 1]


def test_residents_go_to_the_homes_and_are_counted_beyond_each_limit(grid, tmp_path):
    zones = layer_of([shapely.box(0, 0, 500, 1000), shapely.box(500, 0, 1000, 1000)], population=[1000, 3000])
    corners = [(120, 110), (620, 110), (820, 910), (620, 510)]
    buildings = layer_of(
        [shapely.box(x, y, x + 60, y + 20) for x, y in corners],
        building=["house", "apartments", "apartments", "warehouse"],
        height=[6.0, 9.0, 18.0, 30.0],
    )
    found = gt.walking_access(grid.layer(), "shopping", [gt.Buildings(buildings)], population=zones)
    assert found.numbers("gt_people").sum() == pytest.approx(4000, abs=1)
    assert found.figures["residents_beyond"] == pytest.approx({5: 3000, 10: 2000, 15: 2000}, rel=0.02)
    assert found.summary.startswith(
        "2,000 of 4,000 residents (50%) live more than 10 minutes' walk from shopping"
    )
    found.report(tmp_path / "report.html")
    assert "Street 9, from Avenue 8 to Avenue 9" in (tmp_path / "report.html").read_text("utf-8")


def test_without_buildings_residents_go_by_length_and_seldom_to_industry(grid):
    grid.paint(grid.street(5), WORKS)
    zones = layer_of([shapely.box(-50, -50, 1050, 1050)], residents=[10_000])
    people = gt.walking_access(grid.layer(), population=zones).numbers("gt_people")
    assert people[grid.street(5)[3]] < 0.2 * people[grid.street(6)[3]]


def test_a_polygon_that_lies_mostly_outside_the_streets_keeps_only_its_part(grid):
    zones, warnings = layer_of([shapely.box(-100, -100, 11_900, 1100)], population=[10_000]), []
    found = gt.walking_access(grid.layer(), population=zones, progress=gt.Progress(warn=warnings.append))
    assert found.figures["residents"] == pytest.approx(1000, rel=0.05)
    assert "live outside the area of the streets" in warnings[0]


def test_a_row_of_totals_is_not_taken_for_residents_outside_the_streets(grid):
    zones, warnings = layer_of([shapely.box(-50, -50, 1050, 1050), None], population=[500, 500]), []
    found = gt.walking_access(grid.layer(), population=zones, progress=gt.Progress(warn=warnings.append))
    assert found.figures["residents"] == pytest.approx(500)
    assert not warnings


def test_a_street_on_a_boundary_has_residents_from_the_polygons_on_both_sides(grid):
    zones = layer_of(
        [shapely.box(5, 5, 995, 500), shapely.box(5, 500, 995, 995)], population=[10_000, 30_000]
    )
    people = gt.walking_access(grid.layer(), population=zones).numbers("gt_people")
    south, boundary, north = (people[grid.street(number)[4]] for number in (3, 5, 7))
    assert boundary == pytest.approx((south + north) / 2, rel=0.02)


def test_a_line_that_meets_nothing_takes_neither_destinations_nor_residents(grid):
    layer, stub = grid.layer(), grid.street(10)[9]
    layer.geometry[stub] = shapely.LineString(CORNER + np.array([(530, 545), (570, 545)]))
    zones = layer_of([shapely.box(0, 0, 1000, 1000)], population=[10_000])
    found = gt.walking_access(layer, layer_of([shapely.Point(550, 540)]), population=zones)
    assert found.numbers("gt_minutes")[grid.street(5)[5]] == pytest.approx(40 / 80, abs=0.06)
    assert found.numbers("gt_people")[stub] == 0


@pytest.mark.parametrize(
    ("size", "finding"),
    [
        (3, "All 1.2 km of walkable street is within 5 minutes"),
        (5, "from shopping streets. None is beyond 10."),
    ],
)
def test_a_small_town_does_not_lead_with_zero(size, finding):
    grid = Grid(size)
    assert finding in gt.walking_access(grid.paint(grid.street(0, 0, 1), SHOPS).layer()).summary
