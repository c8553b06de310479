"""The default locator: a learned tree of places, with place names and one's own photos."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ...defaults import locator as defaults
from ...errors import GeoTopoError
from ...geodesy import sphere
from ...io.model_file import prefixed, section
from ...progress import QUIET, Progress
from ...utils.parallel import in_threads
from ..collection import DAY_S, NOBODY, Collection
from ..gazetteer.lookup import NameIndex, name_index
from ..gazetteer.table import Gazetteer
from ..method import Estimate, HeldOut, Method, Stored, pack, unpack
from ..neighbours import middle_and_extent
from ..radius import equal_weights
from ..timeline import with_company
from ..visual_search import Projection
from .answering import Answering, Learned
from .index import DAMPING, EncodedPhotos, PlaceIndex
from .mixing import mixers
from .scorer import Batch, Scorer, train_scorer
from .tag_parts import Lexicon, photo_terms
from .tuning import Examples, Recorder, tuned

# Chance weighs more in a small collection, so it gets twice the folds.
_SMALL = 10_000
_BATCH_PHOTOS = 48
_DRAWS_PER_PHOTO = 6
_MOST_BATCHES = 300
_EPOCHS, _LEAST_STEPS, _MOST_STEPS = 8, 150, 3_000
# A larger collection has enough held-out photos in fewer folds.
_HELD_OUT_PHOTOS = 60_000
_STRANGERS_TRIED, _OWN_TRIED, _MOST_OWN_SHARE = 6_000, 3_000, 0.1
_TUNED_ON = 1_500
_FEW_AUTHORS, _UNBIASED = 100, 3

Model = tuple[PlaceIndex, Scorer]


class Fold(NamedTuple):
    """A model, and unseen photos: of `strangers`, and of owners who have `located` ones in it."""

    model: Model
    strangers: Collection
    own: Collection
    located: Collection

    @classmethod
    def of(
        cls, photos: Collection, model: Model, strangers: np.ndarray, hidden: np.ndarray, seen: np.ndarray
    ) -> "Fold":
        # In one person's collection the strangers are days, which have their owner's other photos too.
        asked = photos.take(np.union1d(strangers, np.flatnonzero(hidden)))
        located = photos.take(seen & np.isin(photos.owners, asked.owners) & (photos.owners != NOBODY))
        located = Collection.by_owner_and_time([located])
        own = with_company(asked, located)
        return cls(model, photos.take(strangers), own.take(own.owners != NOBODY), located)


@dataclass(eq=False)
class GeoTopo(Method):
    """`n_alternatives` and `n_jobs` may change after fitting. Unfitted, it knows place names alone."""

    n_alternatives: int = defaults.N_ALTERNATIVES
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        self.model_: Model | None = None
        self.mixers_ = dict(mixers())
        self.local_names_: Gazetteer | None = None
        self.reach_m_, self.trust_ = float(defaults.NAMES_REACH_M), np.ones(2)

    def add_names(self, names: Gazetteer) -> None:
        self.local_names_ = names if self.local_names_ is None else self.local_names_.followed_by(names)

    def fit(self, photos: Collection, progress: Progress) -> None:
        self.fit_and_try(photos, progress)

    def fit_and_try(self, photos: Collection, progress: Progress) -> list[HeldOut]:
        self.lexicon_ = Lexicon.learn(photos.vocabulary, progress.part(0, 0.04))
        self.projection_ = Projection.learn(photos, self.random_state)
        self.reach_m_, self.mixers_ = _reach_m(photos.lonlat), dict(mixers())
        self.owners_, self.times_, self.exact_ = photos.owners, photos.times, photos.exact
        everyone = self._encode(photos, progress.part(0.04, 0.1))[0]
        n_folds = self.trial_folds * (2 if len(photos) <= _SMALL else 1)
        folds = photos.folds(n_folds, self.random_state)
        runs = np.unique(folds)[: math.ceil(n_folds * _HELD_OUT_PHOTOS / len(photos))]
        strangers = [folds == run for run in runs]
        # A few photos of the other authors are hidden too, to find out how the radius does for one's own.
        share = min(_OWN_TRIED / len(runs) / len(photos), _MOST_OWN_SHARE) * (photos.owners != NOBODY)
        draws = np.random.default_rng([self.random_state, 2]).random
        hidden = [mask | (draws(len(photos)) < share) for mask in strangers]
        with threadpool_limits(1, "blas"):
            scorer, models = self._learn_scorer(everyone, strangers, hidden, progress.part(0.1, 0.7))
        names, n_tried = name_index(self.local_names_), _STRANGERS_TRIED // len(runs)
        held = [
            Fold.of(
                photos, models.pop(0), photos.sample(mask, n_tried, self.random_state), gone & ~mask, ~gone
            )
            for mask, gone in zip(strangers, hidden, strict=True)
        ]
        self._tune(held, names, progress.part(0.7, 0.75))
        trials = self._try(held, names, progress.part(0.75, 0.9))
        self._index(everyone, scorer, progress.part(0.9, 1))
        return trials

    def own_photos(self, photos: Collection, more: Collection | None) -> Collection | None:
        parts = [more.take(np.isin(more.owners, photos.owners) & (more.owners != NOBODY))] if more else []
        if self.model_:
            rows = np.flatnonzero(np.isin(self.owners_, photos.owners) & (self.owners_ != NOBODY))
            own = self.model_[0].photos.take(rows).as_collection(self.lexicon_.terms)
            own = replace(own, owners=self.owners_[rows], times=self.times_[rows], exact=self.exact_[rows])
            parts.append(own.take(np.arange(len(rows))))
        return Collection.by_owner_and_time(parts) if any(parts) else None

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        return self.predict_with(photos, None, progress)

    def predict_with(self, photos: Collection, own: Collection | None, progress: Progress) -> Estimate:
        answering = self._answering(
            self.model_, name_index(self.local_names_), photos, own, progress.part(0, 0.1)
        )
        estimate = answering.run(progress.part(0.1, 1), self.n_jobs)
        return replace(estimate, probabilities=self.trust_[0] * estimate.probabilities ** self.trust_[1])

    @property
    def regions_(self) -> Any:
        from .top_regions import top_regions

        return top_regions(self.model_[0], self.lexicon_.terms) if self.model_ else None

    def to_stored(self) -> Stored:
        if self.model_ is None:
            raise GeoTopoError("This locator has learned nothing that could be saved.")
        index, scorer = self.model_
        parts = index.photos._asdict() | self.projection_._asdict()
        parts |= {f"scorer_{name}": weights[None] for name, weights in scorer._asdict().items()}
        parts |= {"owners": self.owners_, "times": self.times_, "exact": self.exact_}
        parts |= {f"bias.{stage}": mixer.bias for stage, mixer in self.mixers_.items()}
        parts |= prefixed("names.", self.local_names_._asdict()) if self.local_names_ else {}
        return pack(parts | {"lexicon": self.lexicon_.terms, "reach_m": self.reach_m_, "trust": self.trust_})

    def restore(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        stored = unpack(meta, arrays)
        self.lexicon_ = Lexicon(stored["lexicon"])
        self.reach_m_, self.trust_ = stored["reach_m"], stored["trust"]
        self.projection_ = Projection(*(stored[name] for name in Projection._fields))
        # Format 1 has up to three scorers that are equally good, and neither owners nor times.
        scorer = Scorer(*(stored[f"scorer_{name}"][0] for name in Scorer._fields)).checked()
        photos = EncodedPhotos(*(stored[name] for name in EncodedPhotos._fields))
        photos.check(len(self.lexicon_.terms), self.projection_.axes.shape[1])
        self.owners_, self.times_, self.exact_ = (
            np.broadcast_to(stored.get(name, blank), len(photos.lonlat))
            for name, blank in (("owners", NOBODY), ("times", np.nan), ("exact", False))
        )
        for stage, bias in section("bias.", arrays).items():
            self.mixers_[stage] = self.mixers_[stage]._replace(
                bias=bias.reshape(self.mixers_[stage].bias.shape)
            )
        if names := section("names.", arrays):
            self.local_names_ = Gazetteer(**names).checked()
        self._index(photos, scorer, QUIET)

    def _encode(self, photos: Collection, progress: Progress) -> tuple[EncodedPhotos, sparse.csr_matrix]:
        """The photos in the model's terms, and the terms of each of their tags."""
        terms = self.lexicon_.read(photos.vocabulary, progress)
        embeddings = self.projection_(photos)
        return EncodedPhotos(
            photos.lonlat, photo_terms(photos.tags, terms), embeddings, photos.authors
        ), terms

    def _index(self, photos: EncodedPhotos, scorer: Scorer, progress: Progress) -> None:
        self.model_ = PlaceIndex(photos, self.lexicon_.traits, [self.random_state, 0], progress), scorer

    def _learn_scorer(
        self, photos: EncodedPhotos, strangers: list[np.ndarray], hidden: list[np.ndarray], progress: Progress
    ) -> tuple[Scorer, list[Model]]:
        """Each fold's strangers find their way through an index of the others. Also each fold's own model."""
        n, n_folds, n_authors = len(photos.lonlat), len(strangers), photos.authors.max() + 1
        n_batches = math.ceil(min(_DRAWS_PER_PHOTO * n / _BATCH_PHOTOS, _MOST_BATCHES) / n_folds)
        # A scorer can learn a few authors by heart. Their radii then come from scorers that never met them.
        n_unbiased = _UNBIASED if n_authors < _FEW_AUTHORS else 0
        steps = int(np.clip(_EPOCHS * n_batches * n_folds, _LEAST_STEPS, _MOST_STEPS))

        def prepare(run: int, progress: Progress) -> tuple[PlaceIndex, list[Batch]]:
            seed, rows, batches = [self.random_state, run, 1], np.flatnonzero(strangers[run]), []
            rng, chances = np.random.default_rng(seed), equal_weights(photos.authors[rows]) ** DAMPING
            index = PlaceIndex(photos.take(~hidden[run]), self.lexicon_.traits, seed, progress.part(0, 0.5))
            draws = rng.choice(rows, (n_batches, _BATCH_PHOTOS), p=chances / chances.sum())
            for drawn in progress.part(0.5, 1).each(draws):
                batches += index.batches(photos.take(drawn).with_gaps(rng))
            return index, batches

        def train(turn: int, progress: Progress) -> Scorer:
            unseen = range(turn - 1, n_folds, n_unbiased) if turn else ()
            batches = [batch for run, (_, own) in enumerate(prepared) if run not in unseen for batch in own]
            return train_scorer(batches, n_authors, steps, [self.random_state, turn], progress)

        prepared = in_threads(prepare, range(n_folds), progress.part(0, 0.6), self.n_jobs)
        scorer, *unbiased = in_threads(train, range(1 + n_unbiased), progress.part(0.6, 1), self.n_jobs)
        return scorer, [
            (index, unbiased[run % n_unbiased] if unbiased else scorer)
            for run, (index, _) in enumerate(prepared)
        ]

    def _tune(self, folds: list[Fold], names: NameIndex, progress: Progress) -> None:
        """Learn what names and one's own photos are worth in this collection."""
        for stage, step in progress.steps(list(self.mixers_)):
            examples = []
            for fold in step.each(folds):
                asked, own = (fold.strangers, None) if stage == "names" else (fold.own, fold.located)
                if len(asked):
                    asked = asked.take(asked.sample(np.ones(len(asked), bool), _TUNED_ON // len(folds), 0))
                    examples += self.examples(stage, fold.model, names, asked, own)
            self.mixers_ |= {stage: tuned(self.mixers_[stage], examples)}

    def examples(
        self,
        stage: str,
        model: Model | None,
        names: NameIndex,
        photos: Collection,
        located: Collection | None,
    ) -> list[Examples]:
        """What one of the mixers can learn from photos whose locations are known."""
        recorder = Recorder(
            self.mixers_[stage], sphere.to_vectors(photos.lonlat), equal_weights(photos.authors) ** DAMPING
        )
        answering = self._answering(model, names, photos, located, QUIET)
        replace(answering, mixers={**self.mixers_, stage: recorder}).run(QUIET, n_jobs=1)
        return recorder.examples

    def _try(self, folds: list[Fold], names: NameIndex, progress: Progress) -> list[HeldOut]:
        """Answer for the hidden photos, and learn how far the probabilities of places can be trusted."""
        trials, outcomes = [], []
        for run, step in progress.steps(range(len(folds))):
            model, strangers, own, located = folds.pop(0)
            for view in strangers.views():
                estimate = self._answering(model, names, view, None, QUIET).run(step.part(1, 1), self.n_jobs)
                trials.append(HeldOut.of(view, estimate, run))
                if view is strangers and estimate.places is not None and estimate.probabilities is not None:
                    hits = sphere.great_circle_m(estimate.places[:, 0], view.lonlat) <= self.reach_m_
                    outcomes.append((estimate.probabilities[:, 0], hits, equal_weights(view.authors)))
            if len(own):
                estimate = self._answering(model, names, own, located, QUIET).run(
                    step.part(1, 1), self.n_jobs
                )
                trials.append(HeldOut.of(replace(own, authors=_trial_authors(own)), estimate, 0))
        self.trust_ = _trust(*map(np.concatenate, zip(*outcomes, strict=True)))
        return trials

    def _answering(
        self,
        model: Model | None,
        names: NameIndex,
        photos: Collection,
        located: Collection | None,
        progress: Progress,
    ) -> Answering:
        learned = Learned(*model, *self._encode(photos, progress)) if model else None
        return Answering(photos, located, learned, names, self.mixers_, self.reach_m_, self.n_alternatives)


def _trial_authors(photos: Collection) -> np.ndarray:
    """An owner's day counts once, or the owner where there are no dates."""
    return photos.owners % 2**31 + np.nan_to_num(photos.times // DAY_S).astype(np.int64)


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
