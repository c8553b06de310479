"""Areas that run off the edge of an extract: cut parks, lakes and buildings, and the sea."""

from collections.abc import Sequence

import numpy as np
import shapely

from .extract import Extract
from .outlines import across, enclosed, faces_of, loose_ends, outline
from .reading.elements import Bounds

_METRE = 1 / 111_195
# An outline that stops this near to the edge stops because its next node lay beyond it.
LAND_GAP, BUILDING_GAP = 250 * _METRE, 40 * _METRE
# Further than a street looks.
_SEA_BAND = 150 * _METRE
_HAIR = 1e-8


def sides(extract: Extract, area: int, frames: Sequence[Bounds], gap: float) -> list[shapely.Geometry]:
    """What an area with an incomplete outline may be, the smaller first.

    An outline that runs out of one of the frames parts it in two, and does not say which is its inside.
    One that stops anywhere else gives nothing.
    """
    lines, inner = outline(extract, area)
    if not len(loose_ends(lines[~inner])):
        # Only holes or whole rings are missing.
        outer = enclosed(lines[~inner])
        holes = faces_of(lines[inner])
        return [] if outer is None else [shapely.difference(outer, shapely.union_all(holes))]
    for frame in (shapely.box(*bounds) for bounds in frames):
        links, gaps = _links(loose_ends(lines), frame)
        if (gaps > gap).any():
            continue
        edges = np.append(lines, links)
        faces = _faces_in(frame, edges)
        other = across(edges, shapely.get_coordinates(faces[0].point_on_surface())[0], faces)
        if other.any():
            return sorted(
                [shapely.union_all(faces[other]), shapely.union_all(faces[~other])], key=shapely.area
            )
    return []


def sea(coastlines: np.ndarray, bounds: Bounds) -> np.ndarray:
    """Polygons of the water, which lies to the right of a coastline.

    Where a coastline stops short of the edge, as at a country's border, the water is a band along it.
    """
    frame = shapely.box(*bounds)
    shores = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(coastlines), directed=True))
    links, gaps = _links(loose_ends(shores), frame)
    water, unsure = _wet(_faces_in(frame, np.append(shores, links[gaps <= LAND_GAP])), shores)
    if len(unsure):
        near = shapely.clip_by_rect(shapely.multilinestrings(shores), *shapely.total_bounds(unsure))
        band = near.simplify(_SEA_BAND / 5).buffer(_SEA_BAND, quad_segs=4)
        # Without the loose ends, no way leads round them from the sea to the land.
        ends = shapely.multipoints(loose_ends(shores)).buffer(1.5 * _SEA_BAND, quad_segs=4)
        strip = shapely.intersection(band.difference(ends), shapely.union_all(unsure))
        water = np.append(water, _wet(_faces_in(strip, shores), shores)[0])
    return water


def _links(ends: np.ndarray, frame: shapely.Polygon) -> tuple[np.ndarray, np.ndarray]:
    """Lines from the ends inside a box straight out of it, and their lengths."""
    west, south, east, north = frame.bounds
    ends = ends[shapely.contains_xy(frame, *ends.T)]
    x, y = ends.T
    room = np.array([x - west, y - south, east - x, north - y]).T
    lengths = room * ([np.cos(np.radians(south)), 1] * 2)
    side = lengths.argmin(axis=1)
    steps = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]])[side] * (
        room[np.arange(len(ends)), side, None] + _HAIR
    )
    return shapely.linestrings(np.stack([ends, ends + steps], axis=1)), lengths.min(axis=1)


def _faces_in(frame: shapely.Geometry, lines: np.ndarray) -> np.ndarray:
    faces = faces_of(np.append(lines, frame.boundary))
    shapely.prepare(frame)
    return faces[shapely.contains(frame, shapely.point_on_surface(faces))]


def _wet(faces: np.ndarray, shores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The faces that lie only to the right of shores, and those that lie on both sides."""
    xy, shore = shapely.get_coordinates(shores, return_index=True)
    steps = np.diff(xy, axis=0)
    real = (np.diff(shore) == 0) & steps.any(axis=1)
    middles, steps = xy[:-1][real] + steps[real] / 2, steps[real]
    right = _HAIR * steps[:, ::-1] * [1, -1] / np.hypot(*steps.T)[:, None]
    wet, dry = (
        np.bincount(shapely.STRtree(shapely.points(xy)).query(faces, "contains")[0], minlength=len(faces)) > 0
        for xy in (middles + right, middles - right)
    )
    return faces[wet & ~dry], faces[wet & dry]
