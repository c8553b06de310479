"""Candidates for the mixer "own_photos": the spots where the same person's located photos were taken."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from ...geodesy import sphere
from ...utils.arrays import squared_distances
from ..collection import DAY_S, Collection
from ..neighbours import pairs_in_groups
from .features import put
from .mixing import Candidates
from .posterior import AUTHOR, SAME_DAY, Posterior, closeness
from .tree import squared_distance

# Of an owner's photos, this many nearest in time are scored, the best are kept, and they form so many spots.
_WINDOW, _MAX_PHOTOS, _MAX_SPOTS = 400, 48, 20
_METRE = 1 / sphere.EARTH_RADIUS_M
# The size of a spot, and the distances within which its support is summed, in Earth radii.
_SPOT, _REACHES = 10 * _METRE, {"block": 100 * _METRE, "walk": 1_000 * _METRE, "drive": 30_000 * _METRE}
# The days assumed between two photos if a date is missing.
_UNDATED_DAYS = 30.0
# How one of the owner's photos compares with the query. The built-in weights depend on the features' order.
_LIKENESS = "same_day", "days_apart", "shared_tags", "same_tags", "shared_rare_tags", "score"


class PhotoArrays(NamedTuple):
    """Photos' owners and times, their tags as in a CSR matrix, and how many each has in any vocabulary."""

    owners: np.ndarray
    times: np.ndarray
    starts: np.ndarray
    tags: np.ndarray
    n_tags: np.ndarray
    points: np.ndarray
    n_words: int

    @classmethod
    def of(cls, photos: Collection, tags: sparse.csr_matrix) -> "PhotoArrays":
        """`tags` are those of the photos, in the queries' vocabulary."""
        starts, columns, sizes = (
            part.astype(np.int64) for part in (tags.indptr, tags.indices, np.diff(photos.tags.indptr))
        )
        points = sphere.to_vectors(photos.lonlat)
        return cls(photos.owners, photos.times, starts, columns, sizes, points, tags.shape[1])


def own_spots(queries: PhotoArrays, located: PhotoArrays, rows: slice, posterior: Posterior) -> Candidates:
    """Return the candidates of the queries `rows`. `located` is sorted by owner and time."""
    photo, spots, likeness, votes, counts = _find_spots(queries, located, rows.start, rows.stop)
    n, centre = rows.stop - rows.start, located.points[spots]
    n_spots, votes = np.bincount(photo, minlength=n), votes / np.bincount(photo, votes)[photo]
    i, j = pairs_in_groups(photo, photo)
    squared, best = squared_distances(centre, i, j), np.searchsorted(photo, photo)

    features = dict(zip(_LIKENESS, likeness.T, strict=True)) | {"n_photos": np.log(counts)}
    for name, reach in _REACHES.items():
        near = np.bincount(i, votes[j] * closeness(squared, reach))
        features[f"spots_in_{name}"] = np.log(near + 1e-3) / 2 + 0.5
    for name, reach in _REACHES.items():
        features[f"posterior_in_{name}"] = np.log(posterior.near(photo, centre, reach) + 1e-3) / 3 + 1

    # Each photo's features are the means of these, by the spots' votes, or 0 if it has no spot.
    apart = squared_distances(centre, np.arange(len(photo)), best) + _SPOT**2
    averaged = {
        "is_dated": ~np.isnan(queries.times[rows][photo] + located.times[spots[best]]),
        **{f"best_{name}": features[name][best] for name in (*_LIKENESS[:4], "posterior_in_drive")},
        "n_spots": np.log(n_spots[photo]) - 1.5,
        "is_lone": counts == 1,
        "scatter": np.log(apart / _REACHES["block"] ** 2) / 5,
        "n_tags": np.log1p(queries.n_tags[rows][photo]) - 1.5,
        "dispersion": posterior.log_dispersion()[photo] / 4 + 1.5,
    }
    means = {name: np.bincount(photo, votes * values, n) for name, values in averaged.items()}
    source = np.where(features["same_day"], SAME_DAY, AUTHOR)
    return Candidates.of(photo, centre, np.full(len(photo), _REACHES["walk"]), source, features, means)


@njit(cache=True, nogil=True)
def _find_spots(queries: PhotoArrays, located: PhotoArrays, begin: int, end: int) -> tuple:
    """Return each spot's photo, its best located row and that row's likeness, its votes and its size."""
    capacity, size = (end - begin) * _MAX_SPOTS, 0
    photos, spots = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    likeness, votes, counts = np.empty((capacity, len(_LIKENESS))), np.zeros(capacity), np.zeros(capacity)
    scratch = np.zeros(queries.n_words)
    for photo in range(begin, end):
        first, (rows, found) = size, _closest_own_photos(queries, photo, located, scratch)
        for rank, row in enumerate(rows):
            at = first
            while at < size and squared_distance(located.points, row, located.points, spots[at]) > _SPOT**2:
                at += 1
            if at == first + _MAX_SPOTS:
                continue
            if at == size:
                photos[at], spots[at], size = photo - begin, row, size + 1
                put(likeness, at, 0, found[rank])
            votes[at] += np.exp(2 * found[rank, -1])
            counts[at] += 1
    return photos[:size], spots[:size], likeness[:size], votes[:size], counts[:size]


@njit(cache=True, nogil=True)
def _closest_own_photos(queries: PhotoArrays, photo: int, located: PhotoArrays, uses: np.ndarray) -> tuple:
    """Return the owner's photos that are nearest in time and tags, best first, and their `_LIKENESS`."""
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
    found, scores = np.zeros((count, len(_LIKENESS)), np.float32), np.empty(count)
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
