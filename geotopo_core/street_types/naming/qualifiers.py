"""What tells apart two types that would have the same name."""

from collections.abc import Sequence
from itertools import compress, permutations

import numpy as np

from ...defaults.frontage import COVERS
from ...defaults.venues import NOUNS
from ...features.words.table import StreetWords
from ...utils.arrays import row_sums, top_indices
from .summaries import TypeSummaries, normalised

# Only nouns that are known to be English take an s.
_COUNTABLE = "restaurant bar pub cafe shop store hotel hostel museum school hospital theatre"
# Below this many items per 100 m, a type is not named for its words.
FEW_PER_100_M = 0.5
# Words of text name a type if each is so many times commoner there, and together they are this share of it.
_TEXT_LIFT, _TEXT_SHARE = 2.0, 0.03


def qualifiers(
    types: TypeSummaries, qualities: dict[str, np.ndarray], number: int, rivals: Sequence[int]
) -> list[str]:
    """What is true of this type and less so of its `rivals`, the clearest first."""
    margins = {
        phrase: values[number] - values[rivals].max()
        for phrase, values in qualities.items()
        if values[number] > 0.15
    }
    phrases = sorted(
        (phrase for phrase in margins if margins[phrase] > 0), key=lambda phrase: -margins[phrase]
    )
    strong = sum(margins[phrase] > 0.15 for phrase in phrases)
    words = [
        f"with {word}"
        for word in field_values(types, number, rivals) + distinctive_words(types, number, rivals)
    ]
    return phrases[:strong] + words + phrases[strong:]


def qualities_of(types: TypeSummaries) -> dict[str, np.ndarray]:
    """How well each phrase, such as "by parks" or "high-rise", fits each type, from 0 to 1."""
    profiles, roads, frontage = types.profiles, types.data.graph.roads, types.profiles.frontage
    covers = {"parks": "park", "water": "water", "woods": "nature", "fields": "farmland"}
    covers |= {"schools": "school", "industry": "industry", "railways": "railway", "campuses": "campus"}
    qualities = {
        f"by {noun}": np.minimum(2 * profiles.land[:, COVERS.index(cover)], 1)
        for noun, cover in covers.items()
    }
    if types.data.frontage:
        built = np.maximum(frontage.built, 0.2)
        qualities |= {"high-rise": frontage.tall / built, "large-scale": frontage.large / built}
        qualities |= {"small-scale": np.clip(1.3 - frontage.footprint / 200, 0, 1) * (frontage.built > 0.2)}
        qualities |= {
            "closely built": np.maximum(2 * frontage.close - 0.6, 0),
            "sparsely built": np.maximum(1 - 1.6 * frontage.built, 0),
        }
    else:
        forms = {"dead ends": roads.dead_ends, "winding": roads.mean(roads.segments.straightness) < 0.9}
        forms |= {
            "divided": roads.sides > 1,
            "short": roads.run_lengths < 300,
            "long and straight": roads.run_lengths > 1000,
        }
        qualities |= {
            phrase: np.maximum(2 * profiles.mean(has.astype(float)) - 0.8, 0) for phrase, has in forms.items()
        }
    for words, meanings, evidence in zip(
        types.data.words, types.data.meanings, types.data.evidence, strict=True
    ):
        shapes_types = words.kind == "categories" or (words.kind != "field" and "unknown" in types.uses)
        if shapes_types and words.weight and not meanings.of_venues and evidence.nnz:
            lift = profiles.mean(row_sums(evidence) / roads.lengths) * roads.lengths.sum() / evidence.sum()
            qualities |= {
                f"with many {words.name}": np.clip(lift / 2 - 0.5, 0, 1),
                f"with few {words.name}": np.clip(0.7 - lift, 0, 1),
            }
    return {phrase: np.nan_to_num(values) for phrase, values in qualities.items()}


def distinctive_words(types: TypeSummaries, number: int, rivals: Sequence[int]) -> list[str]:
    """From the layer that sets the type apart most. Categories read better than words of free text."""
    best, labels = 0.0, []
    for words, meanings, counts in zip(types.data.words, types.data.meanings, types.words, strict=True):
        if words.kind != "field" and words.readable and words.weight and counts[number].sum() > 1:
            own, others = normalised(counts[number]), normalised(counts[list(rivals)].sum(axis=0))
            scores = own * np.log((own + 1e-4) / (own + others + 2e-4) * 2)
            if words.kind == "text":
                scores *= _is_nameable(words) * (own > _TEXT_LIFT * others)
            top = [word for word in top_indices(scores, 3) if scores[word] > 0]
            # Types of a known use are not told apart by what is said of them: that is the job of the themes.
            if words.kind == "text" and (own[top].sum() < _TEXT_SHARE or types.uses[number] != "unknown"):
                continue
            if meanings.of_venues and types.per_100_m(number, counts[number, top].sum()) < FEW_PER_100_M / 2:
                continue
            if (strength := scores[top].sum() * (1 if words.kind == "categories" else 0.6)) > best:
                best, labels = strength, [_plural(words.vocabulary[w], meanings.groups[w]) for w in top]
                labels = _as_phrases(labels, words) if words.kind == "text" else labels
    return list(dict.fromkeys(labels))


def _is_nameable(words: StreetWords) -> np.ndarray:
    """Mark the words that several authors use: not those of adverts and machines, nor the city's name."""
    if not words.mentions:
        return np.zeros(len(words.vocabulary), bool)
    vocabulary, totals = words.mentions[0].vocabulary, words.mentions[0].totals
    kept = set(compress(vocabulary, totals < max(0.01, 10 / max(len(totals), 1)) * totals.sum()))
    return np.array([word in kept for word in words.vocabulary], bool)


def repeated_words(types: TypeSummaries, number: int) -> list[str]:
    """If a type's texts are largely adverts, or one author's or machine's, return their commonest words."""
    for words, counts in zip(types.data.words, types.words, strict=True):
        if words.kind == "text" and words.weight and words.mentions and counts[number].any():
            repeated = normalised(counts[number]) * ~np.isin(words.vocabulary, words.mentions[0].vocabulary)
            if repeated.sum() > 0.5:
                scores = repeated * counts[number] / np.maximum(counts.sum(axis=0), 1e-9)
                return [words.vocabulary[word] for word in top_indices(scores, 3) if scores[word] > 0]
    return []


def _as_phrases(labels: list[str], words: StreetWords) -> list[str]:
    """Join two of the words where the texts do, as in "golden gate"."""
    phrases = [
        phrase for phrase in map(" ".join, permutations(labels, 2)) if phrase in words.mentions[0].vocabulary
    ]
    return [next((phrase for phrase in phrases if label in phrase.split()), label) for label in labels]


def field_values(types: TypeSummaries, number: int, rivals: Sequence[int]) -> list[str]:
    """The values of street fields in which a type differs from its rivals."""
    graph, found = types.data.graph, []
    for words, counts in zip(types.data.words, types.words, strict=True):
        label = words.name.replace("_", " ")
        if words.values is not None:
            known = graph.on_roads(np.isfinite(words.values).astype(float))
            means = types.profiles.mean(
                graph.on_roads(np.nan_to_num(words.values)) / np.maximum(known, 1e-9), known
            )
            if np.abs(means[list(rivals)] - means[number]).min() > 0.1 * abs(means[number]):
                found.append(f"{label} about {float(f'{means[number]:.2g}'):,g}")
        elif (
            words.kind == "field"
            and (words.name != graph.road_class or not types.data.surveyed.any())
            and words.vocabulary
        ):
            own = normalised(counts[number])
            value = words.vocabulary[own.argmax()].replace("_", " ")
            if own.max() > 0.6 > normalised(counts[list(rivals)].sum(axis=0))[own.argmax()]:
                found.append(
                    value
                    if len(value) > 3 and value.isalpha() and value not in ("True", "False")
                    else f"{label} {value}"
                )
    return found


def _plural(word: str, group: str) -> str:
    """A category as a name has it. Only venues' nouns are known to be English, and to take an s."""
    label = word.rpartition(">")[2].strip().replace("_", " ")
    if group not in NOUNS or group == "other":
        return label
    kind, _, noun = label.rpartition(" ")
    kind = kind if noun.lower() == "restaurant" else kind.lower()  # "Italian" keeps its capital
    return f"{kind} {noun.lower()}s".strip() if noun.lower() in _COUNTABLE.split() else NOUNS[group][1]
