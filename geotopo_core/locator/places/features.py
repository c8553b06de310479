"""Compute the features from which the scorer chooses among the children of a place."""

from typing import NamedTuple

import numpy as np
from numba import njit

from .term_counts import AUTHORS, COVER, MASS, TermCounts, bisect
from .tree import PlaceTree

# Saved scorers depend on the order and the scale of the features. Counts are logs, and all are near 0.
TERM_FEATURES, PLACE_FEATURES = 21, 14


class Queries(NamedTuple):
    """Photos to be located: their terms as in a CSR matrix, their embeddings, and their visual neighbours."""

    starts: np.ndarray
    terms: np.ndarray
    strengths: np.ndarray
    embeddings: np.ndarray
    similar: np.ndarray
    similar_cosine: np.ndarray
    similar_weight: np.ndarray


class Choices(NamedTuple):
    """Choice i is among the options `starts[i]:starts[i + 1]`, which are the places `child`.

    Each option has a row of features in `places`. Each row of `terms` belongs to the option `owner`.
    """

    starts: np.ndarray
    child: np.ndarray
    places: np.ndarray
    terms: np.ndarray
    owner: np.ndarray


@njit(cache=True, nogil=True, inline="always")
def put(table: np.ndarray, row: int, start: int, values: tuple | np.ndarray) -> None:
    """Write floats into a row, from the column `start` on. It compiles far faster than a slice does."""
    for at in range(len(values)):
        table[row, start + at] = values[at]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def choice_features(
    tree: PlaceTree,
    term_counts: TermCounts,
    log_authors: np.ndarray,
    term_features: np.ndarray,
    place_embeddings: np.ndarray,
    queries: Queries,
    photos: np.ndarray,
    parents: np.ndarray,
) -> tuple:
    """Return the fields of `Choices`, for each photo's choice among the children of its parent place."""
    starts, capacity = np.zeros(len(photos) + 1, np.int64), 0
    for i, photo in enumerate(photos):
        n_children = tree.first[parents[i] + 1] - tree.first[parents[i]]
        starts[i + 1] = starts[i] + n_children
        capacity += n_children * (queries.starts[photo + 1] - queries.starts[photo])
    child, places = np.empty(starts[-1], np.int64), np.zeros((starts[-1], PLACE_FEATURES), np.float32)
    terms, owner = np.empty((capacity, TERM_FEATURES), np.float32), np.empty(capacity, np.int64)
    counts, place_of, row = term_counts.counts, term_counts.place, 0
    for i, photo in enumerate(photos):
        parent = parents[i]
        low, high = tree.first[parent], tree.first[parent + 1]
        shift, n_terms = starts[i] - low, 0
        for use in range(queries.starts[photo], queries.starts[photo + 1]):
            term = queries.terms[use]
            whole, end = term_counts.starts[term], term_counts.starts[term + 1]
            above = bisect(place_of, whole, end, parent)
            if above == end or place_of[above] != parent:
                continue
            n_terms += 1
            authors, mass = counts[above, AUTHORS], counts[above, MASS]
            in_parent, anywhere = np.log(authors) / 2, np.log(counts[whole, AUTHORS]) / 2
            inside = np.log(mass / counts[whole, MASS]) / 2
            entry, first_row, divergence = bisect(place_of, above, end, low), row, 0.0
            while entry < end and place_of[entry] < high:
                at, share = place_of[entry], counts[entry, MASS] / mass
                here = np.log(counts[entry, AUTHORS]) / 2
                log_lift = np.log1p(authors * share * tree.mass[parent] / tree.mass[at])
                divergence += share * log_lift
                features = (
                    log_lift / 2,  # the term's use here, over what the place's size predicts
                    2 * share - 1,  # the share of its uses in the parent
                    here,  # its authors
                    in_parent - 1,
                    here - log_authors[at] / 2 + 1,  # their share of the place's authors
                    inside + 0.5,  # the parent's share of all its uses
                    anywhere - 1,
                    term_counts.locality[term] / 2 - 0.5,
                    2 - 2 * queries.strengths[use],  # it is only a part of a tag
                    2 * counts[entry, MASS] / counts[entry, AUTHORS] - 1,  # the share of its authors' uses
                    1.0 * (counts[whole, AUTHORS] == 1),
                    2 * counts[entry, COVER] - 1,
                    np.float64(np.log(counts[entry, COVER] / counts[whole, COVER])),
                )
                put(terms, row, 0, features)
                owner[row], entry, row = shift + at, entry + 1, row + 1
            divergence -= np.log1p(authors)
            for done in range(first_row, row):
                # How unevenly the term falls among the children, that times its lift, and the intercept.
                put(terms, done, 13, (divergence, terms[done, 0] * divergence / 2, 1.0))
                for trait in range(term_features.shape[1]):
                    terms[done, 16 + trait] = term_features[term, trait]
        for at in range(low, high):
            own = (
                np.log(tree.mass[at] / tree.mass[parent]),
                (log_authors[at] - log_authors[parent]) / 2,
                log_authors[parent] / 3 - 1,
                np.log((tree.spread[at] + 1e-5) / (tree.spread[parent] + 1e-5)) / 3,
                np.log((tree.spread[parent] + 1e-5) / (tree.spread[0] + 1e-5)) / 5,
                np.log1p(n_terms) - 1,
                np.log((tree.stop[at] - tree.start[at]) / (tree.stop[parent] - tree.start[parent])) / 2,
            )
            put(places, shift + at, 0, own)
            child[shift + at], places[shift + at, 13] = at, 1
            if queries.similar[photo, 0] >= 0:
                put(places, shift + at, 7, _visual_features(tree, place_embeddings, queries, photo, at))
    return starts, child, places, terms[:row], owner[:row]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _visual_features(tree: PlaceTree, embeddings: np.ndarray, queries: Queries, photo: int, at: int) -> tuple:
    """Compare a place with its parent, by the weight and the best cosine of the photo's visual neighbours."""
    parent, cosine, weight = tree.parent[at], np.float32(0), np.float32(0)
    best = parent_weight = parent_best = 0.0
    for k in range(queries.similar.shape[1]):
        position = tree.position[queries.similar[photo, k]] if queries.similar[photo, k] >= 0 else -1
        if tree.start[parent] <= position < tree.stop[parent]:
            parent_weight += queries.similar_weight[photo, k]
            parent_best = max(parent_best, queries.similar_cosine[photo, k])
            if tree.start[at] <= position < tree.stop[at]:
                weight = np.float32(weight + queries.similar_weight[photo, k])
                best = max(best, queries.similar_cosine[photo, k])
    for axis in range(embeddings.shape[1]):
        cosine += queries.embeddings[photo, axis] * embeddings[at, axis]
    log_lift = np.log1p(weight * tree.mass[parent] / tree.mass[at])
    return log_lift, 2 * best, weight / (parent_weight + 0.1), 5.0 * cosine, 2 * parent_best, 1.0
