"""Measure a locator's errors and radii on the photos of authors that it has not seen.

The studies give the error by content, photo density and training size (the paper's figures 3 to 5).
"""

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
from ..locator.radius import equal_weights
from ..progress import Progress

# Calibration curves have this many bins.
_N_BINS = 5


class HeldOutGuesses(NamedTuple):
    """A locator's guesses for some test photos, with their errors. Each array has a row for each photo."""

    rows: np.ndarray  # in the collection
    authors: np.ndarray
    lonlat: np.ndarray
    error_m: np.ndarray
    radius_m: np.ndarray
    informed: np.ndarray  # whether the photo had any evidence
    probability: np.ndarray  # of the likeliest place, or NaN if the method gives none
    hit: np.ndarray  # whether that place is right

    @classmethod
    def pooled(cls, parts: Sequence["HeldOutGuesses"]) -> "HeldOutGuesses":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def surest_first(self) -> np.ndarray:
        """The order of increasing radius."""
        return np.argsort(self.radius_m, kind="stable")

    def take(self, rows: np.ndarray) -> "HeldOutGuesses":
        return HeldOutGuesses(*(part[rows] for part in self))


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def split_by_author(photos: Collection, n_folds: int, max_test: int | None, random_state: int) -> list[Split]:
    """Split the photos into folds by author. A random `max_test` photos of a larger fold are tested."""
    folds, rng = photos.folds(n_folds, random_state), np.random.default_rng(random_state)
    tests = {fold: rng.permutation(np.flatnonzero(folds == fold))[:max_test] for fold in np.unique(folds)}
    return [Split(np.flatnonzero(folds != fold), np.sort(test)) for fold, test in tests.items()]


def locate_held_out(
    locator: PhotoLocator, photos: Collection, rows: np.ndarray, progress: Progress, **options: Any
) -> HeldOutGuesses:
    """Locate some photos as if their places were unknown."""
    asked = photos.take(rows)
    truth, guess = asked.lonlat, locator.predict_collection(asked.unplaced(), progress, **options)
    probability, hit = np.full(len(rows), np.nan), np.zeros(len(rows), bool)
    if guess.reach_m:
        probability = guess.probabilities[:, 0]
        hit = sphere.great_circle_m(guess.places[:, 0], truth) <= guess.reach_m
    errors = sphere.great_circle_m(guess.lonlat, truth)
    authors = photos.authors[rows]
    return HeldOutGuesses(
        rows, authors, guess.lonlat, errors, guess.radius_m, guess.informed, probability, hit
    )


def score_guesses(guesses: HeldOutGuesses) -> dict[str, float]:
    """Score the guesses. Errors count every photo alike, and coverage, like the radius, every author."""
    km, held = guesses.error_m / 1000, guesses.error_m <= guesses.radius_m
    return {
        "mean_km": float(km.mean()),
        "median_km": float(np.median(km)),
        **{f"within_{limit}_km": float((km <= limit).mean()) for limit in defaults.WITHIN_KM},
        "coverage": float(np.average(held, weights=equal_weights(guesses.authors))),
        "median_radius_km": float(np.median(guesses.radius_m) / 1000),
        "surest_quarter_km": float(km[guesses.surest_first[: max(len(km) // 4, 1)]].mean()),
        "no_evidence": float(1 - guesses.informed.mean()),
    }


def calibration_curves(guesses: HeldOutGuesses) -> dict[str, np.ndarray]:
    """Return three curves: coverage by radius, mean error of the surest guesses, and hits by probability."""
    order, weights = guesses.surest_first, equal_weights(guesses.authors)
    groups = np.array_split(order, min(_N_BINS, len(order)))
    held, shares = guesses.error_m <= guesses.radius_m, np.linspace(0.1, 1, 10)
    running = np.cumsum(guesses.error_m[order]) / np.arange(1, len(order) + 1) / 1000
    bins = np.minimum(np.nan_to_num(guesses.probability, nan=-1) * _N_BINS // 1, _N_BINS - 1)
    masks = [bins == index for index in range(_N_BINS) if (bins == index).any()]

    def means(values: np.ndarray, parts: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([np.average(values[part], weights=weights[part]) for part in parts])

    return {
        "radius_group": np.arange(1, len(groups) + 1),
        "coverage": means(held, groups),
        "share": shares,
        "mean_km": running[(shares * (len(order) - 1)).astype(int)],
        "probability": means(guesses.probability, masks),
        "hit_rate": means(guesses.hit, masks),
    }


class StudyPoint(NamedTuple):
    """One point of a study. `x` is the neighbours averaged, a density class, or a percentage of photos."""

    study: str
    method: str
    content: str
    x: float
    photos: int
    mean_km: float
    median_km: float

    @classmethod
    def of(cls, study: str, method: str, content: str, x: float, guesses: HeldOutGuesses) -> "StudyPoint":
        km = guesses.error_m / 1000
        return cls(study, method, content, x, len(km), float(km.mean()), float(np.median(km)))


def training_studies(
    fitted: PhotoLocator, photos: Collection, split: Split, progress: Progress
) -> Iterator[StudyPoint]:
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
            guesses = locate_held_out(locator, view, split.test, step.paused(), **options)
            yield StudyPoint.of(study, method, content, x, guesses)


def cell_side_m(photos: Collection) -> float:
    """Return the size of the density grid: the paper's 50 km, or less for a small collection."""
    wanted = middle_and_extent(photos.lonlat)[1] * sphere.EARTH_RADIUS_M / 4
    sides = defaults.DENSITY_CELLS_M
    return float(max((side for side in sides if side <= wanted), default=sides[0]))


def density_study(
    method: str, guesses: HeldOutGuesses, photos: Collection, splits: Sequence[Split]
) -> Iterator[StudyPoint]:
    """Give the error by the number of training photos in the grid cell where a photo was really taken."""
    degrees = np.degrees(cell_side_m(photos) / sphere.EARTH_RADIUS_M)
    bands = np.floor(photos.lonlat[:, 1] / degrees)
    columns = np.floor(photos.lonlat[:, 0] % 360 * np.cos(np.radians((bands + 0.5) * degrees)) / degrees)
    cells = np.unique(bands + 1j * columns, return_inverse=True)[1]
    density = np.zeros(len(photos), int)
    for split in splits:
        density[split.test] = np.bincount(cells[split.train], minlength=cells.max() + 1)[cells[split.test]]
    classes = np.searchsorted(defaults.DENSITY_CLASSES, density[guesses.rows], side="right") - 1
    for index in np.unique(classes):
        least = defaults.DENSITY_CLASSES[index]
        yield StudyPoint.of("density", method, "", least, guesses.take(classes == index))
