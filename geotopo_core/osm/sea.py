"""The sea, which OpenStreetMap maps only as a coastline with the water on its right."""

import numpy as np
import shapely

# About 200 m, which is further than a street looks.
_BAND_DEGREES = 0.002
_STEP_DEGREES = 1e-8


def sea(coastlines: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Polygons of water inside `bounds`. Where the coastline has a gap, they are bands along it."""
    frame = shapely.box(*bounds)
    shores = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(coastlines), directed=True))
    edges = shapely.union_all([frame.boundary, *shapely.intersection(shores, frame)])
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(edges)))
    tree = shapely.STRtree(faces)
    wet, dry = (np.unique(tree.query(_beside(shores, side), "within")[1]) for side in (1, -1))
    unsure = shapely.union_all(faces[np.intersect1d(wet, dry)])
    water = [*faces[np.setdiff1d(wet, dry)]]
    if not unsure.is_empty:
        water.append(shapely.intersection(unsure, _band(shores)))
    parts = shapely.get_parts(water)
    return parts[shapely.area(parts) > 0]


def _beside(shores: np.ndarray, side: int) -> np.ndarray:
    """A point just to the right (1) or left (-1) of each stretch."""
    xy, shore = shapely.get_coordinates(shores, return_index=True)
    step = np.diff(xy, axis=0)
    real = (np.diff(shore) == 0) & step.any(axis=1)
    right = step[real, ::-1] * [1, -1] / np.hypot(*step[real].T)[:, None]
    return shapely.points(xy[:-1][real] + step[real] / 2 + side * _STEP_DEGREES * right)


def _band(shores: np.ndarray) -> shapely.Geometry:
    """What is near a shore, and nearer to its wet side than to any dry side."""
    wet, dry = (
        shapely.get_coordinates(_beside(shapely.segmentize(shores, _BAND_DEGREES / 20), s)) for s in (1, -1)
    )
    points = np.unique(np.vstack([wet, dry]), axis=0)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points)))
    nearer = cells[np.unique(shapely.STRtree(cells).query(shapely.points(wet), "within")[1])]
    near = shapely.union_all(shapely.buffer(shores, _BAND_DEGREES, cap_style="flat"))
    return shapely.intersection(shapely.union_all(shapely.make_valid(nearer)), near)
