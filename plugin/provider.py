"""The GeoTopo entry in the Processing Toolbox."""

import importlib
import pkgutil

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import algorithms
from .base import Algorithm
from .paths import RESOURCES


def algorithm_classes() -> list[type[Algorithm]]:
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.walk_packages(algorithms.__path__, f"{algorithms.__name__}.")
    ]
    return [
        member
        for module in modules
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, Algorithm) and "ID" in vars(member)
        if member.__module__ == module.__name__
    ]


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
