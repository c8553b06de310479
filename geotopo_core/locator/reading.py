"""Read a folder or a layer of photos into a `Collection`: find its fields, and compute visual vectors."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults import locator as defaults
from ..defaults.photos import DINOV2_NAME, INCEPTION_NAME, PATCH_BYTES
from ..errors import GeoTopoError
from ..features.words.tokens import words_of
from ..geodesy.ground import to_lonlat
from ..io.guesses import radii, reviewed
from ..io.layer import RADIUS, Layer, fold_name
from ..network.matching import check_crs, nothing_usable
from ..photos.descriptors import describe
from ..photos.embedder import PatchEmbedder
from ..photos.embedding import FileVectors
from ..photos.geotags.times import Times, parse_times
from ..photos.layers import AUTHOR, CAMERA, CAPTION, KEYWORDS, PATH, TIME, photo_layer
from ..photos.vectors import NETWORK, VECTOR, VectorOptions
from ..photos.weights import DINOV2, DownloadFailed
from ..progress import Progress
from ..render.style.photos import BASIS
from ..utils.options import check_choice, listed
from .collection import DAY_S, NOBODY, Collection, owners_of
from .gazetteer.table import key_of

_TAG_FIELDS = ("tags", "tag", "keywords", "hashtags", KEYWORDS, CAPTION)
_AUTHOR_FIELDS = (
    *("author", "uploader", "owner", "photographer", "user", "user_id", "username", "ownername", "owner_id"),
    *("author_id", "author_name", "user_nsid", "user_guid", "screen_name", "artist", "creator", AUTHOR),
)
_CAMERA_FIELDS = (CAMERA, "serial_number", "camera", "camera_model", "model")
_TIME_FIELDS = (
    *("date_time_original", "date_taken", "taken", "taken_at", "time_taken", "photo_taken_time"),
    *("captured_at", "capture_time", TIME, "datetime", "timestamp", "date", "time", "create_date"),
)
_NAME_FIELDS = ("id", "photo_id", PATH)
_PAPER, _DINOV2 = {"network": "paper"}, {"network": DINOV2_NAME}
_MAX_SHARE_OFF_EARTH = 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class PhotoReading(VectorOptions):
    """The options that say which field holds what. `train_locator` describes them."""

    tag_fields: str | Sequence[str] | None = None
    author_field: str | None = None
    time_field: str | None = None
    path_field: str | None = None
    features: str = defaults.FEATURE

    def __post_init__(self) -> None:
        check_choice("features", self.features, defaults.FEATURES)

    def layer(self, source: Any, progress: Progress) -> Layer:
        layer = photo_layer(source, self.path_field, progress=progress)
        layer.check_filled()
        return layer

    def for_training(
        self, layer: Layer, uses: Sequence[str], progress: Progress
    ) -> tuple[Collection, dict[str, Any]]:
        """Return the collection, and the recipe by which later photos must be read."""
        lonlat = own_locations(layer, progress)
        placed = np.isfinite(lonlat[:, 0])
        if not placed.any():
            raise GeoTopoError(
                f"No photo of '{layer.name}' has a location to learn from. Give points, a table with lon and "
                "lat, or photos with GPS tags."
            )
        if self.features == "dinov2" and "patches" not in uses:
            raise GeoTopoError(
                "Only the method 'geotopo' uses the features 'dinov2'. Choose it, or other features."
            )
        if self.features in ("dinov2", "paper") and "visual" in uses and PATH not in layer.columns:
            raise GeoTopoError(
                f"The choice '{self.features}' needs photo files, and '{layer.name}' names none."
            )
        patches = self._training_patches(layer, placed, progress) if "patches" in uses else None
        visual, record = None, None
        # In a comparison, `uses` has the entries of every method, and some may take vectors alone.
        if uses.count("visual") > (patches is not None):
            reading = self if patches is None else replace(self, network=None)
            visual, record = reading._visual(layer, placed, None, progress)
        record = record if patches is None else _DINOV2
        reading = self.with_fields_of(layer, {})
        if not reading.tag_fields and record is None:
            raise _no_content_error(layer)
        progress.log(
            f"{layer.name}: tags from {', '.join(reading.tag_fields or ['no field'])}; authors from "
            f"{reading.author_field or 'no field'}; "
            f"visual vectors from {record['network'] if record else 'nowhere'}."
        )
        recipe = {
            "tag_fields": reading.tag_fields,
            "vector_fields": listed(self.vector_fields),
            "vectors": record,
            "author_field": self.author_field,
            "time_field": self.time_field,
        }
        return reading._collection(layer, lonlat, visual, patches, progress), recipe

    def for_model(
        self, layer: Layer, recipe: Mapping[str, Any], wanted: np.ndarray, width: int, progress: Progress
    ) -> Collection:
        """Read photos by a locator's recipe. If it has a vector `width`, the `wanted` rows get vectors."""
        reading, record = self.with_fields_of(layer, recipe), recipe.get("vectors")
        visual, patches = None, None
        if width and self.features != "none":
            if record != _DINOV2:
                reading = replace(reading, features="paper" if record == _PAPER else "inception")
                visual = reading._visual(layer, wanted, record, progress)[0]
            elif PATH in layer.columns:
                patches = self._patches(layer, wanted, progress)
            if visual is None and patches is None:
                needed = "photo files" if record == _DINOV2 else "photo files or vectors"
                progress.warn(f"The locator learned from pixels too, but '{layer.name}' has no {needed}.")
        photos = reading._collection(layer, None, visual, patches, progress)
        if not reading.tag_fields and visual is None and patches is None and np.isnan(photos.times).all():
            raise _no_content_error(layer)
        return photos

    def with_fields_of(self, layer: Layer, recipe: Mapping[str, Any]) -> "PhotoReading":
        """Fill in the fields that are not named, with those of the `recipe` or else with usual ones."""
        tags, author = recipe.get("tag_fields", ()), listed(recipe.get("author_field"))
        time, vectors = listed(recipe.get("time_field")), recipe.get("vector_fields")
        names = map(fold_name, layer.columns)
        has_vectors = vectors and any(fnmatchcase(name, fold_name(vectors[0])) for name in names)
        return replace(
            self,
            tag_fields=listed(self.tag_fields) or _present_fields(layer, [*tags, *_TAG_FIELDS]),
            author_field=self.author_field or _first_field(layer, [*author, *_AUTHOR_FIELDS]),
            time_field=self.time_field or _first_field(layer, time),
            vector_fields=self.vector_fields or (vectors if has_vectors else None),
        )

    def _collection(
        self,
        layer: Layer,
        lonlat: np.ndarray | None,
        visual: np.ndarray | None,
        patches: np.ndarray | None,
        progress: Progress,
    ) -> Collection:
        authors = layer.texts(self.author_field) if self.author_field else None
        photos = Collection.of(lonlat, _tags(layer, listed(self.tag_fields)), visual, authors)
        photos = replace(photos, owners=np.where(photos.owners == NOBODY, cameras(layer), photos.owners))
        if patches is not None and visual is None:
            photos = photos.with_patches(patches, progress.paused())
        elif patches is not None:
            photos = replace(photos, patches=patches)
        return photos.timed(times_of(layer, self.time_field, progress), named=bool(self.author_field))

    def _training_patches(self, layer: Layer, wanted: np.ndarray, progress: Progress) -> np.ndarray | None:
        """Return the patch codes, unless the options or the layer call for vectors of another kind."""
        if self.features == "dinov2":
            return self._patches(layer, wanted, progress)
        if self.features != "auto" or self._has_given_vectors() or PATH not in layer.columns:
            return None
        if (file := self.embedder().file) and not DINOV2.is_at(file):
            return None
        # Stored vectors stay in use if they come from the user's own network, or if the files are gone.
        if VECTOR in layer.columns and not (
            any(INCEPTION_NAME in record for record in layer.texts(NETWORK))
            and any(map(os.path.isfile, layer.texts(PATH)))
        ):
            return None
        try:
            return self._patches(layer, wanted, progress)
        except DownloadFailed as error:
            progress.warn(f"{error} Inception is used instead, and recognises few places.")
            return None

    def _patches(self, layer: Layer, wanted: np.ndarray, progress: Progress) -> np.ndarray:
        if wanted.sum() > defaults.MAX_RECOGNISED_PHOTOS:
            raise GeoTopoError(
                f"Place recognition takes up to {defaults.MAX_RECOGNISED_PHOTOS:,} photos at a time. Take a "
                "part of them, or choose the features 'inception' or 'none'."
            )
        embedder = PatchEmbedder(**vars(self.embedder()))
        patches = np.zeros((len(layer), PATCH_BYTES), np.uint8)
        source = FileVectors(layer.texts(PATH), embedder, progress.paused(), self.executor, wanted)
        source.fill(patches.__setitem__, progress)
        return patches

    def _visual(
        self, layer: Layer, wanted: np.ndarray, like: dict[str, Any] | None, progress: Progress
    ) -> tuple[np.ndarray | None, dict[str, Any] | None]:
        """Return the vectors and the record of their network, or None twice."""
        if self.features == "paper" and PATH in layer.columns:
            return describe(np.where(wanted, layer.columns[PATH], "").tolist(), progress=progress), _PAPER
        has_source = self._has_given_vectors() or VECTOR in layer.columns or PATH in layer.columns
        if self.features in ("paper", "none") or not has_source:
            return None, None
        found = self.vector_source(layer, progress, wanted, like).collect(progress)
        if missing := np.count_nonzero(np.isnan(found.values[wanted, 0])):
            progress.log(f"{missing:,} of {wanted.sum():,} photos have no visual vector.")
        return found.values, found.network

    def _has_given_vectors(self) -> bool:
        return self.vectors is not None or bool(self.vector_fields)


def times_of(layer: Layer, field: str | None, progress: Progress) -> Times:
    """Read the time `field`. Without one, each photo takes the most exact of the usual fields."""
    best = parse_times([None] * len(layer))
    for name in listed(field) or _present_fields(layer, _TIME_FIELDS):
        texts = layer.texts(name)
        if fold_name(name) == "date" and (clock := _first_field(layer, ["time"])):
            for row, hour in enumerate(layer.texts(clock)):
                if texts[row] and re.match(r"\d\d?:", hour):
                    texts[row] = f"{texts[row][:10]} {hour}"
        try:
            times = parse_times(texts, f"Field '{name}' of layer '{layer.name}'")
        except GeoTopoError as error:
            if field:
                raise
            if np.isnan(best.clock).all():
                progress.warn(f"{error} It is not used.")
            continue
        more_exact = times.exact & ~best.exact & (np.abs(times.clock - best.clock) < DAY_S)
        better = np.isnan(best.clock) | more_exact
        best = Times(*(np.where(better, new, old) for new, old in zip(times, best, strict=True)))
    return best


def own_locations(layer: Layer, progress: Progress) -> np.ndarray:
    """Return the layer's locations, with NaN for earlier guesses that were neither moved nor confirmed."""
    is_guess = radii(layer) > 0
    if RADIUS not in layer.columns and BASIS in layer.columns:
        is_guess = ~np.isin(layer.texts(BASIS), ["", defaults.OWN, defaults.CONFIRMED]) & ~reviewed(layer)
    return np.where(is_guess[:, None], np.nan, points_of(layer, progress))


def points_of(layer: Layer, progress: Progress) -> np.ndarray:
    """Return longitude and latitude, with NaN for a missing point and for (0, 0)."""
    xy = np.full((len(layer), 2), np.nan) if layer.geometry is None else layer.centres()
    given = np.isfinite(xy).all(axis=1) & xy.any(axis=1)
    if not given.any():
        return np.full_like(xy, np.nan)
    check_crs(layer)
    lonlat = to_lonlat(xy, layer.crs)
    off = given & np.isnan(lonlat[:, 0])
    if off.sum() > max(_MAX_SHARE_OFF_EARTH * given.sum(), 1) or (off == given).all():
        raise nothing_usable(layer.take(off))
    if off.any():
        progress.warn(
            f"{off.sum():,} photos of '{layer.name}' are off the earth, and count as having no location."
        )
    return np.where(given[:, None], lonlat, np.nan)


def photo_names(layer: Layer, rows: np.ndarray | None = None) -> list[str]:
    """Return each photo's id, file name or row number. `rows` are its rows in the original layer."""
    field = _first_field(layer, _NAME_FIELDS)
    names = layer.texts(field) if field else [""] * len(layer)
    names = [Path(name).name for name in names] if field == PATH else names
    numbers = range(len(layer)) if rows is None else rows.tolist()
    return [name or f"row {row + 1}" for row, name in zip(numbers, names, strict=True)]


def cameras(layer: Layer) -> np.ndarray:
    """Return a hash of each photo's camera, like `owners_of`."""
    field = _first_field(layer, _CAMERA_FIELDS)
    return owners_of(layer.texts(field)) if field else np.full(len(layer), NOBODY, np.int64)


def _first_field(layer: Layer, names: Sequence[str]) -> str | None:
    return next(iter(_present_fields(layer, names)), None)


def _present_fields(layer: Layer, names: Sequence[str]) -> list[str]:
    """Return the layer's fields of these names that are not all blank. OwnerName matches owner_name."""
    by_key = {key_of(name): name for name in layer.columns}
    found = dict.fromkeys(by_key[key_of(name)] for name in names if key_of(name) in by_key)
    return [name for name in found if any(layer.texts(name))]


def _tags(layer: Layer, fields: Sequence[str]) -> list[str]:
    columns = [[""] * len(layer)]
    for name in fields:
        texts = layer.texts(name)
        columns.append([" ".join(words_of(text)) for text in texts] if name == CAPTION else texts)
    return [";".join(texts) for texts in zip(*columns, strict=True)]


def _no_content_error(layer: Layer) -> GeoTopoError:
    return GeoTopoError(
        f"Layer '{layer.name}' has no tags, and no photo files or vectors that the method can use. Name the "
        f"field with the tags or the paths. Its fields are: {', '.join(layer.columns) or 'none'}."
    )
