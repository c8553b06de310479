"""Choose the reader for a file or a data frame, and the layer or sheet within it."""

import codecs
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import GeoTopoError
from ..geodesy.ground import read_crs
from ..progress import Progress
from . import delimited, geopackage, parquet, shapefile, wkb
from .addresses import Address, GarbledText, content_suffix, existing
from .arrow import from_datetimes, from_values
from .json_records import is_json_records, read_json_records
from .layer import CrsLike, Layer, Wanted, fold_name, no_shapes
from .tables import choose_fields, located, parse_geometry_column, required_fields, skip_title_rows

EXTRACT_NAME = re.compile(r"\.(pbf|os[mhc](\.(gz|bz2|xml))?)$", re.IGNORECASE)
_MAY_BE_GARBLED = re.compile("[\ufffdÃÐ]")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_file(
    address: Address, wanted: Wanted | None, progress: Progress, row_numbers: bool = False
) -> tuple[Layer, np.ndarray]:
    """Return the layer, and the ids that GDAL and QGIS give to its features.

    A GeoPackage's key is a field, unless it only counts the rows: then it takes `row_numbers` to keep it.
    """
    path, ids = existing(address.path), None
    try:
        codecs.lookup(address.encoding or "utf-8")
    except LookupError:
        raise GeoTopoError(f"'{address.encoding}' is not an encoding. Give one such as 'cp1252'.") from None
    if EXTRACT_NAME.search(path.name):
        raise GeoTopoError(
            f"'{path}' is an OpenStreetMap extract, not a layer. Make streets and places from it first, with "
            "'Streets from OpenStreetMap' or gt.read_osm."
        )
    if parquet.parts_of(path):
        layer = parquet.read_parquet(path, wanted, address.crs, progress)
        ids = np.arange(len(layer))
    elif is_json_records(path, address.encoding):
        layer = read_json_records(path, address.encoding, progress)
        layer = located(replace(layer, crs=address.crs or layer.crs), required=False)
        ids = np.arange(len(layer))
    elif path.is_file() and content_suffix(path) in delimited.SUFFIXES:
        layer = delimited.read_delimited(path, wanted, address.encoding, progress)
    elif path.suffix.lower() in _WORKBOOKS:
        layer = _read_workbook(path, address.layername, required_fields(wanted), progress)
    else:
        from .gdal import layers_in, read_dataset

        geopackage.recover_geopackage(path)
        layers = layers_in(path)
        name = _choose_layer(path, layers, address.layername, filter(layers.get, layers)) if layers else None
        layer, ids = read_dataset(path, name, wanted, address, progress)
        if wanted is None and not row_numbers and np.array_equal(ids, np.arange(1, len(ids) + 1)):
            keys = [key for key in ("fid", "fid_2") if layer.columns.get(key) is ids]
            layer = replace(layer, columns={k: v for k, v in layer.columns.items() if k not in keys})
    return finish_layer(layer, address.crs), np.arange(1, len(layer) + 1) if ids is None else ids


def finish_layer(layer: Layer, crs: CrsLike | None = None) -> Layer:
    """Apply the stated `crs`, restore the names that a shapefile cut, and parse a table's geometry column."""
    if crs is not None:
        read_crs(crs)
        layer = replace(layer, crs=crs)
    return parse_geometry_column(shapefile.restore_names(layer))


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
        array = pa.chunked_array([blobs], pa.large_binary())
        shapes = wkb.read(array, lambda rows: [straighten(blobs[row]) for row in rows], progress)
        shapes = shapes if blobs else no_shapes(dimension)
    arrays = {field: from_values(values) for field, values in columns.items()}
    path = Path(address.path) if address.path else None
    return finish_layer(Layer(name, shapes, address.crs, arrays, path))


def from_frame(frame: Any, wanted: Wanted | None, crs: CrsLike | None) -> Layer:
    """Convert a GeoDataFrame, a GeoSeries or a DataFrame."""
    name = type(frame).__name__
    frame = frame.to_frame("geometry") if hasattr(frame, "to_frame") else frame
    shapes = getattr(frame, "geometry", None)
    if not hasattr(shapes, "crs"):
        shapes = None
    series = {str(key): values for key, values in frame.items() if shapes is None or key != shapes.name}
    columns = {key: _from_series(series[key]) for key in choose_fields(wanted, shapes is None, list(series))}
    if shapes is None:
        return finish_layer(Layer(name, columns=columns), crs)
    return finish_layer(Layer(name, np.array(shapes.values), shapes.crs, columns), crs)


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


def _choose_layer(path: Path, layers: Iterable[str], name: str | None, likely: Iterable[str] = ()) -> str:
    """Return the layer of that name, or else the only likely one, or else the only one."""
    layers = list(layers)
    if name in layers:
        return str(name)
    options = [each for each in layers if fold_name(each) == fold_name(name)] if name else [*likely] or layers
    if len(options) == 1:
        return options[0]
    problem = f"has no layer '{name}'" if name else "holds several layers"
    raise GeoTopoError(
        f"'{path}' {problem}. Choose one of {', '.join(layers)}, "
        f"as in '{path.name}|layername={(options or layers or ['Sheet1'])[0]}'."
    )


def _read_workbook(path: Path, name: str | None, wanted: list[str], progress: Progress) -> Layer:
    """Read the named sheet, or the one that holds the data among sheets of notes."""
    from .gdal import layers_in, read_dataset

    sheets, scores, names = {}, {}, layers_in(path)
    for each, step in progress.steps([_choose_layer(path, names, name)] if name else names):
        sheet = skip_title_rows(read_dataset(path, each, None, Address(str(path)), step)[0], wanted)
        filled = np.array([sheet.texts(field) for field in sheet.columns], object).astype(bool).any(axis=0)
        sheets[each] = sheet = sheet.take(np.flatnonzero(filled))
        try:
            is_located = located(sheet, required=False).geometry is not None
        except GeoTopoError:
            is_located = True
        has_fields = bool(wanted) and set(map(fold_name, wanted)) <= set(map(fold_name, sheet.columns))
        scores[each] = (len(sheet) > 0, is_located + has_fields)
    likely = [each for each in sheets if scores[each] == max(scores.values())]
    return sheets[_choose_layer(path, sheets, None, likely)]
