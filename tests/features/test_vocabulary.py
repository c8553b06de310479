import subprocess
import sys

import pytest

from geotopo_core.data import read_table
from geotopo_core.defaults.venues import GROUPS
from geotopo_core.features.vocabulary.english import english_group, is_institution
from geotopo_core.features.vocabulary.land import land_covers
from geotopo_core.features.vocabulary.languages import read_names
from geotopo_core.features.vocabulary.phrases import categories_meant, legend_label, synonyms_of
from geotopo_core.features.vocabulary.schemes import classify_layer, interpret, recognise_schemes

KINDS = ["fashion", "restaurants", "nightlife", "everyday shops", "personal services"]


def read(values, field="category"):
    schemes = tuple(recognise_schemes(dict.fromkeys(values, 1), field))
    return schemes[0], [interpret(value, schemes).group for value in values]


@pytest.mark.parametrize(
    ("scheme", "values"),
    [
        ("NAICS", "458110|722511|722410|445131|812112"),
        ("NAICS", "463211|722514|722412|461110|812110"),
        ("NACE", "47.71|56.1|56.3|47.24|96.02"),
        ("NACE", "47.71Z|56.10A|56.30Z|47.11B|96.02A"),
        ("NACE", "G4772|I5610|I5630|G4773|S9602"),
        ("NACE", "47.71.10|56.10.11|56.30.00|47.11.20|96.02.01"),
        ("NACE", "47.71.Z|56.10.A|56.30.Z|47.11.Z|96.02.Z"),
        ("NACE", "47,71|NACE 56.10|56 30|Food (47.11)|Hair (and beauty) [9602]"),
        ("nl", "Damesmode|Eethuizen|Discotheken|Apotheken|Kapsalons"),
        ("NACE 2.1", "47.71|56.11|56.30|47.27|96.21"),
        ("UK SIC", "47710 - Clothing|56101 - Licensed|56302 - Public houses|47110 - Food|96020 - Hair"),
        ("CNAE", "4781-4/00|5611-2/01|5611-2/04|4771-7/01|9602-5/01"),
        ("US SIC", "5651|5812|5813|5411|7231"),
        ("de", "Bekleidungsgeschäfte|GASTSTAETTEN|Kneipen|Bäckereien|Friseursalon"),
        ("de", "Einzelhandel mit Bekleidung|Gaststätten u. Ä.|Ausschank von Getränken|Apotheken|Frisöre"),
        ("es", "Tiendas de ropa|Restaurantes|Bares|PANADERIAS|Peluquerías"),
        ("fr", "Magasins de vêtements|Restauration traditionnelle|Débits de boissons|Boulangeries|Coiffure"),
        ("ja", "婦人服店|ラーメン屋|居酒屋|ｺﾝﾋﾞﾆ|美容院"),
        ("ru", "Магазины одежды|Рестораны|Бары|Пекарни|Парикмахерские"),
        ("fi", "Vaatekaupat|Ravintolat|Baarit|Leipomot|Kampaamot"),
        ("tr", "Giyim mağazaları|Restoranlar|Barlar|ECZANELER|Kuaförler"),
        ("zh", "服装店|中餐厅|酒吧|药店|理发店"),
        ("ar", "محلات ملابس|مطاعم|حانة|الصيدلية|صالون حلاقة"),
        (
            "en",
            "Retail sale of clothing in specialised stores|Full-Service Restaurants|"
            "Drinking Places (Alcoholic Beverages)|Convenience Retailers|Beauty Salons",
        ),
    ],
)
def test_a_fields_scheme_is_recognised_and_its_values_are_looked_up(scheme, values):
    assert read(values.split("|")) == (scheme, KINDS)


def test_isic_and_nace_are_told_apart_by_their_other_codes():
    assert read(["4772", "5610", "8620"]) == ("ISIC", ["everyday shops", "restaurants", "health"])
    assert read(["4772", "5610", "8621"]) == ("NACE", ["fashion", "restaurants", "health"])


@pytest.mark.parametrize(
    "values",
    [
        ["1", "2", "3"],
        ["2301", "2302", "2501"],
        ["101", "102", "103"],
        ["47", "56"],
        ["52.42", "55.30", "52.11"],
    ],
)
def test_other_numbers_are_not_taken_for_codes(values):
    assert read(values) == ("en", [""] * len(values))


def test_a_fields_name_vouches_for_short_codes_and_a_lost_zero_is_put_back():
    assert read(["47", "56", "1.11"], "nace") == ("NACE", ["other shops", "restaurants", "other"])


def test_a_range_of_naics_sectors_and_a_licence_with_its_kind():
    assert read(["44-45", "72"], "naics") == ("NAICS", ["other shops", "restaurants"])
    assert interpret("Gastgewerbe in der Betriebsart Bar", ("de",)).group == "nightlife"


def test_the_main_language_decides_a_word_that_is_english_too():
    assert read(["Bar", "Pasticceria", "Farmacia", "Abbigliamento"])[1][0] == "cafes"
    assert interpret("station", ("de", "en")).group == "transport"


@pytest.mark.parametrize(
    ("title", "group"),
    [
        ("Großhandel mit Bekleidung und Schuhen", "workshops and trade"),
        ("Herstellung von Möbeln", "workshops and trade"),
        ("Schuhmuseum", "culture"),
        ("Schuhgeschäft", "fashion"),
    ],
)
def test_the_activity_decides_and_not_the_goods(title, group):
    assert interpret(title, ("de", "en")).group == group


@pytest.mark.parametrize(
    ("language", "name", "group"),
    [
        ("fr", "Hôpitaux", "health"),
        ("fr", "Lieux de culte", "community"),
        ("fr", "Alimentation générale", "everyday shops"),
        ("fr", "Bancable", ""),
        ("nl", "Bioscopen", "culture"),
        ("nl", "Autobedrijven", "car services"),
        ("nl", "Bruine", ""),
        ("de", "Volksschulen", "education"),
        ("it", "Biciclette", "other shops"),
    ],
)
def test_plurals_and_bare_goods_are_understood_and_chance_likenesses_are_not(language, name, group):
    assert interpret(name, (language,)).group == group


def test_a_field_of_land_in_another_language_is_read_by_its_stems():
    labels = ["Wohnbaufläche", "Industrie- und Gewerbefläche", "Park, Grünanlage", "Parkplätze", "Gewässer"]
    assert land_covers(labels) == ["housing", "industry", "park", "none", "water"]
    assert land_covers(["park", "forest", "sporty"]) == ["park", "nature", ""]


def test_a_code_or_a_foreign_name_can_be_an_institution():
    assert is_institution(interpret("85.42", ("NACE",)).english)
    assert is_institution(interpret("Krankenhäuser", ("de",)).english)


def test_the_tables_name_only_groups_that_exist():
    groups = {*GROUPS, "street furniture"}
    assert {
        english_group(name) for table in read_table("codes").values() for name in table["classes"]
    } <= groups
    assert {entry[1] for entry in read_names("categories")} <= groups
    assert len(read_names("languages")) > 40


def test_service_requests_are_no_venues_though_they_end_in_trades():
    counts = {"Street and Sidewalk Cleaning": 50, "Abandoned Vehicle": 20, "Graffiti": 30}
    assert classify_layer(counts, {}, "data kind") == "words"
    assert classify_layer({"Zv": 9}, {}, "data kind") == "unclear"
    assert classify_layer(counts, {"venues": True}, "data kind") == "venues"
    assert classify_layer({"cafe": 9}, {}, "crimea_20250311 kind") == "venues"


def test_english_categories_load_no_other_language():
    code = (
        "from geotopo_core.features.vocabulary import languages, schemes;"
        "schemes.recognise_schemes({'cafe': 50, 'Thai Restaurant': 49, 'xq': 1});"
        "assert not languages.read_names.cache_info().misses"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("phrase", "meant"),
    [
        ("bookshops", "books|used_bookstore"),
        ("Buchläden", "books|used_bookstore"),
        ("guitars", "musical_instrument"),
        ("going out", "bar|pub"),
        ("tiny bars", "bar|pub"),
        ("chinese food", "chinese_restaurant"),
        ("korean food", ""),
        ("temples", "place_of_worship"),
        ("quiet", ""),
    ],
)
def test_a_phrase_means_categories_as_narrowly_as_it_is_put(phrase, meant):
    layer = "books used_bookstore musical_instrument bar salad_bar pub restaurant"
    layer += " chinese_restaurant place_of_worship"
    assert "|".join(categories_meant(phrase, layer.split())) == meant


def test_a_phrase_finds_codes_and_words_of_other_languages():
    assert categories_meant("bookshops", ["47.61", "56.10", "47.71"]) == ["47.61"]
    assert {"buchhandlung", "librairie"} <= synonyms_of("bookshops")


def test_two_spellings_have_one_label():
    labels = list(map(legend_label, ["books", "book_store", "thai_restaurant", "place_of_worship", "Xq"]))
    assert labels == ["bookshops", "bookshops", "Thai restaurants", "places of worship", "Xq"]


def test_land_is_read_by_its_codes_and_by_the_first_part_of_a_mixed_label():
    covers = {
        "Industrial, commercial, public, military and private units": "industry",
        "Discontinuous dense urban fabric (S.L. : 50% - 80%)": "housing",
        "Green urban areas": "park",
        "Car park": "none",
        "Research Park": "commercial",
        "Mobile Home Park": "housing",
        "Non-residential": "",
        "121": "",
    }
    assert land_covers(list(covers)) == list(covers.values())
    assert (
        land_covers(["12100", "14100", "50000"])
        == land_covers(["121", "1.4.1", "511"])
        == ["industry", "park", "water"]
    )
