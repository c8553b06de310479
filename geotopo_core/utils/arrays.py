"""Small steps on arrays that several packages take."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def objects(values: Sequence[Any]) -> np.ndarray:
    """One element for each value. `np.array` would look inside values that are sequences."""
    return np.fromiter(values, object, len(values))


def row_sums(matrix: Any) -> np.ndarray:
    """Of a sparse matrix, in its own type and faster than its `sum`."""
    return matrix @ np.ones(matrix.shape[1], matrix.dtype)


def with_values(matrix: Any, values: np.ndarray) -> Any:
    """A CSR matrix with other values in the same places. The two share those, so neither may be changed."""
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """A row of zeros stays one."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def top_indices(values: np.ndarray, count: int) -> np.ndarray:
    """Where the largest values of each row are, the largest first; a tie goes to the earlier."""
    return np.argsort(-values, kind="stable")[..., :count]


def count_up(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each index as often as its count, and beside it 0, 1, 2... for its repeats."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
