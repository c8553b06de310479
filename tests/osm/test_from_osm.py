import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.errors import GeoTopoError
from geotopo_core.geodesy.ground import ground_lengths
from geotopo_core.osm.from_osm import streets_from_osm
from geotopo_core.progress import Progress


@pytest.fixture(scope="module")
def helsinki():
    log = []
    return *streets_from_osm(TOWN, progress=Progress(log=log.append)), " ".join(log)


def test_helsinki(helsinki):
    streets, places, log = helsinki
    metres, names = ground_lengths(streets.geometry, streets.crs), np.array(streets.texts("name"))
    assert 50 < np.median(metres) < 90
    assert metres[names == "Aleksanterinkatu"].sum() > 650
    assert 280 < metres[names == "Keskuskatu"].sum() < 330
    assert not {"footway", "cycleway", "steps"} & set(streets.texts("road_class"))
    assert "footway 48.4" in log
    assert {"offices", "hotels", "parks"} <= set(places.texts("group"))
    assert "bench" not in places.texts("category")
    stockmann = places.geometry[np.array(places.texts("name")) == "Stockmann"]
    assert 2 in shapely.get_dimensions(stockmann)


def test_the_two_main_shopping_streets_get_a_type(helsinki):
    streets, places, _ = helsinki
    result = gt.discover(streets, [gt.Categories(places, "group")], n_types=6)
    for name in "Aleksanterinkatu", "Keskuskatu":
        types = result.types[np.array(streets.texts("name")) == name]
        assert len(types) > 1
        assert types.all()


@pytest.fixture(scope="module")
def town():
    return gt.read_osm(TOWN)


def test_helsinkis_buildings_and_land(town, helsinki):
    assert town.streets.texts("osm_ids") == helsinki[0].texts("osm_ids")
    assert town.places.texts("osm_id") == helsinki[1].texts("osm_id")
    assert len(town.buildings) > 450 and 0.3 < np.isfinite(town.buildings.column("height")).mean() < 0.4
    assert shapely.is_valid([*town.buildings.geometry, *town.land.geometry]).all()

    def uses(lon, lat):
        return set(town.land.take(shapely.contains_xy(town.land.geometry, lon, lat)).texts("landuse"))

    assert "park" in uses(24.9475, 60.1675)
    assert uses(24.943, 60.1787) == {"water"}  # a bay that the extract's edge cuts
    assert "water" not in uses(24.944, 60.169)


def test_an_extent_gives_that_part_of_the_whole(town):
    extent = (24.941, 60.166, 24.949, 60.172)
    part, box = gt.read_osm(TOWN, extent), shapely.box(*extent)
    for name in "places", "buildings", "land":
        whole = getattr(town, name)
        inside = whole.take(shapely.intersects(whole.geometry, box))
        assert sorted(getattr(part, name).texts("osm_id")) == sorted(inside.texts("osm_id"))
    assert shapely.covers(box, [*part.streets.geometry, *part.land.geometry]).all()
    expected = shapely.length(shapely.intersection(town.streets.geometry, box)).sum()
    assert shapely.length(part.streets.geometry).sum() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("extent", "message"),
    [
        ((60.16, 24.94, 60.17, 24.95), r"no streets .* covers 24\.9352, 60\.1642"),
        ((24.95, 60.16, 24.94, 60.17), r"must be \(west, south, east, north\)"),
        ((385_000, 6_671_000, 386_000, 6_672_000), "in degrees"),
        ((24.94, 60.16), "must be"),
        ((24.94, 60.16, np.nan, 60.17), "must be"),
    ],
)
def test_a_wrong_extent_is_explained(extent, message):
    with pytest.raises(GeoTopoError, match=message):
        gt.read_osm(TOWN, extent)


def test_a_blank_path_is_no_download():
    with pytest.raises(GeoTopoError, match="Give an OpenStreetMap file, or an extent"):
        gt.read_osm()
    with pytest.raises(GeoTopoError, match="does not exist"):
        gt.read_osm("", (24.94, 60.16, 24.95, 60.17))


def test_the_bar_never_goes_back_and_a_cancel_is_not_taken_for_damage():
    seen = []
    gt.read_osm(TOWN, (24.94, 60.166, 24.95, 60.172), progress=Progress(seen.append))
    assert np.diff(seen).min() > -1e-9 and 0.95 <= seen[-1] <= 1

    def cancel(fraction):
        if fraction > 0.1:
            raise gt.Cancelled

    with pytest.raises(gt.Cancelled):
        gt.read_osm(TOWN, progress=Progress(cancel))
