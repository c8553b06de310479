"""Decide which words may be the subject of a theme: not street names, vague categories or stray names."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby, pairwise

import numpy as np

from ..defaults.themes import EVERYDAY_CATEGORIES, RELATED_CATEGORIES, STREET_WORDS, VAGUE_CATEGORIES
from ..features.vocabulary.cuisines import cuisine_of
from ..features.vocabulary.phrases import legend_label
from ..features.words.lexicon import plain_words
from ..features.words.tokens import stop_words_of, words_of
from ..utils.arrays import kd_tree
from .excess import TermCounts

# A word is a street's name if this share of its mentions lie this near a street that has it in its name.
_NAMESAKE_M = 700.0
_NAMESAKE_SHARE = 0.3
# Only the roads with most mentions are checked. They weigh by the square of those, as clusters make themes.
_ROADS_CHECKED = 1000
_VAGUE = set(plain_words(VAGUE_CATEGORIES))
_EVERYDAY = set(map(plain_words, EVERYDAY_CATEGORIES.split(", ")))


def subject_of(counts: TermCounts, term: int) -> str:
    """Return one name for all the words that say the same, such as "pubs", "Bar" and "nightclub"."""
    label, english = plain_words(counts.label(term)), plain_words(counts.meaning(term).english)
    if cuisine := cuisine_of_term(counts, term):
        label = english = (cuisine, "restaurant")
    # The finer category "women clothes" is one of clothes.
    keys = [english, label, english[-1:] * (counts.terms[term].kind == "details")]
    return next(filter(None, map(_related().get, keys)), " ".join(label))


def cuisine_of_term(counts: TermCounts, term: int) -> str:
    """Return the cuisine of a category of restaurants, such as "japanese" for "ramen restaurant", or ""."""
    meaning = counts.meaning(term)
    return cuisine_of(meaning.english) if meaning.group == "restaurants" else ""


def nightlife_terms(counts: TermCounts) -> list[int]:
    """Return the categories of bars, pubs and clubs."""
    categories = (number for number, term in enumerate(counts.terms) if term.kind == "categories")
    return [term for term in categories if counts.meaning(term).group == "nightlife"]


def is_everyday(counts: TermCounts, term: int) -> bool:
    """Whether a term is a category that every neighbourhood has, such as pharmacies."""
    return counts.terms[term].is_category and plain_words(counts.meaning(term).english) in _EVERYDAY


@cache
def _related() -> dict[tuple[str, ...], str]:
    lines = {name: line for line in RELATED_CATEGORIES for name in line.split(", ")}
    return {plain_words(word): line for name, line in lines.items() for word in (name, legend_label(name))}


def is_subject(counts: TermCounts, terms: Sequence[int]) -> np.ndarray:
    """Mark those of these terms that say something of a street."""
    return ~np.array([_is_vague(counts, term) for term in terms], bool) & ~_is_street_name(counts, terms)


def _is_vague(counts: TermCounts, term: int) -> bool:
    if not counts.terms[term].is_category:
        return not set(STREET_WORDS.split()).isdisjoint(counts.terms[term].word.split())
    words = plain_words(counts.meaning(term).english)
    # Of "regional restaurant", only the first word is new.
    return _VAGUE.issuperset((words[:-1] or words) if counts.terms[term].kind == "details" else words)


def _is_street_name(counts: TermCounts, terms: Sequence[int]) -> np.ndarray:
    """Mark the words that are mostly mentioned near a street with that word in its name."""
    found = np.zeros(len(terms), bool)
    free = [index for index, term in enumerate(terms) if counts.terms[term].kind in ("text", "names")]
    if not free:
        return found
    graph = counts.data.graph
    languages = {code for words in counts.data.words for code in words.recipe.get("languages", ())}
    stop_words = set().union(*map(stop_words_of, languages))
    rows_by_name, rows_by_word = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for row in np.flatnonzero(graph.has_line & (graph.names != "")).tolist():
        rows_by_name[graph.names[row]].append(row)
    for name, rows in rows_by_name.items():
        # "Am Zoo" is named after a place, which stays a subject.
        if (words := words_of(name)) and words[0] not in stop_words:
            for word in {*words, *map("".join, pairwise(words)), "".join(words)}:
                rows_by_word[_spelling(word)] += rows
    middles = graph.roads.middles
    for index in free:
        if rows := rows_by_word[_spelling(counts.terms[terms[index]].word)]:
            mentions = counts.counts[terms[index]]
            top = np.argsort(-mentions.data, kind="stable")[:_ROADS_CHECKED]
            namesakes = kd_tree(middles[np.unique(graph.main_road[rows])])
            is_near = np.isfinite(
                namesakes.query(middles[mentions.indices[top]], distance_upper_bound=_NAMESAKE_M)[0]
            )
            found[index] = np.average(is_near, weights=mentions.data[top] ** 2) >= _NAMESAKE_SHARE
    return found


def _spelling(word: str) -> str:
    """Drop accents, spaces and doubled letters, as tags do: "Prager Straße" is tagged "pragerstrase"."""
    return "".join(letter for letter, _ in groupby(filter(str.isalnum, unicodedata.normalize("NFKD", word))))
