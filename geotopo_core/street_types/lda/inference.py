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
        starts = indptr[own.start : own.stop + 1]
        _iterate_cvb0(
            starts, joined.indices, joined.data, modality_of, likelihoods, factors[own], own_factors[own],
            np.float32(alpha), padded_zeros(np.diff(starts).max(), n_types, np.float32),
            padded_zeros(len(matrices) + 1, n_types, np.float32), shares[own],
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
    posteriors: np.ndarray,
    expected: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Update each street until it converges, and write its `shares`.

    Two arrays are working memory for the current street: `posteriors`, the type probabilities of each of its
    words, and `expected`, its expected counts in each modality, above a spare row for one word's weights.
    """
    n_modalities, width = factors.shape[1], shares.shape[1]
    for street in range(len(shares)):
        first, size = starts[street], starts[street + 1] - starts[street]
        if not factors[street].any():
            continue
        posteriors[:size] = 0
        expected[:] = 0
        for iteration in range(MAX_PASSES):
            # Later passes average with the last, or two words would swap their types for ever.
            damping = splat(0.5 if iteration else 1.0)
            # All words are updated from the same counts, so their order plays no part.
            for entry in range(size):
                word = words[first + entry]
                own = modality_of[word]
                sums = splat(0.0)
                for column in range(0, width, LANES):
                    others = load(expected, own, column) - load(posteriors, entry, column)
                    mixed = (others + splat(alpha)) * splat(own_factors[street, own])
                    for modality in range(n_modalities):
                        if modality != own:
                            term = load(expected, modality, column) + splat(alpha)
                            mixed = mixed + term * splat(factors[street, modality])
                    weights = mixed * load(likelihoods, word, column)
                    sums = sums + weights
                    store(expected, n_modalities, column, weights)
                scale = splat(np.float32(1) / total(sums))
                for column in range(0, width, LANES):
                    updated = load(expected, n_modalities, column) * scale
                    store(posteriors, entry, column, (load(posteriors, entry, column) + updated) * damping)
            expected[:] = 0
            for entry in range(size):
                own, count = modality_of[words[first + entry]], splat(counts[first + entry])
                for column in range(0, width, LANES):
                    added = load(expected, own, column) + load(posteriors, entry, column) * count
                    store(expected, own, column, added)
            moved = splat(0.0)
            for column in range(0, width, LANES):
                mixed = splat(0.0)
                for modality in range(n_modalities):
                    term = load(expected, modality, column) + splat(alpha)
                    mixed = mixed + term * splat(factors[street, modality])
                change = mixed - load(shares, street, column)
                moved = moved + change * change
                store(shares, street, column, mixed)
            if total(moved) < TOLERANCE**2:
                break
