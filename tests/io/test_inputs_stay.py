"""No output replaces a file that the job was made from."""

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.io.model_file import STREET_TYPES, write_model
from tests import planned_town as town


def refused(path, write):
    before = path.read_bytes()
    with pytest.raises(gt.GeoTopoError, match="would be lost"):
        write(path)
    return path.read_bytes() == before


def test_a_table_of_groups(tmp_path):
    groups = tmp_path / "groups.csv"
    groups.write_text("tag,group\nshop=books,culture\n")
    found = gt.read_osm(TOWN, (24.94, 60.167, 24.95, 60.171), groups=groups)
    assert refused(groups, lambda path: gt.write_layer(found.places, path))
    assert refused(groups, gt.discover(found, n_types=2).to_file)


def test_an_input_that_is_named_with_options_or_is_a_part_of_a_shapefile(tmp_path):
    gt.write_layer(town.streets(), tmp_path / "in.shp")
    inputs = [f"{tmp_path / 'in.shp'}|encoding=cp1252"]
    for name in "in.shp", "in.dbf":
        assert refused(tmp_path / name, lambda path: gt.write_layer(town.streets(), path, inputs=inputs))


def test_only_a_model_replaces_a_model(tmp_path):
    for _ in range(2):
        write_model(tmp_path / "saved.csv", STREET_TYPES, {}, {"weights": np.ones(3)})
    assert refused(tmp_path / "saved.csv", lambda path: gt.write_layer(town.streets(), path))
