"""The small lists that users type into a text box."""

import re

from geotopo_core.errors import GeoTopoError, Option

from ..translation import tr


def entries(text: str | None, separators: str = ";\n") -> list[str]:
    return [entry.strip() for entry in re.split(f"[{separators}]", text or "") if entry.strip()]


def weights(text: str | None) -> dict[str, float] | list[float]:
    """From "1, 2" or "texts=1, venues=2". Where semicolons part the entries, a comma may be a decimal one."""
    parts = [entry.rpartition("=") for entry in entries(text, ";" if ";" in (text or "") else ",")]
    try:
        numbers = [float(number.replace(",", ".")) for _, _, number in parts]
        if not any(name for name, _, _ in parts):
            return numbers
        named = {name.strip(): number for (name, _, _), number in zip(parts, numbers, strict=True) if name}
        if len(named) == len(parts):
            return named
    except ValueError:
        pass
    raise _unreadable("WEIGHTS", text, "texts=1, venues=2.5")


def seed_words(text: str | None) -> dict[str, list[str]]:
    return named_lists("SEED_WORDS", text, "Nightlife: bar, pub; Schools: school")


def allowed(text: str | None) -> dict[str, list[str]]:
    return named_lists("ALLOWED", text, "Centre: shopping, office; Housing: residential")


def radii(text: str | None) -> list[int | str]:
    """From "400; 2000". The library refuses an entry that stays text."""
    return [int(entry) if entry.isdecimal() else entry for entry in entries(text)]


def type_counts(text: str | None) -> list[int]:
    if not all(count.isdecimal() for count in entries(text, ",; ")):
        message = tr(" must be whole numbers, such as 5, 10, 20, not '{text}'.")
        raise GeoTopoError(Option("TYPE_COUNTS"), message.format(text=text))
    return list(map(int, entries(text, ",; ")))


def named_lists(parameter: str, text: str | None, example: str) -> dict[str, list[str]]:
    """From "Nightlife: bar, club; Schools: school"."""
    words: dict[str, list[str]] = {}
    for entry in entries(text):
        name, listed = _halves(entry)
        if not name or not listed:
            raise _unreadable(parameter, entry, example)
        words.setdefault(name, []).extend(entries(listed, ","))
    return words


def names(text: str | None) -> dict[int, str]:
    """From "1=High street; 4=Quiet street"."""
    named = {}
    for entry in entries(text):
        number, name = _halves(entry)
        # "1=A, 2=B" must not call type 1 "A, 2=B".
        if not number.isdecimal() or int(number) in named or re.search(r",\s*\d+\s*=", name):
            raise _unreadable("NAMES", entry, "1=High street; 4=Quiet street")
        named[int(number)] = name
    return named


def theme_names(text: str | None) -> dict[str, str]:
    """From "Bookshops=Book quarter; Banks=". A blank name hides the theme."""
    for entry in entries(text):
        if entry.count("=") != 1:
            raise _unreadable("THEME_NAMES", entry, "Bookshops=Book quarter; Banks=")
    return {old.strip(): new.strip() for old, new in (entry.split("=") for entry in entries(text))}


def groups(text: str | None) -> list[list[int]]:
    """From "2+5; 3+7+8"."""
    grouped = []
    for entry in entries(text, ",;\n" if "+" in (text or "") else ";\n"):
        numbers = entries(entry, "+,")
        if len(numbers) < 2 or not all(number.isdecimal() for number in numbers):
            raise _unreadable("MERGE", entry, "2+5; 3+7+8")
        grouped.append([int(number) for number in numbers])
    return grouped


def _halves(entry: str) -> tuple[str, str]:
    left, right, *_ = [*re.split("[:=]", entry, maxsplit=1), ""]
    return left.strip(), right.strip()


def _unreadable(name: str, text: str | None, example: str) -> GeoTopoError:
    message = tr(" cannot be read at '{text}'. Write it like this: {example}")
    return GeoTopoError(Option(name), message.format(text=text, example=example))
