"""The input layers of a run, and the files that they come from."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    NULL,
    QgsFeature,
    QgsFeatureSource,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt import sip

from geotopo_core.errors import GeoTopoError
from geotopo_core.files.geopackage import STYLES
from geotopo_core.progress import Progress

from ..translation import tr

if TYPE_CHECKING:
    from geotopo_core.layer import Layer


class Source:
    """`features` honours the selection and the filters; `layer` is the whole layer behind them."""

    def __init__(self, features: QgsFeatureSource, layer: QgsVectorLayer, is_whole: bool) -> None:
        self._features, self._layer, self.is_whole = features, layer, is_whole
        # Copies, since the user may remove the layer once it has been read.
        self.name, self.fields = layer.name(), features.fields()
        self.wkb_type, self.crs = features.wkbType(), features.sourceCrs()
        self.kept: list[QgsFeature] | Layer | None = None
        self.wkb: Any = None  # the untouched geometry of a kept Layer, as an array
        self.ids: Any = None  # the features' ids as an array, once they are read
        self.uri = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        self.path = Path(self.uri["path"]) if self.uri.get("path") else None

    @property
    def layer(self) -> QgsVectorLayer:
        self._refuse_if_removed()
        return self._layer

    @property
    def features(self) -> QgsFeatureSource:
        self._refuse_if_removed()
        return self._features

    def read(self, fields: Iterable[str | None] | None, keep: bool, progress: Progress) -> "Layer":
        from .reading import read_source

        self._refuse_if_unclear()
        return read_source(
            self, None if fields is None else [name for name in fields if name], keep, progress
        )

    def is_plain_file(self) -> bool:
        """Whether the file itself holds what QGIS shows: no selection, filter, edit or added field."""
        layer, provider = self.layer, self.layer.dataProvider()
        return (
            self.is_whole
            and layer.providerType() == "ogr"
            and not (layer.isEditable() or layer.subsetString())
            and not (self.uri.get("openOptions") or self.uri.get("geometryType") or self.uri.get("vsiPrefix"))
            and layer.fields().names() == provider.fields().names()
            and provider.encoding().upper() in ("UTF-8", "SYSTEM", "")
        )

    def is_in(self, file: Path) -> bool:
        return self.path is not None and self.path.exists() and file.exists() and file.samefile(self.path)

    def table(self) -> str:
        """Which table of its file the layer shows."""
        return self.uri.get("layerName") or self._tables()[self.uri.get("layerId") or 0]

    def _refuse_if_removed(self) -> None:
        if sip.isdeleted(self._layer):
            raise GeoTopoError(
                tr("The layer '{name}' was removed before it was read.").format(name=self.name)
            )

    def _refuse_if_unclear(self) -> None:
        """Given the bare path of a file with several layers, QGIS takes the first without a word."""
        is_bare = self.layer.providerType() == "ogr" and self.layer.source() == self.uri["path"]
        if is_bare and self.layer.dataProvider().subLayerCount() > 1 and len(tables := self._tables()) > 1:
            message = tr(
                "'{path}' holds several layers: {names}. Name one, as in '{path}|layername={first}'."
            )
            raise GeoTopoError(message.format(path=self.path, names=", ".join(tables), first=tables[0]))

    def _tables(self) -> list[str]:
        tables = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(self.path))
        return [table.name() for table in tables if table.name() != STYLES]


def is_blank(value: Any) -> bool:
    return value is None or value == NULL or (isinstance(value, str | list) and not value)


def sources_of(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, list[Source]]:
    """The layers given for each layer parameter."""
    sources = {}
    for definition in algorithm.parameterDefinitions():
        name = definition.name()
        if is_blank(value := parameters.get(name)):
            continue
        if definition.type() == "multilayer":
            layers = algorithm.parameterAsLayerList(parameters, name, context)
            sources[name] = [
                Source(QgsProcessingFeatureSource(layer, context), layer, True) for layer in layers
            ]
        elif definition.type() == "source":
            is_whole = True
            if isinstance(value, QgsProcessingFeatureSourceDefinition):
                expression = getattr(value, "filterExpression", "")  # since QGIS 3.32
                is_whole = not (value.selectedFeaturesOnly or value.featureLimit >= 0 or expression)
                value = value.source
            features = algorithm.parameterAsSource(parameters, name, context)
            layer = algorithm.parameterAsVectorLayer({name: value}, name, context)
            if features is None or layer is None:
                raise GeoTopoError(algorithm.invalidSourceError(parameters, name))
            sources[name] = [Source(features, layer, is_whole)]
    return sources
