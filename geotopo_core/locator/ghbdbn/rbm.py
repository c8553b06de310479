"""Restricted Boltzmann machines. Arrays may be CuPy's, to which numpy's functions dispatch."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

Array = Any


@dataclass(eq=False)
class RBM:
    """One layer: binary or unit-variance Gaussian visible units under binary or softmax hidden units.

    With x = (visible - visible_mean) * visible_scale and y = hidden - hidden_mean, the energy is
    -x W y - x . visible_bias - y . hidden_bias, plus x . x / 2 for Gaussian units. Centring both sides
    leaves the family of distributions as it is, and lets plain gradient steps be large.
    If `n_draws` (M) is positive, `hidden` counts the values of M softmax units that share their weights.
    """

    weights: Array
    visible_mean: Array
    visible_scale: Array
    visible_bias: Array
    hidden_bias: Array
    hidden_mean: float
    gaussian: bool = False
    n_draws: int = 0

    def moved(self, convert: Any) -> "RBM":
        """Return a copy with `convert` applied to each array, as between the host and a GPU."""
        return replace(self, **{name: convert(values) for name, values in self.arrays().items()})

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.type is Array}

    def centre(self, visible: Array) -> Array:
        centred = visible - self.visible_mean
        if self.gaussian:
            centred *= self.visible_scale
        return centred

    def up(self, centred: Array) -> Array:
        """Return each hidden unit's probability (eq. 1), or each softmax value's (eq. 2)."""
        inputs = centred @ self.weights
        inputs += self.hidden_bias
        return softmax(inputs) if self.n_draws else sigmoid(inputs)

    def down(self, hidden: Array) -> Array:
        """Return the centred mean of the visible units (eq. 3)."""
        inputs = (hidden - self.hidden_mean) @ self.weights.T
        inputs += self.visible_bias
        return inputs if self.gaussian else sigmoid(inputs) - self.visible_mean

    def learn(self, batch: Array, rate: float, rng: np.random.Generator, known: Array | None = None) -> None:
        """Take a step of contrastive divergence (CD-1), without the inputs where `known` is 0."""
        centred = self.centre(batch) if known is None else self.centre(batch) * known
        positive = self.up(centred)
        if self.n_draws:
            drawn = count_words(draw_words(positive, self.n_draws, rng), positive.shape[1])
        else:
            drawn = (np.asarray(rng.random(positive.shape, np.float32), like=batch) < positive).astype("f4")
        reconstructed = self.down(drawn) if known is None else self.down(drawn) * known
        # Both phases go through one product, with the rate folded into its smaller side.
        n, draws = len(batch), max(self.n_draws, 1)
        hidden = np.concatenate([positive, self.up(reconstructed)])
        hidden -= self.hidden_mean / draws
        hidden[:n] *= rate * draws / n
        hidden[n:] *= -rate * draws / n
        self.hidden_bias += hidden.sum(axis=0)
        self.visible_bias += (centred.sum(axis=0) - reconstructed.sum(axis=0)) * (rate / n)
        self.weights += np.matmul(np.concatenate([centred, reconstructed]).T, hidden, out=self._change)

    @cached_property
    def _change(self) -> Array:
        """Room for a step's change of the weights. Allocating it anew would take a fifth of the time."""
        return np.zeros_like(self.weights)


def sigmoid(inputs: Array) -> Array:
    """Apply the logistic function in place, through tanh, which cannot overflow."""
    inputs *= 0.5
    np.tanh(inputs, out=inputs)
    inputs *= 0.5
    inputs += 0.5
    return inputs


def softmax(inputs: Array) -> Array:
    """Apply the softmax to each row in place. The floor avoids denormal numbers, which are slow."""
    inputs -= inputs.max(axis=1, keepdims=True)
    np.maximum(inputs, -30, out=inputs)
    np.exp(inputs, out=inputs)
    inputs /= inputs.sum(axis=1, keepdims=True)
    return inputs


def draw_words(probabilities: Array, n_draws: int, rng: np.random.Generator) -> Array:
    """Draw `n_draws` column indices from each row of probabilities."""
    n, width = probabilities.shape
    ends = np.cumsum(probabilities.ravel(), dtype=np.float64)
    stops = ends[width - 1 :: width, None]
    draws = stops - np.asarray(rng.random((n, n_draws)), like=ends) * probabilities.sum(axis=1, keepdims=True)
    words = np.searchsorted(ends, draws.ravel()).reshape(n, n_draws)
    return np.clip(words - np.arange(n, like=words)[:, None] * width, 0, width - 1)


def count_words(words: Array, width: int) -> Array:
    n = len(words)
    counts = np.bincount((words + np.arange(n, like=words)[:, None] * width).ravel(), minlength=n * width)
    return counts.reshape(n, width).astype(np.float32)
