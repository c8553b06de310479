"""Read JSON with a record on each line, or an array of records, whatever the file is called.

Yelp's and Overture's dumps are flat records. Microsoft's buildings are GeoJSON features in a .csv.gz file.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import GeoTopoError
from ..geodesy.ground import WGS84
from ..progress import Progress
from ..utils.arrays import objects
from .addresses import content_name, content_suffix, open_text
from .arrow import BATCH_ROWS, from_arrow, to_arrow
from .delimited import SUFFIXES
from .layer import Layer

# A byte order mark, RFC 8142's record separator, and white space.
_PADDING = "\ufeff\x1e \t\r\n"
# The format is told from this much of the file's start.
_HEAD_CHARACTERS = 1 << 20


def is_json_records(path: Path, encoding: str | None) -> bool:
    """Tell whether the file holds records, and is neither a CSV file nor a single GeoJSON document."""
    suffix = content_suffix(path) if path.is_file() else ""
    if suffix not in (".json", *SUFFIXES):
        return suffix in (".jsonl", ".ndjson")
    with open_text(path, encoding) as (text, _):
        head = text.read(_HEAD_CHARACTERS).lstrip(_PADDING)
    # A document on several lines never has a line that is one whole object, with another straight after it.
    record = rf"\{{\s*\".*\}}[{_PADDING}]*" + ("\n[\x1e\\s]*\\{" if suffix == ".json" else "(\n|$)")
    return bool(re.match(rf"\[\s*\{{\s*\"|{record}", head))


def read_json_records(path: Path, encoding: str | None, progress: Progress) -> Layer:
    """Read the records. GeoJSON features give their geometry and their properties."""
    rows, shapes, has_features = list[dict[str, Any]](), list[Any](), False
    for record in _records(path, encoding, progress):
        if record.get("type") == "Feature":
            shapes.append(shapely.from_geojson(json.dumps(record.get("geometry")), on_invalid="ignore"))
            record, has_features = record.get("properties") or {}, True
        else:
            shapes.append(None)
        rows.append(record)
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: _column([row.get(name) for row in rows]) for name in progress.paused().each(names)}
    geometry, crs = (objects(shapes), WGS84) if has_features else (None, None)
    return Layer(content_name(path), geometry, crs, columns, path)


def _records(path: Path, encoding: str | None, progress: Progress) -> Iterator[dict[str, Any]]:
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


def _column(values: list[Any]) -> np.ndarray:
    return from_arrow(to_arrow(objects(values)))
