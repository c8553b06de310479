"""Names that say what a type of street is for, such as "Bars and clubs" or "Office towers".

Every word of a name is backed by a measure of the type's own streets.
"""

from collections import Counter
from collections.abc import Sequence

from .facts import TypeFacts
from .qualifiers import qualifiers, qualities_of
from .subjects import subject

_MOST_QUALIFIERS = 2


def name_types(types: TypeFacts, given: Sequence[str]) -> list[str]:
    """A unique name for each type. The first types take the `given` names."""
    names = [
        *given,
        *(_capitalised(subject(types, kind)) for kind in range(len(given), len(types.model.uses))),
    ]
    qualities = qualities_of(types) if len(set(map(_gist, names))) < len(names) else {}
    for _ in range(_MOST_QUALIFIERS):
        before = names.copy()
        for kind in range(len(given), len(names)):
            if rivals := [
                other
                for other, name in enumerate(before)
                if _gist(name) == _gist(before[kind]) and other != kind
            ]:
                names[kind] = _qualified(before[kind], qualifiers(types, qualities, kind, rivals))
    seen: Counter[str] = Counter()
    for kind, name in enumerate(names):
        seen[name] += 1
        names[kind] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _gist(name: str) -> frozenset[str]:
    """The same for "Shops and cafes" and "Cafes and shops", which a legend cannot tell apart."""
    return frozenset(name.lower().split())


def _capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]


def _qualified(name: str, phrases: Sequence[str]) -> str:
    """With the first phrase that says something new: not "Parks by parks"."""
    for phrase in phrases:
        if phrase.removeprefix("by ").removeprefix("with ").lower() not in name.lower():
            return f"{name} {phrase}" if phrase.startswith(("by ", "with ", "in ")) else f"{name}, {phrase}"
    return name
