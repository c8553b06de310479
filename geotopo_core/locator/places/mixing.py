"""Mix more evidence into a posterior: named places, or the same person's located photos.

Each photo has candidate locations, of which the first is the whole globe. A candidate has several mixture
components: the part of the current posterior near it, and a kernel around it at each of a few scales. A small
neural network weighs all of a photo's components. It was fitted by maximum likelihood.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...data import MIXTURE_WEIGHTS
from ...utils.arrays import row_dots
from .posterior import ANYWHERE, BEYOND, MIN_SPREAD, SAME_DAY, WIDE_KERNEL_WEIGHT, Posterior
from .scorer import softmax

# Columns of features by name, in the order of the weights.
Features = dict[str, np.ndarray]

_N_COMPONENTS = 5
# Components with less weight are dropped.
_MIN_WEIGHT = 5e-4
# The rounds of iterative scaling that fit the biases.
_ROUNDS = 12
# The density of "anywhere" is this many times uniform, since photos cover little of the globe.
_ANYWHERE_DENSITY = 30
# Smoothing: pseudo-authors that pull each bias towards zero.
_PRIOR_AUTHORS = 2.0
# The lowest bias of places beyond the collection: no training photo lies there, but a new one may.
_MIN_BEYOND_BIAS = -0.5


class Candidates(NamedTuple):
    """Candidate locations, sorted by photo. Each photo's first one, and no other, has the source ANYWHERE."""

    photo: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    source: np.ndarray
    features: np.ndarray

    @classmethod
    def of(
        cls,
        photo: np.ndarray,
        centre: np.ndarray,
        spread: np.ndarray,
        source: np.ndarray,
        features: Features,
        photo_features: Features,
    ) -> "Candidates":
        """Put the globe before each photo's places. `photo_features` are the same for all of them."""
        own, shared = (np.array(list(part.values()), np.float32).T for part in (features, photo_features))
        photos = np.arange(len(shared))
        photo, centre, spread, source, own = (
            np.insert(values, np.searchsorted(photo, photos), globe, axis=0)
            for values, globe in ((photo, photos), (centre, 0), (spread, 1), (source, ANYWHERE), (own, 0))
        )
        intercept = np.ones(len(photo), np.float32)
        table = np.column_stack([intercept, source == ANYWHERE, own, shared[photo]])
        return cls(photo, centre, spread, source, table)

    def kernel_spreads(self, scales: np.ndarray) -> np.ndarray:
        """Return each candidate's spread at each scale. The globe's stays 1."""
        return np.where(self.spread[:, None] < 1, np.minimum(self.spread[:, None] * scales, 1), 1)


class Examples(NamedTuple):
    """Candidates, each with its photo's weight and its components' densities at the true location."""

    weights: np.ndarray
    source: np.ndarray
    features: np.ndarray
    densities: np.ndarray

    @classmethod
    def pooled(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def responsibilities(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the posterior probability of each component, given the true location (the E step of EM)."""
        explained, photo = probabilities * self.densities + 1e-200, np.cumsum(self.source == ANYWHERE)
        return explained / np.bincount(photo, explained.sum(axis=1))[photo, None]


class Mixer(NamedTuple):
    """The network that weighs the components. `scales` multiply a candidate's spread.

    The three layers are built in. `bias`, for each source and component, is fitted to each collection.
    """

    scales: np.ndarray
    direct: np.ndarray
    hidden: np.ndarray
    output: np.ndarray
    bias: np.ndarray = np.zeros((SAME_DAY + 1, _N_COMPONENTS), np.float32)

    def scores(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the score of each candidate's components, and the hidden layer."""
        hidden = np.maximum(features @ self.hidden, 0)
        return features @ self.direct + hidden @ self.output, hidden

    def probabilities(self, scores: np.ndarray, source: np.ndarray) -> np.ndarray:
        """Return the components' weights, which sum to 1 for each photo."""
        starts = np.append(np.flatnonzero(source == ANYWHERE), len(source))
        return softmax((scores + self.bias[source]).ravel(), starts * _N_COMPONENTS).reshape(scores.shape)

    def mix(
        self, posterior: Posterior, candidates: Candidates, widest: float = 1.0, skip_empty: bool = False
    ) -> tuple[Posterior, np.ndarray]:
        """Return the new posterior, and the weight of each candidate but the globe.

        A kernel wider than `widest` counts as BEYOND. `skip_empty` spares the photos with only the globe.
        """
        photo, centre, spread, source, features = candidates
        weights = self.probabilities(self.scores(features)[0], source)
        if skip_empty:
            weights[np.bincount(photo)[photo] == 1] = np.arange(_N_COMPONENTS) == 0
        used = weights[:, 0] > _MIN_WEIGHT
        posterior = posterior.drawn_to(photo[used], centre[used], spread[used], weights[used, 0])
        at, scale = np.nonzero(weights[:, 1:] > _MIN_WEIGHT)
        width, is_place = candidates.kernel_spreads(self.scales)[at, scale], source != ANYWHERE
        source = np.where(is_place[at] & (width > widest), BEYOND, source[at])
        kernels = centre[at], width, width, source, weights[at, scale + 1]
        return posterior.with_rows(photo[at], *kernels), weights[is_place, 1:].sum(axis=1)

    def examples(
        self, posterior: Posterior, candidates: Candidates, truth: np.ndarray, weights: np.ndarray
    ) -> Examples:
        """Return the examples of photos whose true locations are the unit vectors `truth`."""
        errors, wide = posterior.squared_distances(truth), np.maximum(posterior.wide_spread, posterior.spread)
        density = (1 - WIDE_KERNEL_WEIGHT) * _kernel(errors, posterior.spread)
        density += WIDE_KERNEL_WEIGHT * _kernel(errors, wide)
        photo, centre, spread, source, features = candidates
        weighed = posterior._replace(probability=posterior.probability * density)
        near = weighed.near(photo, centre, spread) / posterior.near(photo, centre, spread)
        offsets = truth[photo] - centre
        kernels = _kernel(row_dots(offsets, offsets)[:, None], candidates.kernel_spreads(self.scales))
        return Examples(weights[photo], source, features, np.column_stack([near, kernels]))

    def with_fitted_bias(self, examples: Examples) -> "Mixer":
        """Fit the biases to one collection by iterative scaling, on held-out photos' true locations."""
        by_source = (examples.source == np.arange(len(self.bias))[:, None]) * examples.weights
        by_source[ANYWHERE] = 0
        scores, bias = self.scores(examples.features)[0], np.zeros(self.bias.shape, np.float32)
        for _ in range(_ROUNDS):
            probabilities = self._replace(bias=bias).probabilities(scores, examples.source)
            responsibilities = examples.responsibilities(probabilities)
            observed = by_source @ responsibilities + _PRIOR_AUTHORS * np.exp(-bias / 2)
            expected = by_source @ probabilities + _PRIOR_AUTHORS * np.exp(bias / 2)
            bias += np.log(observed / expected)
            bias[BEYOND] = np.maximum(bias[BEYOND], _MIN_BEYOND_BIAS)
        return self._replace(bias=bias)


@cache
def mixers(path: Path = MIXTURE_WEIGHTS) -> dict[str, Mixer]:
    """Load the mixers "names" and "own_photos", which `benchmarks.tuning.locator_weights` fits."""
    return {
        name: Mixer(*(np.array(parts[field], np.float32) for field in Mixer._fields[:4]))
        for name, parts in json.loads(path.read_text(encoding="utf-8")).items()
    }


def _kernel(squared: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Return the density of a bivariate Student's t (2 degrees of freedom) with half in `spread`."""
    scale = spread**2 + MIN_SPREAD**2
    return np.where(spread >= 1, _ANYWHERE_DENSITY / 4, scale / (squared + scale) ** 2)
