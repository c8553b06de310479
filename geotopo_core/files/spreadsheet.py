"""Text that stays text in a spreadsheet, which would run a cell that begins like a formula."""

import re
from typing import Any

_FORMULA = r"'*[=+\-@\t\r]"
_NEEDS_QUOTE = re.compile(rf"(?![-+]\d*[.,]?\d+(?:[eE][-+]?\d+)?\Z){_FORMULA}")
_QUOTED = re.compile(f"'{_FORMULA}")


def guarded(value: Any) -> Any:
    """The value for a CSV cell: text such as =1+1 or @home gets an apostrophe. Numbers stay as they are."""
    return f"'{value}" if isinstance(value, str) and _NEEDS_QUOTE.match(value) else value


def unguarded(text: str) -> str:
    return text[1:] if _QUOTED.match(text) else text
