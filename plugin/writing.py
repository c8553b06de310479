"""Features into a sink or a new file, with every write checked."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from geotopo_core.errors import GeoTopoError
from geotopo_core.files.atomic import unwritable
from geotopo_core.files.fields import unique_names
from geotopo_core.progress import Progress

from . import geopackage
from .features import BATCH_VALUES, KEY, Features
from .translation import tr

SHAPEFILE_NAME_BYTES = 10
SHAPEFILE_TEXT_BYTES = 254


def fields_of(fields: Iterable[QgsField], names: Iterable[str] | None = None) -> QgsFields:
    fields = list(fields)
    result = QgsFields()
    for field, name in zip(fields, names or [field.name() for field in fields], strict=True):
        renamed = QgsField(field)
        renamed.setName(name)
        result.append(renamed)
    return result


def add_features(sink: QgsFeatureSink, features: Features, name: str | Path, progress: Progress) -> None:
    size = BATCH_VALUES // (len(features.fields) + 10) + 1
    for start in range(0, features.count, size):
        progress(start / features.count)
        if not all(map(sink.addFeature, islice(features.stream, size))):
            raise unwritable(name, sink.lastError())
    if not sink.flushBuffer():
        raise unwritable(name, sink.lastError())


def write_file(
    features: Features,
    draft: Path,
    table: str,
    qml: str | None,
    name: Path,
    progress: Progress,
) -> None:
    """Write the new file `draft`, which messages call `name`."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(draft.suffix)
    if not options.driverName:
        raise GeoTopoError(
            tr("QGIS cannot write '{name}'. End its name in .gpkg, for example.").format(name=name)
        )
    options.layerName = table
    options.fileEncoding = "UTF-8"
    is_shapefile = options.driverName == "ESRI Shapefile"
    names = unique_names(
        [f.name() for f in features.fields], max_bytes=SHAPEFILE_NAME_BYTES if is_shapefile else None
    )
    if is_shapefile:
        features = replace(features, stream=_with_short_texts(features, name))
    elif options.driverName == "GPKG":
        key, geometry = unique_names([KEY, "geom"], taken=set(names) - {KEY} if features.has_key else names)
        options.layerOptions = [f"FID={key}", f"GEOMETRY_NAME={geometry}"]
    elif options.driverName == "CSV":
        options.layerOptions = ["GEOMETRY=AS_WKT"]
    elif options.driverName == "FlatGeobuf":
        options.layerOptions = [
            "SPATIAL_INDEX=NO"
        ]  # the index reorders rows and drops those without geometry
    writer = QgsVectorFileWriter.create(
        str(draft),
        fields_of(features.fields, names),
        features.wkb_type,
        features.crs,
        QgsCoordinateTransformContext(),
        options,
    )
    try:
        if writer.hasError():
            raise unwritable(name, writer.errorMessage())
        add_features(writer, features, name, progress)
    finally:
        del writer
    if features.wkb_type == QgsWkbTypes.Type.NoGeometry:
        qml = None
    if options.driverName == "GPKG":
        geopackage.finish(draft, name, table, features.count, qml)
        return
    for file in draft.parent.iterdir():
        _check_room(file)
    if qml:
        draft.with_suffix(".qml").write_text(qml, encoding="utf-8")


def _with_short_texts(features: Features, name: Path) -> Iterator[QgsFeature]:
    for feature in features.stream:
        for field, value in zip(features.fields, feature.attributes(), strict=True):
            if type(value) is str and len(value.encode()) > SHAPEFILE_TEXT_BYTES:
                message = tr(
                    "The shapefile '{name}' would cut the texts in '{field}' short. Write a GeoPackage."
                )
                raise GeoTopoError(message.format(name=name, field=field.name()))
        yield feature


def _check_room(file: Path) -> None:
    """GDAL keeps quiet if a file's last bytes find no room. Then more bytes find none either."""
    size = file.stat().st_size
    with file.open("ab") as stream:
        stream.write(bytes(2**16))
        stream.truncate(size)
