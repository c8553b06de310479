import datetime
import re
from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.progress import QUIET
from geotopo_core.street_types.loading import load_street_data
from tests import lined_town as town

CRS, X, Y = "EPSG:32633", 500_000.0, 5_000_000.0
STREET = gt.Layer("streets", np.array([shapely.LineString([(X, Y), (X + 2000, Y)])]), CRS)


def layer(name, geometry, crs=CRS, /, **fields):
    return gt.Layer(
        name, np.array(geometry), crs, {key: np.array(own, object) for key, own in fields.items()}
    )


def venues(at=None, **fields):
    at = np.arange(len(next(iter(fields.values())))) * 100 if at is None else at
    return layer("venues", [(X + x, Y + 5) for x in at], **fields)


def words(source, field="category"):
    return gt.street_words(STREET, gt.Categories(source, field))


def groups(source, field="category"):
    table = gt.category_table(gt.Categories(source, field))
    return dict(zip(table.texts("category"), table.texts("group"), strict=True))


@pytest.mark.parametrize(
    ("field", "is_open", "is_closed"),
    [
        ("Results", "Pass", "Out of Business"),
        ("CompanyStatus", "Active", "Dissolved"),
        ("business_status", "CLOSED_TEMPORARILY", "CLOSED_PERMANENTLY"),
        ("is_closed", "False", "True"),
        ("active", "Y", "N"),
        ("estado", "Baja California", "Baja"),
        ("closed_at", "22:00", "3/4/19"),
        ("etatAdministratifEtablissement", "A", "F"),
        ("Location End Date", "12/31/2999", "06/30/2016"),
        ("Statut", "Fermé temporairement", "FERMEE"),
        ("status", "Not closed", "GELOESCHT"),
        ("LICENSE STATUS", "AAI", "AAC"),
        ("Is Active", "1.0", "0.0"),
        ("actief", "ja", "nee"),
        ("date_de_fermeture", "1900-01-01T00:00:00", "01/03/2019"),
        ("einddatum", f"31-12-{(datetime.date.today().year + 1) % 100}", "20190301"),
        ("営業状態", "営業中", "廃業"),
    ],
)
def test_closed_venues_are_left_out_however_the_file_says_so(tmp_path, field, is_open, is_closed):
    gt.write_layer(venues(category=["cafe", "bar"], **{field: [is_open, is_closed]}), tmp_path / "firms.gpkg")
    found = words(tmp_path / "firms.gpkg")
    assert (found.vocabulary, found.tally.dropped) == (["cafe"], {"closed for good": 1})


def test_a_venue_listed_twice_counts_once_and_its_neighbours_and_branches_stay():
    rows = [
        (0, "Joe's Café", "cafe"),
        (12, "JOES CAFE", "coffee_shop"),
        (12, "Anna's", "cafe"),
        (14, "Anna's Ltd.", "cafe"),
        (500, "Joe's Café", "cafe"),
        (0, "Joe's Café", "hotel"),
        (900, None, "bar"),
        (900, None, "bar"),
        (905, None, "bar"),
    ]
    at, name, category = zip(*rows, strict=True)
    assert words(venues(at, Handelsnaam=name, category=category)).tally.dropped == {"listed twice": 3}


def test_a_layer_that_is_listed_twice_gets_a_warning():
    warnings = []
    doubled = venues([0, 300] * 2, category=["bar", "cafe"] * 2, name=["Joe's", "Anna's"] * 2)
    gt.street_words(STREET, gt.Categories(doubled), progress=gt.Progress(warn=warnings.append))
    assert "2 left out: listed twice" in warnings[0]


def test_venues_of_two_sources_pair_off_one_to_one():
    both = venues([0, 4, 8, 300, 304], category=["bar", "pub", "pub", "bar", "bar"], source=list("abbaa"))
    assert words(both).tally.dropped == {"listed twice": 1}


def test_a_second_layer_adds_only_the_venues_that_the_first_lacks():
    first = venues([0, 100], category=["bar", "cafe"], name=["Joe's", "Anna's"])
    second = venues([9, 100, 500], category=["pub", "cafe", "cafe"], name=["JOES", "Ben's", "Anna's"])
    data = load_street_data(STREET, [gt.Categories(first), gt.Categories(second)])
    assert data.venue_counts.sum() == pytest.approx(4)


def test_a_university_counts_as_an_institution_and_a_kindergarten_does_not():
    data = load_street_data(STREET, [gt.Categories(venues(category=["85.42", "85.10", "56.10"]))])
    assert data.venues()[:, -1].sum() == pytest.approx(1)


def test_a_side_without_buildings_counts_as_the_whole_reach_in_a_streets_width():
    terrace = layer("terrace", [shapely.box(X - 9, Y + 10, X + 2009, Y + 20)])
    assert load_street_data(STREET, [gt.Buildings(terrace)]).frontage.width == pytest.approx(55, abs=0.1)


def test_the_order_of_a_list_makes_no_difference_and_a_title_stays_whole():
    one, other = (words(venues(category=[text])) for text in ("Food, Bars, Pizza", "Pizza, Bars, Food"))
    assert one.vocabulary == other.vocabulary == ["Bars", "Pizza"]
    assert words(venues(category=["Bares, cantinas y similares"])).vocabulary == [
        "Bares, cantinas y similares"
    ]


def test_tags_are_read_packed_or_with_a_field_for_each_key():
    packed = venues(other_tags=['"name:fi"=>"a","shop"=>"kimono"', '"amenity"=>"pub"', '"natural"=>"tree"'])
    spread = venues(shop=["kimono", None, None], amenity=[None, "pub", None])
    assert groups(packed, "other_tags") == groups(spread) == {"kimono": "other shops", "pub": "nightlife"}


def test_overtures_hierarchy_and_a_registers_codes_explain_what_words_do_not():
    taxonomy = [{"primary": "xq", "hierarchy": ["food_and_drink", "bar", "xq"]}]
    assert groups(venues(taxonomy=taxonomy), "taxonomy") == {"xq": "nightlife"}
    assert groups(venues(title=["Xq", "Garden"], naics=["722410", "458110"]), "title") == {
        "Xq": "nightlife",
        "Garden": "fashion",
    }


def test_a_titles_commonest_code_decides_and_not_that_of_its_first_row():
    register = venues(title=["Xq"] * 3, naics=["458110", "722410", "722410"])
    assert groups(register, "title") == {"Xq": "nightlife"}


def test_codes_that_lost_a_zero_or_have_a_decimal_comma():
    assert groups(venues(category=["4771", "5610", "161"]))["161"] == "other"
    assert groups(venues(nace=["47,71", "56,3"]), "nace") == {"47,71": "fashion", "56,3": "nightlife"}


def test_finer_categories_and_names_come_with_the_venues():
    source = venues(category=["restaurant", "bar"], cuisine=["thai;dim_sum", None], name=["A", None])
    items = gt.Categories(source).read(QUIET)
    assert (items.details, items.names) == ([("thai restaurant", "dim sum restaurant"), ()], ["A", ""])


def test_a_register_that_is_not_understood_is_refused_until_its_table_is_filled_in():
    register, polygons = (
        town.venues({"shopping": ["Xq"], "nightlife": ["Zv"]}),
        [gt.Buildings(town.buildings())],
    )
    with pytest.raises(gt.GeoTopoError, match="not understood") as refusal:
        gt.discover(town.STREETS, [gt.Categories(register), *polygons])
    path = re.search(r"'([^']+\.csv)'", str(refusal.value))[1]
    with pytest.raises(gt.GeoTopoError, match="not understood"):
        gt.discover(town.STREETS, [gt.Categories(register, groups=path), *polygons])

    table = gt.read_layer(path)
    filled = np.where(table.column("category") == "Xq", "fashion", "nightlife").astype(object)
    grouped = gt.Categories(register, groups=replace(table, columns={**table.columns, "group": filled}))
    result = gt.discover(town.STREETS, [grouped, *polygons])
    assert set(result.street_uses[town.USES == "nightlife"]) == {"nightlife"}
    assert set(gt.category_table(result).texts("rule")) == {"your table"}
    assert gt.discover(town.STREETS, [gt.Categories(register, venues=False), *polygons]).names


def test_unknown_categories_are_refused_whatever_the_layers_name_unless_other_venues_are_understood():
    def items(*kinds):
        return gt.Categories(town.venues({"shopping": kinds}), name="data")

    buildings = gt.Buildings(town.buildings())
    with pytest.raises(gt.GeoTopoError, match="not understood"):
        gt.discover(town.STREETS, [items("K1", "K2"), buildings])
    known = gt.Categories(town.venues({"shopping": ["clothes"]}), name="known")
    assert gt.discover(town.STREETS, [items("K1", "K2"), known, buildings]).names
    for kinds in ("Tilia cordata", "Xq"), ("Pothole", "Noise - Residential"):
        assert gt.discover(town.STREETS, [items(*kinds), buildings]).names


def test_a_table_of_groups_survives_a_spreadsheet_that_drops_zeros():
    source = gt.Categories(venues(category=["0007", "3.10"]), groups={"7": "fashion", "3.1": "cafes"})
    assert gt.category_table(source).texts("group") == ["fashion", "cafes"]


def test_the_report_shows_the_commonest_categories_that_were_not_understood(tmp_path):
    register = town.venues({"shopping": ["clothes"] * 9 + ["<Xq>"], "nightlife": ["bar"]})
    gt.discover(town.STREETS, gt.Categories(register), n_types=3).report(tmp_path / "report.html")
    assert (
        "&lt;Xq&gt;"
        in (tmp_path / "report.html").read_text("utf-8").partition("were not understood")[2][:2000]
    )


def test_a_model_fitted_on_english_types_a_register_of_codes(tmp_path):
    english = town.venues({"shopping": ["clothes"], "nightlife": ["bar"]})
    result = gt.discover(town.STREETS, gt.Categories(english), n_types=3)
    result.model.save(tmp_path / "town.geotopo")
    codes = gt.Categories(town.venues({"shopping": ["47.71"], "nightlife": ["56.30"]}))
    applied = gt.apply_street_types(tmp_path / "town.geotopo", town.STREETS, codes)
    assert (applied.street_uses == result.street_uses).mean() > 0.99


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"highway": ["primary", None], "barrier": [None, "fence"]}, "no road"),
        ({"highway": ["primary", None], "other_tags": [None, '"route"=>"ferry"']}, "ferry"),
        ({"highway": ["primary"] * 2, "other_tags": [None, '"tunnel"=>"yes"']}, "tunnel"),
        ({"highway": ["primary"] * 2, "tunnel": ["building_passage", "yes"]}, "tunnel"),
        ({"highway": ["service"] * 2, "service": ["alley", "parking_aisle"]}, "parking aisle"),
        ({"highway": ["service"] * 2, "name": ["Mews", None], "other_tags": [None] * 2}, "parking aisle"),
        ({"subtype": ["road", "rail"], "class": ["primary", "unknown"]}, "railway"),
        (
            {"road_flags": [[{"values": ["is_tunnel"], "between": span}] for span in ([0, 0.1], None)]},
            "tunnel",
        ),
        ({"MTFCC": ["S1400", "R1011"]}, "railway"),
        ({"FEATURE_CODE_DESC": ["Laneway", "Major Shoreline"]}, "no road"),
    ],
)
def test_lines_that_are_no_streets_take_no_venues_and_keep_their_rows(fields, reason):
    shapes = [shapely.LineString([(X, Y + y), (X + 2000, Y + y)]) for y in (0, 6)]
    columns = {key: np.fromiter(own, object, 2) for key, own in fields.items()}
    result = gt.discover(
        gt.Layer("lines", np.array(shapes), CRS, columns),
        gt.Categories(venues(category=["bar"] * 9)),
        n_types=None,
    )
    assert result.layer().numbers("gt_venues").tolist() == [9, 0]
    assert result.basis[1] == f"no type: {reason}"
    assert not shapely.is_missing(result.pieces.layer().shapes()).any()


@pytest.mark.parametrize(
    ("field", "movements"),
    [
        ("road_function", {"Motorway": "motorway", "B Road": "collector", "Secondary Access Road": "local"}),
        ("class", {"BUNDESSTRASSE": "main", "Autovia": "motorway", "Route a 1 chaussee": "local"}),
        ("MTFCC", {"S1100": "motorway", "S1200": "main", "S1400": "local"}),
        (
            "nature",
            {"Type autoroutier": "motorway", "Route à 2 chaussées": "main", "Route à 1 chaussée": "local"},
        ),
        ("highway", {"['footway', 'residential']": "local", "['primary', 'motorway_link']": "main"}),
    ],
)
def test_national_road_classes_and_osmnxs_lists(field, movements):
    graph = StreetGraph(layer("roads", [STREET.geometry[0]] * len(movements), **{field: list(movements)}))
    assert graph.movement.tolist() == list(movements.values())
    assert not graph.is_path.any()


def houses(count, crs=CRS, size=12, **fields):
    return layer(
        "houses",
        [shapely.box(X + 99 * n, 2e5, X + 99 * n + size, 2e5 + size) for n in range(count)],
        crs,
        **fields,
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"building": ["yes", None], "landuse": [None, "residential"]},
        {"building": ["yes", "yes"], "other_tags": [None, '"location"=>"underground"']},
        {"class": [None, "roof"]},
        {"is_underground": [False, True]},
    ],
)
def test_polygons_that_are_no_buildings_are_left_out(fields):
    assert len(gt.Buildings(houses(2, **fields)).read(QUIET)) == 1


@pytest.mark.parametrize(
    ("buildings", "unit", "metres"),
    [
        (houses(30, "EPSG:2263", 40, hgt=[20] * 30), None, 6.1),
        (houses(30, hgt=[33] * 30), None, 10.1),
        (houses(30, size=50, hgt=[20] * 30, floors=[2] * 30), None, 6.1),
        (houses(30, hgt=[33] * 30, floors=[10] * 30), None, 33),
        (houses(30, size=50, hgt=[33] * 30), None, 33),
        (houses(30, "EPSG:2263", 40, hgt=[3, 9, 20] * 10), None, 9),
        (houses(30, hgt=[33] * 30), "m", 33),
    ],
)
def test_heights_that_can_only_be_feet_are_converted(buildings, unit, metres):
    heights = gt.Buildings(buildings, "hgt", unit=unit).read(QUIET).numbers("height")
    assert np.median(heights) == pytest.approx(metres, abs=0.05)
