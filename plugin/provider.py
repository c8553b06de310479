"""The GeoTopo entry in the Processing Toolbox."""

import importlib
import pkgutil

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import algorithms
from .base import Algorithm
from .paths import RESOURCES


def algorithm_classes() -> list[type[Algorithm]]:
    found = pkgutil.iter_modules(algorithms.__path__, f"{algorithms.__name__}.")
    members = [each for module in found for each in vars(importlib.import_module(module.name)).values()]
    classes = [each for each in members if isinstance(each, type) and issubclass(each, Algorithm)]
    return [each for each in dict.fromkeys(classes) if "TITLE" in vars(each)]


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "geotopo"

    def name(self) -> str:
        return "GeoTopo"

    def svgIconPath(self) -> str:
        return str(RESOURCES / "icons" / "geotopo.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def loadAlgorithms(self) -> None:
        for algorithm in algorithm_classes():
            self.addAlgorithm(algorithm())
