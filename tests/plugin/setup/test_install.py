"""The installer, with real pip and wheels made here, and the plugin's zip."""

import configparser
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

import numpy as np
import pytest
from geotopo.plugin.setup import dependencies, installer, macos
from qgis.core import QgsProcessingException

import geotopo_core as gt
from geotopo_core.errors import Cancelled, GeoTopoError
from geotopo_core.progress import QUIET, Progress

ROOT = Path(__file__).parents[3]


@pytest.fixture
def home(qgis_app, tmp_path, monkeypatch):
    home = tmp_path / "profile"
    for module in (dependencies, installer):
        monkeypatch.setattr(module, "libraries_home", lambda: home)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    wheel(tmp_path, "gt_sound", "1.0", "ANSWER = 42", "numpy")
    wheel(tmp_path, "gt_sound", "2.0", "ANSWER = 43", "numpy>=99")
    wheel(tmp_path, "numpy", "99.0", "", "pip")
    wheel(tmp_path, "gt_broken", "1.0", "raise ImportError('built for another numpy')", "numpy")
    wheel(tmp_path, "gt_runtime", "1.0", "", "gt_sound; extra == 'cuda'\nProvides-Extra: cuda")
    yield home
    for name in ("gt_sound", "gt_runtime"):
        sys.modules.pop(name, None)


@pytest.fixture(params=[False, True], ids=["checked apart", "checked in QGIS, as on macOS"])
def anywhere(request, monkeypatch):
    monkeypatch.setattr(installer, "ON_MACOS", request.param)


def wheel(folder, name, version, code, needs):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        info = f"{name}-{version}.dist-info"
        archive.writestr(f"{name}.py", code)
        archive.writestr(
            f"{info}/METADATA",
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Dist: {needs}\n",
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")


def test_only_what_is_missing_is_installed_and_numpy_stays(home, anywhere):
    job = installer.Installer(["gt_sound>=1", "numpy>=1.24"], QUIET)
    assert job.missing() == ["gt_sound>=1"]
    assert job.install() == ["gt_sound==1.0"]
    assert (job.missing(), job.needs_restart()) == ([], False)
    assert import_module("gt_sound").ANSWER == 42
    assert not Path(np.__file__).is_relative_to(home)


@pytest.mark.parametrize(
    ("name", "message"), [("gt_absent", "pip failed.*has no release"), ("gt_broken", "another numpy")]
)
def test_a_failure_leaves_nothing_behind(home, anywhere, name, message):
    with pytest.raises(GeoTopoError, match=message):
        installer.Installer([name], QUIET).install()
    assert list(home.iterdir()) == []


def test_an_intel_mac_is_told_that_numba_has_no_release_for_its_numpy(home, tmp_path, monkeypatch):
    wheel(tmp_path, "gt_numba", "0.62.1", "", "numpy<1")
    monkeypatch.setattr(installer, "ON_MACOS", True)
    monkeypatch.setattr(installer.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(installer, "_own_numpy", lambda: "2.4.1")
    wheel(tmp_path, "numpy", "2.4.1", "", "pip")
    with pytest.raises(GeoTopoError, match=r"Intel Macs.*numpy 2\.4\.1.*conda-forge") as error:
        installer.Installer(["gt_numba"], QUIET).install()
    assert "internet" not in str(error.value)
    offline = "WARNING: Retrying after NewConnectionError\nERROR: No matching distribution found for numba"
    assert "internet" in installer._explain_pip_failure(offline)


def test_on_macos_a_library_that_only_qgis_may_load_is_kept(home, tmp_path, monkeypatch):
    code = f"import os\nif os.getpid() != {os.getpid()}: raise ImportError('different Team IDs')"
    wheel(tmp_path, "gt_sound", "1.0", code, "numpy")
    job = installer.Installer(["gt_sound"], QUIET)
    monkeypatch.setattr(installer, "ON_MACOS", True)
    assert (job.install(), job.missing()) == (["gt_sound==1.0"], [])
    monkeypatch.setattr(installer, "ON_MACOS", False)
    assert "Team IDs" in job.missing()[0]


def test_what_an_extra_brings_can_be_missing_too(home):
    installer.Installer(["gt_runtime"], QUIET).install()
    job = installer.Installer(["gt_runtime[cuda]"], QUIET)
    assert job.missing() == ["gt_runtime[cuda]"]
    assert (sorted(job.install()), job.missing()) == (["gt_runtime==1.0", "gt_sound==1.0"], [])


def test_a_gpu_that_cannot_be_used_is_explained(qgis_app):
    assert (
        installer.Installer([], QUIET).gpu_problem().startswith("The GPU cannot be used: this ONNX Runtime")
    )


@pytest.mark.parametrize(
    ("signature", "allowed"),
    [
        ("QGIS: code object is not signed at all", True),
        ("CodeDirectory v=20400 size=4 flags=0x20002(adhoc,linker-signed) hashes=1", True),
        ("flags=0x10000(runtime) [Key] com.apple.security.cs.allow-unsigned-executable-memory", True),
        ("flags=0x10000(runtime) [Key] com.apple.security.cs.disable-library-validation", False),
        ("flags=0x10002(adhoc,runtime) <key>com.apple.security.cs.allow-jit</key>", False),
    ],
)
def test_the_signature_tells_whether_macos_lets_numba_run(monkeypatch, signature, allowed):
    monkeypatch.setattr(macos, "ON_MACOS", True)
    monkeypatch.setattr(macos, "_signature", lambda: signature)
    assert macos.may_compile() == allowed


def test_where_macos_would_kill_qgis_the_toolbox_and_the_console_explain(run, monkeypatch):
    monkeypatch.setattr(macos, "ON_MACOS", True)
    monkeypatch.setattr(macos, "_signature", lambda: "flags=0x10000(runtime)")
    with pytest.raises(QgsProcessingException, match="conda-forge's QGIS"):
        run("streetsfromosm", SAMPLE=True, OUTPUT="TEMPORARY_OUTPUT")
    monkeypatch.setattr(gt, "__getattr__", gt.__getattr__)
    macos.guard_console(gt)
    with pytest.raises(GeoTopoError, match="conda-forge's QGIS"):
        gt.discover("town.osm.pbf")


def test_cancelling_leaves_nothing_behind(home):
    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        installer.Installer(["gt_sound"], Progress(cancel)).install()
    assert list(home.iterdir()) == []


@pytest.mark.skipif(not hasattr(os, "RTLD_DEEPBIND"), reason="only Linux mixes libraries")
@pytest.mark.parametrize(
    ("module", "bound"),
    [("shapely.lib", True), ("PIL._imaging", True), ("_pillow_heif", True), ("sklearn._loss", False)],
)
def test_a_wheel_with_its_own_geos_or_codecs_is_bound_to_them(home, module, bound):
    file = home / "1" / f"{module.replace('.', '/')}.so"
    file.parent.mkdir(parents=True)
    file.touch()
    dependencies.use_installed_libraries()
    loader = PathFinder.find_spec(module, [str(file.parent)]).loader
    assert isinstance(loader, dependencies._SelfContainedLoader) == bound


def test_the_requirements_are_those_of_the_library(run):
    assert "onnxruntime" not in " ".join(installer.requirements([]))
    assert re.search(r"osmium.*requests\[socks\]", " ".join(installer.requirements([])))
    assert run("installdependencies", CHECK_ONLY=True)["MISSING"] == ""
    assert (
        "onnxruntime-gpu[cuda,cudnn]" in run("installdependencies", PHOTOS="gpu", CHECK_ONLY=True)["MISSING"]
    )


def test_the_zip_meets_the_plugin_repositorys_rules(tmp_path):
    config = configparser.ConfigParser()
    config.read(ROOT / "pb_tool.cfg")
    for name in ["pb_tool.cfg", *" ".join(config["files"].values()).split()]:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    (tmp_path / "stage").mkdir()
    command = ["pb_tool", "zip", "--no-docs", "--plugin_path", "stage"]
    subprocess.run(command, cwd=tmp_path, input=b"y\n", capture_output=True, check=True)

    assert (tmp_path / "geotopo.zip").stat().st_size < 25e6
    with zipfile.ZipFile(tmp_path / "geotopo.zip") as archive:
        files = [each for each in archive.infolist() if not each.is_dir()]
        names = {each.filename for each in files}
        code = "\n".join(archive.read(name).decode() for name in names if name.endswith(".py"))
        config.read_string(archive.read("geotopo/metadata.txt").decode())
    assert {f"geotopo/{name}" for name in ("__init__.py", "LICENSE", "pyproject.toml")} <= names
    assert f"geotopo/{config['general']['icon']}" in names
    assert [
        name for name in names if re.search(r"/\.|__pycache__|\.(so|dll|exe|sh|bat|pyc|nb.)$", name)
    ] == []
    assert [each.filename for each in files if each.external_attr >> 16 & os.X_OK] == []
    assert re.findall(r"import pickle|(?<![\w.])(?:eval|exec)\(|shell=True|verify=False", code) == []
