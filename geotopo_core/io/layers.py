"""`read_layer` and `write_layer`. They import GDAL only when a file is touched."""

import inspect
import os
import re
from collections.abc import Iterable
from dataclasses import replace

from ..errors import GeoTopoError
from ..progress import QUIET, Progress
from .addresses import Address, PathLike, split_address
from .layer import CrsLike, Layer, LayerLike


def read_layer(
    source: LayerLike,
    *,
    columns: Iterable[str | re.Pattern[str]] | None = None,
    encoding: str | None = None,
    crs: CrsLike | None = None,
    progress: Progress = QUIET,
) -> Layer:
    """Read a file or a data frame.

    Parameters
    ----------
    source : path, GeoDataFrame, DataFrame or Layer
        A path may end in "|layername=streets", and in "|encoding=..." or "|crs=..." for those options.
    columns : list of str, optional
        The fields that are needed, which saves reading the others. A table keeps its coordinates anyway.
        A compiled pattern adds any fields whose names it finds in lower case.
    encoding : str, optional
        How the file's text is encoded, such as "cp1252", if that is not UTF-8 and the file does not say.
    crs : str, int or pyproj.CRS, optional
        The system that the coordinates are in. It replaces what the source says, and moves nothing.
    progress : Progress, optional

    Returns
    -------
    Layer

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("venues.csv").write_bytes(b"x;y;category\\n385500;6672300;caf\\xe9\\n")
    >>> gt.read_layer("venues.csv", encoding="cp1252", crs="EPSG:3067").texts("category")
    ['café']
    """
    # A result, such as that of `locate_photos`, stands for its layer.
    if inspect.ismethod(as_layer := getattr(source, "layer", None)):
        source = as_layer()
    if isinstance(source, Layer):
        return source if crs is None else replace(source, crs=crs)
    from .reading import from_frame, read_file

    wanted = None if columns is None else list(columns)
    if isinstance(source, str | os.PathLike):
        address = Address.of(source)
        address = replace(address, encoding=encoding or address.encoding, crs=crs or address.crs)
        return read_file(address, wanted, progress)[0]
    if hasattr(source, "iloc"):
        return from_frame(source, wanted, crs)
    raise GeoTopoError(f"A layer is a path, a GeoDataFrame or a Layer, not {type(source).__name__}.")


def write_layer(
    layer: Layer,
    path: PathLike,
    *,
    qml: str | None = None,
    inputs: Iterable[PathLike | None] = (),
    progress: Progress = QUIET,
) -> None:
    """Write a layer, whole or not at all.

    Parameters
    ----------
    layer : Layer
    path : path
        A .gpkg, .parquet, .fgb, .geojson, .shp or .csv file. "city.gpkg|layername=streets" names a layer.
        The other layers of a GeoPackage stay.
    qml : str, optional
        A QGIS style, which becomes the layer's default.
    inputs : list of paths, optional
        Files that must not be overwritten, besides the one that the layer came from.
    progress : Progress, optional

    Examples
    --------
    >>> import numpy as np
    >>> trees = gt.Layer("trees", np.array([[24.94, 60.17]]), "EPSG:4326", {"height": np.array([12.5])})
    >>> gt.write_layer(trees, "city.gpkg|layername=trees")
    >>> gt.read_layer("city.gpkg").texts("height")
    ['12.5']
    """
    from .writing import stage_layer

    with stage_layer(layer, *split_address(path), qml, [*inputs, layer], progress):
        pass
