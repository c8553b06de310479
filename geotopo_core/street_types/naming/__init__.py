"""Names that say what a type of street is for, such as "Bars and clubs" or "Office towers by water".

A name is a subject, and any qualifiers that tell it from another type's. Every word of it is backed by a
measure of the type's own streets.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...defaults.frontage import COVERS
from ...features.street_data import StreetData
from ...progress import QUIET, Progress
from ...themes.street_themes import main_streets
from ..portraits import Portraits
from .subjects import subject
from .summaries import Summary, summarise

_MOST_QUALIFIERS = 2
# A quality is true of a type from this value on, and clearly sets it apart by this margin.
_NOTABLE = 0.15


def name_types(
    data: StreetData,
    shares: np.ndarray,
    uses: Sequence[str],
    given: Sequence[str] = (),
    leading: np.ndarray | None = None,
    business: np.ndarray | None = None,
    progress: Progress = QUIET,
) -> list[str]:
    """A unique name for each type, from any method's `shares`, shape (n_roads, n_types).

    The first types take the `given` names. One whose use is "unknown" is named by its words. For the others,
    each road has the index of its `leading` use, and the share of `business` around it.
    """
    if leading is None or business is None:
        leading, business = np.full(len(shares), -1), np.zeros(len(shares))
    portraits = Portraits.of_types(data, shares)
    types = summarise(portraits, uses, leading, business, progress)
    unnamed = types[len(given) :]
    subjects = (subject(own, types) for own in progress.each(unnamed))
    names = [*given, *(name[:1].upper() + name[1:] for name in subjects)]

    # A topic of the paper's methods may have no subject, and then its streets say most.
    if alike := [own.index for own in unnamed if own.use == "unknown" and names.count(names[own.index]) > 1]:
        layers = zip(data.item_counts, data.words, strict=True)
        items = np.sum([each for each, words in layers if words.kind != "field"], axis=0)
        for index in progress.each(alike):
            streets = main_streets(data.graph, shares[:, index] ** 4 * np.minimum(items, 5))
            names[index] += f", such as {streets[0]}" if streets else ""

    qualities: dict[str, np.ndarray] = {}
    for _ in range(_MOST_QUALIFIERS):
        # A legend cannot tell "Shops and cafes" from "Cafes and shops".
        keys = [set(name.lower().split()) for name in names]
        for own in progress.each(unnamed):
            if rivals := [n for n, key in enumerate(keys) if key == keys[own.index] and n != own.index]:
                qualities = qualities or _qualities(portraits, uses)
                names[own.index] = _qualified(names[own.index], own, rivals, qualities)

    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        names[index] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _qualified(name: str, own: Summary, rivals: list[int], qualities: dict[str, np.ndarray]) -> str:
    """Add the clearest phrase that is true of this type and less so of its `rivals`."""
    margins = {
        phrase: values[own.index] - values[rivals].max()
        for phrase, values in qualities.items()
        if values[own.index] > _NOTABLE
    }
    ranked = sorted(margins, key=lambda phrase: -margins[phrase])
    phrases = [phrase for phrase in ranked if margins[phrase] > _NOTABLE]
    phrases += [f"with {word}" for word in own.field_values(rivals) + own.distinctive_words(rivals)]
    for phrase in phrases + [phrase for phrase in ranked if margins[phrase] > 0]:
        # It must say something new: not "Parks by parks".
        if phrase.removeprefix("by ").removeprefix("with ").lower() not in name.lower():
            return f"{name} {phrase}" if phrase.startswith(("by ", "with ")) else f"{name}, {phrase}"
    return name


def _qualities(types: Portraits, uses: Sequence[str]) -> dict[str, np.ndarray]:
    """How well each phrase, such as "by parks" or "high-rise", fits each type, from 0 to 1."""
    data, roads, frontage = types.data, types.data.graph.roads, types.frontage
    covers = {"parks": "park", "water": "water", "woods": "nature", "fields": "farmland"}
    covers |= {"schools": "school", "industry": "industry", "railways": "railway", "campuses": "campus"}
    beside = np.minimum(2 * types.land, 1)
    qualities = {f"by {noun}": beside[:, COVERS.index(cover)] for noun, cover in covers.items()}
    if data.frontage:
        qualities |= {
            "high-rise": frontage.tall / np.maximum(frontage.built, 0.2),
            "large-scale": frontage.large / np.maximum(frontage.built, 0.2),
            "small-scale": np.clip(1.3 - frontage.footprint / 200, 0, 1) * (frontage.built > 0.2),
            "closely built": np.maximum(2 * frontage.close - 0.6, 0),
            "sparsely built": np.maximum(1 - 1.6 * frontage.built, 0),
        }
    else:
        forms = {
            "dead ends": roads.dead_ends,
            "winding": roads.mean(roads.segments.straightness) < 0.9,
            "divided": roads.sides > 1,
            "short": roads.run_lengths < 300,
            "long and straight": roads.run_lengths > 1000,
        }
        qualities |= {phrase: np.maximum(2 * types.mean(1.0 * has) - 0.8, 0) for phrase, has in forms.items()}
    for words, items in types.item_layers():
        if words.kind == "categories" or "unknown" in uses:
            lift = types.mean(items / roads.lengths) * roads.lengths.sum() / items.sum()
            qualities[f"with many {words.name}"] = np.clip(lift / 2 - 0.5, 0, 1)
            qualities[f"with few {words.name}"] = np.clip(0.7 - lift, 0, 1)
    return {phrase: np.nan_to_num(values) for phrase, values in qualities.items()}
