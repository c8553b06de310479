"""Names that say what a type of street is for, such as "Bars and clubs" or "Office towers".

Every word of a name is backed by a measure of the type's own streets.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...defaults.uses import USES
from ...features.street_data import StreetData
from ...themes.street_themes import main_streets
from ...utils.arrays import row_sums
from .qualifiers import qualifiers, qualities_of
from .subjects import subject
from .summaries import TypeSummaries

_MOST_QUALIFIERS = 2


def name_types(
    data: StreetData,
    shares: np.ndarray,
    uses: Sequence[str],
    given: Sequence[str] = (),
    leading: np.ndarray | None = None,
    business: np.ndarray | None = None,
) -> list[str]:
    """A unique name for each type, from any method's `shares`, shape (n_roads, n_types).

    The first types take the `given` names. One whose use is "unknown" is named by its words. For the others,
    each road has the index of its `leading` use, and the share of `business` around it.
    """
    unknown = np.full(len(shares), USES.index("unknown"))
    types = TypeSummaries(
        uses,
        data,
        shares,
        unknown if leading is None else leading,
        0.0 * unknown if business is None else business,
    )
    names = [
        *given,
        *(_capitalised(subject(types, number)) for number in range(len(given), len(types.uses))),
    ]
    # A topic of the paper's methods may have no subject, and then its streets say most.
    unnamed = [n for n in range(len(given), len(names)) if names.count(names[n]) > 1 and uses[n] == "unknown"]
    if unnamed:
        layers = zip(data.evidence, data.words, strict=True)
        items = np.sum([row_sums(each) for each, words in layers if words.kind != "field"], axis=0)
        for number in unnamed:
            streets = main_streets(data.graph, shares[:, number] ** 4 * np.minimum(items, 5))
            names[number] += f", such as {streets[0]}" if streets else ""
    qualities = qualities_of(types) if len(set(map(_word_set, names))) < len(names) else {}
    for _ in range(_MOST_QUALIFIERS):
        before = names.copy()
        for number in range(len(given), len(names)):
            if rivals := [
                other
                for other, name in enumerate(before)
                if _word_set(name) == _word_set(before[number]) and other != number
            ]:
                names[number] = _qualified(before[number], qualifiers(types, qualities, number, rivals))
    seen: Counter[str] = Counter()
    for number, name in enumerate(names):
        seen[name] += 1
        names[number] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _word_set(name: str) -> frozenset[str]:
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
