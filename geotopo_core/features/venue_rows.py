"""Find the rows of a venue layer that are no open venue of their own: closed ones, and duplicates."""

import datetime
import re
import string
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from ..defaults import venues as defaults
from ..errors import GeoTopoError
from ..geodesy.ground import to_ecef
from ..io.layer import Layer, fields_named, fold_name
from ..io.values import plain_text
from ..utils.arrays import kd_tree
from .words.modality import ItemWords, codes_of

_NOT_LETTERS = (string.punctuation + " ").encode()
# Accents, in UTF-8 after decomposition, curly apostrophes, a leading article, and a legal form at the end.
_IGNORED_IN_NAMES = re.compile(
    rb"[\xcc\xcd].|\xe2\x80[\x98\x99]|(?<=\n)the | (?:ltd|limited|inc|llc|gmbh|sarl|srl|b\.?v|s\.?l)\.?$",
    re.MULTILINE,
)
_DATE_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %b %Y", "%d %b %y")
# Venues are sorted along this direction in ECEF space, which no street grid follows.
_SWEEP_DIRECTION = np.array([0.48, 0.64, 0.6])
_MAX_SWEEPS = 20


def find_closed(venues: Layer) -> np.ndarray:
    """Return a mask of the venues that a status, a flag or a date marks as closed for good."""
    closed = np.zeros(len(venues), bool)
    for field in venues.columns:
        for fields, values in defaults.CLOSED_VALUES.items():
            if re.search(fields, fold_name(field)):
                codes, texts = codes_of(venues.texts(field))
                if values:
                    marked = [bool(re.search(values, plain_text(text))) for text in texts]
                else:
                    marked = [_is_past(re.sub(r"[T ]\d\d?:.*", "", text)) for text in texts]
                closed |= np.array([*marked, False])[codes]
    return closed


@lru_cache(maxsize=1 << 14)
def _is_past(date: str) -> bool:
    """Return whether a date has passed, however it is read. 1900, 1970 and 9999 stand for no date."""
    today, readings = datetime.datetime.now(), []
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            readings.append(datetime.datetime.strptime(plain_text(date), date_format))
    if readings:
        return all(reading.year > 1970 and reading <= today for reading in readings)
    if year := re.search(r"(?<!\d)\d{4}(?!\d)", date):
        return 1970 < int(year[0]) <= today.year
    # A spreadsheet's number of days, or a year of a Japanese era.
    return bool(re.search(r"^[34]\d{4}$|^(?:昭和|平成|令和)", date))


def find_names(venues: Layer, category_field: str) -> list[str]:
    """Return each venue's name, or [] if the layer has no names."""
    for pattern in defaults.VENUE_NAME_FIELDS:
        for field in venues.columns:
            is_name = field != category_field and re.fullmatch(pattern, fold_name(field))
            if is_name and any(names := venues.texts(field)):
                return names
    with suppress(GeoTopoError):
        return venues.texts("names.primary")
    return []


def find_duplicates(venues: Layer, names: Sequence[str], kinds: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Return a mask of the `used` rows that repeat another of the same kind (a code for its group).

    Two rows are one venue if they have the same name and lie close together. Without names, they must be
    at the very same place, or close together and from different sources.
    """
    duplicates = np.zeros(len(venues), bool)
    source_fields = fields_named(venues.columns, defaults.SOURCE_FIELDS)
    if not (names or source_fields) or venues.crs is None:
        return duplicates
    points, keys = to_ecef(venues.centres(), venues.crs), _name_keys(names or [""] * len(venues))
    used = used & np.isfinite(points).all(axis=1)
    if names:
        radius_m = np.where(keys != 0, defaults.SAME_NAME_DISTANCE_M, 0)
        duplicates[_sweep(points, keys + kinds, radius_m, np.flatnonzero(used))] = True
    if source_fields:
        sources, listed = codes_of(venues.texts(source_fields[0]))
        if 1 < len(listed) <= defaults.MAX_SOURCES:
            sources = np.append(np.argsort(np.argsort(listed)), -1)[sources]
            duplicates |= _match_sources(points, kinds, np.where(used & ~duplicates, sources, -1), keys != 0)
    return duplicates


def find_in_earlier_layers(items: ItemWords, earlier: Sequence[ItemWords]) -> np.ndarray:
    """Return a mask of the venues whose name an earlier layer, such as an extract, has nearby."""
    # The same rows with another field are a second view of the venues, which the user asked for.
    earlier = [one for one in earlier if one.names != items.names]
    if not earlier:
        return np.zeros(len(items.layer), bool)

    def named_points(venues: ItemWords) -> tuple[np.ndarray, np.ndarray]:
        keys, points = _name_keys(venues.names), to_ecef(venues.layer.centres(), venues.layer.crs)
        usable = (keys != 0) & venues.usable & np.isfinite(points).all(axis=1)
        # A fourth coordinate keeps the names apart.
        return np.column_stack([points, 1000.0 * (keys % 2**40)])[usable], usable

    tree = kd_tree(np.vstack([named_points(one)[0] for one in earlier]))
    points, found = named_points(items)
    distance, _ = tree.query(points, distance_upper_bound=defaults.SAME_NAME_DISTANCE_M)
    found[found.copy()] = np.isfinite(distance)
    return found


def _name_keys(names: Sequence[str]) -> np.ndarray:
    """Hash the names without case, accents, spaces or punctuation. A blank name has the key 0."""
    joined = "\n".join(["", *(name.replace("\n", " ") for name in names)]).casefold().replace("&", "and")
    letters = _IGNORED_IN_NAMES.sub(b"", unicodedata.normalize("NFKD", joined).encode(errors="replace"))
    return np.fromiter(map(hash, letters.translate(None, _NOT_LETTERS).split(b"\n")[1:]), np.int64)


def _sweep(points: np.ndarray, keys: np.ndarray, radius_m: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return those of `rows` that lie within their radius of an earlier row with the same key."""
    along = points @ _SWEEP_DIRECTION
    rows = rows[np.argsort(keys[rows])]
    same = np.diff(keys[rows]) == 0
    rows = rows[(np.append(same, False) | np.append(False, same))[: len(rows)]]
    rows, found = rows[np.lexsort((rows, along[rows], keys[rows]))], [rows[:0]]
    for step in range(1, _MAX_SWEEPS):
        first, second = rows[:-step], rows[step:]
        near = (keys[first] == keys[second]) & (along[second] - along[first] <= radius_m[second])
        if not near.any():
            break
        first, second = first[near], second[near]
        found.append(second[np.linalg.norm(points[first] - points[second], axis=1) <= radius_m[second]])
    return np.concatenate(found)


def _match_sources(
    points: np.ndarray, kinds: np.ndarray, sources: np.ndarray, named: np.ndarray
) -> np.ndarray:
    """Return a mask of the rows that pair off with a row of an earlier source, unless both have names."""
    # A fourth coordinate keeps the kinds apart.
    points, matched = np.column_stack([points, 1000.0 * kinds]), np.zeros(len(points), bool)
    for source in range(1, sources.max(initial=0) + 1):
        earlier = np.flatnonzero((sources >= 0) & (sources < source) & ~matched)
        own = np.flatnonzero(sources == source)
        tree = kd_tree(points[earlier])
        distance, nearest = tree.query(points[own], distance_upper_bound=defaults.TWO_SOURCES_DISTANCE_M)
        close = np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()]
        close = close[~(named[own[close]] & named[earlier[nearest[close]]])]
        matched[own[close[np.unique(nearest[close], return_index=True)[1]]]] = True
    return matched
