"""Read CSV files as people save them, and JSON records whatever the file is called.

Every field of a CSV file is text, so that 007 and NA stay what they are. JSON has a record on each line, or
an array of them. Yelp's and Overture's are flat, and Microsoft's buildings are GeoJSON features in a .csv.gz.
"""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import shapely

from ..defaults.files import MAX_TITLE_ROWS
from ..errors import GeoTopoError
from ..geodesy.ground import WGS84
from ..progress import Progress
from ..utils.arrays import objects
from .addresses import CSV_SUFFIXES, content_name, content_suffix, garbled, open_text
from .arrow import BATCH_ROWS, collect_columns, from_values
from .layer import Layer, Wanted
from .tables import choose_fields, clean_names, is_header

_SEPARATORS = ",;\t|"
_BLOCK_CHARACTERS = 1 << 22
# A spreadsheet would run a cell that begins like this, so such a cell is written after an apostrophe.
_FORMULA = r"'*[=+\-@\t\r]"
_NEEDS_APOSTROPHE = re.compile(rf"(?![-+]\d*[.,]?\d+(?:[eE][-+]?\d+)?\Z){_FORMULA}")
_APOSTROPHE = f"^'({_FORMULA})"
# A byte order mark, RFC 8142's record separator, and white space.
_PADDING = "\ufeff\x1e \t\r\n"
# The format is told from this much of the file's start.
_HEAD_CHARACTERS = 1 << 20


def escape_formula(value: Any) -> Any:
    """Put an apostrophe before text such as =1+1 or @home, which a spreadsheet would run."""
    return f"'{value}" if isinstance(value, str) and _NEEDS_APOSTROPHE.match(value) else value


def read_delimited(path: Path, wanted: Wanted | None, encoding: str | None, progress: Progress) -> Layer:
    """Read the table, without its title and its empty rows."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # a district's outline is one cell

    def batches(block: str) -> Iterator[pa.RecordBatch]:
        done = 0
        while block := block + text.read(_BLOCK_CHARACTERS) + text.readline():
            progress(fraction_read())
            if cells := _parse_with_arrow(block, names, style):
                done += len(cells[0])
            else:
                cells, done = _parse_with_csv(path, block, text, len(names), style, done)
            yield _clean_cells(cells, names)
            block = ""

    with open_text(path, encoding) as (text, fraction_read):
        names, style, below = _read_header(path, text, wanted or ())
        schema = pa.schema(dict.fromkeys(names, pa.string()))
        columns = collect_columns(batches(below), schema, choose_fields(wanted, True, names))[0]
    return Layer(content_name(path), None, None, columns, path)


def is_json_records(path: Path, encoding: str | None) -> bool:
    """Tell whether the file holds records, and is neither a CSV file nor a single GeoJSON document."""
    suffix = content_suffix(path) if path.is_file() else ""
    if suffix not in (".json", *CSV_SUFFIXES):
        return suffix in (".jsonl", ".ndjson")
    with open_text(path, encoding) as (text, _):
        head = text.read(_HEAD_CHARACTERS).lstrip(_PADDING)
    # A document on several lines never has a line that is one whole object, with another straight after it.
    record = rf"\{{\s*\".*\}}[{_PADDING}]*" + ("\n[\x1e\\s]*\\{" if suffix == ".json" else "(\n|$)")
    return bool(re.match(rf"\[\s*\{{\s*\"|{record}", head))


def read_json_records(path: Path, encoding: str | None, progress: Progress) -> Layer:
    """Read the records. GeoJSON features give their geometry and their properties."""
    rows, shapes, has_features = list[dict[str, Any]](), list[Any](), False
    for record in _parse_json(path, encoding, progress):
        if record.get("type") == "Feature":
            shapes.append(shapely.from_geojson(json.dumps(record.get("geometry")), on_invalid="ignore"))
            record, has_features = record.get("properties") or {}, True
        else:
            shapes.append(None)
        rows.append(record)
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: from_values([row.get(name) for row in rows]) for name in progress.paused().each(names)}
    geometry, crs = (objects(shapes), WGS84) if has_features else (None, None)
    return Layer(content_name(path), geometry, crs, columns, path)


def _read_header(path: Path, text: IO[str], wanted: Wanted) -> tuple[list[str], dict[str, Any], str]:
    """Return the field names, the options for `csv.reader`, and the text that was read below the header."""
    lines = [line.removeprefix("\ufeff") for line in islice(text, MAX_TITLE_ROWS)]
    if not "".join(lines).strip():
        raise GeoTopoError(f"'{path}' is empty. Give it a header and one row for each item.")
    if "\0" in lines[0]:
        raise garbled(path, lines[0], "utf-16")
    options = []
    for row in (row for row, line in enumerate(lines) if line.strip()):
        unquoted = re.sub(r'"[^"]*"', "", lines[row])
        separator = max(_SEPARATORS, key=unquoted.count)
        style: dict[str, Any] = {"delimiter": separator, "skipinitialspace": f"{separator} " in unquoted}
        names = next(reader := csv.reader(lines[row:], **style))
        score = 2 if is_header(names, wanted) else sum(map(bool, names)) > 1
        options.append((score, names, style, "".join(lines[row + reader.line_num :])))
    _, names, style, below = max(options, key=lambda option: option[0])
    return clean_names(re.sub(_APOSTROPHE, r"\1", name) for name in names), style, below


def _parse_with_arrow(block: str, names: list[str], style: dict[str, Any]) -> list[pa.Array] | None:
    """Parse quickly. Return None unless each line is one whole row, since Arrow may then be wrong."""
    if not style["skipinitialspace"] and not block.count('"', block.rfind("\n", 0, -1) + 1) % 2:
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data := block.encode()),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                pyarrow.csv.ParseOptions(delimiter=style["delimiter"], newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
            if len(table) == np.count_nonzero(np.frombuffer(data, "u1", len(data) - 1) == 10) + 1:
                return [column.combine_chunks() for column in table.columns]
    return None


def _parse_with_csv(
    path: Path, block: str, rest: IO[str], width: int, style: dict[str, Any], done: int
) -> tuple[list[pa.Array], int]:
    """Parse any lines. Return the columns and the lines `done`. The last cell may continue in `rest`."""
    lines, rows = io.StringIO(block, newline="").readlines(), []
    reader = csv.reader(chain(lines, iter(rest.readline, "")), strict=True, **style)
    while (start := reader.line_num) < len(lines):
        try:
            row = next(reader)
        except csv.Error as error:
            # Within one line, as in `"Best" pizza`, a stray quote swallows no row.
            if reader.line_num > start + 1 or "end of data" in str(error):
                raise GeoTopoError(
                    f"'{path}' has unbalanced quotes in line {done + start + 1:,} below its header. "
                    "Close or remove them."
                ) from None
            row = next(csv.reader([lines[start].rstrip("\r\n")], **style))
        if len(row) > width and "".join(row[width:]).strip():
            raise GeoTopoError(
                f"'{path}' has more cells than its header in line {done + start + 1:,} below it "
                f"({lines[start].strip()[:80]!r}). Put text that holds {style['delimiter']!r} in double "
                "quotes, with no space before them."
            )
        rows.append(row if len(row) == width else (row + [""] * width)[:width])
    return [pa.array(column, pa.string()) for column in zip(*rows, strict=True)], done + reader.line_num


def _clean_cells(columns: list[pa.Array], names: list[str]) -> pa.RecordBatch:
    """Drop the empty rows, make empty cells NULL, and undo `escape_formula`."""
    filled = pc.not_equal(pc.utf8_trim_whitespace(columns[0]), "")
    for index, cells in enumerate(columns):
        is_filled = pc.not_equal(cells, "")
        filled = pc.or_(filled, is_filled) if index else filled
        if pc.any(pc.starts_with(cells, "'")).as_py():
            cells = pc.replace_substring_regex(cells, _APOSTROPHE, r"\1")
        columns[index] = pc.if_else(is_filled, cells, None)
    return pa.record_batch(columns, names).filter(filled)


def _parse_json(path: Path, encoding: str | None, progress: Progress) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as (text, fraction_read):
        for number, line in enumerate(text, 1):
            if number % BATCH_ROWS == 1:
                progress(fraction_read())
            if not (line := line.strip(_PADDING)):
                continue
            try:
                records = json.loads(line + text.read()) if line[0] == "[" else [json.loads(line)]
                yield from map(dict, records)
            except UnicodeDecodeError:
                raise
            except (ValueError, TypeError) as error:
                raise GeoTopoError(
                    f"'{path}' is JSON, but from line {number:,} it holds no whole record ({error}). "
                    "Check that the file is complete."
                ) from None
