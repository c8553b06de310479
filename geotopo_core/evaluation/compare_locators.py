"""Compare locators on a collection, by hiding the locations of whole authors."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..io.layer import LayerLike
from ..locator.collection import Collection
from ..locator.estimator import PhotoLocator, given, method_class, option_names
from ..locator.reading import PhotoReading
from ..progress import QUIET, Progress
from ..utils.options import check_whole, listed
from .location import Answers, Split, answers_of, splits_of
from .location_studies import Finding, density_study, training_studies
from .locator_report import LocatorEvaluation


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
    reading, chosen = PhotoReading.of(vars(PhotoReading()) | options), list(dict.fromkeys(listed(methods)))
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
    splits = splits_of(collection, n_folds, max_test_photos, random_state)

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
    if not names:
        raise GeoTopoError(f"Choose at least one method of: {', '.join(defaults.METHODS)}.")
    if unknown := options.keys() - {"device", *(option for name in names for option in option_names(name))}:
        raise GeoTopoError(f"None of the chosen methods has the option {', '.join(sorted(unknown))}.")
    own = {name: {key: options[key] for key in option_names(name) if key in options} for name in names}
    return [PhotoLocator(name, random_state, **own[name]).checked() for name in names]


def _evaluate(
    locator: PhotoLocator, photos: Collection, splits: list[Split], studies: bool, progress: Progress
) -> tuple[Answers, list[Finding]]:
    parts, findings = [], list[Finding]()
    for split, step in progress.steps(splits):
        fitted = replace(locator).fit_collection(photos.take(split.train), step)
        parts.append(answers_of(fitted, photos, split.test, step.paused()))
        if studies and split is splits[0]:
            findings += training_studies(fitted, photos, split, step.paused())
    answers = Answers.pooled(parts)
    return answers, [*findings, *density_study(locator.method, answers, photos, splits)]
