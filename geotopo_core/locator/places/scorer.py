"""The scorer: a small neural network that gives each child of a place its probability.

One layer reads each term's features. Their sum and their maximum over the terms join the place's own features
in a second layer. The same weights serve every level of the tree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ...progress import Progress
from ..adam import Adam
from .features import PLACE_FEATURES, TERM_FEATURES, Choices

TERM_UNITS = 16
HIDDEN_UNITS = 32
RATE = 0.01
DECAY = 1.0
_POOLED = 2 * TERM_UNITS + PLACE_FEATURES
_SHAPES = [(TERM_FEATURES, TERM_UNITS), (_POOLED,), (_POOLED, HIDDEN_UNITS), (HIDDEN_UNITS,)]


class Batch(NamedTuple):
    """The choices of held-out photos, with the index of each right option and a sample weight."""

    choices: Choices
    right: np.ndarray
    weights: np.ndarray


class Scorer(NamedTuple):
    """The weights of the term layer, the skip connection, the hidden layer and the output."""

    terms: np.ndarray
    direct: np.ndarray
    hidden: np.ndarray
    output: np.ndarray

    def probabilities(self, choices: Choices) -> np.ndarray:
        return self._forward(choices)[0]

    def checked(self) -> "Scorer":
        """Raise ValueError for wrong shapes, since compiled code does not check bounds."""
        if [part.shape for part in self] != _SHAPES:
            raise ValueError("its weights have the wrong shapes")
        return self

    def _forward(self, choices: Choices) -> tuple[np.ndarray, ...]:
        units = choices.terms @ self.terms
        pooled = _pool(units, choices.owner, choices.places)
        hidden = np.maximum(pooled @ self.hidden, 0)
        return softmax(pooled @ self.direct + hidden @ self.output, choices.starts), units, pooled, hidden

    def gradients(self, batch: Batch) -> list[np.ndarray]:
        """Return the gradients of the weighted cross-entropy."""
        choices = batch.choices
        error, units, pooled, hidden = self._forward(choices)
        error[batch.right] -= 1
        error *= np.repeat(batch.weights, np.diff(choices.starts))
        into_hidden = error[:, None] * self.output * (hidden > 0)
        into_pooled = into_hidden @ self.hidden.T + error[:, None] * self.direct
        into_units = _pool_gradient(units, choices.owner, pooled, into_pooled)
        return [choices.terms.T @ into_units, error @ pooled, pooled.T @ into_hidden, error @ hidden]


def train_scorer(
    batches: Sequence[Batch], n_authors: int, steps: int, seed: Sequence[int], progress: Progress
) -> Scorer:
    """Train by Adam, with weight decay towards naive Bayes that is stronger for fewer authors."""
    rng = np.random.default_rng(seed)
    prior = Scorer(*(np.zeros(shape, np.float32) for shape in _SHAPES))
    # A term's first feature is its log lift, and a place's is its log share.
    prior.terms[0, 0] = 2
    prior.direct[[0, TERM_UNITS, 2 * TERM_UNITS]] = 0.5, 0.5, 1
    if not (batches and steps):
        return prior
    scorer = Scorer(*map(np.copy, prior))
    for part, noise in zip(scorer, (0.25, 0, 0.15, 0.05), strict=True):
        part += noise * rng.standard_normal(part.shape, np.float32)
    adam = Adam(floor=1e-5)
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(steps // len(batches) + 1)])
    scale = len(batches) / sum(float(batch.weights.sum()) for batch in batches)
    for step in progress.each(range(steps)):
        gradients = scorer.gradients(batches[order[step]])
        for part, start, gradient in zip(scorer, prior, gradients, strict=True):
            adam.step(part, DECAY / n_authors * (start - part) - gradient * scale, RATE * (1 - step / steps))
    return scorer


@njit(cache=True, nogil=True, fastmath=True)
def _pool(units: np.ndarray, owner: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return, for each option, the damped sum and the maximum of its terms' units, and its own features."""
    pooled = np.zeros((len(places), _POOLED), np.float32)
    one = np.float32(1)
    for row, option in enumerate(owner):
        for unit in range(TERM_UNITS):
            pooled[option, unit] += max(units[row, unit], np.float32(0))
        for unit in range(TERM_UNITS):
            pooled[option, TERM_UNITS + unit] = max(pooled[option, TERM_UNITS + unit], units[row, unit])
    for option in range(len(places)):
        # A photo's tags are correlated, so their sum is damped.
        for unit in range(TERM_UNITS):
            pooled[option, unit] = np.sqrt(one + pooled[option, unit]) - one
        for feature in range(PLACE_FEATURES):
            pooled[option, 2 * TERM_UNITS + feature] = places[option, feature]
    return pooled


@njit(cache=True, nogil=True, fastmath=True)
def _pool_gradient(
    units: np.ndarray, owner: np.ndarray, pooled: np.ndarray, into_pooled: np.ndarray
) -> np.ndarray:
    into_units = np.empty_like(units)
    half, one, zero = np.float32(0.5), np.float32(1), np.float32(0)
    for row, option in enumerate(owner):
        for unit in range(TERM_UNITS):
            by_sum = into_pooled[option, unit] * half / (pooled[option, unit] + one)
            largest = units[row, unit] == pooled[option, TERM_UNITS + unit]
            by_maximum = into_pooled[option, TERM_UNITS + unit] if largest else zero
            into_units[row, unit] = by_sum + by_maximum if units[row, unit] > 0 else zero
    return into_units


@njit(cache=True, nogil=True, fastmath=True)
def softmax(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Apply the softmax in place to each run `starts[i]:starts[i + 1]`."""
    for choice in range(len(starts) - 1):
        low, high = starts[choice], starts[choice + 1]
        top, total = scores[low], np.float32(0)
        for option in range(low, high):
            top = max(top, scores[option])
        for option in range(low, high):
            scores[option] = np.exp(scores[option] - top)
            total += scores[option]
        for option in range(low, high):
            scores[option] /= total
    return scores
