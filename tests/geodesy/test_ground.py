import numpy as np
import pyproj
import pytest
import shapely

from geotopo_core.geodesy.ground import ground_lengths, to_ecef, to_lonlat


@pytest.mark.parametrize(
    ("crs", "centre", "spread"),
    [
        (32610, (550_000, 4_180_000), 20_000),
        (4326, (15.6, 78.2), 0.2),
        (3857, (0, 0), 5e6),
        (4326, (9, 9), 0),
    ],
)
def test_the_polynomial_agrees_with_proj_strays_included(crs, centre, spread):
    xy = centre + np.random.default_rng(0).uniform(-spread, spread, (25_000, 2))
    xy[:2] = (1, 1), (np.nan, 0)
    geocentric = pyproj.Transformer.from_crs(crs, 4978, always_xy=True).transform(*xy.T, np.zeros(len(xy)))
    expected = np.column_stack(geocentric)
    expected[1] = np.nan
    np.testing.assert_allclose(to_ecef(xy, crs), expected, rtol=0, atol=2e-5)


def test_what_is_off_the_earth_is_nan():
    assert np.isnan(to_lonlat(np.array([[37.0, -122.0], [385_000, 60]]), 4326)).all()


def test_lengths_leave_out_the_gaps_between_parts():
    lines = shapely.from_wkt(["MULTILINESTRING ((0 60, 0.01 60), (1 60, 1 60.01))", None, "POINT (0 0)"])
    expected = pyproj.Geod(ellps="WGS84").geometry_length(lines[0])
    assert ground_lengths(lines, 4326) == pytest.approx([expected, 0, 0])
