"""Choose the parks and the water to draw under the streets, and fade the sea out where its data ends."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..defaults.maps import GROUNDS
from ..geodesy.ground import from_lonlat, to_ecef, vertices
from ..geodesy.plane import LocalPlane
from ..io.layer import Layer

# An edge of the water is where the data was cut if it is straight for this long, and lies on the land
# layer's bounding box or this far from any street. Its slope to a meridian or parallel is at most this.
_CUT_LENGTH_M, _CUT_DISTANCE_M, _CUT_SLOPE = 500.0, 300.0, 0.1
# The fade is this many translucent white polygons, and as wide as this share of the map.
_FADE_STEPS, _FADE_WIDTH = 20, 0.05


def land_to_draw(land: Layer, streets: Layer) -> Layer:
    """Return polygons whose `cover` is "park", "water" or "fade", in drawing order, with an `opacity`."""
    covers, shapes = np.array(land.texts("cover"), str), land.shapes()
    groups = {name: shapes[np.isin(covers, own)] for name, own in GROUNDS.items()}
    groups["fade"] = _fade_polygons(groups["water"], land, streets) if len(groups["water"]) else shapes[:0]
    names = np.repeat(np.array(list(groups), object), list(map(len, groups.values())))
    # With these opacities, the colour returns linearly with the distance from a cut.
    opacity = np.append(np.ones((names != "fade").sum()), 1 / np.arange(len(groups["fade"]), 0, -1))
    return Layer(
        land.name, np.concatenate([*groups.values()]), land.crs, {"cover": names, "opacity": opacity}
    )


def _fade_polygons(water: np.ndarray, land: Layer, streets: Layer) -> np.ndarray:
    points = to_ecef(shapely.get_coordinates(streets.shapes()), streets.crs)
    plane = LocalPlane.around(points := points[np.isfinite(points[:, 0])])
    street_xy = plane.project(points)
    box = shapely.box(*shapely.total_bounds(land.shapes()))
    shapes = shapely.transform(np.append(water, box), lambda xy: plane.project(to_ecef(xy, land.crs)))
    large = shapes[:-1][(shapely.length(shapes[:-1]) > 2 * _CUT_LENGTH_M) & shapely.is_valid(shapes[:-1])]
    # The union removes the seams between tiles, and simplifying joins a cut's short pieces.
    xy, _, joined = vertices(np.array([shapely.union_all(shapely.buffer(large, 1, quad_segs=1)).simplify(5)]))
    starts = np.flatnonzero(joined[:-1] & (np.hypot(*np.diff(xy, axis=0).T) > _CUT_LENGTH_M))
    ends = np.stack([xy[starts], xy[starts + 1]], axis=1)
    is_cut = KDTree(street_xy, balanced_tree=False).query(ends.mean(axis=1))[0] > _CUT_DISTANCE_M
    # Data is cut along a box, whereas a river's embankment can be straight in any direction.
    across, along = np.sort(np.abs(ends[:, 1] - ends[:, 0]), axis=1).T
    is_cut &= across < _CUT_SLOPE * along
    is_cut |= shapely.distance(shapely.points(ends.mean(axis=1)), shapely.boundary(shapes[-1])) < 50
    if not is_cut.any():
        return water[:0]
    widths = _FADE_WIDTH * np.ptp(street_xy, axis=0).max() * np.arange(_FADE_STEPS, 0, -1) / _FADE_STEPS
    fades = shapely.buffer(shapely.multilinestrings(ends[is_cut]), widths)
    return shapely.transform(fades, lambda xy: from_lonlat(plane.to_lonlat(xy), land.crs))
