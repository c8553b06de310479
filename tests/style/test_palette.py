import numpy as np
import pytest
from scipy.spatial.distance import pdist

from geotopo_core.defaults.streets import MAX_TYPES
from geotopo_core.style.palette import UNTYPED, channels, diverging_colours, paler, ramp_colours, type_colours

# Machado, Oliveira and Fernandes (2009) at full severity, on linear RGB.
SIGHTS = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])
OKABE_ITO = ["#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7", "#000000"]


def linear(colours):
    rgb = np.array([channels(colour) for colour in colours]) / 255
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def seen(colours, sight):
    return (
        100 * np.cbrt(np.clip(linear(colours) @ np.transpose(SIGHTS[sight]), 0, 1) @ TO_CONES.T) @ TO_OKLAB.T
    )


@pytest.mark.parametrize("sight", SIGHTS)
class TestEverySight:
    def test_ten_types_are_further_apart_than_the_usual_safe_eight(self, sight):
        assert pdist(seen(type_colours(10), sight)).min() > pdist(seen(OKABE_ITO, sight)).min()

    @pytest.mark.parametrize(("n", "gap"), [(10, 11), (20, 6), (50, 3.5), (MAX_TYPES, 1.5)])
    def test_the_closest_pair(self, sight, n, gap):
        assert pdist(seen(type_colours(n), sight)).min() > gap

    def test_no_type_looks_untyped(self, sight):
        assert np.linalg.norm(seen(type_colours(MAX_TYPES), sight) - seen([UNTYPED], sight), axis=1).min() > 8

    def test_the_ramp_darkens(self, sight):
        assert (np.diff(seen(ramp_colours(6), sight)[:, 0]) < -5).all()

    def test_the_two_signs_differ(self, sight):
        colours = seen(diverging_colours(5), sight)
        assert np.linalg.norm(colours[:2, None] - colours[3:], axis=2).min() > 11


def test_thin_lines_show_on_white():
    luminance = linear(type_colours(MAX_TYPES)) @ [0.2126, 0.7152, 0.0722]
    assert (1.05 / (luminance + 0.05)).min() >= 2.1


def test_a_colour_depends_on_the_number_alone():
    assert type_colours(2) == type_colours(MAX_TYPES)[:2] == ["#eb3d0a", "#6600a3"]


def test_paler():
    assert paler("#00ff80") == "#73ffb9"
