from collections import Counter

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress
from geotopo_core.spatial.ground import ground_lengths
from geotopo_core.workflows.streets.from_osm import streets_from_osm

DEGREE_M = 111_195


@pytest.fixture(scope="module")
def helsinki():
    log = []
    return *streets_from_osm(TOWN, progress=Progress(log=log.append)), " ".join(log)


def extract(folder, ways, places=()):
    """An .osm file on the equator. Ways are metres and tags; one place is one node, in no order."""

    def tagged(tags):
        return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())

    ids = {xy: 1000 - n for n, xy in enumerate(dict.fromkeys(xy for path, _ in ways for xy in path))}
    nodes = [(number, xy, {}) for xy, number in ids.items()]
    nodes += [(2000 + n, (5, 5), tags) for n, tags in enumerate(places)]
    text = [
        f'<node id="{number}" lon="{x / DEGREE_M:.7f}" lat="{y / DEGREE_M:.7f}">{tagged(tags)}</node>'
        for number, (x, y), tags in nodes
    ]
    for number, (path, tags) in enumerate(ways, 1):
        steps = "".join(f'<nd ref="{ids[xy]}"/>' for xy in path)
        text.append(f'<way id="{number}">{steps}{tagged(tags)}</way>')
    (folder / "town.osm").write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(text)}</osm>')
    return folder / "town.osm"


def segments(streets):
    metres = ground_lengths(streets.geometry, streets.crs).round(-1)
    ids = [sorted(int(one.split("/")[1]) for one in text.split(";")) for text in streets.texts("osm_ids")]
    return sorted(zip(streets.texts("name"), streets.texts("road_class"), ids, metres.tolist(), strict=True))


def road(name=None, highway="residential", **tags):
    return {"highway": highway, **({"name": name} if name else {}), **tags}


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


def test_places_and_an_edited_table_of_groups(tmp_path):
    places = [
        {"amenity": "fast_food;bar", "name": "Grill"},
        {"amenity": "atm", "shop": "books"},
        {"office": "lawyer"},
        {"shop": "yes"},
        {"shop": "no"},
        {"amenity": "bench"},
        {"leisure": "swimming_pool", "access": "private"},
        {"railway": "station"},
    ]
    path = extract(tmp_path, [([(0, 0), (50, 0)], road())], places)
    found = streets_from_osm(path)[1]
    assert found.texts("category") == ["fast food", "books", "lawyer office", "shop"]
    assert found.texts("group") == ["restaurants", "other shops", "offices", "other shops"]
    assert (found.texts("name")[0], found.texts("osm_id")[0]) == ("Grill", "node/2000")
    (tmp_path / "groups.csv").write_text(
        "Tag;Group\nshop = books;culture\noffice=*;\nrailway=station;transport\n"
    )
    edited = streets_from_osm(path, groups=tmp_path / "groups.csv", furniture=True)[1]
    assert edited.texts("group") == ["restaurants", "culture", "other shops", "street furniture", "transport"]
    with pytest.raises(GeoTopoError, match=r"'books' .* not a tag"):
        streets_from_osm(path, groups={"books": "culture"})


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


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_an_unfinished_download_is_refused(tmp_path, kept):
    whole = TOWN.read_bytes()
    (tmp_path / "cut.osm.pbf").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(GeoTopoError, match="file is complete"):
        streets_from_osm(tmp_path / "cut.osm.pbf")


def test_an_extract_without_roads_and_a_file_that_is_no_extract(tmp_path):
    with pytest.raises(GeoTopoError, match="has no streets"):
        streets_from_osm(extract(tmp_path, [], [{"shop": "books"}]))
    with pytest.raises(GeoTopoError, match="not an OpenStreetMap extract"):
        streets_from_osm(__file__)
