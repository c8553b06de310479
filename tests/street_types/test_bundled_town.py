"""The uses of central Helsinki, pinned so that a change to the model cannot pass unnoticed."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.data import TOWN


@pytest.fixture(scope="module")
def town():
    return gt.read_osm(TOWN)


def uses_in(town):
    return np.array(gt.discover(town).layer().texts("gt_use"))


@pytest.fixture(scope="module")
def uses(town):
    return uses_in(town)


@pytest.mark.parametrize(
    ("street", "use"),
    [
        ("Aleksanterinkatu", "shopping"),
        ("Mannerheimintie", "shopping"),
        ("Bulevardi", "shopping"),
        ("Eteläesplanadi", "shopping"),
        ("Vilhonkatu", "nightlife"),
        ("Töölönlahdenkatu", "office"),
        ("Pohjoinen Makasiinikatu", "office"),
        ("Snellmaninkatu", "institutional"),
        ("Kaisaniemenranta", "green"),
        ("Saariniemenkatu", "residential"),
    ],
)
def test_well_known_streets_have_their_use(town, uses, street, use):
    assert Counter(uses[np.array(town.streets.texts("name")) == street]).most_common(1)[0][0] == use


@pytest.mark.parametrize(
    ("use", "fewest", "most"),
    [("shopping", 90, 135), ("office", 55, 90), ("institutional", 30, 60), ("green", 12, 35)],
)
def test_each_use_has_its_share_of_the_town(uses, use, fewest, most):
    assert fewest <= np.sum(uses == use) <= most


def test_office_buildings_make_office_streets(town, uses):
    buildings = town.buildings
    columns = {"height": buildings.columns["height"], "building": np.full(len(buildings), "office", object)}
    among_offices = uses_in(replace(town, buildings=replace(buildings, columns=columns)))
    assert np.sum(among_offices == "office") > 1.3 * np.sum(uses == "office")


def test_corrections_and_examples_hold_on_an_extract_and_its_pieces(town):
    names = np.array(town.streets.texts("name"))
    fixes = town.streets.take(np.flatnonzero(names == "Bulevardi"))
    fixes = replace(fixes, columns={"gt_use": np.full(len(fixes), "green", object)})
    guide = gt.Guide("Boulevards", streets=np.flatnonzero(names == "Mannerheimintie"))
    result = gt.discover(town, corrections=fixes, guides=[guide])
    for each in result, result.pieces:
        on = np.array(each.streets.texts("name"))
        assert set(each.street_uses[on == "Bulevardi"]) == {"green"}
        assert set(each.types[on == "Mannerheimintie"]) == {1}
        assert set(on[list(each.fit.corrected)]) == {"Bulevardi", "Mannerheimintie"}
