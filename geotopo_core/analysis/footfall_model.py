"""The footfall model: a linear model of log counts on the logs of each road's measures.

Each measure is divided by its mean over the city, so the model carries over between cities whose data is more
or less complete. `benchmarks/tuning/footfall_model.py` fits the coefficients.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..features.stops import stop_weights
from ..features.street_data import StreetData
from ..network.walking import WalkingNetwork
from ..progress import Progress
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


@dataclass(frozen=True, eq=False)
class Measures:
    """`values` has an array with one value a road for each measure, such as "reach venues 400"."""

    network: WalkingNetwork
    amounts: np.ndarray
    values: Mapping[str, np.ndarray]

    @classmethod
    def compute(
        cls, network: WalkingNetwork, amounts: np.ndarray, radii_m: Sequence[int], progress: Progress
    ) -> "Measures":
        """Compute the model's measures, and reach and betweenness at `radii_m` as well."""
        graph, radii = network.streets, sorted({*_RADII_M, *radii_m})
        values: dict[str, np.ndarray] = {}
        reach, betweenness = network.centrality(amounts, radii, progress)
        for kind, table in ("reach", reach), ("between", betweenness):
            for radius, columns in zip(radii, table, strict=True):
                values |= {f"{kind} {name} {radius}": columns[:, k] for k, name in enumerate(AMOUNTS)}
        for name, bandwidth_m, turning in progress.paused().each(_DENSITIES):
            amount = amounts[:, AMOUNTS.index(name)]
            values[f"density {name} {bandwidth_m}"] = graph.roads.density(
                amount, bandwidth_m, turning=turning
            )
        values["stroke length"] = np.minimum(graph.roads.run_lengths, _MAX_STROKE_M)
        return cls(network, amounts, values)

    @cached_property
    def inputs(self) -> list[str]:
        """The amounts that the model can use in this city."""
        return [
            name for name in ("length", "floor", "destinations") if self.amounts[:, AMOUNTS.index(name)].any()
        ]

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


def feature_names(inputs: Sequence[str]) -> list[str]:
    """Return the measures that the model uses when it has these amounts."""
    centralities = [
        f"{kind} {name} {m}" for kind in ("reach", "between") for name in inputs for m in _RADII_M
    ]
    return [
        *centralities,
        *(f"density {name} {m}" for name, m, _ in _DENSITIES if name in inputs),
        "stroke length",
    ]


def load_coefficients(inputs: Sequence[str]) -> np.ndarray:
    """Return the coefficients of `feature_names(inputs)`, from the model fitted with those amounts."""
    model = json.loads(COEFFICIENTS_FILE.read_text(encoding="utf-8"))[", ".join(inputs)]
    return np.array([model[name] for name in feature_names(inputs)])
