"""Put the libraries that `installdependencies` installed on QGIS's import path."""

import ctypes
import importlib
import os
import sys
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    ModuleSpec,
    SourceFileLoader,
)
from pathlib import Path
from types import ModuleType

from qgis.core import QgsApplication

from ..translation import tr

# Packages whose wheels bundle a C library that QGIS has too. pillow_heif's module is at the top level.
_WITH_OWN_COPY = ("shapely", "pyarrow", "pyogrio", "pyproj", "PIL", ".")


def libraries_home() -> Path:
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    in_profile = Path(QgsApplication.qgisSettingsDirPath(), "geotopo")
    return Path(os.environ.get("GEOTOPO_LIBRARIES") or in_profile).absolute() / python


def installations() -> list[Path]:
    """List the installations, oldest first. Each has a folder, as Windows cannot replace a loaded library."""
    folders = [folder for folder in libraries_home().glob("*") if folder.name.isdecimal()]
    return sorted(folders, key=lambda folder: int(folder.name))


def own_paths() -> list[str]:
    """Return QGIS's import path without any installation."""
    return [entry for entry in sys.path if Path(entry).parent != libraries_home()]


def use_installed_libraries() -> None:
    """Put the latest installation first on the import path, in place of any earlier one."""
    latest = installations()[-1:]
    sys.path[:] = [*map(str, latest), *own_paths()]
    importlib.invalidate_caches()
    if latest and hasattr(os, "RTLD_DEEPBIND"):
        loaders = (_SelfContainedLoader, EXTENSION_SUFFIXES), (SourceFileLoader, SOURCE_SUFFIXES)
        for folder in (str(latest[0] / package) for package in _WITH_OWN_COPY):
            sys.path_importer_cache[folder] = FileFinder(folder, *loaders)


class _SelfContainedLoader(ExtensionFileLoader):
    """Binds a wheel to the GEOS, GDAL, PROJ, Arrow or image libraries inside it.

    Linux would otherwise take each function that QGIS's own copy has from there, and only the rest from
    the wheel. Two versions mixed like that give wrong geometry, or crash on a photo.
    """

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        ctypes.CDLL(self.path, os.RTLD_NOW | os.RTLD_DEEPBIND)
        return super().create_module(spec)


def explain_import_error(error: ImportError) -> str:
    return tr(
        "GeoTopo needs the Python library '{library}', which this QGIS lacks or cannot load ({error}). "
        "Run GeoTopo > Set-up > Install dependencies (geotopo:installdependencies), then try again."
    ).format(library=(error.name or "?").partition(".")[0], error=error)
