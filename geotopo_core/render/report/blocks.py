"""What a report is made of. A plain string is a paragraph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.figure import Figure

from ..style.look import Look
from .charts import Chart
from .scene import Scene
from .wording import format_cell, percent

# The digits that fit across A4 or Letter paper in a wide font, and the room between two columns.
_PAPER_DIGITS, _GAP = {"portrait": 92, "landscape": 126}, 1.6
_WRAPPED_DIGITS = 16
_DIGITS_PER_LETTER = 0.85


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    """Numbers are rounded and set right; None and NaN show as a dash.

    `bold` lists (row, column) cells, and `colours` puts a swatch before each row. The first column names the
    rows: it stays in sight on a phone, and heads each part of a table that is too wide for paper.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    bold: Sequence[tuple[int, int]] = ()
    colours: Sequence[str] = ()

    @cached_property
    def columns(self) -> list[list[str]]:
        return [[format_cell(row[index]) for row in self.rows] for index in range(len(self.header))]

    @cached_property
    def numeric(self) -> list[bool]:
        """Whether each column holds numbers, or text such as "0.31 ± 0.02", "12%" or "40 m"."""
        plain = [
            not "".join(cells).replace(" km", "").replace(" m", "").strip("0123456789.,%±+-−–<> ")
            for cells in self.columns
        ]
        return [False, *plain[1:]]

    def parts(self, orientation: str) -> list[list[int]]:
        """The columns of each part on paper, about as many in each."""
        first, *widths = (self._digits(index) + _GAP for index in range(len(self.header)))
        for count in range(1, len(widths) + 1):
            parts = np.array_split(np.arange(len(widths)), count)
            if first + max(np.take(widths, part).sum() for part in parts) <= _PAPER_DIGITS[orientation]:
                return [[0, *(part + 1).tolist()] for part in parts]
        return [list(range(len(self.header)))]

    def _digits(self, index: int) -> float:
        longest = max(map(len, self.columns[index]), default=0)
        word = _DIGITS_PER_LETTER * max(map(len, self.header[index].split()), default=0)
        return max(word, longest) if self.numeric[index] else min(max(word, longest), _WRAPPED_DIGITS)


@dataclass(frozen=True)
class Charts:
    """As many abreast as there is room for. A series keeps its colour throughout."""

    charts: Sequence[Chart]
    caption: str = ""


@dataclass(frozen=True)
class Map:
    """A map with its legend. `look.by_type`, `by_class` and `by_value` say what it shows."""

    scene: Scene
    look: Look
    title: str
    caption: str = ""

    @property
    def in_words(self) -> str:
        """For readers who cannot see it."""
        counts = np.bincount(self.look.numbers, minlength=len(self.look.labels) + 1)
        labels = [self.look.missing, *self.look.labels]
        kind = "zones" if self.scene.sheet.filled else "segments"
        commonest = [number for number in np.argsort(-counts, kind="stable")[:5] if counts[number]]
        shares = "; ".join(
            f"{labels[number]}, {percent(counts[number] / counts.sum())}" for number in commonest
        )
        return f"Map: {self.title}. Of its {kind}: {shares}."


@dataclass(frozen=True)
class Maps:
    """Smaller maps, two abreast, to be compared."""

    maps: Sequence[Map]


@dataclass(frozen=True)
class Picture:
    """Any figure. `alt` says what it shows, for readers who cannot see it."""

    figure: Figure
    alt: str
    caption: str = ""


@dataclass(frozen=True)
class Folded:
    """Detail that few readers want. It is printed only if it was opened."""

    title: str
    blocks: Sequence["Block"]


Block = str | Heading | Table | Charts | Map | Maps | Picture | Folded
