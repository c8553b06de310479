"""GeoPackages that hold other tables, through QGIS's own GDAL.

QGIS may have such a file open, so it is changed in place, in one transaction. A copy moved over it would
strand QGIS's handles, and the second SQLite in pyogrio's wheel would not see their locks.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from osgeo import gdal, ogr

from geotopo_core.files.atomic import atomic_path, hidden_draft, unwritable
from geotopo_core.files.geopackage import STYLES, is_being_edited, store_style, table_names


def is_shared(path: Path, table: str) -> bool:
    """Whether the file holds more than this table and its styles, or QGIS has it open for editing."""
    if not path.exists() or not path.stat().st_size:
        return False
    with _opened_for(path, path, gdal.OF_READONLY) as package:
        others = table_names(partial(query, package)) - {table.lower()}
    return bool(others) or is_being_edited(path)


@contextmanager
def drafted(path: Path, table: str) -> Iterator[Path]:
    """A new GeoPackage to write, whose table replaces that of `path` if the block ends without an error."""
    with hidden_draft(path) as draft:
        yield draft
        if is_shared(path, table):
            _merge(draft, path, table)
        else:
            with atomic_path(path) as final:
                draft.replace(final)


def _merge(draft: Path, path: Path, table: str) -> None:
    with _opened_for(path, draft, gdal.OF_READONLY) as source, transaction(path, path) as package:
        layer = source.GetLayerByName(table)
        options = ["OVERWRITE=YES", f"FID={layer.GetFIDColumn()}"]
        options += [f"GEOMETRY_NAME={layer.GetGeometryColumn() or 'geom'}"]
        copy = package.CreateLayer(table, layer.GetSpatialRef(), layer.GetGeomType(), options)
        _check(copy is not None)
        copy.CreateFields(layer.schema)
        for feature in layer:
            row = ogr.Feature(copy.GetLayerDefn())
            row.SetFrom(feature)
            row.SetFID(feature.GetFID())
            _check(copy.CreateFeature(row) == ogr.OGRERR_NONE)
        _check(copy.SyncToDisk() == ogr.OGRERR_NONE)
        styles = [style["styleQML"] for style in source.GetLayerByName(STYLES) or ()]
        store_style(partial(query, package), table, next(iter(styles), None))


def finish(draft: Path, name: Path, table: str, count: int, qml: str | None) -> None:
    """Store the default style, and make sure of the rows: QGIS's writer commits without reporting errors."""
    with transaction(draft, name) as package:
        layer = package.GetLayerByName(table)
        if layer is None or layer.GetFeatureCount() != count:
            raise unwritable(name, "rows are missing")
        store_style(partial(query, package), table, qml)


def query(package: gdal.Dataset, sql: str) -> list[Any]:
    gdal.ErrorReset()
    rows = package.ExecuteSQL(sql)
    _check(gdal.GetLastErrorType() < gdal.CE_Failure)
    if rows is None:
        return []
    values = [row.GetField(0) for row in rows]
    package.ReleaseResultSet(rows)
    return values


@contextmanager
def transaction(path: Path, name: Path) -> Iterator[gdal.Dataset]:
    with _opened_for(name, path, gdal.OF_UPDATE) as package:
        _check(package.StartTransaction() == ogr.OGRERR_NONE)
        try:
            yield package
        except BaseException:
            package.RollbackTransaction()
            raise
        _check(package.CommitTransaction() == ogr.OGRERR_NONE)


@contextmanager
def opened(path: Path, mode: int) -> Iterator[gdal.Dataset]:
    """The GeoPackage, closed again afterwards. GDAL's errors are RuntimeError."""
    with _raising(gdal), _raising(ogr):
        package = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER | mode, ["GPKG"])
        _check(package is not None)
        try:
            yield package
        finally:
            # Before GDAL 3.8 a dataset has no Close, and callers may still hold a reference.
            gdal.Dataset.__swig_destroy__(package)


@contextmanager
def _opened_for(output: Path, path: Path, mode: int) -> Iterator[gdal.Dataset]:
    try:
        with opened(path, mode) as package:
            yield package
    except RuntimeError as error:
        raise unwritable(output, error) from error


def _raising(module: ModuleType) -> AbstractContextManager[None]:
    return getattr(module, "ExceptionMgr", nullcontext)()  # since GDAL 3.7


def _check(succeeded: bool) -> None:
    """An older GDAL raises by itself only under a global setting, which belongs to QGIS."""
    if not succeeded:
        raise RuntimeError(gdal.GetLastErrorMsg())
