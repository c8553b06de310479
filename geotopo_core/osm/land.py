"""The parks, water, industry, campuses and other land of an extract."""

from dataclasses import replace

import numpy as np
import shapely

from ..defaults.osm import BUILT_UP_LAND, LAND_TAGS
from ..io.layer import Layer
from ..progress import Progress
from ..utils.arrays import objects
from .edges import LAND_GAP, sea, sides
from .extract import Extract
from .outlines import may_be_areas, outline, polygons
from .reading.elements import Kind

KEYS = ("access", "garden:type", "location", "tunnel", *LAND_TAGS)
# What to ask Overpass for.
SELECTORS = (
    'way["natural"="coastline"]',
    *(
        f'{kind}["{key}"]' if values == ("*",) else f'{kind}["{key}"~"^({"|".join(values)})$"]'
        for key, values in LAND_TAGS.items()
        for kind in ("way", "rel")
    ),
)
# The side of a cut outline that is open land has at most this share of the streets.
_FEW_STREETS = 0.25
_STREET_SAMPLE = 2000


def land_of(extract: Extract, streets: Layer, progress: Progress) -> Layer:
    """Areas may overlap, as a pitch does its park. The larger comes first, so that a map shows both."""
    rows = extract.having(*LAND_TAGS)
    uses = extract.each(rows, _use, *KEYS)
    kept = (uses != "") & may_be_areas(extract, rows)
    rows, uses = rows[kept], uses[kept]
    shapes = polygons(extract, rows, progress.part(0, 0.5))
    sample = shapely.get_coordinates(
        shapely.centroid(streets.shapes()[:: len(streets) // _STREET_SAMPLE + 1])
    )
    for cut in progress.part(0.5, 0.8).each(np.flatnonzero(shapely.is_missing(shapes))):
        shapes[cut] = _inside(extract, rows[cut], uses[cut], sample)
    land = _with_sea(extract, extract.layer("land", rows, shapes, {"landuse": uses}))
    if extract.extent:
        land = replace(land, geometry=_clipped(land.shapes(), shapely.box(*extract.extent)))
    areas = shapely.area(land.shapes())
    land = land.take(np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)])
    broken = shapely.is_missing(shapes).sum()
    progress.log(
        f"Found {len(land):,} areas of land and water."
        + (f" Left out {broken:,} with a broken outline." if broken else "")
    )
    return land


def _use(access: str, garden: str, location: str, tunnel: str, *values: str) -> str:
    private = access in ("private", "no") or garden in ("residential", "private")
    if location == "underground" or tunnel not in ("", "no"):
        return ""
    for wanted, text in zip(LAND_TAGS.values(), values, strict=True):
        value = text.partition(";")[0].strip().lower()
        chosen = value in wanted or (wanted == ("*",) and value not in ("", "no"))
        if chosen and not (value == "garden" and private):
            return value
    return ""


def _inside(extract: Extract, area: int, use: str, streets: np.ndarray) -> shapely.Geometry | None:
    """A cut area is the side with few streets. If it is built up, its outline must curl round that too."""
    options = sides(extract, area, extract.frames, LAND_GAP)
    if len(options) < 2:
        return next(iter(options), None)
    shares = [shapely.contains_xy(side, *streets.T).mean() for side in options]
    side = options[np.argmin(shares)]
    if use in BUILT_UP_LAND:
        hull = shapely.multilinestrings(outline(extract, area)[0]).convex_hull
        if side.intersection(hull).area < hull.area / 2:
            return None
    return side if min(shares) <= _FEW_STREETS else None


def _with_sea(extract: Extract, land: Layer) -> Layer:
    rows = extract.having("natural")
    shores = extract.lines(
        rows[(extract.kinds[rows] == Kind.WAY) & (extract.tag(rows, "natural") == "coastline")]
    )[0]
    if not len(shores):
        return land
    frame = shapely.box(*extract.frames[0]).intersection(shapely.box(*extract.extent or extract.frames[0]))
    water = sea(shores, frame.bounds) if frame.area else np.empty(0, object)
    columns = {
        field: np.append(values, objects(["water" if field == "landuse" else None] * len(water)))
        for field, values in land.columns.items()
    }
    return replace(land, geometry=np.append(land.shapes(), water), columns=columns)


def _clipped(shapes: np.ndarray, box: shapely.Polygon) -> np.ndarray:
    shapes = shapes.copy()
    beyond = ~shapely.covers(box, shapely.envelope(shapes))
    # The buffer drops the lines that are left where an area runs along the box.
    shapes[beyond] = shapely.buffer(shapely.intersection(shapes[beyond], box), 0)
    return shapes
