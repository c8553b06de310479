import numpy as np
import pytest
import shapely
from pyproj import Transformer

from geotopo_core.analysis.covariates import area_covariates, covariate_columns
from geotopo_core.errors import GeoTopoError
from geotopo_core.io.layer import Layer
from geotopo_core.network.overlay import commonest, features_along, lonlat_at
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.progress import QUIET
from tests import planned_town as town


def layer(*wkt, crs=town.CRS, **columns):
    shapes = shapely.from_wkt(np.array(wkt, object))
    if crs == town.CRS:
        shapes = shapely.transform(shapes, lambda xy: xy + np.array([town.WEST, town.SOUTH]))
    return Layer("layer", shapes, crs, {name: np.array(values) for name, values in columns.items()})


def box(*bounds):
    return shapely.box(*bounds).wkt


STREET = StreetGraph(layer("LINESTRING (0 0, 100 0)", None))


def test_places_along_streets_across_180_degrees_and_in_svalbard():
    lines = [
        "LINESTRING (179.999 -17, -179.997 -17)",
        "LINESTRING (15 78, 15 78.002)",
        None,
        "LINESTRING EMPTY",
    ]
    found = lonlat_at(StreetGraph(layer(*lines, crs="EPSG:4326")), 0.5)
    expected = np.array([[-179.999, -17], [15, 78.001], [np.nan, np.nan], [np.nan, np.nan]])
    assert found == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_the_smallest_polygon_that_holds_a_point_wins_in_any_crs():
    zones = layer(box(-500, -500, 500, 500), None, box(40, -9, 70, 9))
    to_mercator = Transformer.from_crs(town.CRS, "EPSG:3857", always_xy=True).transform
    moved = shapely.transform(zones.geometry, lambda xy: np.column_stack(to_mercator(*xy.T)))
    for each in zones, Layer("zones", moved, "EPSG:3857"):
        assert features_along(STREET, each, 30, QUIET).tolist() == [[2, 0, 2, 0, 0], [-1] * 5]
    assert not shapely.is_prepared(zones.geometry).any()


def test_zones_on_another_datum_need_no_download():
    street = StreetGraph(layer("LINESTRING (-0.1281 51.5080, -0.1271 51.5080)", crs="EPSG:4326"))
    zones = layer(box(529_900, 180_300, 530_200, 180_600), crs="EPSG:27700")
    assert features_along(street, zones, 0, QUIET).tolist() == [[0] * 5]


@pytest.mark.parametrize(("limit", "row"), [(30, 1), (5, -1)])
def test_parcels_that_stop_at_the_kerb_reach_the_street_within_the_limit(limit, row):
    parcels = layer(box(0, 12, 100, 60), box(0, -60, 100, -8))
    assert features_along(STREET, parcels, limit, QUIET)[0].tolist() == [row] * 5


def test_a_plan_of_lines_matches_the_street_and_not_its_cross_streets():
    lines = layer("LINESTRING (0 -99, 0 99)", "LINESTRING (-50 4, 300 4)", "LINESTRING (100 -99, 100 99)")
    assert features_along(STREET, lines, 30, QUIET)[0].tolist() == [1] * 5


def test_layers_that_cannot_be_zones_are_refused():
    with pytest.raises(GeoTopoError, match="neither polygons nor lines"):
        features_along(STREET, layer("POINT (0 0)"), 30, QUIET)
    with pytest.raises(GeoTopoError, match="no coordinate system"):
        features_along(STREET, layer(box(0, 0, 1, 1), crs=None), 30, QUIET)
    with pytest.raises(GeoTopoError, match=r"do not\s+overlap"):
        features_along(STREET, layer(box(0, 0, 0.1, 0.1), crs="EPSG:4326"), 30, QUIET)


def test_the_commonest_code_needs_most_of_the_street():
    codes = np.array([[1, 2, 2, 3, 4], [5, 6, 6, 5, -1], [-1, 7, -1, 7, 8], [7, 7, -1, -1, -1]])
    assert commonest(codes).tolist() == [2, 5, 7, -1]


def test_area_covariates_are_means_along_the_street_without_nulls():
    tracts = layer(box(-9, -9, 40, 9), box(40, -9, 109, 9), income=[10.0, 20.0], age=[np.nan, 30.0])
    found = area_covariates(STREET, tracts, ["income", "age"], QUIET)
    assert found == pytest.approx(np.array([[16, 30], [np.nan, np.nan]]), nan_ok=True)


def test_text_fields_become_numbers_or_one_column_per_value():
    table = Layer(
        "t", columns={"width": np.array(["7", "", "2.5"]), "kind": np.array(["lane", None, "road"])}
    )
    expected = np.array([[7, 1, 0], [np.nan, 0, 0], [2.5, 0, 1]])
    assert covariate_columns(table, ["width", "kind"]) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("values", "cause"),
    [(["1", "2", "n/a"], "must hold numbers"), ([f"Street {n}" for n in range(101)], "limit of 100")],
)
def test_text_that_is_neither_numbers_nor_classes_is_refused(values, cause):
    with pytest.raises(GeoTopoError, match=cause):
        covariate_columns(Layer("t", columns={"field": np.array(values, object)}), ["field"])
