"""A spatial scan along the streets: where are words significantly commoner than in the whole city?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..features.street_data import StreetData
from ..features.vocabulary.english import english_group
from ..features.words.lexicon import plain_words
from ..features.words.mentions import Mentions
from ..features.words.modality import spelling_key
from ..progress import QUIET, Progress
from ..utils.arrays import row_sums
from .windows import network_windows, pool_counts

# Counts are pooled along the streets within these distances of a road's middle. The wide window has the
# statistical power, and the narrow one keeps a theme from spilling into the streets around.
_NARROW_M, _WIDE_M = 100.0, 220.0
# The null hypothesis allows a word this many times its share of the city, since all cities are uneven.
_NULL_LIFT = 1.5
# A window needs this many independent mentions, however rare the word is.
MIN_COUNT = 3.5
# The log-likelihood ratio, in nats, that the narrow window must reach for its road to take part.
_MIN_LOCAL_RATIO = 1.0
# Mentions that are pooled at once. This bounds the memory, and the wait for Cancel.
_MENTIONS_PER_BLOCK = 500_000

# The log-likelihood ratio from which a road stands out. Shuffled data reach it on few streets.
SIGNIFICANT = 6.5
# Within the wide window of such a road, this share of the ratio is enough.
_ADJOINING_SHARE = 0.6


class Term(NamedTuple):
    """A word of one kind (see `Mentions`) in one layer."""

    layer: str
    kind: str
    word: str

    @property
    def is_category(self) -> bool:
        return self.kind in ("categories", "details")


class Excess(NamedTuple):
    """An entry for each `subject` and `road` where the subject is commoner than expected.

    `ratio` is the log-likelihood ratio of the better window, and `mentions` are those in that window.
    `score` ranks the roads: it is the geometric mean of that ratio and the narrow window's.
    """

    subject: np.ndarray
    road: np.ndarray
    ratio: np.ndarray
    score: np.ndarray
    mentions: np.ndarray

    def take(self, entries: np.ndarray) -> "Excess":
        return Excess(*(column[entries] for column in self))


def log_likelihood_ratio(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return the one-sided Poisson log-likelihood ratio, in nats: 0 where no more than expected is seen."""
    expected = np.maximum(expected, 1e-12)
    observed = np.maximum(observed, expected)
    return observed * np.log(observed / expected) - observed + expected


@dataclass(frozen=True, eq=False)
class TermCounts:
    """The mentions of all layers as one matrix: `counts` is terms x roads.

    A source is one kind of words of one layer, and `source_of` gives each term's. A term is compared with
    the other terms of its source, so that a street is not notable just for having many posts.
    """

    data: StreetData
    sources: list[Mentions]
    terms: list[Term]
    source_of: np.ndarray
    counts: sparse.csr_matrix
    locations: list[sparse.csr_matrix]  # for each source, roads x its locations

    @classmethod
    def of(cls, data: StreetData, progress: Progress = QUIET) -> "TermCounts":
        """Collect the mentions of every layer that has a weight."""
        weighted = [words for words in data.words if words.weight]
        layers = [(words.name, each) for words in progress.each(weighted) for each in words.mentions]
        terms = [Term(name, each.kind, word) for name, each in layers for word in each.vocabulary]
        sources = [mentions for _, mentions in layers]
        locations = [mentions.located.road_shares(data.graph) for mentions in sources]
        blocks = [
            (roads @ each.located.counts).T.tocsr() for roads, each in zip(locations, sources, strict=True)
        ]
        counts = sparse.vstack(
            [sparse.csr_matrix((0, len(data.graph.roads)), dtype=np.float32), *blocks], "csr"
        )
        source_of = np.repeat(np.arange(len(sources)), [len(each.vocabulary) for each in sources])
        return cls(data, sources, terms, source_of, counts, locations)

    def find(self, terms: Sequence[Term]) -> list[int]:
        """Return the numbers of those of these terms that the data has, in any spelling."""
        keys = [term._replace(word=spelling_key(term.word)) for term in terms]
        return [self._numbers[key] for key in keys if key in self._numbers]

    @cached_property
    def _numbers(self) -> dict[Term, int]:
        return {term._replace(word=spelling_key(term.word)): index for index, term in enumerate(self.terms)}

    @cached_property
    def of_venues(self) -> list[bool]:
        """Whether each source is of a layer of venues, and not of texts, photos, trees or the like."""
        layers = zip(self.data.words, self.data.meanings, strict=True)
        return [meanings.of_venues for words, meanings in layers if words.weight for _ in words.mentions]

    def group(self, term: int) -> str:
        """Return the group of a category of venues, such as "nightlife", and "" for any other word."""
        is_category = self.terms[term].is_category
        return (
            english_group(self.terms[term].word)
            if is_category and self.of_venues[self.source_of[term]]
            else ""
        )

    def label(self, term: int) -> str:
        """Return a category as a legend would word it."""
        return self.terms[term].word.replace("_", " ")

    def english(self, term: int) -> tuple[str, ...]:
        """Return a term's words in the singular and in lower case, and a category of venues in English."""
        return plain_words(self.terms[term].word)

    @cached_property
    def totals(self) -> np.ndarray:
        """Each term's mentions in the whole city."""
        return row_sums(self.counts).astype(float)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each term's share of its source."""
        return self.totals / np.maximum(np.bincount(self.source_of, self.totals), 1e-12)[self.source_of]

    @cached_property
    def exposure(self) -> np.ndarray:
        """Sources x roads: the mentions of all terms together."""
        by_source = [np.flatnonzero(self.source_of == source).tolist() for source in range(len(self.sources))]
        return (_membership(by_source, len(self.terms)) @ self.counts).toarray()

    @cached_property
    def _windows(self) -> sparse.csr_matrix:
        """Pools a row of counts: over the narrow window as real part, the wide as imaginary."""
        return network_windows(self.data.graph.roads, _NARROW_M, _WIDE_M).T.tocsr()

    @cached_property
    def _pooled_exposure(self) -> np.ndarray:
        return np.ascontiguousarray(self.exposure @ self._windows, np.complex64)

    def split(self, terms: Sequence[int]) -> list[list[int]]:
        """Split terms into the lists whose mentions may be added up.

        Categories of one source add up, since a venue has one. Words of text do not, since one author
        writes several.
        """
        lists: dict[tuple[int, int], list[int]] = {}
        for term in terms:
            key = self.source_of[term], -1 if self.terms[term].is_category else term
            lists.setdefault(key, []).append(term)
        return list(lists.values())

    def excess(
        self, subjects: Sequence[Sequence[int]], min_count: float = MIN_COUNT, progress: Progress = QUIET
    ) -> Excess:
        """Test every road for each subject, which is a list of terms of one source."""
        members = _membership(subjects, len(self.terms))
        counts, shares = members @ self.counts, _NULL_LIFT * (members @ self.shares)
        sources = self.source_of[[terms[0] for terms in subjects]]
        cuts = np.searchsorted(counts.indptr, np.arange(_MENTIONS_PER_BLOCK, counts.nnz, _MENTIONS_PER_BLOCK))
        blocks = []
        for rows in progress.each(np.split(np.arange(len(subjects)), cuts)):
            found = pool_counts(
                counts[rows], self._windows, shares[rows], sources[rows], self._pooled_exposure, min_count
            )
            subject, road, seen, expected = rows[found[0]], *found[1:]
            narrow = log_likelihood_ratio(seen.real, expected.real)
            wide = log_likelihood_ratio(seen.imag, expected.imag)
            is_narrow = (narrow > wide) & (seen.real >= min_count)
            ratio, mentions = np.where(is_narrow, narrow, wide), np.where(is_narrow, seen.real, seen.imag)
            entries = Excess(subject, road, ratio, np.sqrt(narrow * ratio), mentions)
            blocks.append(entries.take((narrow >= _MIN_LOCAL_RATIO) & (ratio >= _MIN_LOCAL_RATIO)))
        return Excess(*map(np.concatenate, zip(*blocks, strict=True)))

    def significant(
        self, subjects: Sequence[Sequence[int]], thresholds: np.ndarray, progress: Progress = QUIET
    ) -> Excess:
        """Return the roads where each subject reaches its threshold, and weaker ones that adjoin those.

        A subject's terms may be of any source. On each road the best of its parts counts.
        """
        parts = [(index, part) for index, terms in enumerate(subjects) for part in self.split(terms)]
        found = self.excess([part for _, part in parts], progress=progress)
        found = found._replace(subject=np.array([index for index, _ in parts], int)[found.subject])
        found = found.take(found.ratio >= _ADJOINING_SHARE * thresholds[found.subject])
        cores, n_roads = found.take(found.ratio >= thresholds[found.subject]), self.counts.shape[1]
        at, ones = (cores.subject, cores.road), np.ones(len(cores.road), np.complex64)
        around = (sparse.csr_matrix((ones, at), (len(subjects), n_roads)) @ self._windows).tocoo()
        keys = found.subject * n_roads + found.road
        kept = np.flatnonzero(np.isin(keys, around.row.astype(int) * n_roads + around.col))
        kept = kept[np.argsort(-found.score[kept], kind="stable")]
        return found.take(kept[np.unique(keys[kept], return_index=True)[1]])

    def mentions_on(self, roads: np.ndarray, terms: Sequence[int]) -> float:
        """Return the independent mentions of a subject on these roads (a mask), by its best part."""
        mentions = dict(zip(terms, self.counts[terms] @ roads, strict=True))
        return max(sum(map(mentions.__getitem__, part)) for part in self.split(terms))

    def ratios_on(self, roads: np.ndarray, terms: Sequence[int]) -> np.ndarray:
        """Return each term's log-likelihood ratio on these roads (a mask) taken together."""
        expected = _NULL_LIFT * self.shares[terms] * (self.exposure @ roads)[self.source_of[terms]]
        return log_likelihood_ratio(self.counts[terms] @ roads, expected)


def _membership(lists: Sequence[Sequence[int]], width: int) -> sparse.csr_matrix:
    starts = np.cumsum([0, *map(len, lists)])
    columns = np.concatenate([np.empty(0, int), *lists])
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, starts), (len(lists), width))
