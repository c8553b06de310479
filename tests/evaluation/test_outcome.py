from math import sqrt

import numpy as np
import pytest

from geotopo_core.errors import GeoTopoError
from geotopo_core.evaluation.outcome import CrossValidation, FeatureSet, rmse, spearman, type_effects


@pytest.fixture(scope="module")
def city():
    rng = np.random.default_rng(0)
    lonlat, shops = rng.uniform(0, 0.05, (240, 2)), rng.uniform(size=(240, 1))
    return lonlat, shops, 10 * shops[:, 0] + 8 * np.sin(250 * lonlat[:, 0]) * np.cos(250 * lonlat[:, 1])


def test_measures_by_hand():
    assert rmse(np.array([1.0, 2, 3]), np.array([2.0, 2, 1])) == pytest.approx(sqrt(5 / 3))
    assert spearman(np.array([1, 2, 3, 4]), np.array([10, 30, 20, 99])) == pytest.approx(1 - 6 * 2 / (4 * 15))
    assert spearman(np.array([0, 0, 1]), np.array([1, 2, 3])) == pytest.approx(1.5 / sqrt(1.5 * 2))
    assert np.isnan(spearman(np.array([1, 2]), np.array([5, 5])))


@pytest.mark.parametrize("scheme", ["random", "spatial"])
@pytest.mark.parametrize("nearest", [False, True])
@pytest.mark.parametrize("with_shops", [False, True])
def test_no_outcome_of_a_test_fold_reaches_its_predictions(city, scheme, nearest, with_shops):
    lonlat, shops, outcome = city
    features = FeatureSet([shops] if with_shops else [], nearest)
    before = CrossValidation(lonlat, outcome, n_folds=4)
    fold = before.folds[scheme] == 2
    after = CrossValidation(lonlat, np.where(fold, 1000 - outcome, outcome), n_folds=4)
    old, new = (each.score(features)[scheme].predicted for each in (before, after))
    assert (after.nearest[scheme][2] == before.nearest[scheme][2]).all()
    assert (new[fold] == old[fold]).all()
    assert (new[~fold] != old[~fold]).any()


def test_neighbours_help_under_random_folds_and_less_under_spatial_ones(city):
    lonlat, shops, outcome = city
    validation = CrossValidation(lonlat, outcome)
    mean, alone, both = (
        validation.score(f) for f in (FeatureSet(), FeatureSet([shops]), FeatureSet([shops], True))
    )
    assert both["random"].rmse < alone["random"].rmse < mean["random"].rmse
    assert both["random"].rmse < both["spatial"].rmse
    assert both["random"].spearman > 0.6
    assert np.isnan(mean["random"].spearman)


def test_threads_do_not_change_the_predictions(city):
    lonlat, shops, outcome = city
    validation = CrossValidation(lonlat, outcome)
    one, four = (validation.score(FeatureSet([shops], True), n_jobs=n)["spatial"].predicted for n in (1, 4))
    assert (one == four).all()


def test_an_outcome_without_variation_is_refused(city):
    with pytest.raises(GeoTopoError, match="is 0 on all 240 street segments"):
        CrossValidation(city[0], np.zeros(240))


def test_chance_and_whole_neighbourhoods_are_seldom_taken_for_a_type():
    rng, folds = np.random.default_rng(0), np.repeat(np.arange(10), 50)

    def clear(effect_of_first):
        types = 1 + (rng.random(500) < rng.random(10)[folds])
        outcome = 10 + rng.normal(size=10)[folds] + rng.normal(size=500) + effect_of_first * (types == 1)
        return type_effects(outcome, types, ["a", "b"], folds, np.ones(500), False)[0].verdict != "unclear"

    assert np.mean([clear(0) for _ in range(200)]) < 0.1
    assert np.mean([clear(3) for _ in range(50)]) > 0.9
