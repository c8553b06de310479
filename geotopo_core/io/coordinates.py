"""Parse coordinates and geometry from the text of a table's cells."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import shapely

from ..utils.arrays import objects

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


def degrees(text: str) -> float:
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


def pairs(texts: Sequence[str], x_first: bool) -> np.ndarray:
    """Parse cells that hold both coordinates, to shape (n, 2). By default latitude comes first."""
    xy, ambiguous = np.full((len(texts), 2), np.nan), np.zeros(len(texts), bool)
    for row, text in enumerate(texts):
        if found := next(filter(None, (pair.fullmatch(text.strip()) for pair in _PAIRS)), None):
            parts = found.groupdict()
            x, y = (parts["x"], parts["y"]) if "x" in parts else (parts["b"], parts["a"])
            x, y = (y, x) if y[-1].upper() in "EW" else (x, y)
            xy[row], ambiguous[row] = (degrees(x), degrees(y)), "a" in parts and not y[-1].isalpha()
    if x_first or 2 * np.count_nonzero(np.abs(xy[ambiguous, 1]) > 90) > ambiguous.sum():
        xy[ambiguous] = xy[ambiguous, ::-1]
    return xy


def is_shape(text: str) -> bool:
    """Tell whether the text begins like WKT, WKB in hexadecimal, or GeoJSON."""
    return bool(_SHAPE.match(text))


def shapes(texts: Sequence[str]) -> tuple[np.ndarray, str | None]:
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
