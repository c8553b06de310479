"""What an analysis returns: a layer with its style and a summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..features.street_data import StreetData
from ..io.addresses import input_files
from ..io.atomic import PathLike
from ..io.fields import merged_columns
from ..io.layer import Layer
from ..io.layers import write_layer
from ..progress import QUIET, Progress
from ..render.report import Basemap, Map, Place, Reported, render_finding
from ..render.style.qml import answer_qml
from ..render.style.symbology import Columns, Symbology, by_range
from .stretches import Stretch


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Layer):
    """A `Layer` with a style and a summary. Printing it shows the summary.

    Attributes
    ----------
    summary : str
        The answer in words.
    qml : str
        Its QGIS style.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> answer = gt.corridors(gt.discover(TOWN))
    >>> "Aleksanterinkatu" in answer.texts("name")
    True
    >>> answer.to_file("corridors.gpkg")
    """

    summary: str = ""
    qml: str = ""

    def __repr__(self) -> str:
        return self.summary

    @classmethod
    def of(cls, name: str, layer: Layer, added: Columns, inputs: Sequence[Any] = ()) -> Self:
        """Return `layer` with the `added` fields, which replace any of the same name.

        The files of `layer` and of the `inputs` are recorded, so that `to_file` refuses to overwrite them.
        """
        own = {field: values for field, values in layer.columns.items() if field not in added}
        files = input_files([layer, *inputs])
        return cls(name, layer.geometry, layer.crs, merged_columns(own, added), other_files=files)

    def described(self, summary: str, symbology: Symbology, progress: Progress, **style: Any) -> Self:
        """Return a copy with a summary and a QGIS style. `style` has the options of `answer_qml`.

        The summary is also logged, as a warning if the answer has no rows.
        """
        (progress.log if len(self) else progress.warn)(summary)
        return replace(self, summary=summary, qml=answer_qml(symbology, self.columns, **style))

    def to_file(self, path: PathLike, *, progress: Progress = QUIET) -> None:
        """Write the layer. A GeoPackage holds its style, and other formats get a .qml beside them."""
        write_layer(self, path, qml=self.qml, progress=progress)


@dataclass(frozen=True, eq=False, repr=False)
class ReportedAnswer(Answer, Reported):
    """An `Answer` with an HTML report. The template is named after the layer, and is given `figures`."""

    figures: Mapping[str, Any] = field(default_factory=dict)
    map: Map = field(default=None)  # type: ignore[assignment]

    @property
    def sources(self) -> Sequence[Any]:  # type: ignore[override]
        return self.other_files

    def table(self) -> Layer:
        return self

    def reported(self, map: Map, figures: Mapping[str, Any], progress: Progress, **style: Any) -> Self:
        """Return a copy with a report. Its first sentences become the summary, and its `map` the style."""
        style.setdefault("symbology", map.symbology)
        answer = replace(self, figures=figures, map=map)
        return answer.described(render_finding(self._template, **figures), progress=progress, **style)

    @property
    def _template(self) -> str:
        return f"{self.name.replace(' ', '_')}.html"

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        return self._template, self.map.basemap.layer, {"map": self.map, **self.figures}


def street_map(
    data: StreetData, symbology: Symbology, title: str, stretches: Sequence[Stretch], notes: Sequence[str]
) -> Map:
    """Return a report's map of all the streets, with the `stretches` numbered and a note for each row."""
    basemap = Basemap(data.graph.streets, data.land, lengths=data.graph.counted_lengths)
    places = [Place(stretch.place, stretch.rows) for stretch in stretches]
    return Map(basemap, symbology, title, places=places, notes=notes)


def by_rank(answer: Answer, labels: Sequence[str]) -> Symbology:
    """Style the top quarter by `gt_rank` apart from the rest. In `labels`, {} becomes that quarter's size."""
    # Loud colours that no use has, since these streets are drawn over the typed map.
    breaks, colours = [max(len(answer) // 4, 1)], ["#0b35e0", "#00d5e8"]
    labels = [label.format(*breaks) for label in labels]
    return by_range(answer.columns, "gt_rank", breaks, labels=labels, colours=colours, widths=[6.3, 4.6])


def nullable_ints(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Convert to a masked int32 column, which is NULL where `known` is False."""
    return np.ma.array(values.astype(np.int32), mask=~known)


def format_length(metres: float) -> str:
    """Format a length: "640 m" or "1.2 km"."""
    return f"{metres:,.0f} m" if metres < 1000 else f"{metres / 1000:,.1f} km"
