"""The result of `PhotoLocator.predict`."""

from dataclasses import dataclass, replace

import numpy as np

from .timeline import Fixes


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
