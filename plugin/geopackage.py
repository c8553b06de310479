"""GeoPackages that hold other tables, through QGIS's own GDAL.

QGIS may have such a file open, so it is changed in place, in one transaction. A copy moved over it would
strand QGIS's handles, and the second SQLite in pyogrio's wheel would not see their locks.
"""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from types import ModuleType

from osgeo import gdal, ogr

from geotopo_core.files.atomic import atomic_path, unwritable

STYLES = "layer_styles"
_STYLE_TEXTS = ["f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column", "styleName"]
_STYLE_TEXTS += ["styleQML", "styleSLD", "description", "owner", "ui"]


def is_shared(path: Path, table: str) -> bool:
    """Whether the file holds more than this table and its styles, or QGIS has it open for editing."""
    if not path.exists() or not path.stat().st_size:
        return False
    with _opened_for(path, path, gdal.OF_READONLY) as package:
        others = f"lower(table_name) NOT IN (lower({quoted(table)}), '{STYLES}')"
        extras = "type = 'table' AND name = 'qgis_projects'"
        has_more = _count(package, "gpkg_contents", others) or _count(package, "sqlite_master", extras)
    return bool(has_more) or Path(f"{path}-wal").exists()


@contextmanager
def drafted(path: Path, table: str) -> Iterator[Path]:
    """A new GeoPackage to write, whose table replaces that of `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".geotopo-", suffix=".partial", dir=path.parent) as folder:
        draft = Path(folder, path.name)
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
        for style in source.GetLayerByName(STYLES) or ():
            _add_style(package, table, style["styleQML"])


def finish(draft: Path, name: Path, table: str, count: int, qml: str | None) -> None:
    """Store the default style, and make sure of the rows: QGIS's writer commits without reporting errors."""
    with transaction(draft, name) as package:
        layer = package.GetLayerByName(table)
        if layer is None or layer.GetFeatureCount() != count:
            raise unwritable(name, "rows are missing")
        if qml:
            _add_style(package, table, qml)


def _add_style(package: gdal.Dataset, table: str, qml: str) -> None:
    styles = package.GetLayerByName(STYLES)
    if styles is None:
        styles = package.CreateLayer(STYLES, geom_type=ogr.wkbNone, options=["FID=id"])
        default = ogr.FieldDefn("useAsDefault", ogr.OFTInteger)
        default.SetSubType(ogr.OFSTBoolean)
        texts = [ogr.FieldDefn(name, ogr.OFTString) for name in _STYLE_TEXTS]
        styles.CreateFields([*texts, default, ogr.FieldDefn("update_time", ogr.OFTDateTime)])
    else:
        own = f"f_table_name = {quoted(table)}"
        package.ExecuteSQL(f"DELETE FROM {STYLES} WHERE {own} AND styleName = 'GeoTopo'")
        package.ExecuteSQL(f"UPDATE {STYLES} SET useAsDefault = 0 WHERE {own}")
    row = ogr.Feature(styles.GetLayerDefn())
    row["f_table_catalog"] = row["f_table_schema"] = ""
    row["f_table_name"], row["f_geometry_column"] = table, package.GetLayerByName(table).GetGeometryColumn()
    row["styleName"], row["styleQML"], row["useAsDefault"] = "GeoTopo", qml, True
    _check(styles.CreateFeature(row) == ogr.OGRERR_NONE)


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


def _count(package: gdal.Dataset, table: str, condition: str) -> int:
    rows = package.ExecuteSQL(f"SELECT count(*) FROM {table} WHERE {condition}")
    _check(rows is not None)
    count = rows.GetNextFeature().GetField(0)
    package.ReleaseResultSet(rows)
    return count


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
