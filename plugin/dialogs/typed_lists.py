"""Parse the small lists that users type into a text box."""

import re

from geotopo_core.errors import GeoTopoError, Option

from ..translation import tr


class Unreadable(Exception):
    """Holds the part of the text that is unclear. The parameter adds its label and an example."""


def entries(text: str, separators: str = ";\n") -> list[str]:
    return [entry.strip() for entry in re.split(f"[{separators}]", text) if entry.strip()]


def words(text: str) -> list[str]:
    """From "en, fi" or "en fi"."""
    return entries(text, ",; ")


def field_names(text: str) -> list[str]:
    return entries(text, ",;")


def numbers(text: str) -> list[float]:
    """From "0.5, 0.4, 0.5"."""
    try:
        return list(map(float, words(text)))
    except ValueError:
        raise Unreadable(text) from None


def weights(text: str) -> dict[str, float] | list[float]:
    """From "1, 2" or "texts=1, venues=2". Where semicolons part the entries, a comma may be a decimal one."""
    parts = [entry.rpartition("=") for entry in entries(text, ";" if ";" in text else ",")]
    try:
        numbers = [float(number.replace(",", ".")) for _, _, number in parts]
    except ValueError:
        raise Unreadable(text) from None
    named = {name.strip(): number for (name, _, _), number in zip(parts, numbers, strict=True) if name}
    if 0 < len(named) < len(parts):
        raise Unreadable(text)
    return named or numbers


def radii(text: str) -> list[int | str]:
    """From "400; 2000". The library refuses an entry that stays text."""
    return [int(entry) if entry.isdecimal() else entry for entry in entries(text)]


def type_counts(text: str) -> list[int]:
    if not all(count.isdecimal() for count in words(text)):
        message = tr(" must be whole numbers, such as 5, 10, 20, not '{text}'.")
        raise GeoTopoError(Option("TYPE_COUNTS"), message.format(text=text))
    return list(map(int, words(text)))


def named_lists(text: str) -> dict[str, list[str]]:
    """From "Nightlife: bar, club; Schools: school"."""
    lists: dict[str, list[str]] = {}
    for entry in entries(text):
        name, listed = _halves(entry)
        if not name or not listed:
            raise Unreadable(entry)
        lists.setdefault(name, []).extend(entries(listed, ","))
    return lists


def names(text: str) -> dict[int, str]:
    """From "1=High street; 4=Quiet street"."""
    named = {}
    for entry in entries(text):
        number, name = _halves(entry)
        # "1=A, 2=B" must not call type 1 "A, 2=B".
        if not number.isdecimal() or int(number) in named or re.search(r",\s*\d+\s*=", name):
            raise Unreadable(entry)
        named[int(number)] = name
    return named


def theme_names(text: str) -> dict[str, str]:
    """From "Bookshops=Book quarter; Banks=". A blank name hides the theme."""
    for entry in entries(text):
        if entry.count("=") != 1:
            raise Unreadable(entry)
    return {old.strip(): new.strip() for old, new in (entry.split("=") for entry in entries(text))}


def groups(text: str) -> list[list[int]]:
    """From "2+5; 3+7+8"."""
    grouped = []
    for entry in entries(text, ",;\n" if "+" in text else ";\n"):
        numbers = entries(entry, "+,")
        if len(numbers) < 2 or not all(number.isdecimal() for number in numbers):
            raise Unreadable(entry)
        grouped.append([int(number) for number in numbers])
    return grouped


def _halves(entry: str) -> tuple[str, str]:
    left, right, *_ = [*re.split("[:=]", entry, maxsplit=1), ""]
    return left.strip(), right.strip()
