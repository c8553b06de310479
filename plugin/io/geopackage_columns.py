"""A GeoPackage table read or written column by column through QGIS's own GDAL: quicker than by feature."""

from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsField

from geotopo_core.errors import GeoTopoError
from geotopo_core.files.arrow import join_batches, to_table
from geotopo_core.files.geopackage import quoted
from geotopo_core.progress import Progress

from ..translation import tr
from .features import Features
from .geopackage import opened, query, transaction
from .sources import Source

_HAS_COLUMNS = int(gdal.VersionInfo()) >= 3_09_00_00
_BATCH_ROWS = 4096  # a row of photos holds 5 kB, and GDAL reads several batches ahead
_BATCH_VALUES = 1_000_000
_PLAIN_TYPES = {"Integer", "Integer64", "Boolean", "Real", "String"}


def can_read(source: Source, fields: list[QgsField]) -> bool:
    return (
        source.layer.dataProvider().storageType() == "GPKG"
        and source.is_plain_file()
        and _HAS_COLUMNS
        and all(field.typeName() in _PLAIN_TYPES for field in fields)
    )


def read(
    source: Source, fields: list[QgsField], progress: Progress
) -> tuple[np.ndarray, list[bytes | None], dict[str, np.ndarray]]:
    """The feature ids, the geometry and the fields."""
    assert source.path
    names = [field.name() for field in fields]
    try:
        with opened(source.path, gdal.OF_READONLY) as package:
            table = package.GetLayerByName(source.table())
            table.SetIgnoredFields([field.name for field in table.schema if field.name not in names])
            key, geometry = table.GetFIDColumn() or "OGC_FID", table.GetGeometryColumn()
            parts: dict[str, list[np.ndarray]] = {name: [] for name in (key, *names)}
            wkb: list[bytes | None] = []
            total, done = max(table.GetFeatureCount(), 1), 0
            with table.GetArrowStreamAsNumPy([f"MAX_FEATURES_IN_BATCH={_BATCH_ROWS}"]) as stream:
                for batch in stream:
                    for name, part in parts.items():
                        part.append(_column(batch[name]))
                    wkb += batch[geometry].tolist() if geometry else ()
                    done += len(batch[key])
                    progress(min(done / total, 1.0))
    except RuntimeError as error:
        message = tr("Layer '{name}' cannot be read: {error}")
        raise GeoTopoError(message.format(name=source.name, error=error)) from error
    columns = {name: join_batches(part or [np.empty(0, np.int64)]) for name, part in parts.items()}
    return columns[key], wkb, {name: columns[name] for name in names}


def can_write(features: Features) -> bool:
    return _HAS_COLUMNS and features.columns is not None


def write(draft: Path, name: Path, table: str, features: Features, progress: Progress) -> None:
    """Fill the empty table of a draft, and then index it."""
    assert features.columns is not None
    with transaction(draft, name) as package:
        layer = package.GetLayerByName(table)
        geometry = layer.GetGeometryColumn()
        names = [field.name() for field in features.fields] + [geometry] * bool(geometry)
        size = _BATCH_VALUES // (len(names) + 5)
        for rows in progress.slices(features.count, size):
            part = [column[rows] for column in features.columns]
            batch = to_table(names, part, len(part[0]), ends_in_wkb=bool(geometry))
            layer.WriteArrow(batch, createFieldsFromSchema=False)
        if geometry:
            query(package, f"SELECT CreateSpatialIndex({quoted(table)}, {quoted(geometry)})")


def _column(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "SO":
        texts = [each.decode(errors="replace") if type(each) is bytes else each for each in values.tolist()]
        return np.array(texts, object)
    if values.dtype.kind == "f":
        return np.ma.filled(values.astype(float), np.nan)
    return values.copy()  # GDAL frees a batch's memory with the batch
