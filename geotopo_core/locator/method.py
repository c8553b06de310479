"""The interface between `PhotoLocator` and its methods."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from ..defaults.locator import NO_EVIDENCE
from ..errors import GeoTopoError
from ..geodesy import sphere
from ..progress import QUIET, Progress
from .collection import Collection
from .gazetteer.table import Gazetteer

# Cross-validation stops once this many authors are held out, and predicts this many photos in a fold.
_ENOUGH_AUTHORS, _MAX_HELD_OUT_PHOTOS = 500, 5_000
_FORMAT_1_NAMES = {"looks": "embeddings", "looks_": "embeddings_"}
_CSR_PARTS = ("data", "indices", "indptr")
# The basis of an answer from the photo's tags and pixels, compared with the training photos.
CONTENT = "content"


class RadiusGroup(IntEnum):
    """Answers whose radii are calibrated together. In all but the first, a factor scales `credible_m`.

    OUTSIDE is far from every training photo, so its factor cannot be learned.
    """

    COLLECTION, NAMES, AUTHOR, SAME_DAY, OUTSIDE, MATCH = range(6)


class Estimate(NamedTuple):
    """A method's answers for n photos.

    `lonlat` is always finite. `informed` is False for photos without usable evidence. `uncertainty` has shape
    (n, f): the features from which the radius is predicted. `neighbours` has shape (n, m): the training rows
    behind each answer, best first and padded with -1.

    `places`, `probabilities`, `tags` and `basis` are those of `Guess`. `group` is a `RadiusGroup`, and
    `credible_m` the radius that would hold if the method's probabilities were right.
    """

    lonlat: np.ndarray
    informed: np.ndarray
    uncertainty: np.ndarray
    neighbours: np.ndarray
    places: np.ndarray
    probabilities: np.ndarray
    tags: np.ndarray
    basis: np.ndarray
    group: np.ndarray
    credible_m: np.ndarray

    @classmethod
    def of(
        cls, lonlat: np.ndarray, informed: np.ndarray, neighbours: np.ndarray, *uncertainty: Any
    ) -> "Estimate":
        """Make the answers of a method that has no probabilities. `uncertainty` are the features."""
        n, neighbours = len(lonlat), np.where(informed[:, None], neighbours, -1)
        explanation = np.empty((n, 0, 2)), np.empty((n, 0)), np.empty((n, 0), str)
        basis = np.where(informed, CONTENT, NO_EVIDENCE)
        features, group = np.column_stack(uncertainty), np.full(n, RadiusGroup.COLLECTION)
        return cls(lonlat, informed, features, neighbours, *explanation, basis, group, np.ones(n))


class HeldOut(NamedTuple):
    """The errors and uncertainty features of held-out photos that had evidence."""

    error_m: np.ndarray
    uncertainty: np.ndarray
    content: np.ndarray
    authors: np.ndarray
    group: np.ndarray
    credible_m: np.ndarray

    @classmethod
    def of(cls, photos: Collection, estimate: Estimate, run: int) -> "HeldOut":
        """Compare an estimate with the true locations. `run` keeps the author codes of two folds apart."""
        errors = sphere.great_circle_m(photos.lonlat, estimate.lonlat)
        authors = photos.authors + (int(run) << 32)
        parts = errors, estimate.uncertainty, photos.content, authors, estimate.group, estimate.credible_m
        return cls(*parts).take(estimate.informed)

    def take(self, rows: np.ndarray) -> "HeldOut":
        return HeldOut(*(part[rows] for part in self))


@dataclass(eq=False)
class Method(ABC):
    """A way to locate photos. A subclass is a dataclass of its options. Fitted names end in an underscore."""

    random_state: int = 0

    uses: ClassVar[tuple[str, ...]] = ("tags", "visual")
    # `fit_and_cross_validate` splits the authors into `n_folds` and holds out up to `max_runs` in turn.
    n_folds: ClassVar[int] = 5
    max_runs: ClassVar[int] = 5

    @abstractmethod
    def fit(self, photos: Collection, progress: Progress) -> None:
        """Learn from photos that all have a location."""

    @abstractmethod
    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        """Locate photos. Their vectors are as wide as in training, or have no columns."""

    def own_photos(self, photos: Collection, more: Collection | None) -> Collection | None:
        """Return the located photos of the same owners, from training and `more`, if the method uses any."""
        return None

    def predict_with(self, photos: Collection, own: Collection | None, progress: Progress) -> Estimate:
        """Locate photos, given the result of `own_photos`."""
        return self.predict(photos, progress)

    def add_names(self, names: Gazetteer) -> None:
        """Add named places to the built-in ones."""
        raise GeoTopoError("Only the method 'geotopo' uses place names. Choose it, or give no names.")

    def state(self) -> dict[str, Any]:
        """Return what was fitted, as arrays, sparse matrices and JSON values."""
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: dict[str, Any]) -> None:
        """Reverse `state`. A missing or misshapen entry raises KeyError or ValueError."""
        vars(self).update({name: value for name, value in state.items() if name.endswith("_")})
        try:
            self.predict(Collection.of(tags=[[]]), QUIET)
        except AttributeError as error:
            raise KeyError(error.name) from None

    def refit(self, photos: Collection, progress: Progress) -> None:
        """Learn from all the photos, after a `fit` on most of them. A slow method keeps what it can."""
        self.fit(photos, progress)

    def fit_and_cross_validate(self, photos: Collection, progress: Progress) -> list[HeldOut]:
        """Fit, and return the errors of a cross-validation by author."""
        folds = photos.folds(self.n_folds, self.random_state)
        wanted = math.ceil(self.n_folds * self._n_held_out_authors(photos) / (photos.authors.max() + 1))
        runs = np.unique(folds)[: min(self.max_runs, wanted)]
        validating, refitting = progress.stages("Cross-validating", "Learning from all photos")
        has_own_refit = type(self).refit is not Method.refit
        held_out = []
        for run, step in validating.steps(runs):
            # Such a method keeps what it learns here, so its log matters.
            self.fit(photos.take(folds != run, step), step if has_own_refit else step.muted())
            test = photos.take(photos.sample(folds == run, _MAX_HELD_OUT_PHOTOS, self.random_state))
            for queries in test.views():
                estimate = self.predict(queries.unplaced(), step.paused().muted())
                held_out.append(HeldOut.of(queries, estimate, run))
        self.refit(photos, refitting)
        return held_out

    def _n_held_out_authors(self, photos: Collection) -> int:
        return _ENOUGH_AUTHORS


def pack(values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Split arrays, sparse matrices and JSON values into the two parts of a model file."""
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
    """Reverse `pack`."""
    values: dict = {_FORMAT_1_NAMES.get(name, name): value for name, value in (meta | arrays).items()}
    for name, value in meta.items():
        if isinstance(value, dict):
            parts = tuple(arrays[f"{name}.{part}"] for part in _CSR_PARTS)
            values[name] = sparse.csr_matrix(parts, tuple(value["sparse"]))
            # Compiled code does not check bounds.
            values[name].check_format()
    return values
