"""Convert QGIS features to a Layer: for selections, edits, databases and all that is no plain file."""

import datetime
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from qgis.core import (
    QgsFeatureRequest,
    QgsField,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsRectangle,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime

import geotopo_core as gt
from geotopo_core.progress import Progress

from .sources import allow_curves

# Cancel is looked for after so many features.
_BATCH_ROWS = 8192


def read_features(
    source: QgsProcessingFeatureSource,
    address: "gt.Address",
    wanted: list[Any] | None,
    by_id: bool,
    progress: Progress,
) -> tuple["gt.Layer", np.ndarray]:
    """Return the layer, and the ids of its features."""
    allow_curves()
    fields, has_geometry = source.fields(), source.wkbType() != QgsWkbTypes.Type.NoGeometry
    values: dict[int, list[Any]] = {
        fields.indexOf(name): [] for name in gt.choose_fields(wanted, not has_geometry, fields.names())
    }
    request = QgsFeatureRequest().setSubsetOfAttributes(list(values))
    if has_geometry and (box := gt.window_in(address.window, address.crs)):
        request.setFilterRect(QgsRectangle(*box))
    if by_id:
        # A selection would come in the order of a hash table, and the same run give other results.
        request.addOrderBy("$id")
    # The library counts unusable geometry itself; QGIS's check is slow and stops at the first.
    features = source.getFeatures(request, QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)
    ids, shapes, count = list[int](), list[bytes | None](), source.featureCount()
    while batch := list(islice(features, _BATCH_ROWS)):
        ids += [feature.id() for feature in batch]
        shapes += [feature.geometry().asWkb().data() or None for feature in batch]
        for index, column in values.items():
            column += [feature.attribute(index) for feature in batch]
        progress(len(ids) / max(count, len(ids)))

    columns = {fields[index].name(): _column(fields[index], column) for index, column in values.items()}
    dimension = int(QgsWkbTypes.geometryType(source.wkbType())) % 3
    geometry = (shapes, dimension, _straighten) if has_geometry else None
    layer = gt.decode_layer(source.sourceName(), columns, geometry, address, progress.paused())
    return layer, np.array(ids, np.int64)


def _straighten(curved: bytes | None) -> bytes | None:
    geometry = QgsGeometry()
    geometry.fromWkb(curved)
    if geometry.isNull():
        return None
    straight = geometry.constGet().segmentize()
    straight.dropMValue()
    return straight.asWkb().data()


def _column(field: QgsField, values: list[Any]) -> "list[Any] | pa.Array":
    """Convert the values to Python's types, and give a numeric field its Arrow type."""
    values = [value if type(value) in (str, int, float) else _plain(value) for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if field.isNumeric() and kinds <= {int, float}:
        is_whole = kinds == {int} or (not kinds and "int" in field.typeName().lower())
        return pa.array(values, pa.int64() if is_whole else pa.float64())
    return values


def _plain(value: Any) -> Any:
    """Convert Qt's types to Python's. On Qt 5, NULL is an object that prints as "NULL"."""
    if hasattr(value, "isNull") and value.isNull():
        return None
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, QDateTime):
        return datetime.datetime.fromisoformat(value.toString(Qt.DateFormat.ISODateWithMs))
    if isinstance(value, QDate | QTime):
        return value.toPyDate() if isinstance(value, QDate) else value.toPyTime()
    return value.data() if isinstance(value, QByteArray) else value
