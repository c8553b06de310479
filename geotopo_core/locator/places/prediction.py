"""Predict with the default method: the tree of places, matched photos, place names, then one's own photos."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ...defaults import locator as defaults
from ...geodesy import sphere
from ...progress import QUIET, Progress
from ...utils.arrays import group_argmax, objects
from ...utils.parallel import in_threads
from ..collection import Collection
from ..gazetteer.lookup import NameIndex
from ..gazetteer.phrases import is_doubtful
from ..method import CONTENT, Estimate, RadiusGroup
from ..projection import Projection
from ..recognition.references import Matches
from .decision import alternatives, credible_radius, decide, uncertainty
from .explanation import explain
from .features import Queries
from .index import EncodedPhotos, PlaceIndex
from .matched_places import mix_matches
from .mixing import Examples, Mixer
from .named_places import Background, NameFinder
from .own_photos import PhotoArrays, own_spots
from .posterior import ANYWHERE, BEYOND, LOCAL_NAME, MATCH, NAME, SAME_DAY, Posterior
from .scorer import Scorer
from .tag_parts import Lexicon

# The photos that a thread predicts at once.
_BLOCK = 512
_PLACE_NAMES = "place names"
# The spread, in Earth radii, from which a collection counts as worldwide.
_WORLDWIDE = 0.5
# The odds that a place beyond a regional collection needs to become the answer.
_ODDS_TO_LEAVE = 2.5
# The answer prefers the best match by these odds, if the photo has no tags: nothing else can be exact.
_MATCH_PREFERENCE = 100
_NAMED = (NAME, LOCAL_NAME, BEYOND)
# A source with more of the probability than this is the basis of an answer.
_MAJORITY = 0.5
# The least radius from a name that may not mean the place.
_DOUBTFUL_NAME_M = 2_000_000
# With more probability than this beyond the collection, no radius that was learned within it can hold.
_MAX_BEYOND = 1 - defaults.COVERAGE


class Model(NamedTuple):
    """What training learned. `match` finds the places of a photo's patch codes, if training had any."""

    lexicon: Lexicon
    projection: Projection
    places: PlaceIndex
    scorer: Scorer
    match: Callable[[bytes], Matches] | None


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
        self.model, self.mixers, self.photos = model, mixers, photos
        background = Background(np.zeros(len(photos.vocabulary)), 0, 1.0)
        if model:
            self._terms = model.lexicon.read(photos.vocabulary, progress)
            self._encoded = EncodedPhotos.of(photos, self._terms, model.projection)
            n_authors = (self._terms == 1).astype(float) @ model.places.term_counts.n_authors
            background = Background(n_authors, model.places.n_authors, model.places.tree.spread[0])
        self._names, self._extent = NameFinder(names, photos, background), background.extent
        self._widest = max(self._extent, defaults.WIDEST_LOCAL_M / sphere.EARTH_RADIUS_M)
        self._asked = PhotoArrays.of(photos, photos.tags)
        self._located = PhotoArrays.of(located, located.tags_in(photos.vocabulary)) if located else None

    def run(self, reach_m: float, n_alternatives: int, progress: Progress, n_jobs: int | None) -> Estimate:
        def predict(rows: slice, progress: Progress) -> Estimate:
            return self._predict_block(rows, reach_m, n_alternatives, progress)

        answers = in_threads(predict, list(QUIET.slices(len(self.photos), _BLOCK)), progress, n_jobs)
        return Estimate(*map(np.concatenate, zip(*answers, strict=True)))

    def examples(self, stage: str, weights: np.ndarray, progress: Progress) -> Examples:
        """Return training examples for the mixer `stage`. The photos' locations must be known."""
        parts = []
        for rows in progress.slices(len(self.photos), _BLOCK):
            posterior = self._from_collection(rows, progress.paused())[1]
            # Phrases stay in: the few that do mean the place would count against every name.
            candidates = self._names.candidates(rows, posterior, keep_phrases=True)[0]
            if stage != "names" and self._located:
                posterior = self.mixers["names"].mix(posterior, candidates, self._widest)[0]
                candidates = own_spots(self._asked, self._located, rows, posterior)
            parts.append(
                self.mixers[stage].examples(posterior, candidates, self._asked.points[rows], weights[rows])
            )
        return Examples.pooled(parts)

    def _predict_block(
        self, rows: slice, reach_m: float, n_alternatives: int, progress: Progress
    ) -> Estimate:
        """Mix the collection's posterior with place names and one's own photos, then decide and explain."""
        queries, from_collection, verified = self._from_collection(rows, progress)
        n = len(verified)
        n_known, has_similar = np.zeros(n), np.zeros(n, bool)
        if self.model and queries:
            is_used = self.model.places.term_counts.n_authors > 0
            n_known = self._encoded.terms[rows].sign() @ is_used.astype(float)
            has_similar = queries.similar[:, 0] >= 0

        candidates, named, is_supported = self._names.candidates(rows, from_collection)
        posterior, name_weights = self.mixers["names"].mix(from_collection, candidates, self._widest)
        by_names = posterior.total(np.isin(posterior.source, _NAMED)) > defaults.MIN_NAME_PROBABILITY
        beyond = posterior.total((posterior.source == BEYOND) | (posterior.source == ANYWHERE))
        group = np.where(beyond > _MAX_BEYOND, RadiusGroup.NAMES, RadiusGroup.COLLECTION)
        # The mixers only blur a verified match. One whose tags name a place elsewhere is a look-alike.
        is_verified = (verified >= 0) & (posterior.total(posterior.source == BEYOND) < _MAX_BEYOND)
        if self._located:
            spots = own_spots(self._asked, self._located, rows, posterior)
            group[spots.photo[spots.source != ANYWHERE]] = RadiusGroup.AUTHOR
            group[spots.photo[spots.source == SAME_DAY]] = RadiusGroup.SAME_DAY
            posterior = self.mixers["own_photos"].mix(posterior, spots, skip_empty=True)[0]
        if is_verified.any():
            group[is_verified] = RadiusGroup.MATCH
            kept = from_collection.take(is_verified[from_collection.photo])
            posterior = posterior.take(~is_verified[posterior.photo]).with_rows(kept.photo, *kept[1:])

        points, chosen = decide(self._decision_weights(posterior, (n_known == 0) & ~by_names))
        basis = _basis(posterior, chosen, (n_known > 0) | has_similar, by_names, group)
        similar, tags = np.full((n, defaults.N_NEIGHBOURS), -1), [list[str]() for _ in range(n)]
        features = uncertainty(posterior, points)
        if self.model and queries:
            index, reaches = self.model.places, np.exp(features[:, 1])
            outside = (posterior.source[chosen] == BEYOND) & index.is_far_from(points)
            group[outside & (group != RadiusGroup.SAME_DAY)] = RadiusGroup.OUTSIDE
            places = index.places_at(posterior.centre[chosen], posterior.spread[chosen])
            similar, columns = explain(index, queries, places, reaches, self.photos.tags[rows], self._terms)
            tags = [[self.photos.vocabulary[word] for word in row if word >= 0] for row in columns.tolist()]
            similar[is_verified] = -1
            similar[is_verified, 0] = verified[is_verified]

        credible_m = 2 * sphere.EARTH_RADIUS_M * np.arcsin(credible_radius(posterior, points) / 2)
        is_beyond = candidates.source[candidates.source != ANYWHERE] == BEYOND
        best = group_argmax(named.photo, name_weights)
        for at in best[basis[named.photo[best]] == _PLACE_NAMES]:
            photo, first, last = named.photo[at], named.first[at], named.last[at]
            words = self.photos.word_order.data[first:last] - 1
            tags[photo], similar[photo] = [" ".join(self.photos.vocabulary[word] for word in words)], -1
            if is_beyond[at] and is_doubtful(self.photos, rows.start + photo, first, last, is_supported[at]):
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
        *_, index, scorer, match = self.model
        queries = index.queries(self._encoded.take(rows))
        posterior = index.posterior(queries, scorer)
        if not (match and patches.size):
            return queries, posterior, np.full(len(patches), -1)
        without_tags = index.posterior(queries._replace(starts=0 * queries.starts), scorer)
        matches = [match(codes.tobytes()) for codes in progress.each(patches)]
        return queries, *mix_matches(posterior, without_tags, matches, self._extent)

    def _decision_weights(self, posterior: Posterior, is_untagged: np.ndarray) -> Posterior:
        """Reweigh the posterior for the choice of the answer. The radius comes from the unchanged one."""
        is_regional = self._extent < _WORLDWIDE
        weights = np.where((posterior.source == BEYOND) & is_regional, 1 / _ODDS_TO_LEAVE, 1)
        matches = np.flatnonzero((posterior.source == MATCH) & is_untagged[posterior.photo])
        weights[matches[np.unique(posterior.photo[matches], return_index=True)[1]]] = _MATCH_PREFERENCE
        return posterior._replace(probability=posterior.probability * weights)


def _basis(
    posterior: Posterior, chosen: np.ndarray, by_content: np.ndarray, by_names: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """Return the basis of each answer."""
    same_day = posterior.total(posterior.source == SAME_DAY) > _MAJORITY
    on_a_name = np.isin(posterior.source[chosen], _NAMED)
    cases = {
        defaults.MATCH: group == RadiusGroup.MATCH,
        defaults.TIME: same_day | ((group == RadiusGroup.SAME_DAY) & ~by_content & ~by_names),
        _PLACE_NAMES: by_names & (on_a_name | ~by_content),
        CONTENT: by_content,
        "same author": group == RadiusGroup.AUTHOR,
    }
    return np.select(list(cases.values()), list(cases), defaults.NO_EVIDENCE)
