from xml.etree import ElementTree

import numpy as np
import pytest
import shapely

from geotopo_core.defaults.ghbdbn import Priors
from geotopo_core.geodesy import sphere
from geotopo_core.io.layers import read_layer, write_layer
from geotopo_core.locator.regions.tree import direction, fit_regions
from geotopo_core.workflows.regions import region_layer, region_style


def regions_at(place, spread):
    """A root, one region, and two leaves of 500 photos."""
    rng = np.random.default_rng(0)
    centres = sphere.to_vectors(np.array(place, float)) + rng.normal(0, spread / 2, (2, 3))
    points = direction(np.repeat(centres, 500, axis=0) + rng.normal(0, spread, (1000, 3)))
    tree, _ = fit_regions([np.zeros(1000), np.repeat([2, 3], 500)], points, Priors())
    tree.tags = [["all"], ["reef", "dive"], ["reef"], []]
    return tree, sphere.to_lonlat(points)


@pytest.mark.parametrize("spread", [1e-5, 0.01, 0.3])
@pytest.mark.parametrize("place", [(13, 51), (180, -17), (30, 90), (-100, -90)])
def test_polygons_hold_their_photos_and_nest(place, spread):
    tree, lonlat = regions_at(place, spread)
    shapes = region_layer(tree).geometry
    assert shapely.is_valid(shapes).all()
    assert shapely.covers(shapely.box(-180, -90, 180, 90), shapes).all()
    assert 0.85 < shapely.contains_xy(shapes[2], *lonlat[:500].T).mean() < 0.95
    outside = shapely.area(shapely.difference(shapes[1:], shapes[tree.parent[1:]]))
    assert (outside <= 1e-9 * shapely.area(shapes[1:])).all()


def test_a_region_on_180_degrees_is_two_small_parts():
    shape = region_layer(regions_at((180, -17), 0.01)[0]).geometry[1]
    assert len(shape.geoms) == 2 and shape.area < 20


def test_the_layer_is_written_with_its_style(tmp_path):
    layer = region_layer(regions_at((13, 51), 0.01)[0])
    style = region_style(layer)
    write_layer(layer, tmp_path / "regions.gpkg", qml=style)
    saved = read_layer(tmp_path / "regions.gpkg")
    assert saved.texts("gt_parent") == ["", "0", "1", "1"]
    assert saved.texts("gt_photos") == ["1000", "1000", "500", "500"]
    assert saved.texts("gt_tags") == ["all", "reef, dive", "reef", ""]
    assert saved.texts("gt_branch") == ["0", "1", "1", "1"]
    (category,) = ElementTree.fromstring(style).iter("category")
    assert (category.get("value"), category.get("label")) == ("1", "reef, dive (1,000 photos)")
