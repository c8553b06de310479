import numpy as np
import pytest
import shapely

from geotopo_core import Layer
from geotopo_core.render.report import Basemap
from geotopo_core.render.report.named_streets import straight_runs


def basemap_of(rows):
    lines = [shapely.LineString(np.add(points, (5e5, 0))) for _, points in rows]
    return Basemap(
        Layer("streets", np.array(lines), "EPSG:32631", {"name": np.array([n for n, _ in rows], object)})
    )


def test_a_street_bridges_a_park_but_each_village_has_its_own():
    streets = basemap_of(
        [
            ("High St", [(0, 0), (100, 0)]),
            (None, [(100, 0), (800, 0)]),
            (" High  St", [(800, 0), (9000, 0)]),
            ("Low St", [(0, 0), (0, 100)]),
            ("High St", [(9000, 0), (9100, 0)]),
            ("High St", [(0, 5000), (100, 5000)]),
        ]
    ).streets
    assert streets.street_of.tolist() == [1, 0, 1, 3, 1, 2]
    assert streets.names == ["", "High St", "High St", "Low St"]


def test_short_pieces_in_any_order_make_long_runs():
    pieces = [[(x + 10, 0), (x, 0)] for x in range(0, 300, 10)] + [
        [(300, y), (300, y + 10)] for y in range(0, 200, 10)
    ]
    basemap = basemap_of(
        [("Bend Rd", pieces[at]) for at in np.random.default_rng(0).permutation(len(pieces))]
    )
    runs = straight_runs(basemap.lines, basemap.streets)
    assert sorted(runs.lengths[runs.tolerance == runs.tolerance.min()]) == pytest.approx([200, 300], rel=0.01)
    assert set(runs.street) == {1}


def test_a_winding_street_is_straight_from_afar():
    basemap = basemap_of([("Corniche", [(x, 15 * (x % 40 > 0)) for x in range(0, 601, 20)])])
    runs = straight_runs(basemap.lines, basemap.streets)
    assert runs.lengths == pytest.approx([600], rel=0.01) and runs.tolerance > 15
