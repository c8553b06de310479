"""The default model: a mixture of road profiles in which neighbours pull on each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...defaults import streets as defaults
from ...progress import Progress
from ...spatial.roads import Roads
from ...spatial.street_graph import StreetGraph
from ...words.table import StreetWords
from ..guides import Guide, anchor_roads, seed_columns
from ..model import StreetModel
from .em import Mixture, Sample, nats_saved, search, search_sample, settle, softness
from .profile import learn_balance, learn_scales, profile
from .themes import items_on, variety

# The pull of one neighbour in nats, in a city where neighbours always agree.
_FULL_PULL = 1.2
# How many items of the city's own mix each type's words start from.
_WORD_PRIOR_ITEMS = 5.0


@dataclass
class StreetMixture:
    """Fitted names end in an underscore, and match those of `WMLDA`."""

    n_types: int | None
    guides: Sequence[Guide]
    random_state: int

    def fit(
        self, words: Sequence[StreetWords], graph: StreetGraph, admitted: np.ndarray, progress: Progress
    ) -> "StreetMixture":
        """Only the `admitted` streets shape the types and get one, though all count as neighbours."""
        roads, rng = Roads(graph), np.random.default_rng(self.random_state)
        seeds = seed_columns(self.guides, words)
        scales = learn_scales(words, roads, seeds, self.n_types or defaults.N_TYPES, progress.part(0, 0.15))
        anchors, pinned = anchor_roads(self.guides, words, seeds, roads)
        typed = _typed(words, roads, admitted) | pinned.any(axis=0)
        blocks = profile(words, roads, scales, progress.part(0.15, 0.3))
        progress(0.3)
        scales["balance"] = learn_balance(blocks, [modality.weight for modality in words], typed)
        sample = replace(Sample.of(blocks, scales["balance"]), anchors=anchors, pinned=pinned).take(typed)
        del blocks

        progress(0.3)
        few = search_sample(sample)
        self.choice_ = {} if self.n_types else self._scores(few, rng, progress.part(0.3, 0.5))
        n_types = self.n_types or max(self.choice_, key=self.choice_.__getitem__)
        mixture = search(few, n_types, rng, progress.part(0.5, 0.7))

        links = roads.straight_on[typed][:, typed]
        strength = _FULL_PULL * _agreement(mixture.shares(sample)[0].argmax(axis=0), links)
        mixture, pull, scores, self.converged_ = settle(
            mixture, sample, strength * links, progress.part(0.7, 0.92), learn=True
        )
        self.trace_ = list(enumerate(scores, 1))
        root = softness(mixture, few)
        probabilities = mixture.shares(sample, pull)[0]
        progress(0.93)
        order = self._order(probabilities, words, roads, typed)
        self.shares_ = _street_shares(probabilities[order], root, typed, admitted, graph)
        self.word_shares_ = {
            modality.name: _word_shares(modality, self.shares_)
            for modality in progress.part(0.95, 1).each(words)
        }
        self.parameters_ = scales | {
            "centres": mixture.centres[order],
            "sizes": mixture.sizes[order],
            "temperature": np.array(mixture.temperature),
            "pull": np.array(strength),
            "softness": np.array(root),
        }
        return self

    def _scores(self, sample: Sample, rng: np.random.Generator, progress: Progress) -> dict[int, float]:
        fewest = max(2, len(self.guides))
        counts = [k for k in defaults.TYPE_COUNTS_TRIED if fewest < k <= np.sqrt(len(sample) / 2)]
        # Each centre also fits the noise of its own roads, which matters in a small town.
        cost = defaults.TYPE_MUST_SAVE_NATS + len(sample.block_of) / len(sample)
        scores = {}
        for k, step in progress.steps([fewest, *counts]):
            mixture = search(sample, k, rng, step, effort=0.2)
            scores[k] = nats_saved(mixture, sample) - cost * k
        return scores

    def _order(
        self, shares: np.ndarray, words: Sequence[StreetWords], roads: Roads, typed: np.ndarray
    ) -> np.ndarray:
        """Guided types first, then the busiest, so that like types get like numbers from run to run."""
        length = shares @ roads.lengths[typed].astype(np.float32) + 1e-9
        busyness = np.zeros(len(length))
        for modality in words:
            if modality.kind != "field" and modality.evidence.nnz:
                items = items_on(roads, modality.evidence)
                busyness += modality.weight * (shares @ items[typed]) / items.sum() / length
        busyness[: len(self.guides)] = np.inf
        return np.argsort(-busyness, kind="stable")


def apply_mixture(
    model: StreetModel,
    words: Sequence[StreetWords],
    graph: StreetGraph,
    admitted: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Streets x components, with the types held as they were fitted."""
    roads, fitted = Roads(graph), model.parameters
    given: Mapping[str, StreetWords] = {modality.name: modality for modality in words}
    typed = _typed(words, roads, admitted)
    blocks = profile(
        [given.get(known.name) for known in model.modalities], roads, fitted, progress.part(0, 0.5)
    )
    sample = Sample.of(blocks, fitted["balance"]).take(typed)
    mixture = Mixture(fitted["centres"], fitted["sizes"], float(fitted["temperature"]))
    links = float(fitted["pull"]) * roads.straight_on[typed][:, typed]
    pull = settle(mixture, sample, links, progress.part(0.5, 1), learn=False)[1]
    return _street_shares(mixture.shares(sample, pull)[0], float(fitted["softness"]), typed, admitted, graph)


def _typed(words: Sequence[StreetWords], roads: Roads, admitted: np.ndarray) -> np.ndarray:
    has_data = sum(modality.evidence.getnnz(axis=1) for modality in words if modality.weight)
    return roads.connected_to(roads.members @ has_data > 0) & (
        roads.mean(roads.graph.has_line & admitted) > 0
    )


def _agreement(types: np.ndarray, links: sparse.csr_matrix) -> float:
    """Cohen's kappa between linked roads: 0 where a neighbour's type says nothing."""
    if not links.nnz:
        return 0.0
    a, b = links.nonzero()
    chance = np.sum((np.bincount(types[a]) / len(a)) ** 2)
    return float(np.clip((np.mean(types[a] == types[b]) - chance) / max(1 - chance, 1e-9), 0, 1))


def _street_shares(
    probabilities: np.ndarray, root: float, typed: np.ndarray, admitted: np.ndarray, graph: StreetGraph
) -> np.ndarray:
    column = (np.cumsum(typed) - 1)[graph.road]
    shares = np.ascontiguousarray((probabilities ** (1 / root)).T)[column].astype(float)
    shares *= ((typed[graph.road] & admitted) / shares.sum(axis=1))[:, None]
    return shares


def _word_shares(modality: StreetWords, shares: np.ndarray) -> np.ndarray:
    totals = (variety(modality.evidence).T @ shares.astype(np.float32)).T.astype(float)
    overall = totals.sum(axis=0) + 1e-9
    totals += _WORD_PRIOR_ITEMS * overall / overall.sum()
    return totals / totals.sum(axis=1, keepdims=True)
