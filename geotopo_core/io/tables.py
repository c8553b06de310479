"""Find the header and the coordinates of a table that has no geometry, and parse them from its cells."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import shapely

from ..defaults.files import MAX_TITLE_ROWS
from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, read_crs
from ..utils.arrays import objects
from .arrow import from_arrow
from .fields import unique_names
from .guesses import GUESS_FIELDS, with_typed_locations
from .layer import Layer, Wanted, are_related, fold_name, swapped_axes_error
from .values import as_text

# Better names come first. A column's name is one of these words, with any others around it.
_AXIS_WORDS = (
    (
        "longitude lon lng long longitud longitudine längengrad lengtegraad pituusaste "
        "долгота 经度 経度 경도",
        "latitude lat latitud latitudine breitengrad breedtegraad leveysaste широта 纬度 緯度 위도",
    ),
    ("x xcoord easting", "y ycoord northing"),
)
_UNITS = {"deg", "degree", "degrees", "dd", "decimal", "wgs", "84", "epsg", "4326", "e", "n", "gps"}
# GDAL, QGIS and GeoTopo write a layer's own geometry under this name, so it beats any other column.
WKT_FIELD = "WKT"
_SHAPE_NAMES = ("wkt", "geometry", "geom", "the_geom", "wkb_geometry", "geo_shape", "geo shape")
_MAY_BE_A_PAIR = re.compile("location|point|position|coord", re.IGNORECASE)
_X_FIRST = re.compile(r"(lon|lng).*lat|x\W?y", re.IGNORECASE)
_SAMPLE_ROWS = 30
_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_ANGLE = re.compile(
    rf"""'?(?P<before>[nsew])?\s*(?P<sign>[-+])?\s*(?P<degrees>{_NUMBER})\s*
    (?:(?:[°º]|deg)\s*(?:(?P<minutes>{_NUMBER})\s*['′’]\s*(?:(?P<seconds>{_NUMBER})\s*(?:["″”]|'')\s*)?)?)?
    (?P<after>[nsew])?(?:orth|outh|ast|est)?""",
    re.VERBOSE | re.IGNORECASE,
)
_ACCOUNTING_NEGATIVE = re.compile(rf"^\(({_NUMBER})\)$|^({_NUMBER})-$")
_DECIMAL = r"[-+−]?\d{1,3}\.\d+"
_SEXAGESIMAL = r"""\d[\d.]*\s*(?:°|º|deg)[\d.'"′″’”\s]*[NSEW]"""
_PAIRS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        # Alone, or in brackets below an address. A list in square brackets is GeoJSON's, with x first.
        rf"\[\s*(?P<x>{_DECIMAL})[\s,]+(?P<y>{_DECIMAL})(?:[\s,]+-?[\d.]+)?\s*\]",
        rf"(?:.*\(|geo:)?\s*(?P<a>{_DECIMAL})°?[\s,;]+(?P<b>{_DECIMAL})°?\s*\)?",
        rf"(?P<a>{_SEXAGESIMAL})[\s,;]+(?P<b>{_SEXAGESIMAL})",
        rf".*POINT ?\((?P<x>{_DECIMAL}) (?P<y>{_DECIMAL})\)",
        rf"""\{{(?=.*['"]lat\w*['"]: ?['"]?(?P<y>{_DECIMAL}))"""
        rf"""(?=.*['"]l(?:on|ng)\w*['"]: ?['"]?(?P<x>{_DECIMAL})).*""",
    )
]
_SHAPE = re.compile(
    r"(?P<wkt>(?:SRID=\d+;)?\s*(?:multi)?(?:point|linestring|polygon|geometrycollection)[ zm]*(?:\(|empty))"
    r"|(?P<hex>0[01][0-9a-f]{40,}\Z)|(?P<json>\{.*['\"]coordinates['\"])",
    re.IGNORECASE | re.DOTALL,
)


def coordinate_fields(names: Iterable[str]) -> list[str]:
    """Return the fields whose names say that they hold locations."""
    names = list(names)
    paired = [name for pair in _coordinate_pairs(names) for name in pair]
    signs = [sign for name, sign in _hemisphere_fields(names).items() if name in paired]
    return [*paired, *signs, *(name for name in names if fold_name(name) in _SHAPE_NAMES)]


def required_fields(wanted: Wanted | None) -> list[str]:
    """Return the names among the wanted fields, without the patterns."""
    return [name for name in wanted or () if isinstance(name, str)]


def choose_fields(wanted: Wanted | None, is_table: bool, names: list[str]) -> list[str]:
    """Return the fields to read. If a wanted one is missing, that is all, so that the error can list them."""
    needed, locations = required_fields(wanted), coordinate_fields(names) if is_table else []
    if wanted is None or not _has_all(names, needed) or (is_table and not locations):
        return names
    needed += GUESS_FIELDS
    patterns = [each for each in wanted if isinstance(each, re.Pattern)] + [_MAY_BE_A_PAIR] * is_table
    needed += [name for name in names if any(pattern.search(fold_name(name)) for pattern in patterns)]
    return [name for name in names if name in locations or any(are_related(name, each) for each in needed)]


def located(layer: Layer, required: bool = True) -> Layer:
    """Give a table the geometry that its columns hold. Located photos follow their gt_lon and gt_lat."""
    if (layer := parse_geometry_column(layer)).geometry is not None:
        return with_typed_locations(layer)
    layer = skip_title_rows(layer)
    found: dict[tuple[str, ...], np.ndarray] = {
        pair: np.column_stack([_coordinates(layer, name) for name in pair])
        for pair in _coordinate_pairs(list(layer.columns))
    }
    # Cities publish x and y in a grid of their own, beside a column in degrees.
    if not any(layer.crs or _are_within(xy, 360, 360) for xy in found.values()):
        found = dict(_pairs_in_one_column(layer)) or found
    if not found and required:
        fields = ", ".join(f"'{name}'" for name in layer.columns) or "none"
        hint = " If that is a title, delete the lines above the header." if len(layer.columns) == 1 else ""
        raise GeoTopoError(
            f"Layer '{layer.name}' has no geometry and no coordinate columns. Its fields are: {fields}."
            f"{hint} Give it a header with two columns named 'lon' and 'lat', in WGS 84 degrees."
        )
    if not found:
        return layer
    (fields_used, xy), *others = found.items()
    if not all(np.allclose(xy, other, 0, 1e-5, equal_nan=True) for _, other in others):
        listed = "; ".join(" and ".join(map(repr, each)) for each in found)
        raise GeoTopoError(
            f"Layer '{layer.name}' has several pairs of coordinates ({listed}). Keep one, or name the right "
            "columns 'lon' and 'lat', and no others."
        )
    # Exports write 0, 0 for a location that is not known.
    xy[~np.isfinite(xy).all(axis=1) | (xy == 0).all(axis=1)] = np.nan
    says_degrees = _split_name(fields_used[0], _AXIS_WORDS[1][0]) is None and _are_within(xy, 360, 360)
    crs = None if says_degrees and layer.crs and read_crs(layer.crs).is_projected else layer.crs
    return _with_crs(replace(layer, geometry=xy, crs=crs), xy, fields_used)


def parse_geometry_column(layer: Layer) -> Layer:
    """Turn a table's column of WKT, WKB or GeoJSON into its geometry. Any other layer is unchanged."""
    if layer.geometry is not None:
        return layer
    has_pair = bool(_coordinate_pairs(list(layer.columns)))
    best_first = sorted(layer.columns, key=lambda name: name != WKT_FIELD)
    named_so = [name for name in best_first if fold_name(name) in _SHAPE_NAMES]
    for name in named_so if has_pair else dict.fromkeys(named_so + best_first):
        sample = _sample(layer, name)
        holds_shapes = 2 * len(list(filter(_SHAPE.match, sample))) > len(sample)
        if not holds_shapes and (sample or has_pair or name != WKT_FIELD):
            continue
        # Points are read quicker from the two columns.
        if has_pair and name != WKT_FIELD and not shapely.get_dimensions(_parse_shapes(sample)[0]).any():
            continue
        shapes, named = _parse_shapes(layer.texts(name))
        xy, crs = shapely.get_coordinates(shapes), layer.crs or named
        if has_pair and not (crs or _are_within(xy, 360, 90)):
            continue
        columns = {other: values for other, values in layer.columns.items() if other != name}
        return _with_crs(replace(layer, geometry=shapes, crs=crs, columns=columns), xy, (name,))
    return layer


def skip_title_rows(layer: Layer, wanted: Wanted = ()) -> Layer:
    """Find the real header where a title was taken for it. Rows above the data are emptied, not removed."""
    if not is_header(layer.columns, wanted):
        top = layer.take(np.arange(min(len(layer), MAX_TITLE_ROWS)))
        for row, names in enumerate(zip(*map(top.texts, top.columns), strict=True), 1):
            if is_header(names, wanted):
                columns = [np.array(values.tolist(), object) for values in layer.columns.values()]
                for values in columns:
                    values[:row] = None
                return replace(layer, columns=dict(zip(clean_names(names), columns, strict=True)))
    return layer


def is_header(names: Iterable[str], wanted: Wanted = ()) -> bool:
    """Tell whether these cells name coordinates, or all of the fields that are wanted."""
    names, needed = list(names), required_fields(wanted)
    if _coordinate_pairs(names) or (needed and _has_all(names, needed)):
        return True
    # Beside a number, "geometry" is a word in a row of data.
    return bool(coordinate_fields(names)) and not any(map(str.isdigit, names))


def clean_names(names: Iterable[str]) -> list[str]:
    """Make unique field names of a header's cells. A blank one is named by its position."""
    return unique_names(name.strip() or f"field_{number}" for number, name in enumerate(names, 1))


def _has_all(names: list[str], needed: list[str]) -> bool:
    return all(any(are_related(name, each) for name in names) for each in needed)


def _sample(layer: Layer, name: str) -> list[str]:
    """Return the first values of a column of text that are not NULL."""
    cells = layer.columns[name] if layer.columns[name].dtype.kind in "OU" else ()
    return list(islice(filter(None, map(as_text, cells)), _SAMPLE_ROWS))


def _pairs_in_one_column(layer: Layer) -> Iterator[tuple[tuple[str, ...], np.ndarray]]:
    for name in layer.columns:
        placed = np.isfinite(_parse_pairs(_sample(layer, name), False)).all(axis=1)
        # Beside an address, many cells may lack the coordinates.
        if 4 * placed.sum() > len(placed):
            yield (name,), _parse_pairs(layer.texts(name), bool(_X_FIRST.search(name)))


def _hemisphere_fields(names: Iterable[str]) -> dict[str, str]:
    """Map coordinate fields to their hemisphere fields, such as exiftool's GPSLatitudeRef."""
    owners = {re.sub(r"(?i)[ _]?ref$", "", name): name for name in names if name.lower().endswith("ref")}
    return {name: owners[name] for name in names if name in owners}


def _split_name(name: str, axis_words: str) -> tuple[str, ...] | None:
    """Return the other words of a name that has one of `axis_words`: ("pickup",) for PickupLongitude."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFC", name))
    words, axis = re.findall(r"[^\W\d_]+|\d+", spaced.casefold()), axis_words.split()
    if not any(word in axis for word in words):
        return None
    return tuple(word for word in words if word not in axis and word not in _UNITS)


def _coordinate_pairs(names: list[str]) -> list[tuple[str, str]]:
    """Return the best-named pairs of x and y fields. `lon` and `lat` beat `user_lon` and `user_lat`."""
    signs = _hemisphere_fields(names).values()
    names = [name for name in names if name not in signs]
    # Located photos have these, and their own lon and lat are blank where the location is a guess.
    if {"gt_lon", "gt_lat"} <= set(names):
        return [("gt_lon", "gt_lat")]
    for x_words, y_words in _AXIS_WORDS:
        xs = {name: rest for name in names if (rest := _split_name(name, x_words)) is not None}
        ys = {name: rest for name in names if (rest := _split_name(name, y_words)) is not None}
        pairs = [(x, y) for x in xs for y in ys if x != y and xs[x] == ys[y]]
        # A repeated header comes as lon and lon_2.
        plain = [pair for pair in pairs if xs[pair[0]] in ((), ("2",))]
        if pairs:
            return plain or pairs
    return []


def _coordinates(layer: Layer, name: str) -> np.ndarray:
    numbers = _numbers(layer, name)
    if sign := _hemisphere_fields(layer.columns).get(name):
        negative = np.array([text.strip()[:1].upper() in ("S", "W") for text in layer.texts(sign)], bool)
        return np.where(negative, -np.abs(numbers), numbers)
    return numbers


def _numbers(layer: Layer, name: str) -> np.ndarray:
    values = layer.columns[name]
    if values.dtype.kind in "iuf":
        return layer.numbers(name)
    try:
        return from_arrow(pa.array(values).cast(pa.float64()))
    except (pa.ArrowException, TypeError):
        texts = layer.texts(name)
    numbers = np.fromiter(map(_parse_degrees, texts), float, len(texts))
    unread = [texts[row] for row in np.flatnonzero(np.isnan(numbers)) if re.search(r"\d", texts[row])]
    # A few bad rows are counted as having no location. Many mean that the column has been mangled.
    if len(unread) > max(np.isfinite(numbers).sum(), 20) / 20 or (unread and np.isnan(numbers).all()):
        raise GeoTopoError(
            f"Field '{name}' of layer '{layer.name}' has {len(unread):,} values that are not coordinates, "
            f"such as {unread[0]!r} in row {texts.index(unread[0]) + 1:,}. Write them like -122.4194."
        )
    return numbers


def _are_within(xy: np.ndarray, x: float, y: float) -> bool:
    """Tell whether most coordinates are within plus or minus `x` and `y`."""
    size = np.abs(xy[np.isfinite(xy[:, 0])])
    return bool(2 * np.count_nonzero((size[:, 0] <= x) & (size[:, 1] <= y)) >= len(size))


def _with_crs(layer: Layer, xy: np.ndarray, fields: tuple[str, ...]) -> Layer:
    """Give a layer without a CRS that of its .prj file, or WGS 84 if it is in degrees. Else refuse it."""
    if layer.crs:
        return layer
    if _are_within(xy, 360, 90):
        return replace(layer, crs=WGS84)
    if _are_within(xy, 90, 180):
        raise swapped_axes_error(layer)
    if layer.path and (stated := layer.path.with_suffix(".prj")).exists():
        return replace(layer, crs=read_crs(stated.read_text(encoding="latin-1")).to_string())
    x, y = xy[np.nanargmax(np.abs(xy).sum(axis=1))]
    raise GeoTopoError(
        f"Layer '{layer.name}' has coordinates such as {x:.10g}, {y:.10g} in "
        f"{' and '.join(map(repr, fields))}. They are not degrees, and a table does not say its coordinate "
        f"system (CRS). State it, as in '{layer.path.name if layer.path else 'table.csv'}|crs=EPSG:3067', "
        "with crs= in Python or as the layer's CRS in QGIS."
    )


def _parse_degrees(text: str) -> float:
    """Parse one coordinate, decimal or in degrees, minutes and seconds. Return NaN if it is neither."""
    # Degrees have no thousands, so a comma is a decimal one.
    text = text.replace(",", ".")
    try:
        return float(text if text.isascii() else unicodedata.normalize("NFKC", text))
    except ValueError:
        text = _ACCOUNTING_NEGATIVE.sub(r"-\1\2", text.strip())
        angle = _ANGLE.fullmatch(text.replace("−", "-").replace("–", "-"))
    if not angle:
        return np.nan
    size = float(angle["degrees"]) + float(angle["minutes"] or 0) / 60 + float(angle["seconds"] or 0) / 3600
    negative = angle["sign"] == "-" or (angle["before"] or angle["after"] or "").upper() in ("S", "W")
    return -size if negative else size


def _parse_pairs(texts: Sequence[str], x_first: bool) -> np.ndarray:
    """Parse cells that hold both coordinates, to shape (n, 2). By default latitude comes first."""
    xy, ambiguous = np.full((len(texts), 2), np.nan), np.zeros(len(texts), bool)
    for row, text in enumerate(texts):
        if found := next(filter(None, (pair.fullmatch(text.strip()) for pair in _PAIRS)), None):
            parts = found.groupdict()
            x, y = (parts["x"], parts["y"]) if "x" in parts else (parts["b"], parts["a"])
            x, y = (y, x) if y[-1].upper() in "EW" else (x, y)
            xy[row] = _parse_degrees(x), _parse_degrees(y)
            ambiguous[row] = "a" in parts and not y[-1].isalpha()
    if x_first or 2 * np.count_nonzero(np.abs(xy[ambiguous, 1]) > 90) > ambiguous.sum():
        xy[ambiguous] = xy[ambiguous, ::-1]
    return xy


def _parse_shapes(texts: Sequence[str]) -> tuple[np.ndarray, str | None]:
    """Parse WKT, WKB or GeoJSON. Return the geometries (None for other text), and any CRS that they name."""
    kinds = np.array([(found := _SHAPE.match(text)) and found.lastgroup for text in texts], object)
    cells, parsed = objects(texts), np.full(len(texts), None)
    wkt = [text.rpartition(";") for text in cells[kinds == "wkt"]]
    parsed[kinds == "wkt"] = shapely.from_wkt(objects([parts[2] for parts in wkt]), on_invalid="ignore")
    parsed[kinds == "hex"] = shapely.from_wkb(cells[kinds == "hex"], on_invalid="ignore")
    geojson = objects([text.replace("'", '"') for text in cells[kinds == "json"]])
    parsed[kinds == "json"] = shapely.from_geojson(geojson, on_invalid="ignore")
    code = int(wkt[0][0][5:]) if wkt and wkt[0][0][5:].isdigit() else shapely.get_srid(parsed).max(initial=0)
    return parsed, f"EPSG:{code}" if code > 0 else None
