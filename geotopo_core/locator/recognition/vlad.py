"""VLAD (Jégou et al. 2010): one short descriptor of a photo's patches, for a fast first search."""

from typing import NamedTuple

import numpy as np

from ...progress import Progress
from ...utils.arrays import unit_rows
from ..projection import Projection
from .patches import patch_bits

# The components of a patch, the centres of the vocabulary, and the components of a descriptor.
_PATCH_COMPONENTS, _N_CENTRES, _N_COMPONENTS = 128, 64, 256
# The photos to which the vocabulary and the descriptors' PCA are fitted.
_VOCABULARY_PHOTOS, _PCA_PHOTOS = 200, 2_000
_KMEANS_ITERATIONS, _BLOCK = 8, 128
# The components of a unit descriptor rarely pass a quarter, so this fills an int8.
_INT8_SCALE = 500


class Vlad(NamedTuple):
    """The PCA of patches, their k-means centres, and the PCA of the residuals from those."""

    patch_mean: np.ndarray
    patch_axes: np.ndarray
    centres: np.ndarray
    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(
        cls, patches: np.ndarray, rows: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> "Vlad":
        """Fit to a sample of the `rows` of `patches`."""
        rows = rng.permutation(rows)
        bits = np.concatenate([patch_bits(patches[row]) for row in rows[:_VOCABULARY_PHOTOS]])
        patch_pca = Projection.fit(bits, _PATCH_COMPONENTS, rng)
        sample = patch_pca.transform(bits)
        centres = rng.choice(sample, _N_CENTRES)
        for _ in progress.paused().each(range(_KMEANS_ITERATIONS)):
            members = _nearest_centres(sample, centres)
            centres = members @ sample / np.maximum(members.sum(axis=1, keepdims=True), 1)
        residuals = [
            _residuals(patches[row], patch_pca, centres) for row in progress.each(rows[:_PCA_PHOTOS])
        ]
        return cls(*patch_pca, centres, *Projection.fit(np.array(residuals), _N_COMPONENTS, rng))

    def transform(self, patches: np.ndarray, progress: Progress) -> np.ndarray:
        """Return an int8 descriptor for each row of patch codes."""
        patch_pca, pca = Projection(self.patch_mean, self.patch_axes), Projection(self.mean, self.axes)
        descriptors = np.empty((len(patches), self.axes.shape[1]), np.int8)
        for rows in progress.slices(len(patches), _BLOCK):
            residuals = np.array([_residuals(codes, patch_pca, self.centres) for codes in patches[rows]])
            descriptors[rows] = np.clip(np.rint(pca.transform(residuals) * _INT8_SCALE), -127, 127)
        return descriptors


def _nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return a 0/1 matrix of centres by points."""
    nearest = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
    return (np.arange(len(centres))[:, None] == nearest).astype(np.float32)


def _residuals(codes: np.ndarray, patch_pca: Projection, centres: np.ndarray) -> np.ndarray:
    """Return the summed residuals of each centre's patches, each at unit length, as one vector."""
    points = patch_pca.transform(patch_bits(codes))
    members = _nearest_centres(points, centres)
    return unit_rows(members @ points - members.sum(axis=1, keepdims=True) * centres).ravel()
