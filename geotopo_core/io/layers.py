"""`read_layer` and `write_layer`, for files and data frames. GDAL and Parquet are imported on first use."""

import codecs
import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import GeoTopoError
from ..geodesy.ground import read_crs
from ..progress import QUIET, Progress
from . import shapefile
from .addresses import CSV_SUFFIXES, Address, GarbledText, PathLike, content_suffix, existing, parquet_parts
from .arrow import from_datetimes, from_values, from_wkb
from .layer import CrsLike, Layer, LayerLike, Wanted
from .tables import choose_fields, located, parse_geometry_column
from .text_tables import is_json_records, read_delimited, read_json_records

EXTRACT_NAME = re.compile(r"\.(pbf|os[mhc](\.(gz|bz2|xml))?)$", re.IGNORECASE)
_MAY_BE_GARBLED = re.compile("[\ufffdÃÐ]")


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
    wanted = None if columns is None else list(columns)
    if isinstance(source, str | os.PathLike):
        address = Address.of(source)
        address = replace(address, encoding=encoding or address.encoding, crs=crs or address.crs)
        return read_file(address, wanted, progress)[0]
    if hasattr(source, "iloc"):
        return _from_frame(source, wanted, crs)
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

    address = Address.of(path)
    with stage_layer(layer, address.path, address.layername, qml, [*inputs, layer], progress):
        pass


def read_file(
    address: Address, wanted: Wanted | None, progress: Progress, row_numbers: bool = False
) -> tuple[Layer, np.ndarray]:
    """Return the layer, and the ids that GDAL and QGIS give to its features.

    A GeoPackage's key is a field, unless it only counts the rows: then it takes `row_numbers` to keep it.
    """
    path = existing(address.path)
    try:
        codecs.lookup(address.encoding or "utf-8")
    except LookupError:
        raise GeoTopoError(f"'{address.encoding}' is not an encoding. Give one such as 'cp1252'.") from None
    if EXTRACT_NAME.search(path.name):
        raise GeoTopoError(
            f"'{path}' is an OpenStreetMap extract, not a layer. Make streets and places from it first, with "
            "'Streets from OpenStreetMap' or gt.read_osm."
        )
    if parquet_parts(path):
        from .parquet import read_parquet

        layer = read_parquet(path, wanted, address.crs, progress)
        ids = np.arange(len(layer))
    elif is_json_records(path, address.encoding):
        layer = read_json_records(path, address.encoding, progress)
        layer = located(replace(layer, crs=address.crs or layer.crs), required=False)
        ids = np.arange(len(layer))
    elif path.is_file() and content_suffix(path) in CSV_SUFFIXES:
        layer = read_delimited(path, wanted, address.encoding, progress)
        ids = np.arange(1, len(layer) + 1)
    else:
        from .gdal import read_dataset

        layer, ids = read_dataset(path, address, wanted, row_numbers, progress)
    return _finish_layer(layer, address.crs), ids


def read_without_field(
    source: LayerLike, field: str, crs: CrsLike | None, progress: Progress
) -> tuple[Layer, Iterator[str] | None] | None:
    """Read a GeoPackage's layer, but stream one very large text field. None for any other kind of source."""
    if not (isinstance(source, str | os.PathLike) and Address.of(source).path.lower().endswith(".gpkg")):
        return None
    from .gdal import has_field, stream_texts

    layer = read_layer(source, columns=[re.compile(f"^(?!(fid|{field})$)")], crs=crs, progress=progress)
    return layer, stream_texts(layer, field) if has_field(layer, field) else None


def decode_layer(
    name: str,
    columns: dict[str, list[Any] | pa.Array],
    geometry: tuple[list[bytes | None], int, Callable[[Any], bytes | None]] | None,
    address: Address,
    progress: Progress,
) -> Layer:
    """Make a Layer of the values that another program, such as QGIS, has read from `address`.

    `geometry` is the WKB, the layer's dimension, and a function that removes the curves from one WKB.
    """
    texts = (text for values in columns.values() if isinstance(values, list) for text in values)
    if address.path and any(_MAY_BE_GARBLED.search(text) for text in texts if type(text) is str):
        # A correct file may hold the letters that wrong decoding gives, so only its bytes can tell.
        try:
            read_file(address, list(columns), progress)
        except GeoTopoError as error:
            if isinstance(error, GarbledText):
                raise
    shapes = None
    if geometry:
        blobs, dimension, straighten = geometry
        wkb, kind = pa.chunked_array([blobs], pa.large_binary()), ("Point", "Line", "Polygon")[dimension]
        shapes = from_wkb(wkb, kind, lambda rows: [straighten(blobs[row]) for row in rows], progress)
    arrays = {field: from_values(values) for field, values in columns.items()}
    path = Path(address.path) if address.path else None
    return _finish_layer(Layer(name, shapes, address.crs, arrays, path))


def _finish_layer(layer: Layer, crs: CrsLike | None = None) -> Layer:
    """Apply the stated `crs`, restore the names that a shapefile cut, and parse a table's geometry column."""
    if crs is not None:
        read_crs(crs)
        layer = replace(layer, crs=crs)
    return parse_geometry_column(shapefile.restore_names(layer))


def _from_frame(frame: Any, wanted: Wanted | None, crs: CrsLike | None) -> Layer:
    """Convert a GeoDataFrame, a GeoSeries or a DataFrame."""
    name = type(frame).__name__
    frame = frame.to_frame("geometry") if hasattr(frame, "to_frame") else frame
    shapes = getattr(frame, "geometry", None)
    if not hasattr(shapes, "crs"):
        shapes = None
    series = {str(key): values for key, values in frame.items() if shapes is None or key != shapes.name}
    columns = {key: _from_series(series[key]) for key in choose_fields(wanted, shapes is None, list(series))}
    if shapes is None:
        return _finish_layer(Layer(name, columns=columns), crs)
    return _finish_layer(Layer(name, np.array(shapes.values), shapes.crs, columns), crs)


def _from_series(series: Any) -> np.ndarray:
    kind, null = series.dtype.kind, series.isna().to_numpy()
    stored = getattr(series.dtype, "numpy_dtype", series.dtype)
    if kind in "biu":
        values = series.to_numpy(stored, na_value=kind != "b" and 0)
        return np.ma.array(values, mask=null) if null.any() else values
    if kind == "f":
        return series.to_numpy(stored, na_value=np.nan)
    if kind == "M":
        if getattr(series.dtype, "tz", None):
            return from_datetimes(np.where(null, np.array(None), series.astype(object)).tolist())
        return series.to_numpy("M8[ms]")
    return np.where(null, np.array(None), series.astype(object).to_numpy())
