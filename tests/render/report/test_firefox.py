"""The report in Firefox, which Selenium drives: Playwright needs a build of its own."""

import shutil
from base64 import b64decode

import pytest

from tests.five_streets import EVERYTHING, assert_whole_on_paper, colours_across, write_report

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys


@pytest.fixture(scope="module")
def firefox():
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("These tests need Firefox and geckodriver on the PATH.")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(20)
        yield browser


@pytest.fixture
def report(firefox, tmp_path):
    def opened(width):
        size = {"width": width, "height": 900}
        firefox.browsing_context.set_viewport(context=firefox.current_window_handle, viewport=size)
        firefox.get(write_report(tmp_path / "report.html").as_uri())
        find("body[data-drawn=all]")
        return find

    def find(selector):
        return firefox.find_element("css selector", selector)

    return opened


def test_the_map_the_search_and_the_keyboard(firefox, report):
    find = report(1280)
    assert colours_across(find(".viewport").screenshot_as_png) == EVERYTHING
    find(".search input").send_keys("middle st", Keys.ENTER)
    assert "9 bars in 250 m" in find(".panel").text
    webdriver.ActionChains(firefox).send_keys(Keys.TAB, "+", *[Keys.ARROW_LEFT] * 20, Keys.ENTER).perform()
    assert find(".panel h3").text == "Töölönkatu"


def test_a_phones_width(firefox, report):
    find = report(380)
    assert find(".cue:not([hidden])").is_displayed()
    assert firefox.execute_script("return document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize("orientation", ["landscape", "portrait"])
def test_on_paper(firefox, report, orientation):
    from selenium.webdriver.common.print_page_options import PrintOptions

    report(1280)
    options = PrintOptions()
    options.orientation = orientation
    assert_whole_on_paper(b64decode(firefox.print_page(options)), orientation)
