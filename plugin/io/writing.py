"""Features into a sink or a new file, with every write checked."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureSink,
    QgsFields,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from geotopo_core.defaults.files import SHAPEFILE_NAME_BYTES, SHAPEFILE_TEXT_BYTES
from geotopo_core.files import formats
from geotopo_core.files.atomic import unwritable
from geotopo_core.files.fields import unique_names
from geotopo_core.files.spreadsheet import guarded
from geotopo_core.progress import Progress

from . import geopackage, geopackage_columns
from .features import BATCH_VALUES, KEY, Features, renamed


def fields_of(features: Features) -> QgsFields:
    fields = QgsFields()
    for field in features.fields:
        fields.append(field)
    return fields


def add_features(sink: QgsFeatureSink, features: Features, name: str | Path, progress: Progress) -> None:
    size = BATCH_VALUES // (len(features.fields) + 10) + 1
    for _ in progress.slices(features.count, size):
        if not all(map(sink.addFeature, islice(features.stream, size))):
            raise unwritable(name, sink.lastError())
    if not sink.flushBuffer():
        raise unwritable(name, sink.lastError())


def write_file(
    features: Features, draft: Path, table: str, qml: str | None, name: Path, progress: Progress
) -> None:
    """Write the new file `draft`, which messages call `name`."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(draft.suffix)
    options.layerName, options.fileEncoding = table, "UTF-8"
    features, options.layerOptions = _suited(features, options.driverName, name)
    by_column = options.driverName == "GPKG" and geopackage_columns.can_write(features)
    if by_column:
        options.layerOptions += ["SPATIAL_INDEX=NO"]
    writer = QgsVectorFileWriter.create(
        str(draft),
        fields_of(features),
        features.wkb_type,
        features.crs,
        QgsCoordinateTransformContext(),
        options,
    )
    try:
        if writer.hasError():
            raise unwritable(name, writer.errorMessage())
        if not by_column:
            add_features(writer, features, name, progress)
    finally:
        del writer
    if by_column:
        geopackage_columns.write(draft, name, table, features, progress)
    if options.driverName == "FlatGeobuf" and QgsVectorLayer(str(draft)).featureCount() < features.count:
        raise unwritable(name, "rows are missing; an older GDAL leaves out those without geometry")
    if options.driverName == "GPKG":
        geopackage.finish(draft, name, table, features.count, qml)
    elif qml:
        draft.with_suffix(".qml").write_text(qml, encoding="utf-8")


def _suited(features: Features, driver: str, name: Path) -> tuple[Features, list[str]]:
    """The features and the layer options with which a format loses nothing."""
    if not features.has_geometry:
        formats.check_holds_tables(name)
    names = unique_names(field.name() for field in features.fields)
    options = []
    if driver == "GPKG":
        key, geometry = unique_names([KEY, "geom"], taken=set(names) - {KEY} if features.has_key else names)
        options = [f"FID={key}", f"GEOMETRY_NAME={geometry}"]
    elif driver == "ESRI Shapefile":
        if features.is_mixed:
            raise formats.cannot_mix(name)
        names = unique_names(names, max_bytes=SHAPEFILE_NAME_BYTES)
        features = replace(features, stream=_with_short_texts(features, name))
    elif driver == "FlatGeobuf":
        options = [f"{key}={value}" for key, value in formats.FLATGEOBUF_OPTIONS.items()]
    elif driver == "CSV":
        names, options = unique_names(map(guarded, names), taken=[formats.WKT_FIELD]), ["GEOMETRY=AS_WKT"]
        features = _in_degrees(replace(features, stream=map(_guarded, features.stream)))
    elif driver == "GeoJSON" and not features.crs.authid().startswith("EPSG:"):
        features = _in_degrees(features)
    return replace(features, fields=renamed(features.fields, names)), options


def _in_degrees(features: Features) -> Features:
    """For a format that cannot name the coordinate system, and is therefore read as WGS 84."""
    if not features.crs.isValid():
        return features
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    transform = QgsCoordinateTransform(features.crs, degrees, QgsCoordinateTransformContext())

    def moved(feature: QgsFeature) -> QgsFeature:
        geometry = feature.geometry()
        geometry.transform(transform)
        feature.setGeometry(geometry)
        return feature

    return replace(features, crs=degrees, stream=map(moved, features.stream))


def _guarded(feature: QgsFeature) -> QgsFeature:
    feature.setAttributes([guarded(value) for value in feature.attributes()])
    return feature


def _with_short_texts(features: Features, name: Path) -> Iterator[QgsFeature]:
    for feature in features.stream:
        for field, value in zip(features.fields, feature.attributes(), strict=True):
            if type(value) is str and len(value.encode()) > SHAPEFILE_TEXT_BYTES:
                raise formats.too_long_for_shapefile(name, field.name())
        yield feature
