"""The use classifier: multinomial logistic regression on the feature table, plus the evidence of words."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...data import USE_WEIGHTS
from ...defaults.uses import USE_WORDS, USES
from ...features.words.lexicon import Lexicon, plain_words
from ...utils.arrays import first_columns, row_sums
from .features import Features

# A road teaches the words of its use if that use is at least this probable without them.
_SURE = 0.8
# Smoothing: roads with the city's average mix of words that are added to each use, and to each word.
_PSEUDO_ROADS, _PSEUDO_MENTIONS = 10.0, 0.5
# The log odds that a word from the table of uses gives its use, whatever the city teaches.
_KNOWN_WORD_NATS = 3.0
# A road's items count as no more than this many independent ones; with `_HALF_ITEMS` they count half that.
_MOST_ITEMS, _HALF_ITEMS = 12.0, 15.0

# What `gt_why` calls a feature, by the first of these words that its name has.
_EVIDENCE = {
    "unmapped": "",
    "no ": "",
    "motorway": "the road class",
    "main": "the road class",
    "collector": "the road class",
    "buildings of": "the buildings' use",
    "open green": "open land",
    " land": "the land use",
    "size": "large buildings",
    "height": "tall buildings",
    "skyline": "tall buildings",
    "open": "little frontage",
    "empty": "little frontage",
    "trade": "shops and restaurants nearby",
    "shops": "shops and restaurants nearby",
    **{
        name: f"{name} nearby"
        for name in ("bars", "offices", "hotels", "sights", "institutions", "workshops")
    },
}


@dataclass(frozen=True, eq=False)
class UseWeights:
    """Weights in nats, shape (len(USES), len(features)). Scores have the shape (len(USES), n_roads)."""

    features: list[str]
    values: np.ndarray

    @classmethod
    def from_table(
        cls, table: Mapping[str, Mapping[str, float]], features: Sequence[str] = ()
    ) -> "UseWeights":
        """From weights by use and feature. A use that the table lacks is never predicted."""
        names = list(features) or sorted({"intercept", *(name for row in table.values() for name in row)})
        rows = [table.get(use, {"intercept": -100}) for use in USES]
        return cls(names, np.array([[row.get(name, 0.0) for name in names] for row in rows], np.float32))

    @classmethod
    def shipped(cls) -> "UseWeights":
        return cls.from_table(json.loads(USE_WEIGHTS.read_text(encoding="utf-8")))

    @classmethod
    def from_parameters(cls, stored: Mapping[str, np.ndarray]) -> "UseWeights":
        names = stored["use_features"].tolist()
        rows = zip(stored["use_names"], stored["use_weights"], strict=True)
        return cls.from_table({use: dict(zip(names, row, strict=True)) for use, row in rows})

    def to_parameters(self) -> dict[str, np.ndarray]:
        return {
            "use_names": np.array(USES),
            "use_features": np.array(self.features),
            "use_weights": self.values,
        }

    def to_table(self) -> dict[str, dict[str, float]]:
        """The weights by use and feature, to three decimals and without zeros."""
        rows = self.values.astype(float).round(3).tolist()
        return {
            use: {name: weight for name, weight in zip(self.features, row, strict=True) if weight}
            for use, row in zip(USES, rows, strict=True)
        }

    def matrix(self, features: Features, roads: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The inputs of some roads, shape (n_features, n_roads)."""
        inputs = np.array([features[name][roads] for name in self.features])
        # Where venues are thinly mapped, their absence is weak evidence, and the classifier is less sure.
        inputs *= 1 - 0.5 * features["venues unmapped"][roads]
        return inputs

    def scores(self, features: Features) -> np.ndarray:
        """Log probabilities, up to a constant for each road."""
        starts = range(0, len(features["intercept"]), 8192)
        return np.hstack([self.values @ self.matrix(features, np.s_[at : at + 8192]) for at in starts])

    def evidence(self, features: Features, use: int, roads: np.ndarray) -> Features:
        """How much each kind of evidence favours a use on these roads, over both homes and shops, in nats."""
        kinds = np.array(
            [next((_EVIDENCE[word] for word in _EVIDENCE if word in name), "") for name in self.features]
        )
        names, inputs = np.unique(kinds[kinds != ""]), self.matrix(features, roads)
        rivals = {USES.index("residential"), USES.index("shopping")} - {use}
        nats = [
            (names[:, None] == kinds) * (self.values[use] - self.values[rival]) @ inputs for rival in rivals
        ]
        return dict(zip(names.tolist(), np.min(nats, axis=0), strict=True))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Over the first axis. Tiny values are raised, since subnormal floats slow every later product."""
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -50))
    odds /= odds.sum(axis=0)
    return odds


def learn_word_weights(
    evidence: sparse.csr_matrix, vocabulary: Sequence[str], probabilities: np.ndarray
) -> np.ndarray:
    """Self-training with naive Bayes: each word's log odds for each use, shape (n_words, len(USES)).

    They are learned from the roads whose use is sure. `evidence` has the shape (n_roads, n_words).
    """
    # A road counts at most once, so that one busy corner does not define a use.
    sure = (probabilities >= _SURE) / np.maximum(row_sums(evidence), 1)
    counts = evidence.T @ sure.T
    expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / max(counts.sum(), 1e-9)
    weights = np.log((counts + _PSEUDO_MENTIONS) / (expected + _PSEUDO_MENTIONS))
    weights *= counts.sum(axis=0) / (counts.sum(axis=0) + _PSEUDO_ROADS)
    meanings = Lexicon.of(USE_WORDS).meanings
    for row, word in enumerate(vocabulary):
        if use := meanings.get(plain_words(word)):
            weights[row, USES.index(use)] = _KNOWN_WORD_NATS
    return weights.astype(np.float32)


def word_scores(evidence: sparse.csr_matrix, weights: np.ndarray, features: Features) -> np.ndarray:
    """What a layer's words add to the scores. They count most on roads without venues."""
    share = _MOST_ITEMS / (row_sums(evidence) + _HALF_ITEMS) * (1 - features["trade"])
    return np.asarray((first_columns(evidence, len(weights)) @ weights).T * share)
