"""pip, run so that QGIS's own libraries stay as they are and a failure changes nothing."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from ..paths import ROOT
from ..translation import tr
from .dependencies import installations, libraries_home, own_paths, use_installed_libraries

_MODULES = {"scikit-learn": "sklearn", "pillow": "PIL.Image", "onnxruntime-gpu": "onnxruntime"}
_LINES_SHOWN = 12


def requirements(extras: Iterable[str]) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return project["dependencies"] + [
        line for extra in extras for line in project["optional-dependencies"][extra]
    ]


@dataclass(frozen=True)
class Installer:
    requirements: Sequence[str]
    progress: Progress

    def missing(self) -> list[str]:
        """The libraries that are absent or too old, or else why those that are there do not load."""
        from packaging.requirements import Requirement

        lacking = []
        for requirement in map(Requirement, self.requirements):
            found = next(iter(metadata.distributions(name=requirement.name)), None)
            if found is None or not requirement.specifier.contains(found.version, prereleases=True):
                lacking.append(str(requirement))
        if not lacking:
            try:
                self._try_imports(sys.path, 0.05)
            except GeoTopoError as error:
                return [str(error)]
        return lacking

    def install(self) -> list[str]:
        """Install what QGIS lacks into a new folder, put that to use, and return what went into it."""
        libraries_home().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            ".partial", ".", libraries_home(), ignore_cleanup_errors=True
        ) as scratch:
            draft = Path(scratch, "libraries")
            draft.mkdir()
            pins = self._plan(Path(scratch))
            if pins:
                self.progress.log(tr("Installing {libraries}.").format(libraries=", ".join(pins)))
                self._pip(["--no-deps", "--no-compile", "--target", str(draft), *pins], 0.4)
            self._try_imports([str(draft), *own_paths()], 0.85)
            earlier = installations()
            draft.rename(libraries_home() / str(int(earlier[-1].name) + 1 if earlier else 1))
        for folder in earlier[:-1]:  # the latest may still be loaded
            shutil.rmtree(folder, ignore_errors=True)
        use_installed_libraries()
        importlib.invalidate_caches()
        return pins

    def needs_restart(self) -> bool:
        """Whether QGIS has already loaded another copy of something in the latest installation."""
        folder = installations()[-1]
        loaded = [getattr(sys.modules.get(entry.stem), "__file__", None) for entry in folder.iterdir()]
        return any(file and not Path(file).is_relative_to(folder) for file in loaded)

    def _plan(self, scratch: Path) -> list[str]:
        """Exact versions of what is missing. `pip --target` alone would bring a copy of everything."""
        report, wanted = scratch / "plan.json", list(self.requirements)
        # GDAL's and QGIS's compiled modules are built for this numpy.
        if numpy := next(iter(metadata.distributions(name="numpy", path=own_paths())), None):
            wanted.append(f"numpy=={numpy.version}")
        self.progress.log(
            tr("Finding versions that suit this QGIS. This needs the internet, and some minutes.")
        )
        self._pip(["--dry-run", "--report", str(report), *wanted], 0.1)
        planned = json.loads(report.read_text(encoding="utf-8"))["install"]
        return [f"{each['metadata']['name']}=={each['metadata']['version']}" for each in planned]

    def _pip(self, arguments: list[str], fraction: float) -> None:
        if importlib.util.find_spec("pip") is None:
            raise GeoTopoError(
                tr("QGIS's Python has no pip. Install its package python3-pip, and restart QGIS.")
            )
        options = ["--quiet", "--no-input", "--disable-pip-version-check", "--only-binary", ":all:"]
        failure = tr(
            "pip failed, and nothing was changed. Check the internet connection and the disk's room."
        )
        self._python(["-m", "pip", "install", *options, *arguments], own_paths(), fraction, failure)

    def _try_imports(self, paths: list[str], fraction: float) -> None:
        names = [re.split(r"[^\w.-]", line)[0].lower() for line in self.requirements]
        modules = ", ".join(_MODULES.get(name, name.replace("-", "_")) for name in names)
        self._python(
            ["-c", f"import {modules}"], paths, fraction, tr("A library does not load in this QGIS.")
        )

    def _python(self, arguments: list[str], paths: list[str], fraction: float, failure: str) -> None:
        search_path = os.pathsep.join(entry for entry in paths if entry)
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output,
            subprocess.Popen(
                [_interpreter(), "-P", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, "PYTHONPATH": search_path, "PYTHONUTF8": "1", "PIP_USER": "0"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as process,
        ):
            try:
                while process.poll() is None:
                    self.progress(fraction)
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.2)
            finally:
                process.kill()
            if process.returncode:
                output.seek(0)
                raise GeoTopoError("\n".join([failure, *output.read().strip().splitlines()[-_LINES_SHOWN:]]))


def _interpreter() -> str:
    """On Windows and macOS, sys.executable is QGIS itself."""
    versioned = f"python{sys.version_info.major}.{sys.version_info.minor}"
    folders = [Path(sys.prefix), Path(sys.prefix, "bin"), Path(sys.executable).parent]
    folders.append(folders[-1] / "bin")
    for name in (versioned, "python3", "python"):
        if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
            return found
    raise GeoTopoError(tr("QGIS's Python was not found under '{folder}'.").format(folder=sys.prefix))
