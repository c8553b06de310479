"""One run of an algorithm: its parameter values, its input layers and its outputs."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingFeedback

import geotopo_core as gt
from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from .dialogs import form
from .feedback import progress_of
from .io.outputs import FileOutput, Output, open_output
from .io.sources import Source, allow_curves, is_blank, open_sources

# The part of the bar that an algorithm's own work fills. Writing its outputs fills the rest.
_WORK_SHARE = 0.9


class Job(ExitStack):
    """Reads an algorithm's parameters and inputs, and writes its outputs.

    Outputs are written to temporary files, and moved into place only if the whole run succeeds.
    `progress` is for the library's function. Reading and writing report by themselves.
    """

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        super().__init__()
        self.algorithm, self.parameters, self.context = algorithm, parameters, context
        self.form = {parameter.name: parameter for parameter in algorithm.PARAMETERS}
        self.callback(allow_curves)
        self._bar = progress_of(feedback, algorithm)
        self.progress, self.reading = replace(self._bar, update=self._report_work), self._bar.paused()
        writing = replace(
            self._bar, update=lambda fraction: self._bar(_WORK_SHARE + (1 - _WORK_SHARE) * fraction)
        )
        (self._writing,), self._n_written = writing.stages("Writing the results"), 0
        given = [each for each in algorithm.PARAMETERS if not is_blank(parameters.get(each.name))]
        layers = [each.name for each in given if isinstance(each, form.Layer | form.Layers)]
        self.sources = {name: open_sources(self, name) for name in layers}
        # No output may replace one of these.
        self.inputs = [source for sources in self.sources.values() for source in sources]
        self.input_files = [each.read(self) for each in given if isinstance(each, form.File)]
        self.outputs: dict[str, Output] = {}
        for each in given:
            if isinstance(each, form.OutputLayer | form.OutputFile) and (
                output := open_output(self, each.name)
            ):
                self.outputs[each.name] = self.enter_context(output)

    def __getitem__(self, name: str) -> Any:
        """A parameter as a number, bool, str, Path, list or Layer. Blank is None, or empty for a list."""
        return self.form[name].read(self)

    def options(self, *names: str) -> dict[str, Any]:
        """These parameters as the library's keyword arguments. A blank one is left to its default there."""
        values = {self.form[name].keyword or name.lower(): self[name] for name in names}
        return {keyword: value for keyword, value in values.items() if value not in (None, [])}

    def has(self, name: str) -> bool:
        """Whether an optional input layer was given, or an optional output was asked for."""
        return name in self.sources or name in self.outputs

    def layer(
        self, name: str, fields: Iterable[Any] | None = None, progress: Progress | None = None
    ) -> "gt.Layer":
        """An input, with its selection, filter and unsaved edits. Naming the `fields` reads faster."""
        return self.source(name).read(fields, progress or self.reading)

    def source(self, name: str) -> Source:
        return self.sources[name][0]

    def write(self, name: str, layer: "gt.Layer", *, qml: str | None = None) -> None:
        """Write a layer to an output, unless the user skipped it. An `Answer` brings its own style."""
        if self.has(name):
            self.outputs[name].write(layer, qml or getattr(layer, "qml", None), self._next_output())

    def replaced_layer(self, name: str) -> str | None:
        """The address of the layer that an output will replace, if its file exists."""
        output = self.outputs.get(name)
        if not isinstance(output, FileOutput) or not output.path.is_file():
            return None
        return f"{output.path}|layername={output.table}" if output.table else str(output.path)

    def write_answer(self, answer: "gt.Answer") -> dict[str, str]:
        """Write an analysis to OUTPUT and REPORT, and return its SUMMARY, where the algorithm has them."""
        self.write("OUTPUT", answer)
        self.write_report(answer)
        return {"SUMMARY": answer.summary} if self.algorithm.outputDefinition("SUMMARY") else {}

    def write_report(self, result: Any, **options: Any) -> None:
        """Write `result.report` to the output REPORT, unless the user skipped it."""
        if self.has("REPORT"):
            result.report(self.file("REPORT"), progress=self._next_output(), **options)

    def file(self, name: str) -> Path:
        """The path to write a file output to."""
        return cast(FileOutput, self.outputs[name]).draft()

    def publish(self) -> dict[str, str]:
        """Put every output in its place, and return where each is. If one fails, the others still go."""
        self._bar(1.0)
        addresses, refusals = {}, []
        for name, output in self.outputs.items():
            try:
                output.close()
                if output.address:
                    addresses[name] = output.deliver()
            except GeoTopoError as error:
                refusals.append(str(error))
        if refusals:
            raise GeoTopoError("\n".join(refusals))
        # The first output opens on top, so that land does not hide streets. QGIS heeds this from 3.32.
        for height, address in enumerate(reversed(addresses.values())):
            if self.context.willLoadLayerOnCompletion(address):
                self.context.layerToLoadOnCompletionDetails(address).layerSortKey = height
        return addresses

    def _report_work(self, fraction: float) -> None:
        # The library may just have opened a file.
        allow_curves()
        self._bar(_WORK_SHARE * fraction)

    def _next_output(self) -> Progress:
        """The part of the bar for writing one more output."""
        self._n_written += 1
        return self._writing.step(self._n_written - 1, len(self.outputs))
