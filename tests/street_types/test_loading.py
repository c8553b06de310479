"""What the loader makes of an extract, of the user's own layers and of their files."""

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.street_types.loading import load_street_data


@pytest.fixture(scope="module")
def town():
    return gt.read_osm(TOWN)


def test_the_users_buildings_replace_those_of_the_extract(town):
    few = gt.Buildings(town.buildings.take(np.arange(20)))
    own, whole = load_street_data(town, [few]), load_street_data(town)
    assert 0 < own.sources["buildings"].sum() < whole.sources["buildings"].sum() / 2
    np.testing.assert_array_equal(own.land_shares, whole.land_shares)


def test_two_layers_of_buildings_are_refused(town):
    with pytest.raises(gt.GeoTopoError, match="one layer of buildings, not 2"):
        load_street_data(town.streets, [gt.Buildings(town.buildings)] * 2)


def test_no_output_may_replace_the_table_of_groups(town, tmp_path):
    groups = tmp_path / "groups.csv"
    groups.write_text("category,group\ncafe,restaurants\n")
    result = gt.discover(town.streets, [gt.Categories(town.places, groups=groups)], n_types=3)
    with pytest.raises(gt.GeoTopoError, match="input"):
        result.to_file(groups)
    assert groups.read_text().startswith("category,group")


def test_the_bar_of_street_words_only_rises(town, tmp_path):
    gt.write_layer(town.streets, tmp_path / "streets.gpkg")
    fractions = []
    gt.street_words(
        tmp_path / "streets.gpkg", gt.Categories(town.places), progress=gt.Progress(fractions.append)
    )
    assert fractions == sorted(fractions) and fractions[-1] > 0.5
