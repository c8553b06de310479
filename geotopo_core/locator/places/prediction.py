"""Predict with the default method: the tree of places, then place names, then the same person's photos."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ...defaults import locator as defaults
from ...geodesy import sphere
from ...progress import Progress
from ...utils.parallel import in_threads
from ..collection import Collection
from ..gazetteer.lookup import NameIndex, Words
from ..method import Basis, Estimate, RadiusGroup
from . import mixing
from .decision import credible_radius, decide, likeliest_places, uncertainty
from .explanation import explain
from .index import EncodedPhotos, PlaceIndex
from .mixing import Candidates, Mixer, Posterior
from .named_places import Background, name_candidates
from .own_photos import PhotoArrays, own_photo_candidates
from .scorer import Scorer
from .tuning import ExampleRecorder

_BLOCK = 256
# The spread, in Earth radii, from which a collection counts as worldwide.
_WORLDWIDE = 0.5
# The odds that a place beyond a regional collection needs to become the answer.
_ODDS_TO_LEAVE = 2.5
_NAMED = (mixing.NAME, mixing.LOCAL_NAME, mixing.BEYOND)
# A source with more of the probability than this is the basis of an answer.
_MAJORITY = 0.5
# With more probability than this beyond the collection, no radius that was learned within it can hold.
_MAX_BEYOND = 1 - defaults.COVERAGE


@dataclass(frozen=True, eq=False)
class Trained:
    """A fitted model, and the query photos encoded for it. `terms` is a matrix of their tags by terms."""

    index: PlaceIndex
    scorer: Scorer
    photos: EncodedPhotos
    terms: sparse.csr_matrix


@dataclass(frozen=True, eq=False)
class Predictor:
    """One prediction for `photos`. `located` are their owners' other photos. `trained` may be None."""

    photos: Collection
    located: Collection | None
    trained: Trained | None
    names: NameIndex
    mixers: Mapping[str, Mixer | ExampleRecorder]
    reach_m: float
    n_alternatives: int

    def run(self, progress: Progress, n_jobs: int | None) -> Estimate:
        _ = self._words, self._background, self._own_photo_arrays  # cached before the threads start
        # The matrices are small, and more BLAS threads would only wait for one another.
        with threadpool_limits(1, "blas"):
            answers = in_threads(self._predict_block, range(0, len(self.photos), _BLOCK), progress, n_jobs)
        parts = list(map(vars, answers))
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name != "tags"}
        return Estimate(**joined, tags=list(chain.from_iterable(part["tags"] for part in parts)))

    @cached_property
    def _words(self) -> Words:
        return self.names.words(self.photos.vocabulary)

    @cached_property
    def _background(self) -> Background:
        if self.trained is None:
            return Background(np.zeros(len(self.photos.vocabulary)), 0, 1.0)
        index, whole_tags = self.trained.index, (self.trained.terms == 1).astype(float)
        return Background(whole_tags @ index.authors_of_term, index.n_authors, float(index.tree.spread[0]))

    @cached_property
    def _own_photo_arrays(self) -> tuple[PhotoArrays, PhotoArrays] | None:
        return (
            (PhotoArrays.of(self.photos), PhotoArrays.of(self.located, self.photos.vocabulary))
            if self.located
            else None
        )

    def _predict_block(self, begin: int, _: Progress) -> Estimate:
        rows, trained = slice(begin, begin + _BLOCK), self.trained
        word_order = self.photos.word_order[rows]
        n, words = word_order.shape[0], word_order.data.astype(np.int64) - 1
        posterior, n_known, has_similar = Posterior.anywhere(n), np.zeros(n), np.zeros(n, bool)
        if trained:
            queries = trained.index.queries(trained.photos.take(rows))
            posterior = trained.index.posterior(queries, trained.scorer)
            used = trained.index.authors_of_term[queries.terms] > 0
            n_known = np.bincount(np.repeat(np.arange(n), np.diff(queries.starts)), used, n)
            has_similar = queries.similar[:, 0] >= 0

        word_starts, background = word_order.indptr.astype(np.int64), self._background
        *found, spans = name_candidates(*self.names, self._words, word_starts, words, background, posterior)
        widest = max(background.extent, defaults.WIDEST_LOCAL_M / sphere.EARTH_RADIUS_M)
        named = Candidates(*found)._replace(widest=widest)
        posterior, weights = self.mixers["names"].mix(posterior, named)
        weights[named.starts[:-1]] = 0
        by_names = posterior.total(np.isin(posterior.source, _NAMED)) > defaults.MIN_NAME_PROBABILITY
        beyond = posterior.total((posterior.source == mixing.BEYOND) | (posterior.source == mixing.ANYWHERE))
        group = np.where(beyond > _MAX_BEYOND, RadiusGroup.NAMES, RadiusGroup.COLLECTION)
        posterior, group = self._with_own_photos(posterior, group, begin)

        points, chosen = decide(self._discount_beyond(posterior))
        basis = _basis(posterior, chosen, (n_known > 0) | has_similar, by_names, group)
        similar, tags = np.full((n, defaults.N_NEIGHBOURS), -1), [list[str]() for _ in range(n)]
        features = uncertainty(posterior, points)
        if trained:
            outside = (posterior.source[chosen] == mixing.BEYOND) & trained.index.is_far_from(points)
            group = np.where(outside & (group != RadiusGroup.SAME_DAY), RadiusGroup.OUTSIDE, group)
            chosen_places = trained.index.places_at(posterior.centre[chosen], posterior.spread[chosen])
            similar, columns = explain(
                trained.index,
                queries,
                chosen_places,
                np.exp(features[:, 1]),
                self.photos.tags[rows],
                trained.terms,
            )
            tags = [[self.photos.vocabulary[word] for word in row if word >= 0] for row in columns.tolist()]
        for photo in np.flatnonzero(basis == Basis.PLACE_NAMES).tolist():
            low, high = named.starts[photo : photo + 2]
            first, last = spans[low + weights[low:high].argmax()]
            tags[photo] = [" ".join(self.photos.vocabulary[word] for word in words[first:last])]
            similar[photo] = -1

        places, probabilities = likeliest_places(
            posterior, self.reach_m / sphere.EARTH_RADIUS_M, self.n_alternatives
        )
        order = np.argsort(-probabilities, axis=1, kind="stable")
        places, probabilities = (
            np.take_along_axis(places, order, 1),
            np.take_along_axis(probabilities, order, 1),
        )
        credible_m = 2 * sphere.EARTH_RADIUS_M * np.arcsin(credible_radius(posterior, points) / 2)
        return Estimate(
            sphere.to_lonlat(points),
            basis != Basis.NO_EVIDENCE,
            np.column_stack([features, np.log1p(n_known), np.log(credible_m)]),
            similar,
            np.where(places[..., None] >= 0, sphere.to_lonlat(posterior.centre[places]), np.nan),
            np.minimum(probabilities, 1),
            tags,
            basis,
            group,
            credible_m,
        )

    def _discount_beyond(self, posterior: Posterior) -> Posterior:
        """Weigh down places beyond a regional collection, for the answer but not for its radius."""
        if self._background.extent >= _WORLDWIDE:
            return posterior
        return posterior._replace(
            probability=posterior.probability / np.where(posterior.source == mixing.BEYOND, _ODDS_TO_LEAVE, 1)
        )

    def _with_own_photos(
        self, posterior: Posterior, group: np.ndarray, begin: int
    ) -> tuple[Posterior, np.ndarray]:
        if self._own_photo_arrays is None:
            return posterior, group
        asked, located = self._own_photo_arrays
        spots = Candidates(
            *own_photo_candidates(asked, begin, located, len(self.photos.vocabulary), posterior)
        )
        same_day = np.logical_or.reduceat(spots.source == mixing.SAME_DAY, spots.starts[:-1])
        group = np.where(
            same_day, RadiusGroup.SAME_DAY, np.where(np.diff(spots.starts) > 1, RadiusGroup.AUTHOR, group)
        )
        return self.mixers["own_photos"].mix(posterior, spots, skip_empty=True)[0], group


def _basis(
    posterior: Posterior, chosen: np.ndarray, by_content: np.ndarray, by_names: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """Return the `Basis` of each answer."""
    same_day = posterior.total(posterior.source == mixing.SAME_DAY) > _MAJORITY
    on_a_name = np.isin(posterior.source[chosen], _NAMED)
    cases = {
        Basis.TIME: same_day | ((group == RadiusGroup.SAME_DAY) & ~by_content & ~by_names),
        Basis.PLACE_NAMES: by_names & (on_a_name | ~by_content),
        Basis.CONTENT: by_content,
        Basis.SAME_AUTHOR: group == RadiusGroup.AUTHOR,
    }
    return np.select(list(cases.values()), list(cases), Basis.NO_EVIDENCE)
