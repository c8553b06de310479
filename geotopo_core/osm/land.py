"""The parks, water, industry, campuses and other land of an extract."""

from dataclasses import replace

import numpy as np
import shapely

from ..defaults.osm import BUILT_UP_LAND, LAND_TAGS
from ..io.layer import Layer
from ..progress import Progress
from ..utils.arrays import objects
from .clipped_areas import MAX_LAND_GAP_DEG, candidate_polygons, sea_polygons
from .extract import WAY, Extract
from .outlines import build_polygons, is_area, note_on_broken, outline

KEYS = ("access", "garden:type", "location", "tunnel", *LAND_TAGS)
OVERPASS_SELECTORS = (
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


def make_land(extract: Extract, streets: Layer, progress: Progress) -> Layer:
    """Make `Town.land`. Areas may overlap, so the larger come first and a map shows a pitch on its park."""
    rows = extract.rows_with(*LAND_TAGS)
    uses = extract.map_tags(rows, _use, *KEYS)
    kept = (uses != "") & is_area(extract, rows)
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


def _use(access: str, garden: str, location: str, tunnel: str, *values: str) -> str:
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
