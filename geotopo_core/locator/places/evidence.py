"""What a photo's terms and embeddings say about each child of a place. Authors are counted, not photos."""

from typing import NamedTuple

import numpy as np
from numba import njit

from .tree import PlaceTree
from .usage import AUTHORS, COVER, MASS, Usage, find

TERM_FEATURES = 21
PLACE_FEATURES = 14
# Columns of the two feature matrices that the scorer starts from.
SURPRISE, LOG_SHARE = 0, 0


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
            places[shift + at, LOG_SHARE] = np.log(tree.mass[at] / tree.mass[parent])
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
                terms[row, SURPRISE] = surprise / 2
                terms[row, 1] = 2 * share - 1
                terms[row, 2] = np.log(usage.counts[entry, AUTHORS]) / 2
                terms[row, 3] = log_authors / 2 - 1
                terms[row, 4] = terms[row, 2] - log_visitors[at] / 2 + 1
                terms[row, 5] = inside / 2 + 0.5
                terms[row, 6] = log_all / 2 - 1
                terms[row, 7] = usage.locality[term] / 2 - 0.5
                terms[row, 8] = 2 - 2 * queries.strengths[use]
                terms[row, 9] = 2 * usage.counts[entry, MASS] / usage.counts[entry, AUTHORS] - 1
                terms[row, 10] = usage.counts[whole, AUTHORS] == 1
                terms[row, 11] = 2 * usage.counts[entry, COVER] - 1
                terms[row, 12] = np.log(usage.counts[entry, COVER] / usage.counts[whole, COVER])
                terms[row, 15] = 1
                for trait in range(5):
                    terms[row, 16 + trait] = traits[term, trait]
                entry += 1
                row += 1
            divergence -= np.log1p(authors)
            for done in range(term_row, row):
                terms[done, 13] = divergence
                terms[done, 14] = terms[done, SURPRISE] * divergence / 2
        for at in range(low, high):
            option = shift + at
            places[option, 1] = (log_visitors[at] - log_visitors[parent]) / 2
            places[option, 2] = log_visitors[parent] / 3 - 1
            places[option, 3] = np.log((tree.spread[at] + 1e-5) / (tree.spread[parent] + 1e-5)) / 3
            places[option, 4] = np.log((tree.spread[parent] + 1e-5) / (tree.spread[0] + 1e-5)) / 5
            places[option, 5] = np.log1p(n_terms) - 1
            places[option, 6] = (
                np.log((tree.stop[at] - tree.start[at]) / (tree.stop[parent] - tree.start[parent])) / 2
            )
            places[option, 13] = 1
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
                places[shift + at, 7] += queries.alike_weight[photo, k]
                places[shift + at, 8] = max(places[shift + at, 8], 2 * queries.alike_cosine[photo, k])
        for at in range(low, high):
            option, cosine = shift + at, np.float32(0)
            for axis in range(place_embeddings.shape[1]):
                cosine += queries.embeddings[photo, axis] * place_embeddings[at, axis]
            places[option, 9] = places[option, 7] / (total + 0.1)
            places[option, 7] = np.log1p(places[option, 7] * tree.mass[parent] / tree.mass[at])
            places[option, 10] = 5 * cosine
            places[option, 11] = 2 * nearest
            places[option, 12] = 1
    return starts, child, places, terms[:row], owner[:row]
