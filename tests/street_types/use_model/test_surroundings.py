"""What a street takes from the streets and the city around it."""

from dataclasses import replace

import numpy as np

import geotopo_core as gt
from benchmarks.inputs.planted import BLOCK_M, CORNER
from geotopo_core.defaults.uses import USES
from geotopo_core.street_types.use_model.clustering import choose_uses
from geotopo_core.street_types.use_model.features import use_features
from tests import lined_town as town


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
    skyline = data.graph.on_rows(use_features(data)["skyline"])
    homes = abs(town.Y - 8.5) < 3
    assert skyline[homes & (town.X > 13)].min() > 0.4 > 0.1 > skyline[homes & (town.X < 3)].max()


def test_a_city_of_eight_storeys_is_not_one_of_offices():
    heights = town.buildings().columns["height"]
    low, tall = (town.uses_of(with_heights(np.maximum(heights, least))) for least in (0, 28))
    assert np.mean(tall[low == "residential"] == "residential") > 0.95
    data = with_heights(np.full(len(heights), 28.0)).data
    assert use_features(data)["skyline"].max() < 0.1


def test_one_odd_block_of_a_small_town_is_not_a_type():
    scores = np.zeros((len(USES), 100))
    scores[USES.index("residential")] = 5
    scores[USES.index("industrial"), 0] = scores[USES.index("green"), 1:4] = 10
    assert choose_uses(scores, np.full(100, 100.0), 10) == ["residential", "green"]


def test_without_any_heights_large_buildings_amid_trade_are_still_offices():
    outlines = replace(town.buildings(), columns={})
    near = (town.X > 9) & (town.Y > 9) & (town.USES != "office")
    venues = gt.Categories(town.venues(uses=np.where(near, "shopping", "")))
    uses = town.uses_of(gt.discover(town.STREETS, [venues, gt.Buildings(outlines)]))
    assert np.mean(uses[town.USES == "office"] == "office") > 0.6
    assert "office" not in uses[town.USES == "industrial"]
