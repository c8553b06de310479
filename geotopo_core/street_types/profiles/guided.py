"""Types that the user shows by example streets or seed words, learned by logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from ...progress import Progress
from .mixture import softmax

# The inverse of the penalty on the weights. Features run from about 0 to 1.
_FREEDOM = 10.0
_FOLDS = 5
_CITY_SAMPLE = 3000
# A road is like a guide's examples if it scores as well as the weakest tenth of them do when left out,
# less this many nats.
_WEAKEST, _ALLOWANCE_NATS = 0.1, 0.5
_SHARPNESS = 3.0


@dataclass(frozen=True, eq=False)
class Guided:
    """Guides x features, twice: whether a road is like a guide's examples at all, and which guide's it is."""

    claims: np.ndarray
    choice: np.ndarray

    def claimed(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(expit(_SHARPNESS * (self.claims @ features).max(axis=0)))

    def shares(self, features: np.ndarray) -> np.ndarray:
        """Guides x roads. What they leave of a road is for the types that the model finds itself."""
        return self.claimed(features) * softmax(self.scores(features))

    def scores(self, features: np.ndarray) -> np.ndarray:
        """A road goes only to a guide whose examples it is like."""
        return self.choice @ features + log_expit(_SHARPNESS * self.claims @ features)


def fit_guided(
    features: np.ndarray,
    examples: Sequence[np.ndarray],
    city: np.ndarray,
    exhaustive: bool,
    progress: Progress,
) -> tuple[Guided, float | None]:
    """`features` is features x roads, and the first is always 1. `examples` and `city` list roads.

    With `exhaustive`, every road is one of the guides'. Gives the share of the examples that are put right
    when they are left out, if there are enough of them.
    """
    sample = city[:_CITY_SAMPLE]
    claims, recall = np.zeros((len(examples), len(features))), []
    claims[:, 0] = 100
    for index, roads in enumerate(progress.part(0, 0.7).each(examples) if not exhaustive else ()):
        is_example = np.repeat([1, 0], [len(roads), len(sample)])
        weights, left_out = _regress(features[:, np.append(roads, sample)], is_example)
        own = (left_out[1] - left_out[0])[: len(roads)]
        claims[index] = weights[1] - weights[0]
        claims[index, 0] -= (
            threshold := min(np.quantile(own, _WEAKEST) - _ALLOWANCE_NATS, np.median(own) / 2)
        )
        recall.append(np.mean(own > threshold))
    enough = min(map(len, examples)) > 1
    if len(examples) == 1:
        return Guided(claims, np.zeros_like(claims)), float(recall[0]) if enough and recall else None

    labels = np.repeat(np.arange(len(examples)), [len(roads) for roads in examples])
    choice, left_out = _regress(features[:, np.concatenate(examples)], labels)
    progress(0.9)
    guided = Guided(claims, choice)
    choice[:, 0] += np.log(_class_sizes(guided.scores(features[:, city]), guided.claimed(features[:, city])))
    return guided, float(np.mean(left_out.argmax(axis=0) == labels)) if enough else None


def _regress(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Classes x features with all classes weighing alike, and each road's scores when it is left out."""
    from sklearn.linear_model import LogisticRegression

    def fitted(kept: Any) -> np.ndarray:
        counts = np.bincount(labels[kept])
        weights = max(counts.min(), _FOLDS) / counts[labels[kept]]
        model = LogisticRegression(C=_FREEDOM, max_iter=500).fit(
            features[1:, kept].T.astype(float), labels[kept], weights
        )
        rows = np.column_stack([model.intercept_, model.coef_])
        return np.vstack([-rows, rows]) / 2 if len(counts) == 2 else rows

    weights = fitted(slice(None))
    left_out = weights @ features
    if np.bincount(labels).min() > 1:
        fold = np.arange(len(labels)) % _FOLDS
        for held in (fold == number for number in np.unique(fold)):
            left_out[:, held] = fitted(~held) @ features[:, held]
    return weights, left_out


def _class_sizes(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Users give as many examples of a rare type as of a common one, so the city tells their real sizes."""
    sizes = np.ones(len(scores))
    for _ in range(50):
        sizes = softmax(scores + np.log(sizes)[:, None]) @ weights + 1
    return sizes / sizes.sum()
