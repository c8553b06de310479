"""Candidates for the mixer "own_photos": the spots where the same person's located photos were taken."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from ...geodesy import sphere
from ..collection import DAY_S, Collection
from . import mixing
from .mixing import Posterior, closeness, log_dispersion, probability_near
from .tree import squared_distance

# Of an owner's photos, this many nearest in time are scored, the best are kept, and they form so many spots.
_WINDOW, _MAX_PHOTOS, _MAX_SPOTS = 400, 48, 20
_METRE = 1 / sphere.EARTH_RADIUS_M
# The distances at which support is summed, in Earth radii.
_SPOT, _BLOCK, _WALK, _DRIVE = 10 * _METRE, 100 * _METRE, 1_000 * _METRE, 30_000 * _METRE
# The days assumed between two photos if a date is missing.
_UNDATED_DAYS = 30.0


class Feature(IntEnum):
    """The features of a spot, most of them by its best photo. Each is scaled to about -1 to 1."""

    INTERCEPT = 0
    IS_GLOBE = 1
    SAME_DAY = 2
    DAYS_APART = 3
    SHARED_TAGS = 4
    SAME_TAGS = 5
    SHARED_RARE_TAGS = 6
    SCORE_BELOW_BEST = 7
    N_PHOTOS = 8
    OTHERS_IN_BLOCK = 9
    OTHERS_IN_WALK = 10
    OTHERS_IN_DRIVE = 11
    POSTERIOR_IN_BLOCK = 12
    POSTERIOR_IN_WALK = 13
    POSTERIOR_IN_DRIVE = 14
    # The rest are the same for all of a photo's candidates.
    IS_DATED = 15
    BEST_SAME_DAY = 16
    BEST_DAYS_APART = 17
    BEST_SHARED_TAGS = 18
    BEST_SAME_TAGS = 19
    BEST_IN_DRIVE = 20
    N_SPOTS = 21
    LONE_SPOTS = 22
    SCATTER = 23
    N_TAGS = 24
    DISPERSION = 25


N_FEATURES = len(Feature)


class PhotoArrays(NamedTuple):
    """Photos' owners and times, their tags as in a CSR matrix, and how many each has in any vocabulary."""

    owners: np.ndarray
    times: np.ndarray
    starts: np.ndarray
    tags: np.ndarray
    n_tags: np.ndarray
    points: np.ndarray

    @classmethod
    def of(cls, photos: Collection, vocabulary: list[str] | None = None) -> "PhotoArrays":
        tags = photos.tags if vocabulary is None else photos.tags_in(vocabulary)
        starts, columns, sizes = (
            part.astype(np.int64) for part in (tags.indptr, tags.indices, np.diff(photos.tags.indptr))
        )
        return cls(photos.owners, photos.times, starts, columns, sizes, sphere.to_vectors(photos.lonlat))


@njit(cache=True, nogil=True)
def own_photo_candidates(
    queries: PhotoArrays, begin: int, located: PhotoArrays, n_words: int, posterior: Posterior
) -> tuple:
    """Return the fields of `Candidates`, from photo `begin` on. `located` is sorted by owner and time."""
    n = len(posterior.starts) - 1
    starts, capacity = np.zeros(n + 1, np.int64), n * (_MAX_SPOTS + 1)
    centre, spread, source = (
        np.zeros((capacity, 3)),
        np.full(capacity, _WALK),
        np.full(capacity, mixing.AUTHOR),
    )
    features, scratch = np.zeros((capacity, N_FEATURES), np.float32), np.zeros(n_words)
    for photo in range(n):
        globe = starts[photo]
        rows, found = _closest_own_photos(queries, begin + photo, located, scratch)
        spread[globe], source[globe], size = 1, mixing.ANYWHERE, globe + 1
        votes, counts = np.zeros(_MAX_SPOTS), np.zeros(_MAX_SPOTS)
        for rank, row in enumerate(rows):
            at = globe + 1
            while at < size and squared_distance(located.points, row, centre, at) > _SPOT**2:
                at += 1
            if at - globe > _MAX_SPOTS:
                continue
            if at == size:
                size += 1
                centre[at] = located.points[row]
                for feature in range(Feature.SAME_DAY.value, Feature.N_PHOTOS.value):
                    features[at, feature] = found[rank, feature]
                source[at] = mixing.SAME_DAY if found[rank, Feature.SAME_DAY.value] else mixing.AUTHOR
            votes[at - globe - 1] += np.exp(2 * found[rank, Feature.SCORE_BELOW_BEST.value])
            counts[at - globe - 1] += 1
        starts[photo + 1], n_spots = size, size - globe - 1
        own, total = features[globe], votes.sum()
        for i in range(n_spots):
            at, spot = globe + 1 + i, features[globe + 1 + i]
            spot[Feature.N_PHOTOS.value] = np.log(counts[i])
            for step, reach in enumerate((_BLOCK, _WALK, _DRIVE)):
                near = 0.0
                for j in range(n_spots):
                    near += votes[j] * closeness(squared_distance(centre, at, centre, globe + 1 + j), reach)
                spot[Feature.OTHERS_IN_BLOCK.value + step] = np.log(near / total + 1e-3) / 2 + 0.5
                mass = probability_near(posterior, photo, centre, at, reach)
                spot[Feature.POSTERIOR_IN_BLOCK.value + step] = np.log(mass + 1e-3) / 3 + 1
            apart = squared_distance(centre, at, centre, globe + 1) + _SPOT**2
            own[Feature.SCATTER.value] += votes[i] / total * np.log(apart / _BLOCK**2) / 5
            own[Feature.LONE_SPOTS.value] += votes[i] / total * (counts[i] == 1)
        if n_spots:
            best = features[globe + 1]
            for step in range(4):
                own[Feature.BEST_SAME_DAY.value + step] = best[Feature.SAME_DAY.value + step]
            own[Feature.BEST_IN_DRIVE.value] = best[Feature.POSTERIOR_IN_DRIVE.value]
            own[Feature.IS_DATED.value] = not np.isnan(queries.times[begin + photo] + located.times[rows[0]])
            own[Feature.N_SPOTS.value] = np.log(n_spots) - 1.5
            own[Feature.N_TAGS.value] = np.log1p(queries.n_tags[begin + photo]) - 1.5
            own[Feature.DISPERSION.value] = log_dispersion(posterior, photo) / 4 + 1.5
        for at in range(globe, size):
            features[at, Feature.INTERCEPT.value] = 1
            for feature in range(Feature.IS_DATED.value, N_FEATURES):
                features[at, feature] = own[feature]
        own[Feature.IS_GLOBE.value] = 1
    size = starts[-1]
    return starts, centre[:size], spread[:size], source[:size], features[:size]


@njit(cache=True, nogil=True)
def _closest_own_photos(queries: PhotoArrays, photo: int, located: PhotoArrays, uses: np.ndarray) -> tuple:
    """Return the owner's photos that are nearest in time and tags, best first, and their features."""
    owner, time, n_tags = queries.owners[photo], queries.times[photo], queries.n_tags[photo]
    low, high = np.searchsorted(located.owners, owner), np.searchsorted(located.owners, owner, side="right")
    count = min(high - low, _WINDOW)
    if np.isnan(time):
        rows = low + np.arange(count) * (high - low) // max(count, 1)
    else:
        middle = low + np.searchsorted(located.times[low:high], time)
        rows = max(min(middle - count // 2, high - count), low) + np.arange(count)
    own = queries.tags[queries.starts[photo] : queries.starts[photo + 1]]
    starts = located.starts
    tags = located.tags
    # Weigh tags by their inverse frequency among the owner's photos.
    for tag in own:
        uses[tag] = 1
    for row in rows:
        for use in range(starts[row], starts[row + 1]):
            uses[tags[use]] += uses[tags[use]] > 0
    rarity = 0.5
    for tag in own:
        uses[tag] = np.log((count + 2) / uses[tag])
        rarity += uses[tag]
    found, scores = np.zeros((count, Feature.N_PHOTOS.value), np.float32), np.empty(count)
    for i, row in enumerate(rows):
        shared, rare, days = 0, 0.0, abs(located.times[row] - time) / DAY_S
        for use in range(starts[row], starts[row + 1]):
            shared += uses[tags[use]] > 0
            rare += uses[tags[use]]
        same_day, apart = days < 0.55, np.log1p(_UNDATED_DAYS if np.isnan(days) else days) / 2
        jaccard = shared / max(n_tags + located.n_tags[row] - shared, 1)
        found[i, Feature.SAME_DAY.value], found[i, Feature.DAYS_APART.value] = same_day, apart
        found[i, Feature.SHARED_TAGS.value], found[i, Feature.SAME_TAGS.value] = 2 * jaccard, jaccard == 1
        found[i, Feature.SHARED_RARE_TAGS.value] = 2 * rare / rarity
        # The last term spreads ties evenly over a day's photos.
        scores[i] = same_day - apart / 2 + 2 * jaccard + rare / rarity + 1e-4 * (row * 0.618034 % 1)
    for tag in own:
        uses[tag] = 0
    best = np.argsort(-scores)[:_MAX_PHOTOS]
    for i in best:
        found[i, Feature.SCORE_BELOW_BEST.value] = scores[i] - scores[best[0]]
    return rows[best], found[best]
