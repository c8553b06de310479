"""Products of large sparse matrices, on all cores and without scipy's copies and sorting."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from numba import types
from scipy import sparse

from ..progress import QUIET, Progress
from .parallel import in_threads
from .prefetch import intrinsic

_ENTRIES_PER_TASK = 100_000

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def product(
    left: sparse.csr_matrix, right: sparse.csr_matrix, progress: Progress = QUIET
) -> sparse.csr_matrix:
    """`left @ right`, with sorted columns and no stored zero."""
    kind, (n_rows, width) = np.result_type(left.dtype, right.dtype), (left.shape[0], right.shape[1])
    factors = _rows(left, kind), _rows(right, kind)
    cuts = np.searchsorted(left.indptr, np.arange(_ENTRIES_PER_TASK, left.nnz, _ENTRIES_PER_TASK))
    blocks = list(pairwise([0, *np.unique(cuts).tolist(), n_rows]))

    def in_blocks(kernel: Callable[..., None], out: Any, step: Progress) -> None:
        in_threads(lambda block, _: kernel(*factors, *block, width, out), blocks, step)

    starts = np.zeros(n_rows + 1, np.int64)
    in_blocks(_count, starts[1:], progress.part(0, 0.3))
    size = np.cumsum(starts, out=starts)[-1]
    columns, values = np.empty(size, np.int32), np.empty(size, kind)
    in_blocks(_fill, (starts, columns, values), progress.part(0.3, 1))
    result = sparse.csr_matrix((values, columns, starts), (n_rows, width))
    if not values.all():
        result.eliminate_zeros()
    result.has_canonical_format = True
    return result


def _rows(matrix: sparse.csr_matrix, kind: np.dtype) -> Rows:
    columns, values = matrix.indices.astype(np.int32, copy=False), matrix.data.astype(kind, copy=False)
    return matrix.indptr.astype(np.int64), columns, values


@intrinsic
def _lowest_bit(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, True))

    return types.int64(types.int64), build


@numba.njit(cache=True, nogil=True)
def _count(left: Rows, right: Rows, first: int, stop: int, width: int, sizes: np.ndarray) -> None:
    last_row = np.full(width, -1, np.int32)
    for row in range(first, stop):
        size = 0
        for inner in left[1][left[0][row] : left[0][row + 1]]:
            for entry in range(right[0][inner], right[0][inner + 1]):
                column = np.uint32(right[1][entry])
                size += last_row[column] != row
                last_row[column] = row
        sizes[row] = size


@numba.njit(cache=True, nogil=True)
def _fill(left: Rows, right: Rows, first: int, stop: int, width: int, out: Rows) -> None:
    """A bit marks each column that a row has, and one above it each 64 of those: so they come out sorted."""
    starts, columns, values = out
    sums = np.zeros(width, values.dtype)
    marks, summary = np.zeros((width >> 6) + 1, np.int64), np.zeros((width >> 12) + 1, np.int64)
    for row in range(first, stop):
        for link in range(left[0][row], left[0][row + 1]):
            inner, factor = left[1][link], left[2][link]
            for entry in range(right[0][inner], right[0][inner + 1]):
                column = np.uint32(right[1][entry])
                sums[column] += factor * right[2][entry]
                marks[column >> 6] |= 1 << (column & 63)
                summary[column >> 12] |= 1 << (column >> 6 & 63)
        at = starts[row]
        for high in range(len(summary)):
            while summary[high]:
                low = high << 6 | _lowest_bit(summary[high])
                summary[high] &= summary[high] - 1
                while marks[low]:
                    found = low << 6 | _lowest_bit(marks[low])
                    marks[low] &= marks[low] - 1
                    columns[at], values[at], sums[found] = found, sums[found], 0
                    at += 1
