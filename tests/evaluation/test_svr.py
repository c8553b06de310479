from math import exp, sqrt

import numpy as np
import pytest

from geotopo_core.evaluation.svr import svr_predict


def hills(count, seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(count, 4))
    return features, 50 + 9 * np.sin(features[:, 0]) + 4 * features[:, 1] * features[:, 2] + rng.normal(
        size=count
    )


def test_two_points_by_hand():
    # Standardised, features and outcomes are -s and s. The dual stays below the cost.
    s = sqrt(0.5)
    dual = (s - 0.1) / (1 - exp(-2))
    beyond = dual * (exp(-((2 * s) ** 2)) - exp(-((4 * s) ** 2)))
    found = svr_predict(np.array([[0.0], [10.0]]), np.array([2.0, 4.0]), np.array([[5.0], [10.0], [20.0]]))
    assert found == pytest.approx([3, 3 + sqrt(2) * (s - 0.1), 3 + sqrt(2) * beyond], abs=1e-3)


def test_units_constant_columns_and_empty_columns_do_not_matter():
    (train, outcome), (test, _) = hills(200, 0), hills(50, 1)

    def padded(rows):
        return np.column_stack([1000 * rows + 5, np.full(len(rows), 0.1), np.full(len(rows), np.nan)])

    expected = svr_predict(train, outcome, test)
    assert svr_predict(padded(train), 10 * outcome, padded(test)) == pytest.approx(10 * expected, rel=1e-3)


def test_a_missing_value_counts_as_the_mean():
    train, outcome = hills(100, 0)
    test = np.array([[np.nan, 1, 1, 1], [train[:, 0].mean(), 1, 1, 1]])
    first, second = svr_predict(train, outcome, test)
    assert first == pytest.approx(second)


def test_nothing_to_learn_from_gives_the_mean():
    assert svr_predict(np.ones((3, 2)), np.array([1.0, 2, 6]), np.zeros((1, 2))).tolist() == [3]
    assert svr_predict(np.eye(3), np.full(3, 7.0), np.zeros((1, 3))).tolist() == [7]


def test_the_low_rank_form_follows_the_exact_one():
    (train, outcome), (test, _) = hills(1500, 0), hills(300, 1)
    exact, low_rank = (svr_predict(train, outcome, test, exact_rows=rows) for rows in (2000, 1000))
    assert 0 < np.sqrt(np.mean((exact - low_rank) ** 2)) < 0.05 * outcome.std()
