"""Index the training photos by the tree of places, and compute a new photo's posterior over places."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...geodesy import sphere
from ...progress import QUIET, Progress
from ...utils.arrays import count_up, row_dots
from ..collection import Collection
from ..neighbours import most_similar
from ..projection import Projection
from .features import Choices, Queries, choice_features
from .posterior import COLLECTION, Posterior
from .scorer import Batch, Scorer
from .tag_parts import photo_terms
from .term_counts import AUTHORS, count_terms
from .tree import grow_tree, nearest_child

# The visual neighbours of a photo, and the inverse temperature that weighs them by their cosine.
N_SIMILAR, _SHARPNESS = 48, 10.0
# A place's probability is passed on to its children only while it is at least this.
MIN_PROBABILITY_TO_SPLIT = 0.02
# An author's n photos together weigh n ** (1 - DAMPING).
DAMPING = 0.75
# A choice weighs as this power of its place's size: a wrong continent costs more than a wrong street.
LEVEL_POWER = 0.1
# A place's wide kernel is the spread of its smallest ancestor with this many authors.
_WIDE_KERNEL_AUTHORS = 3
# Far from the collection means this many of its spreads, plus this distance in Earth radii.
_FAR_SPREADS, _FAR = 3, 50_000 / sphere.EARTH_RADIUS_M


class EncodedPhotos(NamedTuple):
    """Photos as the default method stores them: tags as terms, and vectors as embeddings."""

    lonlat: np.ndarray
    terms: sparse.csr_matrix
    embeddings: np.ndarray
    authors: np.ndarray

    @classmethod
    def of(cls, photos: Collection, terms: sparse.csr_matrix, projection: Projection) -> "EncodedPhotos":
        """`terms` are those of the photos' vocabulary, from `Lexicon.read`."""
        embeddings = projection.transform_visual(photos)
        return cls(photos.lonlat, photo_terms(photos.tags, terms), embeddings, photos.authors)

    def take(self, rows: np.ndarray | slice) -> "EncodedPhotos":
        return EncodedPhotos(*(part[rows] for part in self))

    def with_modality_dropout(self, rng: np.random.Generator) -> "EncodedPhotos":
        """Drop the terms of some photos and the embeddings of others, so that either alone is learned."""
        if not (self.terms.nnz and self.embeddings.any()):
            return self
        draws = rng.random(len(self.lonlat))
        terms = sparse.diags((draws > 0.25).astype(np.float32), format="csr") @ self.terms
        return self._replace(terms=terms, embeddings=self.embeddings * (draws < 0.75)[:, None])

    def as_collection(self, terms: list[str]) -> Collection:
        """Return a collection with the whole tags and no vectors."""
        whole_tags = (self.terms == 1).astype(np.float32)
        return replace(Collection.tagged(self.lonlat, whole_tags, terms), authors=self.authors)

    def check(self, n_terms: int, width: int) -> None:
        """Raise ValueError if the arrays disagree, since compiled code does not check bounds."""
        n = len(self.lonlat)
        shapes = [part.shape for part in self]
        if not n or shapes != [(n, 2), (n, n_terms), (n, width), (n,)] or not np.isfinite(self.lonlat).all():
            raise ValueError("its photos do not fit together")
        if self.authors.min() < 0 or self.authors.max() >= n:
            raise ValueError("its authors do not fit its photos")


class PlaceIndex:
    """The tree of places, with the counts of authors and terms and the mean embedding of each place."""

    def __init__(
        self,
        photos: EncodedPhotos,
        term_features: np.ndarray,
        seed: Sequence[int],
        progress: Progress = QUIET,
    ) -> None:
        self.photos = photos
        self.weights = np.bincount(photos.authors)[photos.authors] ** -DAMPING
        self.tree = tree = grow_tree(photos.lonlat, self.weights, seed)
        progress.check()
        everything = sparse.csr_matrix(np.ones((len(photos.lonlat), 1), np.float32))
        n_authors = count_terms(tree, everything, photos.authors, progress.paused()).counts[:, AUTHORS]
        self.log_authors = np.log(n_authors)
        self.term_counts = count_terms(tree, photos.terms, photos.authors, progress)
        self.n_authors = int(n_authors[0])
        self.term_features = np.column_stack([term_features, self._usage_features()]).astype(np.float32)
        self.place_embeddings = self._place_embeddings()
        self.wide_spreads = tree.spread[tree.smallest_around(n_authors >= _WIDE_KERNEL_AUTHORS)] + 1e-5

    def queries(self, photos: EncodedPhotos) -> Queries:
        count = N_SIMILAR if photos.embeddings.size else 1
        rows, cosines = most_similar(photos.embeddings, self.photos.embeddings, count)
        weights = np.exp(_SHARPNESS * (cosines - cosines[:, :1])) * np.sqrt(self.weights[rows])
        starts, columns = photos.terms.indptr.astype(np.int64), photos.terms.indices.astype(np.int64)
        return Queries(starts, columns, photos.terms.data, photos.embeddings, rows, cosines, weights)

    def batches(self, photos: EncodedPhotos) -> list[Batch]:
        """Return the choices on the path to each photo's true location, or [] if the tree is one spot."""
        tree, points = self.tree, sphere.to_vectors(photos.lonlat)
        rows, places = np.arange(len(points)), np.zeros(len(points), np.int64)
        steps = []
        while (active := self.tree.has_children(places)).any():
            rows, parents = rows[active], places[active]
            places = nearest_child(tree, points[rows], parents)
            steps.append((rows, parents, places))
        if not steps:
            return []
        rows, parents, places = map(np.concatenate, zip(*steps, strict=True))
        choices = Choices(*(part.copy() for part in self._choices(self.queries(photos), rows, parents)))
        weights = (tree.spread[parents] / tree.spread[0]) ** LEVEL_POWER
        right = choices.starts[:-1] + places - tree.first[parents]
        return [Batch(choices, right, weights.astype(np.float32))]

    def posterior(self, queries: Queries, scorer: Scorer) -> Posterior:
        """Pass each photo's probability down the tree, for as long as a place holds enough of it."""
        n = len(queries.embeddings)
        photos, places, probabilities, finished = np.arange(n), np.zeros(n, np.int64), np.ones(n), []
        while len(photos):
            active = self.tree.has_children(places) & (probabilities >= MIN_PROBABILITY_TO_SPLIT)
            finished.append((photos[~active], places[~active], probabilities[~active]))
            # In the order of the places, the counts are read from the processor's cache.
            active = np.flatnonzero(active)[np.argsort(places[active], kind="stable")]
            choices = self._choices(queries, photos[active], places[active])
            counts = np.diff(choices.starts)
            photos, places = np.repeat(photos[active], counts), choices.child
            probabilities = np.repeat(probabilities[active], counts) * scorer.probabilities(choices)
        photos, places, probabilities = map(np.concatenate, zip(*finished, strict=True))
        where = self.tree.centre.take(places, 0), self.tree.spread[places], self.wide_spreads[places]
        return Posterior.of(photos, n, *where, np.full(len(places), COLLECTION), probabilities)

    def is_far_from(self, points: np.ndarray) -> np.ndarray:
        """Return which points lie well outside the area of the photos."""
        distances = np.linalg.norm(points - self.tree.centre[0], axis=1)
        return distances > _FAR_SPREADS * self.tree.spread[0] + _FAR

    def places_at(self, points: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """Return the largest place around each point that is no wider than its spread."""
        places = np.zeros(len(points), np.int64)
        while (active := self.tree.has_children(places) & (self.tree.spread[places] > spreads)).any():
            places[active] = nearest_child(self.tree, points[active], places[active])
        return places

    def _choices(self, queries: Queries, photos: np.ndarray, parents: np.ndarray) -> Choices:
        known = self.tree, self.term_counts, self.log_authors, self.term_features, self.place_embeddings
        return Choices(*choice_features(*known, queries, photos, parents))

    def _usage_features(self) -> np.ndarray:
        """Return, for each term, the spread of its uses, the terms beside it, and its uses per author."""
        uses, weights = self.photos.terms.sign().T, self.weights
        total = uses @ weights + 1e-9
        points = sphere.to_vectors(self.photos.lonlat)
        resultant = np.linalg.norm(uses @ (points * weights[:, None]), axis=1) / total
        spread = np.sqrt(np.maximum(2 - 2 * resultant, 0)) / (self.tree.spread[0] + 1e-9)
        n_beside = uses @ (np.log1p(np.diff(self.photos.terms.indptr)) * weights) / total
        repeats = np.log1p(uses @ np.ones(len(weights)) / np.maximum(self.term_counts.n_authors, 1))
        return np.column_stack([np.log(spread + 1e-3) / 3 + 1, n_beside - 3, repeats - 1])

    def _place_embeddings(self) -> np.ndarray:
        """Return each place's mean embedding, shrunk towards zero where it has few photos."""
        tree = self.tree
        places, slots = count_up(tree.stop - tree.start)
        rows = tree.order[tree.start[places] + slots]
        members = sparse.csr_matrix((self.weights[rows], (places, rows)), dtype=np.float32)
        sums = members @ self.photos.embeddings
        sums /= np.sqrt(row_dots(sums, sums) + tree.mass + 1)[:, None]
        return sums
