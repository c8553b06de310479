"""The result of `compare_models`: its scores, recommendation, maps and report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..defaults import evaluation as defaults
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..io.fields import table_of
from ..io.layer import Layer
from ..progress import QUIET, Progress
from ..render.report import Basemap, Map, Reported, render_finding
from ..render.style.symbology import by_class, by_type
from ..utils.arrays import cross_table
from .many_fits import FittedRun, Run
from .scoring import MEASURES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_TYPES_MAPPED_SINGLY = 4


class Measured(NamedTuple):
    """The mean and standard deviation of a measure over `runs` seeds, or pairs of seeds."""

    measure: str
    modality: str
    method: str
    n_types: int
    mean: float
    spread: float
    runs: int


class Recommendation(NamedTuple):
    """A method and a number of types, and the facts that they were chosen by."""

    method: str
    n_types: int
    tried: list[int]
    gain: float  # as a share of the greatest gain in detail over the worst number
    agreement: float | None  # between two runs
    unsteady: list[int]  # larger numbers of types, on which runs agree too little


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Reported):
    """`runs` are the fits that were measured, and `maps` those that were asked for as maps."""

    data: StreetData
    scores: list[Measured]
    runs: Mapping[Run, FittedRun]
    maps: Mapping[Run, FittedRun]
    skipped: list[str]
    settings: Mapping[str, Any]
    sources: Sequence[Any]
    theme_scores: Sequence[Measured] = ()

    def __repr__(self) -> str:
        return f"{len(self.runs):,} fits compared. {self.finding}"

    @cached_property
    def recommended(self) -> Recommendation:
        """Choose the fewest types that bring most of the gain, among those that are legible and repeatable.

        It is made for the default method, or else for the first of the paper's that was compared.
        """
        method = min({row.method for row in self.scores}, key=defaults.COMPARED_METHODS.index)
        tried, measure = list(self.curve("typed", method)), self.deciding[0]
        detail, agreement = self.curve(measure, method), self.curve("seed_agreement", method)
        legible = [n for n in tried if n <= max(defaults.LEGIBLE_TYPES, tried[0])]
        best = max(agreement.get(n, 0) for n in legible)
        least = min(defaults.STEADY_AGREEMENT, best - defaults.STEADY_SLACK)
        steady = [n for n in legible if agreement.get(n, best) >= least]
        gains = {n: detail.get(n, 0) - min(detail.get(other, 0) for other in legible) for n in legible}
        most = max(gains[n] for n in steady)
        chosen = next(n for n in steady if gains[n] >= defaults.ENOUGH_GAIN * most)

        gain = gains[chosen] / (max(gains.values()) or 1)
        unsteady = [n for n in legible if n > chosen and n not in steady]
        return Recommendation(method, chosen, tried, gain, agreement.get(chosen), unsteady)

    @property
    def finding(self) -> str:
        """The recommendation and its reasons, in plain words."""
        return render_finding("models.html", found=self, defaults=defaults)

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(row.measure for row in self.scores))

    @property
    def deciding(self) -> tuple[str, str]:
        """The measures that the recommendation goes by: of the detail captured, and of stability."""
        return "likelihood" if "likelihood" in self.measures else "npmi", "seed_agreement"

    def score(self, measure: str, method: str, n_types: int, modality: str = "") -> Measured:
        for row in (*self.scores, *self.theme_scores):
            if row[:4] == (measure, modality, method, n_types):
                return row
        known = ", ".join(dict.fromkeys(f"{row.measure} '{row.modality}'" for row in self.scores))
        raise GeoTopoError(
            f"There is no {measure} '{modality}' for {method} with {n_types} types. Known: {known}."
        )

    def table(self) -> Layer:
        return table_of("comparison", Measured._fields, [*self.scores, *self.theme_scores])

    def curve(self, measure: str, method: str) -> dict[int, float]:
        """Return a measure by number of types, as the mean over the sources."""
        rows = [row for row in self.scores if (row.measure, row.method) == (measure, method)]
        counts = sorted({row.n_types for row in rows})
        return {n: float(np.mean([row.mean for row in rows if row.n_types == n])) for n in counts}

    def series(self, measure: str) -> dict[str, dict[str, np.ndarray]]:
        """Return a measure by modality and method, as three rows: numbers of types, means and spreads."""
        groups: dict[str, dict[str, list[Any]]] = {}
        for row in (row for row in self.scores if row.measure == measure):
            label = defaults.METHOD_LABELS[row.method]
            groups.setdefault(row.modality, {}).setdefault(label, []).append(row[3:6])
        return {name: {k: np.transpose(v) for k, v in rows.items()} for name, rows in groups.items()}

    def side_by_side(self, progress: Progress = QUIET) -> "Figure":
        """Draw a row of maps per method, like the paper's figure 4: all its types and, if few, each alone."""
        from ..render.report.maps import side_by_side

        runs = self.maps or self._first_runs(n_types=self.recommended.n_types)
        (first, reference), basemap = next(iter(runs.items())), Basemap(self.data.graph.streets)
        maps, singly = [], first.n_types <= _MAX_TYPES_MAPPED_SINGLY
        for run, (types, names, *_) in runs.items():
            numbers = matched_numbers(types, reference.types, run.n_types)
            symbology = by_class(numbers[types], [""] * run.n_types)
            maps.append(Map(basemap, symbology, run.label))
            for own in np.argsort(numbers)[1:] if singly else ():
                title = f"{defaults.METHOD_LABELS[run.method]} {numbers[own]}: {names[own - 1]}"
                maps.append(Map(basemap, symbology.only(numbers[own]), title[:44] + "…" * (len(title) > 44)))
        return side_by_side(maps, len(maps) // len(runs) if singly else 2, progress)

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        graph, (method, n_types, *_) = self.data.graph, self.recommended
        basemap = Basemap(graph.streets, self.data.land, lengths=graph.counted_lengths)
        fields = {"gt_activity": graph.on_rows(self.data.activity), "gt_movement": graph.movement}

        def map_of(run: Run, note: str = "") -> Map:
            types, names, uses, *_ = self.runs[run]
            return Map(basemap, by_type(names, uses, {"gt_type": types, **fields}), run.label + note)

        by_count, by_method = list(self._first_runs(method=method)), self._first_runs(n_types=n_types)
        at = [run.n_types for run in by_count].index(n_types)
        methods = dict.fromkeys(row.method for row in self.scores)
        values = {
            "chosen_map": map_of(by_count[at], " (recommended)"),
            "other_counts": [map_of(run) for run in by_count[:at][-1:] + by_count[at + 1 :][:1]],
            "other_methods": [
                map_of(run) for run in by_method if run.method not in (method, defaults.RANDOM)
            ],
            "curves": {
                m: {each: self.curve(m, each) for each in methods}
                for m in self.deciding
                if m in self.measures
            },
            "typed_shares": {run.method: self.curve("typed", run.method)[n_types] for run in by_method},
        }
        return "models.html", graph.streets, values | {"defaults": defaults, "MEASURES": MEASURES}

    def _first_runs(self, **fixed: object) -> dict[Run, FittedRun]:
        """Return the runs with the first seed, and with the given method or number of types."""
        fixed["seed"] = self.settings["random_state"]
        return {run: fit for run, fit in self.runs.items() if fixed.items() <= run._asdict().items()}


def matched_numbers(types: np.ndarray, reference: np.ndarray, n_types: int) -> np.ndarray:
    """Return a new number for 0 and each type, so that `types` agree most with `reference`."""
    table = cross_table(types, reference, (n_types + 1, n_types + 1))
    return np.append(0, linear_sum_assignment(table[1:, 1:], maximize=True)[1] + 1)
