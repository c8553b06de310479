import numpy as np
import pyproj
import pytest
import shapely

from geotopo_core import GeoTopoError, Layer
from geotopo_core.render.report.projection import project

GEOD = pyproj.Geod(ellps="WGS84")


def corner(lon, lat):
    """A line that runs 400 m east and then 300 m north."""
    east = GEOD.fwd(lon, lat, 90, 400)[:2]
    return shapely.linestrings([(lon, lat), east, GEOD.fwd(*east, 0, 300)[:2]])


def layer(shapes, crs="EPSG:4326"):
    return Layer("streets", np.array(shapes, object), crs)


@pytest.mark.parametrize("place", [(24.9, 60.2), (179.998, -16.8), (15.6, 78.2), (0, 0)])
def test_ground_metres_with_north_up(place):
    lines = project(layer([corner(*place)]))
    assert lines.xy == pytest.approx(np.array([[0, 0], [400, 0], [400, 300]]), abs=2.5)


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:32610", "+proj=utm +zone=11 +units=us-ft"])
def test_any_crs_gives_one_map(crs):
    line = corner(-122.4, 37.8)
    move = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    projected = shapely.linestrings(*move.transform(*shapely.get_coordinates(line).T))
    assert project(layer([projected], crs)).xy == pytest.approx(project(layer([line])).xy, abs=0.01)


def test_distant_cities_are_set_side_by_side():
    lines = project(layer([corner(24.9, 60.2), corner(-122.4, 37.8), corner(24.9, 60.2)]))
    assert lines.size == pytest.approx([840, 300], rel=0.01)
    assert lines.xy[:3] == pytest.approx(lines.xy[6:])
    assert lines.note == "2 distant areas are set side by side."


def test_a_long_corridor_stays_whole():
    lines = project(layer([corner(lon, 0) for lon in np.arange(0, 3, 0.2)]))
    assert len(lines.areas) == 1
    assert lines.size[0] == pytest.approx(2.8 * 111_319 + 400, rel=0.001)


def test_only_sound_lines_are_drawn():
    wkts = [
        None,
        "LINESTRING EMPTY",
        "POINT (0 0)",
        "MULTILINESTRING Z ((0 0 5, 0 0.001 5), (0.001 0 1, 0.002 0 1))",
    ]
    lines = project(layer(shapely.from_wkt([*wkts, "LINESTRING (0 0, 0 999)"])))
    assert lines.row.tolist() == [3, 3]
    assert lines.offsets.tolist() == [0, 2, 4]


@pytest.mark.parametrize("shapes", [[], [None], [shapely.points(0, 0)]])
def test_nothing_to_draw(shapes):
    with pytest.raises(GeoTopoError, match="'streets' has no lines"):
        project(layer(shapes))
