"""What a shapefile needs beyond GDAL: its encoding, its short field names, and checks that nothing is cut."""

import codecs
import json
import re
import struct
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from ..defaults.files import SHAPEFILE_NAME_BYTES, SHAPEFILE_NAMES_SUFFIX, SHAPEFILE_TEXT_BYTES, SHORT_NAMES
from ..errors import GeoTopoError
from .addresses import PathLike, garbled, unreadable
from .arrow import iso_times, to_arrow
from .fields import unique_names
from .layer import Layer, whole_name


def code_page(path: Path, encoding: str | None) -> str | None:
    """Return the encoding by iconv's name. In QGIS, GDAL is set to ignore the .cpg file."""
    if not encoding and path.with_suffix(".cpg").exists():
        stated = path.with_suffix(".cpg").read_text("latin-1").strip()
        encoding = re.sub(r"^8859-?", "iso8859-", re.sub(r"^(ANSI |OEM )?(?=\d{3,4}$|65001)", "cp", stated))
    with suppress(LookupError):
        return codecs.lookup(encoding or "none").name.upper().replace("_", "-")
    return None


def check_read(path: Path, columns: dict[str, np.ndarray], encoding: str | None) -> None:
    """Refuse what GDAL accepts: a truncated part, and UTF-8 text that the header calls Latin-1."""
    if path.suffix == ".zip":
        return
    for part in filter(Path.exists, [path.with_suffix(".shp"), path.with_suffix(".dbf")]):
        with part.open("rb") as stream:
            header = stream.read(28).ljust(28, b"\xff")
        rows, start, width = struct.unpack_from("<IHH", header, 4)
        size = start + rows * width if part.suffix == ".dbf" else 2 * int.from_bytes(header[24:], "big")
        if part.stat().st_size < size:
            raise unreadable(path, f"'{part.name}' is cut short")
    if "UTF" not in (encoding or ""):
        texts = (text for each in columns.values() if each.dtype == object for text in each)
        accented = [text for text in texts if type(text) is str and not text.isascii()]
        for mistaken in ("latin-1", "cp1252") if accented else ():
            with suppress(UnicodeError):
                " ".join(accented).encode(mistaken).decode()
                raise garbled(path, accented[0], "utf-8")


def restore_names(layer: Layer) -> Layer:
    """Give GeoTopo's fields their whole names again."""
    names = {name: whole_name(name) for name in layer.columns}
    if layer.path and layer.path.suffix.lower() == ".shp":
        with suppress(OSError, ValueError):
            names |= json.loads(layer.path.with_suffix(SHAPEFILE_NAMES_SUFFIX).read_bytes())
    columns = {
        name if names[name] in layer.columns else names[name]: layer.columns[name] for name in layer.columns
    }
    return replace(layer, columns=columns)


def adapt(layer: Layer, qml: str | None, path: PathLike, draft: Path) -> tuple[Layer, str | None]:
    """Return the layer and its style with short field names. Whole names are kept beside the `draft`."""
    dimensions = shapely.get_dimensions(layer.shapes())
    if len(np.unique(dimensions[dimensions >= 0])) > 1:
        raise GeoTopoError(f"'{path}' cannot mix points, lines and polygons. Write a .gpkg file.")
    columns = [_for_dbase(values) for values in layer.columns.values()]
    for name, values in zip(layer.columns, columns, strict=True):
        if values.dtype.kind in "OU" and not _fits_dbase(to_arrow(values)):
            raise GeoTopoError(
                f"The shapefile '{path}' would cut the field '{name}' short: it takes text of at most "
                f"{SHAPEFILE_TEXT_BYTES} bytes. Write a .gpkg file."
            )
    # No other field may take one of the fixed short names, even where the layer lacks its owner.
    names = [SHORT_NAMES.get(name, name) for name in layer.columns]
    names = unique_names(names, set(SHORT_NAMES.values()) - set(names), SHAPEFILE_NAME_BYTES)
    short = {old: new for old, new in zip(layer.columns, names, strict=True) if old.startswith("gt_")}
    qml = qml and re.sub(r"\bgt_\w+", lambda name: short.get(name[0], name[0]), qml)
    if whole := {new: old for old, new in short.items() if whole_name(new) != old}:
        draft.with_suffix(SHAPEFILE_NAMES_SUFFIX).write_text(json.dumps(whole), encoding="utf-8")
    return replace(layer, columns=dict(zip(names, columns, strict=True))), qml


def _for_dbase(values: np.ndarray) -> np.ndarray:
    """Convert to text what a shapefile would round: times of day, and integers of 19 characters."""
    if values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] != "D":
        return iso_times(values)
    if values.dtype.kind in "iu" and np.ma.filled((values >= 10**18) | (values <= -(10**17)), False).any():
        return values.astype(str)
    return values


def _fits_dbase(array: pa.Array) -> bool:
    if pa.types.is_large_string(array.type):
        return (pc.max(pc.binary_length(array)).as_py() or 0) <= SHAPEFILE_TEXT_BYTES
    return not pa.types.is_binary(array.type)
