"""Interpolate a person's location in time between their located photos or track points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..defaults import locator as defaults
from ..geodesy import sphere
from .collection import ANONYMOUS, DAY_S, NOBODY, Collection
from .neighbours import rows_by_group
from .radius import calibrated_factor

# A walker strays from the straight line by speed * seconds ** power: 50 m in a minute, 2 km in an hour.
_WALK_M_PER_S, _STRAY_POWER = 1.2, 0.9
# The detour from a straight line, as a share of its length.
_DETOUR = 0.5
# Up to this gap, people move steadily. Over a longer one they stay somewhere and then travel.
_STEADY_S = 2 * 3600
# The most points that are held out to calibrate a track's radii.
_MAX_HELD_OUT = 2_000


class Track(NamedTuple):
    """One person's known locations, sorted by time in seconds."""

    times: np.ndarray
    lonlat: np.ndarray

    def at(self, times: np.ndarray) -> "Fixes":
        """Interpolate, and calibrate the radii by holding out points within gaps like those of `times`."""
        fixes = self.around(times)
        near = fixes.gap_s <= defaults.MAX_GAP_S
        if not near.any():
            return Fixes.none(len(times))
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(self.times))[:_MAX_HELD_OUT]
        gaps = 0.5 * rng.choice(fixes.gap_s[near], len(rows))
        before = np.searchsorted(self.times, self.times[rows] - gaps) - 1
        after = np.searchsorted(self.times, self.times[rows] + gaps, "right")
        held_out = self.between(self.times[rows], before, after)
        ratios = sphere.great_circle_m(held_out.lonlat, self.lonlat[rows]) / held_out.radius_m
        ratios = ratios[held_out.gap_s <= defaults.MAX_GAP_S]
        radius_m = fixes.radius_m * calibrated_factor(ratios, np.ones(len(ratios)))
        return fixes._replace(radius_m=np.where(near, np.maximum(radius_m, defaults.MIN_RADIUS_M), np.inf))

    def around(self, times: np.ndarray) -> "Fixes":
        """Interpolate between the neighbouring points, with uncalibrated radii."""
        after = np.searchsorted(self.times, times)
        return self.between(times, after - 1, after)

    def between(self, times: np.ndarray, before: np.ndarray, after: np.ndarray) -> "Fixes":
        """Interpolate between the points `before` and `after`, whose indices may lie off either end."""
        last = len(self.times) - 1
        a, b = np.clip(before, 0, last), np.clip(after, 0, last)
        since = np.where(before >= 0, times - self.times[a], 1e12) + 1e-6
        until = np.where(after <= last, self.times[b] - times, 1e12) + 1e-6
        a, b = np.where(before >= 0, a, b), np.where(after <= last, b, a)
        power = np.where(since + until <= _STEADY_S, 1, 2)
        share = since**power / (since**power + until**power)
        ends = sphere.to_vectors(self.lonlat[a]), sphere.to_vectors(self.lonlat[b])
        lonlat = sphere.to_lonlat(ends[0] + share[:, None] * (ends[1] - ends[0]))
        # The speed on the adjoining leg tells a drive from a walk.
        nearest = np.where(since < until, a, b)
        outer = np.clip(nearest + np.where(since < until, -1, 1), 0, last)
        leg_s = np.abs(self.times[nearest] - self.times[outer])
        speed = sphere.great_circle_m(self.lonlat[nearest], self.lonlat[outer]) / (leg_s + 60)
        stray = np.hypot(_WALK_M_PER_S, _DETOUR * speed) * (since * until / (since + until)) ** _STRAY_POWER
        apart_m = sphere.great_circle_m(self.lonlat[a], self.lonlat[b])
        detour = _DETOUR * apart_m * np.minimum(share, 1 - share)
        return Fixes(lonlat, np.hypot(stray, detour) + defaults.MIN_RADIUS_M, np.minimum(since, until))


class Fixes(NamedTuple):
    """Locations from time, with an infinite radius for none. `gap_s` is the time to the nearest point."""

    lonlat: np.ndarray
    radius_m: np.ndarray
    gap_s: np.ndarray

    @classmethod
    def none(cls, n: int) -> "Fixes":
        return cls(np.zeros((n, 2)), np.full(n, np.inf), np.full(n, np.inf))

    def put(self, rows: np.ndarray, fixes: "Fixes") -> None:
        for whole, part in zip(self, fixes, strict=True):
            whole[rows] = part

    def better_than(self, lonlat: np.ndarray, radius_m: np.ndarray) -> np.ndarray:
        """Return where these should replace other answers: they are tighter, or those are unreachable."""
        apart = sphere.great_circle_m(self.lonlat, lonlat)
        agree = apart <= 3 * self.radius_m + radius_m
        travelled = (self.gap_s > 3600) & (apart <= defaults.FASTEST_M_PER_S * self.gap_s)
        return np.isfinite(self.radius_m) & np.where(agree, self.radius_m <= radius_m, ~travelled)


def interpolate(photos: Collection, located: Collection) -> Fixes:
    """Locate photos that have a time of day from `located`, which is sorted by owner and time."""
    fixes, exact = Fixes.none(len(photos)), np.flatnonzero(located.exact)
    owners = located.owners[exact]
    for owner, rows in rows_by_group(np.where(photos.exact, photos.owners, NOBODY)).items():
        own = exact[np.searchsorted(owners, owner) : np.searchsorted(owners, owner, "right")]
        if len(own):
            fixes.put(rows, Track(located.times[own], located.lonlat[own]).at(photos.times[rows]))
    return fixes


def mask_unknown_owners(
    photos: Collection, located: Collection | None, unless: np.ndarray | bool = False
) -> Collection:
    """Blank the owner and the time of each photo whose owner has no `located` photos."""
    kept = np.zeros(len(photos), bool)
    if located:
        kept = np.isin(photos.owners, located.owners) & np.logical_not(unless)
        # Photos without an author count as one person's only if their dates are close.
        days = np.round(located.times[located.owners == ANONYMOUS] / DAY_S)
        is_close = np.isin(np.round(photos.times / DAY_S), [days - 1, days, days + 1])
        kept &= (photos.owners != ANONYMOUS) | is_close
    owners, times = np.where(kept, photos.owners, NOBODY), np.where(kept, photos.times, np.nan)
    return replace(photos, owners=owners, times=times)
