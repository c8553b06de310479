"""Predict with the default method: the tree of places, matched photos, place names, then one's own photos."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ...defaults import locator as defaults
from ...geodesy import sphere
from ...progress import Progress
from ...utils.arrays import objects
from ...utils.parallel import in_threads
from ..collection import Collection
from ..gazetteer.lookup import NameIndex
from ..gazetteer.phrases import is_doubtful, phrase_ends
from ..method import CONTENT, Estimate, RadiusGroup
from ..projection import Projection
from ..recognition.references import Matches
from . import mixing
from .decision import alternatives, credible_radius, decide, uncertainty
from .explanation import explain
from .features import Queries
from .index import EncodedPhotos, PlaceIndex
from .matched_places import mix_matches
from .mixing import Candidates, Mixer, Posterior
from .named_places import Background, is_false_friend, is_supported, name_candidates
from .own_photos import PhotoArrays, own_photo_candidates
from .scorer import Scorer
from .tag_parts import Lexicon, photo_terms
from .tuning import Examples

_BLOCK = 256
_PLACE_NAMES = "place names"
# The spread, in Earth radii, from which a collection counts as worldwide.
_WORLDWIDE = 0.5
# The odds that a place beyond a regional collection needs to become the answer.
_ODDS_TO_LEAVE = 2.5
# The answer prefers the best match by these odds, if the photo has no tags: nothing else can be exact.
_MATCH_PREFERENCE = 100
_NAMED = (mixing.NAME, mixing.LOCAL_NAME, mixing.BEYOND)
# A source with more of the probability than this is the basis of an answer.
_MAJORITY = 0.5
# The least radius from a name that may not mean the place.
_DOUBTFUL_NAME_M = 2_000_000
# With more probability than this beyond the collection, no radius that was learned within it can hold.
_MAX_BEYOND = 1 - defaults.COVERAGE


class Encoder(NamedTuple):
    lexicon: Lexicon
    projection: Projection

    def encode(self, photos: Collection, progress: Progress) -> tuple[EncodedPhotos, sparse.csr_matrix]:
        """Return the photos with terms and embeddings, and the matrix of their tags by terms."""
        terms, embeddings = (
            self.lexicon.read(photos.vocabulary, progress),
            self.projection.transform_visual(photos),
        )
        return EncodedPhotos(
            photos.lonlat, photo_terms(photos.tags, terms), embeddings, photos.authors
        ), terms


class Model(NamedTuple):
    """What training learned. `match` finds the places of a photo's patch codes, if training had any."""

    encoder: Encoder
    places: PlaceIndex
    scorer: Scorer
    match: Callable[[bytes], Matches] | None = None


class Predictor:
    """One prediction for `photos`. `located` are their owners' other photos."""

    def __init__(
        self,
        model: Model | None,
        names: NameIndex,
        mixers: Mapping[str, Mixer],
        photos: Collection,
        located: Collection | None,
        progress: Progress,
    ) -> None:
        self.model, self.names, self.mixers, self.photos = model, names, mixers, photos
        self._words, self._phrase_ends = names.words(photos.vocabulary), phrase_ends(photos)
        self._word_codes = photos.word_order.data.astype(np.int64) - 1
        self._own: tuple = (
            (PhotoArrays.of(photos), PhotoArrays.of(located, photos.vocabulary)) if located else ()
        )
        self._background = Background(np.zeros(len(photos.vocabulary)), 0, 1.0)
        if model:
            self._encoded, self._terms = model.encoder.encode(photos, progress)
            n_authors = (self._terms == 1).astype(float) @ model.places.authors_of_term
            self._background = Background(
                n_authors, model.places.n_authors, float(model.places.tree.spread[0])
            )

    def run(self, reach_m: float, n_alternatives: int, progress: Progress, n_jobs: int | None) -> Estimate:
        def predict(begin: int, progress: Progress) -> Estimate:
            return self._predict_block(slice(begin, begin + _BLOCK), reach_m, n_alternatives, progress)

        # The matrices are small, and more BLAS threads would only wait for one another.
        with threadpool_limits(1, "blas"):
            answers = in_threads(predict, range(0, len(self.photos), _BLOCK), progress, n_jobs)
        return Estimate(*map(np.concatenate, zip(*answers, strict=True)))

    def examples(self, stage: str, weights: np.ndarray, progress: Progress) -> Examples:
        """Return training examples for the mixer `stage`. The photos' locations must be known."""
        parts = []
        for rows in progress.slices(len(self.photos), _BLOCK):
            posterior = self._from_collection(rows, progress.paused())[1]
            # Phrases stay in: the few that do mean the place would count against every name.
            candidates = self._named_places(rows, posterior)[0]
            if stage != "names":
                posterior = self.mixers["names"].mix(posterior, candidates)[0]
                candidates = self._own_spots(rows, posterior)
            truth = sphere.to_vectors(self.photos.lonlat[rows])
            parts.append(Examples.of(self.mixers[stage], posterior, candidates, truth, weights[rows]))
        return Examples.pooled(parts)

    def _predict_block(
        self, rows: slice, reach_m: float, n_alternatives: int, progress: Progress
    ) -> Estimate:
        queries, posterior, verified = self._from_collection(rows, progress)
        n, from_collection = len(verified), posterior
        n_known, has_similar = np.zeros(n), np.zeros(n, bool)
        if self.model and queries:
            n_known = self._encoded.terms[rows].sign() @ (self.model.places.authors_of_term > 0).astype(float)
            has_similar = queries.similar[:, 0] >= 0

        named, spans = self._named_places(rows, posterior)
        keep = ~is_false_friend(named, spans, *self._phrase_ends)
        named, spans = named.take(keep), spans[keep]
        posterior, weights = self.mixers["names"].mix(posterior, named)
        weights[named.starts[:-1]] = 0
        by_names = posterior.total(np.isin(posterior.source, _NAMED)) > defaults.MIN_NAME_PROBABILITY
        beyond = posterior.total((posterior.source == mixing.BEYOND) | (posterior.source == mixing.ANYWHERE))
        group = np.where(beyond > _MAX_BEYOND, RadiusGroup.NAMES, RadiusGroup.COLLECTION)
        # The mixers only blur a verified match. One whose tags name a place elsewhere is a look-alike.
        is_verified = (verified >= 0) & (posterior.total(posterior.source == mixing.BEYOND) < _MAX_BEYOND)
        if self._own:
            spots = self._own_spots(rows, posterior)
            group[np.diff(spots.starts) > 1] = RadiusGroup.AUTHOR
            group[spots.photo[spots.source == mixing.SAME_DAY]] = RadiusGroup.SAME_DAY
            posterior = self.mixers["own_photos"].mix(posterior, spots, skip_empty=True)[0]
        if is_verified.any():
            kept, group[is_verified] = (
                from_collection.take(is_verified[from_collection.photo]),
                RadiusGroup.MATCH,
            )
            posterior = posterior.take(~is_verified[posterior.photo]).with_rows(kept.photo, *kept[1:])

        points, chosen = decide(self._decision_weights(posterior, (n_known == 0) & ~by_names))
        basis = _basis(posterior, chosen, (n_known > 0) | has_similar, by_names, group)
        similar, tags = np.full((n, defaults.N_NEIGHBOURS), -1), [list[str]() for _ in range(n)]
        features = uncertainty(posterior, points)
        if self.model and queries:
            index, reaches = self.model.places, np.exp(features[:, 1])
            outside = (posterior.source[chosen] == mixing.BEYOND) & index.is_far_from(points)
            group[outside & (group != RadiusGroup.SAME_DAY)] = RadiusGroup.OUTSIDE
            places = index.places_at(posterior.centre[chosen], posterior.spread[chosen])
            similar, columns = explain(index, queries, places, reaches, self.photos.tags[rows], self._terms)
            tags = [[self.photos.vocabulary[word] for word in row if word >= 0] for row in columns.tolist()]
            similar[is_verified] = -1
            similar[is_verified, 0] = verified[is_verified]
        credible_m = 2 * sphere.EARTH_RADIUS_M * np.arcsin(credible_radius(posterior, points) / 2)
        supported = is_supported(named)
        for photo in np.flatnonzero(basis == _PLACE_NAMES).tolist():
            low, high = named.starts[photo : photo + 2]
            best = low + weights[low:high].argmax()
            first, last = spans[best]
            tags[photo] = [" ".join(self.photos.vocabulary[word] for word in self._word_codes[first:last])]
            similar[photo] = -1
            is_beyond = named.source[best] == mixing.BEYOND
            if is_beyond and is_doubtful(self.photos, rows.start + photo, first, last, supported[best]):
                credible_m[photo] = max(credible_m[photo], _DOUBTFUL_NAME_M)

        return Estimate(
            sphere.to_lonlat(points),
            basis != defaults.NO_EVIDENCE,
            np.column_stack([features, np.log1p(n_known), np.log(credible_m)]),
            similar,
            *alternatives(posterior, reach_m / sphere.EARTH_RADIUS_M, n_alternatives),
            objects(tags),
            basis,
            group,
            credible_m,
        )

    def _from_collection(
        self, rows: slice, progress: Progress
    ) -> tuple[Queries | None, Posterior, np.ndarray]:
        """Return the queries, the posterior from the tree and from matches, and each verified row or -1."""
        patches = self.photos.patches[rows]
        if self.model is None:
            return None, Posterior.anywhere(len(patches)), np.full(len(patches), -1)
        _, index, scorer, match = self.model
        queries = index.queries(self._encoded.take(rows))
        posterior = index.posterior(queries, scorer)
        if not (match and patches.size):
            return queries, posterior, np.full(len(patches), -1)
        without_tags = index.posterior(queries._replace(starts=0 * queries.starts), scorer)
        matches = [match(codes.tobytes()) for codes in progress.each(patches)]
        return queries, *mix_matches(posterior, without_tags, matches, self._background.extent)

    def _own_spots(self, rows: slice, posterior: Posterior) -> Candidates:
        (asked, located), n_words = self._own, len(self.photos.vocabulary)
        return Candidates(*own_photo_candidates(asked, located, rows.start, n_words, posterior))

    def _named_places(self, rows: slice, posterior: Posterior) -> tuple[Candidates, np.ndarray]:
        """Return the candidates from place names, and each one's span in `_word_codes`."""
        order = self.photos.word_order
        word_starts = order.indptr[rows.start : rows.stop + 1].astype(np.int64)
        *found, spans = name_candidates(
            *self.names, self._words, word_starts, self._word_codes, self._background, posterior
        )
        widest = max(self._background.extent, defaults.WIDEST_LOCAL_M / sphere.EARTH_RADIUS_M)
        return Candidates(*found)._replace(widest=widest), spans

    def _decision_weights(self, posterior: Posterior, is_untagged: np.ndarray) -> Posterior:
        """Reweigh the posterior for the choice of the answer. The radius comes from the unchanged one."""
        is_regional = self._background.extent < _WORLDWIDE
        weights = np.where((posterior.source == mixing.BEYOND) & is_regional, 1 / _ODDS_TO_LEAVE, 1)
        matches = np.flatnonzero((posterior.source == mixing.MATCH) & is_untagged[posterior.photo])
        weights[matches[np.unique(posterior.photo[matches], return_index=True)[1]]] = _MATCH_PREFERENCE
        return posterior._replace(probability=posterior.probability * weights)


def _basis(
    posterior: Posterior, chosen: np.ndarray, by_content: np.ndarray, by_names: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """Return the basis of each answer."""
    same_day = posterior.total(posterior.source == mixing.SAME_DAY) > _MAJORITY
    on_a_name = np.isin(posterior.source[chosen], _NAMED)
    cases = {
        defaults.MATCH: group == RadiusGroup.MATCH,
        defaults.TIME: same_day | ((group == RadiusGroup.SAME_DAY) & ~by_content & ~by_names),
        _PLACE_NAMES: by_names & (on_a_name | ~by_content),
        CONTENT: by_content,
        "same author": group == RadiusGroup.AUTHOR,
    }
    return np.select(list(cases.values()), list(cases), defaults.NO_EVIDENCE)
