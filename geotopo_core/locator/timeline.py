"""Where somebody was between two known moments, and how far that can be trusted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..geodesy import sphere
from .collection import ANONYMOUS, DAY_S, NOBODY, Collection
from .neighbours import rows_by_group
from .radius import calibrated_factor

# Beyond the straight line, a walker strays about this far: 50 m in a minute, 2 km in an hour.
_WALK_M_PER_S, _STRAY_POWER = 1.2, 0.9
_DETOUR = 0.5
# Over a longer time than this, people stay somewhere and then travel; over a shorter one they keep moving.
_STEADY_S = 2 * 3600
_TRIALS = 2_000


class Trail(NamedTuple):
    """Known moments of one person, in order of time."""

    times: np.ndarray
    lonlat: np.ndarray

    def at(self, times: np.ndarray) -> "Fixes":
        """Interpolate. The radius is set by hiding known moments, behind gaps like those that are asked."""
        fixes = self.around(times)
        near = fixes.gap_s <= defaults.MAX_GAP_S
        if not near.any():
            return Fixes.none(len(times))
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(self.times))[:_TRIALS]
        gaps = 0.5 * rng.choice(fixes.gap_s[near], len(rows))
        before = np.searchsorted(self.times, self.times[rows] - gaps) - 1
        tried = self.between(
            self.times[rows], before, np.searchsorted(self.times, self.times[rows] + gaps, "right")
        )
        ratios = sphere.great_circle_m(tried.lonlat, self.lonlat[rows]) / tried.radius_m
        ratios = ratios[tried.gap_s <= defaults.MAX_GAP_S]
        radius_m = fixes.radius_m * calibrated_factor(ratios, np.ones(len(ratios)))
        return fixes._replace(radius_m=np.where(near, np.maximum(radius_m, defaults.MIN_RADIUS_M), np.inf))

    def around(self, times: np.ndarray) -> "Fixes":
        after = np.searchsorted(self.times, times)
        return self.between(times, after - 1, after)

    def between(self, times: np.ndarray, before: np.ndarray, after: np.ndarray) -> "Fixes":
        """From the moments in those rows, which may lie off either end."""
        last = len(self.times) - 1
        a, b = np.clip(before, 0, last), np.clip(after, 0, last)
        since = np.where(before >= 0, times - self.times[a], 1e12) + 1e-6
        until = np.where(after <= last, self.times[b] - times, 1e12) + 1e-6
        a, b = np.where(before >= 0, a, b), np.where(after <= last, b, a)
        power = np.where(since + until <= _STEADY_S, 1, 2)
        share = since**power / (since**power + until**power)
        ends = sphere.to_vectors(self.lonlat[a]), sphere.to_vectors(self.lonlat[b])
        lonlat = sphere.to_lonlat(ends[0] + share[:, None] * (ends[1] - ends[0]))
        # Whoever was driving just before may drive on.
        nearest = np.where(since < until, a, b)
        outer = np.clip(nearest + np.where(since < until, -1, 1), 0, last)
        leg_s = np.abs(self.times[nearest] - self.times[outer])
        pace = sphere.great_circle_m(self.lonlat[nearest], self.lonlat[outer]) / (leg_s + 60)
        stray = np.hypot(_WALK_M_PER_S, _DETOUR * pace) * (since * until / (since + until)) ** _STRAY_POWER
        detour = (
            _DETOUR * sphere.great_circle_m(self.lonlat[a], self.lonlat[b]) * np.minimum(share, 1 - share)
        )
        return Fixes(lonlat, np.hypot(stray, detour) + defaults.MIN_RADIUS_M, np.minimum(since, until))


class Fixes(NamedTuple):
    """Places from time alone, or else an infinite radius. `gap_s` is to the nearest moment."""

    lonlat: np.ndarray
    radius_m: np.ndarray
    gap_s: np.ndarray

    @classmethod
    def none(cls, n: int) -> "Fixes":
        return cls(np.zeros((n, 2)), np.full(n, np.inf), np.full(n, np.inf))

    def put(self, rows: np.ndarray, fixes: "Fixes") -> None:
        for whole, part in zip(self, fixes, strict=True):
            whole[rows] = part

    def beat(self, lonlat: np.ndarray, radius_m: np.ndarray) -> np.ndarray:
        """Where these are better than other answers: surer, or the others are out of reach in the time."""
        apart = sphere.great_circle_m(self.lonlat, lonlat)
        agree = apart <= 3 * self.radius_m + radius_m
        travelled = (self.gap_s > 3600) & (apart <= defaults.FASTEST_M_PER_S * self.gap_s)
        return np.isfinite(self.radius_m) & np.where(agree, self.radius_m <= radius_m, ~travelled)


def interpolate(photos: Collection, located: Collection) -> Fixes:
    """For photos timed to the second, from their owners' `located` ones, which are by owner and then time."""
    fixes, exact = Fixes.none(len(photos)), np.flatnonzero(located.exact)
    owners = located.owners[exact]
    for owner, rows in rows_by_group(np.where(photos.exact, photos.owners, NOBODY)).items():
        own = exact[np.searchsorted(owners, owner) : np.searchsorted(owners, owner, "right")]
        if len(own):
            fixes.put(rows, Trail(located.times[own], located.lonlat[own]).at(photos.times[rows]))
    return fixes


def with_company(
    photos: Collection, located: Collection | None, unless: np.ndarray | bool = False
) -> Collection:
    """The photos, with an owner and a time only where that owner has `located` photos."""
    kept = np.zeros(len(photos), bool)
    if located:
        kept = np.isin(photos.owners, located.owners) & np.logical_not(unless)
        # Without names, only a near date suggests the same person.
        days = np.round(located.times[located.owners == ANONYMOUS] / DAY_S)
        kept &= (photos.owners != ANONYMOUS) | np.isin(
            np.round(photos.times / DAY_S), [days - 1, days, days + 1]
        )
    return replace(
        photos, owners=np.where(kept, photos.owners, NOBODY), times=np.where(kept, photos.times, np.nan)
    )
