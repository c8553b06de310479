"""Connect the library's progress and messages to QGIS's bar, log and cancel button."""

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsApplication, QgsProcessingAlgorithm, QgsProcessingFeedback

from geotopo_core.errors import Cancelled, Message, Option
from geotopo_core.progress import Progress

from .setup.macos import check_may_compile
from .translation import tr


def progress_of(feedback: QgsProcessingFeedback, algorithm: QgsProcessingAlgorithm) -> Progress:
    on_command_line = _on_command_line()

    def update(fraction: float) -> None:
        feedback.setProgress(100 * fraction)
        if on_command_line:
            # Ctrl-C arrives as an event, which qgis_process only looks for when it redraws its bar.
            QgsApplication.processEvents()
        if feedback.isCanceled():
            raise Cancelled

    def warn(message: str) -> None:
        feedback.pushWarning(with_labels(message, algorithm))

    return Progress(update, feedback.pushInfo, warn, lambda stage: feedback.setProgressText(tr(stage)))


def with_labels(message: str, algorithm: QgsProcessingAlgorithm) -> str:
    """The message with each `Option` replaced by its label in the dialog."""
    parts = Message(message).parts
    return "".join(_label(part, algorithm) if isinstance(part, Option) else part for part in parts)


def _label(option: str, algorithm: QgsProcessingAlgorithm) -> str:
    by_name = {each.name.lower(): each for each in algorithm.PARAMETERS}
    by_keyword = {each.keyword: each for each in algorithm.PARAMETERS}
    if not (parameter := by_keyword.get(option) or by_name.get(option.lower())):
        return option
    # A label may go on with a hint, as in "Weights, such as: ...".
    label = tr(parameter.label).partition(", such as")[0].partition(" (")[0]
    return f"'{label}' ({parameter.name})" if _on_command_line() else f"'{label}'"


def _on_command_line() -> bool:
    return QgsApplication.platform() == "qgis_process"


@contextmanager
def announce_compiling(feedback: QgsProcessingFeedback) -> Iterator[None]:
    """Explain the wait, once, if numba has to compile something."""
    check_may_compile()
    from numba.core import event

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                feedback.pushInfo(tr("First run: compiling for this computer. Later runs skip this wait."))

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
