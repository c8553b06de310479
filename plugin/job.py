"""One run of an algorithm: its parameter values, its input layers and its outputs."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterNumber,
)

from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from .feedback import progress_of
from .io.destinations import FileDestination
from .io.outputs import destinations_of
from .io.sources import Source, allow_curves, is_blank, sources_of
from .labels import in_dialog_words
from .translation import tr

if TYPE_CHECKING:
    import numpy as np

    from geotopo_core.io.layer import Layer


class Job(ExitStack):
    """Outputs are written aside. They take their places together, and only if the whole run succeeds."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        super().__init__()
        self.algorithm, self.parameters, self.context = algorithm, parameters, context
        self._feedback = feedback
        self.callback(allow_curves)
        self.progress = replace(
            progress_of(feedback), warn=lambda text: feedback.pushWarning(in_dialog_words(text, algorithm))
        )
        self._sources = sources_of(algorithm, parameters, context)
        self._destinations = destinations_of(algorithm, parameters, context, self._sources)
        for destination in self._destinations.values():
            self.enter_context(destination)

    def __getitem__(self, name: str) -> Any:
        """A parameter as an int, float, bool, str, Path or list of str. Blank is None, or [] for a list."""
        definition = self.algorithm.parameterDefinition(name)
        kind = definition.type()
        value = self.parameters.get(name)
        may_be_blank = name in self.parameters and definition.flags() & definition.Flag.FlagOptional
        if is_blank(value) and not may_be_blank:
            value = definition.defaultValue()
        arguments = ({name: value}, name, self.context)
        if kind == "boolean":
            return self.algorithm.parameterAsBool(*arguments)
        if kind in ("field", "enum") and definition.allowMultiple():
            if is_blank(value):
                return []
            if kind == "enum":
                return self.algorithm.parameterAsEnumStrings(*arguments)
            # parameterAsStrings replaced parameterAsFields in QGIS 3.32.
            read = getattr(self.algorithm, "parameterAsStrings", None) or self.algorithm.parameterAsFields
            return read(*arguments)
        if is_blank(value):
            return None
        text = self.algorithm.parameterAsString(*arguments)
        if kind == "number":
            return _number(definition, text)
        if kind == "enum" and text not in definition.options():
            message = tr("{name} must be one of {options}, not '{text}'.")
            raise GeoTopoError(message.format(name=name, options=", ".join(definition.options()), text=text))
        return Path(text) if kind == "file" else text

    def has(self, name: str) -> bool:
        """Whether an optional input layer was given, or an optional output was asked for."""
        return name in self._sources or name in self._destinations

    def layer(
        self,
        name: str,
        fields: Iterable[str | None] | None = None,
        *,
        keep: bool = False,
        progress: Progress | None = None,
    ) -> "Layer":
        """An input, with its selection, filter and unsaved edits. Naming the `fields` you need reads faster.

        `keep` holds on to the features, for `extend`.
        """
        return self._sources[name][0].read(fields, keep, progress or self._still())

    def layers(self, name: str, *, progress: Progress | None = None) -> list["Layer"]:
        """The layers of a parameter that takes several."""
        steps = (progress or self._still()).steps(self._sources.get(name, []))
        return [source.read(None, False, step) for source, step in steps]

    def source(self, name: str) -> Source:
        return self._sources[name][0]

    def write(
        self, name: str, layer: "Layer", *, qml: str | None = None, progress: Progress | None = None
    ) -> None:
        """Write a layer and its style to an output, unless the user skipped that output."""
        if self.has(name):
            self._destinations[name].write(layer, qml, progress or self._still())

    def extend(
        self,
        name: str,
        source: str,
        columns: Mapping[str, "np.ndarray"],
        *,
        qml: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Write an input that was read with `keep`: its own geometry and fields, and more columns."""
        if self.has(name):
            from geotopo_core.io.fields import merged_columns

            kept = self.source(source).kept
            self.write(
                name, replace(kept, columns=merged_columns(kept.columns, columns)), qml=qml, progress=progress
            )

    def file(self, name: str) -> Path:
        """The path to write a file output to."""
        return cast(FileDestination, self._destinations[name]).draft()

    def publish(self) -> dict[str, str]:
        """Put every output in its place, and return where each is. One that is refused costs no other."""
        self.progress(1.0)
        addresses, refusals = {}, []
        for name, destination in self._destinations.items():
            try:
                destination.close()
                if destination.address:
                    addresses[name] = destination.deliver()
            except GeoTopoError as error:
                refusals.append(str(error))
        if refusals:
            raise GeoTopoError("\n".join(refusals))
        # The first output opens on top, so that land does not hide streets. QGIS heeds this from 3.32.
        for height, address in enumerate(reversed(addresses.values())):
            if self.context.willLoadLayerOnCompletion(address):
                self.context.layerToLoadOnCompletionDetails(address).layerSortKey = height
        return addresses

    def _still(self) -> Progress:
        """A channel that can cancel but does not move the bar."""
        fraction = self._feedback.progress() / 100
        return self.progress.part(fraction, fraction)


def _number(definition: QgsProcessingParameterNumber, text: str) -> float:
    # QGIS takes any text at all for an optional number, and would use the default in its place.
    whole = definition.dataType() == QgsProcessingParameterNumber.Type.Integer
    try:
        number = float(text)
    except ValueError:
        number = float("nan")
    if not definition.minimum() <= number <= definition.maximum() or (whole and not number.is_integer()):
        message = (
            tr("{name} must be a whole number from {low:.10g} to {high:.10g}, not '{text}'.")
            if whole
            else tr(
                "{name} must be a number from {low:.10g} to {high:.10g}, with a decimal point, not '{text}'."
            )
        )
        raise GeoTopoError(
            message.format(
                name=definition.name(), low=definition.minimum(), high=definition.maximum(), text=text
            )
        )
    return int(number) if whole else number
