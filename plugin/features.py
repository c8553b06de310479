"""The library's layers and columns as QGIS features."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyproj
import shapely
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsGeometry, QgsWkbTypes
from qgis.PyQt.QtCore import QDateTime, QMetaType, Qt, QVariant

from geotopo_core.files.fields import kept_names
from geotopo_core.layer import Layer

from .sources import Source

BATCH_VALUES = 100_000


@dataclass(frozen=True)
class Features:
    fields: list[QgsField]
    wkb_type: QgsWkbTypes.Type
    crs: QgsCoordinateReferenceSystem
    count: int
    batches: Iterator[list[QgsFeature]]


def features_of_layer(layer: Layer) -> Features:
    shapes = None if layer.geometry is None else layer.shapes()
    wkb_type = QgsWkbTypes.Type.NoGeometry if shapes is None else _wkb_type(shapes)

    def batches() -> Iterator[list[QgsFeature]]:
        for rows, values in _rows(layer.columns, len(layer)):
            features = [QgsFeature() for _ in values]
            for feature, row in zip(features, values, strict=True):
                feature.setAttributes(row)
            if shapes is not None:
                for feature, wkb in zip(features, shapely.to_wkb(shapes[rows], flavor="iso"), strict=True):
                    if wkb is not None:
                        feature.setGeometry(_geometry(wkb, QgsWkbTypes.isMultiType(wkb_type)))
            yield features

    fields = [_field(name, column) for name, column in layer.columns.items()]
    return Features(fields, wkb_type, _crs(layer.crs), len(layer), batches())


def features_of_source(
    source: Source, columns: Mapping[str, np.ndarray], rows: np.ndarray | None
) -> Features:
    assert source.kept is not None, "read the layer with keep=True"
    kept = source.kept if rows is None else [source.kept[row] for row in np.arange(len(source.kept))[rows]]
    fields = [QgsField(field) for field in source.features.fields()]
    for field, name in zip(fields, kept_names([field.name() for field in fields], columns), strict=True):
        field.setName(name)

    def batches() -> Iterator[list[QgsFeature]]:
        for part, values in _rows(columns, len(kept)):
            features = [QgsFeature(feature) for feature in kept[part]]
            for feature, row in zip(features, values, strict=True):
                feature.setAttributes(feature.attributes() + row)
            yield features

    fields += [_field(name, column) for name, column in columns.items()]
    return Features(fields, source.features.wkbType(), source.features.sourceCrs(), len(kept), batches())


def _rows(columns: Mapping[str, np.ndarray], count: int) -> Iterator[tuple[slice, list[list[Any]]]]:
    size = BATCH_VALUES // (len(columns) + 10) + 1
    for start in range(0, count, size):
        part = slice(start, min(start + size, count))
        table = np.empty((part.stop - start, len(columns)), object)
        for index, column in enumerate(columns.values()):
            table[:, index] = _python_values(column[part])
        yield part, table.tolist()


def _python_values(column: np.ndarray) -> np.ndarray:
    """Python's own scalars, with None for NULL: QGIS refuses numpy's."""
    data, missing = np.ma.getdata(column), np.ma.getmaskarray(column)
    if data.dtype.kind == "M":
        values = np.array(
            [QDateTime.fromString(str(date), Qt.DateFormat.ISODateWithMs) for date in data], object
        )
    elif data.dtype.kind == "O":
        values = np.array([None if value is None else str(value) for value in data], object)
    else:
        values = data.astype(object)
    values[missing | np.isnan(data) if data.dtype.kind in "fM" else missing] = None
    return values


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


def _geometry(wkb: bytes, multi: bool) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    if multi:
        geometry.convertToMultiType()
    return geometry


def _crs(crs: Any) -> QgsCoordinateReferenceSystem:
    if crs is None:
        return QgsCoordinateReferenceSystem()
    is_code = isinstance(crs, str) and crs.startswith("EPSG:")
    return QgsCoordinateReferenceSystem(crs if is_code else pyproj.CRS.from_user_input(crs).to_wkt())
