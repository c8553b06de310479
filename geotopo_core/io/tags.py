"""Rules on OpenStreetMap tags that hold for an extract and for layers exported by other tools alike."""

import re
from collections.abc import Sequence

from ..defaults.osm import NOT_BUILDINGS
from .layer import Layer, fields_named

_NO = ("", "no", "false", "f", "0")


def tag_values(layer: Layer, key: str, other_names: Sequence[str] = ()) -> list[str]:
    """Return a tag of each row in lower case, or "": from its own field, or from GDAL's `other_tags`."""
    if fields := fields_named(layer.columns, [key, key.replace(":", "_"), *other_names]):
        return [text.strip().lower() for text in layer.texts(fields[0])]
    if fields := fields_named(layer.columns, ["other_tags", "all_tags"]):
        search = re.compile(rf'"{re.escape(key)}"\s*=>\s*"([^"]*)"').search
        return [found[1].lower() if (found := search(text)) else "" for text in layer.texts(fields[0])]
    return [""] * len(layer)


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
