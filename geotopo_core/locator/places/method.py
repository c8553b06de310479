"""The default locator: a tree of places with a learned scorer, place names and one's own photos."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import cycle
from typing import Any, ClassVar, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ...defaults import locator as defaults
from ...defaults.ghbdbn import Priors
from ...errors import GeoTopoError
from ...geodesy import sphere
from ...io.model_file import prefixed, section
from ...progress import QUIET, Progress
from ...utils.parallel import in_threads
from ..collection import DAY_S, NOBODY, Collection
from ..gazetteer.lookup import NameIndex, name_index
from ..gazetteer.table import Gazetteer
from ..method import Estimate, HeldOut, Method
from ..neighbours import middle_and_extent
from ..projection import Projection
from ..radius import equal_weights
from ..recognition.references import References
from ..regions.tags import characteristic_tags
from ..regions.tree import Regions, fit_regions
from ..timeline import mask_unknown_owners
from .index import DAMPING, EncodedPhotos, PlaceIndex
from .mixing import Examples, mixers
from .prediction import Model, Predictor
from .scorer import Batch, Scorer, train_scorer
from .tag_parts import Lexicon

# A collection up to this size gets twice the folds, since its estimates are noisier.
_SMALL = 10_000
# Folds are used until they hold this many photos.
_HELD_OUT_PHOTOS = 60_000
# The scorer's training: batches of held-out photos, and steps of Adam.
_BATCH_PHOTOS, _DRAWS_PER_PHOTO, _MAX_BATCHES = 48, 6, 300
_EPOCHS, _MIN_STEPS, _MAX_STEPS = 8, 150, 3_000
# The most photos that calibrate the radius: of held-out authors, and of authors in the training folds.
_MAX_NEW_AUTHOR_PHOTOS, _MAX_OWN_PHOTOS, _MAX_OWN_SHARE = 6_000, 3_000, 0.1
# The most photos to which a mixer's biases are fitted.
_MAX_TUNING_PHOTOS = 1_500
# A scorer overfits fewer authors than this, so more scorers are trained without some, for the radius.
_FEW_AUTHORS, _N_HELD_OUT_SCORERS = 100, 3
# The matrices are small, and more BLAS threads would only wait for one another.
_one_blas_thread = partial(threadpool_limits, 1, "blas")


class Split(NamedTuple):
    """One fold of the cross-validation, as masks and rows of the photos.

    `new_authors` marks the held-out authors' photos, and `tested` lists those that are predicted. `hidden`
    marks all that the fold's model lacks: those, and a few of the other authors'.
    """

    new_authors: np.ndarray
    hidden: np.ndarray
    tested: np.ndarray


class Fold(NamedTuple):
    """A fold's model, and held-out photos: of `new_authors`, and `own` ones of `located` owners."""

    model: Model
    new_authors: Collection
    own: Collection
    located: Collection

    @classmethod
    def of(cls, photos: Collection, split: Split, model: Model) -> "Fold":
        # In one person's collection the held-out authors are days, whose owner has other photos too.
        asked = photos.take(np.union1d(split.tested, np.flatnonzero(split.hidden & ~split.new_authors)))
        located = photos.take(
            ~split.hidden & np.isin(photos.owners, asked.owners) & (photos.owners != NOBODY)
        )
        located = Collection.by_owner_and_time([located])
        own = mask_unknown_owners(asked, located)
        return cls(model, photos.take(split.tested), own.take(own.owners != NOBODY), located)


@dataclass(eq=False)
class PlaceTreeLocator(Method):
    """The method "geotopo". Its options may change after fitting. Unfitted, it knows place names only."""

    n_alternatives: int = defaults.N_ALTERNATIVES
    n_jobs: int | None = None

    uses: ClassVar = ("tags", "visual", "patches")

    def __post_init__(self) -> None:
        self.model_: Model | None = None
        self.references_: References | None = None
        self.mixers_ = dict(mixers())
        self.local_names_: Gazetteer | None = None
        self.reach_m_, self.calibration_ = float(defaults.NAMES_REACH_M), np.ones(2)

    def add_names(self, names: Gazetteer) -> None:
        self.local_names_ = names if self.local_names_ is None else self.local_names_.extended(names)

    def fit(self, photos: Collection, progress: Progress) -> None:
        self.fit_and_cross_validate(photos, progress)

    def fit_and_cross_validate(self, photos: Collection, progress: Progress) -> list[HeldOut]:
        encoding, training, tuning, calibrating = progress.stages(
            "Indexing the photos", "Training the scorer", "Weighing the evidence", "Calibrating the radius"
        )
        lexicon = Lexicon.fit(photos.vocabulary, encoding.paused())
        projection = Projection.fit_visual(photos, self.random_state)
        encoded = EncodedPhotos.of(photos, lexicon.read(photos.vocabulary, encoding.paused()), projection)
        self.reach_m_, self.mixers_ = _reach_m(photos.lonlat), dict(mixers())
        self.owners_, self.times_, self.exact_ = photos.owners, photos.times, photos.exact
        if photos.patches.size and photos.has_visual.any():
            self.references_ = References.fit(photos.lonlat, photos.patches, self.random_state, encoding)

        splits, names, references = self._splits(photos), name_index(self.local_names_), self.references_
        with _one_blas_thread():
            scorer, fitted = self._fit_scorer(encoded, lexicon, splits, training)
            folds = []
            for split in splits:
                # A held-out photo is predicted several times, and its matches are found once.
                match = cache(partial(references.match, among=~split.hidden)) if references else None
                folds.append(Fold.of(photos, split, Model(lexicon, projection, *fitted.pop(0), match)))
            self._tune(folds, names, tuning)
            held_out = self._predict_held_out(folds, names, calibrating)
        self._set_model(encoded, lexicon, projection, scorer, progress.paused())
        return held_out

    def own_photos(self, photos: Collection, more: Collection | None) -> Collection | None:
        parts = [more.take(np.isin(more.owners, photos.owners) & (more.owners != NOBODY))] if more else []
        if self.model_:
            rows = np.flatnonzero(np.isin(self.owners_, photos.owners) & (self.owners_ != NOBODY))
            own = self.model_.places.photos.take(rows).as_collection(self.model_.lexicon.terms)
            own = replace(own, owners=self.owners_[rows], times=self.times_[rows], exact=self.exact_[rows])
            parts.append(own.take(np.arange(len(rows))))
        return Collection.by_owner_and_time(parts) if any(parts) else None

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        return self.predict_with(photos, None, progress)

    def predict_with(self, photos: Collection, own: Collection | None, progress: Progress) -> Estimate:
        predictor = Predictor(
            self.model_, name_index(self.local_names_), self.mixers_, photos, own, progress.paused()
        )
        with _one_blas_thread():
            estimate = predictor.run(self.reach_m_, self.n_alternatives, progress, self.n_jobs)
        factor, power = self.calibration_
        return estimate._replace(probabilities=factor * estimate.probabilities**power)

    @property
    def regions_(self) -> Regions | None:
        """The top levels of the tree of places."""
        if self.model_ is None:
            return None
        lexicon, _, index, _, _ = self.model_
        levels = index.tree.top_levels(defaults.REGION_LEVELS)
        photos = index.photos.as_collection(lexicon.terms)
        regions, leaves = fit_regions(levels, sphere.to_vectors(photos.lonlat), Priors())
        return replace(regions, tags=characteristic_tags(regions, leaves, photos))

    def state(self) -> dict[str, Any]:
        if self.model_ is None:
            raise GeoTopoError("This locator has learned nothing that could be saved.")
        lexicon, projection, index, scorer, _ = self.model_
        parts = index.photos._asdict() | projection._asdict()
        parts |= {f"scorer_{name}": weights[None] for name, weights in scorer._asdict().items()}
        parts |= {"owners": self.owners_, "times": self.times_, "exact": self.exact_}
        parts |= {f"bias.{stage}": mixer.bias for stage, mixer in self.mixers_.items()}
        parts |= prefixed("references.", self.references_.to_arrays()) if self.references_ else {}
        parts |= prefixed("names.", self.local_names_._asdict()) if self.local_names_ else {}
        terms = lexicon.shareable_terms(index.photos.terms)
        return parts | {"lexicon": terms, "reach_m": self.reach_m_, "trust": self.calibration_}

    def restore(self, state: dict[str, Any]) -> None:
        self.reach_m_, self.calibration_ = state["reach_m"], state["trust"]
        lexicon, projection = Lexicon(state["lexicon"]), Projection(state["mean"], state["axes"])
        # Format 1 has up to three scorers that are equally good. Owners and times are saved only on request.
        scorer = Scorer(*(state[f"scorer_{name}"][0] for name in Scorer._fields)).checked()
        photos = EncodedPhotos(*(state[name] for name in EncodedPhotos._fields))
        photos.check(len(lexicon.terms), projection.axes.shape[1])
        self.owners_, self.times_, self.exact_ = (
            np.broadcast_to(state.get(name, blank), len(photos.lonlat))
            for name, blank in (("owners", NOBODY), ("times", np.nan), ("exact", False))
        )
        for stage, bias in section("bias.", state).items():
            mixer = self.mixers_[stage]
            self.mixers_[stage] = mixer._replace(bias=bias.reshape(mixer.bias.shape))
        if names := section("names.", state):
            self.local_names_ = Gazetteer(**names).checked()
        if references := section("references.", state):
            self.references_ = References.from_arrays(photos.lonlat, references)
        self._set_model(photos, lexicon, projection, scorer, QUIET)

    def _set_model(
        self,
        photos: EncodedPhotos,
        lexicon: Lexicon,
        projection: Projection,
        scorer: Scorer,
        progress: Progress,
    ) -> None:
        index = PlaceIndex(photos, lexicon.term_features, [self.random_state, 0], progress)
        match = self.references_.match if self.references_ else None
        self.model_ = Model(lexicon, projection, index, scorer, match)

    def _splits(self, photos: Collection) -> list[Split]:
        n_folds = self.n_folds * (2 if len(photos) <= _SMALL else 1)
        folds = photos.folds(n_folds, self.random_state)
        runs = np.unique(folds)[: math.ceil(n_folds * _HELD_OUT_PHOTOS / len(photos))]
        # A few photos of the other authors are hidden too, to calibrate the radius for one's own.
        share = min(_MAX_OWN_PHOTOS / len(runs) / len(photos), _MAX_OWN_SHARE) * (photos.owners != NOBODY)
        rng, splits = np.random.default_rng([self.random_state, 2]), []
        for mask in folds == runs[:, None]:
            tested = photos.sample(mask, _MAX_NEW_AUTHOR_PHOTOS // len(runs), self.random_state)
            splits.append(Split(mask, mask | (rng.random(len(photos)) < share), tested))
        return splits

    def _fit_scorer(
        self, photos: EncodedPhotos, lexicon: Lexicon, splits: list[Split], progress: Progress
    ) -> tuple[Scorer, list[tuple[PlaceIndex, Scorer]]]:
        """Train on each fold's held-out authors. Also return each fold's index of the others, and scorer."""
        n_draws, n_authors = _DRAWS_PER_PHOTO * len(photos.lonlat), photos.authors.max() + 1
        n_extra = _N_HELD_OUT_SCORERS if n_authors < _FEW_AUTHORS else 0
        n_batches = math.ceil(min(n_draws / _BATCH_PHOTOS, _MAX_BATCHES) / len(splits))
        steps = int(np.clip(_EPOCHS * n_batches * len(splits), _MIN_STEPS, _MAX_STEPS))

        def prepare(run: int, progress: Progress) -> tuple[PlaceIndex, list[Batch]]:
            seed, rows, batches = [self.random_state, run, 1], np.flatnonzero(splits[run].new_authors), []
            rng, chances = np.random.default_rng(seed), equal_weights(photos.authors[rows]) ** DAMPING
            index = PlaceIndex(
                photos.take(~splits[run].hidden), lexicon.term_features, seed, progress.paused()
            )
            draws = rng.choice(rows, (n_batches, _BATCH_PHOTOS), p=chances / chances.sum())
            for drawn in progress.each(draws):
                batches += index.batches(photos.take(drawn).with_modality_dropout(rng))
            return index, batches

        def train(turn: int, progress: Progress) -> Scorer:
            unseen = range(turn - 1, len(splits), n_extra) if turn else ()
            batches = [batch for run, (_, own) in enumerate(prepared) if run not in unseen for batch in own]
            return train_scorer(batches, n_authors, steps, [self.random_state, turn], progress)

        indexing, training = progress.stages("Indexing the folds", "Training")
        prepared = in_threads(prepare, range(len(splits)), indexing, self.n_jobs)
        scorer, *extra = in_threads(train, range(1 + n_extra), training, self.n_jobs)
        return scorer, list(zip([index for index, _ in prepared], cycle(extra or [scorer])))

    def _tune(self, folds: list[Fold], names: NameIndex, progress: Progress) -> None:
        """Fit the mixers' biases: how far names and one's own photos can be trusted in this collection."""
        for stage, step in progress.steps(list(self.mixers_)):
            examples = []
            for fold in step.each(folds):
                asked, own = (fold.new_authors, None) if stage == "names" else (fold.own, fold.located)
                if len(asked):
                    rows = asked.sample(np.ones(len(asked), bool), _MAX_TUNING_PHOTOS // len(folds), 0)
                    asked = asked.take(rows)
                    predictor = Predictor(fold.model, names, self.mixers_, asked, own, QUIET)
                    weights = equal_weights(asked.authors) ** DAMPING
                    examples.append(predictor.examples(stage, weights, step.paused()))
            if examples:
                self.mixers_[stage] = self.mixers_[stage].with_fitted_bias(Examples.pooled(examples))

    def _predict_held_out(self, folds: list[Fold], names: NameIndex, progress: Progress) -> list[HeldOut]:
        """Return the errors of the held-out photos, and calibrate the alternatives' probabilities."""
        held_out, outcomes = [], []
        for run, step in progress.steps(range(len(folds))):
            model, new_authors, own, located = folds.pop(0)
            views: list[tuple] = [(view, None, run) for view in new_authors.views()]
            views += [(replace(own, authors=_owner_days(own)), located, 0)] if len(own) else []
            for view, others, number in views:
                predictor = Predictor(model, names, self.mixers_, view, others, QUIET)
                estimate = predictor.run(self.reach_m_, self.n_alternatives, step.paused(), self.n_jobs)
                held_out.append(HeldOut.of(view, estimate, number))
                if view is new_authors:
                    hits = sphere.great_circle_m(estimate.places[:, 0], view.lonlat) <= self.reach_m_
                    outcomes.append((estimate.probabilities[:, 0], hits, equal_weights(view.authors)))
        # The least-squares factor from probabilities to hit rates. Earlier releases fitted a power too.
        stated, hits, weights = map(np.concatenate, zip(*outcomes, strict=True))
        factor = weights @ (stated * hits) / (weights @ stated**2 + 1e-12)
        self.calibration_ = np.array([np.clip(factor, 0.05, 1), 1])
        return held_out


def _owner_days(photos: Collection) -> np.ndarray:
    """Return a code for each owner's day, or for each owner where there are no dates."""
    return photos.owners % 2**31 + np.nan_to_num(photos.times // DAY_S).astype(np.int64)


def _reach_m(lonlat: np.ndarray) -> float:
    """Return how near counts as the same place: a round distance that suits the collection's extent."""
    wanted = middle_and_extent(lonlat)[1] * sphere.EARTH_RADIUS_M * defaults.REACH_SHARE
    return float(min(defaults.REACHES_M, key=lambda reach: abs(math.log(reach / wanted))))
