import numpy as np
import pytest
from scipy import sparse

from geotopo_core.utils import products
from geotopo_core.utils.products import product


def scattered(rng, shape, count, kind):
    at = [rng.integers(size, size=count) for size in shape]
    return sparse.csr_matrix((rng.integers(-2, 3, count).astype(kind), at), shape)


@pytest.mark.parametrize("kind", [np.int32, np.float32])
@pytest.mark.parametrize("width", [1, 63, 64, 65, 4096, 9000])
def test_a_product_is_scipys_sorted_and_without_zeros(kind, width, monkeypatch):
    monkeypatch.setattr(products, "_ENTRIES_PER_TASK", 50)
    rng = np.random.default_rng(width)
    left, right = scattered(rng, (200, 40), 400, kind), scattered(rng, (40, width), 600, kind)
    found, expected = product(left, right), (left @ right).sorted_indices()
    assert found.dtype == kind and found.shape == expected.shape
    for part in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(found, part), getattr(expected, part))


@pytest.mark.parametrize("shape", [(0, 3, 4), (2, 0, 4), (2, 3, 0)])
def test_an_empty_factor_gives_an_empty_product(shape):
    found = product(*(sparse.csr_matrix(sides, dtype=np.float32) for sides in (shape[:2], shape[1:])))
    assert (found.shape, found.nnz) == (shape[::2], 0)
