import numpy as np
import pytest

from geotopo_core.errors import GeoTopoError
from geotopo_core.evaluation.outcome import make_folds, nearest_means
from geotopo_core.geodesy.sphere import great_circle_m


def test_spatial_folds_keep_a_neighbourhood_together_across_180_degrees():
    rng = np.random.default_rng(0)
    village = np.repeat(np.arange(9), 20)
    lon = (179.6 + 0.1 * village + rng.normal(0, 1e-4, 180) + 180) % 360 - 180
    folds = make_folds(np.column_stack([lon, np.full(180, -17.0)]), 3)
    assert np.bincount(folds["random"]).tolist() == np.bincount(folds["spatial"]).tolist() == [60, 60, 60]
    assert (np.ptp(folds["spatial"].reshape(9, 20), axis=1) == 0).all()
    assert (np.ptp(folds["random"].reshape(9, 20), axis=1) > 0).all()


@pytest.mark.parametrize("lonlat", [np.zeros((0, 2)), np.zeros((100, 2)), np.arange(58.0).reshape(29, 2)])
def test_too_few_places_are_refused(lonlat):
    with pytest.raises(GeoTopoError, match="10 folds need at least 30 streets"):
        make_folds(lonlat, 10)


def test_nearest_means_on_a_line():
    lonlat = np.column_stack([[0, 1, 3, 7, 15, 31], np.zeros(6)]) * 1e-3
    means = nearest_means(lonlat, np.array([1.0, 2, 4, 8, 16, 32]), np.array([0, 1, 2, 0, 1, 2]), k=2)
    # Testing fold 0: its streets hear from folds 1 and 2, which hear only from each other.
    assert means[0].tolist() == [3, 18, 9, 3, 18, 9]


@pytest.mark.parametrize("k", [1, 3, 12])
def test_nearest_means_match_brute_force(k):
    rng = np.random.default_rng(1)
    lonlat, outcome = rng.uniform(78, 78.1, (40, 2)), rng.normal(size=40)
    folds = np.arange(40) % 4
    means = nearest_means(lonlat, outcome, folds, k)
    for fold, street in np.ndindex(means.shape):
        others = np.flatnonzero((folds != fold) & (folds != folds[street]))
        nearest = others[np.argsort(great_circle_m(lonlat[others], lonlat[street]))[:k]]
        assert means[fold, street] == pytest.approx(outcome[nearest].mean())
