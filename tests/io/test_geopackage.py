import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from threading import Barrier

import numpy as np
import pyogrio
import pyproj
import pytest

import geotopo_core as gt
from geotopo_core.io.writing import stage_layer
from geotopo_core.progress import QUIET
from tests import planned_town as town


def query(path, sql):
    with closing(sqlite3.connect(path)) as package:
        return package.execute(sql).fetchall()


@pytest.mark.parametrize("earlier", [[], ["streets"]])
def test_runs_at_once_keep_each_others_layers(tmp_path, earlier):
    path, names = tmp_path / "city.gpkg", ["k4", "k6", "k8", "k10"]
    for name in earlier:
        gt.write_layer(town.streets(), f"{path}|layername={name}")
    together = Barrier(len(names))

    def run(name):
        with stage_layer(town.streets(), path, name, f"<{name}/>", [], QUIET):
            together.wait(30)

    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(run, names))
    assert {len(gt.read_layer(f"{path}|layername={name}")) for name in earlier + names} == {144}
    assert dict(query(path, "SELECT f_table_name, styleQML FROM layer_styles")) == {
        n: f"<{n}/>" for n in names
    }


def test_a_replaced_table_is_as_gdal_would_have_written_it(tmp_path):
    merged, direct = tmp_path / "merged.gpkg", tmp_path / "direct.gpkg"
    gt.write_layer(town.venues(), f"""{merged}|layername=IT'S "new\"""")
    for path in merged, direct:
        gt.write_layer(town.streets(), f"""{path}|layername=it's "new\"""")
    for sql in [
        "SELECT name, sql FROM sqlite_master ORDER BY name",
        "SELECT table_name, min_x, max_y, srs_id FROM gpkg_contents",
        *(f"SELECT * FROM gpkg_{name}" for name in ("ogr_contents", "geometry_columns", "extensions")),
        "PRAGMA integrity_check",
        "PRAGMA foreign_key_check",
    ]:
        assert query(merged, sql) == query(direct, sql)
    corner = (town.WEST, town.SOUTH - 1, town.WEST + 150, town.SOUTH + 1)
    assert len(pyogrio.raw.read(merged, bbox=corner)[2]) == 2


def test_each_layer_keeps_its_own_coordinate_system(tmp_path):
    path = tmp_path / "city.gpkg"
    systems = [
        *(f"+proj=aeqd +lat_0={lat} +lon_0=25 +datum=WGS84" for lat in (60, 61, 61)),
        "EPSG:3067",
        "ESRI:102003",
        "EPSG:4979",
    ]
    for number, crs in enumerate(systems):
        gt.write_layer(replace(town.streets(), crs=crs), f"{path}|layername=n{number}")
    for number, crs in enumerate(systems):
        assert pyproj.CRS(gt.read_layer(f"{path}|layername=n{number}").crs).equals(
            crs, ignore_axis_order=True
        )
        ((blob, code),) = query(
            path, f"SELECT geom, srs_id FROM n{number}, gpkg_contents WHERE table_name = 'n{number}' LIMIT 1"
        )
        assert int.from_bytes(blob[4:8], "little") == code


def test_a_rising_fid_is_the_key(tmp_path):
    gt.write_layer(town.streets(fid=np.arange(144) * 2 + 5), tmp_path / "out.gpkg")
    assert query(tmp_path / "out.gpkg", "SELECT min(rowid), max(rowid) FROM out") == [(5, 291)]


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "parquet"])
def test_a_cancelled_write_changes_nothing(tmp_path, suffix):
    def cancel(fraction):
        if list(tmp_path.glob("*/out.*")):
            raise gt.Cancelled

    with pytest.raises(gt.Cancelled):
        gt.write_layer(town.streets(), tmp_path / f"out.{suffix}", progress=gt.Progress(cancel))
    assert not list(tmp_path.iterdir())


def test_a_raster_of_the_same_name_stays(tmp_path):
    gt.write_layer(town.streets(), tmp_path / "city.gpkg")
    with closing(sqlite3.connect(tmp_path / "city.gpkg")) as package, package:
        package.execute("UPDATE gpkg_contents SET data_type = 'tiles'")
    with pytest.raises(gt.GeoTopoError, match="raster called 'city'"):
        gt.write_layer(town.venues(), tmp_path / "city.gpkg")
    assert query(tmp_path / "city.gpkg", "SELECT count(district) FROM city") == [(144,)]


def test_nothing_of_the_earlier_rows_stays_in_the_file(tmp_path):
    gt.write_layer(town.streets(author=np.full(144, "private " * 99)), tmp_path / "out.gpkg")
    gt.write_layer(town.streets(), tmp_path / "out.gpkg")
    assert b"private" not in (tmp_path / "out.gpkg").read_bytes()


def test_a_file_whose_writer_was_killed_is_read_as_it_was(tmp_path):
    live, killed = tmp_path / "live.gpkg", tmp_path / "killed.gpkg"
    gt.write_layer(town.streets(), f"{live}|layername=streets")
    with closing(sqlite3.connect(live, isolation_level=None)) as writer:
        # The small cache makes SQLite write into the file before the commit.
        writer.executescript(
            "PRAGMA cache_size = 1; BEGIN; DELETE FROM streets; CREATE TABLE a AS SELECT zeroblob(1000000)"
        )
        for suffix in "", "-journal":
            shutil.copy(f"{live}{suffix}", f"{killed}{suffix}")
    assert len(gt.read_layer(killed)) == 144
