"""What `PhotoLocator` asks of a method, and what a method answers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from ..errors import GeoTopoError
from ..geodesy import sphere
from ..progress import Progress
from .collection import Collection
from .gazetteer.table import Gazetteer

Stored = tuple[dict[str, Any], dict[str, np.ndarray]]

_ENOUGH_AUTHORS = 500
_TRIAL_PHOTOS = 5_000
_FORMAT_1_NAMES = {"looks": "embeddings", "looks_": "embeddings_"}
_CSR_PARTS = ("data", "indices", "indptr")


class Basis(IntEnum):
    """What an answer rests on. CONTENT is the tags and pixels, as the collection knows them."""

    NO_EVIDENCE, CONTENT, PLACE_NAMES, SAME_AUTHOR, TIME = range(5)


class Group(IntEnum):
    """Answers whose radii are calibrated together. All but the first scale the method's own radius.

    Nothing can be learned about those far OUTSIDE the collection.
    """

    COLLECTION, NAMES, AUTHOR, SAME_DAY, OUTSIDE = range(5)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A method's answers for n photos.

    `lonlat` is finite for every photo. `informed` is false where nothing in a photo could be used.
    `uncertainty` is (n, f): any few finite numbers that tell sure answers from unsure ones, such as the log
    of the neighbours' spread or a region's log probability. The radius is learned from them.
    `neighbours` is (n, m): the training rows behind each answer, best first, padded with -1.
    A method that weighs several places adds `places` (n, k, 2), best first and padded with NaN, with their
    `probabilities` (n, k), and the `tags` that each answer rests on. It also gives each answer's `basis`, its
    `group`, and the radius `credible_m` that would hold if its probabilities were right.
    """

    lonlat: np.ndarray
    informed: np.ndarray
    uncertainty: np.ndarray
    neighbours: np.ndarray
    places: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    tags: list[list[str]] | None = None
    basis: np.ndarray | None = None
    group: np.ndarray | None = None
    credible_m: np.ndarray | None = None

    def own_radii(self) -> tuple[np.ndarray, np.ndarray]:
        """`group` and `credible_m`, also where the method gives none."""
        if self.group is None or self.credible_m is None:
            return np.full(len(self.lonlat), Group.COLLECTION), np.ones(len(self.lonlat))
        return self.group, self.credible_m


class HeldOut(NamedTuple):
    """The informed answers for training photos, which were hidden from the method."""

    error_m: np.ndarray
    uncertainty: np.ndarray
    content: np.ndarray
    authors: np.ndarray
    group: np.ndarray
    credible_m: np.ndarray

    @classmethod
    def of(cls, photos: Collection, estimate: Estimate, run: int) -> "HeldOut":
        """`run` keeps the authors of different runs apart."""
        errors = sphere.great_circle_m(photos.lonlat, estimate.lonlat)
        parts = (
            errors,
            estimate.uncertainty,
            photos.content,
            photos.authors + (int(run) << 32),
            *estimate.own_radii(),
        )
        return cls(*(part[estimate.informed] for part in parts))


@dataclass(eq=False)
class Method(ABC):
    """A subclass is a dataclass whose fields are its options. Fitted names end in an underscore."""

    random_state: int = 0

    uses: ClassVar[tuple[str, ...]] = ("tags", "visual")
    # `fit_and_try` splits the authors into `trial_folds` and holds out up to `trial_runs` in turn.
    trial_folds: ClassVar[int] = 5
    trial_runs: ClassVar[int] = 5

    @abstractmethod
    def fit(self, photos: Collection, progress: Progress) -> None:
        """Learn from photos that all have a location."""

    @abstractmethod
    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        """Answer for any photos. Their vectors are as wide as in training, or of no width."""

    def own_photos(self, photos: Collection, more: Collection | None) -> Collection | None:
        """The located photos of these photos' owners, from training and from `more`, if it uses them."""
        return None

    def predict_with(self, photos: Collection, own: Collection | None, progress: Progress) -> Estimate:
        """Answer with the help of `own_photos`."""
        return self.predict(photos, progress)

    def add_names(self, names: Gazetteer) -> None:
        """Take more named places."""
        raise GeoTopoError("Only the method 'geotopo' uses place names. Choose it, or give no names.")

    @abstractmethod
    def to_stored(self) -> Stored:
        """What was learned, as JSON values and plain numeric arrays."""

    @abstractmethod
    def restore(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        """Take back what `to_stored` gave, on a new instance with the same options."""

    def refit(self, photos: Collection, progress: Progress) -> None:
        """Learn from all the photos, after a `fit` on most of them. A slow method keeps what it can."""
        self.fit(photos, progress)

    def fit_and_try(self, photos: Collection, progress: Progress) -> list[HeldOut]:
        """Fit, and find out on the way how the method does for authors that it has not seen."""
        folds = photos.folds(self.trial_folds, self.random_state)
        wanted = math.ceil(self.trial_folds * self._authors_to_try(photos) / (photos.authors.max() + 1))
        runs = np.unique(folds)[: min(self.trial_runs, wanted)]
        keeps_its_work = type(self).refit is not Method.refit
        share = 0.85 if keeps_its_work else len(runs) / (len(runs) + 1)
        trials = []
        for run in runs:
            step = progress.part(0, share).step(run, len(runs))
            self.fit(photos.take(folds != run), (step if keeps_its_work else step.muted()).part(0, 0.9))
            held = photos.take(photos.sample(folds == run, _TRIAL_PHOTOS, self.random_state))
            for queries in held.views():
                estimate = self.predict(queries.unplaced(), step.muted().part(1, 1))
                trials.append(HeldOut.of(queries, estimate, run))
        self.refit(photos, progress.part(share, 1))
        return trials

    def _authors_to_try(self, photos: Collection) -> int:
        return _ENOUGH_AUTHORS


def pack(values: dict[str, Any]) -> Stored:
    """Arrays, sparse matrices and JSON values in the form that the model file takes."""
    meta, arrays = {}, {}
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif sparse.issparse(value):
            meta[name] = {"sparse": value.shape}
            arrays |= {f"{name}.{part}": getattr(value, part) for part in _CSR_PARTS}
        else:
            meta[name] = value
    return meta, arrays


def unpack(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    values = {**meta, **arrays}
    values |= {new: values[old] for old, new in _FORMAT_1_NAMES.items() if old in values}
    for name, value in meta.items():
        if isinstance(value, dict):
            values[name] = sparse.csr_matrix(
                tuple(arrays[f"{name}.{part}"] for part in _CSR_PARTS), tuple(value["sparse"])
            )
            # Compiled loops trust their indices.
            values[name].check_format()
    return values
