"""What an analysis returns: a layer with its style and a summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..io.addresses import input_files
from ..io.atomic import PathLike
from ..io.fields import merged_columns
from ..io.layer import Layer
from ..io.layers import write_layer
from ..progress import QUIET, Progress
from ..render.report.basemap import Map
from ..render.report.page import render_finding, write_report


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
    sources: Sequence[Any] = ()

    def __repr__(self) -> str:
        return self.summary

    def to_file(self, path: PathLike, *, progress: Progress = QUIET) -> None:
        """Write the layer. A GeoPackage holds its style, and other formats get a .qml beside them."""
        write_layer(self, path, qml=self.qml, inputs=self.sources, progress=progress)


@dataclass(frozen=True, eq=False, repr=False)
class ReportedAnswer(Answer):
    """An `Answer` with a report, whose template has its name. `figures` are the numbers that it quotes."""

    figures: Mapping[str, Any] = field(default_factory=dict)
    map: Map = field(default=None)  # type: ignore[assignment]

    @classmethod
    def of(
        cls, name: str, layer: Layer, qml: str, map: Map, figures: Mapping[str, Any], inputs: Sequence[Any]
    ) -> "ReportedAnswer":
        """Make an answer whose summary is its report's finding. No output may replace the `inputs`."""
        summary, files = render_finding(_template(name), **figures), input_files(list(inputs))
        return cls(name, layer.geometry, layer.crs, layer.columns, None, summary, qml, files, figures, map)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        progress: Progress = QUIET,
    ) -> None:
        """Write one HTML file with the finding, a map and tables."""
        layer, template = self.map.basemap.layer, _template(self.name)
        write_report(
            path, template, layer, self.sources, title, credit, progress, map=self.map, **self.figures
        )


def _template(name: str) -> str:
    return f"{name.replace(' ', '_')}.html"


def with_fields(own: Mapping[str, np.ndarray], added: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Join two sets of fields. An `added` field replaces an earlier one of the same name."""
    return merged_columns({name: values for name, values in own.items() if name not in added}, added)


def flags(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Convert to a masked int32 column, which is NULL where `known` is False."""
    return np.ma.array(values.astype(np.int32), mask=~known)


def kilometres(metres: float) -> str:
    """Format a length: "640 m" or "1.2 km"."""
    return f"{metres:,.0f} m" if metres < 1000 else f"{metres / 1000:,.1f} km"
