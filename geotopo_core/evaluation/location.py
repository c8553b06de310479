"""How far a locator's answers are from the truth, for authors that it has not seen."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..geodesy import sphere
from ..locator.collection import Collection
from ..locator.estimator import PhotoLocator
from ..locator.radius import equal_weights
from ..progress import Progress

_GROUPS = 5


class Answers(NamedTuple):
    """For the photos in `rows`. `probability` is the likeliest place's, and `hit` whether it was right."""

    rows: np.ndarray
    authors: np.ndarray
    lonlat: np.ndarray
    error_m: np.ndarray
    radius_m: np.ndarray
    informed: np.ndarray
    probability: np.ndarray
    hit: np.ndarray

    @classmethod
    def pooled(cls, parts: Sequence["Answers"]) -> "Answers":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Answers":
        return Answers(*(part[rows] for part in self))


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def splits_of(photos: Collection, n_folds: int, max_test: int | None, random_state: int) -> list[Split]:
    """Folds by author. A fold of more than `max_test` photos is tested on a random sample."""
    folds, rng = photos.folds(n_folds, random_state), np.random.default_rng(random_state)
    return [
        Split(
            np.flatnonzero(folds != fold), np.sort(rng.permutation(np.flatnonzero(folds == fold))[:max_test])
        )
        for fold in np.unique(folds)
    ]


def answers_of(
    locator: PhotoLocator, photos: Collection, rows: np.ndarray, progress: Progress, **options: Any
) -> Answers:
    asked = photos.take(rows)
    truth, guess = asked.lonlat, locator.predict_collection(asked.unplaced(), progress, **options)
    probability, hit = np.full(len(rows), np.nan), np.zeros(len(rows), bool)
    if guess.reach_m:
        probability = guess.probabilities[:, 0]
        hit = sphere.great_circle_m(guess.places[:, 0], truth) <= guess.reach_m
    errors = sphere.great_circle_m(guess.lonlat, truth)
    return Answers(
        rows, photos.authors[rows], guess.lonlat, errors, guess.radius_m, guess.informed, probability, hit
    )


def measures(answers: Answers) -> dict[str, float]:
    """Errors count every photo alike. Coverage, like the radius, counts every author alike."""
    km = answers.error_m / 1000
    return {
        "mean_km": float(km.mean()),
        "median_km": float(np.median(km)),
        **{f"within_{limit}_km": float((km <= limit).mean()) for limit in defaults.WITHIN_KM},
        "coverage": coverage(answers),
        "median_radius_km": float(np.median(answers.radius_m) / 1000),
        "surest_quarter_km": float(km[surest_first(answers)[: max(len(km) // 4, 1)]].mean()),
        "no_evidence": float(1 - answers.informed.mean()),
    }


def coverage(answers: Answers) -> float:
    return float(np.average(answers.error_m <= answers.radius_m, weights=equal_weights(answers.authors)))


def surest_first(answers: Answers) -> np.ndarray:
    return np.argsort(answers.radius_m, kind="stable")


def calibration(answers: Answers) -> dict[str, np.ndarray]:
    """Three curves: coverage by radius, mean error of the surest answers, and hits by probability."""
    order, weights = surest_first(answers), equal_weights(answers.authors)
    groups = np.array_split(order, min(_GROUPS, len(order)))
    held, shares = answers.error_m <= answers.radius_m, np.linspace(0.1, 1, 10)
    running = np.cumsum(answers.error_m[order]) / np.arange(1, len(order) + 1) / 1000
    bins = np.minimum(np.nan_to_num(answers.probability, nan=-1) * _GROUPS // 1, _GROUPS - 1)
    masks = [bins == index for index in range(_GROUPS) if (bins == index).any()]
    return {
        "radius_group": np.arange(1, len(groups) + 1),
        "coverage": np.array([np.average(held[rows], weights=weights[rows]) for rows in groups]),
        "share": shares,
        "mean_km": running[(shares * (len(order) - 1)).astype(int)],
        "probability": np.array(
            [np.average(answers.probability[mask], weights=weights[mask]) for mask in masks]
        ),
        "hit_rate": np.array([np.average(answers.hit[mask], weights=weights[mask]) for mask in masks]),
    }


def differences(
    first: Answers, second: Answers, random_state: int = 0, n_draws: int = 1000
) -> Mapping[str, tuple[float, float]]:
    """95% intervals of first minus second on the photos that both answered, by redrawing whole authors."""
    _, left, right = np.intersect1d(first.rows, second.rows, return_indices=True)
    authors = np.unique(first.authors[left], return_inverse=True)[1]
    km = first.error_m[left] / 1000, second.error_m[right] / 1000
    orders = [np.argsort(errors) for errors in km]
    rng, count, draws = np.random.default_rng(random_state), authors.max() + 1, []
    for _ in range(n_draws):
        copies = np.bincount(rng.integers(count, size=count), minlength=count)[authors]
        weights = copies / copies.sum()
        scores = [
            (
                weights @ errors,
                errors[order[np.searchsorted(np.cumsum(weights[order]), 0.5)]],
                weights @ (errors <= 1),
            )
            for errors, order in zip(km, orders, strict=True)
        ]
        draws.append(np.subtract(scores[0], scores[1]))
    lows, highs = np.quantile(draws, [0.025, 0.975], axis=0)
    return dict(zip(("mean_km", "median_km", "within_1_km"), zip(lows, highs, strict=True), strict=True))
