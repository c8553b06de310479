import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
import shapely
from matplotlib.text import Text
from PIL import Image

from geotopo_core import GeoTopoError, Layer
from geotopo_core.report.maps import side_by_side, type_map
from geotopo_core.report.pictures import png_bytes, save_png
from geotopo_core.style.palette import UNTYPED, channels, paler, type_colours

# Four streets of 1 km that run north, 300 m apart.
STREETS = Layer(
    "streets",
    shapely.linestrings([[(5e5 + 300 * i, 0), (5e5 + 300 * i, 1000)] for i in range(4)]),
    "EPSG:32631",
)
TYPES = np.array([2, 1, 2, 0])


def colours_across(figure):
    """The palette's colours along the middle of the picture, from left to right."""
    pixels = np.asarray(Image.open(BytesIO(png_bytes(figure))).convert("RGB"))
    known = {channels(c): c for c in [UNTYPED, *type_colours(3), *map(paler, type_colours(3))]}
    row = [known.get(tuple(pixel)) for pixel in pixels[len(pixels) // 2].tolist()]
    return [colour for colour, before in zip(row[1:], row, strict=False) if colour and colour != before]


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def test_streets_take_their_types_colours():
    figure = type_map(STREETS, TYPES, ["Shops", "Homes"], share=np.array([1, 0.6, 0.3, 0]), credit="© Us")
    first, second = type_colours(2)
    assert colours_across(figure) == [second, first, paler(second), UNTYPED]
    assert {"1  Shops", "2  Homes", "No type", "© Us"} <= set(texts(figure))


def test_the_scale_bar_is_true():
    figure = type_map(STREETS, TYPES, ["a", "b"])
    (axes,) = figure.axes
    bar = axes.lines[0]
    ends = (bar.get_transform() - axes.transData).transform(bar.get_xydata())
    assert ends[1, 0] - ends[0, 0] == pytest.approx(200)
    assert "200 m" in texts(figure)


def test_side_by_side():
    figure = side_by_side(STREETS, {"A": np.array([1, 1, 2, 2]), "B": np.array([3, 3, 3, 1])})
    first, second, third = type_colours(3)
    assert colours_across(figure) == [first, first, second, second, third, third, third, first]
    assert [axes.get_title("left") for axes in figure.axes] == ["A", "B"]


def test_names_are_not_formulas(tmp_path):
    names = [r"$5 to \bad{ $10", "a\x00b\ud800", "long " * 500]
    save_png(type_map(STREETS, TYPES, names, title="$^$"), tmp_path / "map.png")
    assert Image.open(tmp_path / "map.png").width < 2600


def test_a_picture_never_replaces_an_input(tmp_path):
    (path := tmp_path / "photo.png").write_bytes(b"mine")
    with pytest.raises(GeoTopoError, match="also an input"):
        save_png(type_map(STREETS, TYPES, ["a", "b"]), path, inputs=[path])
    assert path.read_bytes() == b"mine"


def test_worker_threads_draw_alike_without_pyplot(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: png_bytes(type_map(STREETS, TYPES, ["a", "b"])), range(2))
    assert first == second
