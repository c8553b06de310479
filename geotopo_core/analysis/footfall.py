"""Estimate how many people walk along each street."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..defaults import walking as defaults
from ..features.street_data import StreetData
from ..io.layer import LayerLike
from ..network.walking import WalkingNetwork
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..render.style.palette import UNTYPED, ramp_colours
from ..render.style.symbology import Symbology, by_range
from ..street_types.loading import LazySource, Source
from ..street_types.result import Result
from ..utils.options import check_number, listed
from .answer import ReportedAnswer
from .calibration import Calibration, Counts
from .footfall_model import AMOUNTS, Measures, amounts_on_roads, feature_names, load_coefficients
from .walking_data import load_walking_network
from .walking_report import significant, top_stretches, walking_answer

# Each output measure: its field, its name among the model's measures, its unit, and its alias.
_OUTPUT_MEASURES = (
    ("gt_reach_km", "reach length", 1000, "Kilometres of street within {} m"),
    ("gt_reach_floor", "reach floor", 1, "Floor area within {} m, m²"),
    ("gt_reach_venues", "reach venues", 1, "Venues within {} m"),
    ("gt_reach_stops", "reach stops", 1, "Transit stops within {} m"),
    ("gt_between_length", "between length", 100**2, "Walks up to {} m between 100 m lengths of street"),
    ("gt_between_floor", "between floor", 1000**2, "Walks up to {} m between 1,000 m² units of floor"),
    ("gt_between_venues", "between venues", 1, "Walks up to {} m between venues"),
)
# The map's classes end at these quantiles of the streets' length.
_CLASS_QUANTILES = (0.5, 0.75, 0.9, 0.97)
_BUSIEST_QUANTILE = 0.9


def estimate_footfall(
    streets: LayerLike | Town | Result,
    layers: Sequence[Source | LazySource] = (),
    counts: LayerLike | None = None,
    *,
    count_field: str | None = None,
    radii: Sequence[float] | float = defaults.RADII_M,
    paths: LayerLike | None = None,
    progress: Progress = QUIET,
) -> ReportedAnswer:
    """Estimate the footfall of every street, from the network, the venues, the buildings and transit stops.

    Parameters
    ----------
    streets : layer, OpenStreetMap extract, Town or Result
        An extract or a result brings its own venues, buildings, paths and stops.
    layers : list of Categories and Buildings
        As in `discover`.
    counts : layer, optional
        Points with numbers of people, all for the same period. They calibrate the estimate to that unit.
    count_field : str, optional
        The field with those numbers, if it is not called "count" or the like.
    radii : list of float
        The walking distances, in metres, at which reach and betweenness are output.
    paths : layer or OpenStreetMap extract, optional
        Footways, steps and tunnels, for streets that do not come with their own.
    progress : Progress
        Receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer
        Every street, with `gt_footfall` and the measures. Without counts, 1 is the median street. With them,
        `gt_low` and `gt_high` bound the 80% interval. A street that cannot be walked has 0. The answer also
        has `report(path)`, and the report's `figures`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> footfall = gt.estimate_footfall(TOWN)
    >>> busiest = footfall.take(footfall.numbers("gt_footfall") > 2)
    >>> "Mannerheimintie" in busiest.texts("name")
    True
    >>> footfall.report("footfall.html")
    """
    for radius in listed(radii):
        check_number("radii", radius, *defaults.RADIUS_RANGE_M)
    radii_m = sorted({round(radius) for radius in listed(radii)})
    loading, fitting, predicting = progress.stages("Loading", "Measuring the streets", "Estimating footfall")
    data, network = load_walking_network(streets, layers, paths, loading)
    model = FootfallModel.fit(data, network, counts, count_field, radii_m, fitting)
    graph, (footfall, *interval) = data.graph, model.predict(model.measures, predicting)

    added = {"gt_footfall": (f"Footfall, {model.unit}", footfall)}
    if interval:
        added |= {"gt_low": ("80% interval, from", interval[0]), "gt_high": ("80% interval, to", interval[1])}
    for field, measure, unit, alias in _OUTPUT_MEASURES:
        for radius in radii_m:
            if (values := graph.on_rows(model.measures.values[f"{measure} {radius}"]) / unit).any():
                added[f"{field}_{radius}"] = alias.format(radius), significant(values, 4)

    symbology, per_road = _symbology(footfall, graph.counted_lengths), graph.on_roads(footfall)
    open_m, walked = graph.roads.lengths * (per_road > 0), per_road * graph.roads.lengths
    busiest = per_road > _quantiles(per_road, open_m, [_BUSIEST_QUANTILE])
    figures = model.figures() | {
        "stretches": top_stretches(graph, busiest, walked),
        "busiest_m": graph.roads.lengths[busiest].sum(),
        "open_m": open_m.sum(),
        "busiest_share": walked[busiest].sum() / walked.sum(),
    }
    notes = [f"Footfall: {value:,g} ({model.unit})." if value else "" for value in significant(footfall, 2)]
    answer = walking_answer("footfall", data, added, symbology, notes, figures, counts)
    progress.log(answer.summary)
    return answer


@dataclass(frozen=True, eq=False)
class FootfallModel:
    """The shipped model, scaled to one city and calibrated to its `counts` if there are any."""

    measures: Measures
    counts: Counts | None

    @classmethod
    def fit(
        cls,
        data: StreetData,
        network: WalkingNetwork,
        counts: LayerLike | None = None,
        count_field: str | None = None,
        radii_m: Sequence[int] = (),
        progress: Progress = QUIET,
    ) -> "FootfallModel":
        """Match the counts to the streets, and compute the measures, at `radii_m` as well."""
        sites = None if counts is None else Counts.read(counts, count_field, network, progress.paused())
        measures = Measures.compute(network, amounts_on_roads(data, progress.paused()), radii_m, progress)
        if "destinations" not in measures.inputs:
            progress.warn("No venues were given. Without them, the estimate of footfall is much weaker.")
        return cls(measures, sites)

    @property
    def unit(self) -> str:
        return "in the unit of the counts" if self.counts else "relative to the median street"

    @cached_property
    def calibration(self) -> Calibration | None:
        if not self.counts:
            return None
        return Calibration(self.counts, self.counts.streets @ self._features, self._coefficients)

    def predict(self, measures: Measures, progress: Progress) -> np.ndarray:
        """Return a row with each street's footfall, and with counts two more for its 80% interval."""
        graph, is_open = measures.network.streets, measures.network.open_rows
        features = measures.features(feature_names(self.measures.inputs), self.measures)
        if self.calibration:
            points, rows = np.zeros((len(is_open), 3)), np.flatnonzero(is_open)
            points[rows] = graph.along(rows, graph.lengths[rows] / 2)
            return significant(self.calibration.predict(features, points, progress), 4) * is_open
        lengths = self.measures.network.streets.counted_lengths * self.measures.network.open_rows
        median = _quantiles(self._features @ self._coefficients, lengths, [0.5])
        return significant(np.exp(features @ self._coefficients - median), 4)[None] * is_open

    def figures(self) -> dict[str, Any]:
        """Return what every report on footfall says of the inputs and of the error."""
        return {
            "inputs": self.measures.inputs,
            "has_paths": bool(self.measures.network.paths),
            "n_stops": round(self.measures.amounts[:, AMOUNTS.index("stops")].sum()),
            "n_counts": len(self.counts.logs) if self.counts else 0,
            "error": self.calibration.cross_validate() if self.calibration else None,
        }

    @cached_property
    def _features(self) -> np.ndarray:
        return self.measures.features(feature_names(self.measures.inputs))

    @cached_property
    def _coefficients(self) -> np.ndarray:
        return load_coefficients(self.measures.inputs)


def _quantiles(values: np.ndarray, weights: np.ndarray, quantiles: Sequence[float]) -> np.ndarray:
    """Return weighted quantiles, which numpy has only from version 2."""
    order = np.argsort(values)
    return values[order[np.searchsorted(np.cumsum(weights[order]), np.array(quantiles) * weights.sum())]]


def _symbology(footfall: np.ndarray, lengths: np.ndarray) -> Symbology:
    quantiles = _quantiles(footfall, lengths * (footfall > 0), _CLASS_QUANTILES)
    breaks = np.unique(significant(quantiles, 2)).tolist()
    columns = {"gt_footfall": footfall}
    return by_range(
        columns,
        "gt_footfall",
        [0, *breaks],
        labels=["Cannot be walked", *by_range(columns, "gt_footfall", breaks).labels],
        colours=[UNTYPED, *ramp_colours(len(breaks) + 1)],
        widths=(0.6, 0.8, 1.1, 1.6, 2.3, 3.2)[: len(breaks) + 2],
    )
