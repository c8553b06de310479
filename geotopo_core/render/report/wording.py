"""Numbers and lists as a report words them."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real


def format_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if value is None or value != value:
        return "–"
    if isinstance(value, Real) and math.isfinite(number := float(value)):
        return f"{number:,.{3 if abs(number) < 10 else 2 if abs(number) < 100 else 0}f}"
    return str(value)


def figures(values: Iterable[float]) -> list[str]:
    """A column's numbers, with as many decimals as give its largest two or three digits."""
    values = list(values)
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    decimals = 0 if largest >= 30 or not largest else 1 if largest >= 1 else 2
    return [f"{value:,.{decimals}f}" if math.isfinite(value) else "–" for value in values]


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly so."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def distance(metres: float) -> str:
    """Metres under a kilometre, and no more digits than a reader can use."""
    if metres < 995:
        return f"{round(metres, -1 if metres >= 100 else 0):.0f} m"
    return f"{metres / 1000:,.{0 if metres >= 100_000 else 1}f} km"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
