"""The buildings of an extract with their use and height, and its parks, water, industry and other land."""

import math
from dataclasses import replace

import numpy as np
import shapely

from ..defaults.osm import BUILDING_USE_KEYS, BUILT_UP_LAND, LAND_TAGS
from ..io.layer import Layer
from ..io.tags import is_building, metres, metres_of_storeys
from ..progress import Progress
from ..utils.arrays import objects
from .areas import (
    MAX_BUILDING_GAP_DEG,
    MAX_LAND_GAP_DEG,
    build_polygons,
    candidate_polygons,
    note_on_broken,
    outline,
    sea_polygons,
)
from .extract import WAY, Extract

OVERPASS_SELECTORS = (
    'way["building"]',
    'rel["building"]',
    'way["natural"="coastline"]',
    *(
        f'{kind}["{key}"]' if values == ("*",) else f'{kind}["{key}"~"^({"|".join(values)})$"]'
        for key, values in LAND_TAGS.items()
        for kind in ("way", "rel")
    ),
)
# The inside of a clipped area may hold at most this share of the town's streets.
_MAX_STREET_SHARE = 0.25
# That share is measured on about this many streets.
_STREET_SAMPLE = 2000


def make_buildings(extract: Extract, progress: Progress) -> Layer:
    """Make `Town.buildings`."""
    rows = extract.rows_with("building")
    keys = "building", "location", "parking", "layer", "building:levels"
    rows = rows[extract.is_area[rows] & extract.map_tags(rows, is_building, *keys, dtype=bool)]
    shapes = build_polygons(extract, rows, progress)
    # A box that is only guessed is too rough to close something so small.
    boxes = [extract.bounds] if extract.bounds else []
    for clipped in progress.paused().each(np.flatnonzero(shapely.is_missing(shapes))):
        candidates = candidate_polygons(extract, rows[clipped], boxes, MAX_BUILDING_GAP_DEG)
        shapes[clipped] = next(iter(candidates), None)
    columns = {
        "building": extract.map_tags(rows, _building_use, "building", *BUILDING_USE_KEYS),
        "height": extract.map_tags(
            rows, _height_m, "height", "building:height", "building:levels", dtype=float
        ),
    }
    progress.check()
    buildings = extract.layer("buildings", 2, rows, shapes, columns)
    measured = np.isfinite(buildings.columns["height"]).sum()
    progress.log(f"Found {len(buildings):,} buildings, {measured:,} with a height.{note_on_broken(shapes)}")
    return buildings


def _building_use(building: str, stated: str, amenity: str, shop: str, office: str, tourism: str) -> str:
    trades = (use for use, value in [("retail", shop), ("office", office)] if value not in ("", "no"))
    options = building, stated, amenity, *trades, tourism
    values = (option.partition(";")[0].strip().lower() for option in options)
    return next((value for value in values if value not in ("", "yes", "no")), "yes")


def _height_m(height: str, older_tag: str, storeys: str) -> float:
    stated = metres(height or older_tag)
    return metres_of_storeys(storeys) if math.isnan(stated) else stated


def make_land(extract: Extract, streets: Layer, progress: Progress) -> Layer:
    """Make `Town.land`. Areas may overlap, so the larger come first and a map shows a pitch on its park."""
    rows = extract.rows_with(*LAND_TAGS)
    uses = extract.map_tags(rows, _land_use, "access", "garden:type", "location", "tunnel", *LAND_TAGS)
    kept = (uses != "") & extract.is_area[rows]
    rows, uses = rows[kept], uses[kept]
    shapes = build_polygons(extract, rows, progress)
    step = len(streets) // _STREET_SAMPLE + 1
    sample = shapely.get_coordinates(shapely.centroid(streets.shapes()[::step]))
    for clipped in progress.paused().each(np.flatnonzero(shapely.is_missing(shapes))):
        shapes[clipped] = _close_area(extract, rows[clipped], uses[clipped], sample)
    land = _add_sea(extract, extract.layer("land", 2, rows, shapes, {"landuse": uses}))
    if extract.extent:
        land = replace(land, geometry=_clip(land.shapes(), shapely.box(*extract.extent)))
    areas = shapely.area(land.shapes())
    land = land.take(np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)])
    progress.log(f"Found {len(land):,} areas of land and water.{note_on_broken(shapes)}")
    return land


def _land_use(access: str, garden: str, location: str, tunnel: str, *values: str) -> str:
    """Return the first value that `LAND_TAGS` lists, or "" for none."""
    private = access in ("private", "no") or garden in ("residential", "private")
    if location == "underground" or tunnel not in ("", "no"):
        return ""
    for wanted, text in zip(LAND_TAGS.values(), values, strict=True):
        value = text.partition(";")[0].strip().lower()
        chosen = value in wanted or (wanted == ("*",) and value not in ("", "no"))
        if chosen and not (value == "garden" and private):
            return value
    return ""


def _close_area(extract: Extract, area: int, use: str, street_xy: np.ndarray) -> shapely.Geometry | None:
    """Choose the side of a clipped outline that has few streets, or None if that is unclear."""
    candidates = candidate_polygons(extract, area, extract.clip_boxes, MAX_LAND_GAP_DEG)
    if len(candidates) < 2:
        return next(iter(candidates), None)
    shares = [shapely.contains_xy(side, *street_xy.T).mean() for side in candidates]
    side = candidates[np.argmin(shares)]
    if use in BUILT_UP_LAND:
        # Built-up land may well be the side with the streets, so the outline must also curve round this one.
        hull = shapely.multilinestrings(outline(extract, area)[0]).convex_hull
        if side.intersection(hull).area < hull.area / 2:
            return None
    return side if min(shares) <= _MAX_STREET_SHARE else None


def _add_sea(extract: Extract, land: Layer) -> Layer:
    rows = extract.rows_with("natural")
    is_coast = (extract.kinds[rows] == WAY) & (extract.tag(rows, "natural") == "coastline")
    if not len(shores := extract.lines(rows[is_coast])[0]):
        return land
    covered = extract.clip_boxes[0]
    box = shapely.box(*covered).intersection(shapely.box(*extract.extent or covered))
    water = sea_polygons(shores, box.bounds) if box.area else np.empty(0, object)
    columns = {
        field: np.append(values, objects(["water" if field == "landuse" else None] * len(water)))
        for field, values in land.columns.items()
    }
    return replace(land, geometry=np.append(land.shapes(), water), columns=columns)


def _clip(shapes: np.ndarray, box: shapely.Polygon) -> np.ndarray:
    shapes = shapes.copy()
    beyond = ~shapely.covers(box, shapely.envelope(shapes))
    # The buffer drops the lines that are left where an area runs along the box.
    shapes[beyond] = shapely.buffer(shapely.intersection(shapes[beyond], box), 0)
    return shapes
