"""Restricted Boltzmann machines and contrastive divergence, for any array library that works like numpy."""

from dataclasses import dataclass, fields, replace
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

    def centre(self, visible: Array, xp: Any = np, out: Array | None = None) -> Array:
        centred = xp.subtract(visible, self.visible_mean, out=out)
        if self.gaussian:
            centred *= self.visible_scale
        return centred

    def up(self, centred: Array, xp: Any, out: Array | None = None) -> Array:
        """Return each hidden unit's probability (eq. 1), or each softmax value's (eq. 2)."""
        inputs = xp.matmul(centred, self.weights, out=out)
        inputs += self.hidden_bias
        return softmax(inputs, xp) if self.n_draws else sigmoid(inputs, xp)

    def down(self, hidden: Array, xp: Any, out: Array | None = None) -> Array:
        """Return the centred mean of the visible units (eq. 3)."""
        inputs = xp.matmul(hidden - self.hidden_mean, self.weights.T, out=out)
        inputs += self.visible_bias
        if not self.gaussian:
            inputs = sigmoid(inputs, xp)
            inputs -= self.visible_mean
        return inputs


class ContrastiveDivergence:
    """CD-1 on batches of `size` rows. Its work arrays are allocated once."""

    def __init__(self, layer: RBM, size: int, rng: Any, xp: Any) -> None:
        self.layer, self.rng, self.xp = layer, rng, xp
        n_visible, n_hidden = layer.weights.shape
        shapes = (2 * size, n_visible), (2 * size, n_hidden), (size, n_hidden), (n_visible, n_hidden)
        self._visible, self._hidden, self._drawn, self._change = (xp.empty(one, xp.float32) for one in shapes)

    def step(self, batch: Array, rate: float, known: Array | None = None) -> None:
        """Learn from a batch, without the inputs where `known` is 0."""
        layer, xp, n, visible, hidden = self.layer, self.xp, len(batch), self._visible, self._hidden
        centred = layer.centre(batch, xp, visible[:n])
        if known is not None:
            centred *= known
        reconstructed = layer.down(self._sample(layer.up(centred, xp, hidden[:n])), xp, visible[n:])
        if known is not None:
            reconstructed *= known
        layer.up(reconstructed, xp, hidden[n:])
        # Both phases go through one product, with the rate folded into its smaller side.
        draws = max(layer.n_draws, 1)
        hidden -= layer.hidden_mean / draws
        hidden[:n] *= rate * draws / n
        hidden[n:] *= -rate * draws / n
        layer.hidden_bias += hidden.sum(axis=0)
        layer.visible_bias += (centred.sum(axis=0) - reconstructed.sum(axis=0)) * (rate / n)
        layer.weights += xp.matmul(visible.T, hidden, out=self._change)

    def _sample(self, probabilities: Array) -> Array:
        xp, n_draws = self.xp, self.layer.n_draws
        if n_draws:
            return count_words(draw_words(probabilities, n_draws, self.rng, xp), probabilities.shape[1], xp)
        self.rng.random(dtype=xp.float32, out=self._drawn)
        return xp.less(self._drawn, probabilities, out=self._drawn)


def sigmoid(inputs: Array, xp: Any) -> Array:
    """Apply the logistic function in place, through tanh, which cannot overflow."""
    inputs *= 0.5
    xp.tanh(inputs, out=inputs)
    inputs *= 0.5
    inputs += 0.5
    return inputs


def softmax(inputs: Array, xp: Any) -> Array:
    """Apply the softmax to each row in place. The floor avoids denormal numbers, which are slow."""
    inputs -= inputs.max(axis=1, keepdims=True)
    xp.maximum(inputs, -30, out=inputs)
    xp.exp(inputs, out=inputs)
    inputs /= inputs.sum(axis=1, keepdims=True)
    return inputs


def draw_words(probabilities: Array, n_draws: int, rng: Any, xp: Any) -> Array:
    """Draw `n_draws` column indices from each row of probabilities."""
    n, width = probabilities.shape
    ends = xp.cumsum(probabilities.ravel(), dtype=xp.float64)
    stops = ends[width - 1 :: width, None]
    draws = stops - rng.random((n, n_draws)) * probabilities.sum(axis=1, keepdims=True)
    words = xp.searchsorted(ends, draws.ravel()).reshape(n, n_draws) - xp.arange(n)[:, None] * width
    return xp.clip(words, 0, width - 1)


def count_words(words: Array, width: int, xp: Any) -> Array:
    n = len(words)
    counts = xp.bincount((words + xp.arange(n)[:, None] * width).ravel(), minlength=n * width)
    return counts.reshape(n, width).astype(xp.float32)
