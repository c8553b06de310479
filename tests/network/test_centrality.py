import numpy as np
import pytest

from geotopo_core.network.centrality import measure_centrality
from geotopo_core.network.shortest_paths import Graph
from geotopo_core.progress import QUIET
from tests.network.test_orienteering import random_grid

nx = pytest.importorskip("networkx")


@pytest.mark.parametrize("regular", [False, True], ids=["irregular", "with ties"])
def test_reach_and_betweenness_agree_with_networkx(regular):
    grid = random_grid(0)
    ends, lengths = grid.ends[:40], np.full(40, 100.0) if regular else grid.lengths[:40]
    amounts = np.column_stack([np.ones(25), np.random.default_rng(0).random(25)])
    reach, trips = measure_centrality(Graph(ends, lengths), amounts, [250, 1e6], QUIET, tie_m=1e-6)

    other = nx.Graph((a, b, {"m": lengths[i], "edge": i}) for i, (a, b) in enumerate(ends.tolist()))
    for pair, value in nx.edge_betweenness_centrality(other, normalized=False, weight="m").items():
        assert trips[1, other.edges[pair]["edge"], 0] == pytest.approx(value)
    expected = np.zeros(40)
    for source in other:
        near = nx.single_source_dijkstra_path_length(other, source, 250, "m")
        assert reach[0, source] == pytest.approx(amounts[list(near)].sum(axis=0))
        for target in near:
            routes = list(nx.all_shortest_paths(other, source, target, "m"))
            edges = [other.edges[pair]["edge"] for path in routes for pair in nx.utils.pairwise(path)]
            np.add.at(
                expected, np.array(edges, int), amounts[source, 1] * amounts[target, 1] / len(routes) / 2
            )
    assert trips[0, :, 1] == pytest.approx(expected)


def test_paths_that_differ_by_centimetres_share_their_trips():
    square = Graph(np.array([[0, 1], [1, 2], [2, 3], [3, 0]]), np.array([100, 100.02, 100, 99.97]))
    assert measure_centrality(square, np.ones((4, 1)), [800], QUIET)[1].ravel() == pytest.approx([2] * 4)


def test_junctions_without_edges_reach_only_themselves():
    reach, trips = measure_centrality(
        Graph(np.array([[2, 5]]), np.array([50.0])), np.ones((6, 1)), [800], QUIET
    )
    assert (reach.ravel().tolist(), trips.ravel().tolist()) == ([1, 1, 2, 1, 1, 2], [1])
