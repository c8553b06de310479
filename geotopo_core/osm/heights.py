"""Parse heights and numbers of storeys, as mappers type them."""

import math
import re

from ..defaults.frontage import TALLEST_M
from ..defaults.osm import STOREY_M

_NUMBER = r"\d+(?:[.,]\d+)?"
_FEET = re.compile(
    rf"({_NUMBER})\s*(?:['′’]|ft|feet|foot)\.?\s*(?:({_NUMBER})\s*(?:\"|″|”|''|in|inch|inches)?)?"
)
_METRES = re.compile(rf"({_NUMBER})(?:\s*[-–]\s*({_NUMBER}))?\s*(?:m|м|米|met(?:er|re|ro)s?)?\.?")
FOOT_M = 0.3048


def metres(text: str) -> float:
    """The height tag in metres, or NaN. A list gives its highest value, and a range its middle."""
    parts = (_one_height(part.strip(" ~≈")) for part in text.lower().split(";"))
    return max((height for height in parts if 0 < height < TALLEST_M), default=math.nan)


def metres_of_storeys(text: str) -> float:
    """The building:levels tag in metres, or NaN. "1,2,3" lists storeys, and "2,5" is two and a half."""
    counts = re.findall(r"\d+(?:\.\d+|,5$)?", text) if re.fullmatch(r"\d[\d\s.,;+–-]*", text.strip()) else []
    height = STOREY_M * max(map(_number, counts), default=0)
    return height if 0 < height < TALLEST_M else math.nan


def _one_height(text: str) -> float:
    if feet := _FEET.fullmatch(text):
        return (_number(feet[1]) + _number(feet[2] or "0") / 12) * FOOT_M
    if plain := _METRES.fullmatch(text):
        return (_number(plain[1]) + _number(plain[2] or plain[1])) / 2
    return math.nan


def _number(text: str) -> float:
    return float(text.replace(",", "."))
