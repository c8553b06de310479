"""Resample the top layer under the regions' topics (eqs. 12 and 13), and fine-tune the network on it."""

import numpy as np

from ..adam import Adam
from .belief_network import BeliefNetwork, Device, Inputs
from .rbm import RBM, Array, count_words
from .region_kernels import resample_words

_MAX_LOG_ODDS = 30


def resample_top(
    top: RBM,
    words: np.ndarray,
    topics: np.ndarray,
    probabilities: np.ndarray,
    phi: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Resample `words` in place. `probabilities` are those of eq. 2. All arrays are numpy's."""
    counts = count_words(words, phi.shape[1])
    log_odds = (counts - np.float32(top.hidden_mean)) @ top.weights.T + top.visible_bias
    odds = np.exp(np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))
    word_bias = top.hidden_bias - top.visible_mean @ top.weights
    exp_weights = np.exp(np.ascontiguousarray(top.weights.T))
    resample_words(words, topics, probabilities, phi, odds, exp_weights, word_bias, rng)


class FineTuner:
    """Trains on the contrast between the network with its top layer clamped to given words, and free.

    The top layer learns both of its conditionals, eqs. 2 and 3. Below it, the contrast is taken to first
    order, where it equals the back-propagated difference.
    """

    def __init__(self, belief_network: BeliefNetwork, device: Device) -> None:
        self.belief_network, self.device, self._adam = belief_network, device, Adam()
        self._layer_inputs: dict[RBM, Array] = {}

    def forward(self, inputs: Inputs) -> np.ndarray:
        """Return a batch's word probabilities, and keep its activations for the next `learn`."""
        self._inputs = {name: self.device.put(values) for name, values in inputs.items()}
        self._code, self._free = self.belief_network.run(self._inputs, self._layer_inputs)
        return self.device.to_host(self._free)

    def learn(self, words: np.ndarray, rate: float) -> None:
        """Take one step of Adam towards the resampled `words` of the last batch."""
        top, joint = self.belief_network.top, self.belief_network.joint
        counts = count_words(self.device.put(words), self._free.shape[1])
        error = counts - top.n_draws * self._free
        residual = self._layer_inputs[top] - top.down(counts)
        below = (error @ top.weights.T) * self._code * (1 - self._code)
        self._adam.step(
            top.weights, self._layer_inputs[top].T @ error + residual.T @ (counts - top.hidden_mean), rate
        )
        self._adam.step(top.hidden_bias, error.sum(axis=0), rate)
        self._adam.step(top.visible_bias, residual.sum(axis=0), rate)

        below, start = self._backpropagate(joint, below, rate), 0
        for name, stack in self.belief_network.stacks.items():
            stop = start + len(stack[-1].hidden_bias)
            error = below[:, start:stop] * self._inputs[f"has_{name}"]
            for layer in reversed(stack):
                error = self._backpropagate(layer, error, rate)
            start = stop

    def _backpropagate(self, layer: RBM, error: Array, rate: float) -> Array:
        """Update a layer from the error at its hidden units, and return the error for the layer below."""
        centred, below = self._layer_inputs[layer], None
        if layer.gaussian:
            # Standardised inputs are all active at once, so many small steps add up to a large one.
            rate *= min(1, 7 / len(layer.weights) ** 0.5)
        else:
            states = centred + layer.visible_mean
            below = (error @ layer.weights.T) * states * (1 - states)
        self._adam.step(layer.weights, centred.T @ error, rate)
        self._adam.step(layer.hidden_bias, error.sum(axis=0), rate)
        return below
