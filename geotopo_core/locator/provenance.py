"""What a locator remembers of where its training photos came from."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults.locator import MATCH
from .guess import Guess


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
                found[photo] = str(Path(path).expanduser()) if path else names[photo][0]
        return found

    def to_stored(self) -> dict[str, Any]:
        """Return what is saved: no home folder, and no name or path with an address or a handle."""
        home = f"{Path.home()}{os.sep}"
        paths = [f"~{os.sep}{path[len(home) :]}" if path.startswith(home) else path for path in self.paths]
        names, paths = (["" if "@" in text else text for text in texts] for texts in (self.names, paths))
        return {"recipe": dict(self.recipe), "names": names, "paths": paths}
