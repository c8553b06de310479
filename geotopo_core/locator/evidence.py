"""What a photo's terms and looks say about each child of a place. Uploaders are counted, not photos."""

from typing import NamedTuple

import numpy as np
from numba import njit

from .place_tree import PlaceTree

TERM_FEATURES = 16
PLACE_FEATURES = 14
# Columns of the two feature matrices that the scorer starts from.
SURPRISE, LOG_SHARE = 0, 0


class Usage(NamedTuple):
    """Where each term is used: entries `starts[t]:starts[t + 1]`, in the order of their places.

    `users` counts uploaders. `mass` gives each uploader one vote, spread over their photos with the term.
    `locality` is how much two different users of a term agree on, in nats.
    """

    starts: np.ndarray
    place: np.ndarray
    users: np.ndarray
    mass: np.ndarray
    locality: np.ndarray


class Queries(NamedTuple):
    """Photos to be placed: their terms as in a CSR matrix, their looks, and the training photos most alike."""

    starts: np.ndarray
    terms: np.ndarray
    strengths: np.ndarray
    looks: np.ndarray
    alike_position: np.ndarray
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


@njit(cache=True, nogil=True)
def count_usage(
    tree: PlaceTree, starts: np.ndarray, leaves: np.ndarray, authors: np.ndarray, room: int
) -> tuple:
    """Count the uses `starts[t]:starts[t + 1]` of each term, which come sorted by uploader."""
    size = len(tree.parent)
    place, users, mass = np.empty(room, np.int32), np.empty(room, np.float32), np.empty(room, np.float32)
    ends, locality = np.zeros(len(starts), np.int64), np.zeros(len(starts) - 1, np.float32)
    counts, votes, own, pairs = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    seen, visited = np.empty(size, np.int32), np.empty(size, np.int32)
    for term in range(len(starts) - 1):
        n_seen, use = 0, starts[term]
        while use < starts[term + 1]:
            end, n_visited = use, 0
            while end < starts[term + 1] and authors[end] == authors[use]:
                end += 1
            for at in leaves[use:end]:
                while at >= 0:
                    if own[at] == 0:
                        visited[n_visited] = at
                        n_visited += 1
                    own[at] += 1 / (end - use)
                    at = tree.parent[at]
            for at in visited[:n_visited]:
                if counts[at] == 0:
                    seen[n_seen] = at
                    n_seen += 1
                pairs[at] += own[at] * votes[at]
                counts[at] += 1
                votes[at] += own[at]
                own[at] = 0
            use = end
        entry, agreed, n_users = ends[term], 0.0, counts[0]
        for at in seen[:n_seen]:
            if at > 0:
                agreed += pairs[at] * np.log(tree.mass[tree.parent[at]] / tree.mass[at])
            place[entry], users[entry], mass[entry] = at, counts[at], votes[at]
            counts[at] = votes[at] = pairs[at] = 0
            entry += 1
        ends[term + 1], locality[term] = entry, agreed / (n_users * (n_users - 1) / 2 + 0.5)
    return ends, place[: ends[-1]], users[: ends[-1]], mass[: ends[-1]], locality


@njit(cache=True, nogil=True, inline="always")
def find(places: np.ndarray, low: int, high: int, place: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if places[middle] < place:
            low = middle + 1
        else:
            high = middle
    return low


@njit(cache=True, nogil=True, fastmath=True)
def describe(
    tree: PlaceTree,
    usage: Usage,
    log_visitors: np.ndarray,
    traits: np.ndarray,
    place_looks: np.ndarray,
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
        shift, n_terms, first_row = starts[i] - low, 0, row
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
            users, mass = usage.users[above], usage.mass[above]
            log_users, log_all = np.log(users), np.log(usage.users[whole])
            inside = np.log(mass / usage.mass[whole])
            entry, term_row, divergence = find(usage.place, above, end, low), row, 0.0
            while entry < end and usage.place[entry] < high:
                at = usage.place[entry]
                share = usage.mass[entry] / mass
                surprise = np.log1p(users * share * tree.mass[parent] / tree.mass[at])
                divergence += share * surprise
                owner[row] = shift + at
                terms[row, SURPRISE] = surprise / 2
                terms[row, 1] = 2 * share - 1
                terms[row, 2] = np.log(usage.users[entry]) / 2
                terms[row, 3] = log_users / 2 - 1
                terms[row, 4] = terms[row, 2] - log_visitors[at] / 2 + 1
                terms[row, 5] = inside / 2 + 0.5
                terms[row, 6] = log_all / 2 - 1
                terms[row, 7] = usage.locality[term] / 2 - 0.5
                terms[row, 8] = 2 - 2 * queries.strengths[use]
                terms[row, 9] = 2 * usage.mass[entry] / usage.users[entry] - 1
                terms[row, 10] = usage.users[whole] == 1
                terms[row, 11] = traits[term, 0]
                terms[row, 12] = traits[term, 1]
                terms[row, 15] = 1
                entry += 1
                row += 1
            divergence -= np.log1p(users)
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
        if queries.alike_position[photo, 0] < 0:
            continue
        total, nearest = 0.0, 0.0
        for k, position in enumerate(queries.alike_position[photo]):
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
            for axis in range(place_looks.shape[1]):
                cosine += queries.looks[photo, axis] * place_looks[at, axis]
            places[option, 9] = places[option, 7] / (total + 0.1)
            places[option, 7] = np.log1p(places[option, 7] * tree.mass[parent] / tree.mass[at])
            places[option, 10] = 5 * cosine
            places[option, 11] = 2 * nearest
            places[option, 12] = 1
    return starts, child, places, terms[:row], owner[:row]
