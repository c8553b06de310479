"""Match phrases to the words of the data, and find the roads where those words stand out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..features.street_data import StreetData
from ..features.vocabulary.cuisines import cuisine_of
from ..features.vocabulary.phrases import categories_meant, synonyms_of
from ..features.vocabulary.schemes import interpret_all
from ..features.words.lexicon import plain_words
from ..features.words.table import StreetWords
from ..features.words.tokens import stop_words_of
from ..progress import QUIET, Progress
from .excess import WIDE_M, Excess, TermCounts

# A search makes one test where the themes make thousands, so a lower ratio, in nats, is significant.
_THRESHOLD = 4.5
# A window needs this many independent mentions, however rare the word is.
_MIN_COUNT = 2.5
# Pubs are in every district of Dublin, so by their share of the venues alone they stand out nowhere.
_LENGTH_SHARE = 0.5
# A word of this many letters also matches the end of a compound: "bahnhof" in "hauptbahnhof".
_COMPOUND_LETTERS = 7
# A road with none of the mentions itself ranks as if it had this many.
_OWN_PSEUDO_COUNT = 0.1
# A road's score is halved if so many metres of the roads around it score higher.
_HALVING_M = 300.0


@dataclass(frozen=True, eq=False)
class Match:
    """`scores` has a value for each road, above 0 where the evidence is significant.

    `terms` are the words that the phrases were taken to mean. The subjects of `excess` are their sources.
    """

    counts: TermCounts
    terms: list[int]
    excess: Excess
    scores: np.ndarray

    @property
    def words(self) -> list[str]:
        """The words of the data that were matched, the commonest first."""
        return list(dict.fromkeys(self.counts.terms[term].word.replace("_", " ") for term in self.terms))

    @property
    def total(self) -> int:
        """How many venues or authors in the whole city have those words."""
        everywhere = np.ones(len(self.scores))
        return round(self.counts.mentions_on(everywhere, self.terms)) if self.terms else 0

    def reasons(self, roads: Sequence[int]) -> list[str]:
        """Return the evidence around each of these roads, such as "7 pubs; 12 authors within 220 m"."""
        clauses: dict[int, list[str]] = {road: [] for road in roads}
        found = self.excess.take(np.isin(self.excess.road, roads))
        for source in np.unique(found.subject):
            own, noun = found.take(found.subject == source), self._noun(source)
            for road, mentions in zip(own.road.tolist(), own.mentions.tolist(), strict=True):
                clauses[road].append(f"{mentions:,.0f} {noun}")
        return [f"{'; '.join(clauses[road])} within {WIDE_M:g} m" for road in roads]

    def _noun(self, source: int) -> str:
        counts = self.counts
        terms = [term for term in self.terms if counts.source_of[term] == source]
        if not counts.terms[terms[0]].is_category:
            return "venues by their names" if counts.terms[terms[0]].kind == "names" else "authors"
        labels = list(dict.fromkeys(map(counts.label, terms)))
        return " or ".join(labels) if len(labels) < 3 else f"{labels[0]}, {labels[1]} or the like"


def match_phrases(data: StreetData, phrases: Sequence[str], progress: Progress = QUIET) -> Match:
    """Find the roads where the subject of any of these phrases is significantly commoner than in the city."""
    counts = replace(TermCounts.of(data, progress.paused()), length_share=_LENGTH_SHARE)
    meant = {term for phrase in phrases for term in _terms_meant(counts, phrase)}
    terms = sorted(meant, key=lambda term: (-counts.totals[term], term))
    # Three hairdressers that are all called "Salon" are no evidence, so beside categories, names only rank.
    has_category = any(counts.terms[term].is_category for term in terms)
    tested = [term for term in terms if not (has_category and counts.terms[term].kind == "names")]
    by_source = [
        [t for t in tested if counts.source_of[t] == source] for source in range(len(counts.sources))
    ]
    excess = counts.significant(by_source, np.full(len(by_source), _THRESHOLD), _MIN_COUNT, progress)
    roads, own = data.graph.roads, counts.counts[terms].T @ np.ones(len(terms))
    per_100_m = (own + _OWN_PSEUDO_COUNT) / np.maximum(roads.lengths / 100, 0.5)
    evidence = np.log1p(np.bincount(excess.road, excess.score, len(roads)))
    return Match(counts, terms, excess, _discount_fringes(counts, evidence * per_100_m))


def _discount_fringes(counts: TermCounts, scores: np.ndarray) -> np.ndarray:
    """Lower the scores beside better roads, so that each cluster's best come before the largest's fringe."""
    roads, lengths = np.flatnonzero(scores), counts.data.graph.roads.lengths
    near = counts.windows.wide[roads].tocoo()
    is_better = scores[near.col] > scores[roads[near.row]]
    better_m = np.bincount(roads[near.row], near.data * lengths[near.col] * is_better, len(scores))
    return scores / (1 + better_m / _HALVING_M)


def _terms_meant(counts: TermCounts, phrase: str) -> list[int]:
    """Return the terms for a whole phrase, or else for its last word that the data has."""
    found, cuisine = _whole_phrase_terms(counts, phrase), cuisine_of(phrase)
    if cuisine and not any(counts.terms[term].is_category for term in found):
        # "Little Italy", "Koreatown" and "ramen" are found by their restaurants.
        found += _whole_phrase_terms(counts, f"{cuisine} restaurant")
    telling = [word for word in phrase.split() if word.casefold() not in stop_words_of("en")]
    if found or len(plain_words(phrase)) < 2 or phrase in telling:
        return found
    if synonyms_of(phrase):
        # The subject is known and absent, unless a finer category has it: "buddhist" of "buddhist temples".
        finer = (term for word in telling[:-1] for term in _terms_meant(counts, word))
        return [term for term in finer if counts.terms[term].kind == "details"]
    return next(filter(None, (_terms_meant(counts, word) for word in reversed(telling))), [])


def _whole_phrase_terms(counts: TermCounts, phrase: str) -> list[int]:
    """Return the categories that a phrase means, and the words that spell it or one of its synonyms."""
    words, found = plain_words(phrase), list[int]()
    # Tags run words together: "street art" is also "streetart".
    spellings = {"".join(plain_words(word)) for word in (phrase, *synonyms_of(phrase))} - {""}
    endings = tuple(spelling for spelling in spellings if len(spelling) >= _COMPOUND_LETTERS)
    for index, (layer, mentions, _, of_venues) in enumerate(counts.sources if words else ()):
        is_category = mentions.kind in ("categories", "details")
        meant = _venues_meant(layer, phrase) if is_category and of_venues else set()
        for term, word in enumerate(mentions.vocabulary, int(np.searchsorted(counts.source_of, index))):
            own = plain_words(word)
            if is_category and of_venues:
                matches = word in meant or own == words
            elif is_category:
                # A tree is "Ginkgo biloba :: Maidenhair Tree".
                matches = {*words} <= {*own} or "".join(own) in spellings
            else:
                matches = "".join(own) in spellings or "".join(own).endswith(endings)
            if matches:
                found.append(term)
    return found


def _venues_meant(layer: StreetWords, phrase: str) -> set[str]:
    """Return the categories and finer categories of a layer that a phrase, or the name of a group, means."""
    labels = [word for each in layer.mentions if each.kind != "names" for word in each.vocabulary]
    groups = [meaning.group for meaning in interpret_all(labels, layer.recipe)]
    meant = {label for label, group in zip(labels, groups, strict=True) if group == phrase.casefold()}
    meant = meant or set(categories_meant(phrase, labels, layer.recipe.get("schemes", ())))
    # "Women clothes" adds nothing to "clothes".
    main = set(layer.mentions[0].vocabulary)
    return {label for label in meant if label in main or label.partition(" ")[2] not in meant}
