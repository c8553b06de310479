"""Spread the population of census polygons over the streets, by the floor area of their homes."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse

from ..defaults import walking as defaults
from ..defaults.frontage import BUILDING_USES
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..geodesy.ground import lonlat_of, to_ecef, to_lonlat
from ..geodesy.plane import LocalPlane
from ..io.layer import Layer, LayerLike
from ..io.layers import read_layer
from ..io.tables import located
from ..network.matching import check_crs, check_overlap
from ..network.overlay import points_in_polygons, polygon_at
from ..network.walking import WalkingNetwork
from ..progress import Progress
from ..utils.arrays import row_sums
from .walking_data import floor_area, nearest_roads, number_field

# Census boundaries follow centrelines, so each side of a street is sampled apart, this far from its middle.
_SIDE_M, _SPACING_M = 15.0, 30.0
# On streets of these uses, a building whose own use is not known is this likely to be a home.
_WORKPLACE_USES, _HOME_PROBABILITY = ("industrial", "office", "institutional"), 0.15
# A polygon with less than this part of its area among the streets keeps only that part of its residents.
# Above it, the rest is more often water or open land than homes.
_MOSTLY_INSIDE = 0.5


class Residents(NamedTuple):
    """Where people live. `counts` has shape (n_roads, n_locations), and `lonlat` a row for each location."""

    counts: sparse.csr_matrix
    lonlat: np.ndarray

    @property
    def on_roads(self) -> np.ndarray:
        """The number of residents along each road."""
        return row_sums(self.counts)

    def polygon_shares(self, polygons: Layer, progress: Progress) -> sparse.csr_matrix:
        """Shape (n_polygons, n_roads): the share of each road's residents that lives in each polygon."""
        location, polygon = points_in_polygons(polygons, self.lonlat, progress)
        shape = (len(polygons), len(self.lonlat))
        inside = sparse.csr_matrix((np.ones(len(polygon)), (polygon, location)), shape)
        return inside @ self.counts.T @ sparse.diags(1 / np.maximum(self.on_roads, 1e-30))


def locate_residents(
    data: StreetData, network: WalkingNetwork, population: LayerLike, field: str | None, progress: Progress
) -> Residents:
    """Place the residents beside the roads (dasymetric mapping). Closed and cut-off roads get none."""
    graph, zones = data.graph, located(read_layer(population))
    check_crs(zones)
    field = number_field(zones, field, "population_field", defaults.POPULATION_FIELDS)
    stated = np.nan_to_num(zones.numbers(field)) * zones.placed()  # a row of totals has no location
    people = stated * _share_inside(zones, graph.segments.middles)

    segment, points = graph.segments.both_sides(_SPACING_M, _SIDE_M)
    zone = polygon_at(zones, lonlat := lonlat_of(points), progress)
    road = np.tile(graph.roads.of_segment[segment], 2)
    connected = network.edge_shares @ ~network.is_fragment > 0.5
    weight = (_home_floor_area(data) * connected / np.bincount(road))[road] * (zone >= 0)
    totals = np.bincount(np.maximum(zone, 0), weight, len(zones))
    spread = weight * (people / np.maximum(totals, 1e-30))[zone]
    residents = sparse.csr_matrix((spread, (road, np.arange(len(road)))), (len(graph.roads), len(road)))
    # Points, and polygons that no street passes, go to the nearest street.
    if (missed := (totals == 0) & (people > 0)).any():
        others = nearest_roads(graph, zones.take(missed), progress.muted()) @ sparse.diags(people[missed])
        residents = sparse.hstack([residents, others], "csr")
        lonlat = np.vstack([lonlat, to_lonlat(zones.centres()[missed], zones.crs)])
    if not residents.sum():
        check_overlap(graph.streets, zones)
        raise GeoTopoError(f"Nobody in '{zones.name}' lives along the streets of '{graph.streets.name}'.")
    if residents.sum() < stated.sum() - 0.5:
        progress.warn(
            f"{stated.sum() - residents.sum():,.0f} of the {stated.sum():,.0f} residents of '{zones.name}' "
            "live outside the area of the streets, and are not counted."
        )
    return Residents(residents, lonlat)


def _home_floor_area(data: StreetData) -> np.ndarray:
    """Estimate each road's floor area in homes. Where no buildings are known, its length stands in."""
    graph, front = data.graph, data.frontage
    home_probability = np.ones(len(graph.roads))
    if "gt_use" in graph.streets.columns:
        is_workplace = np.isin(graph.streets.texts("gt_use"), _WORKPLACE_USES)
        home_probability -= (1 - _HOME_PROBABILITY) * graph.on_roads(1.0 * is_workplace)
    by_length = 1e-6 * home_probability * graph.roads.lengths
    if front is None:
        return by_length
    of_unknown_use = front.built - front.uses.sum(axis=1)
    homes = front.uses[:, BUILDING_USES.index("homes")] + home_probability * of_unknown_use
    return by_length + floor_area(data) * np.maximum(homes, 0) / np.maximum(front.built, 1e-9)


def _share_inside(zones: Layer, street_points: np.ndarray) -> np.ndarray:
    """Return the part of each polygon's residents that lives within the convex hull of the streets."""
    plane = LocalPlane.around(street_points)
    hull = shapely.multipoints(plane.project(street_points)).convex_hull.buffer(100)
    shapes = shapely.transform(zones.shapes(), lambda xy: plane.project(to_ecef(xy, zones.crs)))
    shapes = shapely.make_valid(shapes)
    with np.errstate(invalid="ignore"):
        share = shapely.area(shapely.intersection(shapes, hull)) / shapely.area(shapes)
    return np.where(share < _MOSTLY_INSIDE, share, 1)
