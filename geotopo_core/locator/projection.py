"""Reduce vectors by PCA, so that the dot product of two of them is a useful cosine similarity."""

from typing import NamedTuple

import numpy as np

from ..utils.arrays import unit_rows
from .collection import Collection

# The components that are kept of a visual vector.
VISUAL_COMPONENTS = 64
# The most rows to which a projection is fitted.
MAX_SAMPLE = 5_000
_BLOCK = 2_048


class Projection(NamedTuple):
    """Standardisation, PCA, half whitening (division by the fourth root of the variance), and unit length."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, sample: np.ndarray, n_components: int, rng: np.random.Generator) -> "Projection":
        """Fit to float32 rows by a randomised range finder, which is far faster than a full decomposition."""
        if len(sample) < 2:
            return cls(np.zeros(0, np.float32), np.zeros((0, 0), np.float32))
        mean, deviation = sample.mean(axis=0), sample.std(axis=0)
        varies = deviation > 1e-5 * np.abs(mean) + 1e-20
        scale = np.divide(1, deviation, out=np.zeros_like(mean), where=varies)
        sample = (sample - mean) * scale
        basis = rng.standard_normal((len(mean), min(n_components + 16, len(mean))), np.float32)
        for _ in range(2):
            basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
        reduced = sample @ basis
        variances, rotation = np.linalg.eigh(reduced.T @ reduced / len(sample))
        best = np.argsort(-variances)[:n_components]
        variances, rotation = np.maximum(variances[best], 0), rotation[:, best]
        axes = scale[:, None] * (basis @ rotation) / (variances + 1e-3 * variances[0] + 1e-12) ** 0.25
        return cls(mean, axes.astype(np.float32))

    @classmethod
    def fit_visual(cls, photos: Collection, random_state: int) -> "Projection":
        rng = np.random.default_rng(random_state)
        rows = rng.permutation(np.flatnonzero(photos.has_visual))[:MAX_SAMPLE]
        return cls.fit(photos.visual[rows], VISUAL_COMPONENTS, rng)

    def transform(self, vectors: np.ndarray) -> np.ndarray:
        return unit_rows((vectors - self.mean) @ self.axes)

    def transform_visual(self, photos: Collection) -> np.ndarray:
        """Return each photo's embedding, which is zero if the photo has no visual vector."""
        embeddings = np.zeros((len(photos), self.axes.shape[1]), np.float32)
        rows = np.flatnonzero(photos.has_visual) if embeddings.size else np.zeros(0, int)
        for begin in range(0, len(rows), _BLOCK):
            block = rows[begin : begin + _BLOCK]
            embeddings[block] = self.transform(photos.visual[block])
        return embeddings
