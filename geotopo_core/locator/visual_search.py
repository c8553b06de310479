"""Visual vectors made comparable, and the search for the photos that look most alike."""

from typing import NamedTuple

import numpy as np

from ..utils.arrays import unit_rows
from .collection import Collection
from .neighbours import keep_largest

WIDTH = 64
_SAMPLE = 5_000
_BLOCK = 2_048


class Projection(NamedTuple):
    """Standardises, keeps the main axes, evens their variances half-way and scales to length 1."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def learn(cls, photos: Collection, random_state: int) -> "Projection":
        rng = np.random.default_rng(random_state)
        sample = photos.visual[rng.permutation(np.flatnonzero(photos.has_visual))[:_SAMPLE]]
        if len(sample) < 2:
            return cls(np.zeros(0, np.float32), np.zeros((0, 0), np.float32))
        mean, deviation = sample.mean(axis=0), sample.std(axis=0)
        scale = np.divide(
            1, deviation, out=np.zeros_like(mean), where=deviation > 1e-5 * np.abs(mean) + 1e-20
        )
        sample = (sample - mean) * scale
        # A randomised range finder: a full decomposition of 2,048 columns takes seconds.
        basis = rng.standard_normal((sample.shape[1], min(WIDTH + 16, sample.shape[1])), np.float32)
        for _ in range(2):
            basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
        reduced = sample @ basis
        variances, turn = np.linalg.eigh(reduced.T @ reduced / len(sample))
        variances, turn = np.maximum(variances[::-1][:WIDTH], 0), turn[:, ::-1][:, :WIDTH]
        axes = scale[:, None] * (basis @ turn) / (variances + 1e-3 * variances[0] + 1e-12) ** 0.25
        return cls(mean, axes.astype(np.float32))

    def __call__(self, photos: Collection) -> np.ndarray:
        """One row a photo; zeros for a photo without a vector."""
        embeddings = np.zeros((len(photos), self.axes.shape[1]), np.float32)
        rows = np.flatnonzero(photos.has_visual) if embeddings.size else np.zeros(0, int)
        for begin in range(0, len(rows), _BLOCK):
            block = rows[begin : begin + _BLOCK]
            embeddings[block] = unit_rows((photos.visual[block] - self.mean) @ self.axes)
        return embeddings


def most_alike(queries: np.ndarray, embeddings: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest rows of `embeddings`, best first and padded with -1, and their cosines."""
    rows = np.full((len(queries), count), -1, np.int64)
    cosines = np.zeros((len(queries), count), np.float32)
    if queries.any():
        for begin in range(0, len(embeddings), _BLOCK):
            keep_largest(queries @ embeddings[begin : begin + _BLOCK].T, begin, rows, cosines)
    return rows, cosines
