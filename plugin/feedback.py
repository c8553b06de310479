"""QGIS's feedback as the library's progress channel."""

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsApplication, QgsProcessingFeedback

from geotopo_core.errors import Cancelled
from geotopo_core.progress import Progress

from .setup.macos import check_may_compile
from .translation import tr


def progress_of(feedback: QgsProcessingFeedback) -> Progress:
    on_command_line = QgsApplication.platform() == "qgis_process"

    def update(fraction: float) -> None:
        feedback.setProgress(100 * fraction)
        if on_command_line:
            # Ctrl-C arrives as an event, which qgis_process only looks for when it redraws its bar.
            QgsApplication.processEvents()
        if feedback.isCanceled():
            raise Cancelled

    return Progress(update, feedback.pushInfo, feedback.pushWarning, feedback.setProgressText)


@contextmanager
def announce_compiling(progress: Progress, compiles: bool) -> Iterator[None]:
    """Explain the wait, once, if numba has to compile something."""
    if not compiles:
        yield
        return
    check_may_compile()
    from numba.core import event

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                progress.log(tr("First run: compiling for this computer. Later runs skip this wait."))

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
