"""Outputs to files, temporary layers and tables, which replace nothing until the run has succeeded."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsDataSourceUri,
    QgsException,
    QgsExpressionContext,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderConnectionException,
    QgsProviderRegistry,
    QgsRemappingProxyFeatureSink,
    QgsVectorLayer,
    QgsVectorLayerExporter,
)

import geotopo_core as gt
from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from ..translation import tr
from .features import Features
from .project_layers import finish_when_loaded, refresh, replaced_layers
from .sources import Source, is_blank

if TYPE_CHECKING:
    from ..job import Job


def open_output(job: "Job", name: str) -> "Output | None":
    """Choose the kind of output by what the user typed or picked. Return None if it is skipped."""
    text = value = job.parameters.get(name)
    if isinstance(text, QgsProcessingOutputLayerDefinition):
        text = text.sink
    if isinstance(text, QgsProperty):
        text = text.valueAsString(job.context.expressionContext())[0]
    if is_blank(text):
        return None
    text, definition = str(text), job.algorithm.parameterDefinition(name)
    if definition.type() != "sink":
        return FileOutput(
            job, name, Path(job.algorithm.parameterAsFileOutput({name: text}, name, job.context))
        )
    if isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping():
        return AppendedOutput(job, name, text)
    if text == "TEMPORARY_OUTPUT" or text.startswith("memory:"):
        return TemporaryOutput(
            job, name, Path(QgsProcessingUtils.generateTempFilename(f"{name.lower()}.gpkg"))
        )
    if text.startswith("ogr:dbname="):
        uri = QgsDataSourceUri(text.removeprefix("ogr:"))
        text, table = uri.database(), uri.table()
    elif database := re.fullmatch(r"(\w{4,}):(?://)?(.*)", text):
        return TableOutput(job, name, database[1].replace("postgis", "postgres"), database[2])
    else:
        text, _, table = text.removeprefix("ogr:").partition("|layername=")
    path = Path(text if Path(text).suffix else f"{text}.{definition.defaultFileExtension()}")
    return FileOutput(job, name, path, table)


class Output(ExitStack):
    """It is checked when it is made. Then `write` a draft, `close` to put it in place, and `deliver` it."""

    def __init__(self, job: "Job", name: str) -> None:
        super().__init__()
        self.job, self.name, self.value, self.context = job, name, job.parameters[name], job.context
        self.definition = job.algorithm.parameterDefinition(name)
        self.address = ""  # what the algorithm returns for it; empty until it is written
        self.qml: str | None = None
        self.crs: str | None = None  # for a file that cannot name its own
        self.replaced_layer_ids: list[str] = []

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        raise NotImplementedError

    def deliver(self) -> str:
        """Have QGIS load and style the output, and reload the layers that showed it. Return its address."""
        project = getattr(self.value, "destinationProject", None)
        is_loaded = self.context.willLoadLayerOnCompletion(self.address)
        if project and self.definition.type() == "sink" and not is_loaded:
            title = self.value.destinationName or self.definition.description()
            hint = QgsProcessingUtils.LayerHint.Vector
            details = QgsProcessingContext.LayerDetails(title, project, self.name, hint)
            self.context.addLayerToLoadOnCompletion(self.address, details)
        for layer_id in self.replaced_layer_ids:
            refresh(self.context.project(), layer_id, self.qml)
        is_main = self.name == next(iter(self.job.outputs))
        finish_when_loaded(self.address, self.qml, self.crs, is_main, self.context)
        return self.address


class FileOutput(Output):
    """A file, or one `table` of a GeoPackage. Its other tables stay, and may be inputs."""

    def __init__(self, job: "Job", name: str, path: Path, table: str = "") -> None:
        super().__init__(job, name)
        self.path = path = path.expanduser().absolute()
        is_layer = self.definition.type() == "sink"
        self.table = (table or path.stem) if is_layer and gt.driver_for(path) == "GPKG" else None
        self.inputs = [each.path for each in job.inputs if not self.table or each.shows(path, self.table)]
        gt.check_output(path, [*self.inputs, *job.input_files])
        if is_layer:
            self.replaced_layer_ids = replaced_layers(
                self.context.project(), lambda each: each.shows(path, self.table)
            )
        for other in job.outputs.values():
            if not isinstance(other, FileOutput) or other.path.resolve() != path.resolve():
                continue
            if not (self.table and other.table) or self.table.casefold() == other.table.casefold():
                message = tr("The outputs {first} and {second} are both '{path}'. Give each its own name.")
                raise GeoTopoError(message.format(first=other.name, second=name, path=path))

    def draft(self) -> Path:
        """Return the temporary path to write a report, a model or another file that is no layer to."""
        self.address = str(self.path)
        return self.enter_context(gt.atomic_path(self.path))

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        staged = gt.stage_layer(layer, self.path, self.table, qml, self.inputs, progress)
        self.qml, self.address = self.enter_context(staged), str(self.path)
        if self.path.suffix.lower() == ".csv" and layer.crs:
            self.crs = "EPSG:4326"

    def deliver(self) -> str:
        if self.table and (self.table != self.path.stem or len(gt.tables_in(self.path)) > 1):
            self.address += f"|layername={self.table}"
        return super().deliver()


class TemporaryOutput(FileOutput):
    """A layer in memory. That cannot mix points and polygons, so the file stands in for one that does."""

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        features, parameters = Features(layer, qml), {self.name: self.value}
        if features.is_mixed:
            super().write(layer, qml, progress)
            return
        sink, self.address = self.job.algorithm.parameterAsSink(
            parameters, self.name, self.context, features.fields, features.wkb_type, features.crs
        )
        if sink is None:
            raise GeoTopoError(self.job.algorithm.invalidSinkError(parameters, self.name))
        features.add_to(sink, self.address, progress)
        self.qml = qml


class TableOutput(Output):
    """A table of a database. It is written under another name, and renamed when the run has succeeded."""

    def __init__(self, job: "Job", name: str, provider: str, uri: str) -> None:
        super().__init__(job, name)
        self.provider, self.uri = provider, QgsDataSourceUri(uri)
        self.schema, self.table, self.draft = self.uri.schema(), self.uri.table(), f"geotopo_{token_hex(4)}"
        if not self.table or provider not in QgsProviderRegistry.instance().providerList():
            raise GeoTopoError(
                tr("The output {name} is neither a file nor a table of a database.").format(name=name)
            )
        if any(map(self._is_shown_by, job.inputs)):
            message = tr(
                "The output table '{table}' is also an input, which would be lost. Choose another name."
            )
            raise GeoTopoError(message.format(table=self.table))
        self.replaced_layer_ids = replaced_layers(self.context.project(), self._is_shown_by)
        metadata = QgsProviderRegistry.instance().providerMetadata(provider)
        try:
            self.connection = metadata.createConnection(self.uri.uri(False), {})
            self.connection.tableExists(self.schema, self.table)
        except (QgsException, QgsProviderConnectionException) as error:
            message = tr("The database for '{table}' cannot be opened: {error}")
            raise GeoTopoError(message.format(table=self.table, error=error)) from error
        if not self.connection.capabilities() & self.connection.Capability.RenameVectorTable:
            message = tr("This database cannot be written to safely. Write a GeoPackage, and import it.")
            raise GeoTopoError(message)

    def _is_shown_by(self, source: Source) -> bool:
        return source.layer is not None and _table_of(source.layer.source()) == _table_of(self.uri)

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        if (features := Features(layer, qml)).is_mixed:
            message = tr("The table '{table}' cannot mix points, lines and polygons. Write a .gpkg file.")
            raise GeoTopoError(message.format(table=self.table))
        if layer.geometry is None:
            self.uri.setGeometryColumn("")
        self.enter_context(self._staging())
        draft = QgsDataSourceUri(self.uri)
        draft.setTable(self.draft)
        exporter = QgsVectorLayerExporter(
            draft.uri(False), self.provider, features.fields, features.wkb_type, features.crs
        )
        try:
            if exporter.errorCode():
                raise gt.unwritable(self.table, exporter.errorMessage())
            features.add_to(exporter, self.table, progress)
        finally:
            del exporter
        self.address = QgsProcessingUtils.encodeProviderKeyAndUri(self.provider, self.uri.uri(False))
        self.qml = qml

    @contextmanager
    def _staging(self) -> Iterator[None]:
        try:
            yield
            self._swap()
        except BaseException as error:
            with suppress(QgsProviderConnectionException):
                self.connection.dropVectorTable(self.schema, self.draft)
            if isinstance(error, QgsProviderConnectionException):
                raise gt.unwritable(self.table, error) from error
            raise

    def _swap(self) -> None:
        exists, earlier = self.connection.tableExists(self.schema, self.table), f"{self.draft}_earlier"
        with ExitStack() as undo:
            for old, new in [(self.table, earlier)] * exists + [(self.draft, self.table)]:
                self._rename(old, new)
                undo.callback(self._rename, new, old)
            if exists:
                self.connection.dropVectorTable(self.schema, earlier)
            undo.pop_all()

    def _rename(self, old: str, new: str) -> None:
        if self.provider == "spatialite":
            # QGIS's own way leaves triggers that look for the old name, and refuse every later edit.
            old, new = (name.replace("'", "''") for name in (old, new))
            self.connection.executeSql(f"SELECT RenameTable('main', '{old}', '{new}')")
        else:
            self.connection.renameVectorTable(self.schema, old, new)


class AppendedOutput(Output):
    """Holds the rows in memory, and appends them to a layer in one transaction when the run has succeeded."""

    def __init__(self, job: "Job", name: str, target: str) -> None:
        super().__init__(job, name)
        self.target, self.layer = target, QgsProcessingUtils.mapLayerFromString(target, self.context)
        if not isinstance(self.layer, QgsVectorLayer):
            raise GeoTopoError(tr("There is no layer '{name}' to append to.").format(name=target))

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        features = Features(layer, qml)
        mapping = self.value.remappingDefinition()
        mapping.setSourceCrs(features.crs)
        mapping.setDestinationCrs(self.layer.crs())
        mapping.setDestinationWkbType(self.layer.wkbType())
        mapping.setDestinationFields(self.layer.fields())
        expressions = QgsExpressionContext(self.context.expressionContext())
        expressions.setFields(features.fields)
        mapper = QgsRemappingProxyFeatureSink(mapping, None)
        mapper.setExpressionContext(expressions)
        mapper.setTransformContext(self.context.transformContext())
        rows = [row for each in features.stream(progress) for row in mapper.remapFeature(each)]
        self.enter_context(self._staging(rows))
        self.address = self.target

    @contextmanager
    def _staging(self, rows: list[Any]) -> Iterator[None]:
        yield
        provider = self.layer.dataProvider()
        if not provider.addFeatures(rows)[0]:
            raise gt.unwritable(self.layer.name(), provider.lastError())
        self.layer.triggerRepaint()


def _table_of(address: QgsDataSourceUri | str) -> tuple[str, ...]:
    uri = QgsDataSourceUri(address)
    return uri.service(), uri.host(), uri.database(), uri.schema(), uri.table()
