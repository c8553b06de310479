"""`PhotoLocator`: one interface to every method, with a calibrated radius and a model file."""

import os
import secrets
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, fields, replace
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..geodesy import sphere
from ..io.atomic import PathLike
from ..io.model_file import PHOTO_LOCATOR, load_model, prefixed, section, write_model
from ..progress import QUIET, Progress
from ..utils.options import check_choice, check_whole
from .collection import Collection, Tags
from .gazetteer.table import Gazetteer
from .guess import Guess, guess_locations
from .method import Method, pack, unpack
from .provenance import Provenance, without_addresses_in
from .radius import RadiusModel, fit_radius_model
from .recognition.patches import N_BITS

_CLASSES = {
    "geotopo": ("places.method", "PlaceTreeLocator"),
    "ghbdbn": ("ghbdbn.method", "GHBDBN"),
    "flat": ("ghbdbn.flat", "Flat"),
    "lmss": ("baselines", "LMSS"),
    "im2gps": ("baselines", "IM2GPS"),
    "gvr": ("baselines", "GVR"),
    "mapping": ("baselines", "Mapping"),
}
OPTIONS = (
    *("n_alternatives", "n_jobs", "n_neighbours"),
    *("word_vectors", "preset", "device", "levels", "n_rounds"),
)
_MAXIMA = {"n_alternatives": defaults.MAX_ALTERNATIVES, "n_neighbours": defaults.MAX_NEIGHBOURS}
_TIMELINE = ("owners", "times", "exact")
# These options describe the machine, and not the locator.
_NOT_SAVED = ("n_jobs", "device", "word_vectors")
_NEEDS = {"tags": "tags", "visual": "visual vectors"}


@dataclass(eq=False, repr=False)
class PhotoLocator:
    """Learns from located photos where other photos were taken.

    An option that is None takes the method's default, and a method refuses the options of another.

    Parameters
    ----------
    method : str
        "geotopo", the photo paper's "ghbdbn", or one of its baselines: "flat", "lmss", "im2gps", "gvr" and
        "mapping".
    random_state : int or None
        The same seed gives the same locator.
    n_alternatives, n_jobs : int, optional
        For "geotopo": the most places to list for a photo, and the threads to use.
    n_neighbours : int, optional
        For "ghbdbn", "flat" and "mapping": the paper's m, the neighbours that are averaged.
    word_vectors, preset, device : optional
        For "ghbdbn" and "flat": a GloVe or word2vec file; "auto" or "paper" layer sizes; and "auto", "cpu" or
        "gpu".
    levels, n_rounds : int, optional
        For "ghbdbn": the levels of regions, with the root, and the rounds of fine-tuning.
    settings : mapping, optional
        A baseline's own settings, such as {"bandwidth": 0.01}.

    Attributes
    ----------
    rows_ : array
        The rows of the input that were learned from.
    regions_ : Regions
        For "geotopo" and "ghbdbn": the tree of regions.

    Examples
    --------
    >>> locator = gt.PhotoLocator().fit([(24.95, 60.17), (24.91, 60.19)] * 20, ["quay", "opera"] * 20)
    >>> locator.predict([["opera", "night"]]).lonlat.round(2).tolist()
    [[24.91, 60.19]]
    """

    method: str = defaults.METHOD
    random_state: int | None = defaults.SEED
    _: KW_ONLY
    n_alternatives: int | None = None
    n_jobs: int | None = None
    n_neighbours: int | None = None
    word_vectors: PathLike | None = None
    preset: str | None = None
    device: str | None = None
    levels: int | None = None
    n_rounds: int | None = None
    settings: Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        # A wrong method or option is refused at once, so that no photo is read in vain.
        self._new_method()

    @classmethod
    def with_options(cls, method: str, random_state: int | None, options: Mapping[str, Any]) -> Self:
        """Make a locator from a mapping like `options`."""
        settings = {name: value for name, value in options.items() if name not in OPTIONS}
        named = {name: options[name] for name in OPTIONS if name in options}
        return cls(method, random_state, settings=settings or None, **named)

    @property
    def options(self) -> dict[str, Any]:
        """The options that are not None, and the settings."""
        return given({name: getattr(self, name) for name in OPTIONS}) | dict(self.settings or {})

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"PhotoLocator(method={self.method!r}, random_state={self.random_state}{options})"

    def fit(
        self,
        lonlat: ArrayLike,
        tags: Tags | None = None,
        visual: ArrayLike | None = None,
        authors: ArrayLike | None = None,
        *,
        times: ArrayLike | None = None,
        progress: Progress = QUIET,
    ) -> Self:
        """Learn from the photos that have a location.

        `tags` has a list of words for each photo, and `visual` a row of numbers, with NaN where there is
        none. `authors` lets the radius be calibrated for new people. `times` are dates or datetimes, or their
        text.
        """
        if lonlat is None:
            raise GeoTopoError("lonlat is missing: a locator learns from photos whose location is known.")
        return self.fit_collection(Collection.of(lonlat, tags, visual, authors, times), progress)

    def fit_collection(
        self, photos: Collection, progress: Progress = QUIET, names: Gazetteer | None = None
    ) -> Self:
        """Learn from a collection. `names` are added to the built-in place names."""
        model = self._new_method()
        if names is not None:
            model.add_names(names)
        rows = photos.placed_rows(progress)
        if len(rows) < len(photos):
            photos = photos.take(rows, progress)
        photos = _usable_content(model, photos, progress)
        _check_size(photos, self.method, model.uses)
        photos = photos.with_enough_authors(progress)
        held_out = model.fit_and_cross_validate(photos, progress)
        blank = photos.take(np.arange(1)).without_tags().without_visual()
        blind = sphere.great_circle_m(model.predict(blank, progress.paused()).lonlat, photos.lonlat)
        recognises = "patches" in model.uses and photos.patches.size > 0
        self.model_, self.radii_ = model, fit_radius_model(held_out, blind, photos.authors, recognises)
        self.rows_, self.n_dimensions_, self.provenance_ = rows, photos.visual.shape[1], Provenance()
        progress(1)
        return self

    @classmethod
    def untrained(cls) -> Self:
        """Return a locator that uses only place names and time."""
        locator = cls()
        locator.model_, locator.radii_ = locator._new_method(), RadiusModel.untrained()
        locator.rows_, locator.n_dimensions_, locator.provenance_ = np.zeros(0, int), 0, Provenance()
        return locator

    def with_names(self, names: Gazetteer) -> Self:
        """Return a copy that also knows these named places."""
        locator = copy(self)
        locator.model_ = copy(self._fitted())
        locator.model_.add_names(names)
        return locator

    def predict(
        self,
        tags: Tags | None = None,
        visual: ArrayLike | None = None,
        authors: ArrayLike | None = None,
        *,
        times: ArrayLike | None = None,
        n_alternatives: int | None = None,
        n_jobs: int | None = None,
        n_neighbours: int | None = None,
        device: str | None = None,
        progress: Progress = QUIET,
    ) -> Guess:
        """Locate photos, given as for `fit`. The four options need no new fit."""
        model = self._fitted()
        offered = {"tags": tags is not None, "visual": visual is not None and self.n_dimensions_ > 0}
        photos = Collection.of(None, tags, visual, authors, times)
        if not any(offered.get(name) for name in model.uses):
            needs = _needs(model.uses if self.n_dimensions_ else ["tags"])
            raise GeoTopoError(f"This locator works from {needs}, and the photos have none.")
        options: dict[str, Any] = {"n_alternatives": n_alternatives, "n_neighbours": n_neighbours}
        options |= {"n_jobs": n_jobs, "device": device}
        return self.predict_collection(photos, progress, **given(options))

    def predict_collection(
        self,
        photos: Collection,
        progress: Progress = QUIET,
        located: Collection | None = None,
        **options: Any,
    ) -> Guess:
        """Locate a collection. `located` photos help to place others of the same owners."""
        _check_options(self.method, options)
        model = copy(self._fitted())
        vars(model).update(options)
        photos = _usable_content(model, photos if self.n_dimensions_ else photos.without_visual(), progress)
        if photos.visual.shape[1] not in (0, self.n_dimensions_):
            raise GeoTopoError(
                f"The photos' vectors have {photos.visual.shape[1]:,} values, and the locator was trained on "
                f"{self.n_dimensions_:,}. Describe all photos in the same way."
            )
        guess = guess_locations(model, self.radii_, photos, located, progress)
        return replace(guess, similar=np.append(self.rows_, -1)[guess.similar])

    @property
    def regions_(self) -> Any:
        """The tree of regions: GH-BDBN's own, or the top levels of the default method's places."""
        model = self._fitted()
        if (regions := getattr(model, "regions_", None)) is None:
            raise GeoTopoError(f"The method '{self.method}' has no regions. Choose 'geotopo' or 'ghbdbn'.")
        return regions

    def export_onnx(self, path: PathLike) -> None:
        """Write the deep belief network as an ONNX file."""
        self.belief_network_method().export_onnx(path)

    def belief_network_method(self) -> Any:
        """Return the fitted method, which must have the paper's deep belief network."""
        if not hasattr(self._fitted(), "export_onnx"):
            raise GeoTopoError(
                f"The method '{self.method}' has no deep belief network. Choose 'ghbdbn' or 'flat'."
            )
        return self.model_

    def save(self, path: PathLike, *, keep_timeline: bool = False) -> None:
        """Write a .geotopo file, which holds each training photo's location, tags and name.

        With `keep_timeline`, it also holds each photo's time and a hash of its author or camera. It can then
        place that person's other photos by their time, and tells anybody who has it where the person was.
        """
        model = self._fitted()
        learned, arrays = pack(without_addresses_in(model.state()))
        if not keep_timeline:
            arrays = {name: values for name, values in arrays.items() if name not in _TIMELINE}
        options = {name: getattr(model, name) for name in option_names(self.method) if name not in _NOT_SAVED}
        meta = {
            "method": self.method,
            "random_state": model.random_state,
            "options": options,
            "n_dimensions": self.n_dimensions_,
            **self.provenance_.to_stored(keep_timeline),
            "learned": learned,
        }
        arrays = prefixed("learned.", arrays) | prefixed("radii.", self.radii_._asdict())
        write_model(path, PHOTO_LOCATOR, meta, arrays | {"rows": self.rows_}, inputs=self.provenance_.sources)

    @classmethod
    def from_stored(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        locator = cls.with_options(meta["method"], meta["random_state"], meta["options"])
        locator.model_ = locator._new_method()
        locator.model_.restore(unpack(meta["learned"], section("learned.", arrays)))
        locator.radii_ = RadiusModel.from_arrays(section("radii.", arrays))
        locator.rows_, locator.n_dimensions_ = arrays["rows"], meta["n_dimensions"]
        locator.provenance_ = Provenance.from_stored(meta, arrays["rows"])
        return locator

    def _new_method(self) -> Method:
        seed = secrets.randbits(31) if self.random_state is None else self.random_state
        check_whole("random_state", seed)
        _check_options(self.method, self.options)
        paths = {"word_vectors": os.fspath(self.word_vectors)} if self.word_vectors else {}
        return method_class(self.method)(int(seed), **self.options | paths)

    def _fitted(self) -> Method:
        if not hasattr(self, "model_"):
            raise GeoTopoError("The locator has learned nothing yet. Call fit first.")
        return self.model_


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the options that are None."""
    return {name: value for name, value in options.items() if value is not None}


def method_class(name: str) -> type[Method]:
    check_choice("method", name, defaults.METHODS)
    module, title = _CLASSES[name]
    return getattr(import_module(f"{__package__}.{module}"), title)


def option_names(method: str) -> list[str]:
    return [option.name for option in fields(method_class(method)) if option.name != "random_state"]


def _check_options(method: str, options: Mapping[str, Any]) -> None:
    if unknown := options.keys() - option_names(method):
        raise GeoTopoError(
            f"The method '{method}' has no option {', '.join(sorted(unknown))}. "
            f"Its options are: {', '.join(option_names(method))}."
        )
    for option, most in _MAXIMA.items():
        check_whole(option, options.get(option, 1), 1, most)


def _usable_content(model: Method, photos: Collection, progress: Progress) -> Collection:
    photos = photos if "tags" in model.uses else photos.without_tags()
    if "patches" in model.uses and photos.patches.size and photos.visual.shape[1] != N_BITS:
        # In a comparison of methods, the vectors are those that the others use.
        return photos.with_patches(photos.patches, progress.paused())
    return photos if "visual" in model.uses else photos.without_visual()


def _needs(uses: Sequence[str]) -> str:
    return " or ".join(label for name, label in _NEEDS.items() if name in uses)


def _check_size(photos: Collection, method: str, uses: Sequence[str]) -> None:
    usable, needs = np.count_nonzero(photos.content), _needs(uses)
    if usable < defaults.MIN_PHOTOS:
        raise GeoTopoError(
            f"The collection is too small to learn from: the method '{method}' needs "
            f"{defaults.MIN_PHOTOS} photos with a location and {needs}, and there are {usable}. Add "
            "located photos, or check the fields."
        )
    if len(photos) > defaults.MAX_PHOTOS:
        raise GeoTopoError(
            f"The collection has {len(photos):,} located photos, and the limit is {defaults.MAX_PHOTOS:,}. "
            "Train on a part of it."
        )


def load_locator(locator: PhotoLocator | PathLike) -> PhotoLocator:
    """Return the locator itself, or the one that is saved at this path."""
    return locator if isinstance(locator, PhotoLocator) else load_model(locator, PHOTO_LOCATOR)
