"""Read layers through GDAL, batch by batch, so that a job can be cancelled."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..errors import GeoTopoError
from ..geodesy.ground import window_in
from ..progress import Progress
from . import shapefile
from .addresses import Address, explaining_errors, unreadable, zip_members
from .arrow import BATCH_ROWS, collect_columns, from_datetimes, from_wkb
from .fields import unique_names
from .geopackage import STYLES, recover_geopackage
from .layer import Layer, Wanted, fold_name
from .tables import choose_fields, located, required_fields, skip_title_rows

ERRORS = (DataSourceError, DataLayerError, pa.ArrowException)
# GDAL parses all of such a file each time that it opens it.
_SLOW_TO_OPEN = (".geojson", ".json", ".geojsonl", ".geojsons")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_STREAMED_ROWS = 1024
_FROM_1900_TO_1904 = timedelta(1462)

# FlatGeobuf's own batch reader puts geometries on the wrong rows after a feature that has none, and
# Feather's gives neither WKB nor ids.
pyogrio.set_gdal_config_options({"OGR_FLATGEOBUF_STREAM_BASE_IMPL": True, "OGR_ARROW_STREAM_BASE_IMPL": True})


def read_dataset(
    path: Path, address: Address, wanted: Wanted | None, row_numbers: bool, progress: Progress
) -> tuple[Layer, np.ndarray]:
    """Return the named layer, or else the only one with geometry, and the ids of its features."""
    recover_geopackage(path)
    with explaining_errors(path, *ERRORS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Measured|Several features with id")
        listed = [] if path.suffix.lower() in _SLOW_TO_OPEN else pyogrio.list_layers(_gdal_path(path))
        kinds = {str(name): kind for name, kind in listed if name != STYLES}
        if path.suffix.lower() in _WORKBOOKS:
            sheet = _read_workbook(path, list(kinds), address.layername, required_fields(wanted), progress)
            return sheet, np.arange(1, len(sheet) + 1)
        name = _choose_layer(path, kinds, address.layername, filter(kinds.get, kinds)) if kinds else None
        layer, ids = _read(path, name, wanted, address, progress)
    if wanted is None and not row_numbers and np.array_equal(ids, np.arange(1, len(ids) + 1)):
        keys = [key for key in ("fid", "fid_2") if layer.columns.get(key) is ids]
        layer = replace(layer, columns={k: v for k, v in layer.columns.items() if k not in keys})
    return layer, ids


def has_field(layer: Layer, field: str) -> bool:
    """Tell whether the layer's file has a field, whether or not that was read."""
    return field in pyogrio.read_info(layer.path, layer.name)["fields"]


def stream_texts(layer: Layer, field: str) -> Iterator[str]:
    """Read a further field of the layer's file in batches, with "" for NULL."""
    path, options = Path(layer.path or ""), {"read_geometry": False, "batch_size": _STREAMED_ROWS}
    dataset = pyogrio.open_arrow(path, layer=layer.name, columns=[field], use_pyarrow=True, **options)
    with explaining_errors(path, *ERRORS), dataset as (_, reader):
        for batch in reader:
            yield from (text or "" for text in batch[field].to_pylist())


def _gdal_path(path: Path) -> str:
    # GDAL looks no further than the top of a zip, and people zip the folder.
    folders = {name.rpartition("/")[0] for name in zip_members(path) if name.lower().endswith(".shp")}
    if len(folders) == 1 and (folder := folders.pop()):
        return f"/vsizip/{path}/{folder}"
    return f"/vsigzip/{path}" if path.suffix.lower() == ".gz" else str(path)


def _choose_layer(path: Path, layers: Iterable[str], name: str | None, likely: Iterable[str] = ()) -> str:
    """Return the layer of that name, or else the only likely one, or else the only one."""
    layers = list(layers)
    if name in layers:
        return str(name)
    options = [each for each in layers if fold_name(each) == fold_name(name)] if name else [*likely] or layers
    if len(options) == 1:
        return options[0]
    problem = f"has no layer '{name}'" if name else "holds several layers"
    raise GeoTopoError(
        f"'{path}' {problem}. Choose one of {', '.join(layers)}, "
        f"as in '{path.name}|layername={(options or layers or ['Sheet1'])[0]}'."
    )


def _read_workbook(
    path: Path, names: list[str], name: str | None, wanted: list[str], progress: Progress
) -> Layer:
    """Read the named sheet, or the one that holds the data among sheets of notes."""
    sheets, scores = {}, {}
    for each, step in progress.steps([_choose_layer(path, names, name)] if name else names):
        sheet = skip_title_rows(_read(path, each, None, Address(str(path)), step)[0], wanted)
        filled = np.array([sheet.texts(field) for field in sheet.columns], object).astype(bool).any(axis=0)
        sheets[each] = sheet = sheet.take(np.flatnonzero(filled))
        try:
            is_located = located(sheet, required=False).geometry is not None
        except GeoTopoError:
            is_located = True
        has_fields = bool(wanted) and set(map(fold_name, wanted)) <= set(map(fold_name, sheet.columns))
        scores[each] = (len(sheet) > 0, is_located + has_fields)
    likely = [each for each in sheets if scores[each] == max(scores.values())]
    sheet = sheets[_choose_layer(path, sheets, None, likely)]
    if _counts_from_1904(path):
        return replace(sheet, columns={field: _from_1904(cells) for field, cells in sheet.columns.items()})
    return sheet


def _counts_from_1904(path: Path) -> bool:
    """Tell whether a workbook has the date system of old Macs, which GDAL ignores."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
        return bool(re.search(rb"date1904=.(1|true)", archive.read("xl/workbook.xml")))
    return False


def _from_1904(cells: np.ndarray) -> np.ndarray:
    """Correct a column's dates. Among text, GDAL writes them as 2016/01/04."""
    if cells.dtype.kind == "M":
        return cells + np.timedelta64(_FROM_1900_TO_1904.days, "D")
    cells = cells.copy()
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and re.fullmatch(r"\d{4}/\d\d/\d\d( [\d:.]+)?", cell):
            with suppress(ValueError):  # text that only looks like a date
                day = date.fromisoformat(cell[:10].replace("/", "-")) + _FROM_1900_TO_1904
                cells[row] = f"{day:%Y/%m/%d}{cell[10:]}"
    return cells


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
        # Users see the primary key as a field, though GDAL does not.
        fields = list(dict.fromkeys(filter(None, [info["fid_column"], *info["fields"]])))
        count, stored = info["features"], choose_fields(wanted, not info["geometry_type"], fields)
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
        wkb_name = geometry_name if geometry_name in labels else None
        names = choose_fields(wanted, not wkb_name, list(meta["fields"])) if stored is None else stored

        def batches() -> Iterator[pa.RecordBatch]:
            rows = 0
            for batch in reader:
                rows += len(batch)
                progress(rows / max(count, rows + 100_000 * (count < 0), 1))
                yield pa.record_batch([_text(each, None if is_dbase else encoding) for each in batch], labels)

        # As text, times keep their offsets, which Arrow's type would drop where they differ.
        times = {field.name for field in reader.schema if _note(field, "GDAL:OGR:type") == "DateTime"}
        fields = [name for name in names if name in labels]
        schema = pa.schema(zip(labels, reader.schema.types, strict=True))
        columns, shapes = collect_columns(batches(), schema, [key, *fields], wkb_name)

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

    geometry = from_wkb(shapes, meta["geometry_type"], straightened, progress.paused()) if wkb_name else None
    columns = {field: columns.get(field, ids) for field in names}
    return Layer(name or path.stem, geometry, meta["crs"], columns, path), ids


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
