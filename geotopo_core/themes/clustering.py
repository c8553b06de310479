"""Group the words that stand out on the same streets into candidate themes.

This is a factorisation of the excess by anchor words (Arora et al. 2013). Each cluster grows from the
strongest word that no earlier one explains, so the data decides how many there are.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..features.vocabulary.english import english_group
from ..progress import Progress
from ..utils.arrays import row_sums, with_values
from .excess import SIGNIFICANT, Excess, Term, TermCounts
from .subjects import is_subject, subject_of

# How a kind of word ranks as an anchor, and in the contest for a road. Finer categories say more.
PRIORITY = {"details": 2.5, "categories": 2.0, "text": 1.0, "names": 0.7, "photos": 0.5}
# A word may join a theme with fewer mentions in a window, and a lower ratio in nats, than a theme needs.
MEMBER_COUNT, MEMBER_RATIO = 2.5, 3.0
# The most words that are clustered: their similarities are a dense matrix.
_MAX_CANDIDATES = 3000
# The cosine between the streets of two photo words, or two categories of one group, that are one subject.
_SAME_SUBJECT = 0.7
# From this cosine with an anchor, a word of text describes its theme and founds none of its own.
_EXPLAINED = 0.5
# A word describes a theme only if this share of its excess lies on the theme's streets.
_DESCRIBES_SHARE = 0.3
# A word of venue names founds a theme only if so many names have it, this share of them on other streets.
_MIN_NAMES, _MIN_SHARE_ELSEWHERE = 15, 0.4
# The share of the network on which venues or texts may stand out. Trees and looks differ from each block
# to the next, so only their most striking streets count. A small town may always have these metres.
_MAX_COVER, _MAX_COVER_OF_OTHERS, _ALWAYS_ALLOWED_M = 0.3, 0.01, 1500.0


@dataclass(frozen=True, eq=False)
class Candidates:
    """The terms that stand out somewhere. `footprints` is terms x roads, with rows of length 1.

    `thresholds` holds the log-likelihood ratio that each term's source needs.
    """

    counts: TermCounts
    terms: np.ndarray
    footprints: sparse.csr_matrix
    strengths: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def of(cls, counts: TermCounts, progress: Progress) -> "Candidates":
        """Test every term on every road."""
        terms = np.flatnonzero(counts.totals >= MEMBER_COUNT)
        excess = counts.excess(terms[:, None].tolist(), MEMBER_COUNT, progress)
        thresholds = _source_thresholds(counts, counts.source_of[terms][excess.subject], excess)
        thresholds, peaks = thresholds[counts.source_of[terms]], np.zeros(len(terms))
        np.maximum.at(peaks, excess.subject, excess.ratio * SIGNIFICANT / thresholds[excess.subject])
        rows = np.argsort(-peaks, kind="stable")[: min((peaks >= MEMBER_RATIO).sum(), _MAX_CANDIDATES)]
        rows = rows[is_subject(counts, terms[rows].tolist())]
        lengths = counts.data.graph.roads.lengths
        values = np.maximum(excess.score - 1, 1e-3) * lengths[excess.road]
        mass = sparse.csr_matrix((values, (excess.subject, excess.road)), (len(terms), len(lengths)))[rows]
        totals = row_sums(mass)
        footprints = with_values(mass, np.sqrt(mass.data / np.repeat(totals, np.diff(mass.indptr))))
        priorities = np.array([_anchor_priority(counts.terms[term]) for term in terms[rows]])
        strengths = priorities * np.sqrt(totals / thresholds[rows])
        return cls(counts, terms[rows], footprints, strengths, thresholds[rows])

    def clusters(self) -> list[tuple[list[int], float]]:
        """Return the terms of each candidate theme with its anchor first, and the ratio that it needs."""
        counts, terms = self.counts, self.terms
        cosines = (self.footprints @ self.footprints.T).toarray()
        is_category = np.array([counts.terms[term].is_category for term in terms], bool)
        groups = np.array([counts.meaning(term).group for term in terms], object)
        sources = counts.source_of[terms]
        clusters, free, related = [], np.ones(len(terms), bool), defaultdict(list)
        for term in (number for number, term in enumerate(counts.terms) if term.is_category):
            related[subject_of(counts, term)].append(term)
        order = sorted(range(len(terms)), key=lambda i: (-self.strengths[i].round(3), counts.terms[terms[i]]))
        for anchor in order:
            if not free[anchor] or not self._can_anchor(anchor):
                continue
            free[anchor] = False
            alike = (sources == sources[anchor]) & (groups == groups[anchor])
            # A word of text alone decides its theme's streets, so that the name is true of them all.
            alike &= bool(groups[anchor]) or counts.terms[terms[anchor]].kind == "photos"
            members = free & alike & (cosines[anchor] >= _SAME_SUBJECT)
            free &= ~members & (is_category | (cosines[anchor] < _EXPLAINED))
            # Related categories join the first of them, and still count alone where they stand alone.
            relatives = related.pop(subject_of(counts, terms[anchor]), []) if is_category[anchor] else []
            core = dict.fromkeys([terms[anchor], *terms[members], *relatives])
            clusters.append((list(core), float(self.thresholds[anchor])))
        return clusters

    def describing(self, roads: np.ndarray, anchor: int) -> list[int]:
        """Return the terms that stand out mainly on these roads (a mask), much as the anchor term does."""
        own = self.footprints[np.flatnonzero(self.terms == anchor)].toarray().ravel()
        near = (self.footprints @ own >= _EXPLAINED) & (self.footprints.power(2) @ roads >= _DESCRIBES_SHARE)
        return [term for term in self.terms[near] if self._may_describe(term, anchor)]

    def _may_describe(self, term: int, anchor: int) -> bool:
        """A category, or a word of venue names, must be of the anchor's group: jewellers are not "grill"."""
        found, group = self.counts.terms[term], self.counts.meaning(anchor).group or None
        if found.kind == "names":
            return english_group(found.word) in ("", group)
        return not found.is_category or self.counts.meaning(term).group == group

    def _can_anchor(self, index: int) -> bool:
        """Whether a word is a subject. One in the names of just one cluster of venues is a place or firm."""
        term, counts = self.terms[index], self.counts
        if counts.terms[term].kind != "names":
            return True
        on_footprint = counts.counts[term, self.footprints[index].indices].sum() / counts.totals[term]
        return counts.totals[term] >= _MIN_NAMES and on_footprint <= 1 - _MIN_SHARE_ELSEWHERE


def _anchor_priority(term: Term) -> float:
    """Among words that stand out alike, one that the vocabulary knows leads: "pottery" before "lovely"."""
    return PRIORITY[term.kind] * (1.1 if term.kind == "text" and english_group(term.word) else 1)


def _source_thresholds(counts: TermCounts, sources: np.ndarray, excess: Excess) -> np.ndarray:
    """Return the ratio that each source needs: more where it would stand out on too many streets."""
    lengths, thresholds = counts.data.graph.roads.lengths, np.full(len(counts.sources), SIGNIFICANT)
    for index, source in enumerate(counts.sources):
        best = np.zeros(len(lengths))
        np.maximum.at(best, excess.road[sources == index], excess.ratio[sources == index])
        cover = _MAX_COVER if source.mentions.kind == "text" or source.of_venues else _MAX_COVER_OF_OTHERS
        order = np.argsort(-best)
        surplus = order[np.cumsum(lengths[order]) > max(cover * lengths.sum(), _ALWAYS_ALLOWED_M)]
        thresholds[index] = best[surplus].max(initial=SIGNIFICANT)
    return thresholds
