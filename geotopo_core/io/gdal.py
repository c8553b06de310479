"""Read layers through GDAL, batch by batch, so that a job can be cancelled."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..geodesy.ground import window_in
from ..progress import Progress
from . import shapefile, wkb
from .addresses import Address, explaining_errors, unreadable, zip_members
from .arrow import BATCH_ROWS, collect_columns, from_datetimes
from .fields import unique_names
from .geopackage import STYLES
from .layer import Layer, Wanted
from .tables import choose_fields

ERRORS = (DataSourceError, DataLayerError, OSError, pa.ArrowException)
# GDAL parses all of such a file each time that it opens it.
_SLOW_TO_OPEN = (".geojson", ".json", ".geojsonl", ".geojsons")

# FlatGeobuf's own batch reader puts geometries on the wrong rows after a feature that has none, and
# Feather's gives neither WKB nor ids.
pyogrio.set_gdal_config_options({"OGR_FLATGEOBUF_STREAM_BASE_IMPL": True, "OGR_ARROW_STREAM_BASE_IMPL": True})


def layers_in(path: Path) -> dict[str, bool]:
    """Map the name of each layer to whether it has geometry."""
    if path.suffix.lower() in _SLOW_TO_OPEN:
        return {}
    with _explaining_errors(path):
        layers = pyogrio.list_layers(_gdal_path(path))
    return {str(name): bool(kind) for name, kind in layers if name != STYLES}


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    with explaining_errors(path, *ERRORS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Measured|Several features with id")
        yield


def _gdal_path(path: Path) -> str:
    # GDAL looks no further than the top of a zip, and people zip the folder.
    folders = {name.rpartition("/")[0] for name in zip_members(path) if name.lower().endswith(".shp")}
    if len(folders) == 1 and (folder := folders.pop()):
        return f"/vsizip/{path}/{folder}"
    return f"/vsigzip/{path}" if path.suffix.lower() == ".gz" else str(path)


def read_dataset(
    path: Path, name: str | None, wanted: Wanted | None, address: Address, progress: Progress
) -> tuple[Layer, np.ndarray]:
    """Return the layer, and the ids of its features."""
    with _explaining_errors(path):
        return _read(path, name, wanted, address, progress)


def _read(
    path: Path, name: str | None, wanted: Wanted | None, address: Address, progress: Progress
) -> tuple[Layer, np.ndarray]:
    encoding = address.encoding
    is_dbase = path.suffix.lower() in (".shp", ".dbf", ".zip", ".shz")
    code_page = shapefile.code_page(path, encoding) if is_dbase else None
    options: dict[str, Any] = {"layer": name, "encoding": code_page}
    count, stored = -1, None
    if path.suffix.lower() not in _SLOW_TO_OPEN:
        info = pyogrio.read_info(_gdal_path(path), **options)
        count, stored = info["features"], choose_fields(wanted, not info["geometry_type"], _fields(info))
        if info["geometry_type"] and (box := window_in(address.window, address.crs or info["crs"])):
            options, count = {**options, "bbox": box}, -1

    with pyogrio.open_arrow(
        _gdal_path(path),
        columns=stored,
        return_fids=True,
        batch_size=BATCH_ROWS,
        use_pyarrow=True,
        datetime_as_string=True,
        **options,
    ) as (meta, reader):
        # A field may have the name that GDAL gives to the ids or to the geometry.
        key, geometry_name = unique_names(["id", "geometry"], taken=reader.schema.names)
        labels = [geometry_name if _is_geometry(field) else field.name for field in reader.schema]
        labels[labels.index(meta["fid_column"])] = key
        has_geometry = geometry_name in labels
        names = choose_fields(wanted, not has_geometry, list(meta["fields"])) if stored is None else stored

        def batches() -> Iterator[pa.RecordBatch]:
            rows = 0
            for batch in chain([pa.RecordBatch.from_pylist([], reader.schema)], reader):
                rows += len(batch)
                progress(rows / max(count, rows + 100_000 * (count < 0), 1))
                yield pa.record_batch([_text(each, None if is_dbase else encoding) for each in batch], labels)

        # As text, times keep their offsets, which Arrow's type would drop where they differ.
        times = {field.name for field in reader.schema if _note(field, "GDAL:OGR:type") == "DateTime"}
        fields = [name for name in names if name in labels]
        columns, shapes = collect_columns(batches(), [key, *fields], geometry_name if has_geometry else None)

    ids = columns.pop(key)
    for field in times & columns.keys():
        with suppress(ValueError):  # a leap second, or the year 0
            moments = [text and datetime.fromisoformat(text) for text in columns[field]]
            columns[field] = from_datetimes(moments)
    if is_dbase:
        shapefile.check_read(path, columns, code_page)
    elif len(ids) < count:
        raise unreadable(path, f"it ends after {len(ids):,} of {count:,} features")

    def straightened(rows: np.ndarray) -> list[bytes | None]:
        if path.suffix.lower() == ".gpkg":  # which finds a feature by its id at once
            return pyogrio.raw.read(_gdal_path(path), columns=[], fids=ids[rows], layer=name)[2]
        return pyogrio.raw.read(_gdal_path(path), columns=[], **options)[2][rows]

    geometry = None if shapes is None else wkb.read(shapes, straightened, progress.paused())
    if shapes is not None and not len(ids):
        geometry = wkb.no_shapes_of(meta["geometry_type"])
    columns = {field: columns.get(field, ids) for field in names}
    return Layer(name or path.stem, geometry, meta["crs"], columns, path), ids


def _fields(info: dict[str, Any]) -> list[str]:
    """List the fields with the primary key, which users see as one though GDAL does not."""
    return list(dict.fromkeys(filter(None, [info["fid_column"], *info["fields"]])))


def _note(field: pa.Field, key: str) -> str:
    return (field.metadata or {}).get(key.encode(), b"").decode()


def _is_geometry(field: pa.Field) -> bool:
    return getattr(field.type, "extension_name", _note(field, "ARROW:extension:name")).endswith(".wkb")


def _text(array: pa.Array, encoding: str | None) -> pa.Array:
    """Decode a column of text. GDAL passes on whatever bytes a file holds, as if they were UTF-8."""
    if not pa.types.is_string(array.type):
        return array
    if not encoding:
        with suppress(pa.ArrowInvalid):
            array.validate(full=True)
            return array
    cells, encoding = array.view(pa.binary()).to_pylist(), encoding or "utf-8"
    return pa.array([cell if cell is None else cell.decode(encoding) for cell in cells], array.type)
