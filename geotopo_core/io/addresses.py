"""Parse the address of an input file, and explain why a file cannot be read."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import GeoTopoError

if TYPE_CHECKING:
    from .layer import CrsLike

PathLike = str | os.PathLike[str]

_OPTION = re.compile(r"\|(layername|encoding|crs)=")


@dataclass(frozen=True)
class Address:
    """A file, with what the user states about it: "venues.gpkg|layername=shops|crs=EPSG:3067".

    With a `window` of longitudes and latitudes, a reader may leave out what lies outside it.
    """

    path: str
    layername: str | None = None
    encoding: str | None = None
    crs: "CrsLike | None" = None
    window: tuple[float, float, float, float] | None = None

    @classmethod
    def of(cls, source: PathLike) -> "Address":
        path, *options = _OPTION.split(os.fspath(source))
        given = {key: text for key, text in zip(options[::2], options[1::2], strict=True) if text}
        return cls(path, given.get("layername"), given.get("encoding"), given.get("crs"))


def split_address(source: PathLike) -> tuple[str, str | None]:
    """Return the file and the layer name of "path|layername=x"."""
    address = Address.of(source)
    return address.path, address.layername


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

    @classmethod
    def near(cls, path: Path, text: str, likely: str = "cp1252") -> "GarbledText":
        """Make the error, quoting `text` and suggesting the encoding `likely`."""
        cure = "Save it again as UTF-8"
        if path.suffix.lower() in (".shp", ".dbf", ".zip"):
            cure = f"Write its code page, such as {likely.upper()}, into a .cpg file beside the .shp"
        if {".csv", ".tsv", ".txt"} & {suffix.lower() for suffix in path.suffixes}:
            cure = "Save it again as UTF-8, which Excel calls 'CSV UTF-8'"
        return cls(
            f"The text of '{path}' is garbled (near {text[:60]!r}). {cure}. Or state its encoding, as in "
            f"'{path.name}|encoding={likely}', or in QGIS under the layer's Properties > Source."
        )

    @classmethod
    def at(cls, path: Path, error: UnicodeDecodeError) -> "GarbledText":
        text = error.object[max(error.start - 15, 0) : error.end + 15]
        return cls.near(path, text.decode(errors="replace"), "utf-16" if b"\0" in text else "cp1252")
