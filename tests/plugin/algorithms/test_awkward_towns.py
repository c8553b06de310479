"""The whole job, with its report, on one town in the forms and places that break other tools."""

from dataclasses import replace

import numpy as np
import pyproj
import pytest
import shapely
from qgis.core import QgsProcessingException
from sklearn.metrics import adjusted_mutual_info_score as ami

import geotopo_core as gt
from tests import planned_town as town

HELSINKI = (24.9, 60.2)


def moved(layer, centre, crs):
    """The layer with the town's middle at `centre`, at its true size."""
    local = f"+proj=aeqd +lon_0={centre[0]} +lat_0={centre[1]} +datum=WGS84"
    transform = pyproj.Transformer.from_crs(local, crs, always_xy=True).transform
    middle = town.MIDDLES.mean(axis=0)
    shapes = shapely.transform(layer.shapes(), lambda xy: np.column_stack(transform(*(xy - middle).T)))
    return replace(layer, geometry=shapes, crs=crs)


def joined(first, second):
    columns = {name: np.concatenate([values, second.columns[name]]) for name, values in first.columns.items()}
    return replace(first, geometry=np.concatenate([first.shapes(), second.shapes()]), columns=columns)


@pytest.fixture(params=["geotopo", "wmlda"])
def discover(run, tmp_path, request):
    def typed(streets, items, kind="VENUES", **options):
        paths = {"STREETS": streets, kind: items}
        for name, layer in paths.items():
            if isinstance(layer, gt.Layer):
                paths[name] = tmp_path / f"{layer.name}.gpkg"
                gt.write_layer(layer, paths[name])
        options = {"N_TYPES": 3, "METHOD": request.param, "N_ITER": 100} | options
        results = run(
            "discoverstreettypes",
            **paths,
            **options,
            OUTPUT=tmp_path / "out.gpkg",
            REPORT=tmp_path / "a.html",
        )
        output = gt.read_layer(results["OUTPUT"])
        page = (tmp_path / "a.html").read_text(encoding="utf-8")
        assert all(name in page for name in output.texts("gt_name"))
        return output

    return typed


def assert_districts(output, copies=1):
    """A block on the edge of a district may take the use of the next block."""
    inner = np.flatnonzero(np.tile(np.isin(town.COLUMN % 4, [1, 2]), copies))
    assert ami(np.tile(town.DISTRICT, copies)[inner], output.numbers("gt_type")[inner]) > 0.95


@pytest.mark.parametrize(
    ("centre", "street_crs", "item_crs"),
    [
        ((-80.8, 35.2), "EPSG:32667", "EPSG:4326"),
        (HELSINKI, "EPSG:3857", "EPSG:32635"),
        ((180, -16.8), "EPSG:4326", "EPSG:4326"),
        ((15.6, 78.2), "EPSG:4326", "EPSG:3857"),
    ],
    ids=["feet", "mercator", "180 degrees", "svalbard"],
)
def test_a_town_is_typed_anywhere_and_in_any_crs(discover, run, centre, street_crs, item_crs):
    assert_districts(
        discover(moved(town.streets(), centre, street_crs), moved(town.venues(), centre, item_crs))
    )
    assert "576 of 576 used" in run.log


def test_two_continents_in_one_layer(discover):
    layers = [
        joined(*(moved(layer, centre, "EPSG:4326") for centre in (HELSINKI, (-70.6, -33.4))))
        for layer in (town.streets(), town.venues())
    ]
    assert_districts(discover(*layers), copies=2)


def test_missing_geometry_keeps_its_row_and_is_counted(discover, run):
    streets, venues = town.streets(), town.venues()
    x, y = town.MIDDLES[0]
    lines = shapely.from_wkt([None, "LINESTRING EMPTY", f"LINESTRING ({x} {y}, {x} {y})"])
    with np.errstate(invalid="ignore"):
        points = np.array([None, shapely.Point(), shapely.points(np.nan, y)])
    output = discover(
        joined(streets, replace(streets.take(np.arange(3)), geometry=lines)),
        joined(venues, replace(venues.take(np.arange(3)), geometry=points)),
    )
    assert_districts(output)
    assert output.texts("gt_basis")[-3:] == ["no type: no line"] * 3
    assert "3 left out: no location" in run.log


@pytest.mark.parametrize(
    ("kind", "wkt"),
    [
        ("MultiLineString", "MULTILINESTRING (({west} {y}, {x} {y}), ({x} {y}, {east} {y}))"),
        ("CircularString", "CIRCULARSTRING ({west} {y}, {x} {bend}, {east} {y})"),
        ("LineStringZM", "LINESTRING ZM ({west} {y} 900 1, {east} {y} 950 2)"),
    ],
)
def test_odd_lines_and_venues_as_outlines(discover, memory_layer, kind, wkt):
    rows = [(wkt.format(west=x - 50, x=x, east=x + 50, y=y, bend=y + 2),) for x, y in town.MIDDLES]
    venues = town.venues()
    outlines = replace(venues, geometry=shapely.buffer(venues.shapes(), 3))
    assert_districts(discover(memory_layer(f"{kind}?crs={town.CRS}", rows), outlines))


def test_a_street_of_stop_words_keeps_its_row_and_says_why(discover):
    texts = town.texts()
    texts.columns["text"][:5] = "the of and"
    output = discover(town.streets(), texts, "TEXT")
    assert output.texts("gt_basis")[0] in ("no type: no words", "inferred: neighbours")
    typed = output.take(output.numbers("gt_type") > 0)
    assert len(typed) >= len(output) - 1
    assert sum(typed.numbers(f"gt_p{number}") for number in (1, 2, 3)) == pytest.approx(1, abs=1e-5)


def test_a_town_can_have_only_two_types(discover):
    assert set(discover(town.streets(), town.venues(), N_TYPES=2).numbers("gt_type")) == {1, 2}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda venues: replace(venues, geometry=venues.centres()[:, ::-1]), "swapped"),
        (lambda venues: replace(venues, crs=None), "no coordinate system"),
        (lambda venues: replace(venues, geometry=venues.centres() + 5), "do not overlap"),
    ],
)
def test_the_error_says_why_a_layer_lies_elsewhere(discover, change, cause):
    streets, venues = (moved(layer, HELSINKI, "EPSG:4326") for layer in (town.streets(), town.venues()))
    with pytest.raises(QgsProcessingException, match=cause):
        discover(streets, change(venues))


def test_a_list_of_names_gives_a_plain_one(discover):
    output = discover(
        town.streets(name=np.full(len(town.DISTRICT), '["Quay", "Old Quay"]', object)), town.venues()
    )
    assert set(output.texts("gt_street")) == {"Quay"}
