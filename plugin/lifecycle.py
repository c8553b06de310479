"""Loading and unloading the plugin with its bundled library."""

import importlib.util
import sys
from typing import Any

from qgis.core import QgsApplication, QgsProcessingProvider

from .paths import ROOT
from .setup.dependencies import use_installed_libraries
from .setup.macos import guard_console
from .translation import install_translator

LIBRARY = "geotopo_core"
OLDEST_PYTHON = (3, 11)


class GeoTopoPlugin:
    def __init__(self) -> None:
        if sys.version_info < OLDEST_PYTHON:
            raise RuntimeError(
                f"GeoTopo needs Python 3.11 or newer, and this QGIS has {sys.version.split()[0]}. "
                "Install a current QGIS from its makers."
            )
        self._provider: QgsProcessingProvider | None = None
        self._menu: Any = None
        self._translator = install_translator()

    def initProcessing(self) -> None:
        if self._provider is not None:
            return
        use_installed_libraries()
        _load_library()
        from .provider import Provider

        self._provider = Provider()
        QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        from qgis.utils import iface

        from .correct_menu import CorrectMenu

        self._menu = CorrectMenu(iface) if iface else None

    def unload(self) -> None:
        if self._menu is not None:
            self._menu.remove()
            self._menu = None
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
        _forget(LIBRARY)
        # QGIS forgets only the modules that it saw in an import statement, and the rest would be stale.
        _forget(__name__.rpartition(".")[0])


def _load_library() -> None:
    """Import the bundled library under its top-level name, which the console and numba's cache both need."""
    entry = ROOT / LIBRARY / "__init__.py"
    loaded = getattr(sys.modules.get(LIBRARY), "__file__", None)
    if loaded and entry.samefile(loaded):
        return
    _forget(LIBRARY)
    spec = importlib.util.spec_from_file_location(LIBRARY, entry)
    if spec is None or spec.loader is None:
        raise ImportError(f"The plugin lacks '{entry}'. Install it again.")
    sys.modules[LIBRARY] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[LIBRARY])
    guard_console(sys.modules[LIBRARY])


def _forget(package: str) -> None:
    for name in [name for name in sys.modules if f"{name}.".startswith(f"{package}.")]:
        del sys.modules[name]
