"""The two OpenStreetMap dialogs. Downloads go to a server of our own."""

from unittest.mock import Mock

import pytest
from qgis.core import (
    QgsNetworkAccessManager,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRenderContext,
    QgsSettings,
    QgsVectorLayer,
)

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests.osm_files import extract, overpass, road

BOX = (24.94, 60.166, 24.95, 60.172)
EXTENT = "24.94,24.95,60.166,60.172 [EPSG:4326]"


def colours(path):
    """What each feature is drawn in, by its last own field but the id."""
    layer, context = QgsVectorLayer(path), QgsRenderContext()
    renderer, found = layer.renderer().clone(), {}
    renderer.startRender(context, layer.fields())
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        found[feature.attributes()[2]] = renderer.symbolForFeature(feature, context).color().name()
    renderer.stopRender(context)
    return found


def test_one_dialog_gives_pythons_types_with_a_model_and_a_report(run, provider, tmp_path):
    outputs = provider.algorithm("streettypesfromosm").destinationParameterDefinitions()
    assert [each.name() for each in outputs if each.createByDefault()] == [
        "OUTPUT",
        "THEMES",
        "MODEL",
        "REPORT",
    ]
    files = {"OUTPUT": "types.gpkg", "MODEL": "a.geotopo", "REPORT": "a.html", "LAND": "land.gpkg"}
    results = run("streettypesfromosm", INPUT=TOWN, **{key: tmp_path / name for key, name in files.items()})
    town = gt.read_osm(TOWN)
    expected = gt.discover(town)
    typed = gt.read_layer(results["OUTPUT"])
    assert typed.numbers("gt_type").tolist() == expected.types.tolist()
    assert typed.texts("osm_ids") == town.streets.texts("osm_ids")
    assert gt.load(results["MODEL"]).names == expected.names
    assert "gt_type" in QgsVectorLayer(results["OUTPUT"]).renderer().usedAttributes(QgsRenderContext())
    assert "OpenStreetMap contributors" in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert len(gt.read_layer(results["LAND"])) == len(town.land)


def test_buildings_and_land_open_styled_and_an_extent_may_be_in_any_system(run, tmp_path):
    outputs = {"BUILDINGS": tmp_path / "buildings.gpkg", "LAND": tmp_path / "land.gpkg"}
    results = run("streetsfromosm", SAMPLE=True, **outputs)
    heights = gt.read_layer(results["BUILDINGS"]).numbers("height")
    assert heights == pytest.approx(gt.read_osm(TOWN).buildings.numbers("height"), nan_ok=True)
    land = colours(results["LAND"])
    assert len({land["water"], land["park"], land["railway"], *colours(results["BUILDINGS"]).values()}) == 4
    mercator = "2776308.1,2777421.3,8436789.0,8438131.7 [EPSG:3857]"
    counts = [run("streetsfromosm", SAMPLE=True, EXTENT=each)["PLACE_COUNT"] for each in (EXTENT, mercator)]
    assert counts == pytest.approx([len(gt.read_osm(TOWN, BOX).places)] * 2, abs=3)
    with pytest.raises(QgsProcessingException, match="Choose either"):
        run("streetsfromosm", SAMPLE=True, INPUT=TOWN)


def test_the_streets_open_above_what_lines_them(run):
    names = ["OUTPUT", "PLACES", "BUILDINGS", "LAND"]
    if not hasattr(QgsProcessingContext.LayerDetails(), "layerSortKey"):
        pytest.skip("needs QGIS 3.32")
    loaded = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    run("streetsfromosm", SAMPLE=True, **dict.fromkeys(names, loaded))
    heights = {each.outputName: each.layerSortKey for each in run.context.layersToLoadOnCompletion().values()}
    assert [heights[name] for name in names] == [3, 2, 1, 0]


def test_the_streets_are_selected_so_that_the_next_output_opens_above_them(run, monkeypatch):
    monkeypatch.setattr("qgis.utils.iface", iface := Mock())
    loaded = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    results = run("streetsfromosm", SAMPLE=True, OUTPUT=loaded, LAND=loaded)
    for details in run.context.layersToLoadOnCompletion().values():
        details.postProcessor().postProcessLayer(results[details.outputName], run.context, run.feedback)
    iface.setActiveLayer.assert_called_once_with(results["OUTPUT"])


@pytest.fixture
def qgis_proxy(provider, tmp_path, monkeypatch):
    monkeypatch.setenv("GEOTOPO_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def choose(**settings):
        for key, value in settings.items():
            QgsSettings().setValue(f"proxy/{key}", value)
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()

    yield choose
    QgsSettings().remove("proxy")
    choose()


@pytest.mark.parametrize("way", ["no proxy", "proxy", "exempt"])
def test_an_extent_alone_is_downloaded_the_way_that_qgis_is_set_to(run, qgis_proxy, way):
    reply = 200, TOWN.read_bytes(), {}
    with overpass(reply) as server, overpass(reply) as proxy:
        qgis_proxy(
            proxyEnabled=way != "no proxy",
            proxyType="HttpProxy",
            proxyHost="127.0.0.1",
            proxyPort=proxy.server_port,
            proxyUser="me@town",
            proxyPassword="a:b",
            noProxyUrls=[server.address] if way == "exempt" else [],
        )
        results = run("streettypesfromosm", EXTENT=EXTENT, SERVER=server.address, N_TYPES=3)
    assert results["OUTPUT"].featureCount() == len(gt.read_osm(TOWN, BOX).streets)
    assert (len(proxy.requests), len(server.requests)) == ((1, 0) if way == "proxy" else (0, 1))
    assert all(each.headers["Proxy-Authorization"] == "Basic bWVAdG93bjphOmI=" for each in proxy.requests)


@pytest.mark.parametrize("output", ["TEMPORARY_OUTPUT", "file"])
def test_paths_and_stops_are_outputs_and_an_empty_output_keeps_its_type(run, tmp_path, output):
    ways = [([(0, 0), (50, 0)], road()), ([(0, 0), (0, 50)], road("Stairs", "steps"))]
    names = "OUTPUT", "PATHS", "STOPS", "PLACES", "LAND"
    outputs = {name: tmp_path / f"{name}.gpkg" if output == "file" else output for name in names}
    found = run("streetsfromosm", INPUT=extract(tmp_path, ways), **outputs)
    layers = [
        one if isinstance(one, QgsVectorLayer) else QgsVectorLayer(one) for one in map(found.get, names)
    ]
    assert [(one.featureCount(), int(one.geometryType())) for one in layers] == [
        (1, 1),
        (1, 1),
        (0, 0),
        (0, 2),
        (0, 2),
    ]
