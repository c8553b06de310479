"""What the dialogs that analyse typed streets have in common."""

from ..base import Algorithm, Group
from ..parameters import LINES

# An answer keeps its streets' gt_ fields, but is not offered as the input of the next analysis.
_ANSWER_FIELDS = {"gt_rank", "gt_step", "gt_changed", "gt_actual"}


class Question(Algorithm):
    GROUP = Group.ANSWERS

    def add_typed(
        self, name: str = "STREETS", label: str = "Street types", help: str = "", age: int = 0
    ) -> None:
        self.add_layer(name, label, help or "An output of 'Discover street types'.", LINES)
        open_on_typed(self, name, age)


def open_on_typed(algorithm: Algorithm, name: str = "STREETS", age: int = 0) -> None:
    """Open the dialog on the topmost typed layer of the project, or on the one `age` below it."""
    algorithm.suggest_layer(name, {"gt_p1"}, _ANSWER_FIELDS, age)
