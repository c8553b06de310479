"""Located photos, indexed by place, so that a new photo can be led down the tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...geodesy import sphere
from ...progress import QUIET, Progress
from ..collection import Collection
from ..visual_search import most_alike
from .evidence import Choices, Queries, describe
from .mixing import COLLECTION, Posterior
from .scorer import Batch, Scorer
from .tree import descend, grow_tree
from .usage import AUTHORS, count_usage

N_ALIKE = 48
# A place is opened while it holds this much of a photo's probability.
OPEN_ABOVE = 0.02
# An author's n photos together weigh n ** (1 - DAMPING).
DAMPING = 0.75
# A choice weighs as this power of its place's size: a wrong continent costs more than a wrong street.
LEVEL_POWER = 0.1
_SHARPNESS = 10.0
_CROWD = 3
_FAR_SPREADS, _FAR = 3, 50_000 / sphere.EARTH_RADIUS_M


class EncodedPhotos(NamedTuple):
    """Photos in the default method's own terms."""

    lonlat: np.ndarray
    terms: sparse.csr_matrix
    embeddings: np.ndarray
    authors: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "EncodedPhotos":
        return EncodedPhotos(*(part[rows] for part in self))

    def with_gaps(self, rng: np.random.Generator) -> "EncodedPhotos":
        """Some photos lose their terms and others their embeddings, so that either alone is learned too."""
        if not (self.terms.nnz and self.embeddings.any()):
            return self
        draws = rng.random(len(self.lonlat))
        terms = sparse.diags((draws > 0.25).astype(np.float32), format="csr") @ self.terms
        return self._replace(terms=terms, embeddings=self.embeddings * (draws < 0.75)[:, None])

    def as_collection(self, terms: list[str]) -> Collection:
        """With their whole tags, and without pixels."""
        whole_tags = (self.terms == 1).astype(np.float32)
        return replace(Collection.tagged(self.lonlat, whole_tags, terms), authors=self.authors)

    def check(self, n_terms: int, width: int) -> None:
        """Compiled loops trust what a model file holds."""
        n = len(self.lonlat)
        shapes = [part.shape for part in self]
        if not n or shapes != [(n, 2), (n, n_terms), (n, width), (n,)] or not np.isfinite(self.lonlat).all():
            raise ValueError("its photos do not fit together")
        if self.authors.min() < 0 or self.authors.max() >= n:
            raise ValueError("its authors do not fit its photos")


class PlaceIndex:
    def __init__(
        self, photos: EncodedPhotos, traits: np.ndarray, seed: Sequence[int], progress: Progress = QUIET
    ) -> None:
        self.photos = photos
        self.weights = np.bincount(photos.authors)[photos.authors] ** -DAMPING
        self.tree = tree = grow_tree(photos.lonlat, self.weights, seed)
        progress(0.3)
        everything = sparse.csr_matrix(np.ones((len(photos.lonlat), 1), np.float32))
        visitors = count_usage(tree, everything, photos.authors, progress.part(0.3, 0.4)).counts[:, AUTHORS]
        self.log_visitors = np.log(visitors)
        self.usage = count_usage(tree, photos.terms, photos.authors, progress.part(0.4, 0.9))
        self.n_authors, starts = int(visitors[0]), self.usage.starts
        self.authors_of_term = np.append(self.usage.counts[:, AUTHORS], 0)[starts[:-1]] * (
            np.diff(starts) > 0
        )
        self.traits = np.column_stack([traits, self._habits()]).astype(np.float32)
        self.place_embeddings = self._place_embeddings()
        # How far one must look around each place to meet a few authors.
        around = np.arange(len(tree.parent))
        while (lonely := (visitors[around] < _CROWD) & (around > 0)).any():
            around[lonely] = tree.parent[around[lonely]]
        self.gaps = tree.spread[around] + 1e-5

    def ask(self, photos: EncodedPhotos) -> Queries:
        rows, cosines = most_alike(
            photos.embeddings, self.photos.embeddings, N_ALIKE if photos.embeddings.size else 1
        )
        weights = np.exp(_SHARPNESS * (cosines - cosines[:, :1])) * np.sqrt(self.weights[rows])
        starts, columns = photos.terms.indptr.astype(np.int64), photos.terms.indices.astype(np.int64)
        return Queries(starts, columns, photos.terms.data, photos.embeddings, rows, cosines, weights)

    def batches(self, photos: EncodedPhotos) -> list[Batch]:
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
            Batch(choices, choices.starts[:-1] + places - tree.first[parents], weights.astype(np.float32))
        ]

    def posterior(self, queries: Queries, scorer: Scorer) -> Posterior:
        """Pass each photo's probability down the tree, for as long as a place holds enough of it."""
        n = len(queries.embeddings)
        photos, places, shares, settled = np.arange(n), np.zeros(n, np.int64), np.ones(n), []
        while len(photos):
            going = self._divided(places) & (shares >= OPEN_ABOVE)
            settled.append((photos[~going], places[~going], shares[~going]))
            choices = self._choices(queries, photos[going], places[going])
            counts = np.diff(choices.starts)
            photos, places = np.repeat(photos[going], counts), choices.child
            shares = np.repeat(shares[going], counts) * scorer.probabilities(choices)
        photos, places, shares = map(np.concatenate, zip(*settled, strict=True))
        where = self.tree.centre.take(places, 0), self.tree.spread[places], self.gaps[places]
        return Posterior.of(photos, n, *where, np.full(len(places), COLLECTION), shares)

    def is_far_from(self, points: np.ndarray) -> np.ndarray:
        """Which points lie well outside the area of the photos."""
        return (
            np.linalg.norm(points - self.tree.centre[0], axis=1) > _FAR_SPREADS * self.tree.spread[0] + _FAR
        )

    def places_at(self, points: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """The place that each point falls in, no wider than its spread."""
        places = np.zeros(len(points), np.int64)
        while (going := self._divided(places) & (self.tree.spread[places] > spreads)).any():
            places[going] = descend(self.tree, points[going], places[going])
        return places

    def _choices(self, queries: Queries, photos: np.ndarray, parents: np.ndarray) -> Choices:
        known = self.tree, self.usage, self.log_visitors, self.traits, self.place_embeddings
        return Choices(*describe(*known, queries, photos, parents))

    def _divided(self, places: np.ndarray) -> np.ndarray:
        return self.tree.first[places + 1] > self.tree.first[places]

    def _habits(self) -> np.ndarray:
        """For each term: the spread of its uses, the number of terms beside it, and its uses per author."""
        uses, weights = self.photos.terms.sign().T, self.weights
        total = uses @ weights + 1e-9
        resultant = (
            np.linalg.norm(uses @ (sphere.to_vectors(self.photos.lonlat) * weights[:, None]), axis=1) / total
        )
        spread = np.sqrt(np.maximum(2 - 2 * resultant, 0)) / (self.tree.spread[0] + 1e-9)
        company = uses @ (np.log1p(np.diff(self.photos.terms.indptr)) * weights) / total
        repeats = np.log1p(uses @ np.ones(len(weights)) / np.maximum(self.authors_of_term, 1))
        return np.column_stack([np.log(spread + 1e-3) / 3 + 1, company - 3, repeats - 1])

    def _place_embeddings(self) -> np.ndarray:
        """The direction of each place's mean embedding, shorter where few have photographed it."""
        tree, n = self.tree, len(self.weights)
        sizes = tree.stop - tree.start
        starts = np.concatenate([[0], np.cumsum(sizes)])
        rows = tree.order[np.arange(starts[-1]) + np.repeat(tree.start - starts[:-1], sizes)]
        members = sparse.csr_matrix((self.weights[rows].astype(np.float32), rows, starts), (len(sizes), n))
        sums = members @ self.photos.embeddings
        sums /= np.sqrt(np.einsum("ij,ij->i", sums, sums) + tree.mass + 1)[:, None]
        return sums
