"""Turn a method's estimates into guesses: add the radii, and the locations that follow from time."""

from dataclasses import dataclass, replace

import numpy as np

from ..defaults import locator as defaults
from ..geodesy import sphere
from ..progress import Progress
from .collection import NOBODY, Collection
from .method import CONTENT, Method
from .radius import RadiusModel
from .timeline import Fixes, interpolate, mask_unknown_owners

# The words of `Guess.basis`, by `Collection.content`.
_CONTENTS = np.array([defaults.NO_EVIDENCE, "tags", "pixels", "tags and pixels"], object)


@dataclass(frozen=True, eq=False)
class Guess:
    """A locator's answer for each photo, in input order.

    Attributes
    ----------
    lonlat : (n, 2) array
        Longitude and latitude.
    radius_m : (n,) array
        The distance around `lonlat` that holds the truth 80% of the time.
    informed : (n,) array of bool
        False where nothing in the photo could be used. The answer is then only where photos tend to be.
    similar : (n, m) array
        The rows of the training photos behind each answer, best first and padded with -1.
    tags : list of lists of str
        The tags that point at each answer. This and the next three come from the default method alone.
    places : (n, k, 2) array
        The likeliest places, padded with NaN.
    probabilities : (n, k) array
        That the photo lies within `reach_m` of each place.
    reach_m : float or None
        How near counts as the same place.
    basis : (n,) array of str
        What each answer rests on: "tags", "pixels", "tags and pixels", "matched photo", "place names",
        "same author", "time", "track" or "no evidence". A matched photo is the first of `similar`.

    Examples
    --------
    >>> locator = gt.PhotoLocator().fit([(24.95, 60.17), (24.91, 60.19)] * 20, ["quay", "opera"] * 20)
    >>> guess = locator.predict(["quay", "zzz"])
    >>> guess.informed.tolist(), guess.tags
    ([True, False], [['quay'], []])
    """

    lonlat: np.ndarray
    radius_m: np.ndarray
    informed: np.ndarray
    similar: np.ndarray
    tags: list[list[str]]
    places: np.ndarray
    probabilities: np.ndarray
    reach_m: float | None
    basis: np.ndarray

    def __len__(self) -> int:
        return len(self.lonlat)

    def with_fixes(self, fixes: Fixes, basis: str) -> "Guess":
        """Return a copy in which locations from time replace the answers that they are better than."""
        better = fixes.better_than(self.lonlat, np.where(self.informed, self.radius_m, np.inf))
        return replace(
            self,
            lonlat=np.where(better[:, None], fixes.lonlat, self.lonlat),
            radius_m=np.where(better, fixes.radius_m, self.radius_m),
            informed=self.informed | better,
            similar=np.where(better[:, None], -1, self.similar),
            tags=[[] if moved else tags for moved, tags in zip(better.tolist(), self.tags, strict=True)],
            places=np.where(better[:, None, None], np.nan, self.places),
            probabilities=np.where(better[:, None], 0, self.probabilities),
            basis=np.where(better, basis, self.basis),
        )


def guess_locations(
    model: Method, radii: RadiusModel, photos: Collection, located: Collection | None, progress: Progress
) -> Guess:
    """Locate photos. `located` photos help to place others of the same owners."""
    guess = _guess_once(model, radii, photos, located, progress)
    matched = (guess.basis == defaults.MATCH) & (photos.owners != NOBODY)
    if not np.isin(photos.owners[~matched], photos.owners[matched]).any():
        return guess
    # Verified matches count as located photos, and help to place those taken before and after them.
    anchors = replace(photos.without_visual(), lonlat=guess.lonlat).take(matched)
    located = Collection.by_owner_and_time([anchors, located] if located else [anchors])
    others = replace(photos, owners=np.where(matched, NOBODY, photos.owners))
    second = _guess_once(model, radii, others, located, progress.paused())
    changed = (second.radius_m != guess.radius_m) & ~matched
    # A few matches do not tell how fast the person moved, so a radius from their times is doubled.
    radius_m = np.where(changed & (second.basis == defaults.TIME), 2, 1) * second.radius_m
    radius_m = np.hypot(radius_m, changed * np.median(guess.radius_m[matched]))
    # An unverified match that lies where the time points is more exact than the interpolation.
    agrees = (guess.basis == "pixels") & (second.basis == defaults.TIME)
    agrees &= sphere.great_circle_m(guess.lonlat, second.lonlat) <= 2 * radius_m
    return replace(second, lonlat=np.where(agrees[:, None], guess.lonlat, second.lonlat), radius_m=radius_m)


def _guess_once(
    model: Method, radii: RadiusModel, photos: Collection, located: Collection | None, progress: Progress
) -> Guess:
    """Predict each distinct photo, add its radius, and use its time where that is more exact."""
    own = model.own_photos(photos, located)
    fixes = interpolate(photos, own) if own else Fixes.none(len(photos))
    # Interpolation is more exact than the owner's other photos of the day.
    asked, inverse = _distinct(mask_unknown_owners(photos, own, unless=np.isfinite(fixes.radius_m)))
    estimate = model.predict_with(asked, own, progress)
    radius_m = radii(estimate, asked.content)
    if "patches" in model.uses and asked.patches.size:
        unverified = (estimate.basis == CONTENT) & np.array([not tags for tags in estimate.tags], bool)
        radius_m = np.maximum(radius_m, unverified * defaults.MIN_UNVERIFIED_RADIUS_M)
    guess = Guess(
        estimate.lonlat[inverse],
        radius_m[inverse],
        estimate.informed[inverse],
        estimate.neighbours[inverse],
        list(map(list, estimate.tags[inverse])),
        estimate.places[inverse],
        estimate.probabilities[inverse],
        getattr(model, "reach_m_", None),
        np.where(estimate.basis == CONTENT, _CONTENTS[asked.content], estimate.basis)[inverse],
    )
    return guess.with_fixes(fixes, defaults.TIME)


def _distinct(photos: Collection) -> tuple[Collection, np.ndarray]:
    """Return one or more distinct queries, and each photo's row in them. Photos are often tagged in bulk."""
    word_order = photos.word_order @ np.random.default_rng(0).random(photos.word_order.shape[1])
    keys = photos.content_keys() + word_order, photos.owners, np.nan_to_num(photos.times)
    codes = [np.unique(key, return_inverse=True)[1] for key in keys]
    queries = (codes[0] * len(photos) + codes[1]) + 1j * codes[2]
    _, first, inverse = np.unique(queries, return_index=True, return_inverse=True)
    if len(first) == len(photos) > 0:
        return photos, np.arange(len(photos))
    return photos.take(first) if len(photos) else Collection.of(tags=[[]]), inverse
