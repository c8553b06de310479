"""Short declarations of Processing parameters, each with its help text, translated."""

import threading
from collections.abc import Callable, Sequence, Set
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsProject,
    QgsVectorLayer,
)

from .translation import tr

POINTS = QgsProcessing.SourceType.TypeVectorPoint
LINES = QgsProcessing.SourceType.TypeVectorLine
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
ANY_GEOMETRY = QgsProcessing.SourceType.TypeVectorAnyGeometry
TABLE = QgsProcessing.SourceType.TypeVector  # with or without geometry

MODEL_FILES = "GeoTopo models (*.geotopo)"
HTML_FILES = "HTML files (*.html)"
OSM_FILES = "OpenStreetMap data (*.pbf *.osm *.osh *.xml *.json *.gz *.bz2 *.xz *.zip);;All files (*)"

# An answer keeps its streets' gt_ fields, but is not offered as the input of the next analysis.
_ANSWER_FIELDS = {"gt_rank", "gt_step", "gt_changed", "gt_actual"}

RARE: dict[str, Any] = {"optional": True, "advanced": True}
ON_REQUEST = {"optional": True, "created": False}


class Parameters(QgsProcessingAlgorithm):
    """Every `add_` method takes a name, a label, help for a planner, and `optional=` and `advanced=`."""

    # By parameter, what turns a typed text into the library's value.
    parsers: dict[str, Callable[[str | None], Any]]

    def add(
        self,
        parameter: QgsProcessingParameterDefinition,
        label: str,
        help: str,
        *,
        optional: bool = False,
        advanced: bool = False,
    ) -> None:
        parameter.setDescription(tr(label))
        parameter.setHelp(tr(help))
        if optional:
            parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagOptional)
        if advanced:
            parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        self.addParameter(parameter)

    def add_layer(self, name: str, label: str, help: str, kind: Any = TABLE, **flags: bool) -> None:
        self.add(QgsProcessingParameterFeatureSource(name, types=[kind]), label, help, **flags)

    def suggest_layer(self, name: str, having: Set[str], lacking: Set[str], skip: int = 0) -> None:
        """Open the dialog on the project's topmost layer with and without these fields, after `skip` such."""
        # Only a dialog needs this, and only its thread may touch the project.
        if threading.current_thread() is threading.main_thread():
            fitting = [
                layer.id()
                for layer in QgsProject.instance().layerTreeRoot().layerOrder()
                if isinstance(layer, QgsVectorLayer)
                and (having | lacking) & set(layer.fields().names()) == having
            ]
            if len(fitting) > skip:
                self.parameterDefinition(name).setGuiDefaultValueOverride(fitting[skip])

    def suggest_typed(self, name: str = "STREETS", skip: int = 0) -> None:
        self.suggest_layer(name, {"gt_p1"}, _ANSWER_FIELDS, skip)

    def add_typed(
        self, name: str = "STREETS", label: str = "Street types", help: str = "", age: int = 0
    ) -> None:
        """A typed layer. The dialog opens on the topmost in the project, or on the one `age` below it."""
        self.add_layer(name, label, help or "An output of 'Discover street types'.", LINES)
        self.suggest_typed(name, age)

    def add_layers(self, name: str, label: str, help: str, kind: Any = TABLE, **flags: bool) -> None:
        self.add(QgsProcessingParameterMultipleLayers(name, layerType=kind), label, help, **flags)

    def add_field(
        self,
        name: str,
        label: str,
        help: str,
        layer: str,
        *,
        default: str | None = None,
        multiple: bool = False,
        **flags: bool,
    ) -> None:
        field = QgsProcessingParameterField(
            name, defaultValue=default, parentLayerParameterName=layer, allowMultiple=multiple
        )
        self.add(field, label, help, **flags)

    def add_integer(
        self,
        name: str,
        label: str,
        help: str,
        default: int | None = None,
        *,
        minimum: int = 0,
        maximum: int = 2**31 - 1,
        **flags: bool,
    ) -> None:
        kind = QgsProcessingParameterNumber.Type.Integer
        number = QgsProcessingParameterNumber(name, "", kind, default, minValue=minimum, maxValue=maximum)
        self.add(number, label, help, **flags)

    def add_number(
        self,
        name: str,
        label: str,
        help: str,
        default: float | None = None,
        *,
        minimum: float = 0.0,
        maximum: float = 1e9,
        decimals: int = 2,
        **flags: bool,
    ) -> None:
        kind = QgsProcessingParameterNumber.Type.Double
        number = QgsProcessingParameterNumber(name, "", kind, default, minValue=minimum, maxValue=maximum)
        number.setMetadata({"widget_wrapper": {"decimals": decimals}})
        self.add(number, label, help, **flags)

    def add_boolean(self, name: str, label: str, help: str, **flags: bool) -> None:
        self.add(QgsProcessingParameterBoolean(name, defaultValue=False), label, help, **flags)

    def add_text(self, name: str, label: str, help: str, default: str | None = None, **flags: bool) -> None:
        self.add(QgsProcessingParameterString(name, "", default), label, help, **flags)

    def add_list(
        self,
        name: str,
        label: str,
        help: str,
        parse: Callable[..., Any],
        default: str | None = None,
        **flags: bool,
    ) -> None:
        """A text that the job reads through `parse`, one of the functions of dialogs/typed_lists.py."""
        self.add_text(name, label, help, default, **flags)
        self.parsers[name] = parse

    def add_choice(
        self,
        name: str,
        label: str,
        help: str,
        options: Sequence[str],
        default: str | Sequence[str] | None = None,
        *,
        multiple: bool = False,
        **flags: bool,
    ) -> None:
        """A choice that scripts make by name, as in METHOD=wmlda, so its options stay untranslated."""
        choice = QgsProcessingParameterEnum(
            name,
            options=list(options),
            allowMultiple=multiple,
            defaultValue=default if default is None or isinstance(default, str) else list(default),
            usesStaticStrings=True,
        )
        self.add(choice, label, help, **flags)

    def add_file(self, name: str, label: str, help: str, files: str = "", **flags: bool) -> None:
        self.add(QgsProcessingParameterFile(name, fileFilter=files), label, help, **flags)

    def add_folder(self, name: str, label: str, help: str, **flags: bool) -> None:
        folder = QgsProcessingParameterFile(name, behavior=QgsProcessingParameterFile.Behavior.Folder)
        self.add(folder, label, help, **flags)

    def add_seed(self, default: int) -> None:
        self.add_integer(
            "SEED",
            "Random seed",
            "The same seed and data give the same result on one computer.",
            default,
            advanced=True,
        )

    def add_scheduler(self, help: str) -> None:
        trust = "An address such as tcp://server:8786. Use only one that you trust."
        self.add_text("SCHEDULER", "Dask scheduler", f"{trust} {help}", **RARE)

    def add_output_layer(
        self, name: str, label: str, help: str, kind: Any = TABLE, *, created: bool = True, **flags: bool
    ) -> None:
        """`created` says whether the dialog offers an optional output ticked or skipped."""
        sink = QgsProcessingParameterFeatureSink(name, tr(label), kind, createByDefault=created)
        self.add(sink, label, help, **flags)

    def add_output_file(
        self, name: str, label: str, help: str, files: str, *, created: bool = True, **flags: bool
    ) -> None:
        file = QgsProcessingParameterFileDestination(name, tr(label), files, createByDefault=created)
        self.add(file, label, help, **flags)

    def add_report(self, help: str) -> None:
        self.add_output_file("REPORT", "Report", help, HTML_FILES, optional=True)

    def add_output_number(self, name: str, label: str) -> None:
        self.addOutput(QgsProcessingOutputNumber(name, tr(label)))

    def add_output_text(self, name: str, label: str) -> None:
        self.addOutput(QgsProcessingOutputString(name, tr(label)))
