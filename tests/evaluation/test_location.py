import numpy as np
import pytest

from benchmarks.intervals import differences
from geotopo_core.evaluation.location import (
    HeldOutGuesses,
    Split,
    density_study,
    score_guesses,
    split_by_author,
)
from geotopo_core.locator.collection import Collection


def answers(km, authors, radius_km=1.0):
    n = len(km)
    errors, radii = 1000 * np.array(km, float), np.broadcast_to(1000 * np.array(radius_km), n)
    return HeldOutGuesses(
        np.arange(n),
        np.array(authors),
        np.zeros((n, 2)),
        errors,
        radii,
        np.ones(n, bool),
        np.ones(n),
        np.ones(n, bool),
    )


def test_measures_against_worked_values():
    score = score_guesses(answers([0.5, 10, 100, 3000], [0, 1, 1, 1], [9, 5, 200, 200]))
    assert (score["mean_km"], score["median_km"]) == (777.625, 55)
    assert [score[f"within_{km}_km"] for km in (1, 25, 200, 750, 2500)] == [0.25, 0.5, 0.75, 0.75, 0.75]
    assert score["coverage"] == pytest.approx((1 + 1 / 3) / 2)
    assert score["surest_quarter_km"] == 10


def test_a_lead_that_one_author_makes_is_within_the_interval():
    km, rival = np.ones(200), np.r_[np.full(100, 9), np.ones(100)]
    for authors, certain in (np.r_[np.zeros(100, int), 1:101], False), (np.arange(200), True):
        _, high = differences(answers(km, authors), answers(rival, authors), n_draws=200)["mean_km"]
        assert (high < 0) == certain


def test_no_author_is_on_both_sides_of_a_split():
    photos = Collection.of(tags=[[]] * 100, authors=np.arange(100) % 20)
    splits = split_by_author(photos, 5, None, 0)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(100))
    assert not any(set(photos.authors[train]) & set(photos.authors[test]) for train, test in splits)
    assert [len(split.test) for split in split_by_author(photos, 5, 7, 0)] == [7] * 5


def test_density_counts_the_training_photos_in_the_true_cell():
    photos = Collection.of(
        [(10.1, 50.1), (60.1, 20.1), (-70.1, 0.1), *[(10.1, 50.1)] * 12, (60.1, 20.1)], [[]] * 16
    )
    found = density_study(
        "lmss", answers([1, 2, 3], [0, 1, 2]), photos, [Split(np.arange(3, 16), np.arange(3))]
    )
    assert [(row.x, row.mean_km) for row in found] == [(0, 3), (1, 2), (10, 1)]
