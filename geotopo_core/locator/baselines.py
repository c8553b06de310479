"""The four baselines of the photo paper. Their defaults are chosen for a low mean error."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..defaults import locator as defaults
from ..geodesy import sphere
from ..progress import Progress
from ..utils.arrays import membership, row_sums, unit_rows
from .collection import Collection
from .method import Estimate, Method
from .neighbours import largest, middle_and_extent, most_similar, rows_by_group, weighted_place
from .projection import Projection

# The most photos that are classified at once, and the most similarities that are held at once.
_BLOCK, _MAX_SIMILARITIES = 512, 5_000_000


@dataclass(eq=False)
class Baseline(Method):
    """What the baselines share. A photo without evidence is put at the collection's geometric median."""

    def fit(self, photos: Collection, progress: Progress) -> None:
        self.lonlat_ = photos.lonlat
        self.middle_, self.extent_ = middle_and_extent(photos.lonlat)
        if "visual" in self.uses:
            self.mean_, self.axes_ = Projection.fit_visual(photos, self.random_state)

    def _embeddings(self, photos: Collection) -> np.ndarray:
        return Projection(self.mean_, self.axes_).transform_visual(photos)

    def _estimate(
        self, lonlat: np.ndarray, informed: np.ndarray, neighbours: np.ndarray, *uncertainty: np.ndarray
    ) -> Estimate:
        lonlat = np.where(informed[:, None], lonlat, self.middle_)
        return Estimate.of(lonlat, informed, neighbours[:, : defaults.N_NEIGHBOURS], *uncertainty)


@dataclass(eq=False)
class LMSS(Baseline):
    """Van Laere and others, 2011: naive Bayes picks a k-means cell, and Jaccard similarity a photo in it."""

    cells_per_root: float = 4.0
    smoothing: float = 100.0

    uses: ClassVar = ("tags",)

    def fit(self, photos: Collection, progress: Progress) -> None:
        super().fit(photos, progress)
        self.vocabulary_, self.tags_ = photos.vocabulary, photos.tags
        count = round(self.cells_per_root * len(photos) ** 0.5)
        self.cells_ = _kmeans_cells(sphere.to_vectors(photos.lonlat), count, self.random_state, progress)
        distinct = _distinct_rows(photos, self.cells_)
        members = membership(self.cells_[distinct], self.cells_.max() + 1).astype(np.float32)
        counts = (members @ photos.tags[distinct]).T.tocsr()
        background = row_sums(counts) / max(counts.sum(), 1)
        self.log_prior_ = np.log(np.bincount(self.cells_[distinct])).astype(np.float32)
        self.log_unseen_ = -np.log1p(row_sums(counts.T) / self.smoothing)
        counts.data = np.log1p(counts.data / (self.smoothing * np.repeat(background, np.diff(counts.indptr))))
        self.surprise_ = counts

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        tags = photos.tags_in(self.vocabulary_)
        n_known = np.diff(tags.indptr).astype(np.float32)
        sizes, train_sizes = np.diff(photos.tags.indptr), np.diff(self.tags_.indptr)

        def naive_bayes(rows: slice) -> np.ndarray:
            seen = (tags[rows] @ self.surprise_).toarray()
            return seen + self.log_prior_ + n_known[rows, None] * self.log_unseen_

        def jaccard(queries: np.ndarray, members: np.ndarray) -> np.ndarray:
            shared = (tags[queries] @ self.tags_[members].T).toarray()
            return shared / np.maximum(sizes[queries, None] + train_sizes[members] - shared, 1)

        margins, neighbours, scores = _search_best_group(
            len(photos), naive_bayes, self.cells_, jaccard, defaults.N_NEIGHBOURS, progress
        )
        spread = weighted_place(self.lonlat_, neighbours, scores)[1]
        uncertainty = np.log1p(margins), scores[:, 0], np.log1p(n_known), np.log(spread + 10)
        return self._estimate(self.lonlat_[neighbours[:, 0]], n_known > 0, neighbours, *uncertainty)


@dataclass(eq=False)
class IM2GPS(Baseline):
    """Hays and Efros, 2008: mean shift among the visual neighbours. `bandwidth` is a share of the extent."""

    n_alike: int = 120
    bandwidth: float = 0.2

    uses: ClassVar = ("visual",)

    def fit(self, photos: Collection, progress: Progress) -> None:
        super().fit(photos, progress)
        self.embeddings_ = self._embeddings(photos)

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        embeddings, points = self._embeddings(photos), sphere.to_vectors(self.lonlat_)
        lonlat, uncertainty = np.zeros((len(photos), 2)), np.zeros((3, len(photos)))
        neighbours = np.zeros((len(photos), defaults.N_NEIGHBOURS), int)
        for rows in progress.slices(len(photos), _BLOCK // 8):
            similar, cosines = most_similar(
                embeddings[rows], self.embeddings_, max(self.n_alike, defaults.N_NEIGHBOURS)
            )
            neighbours[rows] = similar[:, : defaults.N_NEIGHBOURS]
            similar, cosines = similar[:, : self.n_alike], cosines[:, : self.n_alike]
            near = (points[similar] - points[similar[:, :1]]) / (self.bandwidth * self.extent_)
            shift, support = self._choose(near, np.where(similar >= 0, np.maximum(cosines, 1e-3), 0))
            lonlat[rows] = sphere.to_lonlat(points[similar[:, 0]] + shift * self.bandwidth * self.extent_)
            spread = np.linalg.norm(near - shift[:, None], axis=2).mean(axis=1)
            uncertainty[:, rows] = np.log(support + 1e-6), cosines[:, 0], np.log(spread + 1e-6)
        return self._estimate(lonlat, neighbours[:, 0] >= 0, neighbours, *uncertainty)

    def _choose(self, near: np.ndarray, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the chosen point and its support, given the neighbours' offsets in bandwidths."""
        is_neighbour = cosines > 0
        start = (np.exp(-_squared_distances(near) / 2) * is_neighbour[:, None]).sum(axis=2).argmax(axis=1)
        mode = near[np.arange(len(near)), start]
        for _ in range(10):
            weights = np.exp(-((near - mode[:, None]) ** 2).sum(axis=2) / 2) * is_neighbour + 1e-30
            mode = np.einsum("nk,nkd->nd", weights, near) / weights.sum(axis=1, keepdims=True)
        return mode, weights.sum(axis=1)


@dataclass(eq=False)
class GVR(IM2GPS):
    """Li and others, 2013: each neighbour's place is ranked by the summed similarity of those near it."""

    def _choose(self, near: np.ndarray, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        support = ((_squared_distances(near) <= 1) * cosines[:, None]).sum(axis=2)
        return near[np.arange(len(near)), support.argmax(axis=1)], support.max(axis=1)


@dataclass(eq=False)
class Mapping(Baseline):
    """Crandall and others, 2009: a linear SVM on tags and pixels picks a mean-shift place, then eq. 15."""

    n_neighbours: int = defaults.N_NEIGHBOURS
    n_places: int = 200
    bandwidth: float = 0.1
    penalty: float = 1.0
    visual_weight: float = 0.5

    max_runs: ClassVar[int] = 3

    def fit(self, photos: Collection, progress: Progress) -> None:
        super().fit(photos, progress)
        self.vocabulary_ = photos.vocabulary
        self.features_ = self._features(photos)
        points = sphere.to_vectors(photos.lonlat)
        self.places_ = _mean_shift_places(
            points, photos.authors, self.bandwidth * self.extent_, self.n_places
        )
        distinct = _distinct_rows(photos, self.places_)
        features, places = self.features_[distinct].astype(float), self.places_[distinct]
        columns, self.bias_ = [], np.zeros(places.max() + 1, np.float32)
        for place in progress.each(range(len(self.bias_))):
            weights, self.bias_[place] = _linear_svm(
                features, places == place, self.penalty, self.random_state
            )
            columns.append(sparse.csr_matrix(weights, dtype=np.float32))
        self.weights_ = sparse.vstack(columns).T.tocsr()

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        features = self._features(photos)

        def svm(rows: slice) -> np.ndarray:
            return (features[rows] @ self.weights_).toarray() + self.bias_

        def cosine(queries: np.ndarray, members: np.ndarray) -> np.ndarray:
            return (features[queries] @ self.features_[members].T).toarray()

        margins, neighbours, scores = _search_best_group(
            len(photos), svm, self.places_, cosine, self.n_neighbours, progress
        )
        lonlat, spread = weighted_place(self.lonlat_, neighbours, scores)
        uncertainty = np.log(margins + 0.05), scores[:, 0], np.log(spread + 10)
        return self._estimate(lonlat, np.diff(features.indptr) > 0, neighbours, *uncertainty)

    def _features(self, photos: Collection) -> sparse.csr_matrix:
        tags = photos.tags_in(self.vocabulary_)
        tags.data /= np.sqrt(np.repeat(np.diff(tags.indptr), np.diff(tags.indptr)))
        embeddings = sparse.csr_matrix(self._embeddings(photos) * np.float32(self.visual_weight))
        return sparse.hstack([tags, embeddings], format="csr")


def _search_best_group(
    n: int, classify: Callable, train_groups: np.ndarray, similarity: Callable, count: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Choose a group for each of `n` photos, and find the most similar training rows in it.

    Return the group's margin over the second best, those rows (padded with -1), and their similarities.
    """
    choosing, searching = progress.stages("Choosing places", "Finding similar photos")
    groups, best = np.zeros((n, 2), int), np.zeros((n, 2))
    for rows in choosing.slices(n, _BLOCK):
        groups[rows], best[rows] = largest(classify(rows), 2)
    neighbours, scores = np.full((n, count), -1), np.zeros((n, count))
    members_of = rows_by_group(train_groups)
    for group, queries in searching.each(list(rows_by_group(groups[:, 0]).items())):
        members = members_of[group]
        for block in np.array_split(queries, math.ceil(len(queries) * len(members) / _MAX_SIMILARITIES)):
            searching.check()
            columns, scores[block] = largest(similarity(block, members), count)
            neighbours[block] = np.where(columns >= 0, members[columns], -1)
    return np.minimum(best[:, 0] - best[:, 1], 1e3), neighbours, np.maximum(scores, 0)


def _squared_distances(points: np.ndarray) -> np.ndarray:
    points = points.astype(np.float32)
    squares = (points**2).sum(axis=2)
    return np.clip(squares[:, :, None] + squares[:, None] - 2 * points @ points.transpose(0, 2, 1), 0, 100)


def _distinct_rows(photos: Collection, places: np.ndarray) -> np.ndarray:
    """Return one row for each author, set of tags and place, so that bulk uploads count once."""
    keys = np.column_stack([photos.authors, photos.content_keys(), places])
    return np.unique(keys, axis=0, return_index=True)[1]


def _kmeans_cells(points: np.ndarray, count: int, random_state: int, progress: Progress) -> np.ndarray:
    """Return each point's k-means cell. Seeds are random photos, so dense areas get small cells."""
    centres = np.random.default_rng(random_state).permutation(np.unique(points, axis=0))[: max(count, 1)]
    for _ in progress.each(range(5)):
        cells = np.unique(cKDTree(centres).query(points)[1], return_inverse=True)[1]
        centres = unit_rows(np.column_stack([np.bincount(cells, axis) for axis in points.T]))
    return cells


def _mean_shift_places(points: np.ndarray, authors: np.ndarray, bandwidth: float, count: int) -> np.ndarray:
    """Return each photo's nearest among the `count` mean-shift peaks with the most authors."""
    buckets = np.column_stack([np.floor(points / (bandwidth / 2)), authors])
    visits = points[np.unique(buckets, axis=0, return_index=True)[1]]
    modes = visits[np.unique(np.floor(visits / bandwidth), axis=0, return_index=True)[1]]
    index = cKDTree(visits)
    for _ in range(8):
        inside = index.query_ball_point(modes, bandwidth)
        modes = np.array([visits[rows].mean(axis=0) for rows in inside])
    peaks = np.empty((0, 3))
    for mode in modes[np.argsort([-len(rows) for rows in inside], kind="stable")]:
        if len(peaks) < count and (np.linalg.norm(peaks - mode, axis=1) > bandwidth).all():
            peaks = np.vstack([peaks, mode])
    return np.unique(cKDTree(peaks).query(points)[1], return_inverse=True)[1]


def _linear_svm(
    features: sparse.csr_matrix, inside: np.ndarray, penalty: float, random_state: int
) -> tuple[np.ndarray, float]:
    from sklearn.svm import LinearSVC

    if inside.all():
        return np.zeros(features.shape[1]), 0.0
    svm = LinearSVC(C=penalty, dual=True, tol=0.3, random_state=random_state).fit(features, inside)
    return svm.coef_[0], svm.intercept_[0]
