"""Events such as crimes, counted per street as an outcome."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...arrays import top_indices
from ...defaults.streets import MAX_DISTANCE_M
from ...errors import GeoTopoError
from ...files.layers import read_layer
from ...files.tables import located
from ...layer import Layer, fold_name
from ...options import listed
from ...progress import QUIET, Progress
from ...spatial.matching import match_layers
from ...words.modality import codes_of

_VALUES_LISTED = 12


@dataclass(frozen=True, eq=False)
class Events:
    """A layer of events, each of which counts for every street within `max_distance` metres.

    With `field`, only events that have one of `values` there count; case does not matter.
    """

    source: Any
    field: str | None = None
    values: str | int | Sequence[str | int] = ()
    _: KW_ONLY
    max_distance: float = MAX_DISTANCE_M

    def __post_init__(self) -> None:
        if bool(self.field) != bool(self.wanted):
            raise GeoTopoError("To count only some events, give both a field and the values to keep.")

    @property
    def wanted(self) -> list[str]:
        return [str(value) for value in listed(self.values)]

    def read(self) -> Layer:
        return located(read_layer(self.source, columns=[self.field] if self.field else []))

    def count(self, streets: Layer, progress: Progress = QUIET) -> np.ndarray:
        layer = self.read()
        if self.field:
            layer = layer.take(self._kept(layer, self.field))
        pairs = match_layers(streets, layer, self.max_distance, progress=progress).pairs
        return np.bincount(pairs.street, minlength=len(streets)).astype(float)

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
