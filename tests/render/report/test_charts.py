import numpy as np

from geotopo_core.render.report.charts import Chart, small_chart
from geotopo_core.render.report.pictures import png_bytes


def test_a_series_keeps_its_colour_across_charts():
    a, b = ([2, 10, 100], [1, 2, 3], [0.5, 0.5, 0.5]), ([2, 10, 100], [3, np.nan, 1])
    group = [Chart("One", {"a": a, "b": b}, log_x=True), Chart("Two", {"b": b}, y_max=3)]
    one, two = (small_chart(chart, group).axes[0] for chart in group)
    assert png_bytes(one.figure).startswith(b"\x89PNG")
    assert one.lines[0].get_color() != one.lines[1].get_color() == two.lines[0].get_color()
    assert [text.get_text() for text in one.get_legend().get_texts()] == ["a", "b"]
    assert [label.get_text() for label in one.get_xticklabels()] == ["2", "10", "100"]
    assert two.get_ylim()[1] == 3, "an axis stops at the most that the value can be"
    band = one.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (0.5, 3.5)
