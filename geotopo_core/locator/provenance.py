"""What a locator remembers of where its training photos came from."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults.locator import MATCH
from ..features.words.tokens import without_addresses
from .guess import Guess

# A date in a name, with the digits that follow it: IMG_20240630_140509.jpg, or a Unix time.
_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d[-_./\\]?[01]\d[-_./\\]?[0-3]\d(?:\D{0,4}\d\d\d*)*|1\d{12}(?!\d))"
)
# A path whose date is hidden ends in this and the file's size, by which it is found again.
_SIZE_MARK = "|"


@dataclass(frozen=True, eq=False)
class Provenance:
    """How the photos were read (`recipe`), their `names`, `paths` and input `rows`, and the input files."""

    recipe: Mapping[str, Any] = field(default_factory=dict)
    names: Sequence[str] = ()
    paths: Sequence[str] = ()
    sources: Sequence[Any] = ()
    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, int))

    def take(self, rows: np.ndarray, with_paths: bool) -> "Provenance":
        names = [self.names[row] for row in rows] if self.names else ()
        paths = [self.paths[row] for row in rows] if self.paths and with_paths else ()
        return replace(self, names=names, paths=paths, rows=rows)

    def similar_names(self, guess: Guess) -> list[list[str]]:
        """Return the names of each photo's similar training photos."""
        name_of = dict(zip(self.rows.tolist(), self.names, strict=False))
        return [
            [name_of.get(row) or f"row {row + 1}" for row in rows if row >= 0]
            for rows in guess.similar.tolist()
        ]

    def matched_photos(self, guess: Guess) -> np.ndarray:
        """Return the path, or else the name, of each photo's verified match, or None."""
        path_of, found = dict(zip(self.rows.tolist(), self.paths, strict=False)), np.full(len(guess), None)
        if len(matched := np.flatnonzero(guess.basis == MATCH)):
            names = self.similar_names(guess)
            for photo in matched:
                path = path_of.get(guess.similar[photo, 0])
                found[photo] = (path and _find_file(path)) or names[photo][0]
        return found

    def to_stored(self, keep_timeline: bool) -> dict[str, Any]:
        """Return what is saved: no home folder, no name or path with an address, and dates on request."""
        names, paths = (["" if "@" in text else text for text in texts] for texts in (self.names, self.paths))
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
