import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import shapely
from matplotlib.text import Text
from PIL import Image

from geotopo_core import GeoTopoError, Layer, Progress
from geotopo_core.render.land import land_to_draw
from geotopo_core.render.report import Basemap, Map
from geotopo_core.render.report.maps import plain_map, poster
from geotopo_core.render.report.pictures import png_bytes, save_png, small_png
from geotopo_core.render.report.small_maps import class_maps
from geotopo_core.render.style.palette import CASINGS, LAND, UNTYPED, paler, ramp_colours, type_colours
from geotopo_core.render.style.symbology import by_class, by_range, by_type
from tests.five_streets import HOMES, SHOPS, USES, colours_across

CRS = "EPSG:32631"
# Four streets of 1 km that run north, 300 m apart.
STREETS = Layer(
    "streets",
    shapely.linestrings([[(5e5 + 300 * i, 0), (5e5 + 300 * i, 1000)] for i in range(4)]),
    CRS,
    {"name": np.array(["Ash Way", "$5 \\bad{ $ Row", "\U0010fffd Road", "x" * 400], object)},
)
TYPES = {"gt_type": np.array([2, 1, 2, 0])}
KNOWN = [
    UNTYPED,
    SHOPS,
    HOMES,
    paler(HOMES),
    *CASINGS.values(),
    *LAND.values(),
    *type_colours(3),
    *ramp_colours(2),
]


def map_of(names=("Shops", "Homes"), title="", land=None, credit="", **columns):
    return poster(Map(Basemap(STREETS, land), by_type(names, USES, TYPES | columns), title), credit)


def drawn(figure):
    return colours_across(small_png(figure), KNOWN)


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def test_streets_take_their_uses_colours_and_main_roads_a_casing():
    movement = np.array(["local", "main", None, None])
    figure = map_of(
        credit="© Us",
        gt_type=np.array([1, 1, 2, 0]),
        gt_share=np.array([1, 0.6, 0.3, 0]),
        gt_movement=movement,
    )
    assert drawn(figure) == [SHOPS, CASINGS["main"], SHOPS, CASINGS["main"], paler(HOMES), UNTYPED]
    assert {"1  Shops", "2  Homes", "No type", "Main road", "© Us"} <= set(texts(figure))
    assert "Motorway" not in texts(figure)


def test_streets_are_named_where_the_name_fits_and_a_font_has_its_letters():
    assert {"Ash Way", "\U0010fffd Road", "x" * 400} & set(texts(map_of())) == {"Ash Way"}


def test_parks_and_water_lie_under_the_streets():
    lake = shapely.box(5e5 + 100, -9e5, 5e5 + 500, 9e5).difference(
        shapely.box(5e5 + 350, 400, 5e5 + 400, 600)
    )
    bow_tie = shapely.Polygon([(5e5 + 700, 0), (5e5 + 800, 1500), (5e5 + 700, 1500), (5e5 + 800, 0)])
    shapes = np.array([lake, bow_tie, None, shapely.box(5e5, 0, 5e5 + 900, 900)])
    figure = map_of(
        land=Layer("land", shapes, CRS, {"cover": np.array(["water", "nature", "park", "campus"])})
    )
    for name in figure.axes[0].texts:
        name.set_visible(False)
    water, park = LAND["water"], LAND["park"]
    assert drawn(figure) == [HOMES, water, SHOPS, water, water, HOMES, park, UNTYPED]
    assert {"Park or nature", "Water"} <= set(texts(figure))


@pytest.mark.parametrize("shapes", [[], [None], [shapely.box(0, 9e5, 9, 10e5)]])
def test_land_that_is_out_of_sight(shapes):
    land = Layer("land", np.array(shapes, object), CRS, {"cover": np.array(["park"] * len(shapes), object)})
    assert Basemap(STREETS, land).land_legend == {}


def test_zones_are_filled_by_value_and_keep_their_holes():
    rings = [shapely.box(5e5 + x, -y, 5e5 + 900 - x, y).exterior for x, y in [(0, 400), (300, 100)]]
    zones = Layer(
        "zones", np.array([shapely.Polygon(rings[0], rings[1:]), shapely.box(501e3, -300, 502e3, 300)]), CRS
    )
    symbology = by_range({"n": np.array([7.0, np.nan])}, "n", [5], missing="No count")
    assert symbology.labels == ["Up to 5", "Over 5"]
    assert drawn(plain_map(Map(Basemap(zones), symbology), 4)) == [ramp_colours(2)[1]] * 2 + [UNTYPED]


def test_the_scale_bar_is_true():
    figure = map_of()
    (axes,) = figure.axes
    bar = axes.lines[0]
    ends = (bar.get_transform() - axes.transData).transform(bar.get_xydata())
    assert ends[1, 0] - ends[0, 0] == pytest.approx(200)
    assert "200 m" in texts(figure)


def test_numbered_classes_take_the_numbered_colours():
    first, _, third = type_colours(3)
    figure = plain_map(Map(Basemap(replace(STREETS, columns={})), by_class([3, 3, 3, 1], "abc")), 4)
    assert drawn(figure) == [third, third, third, first]


def test_each_class_has_a_small_map():
    upright = Basemap(replace(STREETS, geometry=STREETS.geometry[[0, 1, 3, 2]]))
    maps = class_maps(Map(upright, by_type(["a", "b"], USES, TYPES)))
    assert [colours_across(png) for png in maps] == [[SHOPS], [HOMES, HOMES]]


def test_names_are_not_formulas(tmp_path):
    save_png(map_of([r"$5 to \bad{ $10 a\x00b\ud800", "long " * 500], "$^$ " * 500), tmp_path / "map.png")
    assert Image.open(tmp_path / "map.png").width < 3300


def test_a_picture_never_replaces_an_input(tmp_path):
    (path := tmp_path / "photo.png").write_bytes(b"mine")
    with pytest.raises(GeoTopoError, match="also an input"):
        save_png(map_of(), path, inputs=[path])
    assert path.read_bytes() == b"mine"


def test_worker_threads_draw_alike_without_pyplot(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: png_bytes(map_of()), range(2))
    assert first == second


def test_the_sea_fades_out_where_its_data_ends_but_not_at_the_shore():
    """A bay east of the streets, whose data ends in a straight line to the north."""
    shore = [(5e5 + 920 + 20 * (y % 100 > 0), y) for y in range(-3000, 1050, 50)]
    bay = shapely.Polygon([*shore, (5e5 + 9000, 1000), (5e5 + 9000, -3000)])
    land = land_to_draw(Layer("land", np.array([bay]), CRS, {"cover": np.array(["water"], object)}), STREETS)
    fades = land.geometry[land.column("cover") == "fade"]
    layers = [shapely.contains_xy(fades, 5e5 + 950, y).sum() for y in (999, 970, 500)]
    assert layers[0] == 20 > layers[1] > layers[2] == 0


def test_a_straight_river_does_not_fade():
    river = shapely.LineString([(5e5 + 500, 3000), (5e5 + 3000, 500)]).buffer(150)
    land = Layer("land", np.array([river]), CRS, {"cover": np.array(["water"], object)})
    assert land_to_draw(land, STREETS).texts("cover") == ["water"]


def test_a_picture_can_be_cancelled_while_it_is_rendered():
    checks = []
    figure = plain_map(Map(Basemap(STREETS), by_type("ab", USES, TYPES)), 4, Progress(checks.append))
    checks.clear()
    small_png(figure)
    assert len(checks) >= 3
