"""Layers into files, each format with what it needs to lose nothing."""

import sqlite3
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely

from ..arrays import objects
from ..defaults.files import SHAPEFILE_NAME_BYTES, SHAPEFILE_TEXT_BYTES
from ..errors import GeoTopoError
from ..layer import Layer
from ..spatial.ground import WGS84, read_crs, to_lonlat
from . import delimited, formats, geopackage, wkb
from .arrow import byte_runs, time_zone, to_arrow, to_table
from .atomic import PathLike, atomic_path, check_output, styles_an_input, unwritable
from .fields import unique_names
from .gdal import GDAL_ERRORS, checked
from .spreadsheet import guarded
from .tables import coordinate_fields

_DRIVERS = {
    ".gpkg": "GPKG",
    ".shp": "ESRI Shapefile",
    ".geojson": "GeoJSON",
    ".fgb": "FlatGeobuf",
    ".csv": "CSV",
}
_TYPE_NAMES = {
    0: "Point",
    1: "LineString",
    3: "Polygon",
    4: "MultiPoint",
    5: "MultiLineString",
    6: "MultiPolygon",
}
_MULTI = {0: (4, shapely.multipoints), 1: (5, shapely.multilinestrings), 3: (6, shapely.multipolygons)}
_WRITE_ERRORS = (*GDAL_ERRORS, pyogrio.errors.CRSError, sqlite3.Error)


def _check_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _DRIVERS:
        raise GeoTopoError(f"The format of '{path}' is not known. End its name in {', '.join(_DRIVERS)}.")
    return suffix


def write_file(
    layer: Layer, path: PathLike, table: str | None, qml: str | None, inputs: Iterable[PathLike | None]
) -> None:
    suffix, target, sources = _check_format(path), check_output(path), [*inputs, layer.path]
    if layer.geometry is None:
        formats.check_holds_tables(path)
        qml = None
    layer = formats.writable(layer)
    try:
        if suffix == ".gpkg":
            _write_geopackage(layer, target, table, qml, sources)
            return
        with atomic_path(target, inputs=sources) as draft:
            if suffix == ".shp":
                _write(_for_shapefile(layer, target), draft, encoding="UTF-8")
            elif suffix == ".csv":
                _write(_for_csv(layer), draft)
            elif suffix == ".fgb":
                _write(layer, draft, layer_options=formats.FLATGEOBUF_OPTIONS)
            else:
                # GeoJSON can name a coordinate system only by its code.
                _write(layer if not layer.crs or read_crs(layer.crs).to_epsg() else _in_degrees(layer), draft)
            if qml and not styles_an_input(target, sources):
                draft.with_suffix(".qml").write_text(qml, encoding="utf-8")
    except _WRITE_ERRORS as error:
        raise unwritable(path, error) from error


def _write_geopackage(
    layer: Layer, path: Path, table: str | None, qml: str | None, inputs: list[PathLike | None]
) -> None:
    is_added = table is not None and table.lower() not in geopackage.tables_in(path)
    table = table or path.stem
    with atomic_path(path, inputs=() if is_added else inputs) as draft:
        geopackage.copy_for_writing(path, draft, table)
        # A field called fid stays an ordinary field, so its values may repeat.
        key, geometry = unique_names(["fid", "geom"], taken=layer.columns)
        _write(
            layer,
            draft,
            layer=table,
            dataset_options={"VERSION": "1.2"},
            layer_options={"FID": key, "GEOMETRY_NAME": geometry, "OVERWRITE": "YES"},
        )
        with geopackage.connected(draft) as query:
            geopackage.store_style(query, table, qml)


def _write(data: Layer, draft: Path, /, **options: Any) -> None:
    names, columns = unique_names(data.columns), list(data.columns.values())
    if data.geometry is not None:
        geometry, options["geometry_type"] = _of_one_type(data.geometry)
        options["geometry_name"] = unique_names(["geometry"], taken=names)[0]
        options["crs"] = read_crs(data.crs).to_wkt() if data.crs else None
        names.append(options["geometry_name"])
        columns.append(wkb.to_wkb(geometry))
    table = to_table(names, columns, len(data), ends_in_wkb=data.geometry is not None)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        checked(
            lambda: pyogrio.raw.write_arrow(table, draft, driver=_DRIVERS[draft.suffix.lower()], **options)
        )


def _of_one_type(geometry: np.ndarray) -> tuple[np.ndarray, str]:
    """The geometry and GDAL's name for its type. Single parts among multipart shapes become multipart."""
    if geometry.ndim == 2:
        return geometry, "Point"
    if wkb.has_originals(geometry):
        return geometry, "Unknown"
    types = shapely.get_type_id(geometry)
    found = set(np.unique(types[types >= 0]).tolist())
    for single, (multi, make) in _MULTI.items():
        if found == {single, multi}:
            geometry, found = geometry.copy(), {multi}
            geometry[types == single] = make(geometry[types == single, None])
    if len(found) != 1 or not found <= _TYPE_NAMES.keys():
        return geometry, "Unknown"
    return geometry, _TYPE_NAMES[found.pop()] + (" Z" if shapely.has_z(geometry).any() else "")


def _in_degrees(layer: Layer) -> Layer:
    if not layer.crs or read_crs(layer.crs).equals(WGS84, ignore_axis_order=True):
        return layer
    return replace(
        layer, geometry=shapely.transform(layer.shapes(), lambda xy: to_lonlat(xy, layer.crs)), crs=WGS84
    )


def _for_csv(layer: Layer) -> Layer:
    """A table whose geometry is in WGS 84 columns, which is what a CSV is read as."""
    columns = {
        guarded(name): objects(list(map(guarded, values.tolist()))) if values.dtype.kind in "OU" else values
        for name, values in layer.columns.items()
    }
    if layer.geometry is not None and not _holds_its_points(layer):
        text = shapely.to_wkt(_in_degrees(layer).shapes(), rounding_precision=-1)
        names = unique_names(columns, taken=[formats.WKT_FIELD])
        columns = {formats.WKT_FIELD: text, **dict(zip(names, columns.values(), strict=True))}
    return Layer(layer.name, columns=columns)


def _holds_its_points(layer: Layer) -> bool:
    """Whether the layer is a table that was located by its own columns."""
    is_table = layer.path is not None and layer.path.suffix.lower() in delimited.SUFFIXES
    return is_table and len(coordinate_fields(layer.columns)) > 1


def _for_shapefile(layer: Layer, path: Path) -> Layer:
    dimensions = shapely.get_dimensions(layer.shapes())
    if len(np.unique(dimensions[dimensions >= 0])) > 1:
        raise formats.cannot_mix(path)
    columns = [_for_dbase(values) for values in layer.columns.values()]
    for name, values in zip(layer.columns, columns, strict=True):
        if values.dtype.kind in "OU" and not _fits_dbase(to_arrow(values)):
            raise formats.too_long_for_shapefile(path, name)
    names = unique_names(layer.columns, max_bytes=SHAPEFILE_NAME_BYTES)
    return replace(layer, columns=dict(zip(names, columns, strict=True)))


def _for_dbase(values: np.ndarray) -> np.ndarray:
    """Text for what a shapefile would round: times of day, and whole numbers of 19 characters."""
    if values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] != "D":
        texts = np.datetime_as_string(values, "ms", "UTC" if time_zone(values) else "naive")
        return np.ma.array(texts, mask=np.isnat(values))
    if values.dtype.kind in "iu" and np.ma.filled((values >= 10**18) | (values <= -(10**17)), False).any():
        return values.astype(str)
    return values


def _fits_dbase(array: Any) -> bool:
    if array.schema.format == "U":
        return np.diff(byte_runs(array)[0]).max(initial=0) <= SHAPEFILE_TEXT_BYTES
    return array.schema.format != "Z"
