"""CSV files as people save them. GDAL parses them; this finds the line on which the table starts."""

import csv
import re
import warnings
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults.files import MAX_TITLE_ROWS
from ..errors import GeoTopoError
from ..layer import Layer
from ..progress import Progress
from .arrow import byte_runs, from_arrow, join_batches
from .gdal import open_batches
from .spreadsheet import unguarded
from .tables import is_header, tidy_names

SUFFIXES = (".csv", ".tsv", ".txt")
# Every field is read as text, so that 007 and NA stay what they are.
_OPTIONS = {"HEADERS": "YES", "encoding": "UTF-8", "read_geometry": False}
_BLOCK_BYTES = 1 << 18
_SEPARATORS = b",;\t|"
_SPACED_CELL = re.compile(r'\A +(?:"([^"]*)"\Z)?')
_NOT_CONTENT = _SEPARATORS + b' "\r\n'


def read_delimited(
    path: Path, wanted: Sequence[str] | None, choose: Callable[[list[str]], list[str]], progress: Progress
) -> Layer:
    """The table without its empty rows. `choose` picks from the names of the fields."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Selecting .* as CSV field separator")
        start = _find_table(path, wanted or ())
        header, in_file = _measure(path, start)
        separator = chr(max(_SEPARATORS, key=header.count))
        is_spaced = f"{separator} ".encode() in header
        with open_batches(path, _address(path, start), **_OPTIONS) as (meta, batches):
            names = tidy_names(map(unguarded, meta["fields"]))
            parts: dict[str, list[np.ndarray]] = {name: [] for name in choose(names)}
            in_cells = 0
            for batch in batches:
                fields = dict(zip(names, batch.children, strict=True))
                filled = _filled(list(fields.values()))
                for name, column in parts.items():
                    column.append(_cells(fields[name], is_spaced)[filled])
                texts = [byte_runs(field)[1] for field in fields.values() if field.schema.format == "u"]
                in_cells += sum(len(text.tobytes().translate(None, _NOT_CONTENT)) for text in texts)
                progress(min(in_cells / max(in_file, 1), 1))
    # GDAL drops a row's surplus cells in silence, and some versions all that follows an open quote.
    if in_cells < in_file and len(texts) == len(names):
        _refuse_lost_cells(path, start, separator, len(names))
    columns = {name: join_batches(column) for name, column in parts.items()}
    return Layer(path.stem, columns=columns, path=path)


def _address(path: Path, start: int) -> str:
    return f"CSV:/vsisubfile/{start},{path}" if start else f"CSV:{path}"


def _find_table(path: Path, wanted: Sequence[str]) -> int:
    """The byte at which the header starts. GDAL takes the separator from the first line that it sees."""
    with path.open("rb") as stream:
        head = stream.read(_BLOCK_BYTES)
    if not head.strip():
        raise GeoTopoError(f"'{path}' is empty. Give it a header and one row for each item.")
    if b"\0" in head:
        raise GeoTopoError(f"'{path}' is not text in UTF-8. Save it again as CSV; in Excel, as 'CSV UTF-8'.")
    lines = head.splitlines(keepends=True)[:MAX_TITLE_ROWS]
    widths = {}
    for line, start in zip(lines, accumulate(map(len, lines), initial=0), strict=False):
        # GDAL would split a line that has no other separator at its spaces, as it would a title.
        if not any(separator in line for separator in _SEPARATORS):
            continue
        try:
            with open_batches(path, _address(path, start), **_OPTIONS) as (meta, _):
                names = list(meta["fields"])
        except GeoTopoError:
            continue
        if is_header(names, wanted):
            return start
        widths[start] = sum(not name.startswith("field_") for name in names)
    return next((start for start, width in widths.items() if width > 1), 0)


def _measure(path: Path, start: int) -> tuple[bytes, int]:
    """The header, and the number of bytes below it, apart from those that may be punctuation of the table."""
    with path.open("rb") as stream:
        stream.seek(start)
        header, *lines = stream.read(_BLOCK_BYTES).splitlines()
        blocks = chain(lines, iter(lambda: stream.read(_BLOCK_BYTES), b""))
        return header, sum(len(block.translate(None, _NOT_CONTENT)) for block in blocks)


def _refuse_lost_cells(path: Path, start: int, separator: str, width: int) -> None:
    with path.open(encoding="utf-8", errors="replace") as stream:
        stream.seek(start)
        stream.readline()
        rows, line = csv.reader(stream, delimiter=separator, strict=True), 1
        try:
            for row in rows:
                if "".join(row[width:]).strip():
                    raise GeoTopoError(
                        f"'{path}' has more cells than its header in line {line:,} below it "
                        f"({separator.join(row)[:80]!r}). Put text that holds {separator!r} in double "
                        "quotes, with no space before them."
                    )
                line = rows.line_num + 1
        except csv.Error:
            raise GeoTopoError(
                f"'{path}' has unbalanced quotes in line {line:,} below its header. Close or remove them."
            ) from None


def _sizes(field: Any) -> np.ndarray:
    # A .csvt file beside the table may give a field another type than text.
    return np.diff(byte_runs(field)[0]) if field.schema.format == "u" else np.ones(len(field), int)


def _filled(fields: list[Any]) -> np.ndarray:
    """Which rows hold anything. A line of spaces comes as a row with only its first field."""
    first_field, sizes = fields[0], np.sum([_sizes(field) for field in fields], axis=0)
    filled = sizes > 0
    if len(alone := np.flatnonzero(filled & (sizes == _sizes(first_field)))):
        filled[alone] = [bool(str(cell).strip()) for cell in from_arrow(first_field)[alone]]
    return filled


def _cells(field: Any, is_spaced: bool) -> np.ndarray:
    """A column. `is_spaced` says that the table was typed with a space after each separator."""
    cells = from_arrow(field)
    if field.schema.format == "u":
        offsets, data = byte_runs(field)
        filled = np.diff(offsets) > 0
        cells[~filled] = None
        for row in np.flatnonzero(filled)[data[offsets[:-1][filled]] == ord("'")]:
            cells[row] = unguarded(cells[row])
        if is_spaced:
            cells[filled] = [_SPACED_CELL.sub(r"\1", cell) or None for cell in cells[filled]]
    return cells
