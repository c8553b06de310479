"""Events such as crimes, counted per street as an outcome."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from ..defaults.evaluation import DATE_FIELDS
from ..defaults.streets import MAX_DISTANCE_M
from ..errors import GeoTopoError
from ..features.words.modality import codes_of
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..io.tables import located
from ..network.matching import match_layers
from ..progress import QUIET, Progress
from ..render.wording import date_label
from ..utils.arrays import top_indices
from ..utils.options import listed

_VALUES_LISTED = 12
# Streets that are at most this much further from an event than the nearest are as near, as at a junction.
_TIE_M = 5.0


@dataclass(frozen=True, eq=False)
class Events:
    """Points such as crimes or sales, as the outcome of `predict_outcome`.

    Parameters
    ----------
    source : points, or a table with longitude and latitude.
    field, values : keep only the events that have one of these values in that field. Case does not matter.
    mean_of : a field to average over the points that are nearest to a street, in place of counting.
    max_distance : how far an event may lie from a street, in metres. It counts once: for its nearest street,
        or at a junction in equal parts for the streets that meet there.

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
        """The `values` as text."""
        return [str(value) for value in listed(self.values)]

    def read(self) -> Layer:
        """Read all the points, with the fields that are needed and any dates."""
        return located(
            read_layer(self.source, columns=[*filter(None, [self.field, self.mean_of]), DATE_FIELDS])
        )

    def select(self, layer: Layer) -> Layer:
        """Return the rows of `layer` that have one of the `values`."""
        if not self.field:
            return layer
        codes, spellings = codes_of(layer.texts(self.field))
        present = [fold_name(spelling) for spelling in spellings]
        for value in self.wanted:
            if fold_name(value) not in present:
                commonest = top_indices(np.bincount(codes[codes >= 0]), _VALUES_LISTED)
                raise GeoTopoError(
                    f"No event in '{layer.name}' has '{value}' in the field '{self.field}'. Its commonest "
                    f"values are: {', '.join(spellings[code] for code in commonest) or 'none'}."
                )
        return layer.take(np.isin(codes, np.flatnonzero(np.isin(present, list(map(fold_name, self.wanted))))))

    def count(self, streets: Layer, progress: Progress = QUIET) -> np.ndarray:
        """Return each street's number of events, or with `mean_of` their mean, and NaN if it has none."""
        layer = self.select(self.read())
        if self.mean_of:
            layer = layer.take(np.isfinite(layer.numbers(self.mean_of)))
            pairs = match_layers(streets, layer, self.max_distance, nearest=True, progress=progress)
            counts = np.bincount(pairs.street, minlength=len(streets))
            sums = np.bincount(pairs.street, layer.numbers(self.mean_of)[pairs.item], len(streets))
            return sums / np.where(counts > 0, counts, np.nan)
        pairs = match_layers(streets, layer, self.max_distance, progress=progress)
        nearest = np.full(len(layer), np.inf)
        np.minimum.at(nearest, pairs.item, pairs.distance)
        pairs = pairs.take(pairs.distance <= nearest[pairs.item] + _TIE_M)
        return np.bincount(pairs.street, 1 / np.bincount(pairs.item)[pairs.item], len(streets)).astype(float)


def period_of(events: Layer) -> str:
    """Describe the period of the first field with dates. Of dates such as 1/2/2020, only the year is read."""
    texts = {
        name: "\n".join(set(events.texts(name))) for name in filter(DATE_FIELDS.fullmatch, events.columns)
    }
    for name, text in texts.items():
        found = re.findall(r"\b((?:19|20)\d\d)[-/](0[1-9]|1[0-2])[-/]([0-3]\d)", text)
        if days := sorted({tuple(map(int, day)) for day in found}):
            first, last = date_label(*days[0]), date_label(*days[-1])
            span = f"{len(days):,} different days from {first} to {last}" if days[1:] else first
            return f"on {span}, by the field “{name}”"
    for name, text in texts.items():
        # A time of day may be written 1945.
        if name.casefold() != "time" and (years := sorted(set(re.findall(r"\b(?:19|20)\d\d\b", text)))):
            return f"{f'from {years[0]} to' if years[1:] else 'in'} {years[-1]}, by the field “{name}”"
    return ""
