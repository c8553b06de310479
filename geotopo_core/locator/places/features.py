"""Compute the features from which the scorer chooses among the children of a place."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from .term_counts import AUTHORS, COVER, MASS, TermCounts, bisect
from .tree import PlaceTree


class Term(IntEnum):
    """The features of one of a photo's terms in one child. Counts are logs, and all are scaled to near 0."""

    LOG_LIFT = 0  # the term's use here, over what the place's size predicts
    SHARE = 1  # of its uses in the parent
    AUTHORS_HERE = 2
    AUTHORS_IN_PARENT = 3
    SHARE_OF_AUTHORS = 4
    SHARE_IN_PARENT = 5  # of all its uses
    AUTHORS_ANYWHERE = 6
    LOCALITY = 7
    IS_PART = 8
    SHARE_OF_AUTHORS_USES = 9
    HAS_ONE_AUTHOR = 10
    COVER = 11  # the share of their photos here that bear it
    COVER_OVER_USUAL = 12
    DIVERGENCE = 13  # how unevenly it falls among the children
    LIFT_BY_DIVERGENCE = 14
    INTERCEPT = 15
    LENGTH = 16  # this and the rest do not depend on the place
    IS_STEM = 17
    SPREAD_OF_USES = 18
    TERMS_BESIDE = 19
    USES_PER_AUTHOR = 20


class Place(IntEnum):
    """The features of a child itself, and of its visual similarity to the photo."""

    SHARE = 0  # of the parent's weight
    SHARE_OF_AUTHORS = 1
    PARENT_AUTHORS = 2
    SPREAD = 3
    PARENT_SPREAD = 4
    N_TERMS = 5
    SHARE_OF_PHOTOS = 6
    SIMILAR_LOG_LIFT = 7  # the visual neighbours here, over what the place's size predicts
    BEST_COSINE = 8
    SIMILAR_SHARE = 9
    MEAN_COSINE = 10  # with the place's mean embedding
    PARENT_BEST_COSINE = 11
    HAS_PIXELS = 12
    INTERCEPT = 13


TERM_FEATURES, PLACE_FEATURES = len(Term), len(Place)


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

    Each option has a row of `Place` features. Each row of `Term` features belongs to the option `owner`.
    """

    starts: np.ndarray
    child: np.ndarray
    places: np.ndarray
    terms: np.ndarray
    owner: np.ndarray


@njit(cache=True, nogil=True, fastmath=True)
def choice_features(
    tree: PlaceTree,
    term_counts: TermCounts,
    log_authors_of_place: np.ndarray,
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
    row = 0
    for i, photo in enumerate(photos):
        parent = parents[i]
        low, high = tree.first[parent], tree.first[parent + 1]
        shift, n_terms = starts[i] - low, 0
        for at in range(low, high):
            child[shift + at] = at
            places[shift + at, Place.SHARE.value] = np.log(tree.mass[at] / tree.mass[parent])
        for use in range(queries.starts[photo], queries.starts[photo + 1]):
            term = queries.terms[use]
            whole, end = term_counts.starts[term], term_counts.starts[term + 1]
            above = bisect(term_counts.place, whole, end, parent)
            if above == end or term_counts.place[above] != parent:
                continue
            n_terms += 1
            authors, mass = term_counts.counts[above, AUTHORS], term_counts.counts[above, MASS]
            log_authors, log_all = np.log(authors), np.log(term_counts.counts[whole, AUTHORS])
            inside = np.log(mass / term_counts.counts[whole, MASS])
            entry, term_row, divergence = bisect(term_counts.place, above, end, low), row, 0.0
            while entry < end and term_counts.place[entry] < high:
                at = term_counts.place[entry]
                share = term_counts.counts[entry, MASS] / mass
                log_lift = np.log1p(authors * share * tree.mass[parent] / tree.mass[at])
                divergence += share * log_lift
                owner[row] = shift + at
                terms[row, Term.LOG_LIFT.value] = log_lift / 2
                terms[row, Term.SHARE.value] = 2 * share - 1
                terms[row, Term.AUTHORS_HERE.value] = np.log(term_counts.counts[entry, AUTHORS]) / 2
                terms[row, Term.AUTHORS_IN_PARENT.value] = log_authors / 2 - 1
                terms[row, Term.SHARE_OF_AUTHORS.value] = (
                    terms[row, Term.AUTHORS_HERE.value] - log_authors_of_place[at] / 2 + 1
                )
                terms[row, Term.SHARE_IN_PARENT.value] = inside / 2 + 0.5
                terms[row, Term.AUTHORS_ANYWHERE.value] = log_all / 2 - 1
                terms[row, Term.LOCALITY.value] = term_counts.locality[term] / 2 - 0.5
                terms[row, Term.IS_PART.value] = 2 - 2 * queries.strengths[use]
                terms[row, Term.SHARE_OF_AUTHORS_USES.value] = (
                    2 * term_counts.counts[entry, MASS] / term_counts.counts[entry, AUTHORS] - 1
                )
                terms[row, Term.HAS_ONE_AUTHOR.value] = term_counts.counts[whole, AUTHORS] == 1
                terms[row, Term.COVER.value] = 2 * term_counts.counts[entry, COVER] - 1
                terms[row, Term.COVER_OVER_USUAL.value] = np.log(
                    term_counts.counts[entry, COVER] / term_counts.counts[whole, COVER]
                )
                terms[row, Term.INTERCEPT.value] = 1
                for trait in range(term_features.shape[1]):
                    terms[row, Term.LENGTH.value + trait] = term_features[term, trait]
                entry += 1
                row += 1
            divergence -= np.log1p(authors)
            for done in range(term_row, row):
                terms[done, Term.DIVERGENCE.value] = divergence
                terms[done, Term.LIFT_BY_DIVERGENCE.value] = terms[done, Term.LOG_LIFT.value] * divergence / 2
        for at in range(low, high):
            option = shift + at
            places[option, Place.SHARE_OF_AUTHORS.value] = (
                log_authors_of_place[at] - log_authors_of_place[parent]
            ) / 2
            places[option, Place.PARENT_AUTHORS.value] = log_authors_of_place[parent] / 3 - 1
            places[option, Place.SPREAD.value] = (
                np.log((tree.spread[at] + 1e-5) / (tree.spread[parent] + 1e-5)) / 3
            )
            places[option, Place.PARENT_SPREAD.value] = (
                np.log((tree.spread[parent] + 1e-5) / (tree.spread[0] + 1e-5)) / 5
            )
            places[option, Place.N_TERMS.value] = np.log1p(n_terms) - 1
            places[option, Place.SHARE_OF_PHOTOS.value] = (
                np.log((tree.stop[at] - tree.start[at]) / (tree.stop[parent] - tree.start[parent])) / 2
            )
            places[option, Place.INTERCEPT.value] = 1
        if queries.similar[photo, 0] < 0:
            continue
        total, nearest = 0.0, 0.0
        for k, similar in enumerate(queries.similar[photo]):
            position = tree.position[similar] if similar >= 0 else -1
            if tree.start[parent] <= position < tree.stop[parent]:
                at = low
                while position >= tree.stop[at]:
                    at += 1
                total += queries.similar_weight[photo, k]
                nearest = max(nearest, queries.similar_cosine[photo, k])
                places[shift + at, Place.SIMILAR_LOG_LIFT.value] += queries.similar_weight[photo, k]
                places[shift + at, Place.BEST_COSINE.value] = max(
                    places[shift + at, Place.BEST_COSINE.value], 2 * queries.similar_cosine[photo, k]
                )
        for at in range(low, high):
            option, cosine = shift + at, np.float32(0)
            for axis in range(place_embeddings.shape[1]):
                cosine += queries.embeddings[photo, axis] * place_embeddings[at, axis]
            places[option, Place.SIMILAR_SHARE.value] = places[option, Place.SIMILAR_LOG_LIFT.value] / (
                total + 0.1
            )
            places[option, Place.SIMILAR_LOG_LIFT.value] = np.log1p(
                places[option, Place.SIMILAR_LOG_LIFT.value] * tree.mass[parent] / tree.mass[at]
            )
            places[option, Place.MEAN_COSINE.value] = 5 * cosine
            places[option, Place.PARENT_BEST_COSINE.value] = 2 * nearest
            places[option, Place.HAS_PIXELS.value] = 1
    return starts, child, places, terms[:row], owner[:row]
