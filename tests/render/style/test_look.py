import numpy as np

from geotopo_core.render.style.look import by_type, unit_mm
from geotopo_core.render.style.palette import colours_unlike, type_colours


def pens_of(uses, **columns):
    look = by_type(uses, uses, {name: np.array(values) for name, values in columns.items()})
    pens, pen_of = look.pens()
    return [pens[index] for index in pen_of], pen_of, look


def test_homes_recede_and_activity_widens():
    pens, order, look = pens_of(
        ["residential", "industrial", "shopping"],
        gt_type=[0, 1, 2, 3, 3, 3, 1],
        gt_activity=[9, 0, np.nan, 2, 5, 30, 5],
    )
    widths = [pen.width for pen in pens]
    assert widths[:6] == sorted(set(widths)) and widths[6] == widths[4]
    assert order[0] < order[1] < order[6] < min(order[2:6])
    assert [entry.label for entry in look.key()][1:] == [
        "2 to 5 venues per 100 m",
        "5 to 15 venues per 100 m",
        "Over 15 venues per 100 m",
    ]


def test_only_main_roads_have_a_casing():
    pens, _, _ = pens_of(
        ["through"], gt_type=[1] * 5, gt_movement=[None, "local", "collector", "main", "motorway"]
    )
    assert [pen.casing for pen in pens[:3]] == [None] * 3
    assert pens[0].width < pens[3].casing_width < pens[4].casing_width


def test_a_layer_without_uses_or_activity_keeps_its_colours_at_one_width():
    pens, _, look = pens_of(["unknown"] * 3, gt_type=[1, 2, 3], gt_activity=[0, 0.1, 0])
    assert [pen.colour for pen in pens] == type_colours(3)
    assert len({pen.width for pen in pens}) == 1 and not look.key()


def test_other_classes_avoid_the_types_colours():
    assert len({*colours_unlike(type_colours(10), 8), *type_colours(10)}) == 18


def test_streets_grow_less_than_the_map_does():
    assert unit_mm(1e9) < unit_mm(50_000) < unit_mm(10_000) < 5 * unit_mm(50_000)
