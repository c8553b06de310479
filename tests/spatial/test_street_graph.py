import numpy as np
import pytest
import shapely

import geotopo_core as gt
from benchmarks.planted import CORNER, CRS
from geotopo_core.spatial.roads import Roads
from geotopo_core.spatial.street_graph import StreetGraph


def graph(*lines):
    shapes = [line and shapely.LineString(CORNER + np.array(line)) for line in lines]
    return StreetGraph(gt.Layer("streets", np.array(shapes, object), CRS))


def test_streets_connect_where_one_ends_and_not_where_they_cross():
    main, side, bridge = [(0, 0), (50, 0), (100, 0), (200, 0)], [(50, 0), (50, 90)], [(150, -50), (150, 50)]
    roads = Roads(graph(main, side, bridge, None, [(0, 0), (0, 0)]))
    assert roads.connected_to(np.array([1, 0, 0, 0, 0])).tolist() == [True, True, False, False, False]
    assert roads.graph.has_line.tolist() == [True, True, True, False, False]


def test_a_run_goes_straight_on_and_not_round_corners():
    roads = Roads(graph([(0, 0), (100, 0)], [(250, 10), (100, 0)], [(100, 0), (100, 80)]))
    assert roads.run_lengths == pytest.approx([250.4, 250.4, 80], abs=0.2)


def test_a_dual_carriageway_is_one_road_that_counts_once():
    east, west, next_block = [(0, 0), (100, 0)], [(100, 12), (0, 12)], [(0, 80), (100, 80)]
    stubs = [(100, 0), (110, 0)], [(110, 0), (120, 0)]
    streets = graph(east, west, next_block, *stubs)
    assert streets.road.tolist() == [0, 0, 1, 2, 3]
    assert streets.counted_lengths == pytest.approx([50, 50, 100, 10, 10], rel=1e-3)


@pytest.mark.parametrize("turning", [False, True])
@pytest.mark.parametrize("piece", [20, 50])
def test_density_fades_with_distance_however_the_street_is_cut(piece, turning):
    roads = Roads(graph(*([(x, 0), (x + piece, 0)] for x in range(0, 4000, piece))))
    middle = len(roads) // 2
    density = roads.density(np.arange(len(roads)) == middle, 200, turning=turning)
    assert density @ roads.lengths == pytest.approx(1, rel=1e-3)
    assert density[middle + 200 // piece] == pytest.approx(np.exp(-1) / 400, rel=0.02)
