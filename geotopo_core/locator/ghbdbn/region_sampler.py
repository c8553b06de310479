"""The Gibbs sampler of the paper's section 3.3, over topics, topic shares, regions and paths."""

import numpy as np
from scipy.special import betaln

from ...defaults import ghbdbn as defaults
from ...progress import QUIET, Progress
from ...utils.arrays import count_up
from ..regions.tree import (
    ancestors,
    direction,
    fit_regions,
    posterior,
    predictive_factor,
    principal_axes,
    to_plane,
)
from . import region_kernels as kernels
from .sphere_mixture import mixture_components

_PHOTOS_PER_STEP = 8192
_MOVE_BATCHES = 4


class RegionSampler:
    """The state of the chain. `words` and `topics` are photos by draws; words of -1 mean no content.

    `levels` are the regions to start from, as for `fit_regions`.
    """

    def __init__(
        self,
        points: np.ndarray,
        words: np.ndarray,
        topics: np.ndarray,
        levels: list[np.ndarray],
        n_words: int,
        n_topics: int,
        rng: np.random.Generator,
    ) -> None:
        self.points, self.words, self.topics = points, words.astype(np.int16), topics.astype(np.int16)
        self.n_words, self.n_topics, self.priors, self.rng = n_words, n_topics, defaults.Priors(), rng
        self.tree, self.leaves = fit_regions(levels, points, self.priors)
        self.tree.shares = np.full((len(self.tree), n_topics), 1 / n_topics)
        described = self.words[:, 0] >= 0
        first = _cross_count(self.leaves[described], self.topics[described, 0], self.tree.shares.shape)
        self._update_shares(first)

    def sweep(self, progress: Progress = QUIET) -> None:
        paths, topics = progress.stages("Sampling paths", "Sampling topics")
        self._sample_paths(paths)
        self.sample_topics(topics)

    def phi(self) -> np.ndarray:
        """Return the posterior mean of each topic's word distribution, with shape (n_topics, n_words)."""
        counts = self._word_topics().T + self.priors.topic_words
        return np.ascontiguousarray(counts / counts.sum(axis=1, keepdims=True), np.float32)

    def sample_topics(self, progress: Progress = QUIET) -> None:
        counts = self._word_topics()
        totals, tables = counts.sum(axis=0), np.zeros(self.tree.shares.shape)
        counts = counts.astype(np.float32)
        inherited = (self.priors.inheritance * self.tree.shares).astype(np.float32)
        for block in progress.slices(len(self.points), _PHOTOS_PER_STEP):
            photos = self.words[block], self.topics[block], self.leaves[block]
            kernels.sample_topics(
                photos, inherited, counts, totals, self.priors.topic_words, tables, self.rng
            )
        self._update_shares(tables)

    def _word_topics(self) -> np.ndarray:
        # Row 0 collects the photos without content.
        return _cross_count(self.words + 1, self.topics, (self.n_words + 1, self.n_topics))[1:]

    def _update_shares(self, customers: np.ndarray) -> None:
        """Update the topic shares by the Chinese restaurant franchise: counts go up, means come down."""
        tree, strength = self.tree, self.priors.inheritance
        for level in range(tree.depth, 0, -1):
            nodes = tree.at(level)
            tables = seat(customers[nodes], strength * tree.shares[tree.parent[nodes]], self.rng)
            np.add.at(customers, tree.parent[nodes], tables)
        for level in range(tree.depth + 1):
            nodes = tree.at(level)
            prior = strength * tree.shares[tree.parent[nodes]] if level else self.priors.root_topics
            mass = customers[nodes] + prior
            tree.shares[nodes] = mass / mass.sum(axis=1, keepdims=True)

    def _sample_paths(self, progress: Progress) -> None:
        """Draw each photo's path in the tree, which may gain nodes. Then let whole regions change parent."""
        tree, priors = self.tree, self.priors
        size, height = len(tree), tree.depth - tree.level
        new_node_scale, one_photo_scale = priors.shrink * predictive_factor(np.arange(2), priors)
        narrowing = np.sqrt(new_node_scale / one_photo_scale), np.sqrt(1 / one_photo_scale)
        spreads, axes = principal_axes(tree.covariance * np.where(height, new_node_scale, 1)[:, None, None])
        whitening = (axes / spreads[:, :, None]).reshape(size, 6)
        gaussians = np.column_stack([tree.mean, whitening, -np.log(spreads).sum(axis=1)])
        capacity = max(min(size + 256, defaults.MAX_REGIONS - size), tree.depth)
        parent, height, count, gaussians, inherited = (
            np.concatenate([values, np.zeros((capacity, *values.shape[1:]), values.dtype)])
            for values in (tree.parent, height, tree.count, gaussians, priors.inheritance * tree.shares)
        )
        inherited = inherited.astype(np.float32)
        nodes = parent, height, count, np.ascontiguousarray(gaussians.T), inherited
        for block in progress.slices(len(self.points), _PHOTOS_PER_STEP):
            points, photos = self.points[block], (self.words[block], self.topics[block], self.leaves[block])
            size = kernels.sample_paths(points, photos, size, nodes, priors.branching, narrowing, self.rng)
        self._rebuild(parent[:size], inherited[:size] / priors.inheritance)
        for level in progress.paused().each(range(2, tree.depth + 1)):
            self._move_regions(level)

    def _rebuild(self, parent: np.ndarray, shares: np.ndarray) -> None:
        """Drop the empty nodes and update the Gaussians of the others, which keep their topic shares."""
        old = ancestors(parent, self.leaves, self.tree.depth)
        self.tree, self.leaves = fit_regions(old[1:], self.points, self.priors)
        source = np.zeros(len(self.tree), np.int64)
        source[np.array(self.tree.paths(self.leaves))] = old
        self.tree.shares = shares[source].astype(float)

    def _move_regions(self, level: int) -> None:
        """Let whole regions change parent, which moves of single photos would hardly ever achieve."""
        parent, children, shares = self.tree.parent.copy(), self.tree.at(level), self.tree.shares
        for movers in np.array_split(self.rng.permutation(len(children)), _MOVE_BATCHES):
            if not len(movers):
                continue
            chosen = self._new_parents(children, movers, parent)
            with_new_parent = children[movers[chosen < 0]]
            chosen[chosen < 0] = len(parent) + np.arange(len(with_new_parent))
            parent = np.concatenate([parent, parent[parent[with_new_parent]]])
            shares = np.concatenate([shares, shares[with_new_parent]])
            parent[children[movers]] = chosen
        self._rebuild(parent, shares)

    def _new_parents(self, children: np.ndarray, movers: np.ndarray, parent: np.ndarray) -> np.ndarray:
        """Return each mover's most probable parent, or -1 for a new one.

        That is by the nested Chinese restaurant process, times the predictive density of the mover's mean.
        """
        tree, priors, branching = self.tree, self.priors, self.priors.branching
        parents, parent_index = np.unique(parent[children], return_inverse=True)
        centres, sizes = tree.mean[children], tree.count[children]
        # Per child: 1, its photos, its mean and that mean's outer product.
        outer = (centres[:, :, None] * centres[:, None, :]).reshape(-1, 9)
        terms = np.column_stack([np.ones(len(children)), sizes, centres, outer])
        sums = np.zeros((len(parents), terms.shape[1]))
        np.add.at(sums, parent_index, terms)
        own, size, places = parent_index[movers], sizes[movers], centres[movers]
        grandparent = parent[parents]

        def log_weights(
            sums: np.ndarray, above: np.ndarray, places: np.ndarray, size: np.ndarray
        ) -> np.ndarray:
            count, photos = sums[:, 0], np.maximum(sums[:, 1], 1)
            centre = np.where(count[:, None] > 0, direction(sums[:, 2:5]), tree.mean[above])
            to_tangent = np.eye(3) - centre[:, :, None] * centre[:, None, :]
            scatter = to_tangent @ sums[:, 5:].reshape(-1, 3, 3) @ to_tangent * (count > 1)[:, None, None]
            mean, covariance = posterior(
                count, centre, scatter, tree.mean[above], tree.covariance[above], priors
            )
            spreads, axes = principal_axes(covariance)
            whitened = np.einsum("...i,...ai->...a", to_plane(places, mean), axes / spreads[:, :, None])
            squares = (whitened**2).sum(axis=-1)
            freedom = priors.freedom + count - 1
            student = -np.log(spreads).sum(axis=1) - (freedom / 2 + 1) * np.log1p(squares / freedom)
            # The probability that `size` more photos all join this parent, or all start a new one.
            joining = betaln(photos + size, branching) - betaln(photos, branching)
            return student + np.where(count > 0, joining, np.log(branching) + betaln(size, branching))

        logs = log_weights(sums, grandparent, places[:, None], size[:, None])
        logs[grandparent != grandparent[own, None]] = -np.inf
        staying = log_weights(sums[own] - terms[movers], grandparent[own], places, size)
        logs[np.arange(len(own)), own] = np.where(sums[own, 0] > 1, staying, -np.inf)
        logs = np.column_stack([logs, log_weights(0 * sums[own], grandparent[own], places, size)])
        return np.append(parents, -1)[logs.argmax(axis=1)]


def first_tree(
    points: np.ndarray, n_leaves: int, depth: int, rng: np.random.Generator, progress: Progress = QUIET
) -> list[np.ndarray]:
    """Return each photo's region on each level below the root, from nested mixtures."""
    levels = [mixture_components(points, n_leaves, rng, progress)]
    for level in range(depth - 1, 0, -1):
        samples = points[np.unique(levels[0], return_index=True)[1]]
        levels.insert(
            0, mixture_components(samples, max(round(n_leaves ** (level / depth)), 1), rng)[levels[0]]
        )
    return levels


def seat(customers: np.ndarray, inherited: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw each node's table counts by topic (Chinese restaurant process), which its parent then counts."""
    cells, seated = count_up(customers.ravel().astype(np.int64))
    prior = inherited.ravel()[cells]
    opens_table = rng.random(len(cells)) * (prior + seated) <= prior
    return np.bincount(cells, opens_table, customers.size).reshape(customers.shape)


def _cross_count(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    cells = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(cells.ravel(), minlength=shape[0] * shape[1]).reshape(shape).astype(float)
