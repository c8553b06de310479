"""Close the areas that the edge of an extract clips: parks, lakes, buildings and the sea."""

from collections.abc import Sequence

import numpy as np
import shapely

from .exports import Bounds
from .extract import Extract
from .outlines import crosses_odd_times, dangling_ends, fill_rings, outline, polygonize

_METRE_DEG = 1 / 111_195
# An outline that stops this near to the edge is taken to stop because its next node lay beyond it.
MAX_LAND_GAP_DEG, MAX_BUILDING_GAP_DEG = 250 * _METRE_DEG, 40 * _METRE_DEG
# The width of sea along an unfinished coastline. It is more than the distance at which land is measured.
_SEA_BAND_DEG = 150 * _METRE_DEG
# About a millimetre: enough to step over a line.
_EPSILON_DEG = 1e-8


def candidate_polygons(
    extract: Extract, area: int, boxes: Sequence[Bounds], max_gap_deg: float
) -> list[shapely.Geometry]:
    """Close a clipped area along the first of `boxes` that its outline reaches.

    The outline parts the box in two, and does not say which is its inside. Return the candidate polygons,
    smallest first, or [] if it cannot be closed.
    """
    lines, inner = outline(extract, area)
    if not len(dangling_ends(lines[~inner])):
        # Only holes or whole rings are missing.
        outer, holes = fill_rings(lines[~inner]), shapely.union_all(polygonize(lines[inner]))
        return [] if outer is None else [shapely.difference(outer, holes)]
    for box in (shapely.box(*bounds) for bounds in boxes):
        extensions, gaps = _extend_to_edge(dangling_ends(lines), box)
        if (gaps > max_gap_deg).any():
            continue
        edges = np.append(lines, extensions)
        faces = _faces_within(box, edges)
        opposite = crosses_odd_times(edges, shapely.get_coordinates(faces[0].point_on_surface())[0], faces)
        if opposite.any():
            return sorted(map(shapely.union_all, (faces[opposite], faces[~opposite])), key=shapely.area)
    return []


def sea_polygons(coastlines: np.ndarray, bounds: Bounds) -> np.ndarray:
    """Return the water within `bounds`, which in OpenStreetMap lies to the right of a coastline.

    Where a coastline stops short of the edge, as at a country's border, the water is a band along it.
    """
    box = shapely.box(*bounds)
    shores = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(coastlines), directed=True))
    extensions, gaps = _extend_to_edge(dangling_ends(shores), box)
    faces = _faces_within(box, np.append(shores, extensions[gaps <= MAX_LAND_GAP_DEG]))
    water, ambiguous = _water_faces(faces, shores)
    if len(ambiguous):
        near = shapely.clip_by_rect(shapely.multilinestrings(shores), *shapely.total_bounds(ambiguous))
        band = near.simplify(_SEA_BAND_DEG / 5).buffer(_SEA_BAND_DEG, quad_segs=4)
        # Cutting out the dangling ends separates the band's sea side from its land side.
        ends = shapely.multipoints(dangling_ends(shores)).buffer(1.5 * _SEA_BAND_DEG, quad_segs=4)
        strip = shapely.intersection(band.difference(ends), shapely.union_all(ambiguous))
        water = np.append(water, _water_faces(_faces_within(strip, shores), shores)[0])
    return water


def _extend_to_edge(ends: np.ndarray, box: shapely.Polygon) -> tuple[np.ndarray, np.ndarray]:
    """Return lines from the ends inside a box to just beyond its nearest side, and their lengths."""
    west, south, east, north = box.bounds
    ends = ends[shapely.contains_xy(box, *ends.T)]
    x, y = ends.T
    to_sides = np.array([x - west, y - south, east - x, north - y]).T
    lengths = to_sides * ([np.cos(np.radians(south)), 1] * 2)
    side = lengths.argmin(axis=1)
    directions = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]])[side]
    steps = directions * (to_sides[np.arange(len(ends)), side, None] + _EPSILON_DEG)
    return shapely.linestrings(np.stack([ends, ends + steps], axis=1)), lengths.min(axis=1)


def _faces_within(polygon: shapely.Geometry, lines: np.ndarray) -> np.ndarray:
    faces = polygonize(np.append(lines, polygon.boundary))
    shapely.prepare(polygon)
    return faces[shapely.contains(polygon, shapely.point_on_surface(faces))]


def _water_faces(faces: np.ndarray, shores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the faces that lie only to the right of shores, and those that lie on both sides."""
    xy, shore = shapely.get_coordinates(shores, return_index=True)
    steps = np.diff(xy, axis=0)
    is_edge = (np.diff(shore) == 0) & steps.any(axis=1)
    middles, steps = xy[:-1][is_edge] + steps[is_edge] / 2, steps[is_edge]
    to_right = _EPSILON_DEG * steps[:, ::-1] * [1, -1] / np.hypot(*steps.T)[:, None]
    right, left = (
        np.bincount(shapely.STRtree(shapely.points(xy)).query(faces, "contains")[0], minlength=len(faces)) > 0
        for xy in (middles + to_right, middles - to_right)
    )
    return faces[right & ~left], faces[right & left]
