"""One pass of answers: from the collection's tree, then place names, then the same person's photos."""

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
from ..method import Basis, Estimate, Group
from . import mixing
from .decision import credible_radius, decide, likeliest, uncertainty
from .index import EncodedPhotos, PlaceIndex
from .mixing import Candidates, Mixer, Posterior
from .named_places import Background, named_places
from .own_photos import Album, own_spots
from .reasons import Reasons
from .scorer import Scorer
from .tuning import Recorder

_BLOCK = 256
# The spread, in Earth radii, from which a collection has no outside.
_WORLDWIDE, _ODDS_TO_LEAVE = 0.5, 2.5
_NAMED = (mixing.NAME, mixing.LOCAL_NAME, mixing.BEYOND)
# A source with this much of the probability is what an answer rests on.
_MOSTLY = 0.5
# With more than this beyond the collection, no radius that was learned within it can hold.
_TOO_MUCH_BEYOND = 1 - defaults.COVERAGE


@dataclass(frozen=True, eq=False)
class Learned:
    """A collection, and the photos to be located in its terms. `terms` are those of each of their tags."""

    index: PlaceIndex
    scorer: Scorer
    photos: EncodedPhotos
    terms: sparse.csr_matrix


@dataclass(frozen=True, eq=False)
class Answering:
    """`located` are the owners' located photos. `learned` is None where there is no collection."""

    photos: Collection
    located: Collection | None
    learned: Learned | None
    names: NameIndex
    mixers: Mapping[str, Mixer | Recorder]
    reach_m: float
    n_alternatives: int

    def run(self, progress: Progress, n_jobs: int | None) -> Estimate:
        _ = self._words, self._background, self._albums  # before the threads share them
        # The matrices are small, and more BLAS threads would only wait for one another.
        with threadpool_limits(1, "blas"):
            answers = in_threads(self._block, range(0, len(self.photos), _BLOCK), progress, n_jobs)
        parts = list(map(vars, answers))
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name != "tags"}
        return Estimate(**joined, tags=list(chain.from_iterable(part["tags"] for part in parts)))

    @cached_property
    def _words(self) -> Words:
        return self.names.words(self.photos.vocabulary)

    @cached_property
    def _background(self) -> Background:
        if self.learned is None:
            return Background(np.zeros(len(self.photos.vocabulary)), 0, 1.0)
        index, whole_tags = self.learned.index, (self.learned.terms == 1).astype(float)
        return Background(whole_tags @ index.authors_of_term, index.n_authors, float(index.tree.spread[0]))

    @cached_property
    def _albums(self) -> tuple[Album, Album] | None:
        return (
            (Album.of(self.photos), Album.of(self.located, self.photos.vocabulary)) if self.located else None
        )

    def _block(self, begin: int, _: Progress) -> Estimate:
        rows, learned = slice(begin, begin + _BLOCK), self.learned
        sequence = self.photos.sequence[rows]
        n, words = sequence.shape[0], sequence.data.astype(np.int64) - 1
        posterior, known, looked_alike = Posterior.anywhere(n), np.zeros(n), np.zeros(n, bool)
        if learned:
            queries = learned.index.ask(learned.photos.take(rows))
            posterior = learned.index.posterior(queries, learned.scorer)
            used = learned.index.authors_of_term[queries.terms] > 0
            known = np.bincount(np.repeat(np.arange(n), np.diff(queries.starts)), used, n)
            looked_alike = queries.alike[:, 0] >= 0

        word_starts, background = sequence.indptr.astype(np.int64), self._background
        *found, spans = named_places(*self.names, self._words, word_starts, words, background, posterior)
        widest = max(background.extent, defaults.WIDEST_LOCAL_M / sphere.EARTH_RADIUS_M)
        named = Candidates(*found)._replace(widest=widest)
        posterior, weights = self.mixers["names"].mix(posterior, named)
        weights[named.starts[:-1]] = 0
        by_names = posterior.total(np.isin(posterior.source, _NAMED)) > defaults.LEAST_NAMED
        beyond = posterior.total((posterior.source == mixing.BEYOND) | (posterior.source == mixing.ANYWHERE))
        group = np.where(beyond > _TOO_MUCH_BEYOND, Group.NAMES, Group.COLLECTION)
        posterior, group = self._with_own_photos(posterior, group, begin)

        points, chosen = decide(self._loath_to_leave(posterior))
        basis = _basis(posterior, chosen, (known > 0) | looked_alike, by_names, group)
        similar, tags = np.full((n, defaults.N_NEIGHBOURS), -1), [list[str]() for _ in range(n)]
        signs = uncertainty(posterior, points)
        if learned:
            outside = (posterior.source[chosen] == mixing.BEYOND) & learned.index.is_far_from(points)
            group = np.where(outside & (group != Group.SAME_DAY), Group.OUTSIDE, group)
            resting = learned.index.places_at(posterior.centre[chosen], posterior.spread[chosen])
            reasons = Reasons(self.photos.tags[rows], self.photos.vocabulary, learned.terms)
            similar, tags = reasons.behind(learned.index, queries, resting, np.exp(signs[:, 1]))
        for photo in np.flatnonzero(basis == Basis.PLACE_NAMES).tolist():
            low, high = named.starts[photo : photo + 2]
            first, last = spans[low + weights[low:high].argmax()]
            tags[photo] = [" ".join(self.photos.vocabulary[word] for word in words[first:last])]
            similar[photo] = -1

        places, masses = likeliest(posterior, self.reach_m / sphere.EARTH_RADIUS_M, self.n_alternatives)
        order = np.argsort(-masses, axis=1, kind="stable")
        places, masses = np.take_along_axis(places, order, 1), np.take_along_axis(masses, order, 1)
        credible_m = 2 * sphere.EARTH_RADIUS_M * np.arcsin(credible_radius(posterior, points) / 2)
        return Estimate(
            sphere.to_lonlat(points),
            basis != Basis.NO_EVIDENCE,
            np.column_stack([signs, np.log1p(known), np.log(credible_m)]),
            similar,
            np.where(places[..., None] >= 0, sphere.to_lonlat(posterior.centre[places]), np.nan),
            np.minimum(masses, 1),
            tags,
            basis,
            group,
            credible_m,
        )

    def _loath_to_leave(self, posterior: Posterior) -> Posterior:
        """It takes clear odds to put a photo beyond a regional collection. The radius admits any doubt."""
        if self._background.extent >= _WORLDWIDE:
            return posterior
        return posterior._replace(
            share=posterior.share / np.where(posterior.source == mixing.BEYOND, _ODDS_TO_LEAVE, 1)
        )

    def _with_own_photos(
        self, posterior: Posterior, group: np.ndarray, begin: int
    ) -> tuple[Posterior, np.ndarray]:
        if self._albums is None:
            return posterior, group
        asked, located = self._albums
        spots = Candidates(*own_spots(asked, begin, located, len(self.photos.vocabulary), posterior))
        same_day = np.logical_or.reduceat(spots.source == mixing.SAME_DAY, spots.starts[:-1])
        group = np.where(same_day, Group.SAME_DAY, np.where(np.diff(spots.starts) > 1, Group.AUTHOR, group))
        return self.mixers["own_photos"].mix(posterior, spots, unless_alone=True)[0], group


def _basis(
    posterior: Posterior, chosen: np.ndarray, by_content: np.ndarray, by_names: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """What each answer rests on."""
    same_day = posterior.total(posterior.source == mixing.SAME_DAY) > _MOSTLY
    on_a_name = np.isin(posterior.source[chosen], _NAMED)
    cases = {
        Basis.TIME: same_day | ((group == Group.SAME_DAY) & ~by_content & ~by_names),
        Basis.PLACE_NAMES: by_names & (on_a_name | ~by_content),
        Basis.CONTENT: by_content,
        Basis.SAME_AUTHOR: group == Group.AUTHOR,
    }
    return np.select(list(cases.values()), list(cases), Basis.NO_EVIDENCE)
