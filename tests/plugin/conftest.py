"""The plugin, loaded into pytest-qgis's QGIS as the package `geotopo`, whatever the checkout is called."""

import gc
import importlib.util
import sys
from pathlib import Path

import pytest
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)

ROOT = Path(__file__).parents[2]

spec = importlib.util.spec_from_file_location("geotopo", ROOT / "__init__.py")
sys.modules["geotopo"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["geotopo"])
# In Debian's QGIS the libraries are those of Install dependencies, and the tests' imports need them too.
importlib.import_module("geotopo.plugin.setup.dependencies").use_installed_libraries()


@pytest.fixture(scope="session")
def provider(qgis_app):
    plugin = sys.modules["geotopo"].classFactory(None)
    plugin.initProcessing()
    yield QgsApplication.processingRegistry().providerById("geotopo")
    QgsApplication.processingRegistry().removeProvider("geotopo")
    gc.collect()


class Feedback(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines = []

    def pushInfo(self, text):
        self.lines.append(text)

    pushWarning = pushInfo


class Runner:
    """`run("id", PARAMETER=...)` gives the results, with temporary layers as QgsVectorLayer.

    A required output that is left out becomes a temporary one.
    """

    def __init__(self, provider):
        self.provider = provider
        self.feedback = Feedback()
        self.context = QgsProcessingContext()
        self.context.setProject(QgsProject.instance())
        self.context.setFeedback(self.feedback)

    @property
    def log(self):
        return "\n".join(self.feedback.lines)

    def __call__(self, algorithm, **parameters):
        algorithm = (self.provider.algorithm(algorithm) if isinstance(algorithm, str) else algorithm).create()
        parameters = {name: _plain(value) for name, value in parameters.items()}
        for output in algorithm.destinationParameterDefinitions():
            if not output.flags() & output.Flag.FlagOptional:
                parameters.setdefault(output.name(), "TEMPORARY_OUTPUT")
        acceptable, message = algorithm.checkParameterValues(parameters, self.context)
        if not acceptable:
            raise QgsProcessingException(message)
        results, _ = algorithm.run(parameters, self.context, self.feedback, {}, False)
        return {name: self._layer_or(value) for name, value in results.items()}

    def _layer_or(self, value):
        layer = isinstance(value, str) and QgsProcessingUtils.mapLayerFromString(value, self.context, False)
        return layer if isinstance(layer, QgsVectorLayer) and layer.providerType() == "memory" else value


def _plain(value):
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return str(value) if isinstance(value, Path) else value


@pytest.fixture
def run(provider):
    runner = Runner(provider)
    yield runner
    # A layer that outlives QGIS crashes the interpreter as it exits.
    runner.context.temporaryLayerStore().removeAllMapLayers()
    QgsProject.instance().clear()


@pytest.fixture
def memory_layer(qgis_app):
    """`memory_layer("Point?crs=EPSG:4326&field=name:string", [("POINT (1 2)", "a"), (None, "b")])`"""

    def build(uri, rows, name="layer"):
        layer = QgsVectorLayer(uri, name, "memory")
        features = [QgsFeature(layer.fields()) for _ in rows]
        for feature, (wkt, *values) in zip(features, rows, strict=True):
            feature.setGeometry(QgsGeometry.fromWkt(wkt or ""))
            feature.setAttributes(values)
        assert layer.dataProvider().addFeatures(features)[0]
        return layer

    return build


@pytest.fixture
def odd_streets(memory_layer):
    rows = [
        ("LINESTRING (0 0, 1 1)", 7, "Hämeentie"),
        ("LINESTRING (1 1, 2 1)", 7, None),
        (None, None, "NULL"),
    ]
    return memory_layer("LineString?crs=EPSG:3067&field=fid:integer&field=name:string", rows, "streets")
