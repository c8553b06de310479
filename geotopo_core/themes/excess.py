"""A spatial scan along the streets: where are words significantly commoner than in the whole city?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..features.street_data import StreetData
from ..features.words.mentions import Mentions
from ..features.words.modality import spelling_key
from ..features.words.venue_groups import group_of
from ..progress import QUIET, Progress
from ..utils.arrays import row_sums
from .windows import network_windows

# Counts are pooled along the streets within these distances of a road's middle. The wide window has the
# statistical power, and the narrow one keeps a theme from spilling into the streets around.
_NARROW_M, _WIDE_M = 100.0, 220.0
# The null hypothesis allows a word this many times its share of the city, since all cities are uneven.
_NULL_LIFT = 1.5
# A window needs this many independent mentions, however rare the word is.
_MIN_COUNT = 3.5
# The log-likelihood ratio, in nats, that the narrow window must reach for its road to take part.
_MIN_LOCAL_RATIO = 1.0
# Mentions that are pooled at once. This bounds the memory, and the wait for Cancel.
_MENTIONS_PER_BLOCK = 50_000

# The log-likelihood ratio from which a road stands out. Shuffled data reach it on few streets.
SIGNIFICANT = 6.5


class Term(NamedTuple):
    """A word of one kind (see `Mentions`) in one layer."""

    layer: str
    kind: str
    word: str


class Excess(NamedTuple):
    """Subjects x roads, with entries in the same places: where a subject is commoner than expected.

    `ratios` are log-likelihood ratios, of the better window. `scores` rank the roads: they are the
    geometric mean of both windows' ratios. `counts` are the mentions in the better window.
    """

    ratios: sparse.csr_matrix
    scores: sparse.csr_matrix
    counts: sparse.csr_matrix


def log_likelihood_ratio(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return the one-sided Poisson log-likelihood ratio, in nats: 0 where no more than expected is seen."""
    expected = np.maximum(_NULL_LIFT * expected, 1e-12)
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

    @classmethod
    def of(cls, data: StreetData) -> "TermCounts":
        """Collect the mentions of every layer that has a weight."""
        layers = [(words.name, each) for words in data.words if words.weight for each in words.mentions]
        terms = [Term(name, each.kind, word) for name, each in layers for word in each.vocabulary]
        sources = [mentions for _, mentions in layers]
        blocks = [(mentions.roads(data.graph) @ mentions.counts).T for mentions in sources]
        counts = sparse.vstack([sparse.csr_matrix((0, len(data.graph.roads))), *blocks], "csr", float)
        source_of = np.repeat(np.arange(len(sources)), [len(each.vocabulary) for each in sources])
        return cls(data, sources, terms, source_of, counts)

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
        is_category = self.terms[term].kind in ("categories", "details")
        return group_of(self.terms[term].word) if is_category and self.of_venues[self.source_of[term]] else ""

    @cached_property
    def totals(self) -> np.ndarray:
        """Each term's mentions in the whole city."""
        return row_sums(self.counts)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each term's share of its source."""
        return self.totals / np.maximum(np.bincount(self.source_of, self.totals), 1e-12)[self.source_of]

    @cached_property
    def exposure(self) -> np.ndarray:
        """Sources x roads: the mentions of all terms together."""
        by_source = [np.flatnonzero(self.source_of == source) for source in range(len(self.sources))]
        return (_membership(by_source, len(self.terms)) @ self.counts).toarray()

    @cached_property
    def _windows(self) -> sparse.csr_matrix:
        """The matrix that pools a row of counts: the narrow window is its real part, the wide one imaginary."""
        return network_windows(self.data.graph.roads, _NARROW_M, _WIDE_M).T.tocsr()

    @cached_property
    def _pooled_exposure(self) -> np.ndarray:
        return self.exposure.astype(np.float32) @ self._windows

    def subjects(self, terms: Sequence[int]) -> list[list[int]]:
        """Split terms into the lists that may be added up.

        Categories of one source add up, since a venue has one. Words of text do not, since one author
        writes several.
        """
        lists: dict[tuple[int, int], list[int]] = {}
        for term in terms:
            adds_up = self.terms[term].kind in ("categories", "details")
            lists.setdefault((self.source_of[term], -1 if adds_up else term), []).append(term)
        return list(lists.values())

    def excess(
        self, subjects: Sequence[Sequence[int]], min_count: float = _MIN_COUNT, progress: Progress = QUIET
    ) -> Excess:
        """Test every road for each subject, which is a list of terms of one source."""
        members = _membership(subjects, len(self.terms))
        counts, shares = members @ self.counts, members @ self.shares
        sources = self.source_of[[terms[0] for terms in subjects]]
        cuts = np.searchsorted(counts.indptr, np.arange(_MENTIONS_PER_BLOCK, counts.nnz, _MENTIONS_PER_BLOCK))
        blocks = [
            self._test(counts[rows], shares[rows], sources[rows], min_count)
            for rows in progress.each(np.split(np.arange(len(subjects)), cuts))
        ]
        return Excess(*(sparse.vstack(parts, "csr") for parts in zip(*blocks, strict=True)))

    def _test(
        self, counts: sparse.csr_matrix, shares: np.ndarray, sources: np.ndarray, min_count: float
    ) -> Excess:
        pooled = (counts.astype(np.complex64) @ self._windows).tocoo()
        kept = (pooled.data.real > 0.5) & (pooled.data.imag >= min_count)
        row, road, pooled = pooled.row[kept], pooled.col[kept], pooled.data[kept].astype(complex)
        expected = shares[row] * self._pooled_exposure[sources[row], road]
        near = log_likelihood_ratio(pooled.real, expected.real)
        around = log_likelihood_ratio(pooled.imag, expected.imag)
        is_narrow = (near > around) & (pooled.real >= min_count)
        ratios = np.where(is_narrow, near, around)
        columns = ratios, np.sqrt(near * ratios), np.where(is_narrow, pooled.real, pooled.imag)
        kept = (near >= _MIN_LOCAL_RATIO) & (ratios > 0)
        at = row[kept], road[kept]
        return Excess(*(sparse.csr_matrix((values[kept], at), counts.shape) for values in columns))

    def ratios_on(self, roads: np.ndarray, terms: Sequence[int]) -> np.ndarray:
        """Return each term's log-likelihood ratio on these roads (a mask) taken together."""
        expected = self.shares[terms] * (self.exposure @ roads)[self.source_of[terms]]
        return log_likelihood_ratio(self.counts[terms] @ roads, expected)


def _membership(lists: Sequence[Sequence[int]], width: int) -> sparse.csr_matrix:
    starts = np.cumsum([0, *map(len, lists)])
    columns = np.concatenate([np.empty(0, int), *lists])
    return sparse.csr_matrix((np.ones(len(columns)), columns, starts), (len(lists), width))
