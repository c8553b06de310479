"""The paper's network without its hierarchy: mixture regions, a classifier on the joint code, then eq. 15."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...defaults import ghbdbn as defaults
from ...geodesy import sphere
from ...io.model_file import prefixed, section
from ...progress import Progress
from ..adam import Adam
from ..collection import Collection
from ..method import Estimate, Stored
from .base import BeliefNetworkMethod
from .belief_network import batches
from .rbm import softmax
from .region_search import NeighbourSearch, RegionIndex, largest_shares
from .sphere_mixture import mixture_components


@dataclass(eq=False)
class Flat(BeliefNetworkMethod):
    """The method "flat". It has no topics, so photos are compared by their top-layer words."""

    def fit(self, photos: Collection, progress: Progress) -> None:
        pretraining, classifying = progress.stages("Pretraining", "Training the classifier")
        self.fit_belief_network(photos, pretraining)
        self._fit_regions(photos, classifying)

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        reader, search = self._reader(photos), NeighbourSearch(self.index_, len(photos), self.n_neighbours)
        for rows, code, probabilities in self._run(reader, progress):
            log_odds = self.belief_network_.top.centre(code) @ self.weights_ + self.bias_
            search.add(rows, log_odds, log_odds.argmax(axis=1), probabilities)
        return search.estimate(reader.informed)

    def to_stored(self) -> Stored:
        meta, arrays = super().to_stored()
        arrays |= prefixed("index.", vars(self.index_))
        return meta, arrays | {"weights": self.weights_, "bias": self.bias_}

    def restore(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        super().restore(meta, arrays)
        self.index_ = RegionIndex(**section("index.", arrays))
        self.weights_, self.bias_ = arrays["weights"], arrays["bias"]

    def _fit_regions(self, photos: Collection, progress: Progress) -> None:
        rng, reader = np.random.default_rng([self.random_state, 1]), self._reader(photos)
        points, informed = sphere.to_vectors(photos.lonlat), reader.informed
        regions = mixture_components(points, self._sizes(photos).atoms, rng, progress.paused())
        codes, parts = np.empty((len(photos), len(self.belief_network_.top.weights)), np.float16), []
        for rows, code, probabilities in self._run(reader, progress.paused()):
            codes[rows] = self.belief_network_.top.centre(code)
            parts.append(largest_shares(probabilities * informed[rows, None]))
        self.index_ = RegionIndex.of(photos.lonlat, regions, parts)

        sizes = np.bincount(regions)
        self.weights_ = np.zeros((codes.shape[1], len(sizes)), np.float32)
        self.bias_, adam = np.log(sizes).astype(np.float32), Adam()
        count = max(defaults.MIN_STEPS, defaults.FLAT_EPOCHS * informed.sum() // defaults.BATCH)
        for step, rows in enumerate(batches(np.flatnonzero(informed), count, rng)):
            code, rate = codes[rows].astype(np.float32), defaults.FLAT_RATE * (1 - step / count)
            error = -softmax(code @ self.weights_ + self.bias_, np)
            error[np.arange(len(rows)), regions[rows]] += 1
            adam.step(self.weights_, code.T @ error, rate)
            adam.step(self.bias_, error.sum(axis=0), rate)
            progress(step / count)
