"""The outcome of comparing locators: tables, truth-to-guess lines, plots and a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...defaults import locator as defaults
from ...errors import GeoTopoError
from ...evaluation.location import Answers, calibration, measures
from ...evaluation.location_studies import Finding, cell_side_m
from ...files.atomic import PathLike
from ...files.layers import write_layer
from ...layer import RADIUS, Layer
from ...locator.collection import Collection
from ...spatial.globe_shapes import arcs
from ...spatial.ground import WGS84
from ...style.legend import distance_label
from ...style.palette import ramp_colours
from ...style.qml import graduated_qml
from ..photos.reading import photo_names
from ..score_tables import table_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...report.page import Block

_X_LABELS = {
    "content": "Neighbours averaged (m)",
    "density": "Fewest training photos in the cell",
    "size": "Training photos used (%)",
}


@dataclass(frozen=True, eq=False, repr=False)
class LocatorEvaluation:
    """`photos` are the input's `rows` that have a location. `skipped` maps methods to reasons."""

    photos: Layer
    rows: np.ndarray
    collection: Collection
    n_folds: int
    answers: Mapping[str, Answers]
    findings: Sequence[Finding]
    skipped: Mapping[str, str]

    def __repr__(self) -> str:
        return "\n".join(
            f"{method}: mean error {score['mean_km']:,.2f} km, median {score['median_km']:,.2f} km"
            for method, score in self.scores.items()
        )

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """By method, then by measure."""
        return {method: measures(answers) for method, answers in self.answers.items()}

    def table(self) -> Layer:
        scores = self.scores
        rows = [(method, len(self.answers[method].rows), *score.values()) for method, score in scores.items()]
        return table_of("evaluation", ["method", "photos", *next(iter(scores.values()))], rows)

    def studies(self) -> Layer:
        return table_of("studies", Finding._fields, self.findings)

    def to_file(self, path: PathLike) -> None:
        write_layer(self.table(), path, inputs=[self.photos.path])

    def lines(self, method: str | None = None) -> Layer:
        """From each tested photo's true location to the guess of `method`, by default the first."""
        method = method or next(iter(self.answers))
        if method not in self.answers:
            raise GeoTopoError(f"'{method}' was not tested. Choose from: {', '.join(self.answers)}.")
        answers = self.answers[method]
        answers = answers.take(np.argsort(answers.rows))
        columns = {
            "gt_row": self.rows[answers.rows] + 1,
            "gt_photo": np.array(photo_names(self.photos, self.rows), object)[answers.rows],
            "gt_method": np.full(len(answers.rows), method, object),
            "gt_error_m": answers.error_m.round(1),
            RADIUS: answers.radius_m.round(1),
            "gt_within": answers.error_m <= answers.radius_m,
            "gt_evidence": answers.informed,
        }
        return Layer(
            "Truth to guess", arcs(self.collection.lonlat[answers.rows], answers.lonlat), WGS84, columns
        )

    def calibration_plot(self) -> "Figure":
        from ...report.charts import Chart, Series, line_charts

        curves = {
            defaults.METHOD_LABELS[method]: calibration(answers) for method, answers in self.answers.items()
        }

        def series(x: str, y: str) -> list[Series]:
            return [Series(name, curve[x], curve[y]) for name, curve in curves.items() if len(curve[x])]

        promised = Series("As promised", [1, 5], [defaults.COVERAGE] * 2)
        charts = [
            Chart(
                "Truth within the radius",
                [*series("radius_group", "coverage"), promised],
                "Fifth of the answers, surest first",
                "Share",
            ),
            Chart(
                "Error of the surest answers",
                series("share", "mean_km"),
                "Share of the answers kept",
                "Mean error (km)",
            ),
        ]
        if hits := series("probability", "hit_rate"):
            ticks = np.linspace(0, 1, 21)
            charts.append(
                Chart(
                    "The likeliest place",
                    [*hits, Series("As promised", ticks, ticks)],
                    "Stated probability",
                    "Share right",
                )
            )
        return line_charts(charts)

    def study_plot(self, study: str) -> "Figure":
        """`study` is "content", "density" or "size"."""
        from ...report.charts import Chart, Series, line_charts

        charts = []
        for measure, title in ("mean_km", "Mean error"), ("median_km", "Median error"):
            series = []
            for name, found in self._series(study).items():
                x, y = [row.x for row in found], [getattr(row, measure) for row in found]
                if np.isnan(x[0]):
                    x, y = [defaults.STUDY_NEIGHBOURS[0], defaults.STUDY_NEIGHBOURS[-1]], y * 2
                series.append(
                    Series(name, np.searchsorted(defaults.DENSITY_CLASSES, x) if study == "density" else x, y)
                )
            charts.append(Chart(title, series, _X_LABELS[study], "km"))
        figure = line_charts(charts)
        for axes in figure.axes if study == "density" else ():
            axes.set_xticks(
                axes.get_xticks(), [f"{defaults.DENSITY_CLASSES[int(at)]:,}" for at in axes.get_xticks()]
            )
        return figure

    def report(self, path: PathLike) -> None:
        from ...report.page import Heading, Picture, Table, percent, write_page

        scores, authors = self.scores, self.collection.authors.max() + 1
        held_out = "photos" if authors == len(self.collection) else f"{authors:,} authors"
        within = [f"within_{limit}_km" for limit in defaults.WITHIN_KM]
        accuracy = [
            [
                defaults.METHOD_LABELS[method],
                score["mean_km"],
                score["median_km"],
                *(percent(score[name]) for name in within),
            ]
            for method, score in scores.items()
        ]
        trust = [
            [
                defaults.METHOD_LABELS[method],
                percent(score["coverage"]),
                score["median_radius_km"],
                score["surest_quarter_km"],
                percent(score["no_evidence"]),
            ]
            for method, score in scores.items()
        ]
        best = [
            (int(np.argmin([score[name] for score in scores.values()])), column)
            for column, name in ((1, "mean_km"), (2, "median_km"))
        ]
        blocks: list[Block] = [
            f"'{self.photos.name}' has {len(self.collection):,} located photos. Its {held_out} were split "
            f"into {self.n_folds} folds, and {len(next(iter(self.answers.values())).rows):,} photos were "
            "each placed by a locator that had not seen their fold.",
            *(
                f"{defaults.METHOD_LABELS[method]} was skipped. {reason}"
                for method, reason in self.skipped.items()
            ),
            Heading("Error"),
            Table(
                [
                    "Method",
                    "Mean (km)",
                    "Median (km)",
                    *(f"Within {limit:,} km" for limit in defaults.WITHIN_KM),
                ],
                accuracy,
                bold=best,
            ),
            Heading("Calibration"),
            f"A radius should hold the truth for {defaults.COVERAGE:.0%} of a new author's photos, "
            "whether it is small or large, and the answers with the smallest radii should have the "
            "smallest errors.",
            Table(
                [
                    "Method",
                    "Truth within the radius",
                    "Median radius (km)",
                    "Mean error of the surest quarter (km)",
                    "No evidence",
                ],
                trust,
            ),
            Picture(self.calibration_plot()),
        ]
        introductions = {
            "content": (
                "Tags, pixels or both",
                "Each locator learned from one kind of content, and was tested on the first fold. A "
                "level line is a method that averages no neighbours.",
            ),
            "density": (
                "Photo density",
                "Photos are classed by the training photos in their cell of "
                f"{distance_label(cell_side_m(self.collection))}. 'Flat' is GH-BDBN without its hierarchy.",
            ),
            "size": ("Training size", "The first fold, after training on a random part of the others."),
        }
        for study, (title, text) in introductions.items():
            if series := self._series(study):
                rows = [
                    [name, None if np.isnan(row.x) else int(row.x), *row[4:]]
                    for name, found in series.items()
                    for row in found
                ]
                header = ["Method", _X_LABELS[study], "Photos tested", "Mean (km)", "Median (km)"]
                blocks += [Heading(title), text, Picture(self.study_plot(study)), Table(header, rows)]
        write_page(path, "How well photos are located", blocks, inputs=[self.photos.path])

    def _series(self, study: str) -> dict[str, list[Finding]]:
        series: dict[str, list[Finding]] = {}
        for row in self.findings:
            if row.study == study:
                name = ", ".join(filter(None, [defaults.METHOD_LABELS[row.method], row.content]))
                series.setdefault(name, []).append(row)
        return series


def lines_style() -> str:
    """Short lines are wide and dark, so that the long ones do not hide them."""
    count = len(defaults.CONFIDENCE_M) + 1
    labels = [f"error up to {distance_label(metres)}" for metres in defaults.CONFIDENCE_M]
    return graduated_qml(
        "line",
        "gt_error_m",
        [0, *defaults.CONFIDENCE_M, np.inf],
        labels=[*labels, "larger error"],
        colours=ramp_colours(count + 1)[:0:-1],
        sizes=np.linspace(0.7, 0.1, count).tolist(),
        opacity=0.6,
    )
