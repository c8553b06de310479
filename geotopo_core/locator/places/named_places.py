"""Candidates for the mixer "names": the places that a photo's words may name, and their features."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from ..gazetteer import table
from ..gazetteer.lookup import (
    FIRST_WORD,
    IS_PART,
    N_WORDS,
    NAME,
    Names,
    Places,
    Words,
    find_names,
    first_entry,
)
from . import mixing
from .mixing import Posterior, closeness, log_dispersion, probability_near
from .tree import squared_distance

_MAX_MATCHES, _MAX_CANDIDATES = 64, 32
# A name's largest places are candidates, and the others where another name points at them.
_NAMESAKES, _LOCAL_NAMESAKES = 2, 5
# In Earth radii: about 25 km and 300 km.
_NEARBY, _AROUND = 0.004, 0.05
# The collection covers a place if more than this much of the posterior is nearby.
_COVERED_ABOVE = 0.05


class Feature(IntEnum):
    """The features of a candidate. Each is scaled to about -1 to 1."""

    INTERCEPT = 0
    IS_GLOBE = 1
    IS_TOWN = 2
    IS_DISTRICT = 3
    IS_REGION = 4
    IS_COUNTRY = 5
    IS_LOCAL = 6
    POPULATION = 7
    N_NAMES = 8
    SPREAD = 9
    IS_MAIN_NAME = 10
    SHARE_OF_NAMESAKES = 11
    WORD_FREQUENCY = 12
    IN_ONE_LANGUAGE = 13
    OTHER_SCRIPT = 14
    IS_WORD = 15
    NAME_LENGTH = 16
    IS_PART = 17
    IS_PHRASE = 18
    INSIDE_LONGER_NAME = 19
    TIMES_NAMED = 20
    REGION_NAMED = 21
    COUNTRY_NAMED = 22
    OTHER_COUNTRY_NAMED = 23
    OTHER_REGION_NAMED = 24
    NAMESAKE_SUPPORT = 25
    NAMED_NEARBY = 26
    NAMED_AROUND = 27
    HOLDS_NAMED = 28
    PLAUSIBILITY = 29
    AUTHORS_OF_WORD = 30
    POSTERIOR_HERE = 31
    POSTERIOR_AROUND = 32
    # The rest are the same for all of a photo's candidates.
    BEST_PLAUSIBILITY = 33
    BEST_COVERED = 34
    BEST_BEYOND = 35
    N_WORDS = 36
    HAS_COLLECTION = 37
    UNKNOWN_SHARE = 38
    N_UNKNOWN = 39
    COMMONEST_WORD = 40
    EXTENT = 41
    N_AUTHORS = 42
    DISPERSION = 43


N_FEATURES = len(Feature)
# The features by which the photo's other names support a place, and the value from which they do.
_SUPPORT = [
    Feature.TIMES_NAMED,
    Feature.REGION_NAMED,
    Feature.COUNTRY_NAMED,
    Feature.NAMED_NEARBY,
    Feature.HOLDS_NAMED,
]
_MIN_SUPPORT = 0.6


class Background(NamedTuple):
    """The training authors who use each word of the queries, their total, and the collection's spread."""

    authors_of_word: np.ndarray
    n_authors: int
    extent: float


def is_false_friend(
    named: mixing.Candidates, spans: np.ndarray, ends: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Return which candidates are only part of a phrase that `phrase_ends` found, and lack support."""
    is_phrase = np.zeros(len(spans), bool)
    beyond = np.flatnonzero(named.source == mixing.BEYOND)
    # "Costa Rica turtle" is likelier than not to mean the country.
    is_country = named.features[beyond, Feature.IS_COUNTRY] > 0
    is_phrase[beyond] = ends[spans[beyond, 0]] | (starts[spans[beyond, 1] - 1] & ~is_country)
    return is_phrase & ~is_supported(named)


def is_supported(named: mixing.Candidates) -> np.ndarray:
    """Return which candidates the photo's other names agree with."""
    return named.features[:, _SUPPORT].max(axis=1) >= _MIN_SUPPORT


@njit(cache=True, nogil=True, fastmath=True)
def name_candidates(
    places: Places,
    names: Names,
    words: Words,
    word_starts: np.ndarray,
    word_order: np.ndarray,
    background: Background,
    posterior: Posterior,
) -> tuple:
    """Return the fields of `Candidates`, and each candidate's span in `word_order`."""
    n = len(word_starts) - 1
    starts, capacity = np.zeros(n + 1, np.int64), n * (_MAX_CANDIDATES + 1)
    centre, spread, source = np.empty((capacity, 3)), np.empty(capacity), np.empty(capacity, np.int64)
    features, spans = np.empty((capacity, N_FEATURES), np.float32), np.empty((capacity, 2), np.int64)
    matches, chosen = np.empty((_MAX_MATCHES, 4), np.int64), np.empty((_MAX_CANDIDATES, 4), np.int64)
    for photo in range(n):
        own, globe = word_order[word_starts[photo] : word_starts[photo + 1]], starts[photo]
        found = matches[: find_names(names, words, own, matches)]
        count = _choose_places(places, names, found, chosen)
        starts[photo + 1] = globe + count + 1
        rows = features[globe : globe + count + 1]
        rows[:] = 0
        centre[globe], spread[globe], source[globe], spans[globe] = 0, 1, mixing.ANYWHERE, 0
        _place_features(places, names, found, chosen[:count], rows[1:])
        _context_features(places, found, chosen[:count], rows[1:])
        for i in range(count):
            place, match, at = chosen[i, 0], chosen[i, 1], globe + 1 + i
            for axis in range(3):
                centre[at, axis] = places.centre[place, axis]
            spread[at], spans[at, 0] = places.spread[place], word_starts[photo] + found[match, FIRST_WORD]
            spans[at, 1] = spans[at, 0] + found[match, N_WORDS]
            here = probability_near(posterior, photo, centre, at, spread[at])
            around = probability_near(posterior, photo, centre, at, max(spread[at], _AROUND))
            nearby = here if spread[at] > _NEARBY else probability_near(posterior, photo, centre, at, _NEARBY)
            covered = background.n_authors > 0 and nearby > _COVERED_ABOVE
            name = mixing.LOCAL_NAME if places.kind[place] == table.LOCAL else mixing.NAME
            source[at] = name if covered else mixing.BEYOND
            best = Feature.BEST_COVERED if covered else Feature.BEST_BEYOND
            plausibility = features[at, Feature.PLAUSIBILITY.value]
            rows[0, best.value] = max(rows[0, best.value], plausibility)
            if background.n_authors:
                users = (
                    background.authors_of_word[word_order[spans[at, 0]]] if found[match, N_WORDS] == 1 else 0
                )
                features[at, Feature.AUTHORS_OF_WORD.value] = np.log1p(users) / 2
                features[at, Feature.POSTERIOR_HERE.value] = np.log(here + 1e-4) / 4 + 1
                features[at, Feature.POSTERIOR_AROUND.value] = np.log(around + 1e-3) / 3 + 1
        _photo_features(own, background, log_dispersion(posterior, photo), rows)
    size = starts[-1]
    return starts, centre[:size], spread[:size], source[:size], features[:size], spans[:size]


@njit(cache=True, nogil=True, fastmath=True)
def _choose_places(places: Places, names: Names, matches: np.ndarray, chosen: np.ndarray) -> int:
    """Fill rows of `chosen` with a place, its best match, that name's entry, and how often it is named."""
    starts, place_of, kind, count = names.starts, names.place, places.kind, 0
    # The first namesake of every match goes first, in case there is no room for all.
    for later in range(2):
        for match in range(len(matches)):
            name, n_in_country = matches[match, NAME], 0
            for entry in range(starts[name] + later, starts[name + 1] if later else starts[name] + 1):
                place = place_of[entry]
                # GeoNames lists every airport's code, which few people use.
                is_code = names.length[name] <= 3 and not names.frequency[name] and not names.is_main[entry]
                if is_code and kind[place] == table.TOWN:
                    continue
                wanted = entry - starts[name] < (
                    _LOCAL_NAMESAKES if kind[place] == table.LOCAL else _NAMESAKES
                )
                wanted |= table.REGION <= kind[place] <= table.CONTINENT and entry - starts[name] < 4
                for i in range(0 if wanted else count):
                    other = chosen[i, 0]
                    if matches[chosen[i, 1], NAME] == name:
                        continue
                    if other == places.country[place]:
                        n_in_country += 1
                        wanted |= n_in_country <= _NAMESAKES
                    wanted |= other == places.region[place]
                    wanted |= squared_distance(places.centre, place, places.centre, other) < _NEARBY**2
                at = 0
                while wanted and at < count and chosen[at, 0] != place:
                    at += 1
                if not wanted or at == len(chosen):
                    continue
                if at == count:
                    chosen[at, 0], chosen[at, 1], chosen[at, 2], chosen[at, 3] = place, match, entry, 1
                    count += 1
                elif matches[chosen[at, 1], NAME] != name or matches[chosen[at, 1], IS_PART]:
                    chosen[at, 3] += matches[chosen[at, 1], NAME] != name
                    if not matches[match, IS_PART] and (
                        names.is_main[entry] or matches[chosen[at, 1], IS_PART]
                    ):
                        chosen[at, 1], chosen[at, 2] = match, entry
    return count


@njit(cache=True, nogil=True, fastmath=True)
def _place_features(
    places: Places, names: Names, matches: np.ndarray, chosen: np.ndarray, rows: np.ndarray
) -> None:
    """Fill in the features of each place and its name."""
    for i in range(len(chosen)):
        place, match, entry, row = chosen[i, 0], chosen[i, 1], chosen[i, 2], rows[i]
        name, kind, population = matches[match, NAME], places.kind[place], places.population[place] + 1.0
        first, last = matches[match, FIRST_WORD], matches[match, FIRST_WORD] + matches[match, N_WORDS]
        word, namesakes = first_entry(names, name), 0.0
        for other in range(names.starts[name], names.starts[name + 1]):
            namesakes += places.population[names.place[other]] + 1.0
        row[
            Feature.IS_LOCAL.value
            if kind == table.LOCAL
            else Feature.IS_TOWN.value + min(kind, table.COUNTRY)
        ] = 1
        row[Feature.POPULATION.value] = 0 if kind == table.LOCAL else np.log(population + 300) / 3 - 3.5
        row[Feature.N_NAMES.value] = np.log(places.n_names[place]) / 2 - 1
        row[Feature.SPREAD.value] = np.log(places.spread[place] / _NEARBY) / 3
        row[Feature.IS_MAIN_NAME.value] = names.is_main[entry]
        row[Feature.SHARE_OF_NAMESAKES.value] = np.log(population / namesakes + 1e-3) / 3
        row[Feature.WORD_FREQUENCY.value] = max(names.frequency[word] / 15 - 1.7, 0)
        row[Feature.IN_ONE_LANGUAGE.value] = max(
            names.frequency[word] / 15 - max(names.usual_frequency[word] / 15, 1.7), 0
        )
        row[Feature.OTHER_SCRIPT.value] = not names.is_latin[name]
        row[Feature.IS_WORD.value] = names.is_word[word] and kind != table.COUNTRY
        row[Feature.NAME_LENGTH.value] = 2 * np.log(min(names.length[name], 12) / 6)
        row[Feature.IS_PART.value], row[Feature.IS_PHRASE.value] = matches[match, IS_PART], last - first > 1
        for other in range(len(matches)):
            begin, end = matches[other, FIRST_WORD], matches[other, FIRST_WORD] + matches[other, N_WORDS]
            if begin <= first and last <= end and end - begin > last - first:
                row[Feature.INSIDE_LONGER_NAME.value] = 1
        row[Feature.TIMES_NAMED.value] = np.log(chosen[i, 3])
        # A rough probability that the place is meant, which weighs its support for the other candidates.
        against = (
            row[Feature.IS_WORD.value]
            + row[Feature.IN_ONE_LANGUAGE.value]
            + row[Feature.IS_PART.value]
            + 2 * row[Feature.INSIDE_LONGER_NAME.value]
        )
        in_favour = (
            row[Feature.POPULATION.value]
            + row[Feature.NAME_LENGTH.value]
            + row[Feature.SHARE_OF_NAMESAKES.value]
        )
        row[Feature.PLAUSIBILITY.value] = 1 / (
            1 + np.exp(1.5 * (against - in_favour - 0.5 * names.is_main[entry]))
        )


@njit(cache=True, nogil=True, fastmath=True)
def _context_features(places: Places, matches: np.ndarray, chosen: np.ndarray, rows: np.ndarray) -> None:
    """Fill in the features that say how the photo's other named places support each one."""
    for i in range(len(chosen)):
        place, row = chosen[i, 0], rows[i]
        for j in range(len(chosen)):
            if matches[chosen[j, 1], FIRST_WORD] == matches[chosen[i, 1], FIRST_WORD]:
                continue
            other, weight, feature = chosen[j, 0], rows[j, Feature.PLAUSIBILITY.value], -1
            if other == places.region[place]:
                feature = Feature.REGION_NAMED.value
            elif other == places.country[place]:
                feature = Feature.COUNTRY_NAMED.value
            elif place == places.region[other] or place == places.country[other]:
                feature = Feature.HOLDS_NAMED.value
            elif places.kind[other] == table.COUNTRY and places.kind[place] != table.LOCAL:
                feature = Feature.OTHER_COUNTRY_NAMED.value
            else:
                if places.kind[other] == table.REGION and places.kind[place] <= table.DISTRICT:
                    feature = Feature.OTHER_REGION_NAMED.value
                squared = squared_distance(places.centre, place, places.centre, other)
                nearby, around = Feature.NAMED_NEARBY.value, Feature.NAMED_AROUND.value
                row[nearby] = max(row[nearby], 2 * weight * closeness(squared, _NEARBY))
                row[around] = max(
                    row[around], 2 * weight * closeness(squared, max(_AROUND, places.spread[other]))
                )
            if feature >= 0:
                row[feature] = max(row[feature], 2 * weight)
    # "Texas" counts against the Paris in France only because Texas has a Paris too.
    support = np.maximum(rows[:, Feature.REGION_NAMED.value], rows[:, Feature.COUNTRY_NAMED.value] / 2)
    for i in range(len(chosen)):
        for j in range(len(chosen)):
            if matches[chosen[j, 1], FIRST_WORD] == matches[chosen[i, 1], FIRST_WORD]:
                lead = max(rows[i, Feature.NAMESAKE_SUPPORT.value], support[j] - support[i])
                rows[i, Feature.NAMESAKE_SUPPORT.value] = lead


@njit(cache=True, nogil=True, fastmath=True)
def _photo_features(words: np.ndarray, background: Background, dispersion: float, rows: np.ndarray) -> None:
    globe, n_unknown, commonest = rows[0], 0, 0.0
    globe[Feature.BEST_PLAUSIBILITY.value] = max(
        globe[Feature.BEST_COVERED.value], globe[Feature.BEST_BEYOND.value]
    )
    globe[Feature.N_WORDS.value] = np.log1p(len(words)) - 1.5
    if background.n_authors:
        for word in words:
            n_unknown += background.authors_of_word[word] == 0
            commonest = max(commonest, background.authors_of_word[word] / background.n_authors)
        globe[Feature.HAS_COLLECTION.value] = 1
        globe[Feature.UNKNOWN_SHARE.value] = 2 * n_unknown / max(len(words), 1)
        globe[Feature.N_UNKNOWN.value] = np.log1p(n_unknown)
        globe[Feature.COMMONEST_WORD.value] = 2 * np.sqrt(commonest)
        globe[Feature.EXTENT.value] = np.log(background.extent + 1e-4) / 4 + 1
        globe[Feature.N_AUTHORS.value] = np.log(background.n_authors) / 3 - 1.5
        globe[Feature.DISPERSION.value] = dispersion / 4 + 1.5
    for row in rows:
        row[Feature.INTERCEPT.value] = 1
        for feature in range(Feature.BEST_PLAUSIBILITY.value, N_FEATURES):
            row[feature] = globe[feature]
    globe[Feature.IS_GLOBE.value] = 1
