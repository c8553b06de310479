"""The type shares of new streets, given fixed word shares.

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
# A street has settled when a pass moves its shares by less than this Euclidean distance.
TOLERANCE = 1e-3
_CELLS_PER_TASK = 4_000_000


def infer_shares(
    matrices: Sequence[sparse.csr_array],
    word_shares: Sequence[np.ndarray],
    weights: np.ndarray,
    alpha: float,
    n_jobs: int | None,
    progress: Progress,
) -> np.ndarray:
    """Streets x types, unnormalised, and zero for a street without a word."""
    n_types, n_streets = len(word_shares[0]), matrices[0].shape[0]
    lengths = street_lengths(matrices)
    street_weights = modality_weights(lengths, weights)
    factors = (street_weights / (lengths + n_types * alpha)).astype(np.float32)
    steps = (street_weights / (np.maximum(lengths, 1) - 1 + n_types * alpha)).astype(np.float32)
    joined = sparse.hstack(matrices, format="csr")
    indptr = joined.indptr.astype(np.int64)
    modality_of = np.repeat(np.arange(len(matrices)), [matrix.shape[1] for matrix in matrices])
    likelihoods = padded_zeros(joined.shape[1], n_types, np.float32)
    by_word = np.hstack(list(word_shares)).T
    likelihoods[:, :n_types] = by_word / by_word.max(axis=1, keepdims=True)
    shares = padded_zeros(n_streets, n_types, np.float32)
    cuts = np.searchsorted(indptr, np.arange(0, joined.nnz, _CELLS_PER_TASK // shares.shape[1]))
    bounds = np.unique(np.append(cuts, n_streets))

    def infer(own: slice, _: Progress) -> None:
        starts = indptr[own.start : own.stop + 1]
        _settle(
            starts, joined.indices, joined.data, modality_of, likelihoods, factors[own], steps[own],
            np.float32(alpha), padded_zeros(np.diff(starts).max(), n_types, np.float32),
            padded_zeros(len(matrices) + 1, n_types, np.float32), shares[own],
        )  # fmt: skip

    in_threads(infer, list(map(slice, bounds[:-1], bounds[1:])), progress, n_jobs)
    return shares[:, :n_types]


@njit(cache=True, nogil=True)
def _settle(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    modality_of: np.ndarray,
    likelihoods: np.ndarray,
    factors: np.ndarray,
    steps: np.ndarray,
    alpha: np.float32,
    beliefs: np.ndarray,
    expected: np.ndarray,
    shares: np.ndarray,
) -> None:
    """`beliefs` has a row for each word of the street in hand, `expected` its counts per modality."""
    n_modalities, width = factors.shape[1], shares.shape[1]
    for street in range(len(shares)):
        first, size = starts[street], starts[street + 1] - starts[street]
        if not factors[street].any():
            continue
        beliefs[:size] = 0
        expected[:] = 0
        for turn in range(MAX_PASSES):
            # All words are updated from the same counts, so their order plays no part.
            for entry in range(size):
                word = words[first + entry]
                own = modality_of[word]
                sums = splat(0.0)
                for column in range(0, width, LANES):
                    others = load(expected, own, column) - load(beliefs, entry, column)
                    mixed = (others + splat(alpha)) * splat(steps[street, own])
                    for modality in range(n_modalities):
                        if modality != own:
                            term = load(expected, modality, column) + splat(alpha)
                            mixed = mixed + term * splat(factors[street, modality])
                    weights = mixed * load(likelihoods, word, column)
                    sums = sums + weights
                    if turn > 0:
                        store(expected, n_modalities, column, weights)
                    else:
                        store(beliefs, entry, column, weights)
                scale = splat(np.float32(1) / total(sums))
                for column in range(0, width, LANES):
                    belief = load(beliefs, entry, column)
                    if turn > 0:
                        # Half a step: two words would otherwise swap their beliefs for ever.
                        belief = (belief + load(expected, n_modalities, column) * scale) * splat(0.5)
                    else:
                        belief = belief * scale
                    store(beliefs, entry, column, belief)
            expected[:] = 0
            for entry in range(size):
                own, count = modality_of[words[first + entry]], splat(counts[first + entry])
                for column in range(0, width, LANES):
                    added = load(expected, own, column) + load(beliefs, entry, column) * count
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
