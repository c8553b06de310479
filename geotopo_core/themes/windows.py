"""Pool counts over the stretch of network that lies within a walking distance of each road."""

import numba
import numpy as np
from scipy import sparse

from ..network.roads import Roads


def network_windows(roads: Roads, narrow_m: float, wide_m: float) -> sparse.csr_matrix:
    """Return roads x roads: the share of each road within two distances of a road's middle, along streets.

    The real part is for `narrow_m` and the imaginary part for `wide_m`, so that one sparse product pools
    over both. A road lies wholly in its own windows.
    """
    ends = roads.junctions
    arms = ends.T.tocsr()
    links = tuple(array.astype(np.int64) for array in (ends.indptr, ends.indices, arms.indptr, arms.indices))
    starts, columns, shares = _search(links, np.maximum(roads.lengths, 1.0), narrow_m, wide_m)
    return sparse.csr_matrix((shares, columns, starts), (len(roads), len(roads)))


def pool_counts(
    counts: sparse.csr_matrix,
    windows: sparse.csr_matrix,
    shares: np.ndarray,
    sources: np.ndarray,
    exposure: np.ndarray,
    min_count: float,
) -> tuple[np.ndarray, ...]:
    """Return row, road, observed and expected count for the entries of `counts @ windows` that stand out.

    A row expects its `shares` of the row `sources` of `exposure`. The full product would not fit in memory.
    """
    places = (counts.indptr, counts.indices, windows.indptr, windows.indices, sources)
    return _pool(
        tuple(np.asarray(each, np.int32) for each in places),
        counts.data,
        windows.data,
        shares,
        exposure,
        min_count,
    )


@numba.njit(cache=True, nogil=True)
def _pool(
    places: tuple[np.ndarray, ...],
    counts: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    exposure: np.ndarray,
    min_count: float,
) -> tuple[np.ndarray, ...]:
    starts, roads, window_starts, window_roads, sources = places
    sums, touched = np.zeros(exposure.shape[1], np.complex64), np.empty(exposure.shape[1] + 1, np.int32)
    found = [(0, 0, 0j, 0j) for _ in range(0)]
    for row in range(len(shares)):
        size = 0
        for entry in range(starts[row], starts[row + 1]):
            for link in range(window_starts[roads[entry]], window_starts[roads[entry] + 1]):
                road, weight = window_roads[link], weights[link]
                touched[size] = road
                size += sums[road].imag == 0
                sums[road] += complex(counts[entry] * weight.real, counts[entry] * weight.imag + 1e-9)
        for road in touched[:size]:
            seen, sums[road] = complex(sums[road]), 0
            if seen.imag >= min_count and seen.real > 0.5:
                expected = shares[row] * complex(exposure[sources[row], road])
                # Within 1.4 standard deviations, the log-likelihood ratio is under 1.
                if seen.real > expected.real + np.sqrt(2 * expected.real):
                    found.append((row, int(road), seen, expected))
    at, values = np.empty((2, len(found)), np.int64), np.empty((2, len(found)), np.complex64)
    for index in range(len(found)):
        at[0, index], at[1, index], values[0, index], values[1, index] = found[index]
    return at[0], at[1], values[0], values[1]


@numba.njit(cache=True, nogil=True)
def _search(
    links: tuple[np.ndarray, ...],
    lengths: np.ndarray,
    narrow: float,
    radius: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run Dijkstra's algorithm from each road's middle. A window is so small that a heap does not pay."""
    end_starts, ends, arm_starts, arms = links  # Each road's junctions, and each junction's roads.
    count = len(lengths)
    starts = np.zeros(count + 1, np.int64)
    columns, shares = np.empty(2 * count, np.int32), np.empty(2 * count, np.complex64)
    left = np.zeros(len(arm_starts))  # The metres that remain of the radius at each junction.
    queue, slot, size = np.empty(len(left), np.int64), np.full(count, -1), 0
    for origin in range(count):
        if size + count > len(columns):
            columns, shares = np.concatenate((columns, columns)), np.concatenate((shares, shares))
        first, reached, settled = size, 0, 0
        columns[size], shares[size], slot[origin] = origin, 1 + 1j, size
        size += 1
        if radius > lengths[origin] / 2:
            for junction in ends[end_starts[origin] : end_starts[origin + 1]]:
                left[junction], queue[reached] = radius - lengths[origin] / 2, junction
                reached += 1
        while settled < reached:
            for index in range(settled + 1, reached):
                if left[queue[index]] > left[queue[settled]]:
                    queue[index], queue[settled] = queue[settled], queue[index]
            here = queue[settled]
            settled += 1
            for road in arms[arm_starts[here] : arm_starts[here + 1]]:
                if slot[road] < first:
                    columns[size], shares[size], slot[road] = road, 0, size
                    size += 1
                reach = complex(max(left[here] - radius + narrow, 0.0), left[here])
                share = shares[slot[road]] + reach * (1 / lengths[road])
                shares[slot[road]] = complex(min(share.real, 1.0), min(share.imag, 1.0))
                for junction in ends[end_starts[road] : end_starts[road + 1]]:
                    if left[here] - lengths[road] > left[junction]:
                        if left[junction] == 0:
                            queue[reached] = junction
                            reached += 1
                        left[junction] = left[here] - lengths[road]
        for index in range(reached):
            left[queue[index]] = 0
        starts[origin + 1] = size
    return starts, columns[:size], shares[:size]
