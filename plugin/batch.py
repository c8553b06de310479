"""What QGIS's batch dialog needs from a run."""

import sys
import time
from typing import Any


def let_batch_dialog_list_reports() -> None:
    """From 3.22 to 3.44 it lists a report without the time that the list requires, and shows a traceback."""
    if (module := sys.modules.get("processing.core.ProcessingResults")) is None:
        return
    results = module.resultsList

    def add_result(icon: Any, name: str, timestamp: Any = None, result: Any = None) -> None:
        type(results).addResult(results, icon, name, timestamp or time.localtime(), result)

    results.addResult = add_result
