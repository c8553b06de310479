"""What another layer says about each street: the polygons that it runs through, or a table's row."""

import re
from dataclasses import replace

import numpy as np
import shapely
from scipy import sparse

from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, from_lonlat, lonlat_of
from ..io.layer import Layer
from ..progress import Progress
from ..utils.arrays import count_up
from .assignment import assign
from .matching import check_crs, match_layers
from .street_graph import StreetGraph

# Junctions are left out, since there a street touches the zones and lines of the cross street.
_STOPS = (0.5, 0.35, 0.65, 0.2, 0.8)
_POINTS_PER_STEP = 100_000


def lonlat_at(graph: StreetGraph, fraction: float) -> np.ndarray:
    """The place at that fraction of each street's length; NaN for a street without a line."""
    rows = np.flatnonzero(graph.has_line)
    points = graph.along(rows, fraction * graph.lengths[rows])
    lonlat = np.full((len(graph.streets), 2), np.nan)
    lonlat[rows] = lonlat_of(points)
    return lonlat


def features_along(graph: StreetGraph, layer: Layer, max_distance: float, progress: Progress) -> np.ndarray:
    """Streets x five points along each, the middle first: the row of `layer` there, or -1.

    That is the smallest polygon that holds the point. Zones often stop at the kerb, so failing that it is
    the nearest outline or line within `max_distance` metres.
    """
    check_crs(layer)
    shapes = layer.shapes()
    dimensions = shapely.get_dimensions(shapes)
    if dimensions.max() < 1:
        raise GeoTopoError(f"Layer '{layer.name}' has neither polygons nor lines. Choose a layer of zones.")
    lonlat = np.concatenate([lonlat_at(graph, stop) for stop in _STOPS])
    rows = _holding(shapes, layer, lonlat, progress.part(0, 0.6))
    outside = np.flatnonzero((rows < 0) & np.isfinite(lonlat[:, 0]))
    edges = np.where(
        dimensions == 1, shapes, shapely.boundary(np.where(dimensions == 2, shapes, np.array(None)))
    )
    rest = progress.part(0.6, 1).muted()
    if (rows < 0).all():
        points = Layer(graph.streets.name, lonlat[outside], WGS84)
        pairs = match_layers(
            replace(layer, geometry=edges), points, max_distance, nearest=True, progress=rest
        ).pairs
    else:
        pairs = assign(
            lonlat[outside], edges, layer.crs, max_distance, nearest=True, item_crs=WGS84, progress=rest
        )
    rows[outside[pairs.item]] = pairs.street
    return rows.reshape(len(_STOPS), -1).T


def _holding(shapes: np.ndarray, layer: Layer, lonlat: np.ndarray, progress: Progress) -> np.ndarray:
    rows = np.full(len(lonlat), -1)
    polygons = np.flatnonzero(shapely.get_dimensions(shapes) == 2)
    if not len(polygons):
        return rows
    polygons = polygons[np.argsort(shapely.area(shapes[polygons]), kind="stable")]
    # Preparing changes a geometry, so the caller's are copied.
    prepared = shapely.from_wkb(shapely.to_wkb(shapes[polygons]))
    shapely.prepare(prepared)
    tree = shapely.STRtree(prepared)
    for step in progress.slices(len(lonlat), _POINTS_PER_STEP):
        x, y = from_lonlat(lonlat[step], layer.crs).T
        placed = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        point, rank = tree.query(shapely.points(x[placed], y[placed]))
        point = placed[point]
        inside = shapely.intersects_xy(prepared[rank], x[point], y[point])
        smallest = np.full(len(x), len(polygons))
        np.minimum.at(smallest, point[inside], rank[inside])
        rows[step] = np.append(polygons, -1)[smallest]
    return rows


def lying_on(
    graph: StreetGraph, other: StreetGraph, max_distance: float, progress: Progress
) -> sparse.csr_matrix:
    """Rows x rows of `other`: the share of each street that runs the same way as that one, and close by."""
    from scipy.spatial import cKDTree

    both = progress.part(0, 0).each([graph, other])
    (rows, *own), (other_rows, *theirs) = (_stations(each, max_distance / 2) for each in both)
    # Up, and two directions along the ground.
    axes = np.linalg.svd(theirs[0][:1])[2].T

    def keyed(places: np.ndarray, directions: np.ndarray) -> np.ndarray:
        # Twice the angle makes a line the same from either end. One that is 45 degrees off is out of reach.
        angle = 2 * np.arctan2(*(directions @ axes[:, 1:]).T)
        return np.column_stack(
            [places @ axes, 0.7 * max_distance * np.array([np.cos(angle), np.sin(angle)]).T]
        )

    tree, points = cKDTree(keyed(*theirs), balanced_tree=False, compact_nodes=False), keyed(*own)
    steps = progress.slices(len(points), _POINTS_PER_STEP)
    nearest = np.concatenate([tree.query(points[s], distance_upper_bound=max_distance)[1] for s in steps])
    found = nearest < len(other_rows)
    at, shape = (rows[found], other_rows[nearest[found]]), (len(graph.streets), len(other.streets))
    return sparse.csr_matrix((1 / np.bincount(rows)[rows[found]], at), shape)


def _stations(graph: StreetGraph, spacing_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Evenly spaced points: their row, their place in space, and the street's direction there."""
    counts = np.ceil(graph.lengths / spacing_m).astype(int)
    rows, rank = count_up(counts)
    step = graph.lengths[rows] / counts[rows]
    behind, ahead = (graph.along(rows, (rank + part) * step) for part in (0.25, 0.75))
    return rows, (behind + ahead) / 2, ahead - behind


def commonest(codes: np.ndarray) -> np.ndarray:
    """The commonest code in each row, the earlier on a tie. It is -1 where most of the row is."""
    votes = (codes[:, :, None] == codes[:, None, :]).sum(axis=2) * (codes >= 0)
    winners = codes[np.arange(len(codes)), votes.argmax(axis=1)]
    return np.where((codes >= 0).mean(axis=1) >= 0.5, winners, -1)


def joined_texts(streets: Layer, street_id: str, table: Layer, table_id: str, field: str) -> list[str]:
    """For each street, `field` of the table's row with the same id, or ""."""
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
    """A column of whole numbers with a gap in it is often saved as 7.0."""
    return [re.sub(r"(?<=\d)[.,]0\Z", "", text.strip()) for text in layer.texts(field)]
