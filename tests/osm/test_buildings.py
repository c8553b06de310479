from math import nan

import numpy as np
import pytest

from geotopo_core import read_osm
from tests.osm_files import extract, ring, road, square_metres

STREET = [(0, 0), (500, 0)], road()


def buildings(folder, tags):
    ways = [(ring(20 * n, 10, 10, 10), {"building": "yes", **own}) for n, own in enumerate(tags)]
    return read_osm(extract(folder, [STREET, *ways])).buildings


def test_heights_as_mappers_type_them(tmp_path):
    heights = {"12": 12, "12 m": 12, "12.5m": 12.5, "12,5": 12.5, "12 Metres": 12, "~9": 9, "10-12": 11}
    heights |= {"40'": 12.19, "40 ft": 12.19, "7'4\"": 2.24, "6;15": 15, "１２": 12}
    heights |= dict.fromkeys(["tall", "0", "-3", "4500", "3 floors", "nan", ""], nan)
    storeys = {
        "4": 12,
        "2,5": 7.5,
        "1.5": 4.5,
        "3;5": 15,
        "1,2,3": 9,
        "2-3": 9,
        "0": nan,
        "-1": nan,
        "yes": nan,
    }
    tags = [*({"height": text} for text in heights), *({"building:levels": text} for text in storeys)]
    tags += [{"height": "10", "building:levels": "9"}, {"height": "?", "building:levels": "9"}, {}]
    expected = [*heights.values(), *storeys.values(), 10, 27, nan]
    assert buildings(tmp_path, tags).column("height") == pytest.approx(expected, abs=0.01, nan_ok=True)


def test_a_plain_building_takes_its_use_from_its_other_tags(tmp_path):
    tags = [{}, {"building:use": "residential"}, {"amenity": "school"}, {"shop": "books"}, {"office": "it"}]
    tags += [{"tourism": "hotel"}, {"building": "House;garage", "shop": "books"}, {"shop": "no"}]
    uses = ["yes", "residential", "school", "retail", "office", "hotel", "house", "yes"]
    assert buildings(tmp_path, tags).texts("building") == uses


def test_only_what_has_walls_along_the_street_is_a_building(tmp_path):
    tags = [{"building": "roof"}, {"building": "no"}, {"location": "underground"}, {"layer": "-1"}]
    tags += [{"parking": "underground"}, {"layer": "-1", "building:levels": "2", "name": "Under the bridge"}]
    part = ring(0, 50, 10, 10), {"building:part": "yes"}
    assert buildings(tmp_path, tags).texts("name") == ["Under the bridge"]
    assert not len(read_osm(extract(tmp_path, [STREET, part], [{"building": "yes"}])).buildings)


def test_a_building_whose_courtyard_is_missing_stays(tmp_path):
    path = extract(
        tmp_path, [STREET, (ring(0, 10, 20, 20), {})], relations=[([2], [99], {"building": "yes"})]
    )
    assert np.round(square_metres(read_osm(path).buildings), -1) == [400]


def test_a_building_is_closed_along_a_stated_edge_and_nowhere_else(tmp_path):
    ways = [
        STREET,
        (ring(100, 180, 20, 50), {"building": "house"}),
        (ring(200, 10, 20, 20), {"building": "hut"}),
    ]
    options = {"cut": (-100, -100, 600, 200), "lacking": [(220, 30)]}
    found = read_osm(extract(tmp_path, ways, **options)).buildings
    assert found.texts("building") == ["house"]
    assert np.round(square_metres(found), -1) == [400]
    assert not len(read_osm(extract(tmp_path, ways, **options, declared=False)).buildings)
