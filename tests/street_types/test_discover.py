from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score as ami

import geotopo_core as gt
from benchmarks.inputs.planted import PlantedCity, word
from geotopo_core.data import TOWN
from geotopo_core.defaults.streets import METHODS
from geotopo_core.street_types.loading import load_street_data

CITY = PlantedCity(n_types=3, size=10, districts=True, purity=0.95)
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def city():
    streets, modalities, truth = CITY.build()
    classes = np.array(["lane", "road", "way"], object)[truth]
    return replace(streets, columns={"class": classes}), modalities, truth


def discover(city, **options):
    return gt.discover(*city[:2], **{"n_types": 3, "n_iter": 60, **options})


def best_fit(city, **options):
    """The paper's sampler settles in a poorer mode from about one seed in five, so it gets three."""
    seeds = range(1 if options["method"] == "geotopo" else 3)
    fits = (discover(city, random_state=seed, **options) for seed in seeds)
    return max(fits, key=lambda result: ami(city[2], result.types))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_types_and_its_saved_model_finds_them_again(city, method, tmp_path):
    result = best_fit(city, method=method, street_fields=["class"])
    assert ami(city[2], result.types) > 0.9
    np.testing.assert_allclose(result.shares[result.types > 0].sum(axis=1), 1, rtol=1e-5)
    result.model.save(tmp_path / "city.geotopo")
    before = gt.apply_street_types(result.model, *city[:2])
    after = gt.apply_street_types(tmp_path / "city.geotopo", *city[:2])
    np.testing.assert_array_equal(before.shares, after.shares)
    assert after.names == result.names
    assert np.mean(after.types == result.types) > 0.97


@pytest.mark.parametrize("method", ["geotopo", "wmlda"])
def test_a_model_keeps_its_numbers_in_another_city_with_fewer_layers(city, method):
    result = discover(city, method=method)
    number_of = np.array([np.bincount(result.types[city[2] == kind]).argmax() for kind in range(3)])
    streets, (_, venues), truth = replace(CITY, seed=5).build()
    warnings = []
    applied = gt.apply_street_types(
        result.model, streets, [venues], progress=gt.Progress(warn=warnings.append)
    )
    assert np.mean(applied.types == number_of[truth]) > 0.95
    assert "also knows 'texts'" in warnings[0]


@pytest.mark.parametrize("method", ["geotopo", "wmlda"])
def test_a_model_stored_in_format_1_still_types_streets(city, method):
    applied = gt.apply_street_types(STORED / f"{method}-1.geotopo", *city[:2])
    assert ami(city[2], applied.types) > 0.9


@pytest.mark.parametrize("method", ["geotopo", "wmlda"])
def test_step_by_step_through_files_and_any_thread_count_give_one_result(city, method, tmp_path):
    tables = [tmp_path / "a.gpkg", tmp_path / "b.csv"]
    for modality, path in zip(city[1], tables, strict=True):
        gt.write_layer(gt.street_words(city[0], modality).to_layer(), path)
    expected = discover(city, method=method, n_jobs=1).shares
    for n_jobs in (2, 8):
        stepped = gt.fit_street_types(city[0], tables, n_types=3, n_iter=60, method=method, n_jobs=n_jobs)
        np.testing.assert_array_equal(stepped.shares, expected)


def test_words_made_for_other_streets_are_refused(city):
    words = gt.street_words(city[0], city[1][1])
    with pytest.raises(gt.GeoTopoError, match="made for other streets"):
        gt.fit_street_types(city[0].take(np.arange(len(city[0]))[::-1]), [words])


def test_a_layer_that_could_be_either_of_a_models_must_be_named(city):
    venues = city[1][1]
    model = gt.discover(city[0], [venues, replace(venues, name="trees")], n_types=3).model
    with pytest.raises(gt.GeoTopoError, match="not clear what 'shops' stands for"):
        gt.apply_street_types(model, city[0], [replace(venues, name="shops")])
    with pytest.raises(gt.GeoTopoError, match="no place for 'texts'"):
        gt.apply_street_types(model, city[0], city[1])


@pytest.mark.parametrize("method", ["geotopo", "wmlda", "clda"])
def test_a_modality_of_stop_words_changes_nothing(city, method):
    texts, venues = city[1]
    silent = replace(texts.source, columns={"text": np.full(len(texts.source), "the of and", object)})
    result = best_fit((city[0], [gt.Text(silent), venues], city[2]), method=method)
    assert result.tallies["texts"].dropped == {"no usable word": len(silent)}
    assert ami(city[2], result.types) > 0.85
    np.testing.assert_allclose(result.shares[result.types > 0].sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("method", ["geotopo", "wmlda"])
def test_the_papers_filter_leaves_rows_in_place_with_their_reason(city, method):
    result = discover(city, method=method, min_words=8, random_state=1)
    enough = np.all([words.counts.toarray().sum(axis=1) >= 8 for words in result.words], axis=0)
    assert 0 < enough.sum() < len(enough)
    assert ((result.types > 0) == enough).all()
    assert ami(city[2][enough], result.types[enough]) > 0.9
    assert set(result.basis[~enough]) == {"no type: under 8 words in a modality"}
    assert set(result.basis[enough]) == {"own data: texts, venues"}


def test_the_file_has_every_row_and_field_and_never_replaces_an_input(city, tmp_path):
    gt.write_layer(city[0], tmp_path / "streets.gpkg")
    result = gt.discover(tmp_path / "streets.gpkg", city[1], n_types=3)
    result.to_file(tmp_path / "types.gpkg")
    typed = gt.read_layer(tmp_path / "types.gpkg")
    fields = [
        "class",
        "gt_type",
        "gt_name",
        "gt_use",
        "gt_share",
        "gt_entropy",
        "gt_theme",
        "gt_theme_words",
        "gt_activity",
        "gt_venues",
        "gt_movement",
        "gt_why",
        "gt_basis",
        "gt_written",
        "gt_p1",
        "gt_p2",
        "gt_p3",
    ]
    assert [name for name in typed.columns if name != "fid"] == fields
    assert typed.texts("gt_name") == [result.names[number - 1] for number in result.types]
    np.testing.assert_allclose(typed.numbers("gt_p2"), result.shares[:, 1], atol=1e-6)
    with pytest.raises(gt.GeoTopoError, match="input"):
        result.to_file(tmp_path / "streets.gpkg")


def test_renaming_and_merging_change_the_model_the_layer_and_the_style_alike(city):
    result = discover(city)
    layer = replace(result.streets, columns=result.layer().columns)
    renamed = gt.rename_street_types(layer, {3: "Shops & <bars>"}, [[1, 3]], result.model)
    assert renamed.model.names == ["Shops & <bars>", result.names[1]]
    assert "Shops &amp; &lt;bars&gt;" in renamed.style()
    assert "gt_p3" not in renamed.layer().columns
    expected = np.array([0, 1, 2, 1])[result.types]
    np.testing.assert_array_equal(renamed.layer().columns["gt_type"], expected)
    np.testing.assert_array_equal(result.renamed(merge=[[1, 3]]).types, expected)
    np.testing.assert_array_equal(gt.apply_street_types(renamed.model, *city[:2]).types, expected)
    assert gt.style_street_types(renamed.layer()) == renamed.style()
    for names, message in (
        ({4: "x"}, "no type 4"),
        ({1: result.names[1]}, "would be called"),
        ({1: " "}, "blank"),
    ):
        with pytest.raises(gt.GeoTopoError, match=message):
            result.renamed(names)


def test_a_types_words_are_the_planted_ones(city):
    result = discover(city)
    kind = city[2][result.types == 1][0]
    assert set(result.model.distinctive_words(12)["venues"][0]) == {
        word("category", 12 * kind + n) for n in range(12)
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_types": 1}, "n_types must be a whole number from 2"),
        ({"n_types": 100_000}, "from 2 to 250"),
        ({"n_types": 200}, "too few for 200 types"),
        ({"method": "lda"}, "method must be one of"),
        ({"method": "wmlda", "n_types": None}, "Only the method 'geotopo' can choose"),
        ({"random_state": -1}, "random_state must be"),
        ({"weights": {"photos": 1}}, "for these modalities: texts, venues"),
        ({"weights": [1, -1]}, "0 or more"),
        ({"weights": [0, 0]}, "weight of 0"),
        ({"min_words": 1000}, "Turn off the filter"),
        ({"street_fields": ["width"]}, "no field 'width'"),
    ],
)
def test_bad_settings_name_their_cause(city, options, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        discover(city, **options)


def test_progress_only_rises_and_can_cancel(city):
    seen = []
    discover(city, progress=gt.Progress(seen.append))
    assert np.all(np.diff(seen) > -1e-9)
    assert seen[-1] == 1

    def stop(fraction):
        if fraction > 0.6:
            raise gt.Cancelled

    with pytest.raises(gt.Cancelled):
        discover(city, progress=gt.Progress(stop))


@pytest.mark.parametrize(
    ("street", "use"),
    [
        ("Aleksanterinkatu", "shopping"),
        ("Siltavuorenpenger", "institutional"),
        ("Kaisaniemenranta", "green"),
        ("Töölönlahdenkatu", "office"),
    ],
)
def test_an_extract_alone_says_what_helsinkis_streets_are_for(helsinki, street, use):
    on_it = helsinki.graph.names == street
    assert helsinki.types[on_it].all()
    assert (
        helsinki.uses[np.bincount(helsinki.types[on_it], helsinki.graph.lengths[on_it]).argmax() - 1] == use
    )


@pytest.fixture(scope="module")
def helsinki():
    return gt.discover(TOWN)


def test_the_layers_of_an_extract_give_its_map_through_files_too(helsinki, tmp_path):
    town = gt.read_osm(TOWN)
    gt.write_layer(town.places, tmp_path / "places.gpkg")
    layers = [gt.Categories(tmp_path / "places.gpkg"), gt.Buildings(town.buildings), gt.Land(town.land)]
    np.testing.assert_allclose(gt.discover(town.streets, layers).shares, helsinki.shares, atol=1e-4)


def test_a_layer_given_as_a_function_is_read_once_in_its_turn(city):
    posts = gt.Layer("posts", city[0].centres(), city[0].crs, {"text": np.full(len(city[0]), "tram stop")})
    calls = []

    def read(progress):
        calls.append(progress)
        return gt.Text(posts, name="second")

    data = load_street_data(city[0], [gt.Text(posts, name="first"), read, gt.Text(posts, name="third")])
    assert [words.name for words in data.words] == ["first", "second", "third"] and len(calls) == 1
