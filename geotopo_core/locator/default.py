"""The default locator: lead a photo down a tree of places, weighing the evidence as held-out uploaders taught."""

import math
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ..defaults import locator as defaults
from ..parallel import map_tasks
from ..progress import Progress
from ..spatial import sphere
from .atlas import Atlas, Photos
from .collection import Collection
from .decision import decide, likeliest
from .evidence import Queries
from .looks import Projection
from .method import Estimate, Method, Stored, Trial, pack, unpack
from .neighbours import largest, middle_and_extent
from .radius import equal_weights
from .reasons import nearby_likeness, tag_support, term_support
from .regions import Priors, Regions, fit_regions
from .regions_tags import characteristic_tags
from .scorer import Scorer, train_scorer
from .tag_parts import Lexicon, photo_terms

_BLOCK = 128
_LESSON_PHOTOS = 48
_LEAST_LESSONS, _MOST_LESSONS = 60, 300
# A larger collection has enough held-out photos in fewer folds.
_HELD_OUT_PHOTOS = 60_000
_TRIAL_PHOTOS = 6_000
_LEAST_SUPPORT = 0.3


@dataclass(eq=False)
class GeoTopo(Method):
    """`n_alternatives` and `n_jobs` may change after fitting."""

    n_alternatives: int = defaults.N_ALTERNATIVES
    n_jobs: int | None = None

    trial_folds: ClassVar[int] = 5

    def fit(self, photos: Collection, progress: Progress) -> None:
        self.fit_and_try(photos, progress)

    def fit_and_try(self, photos: Collection, progress: Progress) -> list[Trial]:
        self.lexicon_ = Lexicon.learn(photos.vocabulary, progress.part(0, 0.05))
        self.projection_ = Projection.learn(photos, self.random_state)
        self.reach_m_ = _reach_m(photos.lonlat)
        self.trust_ = np.ones(2)
        everyone = self._read(photos, progress.part(0.05, 0.1))[0]
        folds = photos.folds(self.trial_folds, self.random_state)
        runs = np.unique(folds)[: math.ceil(self.trial_folds * _HELD_OUT_PHOTOS / len(photos))]
        n_lessons = np.clip(len(photos) // _LESSON_PHOTOS, _LEAST_LESSONS, _MOST_LESSONS) // len(runs)
        rng, atlases, lessons = np.random.default_rng(self.random_state), [], []
        # The matrices are small, and more BLAS threads would only wait for one another.
        with threadpool_limits(1, "blas"):
            for run in runs:
                step = progress.part(0.1, 0.5).step(run, len(runs))
                seed = self.random_state + 1 + run
                atlases.append(
                    Atlas(everyone.take(folds != run), self.lexicon_.traits, seed, step.part(0, 0.5))
                )
                held = np.flatnonzero(folds == run)
                chances = np.sqrt(equal_weights(photos.authors[held]))
                for index, rows in enumerate(
                    rng.choice(held, (n_lessons, _LESSON_PHOTOS), p=chances / chances.sum())
                ):
                    step(0.5 + 0.5 * index / n_lessons)
                    lessons += atlases[-1].lessons(everyone.take(rows).with_gaps(rng))
            self.scorer_ = train_scorer(
                lessons, photos.authors.max() + 1, self.random_state, progress.part(0.5, 0.7)
            )
        del lessons, everyone
        trials = self._try(photos, [folds == run for run in runs], atlases, progress.part(0.7, 0.9))
        self.atlas_ = Atlas(
            self._read(photos, progress.part(0.9, 0.92))[0],
            self.lexicon_.traits,
            self.random_state,
            progress.part(0.92, 1),
        )
        return trials

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        return self._predict(self.atlas_, photos, progress)

    @property
    def regions_(self) -> Regions:
        """The top levels of the tree of places, in the form that GH-BDBN gives its regions."""
        tree, photos = self.atlas_.tree, self.atlas_.photos
        paths = [tree.leaf]
        while paths[-1].any():
            paths.append(np.maximum(tree.parent[paths[-1]], 0))
        stack, depth = np.array(paths), np.count_nonzero(paths, axis=0)
        # A place that is not divided stands for itself on the levels below it.
        parents, nodes = [-1], np.zeros(len(depth), int)
        for level in range(1, defaults.REGION_LEVELS + 1):
            places = stack[np.maximum(depth - level, 0), np.arange(len(depth))]
            _, first, codes = np.unique(places, return_index=True, return_inverse=True)
            parents, nodes = [*parents, *nodes[first]], codes + len(parents)
        points = sphere.to_vectors(photos.lonlat)
        regions, leaves = fit_regions(np.array(parents), nodes, defaults.REGION_LEVELS, points, Priors())
        tags, no_looks = (photos.terms == 1).astype(np.float32), photos.looks[:, :0]
        known = Collection(
            photos.lonlat, tags, self.lexicon_.terms, no_looks, no_looks.any(axis=1), photos.authors
        )
        regions.tags = characteristic_tags(regions, leaves, known)
        return regions

    def to_stored(self) -> Stored:
        parts = self.atlas_.photos._asdict() | self.projection_._asdict()
        parts |= {f"scorer_{name}": values for name, values in self.scorer_._asdict().items()}
        return pack(parts | {"lexicon": self.lexicon_.terms, "reach_m": self.reach_m_, "trust": self.trust_})

    def restore(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        stored = unpack(meta, arrays)
        self.lexicon_, self.reach_m_, self.trust_ = (
            Lexicon(stored["lexicon"]),
            stored["reach_m"],
            stored["trust"],
        )
        self.projection_ = Projection(*(stored[name] for name in Projection._fields))
        self.scorer_ = Scorer(*(stored[f"scorer_{name}"] for name in Scorer._fields)).checked()
        photos = Photos(*(stored[name] for name in Photos._fields))
        photos.check(len(self.lexicon_.terms), self.projection_.axes.shape[1])
        self.atlas_ = Atlas(photos, self.lexicon_.traits, self.random_state)

    def _read(self, photos: Collection, progress: Progress) -> tuple[Photos, sparse.csr_matrix]:
        """The photos in the model's terms, and the terms of each of their tags."""
        terms = self.lexicon_.read(photos.vocabulary, progress)
        return Photos(
            photos.lonlat, photo_terms(photos.tags, terms), self.projection_(photos), photos.authors
        ), terms

    def _try(
        self, photos: Collection, held: list[np.ndarray], atlases: list[Atlas], progress: Progress
    ) -> list[Trial]:
        """Answer for the held-out photos, and learn how far the probabilities of places can be trusted."""
        trials, outcomes = [], []
        for run, mask in enumerate(held):
            atlas = atlases.pop(0)
            views = photos.take(photos.sample(mask, _TRIAL_PHOTOS // len(held), self.random_state)).views()
            for index, view in enumerate(views):
                estimate = self._predict(atlas, view, progress.step(run, len(held)).step(index, len(views)))
                trials.append(Trial.of(view, estimate, run))
                if index == 0:
                    hits = sphere.great_circle_m(estimate.places[:, 0], view.lonlat) <= self.reach_m_
                    outcomes.append((estimate.probabilities[:, 0], hits, equal_weights(view.authors)))
        self.trust_ = _trust(*map(np.concatenate, zip(*outcomes, strict=True)))
        return trials

    def _predict(self, atlas: Atlas, photos: Collection, progress: Progress) -> Estimate:
        read, terms = self._read(photos, progress.part(0, 0.1))
        blocks = [slice(begin, begin + _BLOCK) for begin in range(0, len(photos), _BLOCK)]

        def answer(_: None, rows: slice, progress: Progress) -> Estimate:
            queries = atlas.ask(read.take(rows))
            estimate, places = self._answer(atlas, queries)
            return _explained(estimate, places, atlas, queries, photos.tags[rows], photos.vocabulary, terms)

        with threadpool_limits(1, "blas"):
            answers = dict(
                map_tasks(
                    answer, None, blocks, len(blocks), n_jobs=self.n_jobs, progress=progress.part(0.1, 1)
                )
            )
        parts = [vars(answers[index]) for index in range(len(blocks))]
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name != "tags"}
        return Estimate(**joined, tags=list(chain.from_iterable(part["tags"] for part in parts)))

    def _answer(self, atlas: Atlas, queries: Queries) -> tuple[Estimate, np.ndarray]:
        """The estimate, still without its reasons, and the place that each answer rests on."""
        tree, usage = atlas.tree, atlas.usage
        starts, places, shares = atlas.believe(queries, self.scorer_)
        belief = starts, tree.centre[places], tree.spread[places], shares
        points, chosen, doubt = decide(*belief)
        rows, masses = likeliest(*belief, self.reach_m_ / sphere.EARTH_RADIUS_M, self.n_alternatives)
        order = np.argsort(-masses, axis=1, kind="stable")
        rows, masses = np.take_along_axis(rows, order, 1), np.take_along_axis(masses, order, 1)
        alternatives = np.where(rows[..., None] >= 0, sphere.to_lonlat(tree.centre[places[rows]]), np.nan)

        photo_of = np.repeat(np.arange(len(points)), np.diff(queries.starts))
        known = np.bincount(photo_of, np.diff(usage.starts)[queries.terms] > 0, len(points))
        # The probabilities are about photographed places. Where those lie far apart, the truth is often between.
        sparseness = np.add.reduceat(shares * atlas.log_gaps[places], starts[:-1])
        estimate = Estimate(
            sphere.to_lonlat(points),
            (known > 0) | (queries.alike_position[:, 0] >= 0),
            np.column_stack([doubt, sparseness, np.log1p(known)]),
            np.empty((len(points), 0), int),
            alternatives,
            self.trust_[0] * np.minimum(masses, 1) ** self.trust_[1],
        )
        return estimate, places[chosen]


def _explained(
    estimate: Estimate,
    places: np.ndarray,
    atlas: Atlas,
    queries: Queries,
    tags: sparse.csr_matrix,
    vocabulary: list[str],
    terms: sparse.csr_matrix,
) -> Estimate:
    support, scratch = (
        term_support(atlas.tree, atlas.usage, queries, places),
        np.zeros(terms.shape[1], np.float32),
    )
    known, reaches = atlas.photos, np.exp(estimate.doubt[:, 1])
    rows, likeness = nearby_likeness(
        atlas.tree,
        known.terms.indptr,
        known.terms.indices,
        known.looks,
        queries,
        support,
        places,
        reaches,
        scratch,
    )
    slots, best = largest(likeness, defaults.N_NEIGHBOURS)
    neighbours = np.where(best > 0, np.take_along_axis(rows, slots, 1), -1)

    by_tag = tag_support(tags.indptr, tags.indices, terms.indptr, terms.indices, queries, support, scratch)
    slots, best = largest(by_tag, defaults.N_REASONS)
    counts = (best > _LEAST_SUPPORT * best[:, :1]).sum(axis=1).tolist()
    words = np.append(tags.indices, 0).take(tags.indptr[:-1, None] + slots, mode="clip").tolist()
    reasons = [[vocabulary[word] for word in row[:count]] for row, count in zip(words, counts, strict=True)]
    return replace(estimate, neighbours=neighbours, tags=reasons)


def _reach_m(lonlat: np.ndarray) -> float:
    """How near counts as the same place: a round number that suits a city or the globe."""
    wanted = middle_and_extent(lonlat)[1] * sphere.EARTH_RADIUS_M * defaults.REACH_SHARE
    return float(min(defaults.REACHES_M, key=lambda reach: abs(math.log(reach / wanted))))


def _trust(masses: np.ndarray, hits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The factor and the power that best turn masses into hit rates. Neither lets a photo's sum pass 1."""
    pairs = []
    for power in np.linspace(1, 3, 9):
        shares = masses**power
        factor = np.clip(weights @ (shares * hits) / (weights @ shares**2 + 1e-12), 0.05, 1)
        pairs.append((weights @ (factor * shares - hits) ** 2, factor, power))
    return np.array(min(pairs)[1:])
