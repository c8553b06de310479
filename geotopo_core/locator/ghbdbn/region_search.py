"""Find the most similar training photos in a region, for eq. 15."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...defaults import ghbdbn as defaults
from ..neighbours import insert_sorted


class RegionIndex(NamedTuple):
    """The training photos, each with its region and its distribution's largest `shares`, at `columns`."""

    lonlat: np.ndarray
    regions: np.ndarray
    columns: np.ndarray
    shares: np.ndarray

    def check(self, width: int) -> None:
        """Raise ValueError if the arrays disagree, since compiled code does not check bounds."""
        if self.columns.shape != self.shares.shape or len(set(map(len, self))) > 1:
            raise ValueError("its photos' arrays differ in length")
        if not 0 <= self.columns.min() <= self.columns.max() < width:
            raise ValueError("its photos name topics that it lacks")


def largest_shares(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and values of each row's few largest entries, which the index keeps."""
    kept = min(defaults.KEPT_SHARES, shares.shape[1])
    columns = np.argpartition(shares, -kept, axis=1)[:, -kept:]
    return columns.astype(np.uint16), np.take_along_axis(shares, columns, axis=1)


@njit(cache=True, nogil=True, fastmath=True)
def similar_in_regions(
    index: RegionIndex, members: np.ndarray, bounds: np.ndarray, queries: np.ndarray, count: int
) -> tuple:
    """Return each query's neighbours among `members[start:stop]` by its `bounds`, and their similarities.

    Similarity is one minus the Jensen-Shannon divergence in bits.
    That never exceeds the sum of sqrt(p q), which rules out most photos without a logarithm.
    """
    neighbours, similarities = np.full((len(queries), count), -1), np.full((len(queries), count), -1.0)
    columns, shares = index.columns, index.shares
    for query in range(len(queries)):
        query_shares, found, best = queries[query], neighbours[query], similarities[query]
        for photo in members[bounds[query, 0] : bounds[query, 1]]:
            upper_bound = np.float32(0)
            for entry in range(columns.shape[1]):
                upper_bound += np.sqrt(query_shares[columns[photo, entry]] * shares[photo, entry])
            if upper_bound <= best[-1]:
                continue
            similarity = 0.0
            for entry in range(columns.shape[1]):
                p, q = np.float64(query_shares[columns[photo, entry]]), np.float64(shares[photo, entry])
                if p > 0 and q > 0:
                    similarity += (p * np.log(1 + q / p) + q * np.log(1 + p / q)) / np.log(4)
            if similarity > best[-1]:
                insert_sorted(found, best, photo, similarity)
    return neighbours, similarities
