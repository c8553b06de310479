"""Proofs that the fast kernel samples what eq. 2 says."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from geotopo_core.street_types.lda import sampler
from geotopo_core.street_types.lda.kernels import new_scratch, search
from geotopo_core.street_types.lda.sampler import Chain, Threads
from geotopo_core.street_types.lda.simd import LANES
from tests.street_types.lda.plain_sampler import PlainSampler, log_evidence, planted

ONE = Threads(1)


def start(matrices, weights, n_types, alpha, beta, seed=0, **options):
    matrices = [sparse.csr_array(matrix, dtype=np.int32) for matrix in matrices]
    return Chain(matrices, np.array(weights, float), n_types, alpha, beta, seed, **options)


def tokens_of(chain):
    """The street, the word and the modality of each token, in the chain's order."""
    batches, width = np.concatenate(chain._cells, axis=1).reshape(-1, 6), chain.totals.shape[1]
    batches = batches[np.argsort(batches[:, 3], kind="stable")]
    modalities, first_rows = np.repeat(batches[:, :2], batches[:, 4] - batches[:, 3], axis=0).T
    street_of_row = np.nonzero(chain.row_of >= 0)[0][np.argsort(chain.row_of[chain.row_of >= 0])]
    words = chain.words // width
    return street_of_row[first_rows + chain.rows // width], words, modalities


def most_drawn_together(chain):
    return max(cell[:, 5].max() for block in chain._cells for cell in block)


def tally(rows, types, shape):
    return sparse.coo_array((np.ones(len(rows), int), (rows, types)), shape=shape).toarray()


def distance_of_visits(chain, expected, sweeps=20_000):
    """The total variation between `expected` and the states that the chain visits."""
    visits = Counter()
    for _ in range(sweeps):
        chain.sweep(ONE)
        visits[tuple(chain.types.tolist())] += 1
    return sum(abs(visits[state] / sweeps - share) for state, share in expected.items()) / 2


def enumerated(streets, vocabularies, n_types, alpha, beta):
    """The exact posterior over types. `vocabularies` has (each token's word, vocabulary size) pairs."""
    joint = {}
    for types in product(range(n_types), repeat=len(streets)):
        log = log_evidence(tally(streets, types, (streets.max() + 1, n_types)), alpha)
        log += sum(log_evidence(tally(words, types, (size, n_types)).T, beta) for words, size in vocabularies)
        joint[types] = np.exp(log)
    return {types: value / sum(joint.values()) for types, value in joint.items()}


def test_one_modality_matches_the_enumerated_posterior():
    chain = start([[[2, 1, 0], [0, 1, 1]]], [1], 2, 0.4, 0.3)
    assert (chain.n_blocks, most_drawn_together(chain)) == (1, 1)
    streets, words, _ = tokens_of(chain)
    assert distance_of_visits(chain, enumerated(streets, [(words, 3)], 2, 0.4, 0.3)) < 0.025
    assert distance_of_visits(chain, enumerated(streets, [(words, 3)], 2, 0.4, 0.6), 5000) > 0.06


def test_tuples_match_the_enumerated_posterior():
    partners = np.array([[1, 0], [1, 2], [0, 2]])
    chain = start([[[2, 1, 0], [0, 1, 1]]], [1], 2, 0.8, 0.9, partners=partners, partner_sizes=[2, 4])
    streets, words, _ = tokens_of(chain)
    vocabularies = [(words, 3), (partners[words, 0], 2), (partners[words, 1], 4)]
    assert distance_of_visits(chain, enumerated(streets, vocabularies, 2, 0.8, 0.9)) < 0.025


def test_weighted_modalities_match_the_stationary_law_of_eq_2():
    """Eq. 2 has no joint distribution, but a sweep is a Markov matrix that can be written out."""
    matrices = [np.array([[1, 1], [0, 1]]), np.array([[1, 0, 1], [0, 0, 0]])]
    settings = [1, 3], 2, 0.2, 0.5
    plain = PlainSampler(matrices, *settings, seed=0)
    states = list(product(range(2), repeat=5))
    places = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]
    sweep = np.eye(len(states))
    for index, place in enumerate(places):
        step = np.zeros_like(sweep)
        for row, state in enumerate(states):
            for (modality, token), kind in zip(places, state, strict=True):
                plain.count(modality, token, -1)
                plain.types[modality][token] = kind
                plain.count(modality, token, 1)
            plain.count(*place, -1)
            weights = plain.conditional(*place)
            plain.count(*place, 1)
            for kind, share in enumerate(weights / weights.sum()):
                step[row, states.index((*state[:index], kind, *state[index + 1 :]))] = share
        sweep = sweep @ step
    law = dict(zip(states, np.linalg.matrix_power(sweep, 1024)[0], strict=True))
    assert distance_of_visits(start(matrices, *settings), law) < 0.025
    assert distance_of_visits(start(matrices, [1, 1], *settings[1:]), law, 5000) > 0.06


def test_blocks_and_tokens_drawn_together_reach_the_plain_likelihood_in_as_many_sweeps(monkeypatch):
    # Far more staleness for its size than any real corpus gets.
    monkeypatch.setattr(sampler, "MIN_CELL_TOKENS", 50)
    monkeypatch.setattr(sampler, "MIN_RUN", 10)
    monkeypatch.setattr(sampler, "MIN_TOKENS_PER_VISIT", 2)
    counts, _, _ = planted(150, 6, {"text": (80, 20), "venues": (20, 4)})
    matrices = [matrix.toarray() for matrix in counts.values()]

    def mean_trace(samplers, *arguments):
        return np.mean([[each.sweep(*arguments) for _ in range(20)] for each in samplers], axis=0)

    chains = [start(matrices, [1, 2], 20, 0.1, 0.01, seed) for seed in range(20)]
    assert chains[0].n_blocks == 4
    assert most_drawn_together(chains[0]) > LANES
    fast = mean_trace(chains, ONE, True)
    plain = mean_trace([PlainSampler(matrices, [1, 2], 20, 0.1, 0.01, seed) for seed in range(6)])
    assert plain[-1] - plain[0] > 0.5
    np.testing.assert_allclose(fast, plain, atol=0.08 * (plain[-1] - plain[0]))


@pytest.mark.parametrize("n_modalities", [1, 2])
@pytest.mark.parametrize("n_types", [1, 16, 17, 250])
def test_counts_stay_those_of_the_tokens(monkeypatch, n_types, n_modalities):
    monkeypatch.setattr(sampler, "MIN_CELL_TOKENS", 500)
    monkeypatch.setattr(sampler, "MIN_TOKENS_PER_VISIT", 2)
    monkeypatch.setattr(sampler, "TILE_BYTES", 4000)
    counts, _, _ = planted(600, 5, {"text": (300, 90), "venues": (7, 1)})
    matrices = list(counts.values())[:n_modalities]
    chain = start(matrices, [1] * n_modalities, n_types, 0.1, 0.01)
    assert chain.n_blocks == 8
    with Threads(3) as threads:
        for _ in range(3):
            chain.sweep(threads)
    streets, words, modalities = tokens_of(chain)
    joined = sparse.hstack(matrices).toarray()
    assert chain.types.max() < n_types
    assert (tally(streets, words, joined.shape) == joined).all()
    for rows, table in (chain.row_of[streets, modalities], chain.street_counts), (modalities, chain.totals):
        assert (tally(rows, chain.types, table.shape) == table).all()
    assert (tally(words, chain.types, (joined.shape[1], n_types)) == chain.word_counts[:, :n_types]).all()


def test_counts_too_large_for_two_bytes_are_kept():
    chain = start([[[70_000, 0], [0, 5]]], [1], 1, 0.1, 0.01)
    chain.sweep(ONE)
    assert chain.street_counts[:, 0].tolist() == chain.word_counts[:, 0].tolist() == [70_000, 5]


def test_a_tiny_alpha_outlives_a_large_count():
    chain = start([[[400, 0], [0, 400]]], [1], 5, 1e-6, 0.01)
    for _ in range(2000):
        chain.sweep(ONE)
    shares = np.zeros((2, 5))
    chain.add_shares(shares)
    assert shares.min() == pytest.approx(1e-6 / 400, rel=1e-3)


def drawn_types(weights, draws):
    _, sums, _, lanes, masses, limits, integers, picks = new_scratch(LANES, len(weights))
    sums[:, : len(weights)] = weights
    sums[:] = sums.reshape(len(sums), -1, LANES).cumsum(axis=1).reshape(len(sums), -1)
    types = []
    for group in np.reshape(draws, (-1, LANES)):
        integers[0, :LANES] = group
        search(sums, LANES, len(weights), integers, lanes, masses, limits, picks)
        types += picks[0, :LANES].tolist()
    return np.array(types)


@pytest.mark.parametrize("n_types", [1, 2, 8, 10, 16, 17, 50, 100, 250])
def test_even_draws_fall_on_types_in_proportion_to_their_weights(n_types):
    weights = np.random.default_rng(n_types).gamma(0.5, size=n_types)
    types = drawn_types(weights, np.arange(512, 2**24, 1024))
    np.testing.assert_allclose(
        np.bincount(types, minlength=n_types), 2**14 * weights / weights.sum(), atol=1.1
    )


@pytest.mark.parametrize("n_types", [1, 2, 8, 10, 16, 17, 50, 100, 250])
def test_the_smallest_and_the_largest_draw_give_a_valid_type(n_types):
    random = np.random.default_rng(0)
    awkward = [np.zeros(n_types), np.full(n_types, 1e-44), *10 ** random.uniform(-30, 30, (50, n_types))]
    for weights in awkward:
        assert drawn_types(weights, [0, 2**24 - 1] * 8).max() < n_types
    first, last = drawn_types(np.ones(n_types), [0, 2**24 - 1] * 8)[:2]
    assert (first, last) == (0, max(range(n_types), key=lambda kind: (kind % LANES, kind)))
