from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.features.vocabulary.cuisines import cuisines_of_names
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.street_types.loading import load_street_data
from geotopo_core.themes.discovery import find_themes
from geotopo_core.themes.windows import Windows
from tests import themed_town as town
from tests.themed_town import GRID, NORTH, SOUTH, STREETS, posts, shops


def themes_of(*layers, streets=STREETS):
    data = load_street_data(streets, layers)
    found = find_themes(data)
    return found.profiles(), found.columns(data.graph)["gt_theme"]


def names_of(*layers, **options):
    return [theme.name for theme in themes_of(*layers, **options)[0]]


@pytest.fixture(scope="module")
def layers():
    return [town.venues(shops(SOUTH, "books")), town.texts(posts(NORTH, "graffiti"))]


@pytest.fixture(scope="module")
def result(layers):
    return gt.discover(STREETS, layers, n_types=3)


def test_planted_subjects_are_found_on_their_streets_and_described(result):
    found = {theme.name: theme for theme in result.themes}
    assert found.keys() == {"Bookshops", "Graffiti"}
    themes, words = (result.layer().column(field) for field in ("gt_theme", "gt_theme_words"))
    assert set(themes[SOUTH]) == {"Bookshops"}
    assert set(words[NORTH]) == {"graffiti"}
    assert np.count_nonzero(themes) < 0.12 * len(themes)
    assert (found["Bookshops"].venues, found["Graffiti"].authors) == (18, 60)
    assert found["Bookshops"].words == {"venues": ["books"]}
    assert found["Bookshops"].streets[0] == "Street 2"


def test_chance_makes_no_theme():
    for seed in range(3):
        assert not names_of(town.venues(seed=seed), town.texts())


def test_one_author_makes_no_theme():
    text = town.texts(posts(NORTH, "graffiti", authors=1))
    assert not names_of(text)
    assert not names_of(replace(text, author=None))


def test_one_sentence_by_many_authors_is_a_theme():
    same = {"text": ["what a lovely old pottery studio this is"] * 60, "author": list(map(str, range(60)))}
    assert "pottery" in themes_of(town.texts((NORTH, same)))[0][0].words["posts"][0]


def test_a_pile_on_one_spot_makes_no_theme():
    text = town.texts(posts(NORTH, "graffiti"))
    text.source.geometry[-60:] = text.source.geometry[-1]
    assert not names_of(text)


@pytest.mark.parametrize("text", ["barista hiring", "penthouse 2br", "penthouse appartement chambre"])
def test_adverts_make_no_theme(text):
    assert not names_of(town.texts(posts(NORTH, text)))


def test_a_machines_posts_make_no_theme_where_no_author_is_known():
    openings = [f"station {number}x reports" for number in range(8)]
    written = [f"{opening} humidity pressure {town.WORDS[n]}" for opening in openings for n in range(12)]
    assert not names_of(town.texts((NORTH, {"text": written})))


def test_street_names_make_no_theme_but_a_place_that_a_street_is_named_after_does():
    text = town.texts(posts(NORTH, "hollis"))
    for name, expected in [("Hollis Street", []), ("By the Hollis", ["Hollis"])]:
        streets = replace(STREETS, columns={"name": np.where(GRID.names == "Street 13", name, GRID.names)})
        assert names_of(text, streets=streets) == expected


@pytest.mark.parametrize("category", ["bench", "toilets", "shop", "pitch", "garden"])
def test_street_furniture_and_vague_categories_make_no_theme(category):
    assert not names_of(town.venues(shops(SOUTH, category, 30)))


def test_the_many_points_of_one_named_site_make_no_theme():
    blocks = np.flatnonzero(GRID.ends.max(axis=(1, 2)) <= 2)
    assert not names_of(town.venues(shops(blocks, "museum", 12, name=["City Museum"] * 12)))
    assert names_of(town.venues(shops(blocks, "museum", 12, name=town.WORDS[:12]))) == ["Museums"]


def test_four_venues_are_too_few_for_a_theme():
    assert not names_of(town.venues(shops(SOUTH[:1], "books", 4)))


def test_a_subject_that_is_all_over_a_district_keeps_only_its_best_streets():
    district = np.flatnonzero(GRID.ends.max(axis=(1, 2)) <= 6)
    [theme] = themes_of(town.venues(shops(district, "clothes", 250)))[0]
    assert 3500 < theme.length_m <= 4000


def test_words_that_come_together_name_the_theme_as_a_phrase():
    written = [f"{filler} at the coit tower" for filler in town.chatter(60)]
    ordinary = (
        town.EVERYWHERE,
        {"text": [f"{filler} and then it was so" for filler in town.chatter(600, 2)]},
    )
    assert names_of(town.texts((NORTH, {"text": written}), ordinary)) == ["Coit Tower"]


def test_related_categories_are_one_theme_and_unrelated_ones_are_not():
    venues = town.venues(
        shops(SOUTH, "bar", 20), shops(NORTH, "pub"), shops(GRID.street(8, 0, 4), "antiques")
    )
    assert sorted(names_of(venues)) == ["Antique shops", "Bars and pubs"]


def test_cuisines_and_names_take_part():
    cuisines = [(town.EVERYWHERE, ["pizza", "burger", "french"] * 60), (SOUTH, ["korean"] * 18)]
    named = shops(NORTH, "books", name=[f"Librairie {word}" for word in town.WORDS[:18]])
    others = shops(town.EVERYWHERE, "bakery", 300, name=[f"Boulangerie {number}" for number in range(300)])
    planted = [shops(rows, "restaurant", len(values), cuisine=values) for rows, values in cuisines]
    found = {theme.name: theme for theme in themes_of(town.venues(*planted, named, others))[0]}
    assert found["Bookshops"].words["venues, names"] == ["librairie"]
    assert found["Korean restaurants"].venues == 18


def test_photo_words_make_a_theme_with_typical_photos_unless_one_person_took_them():
    vectors = np.vstack([np.eye(12)[np.arange(900) % 10], np.eye(12)[[11] * 30] * np.arange(1, 31)[:, None]])
    xy = np.vstack([town.points(town.EVERYWHERE, 900), town.points(SOUTH, 30)])
    columns = {
        "path": np.array([f"/{n}.jpg" for n in range(930)], object),
        "by": np.minimum(np.arange(930), 900),
    }
    photos = gt.Photos(gt.Layer("photos", xy, town.CRS, columns), vectors=vectors, threshold=0.5)
    [theme] = themes_of(photos)[0]
    assert (theme.name, theme.photos[0]) == ("The look of Street 2", Path("/929.jpg"))
    assert not names_of(replace(photos, author="by"))


def test_counts_are_pooled_along_streets_and_not_across_a_gap():
    lines = [[(x, y), (x + 100, y)] for y in (0, 60) for x in range(0, 500, 100)]
    graph = StreetGraph(gt.Layer("streets", shapely.linestrings(town.CORNER + lines), town.CRS))
    windows, roads = Windows.along(graph.roads, 100.0, 220.0, gt.Progress()), graph.main_road
    narrow, wide = (window.toarray()[roads[2], roads] for window in windows)
    np.testing.assert_allclose(narrow, [0, 0.5, 1, 0.5, 0, *[0] * 5], atol=0.01)
    np.testing.assert_allclose(wide, [0.7, 1, 1, 1, 0.7, *[0] * 5], atol=0.01)


def test_a_street_drawn_whole_has_its_theme_piece_by_piece():
    rows = [np.flatnonzero(GRID.names == name) for name in dict.fromkeys(GRID.names)]
    lines = shapely.linestrings(
        [town.CORNER + 100 * np.vstack([GRID.ends[r, 0], GRID.ends[r[-1], 1]]) for r in rows]
    )
    result = gt.discover(gt.Layer("whole", lines, town.CRS), [town.venues(shops(SOUTH, "books"))], n_types=3)
    pieces = result.pieces.layer()
    assert 6 <= pieces.take(pieces.numbers("gt_row") == 3).texts("gt_theme").count("Bookshops") <= 8
    assert list(filter(None, result.layer().texts("gt_theme"))) == ["Bookshops"]


def test_a_table_of_words_gives_the_same_themes(result, layers, tmp_path):
    paths = [tmp_path / "venues.csv", tmp_path / "posts.gpkg"]
    for modality, path in zip(layers, paths, strict=True):
        gt.write_layer(gt.street_words(STREETS, modality).to_layer(), path)
    profiles, themes = themes_of(*paths)
    assert themes.tolist() == result.layer().column("gt_theme").tolist()
    assert sorted(theme.venues + theme.authors for theme in profiles) == [18, 60]


def test_a_table_of_an_earlier_release_has_no_mentions_and_still_gives_themes(layers):
    table = gt.street_words(STREETS, layers[0]).to_layer()
    old = table.take(np.array(table.texts("mentions")) == "")
    old = replace(old, columns={name: old.columns[name] for name in old.columns if name != "mentions"})
    assert names_of(old) == ["Bookshops"]


def test_a_saved_model_applies_its_edited_themes_to_new_data(result, layers, tmp_path):
    gt.rename_themes(result, {"bookshops": "Book quarter"}, hide="Graffiti").model.save(
        tmp_path / "m.geotopo"
    )
    moved = [town.venues(shops(GRID.street(8, 0, 6), "Books"), shops(SOUTH, "antiques"), seed=1), layers[1]]
    themes = gt.apply_street_types(tmp_path / "m.geotopo", STREETS, moved).layer().column("gt_theme")
    assert set(themes[GRID.street(8, 0, 6)]) == {"Book quarter"}
    assert set(themes[[*SOUTH, *NORTH]]) == {None}


def test_a_model_gives_its_own_data_the_same_themes(result, layers):
    applied = gt.apply_street_types(result.model, STREETS, layers)
    assert applied.layer().texts("gt_theme_words") == result.layer().texts("gt_theme_words")


@pytest.mark.parametrize("name", ["types.gpkg", "types.shp"])
def test_themes_of_a_saved_layer_are_merged(result, tmp_path, name):
    result.to_file(tmp_path / name)
    merged = gt.rename_themes(tmp_path / name, merge=[["Graffiti", "Bookshops"]]).layer()
    assert set(merged.column("gt_theme")[[*SOUTH, *NORTH]]) == {"Graffiti"}
    assert merged.column("gt_theme_words")[SOUTH[0]] == "books, graffiti"


def test_an_unknown_theme_is_refused_with_the_known_ones(result):
    with pytest.raises(gt.GeoTopoError, match=r"no theme called 'Books'.*Bookshops"):
        gt.rename_themes(result, hide=["Books"])


def test_the_style_the_picture_and_the_report_show_the_themes(result, tmp_path):
    hostile = gt.rename_themes(result, {"Graffiti": "<b>Art's</b>"})
    assert 'attr="gt_theme"' in hostile.style(show="themes")
    hostile.to_png(tmp_path / "themes.png", show="themes")
    colours = {colour for _, colour in Image.open(tmp_path / "themes.png").convert("RGB").getcolors(1 << 24)}
    assert {(0xEB, 0x3D, 0x0A), (0x66, 0x00, 0xA3)} <= colours
    hostile.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "18 venues" in page
    assert "<b>Art" not in page
    with pytest.raises(gt.GeoTopoError, match="show"):
        result.to_png(tmp_path / "other.png", show="topics")


def test_themes_are_scored_beside_the_methods_and_predict_outcomes(result, layers, tmp_path):
    compared = gt.compare_models(
        STREETS, layers, methods=["geotopo", "wmlda"], n_types=3, n_seeds=1, n_iter=5
    )
    assert np.isfinite(compared.score("npmi", "themes", 2, "posts").mean)
    compared.report(tmp_path / "models.html")
    assert "The 2 themes" in (tmp_path / "models.html").read_text(encoding="utf-8")
    typed = result.with_fields({"sales": 10.0 * result.layer().column("gt_theme").astype(bool)})
    scores = gt.predict_outcome(typed, "sales", profile=False).scores
    assert scores["themes"]["random"].rmse < scores["mean"]["random"].rmse / 2


def test_an_extract_alone_gives_themes():
    found = {theme.name: theme for theme in gt.discover(TOWN).themes}
    assert any("Mannerheimintie" in theme.streets for name, theme in found.items() if "lothing" in name)


def test_the_papers_types_say_when_they_are_made_of_adverts():
    adverts = (town.EVERYWHERE[::2], {"text": ["hiring barista today"] * 3000})
    names = gt.discover(STREETS, [town.texts(adverts)], method="wmlda", n_types=2, n_iter=30).names
    assert any(name.startswith("Adverts or repeated posts") for name in names)


def restaurants(rows, names):
    return shops(rows, "restaurant", len(names), name=[f"{name} {n}" for n, name in enumerate(names)])


def test_restaurants_names_show_their_cuisine():
    korean = restaurants(SOUTH, ["Kimchi House", "Seoul Kitchen", "한국관", "Mama Chef"] * 3)
    ordinary = restaurants(town.EVERYWHERE, ["The Corner", "Trattoria"] * 100)
    [theme] = themes_of(town.venues(korean, ordinary))[0]
    assert (theme.name, theme.streets[0]) == ("Korean restaurants", "Street 2")


def test_the_citys_own_script_shows_no_cuisine():
    assert cuisines_of_names(["さくら", "すずめ", "韓国料理", "Sushi Ken"]) == ["", "", "korean", ""]
    assert cuisines_of_names(["さくら", *town.WORDS])[0] == "japanese"


def test_a_restaurant_with_several_tags_of_one_cuisine_counts_once():
    assert not names_of(town.venues(shops(SOUTH[:1], "restaurant", 2, cuisine=["japanese;sushi;ramen"] * 2)))
    tagged = shops(SOUTH, "restaurant", cuisine=["sushi", "ramen", "japanese;udon"] * 6)
    assert names_of(town.venues(tagged)) == ["Japanese restaurants"]


@pytest.mark.parametrize(
    ("category", "tag", "expected"),
    [
        ("bar", {"lgbtq": ["primary", "only"] * 9}, "LGBTQ+ bars"),
        ("bar", {"lgbtq": ["welcome"] * 18}, None),
        ("cafe", {"cuisine": ["bubble_tea", "coffee_shop"] * 9}, "Bubble tea cafes"),
        ("beauty", {"beauty": ["nails"] * 18}, "Nail salons"),
    ],
)
def test_finer_tags_give_names_fit_for_a_legend(category, tag, expected):
    venues = town.venues(shops(town.EVERYWHERE, category, 150), shops(SOUTH, category, **tag))
    assert names_of(venues) == ([expected] if expected else [])


def test_everyday_venues_need_more_evidence_than_others():
    def found(category, count):
        return names_of(town.venues(shops(town.EVERYWHERE, category, 50), shops(SOUTH[:2], category, count)))

    assert found("books", 9) == ["Bookshops"]
    assert found("supermarket", 9) == []
    assert found("supermarket", 25) == ["Supermarkets"]


def test_murals_make_a_theme_and_statues_do_not():
    planted = [
        (SOUTH, {"artwork_type": ["mural", "mural", "graffiti"] * 6}),
        (NORTH, {"artwork_type": ["statue"] * 18}),
    ]
    artworks = town.layer("artworks", {"artwork_type": ["mural", "sculpture"] * 10}, planted)
    streets = replace(
        STREETS, columns={**STREETS.columns, "road_class": np.full(len(STREETS), "road", object)}
    )
    empty = gt.Layer("none", np.empty(0, object), town.CRS)
    extract = gt.Town(streets, town.venues().source, empty, empty, artworks=artworks)
    [theme] = themes_of(streets=extract)[0]
    assert (theme.name, theme.streets[0]) == ("Murals and graffiti", "Street 2")
    assert gt.find_streets("street art", extract).texts("name")[0] == "Street 2"
