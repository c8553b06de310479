"""Find a city's themes: cluster the words that stand out on the same streets, and give each road its best.

This is a factorisation of the excess by anchor words (Arora et al. 2013). Each theme grows from the
strongest word that no earlier theme explains, so the data decides how many there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..features.street_data import StreetData
from ..features.words.venue_groups import group_of
from ..progress import QUIET, Progress
from ..utils.arrays import row_sums, with_values
from .excess import SIGNIFICANT, TermCounts
from .naming import shown_words, theme_name
from .street_themes import StreetThemes, Theme, merge_namesakes
from .subjects import is_subject

# A word may join a theme with fewer mentions in a window, and a lower ratio in nats, than a theme needs.
_MEMBER_COUNT, _MEMBER_RATIO = 2.5, 3.0
# A theme must somewhere reach this multiple of the ratio that its streets need.
_PEAK_FACTOR = 1.3
# The cosine between two words' streets from which they are one subject ...
_SAME_SUBJECT = 0.7
# ... or, for two categories of one group of venues such as nightlife,
_SAME_GROUP = 0.3
# ... or of a group as wide as these.
_SAME_WIDE_GROUP, _WIDE_GROUPS = 0.5, ("restaurants", "other shops", "everyday shops", "personal services")
# From this cosine a word of text describes a theme, and founds none of its own.
_DESCRIBES = 0.5
# How a kind of word ranks as a theme's anchor and in the contest for a road. Finer categories say more.
_PRIORITY = {"details": 2.5, "categories": 2.0, "text": 1.0, "names": 0.7, "photos": 0.5}
# A word of venue names founds a theme only if so many names have it, this share of them on other streets.
_MIN_NAMES, _MIN_SHARE_ELSEWHERE = 15, 0.4
# The share of the network on which a source may stand out. Trees and looks vary from every block to the next.
_MAX_COVER, _MAX_COVER_OF_OTHERS = 0.3, 0.02
# A theme is dropped if others take more of its excess than this, or if it keeps fewer metres.
_MAX_LOST_SHARE, _MIN_LENGTH_M = 0.65, 120.0
# The most words that are clustered: their similarities are a dense matrix.
_MAX_CANDIDATES = 4000


@dataclass(frozen=True)
class _Cluster:
    """`core` are the terms that decide a theme's streets, the anchor first. `others` describe it."""

    core: list[int]
    others: list[int]
    threshold: float


def find_themes(data: StreetData, progress: Progress = QUIET) -> StreetThemes:
    """Find what the streets are known for."""
    counts = TermCounts.of(data)
    clusters = _cluster_terms(counts, progress)
    scores = _theme_scores(counts, clusters, progress.paused())
    kept = _keep_distinct(scores, data.graph.roads.lengths)
    labels = _best_theme(scores[kept])
    themes = [_describe(counts, clusters[index], labels == label) for label, index in enumerate(kept)]
    found = StreetThemes(counts, merge_namesakes(themes), labels)
    progress.log(found.summary())
    return found


def apply_themes(themes: Sequence[Theme], data: StreetData, progress: Progress = QUIET) -> StreetThemes:
    """Give the streets the themes of a saved model, where their words stand out in this data."""
    counts = TermCounts.of(data)
    clusters = [_Cluster(counts.find(theme.terms), [], theme.threshold) for theme in themes]
    return StreetThemes(counts, themes, _best_theme(_theme_scores(counts, clusters, progress)))


def _cluster_terms(counts: TermCounts, progress: Progress) -> list[_Cluster]:
    """Group the terms around anchors, the strongest anchor first."""
    terms = np.flatnonzero(counts.totals >= _MEMBER_COUNT)
    excess = counts.excess(terms[:, None], _MEMBER_COUNT, progress)
    thresholds = _source_thresholds(counts, terms, excess.ratios)[counts.source_of[terms]]
    peaks = _row_maxima(excess.ratios) * SIGNIFICANT / thresholds
    rows = np.argsort(-peaks, kind="stable")[: min((peaks >= _MEMBER_RATIO).sum(), _MAX_CANDIDATES)]
    rows = rows[is_subject(counts, terms[rows])]
    terms, thresholds, scores, ratios = terms[rows], thresholds[rows], excess.scores[rows], excess.ratios[rows]

    lengths = counts.data.graph.roads.lengths
    footprints = with_values(scores, np.sqrt(np.maximum(scores.data - 1, 0) * lengths[scores.indices]))
    products = (footprints @ footprints.T).toarray()
    norms = np.sqrt(products.diagonal()) + 1e-9
    cosines = products / norms / norms[:, None]
    kinds = np.array([counts.terms[term].kind for term in terms], object)
    is_category = (kinds == "categories") | (kinds == "details")
    groups = np.array([counts.group(term) for term in terms], object)
    sources = counts.source_of[terms]
    on_peak = row_sums(counts.counts[terms].multiply(ratios >= _MEMBER_RATIO).tocsr()) / counts.totals[terms]
    is_widespread = (counts.totals[terms] >= _MIN_NAMES) & (on_peak <= 1 - _MIN_SHARE_ELSEWHERE)
    can_anchor = (kinds != "names") | is_widespread

    strengths = norms * np.array([_PRIORITY[kind] for kind in kinds]) / np.sqrt(thresholds)
    clusters, free = [], np.ones(len(terms), bool)
    for anchor in sorted(np.flatnonzero(can_anchor), key=lambda i: (-strengths[i].round(3), counts.terms[terms[i]])):
        if not free[anchor]:
            continue
        in_group = (groups == groups[anchor]) & (groups != "") & (sources == sources[anchor])
        needed = np.where(in_group, _SAME_WIDE_GROUP if groups[anchor] in _WIDE_GROUPS else _SAME_GROUP, _SAME_SUBJECT)
        close = free & (cosines[anchor] >= needed)
        core = close & (is_category == is_category[anchor]) & (in_group | ~is_category | (sources != sources[anchor]))
        others = free & ~core & ~is_category & (cosines[anchor] >= _DESCRIBES)
        core[anchor] = others[anchor] = False
        clusters.append(_Cluster([terms[anchor], *terms[core]], list(terms[others]), thresholds[anchor]))
        free &= ~core & ~others
        free[anchor] = False
    return clusters


def _source_thresholds(counts: TermCounts, terms: np.ndarray, ratios: sparse.csr_matrix) -> np.ndarray:
    """Return the ratio that each source needs, raised where it would stand out on too many streets."""
    lengths, thresholds = counts.data.graph.roads.lengths, []
    for index, source in enumerate(counts.sources):
        best = _row_maxima(ratios[counts.source_of[terms] == index].T.tocsr())
        is_telling = source.kind == "text" or counts.of_venues[index]
        allowed = (_MAX_COVER if is_telling else _MAX_COVER_OF_OTHERS) * lengths.sum()
        order = np.argsort(-best)
        thresholds.append(best[order[np.searchsorted(np.cumsum(lengths[order]), max(allowed, 1000)).clip(max=len(best)-1)]])
    return np.maximum(thresholds, SIGNIFICANT)


def _theme_scores(counts: TermCounts, clusters: Sequence[_Cluster], progress: Progress) -> sparse.csr_matrix:
    """Return themes x roads: a score where a theme is significant, by the best of its subjects."""
    subjects = [(index, terms) for index, each in enumerate(clusters) for terms in counts.subjects(each.core)]
    excess = counts.excess([terms for _, terms in subjects], progress=progress)
    owners = np.array([index for index, _ in subjects], int)
    thresholds = np.array([clusters[index].threshold for index in owners])
    priorities = np.array([_PRIORITY[counts.terms[terms[0]].kind] for _, terms in subjects])
    ratios = excess.ratios.tocoo()
    margins, themes = ratios.data / thresholds[ratios.row], owners[ratios.row]
    peaks = np.zeros(len(clusters))
    np.maximum.at(peaks, themes, margins)
    kept = np.flatnonzero((margins >= 1) & (peaks[themes] >= _PEAK_FACTOR))
    values = excess.scores.data * (priorities / thresholds)[ratios.row]
    kept = kept[np.argsort(-values[kept], kind="stable")]
    kept = kept[np.unique(themes[kept] * ratios.shape[1] + ratios.col[kept], return_index=True)[1]]
    return sparse.csr_matrix((values[kept], (themes[kept], ratios.col[kept])), (len(clusters), ratios.shape[1]))


def _best_theme(scores: sparse.csr_matrix) -> np.ndarray:
    """Return each road's highest-scoring theme, or -1."""
    entries, labels = scores.tocoo(), np.full(scores.shape[1], -1)
    order = np.lexsort((entries.row, -entries.data.round(6)))
    roads, first = np.unique(entries.col[order], return_index=True)
    labels[roads] = entries.row[order][first]
    return labels


def _keep_distinct(scores: sparse.csr_matrix, lengths: np.ndarray) -> np.ndarray:
    """Drop the themes that only fringe others, the worst first. Return the rest, the strongest first."""
    kept = np.flatnonzero(scores.getnnz(axis=1))
    while len(kept):
        entries = scores[kept].tocoo()
        won = _best_theme(scores[kept])[entries.col] == entries.row
        mass = entries.data * lengths[entries.col]
        won_mass = np.bincount(entries.row, mass * won)
        shares = won_mass / np.bincount(entries.row, mass)
        failing = (shares < 1 - _MAX_LOST_SHARE) | (np.bincount(entries.row, lengths[entries.col] * won) < _MIN_LENGTH_M)
        if not failing.any():
            return kept[np.argsort(-won_mass, kind="stable")]
        kept = kept[~(failing & (shares <= np.median(shares[failing])))]
    return kept


def _describe(counts: TermCounts, cluster: _Cluster, roads: np.ndarray) -> Theme:
    """Name a theme after the words that stand out on its own roads."""
    terms = np.array(cluster.core + cluster.others)
    ratios = counts.ratios_on(roads, terms)
    ranks = ratios * [_PRIORITY[counts.terms[term].kind] for term in terms]
    order = [index for index in np.argsort(-ranks.round(6), kind="stable") if ratios[index] >= _MEMBER_RATIO or ranks[index] == ranks.max()]
    telling = [(counts.terms[terms[index]], (counts.counts[terms[index]] @ roads).item()) for index in order]
    core = [counts.terms[term] for term in cluster.core]
    return Theme(theme_name(telling, core, counts, roads), shown_words(telling), core, float(cluster.threshold), [t for t, _ in telling])


def _row_maxima(matrix: sparse.csr_matrix) -> np.ndarray:
    return matrix.max(axis=1).toarray().ravel() if matrix.nnz else np.zeros(matrix.shape[0])
