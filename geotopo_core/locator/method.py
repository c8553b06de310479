"""What `PhotoLocator` asks of a method, and what a method answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ..progress import Progress
from .collection import Collection

Stored = tuple[dict[str, Any], dict[str, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Estimate:
    """A method's answers for n photos.

    `lonlat` is finite for every photo. `informed` is false where nothing in a photo could be used.
    `doubt` is (n, f): any few finite numbers that tell sure answers from unsure ones, such as the log of the
    neighbours' spread or a region's log probability. The radius is learned from them.
    `neighbours` is (n, m): the training rows behind each answer, best first, padded with -1.
    A method that weighs several places adds `places` (n, k, 2), best first and padded with NaN, with their
    `probabilities` (n, k), and the `tags` that each answer rests on.
    """

    lonlat: np.ndarray
    informed: np.ndarray
    doubt: np.ndarray
    neighbours: np.ndarray
    places: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    tags: list[list[str]] | None = None


@dataclass(frozen=True, eq=False)
class Trial:
    """Answers for the training photos in `rows`, given without any photo of their uploaders."""

    rows: np.ndarray
    lonlat: np.ndarray
    informed: np.ndarray
    doubt: np.ndarray


@dataclass(eq=False)
class Method(ABC):
    """A subclass is a dataclass whose fields are its options. Fitted names end in an underscore."""

    random_state: int = 0

    uses: ClassVar[tuple[str, ...]] = ("tags", "visual")
    # `fit_and_try` splits the uploaders into `trial_folds` and holds out the first `trial_runs` in turn.
    trial_folds: ClassVar[int] = 5
    trial_runs: ClassVar[int] = 1

    @abstractmethod
    def fit(self, photos: Collection, progress: Progress) -> None:
        """Learn from photos that all have a location."""

    @abstractmethod
    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        """Answer for any photos. Their vectors are as wide as in training, or of no width."""

    @abstractmethod
    def to_stored(self) -> Stored:
        """What was learned, as JSON values and plain numeric arrays."""

    @abstractmethod
    def restore(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        """Take back what `to_stored` gave, on a new instance with the same options."""

    def refit(self, photos: Collection, progress: Progress) -> None:
        """Learn from all the photos, after a `fit` on most of them. A slow method keeps what it can."""
        self.fit(photos, progress)

    def fit_and_try(self, photos: Collection, progress: Progress) -> Trial:
        """Fit, and find out on the way how the method does for uploaders that it has not seen."""
        folds = photos.folds(self.trial_folds, self.random_state)
        held = [folds == fold for fold in np.unique(folds)[: self.trial_runs]]
        slow = type(self).refit is not Method.refit
        trying = progress.part(0, 0.9 if slow else len(held) / (len(held) + 1))
        answers = []
        for run, out in enumerate(held):
            step = trying.step(run, len(held))
            self.fit(photos.take(~out), (step if slow else step.muted()).part(0, 0.9))
            queries = replace(photos.take(out), lonlat=np.full((out.sum(), 2), np.nan))
            answers.append(self.predict(queries, step.muted().part(0.9, 1)))
        self.refit(photos, progress.part(0.9 if slow else len(held) / (len(held) + 1), 1))
        return Trial(
            np.concatenate([np.flatnonzero(out) for out in held]),
            np.concatenate([answer.lonlat for answer in answers]),
            np.concatenate([answer.informed for answer in answers]),
            np.concatenate([answer.doubt for answer in answers]),
        )
