"""Parse the address of an input file, open it whether or not it is compressed, and explain a failure."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..errors import GeoTopoError

PathLike = str | os.PathLike[str]

_OPTION = re.compile(r"\|(layername|encoding|crs)=")
CSV_SUFFIXES = (".csv", ".tsv", ".txt")
PARQUET_SUFFIXES = (".parquet", ".geoparquet", ".parq", ".pq")
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
ZIP_START = b"PK\x03\x04"
# What a missing, truncated or damaged file raises, compressed or not.
FILE_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# Folders, and what macOS and publishers put beside the data.
_NOT_DATA = re.compile(
    r"/$|^__MACOSX/|(^|/)(\.|readme|licen[cs]e[^/]*(?<!\.shp|\.csv)$)|\.(pdf|md|html)$", re.IGNORECASE
)


@dataclass(frozen=True)
class Address:
    """A file, with what the user states about it: "venues.gpkg|layername=shops|crs=EPSG:3067".

    With a `window` of longitudes and latitudes, a reader may leave out what lies outside it.
    """

    path: str
    layername: str | None = None
    encoding: str | None = None
    crs: Any = None
    window: tuple[float, float, float, float] | None = None

    @classmethod
    def of(cls, source: PathLike) -> "Address":
        path, *options = _OPTION.split(os.fspath(source))
        given = {key: text for key, text in zip(options[::2], options[1::2], strict=True) if text}
        return cls(path, given.get("layername"), given.get("encoding"), given.get("crs"))


def input_files(source: Any) -> list[Path]:
    """List the files behind an input: an address, a Layer, or a list of those. Anything else has none."""
    if isinstance(source, list | tuple):
        return [file for each in source for file in input_files(each)]
    if isinstance(source, str | os.PathLike):
        return [Path(Address.of(source).path).expanduser()] if source else []
    return input_files([source.path, source.other_files]) if hasattr(source, "other_files") else []


def existing(path: PathLike) -> Path:
    """Return the absolute path of a local file. GDAL would also take a URL or a connection string."""
    found = Path(path).expanduser()
    if not str(path).strip() or not found.exists():
        raise GeoTopoError(f"The file '{path}' does not exist. Check the path.")
    return found.absolute()


def unreadable(path: Path, cause: object) -> GeoTopoError:
    """Make the error for an input that cannot be read."""
    # GDAL's advice on naming a driver is not for our users.
    reason = str(cause).split("; It might help")[0].rstrip(". ")
    return GeoTopoError(
        f"Could not read '{path}': {reason}. Check that the file is complete and opens in QGIS."
    )


class GarbledText(GeoTopoError):
    """A file's text is in another encoding than the one that it was read in."""


def garbled(path: Path, text: str, likely: str) -> GarbledText:
    """Make the error, quoting `text` and suggesting the encoding `likely`."""
    cure = "Save it again as UTF-8"
    if path.suffix.lower() in (".shp", ".dbf", ".zip"):
        cure = f"Write its code page, such as {likely.upper()}, into a .cpg file beside the .shp"
    if content_suffix(path) in CSV_SUFFIXES:
        cure = "Save it again as UTF-8, which Excel calls 'CSV UTF-8'"
    return GarbledText(
        f"The text of '{path}' is garbled (near {text[:60]!r}). {cure}. Or state its encoding, as in "
        f"'{path.name}|encoding={likely}', or in QGIS under the layer's Properties > Source."
    )


def zip_members(path: Path) -> list[str]:
    """List the data files in a .zip file, or [] for any other file."""
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        return [name for name in archive.namelist() if not _NOT_DATA.search(name)]


def parquet_parts(path: Path) -> list[Path]:
    """List the Parquet files: the path itself, or those in a folder and its partitions (`type=place`)."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in PARQUET_SUFFIXES and not path.name.startswith(".") else []
    entries = (entry for entry in sorted(path.iterdir()) if "=" in entry.name or entry.is_file())
    return [part for entry in entries for part in parquet_parts(entry)]


def content_suffix(path: Path) -> str:
    """Return the suffix of what a file holds: ".csv" for a.csv, a.csv.gz or a zip of one CSV file."""
    if path.suffix.lower() == ".zip":
        return Path(members[0]).suffix.lower() if len(members := zip_members(path)) == 1 else ""
    return Path(path.stem if path.suffix.lower() in _COMPRESSED_SUFFIXES else path.name).suffix.lower()


def content_name(path: Path) -> str:
    """Return a name for the layer in a file that may be compressed."""
    return path.name.partition(".")[0] if path.suffix.lower() in _COMPRESSED_SUFFIXES else path.stem


def decompressed(file: io.BufferedReader) -> Any:
    """Return a stream of a file's content, by its first bytes. A zip stands for its largest data file."""
    start = file.peek(4)[:4]
    if start == ZIP_START:
        archive = zipfile.ZipFile(file)
        data = max(archive.infolist(), key=lambda one: (not _NOT_DATA.search(one.filename), one.file_size))
        try:
            return archive.open(data)
        except RuntimeError:
            raise zipfile.BadZipFile("it has a password or a rare compression. Unpack it first") from None
    if start == b"\x28\xb5\x2f\xfd":
        import pyarrow

        return pyarrow.CompressedInputStream(file, "zstd")
    module = {b"\x1f\x8b\x08": gzip, b"BZh": bz2, b"\xfd7z": lzma}.get(start[:3])
    return module.open(file) if module else file


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[tuple[IO[str], Callable[[], float]]]:
    """Yield the text, and a function that tells what fraction of it has been read."""
    with explaining_errors(path), path.open("rb") as file:
        if file.peek(4).startswith(ZIP_START) and path.suffix.lower() != ".zip":
            raise GeoTopoError(f"'{path}' is a workbook or an archive. End its name in .xlsx, .ods or .zip.")
        size = path.stat().st_size
        yield (
            io.TextIOWrapper(decompressed(file), encoding or "utf-8", newline=""),
            lambda: file.tell() / size,
        )


@contextmanager
def explaining_errors(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Turn the errors of reading a file, and a reader's own `errors`, into ones that name the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        text = error.object[max(error.start - 15, 0) : error.end + 15]
        raise garbled(path, text.decode(errors="replace"), "utf-16" if b"\0" in text else "cp1252") from None
    except FILE_ERRORS + errors as error:
        raise unreadable(path, error) from error
