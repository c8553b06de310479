"""The base class of every algorithm: its entry in the toolbox, and how a run starts and ends."""

import ctypes
from collections.abc import Mapping
from contextlib import nullcontext
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from geotopo_core.errors import Cancelled, GeoTopoError

from .dialogs import form, typed_lists
from .dialogs.form import LINES, ON_REQUEST, POINTS, POLYGONS, RARE
from .feedback import announce_compiling, with_labels
from .io.sources import file_source
from .job import Job
from .paths import RESOURCES
from .setup.dependencies import explain_import_error
from .translation import tr

# All that an algorithm's file needs from the plugin.
__all__ = ["LINES", "ON_REQUEST", "POINTS", "POLYGONS", "RARE"]
__all__ += ["Algorithm", "Group", "Job", "form", "tr", "typed_lists"]


class Group(Enum):
    STREETS = "Street types"
    ANSWERS = "Questions about street types"
    STEPS = "Street types, step by step"
    EVALUATION = "Evaluation"
    PHOTOS = "Photos"
    SETUP = "Set-up"


class Algorithm(QgsProcessingAlgorithm):
    """A subclass sets TITLE, GROUP, HELP and PARAMETERS, and works in `execute`.

    Its name in lower case is the id in users' scripts and models, so it must not change.
    It may use `geotopo_core.defaults` anywhere, and a name such as `gt.discover` only when it runs:
    QGIS lists the algorithms at every start, and before the dependencies are installed.
    """

    TITLE: ClassVar[str]
    GROUP: ClassVar[Group]
    HELP: ClassVar[str]  # plain paragraphs, a blank line between them; the first is the toolbox's tooltip
    PARAMETERS: tuple[form.Parameter, ...]  # inputs and outputs, in the dialog's order
    COMPILES: ClassVar[bool] = True  # whether it runs numba kernels

    def execute(self, job: Job) -> Mapping[str, Any] | None:
        """Do the work, and return the number and text outputs. The job adds the layers and files it wrote."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return tr(self.TITLE)

    def groupId(self) -> str:
        return self.GROUP.name.lower()

    def group(self) -> str:
        return tr(self.GROUP.value)

    def svgIconPath(self) -> str:
        return str(RESOURCES / "icons" / f"{self.groupId()}.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def shortDescription(self) -> str:
        return self._paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(self._paragraphs())

    def _paragraphs(self) -> list[str]:
        return [tr(" ".join(paragraph.split())) for paragraph in self.HELP.strip().split("\n\n")]

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in self.PARAMETERS:
            parameter.add_to(self)

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        # The library opens those files itself, and says better what is wrong with one.
        stand_in, parameters = QgsVectorLayer("None", "", "memory"), dict(parameters)
        for definition in self.parameterDefinitions():
            if definition.type() == "source" and file_source(parameters.get(definition.name()), context):
                parameters[definition.name()] = stand_in
        acceptable, message = super().checkParameterValues(parameters, context)
        for name, value in parameters.items():
            # QGIS says "not found" of any file that it cannot open.
            if message == self.invalidSourceError(parameters, name) and Path(str(value)).is_file():
                return False, tr("'{path}' is empty, damaged, or not a layer.").format(path=value)
        return acceptable, message

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        _keep_thread_state()
        try:
            with (
                announce_compiling(feedback) if self.COMPILES else nullcontext(),
                Job(self, parameters, context, feedback) as job,
            ):
                figures = self.execute(job) or {}
                return {**self._without_batch_reports(job.publish(), feedback), **figures}
        except Cancelled:
            # Returning normally would let qgis_process exit with 0.
            message = tr("Cancelled. No output was written or changed.")
        except GeoTopoError as error:
            message = with_labels(error.args[0], self)
        except ImportError as error:
            message = explain_import_error(error)
        except OSError as error:
            message = tr("A file could not be read or written: {error}").format(error=error)
        raise QgsProcessingException(message)

    def _without_batch_reports(
        self, outputs: dict[str, str], feedback: QgsProcessingFeedback
    ) -> dict[str, str]:
        """Log the reports' paths instead: QGIS's batch dialog (3.22 to 3.44) fails on a report output."""
        if "Batch" in feedback.metaObject().className():
            for name in [name for name in outputs if self.outputDefinition(name).type() == "outputHtml"]:
                feedback.pushInfo(tr("The report is in '{path}'.").format(path=outputs.pop(name)))
        return outputs


def _keep_thread_state() -> None:
    """Keep this worker thread's Python state alive between runs.

    QGIS reuses its worker threads, but Python frees their state after each call from C++.
    pyproj then frees that thread's PROJ context and goes on using it, which crashes QGIS in the second run.
    """
    ctypes.pythonapi.PyGILState_Ensure()
