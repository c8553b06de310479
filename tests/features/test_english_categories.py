import pytest

from geotopo_core.defaults.osm import FURNITURE, PLACE_GROUPS
from geotopo_core.features.vocabulary.english import english_group, is_institution
from geotopo_core.features.vocabulary.schemes import classify_layer


@pytest.mark.parametrize(
    ("group", "categories"),
    [
        ("restaurants", "fast_food|Chinese Restaurant|pizza_restaurant|Burger Joint|Salad Bar|Sandwich Shop"),
        (
            "restaurants",
            "Dining and Drinking > Restaurant > Asian Restaurant > Sushi Restaurant|Bar And Grill Restaurant",
        ),
        (
            "cafes",
            "Café|coffee_shop|Smoothie Juice Bar|Ice Cream Shop|Dining and Drinking > Cafe, Coffee, and "
            "Tea House",
        ),
        (
            "nightlife",
            "pub|Cocktail Bar|dance_club|Dining and Drinking > Bar > Dive "
            "Bar|amenity=nightclub|nightlife|bar;cafe",
        ),
        ("everyday shops", "supermarket|grocery_store|Liquor Store|Retail > Convenience Store"),
        ("fashion", "clothes|womens_clothing_store|shoe_shop|Retail > Fashion Retail > Shoe Store"),
        (
            "other shops",
            "books|bookshop|Retail > Unheard Of|shop=kimono|Bar Supply Store|Garden Gnome Shop|sports",
        ),
        ("personal services", "hairdresser|beauty_salon|Nail Salon|barber"),
        ("finance", "bank|insurance_agency|insurance office|bank_credit_union"),
        ("offices", "lawyer office|real_estate_agent|Business and Professional Services > Office"),
        ("government", "town_hall|police|Community and Government > Government Building"),
        ("community", "place_of_worship|christian_catholic|church_cathedral"),
        ("hotels", "guesthouse|Travel and Transportation > Lodging > Hotel|bed_and_breakfast"),
        ("car services", "car_repair|automotive_repair|Auto Repair Shop|gas_station|car_dealership"),
        ("parks", "park|tennis|Landmarks and Outdoors > Park > Dog Park"),
        (
            FURNITURE,
            "bench|waste_basket|Parking|garden|bicycle_parking|recycling_glass|vending_any|tourist_info|atms",
        ),
        ("", "Platanus x hispanica|Kneipe|007"),
    ],
)
def test_categories_of_every_source_fall_into_their_groups(group, categories):
    assert {
        category: english_group(category)
        for category in categories.split("|")
        if english_group(category) != group
    } == {}


def test_openstreetmaps_values_fall_into_the_groups_of_their_tags():
    tags = {tag: group for tag, group in PLACE_GROUPS.items() if "*" not in tag}
    assert {tag for tag, group in tags.items() if english_group(tag.partition("=")[2]) != group} == {
        "leisure=garden",
        "shop=farm",
    }


def test_a_layer_of_trees_is_not_one_of_venues():
    assert classify_layer({"Platanus": 50, "Arbutus 'Marina'": 10, "Ficus": 40}, {}, "a kind") == "words"
    assert classify_layer({"cafe": 4, "Xyzzy": 6}, {}, "a kind") == "venues"


def test_a_university_is_an_institution_and_a_kindergarten_is_not():
    assert [
        is_institution(word) for word in ("college_university", "Art Museum", "kindergarten", "Museum Cafe")
    ] == [True, True, False, False]
