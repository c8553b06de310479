"""The labels of legends, and numbers, dates and lists as styles, maps and reports write them."""

import datetime
import math
import re
from collections.abc import Iterable, Sequence
from numbers import Integral, Real

from ..defaults.maps import MIXED_BELOW

UNTYPED_LABEL = "No type"
MIXED_LABEL = f"Paler: mixed, no type reaches {MIXED_BELOW:.0%}"
CASING_LABELS = {"main": "Main road", "motorway": "Motorway"}
LAND_LABELS = {"park": "Park or nature", "water": "Water"}
FADE_LABEL = "End of the mapped sea"
_MONTHS = "January February March April May June July August September October November December"

# XML cannot hold these even when escaped, and fonts cannot draw them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def format_cell(value: object) -> str:
    """Format any value for a table. None and NaN become a dash."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if value is None or value != value:
        return "–"
    if isinstance(value, Real) and math.isfinite(real := float(value)):
        return f"{real:,.{3 if abs(real) < 10 else 2 if abs(real) < 100 else 0}f}"
    return str(value)


def figures(values: Iterable[float]) -> list[str]:
    """Format a column of numbers alike, with the decimals that give its largest two or three digits."""
    values = list(values)
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    decimals = 0 if largest >= 30 or not largest else 1 if largest >= 1 else 2
    return [f"{value:,.{decimals}f}" if math.isfinite(value) else "–" for value in values]


def number(value: float, decimals: int = 0) -> str:
    """Format a number with thousands separators and at most so many decimals."""
    return f"{round(value, decimals) + 0:,.12g}" if math.isfinite(value) else "–"


def percent(share: float) -> str:
    """Format a share as a percentage, which is never 0% or 100% unless it is exactly so."""
    if not math.isfinite(share):
        return "–"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def distance(metres: float) -> str:
    """Format a length in metres or kilometres, with no more digits than a reader can use."""
    if not math.isfinite(metres):
        return "–"
    if metres < 995:
        return f"{round(metres, -1 if metres >= 100 else 0):.0f} m"
    return f"{metres / 1000:,.{0 if metres >= 100_000 else 1}f} km"


def listed(items: Iterable[str]) -> str:
    """Join items as in "a, b and c"."""
    items = list(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    """Put a count before a noun, as in "1 type" and "2 types"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def street_name(name: str) -> str:
    """Tidy a name's spaces, and write OpenStreetMap's "a;b" as "a / b"."""
    name = " ".join(name.split())
    return re.sub(r"(?<=[\w.]) ?; ?(?=\w)", " / ", name) if ";" in name else name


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
