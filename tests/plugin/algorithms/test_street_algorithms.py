"""The street algorithms on the bundled town."""

import numpy as np
import pytest
import shapely
from qgis.core import (
    NULL,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingModelAlgorithm,
    QgsProject,
    QgsVectorLayer,
)

import geotopo_core as gt
from geotopo_core.data import TOWN


def column(layer, name):
    layer = layer if isinstance(layer, QgsVectorLayer) else QgsVectorLayer(str(layer))
    return [None if feature[name] == NULL else feature[name] for feature in layer.getFeatures()]


def legend(layer):
    return " ".join(item.label() for item in layer.renderer().legendSymbolItems())


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """Streets and places as GeoPackages, and the places' names as a CSV of texts."""
    folder = tmp_path_factory.mktemp("town")
    streets, places = gt.streets_from_osm(TOWN)
    gt.write_layer(streets, folder / "streets.gpkg")
    gt.write_layer(places, folder / "places.gpkg")
    rows = zip(places.centres().tolist(), places.texts("name"), places.texts("category"), strict=True)
    lines = [f'{x},{y},"{name.replace(chr(34), "")} {category}"' for (x, y), name, category in rows]
    (folder / "texts.csv").write_text("\n".join(["lon,lat,text", *lines]), encoding="utf-8")
    return {
        "STREETS": folder / "streets.gpkg",
        "STREET_FIELDS": ["road_class"],
        "TEXT": folder / "texts.csv",
        "VENUES": folder / "places.gpkg",
        "VENUE_FIELD": "group",
    }


@pytest.fixture
def typed(run, town, tmp_path):
    return run(
        "discoverstreettypes", **town, N_TYPES=5, OUTPUT=tmp_path / "typed.gpkg", MODEL=tmp_path / "a.geotopo"
    )


@pytest.mark.parametrize("method", ["geotopo", "wmlda"])
def test_one_dialog_the_steps_and_python_agree(run, town, tmp_path, method):
    streets = {name: town[name] for name in ("STREETS", "STREET_FIELDS")}
    options = {"N_TYPES": 5, "METHOD": method, "SEED": 3, "N_ITER": 50, "WEIGHTS": "places=2"}
    whole = run("discoverstreettypes", **town, **options)["OUTPUT"]
    words = [
        run("streetwords", **streets, ITEMS=town["TEXT"], KIND="text", OUTPUT=tmp_path / "words.csv")[
            "OUTPUT"
        ],
        run("streetwords", **streets, ITEMS=town["VENUES"], FIELD="group")["OUTPUT"],
    ]
    steps = run("fitstreettypes", **streets, WORDS=words, **options)["OUTPUT"]
    python = gt.discover(
        town["STREETS"],
        [gt.Text(town["TEXT"]), gt.Categories(town["VENUES"], "group", weight=2)],
        street_fields=["road_class"],
        n_types=5,
        method=method,
        random_state=3,
        n_iter=50,
    )
    assert len(set(python.types)) >= 5
    assert column(whole, "gt_type") == column(steps, "gt_type") == python.types.tolist()
    assert column(whole, "gt_p1") == column(steps, "gt_p1")
    assert column(whole, "gt_name") == column(steps, "gt_name")


def test_the_output_keeps_the_streets_and_opens_styled(typed, town):
    layer = QgsVectorLayer(typed["OUTPUT"])
    own = QgsVectorLayer(str(town["STREETS"])).fields().names()
    added = [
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
        *(f"gt_p{n}" for n in range(1, 6)),
    ]
    assert layer.fields().names() == own + added
    assert column(layer, "osm_ids") == column(town["STREETS"], "osm_ids")
    assert typed["TYPED_COUNT"] + typed["UNTYPED_COUNT"] == layer.featureCount()
    assert all(name in legend(layer) for name in gt.load(typed["MODEL"]).names)


def test_the_example_model_goes_from_an_extract_to_types_and_a_report(run, tmp_path):
    from geotopo.plugin.paths import RESOURCES

    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(RESOURCES / "models" / "street_types_from_osm.model3"))
    layer, report = (output.name() for output in model.destinationParameterDefinitions()[::-1])
    results = run(model, extract=TOWN, types=4, **{report: tmp_path / "report.html"})
    types = dict(zip(column(results[layer], "name"), column(results[layer], "gt_type"), strict=True))
    assert np.mean(column(results[layer], "gt_type") == gt.discover(TOWN, n_types=4).types) > 0.95
    assert types["Aleksanterinkatu"] and types["Keskuskatu"]
    assert set(types.values()) - {0} == {1, 2, 3, 4}
    assert column(results[layer], "gt_name")[0] in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_sample_needs_no_file_and_the_classes_are_an_option(run):
    results = run("streetsfromosm", SAMPLE=True, ROAD_CLASSES=["pedestrian"], PLACES="TEMPORARY_OUTPUT")
    assert set(column(results["OUTPUT"], "road_class")) == {"pedestrian"}
    assert results["PLACES"].featureCount() == results["PLACE_COUNT"] > 1000
    with pytest.raises(QgsProcessingException, match="Choose either"):
        run("streetsfromosm")


def test_the_places_are_one_kind_of_shape_at_their_own_distances(run, tmp_path):
    written = run("streetsfromosm", SAMPLE=True, PLACES=tmp_path / "places.shp")["PLACES"]
    streets, places = gt.streets_from_osm(TOWN)
    exact, found = (
        gt.assign_to_streets(streets, each, 500, nearest=True).pairs for each in (places, written)
    )
    assert found.distance == pytest.approx(exact.distance, abs=0.015)
    assert shapely.is_valid(gt.read_layer(written).geometry).all()
    layer = QgsVectorLayer(written)
    assert layer.renderer().symbol().symbolLayer(1).layerType() == "CentroidFill"


def test_a_blank_number_of_types_is_chosen(run, town):
    assert run("discoverstreettypes", **town)["TYPE_COUNT"] == 10
    for blank in (None, ""):
        with pytest.raises(QgsProcessingException, match="can choose the number of types"):
            run("discoverstreettypes", **town, N_TYPES=blank, METHOD="wmlda")
    assert run("discoverstreettypes", **town, N_TYPES=None)["TYPE_COUNT"] >= 2


def test_guided_types_get_their_names(run, town):
    output = run(
        "discoverstreettypes",
        **town,
        N_TYPES=5,
        SEED_WORDS="Going out: nightlife, restaurants; Shopping: fashion",
    )["OUTPUT"]
    assert {"Going out", "Shopping"} <= set(column(output, "gt_name"))


def test_the_papers_filter_leaves_streets_untyped_with_the_reason(run, town):
    results = run("discoverstreettypes", **town, N_TYPES=3, METHOD="wmlda", N_ITER=20, PAPER_FILTER=True)
    assert (
        sum("under 3 words" in basis for basis in column(results["OUTPUT"], "gt_basis"))
        == results["UNTYPED_COUNT"]
        > 50
    )


def test_photos_are_a_modality(run, town, tmp_path):
    from geotopo_core.photos.vectors import NETWORK, VECTOR, encode

    streets = gt.read_layer(town["STREETS"])
    middles = shapely.line_interpolate_point(streets.shapes(), 0.5, normalized=True)
    west = shapely.get_x(middles) < np.median(shapely.get_x(middles))
    vectors = np.random.default_rng(0).random((len(west), 200))
    vectors[west, :8] = vectors[~west, 8:16] = 3
    columns = {VECTOR: np.array([encode(vector) for vector in vectors], object)}
    columns[NETWORK] = np.full(len(west), '{"network": "planted", "dimensions": 200}', object)
    gt.write_layer(gt.Layer("photos", middles, streets.crs, columns), tmp_path / "photos.gpkg")
    results = run(
        "discoverstreettypes",
        STREETS=town["STREETS"],
        PHOTOS=tmp_path / "photos.gpkg",
        N_TYPES=2,
        METHOD="wmlda",
    )
    assert abs(np.corrcoef(column(results["OUTPUT"], "gt_type"), west)[0, 1]) > 0.8


def test_selected_streets_alone_are_typed(run, town):
    streets = QgsProject.instance().addMapLayer(QgsVectorLayer(str(town["STREETS"]), "streets"))
    streets.selectByExpression("segment_id % 2 = 0")
    selection = QgsProcessingFeatureSourceDefinition(streets.id(), True)
    output = run("discoverstreettypes", **town | {"STREETS": selection}, N_TYPES=3)["OUTPUT"]
    assert column(output, "segment_id") == list(range(2, streets.featureCount() + 1, 2))


def test_a_saved_model_gives_the_same_types_again(run, town, typed):
    applied = run("applystreettypes", **town, MODEL=typed["MODEL"])["OUTPUT"]
    assert np.mean(np.equal(column(applied, "gt_name"), column(typed["OUTPUT"], "gt_name"))) > 0.95


def test_renaming_and_merging_reach_the_layer_its_style_and_the_model(run, typed, tmp_path):
    results = run(
        "renamestreettypes",
        INPUT=typed["OUTPUT"],
        NAMES="1=High street; 5=<Last> & 'least'",
        MERGE="2+3",
        MODEL=typed["MODEL"],
        OUTPUT=tmp_path / "renamed.gpkg",
        OUTPUT_MODEL=tmp_path / "b.geotopo",
    )
    before, after = QgsVectorLayer(typed["OUTPUT"]), QgsVectorLayer(results["OUTPUT"])
    names = gt.load(results["OUTPUT_MODEL"]).names
    assert (names[0], names[3]) == ("High street", "<Last> & 'least'")
    assert set(column(after, "gt_name")) - {None} == set(names)
    assert all(name in legend(after) for name in names)
    assert after.fields().names() == before.fields().names()[:-1]
    merged = np.array([column(before, "gt_p2"), column(before, "gt_p3")], float).sum(axis=0)
    np.testing.assert_allclose(np.array(column(after, "gt_p2"), float), merged, atol=1e-5)


def test_styling_changes_the_loaded_layer_and_can_be_saved(run, typed, tmp_path):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(typed["OUTPUT"], "typed"))
    results = run(
        "stylestreettypes", INPUT=layer, TYPE=2, OUTPUT=tmp_path / "b.gpkg", STYLE=tmp_path / "c.qml"
    )
    for styled in (layer, QgsVectorLayer(results["OUTPUT"])):
        assert "gt_p2" in styled.renderer().classAttribute()
    assert "gt_p2" in (tmp_path / "c.qml").read_text(encoding="utf-8")
    run("stylestreettypes", INPUT=layer)
    assert layer.renderer().classAttribute() == "gt_type"


def test_assignment_lists_pairs_and_unmatched_items(run, memory_layer):
    streets = memory_layer(
        "LineString?crs=EPSG:3067&field=name:string",
        [
            ("LINESTRING (500000 7000000, 500100 7000000)", "south"),
            ("LINESTRING (500000 7000030, 500100 7000030)", "north"),
        ],
    )
    rows = [("POINT (500050 7000012)", "between"), ("POINT (500050 7000500)", "far"), (None, "nowhere")]
    items = memory_layer("Point?crs=EPSG:3067&field=name:string", rows)
    results = run("assigntostreets", STREETS=streets, ITEMS=items, UNMATCHED="TEMPORARY_OUTPUT")
    assert (column(results["OUTPUT"], "item"), column(results["OUTPUT"], "street")) == ([1, 1], [1, 2])
    assert column(results["OUTPUT"], "distance") == pytest.approx([12, 18], rel=1e-3)
    assert column(results["UNMATCHED"], "name") == ["far", "nowhere"]
    assert (results["PAIR_COUNT"], results["MATCHED_COUNT"], results["UNMATCHED_COUNT"]) == (2, 1, 2)
    nearest = run(
        "assigntostreets", STREETS=streets, ITEMS=items, NEAREST=True, STREET_ID="name", ITEM_ID="name"
    )
    assert [feature.attributes()[:2] for feature in nearest["OUTPUT"].getFeatures()] == [["between", "south"]]


@pytest.mark.parametrize(
    "text",
    [
        "lon,lat,name\n24.9444,60.1689,Kämp\n",
        "\ufeffname;Latitude;LNG\r\n\r\nKämp;60,1689;24,9444\r\n;;\r\n",
        "Places of 2024\n\nlon,lat,name\n24.9444,60.1689,Kämp\n",
    ],
)
def test_a_csv_as_people_save_it_gives_the_clean_result(run, town, tmp_path, text):
    path = tmp_path / "mes données.csv"
    path.write_bytes(text.encode())
    results = run(
        "assigntostreets", STREETS=town["STREETS"], ITEMS=path, ITEM_ID="name", NEAREST=True, STREET_ID="name"
    )
    assert [feature.attributes()[:2] for feature in results["OUTPUT"].getFeatures()] == [
        ["Kämp", "Aleksanterinkatu"]
    ]


def test_a_wrong_field_is_named_with_the_fields_there_are(run, town):
    with pytest.raises(QgsProcessingException, match=r"'places' has no field 'kind'.*category, group"):
        run("discoverstreettypes", **town | {"VENUE_FIELD": "kind"})


def test_street_words_takes_groups_and_whether_the_items_are_venues(run, town, tmp_path):
    category = gt.read_layer(town["VENUES"]).texts("group")[0]
    (tmp_path / "groups.csv").write_text(f"category,group\n{category},no venue\n")
    given = {"STREETS": town["STREETS"], "ITEMS": town["VENUES"], "FIELD": "group"}
    grouped = run("streetwords", **given, GROUPS=tmp_path / "groups.csv")
    plain = run("streetwords", **given, GROUPS=tmp_path / "groups.csv", HOLDS_VENUES="no")
    assert grouped["USED_COUNT"] < plain["USED_COUNT"]
