"""What holds for every algorithm in the toolbox."""

import shutil
import subprocess
from pathlib import Path
from queue import Queue

import pytest
from geotopo.plugin import translation
from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsSettings
from qgis.PyQt.QtCore import QCoreApplication, QThreadPool

from scripts import write_reference

IDS = """discoverstreettypes streetsfromosm assigntostreets streetwords fitstreettypes applystreettypes
    stylestreettypes renamestreettypes describephotos comparemodels comparewithplan predictoutcome
    trainlocator locatephotos evaluatelocator installdependencies
    streetprofile similarstreets streetcorridors comparetypes routebytype
    findstreets estimatefootfall comparefootfall walkingaccess highstreets districtsummary
    streettypesfromosm streetstocheck printmap exportlocations""".split()  # noqa: SIM905


def test_all_algorithms_are_listed(provider):
    assert sorted(algorithm.name() for algorithm in provider.algorithms()) == sorted(IDS)


def test_the_parameters_and_outputs_of_earlier_releases_are_all_there(provider):
    released = Path(__file__).parents[1] / "stored" / "released-algorithms.txt"
    for name, *promised in map(str.split, released.read_text(encoding="utf-8").splitlines()):
        algorithm = provider.algorithm(name)
        present = [each.name() for each in algorithm.parameterDefinitions() + algorithm.outputDefinitions()]
        assert set(promised) <= set(present), name


@pytest.mark.parametrize("name", IDS)
def test_each_has_help_an_icon_and_works_in_models(provider, name):
    algorithm = provider.algorithm(name)
    assert len(algorithm.shortHelpString()) > 200
    assert not algorithm.icon().pixmap(16).isNull()
    assert [each.name() for each in algorithm.parameterDefinitions() if not each.help()] == []
    assert algorithm.flags() & algorithm.Flag.FlagSupportsBatch
    assert not algorithm.flags() & algorithm.Flag.FlagHideFromModeler
    assert bool(algorithm.flags() & algorithm.Flag.FlagNoThreading) == (name == "printmap")


def test_the_reference_is_in_step_with_the_dialogs(qgis_app):
    cure = "Run: scripts/in_qgis python -m scripts.write_reference"
    assert write_reference.PAGE.read_text(encoding="utf-8") == write_reference.page(), cure
    assert write_reference.STRINGS.read_text(encoding="utf-8") == write_reference.strings(), cure


@pytest.mark.skipif(not shutil.which("lrelease"), reason="needs Qt's lrelease")
def test_a_translation_reaches_the_dialogs(provider, tmp_path, monkeypatch):
    blank = '<source>Streets</source>\n      <translation type="unfinished" />'
    source = tmp_path / "i18n" / "geotopo_fi.ts"
    source.parent.mkdir()
    finnish = write_reference.strings().replace(
        blank, "<source>Streets</source><translation>Kadut</translation>"
    )
    source.write_text(finnish, encoding="utf-8")
    subprocess.run(["lrelease", "-silent", source], check=True)
    monkeypatch.setattr(translation, "RESOURCES", tmp_path)
    QgsSettings().setValue("locale/overrideFlag", True)
    QgsSettings().setValue("locale/userLocale", "fi_FI")
    translator = translation.install_translator()
    try:
        algorithm = provider.algorithm("discoverstreettypes").create()
        assert algorithm.parameterDefinition("STREETS").description() == "Kadut"
    finally:
        QCoreApplication.removeTranslator(translator)
        QgsSettings().remove("locale")


def test_runs_can_follow_one_another_on_a_worker_thread(provider, tmp_path):
    counts, pool = Queue(), QThreadPool()
    pool.setMaxThreadCount(1)

    def work():
        parameters = {"SAMPLE": True, "OUTPUT": str(tmp_path / "streets.gpkg")}
        algorithm = provider.algorithm("streetsfromosm").create()
        results, _ = algorithm.run(parameters, QgsProcessingContext(), QgsProcessingFeedback())
        counts.put(results.get("STREET_COUNT", 0))

    pool.start(work)
    pool.start(work)
    assert counts.get(timeout=120) == counts.get(timeout=120) > 200
    pool.waitForDone()
