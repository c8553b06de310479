"""Located photos, indexed by place, so that a new photo can be led down the tree."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..progress import QUIET, Progress
from ..spatial import sphere
from .evidence import Choices, Queries, Usage, count_usage, describe
from .looks import most_alike
from .place_tree import descend, grow_tree
from .scorer import Lesson, Scorer

N_ALIKE = 48
# A place is opened while it holds this much of a photo's probability.
OPEN_ABOVE = 0.02
# An uploader's n photos together weigh n ** (1 - DAMPING).
DAMPING = 0.75
# A choice weighs as this power of its place's size: a wrong continent costs more than a wrong street.
LEVEL_POWER = 0.1
_SHARPNESS = 10.0
_CROWD = 3


class Photos(NamedTuple):
    """Photos in the default method's own terms."""

    lonlat: np.ndarray
    terms: sparse.csr_matrix
    looks: np.ndarray
    authors: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Photos":
        return Photos(*(part[rows] for part in self))

    def with_gaps(self, rng: np.random.Generator) -> "Photos":
        """Some photos lose their terms and others their looks, so that either alone is learned too."""
        if not (self.terms.nnz and self.looks.any()):
            return self
        draws = rng.random(len(self.lonlat))
        terms = sparse.diags((draws > 0.25).astype(np.float32), format="csr") @ self.terms
        return self._replace(terms=terms, looks=self.looks * (draws < 0.75)[:, None])

    def check(self, n_terms: int, width: int) -> None:
        """Compiled loops trust what a model file holds."""
        n = len(self.lonlat)
        shapes = [part.shape for part in self]
        if not n or shapes != [(n, 2), (n, n_terms), (n, width), (n,)] or not np.isfinite(self.lonlat).all():
            raise ValueError("its photos do not fit together")
        if self.authors.min() < 0 or self.authors.max() >= n:
            raise ValueError("its uploaders do not fit its photos")


class Atlas:
    def __init__(
        self, photos: Photos, traits: np.ndarray, random_state: int, progress: Progress = QUIET
    ) -> None:
        self.photos, self.traits = photos, traits
        self.weights = np.bincount(photos.authors)[photos.authors] ** -DAMPING
        self.tree = tree = grow_tree(photos.lonlat, self.weights, random_state)
        progress(0.3)
        self.position = np.argsort(tree.order)
        visitors = self._usage(
            sparse.csr_matrix(np.ones((len(photos.lonlat), 1), np.float32)), progress.part(0.3, 0.4)
        )
        self.log_visitors = np.log(visitors.users)
        self.usage = self._usage(photos.terms, progress.part(0.4, 0.9))
        self.place_looks = self._place_looks()
        # How far one must look around each place to meet a few uploaders.
        around = np.arange(len(tree.parent))
        while (lonely := (visitors.users[around] < _CROWD) & (around > 0)).any():
            around[lonely] = tree.parent[around[lonely]]
        self.log_gaps = np.log(tree.spread[around] + 1e-5)

    def ask(self, photos: Photos) -> Queries:
        rows, cosines = most_alike(photos.looks, self.photos.looks, N_ALIKE if photos.looks.size else 1)
        weights = np.exp(_SHARPNESS * (cosines - cosines[:, :1])) * np.sqrt(self.weights[rows])
        terms, positions = photos.terms, np.where(rows >= 0, self.position[rows], -1)
        starts, columns = terms.indptr.astype(np.int64), terms.indices.astype(np.int64)
        return Queries(starts, columns, terms.data, photos.looks, positions, cosines, weights)

    def lessons(self, photos: Photos) -> list[Lesson]:
        """Every choice on the way to each photo's true location; none if the tree is a single spot."""
        tree, points = self.tree, sphere.to_vectors(photos.lonlat)
        rows, places = np.arange(len(points)), np.zeros(len(points), np.int64)
        steps = []
        while (going := self._divided(places)).any():
            rows, parents = rows[going], places[going]
            places = descend(tree, points[rows], parents)
            steps.append((rows, parents, places))
        if not steps:
            return []
        rows, parents, places = map(np.concatenate, zip(*steps, strict=True))
        choices = Choices(*(part.copy() for part in self._choices(self.ask(photos), rows, parents)))
        weights = (tree.spread[parents] / tree.spread[0]) ** LEVEL_POWER
        return [
            Lesson(choices, choices.starts[:-1] + places - tree.first[parents], weights.astype(np.float32))
        ]

    def believe(self, queries: Queries, scorer: Scorer) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pass each photo's probability down the tree, for as long as a place holds enough of it.

        Photo i ends in `places[starts[i]:starts[i + 1]]`, likeliest first, with `shares` that sum to 1.
        """
        n = len(queries.looks)
        photos, places, shares, settled = np.arange(n), np.zeros(n, np.int64), np.ones(n), []
        while len(photos):
            going = self._divided(places) & (shares >= OPEN_ABOVE)
            settled.append((photos[~going], places[~going], shares[~going]))
            choices = self._choices(queries, photos[going], places[going])
            counts = np.diff(choices.starts)
            photos, places = np.repeat(photos[going], counts), choices.child
            shares = np.repeat(shares[going], counts) * scorer.probabilities(choices)
        photos, places, shares = map(np.concatenate, zip(*settled, strict=True))
        order = np.argsort(2 * photos - shares)
        return np.searchsorted(photos[order], np.arange(n + 1)), places[order], shares[order]

    def _choices(self, queries: Queries, photos: np.ndarray, parents: np.ndarray) -> Choices:
        known = self.tree, self.usage, self.log_visitors, self.traits, self.place_looks
        return Choices(*describe(*known, queries, photos, parents))

    def _divided(self, places: np.ndarray) -> np.ndarray:
        return self.tree.first[places + 1] > self.tree.first[places]

    def _usage(self, terms: sparse.csr_matrix, progress: Progress) -> Usage:
        tree, by_author = self.tree, np.argsort(self.photos.authors, kind="stable")
        uses = terms[by_author].tocsc()
        rows, starts = by_author[uses.indices], uses.indptr.astype(np.int64)
        progress(0.3)
        depth, deepest = 1, len(tree.parent) - 1
        while deepest > 0:
            depth, deepest = depth + 1, tree.parent[deepest]
        room = int(np.minimum(np.diff(starts) * depth, len(tree.parent)).sum())
        starts, places, users, mass, locality = count_usage(
            tree, starts, tree.leaf[rows], self.photos.authors[rows], room
        )
        progress(0.7)
        # There and back is a counting sort of each term's places.
        table = sparse.csr_matrix(
            (np.arange(len(places)), places, starts), (terms.shape[1], len(tree.parent))
        )
        table = table.tocsc().tocsr()
        return Usage(starts, table.indices.astype(np.int32), users[table.data], mass[table.data], locality)

    def _place_looks(self) -> np.ndarray:
        """The direction of each place's mean look, shorter where few have photographed it."""
        tree, n = self.tree, len(self.weights)
        sizes = tree.stop - tree.start
        starts = np.concatenate([[0], np.cumsum(sizes)])
        rows = tree.order[np.arange(starts[-1]) + np.repeat(tree.start - starts[:-1], sizes)]
        members = sparse.csr_matrix((self.weights[rows].astype(np.float32), rows, starts), (len(sizes), n))
        sums = members @ self.photos.looks
        sums /= np.sqrt(np.einsum("ij,ij->i", sums, sums) + tree.mass + 1)[:, None]
        return sums
