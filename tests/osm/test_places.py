import pytest
import shapely

from geotopo_core import GeoTopoError, read_osm, streets_from_osm
from geotopo_core.geodesy.ground import ground_lengths
from tests.osm_files import extract, ring, road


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
        "Tag;Group\nshop = books;Culture\noffice=*;\nrailway=station;transport\n"
    )
    edited = streets_from_osm(path, groups=tmp_path / "groups.csv", furniture=True)[1]
    assert edited.texts("group") == ["restaurants", "culture", "other shops", "street furniture", "transport"]
    with pytest.raises(GeoTopoError, match=r"'books' .* not a tag"):
        streets_from_osm(path, groups={"books": "culture"})


def test_an_area_keeps_what_there_is_of_its_outline_and_a_line_is_no_place(tmp_path):
    ways = [
        ([(0, 0), (50, 0)], road()),
        (ring(0, 10, 20, 20), {"shop": "mall"}),
        (ring(40, 10, 20, 20), {"amenity": "school"}),
        (ring(80, 10, 20, 20), {"leisure": "track", "area": "no"}),
        ([(0, 50), (50, 50)], {"historic": "citywalls"}),
    ]
    places = streets_from_osm(extract(tmp_path, ways, lacking=[(60, 30)]))[1]
    assert places.texts("category") == ["mall", "school"]
    assert shapely.get_dimensions(places.geometry).tolist() == [2, 1]
    assert ground_lengths(places.geometry, places.crs).round().tolist() == [80, 40]


def test_fine_tags_artworks_and_stops(tmp_path):
    places = [
        {"amenity": "restaurant", "cuisine": "pizza;kebab", "diet:halal": "yes", "diet:vegan": "yes"},
        {"amenity": "theatre", "theatre:genre": "opera", "brand:wikidata": "Q1", "lgbtq": "welcome"},
        {"amenity": "bar", "lgbtq": "primary", "brand": "Chain", "brand:wikidata": "Q2"},
        {"tourism": "artwork", "artwork_type": "mural"},
        {"highway": "bus_stop"},
        {"railway": "level_crossing"},
    ]
    ways = [([(0, 0), (50, 0)], road()), (ring(0, 10, 20, 20), {"railway": "station"})]
    town = read_osm(extract(tmp_path, ways, places))
    assert [town.places.texts(field) for field in ("cuisine", "genre", "brand", "lgbtq")] == [
        ["pizza;kebab;halal", "", ""],
        ["", "opera", ""],
        ["", "Q1", "Chain"],
        ["", "", "lgbtq"],
    ]
    assert town.artworks.texts("artwork_type") == ["mural"]
    assert town.stops.texts("category") == ["bus stop", "station"]
    assert shapely.get_dimensions(town.stops.geometry).tolist() == [0, 0]
