from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from benchmarks.inputs.planted import CORNER
from benchmarks.inputs.redrawn import REDRAWINGS, dissolved, kept_types
from tests import lined_town as town


@pytest.fixture(scope="module")
def layers():
    return town.layers()


@pytest.fixture(scope="module")
def result(layers):
    return gt.discover(town.STREETS, layers, n_types=7)


def with_streets(lines, **columns):
    shapes = np.append(town.STREETS.shapes(), shapely.linestrings(CORNER + np.array(lines)))
    return replace(town.STREETS, geometry=shapes, columns=columns)


@pytest.mark.parametrize(
    ("use", "name"),
    [
        ("shopping", "Shops and "),
        ("nightlife", "Bars and clubs"),
        ("office", "Office towers"),
        ("institutional", "Campuses"),
        ("industrial", "warehouses"),
        ("residential", "Residential streets"),
        ("green", "Parks"),
    ],
)
def test_each_use_is_found_and_named(result, use, name):
    assert np.mean(town.uses_of(result)[use == town.USES] == use) > 0.75
    assert name.lower() in result.names[result.uses.index(use)].lower()


def test_a_street_says_why_and_how_busy_it_is(result):
    row = np.flatnonzero(town.USES == "nightlife")[2]
    assert result.why[row].endswith("in 100 m; small two-storey buildings on 60% of the frontage")
    assert " bars" in result.why[row]
    assert result.activity[row] == pytest.approx(10, rel=0.05)
    assert (
        result.why[np.flatnonzero(town.USES == "green")[8]]
        == "decided by open land and by the land use; hardly a building mapped; beside a park"
    )
    assert result.type_profile["Building height, m"][result.uses.index("office")] > 60


def test_a_high_street_that_turns_to_garages_changes_its_type(result, layers):
    garages = gt.Categories(town.venues({"shopping": ["Auto Repair Shop", "tyres"], "nightlife": ["bar"]}))
    after = gt.apply_street_types(result.model, town.STREETS, [garages, *layers[1:]])
    assert "shopping" not in town.uses_of(after)[town.USES == "shopping"]
    assert set(town.uses_of(after)[town.USES == "nightlife"]) == {"nightlife"}


def test_a_speciality_gets_a_type_and_its_name(layers):
    uses = np.where((town.USES == "shopping") & (town.X > 9), "books", town.USES)
    venues = town.venues({"shopping": ["restaurant", "cafe", "bakery"], "books": ["books", "music"]}, uses)
    result = gt.discover(town.STREETS, [gt.Categories(venues), *layers[1:]], n_types=8)
    (number,) = set(result.types[uses == "books"])
    assert result.names[number - 1] in ("Book and music shops", "Music and book shops")


def test_a_users_table_puts_unknown_categories_into_groups(layers):
    venues = town.venues({"shopping": ["Xylo"], "nightlife": ["Quux"]})
    with pytest.raises(gt.GeoTopoError, match="not understood"):
        gt.discover(town.STREETS, [gt.Categories(venues), *layers[1:]])
    grouped = gt.Categories(venues, groups={"quux": "Nightlife", "Xylo": "other shops"})
    assert set(town.uses_of(gt.discover(town.STREETS, [grouped, *layers[1:]]))[town.USES == "nightlife"]) == {
        "nightlife"
    }
    with pytest.raises(gt.GeoTopoError, match="group of 'Quux' must be one of"):
        gt.discover(town.STREETS, gt.Categories(venues, groups={"Quux": "pubs"}))


def test_where_buildings_are_not_mapped_streets_are_not_called_empty(layers):
    buildings = town.buildings()
    south = gt.Buildings(buildings.take(buildings.centres()[:, 1] - CORNER[1] < 500))
    uses = town.uses_of(gt.discover(town.STREETS, [layers[0], south, layers[2]]))
    far = (town.USES == "residential") & (town.Y > 13) & (abs(town.X - 8.5) < 3)
    assert set(uses[far]) <= {"unknown", "residential"}


def test_with_too_little_to_tell_the_use_is_unknown_unless_the_class_says_homes(layers):
    plain = (town.USES == "residential") & (town.Y < 5)
    assert set(town.uses_of(gt.discover(town.STREETS, layers[0], n_types=3))[plain]) - {""} == {"unknown"}
    classed = replace(town.STREETS, columns={"highway": np.full(len(town.STREETS), "residential", object)})
    assert set(town.uses_of(gt.discover(classed, layers[0], n_types=3))[plain]) - {""} == {"residential"}


def test_the_road_class_is_a_field_of_its_own_and_uses_up_no_types(result, layers):
    classes = np.where(town.X % 3 == 0, "secondary", "residential").astype(object)
    streets = with_streets([[(-200, -100), (-200, 1800)]], road_class=np.append(classes, "motorway"))
    classed = gt.discover(streets, layers, street_fields=["road_class"], n_types=8)
    assert classed.movement.tolist() == [*np.where(classes == "secondary", "main", "local"), "motorway"]
    assert classed.names[classed.types[-1] - 1] == "Motorways"
    assert np.mean(town.uses_of(classed)[:-1] == town.uses_of(result)) > 0.95


def test_streets_far_from_the_data_get_no_type_and_a_reason(layers):
    far = gt.discover(
        with_streets([[(1700, 800), (1800, 800)], [(1800, 800), (2900, 800)], [(2900, 800), (3000, 800)]]),
        layers,
    )
    assert (far.types[-3:] > 0).tolist() == [True, False, False]
    assert (far.basis[-1], far.why[-1]) == ("no type: far from any data", None)
    pieces = far.pieces.types[far.pieces.layer().numbers("gt_row") == len(far.types) - 1]
    assert pieces[0] and not pieces[-1]


@pytest.mark.parametrize("redraw", REDRAWINGS.values(), ids=REDRAWINGS)
def test_the_same_streets_give_the_same_map(result, layers, redraw):
    assert kept_types(result, gt.discover(redraw(town.STREETS), layers, n_types=7)) > 0.98


def test_a_whole_street_has_the_shares_of_its_pieces_by_length(result, layers):
    names = np.array(
        [
            f"{y:g} St" if east_west else f"{x:g} Av"
            for x, y, east_west in zip(town.X, town.Y, town.EAST_WEST, strict=True)
        ],
        object,
    )
    whole = gt.discover(dissolved(replace(town.STREETS, columns={"name": names})), layers, n_types=7)
    row = whole.streets.texts("name").index("7 St")
    np.testing.assert_allclose(whole.shares[row], result.shares[names == "7 St"].mean(axis=0), atol=0.02)
    pieces = whole.pieces.layer()
    on_it = pieces.numbers("gt_row") == row + 1
    assert sorted(np.array(pieces.texts("gt_use"))[on_it]) == sorted(town.uses_of(result)[names == "7 St"])


def test_a_model_says_when_a_layer_is_thin_and_can_match_it(result, layers):
    thin, warnings = [gt.Categories(town.venues().take(np.arange(0, 180, 10))), *layers[1:]], []
    plain = gt.apply_street_types(
        result.model, town.STREETS, thin, progress=gt.Progress(warn=warnings.append)
    )
    matched = gt.apply_street_types(result.model, town.STREETS, thin, match_density=True)
    assert "much thinner" in warnings[0]
    high = np.isin(town.USES, ["shopping", "nightlife"])
    assert np.isin(town.uses_of(matched)[high], ["shopping", "nightlife"]).all()
    assert not np.isin(town.uses_of(plain)[high], ["shopping", "nightlife"]).all()


def test_a_model_takes_its_own_field_and_stops_at_words_it_does_not_know():
    venues = town.venues()
    venues = replace(
        venues, columns={"kind": venues.columns["category"], "category": np.full(len(venues), "xq", object)}
    )
    fitted = gt.discover(town.STREETS, gt.Categories(venues, "kind"), n_types=3)
    assert (
        gt.apply_street_types(fitted.model, town.STREETS, gt.Categories(venues)).types == fitted.types
    ).all()
    with pytest.raises(gt.GeoTopoError, match="made from the field 'kind'"):
        gt.apply_street_types(fitted.model, town.STREETS, gt.Categories(venues, "category"))


def test_a_town_of_large_houses_is_judged_by_its_own(result, layers):
    houses = town.buildings()
    blocks = shapely.buffer(
        shapely.centroid(houses.shapes()), np.where(houses.columns["height"] == 6, 11, 38), cap_style="square"
    )
    uses = town.uses_of(
        gt.discover(town.STREETS, [layers[0], gt.Buildings(replace(houses, geometry=blocks)), layers[2]])
    )
    assert np.mean(uses[town.uses_of(result) == "residential"] == "residential") > 0.9


def test_a_gap_in_a_high_street_is_bridged(layers):
    gap = (town.USES == "shopping") & (town.X == 8.5)
    venues = gt.Categories(town.venues(uses=np.where(gap, "", town.USES)))
    assert town.uses_of(gt.discover(town.STREETS, [venues, *layers[1:]]))[gap] == "shopping"


def test_a_gallery_among_many_shops_does_not_make_a_street_one_for_visitors(layers):
    venues = town.venues({"shopping": ["clothes"] * 30 + ["gallery"]})
    assert "visitor" not in town.uses_of(gt.discover(town.STREETS, [gt.Categories(venues), *layers[1:]]))


def test_the_number_of_types_changes_no_use(result, layers):
    for n_types in 2, 20:
        assert (gt.discover(town.STREETS, layers, n_types=n_types).street_uses == result.street_uses).all()


def test_a_street_has_a_type_of_its_own_use(layers):
    many = gt.discover(town.STREETS, layers, n_types=30)
    assert (town.uses_of(many) == many.street_uses).all()


def test_a_town_far_away_changes_no_use(result, layers):
    def doubled(layer, **columns):
        far = shapely.transform(layer.shapes(), lambda xy: xy + 30_000)
        both = {
            name: np.append(layer.columns[name], np.full(len(layer), value))
            for name, value in columns.items()
        }
        return replace(layer, geometry=np.append(layer.shapes(), far), columns=both)

    more = [
        gt.Categories(doubled(town.venues(), category="office")),
        gt.Buildings(doubled(town.buildings(), height=40.0)),
    ]
    both = gt.discover(doubled(town.STREETS), [*more, layers[2]], n_types=7)
    assert (both.street_uses[: len(town.STREETS)] == result.street_uses).all()


def test_the_order_of_buildings_that_share_an_outline_changes_nothing(layers):
    houses = town.buildings()
    heights = np.append(houses.columns["height"], np.full(len(houses), 40.0))
    both = replace(houses, geometry=np.tile(houses.shapes(), 2), columns={"height": heights})
    first, second = (
        gt.discover(town.STREETS, [layers[0], gt.Buildings(b)])
        for b in (both, both.take(np.arange(len(both))[::-1]))
    )
    np.testing.assert_allclose(first.shares, second.shares, atol=1e-4)


def posts_on(rows, texts):
    rng, street = np.random.default_rng(0), np.repeat(rows, 40)
    at = shapely.line_interpolate_point(town.STREETS.shapes()[street], rng.uniform(15, 85, len(street)))
    return at, [" ".join(rng.permutation(texts)[:2]) for _ in street]


@pytest.mark.parametrize(
    "words", [["bar", "cocktail", "pub", "tonight"], ["zonk", "blurp", "fizzle"]], ids=["known", "learned"]
)
def test_posts_fill_in_where_venues_are_missing(layers, words):
    quiet = np.flatnonzero((town.Y == 5) & (abs(town.X - 8) < 1))
    homes = np.setdiff1d(np.flatnonzero(town.USES == "residential")[::3], quiet)
    bars = np.flatnonzero(town.USES == "nightlife")
    at, texts = zip(
        posts_on(np.append(quiet, bars), words),
        posts_on(homes, ["sofa", "laundry", "breakfast"]),
        strict=True,
    )
    posts = gt.Layer(
        "posts", np.concatenate(at), town.STREETS.crs, {"text": np.concatenate(texts).astype(object)}
    )
    result = gt.discover(town.STREETS, [*layers, gt.Text(posts)])
    assert set(result.street_uses[quiet]) == {"nightlife"}
    assert result.why[quiet[0]].startswith("decided by the words of posts")
    assert np.mean(result.street_uses[homes] == "residential") > 0.85


def test_where_venues_are_thinly_mapped_their_absence_is_weak_evidence(layers):
    streets = replace(
        town.STREETS, columns={"highway": np.where(town.Y == 7, "primary", "residential").astype(object)}
    )
    everywhere = gt.Categories(
        town.venues({"shopping": ["clothes"]}, np.where(town.Y % 4 == 1, "shopping", ""))
    )
    hardly = gt.Categories(town.venues().take(np.array([-1, -2])))
    mapped, thin = (gt.discover(streets, [venues, *layers[1:]], n_types=6) for venues in (everywhere, hardly))
    main_road = town.USES == "shopping"
    assert all("few venues mapped nearby" in basis for basis in thin.basis[main_road])
    assert not any("few venues" in basis for basis in mapped.basis[main_road])
    assert thin.shares[main_road].max(axis=1).mean() < 0.95
