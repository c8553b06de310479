"""Layers from files and data frames, and back to files. GDAL is loaded only when a file is touched."""

import os
from collections.abc import Iterable
from typing import Any

from ..errors import GeoTopoError
from ..layer import Layer
from ..progress import QUIET, Progress
from .atomic import PathLike


def read_layer(source: Any, *, columns: Iterable[str] | None = None, progress: Progress = QUIET) -> Layer:
    """A Layer from a path, "path|layername=x", a GeoDataFrame, a DataFrame or a Layer.

    `columns` names the fields that are needed, which saves reading the others. A table keeps its
    coordinate columns in any case.
    """
    if isinstance(source, Layer):
        return source
    from .reading import from_frame, read_file

    wanted = None if columns is None else list(columns)
    if isinstance(source, str | os.PathLike):
        return read_file(*split_address(source), wanted, progress)
    if hasattr(source, "iloc"):
        return from_frame(source, wanted)
    raise GeoTopoError(f"A layer is a path, a GeoDataFrame or a Layer, not {type(source).__name__}.")


def write_layer(
    layer: Layer, path: PathLike, *, qml: str | None = None, inputs: Iterable[PathLike | None] = ()
) -> None:
    """Write a .gpkg, .shp, .geojson, .fgb or .csv file, or "file.gpkg|layername=x", whole or not at all.

    `qml` becomes the default style. Neither `inputs` nor the layer's own file is ever overwritten, nor are
    the other layers of a GeoPackage.
    """
    from .writing import write_file

    write_file(layer, *split_address(path), qml, inputs)


def split_address(source: PathLike) -> tuple[str, str | None]:
    """The file and the layer of "path|layername=x"."""
    path, _, name = os.fspath(source).partition("|layername=")
    return path, name or None
