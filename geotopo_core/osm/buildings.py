"""The buildings of an extract, with their use and height."""

import math

import numpy as np
import shapely

from ..defaults.osm import BUILDING_USE_KEYS
from ..io.layer import Layer
from ..io.tags import is_building
from ..progress import Progress
from .clipped_areas import MAX_BUILDING_GAP_DEG, candidate_polygons
from .extract import Extract
from .heights import metres, metres_of_storeys
from .outlines import build_polygons, is_area, note_on_broken

_ABOVE_GROUND_KEYS = ("building", "location", "parking", "layer", "building:levels")
_HEIGHT_KEYS = ("height", "building:height", "building:levels")
KEYS = (*_ABOVE_GROUND_KEYS, *_HEIGHT_KEYS, *BUILDING_USE_KEYS)
OVERPASS_SELECTORS = ('way["building"]', 'rel["building"]')


def make_buildings(extract: Extract, progress: Progress) -> Layer:
    """Make `Town.buildings`."""
    rows = extract.rows_with("building")
    rows = rows[is_area(extract, rows) & extract.map_tags(rows, is_building, *_ABOVE_GROUND_KEYS, dtype=bool)]
    shapes = build_polygons(extract, rows, progress)
    # A box that is only guessed is too rough to close something so small.
    boxes = [extract.bounds] if extract.bounds else []
    for clipped in progress.paused().each(np.flatnonzero(shapely.is_missing(shapes))):
        candidates = candidate_polygons(extract, rows[clipped], boxes, MAX_BUILDING_GAP_DEG)
        shapes[clipped] = next(iter(candidates), None)
    columns = {
        "building": extract.map_tags(rows, _use, "building", *BUILDING_USE_KEYS),
        "height": extract.map_tags(rows, _height_m, *_HEIGHT_KEYS, dtype=float),
    }
    progress.check()
    buildings = extract.layer("buildings", 2, rows, shapes, columns)
    measured = np.isfinite(buildings.columns["height"]).sum()
    progress.log(f"Found {len(buildings):,} buildings, {measured:,} with a height.{note_on_broken(shapes)}")
    return buildings


def _use(building: str, stated: str, amenity: str, shop: str, office: str, tourism: str) -> str:
    trades = (use for use, value in [("retail", shop), ("office", office)] if value not in ("", "no"))
    options = building, stated, amenity, *trades, tourism
    values = (option.partition(";")[0].strip().lower() for option in options)
    return next((value for value in values if value not in ("", "yes", "no")), "yes")


def _height_m(height: str, older_tag: str, storeys: str) -> float:
    stated = metres(height or older_tag)
    return metres_of_storeys(storeys) if math.isnan(stated) else stated
