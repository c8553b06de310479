"""QGIS features as the library's Layer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from geotopo_core.arrays import objects
from geotopo_core.files.formats import unwritable_rows
from geotopo_core.files.layers import read_layer
from geotopo_core.files.tables import choose_fields
from geotopo_core.files.wkb import parse, points_of
from geotopo_core.layer import Layer
from geotopo_core.progress import Progress

from . import geopackage_columns
from .sources import Source

BATCH = 5_000
_SPREADSHEETS = ("CSV", "XLSX", "XLS", "ODS")
_LAST_STRAIGHT_TYPE = 6  # multipolygon


def read_source(source: Source, names: list[str] | None, keep: bool, progress: Progress) -> Layer:
    crs = crs_text(source.crs)
    has_geometry = source.wkb_type != QgsWkbTypes.Type.NoGeometry
    if source.is_plain_file() and source.layer.dataProvider().storageType() in _SPREADSHEETS:
        # The library's reader copes with tables as people save them, such as with a title above the header.
        sheet = source.uri.get("layerName") or ""
        layer = read_layer(
            f"{source.path}|layername={sheet}", columns=None if keep else names, progress=progress
        )
        layer = replace(layer, name=source.name, crs=crs or layer.crs)
        source.ids, source.kept = np.arange(1, len(layer) + 1), layer if keep else None
        return layer

    all_fields = list(source.fields)
    chosen = choose_fields(names, not has_geometry, [field.name() for field in all_fields])
    fields = [field for field in all_fields if field.name() in chosen]
    by_column = geopackage_columns.can_read(source, all_fields if keep else fields)
    if by_column:
        source.ids, wkb, columns = geopackage_columns.read(
            source, all_fields if keep else fields, progress.part(0, 0.5)
        )
    else:
        source.ids, wkb, columns = _read_features(source, fields, keep, progress.part(0, 0.8))
    geometry = _geometry(wkb, progress.part(0.8, 1)) if has_geometry else None
    layer = Layer(source.name, geometry, crs, columns, source.path)
    if keep and by_column:
        source.kept, source.wkb = layer, objects(wkb)
        source.wkb[unwritable_rows(geometry)] = None
    elif isinstance(source.kept, list):
        for row in unwritable_rows(geometry):
            source.kept[row].clearGeometry()
    return layer


def _read_features(
    source: Source, fields: list[QgsField], keep: bool, progress: Progress
) -> tuple[np.ndarray, list[bytes | None], dict[str, np.ndarray]]:
    indices = [source.fields.indexOf(field.name()) for field in fields]
    request = QgsFeatureRequest() if keep else QgsFeatureRequest().setSubsetOfAttributes(indices)
    if not source.is_whole:
        # A selection would come in the order of a hash table, and the same run give other results.
        request.addOrderBy("$id")
    ids: list[int] = []
    wkb: list[bytes | None] = []
    kept: list[QgsFeature] = []
    values: list[list[Any]] = [[] for _ in fields]
    for batch in _batches(source, request, progress):
        ids += map(QgsFeature.id, batch)
        wkb += [feature.geometry().asWkb().data() or None for feature in batch]
        for index, column in zip(indices, values, strict=True):
            column += [feature.attribute(index) for feature in batch]
        if keep:
            kept += batch
    source.kept = kept if keep else None
    columns = {field.name(): _column(field, column) for field, column in zip(fields, values, strict=True)}
    return np.array(ids, np.int64), wkb, columns


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    if not crs.isValid():
        return None
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)


def _batches(source: Source, request: QgsFeatureRequest, progress: Progress) -> Iterator[list[QgsFeature]]:
    # The library counts unusable geometry itself; QGIS's check is slow and stops at the first.
    features = source.features.getFeatures(
        request, QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    )
    total, done = max(source.features.featureCount(), 1), 0
    while batch := list(islice(features, BATCH)):
        done += len(batch)
        progress(min(done / total, 1.0))
        yield batch


def _straight(wkb: bytes | None) -> bytes | None:
    """Shapely knows no curves."""
    if not wkb or int.from_bytes(wkb[1:5], "little" if wkb[0] else "big") % 1000 <= _LAST_STRAIGHT_TYPE:
        return wkb
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return None if geometry.isNull() else geometry.constGet().segmentize().asWkb().data()


def _geometry(wkb: list[bytes | None], progress: Progress) -> np.ndarray:
    """Shapely objects, or bare coordinates for a layer of plain points, which is ten times quicker."""
    if (xy := points_of(wkb)) is not None:
        return xy
    shapes = np.empty(len(wkb), object)
    for part in progress.slices(len(wkb), 10 * BATCH):
        shapes[part] = parse(objects([*map(_straight, wkb[part])]))
    return shapes


def _column(field: QgsField, values: list[Any]) -> np.ndarray:
    kinds = set(map(type, values))
    if kinds <= {str}:
        return np.array(values, object)
    if not kinds <= {int, float, bool}:
        values = [value if type(value) is str else _plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if kinds in ({int}, {bool}):
        missing = [value is None for value in values]
        filled: np.ndarray = np.array([value or 0 for value in values], kinds.pop())
        return np.ma.array(filled, mask=missing) if any(missing) else filled
    if field.isNumeric() and kinds <= {int, float}:
        return np.array(values, float)
    return objects(values)


def _plain(value: Any) -> Any:
    """A value without Qt's types. On Qt 5, NULL is an object that prints as "NULL"."""
    if hasattr(value, "isNull") and value.isNull():
        return None
    if isinstance(value, QDate | QDateTime | QTime):
        return value.toString(Qt.DateFormat.ISODate)
    return value
