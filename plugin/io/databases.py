"""Outputs to a database table, and outputs that are appended to a layer."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsException,
    QgsExpressionContext,
    QgsProcessingUtils,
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
from .destinations import Destination
from .project_layers import replaced_layers
from .sources import Source


class TableDestination(Destination):
    """Writes a temporary table, which is renamed to the output when the run has succeeded."""

    def __init__(self, *arguments: Any, provider: str, uri: str) -> None:
        super().__init__(*arguments)
        self.provider, self.uri = provider, QgsDataSourceUri(uri)
        self.schema, self.table = self.uri.schema(), self.uri.table()
        self.draft = f"geotopo_{token_hex(4)}"

    def check(self, sources: list[Source], files: list[Path]) -> None:
        if not self.table or self.provider not in QgsProviderRegistry.instance().providerList():
            raise GeoTopoError(
                tr("The output {name} is neither a file nor a table of a database.").format(name=self.name)
            )
        if any(map(self.replaces, sources)):
            message = tr(
                "The output table '{table}' is also an input, which would be lost. Choose another name."
            )
            raise GeoTopoError(message.format(table=self.table))
        self.replaced_layer_ids = replaced_layers(self.context.project(), self.replaces)
        metadata = QgsProviderRegistry.instance().providerMetadata(self.provider)
        try:
            self.connection = metadata.createConnection(self.uri.uri(False), {})
            self.connection.tableExists(self.schema, self.table)
        except (QgsException, QgsProviderConnectionException) as error:
            message = tr("The database for '{table}' cannot be opened: {error}")
            raise GeoTopoError(message.format(table=self.table, error=error)) from error
        if not self.connection.capabilities() & self.connection.Capability.RenameVectorTable:
            message = tr("This database cannot be written to safely. Write a GeoPackage, and import it.")
            raise GeoTopoError(message)

    def replaces(self, source: Source) -> bool:
        """Tell whether an input is the output's table."""
        return source.layer is not None and _table_of(source.layer.source()) == _table_of(self.uri)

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

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        from .features import Features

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


class AppendDestination(Destination):
    """Holds the rows in memory, and appends them in one transaction when the run has succeeded."""

    def __init__(self, *arguments: Any, target: str) -> None:
        super().__init__(*arguments)
        self.target = target
        self.layer = QgsProcessingUtils.mapLayerFromString(target, self.context)
        if not isinstance(self.layer, QgsVectorLayer):
            raise GeoTopoError(tr("There is no layer '{name}' to append to.").format(name=target))

    @contextmanager
    def _staging(self, rows: list[Any]) -> Iterator[None]:
        yield
        provider = self.layer.dataProvider()
        if not provider.addFeatures(rows)[0]:
            raise gt.unwritable(self.layer.name(), provider.lastError())
        self.layer.triggerRepaint()

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        from .features import Features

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


def _table_of(address: QgsDataSourceUri | str) -> tuple[str, ...]:
    uri = QgsDataSourceUri(address)
    return uri.service(), uri.host(), uri.database(), uri.schema(), uri.table()
