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
from geotopo.plugin.setup import dependencies, installer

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
    return home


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


def test_only_what_is_missing_is_installed_and_numpy_stays(home):
    job = installer.Installer(["gt_sound>=1", "numpy>=1.24"], QUIET)
    assert job.missing() == ["gt_sound>=1"]
    assert job.install() == ["gt_sound==1.0"]
    assert (job.missing(), job.needs_restart()) == ([], False)
    assert import_module("gt_sound").ANSWER == 42
    assert not Path(np.__file__).is_relative_to(home)


@pytest.mark.parametrize(("name", "message"), [("gt_absent", "pip failed"), ("gt_broken", "another numpy")])
def test_a_failure_leaves_nothing_behind(home, name, message):
    with pytest.raises(GeoTopoError, match=message):
        installer.Installer([name], QUIET).install()
    assert list(home.iterdir()) == []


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
    assert "onnxruntime-gpu" in run("installdependencies", PHOTOS="gpu", CHECK_ONLY=True)["MISSING"]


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
