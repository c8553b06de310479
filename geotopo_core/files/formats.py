"""What the formats of layers cannot hold. The library and the plugin write through different GDALs."""

from pathlib import Path

from ..defaults.files import SHAPEFILE_TEXT_BYTES
from ..errors import GeoTopoError
from .atomic import PathLike

# FlatGeobuf's index would reorder the rows, and drop those without geometry.
FLATGEOBUF_OPTIONS = {"SPATIAL_INDEX": "NO"}
WKT_FIELD = "WKT"


def check_holds_tables(path: PathLike) -> None:
    if Path(path).suffix.lower() in (".shp", ".fgb"):
        raise GeoTopoError(f"'{path}' would be a table without geometry. End its name in .gpkg or .csv.")


def too_long_for_shapefile(path: PathLike, field: str) -> GeoTopoError:
    return GeoTopoError(
        f"The shapefile '{path}' would cut the field '{field}' short: it takes text of at most "
        f"{SHAPEFILE_TEXT_BYTES} bytes. Write a .gpkg file."
    )


def cannot_mix(path: PathLike) -> GeoTopoError:
    return GeoTopoError(f"'{path}' cannot mix points, lines and polygons. Write a .gpkg file.")
