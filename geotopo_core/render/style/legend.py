"""The wording of legends, which QGIS, pictures and the report share."""

import datetime
import math
import re
from collections.abc import Sequence

from ...defaults.maps import MIXED_BELOW
from ...defaults.uses import USE_LABELS as USE_LABELS

UNTYPED_LABEL = "No type"
MIXED_LABEL = f"Paler: mixed, no type reaches {MIXED_BELOW:.0%}"
CASING_LABELS = {"main": "Main road", "motorway": "Motorway"}
LAND_LABELS = {"park": "Park or nature", "water": "Water"}
_MONTHS = "January February March April May June July August September October November December"

# XML cannot hold these even when escaped, and fonts cannot draw them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def type_labels(names: Sequence[str]) -> list[str]:
    """Each name behind its number in the layer."""
    return [f"{number}  {name}".strip() for number, name in enumerate(names, 1)]


def range_label(low: float, high: float) -> str:
    if low == -float("inf"):
        return f"up to {high:,.7g}"
    return f"over {low:,.7g}" if high == float("inf") else f"{low:,.7g} to {high:,.7g}"


def round_distance(at_most: float) -> float:
    """The length of a scale bar: 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(at_most))
    return power * max(step for step in (1, 2, 5) if step == 1 or step * power <= at_most)


def distance_label(metres: float) -> str:
    return f"{metres:,.6g} m" if metres < 1000 else f"{metres / 1000:,.6g} km"


def today() -> str:
    """In English like the rest of a report, whatever the computer's language."""
    day = datetime.date.today()
    return f"{day.day} {_MONTHS.split()[day.month - 1]} {day.year}"


def printable(text: str) -> str:
    """Users' text on one line."""
    return _UNPRINTABLE.sub(" ", text)
