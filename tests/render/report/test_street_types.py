"""The report in a real browser."""

import pytest

from geotopo_core.render.style.palette import LAND, paler
from tests.five_streets import EVERYTHING, HOMES, SHOPS, assert_whole_on_paper, colours_across, write_report

PHONE = {"viewport": {"width": 380, "height": 700}, "has_touch": True, "is_mobile": True}
AWKWARD = [
    "</script><script>alert(1)</script>",
    '"><img src=x onerror=alert(2)><!--',
    "{{ 7 * 7 }} &amp; \\u0041 `${1}`",
    "銀座通り ถนนข้าวสาร شارع الحمرا 🍣",
]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("report") / "report.html")


@pytest.fixture
def report(file, visit):
    def opened(path=file, **device):
        page = visit(path, **device)
        page.wait_for_selector("body[data-drawn=all]")
        return page

    return opened


def colours_on(page):
    """The colours across the middle of the map, once it has come to rest."""
    page.locator("#map canvas[style*='scale']").wait_for(state="detached")
    return colours_across(page.locator("#map").screenshot())


def found(page, text):
    page.fill("#search input", text)
    return page.locator("#found bdi").all_text_contents()


def touch(page, *points):
    """One finger, through points on the map."""
    box, session = page.locator("#map").bounding_box(), page.context.new_cdp_session(page)
    for index, (x, y) in enumerate(points):
        finger = {"x": box["x"] + box["width"] / 2 + x, "y": box["y"] + box["height"] / 2 + y}
        session.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if index else "touchStart", "touchPoints": [finger]},
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_type_can_be_picked_out(report):
    page = report()
    assert colours_on(page) == EVERYTHING
    page.click("[data-type='2']")
    assert colours_on(page) == EVERYTHING[2:]
    page.click("[data-show='1']")
    assert colours_on(page) == [SHOPS, paler(SHOPS), LAND["park"]]
    page.click("[data-type='1']")
    assert colours_on(page) == EVERYTHING


def test_zooming_and_dragging(report):
    page = report()
    assert page.text_content("#scale") == "100 m"
    page.dblclick("#map")
    page.mouse.wheel(0, -250)
    page.wait_for_selector("#scale:text-is('20 m')")
    assert colours_on(page) == [HOMES]
    page.drag_and_drop(
        "#map", "#map", source_position={"x": 100, "y": 300}, target_position={"x": 600, "y": 300}
    )
    assert colours_on(page) == [paler(SHOPS)]
    page.click("[data-zoom='0']")
    assert colours_on(page) == EVERYTHING


def test_the_streets_in_view_are_named(report):
    page = report()
    page.evaluate(
        "() => { written = []; CanvasRenderingContext2D.prototype.fillText = text => written.push(text) }"
    )
    page.click("[data-zoom='2']")
    colours_on(page)
    assert sorted(page.evaluate("written")) == ["Middle Street", "Middleton Rd"]


def test_the_map_survives_being_hidden(report):
    page = report()
    for hidden in (True, False):
        page.locator("main").evaluate("(main, hidden) => { main.hidden = hidden }", hidden)
        page.screenshot()
    assert colours_on(page) == EVERYTHING


def test_a_street_is_found_as_people_type_it(report):
    page = report()
    assert found(page, " MIDDLE") == ["Middle Street", "Middleton Rd"]
    assert found(page, "toolon") == found(page, "katu") == ["Töölönkatu"]
    assert found(page, "middle st.") == found(page, "street, middle") == ["Middle Street"]
    assert found(page, "Middleton Road") == ["Middleton Rd"]
    assert found(page, "(nowhere") == []
    assert page.text_content("#found") == "No street has that name."


@pytest.mark.parametrize("way", ["search", "card"])
def test_the_whole_street_is_told_with_its_mix_and_reasons(report, way):
    page = report()
    found(page, "middle")
    page.click("#found li" if way == "search" else "[data-row='3']")
    assert " ".join(page.inner_text("#street").split()) == (
        "Middle Street 1.0 km in 2 segments. Its types, and why: 1 Neighbourhood shops 55% "
        "On one stretch: 9 bars in 250 m 2 Homes 45% On one stretch: houses on Middle Street ×"
    )
    colours_on(page)
    page.hover("#map")
    assert page.locator("#tip > *").all_text_contents() == [
        "Middle Street",
        "2  Homes (57%)",
        "houses on Middle Street",
    ]


def test_a_street_without_a_name_is_told_alone(report):
    page = report()
    page.click("#map", position={"x": page.locator("#map").bounding_box()["width"] / 2 - 144, "y": 300})
    assert " ".join(page.inner_text("#street").split()) == (
        "A street without a name 1.0 km 1 Neighbourhood shops 40% 2 Homes 30% Other types 30% ×"
    )


def test_the_keyboard_alone_reads_streets(report):
    page = report()
    page.keyboard.press("Tab")
    page.keyboard.type("mid")
    for key in ("ArrowUp", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.text_content("#street[aria-live] h3") == "Middleton Rd"
    for key in ("Tab", "+", *["ArrowLeft"] * 20, "Enter"):
        page.keyboard.press(key)
    assert page.text_content("#street h3") == "Töölönkatu"
    assert "3 bakeries" in page.text_content("#street")
    page.keyboard.press("Escape")
    assert page.text_content("#street") == ""


def test_a_shaky_tap_reads_a_street_and_a_swipe_then_scrolls_the_page(report):
    page = report(**PHONE)
    touch(page, (4, 0), (6, 1), (7, 3))
    assert page.is_visible("#tip") and "Here: 2  Homes (57%)" in page.text_content("#street")
    touch(page, *[(0, 100 - 40 * step) for step in range(6)])
    page.wait_for_function("() => scrollY > 50")
    page.click("#street > button")
    assert colours_on(page)[-1] == LAND["park"] and page.locator("#map.zoomed").count() == 0


def test_the_city_cannot_be_dragged_out_of_view(report):
    page = report(**PHONE)
    page.tap("[data-zoom='2']")
    for _ in range(4):
        touch(page, (-150, 0), (0, 0), (150, 0))
    assert colours_on(page)[0] == SHOPS


def test_a_table_says_when_it_hides_columns(report):
    page = report(**PHONE)
    assert page.is_visible(".cue") and page.get_attribute(".scroller", "tabindex") == "0"
    page = report(viewport={"width": 1280, "height": 900})
    page.add_style_tag(content="main { max-width: none; width: 4000px }")
    page.wait_for_selector(".cue", state="hidden")


def test_without_javascript_the_map_is_a_picture(file, visit):
    page = visit(file, java_script_enabled=False)
    assert colours_across(page.locator("#still").screenshot()) == EVERYTHING
    assert "1  Neighbourhood shops, 43%" in page.get_attribute("#still", "alt")
    assert not page.is_visible("#search") and not page.is_visible("#help")


@pytest.mark.parametrize("orientation", ["landscape", "portrait"])
def test_on_paper(report, orientation):
    page = report()
    assert_whole_on_paper(page.pdf(format="A4", landscape=orientation == "landscape"), orientation)
    page.emulate_media(media="print")
    assert page.is_visible("#still") and not page.is_visible("#map")


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_stays_text(report, text, tmp_path):
    page = report(write_report(tmp_path / "r.html", [text, "b"], text))
    page.click("#map")
    assert found(page, text)[0] == text
    page.hover("#map")
    for part in (
        "h1",
        ".finding",
        "#legend bdi",
        "article h3 bdi",
        "dt bdi",
        ".word",
        "dd a",
        "#tip b",
        "#street h3",
    ):
        assert page.locator(part).first.text_content() == text
    assert page.locator("img").count() == 3


def test_long_names_and_many_types_fit_a_phone(report, tmp_path):
    page = report(write_report(tmp_path / "r.html", ["x" * 300, *map(str, range(59))], "y" * 300), **PHONE)
    page.tap("#map")
    assert page.locator("article").count() == 60
    assert page.evaluate("document.documentElement.scrollWidth") == 380
