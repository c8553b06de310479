"""Events such as crimes, counted per street as an outcome."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from ..defaults.streets import MAX_DISTANCE_M
from ..errors import GeoTopoError
from ..features.words.modality import codes_of
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..io.tables import located
from ..network.matching import match_layers
from ..progress import QUIET, Progress
from ..utils.arrays import top_indices
from ..utils.options import listed

_VALUES_LISTED = 12


@dataclass(frozen=True, eq=False)
class Events:
    """Points such as crimes or sales, as the outcome of `predict_outcome`.

    Parameters
    ----------
    source : points, or a table with longitude and latitude.
    field, values : keep only the events that have one of these values in that field. Case does not matter.
    mean_of : a field to average over the points that are nearest to a street, in place of counting.
    max_distance : an event counts for every street within so many metres.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> bars = gt.Events(places, "category", ["bar", "pub"])
    >>> bool(bars.count(streets).max() >= 2)
    True
    """

    source: LayerLike
    field: str | None = None
    values: str | int | Sequence[str | int] = ()
    _: KW_ONLY
    mean_of: str | None = None
    max_distance: float = MAX_DISTANCE_M

    def __post_init__(self) -> None:
        if bool(self.field) != bool(self.wanted):
            raise GeoTopoError("To count only some events, give both a field and the values to keep.")

    @property
    def wanted(self) -> list[str]:
        return [str(value) for value in listed(self.values)]

    def read(self) -> Layer:
        return located(read_layer(self.source, columns=filter(None, [self.field, self.mean_of])))

    def count(self, streets: Layer, progress: Progress = QUIET) -> np.ndarray:
        """Each street's number of events, or its mean with NaN where it has none."""
        layer = self.read()
        if self.field:
            layer = layer.take(self._kept(layer, self.field))
        if self.mean_of:
            layer = layer.take(np.isfinite(layer.numbers(self.mean_of)))
        pairs = match_layers(
            streets, layer, self.max_distance, nearest=bool(self.mean_of), progress=progress
        ).pairs
        counts = np.bincount(pairs.street, minlength=len(streets)).astype(float)
        if not self.mean_of:
            return counts
        sums = np.bincount(pairs.street, layer.numbers(self.mean_of)[pairs.item], len(streets))
        return sums / np.where(counts > 0, counts, np.nan)

    def _kept(self, layer: Layer, field: str) -> np.ndarray:
        codes, spellings = codes_of(layer.texts(field))
        present = [fold_name(spelling) for spelling in spellings]
        for value in self.wanted:
            if fold_name(value) not in present:
                commonest = top_indices(np.bincount(codes[codes >= 0]), _VALUES_LISTED)
                raise GeoTopoError(
                    f"No event in '{layer.name}' has '{value}' in the field '{field}'. Its commonest values "
                    f"are: {', '.join(spellings[code] for code in commonest) or 'none'}."
                )
        return np.isin(codes, np.flatnonzero(np.isin(present, [fold_name(value) for value in self.wanted])))
