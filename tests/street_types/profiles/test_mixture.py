from dataclasses import replace

import numpy as np
import pytest
import shapely
from sklearn.metrics import adjusted_mutual_info_score as ami

import geotopo_core as gt
from benchmarks.planted import CORNER, CRS, PlantedCity, grid, word
from geotopo_core.street_types.naming import name_types


@pytest.fixture(scope="module")
def city():
    return PlantedCity(n_types=4, size=16, districts=True).build()


@pytest.fixture(scope="module")
def high_streets():
    """Two rows of shops in a quiet grid, with the same categories everywhere."""
    streets, rng = grid(16), np.random.default_rng(0)
    high = np.isin(streets.centres()[:, 1] - CORNER[1], [400, 1100])
    street = np.repeat(np.arange(len(streets)), rng.poisson(np.where(high, 15, 0.3)))
    points = shapely.line_interpolate_point(streets.shapes()[street], rng.uniform(10, 90, len(street)))
    categories = rng.choice(["restaurant", "bar", "bench", "dentist"], len(street), p=[0.35, 0.2, 0.4, 0.05])
    return (
        streets,
        [gt.Categories(gt.Layer("venues", points, CRS, {"category": categories.astype(object)}))],
        high,
    )


@pytest.mark.parametrize("districts", [False, True])
def test_types_that_differ_in_words_alone_are_found_and_counted(districts):
    streets, modalities, truth = PlantedCity(n_types=6, size=20, districts=districts).build()
    result = gt.discover(streets, modalities, n_types=None)
    assert len(result.names) == 6 == max(result.fit.choice, key=result.fit.choice.get)
    assert ami(truth, result.types) > 0.95
    assert result.fit.converged
    np.testing.assert_allclose(result.shares.sum(axis=1), 1)


def test_words_decide_on_real_streets_where_density_says_nothing():
    from geotopo_core.data import TOWN

    streets, rng = gt.streets_from_osm(TOWN)[0], np.random.default_rng(0)
    streets = streets.take(shapely.length(streets.shapes()) > 5e-4)
    truth = rng.integers(4, size=len(streets))
    street = np.repeat(np.arange(len(streets)), 8)
    at = shapely.line_interpolate_point(
        streets.shapes()[street], rng.uniform(0.3, 0.7, len(street)), normalized=True
    )
    categories = np.array([word("shop", 5 * kind + rng.integers(5)) for kind in truth[street]], object)
    result = gt.discover(
        streets, gt.Categories(gt.Layer("shops", at, streets.crs, {"category": categories})), n_types=4
    )
    single = np.bincount(result.graph.road)[result.graph.road] == 1
    assert ami(truth[single], result.types[single]) > 0.95


def test_high_streets_are_told_by_density_and_named_for_it(high_streets):
    streets, modalities, high = high_streets
    result = gt.discover(streets, modalities, n_types=2)
    assert (result.types == np.where(high, 1, 2)).all()
    assert result.names[0] == "Restaurants and bars, very busy"
    assert "quiet streets" in result.names[1].lower()
    assert result.densities["venues"][0] == pytest.approx(15, rel=0.25)


def test_seeds_agree(city):
    first, second = (gt.discover(*city[:2], n_types=4, random_state=seed) for seed in (1, 2))
    assert (first.types == second.types).all()


def test_streets_without_data_are_inferred_unless_cut_off(city):
    streets, modalities, truth = city
    island = shapely.LineString(CORNER + np.array([[-900, 0], [-800, 0]]))
    streets = replace(streets, geometry=np.append(streets.shapes(), [island, None]))
    hidden = np.append(np.random.default_rng(0).random(len(truth)) < 0.2, [False, False])
    words = [gt.street_words(streets, modality) for modality in modalities]
    shown = [replace(w, evidence=(w.evidence.multiply(~hidden[:, None])).tocsr()) for w in words]
    for modality in shown:
        modality.evidence.eliminate_zeros()
    result = gt.discover(streets, shown, n_types=4)
    assert set(result.basis[hidden]) == {"inferred: neighbours"}
    centres, gone = city[0].centres(), hidden[:-2]
    nearest = np.linalg.norm(centres[gone, None] - centres[~gone], axis=2).argmin(axis=1)
    assert ami(truth[gone], result.types[hidden]) > ami(truth[gone], truth[~gone][nearest])
    assert result.basis[-2:].tolist() == ["no type: not connected to any data", "no type: no line"]
    assert result.types[-2:].tolist() == [0, 0]
    assert not result.shares[-2:].any()


def test_the_sides_of_a_dual_carriageway_share_their_type(high_streets):
    streets, modalities, high = high_streets
    other_side = shapely.transform(streets.shapes()[high], lambda xy: xy + np.array([0, 24]))
    result = gt.discover(
        replace(streets, geometry=np.append(streets.shapes(), other_side)), modalities, n_types=2
    )
    np.testing.assert_array_equal(result.shares[len(high) :], result.shares[: len(high)][high])
    assert result.length_shares[0] == pytest.approx(high.mean(), rel=1e-3)


def test_a_pile_of_posts_and_a_bot_do_not_become_types(city):
    streets, (texts, venues), truth = city
    posts = texts.source
    xy = np.vstack([posts.geometry, np.tile(CORNER + 700, (3000, 1)), posts.geometry[::2] + 1])
    bot = len(xy) - len(posts) - 3000
    noise = ["lovely downtown sunshine"] * 3000 + ["weather humidity forecast"] * bot
    columns = {
        "text": np.append(posts.columns["text"], np.array(noise, object)),
        "author": np.array([""] * (len(posts) + 3000) + ["bot"] * bot, object),
    }
    result = gt.discover(
        streets, [gt.Text(gt.Layer("posts", xy, CRS, columns), author="author"), venues], n_types=4
    )
    assert ami(truth, result.types) > 0.95
    assert not {"sunshine", "weather"} & {w for top in result.model.top_words()["posts"] for w in top}


def test_weights_decide_between_modalities_that_disagree(city):
    streets, (texts, _), truth = city
    _, (_, venues), other = PlantedCity(n_types=4, size=16, districts=True, seed=1).build()
    for weights, expected in ([20, 1], truth), ({"texts": 0}, other):
        assert ami(expected, gt.discover(streets, [texts, venues], n_types=4, weights=weights).types) > 0.9


def test_guided_types_come_first_under_their_names():
    streets, modalities, truth = PlantedCity(n_types=8, size=20).build()
    guides = [
        gt.Guide("By words", words=[word("category", 5 * 12 + n).upper() for n in range(3)]),
        gt.Guide("By example", streets=np.flatnonzero(truth == 2)[:4]),
    ]
    result = gt.discover(streets, modalities, n_types=8, guides=guides)
    assert result.names[:2] == ["By words", "By example"]
    assert np.mean((result.types == 1) == (truth == 5)) > 0.98
    assert np.mean((result.types == 2) == (truth == 2)) > 0.98


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        (gt.Guide("Docks", words=["crane"]), "No street has these seed words of type 'Docks': crane"),
        (gt.Guide("Docks", streets=[10_000]), "must be rows 0 to 479"),
        (gt.Guide("Docks"), "needs example streets"),
    ],
)
def test_a_guide_that_cannot_guide_is_refused(city, guide, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        gt.discover(*city[:2], guides=[guide])


def test_names_are_unique_even_among_types_that_are_alike(high_streets):
    names = gt.discover(*high_streets[:2], n_types=30).names
    assert len(set(names)) == 30


def test_street_fields_alone_give_types():
    streets = grid(6)
    classes = np.array(["lane", "avenue"], object)[np.arange(len(streets)) % 2]
    result = gt.discover(replace(streets, columns={"class": classes}), street_fields=["class"], n_types=2)
    assert ami(classes, result.types) == pytest.approx(1)
    assert set(result.names) == {"Lane streets", "Avenue streets"}


def test_freeways_are_not_called_quiet_streets(high_streets):
    streets, modalities, high = high_streets
    edge = streets.centres()[:, 1] == CORNER[1]
    classes = np.where(edge, np.resize(["freeway", "freeway_ramp", "other"], len(edge)), "local")
    streets = replace(streets, columns={"class": classes.astype(object)})
    result = gt.discover(streets, modalities, street_fields=["class"], n_types=3)
    shares = np.eye(3)[high + 2 * edge]
    names = name_types(result.model, result.scape, shares, forms=True)
    assert names[2].startswith("Main roads (freeway")
