"""Small helpers for numpy arrays and sparse matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def objects(values: Sequence[Any]) -> np.ndarray:
    """A 1-D object array of the values. `np.array` would unpack values that are sequences."""
    return np.fromiter(values, object, len(values))


def row_sums(matrix: Any) -> np.ndarray:
    """The sum of each row of a sparse matrix, in its own dtype. It is faster than `matrix.sum`."""
    return matrix @ np.ones(matrix.shape[1], matrix.dtype)


def product(left: Any, right: Any) -> Any:
    """`left @ right` for two CSR matrices, with each row's columns sorted."""
    result = left @ right
    result.sort_indices()
    return result


def with_values(matrix: Any, values: np.ndarray) -> Any:
    """A CSR matrix with new values. It shares its indices with `matrix`, so neither may be changed."""
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def first_columns(matrix: Any, count: int) -> Any:
    """The first `count` columns of a sparse matrix, which is not copied if it has no more."""
    return matrix if matrix.shape[1] == count else matrix[:, :count]


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def top_indices(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of each row's `count` largest values, largest first. A tie goes to the lower index."""
    return np.argsort(-values, kind="stable")[..., :count]


def count_up(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each index by its count, and number the repeats: [2, 1] gives [0, 0, 1] and [0, 1, 0]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def row_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The dot product of each row of `a` with the same row of `b`."""
    return np.einsum("ij,ij->i", a, b)


def squared_distances(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The squared distance from each of the rows `a` of `points` to the same one of the rows `b`."""
    offsets = points.take(a, axis=0) - points.take(b, axis=0)
    return row_dots(offsets, offsets)


def rank_in_group(groups: np.ndarray) -> np.ndarray:
    """Number the members of each of the sorted `groups` from 0: [4, 4, 7] gives [0, 1, 0]."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def group_argmax(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The index of the highest score in each group that occurs, in order. A tie goes to the lower index."""
    order = np.lexsort((-scores, groups))
    return order[np.diff(groups[order], prepend=-np.inf) > 0]


def membership(groups: np.ndarray, n_groups: int) -> Any:
    """A sparse 0/1 matrix, shape (n_groups, len(groups)), that sums rows by group. Group -1 is none."""
    from scipy.sparse import csr_matrix

    rows = np.flatnonzero(groups >= 0)
    return csr_matrix((np.ones(len(rows)), (groups[rows], rows)), (n_groups, len(groups)))


def cross_table(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], weights: Any = 1
) -> np.ndarray:
    """Count, or sum the `weights` of, each pair of a row and a column."""
    table = np.zeros(shape, np.result_type(np.asarray(weights), np.int64))
    np.add.at(table, (rows, columns), weights)
    return table


def component_labels(a: np.ndarray, b: np.ndarray, n_nodes: int) -> np.ndarray:
    """The connected component of each node, in a graph whose edges join `a[i]` and `b[i]`."""
    from scipy.sparse import csgraph, csr_matrix

    edges = csr_matrix((np.ones(len(a), bool), (a, b)), (n_nodes, n_nodes))
    return csgraph.connected_components(edges, directed=False)[1].astype(np.int64)


def kd_tree(points: np.ndarray) -> Any:
    """A k-d tree that is quick to build. scipy.spatial is slow to import, so that waits until here."""
    from scipy.spatial import cKDTree

    return cKDTree(points, balanced_tree=False, compact_nodes=False)
