"""Train the use classifier on labelled cities, and adapt it to one user's corrections."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from ...defaults.uses import PRIOR_WEIGHTS, USES
from ...features.street_data import StreetData
from .classifier import UseWeights, softmax
from .features import Features, use_features, weighted_venues

# These were chosen by leaving out each training city in turn.
# The ridge penalty on a weight that has a prior, and on any other.
_PRIOR_PENALTY, _OTHER_PENALTY = 0.25, 1.0
# Factors on those two for uses that most label sets know well, or that few do.
_PENALTY_FACTORS = {
    "shopping": (1, 0.25),
    "office": (1.5, 1),
    "institutional": (1, 3),
    "green": (1, 10),
    "through": (3, 10),
    "unknown": (np.inf, np.inf),
}
# The weight of the mean F1 in the loss, beside the log likelihood.
_F1_WEIGHT = 16.0

# The ridge penalty on the changes that corrections make to the weights.
_CORRECTION_PENALTY = 0.5
# The city's other roads hold on to their probabilities with the weight of this many corrections.
_ANCHOR_WEIGHT = 30.0


@dataclass(frozen=True, eq=False)
class LabelledRoads:
    """A sample of one label set.

    `inputs` is (n_features, n_roads), `label` numbers each road's class, and `counts` says how many roads it
    stands for. `allowed` is (n_classes, n_uses), and `scored` marks the classes that count in the mean F1.
    """

    weight: float
    inputs: np.ndarray
    label: np.ndarray
    counts: np.ndarray
    allowed: np.ndarray
    scored: np.ndarray

    def loss(self, coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log likelihood and a smooth mean F1, and its gradient."""
        scores = coefficients @ self.inputs
        truth = self.label == np.arange(len(self.allowed))[:, None]
        weights = self.counts / np.sqrt(truth @ self.counts)[self.label]
        weights /= weights.sum()
        # A use that no class allows cannot be ruled out by these labels.
        possible = softmax(np.where(self.allowed.any(axis=0)[:, None], scores, -100))
        right = possible * self.allowed[self.label].T
        # Zoning is often wrong about a street, so no one label may weigh without bound.
        likelihood = right.sum(axis=0) + 0.01
        gradient = (possible * (likelihood - 0.01) - right) * (weights / likelihood)

        # Doubling the scores brings the expected F1 closer to that of the likeliest use.
        sharp, truth, allowed = softmax(2 * scores), truth[self.scored], self.allowed[self.scored]
        predicted = allowed @ sharp
        hits, sizes = ((part @ self.counts)[:, None] for part in (truth * predicted, truth + predicted))
        slope = -2 * _F1_WEIGHT / len(allowed) * allowed.T @ (truth / sizes - hits / sizes**2) * self.counts
        gradient += 2 * sharp * (slope - (slope * sharp).sum(axis=0))
        loss = -weights @ np.log(likelihood) - _F1_WEIGHT * np.mean(2 * hits / sizes)
        return self.weight * loss, self.weight * gradient.astype(np.float32) @ self.inputs.T


def degraded_features(data: StreetData) -> Iterator[tuple[Features, float]]:
    """A city's features, whole and with each kind of data missing or thin, and the weight of each version."""
    yield use_features(data), 1.0
    venues = weighted_venues(data)
    whole = np.ceil(venues).astype(int)
    yield (
        use_features(data, venues=np.random.default_rng(0).binomial(whole, 0.25) * venues / whole.clip(1)),
        0.2,
    )
    yield use_features(replace(data, graph=data.graph.of_pieces({})), venues=venues), 0.2  # no road class
    no_heights = data.frontage and replace(data.frontage, measured=0 * data.frontage.measured)
    yield use_features(replace(data, frontage=no_heights), venues=venues), 0.15
    yield use_features(replace(data, land_shares=None), venues=venues), 0.15
    yield use_features(replace(data, frontage=None), venues=venues), 0.1


def train(features: Sequence[str], samples: Sequence[LabelledRoads]) -> UseWeights:
    """Fit the weights, with a ridge penalty towards `PRIOR_WEIGHTS`."""
    prior = UseWeights.from_table(PRIOR_WEIGHTS, features)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        losses, gradients = zip(*(sample.loss(weights) for sample in samples), strict=True)
        return sum(losses), np.sum(gradients, axis=0)

    penalties = np.array([_penalties(use, features) for use in USES])
    return replace(prior, values=_minimise(loss, prior.values, penalties))


def _penalties(use: str, features: Sequence[str]) -> list[float]:
    with_prior, without = np.multiply((_PRIOR_PENALTY, _OTHER_PENALTY), _PENALTY_FACTORS.get(use, 1))
    prior: Mapping[str, float] = PRIOR_WEIGHTS[use]
    # Labelled streets say nothing of when the data is too scarce to tell a use.
    return [np.inf if "no homes" in name else with_prior if name in prior else without for name in features]


def adapt(weights: UseWeights, uses: np.ndarray, inputs: np.ndarray, other_inputs: np.ndarray) -> UseWeights:
    """Move the weights towards the `uses` of some corrected roads, while other roads keep their own.

    `inputs` and `other_inputs` have the shape (n_features, n_roads).
    """
    # People report mistakes and seldom what is right, which would teach that the model is always wrong.
    # So the mistakes together weigh little more than the answers that agree with it.
    agrees = (weights.values @ inputs).argmax(axis=0) == uses
    trust = np.where(agrees, 1, min((2 * agrees.sum() + 3) / max((~agrees).sum(), 1), 1))
    n_others = other_inputs.shape[1]
    counts = np.append(trust, np.full(n_others, _ANCHOR_WEIGHT / n_others)).astype(np.float32)
    targets = np.hstack(
        [np.eye(len(USES), dtype=np.float32)[:, uses], softmax(weights.values @ other_inputs)]
    )
    both = np.hstack([inputs, other_inputs])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax(values @ both)
        cross_entropy = -(targets * np.log(probabilities)).sum(axis=0, dtype=float) @ counts
        return cross_entropy, ((probabilities - targets) * counts) @ both.T

    penalties = np.full(weights.values.shape, _CORRECTION_PENALTY)
    return replace(weights, values=_minimise(loss, weights.values, penalties))


def _minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """L-BFGS on `loss` plus a ridge penalty on each weight's distance from `start`. Infinity fixes it."""
    scale = 1 / np.sqrt(penalties)

    def weights_at(steps: np.ndarray) -> np.ndarray:
        return (start + steps.reshape(start.shape) * scale).astype(np.float32)

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(weights_at(steps))
        return value + steps @ steps / 2, (gradient * scale).ravel() + steps

    options = {"ftol": 1e-5, "maxiter": 100}
    return weights_at(
        minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x
    )
