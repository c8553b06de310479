import numpy as np
import shapely
from qgis.core import QgsFeatureRequest, QgsVectorLayer

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests.grid_town import CORNER, CRS, SHOPS, Grid
from tests.plugin.algorithms.test_answers import legend_of


def typed_grid(tmp_path):
    grid = Grid()
    grid.road_class[grid.street(8)] = "motorway"
    gt.write_layer(grid.paint(grid.street(0, 0, 1), SHOPS).layer(), tmp_path / "typed.gpkg")
    return tmp_path / "typed.gpkg"


def test_footfall_comes_styled_from_an_extract_alone(run, tmp_path):
    out, report = tmp_path / "out.gpkg", tmp_path / "report.html"
    found = run("estimatefootfall", EXTRACT=TOWN, RADII="400; 2000", OUTPUT=out, REPORT=report)
    assert "Mannerheimintie" in found["SUMMARY"]
    assert len(legend_of(out)) >= 5
    assert QgsVectorLayer(str(out)).fields().field("gt_reach_venues_2000").alias() == "Venues within 2000 m"
    assert "Where people walk" in report.read_text("utf-8")


def test_a_new_street_is_drawn_apart(run, tmp_path):
    line = shapely.linestrings([CORNER + np.array([(100, 100), (200, 200)])])
    gt.write_layer(gt.Layer("link", line, CRS), tmp_path / "link.gpkg")
    out = tmp_path / "out.gpkg"
    run("comparefootfall", STREETS=typed_grid(tmp_path), NEW_STREETS=tmp_path / "link.gpkg", OUTPUT=out)
    assert legend_of(out)["New street"] == 1
    assert legend_of(out)["No change"] > 20


def test_access_is_drawn_in_minutes_and_counts_residents(run, tmp_path):
    zone = gt.Layer("zone", np.array([shapely.box(*CORNER, *CORNER + 800)]), CRS, {"n": np.array([5000])})
    gt.write_layer(zone, tmp_path / "zone.gpkg")
    options = {"POPULATION": tmp_path / "zone.gpkg", "POPULATION_FIELD": "n", "OUTPUT": tmp_path / "out.gpkg"}
    assert "of 5,000 residents" in run("walkingaccess", STREETS=typed_grid(tmp_path), **options)["SUMMARY"]
    legend = legend_of(tmp_path / "out.gpkg")
    assert (legend["No way on foot"], legend["Over 15 minutes"]) == (8, 9)


def test_a_typed_layer_keeps_its_extracts_footways(run, tmp_path):
    ends = {"START": "24.9440,60.1725 [EPSG:4326]", "END": "24.9470,60.1760 [EPSG:4326]"}
    run("streettypesfromosm", SAMPLE=True, OUTPUT=tmp_path / "typed.gpkg")
    layer = QgsVectorLayer(str(tmp_path / "typed.gpkg")).materialize(QgsFeatureRequest())
    alone = run("routebytype", STREETS=layer, **ends, OUTPUT=tmp_path / "walk.gpkg")
    given = run("routebytype", STREETS=layer, EXTRACT=TOWN, **ends, OUTPUT=tmp_path / "walk.gpkg")
    assert abs(alone["SHORTEST_LENGTH"] - given["SHORTEST_LENGTH"]) < 1
