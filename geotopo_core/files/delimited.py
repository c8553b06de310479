"""CSV files as people save them. GDAL parses them; this finds the line on which the table starts."""

import warnings
from collections.abc import Callable, Sequence
from itertools import accumulate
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
_HEAD_BYTES = 1 << 16


def read_delimited(
    path: Path, wanted: Sequence[str] | None, choose: Callable[[list[str]], list[str]], progress: Progress
) -> Layer:
    """The table without its empty rows. `choose` picks from the names of the fields."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Selecting .* as CSV field separator")
        address, bytes_read, size = _find_table(path, wanted or ()), 0, path.stat().st_size
        with open_batches(path, address, **_OPTIONS) as (meta, batches):
            names = tidy_names(map(unguarded, meta["fields"]))
            parts: dict[str, list[np.ndarray]] = {name: [] for name in choose(names)}
            for batch in batches:
                fields = dict(zip(names, batch.children, strict=True))
                sizes = sum(_sizes(field) for field in fields.values())
                for name, column in parts.items():
                    column.append(_cells(fields[name])[sizes > 0])
                bytes_read += np.sum(sizes) + len(batch) * len(names)
                progress(min(bytes_read / size, 1))
    return Layer(path.stem, columns={name: join_batches(column) for name, column in parts.items()}, path=path)


def _find_table(path: Path, wanted: Sequence[str]) -> str:
    """GDAL's address of the file from its header on. It takes the separator from the first line it sees."""
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    if not head.strip():
        raise GeoTopoError(f"'{path}' is empty. Give it a header and one row for each item.")
    if b"\0" in head:
        raise GeoTopoError(f"'{path}' is not text in UTF-8. Save it again as CSV; in Excel, as 'CSV UTF-8'.")
    lines = head.splitlines(keepends=True)[:MAX_TITLE_ROWS]
    widths = {}
    for line, offset in zip(lines, accumulate(map(len, lines), initial=0), strict=False):
        # GDAL would split a line that has no other separator at its spaces, as it would a title.
        if not any(separator in line for separator in b",;\t|"):
            continue
        address = f"CSV:/vsisubfile/{offset},{path}" if offset else f"CSV:{path}"
        try:
            with open_batches(path, address, **_OPTIONS) as (meta, _):
                names = list(meta["fields"])
        except GeoTopoError:
            continue
        if is_header(names, wanted):
            return address
        widths[address] = sum(not name.startswith("field_") for name in names)
    return next((address for address, width in widths.items() if width > 1), f"CSV:{path}")


def _sizes(field: Any) -> np.ndarray:
    # A .csvt file beside the table may give a field another type than text.
    return np.diff(byte_runs(field)[0]) if field.schema.format == "u" else np.ones(len(field), int)


def _cells(field: Any) -> np.ndarray:
    cells = from_arrow(field)
    if field.schema.format == "u":
        offsets, data = byte_runs(field)
        filled = np.diff(offsets) > 0
        cells[~filled] = None
        for row in np.flatnonzero(filled)[data[offsets[:-1][filled]] == ord("'")]:
            cells[row] = unguarded(cells[row])
    return cells
