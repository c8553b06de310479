"""Train a locator on a layer or a folder of photos, and locate the photos that have no location."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..defaults import locator as defaults
from ..defaults.photos import DEVICE, PRECISION
from ..defaults.streets import MAX_RADIUS_M
from ..errors import Message, Option
from ..io.atomic import PathLike
from ..io.guesses import reviewed
from ..io.layer import LayerLike
from ..photos.embedder import Embedder
from ..photos.layers import PATH
from ..progress import QUIET, Progress
from .collection import NOBODY
from .estimator import OPTIONS, PhotoLocator, load_locator, method_class, option_names
from .gazetteer.local_names import local_names
from .guess import Guess
from .neighbours import middle_and_extent
from .photo_points import Located
from .provenance import Provenance
from .radius import LONGEST_M
from .reading import PhotoReading, cameras, own_locations, photo_names, times_of
from .tracks.placing import TimedPhotos, cover_clock_differences, place_on_track
from .tracks.recording import read_track


def train_locator(
    photos: LayerLike,
    method: str = defaults.METHOD,
    *,
    names: LayerLike | Sequence[LayerLike] | None = None,
    tag_fields: str | Sequence[str] | None = None,
    author_field: str | None = None,
    time_field: str | None = None,
    path_field: str | None = None,
    features: str = defaults.FEATURE,
    vectors: np.ndarray | str | Path | None = None,
    vector_fields: str | Sequence[str] | None = None,
    network: str | Path | Embedder | None = None,
    precision: str = PRECISION,
    device: str = DEVICE,
    executor: Executor | str | None = None,
    n_alternatives: int | None = None,
    n_jobs: int | None = None,
    n_neighbours: int | None = None,
    word_vectors: PathLike | None = None,
    preset: str | None = None,
    levels: int | None = None,
    n_rounds: int | None = None,
    random_state: int | None = defaults.SEED,
    progress: Progress = QUIET,
) -> PhotoLocator:
    """Learn from the photos that have a location.

    Parameters
    ----------
    photos : layer or folder
        Points, a table with longitude and latitude, or photo files with GPS tags.
    method : str
        As for `PhotoLocator`.
    names : list of layers, optional
        Features with a `name`, such as a town's places and streets, to add to the world's place names.
    tag_fields, author_field, time_field, path_field : optional
        Which fields hold what. One that is not named is looked for under its usual names.
    features : str
        How pixels are described. "dinov2" recognises places, for the method "geotopo". "inception" is
        Inception's vector or the layer's own, and "paper" the photo paper's 1,296 values. "none" skips them.
        "auto" is "dinov2" if the method and the photo files allow it, and else "inception".
    vectors, vector_fields, network, precision, device, executor : optional
        As for `describe_photos`.
    n_alternatives, n_jobs, n_neighbours, word_vectors, preset, levels, n_rounds, random_state : optional
        As for `PhotoLocator`.
    progress : Progress
        Takes the log and the bar, and can cancel.

    Returns
    -------
    PhotoLocator
        For `locate_photos`. Its `save` writes a .geotopo file.

    Examples
    --------
    >>> import numpy as np
    >>> lonlat = np.array([(24.95, 60.17), (24.91, 60.19)] * 30 + [(np.nan, np.nan)])
    >>> tags = np.array(["quay", "opera"] * 30 + ["opera night"], object)
    >>> photos = gt.Layer("photos", lonlat, "EPSG:4326", {"tags": tags})
    >>> len(gt.train_locator(photos).rows_)
    60
    """
    arguments = dict(locals())
    reading, options = PhotoReading.of(arguments), {name: arguments[name] for name in OPTIONS}
    if "device" not in option_names(method):
        del options["device"]
    locator = PhotoLocator(method, random_state, **options)
    opening, describing, fitting = progress.stages("Reading the photos", "Describing them", "Training")
    gazetteer = local_names(names, opening.paused())
    layer = reading.layer(photos, opening)
    collection, recipe = reading.for_training(layer, method_class(method).uses, describing)
    rows = locator.fit_collection(collection, fitting, gazetteer).rows_.tolist()
    # Only a locator that recognises places names a matching file.
    titles, paths = photo_names(layer), layer.texts(PATH) if collection.patches.size else []
    titles_by_row, paths_by_row = ({row: texts[row] for row in rows if texts} for texts in (titles, paths))
    locator.provenance_ = Provenance(recipe, titles_by_row, paths_by_row, [layer.path, names, word_vectors])
    progress.log(f"The locator learned from {len(locator.rows_):,} photos.")
    return locator


def locate_photos(
    locator: PhotoLocator | PathLike | None,
    photos: LayerLike,
    *,
    names: LayerLike | Sequence[LayerLike] | None = None,
    track: LayerLike | Sequence[LayerLike] | None = None,
    clock_offset: float | None = None,
    relocate: bool = False,
    n_alternatives: int = defaults.N_ALTERNATIVES,
    tag_fields: str | Sequence[str] | None = None,
    author_field: str | None = None,
    time_field: str | None = None,
    path_field: str | None = None,
    features: str = defaults.FEATURE,
    vectors: np.ndarray | str | Path | None = None,
    vector_fields: str | Sequence[str] | None = None,
    network: str | Path | Embedder | None = None,
    precision: str = PRECISION,
    device: str = DEVICE,
    executor: Executor | str | None = None,
    progress: Progress = QUIET,
) -> Located:
    """Give each photo without a location a guess and its radius. The photo files are only read.

    Parameters
    ----------
    locator : PhotoLocator or path or None
        From `train_locator`. With None, place names, time and the track are used alone.
    photos : layer or folder
        Those that have a location keep it, and help to place others of the same person or camera. So do
        earlier guesses that were moved or confirmed.
    names : list of layers, optional
        More place names, as for `train_locator`.
    track : path or layer, or a list of them, optional
        A GPX, KML, TCX, FIT, NMEA or Google Timeline file, or any points with times, such as a phone's
        photos.
    clock_offset : float, optional
        The seconds by which the cameras' clocks are ahead of UTC. By default, located photos on the track
        tell.
    relocate : bool
        Guess for those too, except for the moved and confirmed ones.
    n_alternatives : int
        The most places to list for a photo.
    tag_fields, author_field, time_field, path_field, features, vectors, vector_fields : optional
        As for `train_locator`. By default the photos are read as those of the training were.
    network, precision, device, executor, progress : optional
        As for `describe_photos`.

    Returns
    -------
    Located
        Every photo in input order, with `lonlat`, `radius_m`, `layer()`, `radii()`, `alternatives()` and
        `to_file(path)`.

    Examples
    --------
    >>> import numpy as np
    >>> lonlat = np.array([(24.95, 60.17), (24.91, 60.19)] * 30 + [(np.nan, np.nan)])
    >>> tags = np.array(["quay", "opera"] * 30 + ["opera night"], object)
    >>> photos = gt.Layer("photos", lonlat, "EPSG:4326", {"tags": tags})
    >>> located = gt.locate_photos(gt.train_locator(photos), photos)
    >>> located.lonlat[-1].round(2).tolist()
    [24.91, 60.19]
    >>> postcard = gt.Layer("postcard", columns={"tags": np.array(["Paris, Texas"])})
    >>> gt.locate_photos(None, postcard).lonlat.round().tolist()
    [[-96.0, 34.0]]
    """
    reading = PhotoReading.of(locals())
    model = PhotoLocator.untrained() if locator is None else load_locator(locator)
    opening, describing, locating = progress.stages("Reading the photos", "Describing them", "Locating them")
    if gazetteer := local_names(names, opening.paused()):
        model = model.with_names(gazetteer)
    track_points = read_track(track, opening.paused()) if track is not None else None
    layer = reading.layer(photos, opening)
    own, recipe = own_locations(layer, progress), model.provenance_.recipe
    unlocated = np.isnan(own[:, 0])
    confirmed = reviewed(layer) & ~unlocated
    wanted = (unlocated | relocate) & ~confirmed
    if not wanted.any():
        text = f"Every photo of '{layer.name}' has a location. To guess them anyway, turn on "
        progress.warn(Message(text, Option("relocate"), "."))
    collection = reading.for_model(layer, recipe, wanted, model.n_dimensions_, describing)
    # With `relocate`, a photo would find itself among its owner's located photos.
    asked = replace(collection, owners=np.where(unlocated, collection.owners, NOBODY)).take(wanted)
    located = replace(collection, lonlat=own).take(~unlocated)
    settings = {"n_alternatives": n_alternatives, "device": reading.device}
    settings = {name: value for name, value in settings.items() if name in option_names(model.method)}
    guess = model.predict_collection(asked, locating, located, **settings)
    times = times_of(layer, reading.with_fields_of(layer, recipe).time_field, QUIET)
    timed = TimedPhotos(times, own, collection.owners, cameras(layer))
    guess = cover_clock_differences(guess, timed, wanted)
    if track_points is not None:
        guess = place_on_track(guess, timed, wanted, track_points, clock_offset, progress.paused())
    if locator is None:
        guess = _centre_unplaced(guess, own)
    progress.log(
        f"Photos with their own location: {len(layer) - len(guess):,}. Placed by evidence: "
        f"{guess.informed.sum():,}. Without evidence: {(~guess.informed).sum():,}. Guesses within "
        f"{MAX_RADIUS_M:g} m, as street typing asks: {(guess.radius_m <= MAX_RADIUS_M).sum():,}."
    )
    sources = [layer.path, locator, names, track]
    return Located(layer, own, np.flatnonzero(wanted), guess, confirmed, model.provenance_, sources)


def _centre_unplaced(guess: Guess, own: np.ndarray) -> Guess:
    """Put the photos without evidence at the median of the others, or at NaN if there are none."""
    others = np.vstack([own[np.isfinite(own[:, 0])], guess.lonlat[guess.informed]])
    middle = middle_and_extent(others)[0] if len(others) else np.nan
    radius_m = np.where(guess.informed, guess.radius_m, LONGEST_M)
    return replace(guess, lonlat=np.where(guess.informed[:, None], guess.lonlat, middle), radius_m=radius_m)
