"""Which libraries GeoTopo needs, and which of them this QGIS lacks."""

import sys
from pathlib import Path

from qgis.core import QgsApplication

from .translation import tr


def library_folder() -> Path:
    """Where `installdependencies` installs: in the profile, apart for each Python version."""
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    return Path(QgsApplication.qgisSettingsDirPath()) / "geotopo" / python


def use_installed_libraries() -> None:
    folder = library_folder()
    if folder.is_dir() and str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def explain_import_error(error: ImportError) -> str:
    return tr(
        "GeoTopo needs the Python library '{library}', which this QGIS lacks or cannot load ({error}). "
        "Run GeoTopo > Set-up > Install dependencies (geotopo:installdependencies), then try again."
    ).format(library=(error.name or "?").partition(".")[0], error=error)
