"""QGIS features as the library's Layer."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import shapely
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

from geotopo_core.layer import Layer, fold_name
from geotopo_core.progress import Progress

from .sources import Source

BATCH = 10_000


def read_source(source: Source, names: list[str] | None, keep: bool, progress: Progress) -> Layer:
    fields = source.features.fields()
    has_geometry = source.features.wkbType() != QgsWkbTypes.Type.NoGeometry
    indices = _field_indices(fields.names(), names if has_geometry else None)
    request = QgsFeatureRequest()
    if keep:
        source.kept = []
    else:
        request.setSubsetOfAttributes(indices)

    shapes = [np.empty(0, object)]
    values: dict[int, list[Any]] = {index: [] for index in indices}
    for batch in _batches(source, request, progress):
        if has_geometry:
            shapes.append(_shapes([feature.geometry() for feature in batch]))
        for index, column in values.items():
            column += [feature.attribute(index) for feature in batch]
        if keep:
            source.kept += batch
    return Layer(
        source.layer.name(),
        np.concatenate(shapes) if has_geometry else None,
        crs_text(source.features.sourceCrs()),
        {fields.at(index).name(): _column(fields.at(index), column) for index, column in values.items()},
        source.path,
    )


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    if not crs.isValid():
        return None
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)


def _field_indices(present: list[str], wanted: list[str] | None) -> list[int]:
    """All fields if one is missing, so that the library's message can list them."""
    folded = [fold_name(name) for name in present]
    wanted = None if wanted is None else [fold_name(name) for name in wanted]
    if wanted is None or not set(wanted) <= set(folded):
        return list(range(len(present)))
    return [index for index, name in enumerate(folded) if name in wanted]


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


def _shapes(geometries: Sequence[QgsGeometry]) -> np.ndarray:
    for geometry in geometries:
        if geometry.requiresConversionToStraightSegments():
            geometry.convertToStraightSegment()
    wkb = np.array([geometry.asWkb().data() or None for geometry in geometries], object)
    with np.errstate(invalid="ignore"):
        return shapely.from_wkb(wkb, on_invalid="ignore")


def _column(field: QgsField, values: list[Any]) -> np.ndarray:
    kinds = set(map(type, values))
    if kinds <= {str}:
        return np.array(values, object)
    if not kinds <= {int, float, bool}:
        values = [value if type(value) is str else _plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if kinds in ({int}, {bool}):
        missing = [value is None for value in values]
        filled = np.array([value or 0 for value in values], kinds.pop())
        return np.ma.array(filled, mask=missing) if any(missing) else filled
    if field.isNumeric() and kinds <= {int, float}:
        return np.array(values, float)
    return np.fromiter(values, object, len(values))


def _plain(value: Any) -> Any:
    """A value without Qt's types. On Qt 5, NULL is an object that prints as "NULL"."""
    if hasattr(value, "isNull") and value.isNull():
        return None
    if isinstance(value, QDate | QDateTime | QTime):
        return value.toString(Qt.DateFormat.ISODate)
    return value
