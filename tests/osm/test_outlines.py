import pytest
import shapely

from geotopo_core import read_osm
from tests.osm_files import extract, ring, road, square_metres

STREET = [(0, -50), (100, -50)], road()
SQUARE = ring(0, 0, 100, 100)


@pytest.mark.parametrize(
    ("outer", "inner", "area"),
    [
        pytest.param([SQUARE[:3], SQUARE[:1:-1]], [], 10_000, id="two halves that run against each other"),
        pytest.param([SQUARE], [ring(10, 10, 20, 20)], 9600, id="a hole"),
        pytest.param([SQUARE], [ring(10, 10, 20, 20), ring(30, 10, 20, 20)], 9200, id="holes with one wall"),
        pytest.param([SQUARE, ring(40, 40, 10, 10)], [ring(30, 30, 40, 40)], 8500, id="an island in a hole"),
        pytest.param([SQUARE, ring(100, 100, 10, 10)], [], 10_100, id="rings that touch"),
        pytest.param([SQUARE], [ring(0, 40, 20, 20)], 9600, id="a hole at the edge"),
        pytest.param([[(0, 0), (100, 100), (100, 0), (0, 100), (0, 0)]], [], 5000, id="a bow tie"),
    ],
)
def test_a_multipolygon_is_valid_and_has_its_area(tmp_path, outer, inner, area):
    ways, numbers = [(path, {}) for path in outer + inner], range(1, len(outer + inner) + 1)
    relation = numbers[: len(outer)], numbers[len(outer) :], {"leisure": "park"}
    land = read_osm(extract(tmp_path, [*ways, STREET], relations=[relation])).land
    assert square_metres(land) == pytest.approx([area], abs=5)
    assert shapely.is_valid(land.geometry).all()


def test_a_relation_that_lacks_whole_rings_never_makes_land_of_its_holes(tmp_path):
    ways = [(SQUARE, {}), (ring(10, 10, 20, 20), {}), STREET]
    relations = [([1], [2, 99], {"leisure": "park"}), ([99], [2], {"natural": "water"})]
    relations += [([1, 1], [], {"landuse": "retail"}), ([1], [], {"landuse": "quarry", "type": "site"})]
    land = read_osm(extract(tmp_path, ways, relations=relations)).land
    assert land.texts("landuse") == ["retail", "park"]
    assert square_metres(land) == pytest.approx([10_000, 9600], abs=5)


def test_a_closed_way_that_crosses_itself_is_mended_and_one_without_area_is_dropped(tmp_path):
    paths = [(0, 0), (10, 10), (10, 0), (0, 10), (0, 0)], [(20, 0), (30, 0), (40, 0), (20, 0)]
    found = read_osm(extract(tmp_path, [STREET, *((path, {"building": "yes"}) for path in paths)])).buildings
    assert square_metres(found) == pytest.approx([50], abs=1)
