"""What the answers on footfall and access share: a layer of every street, its style and its report."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..features.street_data import StreetData
from ..io.layer import LayerLike
from ..network.street_graph import StreetGraph
from ..render.report.basemap import Basemap, Map, Place
from ..render.style.answers import answer_qml
from ..render.style.symbology import Symbology
from .answer import ReportedAnswer, with_fields
from .stretches import Stretches, place_in_words

_LISTED_STRETCHES = 15


class Stretch(NamedTuple):
    """A run of one street in a report's table. `total` is the sum by which it was ranked."""

    place: str
    rows: np.ndarray
    length_m: float
    total: float

    @property
    def mean(self) -> float:
        """The total per metre, to two significant digits."""
        return float(f"{self.total / self.length_m:.2g}")


def walking_answer(
    name: str,
    data: StreetData,
    added: Mapping[str, tuple[str, np.ndarray]],
    symbology: Symbology,
    notes: list[str],
    figures: Mapping[str, Any],
    *more_inputs: LayerLike | None,
) -> ReportedAnswer:
    """`added` has each new field's alias and values, and `name` is also that of the report's template."""
    streets = data.graph.streets
    columns = with_fields(streets.columns, {key: values for key, (_, values) in added.items()})
    qml = answer_qml(symbology, columns, aliases={key: alias for key, (alias, _) in added.items()})
    layer, places = (
        replace(streets, columns=columns),
        [Place(one.place, one.rows) for one in figures["stretches"]],
    )
    basemap = Basemap(layer, data.land, lengths=data.graph.counted_lengths)
    map = Map(basemap, symbology, name.capitalize(), places=places, notes=notes)
    return ReportedAnswer.of(name, layer, qml, map, figures, [*data.files, *more_inputs])


def top_stretches(graph: StreetGraph, selected: np.ndarray, amounts: np.ndarray) -> list[Stretch]:
    """Join the `selected` roads into stretches of one street, and return those with the largest `amounts`."""
    if not selected.any():
        return []
    stretches = Stretches(graph)
    stretch = stretches.find(selected)
    totals, lengths = stretches.sums(stretch, amounts), stretches.lengths(stretch)
    where = stretches.whereabouts(stretch)
    return [
        Stretch(
            place_in_words(*(where[key][best] for key in ("name", "gt_start", "gt_end"))),
            np.flatnonzero(graph.road_metres @ (stretch == best)),
            lengths[best],
            totals[best],
        )
        for best in np.argsort(-np.abs(totals), kind="stable")[:_LISTED_STRETCHES]
    ]


def significant(values: np.ndarray, digits: int) -> np.ndarray:
    """Round to so many significant digits."""
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(values > 0, values, 1))))
    return np.where(
        scale < 1, np.round(values * scale) * np.round(1 / scale), np.round(values * scale) / scale
    )
