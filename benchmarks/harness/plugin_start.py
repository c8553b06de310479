"""Prints the seconds that enabling the plugin takes in a started QGIS."""

import importlib.util
import sys
import time
from pathlib import Path

from qgis.core import QgsApplication

from benchmarks.harness.processes import ROOT


def main() -> None:
    application = QgsApplication([], True)
    application.initQgis()
    # The desktop has loaded Processing, its own plugin, before it comes to ours.
    sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python", "plugins")))
    importlib.import_module("processing.core.Processing").Processing.initialize()

    start = time.perf_counter()
    spec = importlib.util.spec_from_file_location("geotopo", ROOT / "__init__.py")
    assert spec and spec.loader
    package = sys.modules["geotopo"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    plugin = package.classFactory(None)
    plugin.initGui()
    seconds = time.perf_counter() - start

    assert application.processingRegistry().algorithmById("geotopo:discoverstreettypes")
    print(seconds)
    plugin.unload()
    application.exitQgis()


if __name__ == "__main__":
    main()
