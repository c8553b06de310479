import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from geotopo_core.photos.decode import Unreadable, open_upright
from tests.pictures import picture, save

SIZE = (60, 40)
T = Image.Transpose
# How a camera stores an upright picture under each orientation.
STORED = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def difference(path, upright):
    return np.abs(np.asarray(open_upright(path, SIZE), float) - np.asarray(upright.resize(SIZE))).mean()


def turned(image, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    return {
        "image": image.transpose(STORED[orientation]) if orientation > 1 else image,
        "exif": exif.tobytes(),
    }


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("suffix", "loss"), [("png", 0), ("tif", 0), ("jpg", 4), ("webp", 4), ("heic", 4)])
def test_every_orientation_and_format_gives_the_upright_picture(tmp_path, suffix, loss, orientation):
    upright = picture("leaves", size=(160, 120))
    quality = {"quality": 95} if loss else {}
    assert (
        difference(save(tmp_path / f"a.{suffix}", **turned(upright, orientation), **quality), upright) <= loss
    )


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
def test_a_reduced_frame_of_odd_size_is_not_shifted(tmp_path, orientation):
    upright = picture(size=(801, 601))
    assert difference(save(tmp_path / "a.jpg", **turned(upright, orientation), quality=95), upright) < 2.5


def test_a_panorama_keeps_its_ends(tmp_path):
    panorama = Image.new("RGB", (1920, 640))
    panorama.paste("red", (0, 0, 100, 640))
    panorama.paste("blue", (1820, 0, 1920, 640))
    pixels = np.asarray(open_upright(save(tmp_path / "a.jpg", panorama), (299, 299)))
    assert pixels[150, 0, 0] > 240 and pixels[150, -1, 2] > 240


@pytest.mark.parametrize(("mode", "suffix"), [("L", "jpg"), ("CMYK", "jpg"), ("CMYK", "tif"), ("P", "png")])
def test_other_colour_modes(tmp_path, mode, suffix):
    image = picture().convert(mode)
    assert difference(save(tmp_path / f"a.{suffix}", image), image.convert("RGB")) < 3


@pytest.mark.parametrize(
    ("kind", "white", "suffix"), [("u2", 65535, "png"), (">u2", 65535, "tif"), ("f4", 1, "tif")]
)
def test_deep_greys_are_scaled_not_clipped(tmp_path, kind, white, suffix):
    grey = picture().convert("L")
    deep = Image.fromarray((np.asarray(grey, float) * white / 255).astype(kind))
    assert difference(save(tmp_path / f"a.{suffix}", deep), grey.convert("RGB")) < 1


def test_what_is_transparent_shows_white(tmp_path):
    hidden = picture()
    hidden.putalpha(0)
    assert difference(save(tmp_path / "a.png", hidden), Image.new("RGB", SIZE, "white")) == 0


def test_broken_exif_leaves_the_picture_readable(tmp_path):
    assert difference(save(tmp_path / "a.jpg", exif=b"Exif\0\0nonsense"), picture()) < 4


def png_header(side):
    chunks = [b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0), b"IDAT"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda whole: whole[: len(whole) // 2], "truncated"),
        (lambda _: b"Dear diary", "not a JPEG"),
        (lambda _: b"", "not a JPEG"),
        (lambda _: png_header(12_500), "more than 150 megapixels"),
        (lambda _: png_header(90_000), "more than 150 megapixels"),
    ],
)
def test_a_bad_file_gives_its_reason(tmp_path, spoil, reason):
    path = save(tmp_path / "a.jpg")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(Unreadable, match=reason):
        open_upright(path, SIZE)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs POSIX pipes")
def test_only_plain_files_are_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    for path, reason in [
        (tmp_path / "pipe.jpg", "not found"),
        ("", "no path"),
        ("https://a.invalid/a.jpg", "web"),
    ]:
        with pytest.raises(Unreadable, match=reason):
            open_upright(path, SIZE)
