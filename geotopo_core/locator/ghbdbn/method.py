"""GH-BDBN (Zhang, Hu and Li, 2015): a deep belief network under a learned hierarchy of regions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...defaults import ghbdbn as defaults
from ...geodesy import sphere
from ...io.model_file import prefixed, section
from ...progress import Progress
from ...utils.arrays import kd_tree
from ...utils.options import check_whole
from ..collection import Collection
from ..neighbours import rows_by_group
from ..regions.tags import characteristic_tags
from ..regions.tree import Regions
from .base import BeliefNetworkMethod, InputReader
from .belief_network import Device, batches
from .fine_tuning import FineTuner, resample_top
from .rbm import draw_words
from .region_sampler import RegionSampler, first_tree
from .sphere_mixture import mixture_components

_PHOTOS_PER_SEARCH = 100_000


@dataclass(eq=False)
class GHBDBN(BeliefNetworkMethod):
    """`levels` counts the root, as the paper does. A round is one sweep and one pass of fine-tuning."""

    levels: int = defaults.LEVELS
    n_rounds: int = defaults.N_ROUNDS

    def fit(self, photos: Collection, progress: Progress) -> None:
        check_whole("levels", self.levels, 2, defaults.MAX_LEVELS)
        check_whole("n_rounds", self.n_rounds, 0, defaults.MAX_ROUNDS)
        pretraining, tuning, sampling = progress.stages("Pretraining", "Fine-tuning", "Sampling the regions")
        self.fit_belief_network(photos, pretraining)
        rng, sizes = np.random.default_rng([self.random_state, 1]), self._sizes(photos)
        reader, points = self._reader(photos), sphere.to_vectors(photos.lonlat)
        start = first_tree(points, sizes.atoms, self.levels - 1, rng, progress.paused())
        # Starting the topics from places cuts the sweeps needed from thousands to tens.
        topics = mixture_components(points, sizes.topics, rng, progress.paused())
        words = self._draw_words(reader, rng, progress.paused())
        topics = np.broadcast_to(topics[:, None], words.shape)
        sampler = RegionSampler(points, words, topics, start, sizes.words, topics[:, 0].max() + 1, rng)

        device = Device.named(self.device)
        tuner = FineTuner(self.belief_network_.moved(device.put), device)
        for turn, step in tuning.steps(range(self.n_rounds)):
            sampler.sweep(step.paused())
            self._fine_tune(tuner, sampler, reader, turn, step)
        self.belief_network_ = tuner.belief_network.moved(device.to_host)
        self._sample_and_index(photos, sampler, sampling)

    def state(self) -> dict[str, Any]:
        state = super().state() | prefixed("regions.", vars(self.regions_))
        return {"region_tags": state.pop("regions.tags"), "phi": self.phi_} | state

    def restore(self, state: dict[str, Any]) -> None:
        self._set_regions(Regions(**section("regions.", state), tags=state["region_tags"]), state["phi"])
        super().restore(state)

    def _set_regions(self, tree: Regions, phi: np.ndarray) -> None:
        self.regions_, self.phi_, self._leaves = tree, phi, tree.at(tree.depth)
        self._log_words = np.log(tree.shares[self._leaves].astype(np.float32) @ phi).T
        self._log_prior = tree.log_prior(defaults.Priors().branching)[self._leaves].astype(np.float32)

    def _classify(self, code: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
        # Eq. 14 for the expected counts, so that the answer is deterministic.
        log_odds = (probabilities * self.belief_network_.top.n_draws) @ self._log_words + self._log_prior
        chosen = self._leaves[log_odds.argmax(axis=1)]
        return log_odds, chosen, self._shares(probabilities, chosen)

    def _fit_regions(self, photos: Collection, progress: Progress) -> None:
        """Continue the Markov chain from the current tree, with new photos."""
        rng, tree = np.random.default_rng([self.random_state, 2]), self.regions_
        reader, points = self._reader(photos), sphere.to_vectors(photos.lonlat)
        progress.check()
        known, leaves = kd_tree(sphere.to_vectors(self.index_.lonlat)), np.empty(len(points), np.int64)
        for rows in progress.paused().slices(len(points), _PHOTOS_PER_SEARCH):
            leaves[rows] = self.index_.regions[known.query(points[rows])[1]]
        words = self._draw_words(reader, rng, progress.paused())
        topics = np.empty_like(words)
        for leaf, members in progress.paused().each(list(rows_by_group(leaves).items())):
            best_topics = (tree.shares[leaf].astype(np.float32)[:, None] * self.phi_).argmax(axis=0)
            topics[members] = best_topics[words[members]]
        n_topics, n_words = self.phi_.shape
        sampler = RegionSampler(points, words, topics, tree.paths(leaves)[1:], n_words, n_topics, rng)
        self._sample_and_index(photos, sampler, progress)

    def _draw_words(self, reader: InputReader, rng: np.random.Generator, progress: Progress) -> np.ndarray:
        words = np.empty((len(reader.informed), self.belief_network_.top.n_draws), np.int16)
        for rows, _, probabilities in self._run(reader, progress):
            words[rows] = draw_words(probabilities, words.shape[1], rng)
        words[~reader.informed] = -1
        return words

    def _sample_and_index(self, photos: Collection, sampler: RegionSampler, progress: Progress) -> None:
        sweeping, indexing = progress.stages("Sampling", "Indexing the photos")
        for _, step in sweeping.steps(range(defaults.LAST_SWEEPS)):
            sampler.sweep(step)
        self._set_regions(sampler.tree, sampler.phi())
        self.regions_.tags = characteristic_tags(sampler.tree, sampler.leaves, photos, indexing.paused())
        self._index(photos, sampler.leaves, indexing)
        sizes = " and ".join(f"{size:,}" for size in np.bincount(self.regions_.level)[1:])
        progress.log(f"The levels below the root have {sizes} regions, over {len(self.phi_)} topics.")

    def _shares(self, probabilities: np.ndarray, regions: np.ndarray) -> np.ndarray:
        """Infer the photos' topic shares by expectation-maximisation under their leaves' prior (eq. 9)."""
        counts = probabilities * self.belief_network_.top.n_draws
        shares = self.regions_.shares[regions].astype(np.float32) + np.float32(1e-12)
        prior = shares * np.float32(defaults.Priors().inheritance)
        for _ in range(defaults.SHARE_ITERATIONS):
            shares = prior + shares * ((counts / (shares @ self.phi_)) @ self.phi_.T)
            shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def _fine_tune(
        self, tuner: FineTuner, sampler: RegionSampler, reader: InputReader, turn: int, progress: Progress
    ) -> None:
        """Make one pass over the photos: resample each batch's words, and train the network on them."""
        phi, informed = sampler.phi(), np.flatnonzero(reader.informed)
        count = max(defaults.MIN_TUNING_STEPS, -(-len(informed) // defaults.BATCH))
        for step, rows in enumerate(batches(informed, count, sampler.rng)):
            probabilities, words = tuner.forward(reader.read(rows)), sampler.words[rows]
            top = tuner.belief_network.top.moved(tuner.device.to_host)
            resample_top(top, words, sampler.topics[rows], probabilities, phi, sampler.rng)
            sampler.words[rows] = words
            left = 1 - (turn + step / count) / self.n_rounds
            tuner.learn(words, defaults.TUNING_RATE * min(1, 2 * left))
            progress(step / count)
