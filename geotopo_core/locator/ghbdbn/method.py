"""GH-BDBN (Zhang, Hu and Li, 2015): a deep belief network under a learned hierarchy of regions."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ...defaults import ghbdbn as defaults
from ...geodesy import sphere
from ...io.model_file import prefixed, section
from ...progress import Progress
from ...utils.options import check_whole
from ..collection import Collection
from ..method import Estimate, Stored
from ..regions.tags import characteristic_tags
from ..regions.tree import Priors, Regions
from .base import BeliefNetworkMethod, InputReader
from .belief_network import Device, batches
from .fine_tuning import FineTuner, resample_top
from .rbm import draw_words
from .region_sampler import RegionSampler, first_tree
from .region_search import NeighbourSearch, RegionIndex, largest_shares
from .sphere_mixture import mixture_components


@dataclass(eq=False)
class GHBDBN(BeliefNetworkMethod):
    """`levels` counts the root, as the paper does. A round is one sweep and one pass of fine-tuning."""

    levels: int = defaults.LEVELS
    n_rounds: int = defaults.N_ROUNDS

    def fit(self, photos: Collection, progress: Progress) -> None:
        pretraining, tuning, sampling = progress.stages("Pretraining", "Fine-tuning", "Sampling the regions")
        self.fit_belief_network(photos, pretraining)
        rng, sizes = np.random.default_rng([self.random_state, 1]), self._sizes(photos)
        reader, points = self._reader(photos), sphere.to_vectors(photos.lonlat)
        parent, leaves = first_tree(points, sizes.atoms, self.levels - 1, rng, progress.paused())
        # Starting the topics from places cuts the sweeps needed from thousands to tens.
        topics = mixture_components(points, sizes.topics, rng, progress.paused())
        words = self._draw_words(reader, rng, progress.paused())
        topics = np.broadcast_to(topics[:, None], words.shape)
        sampler = self._sampler(points, words, topics, parent, leaves, topics[:, 0].max() + 1, rng)

        device = Device.named(self.device)
        tuner = FineTuner(self.belief_network_.moved(device.xp.asarray), device)
        for turn, step in tuning.steps(range(self.n_rounds)):
            sampler.sweep(step.paused())
            _fine_tune(tuner, sampler, reader, (turn, self.n_rounds), rng, step)
        self.belief_network_ = tuner.belief_network.moved(device.to_host)
        self._sample_and_index(photos, reader, sampler, sampling)

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        tree, reader = self.regions_, self._reader(photos)
        leaves, search = tree.at(tree.depth), NeighbourSearch(self.index_, len(photos), self.n_neighbours)
        log_words = np.log(tree.shares[leaves].astype(np.float32) @ self.phi_).T
        log_prior = tree.log_prior(Priors().branching)[leaves].astype(np.float32)
        for rows, _, probabilities in self._run(reader, progress):
            # Eq. 14 for the expected counts, so that the answer is deterministic.
            counts = probabilities * np.float32(self.belief_network_.top.n_draws)
            log_odds = counts @ log_words + log_prior
            chosen = leaves[log_odds.argmax(axis=1)]
            search.add(rows, log_odds, chosen, self._topic_shares(counts, chosen))
        return search.estimate(reader.informed)

    def to_stored(self) -> Stored:
        meta, arrays = super().to_stored()
        tree = asdict(self.regions_)
        meta["region_tags"] = tree.pop("tags")
        arrays |= prefixed("regions.", tree)
        arrays |= prefixed("index.", vars(self.index_))
        return meta, arrays | {"phi": self.phi_}

    def restore(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        super().restore(meta, arrays)
        self.regions_ = Regions(**section("regions.", arrays), tags=meta["region_tags"])
        self.index_, self.phi_ = RegionIndex(**section("index.", arrays)), arrays["phi"]

    def _check(self) -> None:
        super()._check()
        check_whole("levels", self.levels, 2, defaults.MAX_LEVELS)
        check_whole("n_rounds", self.n_rounds, 0, defaults.MAX_ROUNDS)

    def _fit_regions(self, photos: Collection, progress: Progress) -> None:
        """Continue the Markov chain from the current tree, with new photos."""
        rng, tree = np.random.default_rng([self.random_state, 2]), self.regions_
        reader, points = self._reader(photos), sphere.to_vectors(photos.lonlat)
        leaves = self.index_.regions[cKDTree(sphere.to_vectors(self.index_.lonlat)).query(points)[1]]
        words = self._draw_words(reader, rng, progress.paused())
        topics = np.empty_like(words)
        for leaf, rows in enumerate(np.split(np.argsort(leaves), np.cumsum(np.bincount(leaves)))):
            if len(rows):
                best_topics = (tree.shares[leaf].astype(np.float32)[:, None] * self.phi_).argmax(axis=0)
                topics[rows] = best_topics[words[rows]]
                progress.check()
        sampler = self._sampler(points, words, topics, tree.parent, leaves, len(self.phi_), rng)
        self._sample_and_index(photos, reader, sampler, progress)

    def _draw_words(self, reader: InputReader, rng: np.random.Generator, progress: Progress) -> np.ndarray:
        words = np.empty((len(reader.informed), self.belief_network_.top.n_draws), np.int16)
        for rows, _, probabilities in self._run(reader, progress):
            words[rows] = draw_words(probabilities, words.shape[1], rng, np)
        words[~reader.informed] = -1
        return words

    def _sampler(
        self,
        points: np.ndarray,
        words: np.ndarray,
        topics: np.ndarray,
        parent: np.ndarray,
        leaves: np.ndarray,
        n_topics: int,
        rng: np.random.Generator,
    ) -> RegionSampler:
        shape = {
            "depth": self.levels - 1,
            "n_words": len(self.belief_network_.top.hidden_bias),
            "n_topics": n_topics,
        }
        return RegionSampler(points, words, topics, parent, leaves, priors=Priors(), rng=rng, **shape)

    def _sample_and_index(
        self, photos: Collection, reader: InputReader, sampler: RegionSampler, progress: Progress
    ) -> None:
        """Run the last sweeps, and index the photos by leaf and topic shares."""
        sweeping, indexing = progress.stages("Sampling", "Indexing the photos")
        for _, step in sweeping.steps(range(defaults.LAST_SWEEPS)):
            sampler.sweep(step)
        self.regions_, self.phi_ = sampler.tree, sampler.phi()
        self.regions_.tags = characteristic_tags(sampler.tree, sampler.leaves, photos)
        n_draws, informed = np.float32(self.belief_network_.top.n_draws), reader.informed
        parts = [
            largest_shares(
                self._topic_shares(probabilities * n_draws, sampler.leaves[rows]) * informed[rows, None]
            )
            for rows, _, probabilities in self._run(reader, indexing)
        ]
        self.index_ = RegionIndex.of(photos.lonlat, sampler.leaves, parts)
        sizes = " and ".join(f"{size:,}" for size in np.bincount(self.regions_.level)[1:])
        progress.log(f"The levels below the root have {sizes} regions, over {len(self.phi_)} topics.")

    def _topic_shares(self, counts: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        """Infer the photos' topic shares by expectation-maximisation under their leaves' prior (eq. 9)."""
        shares = self.regions_.shares[leaves].astype(np.float32) + np.float32(1e-12)
        prior = shares * np.float32(defaults.INHERITANCE)
        for _ in range(defaults.SHARE_ITERATIONS):
            shares = prior + shares * ((counts / (shares @ self.phi_)) @ self.phi_.T)
            shares /= shares.sum(axis=1, keepdims=True)
        return shares


def _fine_tune(
    tuner: FineTuner,
    sampler: RegionSampler,
    reader: InputReader,
    turn: tuple[int, int],
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    """Make one pass over the photos: resample each batch's words, and train the network on them."""
    phi, informed = sampler.phi(), np.flatnonzero(reader.informed)
    count = max(defaults.MIN_TUNING_STEPS, -(-len(informed) // defaults.BATCH))
    for step, rows in enumerate(batches(informed, count, rng)):
        probabilities, words = tuner.forward(reader.read(rows)), sampler.words[rows]
        top = tuner.belief_network.top.moved(tuner.device.to_host)
        resample_top(top, words, sampler.topics[rows], probabilities, phi, rng)
        sampler.words[rows] = words
        left = 1 - (turn[0] + step / count) / turn[1]
        tuner.learn(words, defaults.TUNING_RATE * min(1, 2 * left))
        progress(step / count)
