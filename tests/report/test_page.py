import numpy as np
import pytest

from geotopo_core.report.charts import Chart, Series, line_charts
from geotopo_core.report.page import Heading, Picture, Table, format_cell, percent, write_page

MARKUP = "<script>alert(1)</script>\"'&amp;{{ 7 * 7 }}"


def test_every_block_shows_its_text_as_typed(tmp_path, visit):
    figure = line_charts([Chart(MARKUP, [Series("a", [1, 2], [3, 4])])])
    table = Table([MARKUP, "n"], [[MARKUP, 1234], ["b", np.nan]], MARKUP, bold=[(0, 1)])
    write_page(tmp_path / "page.html", MARKUP, [Heading(MARKUP), MARKUP, table, Picture(figure, MARKUP)])
    page = visit(tmp_path / "page.html")
    assert page.title() == MARKUP
    for element in ("h1", "h2", "p", "caption", "th", "td", "figcaption"):
        assert page.locator(element).first.text_content() == MARKUP
    assert page.locator("td.number").all_text_contents() == ["1,234", "–"]
    assert page.locator(".bold").text_content() == "1,234"
    assert page.locator("img").evaluate("image => image.naturalWidth") > 800


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.int32(12000), "12,000"),
        (np.float32(0.12345), "0.123"),
        (12.345, "12.35"),
        (None, "–"),
        ("007", "007"),
    ],
)
def test_cells(value, text):
    assert format_cell(value) == text


def test_percent_does_not_round_to_none_or_all():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
