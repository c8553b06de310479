import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from geotopo_core.errors import Cancelled, GeoTopoError
from geotopo_core.files.atomic import atomic_path
from geotopo_core.files.layers import write_layer
from geotopo_core.layer import Layer

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits and links")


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
from geotopo_core.files.atomic import atomic_path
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


def test_a_shapefile_with_a_locked_part_is_put_back_whole(tmp_path, monkeypatch):
    write_layer(points(3), tmp_path / "out.shp")
    before, replace = contents(tmp_path), Path.replace

    def locked(source, destination):
        if source.name == "out.shx" and destination.parent == tmp_path:
            raise PermissionError(13, "in use")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(GeoTopoError, match="in use"):
        write_layer(points(9), tmp_path / "out.shp")
    assert contents(tmp_path) == before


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
