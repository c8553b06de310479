"""The spots of the same person's located photos, and what their days and tags say for each."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from ...geodesy import sphere
from ..collection import DAY_S, Collection
from . import mixing
from .mixing import Posterior, closeness, log_dispersion, mass_near, squared_gap

# The photos that are compared, the nearest in time; the best of those; and the spots that they may make.
_WINDOW, _MOST_PHOTOS, _MOST_SPOTS = 400, 48, 20
_METRE = 1 / sphere.EARTH_RADIUS_M
_SPOT, _BLOCK, _WALK, _DRIVE = 10 * _METRE, 100 * _METRE, 1_000 * _METRE, 30_000 * _METRE
_UNDATED_DAYS = 30.0


class Feature(IntEnum):
    """Of a spot, by its best photo. Each is scaled to lie near 0, give or take 1."""

    ONE = 0
    IS_GLOBE = 1
    SAME_DAY = 2
    DAYS_APART = 3
    SHARED_TAGS = 4
    SAME_TAGS = 5
    SHARED_RARE_TAGS = 6
    BEHIND_BEST = 7
    N_PHOTOS = 8
    OTHERS_IN_BLOCK = 9
    OTHERS_IN_WALK = 10
    OTHERS_IN_DRIVE = 11
    POSTERIOR_IN_BLOCK = 12
    POSTERIOR_IN_WALK = 13
    POSTERIOR_IN_DRIVE = 14
    # The rest are the photo's own.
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


class Album(NamedTuple):
    """Photos' owners and times, their tags as in a CSR matrix, and how many each has in any vocabulary."""

    owners: np.ndarray
    times: np.ndarray
    starts: np.ndarray
    tags: np.ndarray
    n_tags: np.ndarray
    points: np.ndarray

    @classmethod
    def of(cls, photos: Collection, vocabulary: list[str] | None = None) -> "Album":
        tags = photos.tags if vocabulary is None else photos.tags_in(vocabulary)
        starts, columns, sizes = (
            part.astype(np.int64) for part in (tags.indptr, tags.indices, np.diff(photos.tags.indptr))
        )
        return cls(photos.owners, photos.times, starts, columns, sizes, sphere.to_vectors(photos.lonlat))


@njit(cache=True, nogil=True)
def own_spots(asked: Album, begin: int, located: Album, n_words: int, posterior: Posterior) -> tuple:
    """The first five fields of `Candidates`, from photo `begin` on. `located` is by owner, then time."""
    n = len(posterior.starts) - 1
    starts, room = np.zeros(n + 1, np.int64), n * (_MOST_SPOTS + 1)
    centre, spread, source = np.zeros((room, 3)), np.full(room, _WALK), np.full(room, mixing.AUTHOR)
    features, scratch = np.zeros((room, N_FEATURES), np.float32), np.zeros(n_words)
    for photo in range(n):
        globe = starts[photo]
        rows, found = _most_alike(asked, begin + photo, located, scratch)
        spread[globe], source[globe], size = 1, mixing.ANYWHERE, globe + 1
        votes, counts = np.zeros(_MOST_SPOTS), np.zeros(_MOST_SPOTS)
        for rank, row in enumerate(rows):
            at = globe + 1
            while at < size and squared_gap(located.points, row, centre, at) > _SPOT**2:
                at += 1
            if at - globe > _MOST_SPOTS:
                continue
            if at == size:
                size += 1
                centre[at] = located.points[row]
                for feature in range(Feature.SAME_DAY.value, Feature.N_PHOTOS.value):
                    features[at, feature] = found[rank, feature]
                source[at] = mixing.SAME_DAY if found[rank, Feature.SAME_DAY.value] else mixing.AUTHOR
            votes[at - globe - 1] += np.exp(2 * found[rank, Feature.BEHIND_BEST.value])
            counts[at - globe - 1] += 1
        starts[photo + 1], n_spots = size, size - globe - 1
        own, total = features[globe], votes.sum()
        for i in range(n_spots):
            at, spot = globe + 1 + i, features[globe + 1 + i]
            spot[Feature.N_PHOTOS.value] = np.log(counts[i])
            for step, reach in enumerate((_BLOCK, _WALK, _DRIVE)):
                near = 0.0
                for j in range(n_spots):
                    near += votes[j] * closeness(squared_gap(centre, at, centre, globe + 1 + j), reach)
                spot[Feature.OTHERS_IN_BLOCK.value + step] = np.log(near / total + 1e-3) / 2 + 0.5
                mass = mass_near(posterior, photo, centre, at, reach)
                spot[Feature.POSTERIOR_IN_BLOCK.value + step] = np.log(mass + 1e-3) / 3 + 1
            apart = squared_gap(centre, at, centre, globe + 1) + _SPOT**2
            own[Feature.SCATTER.value] += votes[i] / total * np.log(apart / _BLOCK**2) / 5
            own[Feature.LONE_SPOTS.value] += votes[i] / total * (counts[i] == 1)
        if n_spots:
            best = features[globe + 1]
            for step in range(4):
                own[Feature.BEST_SAME_DAY.value + step] = best[Feature.SAME_DAY.value + step]
            own[Feature.BEST_IN_DRIVE.value] = best[Feature.POSTERIOR_IN_DRIVE.value]
            own[Feature.IS_DATED.value] = not np.isnan(asked.times[begin + photo] + located.times[rows[0]])
            own[Feature.N_SPOTS.value] = np.log(n_spots) - 1.5
            own[Feature.N_TAGS.value] = np.log1p(asked.n_tags[begin + photo]) - 1.5
            own[Feature.DISPERSION.value] = log_dispersion(posterior, photo) / 4 + 1.5
        for at in range(globe, size):
            features[at, Feature.ONE.value] = 1
            for feature in range(Feature.IS_DATED.value, N_FEATURES):
                features[at, feature] = own[feature]
        own[Feature.IS_GLOBE.value] = 1
    size = starts[-1]
    return starts, centre[:size], spread[:size], source[:size], features[:size]


@njit(cache=True, nogil=True)
def _most_alike(asked: Album, photo: int, located: Album, uses: np.ndarray) -> tuple:
    """The owner's photos that are nearest in time and tags, best first, and their first features."""
    owner, time, n_tags = asked.owners[photo], asked.times[photo], asked.n_tags[photo]
    low, high = np.searchsorted(located.owners, owner), np.searchsorted(located.owners, owner, side="right")
    count = min(high - low, _WINDOW)
    if np.isnan(time):
        rows = low + np.arange(count) * (high - low) // max(count, 1)
    else:
        middle = low + np.searchsorted(located.times[low:high], time)
        rows = max(min(middle - count // 2, high - count), low) + np.arange(count)
    own = asked.tags[asked.starts[photo] : asked.starts[photo + 1]]
    starts = located.starts
    tags = located.tags
    # A tag that the owner puts on everything says little, so count its uses, from 1.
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
    best = np.argsort(-scores)[:_MOST_PHOTOS]
    for i in best:
        found[i, Feature.BEHIND_BEST.value] = scores[i] - scores[best[0]]
    return rows[best], found[best]
