"""Convert field values to text, and parse the lists and objects among them."""

import datetime
import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

# The member that says what an object stands for, best first. Overture has `primary`, and Yelp `title`.
_LABEL_MEMBERS = ("primary", "main", "category", "label", "title")
# How GDAL and QGIS save a list in a format that has none.
_GDALS_LIST = re.compile(r"\(\d+:(.*)\)")
_REPR_TOKEN = re.compile(
    r"""\s*(?:array\(|dtype=\S+\)|,|(?P<open>[\[{])|(?P<close>[\]}])\)?
    |(?P<quote>['"])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\])*)(?P=quote)(?P<key>:)?|(?P<bare>[^\[\]{},]+))""",
    re.VERBOSE | re.DOTALL,
)


def field_text(value: Any) -> str:
    """Convert a value for a text field. Lists and objects become JSON."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_plain)
    return value.hex() if isinstance(value, bytes) else str(value)


def as_text(value: Any) -> str:
    """Convert to text, with "" for NULL. The number 7 reads "7" whatever its storage type."""
    if value is None or (isinstance(value, float | np.floating) and value != value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else field_text(value)


def plain_text(label: str) -> str:
    """Return a label's words without case, accents or punctuation, joined by spaces."""
    bare = re.sub(r"[\u0300-\u036f]|['’]", "", unicodedata.normalize("NFKD", label.casefold()))
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", bare).replace("&", " and ")))


def time_zone(times: np.ndarray) -> str | None:
    """Return the UTC offset in which times were given, as "+03:00". If there is one, the array is in UTC."""
    return (times.dtype.metadata and times.dtype.metadata.get("zone")) or None


def zoned_times(times: np.ndarray) -> list[datetime.datetime | None]:
    """Convert a column that has a `time_zone` to aware datetimes in that zone."""
    zone = datetime.datetime.strptime(str(time_zone(times)), "%z").tzinfo
    return [time and time.replace(tzinfo=datetime.UTC).astimezone(zone) for time in times.tolist()]


def structure(value: Any) -> Any:
    """Parse text that spells a list or an object. Other values are returned as they are."""
    if isinstance(value, np.ndarray | tuple):
        return list(value)
    if isinstance(value, str) and value[:1] == "(" and (listed := _GDALS_LIST.fullmatch(value)):
        return listed[1].split(",")
    if not isinstance(value, str) or value[:1] + value[-1:] not in ("[]", "{}"):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return _parse_repr(value)


def member(value: Any, path: Sequence[str]) -> Any:
    """Follow the member names in `path`, in an object or in each object of a list."""
    if not path:
        return value
    value = structure(value)
    if isinstance(value, list):
        return [found for each in value if (found := member(each, path)) is not None] or None
    return member(value.get(path[0]), path[1:]) if isinstance(value, dict) else None


def labels_of(value: Any) -> list[str]:
    """Return a value's labels: a list's items, an object's main member, or the parts of `cafe;bar`.

    An object that has no main member raises a KeyError with its members' names.
    """
    value = structure(value)
    if isinstance(value, dict):
        return labels_of(value[_label_member(value)]) if value else []
    if isinstance(value, list):
        return [label for each in value for label in labels_of(each)]
    return [label for part in as_text(value).split(";") if (label := part.strip())]


def _label_member(value: dict[str, Any]) -> str:
    # Beside an id, as in Foursquare's answers, `name` names the category. Among tags it names the venue.
    has_id = any(name == "id" or name.endswith("_id") for name in value)
    for name in (*_LABEL_MEMBERS, *["name"] * has_id, *[*value] * (len(value) == 1)):
        if name in value:
            return name
    raise KeyError(*value)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else field_text(value)


def _parse_repr(text: str) -> Any:
    """Parse a list or object as pandas, numpy, DuckDB or PostgreSQL print one into a CSV."""
    nested: list[tuple[list[str], list[Any]]] = [([], [])]
    for token in _REPR_TOKEN.finditer(text):
        keys, items = nested[-1]
        if token["open"]:
            nested.append(([], []))
        elif token["close"]:
            if len(nested) == 1:
                return text
            nested.pop()
            nested[-1][1].append(dict(zip(keys, items, strict=False)) if keys else items)
        elif token["quote"]:
            (keys if token["key"] else items).append(re.sub(r"\\(['\"\\])", r"\1", token["quoted"]))
        elif token["bare"]:
            items.append(None if token["bare"] in ("None", "NULL", "nan") else token["bare"])
    return nested[0][1][0] if len(nested) == len(nested[0][1]) == 1 else text
