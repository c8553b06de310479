"""Pool counts over the stretch of network that lies within a walking distance of each road."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from scipy import sparse

from ..network.roads import Roads
from ..progress import Progress

# The entries that a kernel may write in one call, beyond those of one road.
_BUFFER = 1_000_000


class Windows(NamedTuple):
    """Roads x roads, with entries in the same places: the share of each road near another road's middle."""

    narrow: sparse.csr_matrix
    wide: sparse.csr_matrix

    @classmethod
    def along(cls, roads: Roads, narrow_m: float, wide_m: float, progress: Progress) -> "Windows":
        """Measure both distances along the streets. A road lies wholly in its own windows."""
        links = (*_pattern(roads.junctions), *_pattern(roads.junctions.T.tocsr()))
        inputs = links, np.maximum(roads.lengths, 1.0), narrow_m, wide_m
        return cls(*_run_by_road(_search, inputs, (len(roads), len(roads)), progress))

    def pool(
        self, counts: sparse.csr_matrix, limits: tuple[np.ndarray, ...], min_count: float, progress: Progress
    ) -> "Windows":
        """Return both windows times `counts` (roads x subjects), but only where a subject may stand out.

        The whole product would not fit in memory. `limits` are each subject's share and source, and the
        narrow window's total of each source (roads x sources), which give the expected count.
        """
        weights = self.narrow.data, self.wide.data, counts.data.astype(np.float32)
        inputs = (*_pattern(self.wide), *_pattern(counts)), weights, *limits, min_count
        return Windows(*_run_by_road(_pool, inputs, counts.shape, progress))


def _pattern(matrix: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    return np.asarray(matrix.indptr, np.int32), np.asarray(matrix.indices, np.int32)


def _run_by_road(
    kernel: Callable[..., int], inputs: tuple[Any, ...], shape: tuple[int, int], progress: Progress
) -> list[sparse.csr_matrix]:
    """Call a kernel until it has written all rows of two matrices. A call stops at a full buffer."""
    sizes, parts, first = np.zeros(shape[0], np.int32), list[list[np.ndarray]](), 0
    while first < shape[0] or not parts:
        progress.check()
        buffers = tuple(np.empty(_BUFFER + shape[1], kind) for kind in (np.int32, np.float32, np.float32))
        stop = kernel(*inputs, first, sizes, *buffers)
        parts.append([buffer[: sizes[first:stop].sum()].copy() for buffer in buffers])
        first = stop
    columns, *values = map(np.concatenate, zip(*parts, strict=True))
    return [sparse.csr_matrix((each, columns, np.append(0, sizes.cumsum())), shape) for each in values]


@numba.njit(cache=True, nogil=True)
def _search(
    links: tuple[np.ndarray, ...],
    lengths: np.ndarray,
    narrow_m: float,
    wide_m: float,
    first: int,
    sizes: np.ndarray,
    columns: np.ndarray,
    narrow: np.ndarray,
    wide: np.ndarray,
) -> int:
    """Run Dijkstra's algorithm from each road's middle. A window is so small that a heap does not pay."""
    end_starts, ends, arm_starts, arms = links  # Each road's junctions, and each junction's roads.
    left = np.zeros(len(arm_starts), np.float32)  # The metres of the wide radius that remain at a junction.
    queue, slot, size = np.zeros(len(left), np.int32), np.zeros(len(lengths), np.int32), 0
    for origin in range(first, len(lengths)):
        if size > _BUFFER:
            return origin
        start, reached, settled = size, 0, 0
        columns[size], narrow[size], wide[size], slot[origin] = origin, 1, 1, size
        size += 1
        for end in range(end_starts[origin], end_starts[origin + 1] if lengths[origin] < 2 * wide_m else 0):
            left[ends[end]], queue[reached] = wide_m - lengths[origin] / 2, ends[end]
            reached += 1
        while settled < reached:
            for index in range(settled + 1, reached):
                if left[queue[index]] > left[queue[settled]]:
                    queue[index], queue[settled] = queue[settled], queue[index]
            here = queue[settled]
            settled += 1
            for arm in range(arm_starts[here], arm_starts[here + 1]):
                road = arms[arm]
                if not start <= slot[road] < size or columns[slot[road]] != road:
                    columns[size], narrow[size], wide[size], slot[road] = road, 0, 0, size
                    size += 1
                at, inner = slot[road], max(left[here] - wide_m + narrow_m, 0.0)
                narrow[at] = min(narrow[at] + inner / lengths[road], 1.0)
                wide[at] = min(wide[at] + left[here] / lengths[road], 1.0)
                for end in range(end_starts[road], end_starts[road + 1]):
                    if left[here] - lengths[road] > left[ends[end]] + 1e-3:
                        queue[reached] = ends[end]
                        reached += left[ends[end]] == 0
                        left[ends[end]] = left[here] - lengths[road]
        for index in range(reached):
            left[queue[index]] = 0
        sizes[origin] = size - start
    return len(lengths)


@numba.njit(cache=True, nogil=True)
def _pool(
    patterns: tuple[np.ndarray, ...],
    values: tuple[np.ndarray, ...],
    shares: np.ndarray,
    sources: np.ndarray,
    totals: np.ndarray,
    min_count: float,
    first: int,
    sizes: np.ndarray,
    columns: np.ndarray,
    narrow: np.ndarray,
    wide: np.ndarray,
) -> int:
    """Sum the counts in both windows of each road from `first` on. Return the road at which to resume."""
    window_starts, neighbours, count_starts, subjects = patterns
    in_narrow, in_wide, counts = values
    near, around = np.zeros(len(shares), np.float32), np.zeros(len(shares), np.float32)
    touched, seen_at, size = np.zeros(len(shares) + 1, np.int32), np.zeros(len(shares), np.int32), 0
    for road in range(first, len(sizes)):
        if size > _BUFFER:
            return road
        n_touched = 0
        for link in range(window_starts[road], window_starts[road + 1]):
            other, inner, outer = neighbours[link], in_narrow[link], in_wide[link]
            for entry in range(np.uint32(count_starts[other]), np.uint32(count_starts[other + 1])):
                subject = np.uint32(subjects[entry])
                touched[n_touched] = subject
                n_touched += seen_at[subject] <= road
                seen_at[subject] = road + 1
                near[subject] += inner * counts[entry]
                around[subject] += outer * counts[entry]
        for index in range(n_touched):
            subject = np.uint32(touched[index])
            if around[subject] >= min_count and near[subject] > 0.5:
                expected = shares[subject] * totals[road, sources[subject]]
                # Within 1.4 standard deviations, the log-likelihood ratio is under 1.
                if near[subject] > expected + np.sqrt(2 * expected):
                    columns[size], narrow[size], wide[size] = subject, near[subject], around[subject]
                    sizes[road] += 1
                    size += 1
            near[subject] = around[subject] = 0
    return len(sizes)
