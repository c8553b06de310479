"""The libraries that `installdependencies` put into the QGIS profile."""

import sys
from pathlib import Path

from qgis.core import QgsApplication

from .translation import tr


def libraries_home() -> Path:
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    return Path(QgsApplication.qgisSettingsDirPath()).absolute() / "geotopo" / python


def installations() -> list[Path]:
    """Oldest first. Each has a numbered folder of its own, since Windows cannot replace a loaded library."""
    folders = [folder for folder in libraries_home().glob("*") if folder.name.isdecimal()]
    return sorted(folders, key=lambda folder: int(folder.name))


def own_paths() -> list[str]:
    """QGIS's import path without any installation."""
    return [entry for entry in sys.path if Path(entry).parent != libraries_home()]


def use_installed_libraries() -> None:
    sys.path[:] = [*map(str, installations()[-1:]), *own_paths()]


def explain_import_error(error: ImportError) -> str:
    return tr(
        "GeoTopo needs the Python library '{library}', which this QGIS lacks or cannot load ({error}). "
        "Run GeoTopo > Set-up > Install dependencies (geotopo:installdependencies), then try again."
    ).format(library=(error.name or "?").partition(".")[0], error=error)
