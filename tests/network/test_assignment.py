import subprocess
import sys

import numpy as np
import pyproj
import pytest
import shapely

from geotopo_core.errors import Cancelled, GeoTopoError
from geotopo_core.network import search
from geotopo_core.network.assignment import assign
from geotopo_core.progress import Progress

GEOD = pyproj.Geod(ellps="WGS84")
SAN_FRANCISCO = (-122.42, 37.77)
# On its central meridian this plane has no scale error, so planar distances are the truth.
PLANE = "+proj=tmerc +lat_0=60 +lon_0=25 +k=1 +datum=WGS84"


def moved(shapes, centre, crs):
    """Shapes drawn in metres around a place, in a coordinate system."""
    local = f"+proj=aeqd +lon_0={centre[0]} +lat_0={centre[1]} +datum=WGS84"
    transformer = pyproj.Transformer.from_crs(local, crs, always_xy=True)
    return shapely.transform(shapes, lambda xy: np.column_stack(transformer.transform(*xy.T)))


def town(seed, n_items=400, n_streets=60, size=400):
    random = np.random.default_rng(seed)
    steps = random.normal(0, 1, (n_streets, 4, 2)) * random.choice([2, 40, 200], (n_streets, 1, 1))
    lines = shapely.linestrings(random.uniform(-size, size, (n_streets, 1, 2)) + steps.cumsum(axis=1))
    return shapely.points(random.uniform(-size, size, (n_items, 2))), lines


def rows(pairs):
    return list(zip(pairs.item.tolist(), pairs.street.tolist(), strict=True))


def assert_as_brute_force(pairs, truth, limit):
    assert rows(pairs) == sorted(set(rows(pairs)))
    found = np.zeros(truth.shape, bool)
    found[pairs.item, pairs.street] = True
    assert found.any()
    assert found[truth <= limit].all()
    assert not found[~(truth <= limit + 0.002)].any()
    np.testing.assert_allclose(pairs.distance, truth[pairs.item, pairs.street], rtol=1e-5, atol=0.002)


@pytest.mark.parametrize("seed", range(12))
def test_equal_to_brute_force(monkeypatch, seed):
    monkeypatch.setattr(search, "_CANDIDATES_PER_TASK", 300 if seed < 6 else 1 << 20)
    points, lines = town(seed)
    limit = [0.5, 5, 20, 20, 75, 900][seed % 6]
    truth = shapely.distance(points[:, None], lines)
    assert_as_brute_force(assign(shapely.get_coordinates(points), lines, PLANE, limit), truth, limit)
    nearest = assign(points, lines, PLANE, limit, nearest=True)
    assert nearest.item.tolist() == np.flatnonzero(truth.min(axis=1) <= limit + 0.001).tolist()
    np.testing.assert_allclose(
        truth[nearest.item, nearest.street], truth.min(axis=1)[nearest.item], atol=0.002
    )


@pytest.mark.parametrize("outlines", [False, True])
def test_the_nearest_street_of_distant_items_is_that_of_brute_force(monkeypatch, outlines):
    monkeypatch.setattr(search, "_FAR_ITEMS_PER_STEP", 37)
    points, lines = town(0, size=9000)[0], town(1)[1]
    items = shapely.boundary(shapely.envelope(shapely.buffer(points, 70))) if outlines else points
    truth = shapely.distance(items[:, None], lines)
    nearest = assign([*items, None], [*lines, *lines], PLANE, 6000, nearest=True)
    within = np.flatnonzero(truth.min(axis=1) <= 6000)
    assert 100 < len(within) < 300
    assert rows(nearest) == list(zip(within, truth.argmin(axis=1)[within], strict=True))


@pytest.mark.parametrize("candidates", [200, 1 << 19])
def test_any_shape_is_measured_from_its_outline_and_each_pair_comes_once(monkeypatch, candidates):
    monkeypatch.setattr(search, "_CANDIDATES_PER_TASK", candidates)
    points, lines = town(0, n_items=120)
    rings = shapely.difference(shapely.buffer(points[:20], 150), shapely.buffer(points[:20], 60))
    boxes = shapely.envelope(shapely.buffer(points[20:60], 12))
    simple = [*points[60:80], *shapely.multipoints(points[80:].reshape(-1, 4)), *town(1)[1][:5]]
    polygons = [*rings, *boxes, shapely.MultiPolygon([boxes[0], rings[0]])]
    items = [*polygons, *simple, shapely.GeometryCollection([points[0], boxes[1]])]
    outlines = [
        *shapely.boundary(polygons),
        *simple,
        shapely.GeometryCollection([points[0], boxes[1].boundary]),
    ]
    streets = [*lines[:30], *shapely.multilinestrings(lines[30:].reshape(-1, 3))]
    truth = shapely.distance(np.array(outlines)[:, None], np.array(streets))
    assert_as_brute_force(assign(items, shapely.force_3d(streets, 90), PLANE), truth, 20)
    nearest = assign(items, streets, PLANE, 5000, nearest=True)
    np.testing.assert_allclose(nearest.distance, truth.min(axis=1), atol=0.002)


@pytest.mark.parametrize(
    ("centre", "crs", "item_crs"),
    [
        (SAN_FRANCISCO, 4326, 4326),
        (SAN_FRANCISCO, 3857, 3857),
        (SAN_FRANCISCO, 32610, 4326),
        (SAN_FRANCISCO, "+proj=utm +zone=10 +datum=WGS84 +units=us-ft", 3857),
        (SAN_FRANCISCO, 6933, 32611),
        ((180, -16.8), 4326, 4326),
        ((180, -16.8), 3857, 4326),
        ((15.6, 78.2), 4326, 3857),
        ((0, -90), 4326, 3031),
        ((45, 35.4), 4326, 4326),  # where the three views of the grid meet
    ],
)
def test_a_metre_is_a_metre_everywhere_and_in_any_crs(centre, crs, item_crs):
    points, lines = town(3)
    pairs = assign(moved(points, centre, item_crs), moved(lines, centre, crs), crs, item_crs=item_crs)
    assert_as_brute_force(pairs, shapely.distance(points[:, None], lines), 20)


def test_state_plane_feet():
    line = shapely.LineString([(6_012_000, 2_119_000), (6_012_300, 2_119_000)])
    pairs = assign([[6_012_100, 2_119_065], [6_012_100, 2_119_066]], [line], "EPSG:2227")
    assert pairs.distance == pytest.approx([65 * 0.3048], rel=1e-3)


def test_two_continents_in_one_layer():
    points, lines = town(4, n_items=12_000)
    places = [SAN_FRANCISCO, (57.58, -37.77)]  # opposite each other
    pairs = assign(
        *(np.concatenate([moved(one, at, 4326) for at in places]) for one in (points, lines)), 4326
    )
    near = shapely.distance(points[:, None], lines)
    far = np.full(near.shape, np.inf)
    assert_as_brute_force(pairs, np.block([[near, far], [far, near]]), 20)


@pytest.mark.parametrize("metres", [20, 2000, 90_000])
def test_distances_are_geodesic(metres):
    lon, lat, _ = GEOD.fwd(15, 78, 200, metres)
    pairs = assign([[lon, lat]], [shapely.LineString([(15, 78), (15.001, 78.001)])], 4326, 100_000)
    assert pairs.distance == pytest.approx([metres], rel=2e-5)


def test_a_long_diagonal_street_follows_the_ground():
    lon, lat, back = GEOD.fwd(*np.broadcast_arrays(10.0, 50.0, 45.0, np.linspace(0, 100_000, 1001)))
    aside = np.column_stack(GEOD.fwd(lon, lat, back + 90, np.full(1001, 15))[:2])
    pairs = assign(aside, [shapely.LineString([(10, 50), (lon[-1], lat[-1])])], 4326)
    np.testing.assert_allclose(pairs.distance, np.full(1001, 15), atol=0.5)


CROSS = shapely.from_wkt(
    [f"LINESTRING (0 0, {x} {y})" for x, y in [(0, 400), (400, 0), (0, -400), (-400, 0)]]
)


def test_a_junction_the_limit_itself_and_a_limit_of_zero():
    assert rows(assign([[0, 0], [0, 77], [0.01, 77]], CROSS, PLANE, 0)) == [
        (0, 0),
        (0, 1),
        (0, 2),
        (0, 3),
        (1, 0),
    ]
    on_limit = assign([[20, 200], [20.01, 200]], CROSS, PLANE, 20)
    assert (rows(on_limit), on_limit.distance.max()) == ([(0, 0)], pytest.approx(20))
    assert on_limit.distance.max() <= 20


def test_the_first_of_equally_near_streets_is_the_nearest():
    items = [[0, 0], [-9, -9], [60, -60]]
    assert assign(items, CROSS, PLANE, 180, nearest=True).street.tolist() == [0, 2, 1]
    assert assign(items, CROSS[::-1], PLANE, 180, nearest=True).street.tolist() == [0, 0, 1]


@pytest.mark.filterwarnings("ignore:invalid value")
def test_missing_geometry_matches_nothing():
    broken = [None, shapely.LineString(), shapely.LineString([(0, 0), (0, 0)]), shapely.Point(0, 0)]
    streets = [*broken, shapely.LineString([(0, 0), (np.nan, np.nan)]), CROSS[0]]
    items = [None, shapely.Point(), shapely.Point(np.nan, np.nan), shapely.Polygon(), shapely.Point(1, 1)]
    assert rows(assign(items, streets, PLANE)) == [(4, 5)]
    assert rows(assign([[np.nan, 0], [np.inf, 0], [1e300, 0], [1, 1]], streets, PLANE)) == [(3, 5)]


@pytest.mark.parametrize("nearest", [False, True])
def test_empty_inputs_give_no_pairs(nearest):
    for items, lines in ([], CROSS), (np.empty((0, 2)), CROSS), ([[0, 0]], []), ([], []):
        pairs = assign(items, lines, PLANE, 500, nearest=nearest)
        assert (len(pairs), pairs.item.dtype) == (0, np.intp)


def test_a_million_points_on_one_spot():
    pairs = assign(np.full((1_000_000, 2), [3.0, 200.0]), CROSS, PLANE)
    assert np.array_equal(pairs.item, np.arange(1_000_000))
    assert not pairs.street.any()
    np.testing.assert_allclose(pairs.distance, 3, atol=1e-4)


@pytest.mark.parametrize("limit", [-1, np.nan, np.inf, 1e6])
def test_a_senseless_distance_is_refused(limit):
    with pytest.raises(GeoTopoError, match="from 0 to 100,000 metres"):
        assign([[0, 0]], CROSS, PLANE, limit)


def test_other_bad_arguments():
    with pytest.raises(GeoTopoError, match="not a coordinate system"):
        assign([[0, 0]], CROSS, None)
    with pytest.raises(GeoTopoError, match=r"\(n, 2\) array"):
        assign([0.0, 0.0], CROSS, PLANE)
    with pytest.raises(GeoTopoError, match="2,000,000 km"):
        assign([[0, 0]], [shapely.LineString([(0, 0), (90, 0)])] * 300, 4326)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through Linux's limits")
def test_a_mistyped_distance_is_refused_within_a_memory_cap():
    script = f"""
import resource, numpy as np, shapely, geotopo_core as gt
xy = np.random.default_rng(0).uniform(0, 10_000, (400_000, 2))
lines = shapely.linestrings(np.stack([xy[:50_000], xy[:50_000] + 50], axis=1))
gt.assign(xy, lines, {PLANE!r})
used = int(open("/proc/self/status").read().split("VmData:")[1].split()[0]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 2**29, used + 2**29))
print(len(gt.assign(xy, lines, {PLANE!r}, 20_000, nearest=True)))
gt.assign(xy, lines, {PLANE!r}, 20_000)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert run.stdout == "400000\n"
    assert "GeoTopoError: The limit is 50,000,000 pairs" in run.stderr
    assert "20,000 m gives about 20,0" in run.stderr


def test_the_limit_holds_where_a_sample_misses_the_excess(monkeypatch):
    monkeypatch.setattr(search, "MAX_PAIRS", 399)
    with pytest.raises(GeoTopoError, match="399 pairs"):
        assign(np.zeros((100, 2)), CROSS, PLANE)


def test_cancel():
    def cancel(fraction):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        assign(np.zeros((100, 2)), CROSS, PLANE, progress=Progress(cancel))
