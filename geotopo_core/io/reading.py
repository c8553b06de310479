"""Choose the reader for a file or a data frame, and the layer or sheet within it."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import GeoTopoError
from ..geodesy.ground import read_crs
from ..progress import Progress
from . import parquet
from .addresses import Address, existing
from .delimited import is_delimited, read_delimited
from .layer import CrsLike, Layer, fold_name, whole_name
from .tables import choose_fields, located, parse_geometry_column, skip_title_rows

EXTRACT_NAME = re.compile(r"\.(pbf|os[mhc](\.(gz|bz2|xml))?)$", re.IGNORECASE)
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_file(
    address: Address, wanted: list[str] | None, progress: Progress, row_numbers: bool = False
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
        layer = parquet.read_parquet(path, wanted, progress)
        ids = np.arange(len(layer))
    elif is_delimited(path):
        layer = read_delimited(path, wanted, address.encoding, progress)
    elif path.suffix.lower() in _WORKBOOKS:
        layer = _read_workbook(path, address.layername, wanted or [], progress)
    else:
        from .gdal import layers_in, read_dataset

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
    names = [name if whole_name(name) in layer.columns else whole_name(name) for name in layer.columns]
    columns = dict(zip(names, layer.columns.values(), strict=True))
    return parse_geometry_column(replace(layer, crs=layer.crs if crs is None else crs, columns=columns))


def from_frame(frame: Any, wanted: list[str] | None, crs: CrsLike | None) -> Layer:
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
        zone = "+00:00" if getattr(series.dtype, "tz", None) else ""
        return series.to_numpy("M8[ms]").view(np.dtype("M8[ms]", metadata={"zone": zone}))
    return np.where(null, np.array(None), series.astype(object).to_numpy())


def _choose_layer(path: Path, layers: Iterable[str], name: str | None, likely: Iterable[str] = ()) -> str:
    """Return the layer of that name, or else the only likely one, or else the only one."""
    layers = list(layers)
    if name:
        options = (
            [name] if name in layers else [each for each in layers if fold_name(each) == fold_name(name)]
        )
    else:
        options = list(likely) or layers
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

    sheets, scores = {}, {}
    for each, step in progress.steps(
        [_choose_layer(path, layers_in(path), name)] if name else layers_in(path)
    ):
        sheet = skip_title_rows(read_dataset(path, each, None, Address(str(path)), step)[0], wanted)[0]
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
