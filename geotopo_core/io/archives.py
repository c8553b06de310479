"""Look inside zip files, and open text files that may be compressed."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from .addresses import GarbledText, unreadable

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.CompressedInputStream(file, "zstd"),
    ".zip": lambda file: zipfile.ZipFile(file).open(zip_members(Path(file.name))[0]),  # noqa: SIM115
}
# Folders, and what macOS and publishers put beside the data.
_NOT_DATA = re.compile(
    r"/$|^__MACOSX/|(^|/)(\.|readme|licen[cs]e[^/]*(?<!\.shp)$)|\.(pdf|md|html)$", re.IGNORECASE
)


def zip_members(path: Path) -> list[str]:
    """List the data files in a .zip file, or [] for any other file."""
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        return [name for name in archive.namelist() if not _NOT_DATA.search(name)]


def content_suffix(path: Path) -> str:
    """Return the suffix of what a file holds: ".csv" for a.csv, a.csv.gz or a zip of one CSV file."""
    if path.suffix.lower() == ".zip":
        return Path(members[0]).suffix.lower() if len(members := zip_members(path)) == 1 else ""
    return Path(path.stem if path.suffix.lower() in _DECOMPRESSORS else path.name).suffix.lower()


def content_name(path: Path) -> str:
    """Return a name for the layer in a file that may be compressed."""
    return path.name.partition(".")[0] if path.suffix.lower() in _DECOMPRESSORS else path.stem


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[tuple[IO[str], Callable[[], float]]]:
    """Yield the text, and a function that tells what fraction of it has been read."""
    try:
        with path.open("rb") as file:
            decompress, size = _DECOMPRESSORS.get(path.suffix.lower()), path.stat().st_size
            stream = decompress(file) if decompress else file
            yield io.TextIOWrapper(stream, encoding or "utf-8", newline=""), lambda: file.tell() / size
    except UnicodeDecodeError as error:
        raise GarbledText.at(path, error) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise unreadable(path, error) from error
