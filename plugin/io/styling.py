"""Apply a style and a CRS to the layers that QGIS loads after a run."""

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
)
from qgis.PyQt.QtXml import QDomDocument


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

    def __init__(self, qml: str | None, crs: str | None) -> None:
        super().__init__()
        self._qml, self._crs = qml, crs

    def postProcessLayer(self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: object) -> None:
        if self._qml:
            apply_style(layer, self._qml)
        if self._crs:
            layer.setCrs(QgsCoordinateReferenceSystem(self._crs))


# Some QGIS versions leave a post-processor to Python, which would free it before its turn.
_waiting: list[_PostProcessor] = []


def finish_when_loaded(address: str, qml: str | None, crs: str | None, context: QgsProcessingContext) -> None:
    """Style the layer when QGIS loads it. `crs` is for a file that cannot name its own."""
    if context.willLoadLayerOnCompletion(address):
        _waiting.append(_PostProcessor(qml, crs))
        context.layerToLoadOnCompletionDetails(address).setPostProcessor(_waiting[-1])
