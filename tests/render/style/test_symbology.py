import numpy as np

from geotopo_core.render.style.palette import colours_unlike, type_colours
from geotopo_core.render.style.symbology import by_type, unit_mm


def strokes_of(uses, **columns):
    symbology = by_type(uses, uses, {name: np.array(values) for name, values in columns.items()})
    strokes, stroke_of = symbology.strokes
    return [strokes[index] for index in stroke_of], stroke_of, symbology


def test_homes_recede_and_activity_widens():
    strokes, order, symbology = strokes_of(
        ["residential", "industrial", "shopping"],
        gt_type=[0, 1, 2, 3, 3, 3, 1],
        gt_activity=[9, 0, np.nan, 2, 5, 30, 5],
    )
    widths = [stroke.width for stroke in strokes]
    assert widths[:6] == sorted(set(widths)) and widths[6] == widths[4]
    assert order[0] < order[1] < order[6] < min(order[2:6])
    assert [label for label, _ in symbology.extra_legend()][1:] == [
        "2 to 5 venues per 100 m",
        "5 to 15 venues per 100 m",
        "Over 15 venues per 100 m",
    ]


def test_only_main_roads_have_a_casing():
    strokes, _, _ = strokes_of(
        ["through"], gt_type=[1] * 5, gt_movement=[None, "local", "collector", "main", "motorway"]
    )
    assert [stroke.casing for stroke in strokes[:3]] == [None] * 3
    assert strokes[0].width < strokes[3].casing_width < strokes[4].casing_width


def test_a_layer_without_uses_or_activity_keeps_its_colours_at_one_width():
    strokes, _, symbology = strokes_of(["unknown"] * 3, gt_type=[1, 2, 3], gt_activity=[0, 0.1, 0])
    assert [stroke.colour for stroke in strokes] == type_colours(3)
    assert len({stroke.width for stroke in strokes}) == 1 and not symbology.extra_legend()


def test_other_classes_avoid_the_types_colours():
    assert len({*colours_unlike(type_colours(10), 8), *type_colours(10)}) == 18


def test_streets_grow_less_than_the_map_does():
    assert unit_mm(1e9) < unit_mm(50_000) < unit_mm(10_000) < 5 * unit_mm(50_000)
