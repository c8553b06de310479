"""Study a locator's error by content, photo density and training size (the paper's figures 3 to 5)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..geodesy import sphere
from ..locator.collection import Collection
from ..locator.estimator import PhotoLocator, method_class, option_names
from ..locator.neighbours import middle_and_extent
from ..progress import Progress
from .location import Answers, Split, answers_of


class Finding(NamedTuple):
    """One point of a study. `x` is the neighbours averaged, a density class, or a percentage of photos."""

    study: str
    method: str
    content: str
    x: float
    photos: int
    mean_km: float
    median_km: float

    @classmethod
    def of(cls, study: str, method: str, content: str, x: float, answers: Answers) -> "Finding":
        km = answers.error_m / 1000
        return cls(study, method, content, x, len(km), float(km.mean()), float(np.median(km)))


def training_studies(
    fitted: PhotoLocator, photos: Collection, split: Split, progress: Progress
) -> Iterator[Finding]:
    """Train again on each kind of content and on parts of the photos, and test on the same photos."""
    method, views = fitted.method, photos.views() if len(method_class(fitted.method).uses) > 1 else []
    names = ["both", "pixels", "tags"] if len(views) > 1 else ["tags" if photos.tags.nnz else "pixels"]
    counts = defaults.STUDY_NEIGHBOURS if "n_neighbours" in option_names(method) else [np.nan]
    trials: list[Any] = [
        ("content", name, view, 100, counts) for name, view in zip(names, views, strict=False)
    ]
    trials += [("size", "", photos, percent, [percent]) for percent in defaults.STUDY_PERCENTS]
    shuffled = np.random.default_rng(fitted.random_state or 0).permutation(split.train)
    for (study, content, view, percent, xs), step in progress.steps(trials):
        locator, train = fitted, view.take(np.sort(shuffled[: len(shuffled) * percent // 100]))
        if percent < 100 or (study == "content" and content != names[0]):
            try:
                locator = replace(fitted).fit_collection(train, step)
            except GeoTopoError:  # too little to learn from, which leaves a gap in the study
                continue
        for x in xs:
            options = {"n_neighbours": x} if study == "content" and not np.isnan(x) else {}
            yield Finding.of(
                study, method, content, x, answers_of(locator, view, split.test, step.paused(), **options)
            )


def cell_side_m(photos: Collection) -> float:
    """Return the size of the density grid: the paper's 50 km, or less for a small collection."""
    wanted = middle_and_extent(photos.lonlat)[1] * sphere.EARTH_RADIUS_M / 4
    sides = defaults.DENSITY_CELLS_M
    return float(max((side for side in sides if side <= wanted), default=sides[0]))


def density_study(
    method: str, answers: Answers, photos: Collection, splits: Sequence[Split]
) -> Iterator[Finding]:
    """Give the error by the number of training photos in the grid cell where a photo was really taken."""
    degrees = np.degrees(cell_side_m(photos) / sphere.EARTH_RADIUS_M)
    bands = np.floor(photos.lonlat[:, 1] / degrees)
    columns = np.floor(photos.lonlat[:, 0] % 360 * np.cos(np.radians((bands + 0.5) * degrees)) / degrees)
    cells = np.unique(bands + 1j * columns, return_inverse=True)[1]
    density = np.zeros(len(photos), int)
    for split in splits:
        density[split.test] = np.bincount(cells[split.train], minlength=cells.max() + 1)[cells[split.test]]
    classes = np.searchsorted(defaults.DENSITY_CLASSES, density[answers.rows], side="right") - 1
    for index in np.unique(classes):
        least = defaults.DENSITY_CLASSES[index]
        yield Finding.of("density", method, "", least, answers.take(classes == index))
