from dataclasses import replace

import numpy as np
import pytest
import shapely

from geotopo_core.errors import GeoTopoError
from geotopo_core.io.layer import Layer
from geotopo_core.network.assignment import assign_to_streets
from geotopo_core.progress import Progress

LINES = shapely.from_wkt([None, "LINESTRING (24.94 60.17, 24.95 60.17)"])
STREETS = Layer("streets", LINES, "EPSG:4326")
XY = np.array([[24.945, 60.1701], [24.945, 60.18], [np.nan, np.nan]])
ITEMS = Layer("posts", XY, "EPSG:4326", {"gt_reason": np.array(["a", "b", "c"], object)})


def test_pairs_unmatched_items_and_their_counts():
    log = []
    result = assign_to_streets(STREETS, ITEMS, progress=Progress(log=log.append))
    table = {name: values.tolist() for name, values in result.table().columns.items()}
    assert table == {"item": [0], "street": [1], "distance": [pytest.approx(11.14, abs=0.01)]}
    assert result.table(street_ids=np.array([70, 71])).texts("street") == ["71"]
    unmatched = result.unmatched()
    assert unmatched.texts("gt_reason") == ["too far from a street", "no usable location"]
    assert unmatched.texts("gt_reason_2") == ["b", "c"]
    assert "1 streets have no geometry" in log[0]
    assert "1 of 3 items" in log[1]
    assert "1 are further away and 1 have no usable location" in log[1]


def test_items_that_are_merely_too_far_are_no_error():
    assert assign_to_streets(STREETS, ITEMS, 1).unmatched_rows.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("streets", "items", "message"),
    [
        ({}, {"geometry": XY[:, ::-1]}, "'posts' has its longitude and latitude"),
        ({}, {"geometry": np.array([[37.7, -122.4]] * 3)}, "'posts' has its longitude and latitude"),
        ({"geometry": shapely.transform(LINES, np.fliplr)}, {}, "'streets' is the swapped one"),
        ({}, {"crs": None}, "'posts' has no coordinate system"),
        ({"crs": 'LOCAL_CS["site",UNIT["metre",1]]'}, {}, "'streets': .* not tied to the earth"),
        ({}, {"geometry": XY - 20}, r"'posts' \(around longitude 4.9.*'streets' .* do not overlap"),
        ({}, {"geometry": XY * 1e5}, "'posts' has coordinates such as .* WGS 84"),
        ({}, {"geometry": XY * np.nan}, "'posts' has only missing"),
        ({}, {"geometry": XY[:0], "columns": {}}, "'posts' has no features"),
        ({"geometry": XY}, {}, "'streets' holds points"),
        ({"geometry": shapely.buffer(LINES, 0.001)}, {}, "'streets' holds polygons"),
    ],
)
def test_layers_that_cannot_be_right_get_their_cause(streets, items, message):
    with pytest.raises(GeoTopoError, match=message):
        assign_to_streets(replace(STREETS, **streets), replace(ITEMS, **items))
