"""Format a table's cells, and split its columns over pages of paper."""

from collections.abc import Iterable, Mapping

import numpy as np

from ..wording import format_cell

# Widths are estimated in digits of a wide font. So many fit across A4 or Letter paper.
_PAPER_DIGITS = {"portrait": 92, "landscape": 126}
_GAP_DIGITS = 1.6
_WRAPPED_TEXT_DIGITS = 16
_DIGITS_PER_LETTER = 0.85


class Table:
    """`columns` maps each heading to its values, or is a list of such pairs. The first names the rows."""

    def __init__(
        self, columns: Mapping[str, Iterable[object]] | Iterable[tuple[str, Iterable[object]]]
    ) -> None:
        pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
        self.header = [heading for heading, _ in pairs]
        self.cells = [[format_cell(value) for value in values] for _, values in pairs]
        # Text such as "0.31 ± 0.02", "12%" or "40 m" is set like a number.
        texts = ("".join(cells).replace(" km", "").replace(" m", "") for cells in self.cells[1:])
        self.is_numeric = [False, *(not text.strip("0123456789.,%±+-−–<> ") for text in texts)]

    def pages(self, orientation: str) -> list[list[int]]:
        """Split the columns evenly into the fewest parts that fit on paper. Each repeats the first column."""
        first, *widths = (self._width(column) + _GAP_DIGITS for column in range(len(self.header)))
        for count in range(1, len(widths) + 1):
            parts = np.array_split(np.arange(len(widths)), count)
            if first + max(np.take(widths, part).sum() for part in parts) <= _PAPER_DIGITS[orientation]:
                return [[0, *(part + 1).tolist()] for part in parts]
        return [list(range(len(self.header)))]

    def _width(self, column: int) -> float:
        longest_word = _DIGITS_PER_LETTER * max(map(len, self.header[column].split()), default=0)
        width = max([longest_word, *map(len, self.cells[column])])
        return width if self.is_numeric[column] else min(width, _WRAPPED_TEXT_DIGITS)
