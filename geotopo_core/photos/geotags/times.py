"""Parse dates and times as cameras, spreadsheets and web services write them."""

import datetime
import math
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...errors import GeoTopoError

_CLOCK = r"""(?:(?:[T ]|,\ ?)\s*(?P<hour>\d\d?)[:.](?P<minute>\d\d)
    (?:[:.](?P<second>\d\d(?:[.,]\d+)?))?\s*(?P<half>[AP]M)?\s*(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"""
_YEAR_FIRST = re.compile(r"(?P<year>\d{4})[-:/.](?P<a>\d\d?)[-:/.](?P<b>\d\d?)" + _CLOCK, re.X | re.I)
_YEAR_LAST = re.compile(r"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)[-/.](?P<year>\d{4})" + _CLOCK, re.X | re.I)
_DIGITS = re.compile(
    r"(?P<year>(?:19|20)\d\d)(?P<a>\d\d)(?P<b>\d\d)"
    r"(?:[T_ ](?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?P<zone>Z)?)?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAMED = re.compile(
    rf"(?:(?P<before>\d\d?)[-. ]+)?(?P<month>{'|'.join(_MONTHS)})[a-z]*[-., ]+"
    r"(?:(?P<after>\d\d?)[, ]+)?(?P<year>\d{4})",
    re.I,
)
_SERIAL, _SERIAL_START = re.compile(r"[2-5]\d{4}(\.\d+)?"), datetime.datetime(1899, 12, 30)
_UNIX = re.compile(r"\d{9,10}(\.\d+)?|\d{12,13}")
_EPOCH, _DAY_S = datetime.date(1970, 1, 1).toordinal(), 86_400
_UNKNOWN = math.nan, math.nan, False


class Times(NamedTuple):
    """Parsed times, with an entry for each value in each array.

    `clock` is the time shown, in seconds since 1970, or NaN. `offset` is the seconds by which that is ahead
    of UTC, or NaN if no zone is stated. `exact` is False for a bare date, whose `clock` is noon.
    """

    clock: np.ndarray
    offset: np.ndarray
    exact: np.ndarray

    def take(self, rows: np.ndarray) -> "Times":
        return Times(*(part[rows] for part in self))

    def to_utc(self, owners: np.ndarray) -> np.ndarray:
        """Return seconds in UTC. A time without a zone takes that of its owner's nearest, if any has one."""
        order = np.lexsort([self.clock, owners])
        clock, offset, owners = self.clock[order], self.offset[order], owners[order]
        zoned, seconds = np.flatnonzero(np.isfinite(offset)), self.clock.copy()
        if len(zoned):
            after = np.searchsorted(zoned, np.arange(len(order)))
            sides = zoned[np.clip([after - 1, after], 0, len(zoned) - 1)]
            apart = np.where(owners[sides] == owners, np.abs(clock[sides] - clock), np.inf)
            nearest = np.where(apart[0] < apart[1], *sides)
            seconds[order] -= np.where(apart.min(axis=0) < np.inf, offset[nearest], 0)
        return seconds


def parse_times(values: Iterable[Any], name: str = "times") -> Times:
    """Parse text, datetimes or Unix times. `name` is what an error message calls them."""
    texts = list(map(cache(_as_text), (None if value is np.ma.masked else value for value in values)))
    distinct = dict.fromkeys(texts)
    matches = {
        text: _YEAR_FIRST.fullmatch(text) or _YEAR_LAST.fullmatch(text) or _DIGITS.fullmatch(text)
        for text in distinct
    }
    day_first = _is_day_first([match for match in matches.values() if match and match.re is _YEAR_LAST], name)
    parsed = {
        text: _parse_match(match, day_first) if match else _parse_unix_time(text)
        for text, match in matches.items()
    }
    # Cameras write zeros or blanks for a clock that was never set.
    unread = [text for text in distinct if math.isnan(parsed[text][0]) and re.search("[1-9]", text)]
    if 2 * len(unread) > len(distinct):
        raise GeoTopoError(
            f"{name} must hold dates, written like 2024-06-30 14:05:00, and has {unread[0]!r}."
        )
    clock, offset, exact = np.array([parsed[text] for text in texts], float).reshape(-1, 3).T
    return Times(clock, offset, exact > 0)


def _as_text(value: Any) -> str:
    """Convert to text, writing a spreadsheet's day number or an English month's name as digits."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).strip()
    if _SERIAL.fullmatch(text):
        return str(_SERIAL_START + datetime.timedelta(seconds=round(float(text) * _DAY_S)))
    if named := _MONTH_NAMED.match(text):
        month = _MONTHS.index(named["month"].lower()) + 1
        return f"{named['year']}-{month}-{named['before'] or named['after']}{text[named.end() :]}"
    return text


def _is_day_first(matches: list[re.Match], name: str) -> bool:
    if any(int(match["a"]) > 12 or match["mark"] == "." for match in matches):
        return True
    days = {match.group("a", "b") for match in matches}
    if len(days) < 2 or any(int(second) > 12 for _, second in days):
        return False
    raise GeoTopoError(
        f"{name} has dates such as {matches[0][0]!r}, which may have the day or the month first. "
        "Write them like 2024-06-30."
    )


def _parse_match(match: re.Match, day_first: bool) -> tuple[float, float, bool]:
    parts = match.groupdict("")
    month, day = match.group("b", "a") if day_first and match.re is _YEAR_LAST else match.group("a", "b")
    try:
        midnight = (datetime.date(int(parts["year"]), int(month), int(day)).toordinal() - _EPOCH) * _DAY_S
    except ValueError:
        return _UNKNOWN
    hour, zone = int(parts["hour"] or 0), parts["zone"].upper()
    if half := parts.get("half", "").upper():
        hour = hour % 12 + 12 * (half == "PM")
    seconds = 3600 * hour + 60 * int(parts["minute"] or 0) + float(parts["second"].replace(",", ".") or 0)
    # A date in a field for moments comes as midnight.
    if seconds == 0:
        return midnight + _DAY_S / 2, math.nan, False
    offset = 0 if zone else math.nan
    if zone[:1] in ("+", "-"):
        offset = int(zone[0] + "1") * (3600 * int(zone[1:3]) + 60 * int(zone[3:].lstrip(":") or 0))
    return midnight + seconds, offset, True


def _parse_unix_time(text: str) -> tuple[float, float, bool]:
    if not _UNIX.fullmatch(text):
        return _UNKNOWN
    return float(text) / (1000 if float(text) > 1e11 else 1), 0, True
