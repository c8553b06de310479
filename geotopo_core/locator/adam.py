"""The Adam optimiser (Kingma and Ba, 2015), for numpy or CuPy arrays."""

from typing import Any

import numpy as np


class Adam:
    """Gradient ascent in place. `floor` is Adam's epsilon."""

    def __init__(self, floor: float = 1e-3) -> None:
        self._floor = floor
        self._history: dict[int, tuple[Any, Any, int]] = {}

    def step(self, values: Any, gradient: Any, rate: float) -> None:
        """Update `values`. The array `gradient` is overwritten."""
        key = id(values)
        mean, square, steps = self._history.get(key) or (np.zeros_like(values), np.zeros_like(values), 1)
        self._history[key] = mean, square, steps + 1
        # Keeps the history of unused weights from decaying into slow denormal numbers.
        gradient += 1e-12
        mean *= 0.9
        mean += gradient
        gradient *= gradient
        square *= 0.99
        square += gradient
        np.sqrt(square, out=gradient)
        gradient += self._floor
        np.divide(mean, gradient, out=gradient)
        gradient *= rate * (1 - 0.99**steps) ** 0.5 / (1 - 0.9**steps)
        values += gradient
