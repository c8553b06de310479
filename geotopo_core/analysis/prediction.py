"""The outcome of predicting an outcome: its scores, and the residuals as a styled layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..defaults.evaluation import EXACT_SVR_ROWS
from ..defaults.maps import STREET_WIDTH_MM
from ..errors import GeoTopoError
from ..evaluation.outcome import Effect, Score
from ..io.atomic import PathLike
from ..io.fields import merged_columns
from ..io.layer import Layer
from ..io.layers import write_layer
from ..io.score_tables import table_of
from ..progress import QUIET, Progress
from ..render.report.captions import credit_of, titled
from ..render.report.wording import figures, listed, percent
from ..render.style.look import by_value
from ..render.style.palette import diverging_colours, ramp_colours
from ..render.style.qml import graduated_qml
from ..utils.options import check_choice

if TYPE_CHECKING:
    from ..render.report.blocks import Block

# The shares of streets whose residual, either way, lies within the first and the second class break.
_BREAK_QUANTILES = (0.7, 0.95)
_OUTCOME_QUANTILES = (0.5, 0.75, 0.9, 0.98)
# Yellow in the middle, since grey marks the streets that were left out.
_COLOURS = [*diverging_colours(5)[:2], ramp_colours(2)[0], *diverging_colours(5)[3:]]
_WIDTHS = (3.4, 2.0, 1.0, 2.0, 3.4)
_LEFT_OUT = "Left out"
_NAMED = 2
# The best of several models beats the mean by this much through luck alone.
_NO_GAIN = 0.98


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """`scores[features][scheme]` has the RMSE, Spearman and predictions under "random" and "spatial" folds.

    `observed` has a value per street. Folds and predictions have one per street that is `used`. The means in
    `effects` are in the `unit`.
    """

    streets: Layer
    name: str
    observed: np.ndarray
    used: np.ndarray
    folds: Mapping[str, np.ndarray]
    scores: Mapping[str, Mapping[str, Score]]
    notes: Sequence[str]
    sources: Sequence[Any]
    effects: Sequence[Effect]
    unit: str

    def __repr__(self) -> str:
        lines = [f"{row[1]:10.4g}{row[3]:10.4g}  {row[0]}" for row in self._rows()]
        return "\n".join([self.finding, f"RMSE of '{self.name}'", f"{'random':>10}{'spatial':>10}", *lines])

    @property
    def best(self) -> str:
        """The features with the lowest RMSE under spatial folds."""
        return min(self.scores, key=lambda features: self.scores[features]["spatial"].rmse)

    @property
    def distribution(self) -> dict[str, float]:
        """The paper's table 2."""
        values = self.observed[self.used]
        return {name: float(getattr(np, name)(values)) for name in ("min", "median", "mean", "max")}

    @property
    def finding(self) -> str:
        """The answer in plain words."""
        sentences: list[str] = []
        for verdict, effects in ("more", self.effects), ("less", self.effects[::-1]):
            named = [
                f"'{effect.name}'" + (f" ({effect.ratio:.1f} times the mean)" if effect.ratio >= 0 else "")
                for effect in effects
                if effect.verdict == verdict
            ]
            if named:
                end = "highest" if verdict == "more" else "lowest"
                subject = "It" if sentences else f"'{self.name}'"
                sentences.append(f"{subject} is {end} on {listed(named[:_NAMED])}.")
        if self.effects and not sentences:
            sentences.append(f"No type has clearly more or less '{self.name}' than the others.")
        errors = {features: scores["spatial"].rmse for features, scores in self.scores.items()}
        gains = [
            f"{percent(1 - errors[self.best] / errors[baseline])} smaller than with {words}"
            for baseline, words in (("mean", "the mean"), ("covariates", "the covariates alone"))
            if errors.get(baseline, 0) > errors[self.best]
        ]
        if errors[self.best] > _NO_GAIN * errors["mean"]:
            return " ".join(
                [*sentences, "In an unseen neighbourhood, nothing predicts it clearly better than its mean."]
            )
        best = f"In an unseen neighbourhood it is best predicted from {listed(self.best.split(' + '))}"
        return " ".join([*sentences, f"{best}, with an error {listed(gains)}."])

    def by_type(self) -> Layer:
        """The `effects` as a table."""
        if not self.effects:
            raise GeoTopoError(f"The streets of '{self.streets.name}' have no types to compare.")
        return table_of("outcome by type", Effect._fields, self.effects)

    def table(self) -> Layer:
        """The paper's tables 3 and 4, under both kinds of folds."""
        header = ["features", "rmse_random", "spearman_random", "rmse_spatial", "spearman_spatial"]
        return table_of("prediction scores", header, self._rows())

    def columns(self, features: str | None = None) -> dict[str, np.ndarray]:
        """The gt_ fields for those features, by default the best. A residual is observed minus predicted."""
        features = features or self.best
        check_choice("features", features, self.scores)
        columns = {"gt_actual": self.observed}
        for scheme, suffix in ("spatial", ""), ("random", "_r"):
            predicted, fold = np.full(len(self.used), np.nan), np.zeros(len(self.used), np.int32)
            predicted[self.used] = self.scores[features][scheme].predicted
            fold[self.used] = self.folds[scheme] + 1
            columns |= {
                f"gt_pred{suffix}": predicted,
                f"gt_resid{suffix}": self.observed - predicted,
                f"gt_fold{suffix}": np.ma.masked_equal(fold, 0),
            }
        return columns

    def style(self, features: str | None = None) -> str:
        """Residuals under spatial folds: red where the outcome is higher than predicted, blue where lower."""
        breaks, labels = _residual_classes(self.columns(features)["gt_resid"])
        sizes = [STREET_WIDTH_MM * width / 2 for width in _WIDTHS]
        return graduated_qml(
            "line", "gt_resid", breaks, labels=labels, colours=_COLOURS, sizes=sizes, missing=_LEFT_OUT
        )

    def to_file(self, path: PathLike, features: str | None = None) -> None:
        """Write the streets with their own fields, the out-of-fold predictions and the residuals, styled."""
        layer = replace(self.streets, columns=merged_columns(self.streets.columns, self.columns(features)))
        write_layer(layer, path, qml=self.style(features), inputs=self.sources)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        progress: Progress = QUIET,
    ) -> None:
        """Write one HTML file with the finding, the maps and the tables."""
        from ..render.report.page import write_page

        write_page(
            path,
            title or titled(f"Street types and '{self.name}'", self.streets),
            [*self._effect_blocks(), *self._map_blocks(), *self._accuracy_blocks()],
            finding=self.finding,
            credit=credit_of(self.streets, self.sources, credit),
            inputs=self.sources,
            progress=progress,
        )

    def _effect_blocks(self) -> list["Block"]:
        from ..render.report.blocks import Heading, Table

        least, median, mean, most = (
            f"{value:,.2f}".removesuffix(".00") for value in self.distribution.values()
        )
        spread = (
            f"On {self.used.sum():,} streets it runs from {least} to {most}. "
            f"The median is {median}, and the mean {mean}."
        )
        if not self.effects:
            return [" ".join([spread, *self.notes])]
        means, ratios = (figures(getattr(e, name) for e in self.effects) for name in ("mean", "ratio"))
        return [
            " ".join([spread, *self.notes]),
            Heading("Which types have more"),
            Table(
                ["Type", "Streets", f"Mean {self.unit}", "Times the mean of all", "Beyond chance"],
                [
                    [e.name, e.streets, *cells, e.verdict]
                    for e, *cells in zip(self.effects, means, ratios, strict=True)
                ],
            ),
            "A difference is beyond chance if it holds across neighbourhoods. It does not show that the type "
            "is the cause.",
        ]

    def _map_blocks(self) -> list["Block"]:
        from ..render.report.blocks import Heading, Map
        from ..render.report.scene import Scene

        scene, residuals = Scene(self.streets), self.columns()["gt_resid"]
        observed = np.where(self.used, self.observed, np.nan)
        steps = [float(f"{step:.2g}") for step in np.nanquantile(observed, _OUTCOME_QUANTILES)]
        steps = sorted(set(steps))
        ranges = [f"{steps[0]:,.10g}{' or less' * bool(np.nanmin(observed) < steps[0])}"]
        ranges += [f"Over {low:,.10g}" for low in steps]
        outcome = by_value(observed, [-np.inf, *steps, np.inf], missing=_LEFT_OUT, labels=ranges)
        breaks, labels = _residual_classes(residuals)
        errors = by_value(residuals, breaks, missing=_LEFT_OUT, labels=labels, colours=_COLOURS)
        widths = np.linspace(min(_WIDTHS), max(_WIDTHS), len(outcome.labels)).tolist()
        return [
            Heading("Where it is"),
            Map(scene, replace(outcome, widths=widths), f"'{self.name}' on each street"),
            Map(
                scene,
                replace(errors, widths=_WIDTHS),
                "Where there is more or less than predicted",
                "Red streets have more than their kind and surroundings explain, and blue ones less.",
            ),
        ]

    def _accuracy_blocks(self) -> list["Block"]:
        from ..render.report.blocks import Heading, Table

        rows, n_folds = self._rows(), int(self.folds["random"].max()) + 1
        values = np.array([row[1:] for row in rows]) * [1, -1, 1, -1]
        best = np.argwhere(values == np.fmin.reduce(values, axis=0)).tolist()
        approximated = self.used.sum() - np.bincount(self.folds["spatial"]).min() > EXACT_SVR_ROWS
        return [
            Heading("How well it can be predicted"),
            f"Each street is predicted by a model that did not see its outcome, in {n_folds} folds. Random "
            "folds leave a street's neighbours in the training data, and so tell how well gaps can be "
            "filled. Spatial folds hold out whole neighbourhoods, and tell how well the model carries over "
            "to new ones. The profile is a street's length, role and frontage, and the venues on and "
            "around it.",
            Table(
                ["Predicted from", "Error, random", "Ranking, random", "Error, spatial", "Ranking, spatial"],
                rows,
                bold=[(row, column + 1) for row, column in best],
            ),
            "The error is the root mean square (RMSE): lower is better. Ranking is Spearman's "
            "correlation: 1 puts all streets in the right order, and 0 is chance."
            + f" Past {EXACT_SVR_ROWS:,} training streets, the regression is approximated."
            * int(approximated),
        ]

    def _rows(self) -> list[list[Any]]:
        return [
            [features, *(value for score in scores.values() for value in (score.rmse, score.spearman))]
            for features, scores in self.scores.items()
        ]


def _residual_classes(residuals: np.ndarray) -> tuple[list[float], list[str]]:
    sizes = np.abs(residuals[np.abs(residuals) > 0])
    small, large = (
        float(f"{size:.2g}") for size in np.quantile(sizes if len(sizes) else [1], _BREAK_QUANTILES)
    )
    large = max(large, 2 * small)
    labels = [
        f"Over {large:,.10g} lower than predicted",
        f"{small:,.10g} to {large:,.10g} lower",
        f"Within {small:,.10g}",
        f"{small:,.10g} to {large:,.10g} higher",
        f"Over {large:,.10g} higher than predicted",
    ]
    return [-np.inf, -large, -small, small, large, np.inf], labels
