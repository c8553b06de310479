"""Calibrate the footfall model to pedestrian counts, by Gaussian process regression (kriging) on log counts.

The shipped model is the prior mean. The counts set its level, adjust its coefficients, and correct it
near each site. The priors are firm, so that a handful of counts cannot upset the ranking.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from ..defaults import walking as defaults
from ..errors import GeoTopoError, Option
from ..geodesy.ground import to_ecef
from ..io.layer import LayerLike
from ..io.layers import read_layer
from ..io.tables import located
from ..network.matching import match_layers
from ..network.walking import WalkingNetwork
from ..progress import Progress
from ..utils.arrays import row_dots
from .walking_data import number_field

# Prior standard deviations, in natural logs. They are near the maximum likelihood for the training cities.
_LEVEL_SD, _COEFFICIENT_SD, _NOISE_SD = 20.0, 0.2, 0.5
# The standard deviation and the range in metres of each exponential covariance between nearby streets.
_SPATIAL_TERMS = ((0.6, 1100.0), (0.45, 100.0))
# The 80% interval is this many standard deviations wide on each side, before the counts rescale it.
_Z_80 = 1.2816
# That rescaling is shrunk towards none, as if there were this many more counts that needed none.
_PSEUDO_COUNTS = 8
# With this many sites, the corrections to the shipped model are taken at half strength.
_SHRINKAGE_SITES = 20
_N_FOLDS = 5
_ROWS_PER_STEP = 2000


@dataclass(frozen=True, eq=False)
class Counts:
    """Pedestrian counts at distinct sites."""

    logs: np.ndarray  # natural logarithms of the counts
    points: np.ndarray  # ECEF metres, shape (n_sites, 3)
    streets: sparse.csr_matrix  # weights that average the rows at each site, shape (n_sites, n_rows)

    @classmethod
    def read(
        cls, source: LayerLike, field: str | None, network: WalkingNetwork, progress: Progress
    ) -> "Counts":
        """Match counts to the open streets. Repeated counts at one place become their geometric mean."""
        layer, is_open = located(read_layer(source)), network.open_rows
        field = number_field(layer, field, "count_field", defaults.COUNT_FIELDS)
        numbers, rows = layer.numbers(field), np.flatnonzero(is_open)
        lines, quiet = network.streets.streets.take(rows), progress.muted()
        near = match_layers(lines, layer, defaults.COUNT_DISTANCE_M, progress=quiet)
        nearest = match_layers(lines, layer, 2 * defaults.COUNT_DISTANCE_M, nearest=True, progress=quiet)
        at = np.append(near.item, nearest.item), rows[np.append(near.street, nearest.street)]
        streets = sparse.csr_matrix((np.ones(len(at[0])), at), (len(layer), len(is_open))).sign()
        used = np.flatnonzero(np.isfinite(numbers) & (streets.getnnz(axis=1) > 0))
        if not (numbers[used] > 0).any():
            raise GeoTopoError(
                f"Layer '{layer.name}' has no count above 0 in '{field}' within "
                f"{2 * defaults.COUNT_DISTANCE_M:.0f} m of a street that can be walked."
            )
        if len(used) < len(layer):
            progress.warn(
                f"{len(layer) - len(used):,} counts have no number or no street nearby, and are left out."
            )
        points = to_ecef(layer.centres()[used], layer.crs)
        _, first, site = np.unique(np.round(points), axis=0, return_index=True, return_inverse=True)
        if len(first) > defaults.MAX_COUNT_SITES:
            raise GeoTopoError(
                Option("counts"), f" has {len(first):,} sites, and the limit is {defaults.MAX_COUNT_SITES:,}."
            )
        # A count of 0 has no log, and is taken as half the smallest other count.
        logs = np.log(np.maximum(numbers[used], numbers[used][numbers[used] > 0].min() / 2))
        streets = streets[used[first]]
        means = sparse.diags(1 / streets.getnnz(axis=1)) @ streets
        return cls(np.bincount(site.ravel(), logs) / np.bincount(site.ravel()), points[first], means)


class Calibration:
    """The Gaussian process, fitted to `counts`. The prior mean at the sites is `features @ coefficients`."""

    def __init__(self, counts: Counts, features: np.ndarray, coefficients: np.ndarray) -> None:
        self.counts, self.features, self.coefficients = counts, features, coefficients
        covariance = self._covariance(features, counts.points)
        np.fill_diagonal(covariance, self._prior_variance(features))
        self._precision = np.linalg.inv(covariance)
        self._weights = self._precision @ (counts.logs - features @ coefficients)
        # The interval's half-width in standard deviations, from the leave-one-out errors.
        errors, n = np.abs(self._weights) / np.sqrt(np.diag(self._precision)), len(features) - 1
        self._half_width = (n * np.quantile(errors, 0.8) + _PSEUDO_COUNTS * _Z_80) / (n + _PSEUDO_COUNTS)

    def predict(self, features: np.ndarray, points: np.ndarray, progress: Progress) -> np.ndarray:
        """Return the estimate and the ends of its 80% interval, shape (3, n_rows), in the counts' unit."""
        logs = np.empty((3, len(features)))
        for rows in progress.slices(len(features), _ROWS_PER_STEP):
            covariance = self._covariance(features[rows], points[rows])
            explained = row_dots(covariance @ self._precision, covariance)
            sd = np.sqrt(self._prior_variance(features[rows]) - explained)
            mean = features[rows] @ self.coefficients + covariance @ self._weights
            logs[:, rows] = mean + np.outer([0, -1, 1], self._half_width * sd)
        return np.exp(logs)

    def cross_validate(self) -> dict[str, float] | None:
        """Cross-validate over spatial (k-means) folds, in closed form. Return None for too few sites.

        Return the median factor by which a count is missed, the rank correlation, and the coverage.
        """
        from scipy.stats import spearmanr
        from sklearn.cluster import KMeans

        points, logs = self.counts.points, self.counts.logs
        if len(points) < _N_FOLDS:
            return None
        folds = KMeans(_N_FOLDS, n_init=1, random_state=0).fit_predict(points - points[0])
        errors, sd = np.empty((2, len(points)))
        for inside in (folds == fold for fold in set(folds)):
            covariance = np.linalg.inv(self._precision[np.ix_(inside, inside)])
            errors[inside], sd[inside] = covariance @ self._weights[inside], np.sqrt(np.diag(covariance))
        return {
            "factor": float(np.exp(np.median(np.abs(errors)))),
            "correlation": float(spearmanr(logs - errors, logs)[0]) if np.ptp(logs) else np.nan,
            "coverage": float(np.mean(np.abs(errors) <= self._half_width * sd)),
        }

    def _prior_variance(self, features: np.ndarray) -> np.ndarray:
        by_model = _COEFFICIENT_SD**2 * ((features - self.features.mean(axis=0)) ** 2).sum(axis=1)
        return _LEVEL_SD**2 + _NOISE_SD**2 + sum(sd**2 for sd, _ in _SPATIAL_TERMS) + by_model

    def _covariance(self, features: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Return the covariance with each site. With few sites, more of their variance is taken for noise."""
        metres = cdist(points, self.counts.points)
        spatial = sum(sd**2 * np.exp(-metres / range_m) for sd, range_m in _SPATIAL_TERMS)
        mean, n = self.features.mean(axis=0), len(self.features)
        by_model = _COEFFICIENT_SD**2 * (features - mean) @ (self.features - mean).T
        return _LEVEL_SD**2 + (by_model + spatial) * n / (n + _SHRINKAGE_SITES)
