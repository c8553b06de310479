import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely

from geotopo_core.errors import Cancelled, GeoTopoError
from geotopo_core.io import atomic, geopackage
from geotopo_core.io.atomic import atomic_path, check_output
from geotopo_core.io.layer import Layer
from geotopo_core.io.layers import read_layer, write_layer

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits and links")
windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' sharing modes and access lists")


def points(n):
    return Layer("points", np.random.default_rng(0).random((n, 2)), "EPSG:4326", {"n": np.arange(n)})


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_cancel_or_writing_nothing_changes_nothing(tmp_path):
    (tmp_path / "out.txt").write_text("earlier")
    with pytest.raises(Cancelled), atomic_path(tmp_path / "out.txt") as draft:
        draft.write_text("half")
        raise Cancelled
    with atomic_path(tmp_path / "out.txt"):
        pass
    assert contents(tmp_path) == {"out.txt": b"earlier"}


@posix
def test_a_kill_leaves_the_earlier_file_and_nothing_in_sight(tmp_path):
    (tmp_path / "out.txt").write_text("earlier")
    script = """
import os, signal, sys
from geotopo_core.io.atomic import atomic_path
with atomic_path(sys.argv[1]) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out.txt"]).returncode == -signal.SIGKILL
    assert (tmp_path / "out.txt").read_text() == "earlier"
    assert [file.name for file in tmp_path.iterdir() if not file.name.startswith(".")] == ["out.txt"]


@posix
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("share", [0.3, 0.999])
@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".fgb", ".csv"])
def test_a_full_disk_leaves_the_earlier_output(tmp_path, suffix, share):
    import resource

    write_layer(points(5000), tmp_path / f"whole{suffix}")
    room = int(share * (tmp_path / f"whole{suffix}").stat().st_size)
    write_layer(points(3), tmp_path / f"out{suffix}")
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(GeoTopoError, match="disk has room"):
            write_layer(points(5000), tmp_path / f"out{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.fixture
def as_on_windows(monkeypatch):
    """Files in this set cannot be moved or deleted. Windows sees to that itself, while they are open."""
    held = set()

    def refusing(operation):
        def call(*paths, **options):
            if held & {Path(path) for path in paths}:
                raise PermissionError(13, "in use")
            return operation(*paths, **options)

        return call

    if sys.platform != "win32":
        for name in ("replace", "unlink"):
            monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    return held


@contextmanager
def loaded(path, held):
    """GDAL has the layer open, as it has for QGIS."""
    with pyogrio.raw.open_arrow(path):
        held.update(path.with_suffix(suffix) for suffix in (path.suffix, ".shx", ".dbf"))
        with pytest.raises(PermissionError):
            path.unlink()
        yield


@pytest.mark.parametrize("count", [3, 900])
@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".fgb", ".csv"])
def test_a_loaded_layer_gets_the_new_result(tmp_path, as_on_windows, suffix, count):
    path = tmp_path / f"out{suffix}"
    write_layer(points(50), path)
    names = contents(tmp_path).keys()
    with loaded(path, as_on_windows):
        write_layer(points(count), path)
    assert read_layer(path).numbers("n").tolist() == list(range(count))
    assert contents(tmp_path).keys() == names


@pytest.mark.parametrize("name", ["out.gpkg", "out.sqlite"])
def test_who_has_a_database_open_sees_the_new_rows(tmp_path, as_on_windows, name):
    path, query = tmp_path / name, "SELECT sum(n) FROM out"
    write_layer(points(5), path)
    with closing(sqlite3.connect(path)) as reader:
        as_on_windows.add(path)
        assert reader.execute(query).fetchall() == [(10,)]
        write_layer(points(6), path)
        assert reader.execute(query).fetchall() == [(15,)]
        assert reader.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_the_open_index_of_an_earlier_shapefile_hides_no_new_row(tmp_path, as_on_windows):
    path = tmp_path / "out.shp"
    wkb = shapely.to_wkb(points(3).shapes())
    pyogrio.raw.write(path, wkb, [], [], geometry_type="Point", crs="EPSG:4326", spatial_index=True)
    with path.with_suffix(".qix").open("rb"):
        as_on_windows.add(path.with_suffix(".qix"))
        write_layer(points(90), path)
    assert len(pyogrio.raw.read(path, bbox=(0, 0, 0.5, 1))[2]) == (points(90).geometry[:, 0] < 0.5).sum()


def test_a_shapefile_with_a_locked_part_is_put_back_whole_and_the_run_is_kept(
    tmp_path, as_on_windows, monkeypatch
):
    path, copy = tmp_path / "out.shp", shutil.copyfile
    write_layer(points(3), path)
    before = contents(tmp_path)

    def locked(source, destination):
        if destination == tmp_path / "out.shx" and source.read_bytes() != before["out.shx"]:
            raise PermissionError(13, "in use")
        return copy(source, destination)

    monkeypatch.setattr(shutil, "copyfile", locked)
    with loaded(path, as_on_windows), pytest.raises(GeoTopoError, match="another program") as error:
        write_layer(points(9), path)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before
    assert len(read_layer(str(error.value).split("'")[-2])) == 9


@pytest.mark.parametrize(("name", "writer"), [("out.gpkg", geopackage), ("out.sqlite", atomic)])
def test_a_database_that_stays_locked_is_unharmed_and_the_run_is_kept(
    tmp_path, as_on_windows, monkeypatch, name, writer
):
    path = tmp_path / name
    write_layer(points(3), path)
    monkeypatch.setattr(writer, "_LOCK_TIMEOUT_S", 0.01)
    with (
        closing(sqlite3.connect(path)) as reader,
        pytest.raises(GeoTopoError, match="another program") as error,
    ):
        as_on_windows.add(path)
        reader.executescript("BEGIN; SELECT * FROM out")
        write_layer(points(9), path)
    assert [len(read_layer(file)) for file in (path, str(error.value).split("'")[-2])] == [3, 9]


@windows
def test_a_file_that_is_open_in_excel_is_refused_before_the_work(tmp_path):
    import _winapi

    (tmp_path / "out.csv").touch()
    handle = _winapi.CreateFile(
        str(tmp_path / "out.csv"), _winapi.GENERIC_READ, 1, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    try:
        with pytest.raises(GeoTopoError, match="has the file open"):
            check_output(tmp_path / "out.csv")
    finally:
        _winapi.CloseHandle(handle)


def test_an_unwritable_folder_is_refused_at_once(tmp_path, monkeypatch):
    attempts = []

    def denied(path, mode):
        attempts.append(path)
        assert len(attempts) < 5
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "mkdir", denied)
    with pytest.raises(GeoTopoError, match="Access is denied"):
        check_output(tmp_path / "new" / "out.gpkg")


@windows
def test_an_output_has_the_rights_of_its_folder(tmp_path, monkeypatch):
    """Python turns the mode 0o700 into an owner-only access list, which a file keeps when it is moved."""
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: modes.append(mode) or mkdir(path, mode))
    write_layer(points(3), tmp_path / "out.csv")
    assert set(modes) == {0o777}


@posix
def test_an_input_is_known_under_another_name_and_a_private_output_stays_private(tmp_path):
    (tmp_path / "in.csv").write_text("mine")
    (tmp_path / "in.csv").chmod(0o600)
    (tmp_path / "link.csv").symlink_to("in.csv")
    with pytest.raises(GeoTopoError, match="also an input"):
        write_layer(points(1), tmp_path / "link.csv", inputs=[tmp_path / "in.csv"])
    write_layer(points(1), tmp_path / "link.csv")
    assert (tmp_path / "in.csv").read_text().startswith("WKT,n")
    assert (tmp_path / "in.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "n_moves", "n_rows"), [("a.shp", 1, 2), ("a.shp", 3, 2), ("a.shp", 8, 2), ("a.geojson", 1, 3)]
)
def test_ctrl_c_during_a_move_leaves_one_whole_output(tmp_path, monkeypatch, name, n_moves, n_rows):
    path, move, moves = tmp_path / name, Path.replace, []
    write_layer(Layer("a", np.ones((2, 2)), "EPSG:4326", {"n": np.arange(2)}), path)

    def interrupted(source, destination):
        moves.append(move(source, destination))
        if len(moves) == n_moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_layer(Layer("a", np.ones((3, 2)), "EPSG:4326", {"n": np.arange(3)}), path)
    assert read_layer(path).numbers("n").tolist() == list(range(n_rows))
