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
import pyogrio
import shapely

from ..defaults.files import SHAPEFILE_TEXT_BYTES, SPREADSHEET_CELL_CHARS
from ..defaults.osm import PATHS_FIELD
from ..errors import Cancelled, GeoTopoError
from ..geodesy.ground import WGS84, read_crs, reproject
from ..progress import QUIET, Progress
from ..utils.arrays import objects
from . import gdal, geopackage, shapefile
from .addresses import CSV_SUFFIXES, PARQUET_SUFFIXES, PathLike
from .arrow import BATCH_ROWS, finite, iso_times, to_arrow, to_wkb
from .atomic import atomic_path, check_output, explaining_write_errors, hidden_draft, is_style_of_input
from .fields import unique_names
from .layer import Layer
from .tables import WKT_FIELD, located
from .text_tables import escape_formula

_DRIVERS = {".kml": "KML", ".json": "GeoJSON", **dict.fromkeys(PARQUET_SUFFIXES, "Parquet")}
# FlatGeobuf's index would reorder the rows, and drop those without geometry.
_OPTIONS: dict[str, Any] = {"ESRI Shapefile": {"encoding": "UTF-8"}, "FlatGeobuf": {"spatial_index": "NO"}}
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
    layer: Layer, path: PathLike, table: str | None, qml: str | None, inputs: Iterable, progress: Progress
) -> Iterator[str | None]:
    """Write a draft, which replaces the output if the block ends without an error. Yield the stored style."""
    driver, target, inputs = driver_for(path), check_output(path), list(inputs)
    if layer.geometry is None:
        qml = None
        if driver in ("ESRI Shapefile", "FlatGeobuf"):
            raise GeoTopoError(f"'{path}' would be a table without geometry. End its name in .gpkg or .csv.")
    if driver == "GPKG":
        with explaining_write_errors(path, *_ERRORS), hidden_draft(target) as draft:
            if table is None or table.lower() in geopackage.tables_in(target):
                check_output(path, inputs)
            table = table or target.stem
            _write(layer, qml, draft, progress, driver=driver, layer=table, **_for_geopackage(layer))
            geopackage.finish(draft, table, len(layer), qml)
            yield qml
            geopackage.publish(draft, target, table, qml)
        return
    with explaining_write_errors(path, *_ERRORS), atomic_path(target, inputs=inputs) as draft:
        if driver == "ESRI Shapefile":
            layer, qml = shapefile.adapt(_without_long_paths(layer, SHAPEFILE_TEXT_BYTES), qml, path, draft)
        elif driver in ("CSV", "XLSX", "ODS"):
            layer = _as_table(_without_long_paths(layer, SPREADSHEET_CELL_CHARS))
            layer = _for_csv(layer) if driver == "CSV" else layer
        elif driver == "GeoJSON" and layer.crs and not read_crs(layer.crs).to_epsg():
            layer = _in_degrees(layer)  # it can name a coordinate system only by its code
        _write(layer, qml, draft, progress, driver=driver, **_OPTIONS.get(driver, {}))
        if qml and not is_style_of_input(target, inputs):
            draft.with_suffix(".qml").write_text(qml, encoding="utf-8")
        yield qml


def encode_layer(
    layer: Layer, qml: str | None, keep_curves: bool = True, progress: Progress = QUIET
) -> tuple[pa.Table, np.ndarray | None, set[int]]:
    """Return the fields as a table, the geometry as WKB, and the ISO codes of its types.

    An empty layer has the type that its style draws.
    """
    table = pa.table(list(map(to_arrow, progress.each(layer.columns.values()))), unique_names(layer.columns))
    if layer.geometry is None:
        return table, None, set()
    if not len(layer) and (symbol := re.search(r'<symbol [^>]*type="(marker|line|fill)"', qml or "")):
        return table, layer.shapes(), {1 + ["marker", "line", "fill"].index(symbol[1])}
    return table, *to_wkb(layer.geometry, keep_curves)


def _write(data: Layer, qml: str | None, draft: Path, progress: Progress, /, **options: Any) -> None:
    is_parquet, geometry_name, stops = options["driver"] == "Parquet", None, []
    table, shapes, types = encode_layer(data, qml, not is_parquet, progress.paused())
    if shapes is not None:
        # 2D fits among 3D, whose codes are 1000 higher.
        height, kind = divmod(max(types, default=0), 1000)
        is_plain = height < 2 and kind < len(_TYPE_NAMES) and all(code % 1000 == kind for code in types)
        options["geometry_type"] = _TYPE_NAMES[kind] + " Z" * height if is_plain else "Unknown"
        options["geometry_name"] = geometry_name = unique_names(["geometry"], taken=table.column_names)[0]
        options["crs"] = read_crs(data.crs).to_wkt() if data.crs else None
        columns = [*table.columns, pa.array(shapes, pa.large_binary())]
        table = pa.table(columns, [*table.column_names, geometry_name])
    if is_parquet:
        from .parquet import write_parquet

        write_parquet(table, draft, geometry_name, options.get("geometry_type"), data.crs, progress)
        return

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


def _for_geopackage(layer: Layer) -> dict[str, Any]:
    """Choose GDAL's options. A field `fid` is the key only if that neither reorders nor refuses rows."""
    ids = layer.columns.get("fid", np.empty(0))
    is_key = ids.dtype.kind == "i" and not np.ma.is_masked(ids) and (np.diff(ids, prepend=-1) > 0).all()
    others = [name for name in layer.columns if not (is_key and name == "fid")]
    key, geometry = unique_names(["fid", "geom"], taken=others)
    return {"dataset_options": {"VERSION": "1.2"}, "layer_options": {"FID": key, "GEOMETRY_NAME": geometry}}


def _without_long_paths(layer: Layer, limit: int) -> Layer:
    """Leave out an extract's paths if a cell cannot hold them. A walk on the file then warns."""
    if PATHS_FIELD not in layer.columns or max(map(len, layer.texts(PATHS_FIELD)), default=0) <= limit:
        return layer
    return replace(layer, columns={name: own for name, own in layer.columns.items() if name != PATHS_FIELD})


def _in_degrees(layer: Layer) -> Layer:
    if not layer.crs or read_crs(layer.crs).equals(WGS84, ignore_axis_order=True):
        return layer
    return replace(layer, geometry=reproject(finite(layer.shapes()), layer.crs, WGS84), crs=WGS84)


def _as_table(layer: Layer) -> Layer:
    """Move the geometry into a WKT column in WGS 84, which is how a table is read."""
    if layer.geometry is None or _is_in_its_columns(layer):
        return Layer(layer.name, columns=layer.columns)
    text = shapely.to_wkt(finite(_in_degrees(layer).shapes()), rounding_precision=-1)
    names = unique_names(layer.columns, taken=[WKT_FIELD])
    columns = dict(zip(names, layer.columns.values(), strict=True))
    return Layer(layer.name, columns={WKT_FIELD: text, **columns})


def _for_csv(layer: Layer) -> Layer:
    """Escape what a spreadsheet would take for a formula, and write times as ISO 8601."""
    columns = {}
    for name, values in layer.columns.items():
        if values.dtype.kind in "OU":
            values = objects(list(map(escape_formula, values.tolist())))
        columns[escape_formula(name)] = iso_times(values) if values.dtype.kind == "M" else values
    return replace(layer, columns=columns)


def _is_in_its_columns(layer: Layer) -> bool:
    """Tell whether the layer is a table that was located by its own columns, and has not moved since."""
    is_table = layer.path is not None and set(CSV_SUFFIXES) & set(layer.path.suffixes)
    if not is_table or layer.geometry is None or layer.geometry.ndim == 1:
        return False
    try:
        own = located(Layer(layer.name, columns=layer.columns)).centres()
    except GeoTopoError:
        return False
    return np.array_equal(own, _in_degrees(layer).centres(), equal_nan=True)
