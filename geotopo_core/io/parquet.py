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

from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, from_lonlat, read_crs, to_lonlat
from ..progress import Progress
from ..utils.arrays import objects
from . import wkb
from .addresses import unreadable
from .arrow import BATCH_ROWS, collect_columns
from .layer import CrsLike, Layer, Wanted
from .tables import choose_fields

SUFFIXES = (".parquet", ".geoparquet", ".parq", ".pq")
# How writers say that the CRS is unknown.
_NO_CRS = ("NONE", "", "0", "-1", "EPSG:0", "SRID:0", "UNKNOWN")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parts_of(path: Path) -> list[Path]:
    """List the Parquet files: the path itself, or those in a folder and its partitions (`type=place`)."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") else []
    entries = (entry for entry in sorted(path.iterdir()) if "=" in entry.name or entry.is_file())
    return [part for entry in entries for part in parts_of(entry)]


def read_parquet(path: Path, wanted: Wanted | None, crs: CrsLike | None, progress: Progress) -> Layer:
    """Read a file, or a folder of parts. Without a stated `crs`, all parts are moved into the first one's."""
    paths = parts_of(path)
    try:
        with ExitStack() as stack:
            # Given a path, pyarrow can clash with the other copy of Arrow that is inside QGIS.
            parts = [pq.ParquetFile(stack.enter_context(file.open("rb")), pre_buffer=False) for file in paths]
            geometries = list(map(_geometry_column, parts))
            if len({(name, metadata.get("encoding", "WKB")) for name, metadata in geometries}) > 1:
                raise unreadable(path, "its files store geometry in different ways. Read each by itself")
            geometry_name, metadata = geometries[0]
            schema = pa.unify_schemas([_plain_schema(part) for part in parts], promote_options="permissive")
            # The box only repeats the geometry, as an index.
            index = metadata.get("covering", {}).get("bbox", {}).get("xmin", [None])[0]
            names = [name for name in schema.names if name not in (geometry_name, index)]
            names = choose_fields(wanted, not geometry_name, names)
            schema = pa.schema([field for field in schema if field.name in (*names, geometry_name)])
            columns, shapes = collect_columns(_batches(parts, schema, progress), names, geometry_name)
    except (OSError, KeyError, json.JSONDecodeError, pa.ArrowException) as error:
        raise unreadable(path, error) from error
    counts = [part.metadata.num_rows for part in parts]
    for key, values in _partitions([file.relative_to(path) for file in paths]).items():
        columns.setdefault(key, np.repeat(objects(values), counts))
    if shapes is None:
        return Layer(path.stem, columns=columns, path=path)
    if metadata.get("encoding", "WKB").upper() == "WKB":
        geometry = wkb.read(shapes, lambda rows: shapes.take(rows).to_pylist(), progress.paused())
    else:
        geometry = _from_geoarrow(shapes.combine_chunks(), metadata["encoding"])
    if not len(geometry):
        geometry = wkb.no_shapes_of(" ".join(metadata.get("geometry_types", ())))
    if crs is None:
        crs = _move_to_first_crs(path, geometry, [_crs_of(metadata) for _, metadata in geometries], counts)
    return Layer(path.stem, geometry, crs, columns, path)


def write_parquet(
    table: pa.Table, draft: Path, geometry_name: str | None, geometry_type: Any, crs: Any, progress: Progress
) -> None:
    """Write GeoParquet 1.0, or plain Parquet if there is no `geometry_name`."""
    if geometry_name:
        metadata: dict[str, Any] = {
            "encoding": "WKB",
            "geometry_types": [] if len(table) or geometry_type == "Unknown" else [geometry_type],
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
            crs = notes[key.encode()].decode() if kind == "projjson" else key if kind == "srid" else crs
            return column.name, {"crs": crs}
    return None, {}


def _crs_of(metadata: dict[str, Any]) -> str | None:
    crs = metadata.get("crs", WGS84)
    return None if str(crs).upper() in _NO_CRS else read_crs(crs).to_string()


def _move_to_first_crs(
    path: Path, geometry: np.ndarray, systems: list[str | None], counts: list[int]
) -> str | None:
    """Reproject the parts of `geometry` in place, and return their one CRS."""
    if None in systems and any(systems):
        raise GeoTopoError(
            f"Only some files in '{path}' state a coordinate system (CRS). Read each by itself."
        )
    for crs in set(systems) - {systems[0]}:
        rows = np.repeat([other == crs for other in systems], counts)

        def move(xy: np.ndarray, crs: str | None = crs) -> np.ndarray:
            return from_lonlat(to_lonlat(xy, crs), systems[0])

        part = geometry[rows]
        geometry[rows] = move(part) if part.ndim == 2 else shapely.transform(part, move)
    return systems[0]


def _plain_schema(part: pq.ParquetFile) -> pa.Schema:
    """Return the schema with categorical columns decoded, since each batch has codes of its own."""
    fields = []
    for field in part.schema_arrow:
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        fields.append((field.name, getattr(kind, "storage_type", kind)))
    return pa.schema(fields)


def _batches(parts: list[pq.ParquetFile], schema: pa.Schema, progress: Progress) -> Iterator[pa.RecordBatch]:
    """Yield the rows of all parts in one schema. A field that a part lacks is NULL."""
    yield pa.RecordBatch.from_pylist([], schema)
    for part, step in progress.steps(parts):
        names = [name for name in schema.names if name in part.schema_arrow.names]
        for index, batch in enumerate(part.iter_batches(BATCH_ROWS, columns=names, use_threads=False)):
            step(index * BATCH_ROWS / part.metadata.num_rows)
            columns = [batch[field.name] if field.name in names else pa.nulls(len(batch)) for field in schema]
            yield pa.record_batch(columns, schema.names).cast(schema)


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
    kind = shapely.GeometryType[encoding.upper().removeprefix("GEOARROW.")]
    return np.where(missing, np.array(None), shapely.from_ragged_array(kind, xy, offsets or None))
