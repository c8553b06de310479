"""The result of `locate_photos`, and its layers of points, radii and alternatives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..defaults import locator as defaults
from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, to_lonlat
from ..geodesy.sphere import circles, great_circle_m
from ..io import guesses
from ..io.atomic import PathLike
from ..io.layer import RADIUS, Layer
from ..io.layers import read_layer, write_layer
from ..io.tables import located
from ..photos.layers import PATH, with_fields
from ..render.style.photos import BASIS, CONFIDENCE, RADIUS_CLASSES, located_style
from .guess import Guess
from .provenance import Provenance
from .reading import photo_names


@dataclass(frozen=True, eq=False, repr=False)
class Located:
    """Every photo in input order. `guess` answers for the `rows` that were located.

    `confirmed` marks the earlier guesses that the user has since moved or confirmed. `training` names
    the locator's photos.
    """

    photos: Layer
    own: np.ndarray
    rows: np.ndarray
    guess: Guess
    confirmed: np.ndarray
    training: Provenance
    sources: Sequence[Any]

    def __repr__(self) -> str:
        return f"{len(self.photos):,} photos, of which {self.guess.informed.sum():,} were placed by evidence"

    @property
    def lonlat(self) -> np.ndarray:
        lonlat = self.own.copy()
        lonlat[self.rows] = self.guess.lonlat
        return lonlat

    @property
    def radius_m(self) -> np.ndarray:
        """The radius of each photo, which is 0 for a known location."""
        return self._for_all_photos(self.guess.radius_m.round(1), 0.0)

    @property
    def similar(self) -> list[list[str]]:
        """For each of the `rows`, the names of the training photos behind its guess, best first."""
        return [[self.training.name_of(at) for at in rows if at >= 0] for rows in self.guess.similar.tolist()]

    def layer(self) -> Layer:
        """The photos as points in WGS 84, with all their fields. Street typing takes it as it is."""
        guess, lonlat = self.guess, self.lonlat
        matches = np.full(len(guess), None)
        for photo in np.flatnonzero(guess.basis == defaults.MATCH):
            matches[photo] = self.training.file_of(guess.similar[photo, 0])
        columns = {
            guesses.LON: lonlat[:, 0].round(7),
            guesses.LAT: lonlat[:, 1].round(7),
            RADIUS: self.radius_m,
            CONFIDENCE: self._confidence(),
            BASIS: self._for_all_photos(guess.basis, self._known_labels()),
            guesses.CONFIRMED: self.confirmed,
            "gt_tags": self._for_all_photos(_joined(guess.tags), None),
            "gt_similar": self._for_all_photos(_joined(self.similar), None),
            "gt_match": self._for_all_photos(matches, None),
            guesses.WRITTEN: guesses.written_texts(lonlat),
        }
        return with_fields(replace(self.photos, geometry=lonlat, crs=WGS84), columns)

    def radii(self) -> Layer:
        """A circle on the ground around each guess that rests on evidence, the largest first."""
        rows = self.rows[self.guess.informed]
        rows = rows[np.argsort(-self.radius_m[rows], kind="stable")]
        columns = self._key_columns(rows) | {
            RADIUS: self.radius_m[rows],
            CONFIDENCE: self._confidence()[rows],
        }
        return Layer("Radii", circles(self.lonlat[rows], self.radius_m[rows]), WGS84, columns)

    def alternatives(self) -> Layer:
        """Each photo's likeliest places, with the probability of lying within `gt_reach_m` of each."""
        guess = self.guess
        photos, ranks = np.nonzero(np.isfinite(guess.places[..., 0]) & guess.informed[:, None])
        columns = self._key_columns(self.rows[photos]) | {
            "gt_rank": ranks + 1,
            "gt_probability": guess.probabilities[photos, ranks].round(4),
            "gt_reach_m": np.full(len(photos), guess.reach_m or np.nan),
        }
        return Layer("Alternatives", guess.places[photos, ranks], WGS84, columns)

    def check_keeps_corrections(self, path: PathLike) -> None:
        """Refuse to replace a layer with moved or confirmed guesses that this result does not have."""
        try:
            earlier = located(read_layer(path, columns=[]))
        except GeoTopoError:
            return
        rows = guesses.reviewed(earlier)
        corrected = to_lonlat(earlier.centres()[rows], earlier.crs) if rows.any() else ()
        kept = sum((great_circle_m(self.own, at) <= guesses.MOVED_M).any() for at in corrected)
        if lost := len(corrected) - kept:
            raise GeoTopoError(
                f"'{path}' holds {lost:,} locations that you moved or confirmed, and they would be lost. "
                "Write to another file. To keep them, give that layer as the photos."
            )

    def to_file(self, path: PathLike) -> None:
        self.check_keeps_corrections(path)
        write_layer(self.layer(), path, qml=located_style(), inputs=self.sources)

    def _confidence(self) -> np.ndarray:
        steps = np.searchsorted(defaults.CONFIDENCE_M, self.guess.radius_m.round(1))
        classes = np.where(self.guess.informed, np.array(RADIUS_CLASSES, object)[steps], defaults.NO_EVIDENCE)
        return self._for_all_photos(classes, self._known_labels())

    def _known_labels(self) -> np.ndarray:
        return np.where(self.confirmed, defaults.CONFIRMED, defaults.OWN).astype(object)

    def _key_columns(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        keys = {"gt_row": rows + 1, "gt_photo": np.array(photo_names(self.photos), object)[rows]}
        return keys | ({PATH: self.photos.columns[PATH][rows]} if PATH in self.photos.columns else {})

    def _for_all_photos(self, guessed: np.ndarray, otherwise: Any) -> np.ndarray:
        values = np.full(len(self.photos), otherwise, guessed.dtype)
        values[self.rows] = guessed
        return values


def _joined(lists: Sequence[Sequence[str]]) -> np.ndarray:
    return np.array([", ".join(words) or None for words in lists], object)
