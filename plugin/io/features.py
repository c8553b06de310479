"""Convert a Layer to QGIS features, for layers in memory and in databases."""

import datetime
from collections.abc import Iterator
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QMetaType, Qt, QVariant

import geotopo_core as gt
from geotopo_core.progress import Progress

_BATCH_VALUES = 100_000
# By the name of Arrow's type.
_FIELD_TYPES = {
    **{"int32": "Int", "int64": "LongLong", "bool": "Bool", "float": "Double", "double": "Double"},
    **{"date32": "QDate", "timestamp": "QDateTime", "binary": "QByteArray", "large_string": "QString"},
}


class Features:
    """A Layer's `fields`, `crs` and `wkb_type` as QGIS has them, and its rows as features."""

    def __init__(self, layer: "gt.Layer", qml: str | None = None) -> None:
        from pyproj import CRS

        self._count, (self._table, self._shapes, codes) = len(layer), gt.encode_layer(layer, qml)
        self.fields = QgsFields()
        for field in self._table.schema:
            self.fields.append(_field(field.name, _type_name(field.type)))
        self.crs, self.wkb_type = QgsCoordinateReferenceSystem(), QgsWkbTypes.Type.NoGeometry
        if layer.geometry is not None:
            self.wkb_type = _wkb_type([QgsWkbTypes.Type(code) for code in sorted(codes or {1})])
            if layer.crs:
                is_code = isinstance(layer.crs, str) and layer.crs.startswith("EPSG:")
                self.crs = QgsCoordinateReferenceSystem(layer.crs if is_code else CRS(layer.crs).to_wkt())
        self.is_mixed = self.wkb_type == QgsWkbTypes.Type.Unknown

    def stream(self, progress: Progress) -> Iterator[QgsFeature]:
        """Yield the features. The same object is reused, which halves the cost of a row."""
        feature, is_multi = QgsFeature(), QgsWkbTypes.isMultiType(self.wkb_type)
        for rows in progress.slices(self._count, _BATCH_VALUES // (self._table.num_columns + 10) + 1):
            columns = [_values(column[rows]) for column in self._table.columns]
            for row, *values in zip(range(self._count)[rows], *columns, strict=True):
                feature.setAttributes(values)
                if self._shapes is not None:
                    geometry = QgsGeometry()
                    geometry.fromWkb(self._shapes[row] or b"")
                    if is_multi:
                        geometry.convertToMultiType()
                    feature.setGeometry(geometry)
                yield feature

    def add_to(self, sink: QgsFeatureSink, name: str, progress: Progress) -> None:
        if not (all(map(sink.addFeature, self.stream(progress))) and sink.flushBuffer()):
            raise gt.unwritable(name, sink.lastError())


def _type_name(arrow_type: object) -> str:
    return _FIELD_TYPES[str(arrow_type).partition("[")[0]]


def _field(name: str, type_name: str) -> QgsField:
    if Qgis.QGIS_VERSION_INT >= 33800:
        return QgsField(name, getattr(QMetaType.Type, type_name))
    return QgsField(name, getattr(QVariant, type_name.removeprefix("Q")))


def _values(column: Any) -> list[Any]:
    if _type_name(column.type) in ("QDate", "QDateTime", "QByteArray"):
        return [value if value is None else _in_qt(value) for value in column.to_pylist()]
    return column.to_pylist() if column.null_count else column.to_numpy().tolist()


def _in_qt(value: bytes | datetime.date) -> Any:
    if isinstance(value, bytes):
        return QByteArray(value)
    if isinstance(value, datetime.datetime):
        return QDateTime.fromString(value.isoformat(), Qt.DateFormat.ISODateWithMs)
    return QDate(value)


def _wkb_type(types: list[QgsWkbTypes.Type]) -> QgsWkbTypes.Type:
    """Return the narrowest type that holds them all. Curves, Z and M have the higher codes."""
    if len(set(map(QgsWkbTypes.geometryType, types))) > 1:
        return QgsWkbTypes.Type.Unknown
    return QgsWkbTypes.multiType(types[-1]) if any(map(QgsWkbTypes.isMultiType, types)) else types[-1]
