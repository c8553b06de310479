"""The interactive map in a real browser."""

import pytest

from geotopo_core.render.style.palette import LAND, paler
from tests.five_streets import (
    EVERYTHING,
    HOMES,
    SHOPS,
    assert_whole_on_paper,
    colours_across,
    words_in,
    write_report,
)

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
    page.locator(".viewport canvas[style*='scale']").wait_for(state="detached")
    return colours_across(page.locator(".viewport").screenshot())


def found(page, text):
    page.fill(".search input", text)
    return page.locator(".search ul bdi").all_text_contents()


def touch(page, *points):
    """One finger, through points on the map."""
    box, session = page.locator(".viewport").bounding_box(), page.context.new_cdp_session(page)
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
    page.click("[data-class='2']")
    assert colours_on(page) == EVERYTHING[2:]
    page.click("[data-only='1']")
    assert colours_on(page) == [SHOPS, paler(SHOPS), LAND["park"]]
    page.click("[data-class='1']")
    assert colours_on(page) == EVERYTHING


def test_zooming_and_dragging(report):
    page = report()
    assert page.text_content(".scale") == "100 m"
    page.dblclick(".viewport")
    page.mouse.wheel(0, -250)
    page.wait_for_selector(".scale:text-is('20 m')")
    assert colours_on(page) == [HOMES]
    page.drag_and_drop(
        ".viewport", ".viewport", source_position={"x": 100, "y": 300}, target_position={"x": 600, "y": 300}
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
    assert page.text_content(".search ul") == "No street has that name."


@pytest.mark.parametrize("way", ["search", "card"])
def test_the_whole_street_is_told_with_its_mix_and_reasons(report, way):
    page = report()
    found(page, "middle")
    page.click(".search ul li" if way == "search" else "[data-row='3']")
    assert " ".join(page.inner_text(".panel").split()) == (
        "Middle Street 1.0 km in 2 segments 1 Neighbourhood shops 55% "
        "On one stretch: 9 bars in 250 m 2 Homes 45% On one stretch: houses on Middle Street ×"
    )
    colours_on(page)
    page.hover(".viewport")
    assert page.locator(".tip > *").all_text_contents() == [
        "Middle Street",
        "2  Homes (57%)",
        "houses on Middle Street",
    ]


def test_a_street_without_a_name_is_told_alone(report):
    page = report()
    page.click(
        ".viewport", position={"x": page.locator(".viewport").bounding_box()["width"] / 2 - 144, "y": 300}
    )
    assert " ".join(page.inner_text(".panel").split()) == (
        "A street without a name 1.0 km 1 Neighbourhood shops 40% 2 Homes 30% Others 30% ×"
    )


def test_the_keyboard_alone_reads_streets(report):
    page = report()
    page.keyboard.press("Tab")
    page.keyboard.type("mid")
    for key in ("ArrowUp", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.text_content(".panel[aria-live] h3") == "Middleton Rd"
    for key in ("Tab", "+", *["ArrowLeft"] * 20, "Enter"):
        page.keyboard.press(key)
    assert page.text_content(".panel h3") == "Töölönkatu"
    assert "3 bakeries" in page.text_content(".panel")
    page.keyboard.press("Escape")
    assert page.text_content(".panel") == ""


def test_a_shaky_tap_reads_a_street_and_a_swipe_then_scrolls_the_page(report):
    page = report(**PHONE)
    touch(page, (4, 0), (6, 1), (7, 3))
    assert page.is_visible(".tip") and "Here: 2  Homes (57%)" in page.text_content(".panel")
    touch(page, *[(0, 100 - 40 * step) for step in range(6)])
    page.wait_for_function("() => scrollY > 50")
    page.click(".panel > button")
    assert colours_on(page)[-1] == LAND["park"] and page.locator(".viewport.zoomed").count() == 0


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
    assert colours_across(page.locator(".still").screenshot()) == EVERYTHING
    assert "1  Neighbourhood shops, 45%" in page.get_attribute(".still", "alt")
    assert not page.is_visible(".search") and not page.is_visible("#map-1-help")


@pytest.mark.parametrize("orientation", ["landscape", "portrait"])
def test_on_paper(report, orientation):
    page = report()
    assert_whole_on_paper(page.pdf(format="A4", landscape=orientation == "landscape"), orientation)
    page.emulate_media(media="print")
    assert page.is_visible(".still") and not page.is_visible(".viewport")


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_stays_text(report, text, tmp_path):
    page = report(write_report(tmp_path / "r.html", [text, "b"], text))
    page.click(".viewport")
    assert found(page, text)[0] == text
    page.hover(".viewport")
    for part in (
        "h1",
        ".finding",
        "[data-row]",
        ".tip b",
        ".panel h3",
    ):
        assert page.locator(part).first.text_content() == text
    assert page.text_content(".classes bdi") == f"1  {text}" and page.locator("img").count() == 1


def test_long_names_and_many_types_fit_a_phone(report, tmp_path):
    page = report(write_report(tmp_path / "r.html", ["x" * 300, *map(str, range(59))], "y" * 300), **PHONE)
    page.tap(".viewport")
    assert page.locator("[data-class]").count() == 60
    assert page.evaluate("document.documentElement.scrollWidth") == 380


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("03RD ST", "Third Street"),
        ("19TH AVE", "Nineteenth Avenue"),
        ("21ST ST", "twenty-first st"),
        ("Fifth Avenue", "5th ave"),
        ("SAINT CHARLES AVE", "St Charles Avenue"),
        ("St. John's Road", "saint johns rd"),
        ("Sumatrastraat / Ambonplein", "ambonplein"),
    ],
)
def test_a_name_is_found_in_another_spelling(report, tmp_path, name, typed):
    page = report(write_report(tmp_path / "r.html", text=name.replace(" / ", ";")))
    assert found(page, typed) == [name]


def test_a_class_stays_isolated_through_clicks_and_searches(report):
    page = report()
    page.click("[data-class='1']")
    page.dblclick(".viewport")
    found(page, "middleton")
    page.keyboard.press("Enter")
    assert page.text_content(".panel h3") == "Middleton Rd"
    assert page.get_attribute("[data-class='1']", "aria-pressed") == "true"
    page.click("[data-zoom='0']")
    assert colours_on(page) == [SHOPS, paler(SHOPS), HOMES, LAND["park"]], (
        "the selected street keeps its colour"
    )


def test_a_table_row_leads_to_its_place_by_keyboard_and_back(report, tmp_path):
    page = report(write_report(tmp_path / "r.html", places=[("West", [1]), ("The corner", [4, 6], "A note")]))
    page.locator("[data-place='2']").press("Enter")
    assert " ".join(page.inner_text(".panel").split()).startswith("2. The corner A note 1.3 km in 2 segments")
    assert page.evaluate("document.activeElement.className") == "viewport on-screen"
    page.evaluate("history.back()")
    page.wait_for_selector("[data-place='2']:focus")


@pytest.mark.parametrize("way", ["search", "tap", "link"])
def test_on_a_phone_the_answer_is_in_sight(report, tmp_path, way):
    page = report(write_report(tmp_path / "r.html", text="Middle Street" + " and so on" * 6), **PHONE)
    if way == "search":
        found(page, "middle street")
    page.tap({"search": ".search li", "tap": ".viewport", "link": "[data-row]"}[way])
    panel, map = (page.locator(part).bounding_box() for part in (".panel", ".viewport"))
    assert map["y"] >= -1 and panel["y"] + panel["height"] <= 701


def test_paper_shows_the_view_and_the_selection(report):
    page = report()
    page.click("[data-row='3']")
    page.click("[data-zoom='2']")
    assert "segments" in [word for word, _ in words_in(page.pdf())]
    assert page.locator("details[open]").count() == 0 and page.locator(".zoomed").count() == 1
    page.emulate_media(media="print")
    assert colours_across(page.locator("canvas.printed").screenshot())[:2] == [paler(SHOPS), HOMES]
    assert not page.is_visible(".still")
