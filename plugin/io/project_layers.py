"""Reload the project's layers whose file or table an output replaces."""

from collections.abc import Callable

from qgis.core import QgsDataProvider, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot

from geotopo_core.errors import GeoTopoError

from ..translation import tr
from .sources import LayerSource, Source
from .styling import apply_style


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
    _refresher.asked.emit(project, layer_id, qml)
