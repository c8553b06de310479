"""How the outputs of a run get to their places without harming what is already there."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsVectorFileWriter,
)

from geotopo_core.errors import GeoTopoError
from geotopo_core.files.atomic import atomic_path, check_output, styles_an_input
from geotopo_core.progress import Progress

from ..translation import tr
from .project_layers import refresh, replaced_layers
from .sources import Source
from .styling import finish_when_loaded

if TYPE_CHECKING:
    from .features import Features


class Destination:
    """An output: checked when it is made, written once open, and delivered after the run has succeeded."""

    def __init__(
        self, algorithm: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext
    ) -> None:
        self.algorithm, self.name, self.value, self.context = algorithm, name, value, context
        self.address = ""  # what the algorithm returns for it; empty until it is written
        self.qml: str | None = None
        self.crs: str | None = None
        self.shown_by: list[str] = []
        self.is_layer = algorithm.parameterDefinition(name).type() == "sink"

    def check(self, sources: list[Source], files: list[Path]) -> None:
        """Refuse an output that would replace one of these inputs, or a layer that is being edited."""

    def able_to_hold(self, features: "Features") -> "Destination":
        return self

    def staging(self) -> AbstractContextManager[object]:
        """The output takes its place when this ends without an error."""
        return nullcontext()

    def write(self, features: "Features", qml: str | None, progress: Progress) -> None:
        raise NotImplementedError

    def deliver(self) -> str:
        project = getattr(self.value, "destinationProject", None)
        if project is not None and self.is_layer and not self.context.willLoadLayerOnCompletion(self.address):
            title = self.value.destinationName or self.algorithm.parameterDefinition(self.name).description()
            details = QgsProcessingContext.LayerDetails(
                title, project, self.name, QgsProcessingUtils.LayerHint.Vector
            )
            self.context.addLayerToLoadOnCompletion(self.address, details)
        for layer_id in self.shown_by:
            refresh(self.context.project(), layer_id, self.qml)
        finish_when_loaded(self.address, self.qml, self.crs, self.context)
        return self.address


class TemporaryDestination(Destination):
    def able_to_hold(self, features: "Features") -> Destination:
        """A layer in memory cannot mix points and polygons, so a temporary file stands in for it."""
        if not features.is_mixed:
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

        self.qml = qml if features.has_geometry else None
        if self.path.suffix.lower() == ".csv" and features.crs.isValid():
            self.crs = "EPSG:4326"
        stored = None if self.shares_style_file else self.qml
        write_file(features, self.draft, self.table, stored, self.path, progress)

    def check(self, sources: list[Source], files: list[Path]) -> None:
        # A .dxf takes no fields, and a .gdb is a folder, which cannot be put in place in one step.
        if QgsVectorFileWriter.driverForExtension(self.path.suffix) in ("", "DXF", "OpenFileGDB", "FileGDB"):
            message = tr("GeoTopo cannot write '{path}'. End its name in .gpkg, for example.")
            raise GeoTopoError(message.format(path=self.path))
        super().check(sources, files)
        self.shares_style_file = styles_an_input(self.path, [source.path for source in sources])
        self.shown_by = replaced_layers(self.context.project(), self.replaces)

    def replaces(self, source: Source) -> bool:
        return source.is_in(self.path)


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
        super().check(list(filter(self.replaces, sources)), files)
        self.shares_style_file = False

    def replaces(self, source: Source) -> bool:
        return super().replaces(source) and source.table().casefold() == self.table.casefold()
