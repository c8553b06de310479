"""The entries of an algorithm's dialog. Each kind makes its Processing parameter, and reads its value.

An algorithm lists them in `PARAMETERS`, as in `Boolean("TUNNELS", "Keep tunnels").help("...")`.
"""

import threading
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from qgis import core
from qgis.core import QgsProcessing, QgsProcessingAlgorithm, QgsProcessingParameterDefinition

from geotopo_core.errors import GeoTopoError, Option

from ..io.sources import is_blank
from ..translation import tr
from .typed_lists import Unreadable

if TYPE_CHECKING:
    from ..job import Job

POINTS = QgsProcessing.SourceType.TypeVectorPoint
LINES = QgsProcessing.SourceType.TypeVectorLine
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
ANY_GEOMETRY = QgsProcessing.SourceType.TypeVectorAnyGeometry
TABLE = QgsProcessing.SourceType.TypeVector  # with or without geometry

MODEL_FILES = "GeoTopo models (*.geotopo)"
OSM_FILES = "OpenStreetMap data (*.pbf *.osm *.osh *.xml *.json *.gz *.bz2 *.xz *.zip);;All files (*)"

RARE: dict[str, Any] = {"optional": True, "advanced": True}
ON_REQUEST: dict[str, Any] = {"optional": True, "ticked": False}


@dataclass(frozen=True)
class Parameter:
    """`keyword` is what the library calls the parameter, if that is not its `name` in lower case."""

    name: str
    label: str
    _: KW_ONLY
    optional: bool = False
    advanced: bool = False
    keyword: str = ""
    help_text: str = ""

    def help(self, text: str) -> Self:
        """Return a copy with this help for a planner."""
        return replace(self, help_text=text)

    def add_to(self, algorithm: QgsProcessingAlgorithm) -> None:
        definition = self._define(tr(self.label))
        definition.setHelp(tr(self.help_text))
        if self.optional:
            definition.setFlags(definition.flags() | QgsProcessingParameterDefinition.Flag.FlagOptional)
        if self.advanced:
            definition.setFlags(definition.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        algorithm.addParameter(definition)

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        raise NotImplementedError

    def read(self, job: "Job") -> Any:
        """Return the value in this run. Blank is None, or empty for a list."""
        return self._convert(job, job.algorithm.parameterAsString)

    def _convert(self, job: "Job", parameter_as: Callable[..., Any], *arguments: Any) -> Any:
        """Convert the value with one of QGIS's `parameterAs` methods. Only an optional one can be cleared."""
        value = job.parameters.get(self.name)
        if is_blank(value) and not (self.optional and self.name in job.parameters):
            value = job.algorithm.parameterDefinition(self.name).defaultValue()
        if is_blank(value):
            return None
        return parameter_as({self.name: value}, self.name, job.context, *arguments)


@dataclass(frozen=True)
class Layer(Parameter):
    """The dialog opens on the project's topmost layer, after `skip` such, whose fields pass `opens_on`.

    Of several tests, the first that finds a layer counts.
    """

    kind: Any = TABLE
    opens_on: Sequence[Callable[[Set[str]], bool]] = ()
    skip: int = 0

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        definition = core.QgsProcessingParameterFeatureSource(self.name, label, [self.kind])
        # Only a dialog needs this, and only its thread may touch the project.
        if self.opens_on and threading.current_thread() is threading.main_thread():
            layers = core.QgsProject.instance().layerTreeRoot().layerOrder()
            vectors = [layer for layer in layers if isinstance(layer, core.QgsVectorLayer)]
            # A run's themes repeat its typed streets, so they must not pass for an earlier run.
            vectors.sort(key=lambda layer: getattr(layer.renderer(), "classAttribute", str)() == "gt_theme")
            for fits in reversed(self.opens_on):
                fitting = [layer.id() for layer in vectors if fits(set(layer.fields().names()))]
                if len(fitting) > self.skip:
                    definition.setGuiDefaultValueOverride(fitting[self.skip])
        return definition

    def read(self, job: "Job") -> Any:
        return job.layer(self.name) if job.has(self.name) else None


@dataclass(frozen=True)
class Layers(Parameter):
    kind: Any = TABLE

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterMultipleLayers(self.name, label, self.kind)

    def read(self, job: "Job") -> Any:
        return [source.read(None, job.reading) for source in job.sources.get(self.name, [])]


@dataclass(frozen=True)
class Field(Parameter):
    layer: str
    default: str | None = None

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterField(self.name, label, self.default, self.layer)


class Fields(Field):
    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterField(self.name, label, None, self.layer, allowMultiple=True)

    def read(self, job: "Job") -> Any:
        # parameterAsStrings replaced parameterAsFields in QGIS 3.32.
        as_names = getattr(job.algorithm, "parameterAsStrings", None) or job.algorithm.parameterAsFields
        return self._convert(job, as_names) or []


@dataclass(frozen=True)
class Number(Parameter):
    default: float | None = None
    minimum: float = 0.0
    maximum: float = 1e9
    decimals: int = 2

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        kind, limits = core.QgsProcessingParameterNumber.Type.Double, (self.minimum, self.maximum)
        definition = core.QgsProcessingParameterNumber(self.name, label, kind, self.default, False, *limits)
        definition.setMetadata({"widget_wrapper": {"decimals": self.decimals}})
        return definition

    def read(self, job: "Job") -> Any:
        # For an optional number, QGIS would take any text and use the default.
        if (text := super().read(job)) is None:
            return None
        is_whole = isinstance(self, Integer)
        with suppress(ValueError):
            number = float(text)
            if self.minimum <= number <= self.maximum and (number.is_integer() or not is_whole):
                return int(number) if is_whole else number
        message = (
            tr(" must be a whole number from {low:.10g} to {high:.10g}, not '{text}'.")
            if is_whole
            else tr(" must be a number from {low:.10g} to {high:.10g}, with a decimal point, not '{text}'.")
        )
        raise GeoTopoError(Option(self.name), message.format(low=self.minimum, high=self.maximum, text=text))


@dataclass(frozen=True)
class Integer(Number):
    maximum: int = 2**31 - 1

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        kind, limits = core.QgsProcessingParameterNumber.Type.Integer, (self.minimum, self.maximum)
        return core.QgsProcessingParameterNumber(self.name, label, kind, self.default, False, *limits)


class Boolean(Parameter):
    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterBoolean(self.name, label, False)

    def read(self, job: "Job") -> Any:
        return self._convert(job, job.algorithm.parameterAsBool)


@dataclass(frozen=True)
class Text(Parameter):
    default: str | None = None

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterString(self.name, label, self.default)


@dataclass(frozen=True)
class List(Parameter):
    """A text that is read through `parse`, one of the functions of typed_lists.py."""

    parse: Callable[[str], Any]
    default: str | None = None

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterString(self.name, label, self.default)

    def read(self, job: "Job") -> Any:
        text = super().read(job) or ""
        try:
            return self.parse(text)
        except Unreadable as entry:
            example = self.label.partition("such as: ")[2] or self.default
            message = tr(" cannot be read at '{text}'. Write it like this: {example}")
            raise GeoTopoError(Option(self.name), message.format(text=entry, example=example)) from None


@dataclass(frozen=True)
class Choice(Parameter):
    """A choice that scripts make by name, as in METHOD=wmlda, so its options stay untranslated."""

    options: Sequence[str]
    default: Any = None
    MULTIPLE: ClassVar[bool] = False

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        default = list(self.default) if self.MULTIPLE and self.default else self.default
        return core.QgsProcessingParameterEnum(
            self.name, label, list(self.options), self.MULTIPLE, default, usesStaticStrings=True
        )

    def read(self, job: "Job") -> Any:
        if (text := super().read(job)) in (None, *self.options):
            return text
        message = tr(" must be one of {options}, not '{text}'.")
        raise GeoTopoError(Option(self.name), message.format(options=", ".join(self.options), text=text))


class Choices(Choice):
    MULTIPLE = True

    def read(self, job: "Job") -> Any:
        return self._convert(job, job.algorithm.parameterAsEnumStrings) or []


@dataclass(frozen=True)
class File(Parameter):
    files: str = ""  # the filter of the window that chooses it

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterFile(self.name, label, fileFilter=self.files)

    def read(self, job: "Job") -> Any:
        return Path(text) if (text := super().read(job)) else None


class Folder(File):
    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterFile(
            self.name, label, core.QgsProcessingParameterFile.Behavior.Folder
        )


@dataclass(frozen=True)
class Extent(Parameter):
    crs: str = ""  # what to convert it to, if anything

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterExtent(self.name, label)

    def read(self, job: "Job") -> Any:
        box = self._convert(job, job.algorithm.parameterAsExtent, core.QgsCoordinateReferenceSystem(self.crs))
        if box is not None and box.isEmpty():
            raise GeoTopoError(
                tr("The extent is empty. Choose the map canvas, a layer, or draw it on the map.")
            )
        return box


class Point(Parameter):
    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterPoint(self.name, label)

    def read(self, job: "Job") -> Any:
        crs = self._convert(job, job.algorithm.parameterAsPointCrs)
        return self._convert(job, job.algorithm.parameterAsPoint), crs


@dataclass(frozen=True)
class Expression(Parameter):
    layer: str

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterExpression(self.name, label, None, self.layer)


@dataclass(frozen=True)
class OutputLayer(Parameter):
    kind: Any = TABLE
    ticked: bool = True  # whether the dialog offers an optional output, or skips it

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterFeatureSink(self.name, label, self.kind, None, False, self.ticked)


@dataclass(frozen=True)
class OutputFile(Parameter):
    files: str
    ticked: bool = True

    def _define(self, label: str) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterFileDestination(
            self.name, label, self.files, createByDefault=self.ticked
        )


class OutputNumber(Parameter):
    def add_to(self, algorithm: QgsProcessingAlgorithm) -> None:
        algorithm.addOutput(core.QgsProcessingOutputNumber(self.name, tr(self.label)))


class OutputText(Parameter):
    def add_to(self, algorithm: QgsProcessingAlgorithm) -> None:
        algorithm.addOutput(core.QgsProcessingOutputString(self.name, tr(self.label)))


REPORT = OutputFile("REPORT", "Report", "HTML files (*.html)", optional=True)


def seed(default: int) -> Parameter:
    return Integer("SEED", "Random seed", default, advanced=True, keyword="random_state").help(
        "The same seed and data give the same result on one computer."
    )


def scheduler(help: str) -> Parameter:
    return Text("SCHEDULER", "Dask scheduler", keyword="executor", **RARE).help(
        f"An address such as tcp://server:8786. Use only one that you trust. {help}"
    )


def without(parameters: Sequence[Parameter], *names: str) -> list[Parameter]:
    return [parameter for parameter in parameters if parameter.name not in names]
