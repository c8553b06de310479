from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.geodesy.ground import WGS84, to_lonlat
from tests.grid_town import CRS, FLATS, SHOPS, WORKS, Grid

CLOSED = Grid().street(3, 2, 5)


def years():
    return Grid().paint(Grid().street(3), SHOPS), Grid().paint(Grid().street(3), SHOPS).paint(CLOSED, WORKS)


def changed(found):
    return found.numbers("id")[found.numbers("gt_changed") == 1].tolist()


@pytest.mark.parametrize("old", [False, True])
def test_a_change_is_mapped_counted_and_named(old):
    before, after = years()
    found = gt.compare_types(before.layer(old=old), after.layer())
    assert changed(found) == CLOSED.tolist()
    assert (found.texts("gt_from")[CLOSED[0]], found.texts("gt_to")[CLOSED[0]]) == ("Shops", "Works")
    assert found.transitions[0] == ("Shops", "Works", 0.3)
    assert found.table().numbers("km").sum() == pytest.approx(14.4, abs=0.01)
    assert "Street 3, from Avenue 2 to Avenue 5: 300 m, mostly from 'Shops' to 'Works'." in found.summary


def test_streets_may_be_redrawn_added_and_removed():
    before, after = years()
    layer = after.layer().take(np.arange(len(after.ends) - 1, 0, -1))
    ends = shapely.get_coordinates(layer.geometry).reshape(-1, 2, 2) + np.array([4, -6])
    ends[0] += 5000
    halves = np.stack([ends[:, 1], ends.mean(axis=1), ends.mean(axis=1), ends[:, 0]], axis=1).reshape(-1, 2)
    lines = shapely.linestrings(to_lonlat(halves, CRS).reshape(-1, 2, 2))
    found = gt.compare_types(
        before.layer(), replace(layer.take(np.arange(len(lines)) // 2), geometry=lines, crs=WGS84)
    )
    assert sorted(changed(found)) == np.repeat(CLOSED, 2).tolist()
    assert np.flatnonzero(np.isnan(found.numbers("gt_changed"))).tolist() == [0, 1]
    assert {("No street", "Houses", 0.1), ("Houses", "No street", 0.2)} <= set(found.transitions)


def test_cutting_a_long_mixed_street_into_blocks_changes_nothing():
    blocks = Grid().paint(Grid().street(0, 0, 3), SHOPS)
    whole = Grid()
    whole.shares[0] = blocks.shares[:8].mean(axis=0)
    whole = whole.layer().take(np.delete(np.arange(len(blocks.ends)), range(1, 8)))
    whole.geometry[0] = shapely.line_merge(shapely.multilinestrings(blocks.layer().geometry[:8]))
    assert changed(gt.compare_types(whole, blocks.layer())) == []
    assert changed(gt.compare_types(blocks.layer(), whole)) == []
    assert changed(gt.compare_types(whole, blocks.paint([7], WORKS).layer())) == [7]


def test_a_street_that_only_tips_over_has_not_changed():
    before, after = Grid(), Grid().paint([2], FLATS)
    before.shares[:2], after.shares[:2] = [0.55, 0, 0.45, 0, 0], [0.45, 0, 0.55, 0, 0]
    before.shares[1], after.shares[1] = [0, 0, 0.8, 0.2, 0], [0, 0, 0.2, 0.8, 0]
    assert changed(gt.compare_types(before.layer(), after.layer())) == [2]
    assert changed(gt.compare_types(before.layer(), after.layer(), min_shift=0)) == [0, 1, 2]


def test_losing_its_type_is_a_change_only_for_a_street_that_lost_its_venues():
    before = Grid().paint([0], SHOPS)
    assert changed(gt.compare_types(before.layer(), Grid().paint([0, 1], 0).layer())) == [0]


def test_other_types_are_compared_by_their_uses():
    before, after = years()
    renamed = gt.rename_street_types(after.paint([0], FLATS).layer(), {SHOPS: "High street"}).layer()
    found = gt.compare_types(before.layer(), renamed)
    assert changed(found) == CLOSED.tolist()
    assert found.transitions[0] == ("shopping", "industrial", 0.3)
    with pytest.raises(gt.GeoTopoError, match="one model"):
        gt.compare_types(before.layer(old=True), renamed)


def test_two_places_are_refused():
    with pytest.raises(gt.GeoTopoError, match="overlap"):
        gt.compare_types(Grid().layer(), replace(Grid().layer(), crs="EPSG:32633"))


def test_lost_venues_are_noise_but_a_closed_high_street_is_found():
    town = gt.read_osm(TOWN)
    result = gt.discover(town)

    def without(gone):
        later = gt.Town(town.streets, town.places.take(~gone), town.buildings, town.land)
        return gt.compare_types(result, gt.apply_street_types(result.model, later)).numbers("gt_changed")

    draws = np.random.default_rng(0).random((5, len(town.places)))
    assert np.mean([without(draw < 0.1) for draw in draws]) < 0.01
    street = result.graph.names == "Uudenmaankatu"
    near = gt.assign(town.places.shapes(), town.streets.geometry[street], town.streets.crs, 40).item
    assert without(np.isin(np.arange(len(town.places)), near))[street].mean() > 0.5
