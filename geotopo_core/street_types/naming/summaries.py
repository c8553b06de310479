"""Totals and means over each type's roads, and the words that set a type apart from others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ...defaults.frontage import COVERS
from ...defaults.uses import USES
from ...defaults.venues import GROUPS, NOUNS
from ...features.frontage import Frontage
from ...features.street_data import StreetData
from ...features.venues import Meanings
from ...features.words.lexicon import plain_words
from ...features.words.table import StreetWords
from ...progress import Progress
from ...utils.arrays import membership, top_indices
from ..portraits import Portraits

# Only nouns that are known to be English take an s.
_COUNTABLE = "restaurant bar pub cafe shop store hotel hostel museum school hospital theatre"
# Below this many items per 100 m, a type is not named for its words.
FEW_PER_100_M = 0.5
# Words of text name a type if each is so many times commoner there, and together they are this share of it.
_TEXT_LIFT, _TEXT_SHARE = 2.0, 0.03


class LayerCounts(NamedTuple):
    """A layer's `counts`, shape (n_types, n_words), and for texts the masks of `_mark_text_words`."""

    words: StreetWords
    meanings: Meanings
    counts: np.ndarray
    is_nameable: np.ndarray | None = None
    is_repeated: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Summary:
    """What lies along the type with this `index`. `portraits` and `layers` have a row for every type."""

    index: int
    use: str
    shares_its_use: bool  # with another type
    use_metres: dict[str, float]  # the length on which each use is the likeliest
    business_around: float
    portraits: Portraits
    layers: Sequence[LayerCounts]

    @property
    def data(self) -> StreetData:
        return self.portraits.data

    @property
    def frontage(self) -> Frontage:
        return Frontage(**{name: means[self.index] for name, means in vars(self.portraits.frontage).items()})

    def venues(self, *groups: str) -> float:
        return float(self.portraits.venues[self.index, np.isin(GROUPS, groups)].sum())

    def land(self, *covers: str) -> float:
        return float(self.portraits.land[self.index, np.isin(COVERS, covers)].sum())

    def per_100_m(self, amount: float) -> float:
        return float(100 * amount / max(self.portraits.metres[self.index], 1e-9))

    def categories(self, group: str) -> Counter[str]:
        """Count the venues of a group by their category, in plain words."""
        found: Counter[str] = Counter()
        for words, meanings, counts, *_ in self.layers:
            for column in np.flatnonzero((meanings.groups == group) & (counts[self.index] > 0)):
                category = words.vocabulary[column].rpartition(">")[2].rpartition("=")[2]
                found[" ".join(plain_words(category))] += counts[self.index, column]
        return found

    def venues_called(self, group: str, *words: str) -> float:
        """Count the venues of a group whose category has one of these words."""
        return sum(n for label, n in self.categories(group).items() if set(words) & set(label.split()))

    def distinctive_words(self, rivals: list[int]) -> list[str]:
        """From the layer that sets the type apart most. Categories read better than words of free text."""
        best, labels = 0.0, []
        for words, meanings, counts, is_nameable, _ in self.layers:
            is_text = words.kind == "text"
            # Types of a known use are not told apart by what is said of them: that is the job of the themes.
            is_telling = words.kind == "categories" or (is_text and self.use == "unknown")
            if not (is_telling and words.weight and counts[self.index].sum() > 1):
                continue
            own, others = _normalised(counts[self.index]), _normalised(counts[rivals].sum(axis=0))
            scores = own * np.log((own + 1e-4) / (own + others + 2e-4) * 2)
            if is_text:
                scores *= is_nameable & (own > _TEXT_LIFT * others)
            top = [word for word in top_indices(scores, 3) if scores[word] > 0]
            if is_text and own[top].sum() < _TEXT_SHARE:
                continue
            if meanings.of_venues and self.per_100_m(counts[self.index, top].sum()) < FEW_PER_100_M / 2:
                continue
            if (strength := scores[top].sum() * (0.6 if is_text else 1)) > best:
                best, labels = strength, [_plural(words.vocabulary[w], meanings.groups[w]) for w in top]
                labels = _as_phrases(labels, words) if is_text else labels
        return list(dict.fromkeys(labels))

    def repeated_words(self) -> list[str]:
        """If the type's texts are largely adverts, or one author's or machine's, the commonest words."""
        for words, _, counts, _, is_repeated in self.layers:
            if is_repeated is not None and words.weight:
                repeated = _normalised(counts[self.index]) * is_repeated
                if repeated.sum() > 0.5:
                    scores = repeated * counts[self.index] / np.maximum(counts.sum(axis=0), 1e-9)
                    return [words.vocabulary[word] for word in top_indices(scores, 3) if scores[word] > 0]
        return []

    def field_values(self, rivals: list[int]) -> list[str]:
        """The values of street fields in which the type differs from its rivals."""
        graph, found = self.data.graph, []
        for words, _, counts, *_ in (layer for layer in self.layers if layer.words.kind == "field"):
            label = words.name.replace("_", " ")
            if words.values is not None:
                known = graph.on_roads(np.isfinite(words.values).astype(float))
                per_road = graph.on_roads(np.nan_to_num(words.values)) / np.maximum(known, 1e-9)
                means = self.portraits.mean(per_road, known)
                if np.abs(means[rivals] - means[self.index]).min() > 0.1 * abs(means[self.index]):
                    found.append(f"{label} about {float(f'{means[self.index]:.2g}'):,g}")
            elif words.vocabulary and not (words.name == graph.road_class and self.data.surveyed.any()):
                own, others = _normalised(counts[self.index]), _normalised(counts[rivals].sum(axis=0))
                value = words.vocabulary[own.argmax()].replace("_", " ")
                stands_alone = len(value) > 3 and value.isalpha() and value not in ("True", "False")
                if own.max() > 0.6 > others[own.argmax()]:
                    found.append(value if stands_alone else f"{label} {value}")
        return found


def summarise(
    portraits: Portraits, uses: Sequence[str], leading: np.ndarray, business: np.ndarray, progress: Progress
) -> list[Summary]:
    """Summarise each type. The arguments are those of `name_types`."""
    data, members, layers = portraits.data, portraits.members.astype(np.float32), []
    for index, words in enumerate(progress.each(data.words)):
        if words.readable and (words.kind != "text" or "unknown" in uses):
            counts = data.evidence_of(index, members).toarray().astype(float)
            progress.check()
            masks = _mark_text_words(words) if words.kind == "text" else ()
            layers.append(LayerCounts(words, data.meanings[index], counts, *masks))
    by_use = membership(leading, len(USES)).multiply(data.graph.roads.lengths)
    use_metres = [dict(zip(USES, row, strict=True)) for row in (portraits.members @ by_use.T).toarray()]
    around = portraits.mean(business)
    return [
        Summary(index, use, uses.count(use) > 1, use_metres[index], around[index], portraits, layers)
        for index, use in enumerate(uses)
    ]


def _mark_text_words(words: StreetWords) -> tuple[np.ndarray, np.ndarray]:
    """Mark the words that can name a type, and those that only adverts, machines or single authors repeat.

    A word that is neither is on everyone's lips, as the city's name is.
    """
    if not words.mentions:
        return np.zeros(len(words.vocabulary), bool), np.zeros(len(words.vocabulary), bool)
    totals = words.mentions[0].totals
    total_of = dict(zip(words.mentions[0].vocabulary, totals, strict=True))
    own = np.array([total_of.get(word, np.nan) for word in words.vocabulary], totals.dtype)
    return own < max(0.01, 10 / max(len(totals), 1)) * totals.sum(), np.isnan(own)


def _as_phrases(labels: list[str], words: StreetWords) -> list[str]:
    """Join two of the words where the texts do, as in "golden gate"."""
    pairs = map(" ".join, permutations(labels, 2))
    phrases = [phrase for phrase in pairs if phrase in words.mentions[0].vocabulary]
    return [next((phrase for phrase in phrases if label in phrase.split()), label) for label in labels]


def _plural(word: str, group: str) -> str:
    """A category as a name has it. Only venues' nouns are known to be English, and to take an s."""
    label = word.rpartition(">")[2].strip().replace("_", " ")
    if group not in NOUNS or group == "other":
        return label
    kind, _, noun = label.rpartition(" ")
    kind = kind if noun.lower() == "restaurant" else kind.lower()  # "Italian" keeps its capital
    return f"{kind} {noun.lower()}s".strip() if noun.lower() in _COUNTABLE.split() else NOUNS[group][1]


def _normalised(amounts: np.ndarray) -> np.ndarray:
    """Scale to a sum of 1."""
    return amounts / max(amounts.sum(), 1e-9)
