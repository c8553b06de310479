import sys
from pathlib import Path

import numpy as np
import pytest

from geotopo_core.errors import GeoTopoError
from geotopo_core.io.layer import Layer
from geotopo_core.photos.layers import paths_in, photo_layer
from tests.pictures import logged, save


def test_a_folder_tree_lists_every_photo_with_its_place_or_reason(tmp_path):
    save(tmp_path / "2024/a.JPG", lonlat=(10, -20))
    save(tmp_path / "b.png")
    save(tmp_path / ".thumbnails/b.png")
    for name in ("c.jpg", "._b.png", "notes.txt"):
        (tmp_path / name).write_text("text")
    (tmp_path / "2024/loop").symlink_to(tmp_path)
    lines, progress = logged()
    layer = photo_layer(tmp_path, progress=progress)
    assert layer.texts("gt_path") == [str(tmp_path / name) for name in ("2024/a.JPG", "b.png", "c.jpg")]
    np.testing.assert_array_equal(layer.centres(), [[10, -20], [np.nan] * 2, [np.nan] * 2])
    assert layer.texts("gt_problem") == ["", "no location", "not a JPEG, PNG, WebP, TIFF or HEIC picture"]
    assert "notes.txt" in lines[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_name_that_no_layer_can_hold_is_reported(tmp_path):
    save(tmp_path / "k\udcf6ln.jpg")
    save(tmp_path / "köln.jpg")
    lines, progress = logged()
    assert len(photo_layer(tmp_path, progress=progress)) == 1
    assert "k?ln.jpg" in lines[0]


def test_a_folder_without_photos(tmp_path):
    with pytest.raises(GeoTopoError, match="holds no JPEG"):
        photo_layer(tmp_path)


def test_paths_as_people_write_them(tmp_path):
    photo = save(tmp_path / "my pictures/ä.jpg", lonlat=(1, 2))
    spellings = ["my pictures/ä.jpg", ".\\my pictures\\ä.jpg", f" {photo} ", photo.as_uri(), f'"""{photo}"""']
    table = tmp_path / "photos.csv"
    table.write_text("id,Bild,lon,lat\n" + "".join(f"7,{path},5,6\n" for path in spellings), encoding="utf-8")
    layer = photo_layer(table)
    assert layer.texts("gt_path") == [str(photo)] * 5
    assert layer.texts("id") == ["7"] * 5
    np.testing.assert_array_equal(layer.centres(), [[5, 6]] * 5)


def test_a_table_without_coordinates_is_located_by_the_photos(tmp_path):
    save(tmp_path / "a.jpg", lonlat=(1, 2))
    (tmp_path / "photos.csv").write_text("id,file\n1,a.jpg\n2,gone.jpg\n3,\n")
    layer = photo_layer(tmp_path / "photos.csv")
    assert layer.centres()[0].tolist() == [1, 2]
    assert layer.texts("gt_problem") == ["", "file not found", "no path"]


def table(**columns):
    return Layer("photos", columns={name: np.array([str(value)], object) for name, value in columns.items()})


def test_the_field_whose_files_exist_is_the_path_field(tmp_path):
    photo = save(tmp_path / "a.jpg")
    assert photo_layer(table(filename="a.jpg", where=photo)).texts("gt_path") == [str(photo)]


def test_two_fields_of_different_photos_need_a_choice(tmp_path):
    layer = table(before=save(tmp_path / "a.jpg"), after=save(tmp_path / "b.jpg"))
    with pytest.raises(GeoTopoError, match="before and after"):
        photo_layer(layer)
    assert photo_layer(layer, "After").texts("gt_path") == [str(tmp_path / "b.jpg")]


def test_a_title_above_the_header_does_not_hide_the_coordinates(tmp_path):
    photo = str(save(tmp_path / "a.jpg", lonlat=(1, 2)))
    cells = {"Survey 2024": ["file", photo], "field_2": ["lon", "5"], "field_3": ["lat", "6"]}
    layer = photo_layer(Layer("photos", columns={name: np.array(cells[name], object) for name in cells}))
    assert layer.centres()[-1].tolist() == [5, 6]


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
