import pytest
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsExpressionContextUtils,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRenderContext,
    QgsVectorLayer,
)

import geotopo_core as gt
from tests import planned_town
from tests.grid_town import SHOPS, WORKS, Grid, lonlat


@pytest.fixture
def typed(tmp_path):
    grid = Grid()
    gt.write_layer(
        grid.paint([*grid.street(1, 2, 6), *grid.street(5)], SHOPS).layer(), tmp_path / "typed.gpkg"
    )
    return tmp_path / "typed.gpkg"


def legend_of(path):
    """How many features QGIS draws under each label of the stored style."""
    layer = QgsVectorLayer(str(path))
    renderer, context, counts = layer.renderer().clone(), QgsRenderContext(), {}
    context.expressionContext().appendScope(QgsExpressionContextUtils.layerScope(layer))
    labels = {item.ruleKey(): item.label() for item in renderer.legendSymbolItems()}
    renderer.startRender(context, layer.fields())
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        (key,) = renderer.legendKeysForFeature(feature, context)
        counts[labels[key]] = counts.get(labels[key], 0) + 1
    renderer.stopRender(context)
    return counts


def names_in(layer):
    return [feature["name"] for feature in layer.getFeatures()]


def test_the_profile_has_the_librarys_measures(run, tmp_path):
    gt.write_layer(planned_town.streets(), tmp_path / "streets.gpkg")
    gt.write_layer(planned_town.venues().take(slice(-96, None)), tmp_path / "venues.gpkg")
    run(
        "streetprofile",
        STREETS=tmp_path / "streets.gpkg",
        VENUES=tmp_path / "venues.gpkg",
        OUTPUT=tmp_path / "out.gpkg",
    )
    assert legend_of(tmp_path / "out.gpkg") == {"None": 120, "2 to 5 venues per 100 m": 24}
    assert (
        QgsVectorLayer(str(tmp_path / "out.gpkg")).fields().field("gt_fashion").alias() == "Venues: fashion"
    )


def test_similar_streets_are_those_like_the_selection_or_an_expression(run, typed, tmp_path):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(str(typed), "typed"))
    with pytest.raises(QgsProcessingException, match="Select some on the map"):
        run("similarstreets", STREETS=layer)
    layer.selectByExpression("name = 'Street 5'")
    for streets in layer, layer.id(), QgsProcessingFeatureSourceDefinition(layer.id(), True):
        assert names_in(run("similarstreets", STREETS=streets, N=4)["OUTPUT"]) == ["Street 1"] * 4
    QgsProject.instance().clear()
    run("similarstreets", STREETS=typed, EXPRESSION="name = 'Street 5'", N=8, OUTPUT=tmp_path / "out.gpkg")
    assert gt.read_layer(tmp_path / "out.gpkg").texts("name")[:4] == ["Street 1"] * 4
    assert legend_of(tmp_path / "out.gpkg") == {"The 2 most alike": 2, "Alike": 6}
    with pytest.raises(
        QgsProcessingException, match="'Streets to match, if not the selected ones' cannot be read"
    ):
        run("similarstreets", STREETS=typed, EXPRESSION="nome = 'Street 5'")


def test_corridors_come_from_the_dialog(run, typed, tmp_path):
    assert run("streetcorridors", STREETS=typed, OUTPUT=tmp_path / "out.gpkg")["CORRIDOR_COUNT"] == 2
    assert legend_of(tmp_path / "out.gpkg") == {"Shopping": 2}
    assert names_in(run("streetcorridors", STREETS=typed, MIN_LENGTH=500)["OUTPUT"]) == ["Street 5"]
    assert names_in(run("streetcorridors", STREETS=typed, USES=["green"])["OUTPUT"]) == []


def test_two_years_are_compared(run, typed, tmp_path):
    gt.write_layer(Grid().paint(Grid().street(5), WORKS).layer(), tmp_path / "later.gpkg")
    found = run(
        "comparetypes",
        BEFORE=typed,
        AFTER=tmp_path / "later.gpkg",
        OUTPUT=tmp_path / "out.gpkg",
        TRANSITIONS="TEMPORARY_OUTPUT",
    )
    assert found["CHANGED_KM"] == pytest.approx(1.2, abs=0.01)
    assert next(found["TRANSITIONS"].getFeatures()).attributes() == ["Shops", "Works", 0.8]
    assert legend_of(tmp_path / "out.gpkg") == {"Unchanged": 132, "Now: Works": 8, "Now: Houses": 4}


def test_a_walk_is_found_between_two_points(run, typed, tmp_path):
    ends = {"START": "{},{} [EPSG:4326]".format(*lonlat(0, 4)), "END": "500800,6672400"}
    found = run(
        "routebytype", STREETS=typed, **ends, OUTPUT=tmp_path / "out.gpkg", SHORTEST="TEMPORARY_OUTPUT"
    )
    assert [round(found[name], -1) for name in ("LENGTH", "ALONG", "SHORTEST_LENGTH")] == [1000, 800, 800]
    assert names_in(found["SHORTEST"]) == ["Street 4"] * 8
    assert legend_of(tmp_path / "out.gpkg") == {"Residential": 2, "Shopping": 8}
    with pytest.raises(QgsProcessingException, match=r"^'Prefer' must name a use .* not 'max_detour'"):
        run("routebytype", STREETS=typed, **ends, PREFER="max_detour")


def test_agreement_with_a_plan(run, tmp_path):
    grid = Grid()
    layer = grid.paint([*grid.street(1, 2, 3), *grid.street(5)], SHOPS).layer()
    layer.columns["zone"] = grid.names.copy()
    layer.columns["zone"][:72], layer.columns["zone"][72:] = "homes", None
    layer.columns["zone"][grid.street(5)] = "centre"
    gt.write_layer(layer, tmp_path / "typed.gpkg")
    given = {"STREETS": tmp_path / "typed.gpkg", "FIELD": "zone", "AGREEMENT": tmp_path / "out.gpkg"}
    run("comparewithplan", **given)
    assert list(legend_of(tmp_path / "out.gpkg").items()) == [
        ("Agrees", 71),
        ("The largest disagreements", 1),
        ("Not in the plan, or no type", 72),
    ]
    run("comparewithplan", **given, ALLOWED="Homes: residential, shopping")
    assert legend_of(tmp_path / "out.gpkg")["Agrees"] == 72


def test_messages_use_the_labels_of_the_dialog(run, typed):
    with pytest.raises(QgsProcessingException, match="3 types are guided, but 'Number of types' is only 2"):
        run("discoverstreettypes", STREETS=typed, N_TYPES=2, SEED_WORDS="A: a; B: b; C: c")
    with pytest.raises(
        QgsProcessingException, match=r"a field of the streets, or a plan and its class field.$"
    ):
        run("comparewithplan", STREETS=typed)
    with pytest.raises(QgsProcessingException, match=r"has no field 'n_types'. Its fields are: fid, id"):
        run("discoverstreettypes", STREETS=typed, STREET_FIELDS=["n_types"])


def test_a_report_cannot_replace_the_geopackage_of_another_output(run, typed, tmp_path):
    path = tmp_path / "both.gpkg"
    with pytest.raises(QgsProcessingException, match="Give each its own name"):
        run("districtsummary", STREETS=typed, OUTPUT=f"{path}|layername=districts", REPORT=path)


def test_the_earlier_year_is_not_the_themes_of_the_later_one(run, provider, typed):
    layers = [QgsVectorLayer(str(typed)) for _ in range(3)]
    layers[1].setRenderer(QgsCategorizedSymbolRenderer("gt_theme"))
    for layer in layers:
        QgsProject.instance().addMapLayer(layer)
    dialog = provider.algorithm("comparetypes").create()
    chosen = [dialog.parameterDefinition(name).defaultValueForGui() for name in ("BEFORE", "AFTER")]
    assert chosen == [layers[0].id(), layers[2].id()]


def test_a_dialog_opens_on_the_typed_layer_and_not_on_an_answer(run, provider, typed):
    alike = run("similarstreets", STREETS=typed, EXPRESSION="id = 0")["OUTPUT"]
    layer, _ = (
        QgsProject.instance().addMapLayer(each) for each in (QgsVectorLayer(str(typed)), alike.clone())
    )
    for name in ("streetcorridors", "streetprofile", "predictoutcome"):
        assert (
            provider.algorithm(name).create().parameterDefinition("STREETS").defaultValueForGui()
            == layer.id()
        )
