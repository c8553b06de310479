"""The library's layers and columns as QGIS features."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import compress, repeat
from typing import Any

import numpy as np
import pyproj
import shapely
from qgis.core import NULL, Qgis, QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsGeometry, QgsWkbTypes
from qgis.PyQt.QtCore import QDateTime, QMetaType, Qt, QVariant

from geotopo_core.files.fields import kept_names, merged_columns
from geotopo_core.files.formats import writable
from geotopo_core.layer import Layer, field_text

from .sources import Source

BATCH_VALUES = 100_000
KEY = "fid"
# By numpy's kind, with "n" for narrow integers.
_FIELD_TYPES = {"n": "Int", "i": "LongLong", "u": "LongLong", "b": "Bool", "f": "Double", "M": "QDateTime"}
# Few formats take these, so they are written as JSON text.
_NESTED = (QMetaType.Type.QVariantList, QMetaType.Type.QStringList, QMetaType.Type.QVariantMap)


@dataclass(frozen=True)
class Features:
    """`stream` may yield one object again and again, which halves the cost of a row."""

    fields: list[QgsField]
    wkb_type: QgsWkbTypes.Type
    crs: QgsCoordinateReferenceSystem
    count: int
    stream: Iterator[QgsFeature]
    has_key: bool  # whether a field named fid can be a GeoPackage's key without reordering the rows
    # The same rows as one array a field, and then the WKB if there is geometry, where those are at hand.
    columns: list[np.ndarray] | None = None

    @property
    def has_geometry(self) -> bool:
        return self.wkb_type != QgsWkbTypes.Type.NoGeometry

    @property
    def is_mixed(self) -> bool:
        return self.wkb_type == QgsWkbTypes.Type.Unknown


def features_of_layer(layer: Layer) -> Features:
    fields = [_field(name, column) for name, column in layer.columns.items()]
    if layer.geometry is None:
        return _features_of_columns(fields, QgsWkbTypes.Type.NoGeometry, _crs(None), layer.columns, None)
    shapes = writable(layer).shapes()
    wkb = shapely.to_wkb(shapes, flavor="iso")
    features = _features_of_columns(fields, _wkb_type(shapes), _crs(layer.crs), layer.columns, wkb)
    return replace(features, columns=None)  # only the stream makes single parts multipart


def _features_of_columns(
    fields: list[QgsField],
    wkb_type: QgsWkbTypes.Type,
    crs: QgsCoordinateReferenceSystem,
    columns: Mapping[str, np.ndarray],
    wkb: np.ndarray | None,
) -> Features:
    arrays = [*columns.values()] + ([] if wkb is None else [wkb])
    count, is_multi = len(arrays[0]) if arrays else 0, QgsWkbTypes.isMultiType(wkb_type)

    def stream() -> Iterator[QgsFeature]:
        feature = QgsFeature()
        for index, row in enumerate(_rows(columns, count)):
            feature.setAttributes(row)
            if wkb is not None:
                feature.setGeometry(_geometry(wkb[index], is_multi))
            yield feature

    has_key = KEY in columns and _rises(columns[KEY].tolist())
    return Features(fields, wkb_type, crs, count, stream(), has_key, arrays)


def features_of_source(
    source: Source,
    columns: Mapping[str, np.ndarray],
    dropped: Collection[str] = (),
) -> Features:
    kept, wkb_type, crs = source.kept, source.wkb_type, source.crs
    assert kept is not None, "read the layer with keep=True"
    stays = [field.name() not in dropped for field in source.fields]
    own = list(compress(source.fields, stays))
    nested = [index for index, field in enumerate(own) if field.type() in _NESTED]
    for index in nested:
        own[index] = _field(own[index].name(), np.empty(0, object))
    fields = renamed(own, kept_names([field.name() for field in own], columns))
    fields += [_field(name, column) for name, column in columns.items()]

    if isinstance(kept, Layer):
        merged = merged_columns({k: v for k, v in kept.columns.items() if k not in dropped}, columns)
        if source.wkb is None:
            return features_of_layer(replace(kept, columns=merged))
        wkb = None if wkb_type == QgsWkbTypes.Type.NoGeometry else source.wkb
        return _features_of_columns(fields, wkb_type, crs, merged, wkb)

    def stream() -> Iterator[QgsFeature]:
        for original, row in zip(kept, _rows(columns, len(kept)), strict=True):
            feature, values = QgsFeature(original), [*compress(original.attributes(), stays), *row]
            for index in nested:
                values[index] = (
                    None if values[index] is None or values[index] == NULL else field_text(values[index])
                )
            feature.setAttributes(values)
            yield feature

    has_key = KEY in [field.name() for field in own] and _rises([feature[KEY] for feature in kept])
    return Features(fields, wkb_type, crs, len(kept), stream(), has_key)


def renamed(fields: list[QgsField], names: list[str]) -> list[QgsField]:
    copies = [QgsField(field) for field in fields]
    for field, name in zip(copies, names, strict=True):
        field.setName(name)
    return copies


def _rises(values: list[Any]) -> bool:
    return set(map(type, values)) == {int} and values[0] >= 0 and bool((np.diff(values) > 0).all())


def _rows(columns: Mapping[str, np.ndarray], count: int) -> Iterator[list[Any]]:
    if not columns:
        yield from repeat([], count)
        return
    size = BATCH_VALUES // len(columns) + 1
    for start in range(0, count, size):
        values = [_python_values(column[start : start + size]) for column in columns.values()]
        yield from map(list, zip(*values, strict=True))


def _python_values(column: np.ndarray) -> list[Any]:
    """Python's own scalars, with None for NULL: QGIS refuses numpy's."""
    if column.dtype.kind == "O":
        return [value if value is None or type(value) is str else _text(value) for value in column.tolist()]
    if column.dtype.kind == "M":
        return [
            QDateTime.fromString(str(date), Qt.DateFormat.ISODateWithMs) for date in column.astype("M8[ms]")
        ]
    if column.dtype.kind == "f" and np.isnan(column).any():
        return np.ma.masked_where(np.isnan(column), column).tolist()
    return column.tolist()


def _text(value: Any) -> str | None:
    return None if value != value else field_text(value)


def _field(name: str, column: np.ndarray) -> QgsField:
    kind = "n" if column.dtype.kind in "iu" and np.can_cast(column.dtype, np.int32) else column.dtype.kind
    type_name = _FIELD_TYPES.get(kind, "QString")
    if Qgis.QGIS_VERSION_INT >= 33800:
        return QgsField(name, getattr(QMetaType.Type, type_name))
    return QgsField(name, getattr(QVariant, type_name.removeprefix("Q")))


def _wkb_type(shapes: np.ndarray) -> QgsWkbTypes.Type:
    """The narrowest type that holds every shape."""
    ids, first = np.unique(shapely.get_type_id(shapes), return_index=True)
    types = {QgsWkbTypes.parseType(shapes[index].geom_type) for index in first[ids >= 0]}
    if len(types) > 1:
        types = {QgsWkbTypes.multiType(each) for each in types}
    if len(types) > 1:
        return QgsWkbTypes.Type.Unknown
    wkb_type = types.pop() if types else QgsWkbTypes.Type.Point
    return QgsWkbTypes.addZ(wkb_type) if shapely.has_z(shapes).any() else wkb_type


def _geometry(wkb: bytes | None, multi: bool) -> QgsGeometry:
    geometry = QgsGeometry()
    if wkb:
        geometry.fromWkb(wkb)
    if multi:
        geometry.convertToMultiType()
    return geometry


def _crs(crs: Any) -> QgsCoordinateReferenceSystem:
    if crs is None:
        return QgsCoordinateReferenceSystem()
    is_code = isinstance(crs, str) and crs.startswith("EPSG:")
    return QgsCoordinateReferenceSystem(crs if is_code else pyproj.CRS.from_user_input(crs).to_wkt())
