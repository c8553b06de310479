"""What the formats of layers cannot hold. The library and the plugin write through different GDALs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from ..defaults.files import SHAPEFILE_TEXT_BYTES
from ..errors import GeoTopoError
from ..layer import Layer
from .atomic import PathLike

# FlatGeobuf's index would reorder the rows, and drop those without geometry.
FLATGEOBUF_OPTIONS = {"SPATIAL_INDEX": "NO"}
WKT_FIELD = "WKT"


def check_holds_tables(path: PathLike) -> None:
    if Path(path).suffix.lower() in (".shp", ".fgb"):
        raise GeoTopoError(f"'{path}' would be a table without geometry. End its name in .gpkg or .csv.")


def unwritable_rows(geometry: np.ndarray | None) -> np.ndarray:
    """Rows with a coordinate that is no number. Most formats refuse those, so they get no geometry."""
    if geometry is None:
        return np.empty(0, int)
    if geometry.ndim == 2:
        return np.flatnonzero(~np.isfinite(geometry.sum(axis=1)))
    xy, rows = shapely.get_coordinates(geometry, return_index=True)
    return np.unique(rows[~np.isfinite(xy.sum(axis=1))])


def writable(layer: Layer) -> Layer:
    if layer.geometry is None or not len(rows := unwritable_rows(layer.geometry)):
        return layer
    geometry = layer.geometry.copy()
    geometry[rows] = None
    return replace(layer, geometry=geometry)


def too_long_for_shapefile(path: PathLike, field: str) -> GeoTopoError:
    return GeoTopoError(
        f"The shapefile '{path}' would cut the field '{field}' short: it takes text of at most "
        f"{SHAPEFILE_TEXT_BYTES} bytes. Write a .gpkg file."
    )


def cannot_mix(path: PathLike) -> GeoTopoError:
    return GeoTopoError(f"'{path}' cannot mix points, lines and polygons. Write a .gpkg file.")


def is_extract(path: Path) -> bool:
    return path.suffix.lower() in (".pbf", ".osm")
