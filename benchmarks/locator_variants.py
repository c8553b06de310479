"""The variants of the locators that `benchmarks.locator` compares, and their stored answers."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import geotopo_core as gt
from benchmarks.inputs.photo_collections import collection, remembered, splits
from benchmarks.tuning.locator_weights import Episode, episodes, fit_weights
from geotopo_core.defaults import locator as defaults
from geotopo_core.evaluation.location import (
    HeldOutGuesses,
    Split,
    locate_held_out,
)
from geotopo_core.locator.baselines import Baseline
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.estimator import method_class
from geotopo_core.locator.gazetteer.lookup import NameIndex
from geotopo_core.locator.method import HeldOut, Method
from geotopo_core.locator.places import method as default
from geotopo_core.locator.places import tag_parts
from geotopo_core.locator.places.mixing import mixers
from geotopo_core.progress import QUIET, Progress

# Each baseline's settings, of which the best for each measure and collection counts.
VISUAL_GRID = {"n_alike": (1, 10, 120), "bandwidth": (0.0003, 0.01, 0.2)}
GRIDS: dict[str, dict[str, tuple]] = {
    "lmss": {"cells_per_root": (1, 4, 16), "smoothing": (10, 100, 1_000)},
    "im2gps": VISUAL_GRID,
    "gvr": VISUAL_GRID,
    "mapping": {"bandwidth": (0.003, 0.02, 0.1), "n_neighbours": (1, 4)},
}
# The share of the photos that is hidden at random.
HIDDEN_SHARE = 0.3


@dataclass(frozen=True)
class Variant:
    """A method with one thing changed: its `code`, the `photos`, or only the photos that it is `taught`."""

    method: str
    name: str = ""
    code: Callable[[], AbstractContextManager] = nullcontext
    photos: Callable[[Collection], Collection] = lambda photos: photos
    taught: Callable[[Collection], Collection] = lambda photos: photos
    options: tuple[tuple[str, Any], ...] = ()


def without_names() -> AbstractContextManager:
    words = NameIndex.words
    return patch.object(NameIndex, "words", lambda self, vocabulary: words(self, [""] * len(vocabulary)))


def untrained() -> AbstractContextManager:
    train = default.train_scorer
    return patch.object(default, "train_scorer", lambda batches, *rest: train([], *rest))


def likeliest_only() -> AbstractContextManager:
    """Follow one path to its end, with no probability left in the larger places."""

    def greedy(scorer: Any, choices: Any) -> np.ndarray:
        shares = probabilities(scorer, choices)
        if not len(shares):
            return shares
        return shares == np.repeat(np.maximum.reduceat(shares, choices.starts[:-1]), np.diff(choices.starts))

    probabilities = default.Scorer.probabilities
    return patch.object(default.Scorer, "probabilities", greedy)


DEFAULT = Variant("geotopo")
NO_NAMES = Variant("geotopo", "without place names", without_names)
# With and without fine-tuning, each beside its like without a hierarchy.
HIERARCHY = [
    Variant("ghbdbn"),
    Variant("ghbdbn", "with one level of regions", options=(("levels", 2),)),
    Variant("ghbdbn", "without fine-tuning", options=(("n_rounds", 0),)),
    Variant("flat"),
]
ABLATIONS = [
    Variant("geotopo", "without learned weights", untrained),
    Variant(
        "geotopo", "without authors", taught=lambda photos: replace(photos, authors=np.arange(len(photos)))
    ),
    Variant(
        "geotopo",
        "without parts of tags",
        partial(patch.object, tag_parts, "parts_of", lambda tag, known: []),
    ),
    Variant("geotopo", "without back-off", likeliest_only),
]
VISUAL_ABLATIONS = [
    Variant("geotopo", "tags alone", photos=Collection.without_visual),
    Variant("geotopo", "pixels alone", photos=Collection.without_tags),
]


@dataclass(frozen=True)
class Trials:
    """Runs the variants on the collections `names`, and keeps their answers in `store`."""

    data: Path
    store: Path
    names: list[str]
    methods: list[str]

    def photos(self, name: str) -> Collection:
        return collection(self.data, name, self.store)

    def answers(
        self, name: str, variant: Variant, n_folds: int | None = None, hidden: bool = False
    ) -> HeldOutGuesses:
        """By author or, if `hidden`, for photos that are hidden at random."""

        def answer(train: np.ndarray, test: np.ndarray) -> dict[str, np.ndarray]:
            photos = variant.photos(self.photos(name))
            locator = gt.PhotoLocator.with_options(variant.method, 0, dict(variant.options))
            with variant.code(), _uncalibrated() if variant.options else nullcontext():
                locator.fit_collection(variant.taught(photos.take(train)))
                return locate_held_out(locator, photos, test, QUIET)._asdict()

        if name == "us_parks" and (variant.name or variant.method in defaults.BELIEF_NETWORK_METHODS):
            n_folds = 1
        mask = np.random.default_rng(0).random(len(self.photos(name))) < HIDDEN_SHARE
        folds = [Split(np.flatnonzero(~mask), np.flatnonzero(mask))] if hidden else splits(self.photos(name))
        stem = "-".join([name, variant.method, *variant.name.split(), *["hidden"] * hidden])
        return HeldOutGuesses.pooled([
            HeldOutGuesses(**remembered(self.store / f"{stem}-{fold}.npz", partial(answer, *split)))
            for fold, split in enumerate(folds[:n_folds])
        ])  # fmt: skip

    def able(self, name: str) -> list[str]:
        return [
            m for m in self.methods if "tags" in method_class(m).uses or self.photos(name).has_visual.any()
        ]

    def rivals(self, name: str) -> dict[Variant, HeldOutGuesses]:
        """Every other method, and each baseline at every point of its grid."""
        variants = []
        for method in self.able(name):
            grid = GRIDS.get(method, {})
            for values in product(*grid.values()) if method != "geotopo" else ():
                options = tuple(zip(grid, values, strict=True))
                variants.append(
                    Variant(method, ", ".join(f"{key}={value}" for key, value in options), options=options)
                )
        return {variant: self.answers(name, variant) for variant in variants}

    def unseen(self, name: str) -> Variant:
        """The default, with built-in weights that were fitted on the other three collections."""

        def code() -> AbstractContextManager:
            path = self.store / f"weights-without-{name}.json"
            if not path.exists():
                fit_weights(self._episodes, name, path)
            return patch.object(default, "mixers", partial(mixers, path))

        return Variant("geotopo", "with weights from the others", code)

    @cached_property
    def _episodes(self) -> list[Episode]:
        return list(episodes(self.data, self.store))


def _uncalibrated() -> AbstractContextManager:
    """A grid needs no radii, which cost most of the training."""

    def fit_alone(method: Method, photos: Collection, progress: Progress) -> list[HeldOut]:
        method.fit(photos, progress)
        few = photos.take(np.arange(50))
        return [HeldOut.of(few, method.predict(few, progress), 0)]

    return patch.object(Baseline, "fit_and_cross_validate", fit_alone)
