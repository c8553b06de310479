"""The plugin in a process of its own: qgis_process, and a start without the libraries."""

import json
import os
import re
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import geotopo_core as gt
from geotopo_core.data import TOWN
from tests.test_docs import script_of

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    for layer in gt.streets_from_osm(TOWN):
        gt.write_layer(layer, folder / f"{layer.name}.gpkg")
    return folder


def start(folder, *arguments):
    common = ["--STREETS=streets.gpkg", "--VENUES=places.gpkg", "--OUTPUT=types.gpkg", "--METHOD=wmlda"]
    return subprocess.Popen(
        [ROOT / "scripts" / "qgis_process", "run", "geotopo:discoverstreettypes", *common, *arguments],
        cwd=folder,
        env=os.environ | {"GEOTOPO_PROFILE": str(folder / "profile")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_json_holds_the_results(folder):
    output, errors = start(folder, "--json", "--N_TYPES=4", "--N_ITER=20").communicate()
    results = json.loads(output)["results"]
    assert results["TYPE_COUNT"] == 4, errors
    assert set(gt.read_layer(results["OUTPUT"]).numbers("gt_type")) >= {1, 2, 3, 4}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_exits_non_zero_and_leaves_the_earlier_output(folder, stop):
    gt.write_layer(gt.read_layer(folder / "streets.gpkg"), folder / "types.gpkg")
    before = (folder / "types.gpkg").read_bytes()
    process = start(folder, "--N_ITER=500000")
    try:
        assert any("used." in line for line in process.stdout)
        process.send_signal(stop)
        process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode != 0
    assert (folder / "types.gpkg").read_bytes() == before


def test_the_plugin_starts_without_its_libraries_and_a_run_names_the_cure():
    script = """
import importlib.util, sys
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback
application = QgsApplication([], False)
application.initQgis()  # without it, QGIS keeps its symbology-style.db in the working folder
sys.modules.update(dict.fromkeys(["numpy", "numba", "scipy", "shapely", "sklearn", "onnxruntime"]))
spec = importlib.util.spec_from_file_location("geotopo", sys.argv[1])
package = sys.modules["geotopo"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
plugin = package.classFactory(None)
plugin.initGui()
registry, feedback = QgsApplication.processingRegistry(), QgsProcessingFeedback()
print(len(registry.providerById("geotopo").algorithms()))
parameters = {"SAMPLE": True, "OUTPUT": "TEMPORARY_OUTPUT"}
registry.createAlgorithmById("geotopo:streetsfromosm").run(parameters, QgsProcessingContext(), feedback)
print(feedback.textLog())
plugin.unload()
print(registry.providerById("geotopo"), "geotopo_core" in sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, ROOT / "__init__.py"], capture_output=True, text=True
    )
    count, message, *_, unloaded = done.stdout.splitlines()
    assert int(count) > 16, done.stderr
    assert "'numba'" in message and "installdependencies" in message
    assert unloaded == "None False"


def run_commands_of(page, folder):
    """Run the `sh` blocks of a page of the manual."""
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    script = 'set -e; qgis_process() { "$0" "$@"; }\n' + "".join(blocks)
    environment = os.environ | {"GEOTOPO_PROFILE": str(folder / "profile")}
    subprocess.run(
        ["sh", "-c", script, ROOT / "scripts" / "qgis_process"], cwd=folder, env=environment, check=True
    )


def test_each_worked_study_ends_in_a_printed_page(tmp_path, monkeypatch):
    page, script = ROOT / "docs" / "studies.md", tmp_path / "studies.py"
    script.write_text(script_of(page), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    study = runpy.run_path(str(script))
    run_commands_of(page, tmp_path)
    # What the page says of Helsinki.
    (clothing,) = (theme for theme in study["result"].themes if "Clothing" in theme.name)
    assert {"Mannerheimintie", "Aleksanterinkatu"} <= set(clothing.streets)
    assert "Mannerheimintie" in study["centres"].texts("name")[0]
    for name in ("themes", "centres", "photos"):
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")


def test_the_manuals_commands_run_and_the_steps_agree(tmp_path):
    run_commands_of(ROOT / "docs" / "batch.md", tmp_path)
    whole, steps = (
        gt.read_layer(tmp_path / name).texts("gt_name") for name in ("types.gpkg", "types_6.gpkg")
    )
    assert whole == steps and len(set(whole) - {""}) == 6


def test_an_upgrade_or_a_second_enabling_needs_no_restart(tmp_path):
    (tmp_path / "geotopo").symlink_to(ROOT)
    script = """
from qgis import utils
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback
application = QgsApplication([], False)
application.initQgis()
utils.plugin_paths = ["."]
utils.updateAvailablePlugins()
for _ in range(2):
    assert utils.loadPlugin("geotopo") and utils.startPlugin("geotopo")
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("geotopo:streetsfromosm")
    parameters = {"SAMPLE": True, "OUTPUT": "streets.gpkg"}
    print(algorithm.run(parameters, QgsProcessingContext(), QgsProcessingFeedback())[0]["STREET_COUNT"])
    assert utils.unloadPlugin("geotopo")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["298", "298"], done.stderr
