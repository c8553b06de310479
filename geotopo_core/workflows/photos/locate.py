"""The jobs of training a locator on the photos that have a location, and of placing those that have none."""

from dataclasses import fields
from typing import Any

import numpy as np

from ...defaults import locator as defaults
from ...defaults.streets import MAX_RADIUS_M
from ...errors import GeoTopoError
from ...files.atomic import PathLike
from ...locator.estimator import PhotoLocator, method_class, option_names
from ...progress import QUIET, Progress
from ..load import load_locator
from .photo_points import Located
from .reading import PhotoReading, own_locations, photo_names


def train_locator(
    photos: Any,
    method: str = defaults.METHOD,
    *,
    random_state: int | None = defaults.SEED,
    progress: Progress = QUIET,
    **options: Any,
) -> PhotoLocator:
    """Learn from the located photos of a folder, a layer, a CSV or a GeoDataFrame.

    `options` are the fields of `PhotoReading`, such as `tag_fields`, `author_field` and `features`, and the
    method's own, as for `PhotoLocator`.
    """
    reading, rest = split_options(options)
    if "device" in options and "device" in option_names(method):
        rest["device"] = reading.device
    locator = PhotoLocator(method, random_state, **rest).checked()
    layer = reading.layer(photos, progress.part(0, 0.03))
    collection, recipe = reading.for_training(layer, method_class(method).uses, progress.part(0.03, 0.3))
    locator.fit_collection(collection, progress.part(0.3, 1))
    names = photo_names(layer)
    locator.recipe_, locator.names_ = recipe, [names[row] for row in locator.rows_]
    locator.sources_ = [layer.path, options.get("word_vectors")]
    progress.log(f"The locator learned from {len(locator.rows_):,} photos.")
    return locator


def locate_photos(
    locator: PhotoLocator | PathLike,
    photos: Any,
    *,
    relocate: bool = False,
    n_alternatives: int = defaults.N_ALTERNATIVES,
    progress: Progress = QUIET,
    **options: Any,
) -> Located:
    """Give each photo without a location a guess and its radius. The photo files are only read.

    A photo keeps its own location unless `relocate`. `options` are the fields of `PhotoReading`; by default
    the photos are read as those of the training were.
    """
    reading, unknown = split_options(options)
    if unknown:
        raise GeoTopoError(f"locate_photos has no option {', '.join(unknown)}.")
    model = load_locator(locator)
    layer = reading.layer(photos, progress.part(0.05, 0.1))
    own = own_locations(layer, progress)
    wanted = np.isnan(own[:, 0]) | relocate
    if not wanted.any():
        progress.warn(
            f"Every photo of '{layer.name}' has a location, so none is guessed. To guess them anyway, "
            "turn on RELOCATE (relocate=True in Python)."
        )
    collection = reading.for_model(layer, model.recipe_, wanted, model.n_dimensions_, progress.part(0.1, 0.5))
    settings = {"n_alternatives": n_alternatives, "device": reading.device}
    settings = {name: value for name, value in settings.items() if name in option_names(model.method)}
    guess = model.predict_collection(collection, progress.part(0.5, 1), **settings)
    progress.log(
        f"{len(layer) - len(guess):,} photos keep their own location, {guess.informed.sum():,} are placed by "
        f"evidence, and {(~guess.informed).sum():,} have none. "
        f"{(guess.radius_m <= MAX_RADIUS_M).sum():,} guesses are within {MAX_RADIUS_M:g} m, as street "
        "typing asks."
    )
    sources = [layer.path, *([] if model is locator else [locator])]
    return Located(
        layer, own, np.flatnonzero(wanted), guess, collection.content, model.names_of(guess.similar), sources
    )


def split_options(options: dict[str, Any]) -> tuple[PhotoReading, dict[str, Any]]:
    """The options that say how to read photos, and the others."""
    names = {field.name for field in fields(PhotoReading)}
    reading = PhotoReading(**{name: value for name, value in options.items() if name in names})
    return reading, {name: value for name, value in options.items() if name not in names}
