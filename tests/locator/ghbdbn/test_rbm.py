from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp

from geotopo_core.locator.ghbdbn.rbm import RBM, count_words, draw_words

STATES = np.array(list(product([0, 1], repeat=6)), np.float32)


def small_rbm(data, rng, *, spread=0.1, gaussian=False, n_draws=0):
    def normal(*shape):
        return rng.normal(0, spread, shape).astype(np.float32)

    ones = np.ones(6, np.float32)
    mean = n_draws / 4 if n_draws else 0.3
    return RBM(normal(6, 4), data.mean(axis=0), ones, normal(6), normal(4), mean, gaussian, n_draws)


def hidden_states(rbm):
    """Every state of the hidden layer, and the log of how many orders of softmax units give it."""
    states = np.array(list(product(range(max(rbm.n_draws, 1) + 1), repeat=4)), np.float32)
    if not rbm.n_draws:
        return states, 0
    states = states[states.sum(axis=1) == rbm.n_draws]
    return states, -gammaln(states + 1).sum(axis=1)


def log_joint(rbm, visible):
    """Minus the energy in the class's docstring, visible states by hidden states."""
    hidden, orders = hidden_states(rbm)
    x, y = visible - rbm.visible_mean, hidden - rbm.hidden_mean
    own = x @ rbm.visible_bias - rbm.gaussian * (x**2).sum(axis=1) / 2
    return x @ rbm.weights @ y.T + own[:, None] + y @ rbm.hidden_bias + orders


def exact_log_likelihood(rbm, data):
    if rbm.gaussian:
        y = hidden_states(rbm)[0] - rbm.hidden_mean
        squares = ((y @ rbm.weights.T + rbm.visible_bias) ** 2).sum(axis=1)
        log_z = logsumexp(y @ rbm.hidden_bias + squares / 2) + 3 * np.log(2 * np.pi)
    else:
        log_z = logsumexp(log_joint(rbm, STATES))
    return logsumexp(log_joint(rbm, data), axis=1).mean() - log_z


@pytest.mark.parametrize(
    ("kind", "rate", "gain"), [({}, 0.3, 1.5), ({"gaussian": True}, 0.02, 8), ({"n_draws": 3}, 0.05, 1.5)]
)
def test_training_raises_the_exact_likelihood(kind, rate, gain):
    rng = np.random.default_rng(0)
    data = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]])[rng.integers(2, size=200)]
    data = (
        4 * data + rng.normal(size=data.shape)
        if "gaussian" in kind
        else data ^ (rng.random(data.shape) < 0.03)
    )
    data = data.astype(np.float32)
    rbm = small_rbm(data, rng, **kind)
    before = exact_log_likelihood(rbm, data)
    for _ in range(600):
        rbm.learn(data, rate, rng)
    assert exact_log_likelihood(rbm, data) > before + gain
    assert {values.dtype for values in rbm.arrays().values()} == {np.dtype("float32")}


@pytest.mark.parametrize("n_draws", [0, 3])
def test_both_conditionals_come_from_one_energy(n_draws):
    rbm = small_rbm(STATES, np.random.default_rng(1), spread=1, n_draws=n_draws)
    joint, hidden = np.exp(log_joint(rbm, STATES)), hidden_states(rbm)[0]
    expected_up = joint @ hidden / joint.sum(axis=1, keepdims=True) / max(n_draws, 1)
    np.testing.assert_allclose(rbm.up(rbm.centre(STATES)), expected_up, atol=1e-5)
    expected_down = joint.T @ STATES / joint.sum(axis=0)[:, None]
    np.testing.assert_allclose(rbm.down(hidden) + rbm.visible_mean, expected_down, atol=1e-5)


def test_unknown_inputs_teach_nothing():
    rng = np.random.default_rng(2)
    rbm, known = small_rbm(STATES, rng), np.float32([1, 1, 1, 1, 0, 0])
    before = rbm.weights.copy()
    rbm.learn(STATES, 0.1, rng, known)
    assert (rbm.weights != before).all(axis=1).tolist() == [True] * 4 + [False] * 2


def test_words_are_drawn_by_their_own_row():
    probabilities = np.float32([[0.7, 0, 0.3], [0, 1, 0], [0.1, 0.2, 0.7]])
    counts = count_words(draw_words(probabilities, 20_000, np.random.default_rng(3)), 3)
    np.testing.assert_allclose(counts / 20_000, probabilities, atol=0.01)
    assert not counts[probabilities == 0].any()
