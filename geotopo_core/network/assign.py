"""`assign_to_streets`: a table of each item's streets, and the items that have none."""

from dataclasses import dataclass, replace

import numpy as np

from ..defaults.streets import MAX_DISTANCE_M
from ..io.fields import merged_columns
from ..io.layer import Layer, LayerLike
from ..io.layers import read_layer
from ..io.tables import located
from ..progress import QUIET, Progress
from .assignment import Pairs, convert_items
from .matching import match_layers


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
