"""The labels that QGIS styles, PNG maps and reports share."""

import datetime
import math
import re
from collections.abc import Sequence

from ...defaults.maps import MIXED_BELOW

UNTYPED_LABEL = "No type"
MIXED_LABEL = f"Paler: mixed, no type reaches {MIXED_BELOW:.0%}"
CASING_LABELS = {"main": "Main road", "motorway": "Motorway"}
LAND_LABELS = {"park": "Park or nature", "water": "Water"}
FADE_LABEL = "End of the mapped sea"
_MONTHS = "January February March April May June July August September October November December"

# XML cannot hold these even when escaped, and fonts cannot draw them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def type_labels(names: Sequence[str]) -> list[str]:
    """Put each type's number before its name."""
    return [f"{number}  {name}".strip() for number, name in enumerate(names, 1)]


def range_label(low: float, high: float) -> str:
    if low == -float("inf"):
        return f"up to {high:,.7g}"
    return f"over {low:,.7g}" if high == float("inf") else f"{low:,.7g} to {high:,.7g}"


def round_distance(at_most: float) -> float:
    """Round down to 1, 2 or 5 times a power of ten, for a scale bar."""
    power = 10.0 ** math.floor(math.log10(at_most))
    return power * max(step for step in (1, 2, 5) if step == 1 or step * power <= at_most)


def distance_label(metres: float) -> str:
    return f"{metres:,.6g} m" if metres < 1000 else f"{metres / 1000:,.6g} km"


def today() -> str:
    return date_label(*datetime.date.today().timetuple()[:3])


def date_label(year: int, month: int, day: int) -> str:
    """Write a date in English like the rest of a report, whatever the computer's language."""
    return f"{day} {_MONTHS.split()[month - 1]} {year}"


def printable(text: str) -> str:
    """Replace control characters, line breaks among them, with spaces."""
    return _UNPRINTABLE.sub(" ", text)


def inert(text: str) -> str:
    """Escape text for a legend or a layout's label, where QGIS would evaluate whatever follows "[%"."""
    return printable(text).replace("[%", "[ %")
