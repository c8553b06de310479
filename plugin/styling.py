"""Styles for layers that QGIS loads after a run."""

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingLayerPostProcessorInterface
from qgis.PyQt.QtXml import QDomDocument


def apply_style(layer: QgsMapLayer, qml: str) -> None:
    document = QDomDocument()
    document.setContent(qml)
    layer.importNamedStyle(document, QgsMapLayer.StyleCategory.Symbology)
    layer.triggerRepaint()


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """QGIS calls this on its main thread, the only one that may touch a loaded layer."""

    def __init__(self, qml: str) -> None:
        super().__init__()
        self._qml = qml

    def postProcessLayer(self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: object) -> None:
        apply_style(layer, self._qml)


# Some QGIS versions leave a post-processor to Python, which would free it before its turn.
_stylers: list[_Styler] = []


def style_when_loaded(address: str, qml: str, context: QgsProcessingContext) -> None:
    if context.willLoadLayerOnCompletion(address):
        _stylers.append(_Styler(qml))
        context.layerToLoadOnCompletionDetails(address).setPostProcessor(_stylers[-1])
