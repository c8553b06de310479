"""Find the streets within a distance of each item, in metres on the ground (a spatial join)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..defaults.streets import MAX_DISTANCE_M
from ..io.fields import merged_columns
from ..io.layer import CrsLike, Layer, LayerLike
from ..io.layers import read_layer
from ..io.tables import located
from ..progress import QUIET, Progress
from .matching import match_layers
from .search import Pairs, convert_both, convert_items, find_pairs


def assign(
    items: ArrayLike,
    lines: ArrayLike,
    crs: CrsLike | None,
    max_distance: float = MAX_DISTANCE_M,
    *,
    nearest: bool = False,
    item_crs: CrsLike | None = None,
    progress: Progress = QUIET,
) -> Pairs:
    """Pair each item with every street within `max_distance` metres on the ground, the limit included.

    Z is ignored. Missing, empty and NaN geometries and streets of no length match nothing.

    Parameters
    ----------
    items : (n, 2) array of coordinates, or sequence of shapely geometries
        Polygons are measured from their outline.
    lines : sequence of shapely geometries
        The streets.
    crs : str, int or pyproj.CRS
        The coordinate system of the streets, in any unit.
    max_distance : float
        Metres on the ground.
    nearest : bool
        Keep only each item's nearest street. Of those equally near to a millimetre, that is the first.
    item_crs : str, int or pyproj.CRS, optional
        The coordinate system of the items, if it is another.
    progress : Progress
        Takes the bar, and can cancel.

    Returns
    -------
    Pairs
        An item without a street has no row.

    Examples
    --------
    >>> import shapely
    >>> street = shapely.LineString([(24.94, 60.17), (24.95, 60.17)])
    >>> pairs = gt.assign([(24.945, 60.18), (24.945, 60.1701)], [street], "EPSG:4326")
    >>> pairs.item.tolist(), pairs.street.tolist(), pairs.distance.round().tolist()
    ([1], [0], [11.0])
    """
    streets, queries = convert_both(lines, crs, items, crs if item_crs is None else item_crs, progress)
    return find_pairs(streets, queries, max_distance, nearest, progress)


@dataclass(frozen=True, eq=False)
class Assignment:
    """The pairs of a layer of items and a layer of streets."""

    streets: Layer
    items: Layer
    pairs: Pairs
    unmatched_rows: np.ndarray

    def table(self, item_ids: np.ndarray | None = None, street_ids: np.ndarray | None = None) -> Layer:
        """One row a pair. Items and streets go by the given ids, else by their row, counted from 0."""
        pairs = self.pairs
        columns = {
            "item": pairs.item if item_ids is None else item_ids[pairs.item],
            "street": pairs.street if street_ids is None else street_ids[pairs.street],
            "distance": pairs.distance.round(3),
        }
        return Layer("pairs", columns=columns, path=self.items.path)

    def reasons(self) -> np.ndarray:
        """Why each of `unmatched_rows` has no street."""
        usable = convert_items(self.items.geometry, self.items.crs).usable()[self.unmatched_rows]
        return np.where(usable, "too far from a street", "no usable location").astype(object)

    def unmatched(self) -> Layer:
        """The items without a street, with all their fields and `gt_reason`."""
        items = self.items.take(self.unmatched_rows)
        return replace(
            items, name="unmatched", columns=merged_columns(items.columns, {"gt_reason": self.reasons()})
        )


def assign_to_streets(
    streets: LayerLike,
    items: LayerLike,
    max_distance: float = MAX_DISTANCE_M,
    *,
    nearest: bool = False,
    progress: Progress = QUIET,
) -> Assignment:
    """Pair the items of a layer or a table with the streets within `max_distance` metres on the ground.

    Parameters
    ----------
    streets : layer
        Centre lines, in any coordinate system.
    items : layer
        Points, lines, polygons, or a table with coordinates.
    max_distance : float
        The limit, which is included. Polygons are measured from their outline.
    nearest : bool
        Keep only each item's nearest street.
    progress : Progress
        Takes the log and the bar, and can cancel.

    Returns
    -------
    Assignment
        With `pairs`, their `table()`, and the `unmatched()` items with the reason for each.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> found = gt.assign_to_streets(streets, places, nearest=True)
    >>> list(found.table().columns)
    ['item', 'street', 'distance']
    >>> len(found.pairs) + len(found.unmatched()) == len(places)
    True
    """
    streets, items = read_layer(streets), located(read_layer(items))
    pairs = match_layers(streets, items, max_distance, nearest=nearest, progress=progress)
    return Assignment(
        streets, items, pairs, np.flatnonzero(np.bincount(pairs.item, minlength=len(items)) == 0)
    )
