"""The job of comparing locators on a collection, by hiding the locations of whole authors."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from ...defaults import locator as defaults
from ...errors import GeoTopoError
from ...evaluation.location import Answers, Split, answers_of, splits_of
from ...evaluation.location_studies import Finding, content_study, density_study, size_study
from ...locator.collection import Collection
from ...locator.estimator import PhotoLocator, method_class, option_names
from ...options import check_whole, listed
from ...progress import QUIET, Progress
from ..photos.locate import split_options
from .locator_report import LocatorEvaluation


def evaluate_locator(
    photos: Any,
    methods: str | Iterable[str] = defaults.COMPARED_METHODS,
    *,
    n_folds: int = defaults.N_FOLDS,
    max_test_photos: int | None = defaults.MAX_TEST_PHOTOS,
    studies: bool = False,
    random_state: int = defaults.SEED,
    progress: Progress = QUIET,
    **options: Any,
) -> LocatorEvaluation:
    """Train each method on all folds but one, in turn, and measure its answers for that one.

    At most `max_test_photos` of a fold are tested. `studies` adds the paper's studies of content and of
    training size, on the first fold; that of density is always made. `options` are those of `train_locator`,
    and each method takes those that it knows. A method that cannot learn from the collection is skipped.
    """
    names = list(dict.fromkeys(listed(methods)))
    reading, rest = split_options(options)
    rest["device"] = reading.device
    locators = _locators(names, random_state, rest)
    check_whole("n_folds", n_folds, 2, defaults.MAX_FOLDS)
    if max_test_photos is not None:
        check_whole("max_test_photos", max_test_photos, 1)
    layer = reading.layer(photos, progress.part(0, 0.01))
    uses = [use for name in names for use in method_class(name).uses]
    collection = reading.for_training(layer, uses, progress.part(0.01, 0.1))[0]
    rows = collection.placed_rows(progress)
    collection = collection.take(rows).with_enough_authors(progress)
    splits = splits_of(collection, n_folds, max_test_photos, random_state)

    answers, findings, skipped = {}, [], {}
    for locator, step in progress.part(0.1, 1).steps(locators):
        progress.log(f"Testing '{locator.method}' on {len(splits)} folds.")
        try:
            answers[locator.method], found = _evaluate(locator, collection, splits, studies, step.muted())
            findings += found
        except GeoTopoError as error:
            skipped[locator.method] = str(error)
            progress.log(f"'{locator.method}' is skipped. {error}")
    if not answers:
        raise GeoTopoError(f"In {n_folds} folds, no method can be trained. {skipped[names[0]]}")
    return LocatorEvaluation(layer.take(rows), rows, collection, len(splits), answers, findings, skipped)


def _locators(names: list[str], random_state: int, options: dict[str, Any]) -> list[PhotoLocator]:
    if not names:
        raise GeoTopoError(f"Choose at least one method of: {', '.join(defaults.METHODS)}.")
    if unknown := options.keys() - {"device", *(option for name in names for option in option_names(name))}:
        raise GeoTopoError(f"None of the chosen methods has the option {', '.join(sorted(unknown))}.")
    return [
        PhotoLocator(
            name, random_state, **{key: options[key] for key in option_names(name) if key in options}
        ).checked()
        for name in names
    ]


def _evaluate(
    locator: PhotoLocator, photos: Collection, splits: list[Split], studies: bool, progress: Progress
) -> tuple[Answers, list[Finding]]:
    fit, parts, findings = partial(_fit_like, locator), [], list[Finding]()
    folding = progress.part(0.5 if studies else 0, 1)
    for index, split in enumerate(splits):
        studied = studies and index == 0
        step = progress.part(0, 0.1) if studied else folding.step(index, len(splits))
        fitted = fit(photos.take(split.train), step.part(0, 0.9))
        parts.append(answers_of(fitted, photos, split.test, step.part(0.9, 1)))
        if studied:
            findings += content_study(fit, fitted, photos, split, progress.part(0.1, 0.3))
            findings += size_study(
                fit, fitted, photos, split, locator.random_state or 0, progress.part(0.3, 0.5)
            )
    answers = Answers.pooled(parts)
    return answers, [*findings, *density_study(locator.method, answers, photos, splits)]


def _fit_like(locator: PhotoLocator, photos: Collection, progress: Progress) -> PhotoLocator:
    return PhotoLocator(locator.method, locator.random_state, **locator.options).fit_collection(
        photos, progress
    )
