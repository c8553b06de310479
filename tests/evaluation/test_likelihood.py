from math import log

import numpy as np
import pytest
from scipy import sparse

from geotopo_core.evaluation.scoring import hold_out, log_likelihood

WORD_SHARES = np.array([[0.9, 0.1], [0.3, 0.7]])


def test_likelihood_is_the_mean_log_of_the_mixture():
    hidden = sparse.csr_matrix([[2, 0], [0, 1]])
    shares = np.array([[1.0, 0.0], [0.5, 0.5]])
    assert log_likelihood(hidden, shares, WORD_SHARES) == pytest.approx((2 * log(0.9) + log(0.4)) / 3)


def test_an_untyped_street_predicts_from_the_mean_shares():
    hidden = sparse.csr_matrix([[0, 0], [0, 0], [1, 0]])
    shares = np.array([[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]])
    assert log_likelihood(hidden, shares, WORD_SHARES) == pytest.approx(log(0.6))
    assert np.isnan(log_likelihood(hidden * 0, shares, WORD_SHARES))


def test_holding_out_splits_the_counts_and_empties_no_street_or_word():
    rng = np.random.default_rng(0)
    counts = sparse.csr_matrix(rng.poisson(np.outer(np.geomspace(0.01, 9, 300), np.geomspace(0.001, 1, 80))))
    kept, hidden = hold_out(counts, 0.25, rng)
    assert (kept + hidden != counts).nnz == 0
    assert kept.data.min() > 0
    assert hidden.sum() / counts.sum() == pytest.approx(0.25, abs=0.03)
    for axis in (0, 1):
        assert ((kept.getnnz(axis) > 0) == (counts.getnnz(axis) > 0)).all()


def test_types_that_span_several_modalities_are_conditioned_on_this_one():
    # The first type gives this modality 0.1 of its words and the second 0.4: (0.045 + 0.06) / (0.05 + 0.2).
    partial = WORD_SHARES * [[0.1], [0.4]]
    found = log_likelihood(sparse.csr_matrix([[1, 0]]), np.array([[0.5, 0.5]]), partial)
    assert found == pytest.approx(log(0.42))
