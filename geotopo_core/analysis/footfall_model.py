"""The footfall model: a linear model of log counts on the logs of each road's measures.

Each measure is divided by its mean over the city, so the model carries over between cities whose data is more
or less complete. `benchmarks/tuning/footfall_model.py` fits the coefficients.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..features.stops import stop_weights
from ..features.street_data import StreetData
from ..io.layer import LayerLike
from ..network.walking import WalkingNetwork
from ..progress import QUIET, Progress
from .calibration import Calibration, Counts
from .walking_data import floor_area, nearest_roads, venues_on_roads

COEFFICIENTS_FILE = Path(__file__).parent.parent / "data" / "footfall_model.json"
# What is summed within reach. Destinations are the venues, and transit stops counted as several venues.
AMOUNTS = ("length", "floor", "venues", "stops", "destinations")

# The network distances of the model's own reach and betweenness.
_RADII_M = (400, 1200)
# Kernel densities: the amount, the bandwidth in metres, and whether it spreads into side streets.
_DENSITIES = (("destinations", 400, False), ("destinations", 100, True), ("floor", 50, False))
# A street that runs straight on for longer than this gains nothing more.
_MAX_STROKE_M = 1500.0
# Added to each measure, as a multiple of its mean, before taking the log. It damps the noise near zero.
_LOG_OFFSET = 1.0


def amounts_on_roads(data: StreetData, progress: Progress) -> np.ndarray:
    """Return the `AMOUNTS` on each road, shape (n_roads, n_amounts): metres, m², and numbers."""
    graph, venues = data.graph, venues_on_roads(data)
    stops = np.zeros((len(graph.roads), 2))
    if data.stops:
        weights = stop_weights(data.stops.texts("category"))
        stops = nearest_roads(graph, data.stops, progress.muted()) @ np.column_stack([weights > 0, weights])
    return np.column_stack([graph.roads.lengths, floor_area(data), venues, stops[:, 0], venues + stops[:, 1]])


class Measures:
    """Network measures of the `amounts`: reach, betweenness and kernel density, and stroke length.

    `values` maps a name such as "reach venues 400" to an array of shape (n_roads,). `radii_m` are computed
    besides the radii that the model needs.
    """

    def __init__(
        self, network: WalkingNetwork, amounts: np.ndarray, radii_m: Sequence[int], progress: Progress
    ) -> None:
        self.network, self.amounts = network, amounts
        by_name, roads = dict(zip(AMOUNTS, amounts.T, strict=True)), network.streets.roads
        # The amounts that the model can use in this city.
        self.inputs = [name for name in ("length", "floor", "destinations") if by_name[name].any()]
        self.values = {"stroke length": np.minimum(roads.run_lengths, _MAX_STROKE_M)}
        radii = sorted({*_RADII_M, *radii_m})
        reach, betweenness = network.centrality(amounts, radii, progress)
        for kind, table in ("reach", reach), ("between", betweenness):
            for radius, columns in zip(radii, table, strict=True):
                self.values |= {f"{kind} {name} {radius}": columns[:, k] for k, name in enumerate(AMOUNTS)}
        for name, metres, turning in progress.paused().each(_DENSITIES):
            self.values[f"density {name} {metres}"] = roads.density(by_name[name], metres, turning=turning)

    def features(self, names: Sequence[str], baseline: "Measures | None" = None) -> np.ndarray:
        """Return the model's features, shape (n_rows, n_names), averaged along the open part of each row.

        A scheme is scaled by the means of its `baseline`, so that unaffected streets stay equal.
        """
        base, graph, is_open = baseline or self, self.network.streets, 1.0 * self.network.is_open
        weights = base.network.streets.roads.lengths * base.network.is_open
        means = np.array([np.average(base.values[name], weights=weights) for name in names])
        table = np.column_stack([self.values[name] for name in names])
        logs = np.log(table / np.maximum(means, 1e-12) + _LOG_OFFSET) * is_open[:, None]
        return graph.on_rows(logs) / np.maximum(graph.on_rows(is_open), 1e-9)[:, None]


class FootfallModel:
    """The shipped model, scaled to one city and calibrated to its `counts` if there are any."""

    def __init__(
        self,
        data: StreetData,
        network: WalkingNetwork,
        counts: LayerLike | None = None,
        count_field: str | None = None,
        radii_m: Sequence[int] = (),
        progress: Progress = QUIET,
    ) -> None:
        sites = None if counts is None else Counts.read(counts, count_field, network, progress.paused())
        self.measures = Measures(network, amounts_on_roads(data, progress.paused()), radii_m, progress)
        if "destinations" not in (inputs := self.measures.inputs):
            progress.warn("No venues were given. Without them, the estimate of footfall is much weaker.")
        fitted = json.loads(COEFFICIENTS_FILE.read_text(encoding="utf-8"))[", ".join(inputs)]
        self._names = feature_names(inputs)
        self._coefficients = np.array([fitted[name] for name in self._names])
        features = self.measures.features(self._names)
        lengths = data.graph.counted_lengths * network.open_rows
        self._median = weighted_quantiles(features @ self._coefficients, lengths, [0.5])
        self.calibration = Calibration(sites, sites.streets @ features, self._coefficients) if sites else None
        self.unit = "in the unit of the counts" if sites else "relative to the median street"

    def predict(self, progress: Progress, scheme: Measures | None = None) -> np.ndarray:
        """Return each street's footfall, shape (1, n_rows). Counts add two rows, for its 80% interval.

        `scheme` has the measures of a changed city, to predict for in place of today's.
        """
        measures = scheme or self.measures
        graph, is_open = measures.network.streets, measures.network.open_rows
        features = measures.features(self._names, self.measures)
        if not self.calibration:
            return round_significant(np.exp(features @ self._coefficients - self._median), 4)[None] * is_open
        points, rows = np.zeros((len(is_open), 3)), np.flatnonzero(is_open)
        points[rows] = graph.along(rows, graph.lengths[rows] / 2)
        return round_significant(self.calibration.predict(features, points, progress), 4) * is_open

    def figures(self) -> dict[str, Any]:
        """Return what every report on footfall says of the inputs and of the error."""
        return {
            "inputs": self.measures.inputs,
            "has_paths": bool(self.measures.network.paths),
            "n_stops": round(self.measures.amounts[:, AMOUNTS.index("stops")].sum()),
            "n_counts": len(self.calibration.counts.logs) if self.calibration else 0,
            "error": self.calibration.cross_validate() if self.calibration else None,
        }


def feature_names(inputs: Sequence[str]) -> list[str]:
    """Return the measures that the model uses when it has these amounts."""
    names = [f"{kind} {name} {m}" for kind in ("reach", "between") for name in inputs for m in _RADII_M]
    return [*names, *(f"density {name} {m}" for name, m, _ in _DENSITIES if name in inputs), "stroke length"]


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, quantiles: Sequence[float]) -> np.ndarray:
    """Return weighted quantiles, which numpy has only from version 2."""
    order = np.argsort(values)
    return values[order[np.searchsorted(np.cumsum(weights[order]), np.array(quantiles) * weights.sum())]]


def round_significant(values: np.ndarray, digits: int) -> np.ndarray:
    """Round to so many significant digits."""
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(values > 0, values, 1))))
    return np.where(
        scale < 1, np.round(values * scale) * np.round(1 / scale), np.round(values * scale) / scale
    )
