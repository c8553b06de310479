"""The outcome of comparing locators: tables, truth-to-guess lines, plots and a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..geodesy.globe_shapes import arcs
from ..geodesy.ground import WGS84
from ..geodesy.sphere import great_circle_m
from ..io.atomic import PathLike
from ..io.layer import RADIUS, Layer
from ..io.layers import write_layer
from ..io.score_tables import table_of
from ..locator.collection import Collection
from ..locator.reading import photo_names
from ..render.report.captions import credit_of, where
from ..render.style.legend import distance_label
from ..render.style.palette import ramp_colours
from ..render.style.qml import graduated_qml
from .location import Answers, calibration, measures
from .location_studies import Finding, cell_side_m

if TYPE_CHECKING:
    from ..render.report.blocks import Block
    from ..render.report.charts import Chart

_LABELS = defaults.METHOD_LABELS
_LIMITS_M = (25, 50, 100, 250, 500, 1e3, 5e3, 25e3, 200e3, 750e3, 2500e3)
_TOWN_M = 25_000
_METHODS = {
    "geotopo": "weighs every clue that a photo has",
    "ghbdbn": "is a belief network over tags and pixels, with a hierarchy of regions",
    "flat": "is the belief network without its hierarchy of regions",
    "lmss": "goes by tags alone",
    "im2gps": "takes the place where most look-alike photos gather",
    "gvr": "takes the place of the look-alike photo that others near it bear out",
    "mapping": "sorts photos into much-photographed places by tags and pixels",
}
# A heading, an introduction and what lies along the x axis.
_STUDIES = {
    "content": (
        "Tags, pixels or both",
        "Each locator learned from one kind of content, and was tested on the first group. A level line is a "
        "method that averages no neighbours.",
        "Neighbours averaged",
    ),
    "density": (
        "Where many or few photos were taken",
        "Photos are classed by how many known photos lie in the same square of {cell}.",
        "Known photos in the square, at least",
    ),
    "size": (
        "With fewer photos to learn from",
        "The first group, placed after learning from a random part of the others.",
        "Photos learned from (%)",
    ),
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

    def report(self, path: PathLike, *, title: str | None = None, credit: str | None = None) -> None:
        """Write one HTML file that says how near the guesses come, and whether their radii can be trusted.

        By default the `credit` names the photos' file.
        """
        from ..render.report.page import write_page

        write_page(
            path,
            f"How well photos{self._where} are located" if title is None else title,
            [*self._errors(), *self._trust(), *self._studies()],
            finding=" ".join(self._finding()),
            credit=credit_of(self.photos, given=credit),
            inputs=[self.photos.path],
        )

    @property
    def _where(self) -> str:
        """Nothing for photos from further afield than one town."""
        lonlat = self.collection.lonlat
        is_local = np.quantile(great_circle_m(lonlat, np.median(lonlat, axis=0)), 0.9) < _TOWN_M
        return f" {where(self.photos)}" if is_local else ""

    def _finding(self) -> Iterator[str]:
        from ..render.report.wording import distance, percent

        scores = self.scores
        best, *others = sorted(scores, key=lambda method: scores[method]["median_km"])
        half, most = map(distance, np.quantile(self.answers[best].error_m, [0.5, 0.8]))
        yield f"{_LABELS[best]} places half of the photos within {half} of where they were taken,"
        yield f"and four in five within {most}."
        if others:
            median = distance(1000 * scores[others[0]]["median_km"])
            which = "next best" if others[1:] else "other"
            yield f"The {which} method, {_LABELS[others[0]]}, places half within {median}."
        yield (
            f"The radius that {_LABELS[best]} gives each guess holds the truth "
            f"{percent(scores[best]['coverage'])} of the time, and promises {defaults.COVERAGE:.0%}."
        )

    def _errors(self) -> Iterator["Block"]:
        from ..render.report.blocks import Heading, Table
        from ..render.report.wording import distance, percent

        authors, errors = self.collection.authors.max() + 1, [each.error_m for each in self.answers.values()]
        held_out = "photos" if authors == len(self.collection) else f"{authors:,} photographers"
        tested = "all" if len(errors[0]) == len(self.collection) else f"{len(errors[0]):,}"
        yield Heading("How far off the guesses are")
        yield (
            f"Of {len(self.collection):,} photos with a known location, {tested} were placed "
            f"as if it were unknown. The {held_out} were split into {self.n_folds} groups, and each group "
            "was placed by a locator that had learned from the others alone."
        )
        # From a street's to a continent's: the distances at which these errors lie.
        low, high = np.searchsorted(_LIMITS_M[:-1], np.quantile(np.concatenate(errors), [0.1, 0.9]))
        limits = [_LIMITS_M[at] for at in np.unique(np.linspace(low, high, 5).round().astype(int))]
        values = np.array(
            [[np.median(e), e.mean(), *(-(e <= limit).mean() for limit in limits)] for e in errors]
        )
        yield Table(
            [
                "Method",
                "Median error",
                "Mean error",
                *(f"Within {distance_label(limit)}" for limit in limits),
            ],
            [
                [_LABELS[method], *map(distance, row[:2]), *map(percent, np.abs(row[2:]))]
                for method, row in zip(self.answers, values, strict=True)
            ],
            bold=[
                (int(row), column) for column, row in enumerate(values.argmin(axis=0), 1) if len(values) > 1
            ],
        )
        yield " ".join(
            f"{_LABELS[method]} {_METHODS[method]}." for method in self.answers if method in _METHODS
        )
        yield from (f"{_LABELS[method]} was skipped. {reason}" for method, reason in self.skipped.items())

    def _trust(self) -> Iterator["Block"]:
        from ..render.report.blocks import Charts, Heading, Table
        from ..render.report.charts import Chart, Series
        from ..render.report.wording import distance, percent

        yield Heading("Whether a guess knows how sure it is")
        yield (
            f"Each guess comes with a radius. It should hold the truth for {defaults.COVERAGE:.0%} of a new "
            "photographer's photos, whether it is small or large, and the guesses with the smallest radii "
            "should have the smallest errors."
        )
        yield Table(
            [
                "Method",
                "Truth within the radius",
                "Median radius",
                "Mean error of the surest quarter",
                "Photos with no clue",
            ],
            [
                [
                    _LABELS[method],
                    percent(score["coverage"]),
                    *(distance(1000 * score[name]) for name in ("median_radius_km", "surest_quarter_km")),
                    percent(score["no_evidence"]),
                ]
                for method, score in self.scores.items()
            ],
        )
        curves = {_LABELS[method]: calibration(answers) for method, answers in self.answers.items()}
        unit, per_km = self._unit

        def series(x: str, y: str, x_times: float, y_times: float) -> list[Series]:
            return [Series(name, c[x] * x_times, c[y] * y_times) for name, c in curves.items() if len(c[x])]

        held = [
            *series("radius_group", "coverage", 1, 100),
            Series("As promised", [1, 5], [100 * defaults.COVERAGE] * 2),
        ]
        charts = [
            Chart("Truth within the radius", held, "Fifth of the guesses, surest first", "Share (%)"),
            Chart(
                "Error of the surest guesses",
                series("share", "mean_km", 100, per_km),
                "Guesses kept (%)",
                f"Mean error ({unit})",
            ),
        ]
        if hits := series("probability", "hit_rate", 100, 100):
            promised = Series("As promised", range(0, 101, 5), range(0, 101, 5))
            charts.append(
                Chart("The likeliest place", [*hits, promised], "Stated probability (%)", "Right (%)")
            )
        yield Charts(charts)

    def _studies(self) -> Iterator["Block"]:
        from ..render.report.blocks import Charts, Folded, Heading, Table
        from ..render.report.wording import distance

        cell = distance_label(cell_side_m(self.collection))
        for study, (title, text, x_label) in _STUDIES.items():
            if series := self._series(study):
                rows = [
                    [
                        name,
                        None if np.isnan(row.x) else int(row.x),
                        row[4],
                        *(distance(1000 * km) for km in row[5:]),
                    ]
                    for name, found in series.items()
                    for row in found
                ]
                yield from (Heading(title), text.format(cell=cell), Charts(self._study_charts(study)))
                yield Folded(
                    "The figures",
                    [Table(["Method", x_label, "Photos tested", "Mean error", "Median error"], rows)],
                )

    def _study_charts(self, study: str) -> list["Chart"]:
        from ..render.report.charts import Chart, Series

        charts, (unit, per_km) = [], self._unit
        classes = [f"{count:,}" for count in defaults.DENSITY_CLASSES] if study == "density" else []
        for measure, title in ("median_km", "Median error"), ("mean_km", "Mean error"):
            series = []
            for name, found in self._series(study).items():
                x, y = [row.x for row in found], [per_km * getattr(row, measure) for row in found]
                if np.isnan(x[0]):
                    x, y = [defaults.STUDY_NEIGHBOURS[0], defaults.STUDY_NEIGHBOURS[-1]], y * 2
                series.append(Series(name, np.searchsorted(defaults.DENSITY_CLASSES, x) if classes else x, y))
            charts.append(Chart(title, series, _STUDIES[study][2], f"Error ({unit})", x_names=classes))
        return charts

    @property
    def _unit(self) -> tuple[str, int]:
        """The unit of the charts, and how many of it make a kilometre."""
        return ("m", 1000) if max(score["mean_km"] for score in self.scores.values()) < 2 else ("km", 1)

    def _series(self, study: str) -> dict[str, list[Finding]]:
        series: dict[str, list[Finding]] = {}
        for row in self.findings:
            if row.study == study:
                name = ", ".join(filter(None, [_LABELS[row.method], row.content]))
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
