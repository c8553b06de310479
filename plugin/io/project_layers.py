"""Style the layers that QGIS loads after a run, and reload those whose file or table an output replaces."""

from collections.abc import Callable

from qgis import utils
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataProvider,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot
from qgis.PyQt.QtXml import QDomDocument

from geotopo_core.errors import GeoTopoError

from ..translation import tr
from .sources import LayerSource, Source


def apply_style(layer: QgsMapLayer, qml: str) -> None:
    """Apply the style categories that `qml` names. The aliases of the user's own fields stay."""
    document = QDomDocument()
    document.setContent(qml)
    aliases = [field.alias() for field in layer.fields()]
    # Unless it is told which parts to load, QGIS resets those that the style lacks.
    categories = QgsMapLayer.StyleCategories()
    for name in document.documentElement().attribute("styleCategories", "AllStyleCategories").split("|"):
        categories |= getattr(QgsMapLayer.StyleCategory, name)
    layer.importNamedStyle(document, categories)
    for index, alias in enumerate(aliases):
        if alias and not layer.fields()[index].name().startswith("gt_"):
            layer.setFieldAlias(index, alias)
    layer.triggerRepaint()


class _PostProcessor(QgsProcessingLayerPostProcessorInterface):
    """QGIS calls this on its main thread, the only one that may touch a loaded layer."""

    def __init__(self, qml: str | None, crs: str | None, is_main: bool) -> None:
        super().__init__()
        self._qml, self._crs, self._is_main = qml, crs, is_main

    def postProcessLayer(self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: object) -> None:
        if self._qml:
            apply_style(layer, self._qml)
        if self._crs:
            layer.setCrs(QgsCoordinateReferenceSystem(self._crs))
        if self._is_main and utils.iface:
            # QGIS selects the lowest output, and would put the next run's layers under the others.
            utils.iface.setActiveLayer(layer)


# Some QGIS versions leave a post-processor to Python, which would free it before its turn.
_waiting: list[_PostProcessor] = []


def finish_when_loaded(
    address: str, qml: str | None, crs: str | None, is_main: bool, context: QgsProcessingContext
) -> None:
    """Style the layer when QGIS loads it, and select the main one. `crs` is for a file that names none."""
    if context.willLoadLayerOnCompletion(address):
        _waiting.append(_PostProcessor(qml, crs, is_main))
        context.layerToLoadOnCompletionDetails(address).setPostProcessor(_waiting[-1])


def replaced_layers(project: QgsProject | None, replaces: Callable[[Source], bool]) -> list[str]:
    """Return their ids. Refuse a layer that is being edited, whose edits would be saved onto other rows."""
    layers = project.mapLayers().values() if project else []
    vectors = (layer for layer in layers if isinstance(layer, QgsVectorLayer) and layer.isValid())
    replaced = [layer for layer in vectors if replaces(LayerSource(layer))]
    for layer in replaced:
        if layer.isEditable():
            message = tr("An output would replace '{name}', which is being edited. Stop editing it first.")
            raise GeoTopoError(message.format(name=layer.name()))
    return [layer.id() for layer in replaced]


class _Refresher(QObject):
    """Reloads a layer on the main thread, the only one that may touch it. Any thread may emit `asked`."""

    asked = pyqtSignal(object, str, object)

    def __init__(self) -> None:
        super().__init__()
        self.asked.connect(self._refresh)

    @pyqtSlot(object, str, object)
    def _refresh(self, project: QgsProject, layer_id: str, qml: str | None) -> None:
        if (layer := project.mapLayer(layer_id)) is None:
            return
        earlier_crs = layer.crs()
        layer.reload()  # drops QGIS's handles on the earlier file
        layer.setDataSource(
            layer.source(), layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions()
        )
        own_crs = layer.dataProvider().crs()
        layer.setCrs(own_crs if own_crs.isValid() else earlier_crs)
        if qml:  # the earlier legend names types that are gone
            apply_style(layer, qml)
        layer.triggerRepaint()


_refresher = _Refresher()


def refresh(project: QgsProject, layer_id: str, qml: str | None) -> None:
    """Reload and restyle a layer of the project, from any thread."""
    _refresher.asked.emit(project, layer_id, qml)
