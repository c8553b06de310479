"""What a locator remembers of where its training photos came from."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..features.words.tokens import without_addresses

# A date in a name, with the digits that follow it: IMG_20240630_140509.jpg, or a Unix time.
_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d[-_./\\]?[01]\d[-_./\\]?[0-3]\d(?:\D{0,4}\d\d\d*)*|1\d{12}(?!\d))"
)
# A path whose date is hidden ends in this and the file's size, by which it is found again.
_SIZE_MARK = "|"


@dataclass(frozen=True, eq=False)
class Provenance:
    """How the photos were read (`recipe`), their `names` and `paths` by input row, and the input files."""

    recipe: Mapping[str, Any] = field(default_factory=dict)
    names: Mapping[int, str] = field(default_factory=dict)
    paths: Mapping[int, str] = field(default_factory=dict)
    sources: Sequence[Any] = ()

    @classmethod
    def from_stored(cls, meta: Mapping[str, Any], rows: np.ndarray) -> "Provenance":
        names = dict(zip(rows.tolist(), meta["names"], strict=False))
        return cls(meta["recipe"], names, dict(zip(rows.tolist(), meta.get("paths", ()), strict=False)))

    def name_of(self, row: int) -> str:
        return self.names.get(row) or f"row {row + 1}"

    def file_of(self, row: int) -> str:
        """Return a training photo's path, or else its name."""
        path = self.paths.get(row)
        return (path and _find_file(path)) or self.name_of(row)

    def to_stored(self, keep_timeline: bool) -> dict[str, Any]:
        """Return what is saved: no home folder, no name or path with an address, and dates on request."""
        names = ["" if "@" in name else name for name in self.names.values()]
        paths = ["" if "@" in path else path for path in self.paths.values()]
        if not keep_timeline:
            names, paths = list(map(_without_dates, names)), list(map(_path_without_dates, paths))
        home = f"{Path.home()}{os.sep}"
        paths = [f"~{os.sep}{path[len(home) :]}" if path.startswith(home) else path for path in paths]
        return {"recipe": dict(self.recipe), "names": names, "paths": paths}


def without_addresses_in(state: Mapping[str, Any]) -> dict[str, Any]:
    """Blank the addresses and handles among a method's words, which earlier releases learned."""

    def blanked(value: Any) -> Any:
        if isinstance(value, str):
            return "" if without_addresses(value) != value else value
        return list(map(blanked, value)) if isinstance(value, list) else value

    return {name: blanked(value) for name, value in state.items()}


def _without_dates(text: str) -> str:
    return _DATE.sub(lambda date: re.sub(r"\d", "?", date[0]), text)


def _path_without_dates(path: str) -> str:
    if (hidden := _without_dates(path)) == path:
        return path
    return f"{hidden}{_SIZE_MARK}{Path(path).stat().st_size}" if Path(path).is_file() else ""


def _find_file(stored: str) -> str | None:
    path = Path(stored).expanduser()
    pattern, _, size = str(path.relative_to(path.anchor)).rpartition(_SIZE_MARK)
    if not (pattern and size.isdecimal()):
        return str(path)
    files = Path(path.anchor).glob(glob.escape(pattern).replace("[?]", "?"))
    return next((str(file) for file in files if file.stat().st_size == int(size)), None)
