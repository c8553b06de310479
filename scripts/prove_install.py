"""From the plugin's zip to a styled map, in a stock QGIS with a clean profile.

Run it with that QGIS's own Python: python3 scripts/prove_install.py dist/geotopo-VERSION.zip FOLDER
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

# Debian's qgis_process is a wrapper that fails; the program behind it works.
PROGRAMS = ("qgis_process.bin", "qgis_process", "qgis_process-qgis", "qgis_process-qgis-ltr")


def process(*arguments: str) -> subprocess.CompletedProcess[str]:
    beside = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    found = [shutil.which(name, path=folder) for folder in beside.split(os.pathsep) for name in PROGRAMS]
    return subprocess.run([next(filter(None, found)), *arguments], capture_output=True, text=True)


def run(algorithm: str, **parameters: object) -> dict[str, Any]:
    done = process("run", f"geotopo:{algorithm}", "--json", *(f"--{k}={v}" for k, v in parameters.items()))
    require(done.returncode == 0, f"{algorithm} runs", done.stderr)
    return json.loads(done.stdout)["results"]


def require(holds: object, claim: str, details: str = "") -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}\n{details}")
    print(f"ok: {claim}", flush=True)


def draw(path: Path, picture: Path) -> list[str]:
    """Draw a layer as QGIS opens it, and return its legend."""
    from qgis.core import QgsApplication, QgsMapRendererSequentialJob, QgsMapSettings, QgsVectorLayer
    from qgis.PyQt.QtCore import QSize

    application = QgsApplication([], False)
    application.initQgis()
    layer = QgsVectorLayer(str(path))
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setExtent(layer.extent())
    settings.setOutputSize(QSize(900, 900))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(picture))
    return [item.label() for item in layer.renderer().legendSymbolItems()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("folder", type=Path, help="a new folder for the profile and the map")
    parser.add_argument("--photos", type=Path, help="a folder of photos to read too, such as JPEG and HEIC")
    options = parser.parse_args()
    folder = options.folder.absolute()
    folder.mkdir(parents=True)
    os.environ |= {"QGIS_CUSTOM_CONFIG_PATH": str(folder), "QT_QPA_PLATFORM": "offscreen"}
    profile = folder / "profiles" / "default"

    with zipfile.ZipFile(options.zip) as archive:
        archive.extractall(profile / "python" / "plugins")
        modules = [name for name in archive.namelist() if "/algorithms/" in name and name.endswith(".py")]
        count = sum(archive.read(name).count(b"\n    TITLE = ") for name in modules)
    enabled = process("plugins", "enable", "geotopo")
    require(enabled.returncode == 0, "the plugin loads", enabled.stdout + enabled.stderr)
    listed = process("list")
    require(listed.stdout.count("geotopo:") == count, f"QGIS lists all {count} algorithms", listed.stderr)

    streets, places, types = (folder / f"{name}.gpkg" for name in ("streets", "places", "types"))
    early = process("run", "geotopo:streetsfromosm", "--SAMPLE=true", f"--OUTPUT={streets}")
    require(
        early.returncode and "installdependencies" in early.stderr, "a run says what is missing", early.stderr
    )

    print("  ", run("installdependencies", PHOTOS="none")["INSTALLED"])
    require(not list(profile.glob("geotopo/*/*/numpy")), "QGIS's own numpy stays in use")
    require(not list(profile.glob("geotopo/*/*/onnxruntime")), "street types need no onnxruntime")
    require(not run("installdependencies", PHOTOS="none", CHECK_ONLY="true")["MISSING"], "nothing is missing")

    run("streetsfromosm", SAMPLE="true", OUTPUT=streets, PLACES=places)
    results = run(
        "discoverstreettypes",
        STREETS=streets,
        STREET_FIELDS="road_class",
        VENUES=places,
        VENUE_FIELD="group",
        OUTPUT=types,
        REPORT=folder / "report.html",
    )
    legend = draw(types, folder / "map.png")
    require(len(legend) > results["TYPE_COUNT"], "the map opens styled: " + "; ".join(legend))

    if options.photos:
        run("installdependencies", PHOTOS="cpu")
        print("  ", run("describephotos", FOLDER=options.photos, OUTPUT=folder / "photos.gpkg"))


if __name__ == "__main__":
    main()
