"""Messages in the dialog's words: an option's name in Python or in a script becomes its label."""

import re

from qgis.core import QgsApplication, QgsProcessingAlgorithm

# The library's options whose parameter is not just their name in capitals. The dialog's first counts.
_PARAMETERS = {
    "random_state": ("SEED",),
    "n_jobs": ("THREADS",),
    "n_types": ("N_TYPES", "TYPE_COUNTS"),
    "min_words": ("PAPER_FILTER",),
    "max_distance": ("MAX_DISTANCE", "EVENT_DISTANCE"),
}
# Users' text stands in quotes, and is matched only to be left alone. A word without an underscore could be
# plain English, so it counts only in capitals, or as the subject of "must".
_NAME = re.compile(
    r"(?<!\w)'.*?'(?!\w)|\".*?\""
    r"|(?<![\w./\\-])(?P<name>[a-z]+(?:_[a-z]+)+|[A-Z][A-Z_]+|^[a-z]+(?= must ))(?![\w=/\\-]|\.\w)"
    r"| \((?P<aside>[A-Z][A-Z_]+)\)"
)


def in_dialog_words(message: str, algorithm: QgsProcessingAlgorithm) -> str:
    """On the command line, a parameter's name follows its label, since that is what one types."""
    labels = {each.name(): each.description() for each in algorithm.parameterDefinitions()}
    on_command_line = QgsApplication.platform() == "qgis_process"

    def worded(found: re.Match[str]) -> str:
        if found["aside"] in labels:
            return found[0] * on_command_line
        names = _PARAMETERS.get(found["name"]) or [(found["name"] or "").upper()]
        if not (name := next((name for name in names if name in labels), None)):
            return found[0]
        # A label may go on with a hint, as in "Weights, such as: ...".
        label = re.split(r", such as| \(", labels[name])[0]
        return f"'{label}' ({name})" if on_command_line else f"'{label}'"

    return _NAME.sub(worded, message)
