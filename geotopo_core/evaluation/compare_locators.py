"""Compare locators on a collection, by hiding the locations of whole authors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..geodesy.ground import WGS84
from ..geodesy.sphere import arcs, great_circle_m
from ..io.fields import table_of
from ..io.layer import RADIUS, Layer, LayerLike
from ..locator.collection import Collection
from ..locator.estimator import PhotoLocator, given, method_class, option_names
from ..locator.reading import PhotoReading, photo_names
from ..progress import QUIET, Progress
from ..render.report import Reported
from ..render.style.palette import ramp_colours
from ..render.style.qml import answer_qml
from ..render.style.symbology import by_range
from ..render.wording import distance_label
from ..utils.options import check_whole, listed
from .location import (
    HeldOutGuesses,
    Split,
    StudyPoint,
    calibration_curves,
    cell_side_m,
    density_study,
    locate_held_out,
    score_guesses,
    split_by_author,
    training_studies,
)

# The report gives the share of guesses within five of these distances.
_LIMITS_M = (25, 50, 100, 250, 500, 1e3, 5e3, 25e3, 200e3, 750e3, 2500e3)
# The title names a town only if nine photos in ten lie this close to their median.
_TOWN_M = 25_000


@dataclass(frozen=True, eq=False, repr=False)
class LocatorEvaluation(Reported):
    """The result of `evaluate_locator`. `photos` are the input's `rows` that have a location.

    `answers` has each tested method's guesses, `skipped` each other method's reason, and `findings` the
    points of the studies.
    """

    photos: Layer
    rows: np.ndarray
    collection: Collection
    n_folds: int
    answers: Mapping[str, HeldOutGuesses]
    findings: Sequence[StudyPoint]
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
        return {method: score_guesses(answers) for method, answers in self.answers.items()}

    def table(self) -> Layer:
        """Return the `scores`, with a row for each method."""
        scores = self.scores
        rows = [(method, len(self.answers[method].rows), *score.values()) for method, score in scores.items()]
        return table_of("evaluation", ["method", "photos", *next(iter(scores.values()))], rows)

    def studies(self) -> Layer:
        """Return the errors by content, photo density and training size."""
        return table_of("studies", StudyPoint._fields, self.findings)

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
        studies: dict[str, dict[str, list[StudyPoint]]] = {}
        for row in self.findings:
            name = f"{defaults.METHOD_LABELS[row.method]}, {row.content}".removesuffix(", ")
            studies.setdefault(row.study, {}).setdefault(name, []).append(row)
        values = {
            "is_local": np.quantile(great_circle_m(lonlat, np.median(lonlat, axis=0)), 0.9) < _TOWN_M,
            "shares_within": {limit: [(own <= limit).mean() for own in errors] for limit in limits},
            "calibrations": [calibration_curves(answers) for answers in self.answers.values()],
            "cell_side_m": cell_side_m(self.collection),
        }
        return "locator.html", self.photos, values | {"defaults": defaults, "studies": studies}


def evaluate_locator(
    photos: LayerLike,
    methods: str | Iterable[str] = defaults.COMPARED_METHODS,
    *,
    n_folds: int = defaults.N_FOLDS,
    max_test_photos: int | None = defaults.MAX_TEST_PHOTOS,
    studies: bool = False,
    random_state: int = defaults.SEED,
    progress: Progress = QUIET,
    **options: Any,
) -> LocatorEvaluation:
    """Train each method on all folds of authors but one, in turn, and measure its answers for that one.

    Parameters
    ----------
    photos : a layer or a folder. Photos without a location are left out.
    methods : as for `PhotoLocator`. One that cannot learn from the collection is skipped.
    n_folds : the authors are split into this many groups.
    max_test_photos : a larger fold is sampled at random. None tests every photo.
    studies : add the paper's studies of content and of training size, on the first fold, to that of density.
    random_state, progress : as for `train_locator`.
    **options : those of `train_locator` but `names`, such as `tag_fields`, `author_field` and `features`.
        Each method takes the settings that it knows, such as `n_neighbours` or `preset`.

    Returns
    -------
    LocatorEvaluation : `scores` by method and measure, `table()`, `lines()`, `studies()` and `report(path)`.

    Examples
    --------
    >>> import numpy as np
    >>> lonlat = np.array([(24.95, 60.17), (24.91, 60.19)] * 30 + [(np.nan, np.nan)])
    >>> tags = np.array(["quay", "opera"] * 30 + ["opera night"], object)
    >>> photos = gt.Layer("photos", lonlat, "EPSG:4326", {"tags": tags})
    >>> round(gt.evaluate_locator(photos, "lmss").scores["lmss"]["median_km"], 3)
    0.0
    """
    reading, chosen = PhotoReading.of(options), list(dict.fromkeys(listed(methods)))
    settings = {name: value for name, value in given(options).items() if name not in vars(reading)}
    locators = _locators(chosen, random_state, settings | {"device": reading.device})
    check_whole("n_folds", n_folds, 2, defaults.MAX_FOLDS)
    if max_test_photos is not None:
        check_whole("max_test_photos", max_test_photos, 1)
    loading, testing = progress.stages("Reading the photos", "Testing the locators")
    layer = reading.layer(photos, loading.paused())
    uses = [use for name in chosen for use in method_class(name).uses]
    collection = reading.for_training(layer, uses, loading)[0]
    rows = collection.placed_rows(progress)
    collection = collection.take(rows).with_enough_authors(progress)
    splits = split_by_author(collection, n_folds, max_test_photos, random_state)

    answers, findings, skipped = {}, [], {}
    for locator, step in testing.steps(locators):
        progress.log(f"Testing '{locator.method}' on {len(splits)} folds.")
        try:
            answers[locator.method], found = _evaluate(locator, collection, splits, studies, step.muted())
            findings += found
        except GeoTopoError as error:
            skipped[locator.method] = str(error)
            progress.log(f"'{locator.method}' is skipped. {error}")
    if not answers:
        raise GeoTopoError(f"In {n_folds} folds, no method can be trained. {skipped[chosen[0]]}")
    tested = layer.take(rows), rows, collection
    return LocatorEvaluation(*tested, len(splits), answers, findings, skipped, [layer.path])


def _locators(names: list[str], random_state: int, options: dict[str, Any]) -> list[PhotoLocator]:
    """Return an unfitted locator for each method, with the `options` that it knows."""
    if not names:
        raise GeoTopoError(f"Choose at least one method of: {', '.join(defaults.METHODS)}.")
    if unknown := options.keys() - {"device", *(option for name in names for option in option_names(name))}:
        raise GeoTopoError(f"None of the chosen methods has the option {', '.join(sorted(unknown))}.")
    own = {name: {key: options[key] for key in option_names(name) if key in options} for name in names}
    return [PhotoLocator(name, random_state, **own[name]) for name in names]


def _evaluate(
    locator: PhotoLocator, photos: Collection, splits: list[Split], studies: bool, progress: Progress
) -> tuple[HeldOutGuesses, list[StudyPoint]]:
    """Cross-validate one locator. Return its guesses from all folds, and its studies."""
    parts, findings = [], list[StudyPoint]()
    for split, step in progress.steps(splits):
        fitted = replace(locator).fit_collection(photos.take(split.train), step)
        parts.append(locate_held_out(fitted, photos, split.test, step.paused()))
        if studies and split is splits[0]:
            findings += training_studies(fitted, photos, split, step.paused())
    answers = HeldOutGuesses.pooled(parts)
    return answers, [*findings, *density_study(locator.method, answers, photos, splits)]
