"""Read and write Parquet and GeoParquet through pyarrow, since many builds of GDAL lack them."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from ..geodesy.ground import WGS84, read_crs
from ..progress import Progress
from ..utils.arrays import objects
from . import wkb
from .addresses import unreadable
from .arrow import BATCH_ROWS, collect_columns
from .layer import Layer
from .tables import choose_fields

SUFFIXES = (".parquet", ".geoparquet", ".parq", ".pq")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parts_of(path: Path) -> list[Path]:
    """List the Parquet files: the path itself, or those in a folder and its partitions (`type=place`)."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") else []
    entries = (entry for entry in sorted(path.iterdir()) if "=" in entry.name or entry.is_file())
    return [part for entry in entries for part in parts_of(entry)]


def read_parquet(path: Path, wanted: list[str] | None, progress: Progress) -> Layer:
    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        yield _plain(pa.RecordBatch.from_pylist([], first.schema_arrow).select(names))
        for part, step in progress.steps(parts):
            for index, batch in enumerate(part.iter_batches(BATCH_ROWS, columns=names, use_threads=False)):
                step(index * BATCH_ROWS / part.metadata.num_rows)
                yield _plain(batch)

    paths = parts_of(path)
    try:
        with ExitStack() as stack:
            # Given a path, pyarrow can clash with the other copy of Arrow that is inside QGIS.
            files = [stack.enter_context(file.open("rb")) for file in paths]
            first, *_ = parts = [pq.ParquetFile(file, pre_buffer=False) for file in files]
            geometry_name, metadata = _geometry_column(first)
            # The box only repeats the geometry, as an index.
            index = metadata.get("covering", {}).get("bbox", {}).get("xmin", [None])[0]
            names = [name for name in first.schema_arrow.names if name not in (geometry_name, index)]
            names = choose_fields(wanted, not geometry_name, names)
            columns, shapes = collect_columns(
                batches([*names, geometry_name] if geometry_name else names), names, geometry_name
            )
    except (OSError, KeyError, json.JSONDecodeError, pa.ArrowException) as error:
        raise unreadable(path, error) from error
    for key, values in _partitions([file.relative_to(path) for file in paths]).items():
        columns.setdefault(key, np.repeat(objects(values), [part.metadata.num_rows for part in parts]))
    if shapes is None:
        return Layer(path.stem, columns=columns, path=path)
    if metadata.get("encoding", "WKB").upper() == "WKB":
        geometry = wkb.read(shapes, lambda rows: shapes.take(rows).to_pylist(), progress.paused())
    else:
        geometry = _from_geoarrow(shapes.combine_chunks(), metadata["encoding"])
    crs = metadata.get("crs", WGS84)
    return Layer(path.stem, geometry, crs and read_crs(crs).to_string(), columns, path)


def write_parquet(
    table: pa.Table, draft: Path, geometry_name: str | None, crs: Any, progress: Progress
) -> None:
    if geometry_name:
        metadata: dict[str, Any] = {
            "encoding": "WKB",
            "geometry_types": [],
            "crs": read_crs(crs).to_json_dict() if crs else None,
        }
        geo = {"version": "1.0.0", "primary_column": geometry_name, "columns": {geometry_name: metadata}}
        table = table.replace_schema_metadata({"geo": json.dumps(geo)})
    with draft.open("wb") as file, pq.ParquetWriter(file, table.schema) as writer:
        for batch in progress.each(table.to_batches(8 * BATCH_ROWS)):
            writer.write_batch(batch)


def _partitions(parts: list[Path]) -> dict[str, list[str | None]]:
    """Return each part's values of the fields that are stored as folder names, such as `category=cafe`."""
    named = [dict(folder.split("=", 1) for folder in part.parts[:-1]) for part in parts]
    return {
        key: [unquote(each.get(key, "")).removeprefix(_NULL_PARTITION) or None for each in named]
        for key in named[0]
    }


def _geometry_column(file: pq.ParquetFile) -> tuple[str | None, dict[str, Any]]:
    """Return the geometry column's name and metadata, from GeoParquet or Parquet's own geometry type."""
    notes = file.metadata.metadata or {}
    if b"geo" in notes:
        geo = json.loads(notes[b"geo"])
        return geo["primary_column"], geo["columns"][geo["primary_column"]]
    for column in file.schema:
        if (metadata := json.loads(column.logical_type.to_json())).get("Type") in ("Geometry", "Geography"):
            crs = metadata.get("crs") or WGS84
            kind, _, key = str(crs).partition(":")
            return column.name, {
                "crs": notes[key.encode()].decode() if kind == "projjson" else key if kind == "srid" else crs
            }
    return None, {}


def _plain(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Decode categorical columns, since each batch has codes of its own."""
    columns = [each.dictionary_decode() if pa.types.is_dictionary(each.type) else each for each in batch]
    return pa.record_batch(columns, batch.schema.names)


def _from_geoarrow(array: pa.Array, encoding: str) -> np.ndarray:
    if encoding.upper() == "WKT":
        return shapely.from_wkt(array.to_numpy(zero_copy_only=False), on_invalid="ignore")
    missing, offsets = array.is_null().to_numpy(zero_copy_only=False), list[np.ndarray]()
    while not (pa.types.is_struct(array.type) or pa.types.is_fixed_size_list(array.type)):
        offsets.insert(0, array.offsets.to_numpy())
        array = array.values
    if pa.types.is_struct(array.type):
        xy = np.column_stack([array.field(axis) for axis in "xyz" if axis in array.type.names])
    else:
        xy = np.asarray(array.values).reshape(len(array), -1)[:, :3]
    shapes = shapely.from_ragged_array(
        shapely.GeometryType[encoding.upper().removeprefix("GEOARROW.")], xy, offsets or None
    )
    return np.where(missing, np.array(None), shapes)
