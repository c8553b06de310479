from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.analysis import route
from geotopo_core.data import TOWN
from tests.grid_town import CORNER, PARKS, SHOPS, WORKS, Grid, lonlat

WEST, EAST = lonlat(0, 4), lonlat(8, 4)


@pytest.fixture
def grid():
    grid = Grid()
    return grid.paint(grid.street(5), SHOPS).paint(grid.street(1), PARKS).paint(grid.street(4, 3, 5), WORKS)


def figures(walk):
    return round(walk.length_m, -1), round(walk.along_m, -1)


def test_the_walk_takes_the_detour_that_it_is_allowed(grid):
    walk = gt.route(grid.layer(), WEST, EAST)
    assert (figures(walk), figures(walk.shortest)) == ((1000, 800), (800, 0))
    assert walk.texts("name") == ["Avenue 0", *["Street 5"] * 8, "Avenue 8"]
    assert walk.texts("gt_use")[1] == "shopping"
    assert figures(gt.route(grid.layer(), WEST, EAST, "green")) == (800, 0)
    assert figures(gt.route(grid.layer(), WEST, EAST, "parks", max_detour=0.8)) == (1400, 800)
    assert figures(gt.route(grid.layer(old=True), WEST, EAST, SHOPS)) == (1000, 800)


def test_a_use_can_be_avoided(grid):
    walk = gt.route(grid.layer(), WEST, EAST, avoid="industrial")
    assert (figures(walk), figures(walk.shortest)) == ((1000, 0), (800, 200))


@pytest.mark.parametrize(
    ("start", "end"), [((7.3, 5.1), (0.9, 2.5)), ((2.8, 4), (2.1, 4)), ((2.1, 4), (2.8, 4))]
)
def test_the_lines_run_unbroken_from_the_start_to_the_end(grid, start, end):
    walk = gt.route(grid.layer(), lonlat(*start), lonlat(*end))
    ends = (shapely.get_coordinates(walk.geometry).reshape(-1, 2, 2) - CORNER) / 100
    assert (ends[1:, 0] == ends[:-1, 1]).all()
    assert np.hypot(*(ends[[0, -1], [0, 1]] - [start, end]).T).max() < 0.101
    assert shapely.length(walk.geometry) == pytest.approx(walk.numbers("gt_length_m"), abs=0.1)


def test_no_walk_runs_along_a_motorway(grid):
    grid.road_class[[*grid.street(4), *grid.street(5)]] = "motorway"
    walk = gt.route(grid.layer(), lonlat(0.3, 4), EAST)
    assert "motorway" not in walk.texts("road_class") + walk.shortest.texts("road_class")
    assert figures(walk.shortest) == (1000, 0)


def test_a_stub_that_leads_nowhere_is_passed_over(grid):
    layer = grid.layer()
    layer.geometry[0] = shapely.LineString(CORNER + np.array([[340, 420], [360, 420]]))
    assert figures(gt.route(layer, lonlat(3.5, 4.2), EAST, max_detour=0))[0] == 450


@pytest.mark.parametrize(
    ("start", "options", "cause"),
    [
        (WEST, {}, "do not connect on foot: from the end, only 800 m"),
        (WEST[::-1], {}, "longitude before the latitude"),
        (tuple(CORNER), {}, "start must be a longitude and a latitude"),
        (EAST, {}, "at the same place"),
        (WEST, {"prefer": "shoping"}, "not 'shoping'. Its uses are shopping, "),
        (WEST, {"prefer": "green", "avoid": "Parks"}, "both prefer and avoid"),
        (WEST, {"max_detour": 30}, "from 0 to 3"),
    ],
)
def test_what_cannot_be_walked_is_refused(grid, start, options, cause):
    grid.road_class[[grid.street(number)[-1] for number in range(9)]] = "motorway"
    with pytest.raises(gt.GeoTopoError, match=cause):
        gt.route(grid.layer(), start, EAST, **options)


@pytest.mark.parametrize(
    ("wall", "prefer", "reads"), [(0, SHOPS, 1), (9, SHOPS, 2), (0, "Parks", 2), (29, SHOPS, 2)]
)
def test_only_as_much_of_a_file_is_read_as_the_walk_needs(wall, prefer, reads, tmp_path, monkeypatch):
    grid = Grid(40)
    grid.paint(grid.street(6), SHOPS).paint(grid.street(39), PARKS)
    grid.road_class[[grid.street(number)[20] for number in range(wall)]] = "motorway"
    gt.write_layer(grid.layer(), tmp_path / "typed.gpkg")
    sizes, whole = [], route.Result.read
    monkeypatch.setattr(route.Result, "read", lambda layer: sizes.append(len(layer)) or whole(layer))
    ends = lonlat(17, 5), lonlat(24, 5)
    walk = gt.route(tmp_path / "typed.gpkg", *ends, prefer)
    assert len(sizes) == reads
    assert sizes[0] < len(grid.ends) / 4
    assert figures(walk) == figures(gt.route(grid.layer(), *ends, prefer))


@pytest.mark.parametrize(
    ("field", "closed", "length"),
    [
        ("foot", "no", 1000),
        ("access", "private", 1000),
        ("motorroad", "yes", 1000),
        ("other_tags", '"lit"=>"yes","foot"=>"no"', 1000),
        ("access", "destination", 800),
    ],
)
def test_no_walk_runs_through_a_closed_way(grid, field, closed, length):
    layer, tags = grid.layer(), np.full(len(grid.ends), None)
    tags[grid.street(4, 3, 4)] = closed
    layer = replace(layer, columns={**layer.columns, field: tags})
    assert figures(gt.route(layer, WEST, EAST).shortest)[0] == length
    layer = replace(layer, columns={**layer.columns, "foot": np.full(len(tags), "yes", object)})
    assert figures(gt.route(layer, WEST, EAST).shortest)[0] == 800


def paths(*lines):
    shapes = np.array([shapely.LineString([lonlat(*corner) for corner in line]) for line in lines])
    return gt.Layer("paths", shapes, "EPSG:4326", {"road_class": np.full(len(lines), "footway", object)})


def test_a_walk_takes_a_footpath_which_has_no_type(grid):
    walk = gt.route(grid.layer(), lonlat(0, 0), lonlat(2, 1), paths=paths([(0, 0), (1, 1)])).shortest
    assert figures(walk)[0] == 240
    assert walk.texts("gt_use") == ["", "green"]
    assert walk.texts("gt_type")[0] == ""


def test_a_pavement_counts_as_the_street_beside_it(grid):
    layer, foot = grid.layer(), np.full(len(grid.ends), "yes", object)
    foot[grid.street(5)] = "use_sidepath"
    pavement = paths([(0, 5), (0.05, 5.08), (7.95, 5.08), (8, 5)])
    walk = gt.route(replace(layer, columns={**layer.columns, "foot": foot}), WEST, EAST, paths=pavement)
    assert figures(walk) == (1010, 810)


def test_an_extract_brings_its_footways_to_a_result_and_to_a_saved_layer(tmp_path):
    result, ends = gt.discover(TOWN), [(24.9440, 60.1725), (24.9470, 60.1760)]
    result.to_file(tmp_path / "typed.gpkg")
    with_paths = gt.route(result, *ends).shortest
    assert "" in with_paths.texts("road_class")
    saved = gt.route(tmp_path / "typed.gpkg", *ends, paths=TOWN).shortest
    assert saved.length_m == pytest.approx(with_paths.length_m, rel=0.01)
    alone = gt.route(tmp_path / "typed.gpkg", *ends).shortest
    assert alone.length_m == pytest.approx(saved.length_m, abs=1) and "osm_paths" not in alone.columns

    result.to_file(tmp_path / "typed.shp")
    warnings = []
    streets_only = gt.route(tmp_path / "typed.shp", *ends, progress=gt.Progress(warn=warnings.append))
    assert streets_only.shortest.length_m > saved.length_m + 10
    assert "lacks its extract's footways" in warnings[0]


@pytest.mark.parametrize(
    ("tunnel", "road_class", "length"), [("yes", "residential", 800), (None, "rail", 1000)]
)
def test_a_tunnel_in_the_layer_can_be_walked_and_a_railway_cannot(grid, tunnel, road_class, length):
    tunnels, row = np.full(len(grid.ends), None), grid.street(4)[3]
    tunnels[row], grid.road_class[row] = tunnel, road_class
    layer = grid.layer()
    walk = gt.route(replace(layer, columns={**layer.columns, "tunnel": tunnels}), WEST, EAST)
    assert figures(walk.shortest)[0] == length


def test_no_walk_starts_on_a_scrap_of_line_far_from_the_streets(grid):
    scrap = paths([(-2, 0), (-2.1, 0)])
    assert gt.route(
        grid.layer(), lonlat(-2, 0), lonlat(2, 0), paths=scrap
    ).shortest.length_m == pytest.approx(200, abs=1)


@pytest.mark.parametrize(("n_paths", "is_kept"), [(1, True), (2000, False)])
def test_a_spreadsheet_gets_the_paths_only_if_its_cells_can_hold_them(grid, n_paths, is_kept, tmp_path):
    layer = grid.layer()
    field = np.full(len(layer), "steps:LINESTRING (1 2, 3 4);" * n_paths, object)
    gt.write_layer(replace(layer, columns={**layer.columns, "osm_paths": field}), tmp_path / "streets.csv")
    assert ("osm_paths" in gt.read_layer(tmp_path / "streets.csv").columns) == is_kept
