from dataclasses import astuple, replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from benchmarks.inputs.planted import CORNER, CRS
from geotopo_core.defaults.frontage import BUILDING_USES, COVERS
from geotopo_core.geodesy.ground import from_lonlat, to_lonlat
from geotopo_core.network.frontage import place_stations
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.progress import QUIET
from geotopo_core.street_types.loading import load_street_data
from tests import lined_town

STREET = gt.Layer("street", shapely.linestrings([CORNER + np.array([[0, 0], [100, 0]])]), CRS)


def boxes(*bounds, **columns):
    shapes = shapely.box(*(np.array(bounds) + np.tile(CORNER, 2)).T)
    return gt.Layer("boxes", shapes, CRS, {name: np.array(values) for name, values in columns.items()})


def measured(layer, streets=STREET):
    return load_street_data(streets, [layer])


def in_crs(layer, crs):
    return replace(
        layer,
        geometry=shapely.transform(layer.shapes(), lambda xy: from_lonlat(to_lonlat(xy, CRS), crs)),
        crs=crs,
    )


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326", "EPSG:3857"])
def test_frontage_is_what_stands_first_on_each_side(crs):
    bounds = (0, 10, 100, 30), (0, -30, 50, -20), (0, 35, 100, 44), (50, -80, 100, -50)
    buildings = boxes(*bounds, height=[30, np.nan, 99, 99], building=["office", "house", "yes", "yes"])
    frontage = measured(gt.Buildings(in_crs(buildings, crs))).frontage
    assert (frontage.built, frontage.close, frontage.measured, frontage.height) == (0.75, 0.5, 0.5, 30)
    assert frontage.width == pytest.approx(10 + 20, rel=1e-3)
    assert frontage.footprint == pytest.approx(2000 ** (2 / 3) * 500 ** (1 / 3), rel=2e-3)
    assert frontage.uses[0, [BUILDING_USES.index("offices"), BUILDING_USES.index("homes")]].tolist() == [
        0.5,
        0.25,
    ]


@pytest.mark.parametrize(
    ("columns", "height"),
    [
        ({"height": ["12,5 m", "12.5"]}, 12.5),
        ({"Height": ["40 ft", ""]}, 12.192),
        ({"height": [0, 0], "levels": [4, 4]}, 12),
        ({"height": [3.66, 3.66]}, np.nan),
        ({}, np.nan),
    ],
)
def test_heights_as_people_store_them(columns, height):
    frontage = measured(gt.Buildings(boxes((0, 10, 100, 30), (0, -30, 100, -10), **columns))).frontage
    assert frontage.height[0] == pytest.approx(height, nan_ok=True)


def test_land_is_read_to_both_sides_and_a_lawn_in_a_campus_is_campus():
    land = boxes(
        (0, 5, 100, 90),
        (0, 5, 100, 90),
        (0, -25, 50, -5),
        (50, -90, 100, -5),
        use=["grass", "University", "M-1", "?"],
    )
    shares = measured(gt.Land(land, covers={"M-1": "industry"})).land_shares[0]
    assert {cover: share for cover, share in zip(COVERS, shares, strict=True) if share} == {
        "campus": 0.5,
        "industry": 0.125,
    }


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (gt.Buildings(STREET), "has no polygons"),
        (gt.Buildings(boxes((0, 9, 9, 19)), "tall"), "no field 'tall'"),
        (gt.Buildings(boxes((90_000, 9, 90_009, 19))), "do not overlap"),
        (gt.Land(boxes((0, 9, 9, 19), code=["R1"])), "Name the field"),
        (gt.Land(boxes((0, 9, 9, 19), code=["R1"]), "code"), "a land use that GeoTopo knows: R1"),
    ],
)
def test_a_layer_that_cannot_be_right_names_its_cause(layer, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        measured(layer)


def test_two_towns_on_opposite_sides_of_the_earth_do_not_see_each_other():
    lines = shapely.linestrings([[(179.9995, 0), (-179.9996, 0)], [(-0.0005, 0), (0.0004, 0)]])
    house = gt.Layer("house", np.array([shapely.box(-0.0005, 0.0001, 0.0004, 0.0002)]), "EPSG:4326")
    data = measured(gt.Buildings(house), gt.Layer("streets", lines, "EPSG:4326"))
    assert data.graph.on_rows(data.frontage.built).tolist() == pytest.approx([0, 0.5])


@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_agree_with_shapely_on_random_shapes(seed):
    rng = np.random.default_rng(seed)
    streets = gt.Layer("streets", shapely.linestrings(CORNER + rng.uniform(0, 400, (8, 3, 2))), CRS)
    discs = shapely.buffer(
        shapely.points(CORNER + rng.uniform(0, 400, (60, 2))), rng.uniform(3, 40, 60), quad_segs=2
    )
    shapes = shapely.difference(discs, shapely.buffer(shapely.centroid(discs), 2.5))
    outlines = gt.Layer("shapes", shapes, CRS)
    (stations,) = place_stations(StreetGraph(streets).segments, 10)
    lonlats = (stations.plane.to_lonlat(stations.xy + step * stations.headings) for step in (0, 1))
    at, ahead = (from_lonlat(lonlat, CRS) for lonlat in lonlats)
    left = (ahead - at)[:, ::-1] * [-1, 1]

    hits = shapely.intersection(
        shapely.linestrings(np.stack([at, at + 45 * left], axis=1)),
        shapely.union_all(shapely.boundary(shapes)),
    )
    expected = np.nan_to_num(shapely.distance(shapely.points(at), hits), nan=45)
    np.testing.assert_allclose(
        stations.facades(outlines, np.arange(60), 45, QUIET)[1][:, 0], expected, atol=0.05
    )
    inside = shapely.contains(shapes, shapely.points(at + 18 * left)[:, None])
    found = stations.beside(outlines, np.arange(60), np.array([18.0]), QUIET)[:, 0]
    assert (found == np.where(inside, np.arange(60), -1).max(axis=1)).all()


def test_an_empty_layer_is_unknown_and_stops_nothing():
    assert measured(gt.Land(boxes((0, 9, 9, 19)).take(np.arange(0)))).land_shares is None


def test_blocks_of_polygons_and_stations_measure_the_same(monkeypatch):
    def measures():
        data = load_street_data(lined_town.STREETS, lined_town.layers()[1:])
        return np.column_stack([*astuple(data.frontage), data.land_shares])

    whole = measures()
    monkeypatch.setattr("geotopo_core.network.frontage._POLYGONS_PER_TASK", 500)
    monkeypatch.setattr("geotopo_core.network.frontage._STATIONS_PER_TASK", 1000)
    np.testing.assert_allclose(measures(), whole, 1e-5)


def test_land_is_read_from_all_of_openstreetmaps_keys():
    fields = {"landuse": ["industrial", None, "construction"], "leisure": [None, "park", None]}
    land = boxes(*[(0, 0, 9, 9)] * 3, **fields, amenity=["school", None, "university"])
    assert gt.Land(land).read(QUIET).texts("cover") == ["industry", "park", "campus"]
    assert gt.Land(land, "landuse").read(QUIET).texts("cover") == ["industry"]


@pytest.mark.parametrize("heights", [[100, 50], ["100", "50 ft"]])
def test_a_field_of_feet_gives_metres(heights):
    buildings = gt.Buildings(boxes(*[(0, 0, 9, 9)] * 2, HEIGHT_FT=heights)).read(QUIET)
    assert buildings.numbers("height") == pytest.approx([30.48, 15.24])


@pytest.mark.parametrize("kind", [gt.Buildings, gt.Land])
def test_streets_of_no_length_are_refused_in_plain_words(kind):
    points = gt.Layer("streets", shapely.linestrings([[CORNER, CORNER]] * 3), CRS)
    with pytest.raises(gt.GeoTopoError, match="'streets' has only missing or empty geometries"):
        gt.discover(points, [kind(boxes((0, 9, 9, 19), landuse=["park"]))])
