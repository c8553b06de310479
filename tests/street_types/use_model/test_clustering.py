from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami
from threadpoolctl import threadpool_limits

import geotopo_core as gt
from benchmarks.inputs.planted import CORNER, CRS, PlantedCity, grid, word
from tests import lined_town as town


@pytest.fixture(scope="module")
def city():
    return PlantedCity(n_types=4, size=16, districts=True).build()


@pytest.mark.parametrize("districts", [False, True])
def test_types_that_differ_in_words_alone_are_found_and_counted(districts):
    streets, modalities, truth = PlantedCity(n_types=6, size=20, districts=districts).build()
    result = gt.discover(streets, modalities, n_types=None)
    assert len(result.names) == 6 == max(result.fit.choice, key=result.fit.choice.get)
    assert ami(truth, result.types) > 0.95
    np.testing.assert_allclose(result.shares.sum(axis=1), 1)


def test_words_decide_on_real_streets_where_density_says_nothing():
    from geotopo_core.data import TOWN

    streets, rng = gt.streets_from_osm(TOWN)[0], np.random.default_rng(0)
    streets = streets.take(shapely.length(streets.shapes()) > 5e-4)
    truth = rng.integers(4, size=len(streets))
    street = np.repeat(np.arange(len(streets)), 8)
    at = shapely.line_interpolate_point(
        streets.shapes()[street], rng.uniform(0.3, 0.7, len(street)), normalized=True
    )
    categories = np.array([word("shop", 5 * kind + rng.integers(5)) for kind in truth[street]], object)
    result = gt.discover(
        streets, gt.Categories(gt.Layer("shops", at, streets.crs, {"category": categories})), n_types=4
    )
    single = result.graph.roads.sides[result.graph.main_road] == 1
    assert ami(truth[single], result.types[single]) > 0.95


def test_a_pile_of_posts_and_a_bot_do_not_become_types(city):
    streets, (texts, venues), truth = city
    posts = texts.source
    xy = np.vstack([posts.geometry, np.tile(CORNER + 700, (3000, 1)), posts.geometry[::2] + 1])
    bot = len(xy) - len(posts) - 3000
    noise = ["lovely downtown sunshine"] * 3000 + ["weather humidity forecast"] * bot
    columns = {
        "text": np.append(posts.columns["text"], np.array(noise, object)),
        "author": np.array([""] * (len(posts) + 3000) + ["bot"] * bot, object),
    }
    result = gt.discover(
        streets, [gt.Text(gt.Layer("posts", xy, CRS, columns), author="author"), venues], n_types=4
    )
    assert ami(truth, result.types) > 0.95
    assert not {"sunshine", "weather"} & {w for top in result.model.top_words()["posts"] for w in top}


def test_weights_decide_between_modalities_that_disagree(city):
    streets, (texts, _), truth = city
    _, (_, venues), other = PlantedCity(n_types=4, size=16, districts=True, seed=1).build()
    for weights, expected in ([20, 1], truth), ({"texts": 0}, other):
        assert ami(expected, gt.discover(streets, [texts, venues], n_types=4, weights=weights).types) > 0.9


def test_street_fields_alone_give_types():
    streets = grid(6)
    classes = np.array(["lane", "avenue"], object)[np.arange(len(streets)) % 2]
    result = gt.discover(replace(streets, columns={"class": classes}), street_fields=["class"], n_types=2)
    assert ami(classes, result.types) == pytest.approx(1)
    assert set(result.names) == {"Lane streets", "Avenue streets"}


def test_streets_without_items_borrow_their_neighbours_words(city):
    streets, modalities, truth = city
    hidden = np.random.default_rng(0).random(len(truth)) < 0.2
    words = [gt.street_words(streets, modality) for modality in modalities]
    result = gt.discover(
        streets,
        [replace(w, default_counts=sparse.diags(1.0 - hidden) @ w.evidence) for w in words],
        n_types=4,
    )
    assert set(result.basis[hidden]) == {"inferred: neighbours"}
    centres = streets.centres()
    nearest = np.linalg.norm(centres[hidden, None] - centres[~hidden], axis=2).argmin(axis=1)
    assert ami(truth[hidden], result.types[hidden]) > ami(truth[hidden], truth[~hidden][nearest])


def test_items_that_are_not_understood_show_where_they_gather():
    venues = town.venues({"shopping": ["Xylo"], "nightlife": ["Xylo"]})
    xy = np.append(venues.geometry, town.venues({"residential": ["Xylo"]}).geometry[::15])
    layer = replace(venues, geometry=xy, columns={"category": np.full(len(xy), "Xylo", object)})
    result = gt.discover(town.STREETS, gt.Categories(layer), n_types=2)
    assert (result.types[np.isin(town.USES, ["shopping", "nightlife"])] == 2).all()
    assert np.mean(result.types == 2) < 0.2


def test_a_traffic_count_is_a_measure_and_names_its_types():
    streets, rng = grid(12), np.random.default_rng(0)
    heavy = rng.random(len(streets)) < 0.3
    traffic = np.where(
        heavy, rng.integers(15_000, 25_000, len(streets)), rng.integers(200, 900, len(streets))
    )
    result = gt.discover(replace(streets, columns={"traffic": traffic}), street_fields=["traffic"], n_types=2)
    assert (result.types == 1 + heavy).all()
    assert result.names[1] == "Streets with traffic about 20,000"


def test_a_small_distinct_quarter_gets_a_type_before_another_shade_of_residential():
    """The homes differ more in all, by a field, than the two halves of the high street do."""
    uses = np.where((town.USES == "shopping") & (town.X > 9), "fashion", town.USES)
    venues = town.venues({"shopping": ["restaurant"], "fashion": ["clothes"]}, uses)
    side = np.where(town.X < 2, "west", "east").astype(object)
    streets = replace(town.STREETS, columns={"side": np.where(town.USES == "residential", side, None)})
    layers = [gt.Categories(venues), *town.layers()[1:]]
    result = gt.discover(streets, layers, street_fields=["side"], weights={"side": 0.2}, n_types=8)
    assert result.uses.count("shopping") == 2


def test_with_few_types_a_use_falls_to_its_nearest():
    result = gt.discover(town.STREETS, town.layers(), n_types=6)
    assert set(town.uses_of(result)[np.isin(town.USES, ["shopping", "nightlife"])]) == {"shopping"}


def test_names_are_unique_even_among_types_that_are_alike():
    assert len(set(gt.discover(town.STREETS, town.layers(), n_types=30).names)) == 30


def test_the_map_depends_on_neither_the_seed_nor_the_cores():
    from geotopo_core.data import TOWN

    helsinki = gt.read_osm(TOWN)
    with threadpool_limits(1):
        first = gt.discover(helsinki, random_state=1)
    with threadpool_limits(4):
        np.testing.assert_allclose(gt.discover(helsinki, random_state=2).shares, first.shares, atol=1e-5)


WEST = town.X < 8.2


def test_homes_are_told_apart_by_their_buildings():
    houses = town.buildings()
    east = houses.centres()[:, 0] - CORNER[0] > 800
    flats = replace(
        houses,
        columns={"height": np.where(east & (houses.columns["height"] == 6), 24, houses.columns["height"])},
    )
    homes = town.STREETS.take((town.Y > 4) & (town.Y < 13))
    result = gt.discover(homes, gt.Buildings(flats), n_types=2)
    assert sorted(result.names)[0] == "Apartment blocks"
    assert sorted(result.names)[1] in ("Houses", "Homes in small buildings")


def test_green_streets_are_told_apart_by_their_land():
    halves = shapely.box(
        CORNER[0] + np.array([-99, 850]), CORNER[1] - 99, CORNER[0] + np.array([850, 1800]), CORNER[1] + 1800
    )
    land = gt.Layer("land", halves, CRS, {"landuse": np.array(["park", "water"], object)})
    assert sorted(gt.discover(town.STREETS, gt.Land(land), n_types=2).names) == ["Parks", "Waterside"]


def test_high_streets_are_told_apart_by_groups_though_no_two_categories_are_alike():
    uses = np.where(town.USES == "shopping", np.where(WEST, "food", "wear"), "")
    venues = town.venues({"food": ["restaurant"], "wear": ["shoe store"]}, uses)
    unique = np.array([f"No{row}x {value}" for row, value in enumerate(venues.columns["category"])], object)
    high = town.STREETS.take(uses != "")
    result = gt.discover(high, gt.Categories(replace(venues, columns={"category": unique})), n_types=2)
    assert sorted(result.names) == ["Fashion shops", "Restaurants"]


def test_without_buildings_the_streets_shape_tells_the_rest_apart():
    stubs = shapely.linestrings([CORNER + np.array([[x, 1700], [x + 60, 1760]]) for x in range(0, 1700, 100)])
    streets = replace(town.STREETS, geometry=np.append(town.STREETS.shapes(), stubs))
    result = gt.discover(streets, gt.Categories(town.venues({"nightlife": ["bar"]})), n_types=3)
    assert result.names[result.types[-8] - 1].endswith(("short", "dead ends"))
