import pytest
import shapely

from geotopo_core import read_osm
from tests.osm_files import degrees, extract, ring, road, square_metres

BOX = (0, 0, 2000, 2000)
# The town lies in the west.
STREETS = [([(100, y), (300, y)], road()) for y in range(100, 2000, 200)]
# It runs north, out of the box at both ends, and so has the east on its right.
SHORE = [(500, -400), (500, 100), (600, 1000), (500, 1900), (500, 2400)]
EAST_M2 = 1500 * 2000 - 100 * 900


def use_at(land, x, y):
    return land.take(shapely.contains_xy(land.geometry, *degrees(x, y))).texts("landuse")


def test_land_has_its_most_telling_tag_and_the_larger_comes_first(tmp_path):
    tags = [
        {"landuse": "grass", "leisure": "park"},
        {"landuse": "industrial", "industrial": "port"},
        {"natural": "water"},
        {"amenity": "university"},
        {"leisure": "garden"},
        {"landuse": "residential", "leisure": "garden", "access": "private"},
        {"leisure": "garden", "garden:type": "residential"},
        {"natural": "water", "tunnel": "culvert"},
        {"amenity": "cafe"},
    ]
    ways = [(ring(50 * n, 0, 10 + n, 10), own) for n, own in enumerate(tags)]
    land = read_osm(extract(tmp_path, STREETS + ways)).land
    assert land.texts("landuse") == ["residential", "garden", "university", "water", "port", "park"]


@pytest.mark.parametrize("forwards", [1, -1])
def test_a_cut_lake_is_the_side_without_streets_though_that_is_the_larger(tmp_path, forwards):
    lake = [*SHORE, (9000, 1000), SHORE[0]][::forwards], {"natural": "water"}
    land = read_osm(extract(tmp_path, [*STREETS, lake], cut=BOX)).land
    assert square_metres(land) == pytest.approx([EAST_M2], rel=1e-3)


def test_a_relation_cut_by_whole_ways_in_a_file_that_states_no_bounds(tmp_path):
    """As `osmium extract` writes it. A ferry line makes the file reach far beyond the town."""
    ways = [(SHORE, {}), ([(100, -9000), (100, 9000)], {"route": "ferry"}), *STREETS]
    benches = [((x, y), {"amenity": "bench"}) for x, y in [(100, 0), (580, 1000), (100, 2000)]]
    land = read_osm(extract(tmp_path, ways, benches, relations=[([1, 99], [], {"natural": "water"})])).land
    assert (use_at(land, 620, 1000), use_at(land, 580, 1000)) == (["water"], [])


def test_what_cannot_be_closed_soundly_is_left_out(tmp_path):
    town = [*SHORE, (-9000, 1000), SHORE[0]], {"landuse": "residential"}
    wood = ring(900, 900, 200, 200), {"natural": "wood"}
    path = extract(tmp_path, [*STREETS, town, wood], cut=BOX, lacking=[(1100, 1100)])
    assert not len(read_osm(path).land)


def test_the_sea_is_on_the_right_of_the_coastline_and_goes_round_islands(tmp_path):
    paths = SHORE[:3], SHORE[2:], ring(1000, 1000, 100, 100)
    coast = [(path, {"natural": "coastline"}) for path in paths]
    land = read_osm(extract(tmp_path, STREETS + coast, cut=BOX)).land
    assert land.texts("landuse") == ["water"]
    assert square_metres(land) == pytest.approx([EAST_M2 - 10_000], rel=1e-3)
    part = read_osm(extract(tmp_path, STREETS + coast), degrees(0, 200, 900, 1800)).land
    assert (use_at(part, 890, 1000), use_at(part, 910, 1000), use_at(part, 400, 1000)) == (["water"], [], [])


def test_a_coastline_that_stops_short_gives_a_band_and_never_floods_the_town(tmp_path):
    coast = [(500, 400), (500, 1000), (500, 1600)], {"natural": "coastline"}
    land = read_osm(extract(tmp_path, [*STREETS, coast], cut=BOX)).land
    assert [use_at(land, x, 1000) for x in (200, 490, 510, 640, 1000)] == [[], [], ["water"], ["water"], []]
