import numpy as np
import pytest

from geotopo_core.render.wording import distance, figures, format_cell, percent
from tests.five_streets import words_in, write_page

MARKUP = "<script>alert(1)</script>\"'&amp;{{ 7 * 7 }}"


def test_every_block_shows_its_text_as_typed(tmp_path, visit):
    body = """<h2>{{ title }}</h2><p>{{ title }}</p>
    {{ table([(title, [title, "b"]), ("n", [1234, np.nan]), ("m", [1, 0])], title, highest={"n": [2, 1]}) }}
    {{ line_charts([charts.Chart(title, {"Ours": ([1, 2, 3], [3, 9.876, 4])}, "Types", "Score")], title) }}
    {% call folded(title) %}{% endcall %}"""
    write_page(tmp_path / "page.html", body, MARKUP)
    page = visit(tmp_path / "page.html")
    assert page.title() == MARKUP
    for part in (
        "h1",
        "h2",
        ".finding",
        "h2 + p",
        "h4",
        "th",
        "tbody th",
        "figcaption",
        "summary",
        "footer bdi",
    ):
        assert page.locator(part).first.text_content() == MARKUP
    assert page.locator("td.number").all_text_contents() == ["1,234", "1", "–", "0"]
    assert page.locator(".bold").text_content() == "1,234"
    assert page.locator("img").evaluate("image => image.naturalWidth") > 600
    assert page.get_attribute("img", "alt") == (
        f"Line chart: {MARKUP}. Score by types. Ours goes from 3 at 1 to 4 at 3, and peaks with 9.88 at 2."
    )


def test_distances_suit_their_size():
    assert list(map(distance, [0.2, 37.4, 412, 998, 12_340, 2.5e6])) == [
        "0 m",
        "37 m",
        "410 m",
        "1.0 km",
        "12.3 km",
        "2,500 km",
    ]


def test_a_column_has_one_number_of_decimals():
    assert figures([12.34, 0.01, np.nan]) == ["12.3", "0.0", "–"]
    assert figures([1234.5, 0.4]) == ["1,234", "0"]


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


def test_on_paper_a_long_table_starts_under_its_heading_and_runs_on(tmp_path, visit):
    body = "<p>A line.</p>" * 20 + '<h2>Streets</h2>{{ table({"Name": range(30), "n": range(30)}) }}'
    write_page(tmp_path / "page.html", body)
    words = [word for word, _ in words_in(visit(tmp_path / "page.html").pdf(format="A4"))]
    assert words.count("Name") == 2, "the header stands on each page that the table is on"
