"""The default locator: lead a photo down a tree of places, as held-out authors taught it to."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ...defaults import locator as defaults
from ...parallel import in_threads
from ...progress import QUIET, Progress
from ...spatial import sphere
from ..collection import Collection
from ..method import Estimate, HeldOut, Method, Stored, pack, unpack
from ..neighbours import middle_and_extent
from ..radius import equal_weights
from ..visual_search import Projection
from .decision import decide, likeliest
from .index import DAMPING, EncodedPhotos, PlaceIndex, Posterior
from .reasons import Reasons
from .scorer import Batch, Scorer, train_scorer
from .tag_parts import Lexicon, photo_terms

# Chance weighs more in a small collection, so it gets more folds, and several trees and scorers.
SMALL, MEMBERS = 10_000, 3

_BLOCK = 128
_BATCH_PHOTOS = 48
_DRAWS_PER_PHOTO = 6
_MOST_BATCHES = 300
_EPOCHS, _LEAST_STEPS, _MOST_STEPS = 8, 150, 3_000
# A larger collection has enough held-out photos in fewer folds.
_HELD_OUT_PHOTOS = 60_000
_TRIAL_PHOTOS = 6_000
_FEW_AUTHORS, _UNBIASED = 100, 3

Members = list[tuple[PlaceIndex, Scorer]]


@dataclass(eq=False)
class GeoTopo(Method):
    """`n_alternatives` and `n_jobs` may change after fitting."""

    n_alternatives: int = defaults.N_ALTERNATIVES
    n_jobs: int | None = None

    def fit(self, photos: Collection, progress: Progress) -> None:
        self.fit_and_try(photos, progress)

    def fit_and_try(self, photos: Collection, progress: Progress) -> list[HeldOut]:
        self.lexicon_ = Lexicon.learn(photos.vocabulary, progress.part(0, 0.04))
        self.projection_ = Projection.learn(photos, self.random_state)
        self.reach_m_, self.trust_ = _reach_m(photos.lonlat), np.ones(2)
        everyone = self._read(photos, progress.part(0.04, 0.1))[0]
        n_folds = self.trial_folds * (2 if len(photos) <= SMALL else 1)
        folds = photos.folds(n_folds, self.random_state)
        runs = np.unique(folds)[: math.ceil(n_folds * _HELD_OUT_PHOTOS / len(photos))]
        held = [folds == run for run in runs]
        # The matrices are small, and more BLAS threads would only wait for one another.
        with threadpool_limits(1, "blas"):
            fold_models = self._learn_scorers(everyone, held, progress.part(0.1, 0.7))
        trials = self._try(photos, held, fold_models, progress.part(0.7, 0.9))
        self._index(everyone, progress.part(0.9, 1))
        return trials

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        return self._predict(list(zip(self.indexes_, self.scorers_, strict=True)), photos, progress)

    @property
    def regions_(self) -> Any:
        from .top_regions import top_regions

        return top_regions(self.indexes_[0], self.lexicon_.terms)

    def to_stored(self) -> Stored:
        parts = self.indexes_[0].photos._asdict() | self.projection_._asdict()
        for name, weights in zip(Scorer._fields, zip(*self.scorers_, strict=True), strict=True):
            parts[f"scorer_{name}"] = np.stack(weights)
        return pack(parts | {"lexicon": self.lexicon_.terms, "reach_m": self.reach_m_, "trust": self.trust_})

    def restore(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        stored = unpack(meta, arrays)
        self.lexicon_ = Lexicon(stored["lexicon"])
        self.reach_m_, self.trust_ = stored["reach_m"], stored["trust"]
        self.projection_ = Projection(*(stored[name] for name in Projection._fields))
        weights = zip(*(stored[f"scorer_{name}"][:MEMBERS] for name in Scorer._fields), strict=True)
        self.scorers_ = [Scorer(*member).checked() for member in weights]
        photos = EncodedPhotos(*(stored[name] for name in EncodedPhotos._fields))
        photos.check(len(self.lexicon_.terms), self.projection_.axes.shape[1])
        self._index(photos, QUIET)

    def _read(self, photos: Collection, progress: Progress) -> tuple[EncodedPhotos, sparse.csr_matrix]:
        """The photos in the model's terms, and the terms of each of their tags."""
        terms = self.lexicon_.read(photos.vocabulary, progress)
        read = EncodedPhotos(
            photos.lonlat, photo_terms(photos.tags, terms), self.projection_(photos), photos.authors
        )
        return read, terms

    def _index(self, photos: EncodedPhotos, progress: Progress) -> None:
        self.indexes_ = [
            PlaceIndex(photos, self.lexicon_.traits, [self.random_state, member], step)
            for member, step in progress.steps(range(len(self.scorers_)))
        ]

    def _learn_scorers(
        self, photos: EncodedPhotos, held: list[np.ndarray], progress: Progress
    ) -> list[Members]:
        """Each mask's photos find their way through an index of the others. Returns each mask's models."""
        n = len(photos.lonlat)
        n_batches = math.ceil(min(_DRAWS_PER_PHOTO * n / _BATCH_PHOTOS, _MOST_BATCHES) / len(held))
        n_members, n_authors = MEMBERS if n <= SMALL else 1, photos.authors.max() + 1
        # A scorer can learn a few authors by heart. Their radii then come from scorers that never met them.
        n_unbiased = _UNBIASED if n_authors < _FEW_AUTHORS else 0
        steps = int(np.clip(_EPOCHS * n_batches * len(held), _LEAST_STEPS, _MOST_STEPS // n_members))

        def prepare(run: int, progress: Progress) -> tuple[PlaceIndex, list[Batch]]:
            seed, rows, batches = [self.random_state, run, 1], np.flatnonzero(held[run]), []
            rng, chances = np.random.default_rng(seed), equal_weights(photos.authors[rows]) ** DAMPING
            index = PlaceIndex(photos.take(~held[run]), self.lexicon_.traits, seed, progress.part(0, 0.5))
            draws = rng.choice(rows, (n_batches, _BATCH_PHOTOS), p=chances / chances.sum())
            for drawn in progress.part(0.5, 1).each(draws):
                batches += index.batches(photos.take(drawn).with_gaps(rng))
            return index, batches

        def train(member: int, progress: Progress) -> Scorer:
            unseen = range(member - n_members, len(held), n_unbiased) if member >= n_members else ()
            batches = [batch for run, (_, own) in enumerate(prepared) if run not in unseen for batch in own]
            return train_scorer(batches, n_authors, steps, [self.random_state, member], progress)

        prepared = in_threads(prepare, range(len(held)), progress.part(0, 0.6), self.n_jobs)
        scorers = in_threads(train, range(n_members + n_unbiased), progress.part(0.6, 1), self.n_jobs)
        self.scorers_, unbiased = scorers[:n_members], scorers[n_members:]
        return [
            [(index, scorer) for scorer in ([unbiased[run % n_unbiased]] if unbiased else self.scorers_)]
            for run, (index, _) in enumerate(prepared)
        ]

    def _try(
        self, photos: Collection, held: list[np.ndarray], fold_models: list[Members], progress: Progress
    ) -> list[HeldOut]:
        """Answer for the held-out photos, and learn how far the probabilities of places can be trusted."""
        trials, outcomes = [], []
        for run, mask in enumerate(held):
            members = fold_models.pop(0)
            views = photos.take(photos.sample(mask, _TRIAL_PHOTOS // len(held), self.random_state)).views()
            for turn, view in enumerate(views):
                estimate = self._predict(members, view, progress.step(run, len(held)).step(turn, len(views)))
                trials.append(HeldOut.of(view, estimate, run))
                if turn == 0:
                    assert estimate.places is not None and estimate.probabilities is not None
                    hits = sphere.great_circle_m(estimate.places[:, 0], view.lonlat) <= self.reach_m_
                    outcomes.append((estimate.probabilities[:, 0], hits, equal_weights(view.authors)))
        self.trust_ = _trust(*map(np.concatenate, zip(*outcomes, strict=True)))
        return trials

    def _predict(self, members: Members, photos: Collection, progress: Progress) -> Estimate:
        read, terms = self._read(photos, progress.part(0, 0.1))

        def answer(begin: int, _: Progress) -> Estimate:
            rows = slice(begin, begin + _BLOCK)
            return self._answer(
                members, read.take(rows), Reasons(photos.tags[rows], photos.vocabulary, terms)
            )

        with threadpool_limits(1, "blas"):
            answers = in_threads(answer, range(0, len(photos), _BLOCK), progress.part(0.1, 1), self.n_jobs)
        parts = list(map(vars, answers))
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name != "tags"}
        return Estimate(**joined, tags=list(chain.from_iterable(part["tags"] for part in parts)))

    def _answer(self, members: Members, photos: EncodedPhotos, reasons: Reasons) -> Estimate:
        first, n = members[0][0], len(photos.lonlat)
        queries = first.ask(photos)
        posterior = Posterior.mixed([index.posterior(queries, scorer) for index, scorer in members])
        starts = np.searchsorted(posterior.photo, np.arange(n + 1))
        places = starts, posterior.centre, posterior.spread, posterior.share
        points, chosen, uncertainty = decide(*places)
        rows, masses = likeliest(*places, self.reach_m_ / sphere.EARTH_RADIUS_M, self.n_alternatives)
        order = np.argsort(-masses, axis=1, kind="stable")
        rows, masses = np.take_along_axis(rows, order, 1), np.take_along_axis(masses, order, 1)

        photo_of = np.repeat(np.arange(n), np.diff(queries.starts))
        known = np.bincount(photo_of, first.used[queries.terms], n)
        # Shares are about photographed places. Where those lie far apart, the truth is often between.
        sparseness = np.add.reduceat(posterior.share * posterior.log_gap, starts[:-1])
        resting = first.places_at(posterior.centre[chosen], posterior.spread[chosen])
        neighbours, tags = reasons.behind(first, queries, resting, np.exp(uncertainty[:, 1]))
        return Estimate(
            sphere.to_lonlat(points),
            (known > 0) | (queries.alike[:, 0] >= 0),
            np.column_stack([uncertainty, sparseness, np.log1p(known)]),
            neighbours,
            np.where(rows[..., None] >= 0, sphere.to_lonlat(posterior.centre[rows]), np.nan),
            self.trust_[0] * np.minimum(masses, 1) ** self.trust_[1],
            tags,
        )


def _reach_m(lonlat: np.ndarray) -> float:
    """How near counts as the same place: a round number that suits a city or the globe."""
    wanted = middle_and_extent(lonlat)[1] * sphere.EARTH_RADIUS_M * defaults.REACH_SHARE
    return float(min(defaults.REACHES_M, key=lambda reach: abs(math.log(reach / wanted))))


def _trust(masses: np.ndarray, hits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The factor and the power that best turn masses into hit rates. Neither lets a photo's sum pass 1."""
    tried = []
    for power in np.linspace(1, 3, 9):
        shares = masses**power
        factor = np.clip(weights @ (shares * hits) / (weights @ shares**2 + 1e-12), 0.05, 1)
        tried.append((weights @ (factor * shares - hits) ** 2, factor, power))
    return np.array(min(tried)[1:])
