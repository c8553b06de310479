"""The menu that gives the selected streets of a typed layer a use: under Vector, and on a right click."""

import re
from functools import partial
from typing import Any

from qgis.core import QgsFeatureRequest, QgsVectorLayer
from qgis.PyQt.QtWidgets import QMenu

from geotopo_core.defaults.streets import USE_CORRECTED
from geotopo_core.defaults.uses import USE_LABELS

from .translation import tr


class CorrectMenu:
    def __init__(self, iface: Any) -> None:
        self._iface, self.menu = iface, QMenu(tr("Set the use of the selected streets"))
        for use, label in USE_LABELS.items():
            self.menu.addAction(tr(label), partial(self._choose, use))
        iface.addPluginToVectorMenu("GeoTopo", self.menu.menuAction())
        iface.mapCanvas().contextMenuAboutToShow.connect(self._offer)

    def remove(self) -> None:
        self._iface.mapCanvas().contextMenuAboutToShow.disconnect(self._offer)
        self._iface.removePluginVectorMenu("GeoTopo", self.menu.menuAction())

    def _offer(self, context_menu: QMenu, _: object) -> None:
        if _has_selected_streets(self._iface.activeLayer()):
            context_menu.addMenu(self.menu)

    def _choose(self, use: str) -> None:
        layer, bar = self._iface.activeLayer(), self._iface.messageBar()
        if not _has_selected_streets(layer):
            bar.pushWarning("GeoTopo", tr("Select some streets of a layer of street types first."))
        elif not (layer.isEditable() or layer.startEditing()):
            bar.pushWarning("GeoTopo", tr("This layer cannot be edited. Save it as a GeoPackage first."))
        else:
            set_use(layer, use)
            bar.pushSuccess(
                "GeoTopo", tr("Save the edits, and give this layer to the next run as corrections.")
            )


def _has_selected_streets(layer: object) -> bool:
    return (
        isinstance(layer, QgsVectorLayer)
        and "gt_use" in layer.fields().names()
        and layer.selectedFeatureCount() > 0
    )


def set_use(layer: QgsVectorLayer, use: str) -> None:
    """Give the selected streets a use, as one step that can be undone. The layer must be in edit mode."""
    fields, values = layer.fields().names(), dict[str, Any](gt_use=use)
    # The map is coloured by type, so the streets also take the type of the clearest street of that use.
    request = (
        QgsFeatureRequest().setFilterExpression(f"gt_written LIKE '{use}: %'").addOrderBy("gt_share", False)
    )
    if "gt_rank" not in fields and (typical := next(layer.getFeatures(request), None)):
        values |= {name: typical[name] for name in ("gt_type", "gt_name", "gt_written")}
        values |= {
            name: float(name == f"gt_p{typical['gt_type']}")
            for name in fields
            if re.fullmatch(r"gt_p\d+", name)
        }
        values |= {"gt_share": 1.0, "gt_entropy": 0.0, "gt_basis": USE_CORRECTED}
    changes = {fields.index(name): value for name, value in values.items() if name in fields}
    layer.beginEditCommand(tr("Set the use of streets"))
    for street in layer.selectedFeatures():
        if "gt_why" in fields:  # the model's evidence no longer decides
            changes[fields.index("gt_why")] = re.sub(r"^decided by [^;]*(; )?", "", street["gt_why"] or "")
        layer.changeAttributeValues(street.id(), changes)
    layer.endEditCommand()
    layer.triggerRepaint()
