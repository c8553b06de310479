"""Rules on OpenStreetMap tags that hold for an extract and for layers exported by other tools alike."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ..defaults.frontage import TALLEST_M
from ..defaults.osm import NOT_BUILDINGS, STOREY_M
from .layer import Layer, fields_named

# The fields in which GDAL packs tags as "key"=>"value".
PACKED_FIELDS = ("other_tags", "all_tags")
_NO = ("", "no", "false", "f", "0", "n", "nan", "none", "null", "unknown", "non", "nein", "nee", "nej")
_NUMBER = r"\d+(?:[.,]\d+)?"
_FEET = re.compile(
    rf"({_NUMBER})\s*(?:['′’]|ft|feet|foot)\.?\s*(?:({_NUMBER})\s*(?:\"|″|”|''|in|inch|inches)?)?"
)
_METRES = re.compile(rf"({_NUMBER})(?:\s*[-–]\s*({_NUMBER}))?\s*(?:m|м|米|met(?:er|re|ro)s?)?\.?")
FOOT_M = 0.3048


def tag_values(layer: Layer, key: str) -> list[str]:
    """Return a tag of each row from its own field or from GDAL's packed tags, or [] if there is neither."""
    if fields := fields_named(layer.columns, [key, key.replace(":", "_")]):
        return layer.texts(fields[0])
    if fields := fields_named(layer.columns, PACKED_FIELDS):
        search = re.compile(rf'"{re.escape(key)}"\s*=>\s*"([^"]*)"').search
        return [found[1] if (found := search(text)) else "" for text in layer.texts(fields[0])]
    return []


def map_tags(layer: Layer, rule: Callable[..., Any], *keys: str) -> np.ndarray:
    """Return an object array of `rule(*values)` for each row. The values are in lower case, or ""."""
    columns = {key: values for key in keys if (values := tag_values(layer, key))}

    @cache
    def apply(values: tuple[str, ...]) -> Any:
        present = dict(zip(columns, values, strict=True))
        return rule(*(present.get(key, "").strip().lower() for key in keys))

    rows = zip(*columns.values(), strict=True) if columns else [()] * len(layer)
    return np.fromiter(map(apply, rows), object, len(layer))


def is_set(value: str) -> bool:
    """Return whether a tag or a flag is present and does not say no."""
    return value.lower() not in _NO


def is_covered(tunnel: str, indoor: str) -> bool:
    """Return whether a way with these tags runs in a tunnel or indoors, where nothing fronts it."""
    return (is_set(tunnel) and tunnel != "building_passage") or is_set(indoor)


def is_building(building: str, location: str, parking: str, layer: str, storeys: str) -> bool:
    """Return whether a polygon with these tags has walls above the ground."""
    # A layer below zero may only mean that a bridge passes over the building, which then has storeys.
    is_sunk = layer.startswith("-") and not re.search("[1-9]", storeys)
    return building.lower() not in NOT_BUILDINGS and "underground" not in (location, parking) and not is_sunk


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
