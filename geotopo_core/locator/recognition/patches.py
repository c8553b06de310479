"""Unpack the binary patch codes of `photos.dinov2`, and match those of two photos."""

import numpy as np
from numba import njit

from ...defaults.photos import N_HEADS, N_PATCHES

N_BITS = 64 * N_HEADS
# Two matches agree if they are at most this many patches apart, and keep their offset to within one patch
# plus this share of it, which allows for a change of scale.
_WINDOW, _SCALE_TOLERANCE = 4, 0.25
# A match with this many agreeing ones counts in full.
_FULL_SUPPORT = 22


def has_patches(patches: np.ndarray) -> np.ndarray:
    """Return which rows hold codes. Those of unreadable photos are zero."""
    return patches[:, -8:].any(axis=1)


def patch_bits(codes: np.ndarray) -> np.ndarray:
    """Return one photo's codes as zeros and ones, with shape (N_PATCHES, N_BITS)."""
    by_patch = codes[:-8].reshape(N_HEADS, N_PATCHES, 8).transpose(1, 0, 2)
    return np.unpackbits(by_patch.reshape(N_PATCHES, -1), axis=1).astype(np.float32)


@njit(cache=True, nogil=True, inline="always")
def _popcount(x: np.uint64) -> np.uint64:
    """Count the set bits. The compiler turns this pattern into one instruction."""
    x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
    x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
    x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (x * np.uint64(0x0101010101010101)) >> np.uint64(56)


@njit(cache=True, nogil=True)
def match_patches(query: np.ndarray, references: np.ndarray) -> tuple:
    """Match each patch of the query to its nearest in each reference. The codes are viewed as uint64.

    Return two arrays of shape (n_references, N_PATCHES): the Hamming distances, and the geometric support
    from 0 to 1. Only mutual nearest neighbours have support, from the mutual matches around them that agree.
    """
    distances, support = np.empty((2, len(references), N_PATCHES), np.float32)
    row, nearest, column_min = np.empty((3, N_PATCHES), np.int32)
    matches = np.empty((N_PATCHES, 5), np.int32)
    query_width = max(int(np.int64(query[-1])), 1)
    for at, reference in enumerate(references):
        width = max(int(np.int64(reference[-1])), 1)
        column_min[:] = N_BITS
        for i in range(N_PATCHES):
            row[:] = 0
            for head in range(N_HEADS):
                code, others = query[head * N_PATCHES + i], reference[head * N_PATCHES :]
                for j in range(N_PATCHES):
                    row[j] += np.int32(_popcount(code ^ others[j]))
            # The distance and the index in one number, so that the loop has no branch.
            best = np.int32(2**30)
            for j in range(N_PATCHES):
                best, column_min[j] = min(best, np.int32(row[j] * 512 + j)), min(column_min[j], row[j])
            distances[at, i], nearest[i] = divmod(best, 512)
        n_matches = 0
        for i in range(N_PATCHES):
            support[at, i] = 0
            if distances[at, i] <= column_min[nearest[i]]:
                y, x = divmod(i, query_width)
                other_y, other_x = divmod(nearest[i], width)
                matches[n_matches] = i, x, y, other_x - x, other_y - y
                n_matches += 1
        for a in range(n_matches):
            n_agreeing = -1
            for b in range(n_matches):
                dx, dy = abs(matches[a, 1] - matches[b, 1]), abs(matches[a, 2] - matches[b, 2])
                n_agreeing += (
                    max(dx, dy) <= _WINDOW
                    and abs(matches[a, 3] - matches[b, 3]) <= 1 + _SCALE_TOLERANCE * dx
                    and abs(matches[a, 4] - matches[b, 4]) <= 1 + _SCALE_TOLERANCE * dy
                )
            support[at, matches[a, 0]] = min(n_agreeing / _FULL_SUPPORT, 1)
    return distances, support
