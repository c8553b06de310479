"""`PhotoLocator`: one interface to every method, with a calibrated radius and a model file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any

import numpy as np

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..files.atomic import PathLike
from ..files.model_file import PHOTO_LOCATOR, prefixed, section, write_model
from ..options import check_choice, check_whole
from ..progress import QUIET, Progress
from ..spatial import sphere
from .collection import Collection, Tags
from .method import Method
from .radius import Radii, learn_radii

_CLASSES = {
    "geotopo": ("places.method", "GeoTopo"),
    "ghbdbn": ("ghbdbn.method", "GHBDBN"),
    "flat": ("ghbdbn.flat", "Flat"),
    "lmss": ("baselines", "LMSS"),
    "im2gps": ("baselines", "IM2GPS"),
    "gvr": ("baselines", "GVR"),
    "mapping": ("baselines", "Mapping"),
}
_RANGES = {"n_alternatives": defaults.MAX_ALTERNATIVES, "n_neighbours": defaults.MAX_NEIGHBOURS}
_NEEDS = {"tags": "tags", "visual": "visual vectors"}


@dataclass(frozen=True, eq=False)
class Guess:
    """An answer for each photo, in input order.

    `radius_m` around `lonlat` holds the truth 80% of the time. Where `informed` is false, nothing in the
    photo could be used, and the answer is only where photos of the collection tend to be. `similar` holds the
    rows of the training photos behind each answer, best first and padded with -1. The default method also
    gives the `tags` behind it, and the likeliest `places` (n, k, 2; padded with NaN) with the `probabilities`
    that the photo lies within `reach_m` of each.
    """

    lonlat: np.ndarray
    radius_m: np.ndarray
    informed: np.ndarray
    similar: np.ndarray
    tags: list[list[str]]
    places: np.ndarray
    probabilities: np.ndarray
    reach_m: float | None

    def __len__(self) -> int:
        return len(self.lonlat)


class PhotoLocator:
    """Learns from located photos where other photos were taken.

    `method` is "geotopo", the photo paper's "ghbdbn", or one of its baselines: "flat", "lmss", "im2gps",
    "gvr" and "mapping". `options` go to the method: `n_alternatives` and `n_jobs` to the default one;
    `n_neighbours`, `word_vectors`, `preset`, `levels` and `device` to GH-BDBN.
    """

    def __init__(
        self, method: str = defaults.METHOD, random_state: int | None = defaults.SEED, **options: Any
    ) -> None:
        self.method, self.random_state, self.options = method, random_state, options

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"PhotoLocator(method={self.method!r}, random_state={self.random_state}{options})"

    def checked(self) -> "PhotoLocator":
        """Refuse a wrong method or option now, before any photo is read."""
        _method(self.method, self.random_state or 0, self.options)
        return self

    def fit(
        self,
        lonlat: Any,
        tags: Tags | None = None,
        visual: Any = None,
        authors: Any = None,
        *,
        progress: Progress = QUIET,
    ) -> "PhotoLocator":
        """`tags` is a list of words per photo, and `visual` a row of numbers, with NaN where there is none.

        `authors` tells authors apart, so that the radius holds for new ones. Photos without a location are
        left out.
        """
        if lonlat is None:
            raise GeoTopoError("lonlat is missing: a locator learns from photos whose location is known.")
        return self.fit_collection(Collection.of(lonlat, tags, visual, authors), progress)

    def fit_collection(self, photos: Collection, progress: Progress = QUIET) -> "PhotoLocator":
        seed = (
            int(np.random.default_rng().integers(2**31)) if self.random_state is None else self.random_state
        )
        model = _method(self.method, seed, self.options)
        rows = photos.placed_rows(progress)
        if len(rows) < len(photos):
            photos = photos.take(rows)
        photos = _checked(_as_seen_by(model, photos), self.method, model.uses).with_enough_authors(progress)
        trials = model.fit_and_try(photos, progress.part(0, 0.97))
        blank = photos.take(np.arange(1)).without_tags().without_visual()
        blind = sphere.great_circle_m(model.predict(blank, progress.part(0.97, 0.98)).lonlat, photos.lonlat)
        self.radii_ = learn_radii(trials, blind, photos.authors)
        self.model_, self.rows_, self.n_dimensions_ = model, rows, photos.visual.shape[1]
        # How `train_locator` read its layer, and what it called the photos.
        self.recipe_: dict[str, Any] = {}
        self.names_: Sequence[str] = []
        self.sources_: list[Any] = []
        progress(1)
        return self

    def predict(
        self, tags: Tags | None = None, visual: Any = None, *, progress: Progress = QUIET, **options: Any
    ) -> Guess:
        """`options` need no new fit: `n_alternatives`, `n_jobs`, `n_neighbours` and `device`."""
        model = self._fitted()
        given = {"tags": tags is not None, "visual": visual is not None and self.n_dimensions_ > 0}
        photos = Collection.of(None, tags, visual)
        if not any(given[name] for name in model.uses):
            needs = " or ".join(_NEEDS[name] for name in model.uses if name == "tags" or self.n_dimensions_)
            raise GeoTopoError(f"This locator works from {needs}, and the photos have none.")
        return self.predict_collection(photos, progress, **options)

    def predict_collection(self, photos: Collection, progress: Progress = QUIET, **options: Any) -> Guess:
        model = self._fitted()
        if options:
            unfit = options.keys() - {"n_alternatives", "n_jobs", "n_neighbours", "device"}
            if unfit:
                raise GeoTopoError(f"{', '.join(sorted(unfit))} cannot change after fitting.")
            changed = _method(self.method, model.random_state, options)
            vars(changed).update(vars(model) | options)
            model = changed
        photos = _as_seen_by(model, photos if self.n_dimensions_ else photos.without_visual())
        if photos.visual.shape[1] not in (0, self.n_dimensions_):
            raise GeoTopoError(
                f"The photos' vectors have {photos.visual.shape[1]:,} values, and the locator was trained on "
                f"{self.n_dimensions_:,}. Describe all photos in the same way."
            )
        # Photos are often tagged in bulk, and the same question has the same answer.
        _, first, back = np.unique(photos.fingerprints(), return_index=True, return_inverse=True)
        if len(first) == len(photos) > 0:
            asked, back = photos, np.arange(len(photos))
        else:
            asked = photos.take(first) if len(photos) else Collection.of(tags=[[]])
        estimate = model.predict(asked, progress)
        places = np.empty((len(asked), 0, 2)) if estimate.places is None else estimate.places
        return Guess(
            estimate.lonlat[back],
            self.radii_(estimate.doubt, asked.content, estimate.informed)[back],
            estimate.informed[back],
            np.where(estimate.neighbours >= 0, self.rows_[estimate.neighbours], -1)[back],
            [list(estimate.tags[row]) if estimate.tags else [] for row in back.tolist()],
            places[back],
            (places[..., 0] if estimate.probabilities is None else estimate.probabilities)[back],
            getattr(model, "reach_m_", None),
        )

    def names_of(self, rows: np.ndarray) -> list[list[str]]:
        """What the training photos in `Guess.similar` are called."""
        known = np.searchsorted(self.rows_, rows).tolist()
        return [
            [
                self.names_[at] if self.names_ else f"row {row + 1}"
                for at, row in zip(*pair, strict=True)
                if row >= 0
            ]
            for pair in zip(known, rows.tolist(), strict=True)
        ]

    @property
    def regions_(self) -> Any:
        """The tree of regions: GH-BDBN's own, or the top levels of the default method's places."""
        model = self._fitted()
        if (regions := getattr(model, "regions_", None)) is None:
            raise GeoTopoError(f"The method '{self.method}' has no regions. Choose 'geotopo' or 'ghbdbn'.")
        return regions

    def export_onnx(self, path: PathLike) -> None:
        """Write the deep belief network as an ONNX file."""
        self.network().export_onnx(path)

    def network(self) -> Any:
        """The fitted method, if it is one of the two with the paper's network."""
        if not hasattr(self._fitted(), "export_onnx"):
            raise GeoTopoError(
                f"The method '{self.method}' has no deep belief network. Choose 'ghbdbn' or 'flat'."
            )
        return self.model_

    def save(self, path: PathLike) -> None:
        model = self._fitted()
        learned, arrays = model.to_stored()
        # What suits this machine, and its paths, stay out of a file that travels.
        options = {
            option.name: getattr(model, option.name)
            for option in fields(model)
            if option.name not in ("random_state", "n_jobs", "device", "word_vectors")
        }
        meta = {
            "method": self.method,
            "random_state": model.random_state,
            "options": options,
            "n_dimensions": self.n_dimensions_,
            "recipe": self.recipe_,
            "names": list(self.names_),
            "learned": learned,
        }
        arrays = prefixed("learned.", arrays)
        arrays |= prefixed("radii.", self.radii_._asdict())
        write_model(path, PHOTO_LOCATOR, meta, arrays | {"rows": self.rows_}, inputs=self.sources_)

    @classmethod
    def from_stored(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> "PhotoLocator":
        locator = cls(meta["method"], meta["random_state"], **meta["options"])
        locator.model_ = _method(locator.method, meta["random_state"], locator.options)
        locator.model_.restore(meta["learned"], section("learned.", arrays))
        locator.radii_ = Radii(**section("radii.", arrays))
        locator.rows_, locator.n_dimensions_ = arrays["rows"], meta["n_dimensions"]
        locator.recipe_, locator.names_ = meta["recipe"], meta["names"]
        locator.sources_ = []
        return locator

    def _fitted(self) -> Method:
        if not hasattr(self, "model_"):
            raise GeoTopoError("The locator has learned nothing yet. Call fit first.")
        return self.model_


def method_class(name: str) -> type[Method]:
    check_choice("method", name, defaults.METHODS)
    module, title = _CLASSES[name]
    return getattr(import_module(f"{__package__}.{module}"), title)


def option_names(method: str) -> list[str]:
    return [option.name for option in fields(method_class(method)) if option.name != "random_state"]


def _method(name: str, seed: Any, options: dict[str, Any]) -> Method:
    if unknown := options.keys() - option_names(name):
        raise GeoTopoError(
            f"The method '{name}' has no option {', '.join(sorted(unknown))}. "
            f"Its options are: {', '.join(option_names(name))}."
        )
    check_whole("random_state", seed)
    for option, most in _RANGES.items():
        check_whole(option, options.get(option, 1), 1, most)
    plain = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in options.items()
    }
    return method_class(name)(int(seed), **plain)


def _as_seen_by(model: Method, photos: Collection) -> Collection:
    photos = photos if "tags" in model.uses else photos.without_tags()
    return photos if "visual" in model.uses else photos.without_visual()


def _checked(photos: Collection, method: str, uses: Sequence[str]) -> Collection:
    usable, needs = np.count_nonzero(photos.content), " or ".join(_NEEDS[name] for name in uses)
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
    return photos
