"""What the answers on footfall and access share: a layer of every street, its style and its report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..features.street_data import StreetData
from ..io.atomic import PathLike
from ..network.street_graph import StreetGraph
from ..progress import QUIET, Progress
from ..render.report.basemap import Basemap, Map, Place
from ..render.report.page import render_finding, write_report
from ..render.style.answers import answer_qml
from ..render.style.symbology import Symbology
from .answer import Answer, with_fields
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


@dataclass(frozen=True, eq=False, repr=False)
class WalkingAnswer(Answer):
    """An `Answer` with a report. `figures` has the numbers that the report quotes."""

    figures: Mapping[str, Any] = field(default_factory=dict)
    map: Map = field(default=None)  # type: ignore[assignment]

    @classmethod
    def build(
        cls,
        name: str,
        data: StreetData,
        added: Mapping[str, tuple[str, np.ndarray]],
        symbology: Symbology,
        notes: list[str],
        figures: Mapping[str, Any],
    ) -> "WalkingAnswer":
        """`added` has each new field's alias and values, and `name` is also that of the report's template."""
        streets = data.graph.streets
        columns = with_fields(streets.columns, {key: values for key, (_, values) in added.items()})
        qml = answer_qml(symbology, columns, aliases={key: alias for key, (alias, _) in added.items()})
        basemap = Basemap(replace(streets, columns=columns), data.land, lengths=data.graph.counted_lengths)
        places = [Place(stretch.place, stretch.rows) for stretch in figures["stretches"]]
        map = Map(basemap, symbology, name.capitalize(), places=places, notes=notes)
        summary = render_finding(f"{name}.html", **figures)
        return cls(name, streets.geometry, streets.crs, columns, None, summary, qml, data.files, figures, map)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        progress: Progress = QUIET,
    ) -> None:
        """Write one HTML file with the finding, a map, and a table that leads to the streets that matter."""
        layer, template = self.map.basemap.layer, f"{self.name}.html"
        write_report(
            path, template, layer, self.sources, title, credit, progress, map=self.map, **self.figures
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
