"""Candidates for the mixer "names": the places that a photo's words may name, and their features.

The built-in weights depend on the order of the features. Each is scaled to about -1 to 1.
"""

from typing import NamedTuple

import numpy as np

from ...utils.arrays import count_up, group_argmax, rank_in_group, squared_distances
from ..collection import Collection
from ..gazetteer.lookup import NameIndex, NameMatches
from ..gazetteer.phrases import phrase_ends
from ..gazetteer.table import CONTINENT, COUNTRY, DISTRICT, LOCAL, REGION, TOWN
from ..neighbours import pairs_in_groups
from .mixing import Candidates, Features
from .posterior import BEYOND, LOCAL_NAME, NAME, Posterior, closeness

_MAX_CANDIDATES = 32
# So many of a name's largest places are candidates, by their kind. The others need another name's support.
_NAMESAKES = np.array([2, 2, 4, 4, 4, 5])
# A country's name supports so many of a name's places in it.
_NAMESAKES_IN_COUNTRY = 2
# In Earth radii: about 25 km and 300 km.
_NEARBY, _AROUND = 0.004, 0.05
# The collection covers a place if more than this much of the posterior is nearby.
_COVERED_ABOVE = 0.05
# The features by which the photo's other names support a place, and the value from which they do.
_SUPPORT = "times_named", "region_named", "country_named", "named_nearby", "holds_named"
_MIN_SUPPORT = 0.6


class Background(NamedTuple):
    """The training authors who use each word of the queries, their total, and the collection's spread."""

    authors_of_word: np.ndarray
    n_authors: int
    extent: float


class NameFinder:
    """Finds the named places of some photos."""

    def __init__(self, index: NameIndex, photos: Collection, background: Background) -> None:
        self._index, self._word_order, self._background = index, photos.word_order, background
        self._words = index.words(photos.vocabulary)
        self._ends_phrase, self._starts_phrase = phrase_ends(photos)

    def candidates(
        self, rows: slice, posterior: Posterior, keep_phrases: bool = False
    ) -> tuple[Candidates, NameMatches, np.ndarray]:
        """Return the candidates. For all but the globe, also return their names, and if others support them.

        A name that is only part of a phrase, and has no support, is dropped unless `keep_phrases`.
        """
        index, has_collection = self._index, self._background.n_authors > 0
        named, place, features = _places_of(index, index.find(self._words, self._word_order, rows))
        plausibility = _plausibility(features)
        features |= _context_features(index, named, place, plausibility)

        centre, spread = index.centre[place], index.spread[place]
        here, nearby, around = (
            posterior.near(named.photo, centre, np.maximum(spread, least)) for least in (0, _NEARBY, _AROUND)
        )
        covered = (nearby > _COVERED_ABOVE) & has_collection
        source = np.where(covered, np.where(features["is_local"], LOCAL_NAME, NAME), BEYOND)
        n_authors = self._background.authors_of_word[self._word_order.data[named.first] - 1]
        features |= {
            "plausibility": plausibility,
            "authors_of_word": np.log1p(n_authors) / 2 * ~features["is_phrase"],
            "posterior_here": (np.log(here + 1e-4) / 4 + 1) * has_collection,
            "posterior_around": (np.log(around + 1e-3) / 3 + 1) * has_collection,
        }
        photo_features = {
            name: _largest(named.photo, plausibility * among, len(posterior.starts) - 1)
            for name, among in (("best", True), ("best_covered", covered), ("best_beyond", ~covered))
        } | self._photo_features(rows, posterior)

        is_supported = np.max([features[name] for name in _SUPPORT], axis=0) >= _MIN_SUPPORT
        # "Costa Rica turtle" is likelier than not to mean the country.
        starts_phrase = self._starts_phrase[named.last - 1] & ~features["is_country"]
        keep = ~(self._ends_phrase[named.first] | starts_phrase) | covered | is_supported | keep_phrases
        named, features = named.take(keep), {name: values[keep] for name, values in features.items()}
        where = named.photo, centre[keep], spread[keep], source[keep]
        return Candidates.of(*where, features, photo_features), named, is_supported[keep]

    def _photo_features(self, rows: slice, posterior: Posterior) -> Features:
        """Return the features that say how well the collection knows each photo's words."""
        authors_of_word, n_authors, extent = self._background
        order, ones = self._word_order[rows], np.ones(len(posterior.starts) - 1)
        n_words, n_users = np.diff(order.indptr), authors_of_word[order.data - 1]
        photo = count_up(n_words)[0]
        n_unknown = np.bincount(photo, n_users == 0, len(ones))
        known = {
            "has_collection": ones,
            "unknown_share": 2 * n_unknown / np.maximum(n_words, 1),
            "n_unknown": np.log1p(n_unknown),
            "commonest_word": 2 * np.sqrt(_largest(photo, n_users, len(ones)) / max(n_authors, 1)),
            "extent": ones * (np.log(extent + 1e-4) / 4 + 1),
            "n_authors": ones * (np.log(max(n_authors, 1)) / 3 - 1.5),
            "dispersion": posterior.log_dispersion() / 4 + 1.5,
        }
        return {"n_words": np.log1p(n_words) - 1.5} | {name: known[name] * (n_authors > 0) for name in known}


def _places_of(index: NameIndex, matches: NameMatches) -> tuple[NameMatches, np.ndarray, Features]:
    """Choose each photo's candidates. Return the best match of each, its place, and their features."""
    table = index.gazetteer
    match, rank = count_up(table.n_places[matches.name].astype(np.int64))
    entry = index.first_entry[matches.name[match]] + rank
    place, is_main, namesakes = table.place[entry], table.is_main[entry], matches.take(match)
    population = table.population[place] + 1.0
    share = population / np.bincount(match, population)[match]

    rows = np.flatnonzero(_is_wanted(index, namesakes, place, rank, is_main))
    # The first namesake of every match goes first, in case there is no room for all.
    rows = rows[np.lexsort((rank[rows] > 0, namesakes.photo[rows]))]
    pairs = namesakes.photo[rows] * len(table.kind) + place[rows]
    _, first, candidate = np.unique(pairs, return_index=True, return_inverse=True)
    best = rows[group_argmax(candidate, ~namesakes.is_part[rows] * (1 + is_main[rows]))]
    n_other_names = np.bincount(candidate, namesakes.name[rows] != namesakes.name[best[candidate]])
    kept = np.argsort(first)[rank_in_group(namesakes.photo[best]) < _MAX_CANDIDATES]
    best = best[kept]

    named, place = namesakes.take(best), place[best]
    kind, frequency = table.kind[place], table.frequency[named.world_name] / 15
    usual_frequency = np.maximum(table.usual_frequency[named.world_name] / 15, 1.7)
    features = {
        "is_town": kind == TOWN,
        "is_district": kind == DISTRICT,
        "is_region": kind == REGION,
        "is_country": (kind == COUNTRY) | (kind == CONTINENT),
        "is_local": kind == LOCAL,
        "population": (np.log(population[best] + 300) / 3 - 3.5) * (kind != LOCAL),
        "n_names": np.log(table.n_names[place]) / 2 - 1,
        "spread": np.log(index.spread[place] / _NEARBY) / 3,
        "is_main_name": is_main[best],
        "share_of_namesakes": np.log(share[best] + 1e-3) / 3,
        "word_frequency": np.maximum(frequency - 1.7, 0),
        "in_one_language": np.maximum(frequency - usual_frequency, 0),
        "other_script": ~index.is_latin[named.name],
        "is_word": table.is_word[named.world_name] & (kind != COUNTRY),
        "name_length": 2 * np.log(np.minimum(index.length[named.name], 12) / 6),
        "is_part": named.is_part,
        "is_phrase": named.last - named.first > 1,
        "inside_longer_name": _is_inside(named, matches.take(matches.last - matches.first > 1)),
        "times_named": np.log1p(n_other_names[kept]),
    }
    return named, place, features


def _is_wanted(
    index: NameIndex, named: NameMatches, place: np.ndarray, rank: np.ndarray, is_main: np.ndarray
) -> np.ndarray:
    """Return which of the names' places are the largest, or lie in or near the largest of another name."""
    table, kind = index.gazetteer, index.gazetteer.kind[place]
    # GeoNames lists every airport's code, which few people use.
    is_code = (index.length[named.name] <= 3) & (table.frequency[named.name] == 0) & ~is_main & (kind == TOWN)
    wanted = (rank < _NAMESAKES[kind]) & ~is_code
    small, large = np.flatnonzero(~wanted & ~is_code), np.flatnonzero(wanted)
    i, j = pairs_in_groups(named.photo[small], named.photo[large])
    i, j, centre = small[i], large[j], index.centre[place]
    other, x = place[j], centre[:, 0].copy()
    in_region, in_country = table.region[place][i] == other, table.country[place][i] == other
    # There are many pairs, and one coordinate rules out nearly all of them.
    pairs = np.flatnonzero(in_region | in_country | (np.abs(x[i] - x[j]) < _NEARBY))
    pairs = pairs[named.name[i[pairs]] != named.name[j[pairs]]]
    is_near = squared_distances(centre, i[pairs], j[pairs]) < _NEARBY**2
    wanted[i[pairs[is_near | in_region[pairs]]]] = True
    rows = np.unique(i[pairs[in_country[pairs]]])
    # A match's places follow each other, so `rows - rank[rows]` tells the matches apart.
    wanted[rows[rank_in_group(rows - rank[rows]) < _NAMESAKES_IN_COUNTRY]] = True
    return wanted


def _is_inside(named: NameMatches, others: NameMatches) -> np.ndarray:
    """Return which names lie within the words of a longer one of `others`."""
    i, j = pairs_in_groups(named.photo, others.photo)
    before, after = named.first[i] - others.first[j], others.last[j] - named.last[i]
    return _largest(i, (before >= 0) & (after >= 0) & (before + after > 0), len(named.photo))


def _plausibility(features: Features) -> np.ndarray:
    """Return a rough probability that each place is meant, which weighs its support for the others."""
    in_favour = features["population"] + features["name_length"] + features["share_of_namesakes"]
    against = features["in_one_language"] + features["is_word"] + features["is_part"]
    odds = in_favour + features["is_main_name"] / 2 - against - 2 * features["inside_longer_name"]
    return 1 / (1 + np.exp(-1.5 * odds))


def _context_features(
    index: NameIndex, named: NameMatches, place: np.ndarray, plausibility: np.ndarray
) -> Features:
    """Return the features that say how the photo's other named places support each one."""
    table, (i, j) = index.gazetteer, pairs_in_groups(named.photo, named.photo)
    kind, region, country = table.kind[place], table.region[place], table.country[place]
    own, other, is_namesake = place[i], place[j], named.first[i] == named.first[j]
    # Each place is paired with itself, so none lacks a pair.
    weights, starts = 2 * plausibility[j] * ~is_namesake, np.flatnonzero(np.diff(i, prepend=-1))

    def support(strength: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(weights * strength, starts)

    in_region, in_country = other == region[i], other == country[i]
    holds = (own == region[j]) | (own == country[j])
    unrelated = ~(in_region | in_country | holds)
    other_country = unrelated & (kind[j] == COUNTRY) & (kind[i] != LOCAL)
    unrelated &= ~other_country
    squared = squared_distances(index.centre[place], i, j)
    by_region, by_country = support(in_region), support(in_country)
    by_area = np.maximum(by_region, by_country / 2)
    return {
        "region_named": by_region,
        "country_named": by_country,
        "other_country_named": support(other_country),
        "other_region_named": support(unrelated & (kind[j] == REGION) & (kind[i] <= DISTRICT)),
        # "Texas" counts against the Paris in France only because Texas has a Paris too.
        "namesake_support": np.maximum.reduceat(is_namesake * (by_area[j] - by_area[i]), starts),
        "named_nearby": support(unrelated * closeness(squared, _NEARBY)),
        "named_around": support(unrelated * closeness(squared, np.maximum(index.spread[place], _AROUND)[j])),
        "holds_named": support(holds),
    }


def _largest(groups: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    """Return the largest value in each of the sorted `groups`, and at least 0."""
    largest, starts = np.zeros(n_groups), np.flatnonzero(np.diff(groups, prepend=-1))
    largest[groups[starts]] = np.maximum(np.maximum.reduceat(values, starts), 0)
    return largest
