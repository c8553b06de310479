"""Candidates for the mixer "own_photos": the spots where the same person's located photos were taken."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...geodesy import sphere
from ..collection import DAY_S, Collection
from . import mixing
from .features import put
from .mixing import Posterior, closeness, log_dispersion, probability_near
from .tree import squared_distance

# Of an owner's photos, this many nearest in time are scored, the best are kept, and they form so many spots.
_WINDOW, _MAX_PHOTOS, _MAX_SPOTS = 400, 48, 20
_METRE = 1 / sphere.EARTH_RADIUS_M
# The distances at which support is summed, in Earth radii.
_SPOT, _BLOCK, _WALK, _DRIVE = 10 * _METRE, 100 * _METRE, 1_000 * _METRE, 30_000 * _METRE
# The days assumed between two photos if a date is missing.
_UNDATED_DAYS = 30.0
# The built-in weights depend on the order of the features. Those from `_SHARED` on describe the photo.
N_FEATURES, _SHARED = 26, 15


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
    queries: PhotoArrays, located: PhotoArrays, begin: int, n_words: int, posterior: Posterior
) -> tuple:
    """Return the fields of `Candidates`, from photo `begin` on. `located` is sorted by owner and time."""
    n = len(posterior.starts) - 1
    starts, capacity = np.zeros(n + 1, np.int64), n * (_MAX_SPOTS + 1)
    centre, source = np.zeros((capacity, 3)), np.full(capacity, mixing.ANYWHERE)
    features, scratch = np.zeros((capacity, N_FEATURES), np.float32), np.zeros(n_words)
    for photo in range(n):
        globe, first = starts[photo], starts[photo] + 1
        rows, found = _closest_own_photos(queries, begin + photo, located, scratch)
        votes, counts, n_spots = np.zeros(_MAX_SPOTS), np.zeros(_MAX_SPOTS), 0
        for rank, row in enumerate(rows):
            i = 0
            while i < n_spots and squared_distance(located.points, row, centre, first + i) > _SPOT**2:
                i += 1
            if i == _MAX_SPOTS:
                continue
            if i == n_spots:
                # A new spot has the features of its best photo.
                n_spots += 1
                put(centre, first + i, 0, located.points[row])
                put(features, first + i, 2, found[rank])
                source[first + i] = mixing.SAME_DAY if found[rank, 0] else mixing.AUTHOR
            votes[i] += np.exp(2 * found[rank, -1])
            counts[i] += 1
        starts[photo + 1], total, lone, scatter = first + n_spots, votes.sum(), 0.0, 0.0
        for i, at in enumerate(range(first, first + n_spots)):
            features[at, 8] = np.log(counts[i])
            # The other spots, and the posterior, within three distances.
            for step, reach in enumerate((_BLOCK, _WALK, _DRIVE)):
                near = 0.0
                for j in range(n_spots):
                    near += votes[j] * closeness(squared_distance(centre, at, centre, first + j), reach)
                mass = probability_near(posterior, photo, centre, at, reach)
                features[at, 9 + step] = np.log(near / total + 1e-3) / 2 + 0.5
                features[at, 12 + step] = np.log(mass + 1e-3) / 3 + 1
            apart = squared_distance(centre, at, centre, first) + _SPOT**2
            scatter += votes[i] / total * np.log(apart / _BLOCK**2) / 5
            lone += votes[i] / total * (counts[i] == 1)
        if n_spots:
            # Whether both have a date, and the best spot's first four features and its posterior in a drive.
            features[globe, _SHARED] = not np.isnan(queries.times[begin + photo] + located.times[rows[0]])
            put(features, globe, 16, features[first, 2:6])
            features[globe, 20] = features[first, 14]
            n_tags, dispersion = np.log1p(queries.n_tags[begin + photo]), log_dispersion(posterior, photo)
            put(
                features,
                globe,
                21,
                (np.log(n_spots) - 1.5, lone, scatter, n_tags - 1.5, dispersion / 4 + 1.5),
            )
        for at in range(globe, first + n_spots):
            put(features, at, 0, (1.0, 1.0 * (at == globe)))
            put(features, at, _SHARED, features[globe, _SHARED:])
    size = starts[-1]
    spread = np.where(source[:size] == mixing.ANYWHERE, 1.0, _WALK)
    return starts, centre[:size], spread, source[:size], features[:size]


@njit(cache=True, nogil=True)
def _closest_own_photos(queries: PhotoArrays, photo: int, located: PhotoArrays, uses: np.ndarray) -> tuple:
    """Return the owner's photos that are nearest in time and tags, best first, and their features.

    These are: the same day, the days apart, shared tags, the same tags, shared rare tags, and the score.
    """
    owner, time, n_tags = queries.owners[photo], queries.times[photo], queries.n_tags[photo]
    low, high = np.searchsorted(located.owners, owner), np.searchsorted(located.owners, owner, side="right")
    count = min(high - low, _WINDOW)
    if np.isnan(time):
        rows = low + np.arange(count) * (high - low) // max(count, 1)
    else:
        middle = low + np.searchsorted(located.times[low:high], time)
        rows = max(min(middle - count // 2, high - count), low) + np.arange(count)
    own = queries.tags[queries.starts[photo] : queries.starts[photo + 1]]
    starts, tags = located.starts, located.tags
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
    found, scores = np.zeros((count, 6), np.float32), np.empty(count)
    for i, row in enumerate(rows):
        shared, rare, days = 0, 0.0, abs(located.times[row] - time) / DAY_S
        for use in range(starts[row], starts[row + 1]):
            shared += uses[tags[use]] > 0
            rare += uses[tags[use]]
        same_day, apart = days < 0.55, np.log1p(_UNDATED_DAYS if np.isnan(days) else days) / 2
        jaccard = shared / max(n_tags + located.n_tags[row] - shared, 1)
        put(found, i, 0, (1.0 * same_day, apart, 2 * jaccard, 1.0 * (jaccard == 1), 2 * rare / rarity))
        # The last term spreads ties evenly over a day's photos.
        scores[i] = same_day - apart / 2 + 2 * jaccard + rare / rarity + 1e-4 * (row * 0.618034 % 1)
    for tag in own:
        uses[tag] = 0
    best = np.argsort(-scores)[:_MAX_PHOTOS]
    for i in best:
        found[i, -1] = scores[i] - scores[best[0]]
    return rows[best], found[best]
