"""Outputs to files and temporary layers, which replace nothing until the run has succeeded."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingUtils

import geotopo_core as gt
from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from .project_layers import finish_when_loaded, refresh, replaced_layers
from .sources import Source


class Destination(ExitStack):
    """An output. Call `check`, then `write` a draft, `close` to put it in place, and `deliver` to load it."""

    def __init__(
        self, algorithm: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext
    ) -> None:
        super().__init__()
        self.algorithm, self.name, self.value, self.context = algorithm, name, value, context
        self.address = ""  # what the algorithm returns for it; empty until it is written
        self.qml: str | None = None
        self.crs: str | None = None  # for a file that cannot name its own
        self.replaced_layer_ids: list[str] = []

    def check(self, sources: list[Source], files: list[Path]) -> None:
        """Refuse an output that would replace one of these inputs, or a layer that is being edited."""

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        raise NotImplementedError

    def deliver(self) -> str:
        """Have QGIS load and style the output, and reload the layers that showed it. Return its address."""
        project = getattr(self.value, "destinationProject", None)
        definition = self.algorithm.parameterDefinition(self.name)
        is_loaded = self.context.willLoadLayerOnCompletion(self.address)
        if project and definition.type() == "sink" and not is_loaded:
            title = self.value.destinationName or definition.description()
            hint = QgsProcessingUtils.LayerHint.Vector
            details = QgsProcessingContext.LayerDetails(title, project, self.name, hint)
            self.context.addLayerToLoadOnCompletion(self.address, details)
        for layer_id in self.replaced_layer_ids:
            refresh(self.context.project(), layer_id, self.qml)
        finish_when_loaded(self.address, self.qml, self.crs, self.context)
        return self.address


class FileDestination(Destination):
    """A report, a model or another file that is no layer."""

    def __init__(self, *arguments: Any, path: Path, table: str | None = None) -> None:
        super().__init__(*arguments)
        self.path = path
        self.table = (table or path.stem) if path.suffix.lower() == ".gpkg" else None

    def check(self, sources: list[Source], files: list[Path]) -> None:
        gt.check_output(self.path, [*(source.path for source in sources), *files])

    def draft(self) -> Path:
        """Return the temporary path to write to."""
        if not self.address:
            self._draft, self.address = self.enter_context(gt.atomic_path(self.path)), str(self.path)
        return self._draft


class LayerFileDestination(FileDestination):
    """A file, or one table of a GeoPackage. Its other tables stay, and may be inputs."""

    def check(self, sources: list[Source], files: list[Path]) -> None:
        gt.driver_for(self.path)
        sources = [source for source in sources if not self.table or source.shows(self.path, self.table)]
        super().check(sources, files)
        self._inputs = [source.path for source in sources]
        self.replaced_layer_ids = replaced_layers(
            self.context.project(), lambda each: each.shows(self.path, self.table)
        )

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        self.qml = self.enter_context(
            gt.stage_layer(layer, self.path, self.table, qml, self._inputs, progress)
        )
        self.address = str(self.path)
        if self.path.suffix.lower() == ".csv" and layer.crs:
            self.crs = "EPSG:4326"

    def deliver(self) -> str:
        if self.table and (self.table != self.path.stem or len(gt.tables_in(self.path)) > 1):
            self.address += f"|layername={self.table}"
        return super().deliver()


class TemporaryDestination(LayerFileDestination):
    """A layer in memory."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments, path=Path())

    def check(self, sources: list[Source], files: list[Path]) -> None:
        self._inputs = []

    def write(self, layer: "gt.Layer", qml: str | None, progress: Progress) -> None:
        from .features import Features

        features, parameters = Features(layer, qml), {self.name: self.value}
        if features.is_mixed:
            # A layer in memory cannot mix points and polygons, so a temporary file stands in for it.
            self.table = self.name.lower()
            self.path = Path(QgsProcessingUtils.generateTempFilename(f"{self.table}.gpkg"))
            super().write(layer, qml, progress)
            return
        sink, self.address = self.algorithm.parameterAsSink(
            parameters, self.name, self.context, features.fields, features.wkb_type, features.crs
        )
        if sink is None:
            raise GeoTopoError(self.algorithm.invalidSinkError(parameters, self.name))
        features.add_to(sink, self.address, progress)
        self.qml = qml
