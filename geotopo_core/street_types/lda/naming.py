"""Names for the paper's types, from their words and their density, such as "Restaurants and bars, busy"."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...defaults.osm import FURNITURE, PLACE_GROUPS
from ...features.street_data import StreetData
from ...features.words.table import StreetWords
from ...network.street_graph import StreetGraph
from ...utils.arrays import top_indices
from ..model import StreetModel

# Categories read better in a name than words of free text. Photo words are only numbers.
_READABILITY = {"categories": 1.0, "text": 0.6}
# Benches and parking spaces are many, but nobody knows a street by them.
_FURNITURE = {tag.partition("=")[2] for tag, group in PLACE_GROUPS.items() if group == FURNITURE}
_PACE = ((4.0, "very busy"), (1.7, "busy"), (0.75, ""), (0.3, "quiet"), (0.0, "very quiet"))
_MAIN_ROADS = ("freeway", "motorway", "trunk", "primary", "secondary", "arterial", "major")
# Only nouns known to be English and countable get a plural.
_COUNTABLE = (  # noqa: SIM905
    "restaurant bar cafe café pub club shop store boutique market supermarket hotel hostel office bank "
    "college church museum theatre theater cinema park garden playground station stop salon hairdresser "
    "dentist clinic hospital gym studio warehouse workshop garage attraction viewpoint artwork apartment "
    "school gallery bakery library pharmacy factory company agency pitch bench"
).split()


@dataclass(frozen=True)
class _Traits:
    """What a name can be made of. `extras` come most telling first, and part types that are alike."""

    subject: str
    pace: str
    extras: list[str]

    def name(self, extras: Sequence[str]) -> str:
        return ", ".join(filter(None, [self.subject[:1].upper() + self.subject[1:], self.pace, *extras]))


def name_types(
    model: StreetModel,
    data: StreetData,
    shares: np.ndarray,
) -> list[str]:
    """A unique name for each type."""
    words, graph = data.words, data.graph
    lengths = graph.counted_lengths @ shares
    densities = data.densities(shares)
    lifts = {name: d * lengths.sum() / max(d @ lengths, 1e-9) for name, d in densities.items() if d.any()}
    busyness = _busyness(lifts, model.n_types)
    striking = _striking_words(model, lifts)
    classes = _classes(words, shares, graph)
    plain = "ordinary streets" if all(w.readable for w in words) else "streets with a look of their own"

    traits = []
    for k in range(model.n_types):
        pace = next(word for least, word in _PACE if busyness[k] >= least)
        labels = striking[k][1]
        kind = _kind_of_street(classes[k])
        amounts = sorted(lifts, key=lambda name: -abs(np.log(lifts[name][k] + 0.05)))
        extras = [
            f"{'many' if lifts[m][k] > 1 else 'few'} {m}" for m in amounts if not 0.6 < lifts[m][k] < 1.4
        ]
        main = "main road" in kind
        if labels:
            subject, rest = _joined(labels)
            subject = f"{subject} on main roads" if main else subject
            traits.append(
                _Traits(subject, pace, [*rest, *extras] if main or not kind else [kind, *rest, *extras])
            )
        elif kind:
            # Few shops do not make a main road quiet.
            traits.append(_Traits(kind, "" if main and "quiet" in pace else pace, [*extras, *labels]))
        elif pace or not extras:
            traits.append(_Traits(f"{pace} streets" if pace else plain, "", [*extras, *labels]))
        else:
            traits.append(_Traits(f"streets with {extras[0]}", "", [*extras[1:], *labels]))
    return _unique(traits)


def _busyness(lifts: dict[str, np.ndarray], n_types: int) -> np.ndarray:
    """Density against the city's, judged mostly by the layers in which the types differ."""
    if not lifts:
        return np.ones(n_types)
    rows = np.array(list(lifts.values()))
    return np.average(rows, axis=0, weights=rows.var(axis=1) + 1e-9)


def _striking_words(model: StreetModel, lifts: dict[str, np.ndarray]) -> list[tuple[float, list[str]]]:
    """For each type, the words of one modality that are densest there, and how much they stand out."""
    best: list[tuple[float, list[str]]] = [(0.0, [])] * model.n_types
    for modality in model.modalities:
        if modality.kind not in _READABILITY or modality.name not in lifts or not modality.weight:
            continue
        shares, overall = model.word_profile(modality)
        rates = shares * np.maximum(lifts[modality.name], 1e-9)[:, None]
        # Density says whether words are worth naming, and their mix says which.
        strengths = np.sort(rates * np.log(rates / overall), axis=1)[:, -3:].sum(axis=1)
        scores = shares * np.log(shares / overall * np.maximum(lifts[modality.name], 1)[:, None] ** 0.2)
        scores[:, [word in _FURNITURE for word in modality.vocabulary]] *= 0.1
        strengths = _READABILITY[modality.kind] * np.maximum(strengths, 1e-3 * scores.max(axis=1))
        for k, strength in enumerate(strengths):
            if strength > best[k][0]:
                top = top_indices(scores[k], 5)
                labels = [_label(modality.vocabulary[w], modality.kind) for w in top if scores[k, w] > 0]
                best[k] = strength, list(dict.fromkeys(labels))
    return best


def _classes(words: Sequence[StreetWords], shares: np.ndarray, graph: StreetGraph) -> list[str]:
    """The value of a street field that marks each type's length, if any."""
    classes, lengths = [""] * shares.shape[1], graph.counted_lengths
    for field in reversed([w for w in words if w.kind == "field" and w.vocabulary]):
        values = [value.replace("_", " ") for value in field.vocabulary]
        metres = field.evidence.T @ (shares * lengths[:, None])
        main = np.array([_is_main(value) for value in values])
        usually_main = metres[main].sum() / max(metres.sum(), 1e-9)
        for k, within in enumerate((metres / np.maximum(metres.sum(axis=0), 1e-9)).T):
            # Freeways come with their ramps and with whatever else has no frontage.
            if within[main].sum() > max(0.4, 3 * usually_main):
                classes[k] = values[(within * main).argmax()]
            elif within.max() > 0.6:
                value = values[within.argmax()]
                plain = len(value) > 3 and value.replace(" ", "").isalpha() and value.casefold() != "other"
                classes[k] = (
                    value if plain or field.name in value else f"{field.name.replace('_', ' ')} {value}"
                )
    return classes


def _is_main(street_class: str) -> bool:
    return street_class.casefold().partition(" ")[0] in _MAIN_ROADS


def _kind_of_street(street_class: str) -> str:
    if _is_main(street_class):
        return f"main roads ({street_class})"
    if not street_class:
        return ""
    return f"{street_class.removesuffix(' street').removesuffix(' road')} streets"


def _label(word: str, kind: str) -> str:
    label = word.replace("_", " ")
    if kind != "categories" or label.rpartition(" ")[2].casefold() not in _COUNTABLE:
        return label
    label = label.lower()
    if label.endswith("y"):
        return f"{label[:-1]}ies"
    return f"{label}es" if label.endswith("ch") else f"{label}s"


def _joined(labels: list[str]) -> tuple[str, list[str]]:
    """The first two labels as one phrase, unless one is a phrase already, and the labels left over."""
    if len(labels) < 2 or any(mark in label for label in labels[:2] for mark in (" and ", "&", ",")):
        return labels[0], labels[1:]
    return f"{labels[0]} and {labels[1]}", labels[2:]


def _unique(traits: list[_Traits]) -> list[str]:
    """Each type that shares a name adds what the others with that name cannot say of themselves."""
    added: list[list[str]] = [[] for _ in traits]
    for _ in range(2):
        names = [trait.name(extras) for trait, extras in zip(traits, added, strict=True)]
        for k, trait in enumerate(traits):
            rivals = [other for j, other in enumerate(traits) if j != k and names[j] == names[k]]
            if rivals:
                unused = [extra for extra in trait.extras if extra not in added[k]]
                unused.sort(key=lambda extra: sum(extra in other.extras for other in rivals))
                added[k] += unused[:1]
    uses: Counter[str] = Counter()
    names = []
    for trait, extras in zip(traits, added, strict=True):
        uses[name := trait.name(extras)] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names
