"""Choose the parks and the water to draw under the streets, and fade the sea out where its data ends."""

import numpy as np
import shapely

from ..defaults.maps import GROUNDS
from ..geodesy.ground import from_lonlat, to_ecef, vertices
from ..geodesy.plane import LocalPlane
from ..io.layer import Layer
from .style.palette import FADE_OPACITY

# An edge of the water is where the data was cut if it is straight for this long, and lies outside the
# streets' extent or this far from any street.
_CUT_LENGTH_M, _CUT_DISTANCE_M = 500.0, 300.0
# The fade is this many translucent white polygons, and as wide as this share of the map.
_FADE_STEPS, _FADE_WIDTH = 40, 0.07


def land_to_draw(land: Layer, streets: Layer) -> Layer:
    """Return polygons whose `cover` is "park", "water" or "fade", in drawing order."""
    covers, shapes = np.array(land.texts("cover"), str), land.shapes()
    groups = {name: shapes[np.isin(covers, own)] for name, own in GROUNDS.items()}
    groups["fade"] = _fade_polygons(groups["water"], land, streets)
    names = np.repeat(np.array(list(groups), object), list(map(len, groups.values())))
    return Layer(land.name, np.concatenate(list(groups.values())), land.crs, {"cover": names})


def _fade_polygons(water: np.ndarray, land: Layer, streets: Layer) -> np.ndarray:
    points = to_ecef(streets.centres(), streets.crs)
    plane = LocalPlane.around(points := points[np.isfinite(points[:, 0])])
    centres = shapely.multipoints(plane.project(points))
    water = shapely.transform(water, lambda xy: plane.project(to_ecef(xy, land.crs)))
    large = water[(shapely.length(water) > 2 * _CUT_LENGTH_M) & shapely.is_valid(water)]
    # The union removes the seams between tiles, and simplifying joins a cut's short pieces.
    xy, _, joined = vertices(np.array([shapely.union_all(shapely.buffer(large, 1, quad_segs=1)).simplify(5)]))
    starts = np.flatnonzero(joined[:-1] & (np.hypot(*np.diff(xy, axis=0).T) > _CUT_LENGTH_M))
    edges = shapely.linestrings(xy[starts[:, None] + [0, 1]])
    middles, (west, south, east, north) = shapely.centroid(edges), centres.bounds
    is_cut = ~shapely.within(middles, centres.envelope) | (
        shapely.distance(middles, centres) > _CUT_DISTANCE_M
    )
    # With these widths, the water's colour returns linearly with the distance from a cut.
    widths = _FADE_WIDTH * max(east - west, north - south) * (1 - FADE_OPACITY) ** np.arange(_FADE_STEPS)
    fades = shapely.buffer(shapely.multilinestrings(edges[is_cut]), widths) if is_cut.any() else edges[:0]
    return shapely.transform(fades, lambda xy: from_lonlat(plane.to_lonlat(xy), land.crs))
