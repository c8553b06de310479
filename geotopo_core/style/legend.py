"""The wording of legends, which QGIS, pictures and the report share."""

import re
from collections.abc import Sequence

from ..defaults.maps import MIXED_BELOW

UNTYPED_LABEL = "No type"
MIXED_LABEL = f"Paler: mixed, no type reaches {MIXED_BELOW:.0%}"

# XML cannot hold these even when escaped, and fonts cannot draw them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def type_labels(names: Sequence[str]) -> list[str]:
    """Each name behind its number in the layer."""
    return [f"{number}  {name}".strip() for number, name in enumerate(names, 1)]


def distance_label(metres: float) -> str:
    return f"{metres:,.6g} m" if metres < 1000 else f"{metres / 1000:,.6g} km"


def printable(text: str) -> str:
    """Users' text on one line."""
    return _UNPRINTABLE.sub(" ", text)
