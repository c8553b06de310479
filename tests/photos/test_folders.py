import sys
from pathlib import Path

import numpy as np
import pytest

from geotopo_core.io.layer import Layer
from geotopo_core.photos.folders import paths_in


def resolved(text):
    return paths_in(Layer("photos", columns={"path": np.array([text], object)}), "path")[0]


@pytest.mark.parametrize(
    "address",
    [
        "file://server/share/a b.jpg",
        "FILE://server/share/a%20b.jpg",
        "file:////server/share/a b.jpg",
        "file://///server/share/a b.jpg",
        r"file:///\\server\share\a b.jpg",
        r"\\server\share\a b.jpg",
    ],
)
def test_a_photo_on_a_share_keeps_its_host(address):
    assert resolved(address) == str(Path("//server/share/a b.jpg"))


@pytest.mark.parametrize("start", ["file:/", "file:///", "file://localhost/"])
def test_a_local_address_is_its_path(start, tmp_path):
    path = tmp_path / "Töölö #1.jpg"
    assert resolved(start + path.as_posix().lstrip("/")) == resolved(path.as_uri()) == str(path)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has drives")
def test_a_drive_is_not_taken_for_a_host():
    assert resolved("file://D:/photos/a.jpg") == r"D:\photos\a.jpg"
