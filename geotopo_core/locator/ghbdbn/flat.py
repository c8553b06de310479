"""The paper's network without its hierarchy: mixture regions, a classifier on the joint code, then eq. 15."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...defaults import ghbdbn as defaults
from ...geodesy import sphere
from ...progress import Progress
from ..adam import Adam
from ..collection import Collection
from .base import BeliefNetworkMethod
from .belief_network import batches
from .rbm import softmax
from .sphere_mixture import mixture_components


@dataclass(eq=False)
class Flat(BeliefNetworkMethod):
    """The method "flat". It has no topics, so photos are compared by their top-layer words."""

    def fit(self, photos: Collection, progress: Progress) -> None:
        pretraining, classifying = progress.stages("Pretraining", "Training the classifier")
        self.fit_belief_network(photos, pretraining)
        self._fit_regions(photos, classifying)

    def state(self) -> dict[str, Any]:
        return super().state() | {"weights": self.weights_, "bias": self.bias_}

    def restore(self, state: dict[str, Any]) -> None:
        self.weights_, self.bias_ = state["weights"], state["bias"]
        super().restore(state)

    def _classify(self, code: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
        log_odds = self.belief_network_.top.centre(code) @ self.weights_ + self.bias_
        return log_odds, log_odds.argmax(axis=1), probabilities

    def _fit_regions(self, photos: Collection, progress: Progress) -> None:
        rng, reader = np.random.default_rng([self.random_state, 1]), self._reader(photos)
        points, informed = sphere.to_vectors(photos.lonlat), reader.informed
        regions = mixture_components(points, self._sizes(photos).atoms, rng, progress.paused())
        self._index(photos, regions, progress.paused())
        codes = np.empty((len(photos), len(self.belief_network_.top.weights)), np.float16)
        for block, code, _ in self._run(reader, progress.paused()):
            codes[block] = self.belief_network_.top.centre(code)

        sizes = np.bincount(regions)
        self.weights_ = np.zeros((codes.shape[1], len(sizes)), np.float32)
        self.bias_, adam = np.log(sizes).astype(np.float32), Adam()
        count = max(defaults.MIN_STEPS, defaults.FLAT_EPOCHS * int(informed.sum()) // defaults.BATCH)
        for step, rows in enumerate(batches(np.flatnonzero(informed), count, rng)):
            code, rate = codes[rows].astype(np.float32), defaults.FLAT_RATE * (1 - step / count)
            error = -softmax(code @ self.weights_ + self.bias_)
            error[np.arange(len(rows)), regions[rows]] += 1
            adam.step(self.weights_, code.T @ error, rate)
            adam.step(self.bias_, error.sum(axis=0), rate)
            progress(step / count)
