from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from benchmarks.inputs.planted import CORNER, CRS
from geotopo_core.network import roads as roads_module
from geotopo_core.network.roads import reusing_spreads
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.street_types.loading import load_street_data
from tests import lined_town


def graph(*lines, **columns):
    shapes = [line and shapely.LineString(CORNER + np.array(line)) for line in lines]
    columns = {name: np.array(values, object) for name, values in columns.items()}
    return StreetGraph(gt.Layer("streets", np.array(shapes, object), CRS, columns))


def test_a_row_is_cut_where_a_street_meets_it_and_not_under_a_bridge():
    main, side, bridge = [(0, 0), (50, 0), (100, 0), (200, 0)], [(50, 0), (50, 90)], [(150, -50), (150, 50)]
    streets = graph(main, side, bridge, None, [(0, 0), (0, 0)])
    assert streets.pieces.row.tolist() == [0, 0, 1, 2, 3, 4]
    assert streets.pieces.lengths == pytest.approx([50, 150, 90, 100, 0, 0], rel=1e-3)
    assert streets.has_line.tolist() == [True, True, True, False, False]
    assert streets.piece_lines.shapes()[1].equals(shapely.LineString(CORNER + np.array([(50, 0), (200, 0)])))


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326"])
def test_a_long_row_is_cut_into_equal_pieces_that_make_it_up(crs):
    line = CORNER + np.array([(0, 0), (400, 0), (400, 200)]) if crs == CRS else [(179.997, 0), (-179.9976, 0)]
    streets = StreetGraph(gt.Layer("streets", shapely.linestrings([line]), crs))
    assert StreetGraph(streets.piece_lines).lengths == pytest.approx([150] * 4, rel=3e-3)
    assert streets.pieces.starts == pytest.approx([0, 150, 300, 450], rel=3e-3)


@pytest.mark.parametrize(
    "lines",
    [
        [[(0, 0), (100, 0)], [(100, 0), (0, 0)], [(100, 0), (180, 0)], [(100, 0), (100, 70)]],
        [[(100, 70), (100.2, 0.1)], [(180, 0), (99.9, -0.2)], [(0, 0), (99.8, 0.1)]],
        [[(0, 0), (100, 0), (180, 0)], *([(100, y), (100, y + 10)] for y in range(0, 70, 10))],
    ],
    ids=["doubled", "missing by centimetres", "dissolved and chopped"],
)
def test_the_segments_are_the_same_however_the_rows_are_drawn(lines):
    streets = graph(*lines)
    assert sorted(streets.segments.lengths) == pytest.approx([70, 80, 100], abs=0.4)
    assert sorted(streets.roads.run_lengths) == pytest.approx([70, 180, 180], abs=0.6)
    assert streets.counted_lengths.sum() == pytest.approx(250, abs=1)


def test_a_ring_without_a_junction_is_walked_once():
    assert graph([(0, 0), (10, 0), (10, 10)], [(10, 10), (0, 10), (0, 0)]).segments.lengths == pytest.approx(
        [40], rel=1e-3
    )


@pytest.mark.parametrize(
    ("apart", "columns", "one_road"),
    [
        (12, {}, True),
        (22, {}, False),
        (22, {"name": ["High St", "High St"]}, True),
        (22, {"road_class": ["primary", "primary"]}, True),
        (12, {"name": ["High St", "Back Alley"]}, False),
        (12, {"road_class": ["primary", "service"]}, True),
        (22, {"road_class": ["primary", "service"]}, False),
        (12, {"road_class": ["primary", "motorway"]}, False),
    ],
)
def test_a_dual_carriageway_counts_once_and_an_alley_is_not_part_of_it(apart, columns, one_road):
    streets = graph([(0, 0), (100, 0)], [(100, apart), (0, apart)], **columns)
    assert streets.counted_lengths == pytest.approx([50 if one_road else 100] * 2, rel=1e-3)


def cut(y, *xs):
    return [[(a, y), (b, y)] for a, b in pairwise(xs)]


def test_four_lines_cut_at_different_points_count_once():
    lines = [*cut(0, 0, 90, 200, 400), *cut(14, 400, 330, 150, 0), *cut(40, 0, 400), *cut(52, 0, 60, 400)]
    classes = ["service"] * 3 + ["primary"] * 4 + ["service"] * 2
    streets = graph(*lines, name=["Boulevard"] * 9, road_class=classes)
    assert streets.counted_lengths == pytest.approx(streets.lengths / 4, rel=0.1)
    assert streets.counted_lengths.sum() == pytest.approx(400, rel=0.03)
    assert 2 <= len(streets.roads) <= 4
    assert streets.roads.sides.tolist() == [4] * len(streets.roads)


def test_carriageways_that_bend_together_at_junctions_count_as_their_centreline():
    lines = [[(0, 0), (8, y), (92, y), (100, 0)] for y in (-18, -6, 6, 18)]
    assert graph(*lines, name=["Octavia"] * 4).counted_lengths.sum() == pytest.approx(100, rel=0.04)


def test_a_street_keeps_its_whole_length_beside_an_unnamed_lane_and_a_pavement():
    lines = [*cut(0, 0, 100, 200), *cut(6, 0, 200), *cut(-9, 0, 70, 200)]
    classes = ["primary", "primary", "service", "footway", "footway"]
    streets = graph(*lines, name=["High St", "High St", None, "Promenade", None], road_class=classes)
    assert streets.counted_lengths == pytest.approx([100, 100, 0, 0, 0], abs=0.2)
    assert streets.roads.sides.tolist() == [1, 1]


def test_only_the_part_where_lines_run_side_by_side_is_shared():
    streets = graph(*cut(0, 0, 200), *cut(12, 120, 320), name=["High St"] * 2)
    assert streets.counted_lengths == pytest.approx([160, 160], rel=0.02)


def test_an_unnamed_lane_between_two_streets_does_not_join_them():
    streets = graph(*cut(0, 0, 100), *cut(12, 0, 100), *cut(24, 0, 100), name=["High St", None, "Low St"])
    assert streets.counted_lengths == pytest.approx([100, 0, 100], abs=0.2)
    assert streets.main_road[0] != streets.main_road[2]


@pytest.mark.parametrize(
    ("classes", "movement"),
    [
        (["Freeway", "Non-Freeway", "not a motorway"], ["motorway", "local", "local"]),
        (
            ["motorway_link", "tertiary", "Minor Arterial", "minor", None],
            ["motorway", "collector", "main", "local", None],
        ),
        (["Major Collector", "A Road", "living_street"], ["collector", "main", "local"]),
        (["R1", "C2"], [None, None]),
    ],
)
def test_a_road_class_says_what_a_street_carries(classes, movement):
    lines = [[(0, 100 * y), (50, 100 * y)] for y in range(len(classes))]
    assert graph(*lines, road_class=classes).movement.tolist() == movement


@pytest.mark.parametrize("turning", [False, True])
@pytest.mark.parametrize("piece", [55, 100])
def test_density_fades_with_distance_however_the_street_is_cut(piece, turning):
    streets = graph(*([(x, 0), (x + piece, 0)] for x in range(0, 8000, piece)))
    roads, road = streets.roads, streets.main_road
    middle, further = road[len(road) // 2], road[len(road) // 2 + 4]
    density = roads.density(np.arange(len(roads)) == middle, 400, turning=turning)
    assert density @ roads.lengths == pytest.approx(1, rel=1e-3)
    assert density[further] == pytest.approx(np.exp(-4 * piece / 400) / 800, rel=0.02)


def test_a_factorisation_is_reused_by_its_own_thread_alone(monkeypatch):
    """scipy would never free one that another thread lets go."""
    made, factorise = [], roads_module.splu
    monkeypatch.setattr(roads_module, "splu", lambda *a, **k: made.append(1) or factorise(*a, **k))
    roads = StreetGraph(lined_town.STREETS).roads
    spread = partial(roads.density, np.ones(len(roads)), 70, turning=False)
    with reusing_spreads(), ThreadPoolExecutor(1) as other:
        spread(), spread()
        assert len(made) == 1
        other.submit(spread).result()
        assert len(made) == 2
    spread()
    assert len(made) == 3


@pytest.mark.parametrize("stray", [(0, 0), (60.17, 24.94), (-24.94, 60.17)])
def test_stray_vertices_give_the_clean_layers_streets_and_a_warning(stray):
    a, b, c = (24.940, 60.17), (24.941, 60.17), (24.942, 60.17)
    lines = [[a, stray, stray, b], [b, c, stray], [stray, c], [a, (24.940, 60.171)]]
    warnings = []
    data = load_street_data(
        gt.Layer("streets", np.array([shapely.LineString(line) for line in lines]), "EPSG:4326"),
        progress=gt.Progress(warn=warnings.append),
    )
    assert data.graph.lengths == pytest.approx([55.5, 55.5, 0, 111.4], abs=0.1)
    assert "3 streets, such as feature 1," in warnings[0]


def test_lines_past_the_length_limit_are_refused_before_they_are_cut():
    lines = shapely.linestrings([[(24.94 + i / 1000, 60.17), (i / 10, 0)] for i in range(450)])
    with pytest.raises(gt.GeoTopoError, match="the limit is 2,000,000 km"):
        load_street_data(gt.Layer("streets", lines, "EPSG:4326"))
