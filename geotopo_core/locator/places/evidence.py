"""What a photo's terms and embeddings say about each child of a place. Authors are counted, not photos."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from .tree import PlaceTree
from .usage import AUTHORS, COVER, MASS, Usage, find


class Term(IntEnum):
    """What one of a photo's terms says for one child. Counts are logs, and all is scaled to lie near 0."""

    SURPRISE = 0  # how much more the term is used here than the place's size would have it
    SHARE = 1  # of its uses in the parent
    AUTHORS_HERE = 2
    AUTHORS_IN_PARENT = 3
    SHARE_OF_VISITORS = 4
    SHARE_IN_PARENT = 5  # of all its uses
    AUTHORS_ANYWHERE = 6
    LOCALITY = 7
    IS_PART = 8
    LOYALTY = 9  # the share of its authors' uses that fall here
    HAS_ONE_AUTHOR = 10
    COVER = 11  # the share of their photos here that bear it
    COVER_OVER_USUAL = 12
    DIVERGENCE = 13  # how unevenly it falls among the children
    SURPRISE_BY_DIVERGENCE = 14
    ONE = 15
    LENGTH = 16  # this and the rest are the term's traits
    IS_STEM = 17
    SPREAD_OF_USES = 18
    TERMS_BESIDE = 19
    USES_PER_AUTHOR = 20


class Place(IntEnum):
    """What a child says for itself, and what the pixels say for it."""

    SHARE = 0  # of the parent's weight
    SHARE_OF_VISITORS = 1
    PARENT_VISITORS = 2
    SPREAD = 3
    PARENT_SPREAD = 4
    N_TERMS = 5
    SHARE_OF_PHOTOS = 6
    ALIKE_SURPRISE = 7  # how many more of the visual neighbours lie here than its size would have it
    BEST_COSINE = 8
    ALIKE_SHARE = 9
    MEAN_COSINE = 10  # with the place's mean embedding
    PARENT_BEST_COSINE = 11
    HAS_PIXELS = 12
    ONE = 13


TERM_FEATURES, PLACE_FEATURES = len(Term), len(Place)


class Queries(NamedTuple):
    """Photos to be placed: their terms as in a CSR matrix, their embeddings, and their visual neighbours."""

    starts: np.ndarray
    terms: np.ndarray
    strengths: np.ndarray
    embeddings: np.ndarray
    alike: np.ndarray
    alike_cosine: np.ndarray
    alike_weight: np.ndarray


class Choices(NamedTuple):
    """Choice i is among the options `starts[i]:starts[i + 1]`, which are the places `child`.

    Each option has a row of `places`. Each row of `terms` speaks for the option `owner`.
    """

    starts: np.ndarray
    child: np.ndarray
    places: np.ndarray
    terms: np.ndarray
    owner: np.ndarray


@njit(cache=True, nogil=True, fastmath=True)
def describe(
    tree: PlaceTree,
    usage: Usage,
    log_visitors: np.ndarray,
    traits: np.ndarray,
    place_embeddings: np.ndarray,
    queries: Queries,
    photos: np.ndarray,
    parents: np.ndarray,
) -> tuple:
    """The fields of `Choices`, for each photo's choice among the children of its parent place."""
    starts, room = np.zeros(len(photos) + 1, np.int64), 0
    for i, photo in enumerate(photos):
        n_children = tree.first[parents[i] + 1] - tree.first[parents[i]]
        starts[i + 1] = starts[i] + n_children
        room += n_children * (queries.starts[photo + 1] - queries.starts[photo])
    child, places = np.empty(starts[-1], np.int64), np.zeros((starts[-1], PLACE_FEATURES), np.float32)
    terms, owner = np.empty((room, TERM_FEATURES), np.float32), np.empty(room, np.int64)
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
            whole, end = usage.starts[term], usage.starts[term + 1]
            above = find(usage.place, whole, end, parent)
            if above == end or usage.place[above] != parent:
                continue
            n_terms += 1
            authors, mass = usage.counts[above, AUTHORS], usage.counts[above, MASS]
            log_authors, log_all = np.log(authors), np.log(usage.counts[whole, AUTHORS])
            inside = np.log(mass / usage.counts[whole, MASS])
            entry, term_row, divergence = find(usage.place, above, end, low), row, 0.0
            while entry < end and usage.place[entry] < high:
                at = usage.place[entry]
                share = usage.counts[entry, MASS] / mass
                surprise = np.log1p(authors * share * tree.mass[parent] / tree.mass[at])
                divergence += share * surprise
                owner[row] = shift + at
                terms[row, Term.SURPRISE.value] = surprise / 2
                terms[row, Term.SHARE.value] = 2 * share - 1
                terms[row, Term.AUTHORS_HERE.value] = np.log(usage.counts[entry, AUTHORS]) / 2
                terms[row, Term.AUTHORS_IN_PARENT.value] = log_authors / 2 - 1
                terms[row, Term.SHARE_OF_VISITORS.value] = (
                    terms[row, Term.AUTHORS_HERE.value] - log_visitors[at] / 2 + 1
                )
                terms[row, Term.SHARE_IN_PARENT.value] = inside / 2 + 0.5
                terms[row, Term.AUTHORS_ANYWHERE.value] = log_all / 2 - 1
                terms[row, Term.LOCALITY.value] = usage.locality[term] / 2 - 0.5
                terms[row, Term.IS_PART.value] = 2 - 2 * queries.strengths[use]
                terms[row, Term.LOYALTY.value] = (
                    2 * usage.counts[entry, MASS] / usage.counts[entry, AUTHORS] - 1
                )
                terms[row, Term.HAS_ONE_AUTHOR.value] = usage.counts[whole, AUTHORS] == 1
                terms[row, Term.COVER.value] = 2 * usage.counts[entry, COVER] - 1
                terms[row, Term.COVER_OVER_USUAL.value] = np.log(
                    usage.counts[entry, COVER] / usage.counts[whole, COVER]
                )
                terms[row, Term.ONE.value] = 1
                for trait in range(traits.shape[1]):
                    terms[row, Term.LENGTH.value + trait] = traits[term, trait]
                entry += 1
                row += 1
            divergence -= np.log1p(authors)
            for done in range(term_row, row):
                terms[done, Term.DIVERGENCE.value] = divergence
                terms[done, Term.SURPRISE_BY_DIVERGENCE.value] = (
                    terms[done, Term.SURPRISE.value] * divergence / 2
                )
        for at in range(low, high):
            option = shift + at
            places[option, Place.SHARE_OF_VISITORS.value] = (log_visitors[at] - log_visitors[parent]) / 2
            places[option, Place.PARENT_VISITORS.value] = log_visitors[parent] / 3 - 1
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
            places[option, Place.ONE.value] = 1
        if queries.alike[photo, 0] < 0:
            continue
        total, nearest = 0.0, 0.0
        for k, alike in enumerate(queries.alike[photo]):
            position = tree.position[alike] if alike >= 0 else -1
            if tree.start[parent] <= position < tree.stop[parent]:
                at = low
                while position >= tree.stop[at]:
                    at += 1
                total += queries.alike_weight[photo, k]
                nearest = max(nearest, queries.alike_cosine[photo, k])
                places[shift + at, Place.ALIKE_SURPRISE.value] += queries.alike_weight[photo, k]
                places[shift + at, Place.BEST_COSINE.value] = max(
                    places[shift + at, Place.BEST_COSINE.value], 2 * queries.alike_cosine[photo, k]
                )
        for at in range(low, high):
            option, cosine = shift + at, np.float32(0)
            for axis in range(place_embeddings.shape[1]):
                cosine += queries.embeddings[photo, axis] * place_embeddings[at, axis]
            places[option, Place.ALIKE_SHARE.value] = places[option, Place.ALIKE_SURPRISE.value] / (
                total + 0.1
            )
            places[option, Place.ALIKE_SURPRISE.value] = np.log1p(
                places[option, Place.ALIKE_SURPRISE.value] * tree.mass[parent] / tree.mass[at]
            )
            places[option, Place.MEAN_COSINE.value] = 5 * cosine
            places[option, Place.PARENT_BEST_COSINE.value] = 2 * nearest
            places[option, Place.HAS_PIXELS.value] = 1
    return starts, child, places, terms[:row], owner[:row]
