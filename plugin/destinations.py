"""Where the outputs of a run go, and how they get there without harming what is already there."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from geotopo_core.errors import GeoTopoError
from geotopo_core.files.atomic import atomic_path, check_output
from geotopo_core.progress import Progress

from .sources import Source, is_blank
from .styling import style_when_loaded
from .translation import tr

if TYPE_CHECKING:
    from .features import Features

TEMPORARY = "TEMPORARY_OUTPUT"


class Destination:
    """An output: checked when it is made, written once open, and delivered after the run has succeeded."""

    def __init__(
        self, algorithm: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext
    ) -> None:
        self.algorithm, self.name, self.value, self.context = algorithm, name, value, context
        self.address = ""  # what the algorithm returns for it; empty until it is written
        self.qml: str | None = None

    def able_to_hold(self, features: "Features") -> "Destination":
        return self

    def staging(self) -> AbstractContextManager[object]:
        """The output takes its place when this ends without an error."""
        return nullcontext()

    def write(self, features: "Features", qml: str | None, progress: Progress) -> None:
        raise NotImplementedError

    def deliver(self) -> str:
        if self.qml:
            style_when_loaded(self.address, self.qml, self.context)
        return self.address


class SinkDestination(Destination):
    """A temporary layer, a database table, or a layer to append to: QGIS itself writes these."""

    def able_to_hold(self, features: "Features") -> Destination:
        """A layer in memory cannot mix points and polygons, so a temporary file stands in for it."""
        is_temporary = _text(self.value, self.context).startswith((TEMPORARY, "memory:"))
        if not (is_temporary and features.wkb_type == QgsWkbTypes.Type.Unknown):
            return self
        path = Path(QgsProcessingUtils.generateTempFilename(f"{self.name.lower()}.gpkg"))
        return GeoPackageDestination(self.algorithm, self.name, self.value, self.context, path=path)

    def write(self, features: "Features", qml: str | None, progress: Progress) -> None:
        from .writing import add_features, fields_of

        parameters = {self.name: self.value}
        sink, self.address = self.algorithm.parameterAsSink(
            parameters, self.name, self.context, fields_of(features), features.wkb_type, features.crs
        )
        if sink is None:
            raise GeoTopoError(self.algorithm.invalidSinkError(parameters, self.name))
        add_features(sink, features, self.address, progress)
        self.qml = qml


class FileDestination(Destination):
    def __init__(self, *arguments: Any, path: Path, table: str = "") -> None:
        super().__init__(*arguments)
        self.path, self.table = path, table or path.stem

    @contextmanager
    def staging(self) -> Iterator[None]:
        with atomic_path(self.path) as self.draft:
            self.address = str(self.path)
            yield

    def check(self, sources: list[Source], files: list[Path]) -> None:
        check_output(self.path, [*(source.path for source in sources), *files])


class LayerFileDestination(FileDestination):
    shares_style_file = False  # with an input of the same name, whose style must stay

    def write(self, features: "Features", qml: str | None, progress: Progress) -> None:
        from .writing import write_file

        self.qml = qml if features.wkb_type != QgsWkbTypes.Type.NoGeometry else None
        stored = None if self.shares_style_file else self.qml
        write_file(features, self.draft, self.table, stored, self.path, progress)

    def check(self, sources: list[Source], files: list[Path]) -> None:
        if not QgsVectorFileWriter.driverForExtension(self.path.suffix):
            message = tr("QGIS cannot write '{path}'. End its name in .gpkg, for example.")
            raise GeoTopoError(message.format(path=self.path))
        super().check(sources, files)
        style = self.path.resolve().with_suffix(".qml")
        styles = [source.path.resolve().with_suffix(".qml") for source in sources if source.path]
        self.shares_style_file = style.exists() and style in styles

    def deliver(self) -> str:
        project = getattr(self.value, "destinationProject", None)
        if project is not None:
            title = self.value.destinationName or self.algorithm.parameterDefinition(self.name).description()
            details = QgsProcessingContext.LayerDetails(
                title, project, self.name, QgsProcessingUtils.LayerHint.Vector
            )
            self.context.addLayerToLoadOnCompletion(self.address, details)
        return super().deliver()


class GeoPackageDestination(LayerFileDestination):
    """One table of a GeoPackage. Its other tables stay, and may be inputs."""

    @contextmanager
    def staging(self) -> Iterator[None]:
        from .geopackage import drafted

        with drafted(self.path, self.table) as self.draft:
            self.address = str(self.path)
            yield

    def deliver(self) -> str:
        from .geopackage import is_shared

        if self.table != self.path.stem or is_shared(self.path, self.table):
            self.address += f"|layername={self.table}"
        return super().deliver()

    def check(self, sources: list[Source], files: list[Path]) -> None:
        table = self.table.casefold()
        inside = [source for source in sources if source.is_in(self.path)]
        super().check([source for source in inside if source.table().casefold() == table], files)
        self.shares_style_file = False


def destinations_of(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    sources: Mapping[str, list[Source]],
) -> dict[str, Destination]:
    """The outputs that were asked for, each checked before any work is done."""
    inputs = [source for layers in sources.values() for source in layers]
    files = [
        Path(algorithm.parameterAsFile(parameters, definition.name(), context))
        for definition in algorithm.parameterDefinitions()
        if definition.type() == "file" and not is_blank(parameters.get(definition.name()))
    ]
    destinations: dict[str, Destination] = {}
    for definition in algorithm.destinationParameterDefinitions():
        name = definition.name()
        destination = _destination(algorithm, name, parameters.get(name), context)
        if isinstance(destination, FileDestination):
            destination.check(inputs, files)
            _refuse_twins(destination, destinations.values())
        elif destination is not None:
            _refuse_input_table(_text(destination.value, context), inputs)
        if destination is not None:
            destinations[name] = destination
    return destinations


def _destination(
    algorithm: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext
) -> Destination | None:
    text = _text(value, context)
    if not text:
        return None
    arguments = (algorithm, name, value, context)
    definition = algorithm.parameterDefinition(name)
    if definition.type() != "sink":
        path = Path(algorithm.parameterAsFileOutput({name: text}, name, context))
        return FileDestination(*arguments, path=path.expanduser().absolute())
    if isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping():
        return SinkDestination(*arguments)
    if text.startswith("ogr:dbname="):
        uri = QgsDataSourceUri(text.removeprefix("ogr:"))
        text, table = uri.database(), uri.table()
    elif text == TEMPORARY or re.match(r"\w{4,}:", text):
        return SinkDestination(*arguments)
    else:
        text, _, table = text.removeprefix("ogr:").partition("|layername=")
    path = Path(text).expanduser().absolute()
    if not path.suffix:
        path = path.with_suffix(f".{definition.defaultFileExtension()}")
    kind = GeoPackageDestination if path.suffix.lower() == ".gpkg" else LayerFileDestination
    return kind(*arguments, path=path, table=table)


def _text(value: Any, context: QgsProcessingContext) -> str:
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    if isinstance(value, QgsProperty):
        value = value.valueAsString(context.expressionContext())[0]
    return "" if is_blank(value) else str(value)


def _refuse_twins(new: FileDestination, others: Iterable[Destination]) -> None:
    for other in others:
        if isinstance(other, FileDestination) and other.path.resolve() == new.path.resolve():
            tables = {each.table.casefold() for each in (new, other)}
            if len(tables) == 1 or not isinstance(new, GeoPackageDestination):
                message = tr("The outputs {first} and {second} are both '{path}'. Give each its own name.")
                raise GeoTopoError(message.format(first=other.name, second=new.name, path=new.path))


def _refuse_input_table(text: str, inputs: Iterable[Source]) -> None:
    def table_of(address: str) -> tuple[str, ...]:
        uri = QgsDataSourceUri(address)
        return uri.service(), uri.host(), uri.database(), uri.schema(), uri.table()

    output = table_of(text.partition(":")[2].removeprefix("//"))
    if output[-1] and any(output == table_of(source.layer.source()) for source in inputs):
        message = tr("The output table '{table}' is also an input, which would be lost. Choose another name.")
        raise GeoTopoError(message.format(table=output[-1]))
