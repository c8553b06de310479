"""Infer the type shares of new streets, given fixed word shares.

Each token holds its expected type under the paper's eq. 2 instead of a drawn one (zero-order collapsed
variational inference). That needs no random numbers, and a street's result does not depend on
the streets that come with it.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy import sparse

from ...progress import Progress
from ...utils.parallel import in_threads
from .kernels import mix_counts
from .sampler import modality_weights, street_lengths
from .simd import LANES, load, padded_zeros, splat, store, total

MAX_PASSES = 50
# A street has converged when a pass moves its shares by less than this Euclidean distance.
TOLERANCE = 1e-3
_CELLS_PER_TASK = 4_000_000


def infer_shares(
    matrices: Sequence[sparse.csr_array],
    weights: np.ndarray,
    word_shares: np.ndarray,
    alpha: float,
    n_jobs: int | None,
    progress: Progress,
) -> np.ndarray:
    """Return unnormalised shares, streets x types, which are zero for a street without a word.

    The first columns of `word_shares` are the words of the `matrices`, side by side.
    """
    n_types, n_streets = len(word_shares), matrices[0].shape[0]
    lengths = street_lengths(matrices)
    street_weights = modality_weights(lengths, weights)
    factors = (street_weights / (lengths + n_types * alpha)).astype(np.float32)
    own_factors = (street_weights / (np.maximum(lengths, 1) - 1 + n_types * alpha)).astype(np.float32)
    joined = sparse.hstack(matrices, format="csr")
    indptr = joined.indptr.astype(np.int64)
    modality_of = np.repeat(np.arange(len(matrices)), [matrix.shape[1] for matrix in matrices])
    likelihoods = padded_zeros(joined.shape[1], n_types, np.float32)
    by_word = word_shares[:, : joined.shape[1]].T
    likelihoods[:, :n_types] = by_word / by_word.max(axis=1, keepdims=True)
    shares = padded_zeros(n_streets, n_types, np.float32)
    cuts = np.searchsorted(indptr, np.arange(0, joined.nnz, _CELLS_PER_TASK // shares.shape[1]))
    bounds = np.unique(np.append(cuts, n_streets))

    def infer(own: slice, _: Progress) -> None:
        _iterate_cvb0(
            indptr[own.start : own.stop + 1], joined.indices, joined.data, modality_of, likelihoods,
            factors[own], own_factors[own], np.float32(alpha), shares[own],
        )  # fmt: skip

    in_threads(infer, list(map(slice, bounds[:-1], bounds[1:])), progress, n_jobs)
    return shares[:, :n_types]


@njit(cache=True, nogil=True)
def _iterate_cvb0(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    modality_of: np.ndarray,
    likelihoods: np.ndarray,
    factors: np.ndarray,
    own_factors: np.ndarray,
    alpha: np.float32,
    shares: np.ndarray,
) -> None:
    """Update each street until it converges, and write its `shares`."""
    n_modalities, width = factors.shape[1], shares.shape[1]
    # For the current street: its words' type probabilities, and its expected counts before and after a pass.
    posteriors = np.empty((np.diff(starts).max(), width), np.float32)
    expected, updated = np.empty((2, n_modalities, width), np.float32)
    # The other modalities' part of eq. 2 for each modality, the street's shares, and one word's weights.
    others, mixed, weights = np.empty_like(expected), np.empty_like(shares[:1]), np.empty_like(shares[:1])
    sources = np.arange(n_modalities**2).reshape(n_modalities, -1) % n_modalities
    for street in np.flatnonzero(factors.sum(axis=1)):
        first, size = starts[street], starts[street + 1] - starts[street]
        other_factors = factors[street] * (np.float32(1) - np.eye(n_modalities, dtype=np.float32))
        posteriors[:size] = updated[:] = 0
        for iteration in range(MAX_PASSES):
            # All words are updated from the same counts, so their order plays no part.
            expected, updated = updated, expected
            updated[:] = 0
            mix_counts(expected, sources, other_factors, alpha, others)
            # Later passes average with the last, or two words would swap their types for ever.
            damping = splat(0.5 if iteration else 1.0)
            for entry in range(size):
                word, count = words[first + entry], splat(counts[first + entry])
                own, sums = modality_of[word], splat(0.0)
                for column in range(0, width, LANES):
                    term = load(expected, own, column) - load(posteriors, entry, column) + splat(alpha)
                    term = term * splat(own_factors[street, own]) + load(others, own, column)
                    store(weights, 0, column, term * load(likelihoods, word, column))
                    sums = sums + load(weights, 0, column)
                scale = splat(np.float32(1) / total(sums))
                for column in range(0, width, LANES):
                    posterior = (load(posteriors, entry, column) + load(weights, 0, column) * scale) * damping
                    store(posteriors, entry, column, posterior)
                    store(updated, own, column, load(updated, own, column) + posterior * count)
            mix_counts(updated, sources[:1], factors[street : street + 1], alpha, mixed)
            moved = splat(0.0)
            for column in range(0, width, LANES):
                change = load(mixed, 0, column) - load(shares, street, column)
                moved = moved + change * change
                store(shares, street, column, load(mixed, 0, column))
            if total(moved) < TOLERANCE**2:
                break
