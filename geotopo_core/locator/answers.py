"""Turn a method's estimates into guesses: add the radii, and the locations that follow from time."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..geodesy import sphere
from ..progress import Progress
from .collection import NOBODY, Collection
from .guess import Guess
from .method import CONTENT, Method
from .radius import RadiusModel
from .timeline import Fixes, interpolate, mask_unknown_owners

# The words of `Guess.basis`, by `Collection.content`.
_CONTENTS = np.array([defaults.NO_EVIDENCE, "tags", "pixels", "tags and pixels"], object)


class Answerer(NamedTuple):
    """A fitted method, its radius model, and the input row of each training photo."""

    model: Method
    radii: RadiusModel
    rows: np.ndarray

    def answer(self, photos: Collection, located: Collection | None, progress: Progress) -> Guess:
        """Locate photos. `located` photos help to place others of the same owners."""
        guess = self._predict_with_owners(photos, located, progress)
        matched = (guess.basis == defaults.MATCH) & (photos.owners != NOBODY)
        if not np.isin(photos.owners[~matched], photos.owners[matched]).any():
            return guess
        # Verified matches count as located photos, and help to place those taken before and after them.
        anchors = replace(photos.without_visual(), lonlat=guess.lonlat).take(matched)
        located = Collection.by_owner_and_time([anchors, located] if located else [anchors])
        others = replace(photos, owners=np.where(matched, NOBODY, photos.owners))
        second = self._predict_with_owners(others, located, progress.paused())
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
        self, photos: Collection, located: Collection | None, progress: Progress
    ) -> Guess:
        own = self.model.own_photos(photos, located)
        fixes = interpolate(photos, own) if own else Fixes.none(len(photos))
        # Interpolation is more exact than the owner's other photos of the day.
        photos = mask_unknown_owners(photos, own, unless=np.isfinite(fixes.radius_m))
        return self._predict_distinct(photos, own, progress).with_fixes(fixes, defaults.TIME)

    def _predict_distinct(self, photos: Collection, own: Collection | None, progress: Progress) -> Guess:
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
        estimate = self.model.predict_with(asked, own, progress)
        radius_m = self.radii(estimate, asked.content)
        if "patches" in self.model.uses and asked.patches.size:
            unverified = (estimate.basis == CONTENT) & np.array([not tags for tags in estimate.tags], bool)
            radius_m = np.maximum(radius_m, unverified * defaults.MIN_UNVERIFIED_RADIUS_M)
        return Guess(
            estimate.lonlat[inverse],
            radius_m[inverse],
            estimate.informed[inverse],
            np.append(self.rows, -1)[estimate.neighbours][inverse],
            list(map(list, estimate.tags[inverse])),
            estimate.places[inverse],
            estimate.probabilities[inverse],
            getattr(self.model, "reach_m_", None),
            np.where(estimate.basis == CONTENT, _CONTENTS[asked.content], estimate.basis)[inverse],
        )
