"""A spatial scan along the streets: where are words significantly commoner than in the whole city?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..features.street_data import StreetData
from ..features.venues import Meanings
from ..features.vocabulary.phrases import legend_label
from ..features.vocabulary.schemes import Meaning, interpret_all
from ..features.words.mentions import Mentions
from ..features.words.modality import spelling_key
from ..features.words.table import StreetWords
from ..progress import QUIET, Progress
from ..utils.arrays import group_argmax, row_sums
from ..utils.parallel import in_threads
from .windows import Windows

# Counts are pooled along the streets within these distances of a road's middle. The wide window has the
# statistical power, and the narrow one keeps a theme from spilling into the streets around.
_NARROW_M, WIDE_M = 100.0, 220.0
# With much data even a slight excess is significant. So the null hypothesis allows a word more than its share
# of the city: from 1 time with so many mentions in its source, to 1.4 times with so many.
_NULL_LIFTS, _NULL_LIFT_MENTIONS = (1.0, 1.4), (2_000, 30_000)
# The log-likelihood ratio, in nats, that the narrow window must reach for its road to take part.
_MIN_LOCAL_RATIO = 1.0
# A term with this share of its source is the only one there that matters.
_ONLY_TERM_SHARE = 0.9
# Mentions that are pooled at once. This bounds the memory, and the wait for Cancel.
_MENTIONS_PER_BLOCK = 2_000_000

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


class Source(NamedTuple):
    """One kind of `mentions` of a layer's `words`. `road_shares` is roads x the mentions' locations."""

    words: StreetWords
    mentions: Mentions
    road_shares: sparse.csr_matrix
    of_venues: bool


class Excess(NamedTuple):
    """An entry for each `subject` and `road` where the subject is commoner than expected.

    `ratio` is the log-likelihood ratio of the better window, and `mentions` are those in the wide one.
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
    return np.maximum(observed * np.log(observed / expected) - observed + expected, 0)


@dataclass(frozen=True, eq=False)
class TermCounts:
    """The mentions of all layers as one matrix of terms x roads.

    A source is one kind of words of one layer, and `source_of` gives each term's. A term is compared with
    the other terms of its source, so that a street is not notable just for having many posts. For venues,
    `length_share` of the expected count goes by a road's length instead, so that sheer density counts too.
    """

    data: StreetData
    sources: list[Source]
    terms: list[Term]
    source_of: np.ndarray
    length_share: float = 0.0
    progress: Progress = QUIET

    @classmethod
    def of(cls, data: StreetData, progress: Progress = QUIET) -> "TermCounts":
        """Collect the mentions of every layer that has a weight."""
        layers = [words for words in (*data.words, *data.theme_words) if words.weight]
        sources = [
            Source(words, mentions, mentions.located.road_shares(data.graph), Meanings.of(words).of_venues)
            for words in progress.each(layers)
            for mentions in words.mentions
        ]
        terms = [Term(s.words.name, s.mentions.kind, word) for s in sources for word in s.mentions.vocabulary]
        source_of = np.repeat(np.arange(len(sources)), [len(s.mentions.vocabulary) for s in sources])
        return cls(data, sources, terms, source_of, progress=progress)

    def without_matrices(self) -> "TermCounts":
        """Return a copy to keep in a result, without the large matrices that were computed so far."""
        return replace(self, progress=QUIET)

    @cached_property
    def counts(self) -> sparse.csr_matrix:
        """Terms x roads."""
        none = sparse.csr_matrix((0, len(self.data.graph.roads)), dtype=np.float32)
        blocks = (s.mentions.located.words(s.road_shares).T.tocsr() for s in self.progress.each(self.sources))
        return sparse.vstack([none, *blocks], "csr")

    @cached_property
    def windows(self) -> Windows:
        """The roads around each road."""
        return Windows.along(self.data.graph.roads, _NARROW_M, WIDE_M, self.progress)

    def find(self, terms: Sequence[Term]) -> list[int]:
        """Return the numbers of those of these terms that the data has, in any spelling."""
        keys = [term._replace(word=spelling_key(term.word)) for term in terms]
        return [self._numbers[key] for key in keys if key in self._numbers]

    @cached_property
    def _numbers(self) -> dict[Term, int]:
        return {term._replace(word=spelling_key(term.word)): index for index, term in enumerate(self.terms)}

    def meaning(self, term: int) -> Meaning:
        """Return the group and the English name of a category of venues. Any other word has no group."""
        source, found = self.sources[self.source_of[term]], self.terms[term]
        if source.of_venues and found.is_category:
            return interpret_all([found.word], source.words.recipe)[0]
        return Meaning("", found.word, "")

    def is_artwork(self, term: int) -> bool:
        """Whether a term is a kind of artwork of an extract."""
        return self.sources[self.source_of[term]].words in self.data.theme_words

    def label(self, term: int) -> str:
        """Return a term as a legend would word it, such as "bookshops"."""
        meaning = self.meaning(term)
        is_english = meaning.rule or self.is_artwork(term)
        return (legend_label(meaning.english) if is_english else meaning.english).replace("_", " ")

    @cached_property
    def totals(self) -> np.ndarray:
        """Each term's mentions in the whole city."""
        return row_sums(self.counts).astype(float)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each term's share of its source."""
        return self.totals / np.maximum(np.bincount(self.source_of, self.totals), 1e-12)[self.source_of]

    @cached_property
    def _null_shares(self) -> np.ndarray:
        sizes = np.log1p(self.exposure.sum(axis=0))
        return self.shares * np.interp(sizes, np.log(_NULL_LIFT_MENTIONS), _NULL_LIFTS)[self.source_of]

    @cached_property
    def exposure(self) -> np.ndarray:
        """Roads x sources: the mentions of all terms together."""
        by_source = [np.flatnonzero(self.source_of == source).tolist() for source in range(len(self.sources))]
        exposure = (_membership(by_source, len(self.terms)) @ self.counts).T.toarray()
        lengths = self.data.graph.roads.lengths
        by_length = np.outer(lengths / lengths.sum(), exposure.sum(axis=0))
        shares = np.array([self._length_share(index) for index in range(len(self.sources))])
        return (exposure + shares * (by_length - exposure)).astype(np.float32)

    def _length_share(self, index: int) -> float:
        """Return the share of a source's expected mentions that goes by the length of the roads."""
        source, largest = self.sources[index], self.shares[self.source_of == index].max(initial=0)
        # A layer of pubs alone has nothing else to compare them with. Murals are striking among bare
        # walls, and not among statues.
        is_alone = source.mentions.kind == "categories" and largest > _ONLY_TERM_SHARE
        return (
            1 if is_alone or source.words in self.data.theme_words else self.length_share * source.of_venues
        )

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

    def excess(self, subjects: Sequence[Sequence[int]], min_count: float, progress: Progress) -> Excess:
        """Test every road for each subject, which is a list of terms of one source."""
        members = _membership(subjects, len(self.terms))
        shares, sizes = members @ self._null_shares, np.cumsum(members @ np.diff(self.counts.indptr))
        sources = self.source_of[[terms[0] for terms in subjects]]
        cuts = np.flatnonzero(np.diff(sizes // _MENTIONS_PER_BLOCK)) + 1
        totals = [np.ascontiguousarray(window @ self.exposure) for window in self.windows]

        def test(rows: np.ndarray, step: Progress) -> Excess:
            counts, limits = (members[rows] @ self.counts).T.tocsr(), (shares[rows], sources[rows], totals[0])
            near, around = (pooled.tocoo() for pooled in self.windows.pool(counts, limits, min_count, step))
            subject, road = rows[near.col], near.row
            narrow, wide = (
                log_likelihood_ratio(seen.data, shares[subject] * total[road, sources[subject]])
                for seen, total in zip((near, around), totals, strict=True)
            )
            ratio = np.where(near.data >= min_count, np.maximum(narrow, wide), wide)
            entries = Excess(subject, road, ratio, np.sqrt(narrow * ratio), around.data)
            return entries.take((narrow >= _MIN_LOCAL_RATIO) & (ratio >= _MIN_LOCAL_RATIO))

        blocks = in_threads(test, np.split(np.arange(len(subjects)), cuts), progress)
        return Excess(*map(np.concatenate, zip(*blocks, strict=True)))

    def significant(
        self, subjects: Sequence[Sequence[int]], thresholds: np.ndarray, min_count: float, progress: Progress
    ) -> Excess:
        """Return the roads where each subject reaches its threshold, and weaker ones that adjoin those.

        A subject's terms may be of any source. On each road the best of its parts counts.
        """
        parts = [(index, part) for index, terms in enumerate(subjects) for part in self.split(terms)]
        found = self.excess([part for _, part in parts], min_count, progress)
        found = found._replace(subject=np.array([index for index, _ in parts], int)[found.subject])
        found = found.take(found.ratio >= _ADJOINING_SHARE * thresholds[found.subject])
        cores, n_roads = found.take(found.ratio >= thresholds[found.subject]), self.counts.shape[1]
        is_core = sparse.csr_matrix((cores.ratio, (cores.road, cores.subject)), (n_roads, len(subjects)))
        around = (self.windows.wide @ is_core.astype(np.float32)).tocoo()
        keys = found.subject * n_roads + found.road
        kept = np.flatnonzero(np.isin(keys, around.col.astype(int) * n_roads + around.row))
        return found.take(kept[group_argmax(keys[kept], found.score[kept])])

    def mentions_on(self, roads: np.ndarray, terms: Sequence[int]) -> float:
        """Return the independent mentions of a subject on these roads (a mask), by its best part."""
        mentions = dict(zip(terms, self.counts[terms] @ roads, strict=True))
        return max(sum(map(mentions.__getitem__, part)) for part in self.split(terms))

    def ratios_on(self, roads: np.ndarray, terms: Sequence[int]) -> np.ndarray:
        """Return each term's log-likelihood ratio on these roads (a mask) taken together."""
        expected = self._null_shares[terms] * (roads @ self.exposure)[self.source_of[terms]]
        return log_likelihood_ratio(self.counts[terms] @ roads, expected)


def _membership(lists: Sequence[Sequence[int]], width: int) -> sparse.csr_matrix:
    starts = np.cumsum([0, *map(len, lists)])
    columns = np.concatenate([np.empty(0, int), *lists])
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, starts), (len(lists), width))
