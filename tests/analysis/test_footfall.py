from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests.grid_town import CORNER, CRS, Grid, lonlat

GRID = Grid(15)


def streets(grid=GRID):
    layer = grid.layer()
    return replace(layer, columns={name: layer.columns[name] for name in ("name", "road_class")})


def points(xy, name="venues", **columns):
    xy = CORNER + np.array(xy, float)
    return gt.Layer(
        name, xy, CRS, {key: np.resize(np.array(value), len(xy)) for key, value in columns.items()}
    )


def shops(*more):
    """A high street along Street 3, and a shop on every fifth block elsewhere."""
    xy = [(x + 5, 308) for x in range(300, 900, 15)] + list(100 * GRID.ends[::5].mean(axis=1) + 6)
    categories = ["clothes"] * len(xy) + [category for category, _ in more]
    return [gt.Categories(points(xy + [at for _, at in more], category=categories))]


def middles(rows):
    return 100 * GRID.ends[rows].mean(axis=1)


@pytest.fixture(scope="module")
def relative():
    return gt.estimate_footfall(streets(), shops(), radii=[150, 800])


def test_the_high_street_is_busiest_and_the_median_street_is_one(relative):
    footfall = relative.numbers("gt_footfall")
    assert relative.texts("name")[footfall.argmax()] == "Street 3"
    assert np.median(footfall) == pytest.approx(1, abs=0.02)
    assert footfall[GRID.street(7)[7]] > 1.5 * footfall[GRID.street(14)[0]]
    assert relative.summary.startswith("Most walking is done on Street 3")


def test_reach_and_betweenness_come_in_plain_units(relative):
    # Within 150 m of a junction lie five junctions, with four half blocks each.
    middle = GRID.street(10)[7]
    assert relative.numbers("gt_reach_km_150")[middle] == pytest.approx(1.0, rel=0.01)
    assert relative.numbers("gt_between_length_150")[middle] == pytest.approx(2 * 2, rel=0.01)
    assert 40 < relative.numbers("gt_reach_venues_800")[GRID.street(3)[6]] < 124
    assert "gt_reach_floor_800" not in relative.columns


def test_a_motorway_has_no_footfall_and_a_dual_carriageway_that_of_the_whole_street(relative):
    grid = Grid(15)
    grid.road_class[grid.street(13)] = "motorway"
    layer, rows = streets(grid), np.append(np.arange(len(grid.ends)), grid.street(7))
    layer = layer.take(rows)
    for row, side in [
        *((row, -3) for row in grid.street(7)),
        *((row, 3) for row in range(len(grid.ends), len(rows))),
    ]:
        a, b = shapely.get_coordinates(layer.geometry[row])
        layer.geometry[row] = shapely.LineString([a, np.add(a, (50, side)), b])
    found = gt.estimate_footfall(layer, shops()).numbers("gt_footfall")
    assert not found[grid.street(13)].any()
    assert found[grid.street(7)] == pytest.approx(found[len(grid.ends) :])
    assert found[grid.street(7)[7]] == pytest.approx(
        relative.numbers("gt_footfall")[grid.street(7)[7]], rel=0.25
    )


@pytest.mark.parametrize("category", ["subway", "tram_stop"])
def test_a_transit_stop_among_the_venues_draws_people(relative, category):
    found, row = gt.estimate_footfall(streets(), shops((category, (1150, 1105)))), GRID.street(11)[11]
    assert found.numbers("gt_reach_stops_800")[row] == 1
    assert found.numbers("gt_footfall")[row] > 1.2 * relative.numbers("gt_footfall")[row]


def test_a_saved_typed_layer_brings_its_venues():
    grid = Grid(15)
    found = gt.estimate_footfall(grid.paint(grid.street(12, 2, 6), 1).layer())
    assert found.texts("name")[found.numbers("gt_footfall").argmax()] == "Street 12"


def test_counts_calibrate_the_estimate_and_the_interval_holds_most_others(relative):
    rng = np.random.default_rng(0)
    busier_in_the_east = np.exp(middles(np.s_[:])[:, 0] / 700)
    truth = 500 * relative.numbers("gt_footfall") * busier_in_the_east * rng.lognormal(0, 0.4, len(relative))
    given, others = np.split(rng.permutation(len(truth)), [120])
    found = gt.estimate_footfall(streets(), shops(), points(middles(given), count=truth[given]))
    estimate, low, high = (found.numbers(name)[others] for name in ("gt_footfall", "gt_low", "gt_high"))
    assert np.std(np.log(estimate / truth[others])) < 0.47
    assert np.median(estimate / truth[others]) == pytest.approx(1, abs=0.1)
    assert 0.72 < np.mean((low <= truth[others]) & (truth[others] <= high)) < 0.88
    assert 1.25 < found.figures["error"]["factor"] < 1.6
    assert "half of the 120 counts" in found.summary


@pytest.mark.parametrize("numbers", [[900], [900, 0, 2000], [900, 100, 2000, 400, 50]])
def test_a_few_noisy_counts_set_the_level_and_keep_the_ranking(relative, numbers):
    found = gt.estimate_footfall(
        streets(), shops(), points(middles([5, 48, 110, 300, 400][: len(numbers)]), count=numbers)
    )
    logs = np.log([found.numbers("gt_footfall"), relative.numbers("gt_footfall")])
    assert np.corrcoef(logs)[0, 1] > 0.75
    assert 100 < np.median(found.numbers("gt_footfall")) < 2000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"counts": points([(50, 0)], people_per_day=[5])}, "Name the field of 'venues' as count_field"),
        ({"counts": points([(50, 0)], count=[-999])}, "negative numbers, such as -999"),
        ({"counts": points([(-500, 0)], count=[5])}, "no count above 0 in 'count' within 50 m"),
        ({"radii": [0.8]}, "radii must be a number from 50 to 10,000"),
    ],
)
def test_bad_counts_and_radii_are_refused(options, cause):
    with pytest.raises(gt.GeoTopoError, match=cause):
        gt.estimate_footfall(streets(), shops(), **options)


def test_an_extract_alone_gives_every_measure_and_a_report(tmp_path):
    found = gt.estimate_footfall(TOWN)
    assert (found.numbers("gt_reach_stops_800") > 0).mean() > 0.9
    assert np.median(found.numbers("gt_reach_floor_800")) > 500_000
    found.report(tmp_path / "report.html")
    assert "streets and footways" in (tmp_path / "report.html").read_text("utf-8")


def test_new_shops_raise_footfall_near_them_alone():
    found = gt.compare_footfall(streets(), shops(), new_venues=points([(1250, 1305)] * 30))
    change = found.numbers("gt_change")
    assert change.argmax() == GRID.street(13)[12]
    assert change.max() > 50
    assert change.min() == change[0] == 0
    assert found.summary.startswith("With 30 new venues,")


def test_a_bridge_drawn_by_hand_joins_the_streets_and_draws_walkers_to_its_ends(tmp_path):
    river = [GRID.street(number)[7] for number in range(1, 15)]
    layer = streets().take(np.delete(np.arange(len(GRID.ends)), river))
    bridge = gt.Layer("bridge", shapely.linestrings([[lonlat(7.1, 9.4), lonlat(7.93, 9.4)]]), "EPSG:4326")
    found = gt.compare_footfall(layer, shops(), new_streets=bridge)
    change, ends = found.numbers("gt_change"), GRID.avenue(7)[9] - len(river)
    assert len(found) == len(layer) + 1
    assert np.isnan(change[-1])
    assert found.numbers("gt_footfall")[-1] > 1
    assert change[ends] > 50
    found.report(tmp_path / "report.html")
    with pytest.raises(gt.GeoTopoError, match="No line of 'bridge' ends within 30 m"):
        gt.compare_footfall(
            layer,
            new_streets=replace(bridge, geometry=shapely.linestrings([[lonlat(7.4, 9.5), lonlat(7.6, 9.5)]])),
        )


def test_a_result_keeps_the_transit_stops_among_its_venues():
    result = gt.discover(streets(), shops(("bus_stop", (1150, 1105))))
    assert gt.estimate_footfall(result).figures["n_stops"] == 1


def test_a_new_street_has_the_footfall_that_it_would_have_if_it_were_there():
    layer = replace(streets(), columns={})
    row = GRID.street(7, 7, 8)
    scheme = gt.compare_footfall(
        layer.take(np.delete(np.arange(len(layer)), row)), new_streets=layer.take(row)
    )
    after, built = scheme.numbers("gt_footfall"), gt.estimate_footfall(layer).numbers("gt_footfall")
    # A scheme is relative to the median street before it, so only ratios are equal.
    assert after[-1] / after[0] == pytest.approx(built[row[0]] / built[0], rel=0.01)
