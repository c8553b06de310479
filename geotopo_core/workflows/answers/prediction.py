"""The outcome of predicting an outcome: its scores, and the residuals as a styled layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...defaults.evaluation import EXACT_SVR_ROWS
from ...defaults.maps import STREET_WIDTH_MM
from ...evaluation.outcome import Score
from ...files.atomic import PathLike
from ...files.fields import merged_columns
from ...files.layers import write_layer
from ...layer import Layer
from ...options import check_choice
from ...progress import QUIET, Progress
from ...style.palette import diverging_colours, ramp_colours
from ...style.qml import graduated_qml
from ..captions import credit_of
from ..score_tables import table_of

# The shares of streets whose residual, either way, lies within the first and the second class break.
_BREAK_QUANTILES = (0.7, 0.95)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """`scores[features][scheme]` has the RMSE, Spearman and predictions under "random" and "spatial" folds.

    `observed` has a value per street. Folds and predictions have one per street that is `used`.
    """

    streets: Layer
    name: str
    observed: np.ndarray
    used: np.ndarray
    folds: Mapping[str, np.ndarray]
    scores: Mapping[str, Mapping[str, Score]]
    notes: Sequence[str]
    sources: Sequence[Any]

    def __repr__(self) -> str:
        lines = [f"{row[1]:10.4g}{row[3]:10.4g}  {row[0]}" for row in self._rows()]
        return "\n".join([f"RMSE of '{self.name}'", f"{'random':>10}{'spatial':>10}", *lines])

    @property
    def best(self) -> str:
        """The features with the lowest RMSE under spatial folds."""
        return min(self.scores, key=lambda features: self.scores[features]["spatial"].rmse)

    @property
    def distribution(self) -> dict[str, float]:
        """The paper's table 2."""
        values = self.observed[self.used]
        return {name: float(getattr(np, name)(values)) for name in ("min", "median", "mean", "max")}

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
            predicted[self.used], fold[self.used] = (
                self.scores[features][scheme].predicted,
                self.folds[scheme] + 1,
            )
            columns |= {
                f"gt_pred{suffix}": predicted,
                f"gt_resid{suffix}": self.observed - predicted,
                f"gt_fold{suffix}": np.ma.masked_equal(fold, 0),
            }
        return columns

    def style(self, features: str | None = None) -> str:
        """Residuals under spatial folds: red where the outcome is higher than predicted, blue where lower."""
        breaks, labels = _residual_classes(self.columns(features)["gt_resid"])
        sizes = [STREET_WIDTH_MM * scale for scale in (1.7, 1.1, 0.6, 1.1, 1.7)]
        # Yellow in the middle, since grey marks the streets that were left out.
        colours = [*diverging_colours(5)[:2], ramp_colours(2)[0], *diverging_colours(5)[3:]]
        return graduated_qml(
            "line",
            "gt_resid",
            breaks,
            labels=labels,
            colours=colours,
            sizes=sizes,
            missing="Left out",
        )

    def to_file(self, path: PathLike, features: str | None = None) -> None:
        """Write the streets with their own fields, the out-of-fold predictions and the residuals, styled."""
        layer = replace(self.streets, columns=merged_columns(self.streets.columns, self.columns(features)))
        write_layer(layer, path, qml=self.style(features), inputs=self.sources)

    def report(self, path: PathLike, *, progress: Progress = QUIET) -> None:
        """Write one HTML file with the tables."""
        from ...report.blocks import Block, Heading, Table
        from ...report.page import write_page

        progress(0)
        rows, n_folds = self._rows(), int(self.folds["random"].max()) + 1
        values = np.array([row[1:] for row in rows]) * [1, -1, 1, -1]
        best = np.argwhere(values == np.fmin.reduce(values, axis=0)).tolist()
        blocks: list[Block] = [
            f"'{self.name}' on {self.used.sum():,} streets of '{self.streets.name}'. In parts of the city "
            f"that the model has not seen, it is best predicted from: {self.best}.",
            *self.notes,
            Heading("The outcome per street"),
            Table(
                ["Least", "Median", "Mean", "Most"],
                [[f"{value:,.2f}".removesuffix(".00") for value in self.distribution.values()]],
            ),
            Heading("Accuracy"),
            f"Each street is predicted by a model that did not see its outcome, in {n_folds} folds. Random "
            "folds leave a street's neighbours in the training data, and so tell how well gaps can be "
            "filled. Spatial folds hold out whole neighbourhoods, and tell how well the model carries over "
            "to new ones.",
            Table(
                ["Features", "RMSE, random", "Spearman, random", "RMSE, spatial", "Spearman, spatial"],
                rows,
                "A lower RMSE and a higher Spearman rank correlation are better.",
                [(row, column + 1) for row, column in best],
            ),
        ]
        if self.used.sum() - np.bincount(self.folds["spatial"]).min() > EXACT_SVR_ROWS:
            blocks.append(
                f"Past {EXACT_SVR_ROWS:,} training streets, the regression's kernel is approximated."
            )
        finding, credit = str(blocks.pop(0)), credit_of(self.streets, self.sources)
        write_page(
            path, f"Predicting {self.name}", blocks, finding=finding, credit=credit, inputs=self.sources
        )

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
