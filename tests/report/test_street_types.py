"""The report in a real browser."""

from io import BytesIO

import numpy as np
import pytest
import shapely
from PIL import Image

from geotopo_core import Layer
from geotopo_core.report.street_types import Card, TypedStreets, write_type_report
from geotopo_core.style.palette import channels, paler, type_colours

# Five streets of 1 km that run north, 200 m apart, after a row with no line.
LINES = shapely.linestrings([[(5e5 + 200 * i, 0), (5e5 + 200 * i, 1000)] for i in range(5)])
LAYER = Layer("streets", np.array([None, *LINES]), "EPSG:32631")
FIRST, SECOND = type_colours(2)
AWKWARD = [
    "</script><script>alert(1)</script>",
    '"><img src=x onerror=alert(2)><!--',
    "{{ 7 * 7 }} &amp; \\u0041 \u2028 `${1}`",
    "銀座通り ถนนข้าวสาร شارع الحمرا 🍣",
]


@pytest.fixture
def report(tmp_path, visit):
    def build(names=("Shops", "Homes"), text="Middle Street"):
        types, share = np.array([0, 1, 1, 2, 2, 0]), np.array([0, 1, 0.4, 0.57, 1, 0])
        streets = TypedStreets(LAYER, types, share, ["", "West", "", text, "East", ""], ["own data"] * 6)
        cards = [Card(name, 2000, 0.5, 2, {text: [text]}, {}, [], {3: text}) for name in names]
        write_type_report(tmp_path / "r.html", streets, cards, [text], title=text, summary=text, credit=text)
        page = visit(tmp_path / "r.html")
        page.wait_for_selector("body[data-drawn]")
        return page

    return build


def colours_on(page):
    """The type colours across the middle of the map, once it has come to rest."""
    page.locator("#map canvas[style*='scale']").wait_for(state="detached")
    pixels = np.asarray(Image.open(BytesIO(page.locator("#map").screenshot())).convert("RGB"))
    known = {channels(colour): colour for colour in (FIRST, SECOND, paler(FIRST))}
    row = [known.get(tuple(pixel)) for pixel in pixels[len(pixels) // 2].tolist()]
    return [colour for colour, before in zip(row[1:], row, strict=False) if colour and colour != before]


def test_a_type_can_be_picked_out(report):
    page = report()
    everything = [FIRST, paler(FIRST), SECOND, SECOND]
    assert colours_on(page) == everything
    page.click("[data-type='2']")
    assert colours_on(page) == [SECOND, SECOND]
    page.click("[data-show='1']")
    assert colours_on(page) == [FIRST, paler(FIRST)]
    page.click("[data-type='1']")
    assert colours_on(page) == everything


def test_zooming_and_dragging(report):
    page = report()
    assert page.text_content("#scale") == "200 m"
    page.dblclick("#map")
    page.mouse.wheel(0, -250)
    page.wait_for_selector("#scale:text-is('50 m')")
    assert colours_on(page) == [SECOND]
    page.drag_and_drop(
        "#map", "#map", source_position={"x": 100, "y": 300}, target_position={"x": 600, "y": 300}
    )
    assert colours_on(page) == [paler(FIRST)]
    page.click("[data-zoom='0']")
    assert len(colours_on(page)) == 4


def test_the_map_survives_being_hidden(report):
    page = report()
    for hidden in (True, False):
        page.locator("main").evaluate("(main, hidden) => { main.hidden = hidden }", hidden)
        page.screenshot()
    assert len(colours_on(page)) == 4


def test_a_typical_street_is_shown_on_the_map(report):
    page = report()
    page.click("[data-zoom='2']")
    page.locator("#map").press("ArrowLeft")
    page.click("[data-street='3']")
    colours_on(page)
    page.hover("#map")
    assert page.locator("#tip > *").all_text_contents() == ["Middle Street", "2  Homes (57%)", "own data"]


@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_stays_text(report, text):
    page = report([text, "b"], text)
    page.hover("#map")
    for element in ("h1", ".summary", "#legend bdi", "h3 bdi", "dt", ".word", "dd a", "#tip b"):
        assert page.locator(element).first.text_content() == text
    assert page.locator("img").count() == 0


def test_long_names_and_many_types_fit_a_phone(report):
    page = report(["x" * 300, *map(str, range(249))], "y" * 300)
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.locator("article").count() == 250
    assert page.evaluate("document.documentElement.scrollWidth") == 380
