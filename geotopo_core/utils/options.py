"""Check the options that users pass, with the same messages everywhere."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

from ..errors import GeoTopoError, Option


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise GeoTopoError(Option(name), f" must be one of {', '.join(choices)}, not {value!r}.")


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> None:
    _check_range(name, value, low, high, "number", isinstance(value, Real))


def check_whole(name: str, value: Any, low: int = 0, high: float = math.inf) -> None:
    _check_range(name, value, low, high, "whole number", isinstance(value, Integral))


def listed(given: Any) -> list[Any]:
    """One value, several or None, as a list."""
    if isinstance(given, str):
        return [given] if given else []
    if isinstance(given, Iterable):
        return list(given)
    return [] if given is None else [given]


def _check_range(name: str, value: Any, low: float, high: float, noun: str, is_number: bool) -> None:
    if not (is_number and low <= value <= high and value != math.inf):
        span = f"of {low:,.10g} or more" if high == math.inf else f"from {low:,.10g} to {high:,.10g}"
        raise GeoTopoError(Option(name), f" must be a {noun} {span}, not {value!r}.")
