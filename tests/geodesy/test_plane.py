import numpy as np
import pyproj
import pytest

from geotopo_core.geodesy.ground import WGS84, from_lonlat, to_ecef
from geotopo_core.geodesy.plane import LocalPlane


@pytest.mark.parametrize("centre", [(24.94, 60.17), (179.999, -17.0), (10.0, 89.99), (0.0, 0.0)])
def test_x_and_y_are_metres_east_and_north_and_convert_back(centre):
    azimuths, metres = np.array([0, 90, 200, 315.0]), np.array([10, 1000, 5000, 20_000.0])
    lonlat = np.column_stack(pyproj.Geod(ellps="WGS84").fwd(*np.tile(centre, (4, 1)).T, azimuths, metres)[:2])
    expected = metres[:, None] * np.column_stack([np.sin(np.radians(azimuths)), np.cos(np.radians(azimuths))])
    plane = LocalPlane(*centre)
    assert plane.from_lonlat(lonlat) == pytest.approx(expected, abs=0.05)
    assert from_lonlat(lonlat, plane.crs) == pytest.approx(expected, rel=1e-4, abs=0.01)
    assert to_ecef(plane.to_lonlat(plane.from_lonlat(lonlat)), WGS84) == pytest.approx(
        to_ecef(lonlat, WGS84), abs=0.005
    )


def test_a_plane_around_points_on_both_sides_of_the_date_line_lies_between_them():
    plane = LocalPlane.around(to_ecef(np.array([[179.9, 10], [-179.7, 10]]), WGS84))
    assert (plane.lon, plane.lat) == pytest.approx((-179.9, 10), abs=1e-3)
