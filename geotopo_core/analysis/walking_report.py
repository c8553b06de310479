"""What the answers on footfall and access share: a layer of every street, its style and its report."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..features.street_data import StreetData
from ..network.street_graph import StreetGraph
from ..render.report.basemap import Basemap, Map, Place
from ..render.report.page import render_finding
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
) -> ReportedAnswer:
    """`added` has each new field's alias and values, and `name` is also that of the report's template."""
    streets = data.graph.streets
    columns = with_fields(streets.columns, {key: values for key, (_, values) in added.items()})
    qml = answer_qml(symbology, columns, aliases={key: alias for key, (alias, _) in added.items()})
    basemap = Basemap(replace(streets, columns=columns), data.land, lengths=data.graph.counted_lengths)
    places = [Place(stretch.place, stretch.rows) for stretch in figures["stretches"]]
    map = Map(basemap, symbology, name.capitalize(), places=places, notes=notes)
    summary = render_finding(f"{name}.html", **figures)
    return ReportedAnswer(
        name, streets.geometry, streets.crs, columns, None, summary, qml, data.files, figures, map
    )


def top_stretches(graph: StreetGraph, selected: np.ndarray, amounts: np.ndarray) -> list[Stretch]:
    """Join the `selected` roads into stretches of one street, and return those with the largest `amounts`."""
    if not selected.any():
        return []
    stretches = Stretches(graph)
    stretch = stretches.find(selected)
    totals, lengths, where = (
        stretches.sums(stretch, amounts),
        stretches.lengths(stretch),
        stretches.whereabouts(stretch),
    )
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
