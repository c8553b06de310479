"""Write layers, adapting each to what its format can hold."""

import re
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
import shapely

from ..defaults.files import LONG_FIELDS, SHAPEFILE_NAME_BYTES, SHAPEFILE_TEXT_BYTES
from ..errors import Cancelled, GeoTopoError
from ..geodesy.ground import WGS84, read_crs, to_lonlat
from ..progress import Progress
from ..utils.arrays import objects
from . import gdal, geopackage, parquet, wkb
from .arrow import BATCH_ROWS, time_zone, to_arrow
from .atomic import PathLike, atomic_path, check_output, hidden_draft, is_style_of_input, unwritable
from .delimited import escape_formula
from .fields import unique_names
from .layer import Layer
from .tables import WKT_FIELD, located

_DRIVERS = {".kml": "KML", ".json": "GeoJSON", **dict.fromkeys(parquet.SUFFIXES, "Parquet")}
_TYPE_NAMES = ("Unknown", "Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon")
_ERRORS = (*gdal.ERRORS, pyogrio.errors.CRSError, sqlite3.Error)


def driver_for(path: PathLike) -> str:
    """Return the name of the GDAL driver for an output's suffix."""
    suffix, driver = Path(path).suffix.lower(), None
    with suppress(ValueError):
        driver = _DRIVERS.get(suffix) or pyogrio.detect_write_driver(f"layer{suffix}")
    # These take no fields, or are folders, which cannot be put in place in one step.
    if driver is None or driver in ("DXF", "DGN", "GPX", "PDF", "OpenFileGDB", "FileGDB"):
        raise GeoTopoError(
            f"GeoTopo cannot write '{path}'. End its name in .gpkg, .parquet, .fgb, .geojson, .shp or .csv."
        )
    return driver


@contextmanager
def stage_layer(
    layer: Layer,
    path: PathLike,
    table: str | None,
    qml: str | None,
    inputs: Iterable[PathLike | None],
    progress: Progress,
) -> Iterator[str | None]:
    """Write a draft, which replaces the output if the block ends without an error. Yield the stored style."""
    driver, target, inputs = driver_for(path), check_output(path), list(inputs)
    if layer.geometry is None:
        qml = None
        if driver in ("ESRI Shapefile", "FlatGeobuf"):
            raise GeoTopoError(f"'{path}' would be a table without geometry. End its name in .gpkg or .csv.")
    if driver == "GPKG":
        with _explaining_errors(path):
            if table is None or table.lower() in geopackage.tables_in(target):
                check_output(path, inputs)
        table = table or target.stem
        with hidden_draft(target) as draft:
            with _explaining_errors(path):
                _write(layer, draft, progress, driver=driver, layer=table, **_for_geopackage(layer))
                geopackage.finish(draft, table, len(layer), qml)
            yield qml
            with _explaining_errors(path):
                geopackage.publish(draft, target, table, qml)
        return
    options: dict[str, Any] = {"driver": driver}
    if driver == "ESRI Shapefile":
        layer, options["encoding"] = _for_shapefile(layer, path), "UTF-8"
        qml = qml and re.sub(rf"\b({'|'.join(LONG_FIELDS)})\b", lambda name: _cut(name[0]), qml)
    elif driver == "CSV":
        layer = _as_table(layer)
        layer = replace(
            layer,
            columns={escape_formula(name): _for_cells(values) for name, values in layer.columns.items()},
        )
    elif driver in ("XLSX", "ODS"):
        layer = _as_table(layer)
    elif driver == "FlatGeobuf":
        # Its index would reorder the rows, and drop those without geometry.
        options["layer_options"] = {"SPATIAL_INDEX": "NO"}
    elif driver == "GeoJSON" and layer.crs and not read_crs(layer.crs).to_epsg():
        layer = _in_degrees(layer)  # it can name a coordinate system only by its code
    with atomic_path(target, inputs=inputs) as draft:
        with _explaining_errors(path):
            _write(layer, draft, progress, **options)
        if qml and not is_style_of_input(target, inputs):
            draft.with_suffix(".qml").write_text(qml, encoding="utf-8")
        yield qml


def mixed_geometry_error(path: PathLike) -> GeoTopoError:
    return GeoTopoError(f"'{path}' cannot mix points, lines and polygons. Write a .gpkg file.")


@contextmanager
def _explaining_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except _ERRORS as error:
        raise unwritable(path, error) from error


def _write(data: Layer, draft: Path, progress: Progress, /, **options: Any) -> None:
    names = unique_names(data.columns)
    columns = list(map(to_arrow, progress.paused().each(data.columns.values())))
    is_parquet, geometry_name = options["driver"] == "Parquet", None
    if data.geometry is not None:
        shapes, types = wkb.write(data.geometry, as_read=not is_parquet)
        height, kind = divmod(wkb.common_type(types), 1000)
        is_plain = height < 2 and kind < len(_TYPE_NAMES)
        options["geometry_type"] = _TYPE_NAMES[kind] + " Z" * height if is_plain else "Unknown"
        options["geometry_name"] = geometry_name = unique_names(["geometry"], taken=names)[0]
        options["crs"] = read_crs(data.crs).to_wkt() if data.crs else None
        names, columns = [*names, geometry_name], [*columns, pa.array(shapes, pa.large_binary())]
    table, stops = pa.table(columns, names), []
    if is_parquet:
        return parquet.write_parquet(table, draft, geometry_name, data.crs, progress)

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            yield from progress.each(table.to_batches(BATCH_ROWS))
        except (Cancelled, KeyboardInterrupt) as stop:  # GDAL would report it as an error of its own
            stops.append(stop)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.write_arrow(pa.RecordBatchReader.from_batches(table.schema, batches()), draft, **options)
    if stops:
        raise stops[0]
    return None


def _for_geopackage(layer: Layer) -> dict[str, Any]:
    """Choose GDAL's options. A field `fid` is the key only if that neither reorders nor refuses rows."""
    ids = layer.columns.get("fid", np.empty(0))
    is_key = ids.dtype.kind == "i" and not np.ma.is_masked(ids) and (np.diff(ids, prepend=-1) > 0).all()
    others = [name for name in layer.columns if not (is_key and name == "fid")]
    key, geometry = unique_names(["fid", "geom"], taken=others)
    return {"dataset_options": {"VERSION": "1.2"}, "layer_options": {"FID": key, "GEOMETRY_NAME": geometry}}


def _in_degrees(layer: Layer) -> Layer:
    if not layer.crs or read_crs(layer.crs).equals(WGS84, ignore_axis_order=True):
        return layer
    shapes = shapely.transform(wkb.finite(layer.shapes()), lambda xy: to_lonlat(xy, layer.crs))
    return replace(layer, geometry=shapes, crs=WGS84)


def _as_table(layer: Layer) -> Layer:
    """Move the geometry into a WKT column in WGS 84, which is how a table is read."""
    if layer.geometry is None or _is_in_its_columns(layer):
        return Layer(layer.name, columns=layer.columns)
    text = shapely.to_wkt(wkb.finite(_in_degrees(layer).shapes()), rounding_precision=-1)
    names = unique_names(layer.columns, taken=[WKT_FIELD])
    return Layer(
        layer.name, columns={WKT_FIELD: text, **dict(zip(names, layer.columns.values(), strict=True))}
    )


def _for_cells(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "OU":
        return objects(list(map(escape_formula, values.tolist())))
    return _iso_times(values) if values.dtype.kind == "M" else values


def _iso_times(times: np.ndarray) -> np.ndarray:
    zone: Any = "UTC" if time_zone(times) else "naive"
    return np.ma.array(np.datetime_as_string(times, timezone=zone), mask=np.isnat(times))


def _is_in_its_columns(layer: Layer) -> bool:
    """Tell whether the layer is a table that was located by its own columns, and has not moved since."""
    is_table = layer.path is not None and {".csv", ".tsv", ".txt"} & set(layer.path.suffixes)
    if not is_table or layer.geometry is None or layer.geometry.ndim == 1:
        return False
    try:
        own = located(Layer(layer.name, columns=layer.columns)).centres()
    except GeoTopoError:
        return False
    return np.array_equal(own, _in_degrees(layer).centres(), equal_nan=True)


def _for_shapefile(layer: Layer, path: PathLike) -> Layer:
    dimensions = shapely.get_dimensions(layer.shapes())
    if len(np.unique(dimensions[dimensions >= 0])) > 1:
        raise mixed_geometry_error(path)
    columns = [_for_dbase(values) for values in layer.columns.values()]
    for name, values in zip(layer.columns, columns, strict=True):
        if values.dtype.kind in "OU" and not _fits_dbase(to_arrow(values)):
            raise GeoTopoError(
                f"The shapefile '{path}' would cut the field '{name}' short: it takes text of at most "
                f"{SHAPEFILE_TEXT_BYTES} bytes. Write a .gpkg file."
            )
    # Each of GeoTopo's long names has its short one to itself, even where the layer lacks that field.
    names = [_cut(name) if name in LONG_FIELDS else name for name in layer.columns]
    names = unique_names(names, set(map(_cut, LONG_FIELDS)) - set(names), SHAPEFILE_NAME_BYTES)
    return replace(layer, columns=dict(zip(names, columns, strict=True)))


def _cut(name: str) -> str:
    return name[:SHAPEFILE_NAME_BYTES]


def _for_dbase(values: np.ndarray) -> np.ndarray:
    """Convert to text what a shapefile would round: times of day, and integers of 19 characters."""
    if values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] != "D":
        return _iso_times(values)
    if values.dtype.kind in "iu" and np.ma.filled((values >= 10**18) | (values <= -(10**17)), False).any():
        return values.astype(str)
    return values


def _fits_dbase(array: pa.Array) -> bool:
    if pa.types.is_large_string(array.type):
        return (pc.max(pc.binary_length(array)).as_py() or 0) <= SHAPEFILE_TEXT_BYTES
    return not pa.types.is_binary(array.type)
