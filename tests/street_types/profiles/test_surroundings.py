"""What a street takes from the streets and the city around it."""

from dataclasses import replace

import numpy as np
import pytest

import geotopo_core as gt
from benchmarks.inputs.planted import BLOCK_M, CORNER
from geotopo_core.defaults.streets import USES
from geotopo_core.street_types.profiles.cues import city_scales, cues_of
from geotopo_core.street_types.profiles.mixture import choose_uses
from geotopo_core.street_types.profiles.uses import among_neighbours
from tests import lined_town as town

MIDDLE = np.flatnonzero((town.X == 8.5) & (town.Y == 9))[0]


@pytest.fixture(scope="module")
def graph():
    return gt.discover(town.STREETS, town.layers(), n_types=7).graph


def heard(graph, around, own, lead_nats):
    """The use of a road that leans to its `own` use by so much, where all others are surely one."""
    scores, road = np.full((len(USES), len(graph.roads)), -20.0), graph.main_road[MIDDLE]
    scores[USES.index(around)] = 0
    scores[USES.index(own), road] = lead_nats
    return USES[among_neighbours(scores, graph.roads)[0][:, road].argmax()]


def test_neighbours_settle_a_doubt_but_a_clear_case_stands(graph):
    assert heard(graph, "residential", "industrial", 1) == "residential"
    assert heard(graph, "residential", "industrial", 6) == "industrial"
    assert heard(graph, "shopping", "unknown", 0.5) == "unknown"


@pytest.mark.parametrize("use", ["nightlife", "visitor", "institutional"])
def test_a_small_place_needs_no_neighbours_of_its_kind_in_a_centre(graph, use):
    assert heard(graph, "office", use, 0.5) == use
    assert heard(graph, "residential", use, 0.5) == "residential"


def test_the_same_shops_are_central_in_a_centre_and_local_among_homes():
    centre = (abs(town.X - 8) < 3) & (abs(town.Y - 11) < 3)
    uses = np.where(centre | ((town.Y == 5) & (town.X > 4)), "shopping", "")
    result = gt.discover(town.STREETS, [gt.Categories(town.venues(uses=uses)), *town.layers()[1:]], n_types=8)
    names = np.array(["", *result.names])[result.types]
    assert all(name.startswith("Central ") for name in names[(abs(town.X - 8) < 2) & (abs(town.Y - 11) < 2)])
    assert all(name.startswith("Neighbourhood ") for name in names[(town.Y == 5) & (abs(town.X - 11) < 4)])
    assert result.names[0].startswith("Neighbourhood "), "the plainer type comes first, though it is shorter"


def with_heights(heights):
    buildings = gt.Buildings(replace(town.buildings(), columns={"height": heights}))
    return gt.discover(town.STREETS, [gt.Categories(town.venues()), buildings, gt.Land(town.land())])


def test_a_few_known_heights_speak_for_their_neighbourhood():
    x = (town.buildings().centres() - CORNER)[:, 0] / BLOCK_M
    known = np.random.default_rng(0).random(len(x)) < 0.15
    data = with_heights(np.where(known, np.where(x > 8.5, 60, 6), np.nan)).data
    skyline = data.graph.on_rows(cues_of(data, city_scales(data))["skyline"])
    homes = abs(town.Y - 8.5) < 3
    assert skyline[homes & (town.X > 13)].min() > 0.4 > 0.1 > skyline[homes & (town.X < 3)].max()


def test_a_city_of_eight_storeys_is_not_one_of_offices():
    heights = town.buildings().columns["height"]
    low, tall = (town.uses_of(with_heights(np.maximum(heights, least))) for least in (0, 28))
    assert np.mean(tall[low == "residential"] == "residential") > 0.95
    data = with_heights(np.full(len(heights), 28.0)).data
    assert cues_of(data, city_scales(data))["skyline"].max() < 0.1


def test_one_odd_block_of_a_small_town_is_not_a_type():
    scores = np.zeros((len(USES), 100))
    scores[USES.index("residential")] = 5
    scores[USES.index("industrial"), 0] = scores[USES.index("green"), 1:4] = 10
    assert [USES[use] for use in choose_uses(scores, np.full(100, 100.0), 10)] == ["residential", "green"]


def test_without_any_heights_large_buildings_amid_trade_are_still_offices():
    outlines = replace(town.buildings(), columns={})
    near = (town.X > 9) & (town.Y > 9) & (town.USES != "office")
    venues = gt.Categories(town.venues(uses=np.where(near, "shopping", "")))
    uses = town.uses_of(gt.discover(town.STREETS, [venues, gt.Buildings(outlines)]))
    assert np.mean(uses[town.USES == "office"] == "office") > 0.6
    assert "office" not in uses[town.USES == "industrial"]
