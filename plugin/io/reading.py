"""Convert QGIS features to a Layer: for selections, edits, databases and all that is no plain file."""

import datetime
import re
from itertools import islice
from pathlib import Path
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

from geotopo_core.errors import GeoTopoError
from geotopo_core.geodesy.ground import window_in
from geotopo_core.io import wkb
from geotopo_core.io.addresses import Address, GarbledText
from geotopo_core.io.arrow import BATCH_ROWS, from_arrow
from geotopo_core.io.layer import Layer
from geotopo_core.io.reading import finish_layer, read_file
from geotopo_core.io.tables import choose_fields
from geotopo_core.progress import Progress
from geotopo_core.utils.arrays import objects

from .sources import allow_curves

_GARBLED = re.compile("[\ufffdÃÐ]")


def read_features(
    source: QgsProcessingFeatureSource,
    address: Address,
    wanted: list[str] | None,
    by_id: bool,
    progress: Progress,
) -> tuple[Layer, np.ndarray]:
    """Return the layer, and the ids of its features."""
    allow_curves()
    fields, has_geometry = source.fields(), source.wkbType() != QgsWkbTypes.Type.NoGeometry
    values: dict[int, list[Any]] = {
        fields.indexOf(name): [] for name in choose_fields(wanted, not has_geometry, fields.names())
    }
    request = QgsFeatureRequest().setSubsetOfAttributes(list(values))
    if has_geometry and (box := window_in(address.window, address.crs)):
        request.setFilterRect(QgsRectangle(*box))
    if by_id:
        # A selection would come in the order of a hash table, and the same run give other results.
        request.addOrderBy("$id")
    # The library counts unusable geometry itself; QGIS's check is slow and stops at the first.
    features = source.getFeatures(request, QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)
    ids, shapes, count = list[int](), list[bytes | None](), source.featureCount()
    while batch := list(islice(features, BATCH_ROWS)):
        ids += [feature.id() for feature in batch]
        shapes += [feature.geometry().asWkb().data() or None for feature in batch]
        for index, column in values.items():
            column += [feature.attribute(index) for feature in batch]
        progress(len(ids) / max(count, len(ids)))

    columns = {fields[index].name(): _column(fields[index], column) for index, column in values.items()}
    texts = (text for column in values.values() for text in column if type(text) is str)
    if address.path and any(map(_GARBLED.search, texts)):
        _refuse_if_garbled(address, list(columns), progress.paused())
    geometry = None
    if has_geometry:
        array = pa.chunked_array([shapes], pa.large_binary())
        geometry = wkb.read(array, lambda rows: [_straight(shapes[row]) for row in rows], progress.paused())
    path = Path(address.path) if address.path else None
    return finish_layer(Layer(source.sourceName(), geometry, address.crs, columns, path)), np.array(
        ids, np.int64
    )


def _refuse_if_garbled(address: Address, fields: list[str], progress: Progress) -> None:
    """Check the file's bytes, since a correct file may hold the letters that wrong decoding gives."""
    try:
        read_file(address, fields, progress)
    except GeoTopoError as error:
        if isinstance(error, GarbledText):
            raise


def _straight(curved: bytes | None) -> bytes | None:
    geometry = QgsGeometry()
    geometry.fromWkb(curved)
    if geometry.isNull():
        return None
    straight = geometry.constGet().segmentize()
    straight.dropMValue()
    return straight.asWkb().data()


def _column(field: QgsField, values: list[Any]) -> np.ndarray:
    values = [value if type(value) in (str, int, float) else _plain(value) for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if field.isNumeric() and kinds <= {int, float}:
        is_whole = kinds == {int} or (not kinds and "int" in field.typeName().lower())
        return from_arrow(pa.array(values, pa.int64() if is_whole else pa.float64()))
    return (
        from_arrow(pa.array(values))
        if kinds in ({bool}, {datetime.date}, {datetime.datetime})
        else objects(values)
    )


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
