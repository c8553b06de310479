"""What the dialogs that ask a question of typed streets have in common."""

import threading
from typing import TYPE_CHECKING

from qgis.core import QgsProject, QgsVectorLayer

from ..base import Algorithm, Group
from ..job import Job
from ..parameters import LINES

if TYPE_CHECKING:
    from geotopo_core.analysis.answer import Answer

# Answers keep their streets' gt_ fields, but are not what the next question is asked of.
_OF_ANSWERS = {"gt_rank", "gt_step", "gt_changed", "gt_actual"}


class Question(Algorithm):
    GROUP = Group.ANSWERS

    def add_typed(
        self, name: str = "STREETS", label: str = "Street types", help: str = "", age: int = 0
    ) -> None:
        self.add_layer(name, label, help or "An output of 'Discover street types'.", LINES)
        open_on_typed(self, name, age)


def open_on_typed(algorithm: Algorithm, name: str = "STREETS", age: int = 0) -> None:
    """Open the dialog on the topmost typed layer of the project, or on the one `age` below it."""
    if threading.current_thread() is threading.main_thread():
        typed = [
            layer.id()
            for layer in QgsProject.instance().layerTreeRoot().layerOrder()
            if isinstance(layer, QgsVectorLayer)
            and "gt_p1" in (fields := set(layer.fields().names()))
            and not fields & _OF_ANSWERS
        ]
        if len(typed) > age:
            algorithm.parameterDefinition(name).setGuiDefaultValueOverride(typed[age])


def write_answer(job: Job, answer: "Answer", name: str = "OUTPUT") -> None:
    job.write(name, answer, qml=answer.qml, progress=job.progress.part(0.9, 1))
