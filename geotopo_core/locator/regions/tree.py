"""The tree of regions: Gaussians in tangent planes, with normal-inverse-Wishart updates (eqs. 4 and 6 to 8).

Places are unit vectors. A region's plane is the equal-area azimuthal projection about its mean, so a density
in the plane is a density on the globe. Covariances are 3 x 3, and flat along the mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...defaults import ghbdbn as defaults
from ...defaults.ghbdbn import Priors
from ...geodesy import sphere

_TINY = 1e-30


@dataclass(eq=False)
class Regions:
    """Nodes in order of level, the root first. All leaves are at the last level.

    `count` is a node's photos, `mean` and `covariance` its Gaussian on the unit sphere, `shares` its topic
    shares and `tags` the tags that set it apart.
    """

    parent: np.ndarray
    level: np.ndarray
    count: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    shares: np.ndarray
    tags: list[list[str]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.parent)

    @property
    def depth(self) -> int:
        return int(self.level[-1])

    @property
    def lonlat(self) -> np.ndarray:
        return sphere.to_lonlat(self.mean)

    def at(self, level: int) -> np.ndarray:
        return np.flatnonzero(self.level == level)

    def paths(self, leaves: np.ndarray) -> list[np.ndarray]:
        """Return, for each level from the root down, the ancestor of each of `leaves`."""
        return ancestors(self.parent, leaves, self.depth)

    def log_prior(self, branching: float) -> np.ndarray:
        """Return each node's log probability under the nested Chinese restaurant process (eq. 5)."""
        logs = np.zeros(len(self))
        for level in range(1, self.depth + 1):
            nodes = self.at(level)
            above = self.parent[nodes]
            logs[nodes] = logs[above] + np.log(self.count[nodes] / (self.count[above] + branching))
        return logs


def ancestors(parent: np.ndarray, nodes: np.ndarray, count: int) -> list[np.ndarray]:
    """Return `count` generations of the nodes' ancestors, the oldest first, and then the nodes."""
    return [*ancestors(parent, parent[nodes], count - 1), nodes] if count else [nodes]


def fit_regions(
    levels: Sequence[np.ndarray], points: np.ndarray, priors: Priors
) -> tuple[Regions, np.ndarray]:
    """Fit a Gaussian to each region. Return the tree, and each photo's leaf in it.

    `levels` has, for each level below the root, a label for each photo. Photos with one label share a parent.
    """
    nodes, parent, level = np.zeros(len(points), np.int64), np.array([-1]), np.array([0])
    count, mean, scatter = summarise(points, nodes, 1)
    # Isotropic, which makes it a von Mises-Fisher distribution: the whole globe has no one plane.
    covariance = _isotropic(mean, np.trace(scatter[0]) / (2 * count[0]))
    for depth, labels in enumerate(levels, 1):
        _, first, groups = np.unique(labels, return_index=True, return_inverse=True)
        above, nodes = nodes[first], len(parent) + groups
        summary = summarise(points, groups, len(above))
        means, covariances = posterior(*summary, mean[above], covariance[above], priors)
        parent, level = np.append(parent, above), np.append(level, np.full(len(above), depth))
        count = np.append(count, summary[0])
        mean, covariance = np.vstack([mean, means]), np.vstack([covariance, covariances])
    return Regions(parent, level, count, mean, covariance, np.zeros((len(parent), 0))), nodes


def summarise(points: np.ndarray, groups: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each group's count, mean direction and scatter matrix (eq. 8)."""
    centre = direction(np.stack([np.bincount(groups, axis, size) for axis in points.T], axis=1))
    offsets = np.ascontiguousarray(to_plane(points, centre[groups]).T)
    scatter = np.empty((size, 3, 3))
    for i, j in zip(*np.triu_indices(3), strict=True):
        scatter[:, i, j] = scatter[:, j, i] = np.bincount(groups, offsets[i] * offsets[j], size)
    return np.bincount(groups, minlength=size), centre, scatter


def posterior(
    count: np.ndarray,
    centre: np.ndarray,
    scatter: np.ndarray,
    parent_mean: np.ndarray,
    parent_covariance: np.ndarray,
    priors: Priors,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior mean and covariance (eqs. 6 and 7), with the parent's Gaussian as the prior."""
    shrinkage = priors.mean_strength / (priors.mean_strength + count)
    offset = to_plane(parent_mean, centre)
    scale = priors.shrink * _transport(parent_covariance, parent_mean, centre) + scatter
    scale += (shrinkage * count)[:, None, None] * offset[:, :, None] * offset[:, None, :]
    mean = from_plane(shrinkage[:, None] * offset, centre)
    covariance = _transport(scale * predictive_factor(count, priors)[:, None, None], centre, mean)
    return mean, covariance + _isotropic(mean, 0)


def predictive_factor(count: np.ndarray, priors: Priors) -> np.ndarray:
    """Return the factor from the scale matrix H to the covariance (eq. 6), after `count` photos."""
    strength = priors.mean_strength + count
    return (strength + 1) / (strength * (priors.freedom + count - 1))


def principal_axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each Gaussian's two standard deviations, and their directions with shape (n, 2, 3)."""
    variances, directions = np.linalg.eigh(covariance)
    return np.sqrt(variances[:, 1:]), directions[:, :, 1:].transpose(0, 2, 1)


def direction(vectors: np.ndarray) -> np.ndarray:
    """Scale to unit length. A zero vector, such as the sum of two antipodes, becomes the North Pole."""
    vectors = vectors + np.array([0, 0, _TINY])
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def to_plane(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Project unit vectors to the equal-area tangent plane at `centre`."""
    cosine = np.einsum("...i,...i->...", points, centre)[..., None]
    return (points - cosine * centre) * np.sqrt(2 / np.maximum(1 + cosine, 1e-12))


def from_plane(offsets: np.ndarray, centre: np.ndarray) -> np.ndarray:
    squares = np.minimum((offsets**2).sum(axis=-1, keepdims=True), 4)
    return centre * (1 - squares / 2) + offsets * np.sqrt(1 - squares / 4)


def _transport(covariance: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Move covariances between tangent planes by parallel transport, a reflection at the midpoint."""
    middle = start + stop
    middle = middle / (np.linalg.norm(middle, axis=-1, keepdims=True) + _TINY)
    mirror = np.eye(3) - 2 * middle[:, :, None] * middle[:, None, :]
    return mirror @ covariance @ mirror


def _isotropic(mean: np.ndarray, variance: float) -> np.ndarray:
    """Return an isotropic covariance, with a floor so that photos on one spot keep a region's area."""
    variance += (defaults.MIN_REGION_SPREAD_M / sphere.EARTH_RADIUS_M) ** 2
    return variance * (np.eye(3) - mean[:, :, None] * mean[:, None, :])
