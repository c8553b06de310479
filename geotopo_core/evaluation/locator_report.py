"""The result of `evaluate_locator`: its scores, truth-to-guess lines and report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..geodesy.globe_shapes import arcs
from ..geodesy.ground import WGS84
from ..geodesy.sphere import great_circle_m
from ..io.fields import table_of
from ..io.layer import RADIUS, Layer
from ..locator.collection import Collection
from ..locator.reading import photo_names
from ..render.report import Reported
from ..render.style.answers import answer_qml
from ..render.style.legend import distance_label
from ..render.style.palette import ramp_colours
from ..render.style.symbology import by_range
from .location import Answers, calibration, measures
from .location_studies import Finding, cell_side_m

# The report gives the share of guesses within five of these distances.
_LIMITS_M = (25, 50, 100, 250, 500, 1e3, 5e3, 25e3, 200e3, 750e3, 2500e3)
# The title names a town only if nine photos in ten lie this close to their median.
_TOWN_M = 25_000


@dataclass(frozen=True, eq=False, repr=False)
class LocatorEvaluation(Reported):
    """`photos` are the input's `rows` that have a location. `skipped` maps methods to reasons."""

    photos: Layer
    rows: np.ndarray
    collection: Collection
    n_folds: int
    answers: Mapping[str, Answers]
    findings: Sequence[Finding]
    skipped: Mapping[str, str]
    sources: Sequence[Any]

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

    def lines(self, method: str | None = None) -> Layer:
        """Return a line from each photo's true place to the guess of `method`, by default the first."""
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

    def lines_style(self) -> str:
        """Return the style of `lines`. Short ones are wide and dark, so that long ones do not hide them."""
        labels = [*(f"error up to {distance_label(m)}" for m in defaults.CONFIDENCE_M), "larger error"]
        colours, widths = ramp_colours(len(labels) + 1)[:0:-1], np.linspace(2, 0.3, len(labels))
        field, breaks = "gt_error_m", defaults.CONFIDENCE_M
        style = by_range({field: np.empty(0)}, field, breaks, labels=labels, colours=colours, widths=widths)
        return answer_qml(style, {})

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        lonlat, errors = self.collection.lonlat, [answers.error_m for answers in self.answers.values()]
        low, high = np.searchsorted(_LIMITS_M[:-1], np.quantile(np.concatenate(errors), [0.1, 0.9]))
        limits = [_LIMITS_M[at] for at in np.linspace(low, high, 5).round().astype(int)]
        studies: dict[str, dict[str, list[Finding]]] = {}
        for row in self.findings:
            name = f"{defaults.METHOD_LABELS[row.method]}, {row.content}".removesuffix(", ")
            studies.setdefault(row.study, {}).setdefault(name, []).append(row)
        values = {
            "is_local": np.quantile(great_circle_m(lonlat, np.median(lonlat, axis=0)), 0.9) < _TOWN_M,
            "shares_within": {limit: [(own <= limit).mean() for own in errors] for limit in limits},
            "calibrations": [calibration(answers) for answers in self.answers.values()],
            "cell_side_m": cell_side_m(self.collection),
        }
        return "locator.html", self.photos, values | {"defaults": defaults, "studies": studies}
