"""The photo paper's three studies (its figures 3 to 5)."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..geodesy import sphere
from ..locator.collection import Collection
from ..locator.estimator import PhotoLocator, method_class, option_names
from ..locator.neighbours import middle_and_extent
from ..progress import Progress
from .location import Answers, Split, answers_of

Trainer = Callable[[Collection, Progress], PhotoLocator]


class Finding(NamedTuple):
    """`x` is m, the fewest photos of a density class, or the percentage of the training photos."""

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


def content_study(
    fit: Trainer, fitted: PhotoLocator, photos: Collection, split: Split, progress: Progress
) -> Iterator[Finding]:
    """Each kind of content against m, the neighbours averaged. Without an m, one finding a kind."""
    method, views = fitted.method, photos.views()
    if len(method_class(method).uses) < 2:
        return
    names = ["both", "pixels", "tags"] if len(views) > 1 else ["tags" if photos.tags.nnz else "pixels"]
    counts = defaults.STUDY_NEIGHBOURS if "n_neighbours" in option_names(method) else [np.nan]
    for index, (name, view) in enumerate(zip(names, views, strict=True)):
        step = progress.step(index, len(views))
        locator = _tried(fit, view.take(split.train), step.part(0, 0.8)) if index else fitted
        for turn, count in enumerate(counts if locator else ()):
            options = {} if np.isnan(count) else {"n_neighbours": count}
            answers = answers_of(
                locator or fitted, view, split.test, step.part(0.8, 1).step(turn, len(counts)), **options
            )
            yield Finding.of("content", method, name, count, answers)


def size_study(
    fit: Trainer,
    fitted: PhotoLocator,
    photos: Collection,
    split: Split,
    random_state: int,
    progress: Progress,
) -> Iterator[Finding]:
    """The same test photos, after training on more and more of the rest."""
    shuffled = np.random.default_rng(random_state).permutation(split.train)
    for percent, step in progress.steps(defaults.STUDY_PERCENTS):
        part = photos.take(np.sort(shuffled[: len(shuffled) * percent // 100]))
        if locator := fitted if percent == 100 else _tried(fit, part, step.part(0, 0.9)):
            yield Finding.of(
                "size", fitted.method, "", percent, answers_of(locator, photos, split.test, step.part(0.9, 1))
            )


def cell_side_m(photos: Collection) -> float:
    """The paper's 50 km, or less where the whole collection would be a few such cells."""
    wanted = middle_and_extent(photos.lonlat)[1] * sphere.EARTH_RADIUS_M / 4
    return float(
        max(side for side in defaults.DENSITY_CELLS_M if side <= max(wanted, defaults.DENSITY_CELLS_M[0]))
    )


def density_study(
    method: str, answers: Answers, photos: Collection, splits: Sequence[Split]
) -> Iterator[Finding]:
    """The error by the number of training photos in the grid cell where a photo was really taken."""
    degrees = np.degrees(cell_side_m(photos) / sphere.EARTH_RADIUS_M)
    bands = np.floor(photos.lonlat[:, 1] / degrees)
    columns = np.floor(photos.lonlat[:, 0] % 360 * np.cos(np.radians((bands + 0.5) * degrees)) / degrees)
    cells = np.unique(bands + 1j * columns, return_inverse=True)[1]
    density = np.zeros(len(photos), int)
    for split in splits:
        density[split.test] = np.bincount(cells[split.train], minlength=cells.max() + 1)[cells[split.test]]
    classes = np.searchsorted(defaults.DENSITY_CLASSES, density[answers.rows], side="right") - 1
    for index in np.unique(classes):
        yield Finding.of(
            "density", method, "", defaults.DENSITY_CLASSES[index], answers.take(classes == index)
        )


def _tried(fit: Trainer, photos: Collection, progress: Progress) -> PhotoLocator | None:
    """A part of a collection may be too small to learn from, which leaves a gap in a study."""
    try:
        return fit(photos, progress)
    except GeoTopoError:
        return None
