"""What a question of typed streets gives back: a layer that knows its style."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..io.atomic import PathLike
from ..io.fields import merged_columns
from ..io.layer import Layer
from ..io.layers import write_layer
from ..progress import QUIET, Progress


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Layer):
    """A `Layer` with a style and a summary, which is what it prints as.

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


def with_fields(own: Mapping[str, np.ndarray], added: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """`added` replaces what an earlier answer left under the same names."""
    return merged_columns({name: values for name, values in own.items() if name not in added}, added)


def flags(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Whole numbers, which every format can hold, with NULL where they are not `known`."""
    return np.ma.array(values.astype(np.int32), mask=~known)


def kilometres(metres: float) -> str:
    return f"{metres:,.0f} m" if metres < 1000 else f"{metres / 1000:,.1f} km"
