from collections import Counter

import pytest

from geotopo_core import GeoTopoError, Progress, read_osm, streets_from_osm
from tests.osm_files import extract, ring, road, segments


def test_ways_are_split_at_junctions_and_joined_between_them(tmp_path):
    ways = [
        ([(0, 0), (50, 0), (100, 0), (130, 0)], road("High")),
        ([(200, 0), (130, 0)], road("High", "primary")),
        ([(200, 0), (200, 60)], road("Corner")),
        ([(100, 0), (100, 80)], road("Side", "service")),
        ([(20, -50), (20, 50)], road("Bridge", "primary_link", bridge="yes")),
        ([(50, 0), (50, 30)], road("Path", "footway")),
        ([(130, 0), (130, 30)], road(None, "service")),
        ([(0, 0), (0, -200)], road("Tube", tunnel="yes")),
        ([(300, 0), (340, 0), (340, 40), (300, 40), (300, 0)], road("Ring")),
    ]
    streets, places = streets_from_osm(extract(tmp_path, ways))
    assert segments(streets) == [
        ("Bridge", "primary_link", [5], 100),
        ("Corner", "residential", [3], 60),
        ("High", "primary", [1, 2], 100),
        ("High", "residential", [1], 100),
        ("Ring", "residential", [9], 160),
        ("Side", "service", [4], 80),
    ]
    assert len(places) == 0
    chosen = streets_from_osm(tmp_path / "town.osm", road_classes=["footway", "residential"], tunnels=True)[0]
    assert Counter(chosen.texts("name")) == {"High": 2, "Path": 1, "Tube": 1, "Corner": 1, "Ring": 1}


def test_only_a_street_like_area_without_a_line_gets_one_which_joins_the_streets(tmp_path):
    def area(name, x, y, width, height):
        ring = [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]
        return ring, road(name, "pedestrian", area="yes")

    ways = [
        ([(-100, 0), (100, 0)], road("South")),
        ([(-100, 200), (100, 200)], road("North")),
        area("Mall", -10, 6, 20, 90),
        area("Mall", -10, 96, 20, 98),
        area("Market", 300, 0, 80, 90),
        area("South", -100, -12, 200, 8),
        area(None, 500, 0, 20, 200),
    ]
    found = segments(streets_from_osm(extract(tmp_path, ways))[0])
    assert found[0] == ("Mall", "pedestrian", [3, 4], 200)
    assert [(name, metres) for name, _, _, metres in found[1:]] == [("North", 100)] * 2 + [("South", 100)] * 2


def test_no_line_is_drawn_across_missing_nodes(tmp_path):
    ways = [([(0, 0), (50, 0), (50, 900), (400, 0), (470, 0), (500, 900), (600, 0)], road("Bend"))]
    log = []
    path = extract(tmp_path, ways, lacking=[(50, 900), (500, 900)])
    streets = streets_from_osm(path, progress=Progress(log=log.append))[0]
    assert [metres for *_, metres in segments(streets)] == [50, 70]
    assert "lacks nodes of 1 ways" in log[0]


@pytest.mark.parametrize("tags", [{"tourism": "attraction"}, {"amenity": "parking"}, {"landuse": "grass"}])
def test_a_ring_road_stays_a_street_whatever_else_it_is(tmp_path, tags):
    ways = [
        (ring(0, 0, 40, 60), road("Ring", **tags)),
        (ring(99, 0, 40, 60), road("Yard", area="yes", **tags)),
    ]
    assert segments(streets_from_osm(extract(tmp_path, ways))[0]) == [("Ring", "residential", [1], 200)]


def test_an_extract_without_roads(tmp_path):
    with pytest.raises(GeoTopoError, match="has no streets"):
        streets_from_osm(extract(tmp_path, [], [{"shop": "books"}]))


def test_paths_are_the_walkable_ways_that_are_no_streets(tmp_path):
    kinds = [
        road("Street"),
        road("Steps", "steps"),
        road("Underpass", tunnel="yes"),
        road("Private", "footway", access="private"),
        road("Permitted", "cycleway", access="no", foot="permissive"),
        road("Motor tunnel", "primary", tunnel="yes", motorroad="yes"),
        road("Planned", "proposed", foot="yes"),
    ]
    ways = [([(0, 30 * n), (50, 30 * n)], tags) for n, tags in enumerate(kinds)]
    square = [1 + len(ways)], [], road("Square", "pedestrian")
    paths = read_osm(extract(tmp_path, [*ways, (ring(99, 0, 40, 40), {})], relations=[square])).paths
    assert paths.texts("name") == ["Steps", "Underpass", "Permitted", "Square"]


def test_motorways_and_closed_ways_are_not_merged_with_other_streets(tmp_path):
    kinds = [road("A"), road("A", foot="no"), road("A", "motorway_link"), road("A", "motorway", foot="yes")]
    ways = [([(50 * n, 0), (50 * n + 50, 0)], tags) for n, tags in enumerate(kinds)]
    assert streets_from_osm(extract(tmp_path, ways))[0].texts("foot") == ["yes", "no", "no", "yes"]
