"""The styles of located photos, their radii and their alternatives."""

import numpy as np

from ..defaults import locator as defaults
from .legend import distance_label
from .palette import UNTYPED, ramp_colours
from .qml import categorised_qml, graduated_qml

BASIS, CONFIDENCE = "gt_basis", "gt_confidence"
OWN, NO_EVIDENCE = "own location", "no evidence"
RADIUS_CLASSES = [
    *(f"within {distance_label(metres)}" for metres in defaults.CONFIDENCE_M),
    f"over {distance_label(defaults.CONFIDENCE_M[-1])}",
]
_OWN_COLOUR = "#e08214"


def confidence_style(geometry: str) -> str:
    """The surer, the darker."""
    values = [NO_EVIDENCE, *RADIUS_CLASSES[::-1], OWN]
    colours = [UNTYPED, *ramp_colours(len(RADIUS_CLASSES) + 1)[1:], _OWN_COLOUR]
    if geometry == "polygon":
        return categorised_qml(geometry, CONFIDENCE, values[1:-1], colours=colours[1:-1], opacity=0.08)
    sizes = [1.4, *np.linspace(1.8, 3, len(RADIUS_CLASSES)).tolist(), 1.0]
    return categorised_qml(geometry, CONFIDENCE, values, colours=colours, sizes=sizes)


def alternatives_style() -> str:
    return graduated_qml("point", "gt_probability", [0, 0.1, 0.25, 0.5, 1], sizes=[1.2, 2, 2.8, 3.6])
