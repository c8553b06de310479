"""Read and write Parquet and GeoParquet through pyarrow, since many builds of GDAL lack them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, read_crs, reproject
from ..progress import Progress
from .addresses import explaining_errors, parquet_parts
from .arrow import BATCH_ROWS, collect_columns, concatenate, from_wkb
from .layer import CrsLike, Layer, Wanted
from .tables import choose_fields

# How writers say that the CRS is unknown.
_NO_CRS = ("NONE", "", "0", "-1", "EPSG:0", "SRID:0", "UNKNOWN")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class _Part(NamedTuple):
    """One file of a data set. Some `fields` are stored as the names of `folders`, such as `category=cafe`."""

    file: Path
    fields: pa.Schema
    folders: dict[str, str | None]
    geometry_name: str | None
    metadata: dict[str, Any]


def read_parquet(path: Path, wanted: Wanted | None, crs: CrsLike | None, progress: Progress) -> Layer:
    """Read a file, or a folder of parts. Without a stated `crs`, all parts are moved into the first one's."""
    with explaining_errors(path, KeyError, json.JSONDecodeError, pa.ArrowException):
        parts = [_inspect(file, path) for file in progress.paused().each(parquet_parts(path))]
        schema = pa.unify_schemas([part.fields for part in parts], promote_options="permissive")
        names = choose_fields(wanted, not parts[0].geometry_name, schema.names)
        schema = pa.schema(map(schema.field, names))
        layers = [_read_part(part, schema, crs, step) for part, step in progress.steps(parts)]
    if len({(layer.geometry is None, layer.crs is None) for layer in layers}) > 1:
        raise GeoTopoError(
            f"Only some files in '{path}' have geometry and a coordinate system (CRS). Read each by itself."
        )
    columns = {name: concatenate([layer.columns[name] for layer in layers]) for name in names}
    geometry, crs = layers[0].geometry, layers[0].crs
    if geometry is not None and len(layers) > 1 and (layers := list(filter(len, layers))):
        are_points = all(layer.geometry is not None and layer.geometry.ndim == 2 for layer in layers)
        own = [(layer.centres() if are_points else layer.shapes(), layer.crs) for layer in layers]
        geometry = np.concatenate([reproject(shapes, own_crs, crs) for shapes, own_crs in own])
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


def _inspect(file: Path, root: Path) -> _Part:
    # Given a path, pyarrow can clash with the other copy of Arrow that is inside QGIS.
    with file.open("rb") as stream:
        source = pq.ParquetFile(stream)
    geometry_name, metadata = _geometry_column(source)
    # The box only repeats the geometry, as an index.
    index = metadata.get("covering", {}).get("bbox", {}).get("xmin", [None])[0]
    fields = [_plain(field) for field in source.schema_arrow if field.name not in (geometry_name, index)]
    folders = {}
    for key, _, value in (folder.partition("=") for folder in file.relative_to(root).parts[:-1]):
        if key not in source.schema_arrow.names:
            folders[key] = unquote(value).removeprefix(_NULL_PARTITION) or None
            fields.append(pa.field(key, pa.string()))
    return _Part(file, pa.schema(fields), folders, geometry_name, metadata)


def _read_part(part: _Part, schema: pa.Schema, crs: CrsLike | None, progress: Progress) -> Layer:
    """Read the fields of `schema`, a batch at a time. One that the part lacks is NULL."""

    def batches() -> Iterator[pa.RecordBatch]:
        stored = [name for name in schema.names if name in source.schema_arrow.names]
        for index, batch in enumerate(source.iter_batches(BATCH_ROWS, columns=stored, use_threads=False)):
            progress(index * BATCH_ROWS / source.metadata.num_rows)
            columns = [
                batch[name] if name in stored else pa.repeat(part.folders.get(name), len(batch))
                for name in schema.names
            ]
            yield pa.record_batch(columns, schema.names).cast(schema)

    names = schema.names
    with part.file.open("rb") as stream:
        source = pq.ParquetFile(stream, pre_buffer=False)
        if part.geometry_name:
            schema = schema.append(_plain(source.schema_arrow.field(part.geometry_name)))
        columns, shapes = collect_columns(batches(), schema, names, part.geometry_name)
    if shapes is None:
        return Layer(part.file.stem, columns=columns)
    geometry = _geometry_of(shapes, part.metadata, progress.paused())
    return Layer(part.file.stem, geometry, crs or _crs_of(part.metadata), columns)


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


def _plain(field: pa.Field) -> pa.Field:
    """Return a field as it is stored. Categories are decoded, since each batch has codes of its own."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    return pa.field(field.name, getattr(kind, "storage_type", kind))


def _geometry_of(column: pa.ChunkedArray, metadata: dict[str, Any], progress: Progress) -> np.ndarray:
    """Convert a column of WKB, WKT or GeoArrow's nested lists."""
    encoding, types = metadata.get("encoding", "WKB").upper(), " ".join(metadata.get("geometry_types", ()))
    if encoding == "WKB" or not len(column):
        return from_wkb(column, types, lambda rows: column.take(rows).to_pylist(), progress)
    if encoding == "WKT":
        return shapely.from_wkt(column.to_numpy(), on_invalid="ignore")
    array = column.combine_chunks()
    missing, offsets = array.is_null().to_numpy(zero_copy_only=False), list[np.ndarray]()
    while not (pa.types.is_struct(array.type) or pa.types.is_fixed_size_list(array.type)):
        offsets.insert(0, array.offsets.to_numpy())
        array = array.values
    if pa.types.is_struct(array.type):
        xy = np.column_stack([array.field(axis) for axis in "xyz" if axis in array.type.names])
    else:
        xy = np.asarray(array.values).reshape(len(array), -1)[:, :3]
    kind = shapely.GeometryType[encoding.removeprefix("GEOARROW.")]
    return np.where(missing, np.array(None), shapely.from_ragged_array(kind, xy, offsets or None))
