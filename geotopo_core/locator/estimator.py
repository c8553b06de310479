"""`PhotoLocator`: one interface to every method, with a calibrated radius and a model file."""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..geodesy import sphere
from ..io.atomic import PathLike
from ..io.model_file import PHOTO_LOCATOR, checking_contents, prefixed, read_model, section, write_model
from ..progress import QUIET, Progress
from ..utils.options import check_choice, check_whole
from .collection import NOBODY, Collection, Tags
from .gazetteer.table import Gazetteer
from .guess import Guess
from .method import Basis, Method
from .radius import RadiusModel, fit_radius_model
from .recognition.patches import N_BITS
from .timeline import Fixes, interpolate, mask_unknown_owners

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
    "n_alternatives",
    "n_jobs",
    "n_neighbours",
    "word_vectors",
    "preset",
    "device",
    "levels",
    "n_rounds",
)
_MAXIMA = {"n_alternatives": defaults.MAX_ALTERNATIVES, "n_neighbours": defaults.MAX_NEIGHBOURS}
_CONTENTS = np.array([defaults.NO_EVIDENCE, "tags", "pixels", "tags and pixels"], object)
_BASES = np.array(
    [defaults.NO_EVIDENCE, "", "place names", "same author", defaults.TIME, defaults.MATCH], object
)
_TIMELINE = ("owners", "times", "exact")
_NEEDS = {"tags": "tags", "visual": "visual vectors"}


@dataclass(frozen=True)
class Provenance:
    """How the training photos were read, their names, the files not to overwrite, and their paths."""

    recipe: Mapping[str, Any] = field(default_factory=dict)
    names: Sequence[str] = ()
    sources: Sequence[Any] = ()
    paths: Sequence[str] = ()


_NO_PROVENANCE = Provenance()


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

    @classmethod
    def with_options(
        cls, method: str, random_state: int | None, options: Mapping[str, Any]
    ) -> "PhotoLocator":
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

    def checked(self) -> "PhotoLocator":
        """Raise an error for a wrong method or option, so that no photo is read in vain."""
        _new_method(self.method, self.random_state or 0, self.options)
        return self

    def fit(
        self,
        lonlat: ArrayLike,
        tags: Tags | None = None,
        visual: ArrayLike | None = None,
        authors: ArrayLike | None = None,
        *,
        times: ArrayLike | None = None,
        progress: Progress = QUIET,
    ) -> "PhotoLocator":
        """Learn from the photos that have a location.

        `tags` has a list of words for each photo, and `visual` a row of numbers, with NaN where there is
        none. `authors` lets the radius be calibrated for new people. `times` are dates or datetimes, or their
        text.
        """
        if lonlat is None:
            raise GeoTopoError("lonlat is missing: a locator learns from photos whose location is known.")
        return self.fit_collection(Collection.of(lonlat, tags, visual, authors, times), progress)

    def fit_collection(
        self,
        photos: Collection,
        progress: Progress = QUIET,
        provenance: Provenance = _NO_PROVENANCE,
        names: Gazetteer | None = None,
    ) -> "PhotoLocator":
        seed = (
            int(np.random.default_rng().integers(2**31)) if self.random_state is None else self.random_state
        )
        model = _new_method(self.method, seed, self.options)
        if names is not None:
            model.add_names(names)
        rows = photos.placed_rows(progress)
        if len(rows) < len(photos):
            photos = photos.take(rows)
        photos = _check_size(
            _usable_content(model, photos, progress), self.method, model.uses
        ).with_enough_authors(progress)
        held_out = model.fit_and_cross_validate(photos, progress)
        blank = photos.take(np.arange(1)).without_tags().without_visual()
        blind = sphere.great_circle_m(model.predict(blank, progress.paused()).lonlat, photos.lonlat)
        self.radii_ = fit_radius_model(
            held_out, blind, photos.authors, "patches" in model.uses and photos.patches.size > 0
        )
        self.model_, self.rows_, self.n_dimensions_ = model, rows, photos.visual.shape[1]
        labels, paths = (
            [texts[row] for row in rows if texts] for texts in (provenance.names, provenance.paths)
        )
        self.provenance_ = replace(provenance, names=labels, paths=paths if photos.patches.size else ())
        progress(1)
        return self

    @classmethod
    def untrained(cls) -> "PhotoLocator":
        """Return a locator that uses only place names and time."""
        locator = cls()
        locator.model_, locator.radii_ = (
            _new_method(locator.method, defaults.SEED, {}),
            RadiusModel.untrained(),
        )
        locator.rows_, locator.n_dimensions_, locator.provenance_ = np.zeros(0, int), 0, _NO_PROVENANCE
        return locator

    def with_names(self, names: Gazetteer) -> "PhotoLocator":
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
        options = {
            "n_alternatives": n_alternatives,
            "n_jobs": n_jobs,
            "n_neighbours": n_neighbours,
            "device": device,
        }
        return self.predict_collection(photos, progress, **given(options))

    def predict_collection(
        self,
        photos: Collection,
        progress: Progress = QUIET,
        located: Collection | None = None,
        **options: Any,
    ) -> Guess:
        """Locate a collection. `located` photos help to place others of the same owners."""
        model = self._fitted()
        if options:
            changed = _new_method(self.method, model.random_state, options)
            vars(changed).update(vars(model) | options)
            model = changed
        photos = _usable_content(model, photos if self.n_dimensions_ else photos.without_visual(), progress)
        if photos.visual.shape[1] not in (0, self.n_dimensions_):
            raise GeoTopoError(
                f"The photos' vectors have {photos.visual.shape[1]:,} values, and the locator was trained on "
                f"{self.n_dimensions_:,}. Describe all photos in the same way."
            )
        guess = self._predict_with_owners(model, photos, located, progress)
        matched = (guess.basis == defaults.MATCH) & (photos.owners != NOBODY)
        if not np.isin(photos.owners[~matched], photos.owners[matched]).any():
            return guess
        # Verified matches count as located photos, and help to place those taken before and after them.
        anchors = replace(photos.without_visual(), lonlat=guess.lonlat).take(matched)
        located = Collection.by_owner_and_time([anchors, located] if located else [anchors])
        others = replace(photos, owners=np.where(matched, NOBODY, photos.owners))
        second = self._predict_with_owners(model, others, located, progress.paused())
        changed = (second.radius_m != guess.radius_m) & ~matched
        # A few matches do not tell how fast the person moved, so a radius from their times is doubled.
        radius_m = np.where(changed & (second.basis == defaults.TIME), 2, 1) * second.radius_m
        radius_m = np.hypot(radius_m, changed * np.median(guess.radius_m[matched]))
        # An unverified match that lies where the time points is more exact than the interpolation.
        agrees = (guess.basis == "pixels") & (second.basis == defaults.TIME)
        agrees &= sphere.great_circle_m(guess.lonlat, second.lonlat) <= 2 * radius_m
        return replace(
            second, lonlat=np.where(agrees[:, None], guess.lonlat, second.lonlat), radius_m=radius_m
        )

    def _predict_with_owners(
        self, model: Method, photos: Collection, located: Collection | None, progress: Progress
    ) -> Guess:
        own = model.own_photos(photos, located)
        fixes = interpolate(photos, own) if own else Fixes.none(len(photos))
        # Interpolation is more exact than the owner's other photos of the day.
        photos = mask_unknown_owners(photos, own, unless=np.isfinite(fixes.radius_m))
        return self._predict_distinct(model, photos, own, progress).with_fixes(fixes, defaults.TIME)

    def _predict_distinct(
        self, model: Method, photos: Collection, own: Collection | None, progress: Progress
    ) -> Guess:
        # Photos are often tagged in bulk, so each distinct query is predicted once.
        word_order = photos.word_order @ np.random.default_rng(0).random(photos.word_order.shape[1])
        keys = photos.content_keys() + word_order, photos.owners, np.nan_to_num(photos.times)
        codes = [np.unique(key, return_inverse=True)[1] for key in keys]
        queries = (codes[0] * len(photos) + codes[1]) + 1j * codes[2]
        _, first, inverse = np.unique(queries, return_index=True, return_inverse=True)
        if len(first) == len(photos) > 0:
            asked, inverse = photos, np.arange(len(photos))
        else:
            asked = photos.take(first) if len(photos) else Collection.of(tags=[[]])
        estimate = model.predict_with(asked, own, progress)
        places = np.empty((len(asked), 0, 2)) if estimate.places is None else estimate.places
        basis = estimate.informed * Basis.CONTENT if estimate.basis is None else estimate.basis
        radius_m = self.radii_(estimate, asked.content)
        if "patches" in model.uses and asked.patches.size:
            unverified = (basis == Basis.CONTENT) & ~asked.has_tags
            radius_m = np.maximum(radius_m, unverified * defaults.MIN_UNVERIFIED_RADIUS_M)
        return Guess(
            estimate.lonlat[inverse],
            radius_m[inverse],
            estimate.informed[inverse],
            np.append(self.rows_, -1)[estimate.neighbours][inverse],
            [list(estimate.tags[row]) if estimate.tags else [] for row in inverse.tolist()],
            places[inverse],
            (places[..., 0] if estimate.probabilities is None else estimate.probabilities)[inverse],
            getattr(model, "reach_m_", None),
            np.where(basis == Basis.CONTENT, _CONTENTS[asked.content], _BASES[basis])[inverse],
        )

    def similar_names(self, rows: np.ndarray) -> list[list[str]]:
        """Return the names of the training photos in `Guess.similar`."""
        known = np.searchsorted(self.rows_, rows).tolist()
        return [
            [
                self.provenance_.names[at] if self.provenance_.names else f"row {row + 1}"
                for at, row in zip(*pair, strict=True)
                if row >= 0
            ]
            for pair in zip(known, rows.tolist(), strict=True)
        ]

    def matched_photos(self, guess: Guess) -> np.ndarray:
        """Return the path, or else the name, of each photo's verified match, or None."""
        paths, found = self.provenance_.paths, np.full(len(guess), None)
        for photo in np.flatnonzero(guess.basis == defaults.MATCH):
            path = paths[np.searchsorted(self.rows_, guess.similar[photo, 0])] if paths else ""
            found[photo] = (
                str(Path(path).expanduser()) if path else self.similar_names(guess.similar[[photo]])[0][0]
            )
        return found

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
        learned, arrays = model.to_stored()
        if not keep_timeline:
            arrays = {name: values for name, values in arrays.items() if name not in _TIMELINE}
        # Paths and settings of this machine are not saved.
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
            "recipe": dict(self.provenance_.recipe),
            "names": [
                f"row {row + 1}" if "@" in name else name
                for row, name in zip(self.rows_, self.provenance_.names, strict=False)
            ],
            "paths": [_without_user(path) for path in self.provenance_.paths],
            "learned": learned,
        }
        arrays = prefixed("learned.", arrays)
        arrays |= prefixed("radii.", self.radii_._asdict())
        write_model(path, PHOTO_LOCATOR, meta, arrays | {"rows": self.rows_}, inputs=self.provenance_.sources)

    @classmethod
    def from_stored(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> "PhotoLocator":
        locator = cls.with_options(meta["method"], meta["random_state"], meta["options"])
        locator.model_ = _new_method(locator.method, meta["random_state"], locator.options)
        locator.model_.restore(meta["learned"], section("learned.", arrays))
        locator.radii_ = RadiusModel.from_arrays(section("radii.", arrays))
        locator.rows_, locator.n_dimensions_ = arrays["rows"], meta["n_dimensions"]
        locator.provenance_ = Provenance(meta["recipe"], meta["names"], paths=meta.get("paths", ()))
        return locator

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


def _new_method(name: str, seed: Any, options: dict[str, Any]) -> Method:
    if unknown := options.keys() - option_names(name):
        raise GeoTopoError(
            f"The method '{name}' has no option {', '.join(sorted(unknown))}. "
            f"Its options are: {', '.join(option_names(name))}."
        )
    check_whole("random_state", seed)
    for option, most in _MAXIMA.items():
        check_whole(option, options.get(option, 1), 1, most)
    plain = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in options.items()
    }
    return method_class(name)(int(seed), **plain)


def _usable_content(model: Method, photos: Collection, progress: Progress) -> Collection:
    photos = photos if "tags" in model.uses else photos.without_tags()
    if "patches" in model.uses and photos.patches.size and photos.visual.shape[1] != N_BITS:
        # In a comparison of methods, the vectors are those that the others use.
        return photos.with_patches(photos.patches, progress.paused())
    return photos if "visual" in model.uses else photos.without_visual()


def _without_user(path: str) -> str:
    """Shorten the home folder to "~". Drop a path with an e-mail address, as cloud drives have in theirs."""
    home = f"{Path.home()}{os.sep}"
    return "" if "@" in path else f"~{os.sep}{path.removeprefix(home)}" if path.startswith(home) else path


def _needs(uses: Sequence[str]) -> str:
    return " or ".join(label for name, label in _NEEDS.items() if name in uses)


def _check_size(photos: Collection, method: str, uses: Sequence[str]) -> Collection:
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
    return photos


def load_locator(locator: PhotoLocator | PathLike) -> PhotoLocator:
    """Return the locator itself, or the one that is saved at this path."""
    if isinstance(locator, PhotoLocator):
        return locator
    _, meta, arrays = read_model(locator, PHOTO_LOCATOR)
    with checking_contents(locator):
        return PhotoLocator.from_stored(meta, arrays)
