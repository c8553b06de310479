"""The result of `predict_outcome`: its scores, its residuals as a styled layer, and its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..defaults.evaluation import EXACT_SVR_ROWS, MIN_GAIN
from ..errors import GeoTopoError
from ..evaluation.outcome import Effect, Score
from ..io.atomic import PathLike
from ..io.fields import merged_columns, table_of
from ..io.layer import Layer
from ..io.layers import write_layer
from ..render.report import Basemap, Map, Reported, render_finding
from ..render.report.wording import number
from ..render.style.answers import answer_qml
from ..render.style.symbology import Columns, Symbology, by_range
from ..utils.options import check_choice
from .events import period_of

_ALIASES = {"gt_actual": "Outcome", "gt_pred": "Predicted", "gt_resid": "Outcome minus predicted"}
# The maps' class breaks: quantiles of the outcome, and of the residuals' sizes.
_OUTCOME_QUANTILES, _RESIDUAL_QUANTILES = (0.5, 0.75, 0.9, 0.98), (0.7, 0.95)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Reported):
    """`scores[features][scheme]` has the RMSE, Spearman and predictions under "random" and "spatial" folds.

    `observed` has a value for each street. Folds and predictions have one for each street that is `used`.
    """

    basemap: Basemap
    name: str
    observed: np.ndarray
    used: np.ndarray
    folds: Mapping[str, np.ndarray]
    scores: Mapping[str, Mapping[str, Score]]
    gain: float | None  # the share by which types lower the least error under spatial folds
    effects: Sequence[Effect]
    events: Layer | None  # if the outcome is a count of them
    notes: Sequence[str]
    sources: Sequence[Any]

    def __repr__(self) -> str:
        lines = [
            f"{own['random'].rmse:10.4g}{own['spatial'].rmse:10.4g}  {key}"
            for key, own in self.scores.items()
        ]
        return "\n".join([self.finding, f"RMSE of '{self.name}'", f"{'random':>10}{'spatial':>10}", *lines])

    @property
    def streets(self) -> Layer:
        return self.basemap.layer

    @property
    def best(self) -> str:
        """The features with the lowest RMSE under spatial folds."""
        return min(self.scores, key=lambda features: self.scores[features]["spatial"].rmse)

    @property
    def distribution(self) -> dict[str, float]:
        """The outcome's minimum, median, mean and maximum, as in the paper's table 2."""
        values = self.observed[self.used]
        return {name: float(getattr(np, name)(values)) for name in ("min", "median", "mean", "max")}

    @property
    def finding(self) -> str:
        """The answer in plain words."""
        return render_finding("prediction.html", found=self, MIN_GAIN=MIN_GAIN)

    def by_type(self) -> Layer:
        """Return the `effects` as a table."""
        if not self.effects:
            raise GeoTopoError(f"The streets of '{self.streets.name}' have no types to compare.")
        return table_of("outcome by type", Effect._fields, self.effects)

    def table(self) -> Layer:
        """Return the scores under both kinds of folds, as in the paper's tables 3 and 4."""
        header = ["features", "rmse_random", "spearman_random", "rmse_spatial", "spearman_spatial"]
        rows = [
            [features, *(value for score in scores.values() for value in (score.rmse, score.spearman))]
            for features, scores in self.scores.items()
        ]
        return table_of("prediction scores", header, rows)

    def columns(self, features: str | None = None) -> dict[str, np.ndarray]:
        """Return the gt_ fields for some features, by default the best. Residual = observed - predicted."""
        features = features or self.best
        check_choice("features", features, self.scores)
        columns = {"gt_actual": self.observed}
        for scheme, suffix in ("spatial", ""), ("random", "_r"):
            predicted, fold = np.full(len(self.used), np.nan), np.zeros(len(self.used), np.int32)
            predicted[self.used] = self.scores[features][scheme].predicted
            fold[self.used] = self.folds[scheme] + 1
            columns[f"gt_pred{suffix}"] = predicted
            columns[f"gt_resid{suffix}"] = self.observed - predicted
            columns[f"gt_fold{suffix}"] = np.ma.masked_equal(fold, 0)
        return columns

    def layer(self, features: str | None = None) -> Layer:
        """Return the streets with their own fields, the out-of-fold predictions and the residuals."""
        return replace(self.streets, columns=merged_columns(self.streets.columns, self.columns(features)))

    def style(self, features: str | None = None) -> str:
        """Return the QGIS style: red where the outcome is higher than predicted, and blue where lower."""
        columns = {**self.streets.columns, **self.columns(features)}
        return answer_qml(_by_residual(columns), columns, aliases=_ALIASES)

    def to_file(self, path: PathLike, features: str | None = None) -> None:
        """Write the `layer`, styled."""
        write_layer(self.layer(features), path, qml=self.style(features), inputs=self.sources)

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        columns, observed = self.columns(), np.where(self.used, self.observed, np.nan)
        breaks = sorted(set(_rounded_quantiles(observed[self.used], _OUTCOME_QUANTILES)))
        widths = np.linspace(1, 3.4, len(breaks) + 1)
        outcome = by_range({"outcome": observed}, "outcome", breaks, missing="Left out", widths=widths)
        if np.nanmin(observed) >= breaks[0]:
            outcome = replace(outcome, labels=[f"{breaks[0]:,.10g}", *outcome.labels[1:]])
        pairs = zip(self.used, observed.tolist(), columns["gt_pred"].tolist(), strict=True)
        notes = [used and f"{number(a, 1)}, where {number(b, 1)} is predicted." for used, a, b in pairs]
        values = {
            "period": self.events and period_of(self.events),
            "MIN_GAIN": MIN_GAIN,
            "EXACT_SVR_ROWS": EXACT_SVR_ROWS,
            "outcome_map": Map(self.basemap, outcome, f"“{self.name}” on each segment", notes=notes),
            "residual_map": Map(
                self.basemap, _by_residual(columns), "More or less than predicted", notes=notes
            ),
        }
        return "prediction.html", self.streets, values


def _rounded_quantiles(values: np.ndarray, quantiles: Sequence[float]) -> list[float]:
    return [float(f"{value:.2g}") for value in np.quantile(values if len(values) else [1], quantiles)]


def _by_residual(columns: Columns) -> Symbology:
    sizes = np.abs(columns["gt_resid"])
    small, large = _rounded_quantiles(sizes[sizes > 0], _RESIDUAL_QUANTILES)
    large = max(large, 2 * small)
    lower = [f"Over {large:,.10g} lower than predicted", f"{small:,.10g} to {large:,.10g} lower"]
    labels = [*lower, f"Within {small:,.10g}", *(label.replace("lower", "higher") for label in lower[::-1])]
    # Yellow in the middle, since grey marks the streets that were left out.
    colours, widths = ("#1b4f9c", "#62a0d1", "#e3d98f", "#ee9350", "#b3261e"), (3.4, 2, 1, 2, 3.4)
    style: dict[str, Any] = {"labels": labels, "missing": "Left out", "colours": colours, "widths": widths}
    return by_range(columns, "gt_resid", [-large, -small, small, large], **style)
