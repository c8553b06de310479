"""Predict with the default method: the tree of places, matched photos, place names, then one's own photos."""

from collections.abc import Callable, Mapping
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
from ..gazetteer.phrases import phrase_ends
from ..method import Basis, Estimate, RadiusGroup
from ..recognition.references import Matches
from . import mixing
from .decision import credible_radius, decide, likeliest_places, uncertainty
from .explanation import explain
from .features import Queries
from .index import EncodedPhotos, PlaceIndex
from .matched_places import mix_matches
from .mixing import Candidates, Mixer, Posterior
from .named_places import Background, is_false_friend, name_candidates
from .own_photos import PhotoArrays, own_photo_candidates
from .scorer import Scorer
from .tuning import ExampleRecorder

_BLOCK = 256
# The spread, in Earth radii, from which a collection counts as worldwide.
_WORLDWIDE = 0.5
# The odds that a place beyond a regional collection needs to become the answer.
_ODDS_TO_LEAVE = 2.5
# The answer prefers the best match by these odds, if the photo has no tags: nothing else can be exact.
_MATCH_PREFERENCE = 100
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
    match: Callable[[bytes], Matches] | None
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
        # Fill the caches before the threads start.
        _ = self._words, self._phrase_ends, self._background, self._own_photo_arrays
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
    def _word_codes(self) -> np.ndarray:
        return self.photos.word_order.data.astype(np.int64) - 1

    @cached_property
    def _phrase_ends(self) -> tuple[np.ndarray, np.ndarray]:
        return phrase_ends(self.photos)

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

    def _predict_block(self, begin: int, progress: Progress) -> Estimate:
        rows, trained = slice(begin, begin + _BLOCK), self.trained
        n = len(self.photos.lonlat[rows])
        posterior, n_known, has_similar = Posterior.anywhere(n), np.zeros(n), np.zeros(n, bool)
        verified = np.full(n, -1)
        if trained:
            queries = trained.index.queries(trained.photos.take(rows))
            used = trained.index.authors_of_term[queries.terms] > 0
            n_known = np.bincount(np.repeat(np.arange(n), np.diff(queries.starts)), used, n)
            has_similar = queries.similar[:, 0] >= 0
            posterior, verified = self._from_collection(trained, queries, rows, progress)
        from_collection = posterior

        named, spans = self._named_places(rows, posterior)
        posterior, weights = self.mixers["names"].mix(posterior, named)
        weights[named.starts[:-1]] = 0
        by_names = posterior.total(np.isin(posterior.source, _NAMED)) > defaults.MIN_NAME_PROBABILITY
        beyond = posterior.total((posterior.source == mixing.BEYOND) | (posterior.source == mixing.ANYWHERE))
        group = np.where(beyond > _MAX_BEYOND, RadiusGroup.NAMES, RadiusGroup.COLLECTION)
        # The mixers only blur a verified match. One whose tags name a place elsewhere is a look-alike.
        is_verified = (verified >= 0) & (posterior.total(posterior.source == mixing.BEYOND) < _MAX_BEYOND)
        posterior, group = self._with_own_photos(posterior, group, begin)
        if is_verified.any():
            posterior, group[is_verified] = from_collection.where(is_verified, posterior), RadiusGroup.MATCH

        points, chosen = decide(self._decision_weights(posterior, (n_known == 0) & ~by_names))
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
            similar[is_verified] = -1
            similar[is_verified, 0] = verified[is_verified]
        for photo in np.flatnonzero(basis == Basis.PLACE_NAMES).tolist():
            low, high = named.starts[photo : photo + 2]
            first, last = spans[low + weights[low:high].argmax()]
            tags[photo] = [" ".join(self.photos.vocabulary[word] for word in self._word_codes[first:last])]
            similar[photo] = -1

        credible_m = 2 * sphere.EARTH_RADIUS_M * np.arcsin(credible_radius(posterior, points) / 2)
        return Estimate(
            sphere.to_lonlat(points),
            basis != Basis.NO_EVIDENCE,
            np.column_stack([features, np.log1p(n_known), np.log(credible_m)]),
            similar,
            *self._alternatives(posterior),
            tags,
            basis,
            group,
            credible_m,
        )

    def _from_collection(
        self, trained: Trained, queries: Queries, rows: slice, progress: Progress
    ) -> tuple[Posterior, np.ndarray]:
        """Return the posterior from the tree and from place recognition, and each verified row or -1."""
        index, patches = trained.index, self.photos.patches[rows]
        posterior = index.posterior(queries, trained.scorer)
        if not (trained.match and patches.size):
            return posterior, np.full(len(patches), -1)
        without_tags = index.posterior(queries._replace(starts=0 * queries.starts), trained.scorer)
        matches = [trained.match(codes.tobytes()) for codes in progress.each(patches)]
        return mix_matches(posterior, without_tags, matches, self._background.extent)

    def _named_places(self, rows: slice, posterior: Posterior) -> tuple[Candidates, np.ndarray]:
        """Return the candidates from place names, and each one's span in `_word_codes`."""
        order = self.photos.word_order
        word_starts = order.indptr[rows.start : rows.stop + 1].astype(np.int64)
        *found, spans = name_candidates(
            *self.names, self._words, word_starts, self._word_codes, self._background, posterior
        )
        widest = max(self._background.extent, defaults.WIDEST_LOCAL_M / sphere.EARTH_RADIUS_M)
        named = Candidates(*found)._replace(widest=widest)
        keep = ~is_false_friend(named, spans, *self._phrase_ends)
        return named.take(keep), spans[keep]

    def _decision_weights(self, posterior: Posterior, is_untagged: np.ndarray) -> Posterior:
        """Reweigh the posterior for the choice of the answer. The radius comes from the unchanged one."""
        is_regional = self._background.extent < _WORLDWIDE
        weights = np.where((posterior.source == mixing.BEYOND) & is_regional, 1 / _ODDS_TO_LEAVE, 1)
        matches = np.flatnonzero((posterior.source == mixing.MATCH) & is_untagged[posterior.photo])
        weights[matches[np.unique(posterior.photo[matches], return_index=True)[1]]] = _MATCH_PREFERENCE
        return posterior._replace(probability=posterior.probability * weights)

    def _alternatives(self, posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
        """Return the likeliest places, best first and padded with NaN, and their probabilities."""
        rows, probabilities = likeliest_places(
            posterior, self.reach_m / sphere.EARTH_RADIUS_M, self.n_alternatives
        )
        order = np.argsort(-probabilities, axis=1, kind="stable")
        rows, probabilities = np.take_along_axis(rows, order, 1), np.take_along_axis(probabilities, order, 1)
        lonlat = np.where(rows[..., None] >= 0, sphere.to_lonlat(posterior.centre[rows]), np.nan)
        return lonlat, np.minimum(probabilities, 1)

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
        Basis.MATCH: group == RadiusGroup.MATCH,
        Basis.TIME: same_day | ((group == RadiusGroup.SAME_DAY) & ~by_content & ~by_names),
        Basis.PLACE_NAMES: by_names & (on_a_name | ~by_content),
        Basis.CONTENT: by_content,
        Basis.SAME_AUTHOR: group == RadiusGroup.AUTHOR,
    }
    return np.select(list(cases.values()), list(cases), Basis.NO_EVIDENCE)
