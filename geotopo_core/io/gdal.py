"""Read layers through GDAL, batch by batch, so that a job can be cancelled."""

import codecs
import re
import struct
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..geodesy.ground import window_in
from ..progress import Progress
from . import wkb
from .addresses import Address, GarbledText, unreadable
from .arrow import BATCH_ROWS, collect_columns
from .fields import unique_names
from .geopackage import STYLES
from .layer import Layer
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
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Measured")
            return {
                str(name): bool(kind) for name, kind in pyogrio.list_layers(_address(path)) if name != STYLES
            }
    except ERRORS as error:
        raise unreadable(path, error) from error


def read_dataset(
    path: Path, name: str | None, wanted: list[str] | None, address: Address, progress: Progress
) -> tuple[Layer, np.ndarray]:
    """Return the layer, and the ids of its features."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Measured|Several features with id")
            return _read(path, name, wanted, address, progress)
    except UnicodeDecodeError as error:
        raise GarbledText.at(path, error) from None
    except ERRORS as error:
        raise unreadable(path, error) from error


def _address(path: Path) -> str:
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        # GDAL looks no further than the top, and people zip the folder.
        with zipfile.ZipFile(path) as archive:
            names = (name for name in archive.namelist() if not name.startswith("__MACOSX"))
            folders = {name.rpartition("/")[0] for name in names if name.lower().endswith(".shp")}
        if len(folders) == 1 and (folder := folders.pop()):
            return f"/vsizip/{path}/{folder}"
    return f"/vsigzip/{path}" if path.suffix.lower() == ".gz" else str(path)


def _read(
    path: Path, name: str | None, wanted: list[str] | None, address: Address, progress: Progress
) -> tuple[Layer, np.ndarray]:
    encoding = address.encoding
    is_dbase = path.suffix.lower() in (".shp", ".dbf", ".zip", ".shz")
    code_page = _code_page(path, encoding) if is_dbase else None
    options: dict[str, Any] = {"layer": name, "encoding": code_page}
    count, stored = -1, None
    if path.suffix.lower() not in _SLOW_TO_OPEN:
        info = pyogrio.read_info(_address(path), **options)
        count, stored = info["features"], choose_fields(wanted, not info["geometry_type"], _fields(info))
        if info["geometry_type"] and (box := window_in(address.window, address.crs or info["crs"])):
            options, count = {**options, "bbox": box}, -1

    with pyogrio.open_arrow(
        _address(path), columns=stored, return_fids=True, batch_size=BATCH_ROWS, use_pyarrow=True, **options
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

        fields = [name for name in names if name in labels]
        columns, shapes = collect_columns(batches(), [key, *fields], geometry_name if has_geometry else None)

    ids = columns.pop(key)
    if is_dbase:
        _check_shapefile(path, columns, code_page)
    elif len(ids) < count:
        raise unreadable(path, f"it ends after {len(ids):,} of {count:,} features")

    def straightened(rows: np.ndarray) -> list[bytes | None]:
        if path.suffix.lower() == ".gpkg":  # which finds a feature by its id at once
            return pyogrio.raw.read(_address(path), columns=[], fids=ids[rows], layer=name)[2]
        return pyogrio.raw.read(_address(path), columns=[], **options)[2][rows]

    geometry = None if shapes is None else wkb.read(shapes, straightened, progress.paused())
    columns = {field: columns.get(field, ids) for field in names}
    return Layer(name or path.stem, geometry, meta["crs"], columns, path), ids


def _code_page(path: Path, encoding: str | None) -> str | None:
    """Return a shapefile's encoding by iconv's name. In QGIS, GDAL is set to ignore the .cpg file."""
    if not encoding and path.with_suffix(".cpg").exists():
        stated = path.with_suffix(".cpg").read_text("latin-1").strip()
        encoding = re.sub(r"^8859-?", "iso8859-", re.sub(r"^(ANSI |OEM )?(?=\d{3,4}$|65001)", "cp", stated))
    with suppress(LookupError):
        return codecs.lookup(encoding or "none").name.upper().replace("_", "-")
    return None


def _fields(info: dict[str, Any]) -> list[str]:
    """List the fields with the primary key, which users see as one though GDAL does not."""
    return list(dict.fromkeys(filter(None, [info["fid_column"], *info["fields"]])))


def _is_geometry(field: pa.Field) -> bool:
    extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return getattr(field.type, "extension_name", extension).endswith(".wkb")


def _text(array: pa.Array, encoding: str | None) -> pa.Array:
    """Decode a column of text. GDAL passes on whatever bytes a file holds, as if they were UTF-8."""
    if not pa.types.is_string(array.type):
        return array
    if not encoding:
        with suppress(pa.ArrowInvalid):
            array.validate(full=True)
            return array
    cells = array.view(pa.binary()).to_pylist()
    return pa.array(
        [cell if cell is None else cell.decode(encoding or "utf-8") for cell in cells], array.type
    )


def _check_shapefile(path: Path, columns: dict[str, np.ndarray], code_page: str | None) -> None:
    """Refuse what GDAL accepts: a truncated part, and UTF-8 text that the header calls Latin-1."""
    for part in filter(Path.exists, [path.with_suffix(".shp"), path.with_suffix(".dbf")]):
        with part.open("rb") as stream:
            header = stream.read(28).ljust(28, b"\xff")
        rows, start, width = struct.unpack_from("<IHH", header, 4)
        size = start + rows * width if part.suffix == ".dbf" else 2 * int.from_bytes(header[24:], "big")
        if path.suffix != ".zip" and part.stat().st_size < size:
            raise unreadable(path, f"'{part.name}' is cut short")
    if "UTF" not in (code_page or ""):
        texts = (text for each in columns.values() if each.dtype == object for text in each)
        accented = [text for text in texts if type(text) is str and not text.isascii()]
        for mistaken in ("latin-1", "cp1252") if accented and path.suffix != ".zip" else ():
            with suppress(UnicodeError):
                " ".join(accented).encode(mistaken).decode()
                raise GarbledText.near(path, accented[0], "utf-8")
