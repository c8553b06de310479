"""Finding the header and the coordinates of a plain table, whether GDAL or QGIS parsed it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely

from ..defaults.files import MAX_TITLE_ROWS
from ..errors import GeoTopoError
from ..layer import RADIUS, Layer, fold_name
from ..spatial.ground import WGS84
from ..spatial.matching import swapped
from .fields import unique_names

# Better names come first. A column's name is one of these words, with any others around it.
_AXIS_WORDS = (
    (
        "longitude lon lng long longitud longitudine längengrad lengtegraad pituusaste "
        "долгота 经度 経度 경도",
        "latitude lat latitud latitudine breitengrad breedtegraad leveysaste широта 纬度 緯度 위도",
    ),
    ("x xcoord easting", "y ycoord northing"),
)
_UNITS = {"deg", "degree", "degrees", "dd", "decimal", "wgs", "84", "epsg", "4326", "e", "n"}
_WKT_NAMES = ("wkt", "geometry", "geom", "the_geom")
_ANGLE = re.compile(
    r"""'?(?P<before>[nsew])?\s*(?P<sign>[-+])?\s*(?P<degrees>\d+\.?\d*|\.\d+)\s*
    (?:[°º]\s*(?:(?P<minutes>\d+\.?\d*)\s*['′’]\s*(?:(?P<seconds>\d+\.?\d*)\s*(?:["″”]|'')\s*)?)?)?
    (?P<after>[nsew])?""",
    re.VERBOSE | re.IGNORECASE,
)


def coordinate_fields(names: Iterable[str]) -> list[str]:
    """The fields that `located` may need. There are none if the names hold no coordinates."""
    names = list(names)
    pairs = _coordinate_pairs(names)
    return [name for pair in pairs for name in pair] or [n for n in names if fold_name(n) in _WKT_NAMES][:1]


def choose_fields(wanted: Iterable[str] | None, is_table: bool, names: list[str]) -> list[str]:
    """The fields to read. If one is missing, all of them, so that the message can list them."""
    needed = set(map(fold_name, wanted or ()))
    coordinates = coordinate_fields(names) if is_table else []
    if wanted is None or not needed <= set(map(fold_name, names)) or (is_table and not coordinates):
        return names
    return [name for name in names if fold_name(name) in {*needed, RADIUS} or name in coordinates]


def located(layer: Layer) -> Layer:
    """The layer itself if it has geometry, else the same rows with the locations that its columns give."""
    if layer.geometry is not None:
        return layer
    layer = under_header(layer)[0]
    pairs = _coordinate_pairs(list(layer.columns))
    if not pairs:
        return _from_wkt(layer)
    xy, *others = (np.column_stack([_coordinates(layer, name) for name in pair]) for pair in pairs)
    if not all(np.array_equal(xy, other, equal_nan=True) for other in others):
        listed = "; ".join(f"'{x}' and '{y}'" for x, y in pairs)
        raise GeoTopoError(
            f"Layer '{layer.name}' has several pairs of coordinate columns ({listed}). Name the right pair "
            "'lon' and 'lat', and no other."
        )
    # Exports write 0, 0 for a location that is not known.
    xy[~np.isfinite(xy).all(axis=1) | (xy == 0).all(axis=1)] = np.nan
    in_degrees = _split_name(pairs[0][0], _AXIS_WORDS[0][0]) is not None
    return _with_crs(replace(layer, geometry=xy, crs=None if in_degrees else layer.crs), xy, pairs[0])


def under_header(layer: Layer, wanted: Iterable[str] = ()) -> tuple[Layer, int]:
    """A table with its real header where a title was taken for it, and the number of rows above the data.

    Those rows stay, emptied, so that the others keep their numbers.
    """
    if not is_header(layer.columns, wanted):
        top = layer.take(np.arange(min(len(layer), MAX_TITLE_ROWS)))
        for row, names in enumerate(zip(*map(top.texts, top.columns), strict=True), 1):
            if is_header(names, wanted):
                columns = [np.array(values.tolist(), object) for values in layer.columns.values()]
                for values in columns:
                    values[:row] = None
                return replace(layer, columns=dict(zip(tidy_names(names), columns, strict=True))), row
    return layer, 0


def is_header(names: Iterable[str], wanted: Iterable[str] = ()) -> bool:
    """Whether these cells name coordinates, or all of the fields that are wanted."""
    names, needed = list(names), set(map(fold_name, wanted))
    return bool(coordinate_fields(names)) or (bool(needed) and needed <= set(map(fold_name, names)))


def tidy_names(names: Iterable[str]) -> list[str]:
    return unique_names(name.strip() or f"field_{number}" for number, name in enumerate(names, 1))


def _split_name(name: str, axis_words: str) -> tuple[str, ...] | None:
    """The other words of a name that has one of `axis_words`: ("pickup",) for PickupLongitude."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFC", name))
    words, axis = re.findall(r"[^\W\d_]+|\d+", spaced.casefold()), axis_words.split()
    if not any(word in axis for word in words):
        return None
    return tuple(word for word in words if word not in axis and word not in _UNITS)


def _coordinate_pairs(names: list[str]) -> list[tuple[str, str]]:
    """The pairs of columns with the best claim. Plain `lon` and `lat` beat `user_lon` and `user_lat`."""
    for x_words, y_words in _AXIS_WORDS:
        xs, ys = (
            {n: rest for n in names if (rest := _split_name(n, w)) is not None} for w in (x_words, y_words)
        )
        pairs = [(x, y) for x in xs for y in ys if x != y and xs[x] == ys[y]]
        # A repeated header comes as lon and lon_2.
        plain = [pair for pair in pairs if xs[pair[0]] in ((), ("2",))]
        if pairs:
            return plain or pairs
    return []


def _coordinates(layer: Layer, name: str) -> np.ndarray:
    values = layer.columns[name]
    if values.dtype.kind in "iuf":
        return layer.numbers(name)
    try:
        return values.astype(float)
    except (ValueError, TypeError):
        texts = layer.texts(name)
    numbers = np.fromiter(map(_coordinate, texts), float, len(texts))
    unread = [texts[row] for row in np.flatnonzero(np.isnan(numbers)) if re.search(r"\d", texts[row])]
    # A few bad rows are counted as having no location. Many mean that the column has been mangled.
    if len(unread) > max(np.isfinite(numbers).sum(), 20) / 20 or (unread and np.isnan(numbers).all()):
        raise GeoTopoError(
            f"Field '{name}' of layer '{layer.name}' has {len(unread):,} values that are not coordinates, "
            f"such as {unread[0]!r} in row {texts.index(unread[0]) + 1:,}. Write them like -122.4194."
        )
    return numbers


def _coordinate(text: str) -> float:
    # Degrees have no thousands, so a comma is a decimal one.
    text = text.replace(",", ".")
    try:
        return float(text if text.isascii() else unicodedata.normalize("NFKC", text))
    except ValueError:
        angle = _ANGLE.fullmatch(text.strip().replace("−", "-").replace("–", "-"))
    if not angle:
        return np.nan
    size = float(angle["degrees"]) + float(angle["minutes"] or 0) / 60 + float(angle["seconds"] or 0) / 3600
    negative = angle["sign"] == "-" or (angle["before"] or angle["after"] or "").upper() in ("S", "W")
    return -size if negative else size


def _from_wkt(layer: Layer) -> Layer:
    for name in coordinate_fields(layer.columns):
        texts = np.array([text.removeprefix("SRID=4326;") or None for text in layer.texts(name)], object)
        shapes = shapely.from_wkt(texts, on_invalid="ignore")
        if not shapely.is_missing(shapes).all() or not len(shapes):
            columns = {other: values for other, values in layer.columns.items() if other != name}
            drawn = replace(layer, geometry=shapes, columns=columns)
            return _with_crs(drawn, shapely.get_coordinates(shapes), (name,))
    fields = ", ".join(f"'{name}'" for name in layer.columns) or "none"
    hint = " If that is a title, delete the lines above the header." if len(layer.columns) == 1 else ""
    raise GeoTopoError(
        f"Layer '{layer.name}' has no geometry and no coordinate columns. Its fields are: {fields}.{hint} "
        "Give it a header with two columns named 'lon' and 'lat', in WGS 84 degrees."
    )


def _with_crs(layer: Layer, xy: np.ndarray, fields: tuple[str, ...]) -> Layer:
    """The layer in WGS 84 unless it has a coordinate system. Then most coordinates must be degrees."""
    if layer.crs:
        return layer
    size = np.abs(xy[np.isfinite(xy[:, 0])])
    if 2 * np.count_nonzero((size[:, 0] <= 360) & (size[:, 1] <= 90)) >= len(size):
        return replace(layer, crs=WGS84)
    if 2 * np.count_nonzero((size[:, 0] <= 90) & (size[:, 1] <= 180)) >= len(size):
        raise swapped(layer)
    x, y = xy[np.nanargmax(np.abs(xy).sum(axis=1))]
    raise GeoTopoError(
        f"Layer '{layer.name}' has coordinates such as {x:.10g}, {y:.10g} in "
        f"{' and '.join(map(repr, fields))}. They are not degrees, and a table does not say its coordinate "
        "system (CRS). Add it to QGIS as delimited text with its CRS, or give longitude and latitude."
    )
