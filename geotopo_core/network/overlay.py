"""Join another layer to the streets: by the polygons that they cross, the lines beside them, or an id."""

import re
from dataclasses import replace

import numpy as np
import shapely
from scipy import sparse

from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, from_lonlat, lonlat_of
from ..geodesy.plane import LocalPlane
from ..io.layer import Layer
from ..progress import Progress
from ..utils.arrays import count_up, group_argmax, kd_tree
from .assignment import assign
from .matching import check_crs, check_overlap
from .street_graph import StreetGraph

# Where each street is sampled, as fractions of its length. Its ends touch the cross streets' zones too.
_SAMPLE_FRACTIONS = (0.5, 0.35, 0.65, 0.2, 0.8)
# A street within the second distance of a border lies on it. It is sampled at steps of the first.
_STATION_SPACING_M, _BORDER_M = 10.0, 6.0
_POINTS_PER_STEP = 100_000


def lonlat_at(graph: StreetGraph, fraction: float) -> np.ndarray:
    """Return the point at a fraction of each row's length, or NaN for a row without a line."""
    rows = np.flatnonzero(graph.has_line)
    lonlat = np.full((len(graph.streets), 2), np.nan)
    lonlat[rows] = lonlat_of(graph.along(rows, fraction * graph.lengths[rows]))
    return lonlat


def features_along(graph: StreetGraph, layer: Layer, max_distance: float, progress: Progress) -> np.ndarray:
    """Return the row of `layer`, or -1, at five points of each street: shape (n_rows, 5), the middle first.

    That is the smallest polygon that contains the point. Zones often stop at the kerb, so failing that it is
    the nearest outline or line within `max_distance` metres.
    """
    check_crs(layer)
    shapes = layer.shapes()
    dimensions = shapely.get_dimensions(shapes)
    if dimensions.max() < 1:
        raise GeoTopoError(f"Layer '{layer.name}' has neither polygons nor lines. Choose a layer of zones.")
    inside, nearby = progress.muted().stages("Finding the zones", "Finding the nearest zones")
    lonlat = np.concatenate([lonlat_at(graph, fraction) for fraction in _SAMPLE_FRACTIONS])
    rows = polygon_at(layer, lonlat, inside)
    outside = np.flatnonzero((rows < 0) & np.isfinite(lonlat[:, 0]))
    outlines = shapely.boundary(np.where(dimensions == 2, shapes, np.array(None)))
    lines = replace(layer, geometry=np.where(dimensions == 1, shapes, outlines))
    if (rows < 0).all():
        check_overlap(lines, Layer(graph.streets.name, lonlat[outside], WGS84))
    pairs = assign(
        lonlat[outside],
        lines.shapes(),
        layer.crs,
        max_distance,
        nearest=True,
        item_crs=WGS84,
        progress=nearby,
    )
    rows[outside[pairs.item]] = pairs.street
    return rows.reshape(len(_SAMPLE_FRACTIONS), -1).T


def polygon_at(layer: Layer, lonlat: np.ndarray, progress: Progress) -> np.ndarray:
    """Return the row of the smallest polygon that contains each point, or -1."""
    point, polygon = points_in_polygons(layer, lonlat, progress)
    order = np.argsort(polygon, kind="stable")
    smallest = order[group_argmax(point[order], -shapely.area(layer.shapes())[polygon[order]])]
    rows = np.full(len(lonlat), -1)
    rows[point[smallest]] = polygon[smallest]
    return rows


def polygon_shares(graph: StreetGraph, layer: Layer, progress: Progress) -> sparse.csr_matrix:
    """Shape (n_polygons, n_roads): the share of each road in each polygon.

    Both sides of a street are sampled. On a border it counts half for each side, and wholly for one
    polygon if the other side is in none.
    """
    check_crs(layer)
    roads, (segment, points) = graph.roads, graph.segments.both_sides(_STATION_SPACING_M, _BORDER_M)
    side, polygon = points_in_polygons(layer, lonlat_of(points), progress)
    n_sides = np.bincount(np.unique(side) % len(segment), minlength=len(segment))
    metres = (roads.counted_m / np.bincount(segment))[segment] / np.maximum(n_sides, 1)
    station = side % len(segment)
    road = roads.of_segment[segment[station]]
    return sparse.csr_matrix(
        (metres[station] / roads.lengths[road], (polygon, road)), (len(layer), len(roads))
    )


def points_in_polygons(layer: Layer, lonlat: np.ndarray, progress: Progress) -> np.ndarray:
    """Return each pair of a point and a row of `layer` whose polygon contains it, shape (2, n_pairs)."""
    polygons = np.flatnonzero(shapely.get_dimensions(layer.shapes()) == 2)
    # Preparing changes a geometry, so the caller's are copied.
    prepared = shapely.from_wkb(shapely.to_wkb(layer.shapes()[polygons]))
    shapely.prepare(prepared)
    tree, pairs = shapely.STRtree(prepared), [np.empty((2, 0), int)]
    for step in progress.slices(len(lonlat) if len(polygons) else 0, _POINTS_PER_STEP):
        x, y = from_lonlat(lonlat[step], layer.crs).T
        placed = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        point, polygon = tree.query(shapely.points(x[placed], y[placed]))
        inside = shapely.intersects_xy(prepared[polygon], x[placed[point]], y[placed[point]])
        pairs.append(np.array([step.start + placed[point], polygons[polygon]])[:, inside])
    return np.hstack(pairs)


def lying_on(
    graph: StreetGraph, other: StreetGraph, max_distance: float, progress: Progress
) -> sparse.csr_matrix:
    """Shape (n_rows, n_other_rows): the fraction of each row that is near to and parallel with each other."""
    both = progress.paused().each([graph, other])
    (rows, *own), (other_rows, *theirs) = (_sample_rows(each, max_distance / 2) for each in both)
    plane = LocalPlane.around(theirs[0][:1])

    def with_heading(points: np.ndarray, directions: np.ndarray) -> np.ndarray:
        # Doubling the angle makes a line the same from either end. At 45° apart, lines are out of range.
        angle = 2 * np.arctan2(*plane.project_directions(directions).T)
        heading = 0.7 * max_distance * np.column_stack([np.cos(angle), np.sin(angle)])
        return np.column_stack([plane.project(points), heading])

    tree, points = kd_tree(with_heading(*theirs)), with_heading(*own)
    steps = progress.slices(len(points), _POINTS_PER_STEP)
    nearest = np.concatenate([tree.query(points[s], distance_upper_bound=max_distance)[1] for s in steps])
    found = nearest < len(other_rows)
    at, shape = (rows[found], other_rows[nearest[found]]), (len(graph.streets), len(other.streets))
    return sparse.csr_matrix((1 / np.bincount(rows)[rows[found]], at), shape)


def _sample_rows(graph: StreetGraph, spacing_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sample evenly spaced points along the rows. Return their rows, ECEF points and directions."""
    counts = np.ceil(graph.lengths / spacing_m).astype(int)
    rows, rank = count_up(counts)
    step = graph.lengths[rows] / counts[rows]
    behind, ahead = (graph.along(rows, (rank + part) * step) for part in (0.25, 0.75))
    return rows, (behind + ahead) / 2, ahead - behind


def commonest(codes: np.ndarray) -> np.ndarray:
    """Return the commonest code in each row, the earlier on a tie, or -1 if most of the row is -1."""
    votes = (codes[:, :, None] == codes[:, None, :]).sum(axis=2) * (codes >= 0)
    winners = codes[np.arange(len(codes)), votes.argmax(axis=1)]
    return np.where((codes >= 0).mean(axis=1) >= 0.5, winners, -1)


def joined_texts(streets: Layer, street_id: str, table: Layer, table_id: str, field: str) -> list[str]:
    """Return, for each street, `field` of the table's row with the same id, or ""."""
    values: dict[str, str] = {}
    for key, value in zip(_ids(table, table_id), table.texts(field), strict=True):
        if key and value.strip() and values.setdefault(key, value).split() != value.split():
            raise GeoTopoError(
                f"Layer '{table.name}' gives the id {key} both '{values[key]}' and '{value}'. Keep one row "
                "for each id."
            )
    keys = _ids(streets, street_id)
    if values and values.keys().isdisjoint(keys):
        raise GeoTopoError(
            f"The plan matches no street: '{table_id}' of '{table.name}' has ids such as "
            f"'{next(iter(values))}', and '{street_id}' of '{streets.name}' such as "
            f"'{next(filter(None, keys), '')}'. Choose the two fields that hold the same ids."
        )
    return [values.get(key, "") for key in keys]


def _ids(layer: Layer, field: str) -> list[str]:
    """Read ids as text. Whole numbers in a column with gaps are often saved as 7.0, which is read as 7."""
    return [re.sub(r"(?<=\d)[.,]0\Z", "", text.strip()) for text in layer.texts(field)]
