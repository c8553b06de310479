"""The styles of located photos, their radii and their alternatives. A point shows and opens its photo."""

import numpy as np

from ...defaults import locator as defaults
from ...defaults.locator import CONFIRMED, NO_EVIDENCE, OWN
from ..wording import distance_label
from .palette import UNTYPED, ramp_colours
from .qml import SymbolLayer, categorised_qml, render_qml

BASIS, CONFIDENCE = "gt_basis", "gt_confidence"
RADIUS_CLASSES = [
    *(f"within {distance_label(metres)}" for metres in defaults.CONFIDENCE_M),
    f"over {distance_label(defaults.CONFIDENCE_M[-1])}",
]
_GUESS_COLOURS = ramp_colours(len(RADIUS_CLASSES) + 1)[1:]
_OWN_COLOUR, _CONFIRMED_COLOUR, _ALTERNATIVE_COLOUR = "#e08214", "#1b9e4b", "#b0309a"
_PROBABILITIES = [(0.0, 0.1), (0.1, 0.25), (0.25, 0.5), (0.5, 1.0)]

# A guess shows as confirmed as soon as it is ticked, or dragged by 2 m.
_MOVED = "distance(transform($geometry, @layer_crs, 'EPSG:4326'), make_point(gt_lon, gt_lat)) > 3e-5"
_CLASS = f"if(lower(gt_confirmed) IN ('true', '1') OR try({_MOVED}, false), '{CONFIRMED}', {CONFIDENCE})"


def located_style() -> str:
    """Own locations are squares, confirmed ones diamonds, and guesses circles: the surer, the darker."""
    values = [NO_EVIDENCE, OWN, *RADIUS_CLASSES[::-1], CONFIRMED]
    colours, classes = [UNTYPED, _OWN_COLOUR, *_GUESS_COLOURS, _CONFIRMED_COLOUR], []
    sizes = [1.6, 1.8, *np.linspace(2.4, 3.4, len(RADIUS_CLASSES)).tolist(), 3.8]
    for level, (value, colour, size) in enumerate(zip(values, colours, sizes, strict=True), 1):
        shape = {"name": {OWN: "square", CONFIRMED: "diamond"}.get(value, "circle")}
        label = f"guess, {value}" if value in RADIUS_CLASSES else value
        classes.append((value, label, [SymbolLayer("point", colour, size, level, 1, shape)]))
    return render_qml(_CLASS, classes, template="photos.qml")


def radii_style() -> str:
    return categorised_qml("polygon", CONFIDENCE, RADIUS_CLASSES[::-1], colours=_GUESS_COLOURS, opacity=0.08)


def alternatives_style() -> str:
    """Triangles: the likelier, the larger."""
    shape, classes = {"name": "equilateral_triangle"}, []
    for level, (low, high) in enumerate(_PROBABILITIES, 1):
        triangle = SymbolLayer("point", _ALTERNATIVE_COLOUR, 1 + 0.75 * level, level, 0.6, shape)
        classes.append(((low, high), f"{low:.0%} to {high:.0%} likely", [triangle]))
    return render_qml("gt_probability", classes, template="photos.qml", are_alternatives=True)
