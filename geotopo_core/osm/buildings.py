"""The buildings of an extract, with their use and height."""

import math

import numpy as np
import shapely

from ..defaults.osm import BUILDING_USE_KEYS, NOT_BUILDINGS
from ..io.layer import Layer
from ..progress import Progress
from .edges import BUILDING_GAP, sides
from .extract import Extract
from .heights import metres, metres_of_storeys
from .outlines import may_be_areas, polygons

_STANDING_KEYS = ("building", "location", "parking", "layer", "building:levels")
_HEIGHT_KEYS = ("height", "building:height", "building:levels")
KEYS = (*_STANDING_KEYS, *_HEIGHT_KEYS, *BUILDING_USE_KEYS)
# What to ask Overpass for.
SELECTORS = ('way["building"]', 'rel["building"]')


def buildings_of(extract: Extract, progress: Progress) -> Layer:
    rows = extract.having("building")
    rows = rows[may_be_areas(extract, rows) & extract.each(rows, _stands, *_STANDING_KEYS, dtype=bool)]
    shapes = polygons(extract, rows, progress.part(0.1, 0.7))
    # An edge that is only guessed is too rough for something so small.
    frames = [extract.bounds] if extract.bounds else []
    for cut in progress.part(0.7, 0.8).each(np.flatnonzero(shapely.is_missing(shapes))):
        shapes[cut] = next(iter(sides(extract, rows[cut], frames, BUILDING_GAP)), None)
    columns = {
        "building": extract.each(rows, _use, "building", *BUILDING_USE_KEYS),
        "height": extract.each(rows, _height, *_HEIGHT_KEYS, dtype=float),
    }
    progress(0.9)
    buildings = extract.layer("buildings", rows, shapes, columns)
    broken, measured = shapely.is_missing(shapes).sum(), np.isfinite(buildings.columns["height"]).sum()
    progress.log(
        f"Found {len(buildings):,} buildings, {measured:,} with a height."
        + (f" Left out {broken:,} with a broken outline." if broken else "")
    )
    return buildings


def _stands(building: str, location: str, parking: str, layer: str, storeys: str) -> bool:
    """A layer below zero may only mean that a bridge passes over it, and then it has storeys."""
    sunk = layer.startswith("-") and math.isnan(metres_of_storeys(storeys))
    return building.lower() not in NOT_BUILDINGS and "underground" not in (location, parking) and not sunk


def _use(building: str, stated: str, amenity: str, shop: str, office: str, tourism: str) -> str:
    trades = (use for use, value in [("retail", shop), ("office", office)] if value not in ("", "no"))
    options = building, stated, amenity, *trades, tourism
    values = (option.partition(";")[0].strip().lower() for option in options)
    return next((value for value in values if value not in ("", "yes", "no")), "yes")


def _height(height: str, older_tag: str, storeys: str) -> float:
    stated = metres(height or older_tag)
    return metres_of_storeys(storeys) if math.isnan(stated) else stated
