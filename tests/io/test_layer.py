import numpy as np
import pytest
import shapely

import geotopo_core as gt


def table(**columns):
    return gt.Layer("venues", columns={name: np.asanyarray(values) for name, values in columns.items()})


def test_a_code_reads_the_same_in_any_storage_type():
    layer = table(a=np.ma.array([7, 0], mask=[False, True]), b=[7.0, np.nan], c=np.array(["7", None], object))
    assert layer.texts("a") == layer.texts("b") == layer.texts("c") == ["7", ""]
    for name in "abc":
        np.testing.assert_array_equal(layer.numbers(name), [7, np.nan])


def test_a_field_is_found_whatever_its_case_and_a_missing_one_lists_the_others():
    layer = table(**{"Category ": ["bar"]})
    assert layer.texts("category") == ["bar"]
    with pytest.raises(gt.GeoTopoError, match=r"'venues' has no field 'kind'.*Category"):
        layer.column("kind")


def test_text_is_no_number():
    with pytest.raises(gt.GeoTopoError, match=r"'price' of layer 'venues' must hold numbers.*cheap"):
        table(price=np.array(["1", "cheap"], object)).numbers("price")


def test_decimal_commas_are_read_unless_they_could_mark_thousands():
    assert table(price=np.array(["1,250", "12,5", "3"], object)).numbers("price").tolist() == [1.25, 12.5, 3]
    with pytest.raises(gt.GeoTopoError, match=r"written like 1250\.5.*1,250"):
        table(price=np.array(["1,250", "980"], object)).numbers("price")


@pytest.mark.parametrize(
    ("field", "cells", "lat", "expected"),
    [
        ("count", ["1.250", "980"], "60,1712", [1250, 980]),
        ("count", ["1.250", "12,5"], "60,1712", [1250, 12.5]),
        ("count", ["1.250.000,5", "980"], "60,1712", [1250000.5, 980]),
        ("count", ["1.250", "980"], "60.1712", [1.25, 980]),
        ("count", ["1.250", "0.125"], "60,1712", [1.25, 0.125]),
        ("gt_minutes", ["1.251", "980"], "60,1712", [1.251, 980]),
    ],
)
def test_points_mark_thousands_in_a_table_with_decimal_commas(field, cells, lat, expected):
    layer = table(**{field: np.array(cells, object), "lat": np.array([None, lat], object)})
    assert layer.numbers(field).tolist() == expected


def test_coordinates_and_shapes_are_two_views_of_the_same_points():
    xy = np.array([[1.0, 2.0], [np.nan, np.nan]])
    shapes = gt.Layer("points", xy).shapes()
    assert shapes.tolist() == [shapely.Point(1, 2), None]
    np.testing.assert_array_equal(gt.Layer("points", shapes).centres(), xy)


def test_every_public_name_exists():
    assert all(getattr(gt, name) for name in dir(gt))
