"""Roads as a model sees them, and the shares that it gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ...defaults import profiles as defaults
from ...features.street_data import StreetData
from ...io.model_file import section
from ...network.roads import reusing_spreads
from ...progress import Progress
from ...utils.arrays import row_sums
from .cues import Cues, cues_of
from .guided import Guided
from .mixture import Mixture, softmax
from .traits import Traits, traits_of
from .uses import among_neighbours, use_scores


@dataclass(frozen=True, eq=False)
class Profile:
    """The roads as a model's `parameters` see them. `modalities` names the model's."""

    data: StreetData
    modalities: Sequence[str]
    parameters: Mapping[str, np.ndarray]
    progress: Progress

    @cached_property
    def cues(self) -> Cues:
        return cues_of(self.data, self.parameters, self.progress.part(0, 0))

    @property
    def scores(self) -> np.ndarray:
        return self._uses[0]

    @property
    def setting(self) -> Cues:
        return self._uses[1]

    @cached_property
    def _uses(self) -> tuple[np.ndarray, Cues]:
        with reusing_spreads():
            own = use_scores(self.cues, self.parameters["cues"].tolist(), self.parameters["use_weights"])
            return among_neighbours(own, self.data.graph.roads)

    @cached_property
    def traits(self) -> Traits:
        balance = dict(
            zip(self.parameters["blocks"].tolist(), self.parameters["balance"].tolist(), strict=True)
        )
        measures = self.cues | self.setting
        return traits_of(self.data, measures, self.modalities, balance, self.parameters, self.progress)

    @cached_property
    def seeds(self) -> np.ndarray:
        """Guides x roads: how rich a road is in each guide's seed words, from 0 to 1."""
        roads, columns = self.data.graph.roads, section("seeds_", self.parameters)
        richness = np.zeros((len(roads), len(self.parameters["guide_uses"])))
        for words, evidence in zip(self.data.words, self.data.evidence, strict=True):
            seeds = columns[str(self.modalities.index(words.name))]
            amounts = np.column_stack([evidence[:, : len(seeds)] @ seeds, row_sums(evidence)])
            near = amounts + 100 * roads.density(amounts, defaults.ALONG_M, turning=False) * float(
                self.parameters["seed_reach"]
            )
            richness = np.maximum(richness, near[:, :-1] / (near[:, -1:] + defaults.HALF_TRUSTED_ITEMS))
        return richness.T

    @cached_property
    def features(self) -> np.ndarray:
        """All that is known of the roads, for learning from examples. The first is always 1."""
        cues = [self.cues[cue] for cue in self.parameters["cues"].tolist()]
        traits = self.traits.misfit(np.zeros(1))
        return np.vstack(
            [self.cues["always"], *cues, softmax(self.scores), traits, self.seeds],
            dtype=np.float32,
        )

    def shares(self) -> np.ndarray:
        """Roads x components."""
        stored = self.parameters
        parts, rest = [], np.ones(1, np.float32)
        if "guide_claims" in stored:
            parts.append(Guided(stored["guide_claims"], stored["guide_choice"]).shares(self.features))
            rest = np.maximum(1 - parts[0].sum(axis=0), 0)
        if "centres" in stored:
            parts.append(
                rest
                * Mixture(*(stored[part.name] for part in fields(Mixture))).shares(self.scores, self.traits)
            )
        shares = parts[0] if len(parts) == 1 else np.vstack(parts)
        return np.multiply(shares.T, self.data.covered[:, None], order="C")
