"""From a folder or a layer of photos to what a locator takes."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from ...defaults import locator as defaults
from ...defaults.photos import DEVICE, PRECISION
from ...errors import GeoTopoError
from ...layer import Layer, fold_name
from ...locator.collection import Collection
from ...options import check_choice, listed
from ...photos.collection import AUTHOR, CAPTION, KEYWORDS, photo_layer
from ...photos.embedder import Embedder
from ...photos.folders import PATH
from ...photos.vectors import has_vectors, photo_vectors
from ...progress import Progress
from ...spatial.ground import to_lonlat
from ...spatial.matching import check_crs, nothing_usable
from ...words.modality import radii
from ...words.tokens import words_of

_TAG_FIELDS = ("tags", "tag", "keywords", "hashtags", KEYWORDS, CAPTION)
_AUTHOR_FIELDS = ("author", "uploader", "owner", "photographer", "user", "user_id", "username", AUTHOR)
_NAME_FIELDS = ("id", "photo_id", PATH)
_PAPER = {"network": "paper"}
_MOST_OFF_THE_EARTH = 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class PhotoReading:
    """Which fields hold what. A field that is not named is looked for under its usual names.

    `features` is "inception", "paper" (its 1,296 values) or "none". `vectors` (an array or .npy file),
    `vector_fields` and the output of `describe_photos` stand in for Inception; `network` is another one.
    """

    tag_fields: str | Sequence[str] | None = None
    author_field: str | None = None
    path_field: str | None = None
    features: str = defaults.FEATURE
    vectors: np.ndarray | str | Path | None = None
    vector_fields: str | Sequence[str] | None = None
    network: str | Path | Embedder | None = None
    precision: str = PRECISION
    device: str = DEVICE
    executor: Any = None

    def __post_init__(self) -> None:
        check_choice("features", self.features, defaults.FEATURES)

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "PhotoReading":
        """From those of a job's arguments that say how to read photos."""
        return cls(**{field.name: arguments[field.name] for field in dataclasses.fields(cls)})

    def layer(self, source: Any, progress: Progress) -> Layer:
        layer = photo_layer(source, self.path_field, progress=progress)
        layer.check_filled()
        return layer

    def for_training(
        self, layer: Layer, uses: Sequence[str], progress: Progress
    ) -> tuple[Collection, dict[str, Any]]:
        """The photos, and the recipe by which to read later ones."""
        lonlat = own_locations(layer, progress)
        placed = np.isfinite(lonlat[:, 0])
        if not placed.any():
            raise GeoTopoError(
                f"No photo of '{layer.name}' has a location to learn from. Give points, a table with lon and "
                "lat, or photos with GPS tags."
            )
        fields = listed(self.tag_fields) or _present(layer, _TAG_FIELDS)
        visual, record = self._visual(layer, placed, None, progress) if "visual" in uses else (None, None)
        if not fields and visual is None:
            raise _nothing_to_go_on(layer)
        author = self.author_field or next(iter(_present(layer, _AUTHOR_FIELDS)), None)
        progress.log(
            f"{layer.name}: tags from {', '.join(fields) or 'no field'}; authors from "
            f"{author or 'no field'}; visual vectors from {record['network'] if record else 'nowhere'}."
        )
        authors = [name.strip() for name in layer.texts(author)] if author else None
        recipe = {"tag_fields": fields, "vector_fields": listed(self.vector_fields), "vectors": record}
        return Collection.of(lonlat, _tags(layer, fields), visual, authors), recipe

    def for_model(
        self, layer: Layer, recipe: Mapping[str, Any], wanted: np.ndarray, width: int, progress: Progress
    ) -> Collection:
        """The `wanted` rows, read as a locator's training photos were. It takes vectors of `width` values."""
        fields = listed(self.tag_fields) or _present(layer, [*recipe.get("tag_fields", ()), *_TAG_FIELDS])
        visual = None
        if width:
            reading, record = self, recipe.get("vectors")
            if self.features != "none":
                reading = replace(self, features="paper" if record == _PAPER else "inception")
            if not self.vector_fields and _has_fields(layer, recipe.get("vector_fields", ())):
                reading = replace(reading, vector_fields=recipe["vector_fields"])
            visual = reading._visual(layer, wanted, record, progress)[0]
            if visual is None and self.features != "none":
                progress.warn(
                    f"The locator learned from pixels too, but '{layer.name}' has no photo files or vectors."
                )
        if not fields and visual is None:
            raise _nothing_to_go_on(layer)
        return Collection.of(None, _tags(layer, fields), visual).take(wanted)

    def _visual(
        self, layer: Layer, wanted: np.ndarray, like: dict[str, Any] | None, progress: Progress
    ) -> tuple[np.ndarray | None, dict[str, Any] | None]:
        given = self.vectors is not None or self.vector_fields
        if self.features == "paper" and PATH not in layer.columns and like is None:
            raise GeoTopoError(
                f"The paper's features are made from photo files, and '{layer.name}' names none."
            )
        if self.features == "paper" and PATH in layer.columns:
            from ...photos.descriptors import describe

            paths = [
                path if path and keep else None for path, keep in zip(layer.texts(PATH), wanted, strict=True)
            ]
            return describe(paths, progress=progress), _PAPER
        if self.features != "inception" or not (given or has_vectors(layer) or PATH in layer.columns):
            return None, None
        found = photo_vectors(
            layer,
            vectors=self.vectors,
            vector_fields=self.vector_fields,
            embedder=Embedder.of(self.network, self.precision, self.device),
            like=like,
            wanted=wanted,
            executor=self.executor,
            progress=progress,
        )
        if missing := np.count_nonzero(np.isnan(found.values[wanted, 0])):
            progress.log(f"{missing:,} of {wanted.sum():,} photos have no visual vector.")
        return found.values, found.network


def own_locations(layer: Layer, progress: Progress) -> np.ndarray:
    """Longitude and latitude, with NaN for none. Neither 0, 0 nor an earlier guess is a location."""
    xy = np.full((len(layer), 2), np.nan) if layer.geometry is None else layer.centres()
    given = np.isfinite(xy).all(axis=1) & xy.any(axis=1)
    if not given.any():
        return np.full_like(xy, np.nan)
    check_crs(layer)
    lonlat = to_lonlat(xy, layer.crs)
    off = given & np.isnan(lonlat[:, 0])
    if off.sum() > max(_MOST_OFF_THE_EARTH * given.sum(), 1) or (off == given).all():
        raise nothing_usable(layer.take(off))
    if off.any():
        progress.warn(
            f"{off.sum():,} photos of '{layer.name}' are off the earth, and count as having no location."
        )
    return np.where((given & (radii(layer) == 0))[:, None], lonlat, np.nan)


def photo_names(layer: Layer, rows: np.ndarray | None = None) -> list[str]:
    """Each photo's id, file name or row. `rows` are its rows in the layer that it was taken from."""
    field = next(iter(_present(layer, _NAME_FIELDS)), None)
    names = layer.texts(field) if field else [""] * len(layer)
    names = [Path(name).name for name in names] if field == PATH else names
    numbers = range(len(layer)) if rows is None else rows.tolist()
    return [name or f"row {row + 1}" for row, name in zip(numbers, names, strict=True)]


def _present(layer: Layer, names: Sequence[str]) -> list[str]:
    """Those of the fields that the layer has, and that are not blank throughout."""
    by_folded = {fold_name(name): name for name in layer.columns}
    found = dict.fromkeys(by_folded[fold_name(name)] for name in names if fold_name(name) in by_folded)
    return [name for name in found if any(layer.texts(name))]


def _has_fields(layer: Layer, patterns: Sequence[str]) -> bool:
    names = [fold_name(name) for name in layer.columns]
    return bool(patterns) and any(fnmatchcase(name, fold_name(patterns[0])) for name in names)


def _tags(layer: Layer, fields: Sequence[str]) -> list[str]:
    columns = [[""] * len(layer)]
    for name in fields:
        texts = layer.texts(name)
        columns.append([" ".join(words_of(text)) for text in texts] if name == CAPTION else texts)
    return [" ".join(texts) for texts in zip(*columns, strict=True)]


def _nothing_to_go_on(layer: Layer) -> GeoTopoError:
    return GeoTopoError(
        f"Layer '{layer.name}' has no tags, and no photo files or vectors that the method can use. Name the "
        f"field with the tags or the paths. Its fields are: {', '.join(layer.columns) or 'none'}."
    )
