"""Run pip so that QGIS's own libraries stay as they are, and a failure changes nothing."""

import importlib.util
import json
import os
import platform
import re
import shutil
import subprocess  # nosec B404 (pip has no other interface)
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import geotopo_core as gt
from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from ..paths import ROOT
from ..translation import tr
from .dependencies import installations, libraries_home, own_paths, use_installed_libraries
from .macos import ON_MACOS, may_compile

_MODULES = {"scikit-learn": "sklearn", "pillow": "PIL.Image", "onnxruntime-gpu": "onnxruntime"}
_LINES_SHOWN = 12
_GPU_CHECK = """
from geotopo_core.photos.session import check_gpu
try:
    check_gpu()
except Exception as error:
    raise SystemExit(" ".join(str(error).split()))
"""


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
        """List the libraries that are absent or too old, or else why those that are there do not load."""
        lacking = [line for line in self.requirements if not _is_met(line)]
        if not lacking:
            try:
                self._import_in_qgis() if ON_MACOS else self._import_in_subprocess(sys.path, self.progress)
            except GeoTopoError as error:
                return [str(error)]
        return lacking

    def install(self) -> list[str]:
        """Install what QGIS lacks into a new folder, put that to use, and return what went into it."""
        resolving, downloading, testing = self.progress.stages(
            tr("Finding versions"), tr("Downloading"), tr("Testing")
        )
        earlier = installations()
        folder = libraries_home() / str(int(earlier[-1].name) + 1 if earlier else 1)
        with gt.hidden_draft(folder) as draft:
            draft.mkdir()
            pins = self._resolve(draft.parent, resolving)
            if pins:
                self.progress.log(tr("Installing {libraries}.").format(libraries=", ".join(pins)))
                self._pip(["--no-deps", "--no-compile", "--target", str(draft), *pins], downloading)
            if not ON_MACOS:
                self._import_in_subprocess([str(draft), *own_paths()], testing)
            draft.rename(folder)
        use_installed_libraries()
        # Beside an older copy that is still loaded, a sound library could fail too.
        if ON_MACOS and not self.needs_restart():
            try:
                self._import_in_qgis()
            except BaseException:
                _uninstall(folder)
                raise
        for folder in earlier[:-1]:  # the latest may still be loaded
            shutil.rmtree(folder, ignore_errors=True)
        return pins

    def gpu_problem(self) -> str:
        """Return why the GPU cannot be used, or "". QGIS itself may have another ONNX Runtime loaded."""
        try:
            self._python(
                ["-c", _GPU_CHECK], [*sys.path, str(ROOT)], self.progress, tr("The GPU cannot be used.")
            )
        except GeoTopoError as error:
            return str(error).splitlines()[-1]
        return ""

    def needs_restart(self) -> bool:
        """Tell whether QGIS has already loaded another copy of something in the latest installation."""
        folder = installations()[-1]
        loaded = [getattr(sys.modules.get(entry.stem), "__file__", None) for entry in folder.iterdir()]
        return any(file and not Path(file).is_relative_to(folder) for file in loaded)

    def _resolve(self, scratch: Path, progress: Progress) -> list[str]:
        """Resolve exact versions of what is missing. `pip --target` alone would install everything."""
        report, wanted = scratch / "plan.json", list(self.requirements)
        # GDAL's and QGIS's compiled modules are built for this numpy.
        if numpy := _own_numpy():
            wanted.append(f"numpy=={numpy}")
            if numpy.startswith("1."):
                # From 26 on it needs numpy 2, and does not tell pip.
                wanted = [f"{line},<26" if line.startswith("pyarrow") else line for line in wanted]
        self.progress.log(
            tr("Finding versions that suit this QGIS. This needs the internet, and some minutes.")
        )
        self._pip(["--dry-run", "--report", str(report), *wanted], progress)
        planned = json.loads(report.read_text(encoding="utf-8"))["install"]
        return [f"{each['metadata']['name']}=={each['metadata']['version']}" for each in planned]

    def _pip(self, arguments: list[str], progress: Progress) -> None:
        if importlib.util.find_spec("pip") is None:
            raise GeoTopoError(
                tr("QGIS's Python has no pip. Install its package python3-pip, and restart QGIS.")
            )
        options = ["--quiet", "--no-input", "--disable-pip-version-check", "--only-binary", ":all:"]
        try:
            self._python(["-m", "pip", "install", *options, *arguments], own_paths(), progress, "")
        except GeoTopoError as error:
            cause = _explain_pip_failure(str(error))
            raise GeoTopoError(f"{tr('pip failed, and nothing was changed.')} {cause}{error}") from None

    def _modules(self) -> list[str]:
        names = [re.split(r"[^\w.-]", line)[0].lower() for line in self.requirements]
        return [_MODULES.get(name, name.replace("-", "_")) for name in names]

    def _import_in_subprocess(self, paths: list[str], progress: Progress) -> None:
        """Try the imports in another process, which can crash without harm and leaves nothing loaded."""
        script = f"import {', '.join(self._modules())}"
        self._python(["-c", script], paths, progress, tr("A library does not load in this QGIS."))

    def _import_in_qgis(self) -> None:
        """Try the imports in QGIS. On macOS only the app, not its Python, may load others' libraries."""
        for module in self._modules():
            self.progress.check()
            try:
                if module != "numba" or may_compile():
                    importlib.import_module(module)
            except Exception as error:
                message = tr("A library does not load in this QGIS.")
                raise GeoTopoError(f"{message}\n{module}: {error}") from error

    def _python(self, arguments: list[str], paths: list[str], progress: Progress, failure: str) -> None:
        search_path = os.pathsep.join(entry for entry in paths if entry)
        environment = {**os.environ, "PYTHONPATH": search_path, "PYTHONUTF8": "1", "PIP_USER": "0"}
        if ON_MACOS and sys.prefix == sys.base_prefix:
            environment["PYTHONHOME"] = sys.prefix  # the app's Python does not find its own files
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output,
            subprocess.Popen(  # nosec B603 (QGIS's Python, with no text from a user)
                [_interpreter(), "-P", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as process,
        ):
            try:
                while process.poll() is None:
                    progress.check()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.2)
            finally:
                process.kill()
            if process.returncode:
                output.seek(0)
                raise GeoTopoError("\n".join([failure, *output.read().strip().splitlines()[-_LINES_SHOWN:]]))


def _own_numpy() -> str:
    """Return the version of QGIS's own numpy, or "" if it has none."""
    return next((found.version for found in metadata.distributions(name="numpy", path=own_paths())), "")


def _explain_pip_failure(output: str) -> str:
    """Return the cause and the cure. pip says "no matching distribution" when it is offline too."""
    is_offline = re.search(r"Retrying|Connection|Proxy|SSL|Could not fetch|timed out", output)
    if is_offline or not re.search("ResolutionImpossible|No matching distribution", output):
        return tr("Check the internet connection and the disk's room.")
    numpy, is_intel_mac = _own_numpy(), ON_MACOS and platform.machine() == "x86_64"
    if is_intel_mac and "numba" in output and tuple(map(int, re.findall(r"\d+", numpy)[:2])) >= (2, 4):
        return tr(
            "numba's last release for Intel Macs, 0.62.1, needs numpy 2.3 or older, and this QGIS has numpy "
            "{numpy}. Use conda-forge's QGIS with its numba, or on Apple silicon QGIS without Rosetta."
        ).format(numpy=numpy)
    return tr(
        "A library has no release for this QGIS (Python {python} and numpy {numpy} on {machine}), as pip "
        "says below. Use another version of QGIS, or conda-forge's."
    ).format(python=platform.python_version(), numpy=numpy or "-", machine=platform.machine())


def _is_met(line: str) -> bool:
    """Tell whether a requirement is installed, with its extras."""
    from packaging.requirements import Requirement

    wanted = Requirement(line)
    found = next(iter(metadata.distributions(name=wanted.name)), None)
    if found is None or not wanted.specifier.contains(found.version, prereleases=True):
        return False
    return all(
        _is_met(further)
        for extra in wanted.extras
        for further in found.requires or ()
        if (marker := Requirement(further).marker) and marker.evaluate({"extra": extra})
    )


def _uninstall(folder: Path) -> None:
    for name, module in list(sys.modules.items()):
        if Path(getattr(module, "__dict__", {}).get("__file__") or "").is_relative_to(folder):
            del sys.modules[name]
    shutil.rmtree(folder)
    use_installed_libraries()


def _interpreter() -> str:
    """Find QGIS's Python. On Windows and macOS, sys.executable is QGIS itself."""
    versioned = f"python{sys.version_info.major}.{sys.version_info.minor}"
    folders = [Path(sys.prefix), Path(sys.prefix, "bin"), Path(sys.executable).parent]
    folders.append(folders[-1] / "bin")
    for name in (versioned, "python3", "python"):
        if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
            return found
    raise GeoTopoError(tr("QGIS's Python was not found under '{folder}'.").format(folder=sys.prefix))
