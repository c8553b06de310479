"""Compute each road's features, and predict its use and type probabilities from a model's parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...defaults.use_model import BLOCK_BANDWIDTH_M
from ...defaults.uses import BUSINESS, HIGH_STREETS, USES
from ...features.street_data import StreetData
from ...progress import Progress
from ..method import RoadUses
from .classifier import UseWeights, softmax, word_scores
from .cluster_features import ClusterFeatures, cluster_features
from .clustering import type_shares
from .features import Features, smoothed, use_features
from .guided import guided_shares
from .migration import seed_shares, smoothed_scores

# So many corrections may change the use of so large a share of the other roads, at most.
_CORRECTIONS, _MOST_CHANGED_SHARES = (0, 40, 100), (0, 0.03, 0.08)
# What a correction adds to the scores of its road, before that is spread along the street.
_CORRECTION_NATS = 12.0
# `gt_why` names evidence that is worth this much.
_DECISIVE_NATS = 1.0


@dataclass(frozen=True, eq=False)
class Predictor:
    """Each step runs when first needed, so that a fit can add the `parameters` of the next.

    `modalities` are the names of the model's layers. Scores have the shape (len(USES), n_roads).
    """

    data: StreetData
    modalities: Sequence[str]
    parameters: Mapping[str, np.ndarray]
    progress: Progress

    @cached_property
    def features(self) -> Features:
        return use_features(self.data, self.parameters, progress=self.progress)

    @cached_property
    def weights(self) -> UseWeights:
        return UseWeights.from_parameters(self.parameters)

    @cached_property
    def scores_without_words(self) -> np.ndarray:
        return self.weights.scores(self.features)

    @cached_property
    def word_scores(self) -> Features:
        """What each layer of texts or photos adds to the scores."""
        found, by_name = {}, self.parameters["use_names"][:, None] == np.array(USES)
        for words, evidence in zip(self.data.words, self.data.evidence, strict=True):
            weights = self.parameters.get(f"word_weights_{self.modalities.index(words.name)}")
            if weights is not None:
                found[words.name] = word_scores(evidence, weights @ by_name, self.features)
        return found

    @cached_property
    def scores(self) -> np.ndarray:
        """Before any correction."""
        if "venue_scales" in self.parameters:  # a model of format 2
            return smoothed_scores(self.scores_without_words, self.data.graph.roads)
        return sum(self.word_scores.values(), self.scores_without_words)

    @cached_property
    def setting(self) -> Features:
        """What tells a central high street from a local one."""
        probabilities = softmax(self.scores)
        business = {"business around": np.isin(USES, BUSINESS) @ probabilities}
        high_street = {"high street": np.isin(USES, HIGH_STREETS) @ probabilities}
        return high_street | smoothed(self.data.graph.roads, business, "around")

    @cached_property
    def cluster_features(self) -> ClusterFeatures:
        features = self.features | self.setting
        return cluster_features(self.data, features, self.modalities, self.parameters, self.progress)

    @cached_property
    def guide_inputs(self) -> np.ndarray:
        """All that is known of the roads, for learning from examples; shape (n_features, n_roads)."""
        stored = self.parameters
        rows = [self.features[name] for name in stored["guide_features"].tolist()]
        rows += [
            softmax(self.scores)[list(map(USES.index, stored["use_names"]))],
            self.cluster_features.residuals(),
        ]
        if "seed_reach" in stored:
            rows.append(seed_shares(self.data, self.modalities, stored))
        return np.vstack(rows, dtype=np.float32)

    def corrected_scores(
        self, roads: np.ndarray, uses: np.ndarray, sample: np.ndarray, count: int
    ) -> np.ndarray:
        """The scores once `count` corrections give these `roads` these `uses`. `sample` is of all roads."""
        from .training import adapt

        inputs = (self.weights.matrix(self.features, some) for some in (roads, sample))
        network = self.data.graph.roads
        change = adapt(self.weights, uses, *inputs).scores(self.features) - self.scores_without_words
        # The next block of the same street is likely to share a mistake.
        errors = np.zeros(self.scores.shape[::-1])
        errors[roads] = np.eye(len(USES))[uses] - softmax(self.scores[:, roads]).T
        change += _CORRECTION_NATS * (network.average(errors + 1, BLOCK_BANDWIDTH_M, turning=False).T - 1)
        before = self.scores.argmax(axis=0)
        limit = np.interp(count, _CORRECTIONS, _MOST_CHANGED_SHARES) * len(before)
        while np.delete((self.scores + change).argmax(axis=0) != before, roads).sum() > limit:
            self.progress.check()
            change *= 0.8
        return self.scores + change

    def shares(self, scores: np.ndarray) -> np.ndarray:
        """Shape (n_roads, n_components): the guided types, and then the others."""
        parts = [np.zeros((0, scores.shape[1]), np.float32)]
        if "guide_claims" in self.parameters:
            parts = [guided_shares(self.parameters, self.data, self.guide_inputs, softmax(scores))]
        if "centres" in self.parameters:
            rest = np.maximum(1 - parts[0].sum(axis=0), 0)
            parts.append(rest * type_shares(scores, self.cluster_features, self.parameters))
        return np.multiply(np.vstack(parts).T, self.data.covered[:, None], order="C")

    def road_uses(self, scores: np.ndarray) -> RoadUses:
        """The probability of each use, the evidence that decided, and the kinds of data that are thin."""
        data, leading = self.data, scores.argmax(axis=0)
        reasons = np.full(len(leading), "", object)
        for use in np.setdiff1d(leading, [USES.index("residential"), USES.index("unknown")]).tolist():
            roads = np.flatnonzero(leading == use)
            evidence = self.weights.evidence(self.features, use, roads)
            evidence |= {
                f"the words of {name}": added[use, roads] for name, added in self.word_scores.items()
            }
            nats = np.array([*evidence.values(), np.full(len(roads), _DECISIVE_NATS)])
            first, second = np.argsort(-nats, axis=0, kind="stable")[:2]
            # The second is named if it counts for half as much.
            two = (first < len(evidence)) & (2 * nats[second, np.arange(len(roads))] > nats.max(axis=0))
            reasons[roads] = np.array([*(f"decided by {name}" for name in evidence), ""], object)[first]
            second_reasons = np.array([*(f" and by {name}" for name in evidence), ""], object)
            reasons[roads[two]] += second_reasons[second[two]]
        given = {"venues": any(m.of_venues for m in data.meanings), "buildings": data.frontage is not None}
        thin = {name: self.features[f"{name} unmapped"] > 0.5 for name in given if given[name]}
        return RoadUses(softmax(scores).T * data.covered[:, None], reasons, thin)
