"""Layers from files and data frames."""

import os
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio

from ..errors import GeoTopoError
from ..layer import Layer, fold_name
from ..progress import Progress
from . import delimited, wkb
from .arrow import from_arrow, join_batches
from .formats import is_extract
from .gdal import GDAL_ERRORS, existing, open_batches, unreadable
from .geopackage import STYLES
from .tables import choose_fields, coordinate_fields, located, under_header

_ROW_NUMBERS = ("fid", "fid_2")
_WORKBOOKS = (".xlsx", ".xls", ".ods")


def read_file(
    source: str | os.PathLike, name: str | None, wanted: list[str] | None, progress: Progress
) -> Layer:
    path = existing(source)
    if is_extract(path):
        raise GeoTopoError(
            f"'{path}' is an OpenStreetMap extract. Make streets and places from it first, with "
            "'Streets from OpenStreetMap' or streets_from_osm."
        )
    if path.suffix.lower() in delimited.SUFFIXES and path.is_file():
        layer = delimited.read_delimited(path, wanted, partial(choose_fields, wanted, True), progress)
    elif path.suffix.lower() in _WORKBOOKS:
        layer, title_rows = under_header(_read_dataset(path, name, None, progress), wanted or ())
        filled = np.array([layer.texts(field) for field in layer.columns], object).astype(bool).any(axis=0)
        layer = layer.take(np.flatnonzero(filled)) if title_rows or not filled.all() else layer
    else:
        return _read_dataset(path, name, wanted, progress)
    # A column of WKT is a table's geometry, as it is in QGIS.
    return located(layer) if len(coordinate_fields(layer.columns)) == 1 else layer


def from_frame(frame: Any, wanted: list[str] | None) -> Layer:
    """A Layer from a GeoDataFrame, a GeoSeries or a DataFrame."""
    name = type(frame).__name__
    frame = frame.to_frame("geometry") if hasattr(frame, "to_frame") else frame
    shapes = getattr(frame, "geometry", None)
    if not hasattr(shapes, "crs"):
        shapes = None
    series = {str(key): values for key, values in frame.items() if shapes is None or key != shapes.name}
    columns = {key: _from_series(series[key]) for key in choose_fields(wanted, shapes is None, list(series))}
    if shapes is None:
        return Layer(name, columns=columns)
    return Layer(name, np.array(shapes.values), shapes.crs, columns)


def _from_series(series: Any) -> np.ndarray:
    kind, null = series.dtype.kind, series.isna().to_numpy()
    if kind in "biu":
        values = series.to_numpy(
            getattr(series.dtype, "numpy_dtype", series.dtype), na_value=kind != "b" and 0
        )
        return np.ma.array(values, mask=null) if null.any() else values
    if kind == "f":
        return series.to_numpy(getattr(series.dtype, "numpy_dtype", series.dtype), na_value=np.nan)
    if kind == "M":
        zone = "UTC" if getattr(series.dtype, "tz", None) else ""
        return series.to_numpy("M8[ms]").view(np.dtype("M8[ms]", metadata={"zone": zone}))
    return np.where(null, np.array(None), series.astype(object).to_numpy())


def _only_layer(path: Path, name: str | None) -> str:
    layers = {str(layer): kind for layer, kind in pyogrio.list_layers(path) if layer != STYLES}
    if name:
        options = (
            [name] if name in layers else [layer for layer in layers if fold_name(layer) == fold_name(name)]
        )
    else:
        options = [layer for layer, kind in layers.items() if kind] or list(layers)
    if len(options) == 1:
        return options[0]
    if not layers:
        raise unreadable(path, "it holds no layers")
    problem = f"has no layer '{name}'" if name else "holds several layers"
    raise GeoTopoError(
        f"'{path}' {problem}. Choose one of {', '.join(layers)}, "
        f"as in '{path.name}|layername={next(iter(layers))}'."
    )


def _read_dataset(path: Path, name: str | None, wanted: list[str] | None, progress: Progress) -> Layer:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Measured")
            name = _only_layer(path, name)
            info = pyogrio.read_info(path, layer=name)
            # A database's key is a field to its users, though not to GDAL.
            key = info["fid_column"] if info["fid_column"] not in info["fields"] else ""
            names = choose_fields(wanted, not info["geometry_type"], [*filter(None, [key]), *info["fields"]])
            columns, geometry = _read_rows(path, name, names, info, progress)
    except GDAL_ERRORS as error:
        raise unreadable(path, error) from error
    layer = Layer(name, geometry, info["crs"], columns, path)
    if len(layer) < info["features"] and info["driver"] in ("GPKG", "FlatGeobuf"):
        raise unreadable(path, f"it ends after {len(layer):,} of {info['features']:,} features")
    # Mere row numbers come back by themselves in any GeoPackage that is written.
    if wanted is None and key in _ROW_NUMBERS and np.array_equal(columns[key], np.arange(1, len(layer) + 1)):
        del columns[key]
    return layer


def _read_rows(
    path: Path, name: str, names: list[str], info: dict[str, Any], progress: Progress
) -> tuple[dict[str, np.ndarray], np.ndarray | None]:
    parts: list[list[np.ndarray]] = [[] for _ in names]
    stored, is_table = [field for field in names if field in info["fields"]], not info["geometry_type"]
    drawn, rows = [], 0
    with open_batches(path, layer=name, columns=stored, return_fids=stored != names) as (_, batches):
        for batch in batches:
            fields = list(batch.children)
            for column, field in zip(parts, fields, strict=False):
                column.append(from_arrow(field))
            if not is_table:
                xy = wkb.read_points(fields[len(names)])
                drawn.append(wkb.read_shapes(fields[len(names)]) if xy is None else xy)
            rows += len(batch)
            progress(rows / max(info["features"], rows, 1))
    columns = {field: join_batches(column) for field, column in zip(names, parts, strict=True)}
    if is_table or all(part.ndim == 2 for part in drawn):
        return columns, None if is_table else np.concatenate(drawn)
    shapes = np.concatenate([Layer(name, part).shapes() for part in drawn])
    if bytes in set(map(type, shapes)):
        unusual = np.array([type(shape) is bytes for shape in shapes])
        plain = pyogrio.raw.read(path, layer=name, columns=[])[2]
        shapes[unusual] = wkb.simplified(shapes[unusual], plain[unusual])
    return columns, shapes
