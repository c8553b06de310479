import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from geotopo_core.defaults.streets import MAX_TYPES, USES
from geotopo_core.render.style.palette import (
    SIGHTS,
    UNTYPED,
    as_seen,
    channels,
    class_colours,
    colours_unlike,
    paler,
    ramp_colours,
    type_colours,
    use_colours,
)

TEN = [
    *["shopping"] * 2,
    *["residential"] * 2,
    "nightlife",
    "office",
    "institutional",
    "industrial",
    "green",
    "through",
]
OKABE_ITO = ["#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7", "#000000"]


def linear(colours):
    rgb = np.array([channels(colour) for colour in colours]) / 255
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def seen(colours, sight):
    return 100 * as_seen(colours)[:, list(SIGHTS).index(sight)]


@pytest.mark.parametrize("sight", SIGHTS)
class TestEverySight:
    def test_ten_types_are_further_apart_than_the_usual_safe_eight(self, sight):
        assert pdist(seen(type_colours(10), sight)).min() > pdist(seen(OKABE_ITO, sight)).min()

    @pytest.mark.parametrize(("n", "gap"), [(10, 11), (20, 6), (50, 3.5), (MAX_TYPES, 1.5)])
    def test_the_closest_pair(self, sight, n, gap):
        assert pdist(seen(type_colours(n), sight)).min() > gap

    def test_the_uses(self, sight):
        assert pdist(seen(use_colours(USES), sight)).min() > 8.5

    @pytest.mark.parametrize(
        ("uses", "gap"), [(TEN, 5), (USES * 2, 4.5), (["shopping"] + ["unknown"] * 9, 7)]
    )
    def test_the_closest_shades(self, sight, uses, gap):
        assert pdist(seen(use_colours(uses), sight)).min() > gap

    def test_other_classes_are_not_taken_for_types(self, sight):
        types = use_colours(TEN)
        assert cdist(seen(colours_unlike(types, 8), sight), seen(types, sight)).min() > 5

    def test_no_type_looks_untyped(self, sight):
        assert np.linalg.norm(seen(type_colours(MAX_TYPES), sight) - seen([UNTYPED], sight), axis=1).min() > 8

    def test_the_ramp_darkens(self, sight):
        assert (np.diff(seen(ramp_colours(6), sight)[:, 0]) < -5).all()

    def test_classes_of_one_use_differ(self, sight):
        colours = seen(class_colours(["shopping"] * 5 + ["residential"] * 3, np.arange(8)), sight)
        assert np.sort(np.linalg.norm(colours[:, None] - colours, axis=2))[:, 1].min() > 9


def test_thin_lines_show_on_white():
    luminance = linear(type_colours(MAX_TYPES)) @ [0.2126, 0.7152, 0.0722]
    assert (1.05 / (luminance + 0.05)).min() >= 2.1


def test_a_colour_depends_on_the_number_alone():
    assert type_colours(2) == type_colours(MAX_TYPES)[:2] == ["#eb3d0a", "#6600a3"]


def test_a_use_keeps_its_hue_whatever_its_number():
    assert use_colours(["green", "shopping"]) == use_colours(["shopping", "green", "shopping"])[1::-1]
    for colour in use_colours(["shopping"] * 30):
        red, green, blue = channels(colour)
        assert red > 1.3 * max(green, blue)
    assert len(set(use_colours(["residential"] * 40))) == 40


def test_paler():
    assert paler("#00ff80") == "#58f6a8"
