"""The library's layers and columns as QGIS features."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import compress, repeat
from typing import Any

import numpy as np
import pyproj
import shapely
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsGeometry, QgsWkbTypes
from qgis.PyQt.QtCore import QDateTime, QMetaType, Qt, QVariant

from geotopo_core.files.fields import kept_names, merged_columns
from geotopo_core.layer import Layer

from .sources import Source

BATCH_VALUES = 100_000
KEY = "fid"


@dataclass(frozen=True)
class Features:
    """`stream` may yield one object again and again, which halves the cost of a row."""

    fields: list[QgsField]
    wkb_type: QgsWkbTypes.Type
    crs: QgsCoordinateReferenceSystem
    count: int
    stream: Iterator[QgsFeature]
    has_key: bool  # whether a field named fid can be a GeoPackage's key without reordering the rows


def features_of_layer(layer: Layer) -> Features:
    shapes = None if layer.geometry is None else layer.shapes()
    wkb_type = QgsWkbTypes.Type.NoGeometry if shapes is None else _wkb_type(shapes)

    def stream() -> Iterator[QgsFeature]:
        feature = QgsFeature()
        geometries = None if shapes is None else _geometries(shapes, QgsWkbTypes.isMultiType(wkb_type))
        for row in _rows(layer.columns, len(layer)):
            feature.setAttributes(row)
            if geometries:
                feature.setGeometry(next(geometries))
            yield feature

    fields = [_field(name, column) for name, column in layer.columns.items()]
    has_key = KEY in layer.columns and _rises(layer.columns[KEY].tolist())
    return Features(fields, wkb_type, _crs(layer.crs), len(layer), stream(), has_key)


def features_of_source(
    source: Source,
    columns: Mapping[str, np.ndarray],
    rows: np.ndarray | None = None,
    dropped: Collection[str] = (),
) -> Features:
    assert source.kept is not None, "read the layer with keep=True"
    if isinstance(source.kept, Layer):
        table = source.kept if rows is None else source.kept.take(rows)
        staying = {name: values for name, values in table.columns.items() if name not in dropped}
        return features_of_layer(replace(table, columns=merged_columns(staying, columns)))
    kept = source.kept if rows is None else [source.kept[row] for row in np.arange(len(source.kept))[rows]]
    stays = [field.name() not in dropped for field in source.features.fields()]
    own = list(compress(source.features.fields(), stays))
    own = renamed(own, kept_names([field.name() for field in own], columns))

    def stream() -> Iterator[QgsFeature]:
        for original, row in zip(kept, _rows(columns, len(kept)), strict=True):
            feature = QgsFeature(original)
            feature.setAttributes([*compress(original.attributes(), stays), *row])
            yield feature

    fields = own + [_field(name, column) for name, column in columns.items()]
    has_key = KEY in [field.name() for field in own] and _rises([feature[KEY] for feature in kept])
    return Features(
        fields, source.features.wkbType(), source.features.sourceCrs(), len(kept), stream(), has_key
    )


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
    return None if value != value else str(value)


def _field(name: str, column: np.ndarray) -> QgsField:
    kind = column.dtype.kind
    types = QMetaType.Type if Qgis.QGIS_VERSION_INT >= 33800 else QVariant.Type
    if kind in "iu":
        return QgsField(name, types.Int if np.can_cast(column.dtype, np.int32) else types.LongLong)
    if kind in "bf":
        return QgsField(name, types.Bool if kind == "b" else types.Double)
    if types is QVariant.Type:
        return QgsField(name, types.DateTime if kind == "M" else types.String)
    return QgsField(name, types.QDateTime if kind == "M" else types.QString)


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


def _geometries(shapes: np.ndarray, multi: bool) -> Iterator[QgsGeometry]:
    for start in range(0, len(shapes), BATCH_VALUES):
        for wkb in shapely.to_wkb(shapes[start : start + BATCH_VALUES], flavor="iso"):
            geometry = QgsGeometry()
            if wkb is not None:
                geometry.fromWkb(wkb)
            if multi:
                geometry.convertToMultiType()
            yield geometry


def _crs(crs: Any) -> QgsCoordinateReferenceSystem:
    if crs is None:
        return QgsCoordinateReferenceSystem()
    is_code = isinstance(crs, str) and crs.startswith("EPSG:")
    return QgsCoordinateReferenceSystem(crs if is_code else pyproj.CRS.from_user_input(crs).to_wkt())
