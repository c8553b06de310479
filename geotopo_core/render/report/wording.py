"""Format numbers, names and lists for readers. These are also the filters of the reports' templates."""

import math
import re
from collections.abc import Iterable
from numbers import Integral, Real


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
